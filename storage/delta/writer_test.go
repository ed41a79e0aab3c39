package delta

import (
	"encoding/json"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func partitionedBy(t *types.Type) Definition {
	return Definition{Fields: []types.Field{field("id", types.BigInt), field("p", t)}, PartitionColumns: []string{"P"}}
}

var awkwardTexts = []string{
	"..", "../../x", "/abs", "a:b c", "100%", "%41", "a+b", `q"\`, "é😀", "\x00\n", "x?y#z", " ", "A", "a", listing.NullPartition,
	strings.Repeat("é/", 400) + "1", strings.Repeat("é/", 400) + "2",
}

func TestPartitionValuesSurvive(t *testing.T) {
	for _, values := range []*vector.Vector{
		vector.OfStrings(types.String, awkwardTexts...),
		vector.Of(types.Double, 0, math.Copysign(0, -1), 1e300, 0.1, math.NaN(), math.Inf(-1)),
		vector.Of[int64](types.Timestamp, 0, -1, 1700000000123456, 300000000000000000, -70000000000000000),
		vector.Of[int64](types.TimestampNTZ, 0, -1),
		vector.Of[int32](types.Date, 0, -800000, 3000000),
		vector.Of[int64](types.Decimal(30, 3), 1, -12345),
		vector.Of(types.Boolean, true, false),
	} {
		location := tempLocation(t)
		create(t, newLogs(), location, partitionedBy(values.Type), batch(ids(upTo(values.Len)...).Cols[0], values))
		s := must(newLogs().Latest(t.Context(), location))
		if s.NumFiles() != values.Len {
			t.Fatalf("%d files for %d values of %s", s.NumFiles(), values.Len, values.Type)
		}
		for i := range s.NumFiles() {
			file := s.File(i)
			id := int(readColumn(t, file, idTable.Fields[0]).Int(0))
			if vector.Compare(must(s.PartitionValues("p")), i, values, id) != 0 || path.Dir(path.Dir(file.Path)) != location {
				t.Errorf("value %d of %s went wrong in %s", id, values.Type, file.Path)
			}
		}
	}
}

func TestManyPartitionsStayWithinLimits(t *testing.T) {
	const partitions, batches, rows = 40, 12, 800
	logs := newLogs()
	s := must(Absent(tempLocation(t)).Define(partitionedBy(types.BigInt)))
	w := logs.NewWriter(t.Context(), s)
	w.limits = writerLimits{fileBytes: 4000, openFiles: 2}
	all := upTo(batches * rows)
	for i := range batches {
		keys := make([]int64, rows)
		for row := range keys {
			keys[row] = all[i*rows+row] % partitions
		}
		wantClass(t, w.Write(batch(vector.Of(types.BigInt, all[i*rows:][:rows]...), vector.Of(types.BigInt, keys...))), "")
		if len(w.streaming) > w.limits.openFiles {
			t.Fatalf("%d open files", len(w.streaming))
		}
	}
	wantClass(t, w.Close(), "")
	s = s.Append(w.Files())
	wantIDs(t, s, all...)
	for i := range s.NumFiles() {
		for _, id := range vector.Values[int64](readColumn(t, s.File(i), idTable.Fields[0])) {
			if key := must(s.PartitionValues("p")).Int(i); key != id%partitions {
				t.Fatalf("row %d is in partition %d", id, key)
			}
		}
	}
	w.Abort()
	wantClass(t, filepath.WalkDir(s.Location(), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("Abort left %s", name)
		}
		return err
	}), "")
}

func TestBatchesShareAFileWithNoMemoryLimit(t *testing.T) {
	if s := create(t, newLogs(), tempLocation(t), idTable, ids(1), ids(2), ids(3)); s.NumFiles() != 1 {
		t.Fatalf("%d files", s.NumFiles())
	}
}

func TestNotNull(t *testing.T) {
	list := types.Array(types.Struct(types.Field{Name: "x", Type: types.Int, NotNull: true}))
	b := vector.NewBuilder(nil, list, 0)
	b.AppendNull()
	b.Child(0).AppendNull()
	b.EndRow()
	b.Child(0).Child(0).AppendNull()
	b.Child(0).EndRow()
	b.EndRow()
	logs := newLogs()
	s := must(Absent(tempLocation(t)).Define(Definition{Fields: []types.Field{field("l", list)}}))
	must(stage(t, logs, s, batch(b.Vector().Select(nil, []int32{1, 0}))))
	_, err := stage(t, logs, s, batch(b.Vector()))
	wantClass(t, err, "DELTA_NOT_NULL_CONSTRAINT_VIOLATED")

	def := partitionedBy(types.String)
	def.Fields[1].NotNull = true
	_, err = stage(t, logs, must(s.Define(def)), batch(ids(1).Cols[0], vector.OfStrings(types.String, "")))
	wantClass(t, err, "DELTA_NOT_NULL_CONSTRAINT_VIOLATED")
}

func wantKept(t *testing.T, s *Snapshot, file int, path []string, value *vector.Vector) {
	t.Helper()
	ops := []skip.Op{skip.In, skip.LessEqual, skip.GreaterEqual, skip.IsNotNull}
	if value.IsNull(0) {
		ops = []skip.Op{skip.IsNull}
	}
	for _, op := range ops {
		c := skip.Condition{Op: op, Column: skip.Column{Path: path, Type: value.Type}, Values: value}
		if !c.Keep(s.NumFiles(), s.Bounds)[file] {
			seg, row := s.files.at(file)
			t.Fatalf("test %d on %v = %q drops %s with %s", op, path, appendValue(nil, value, 0), s.File(file).Path, seg.stats(row))
		}
	}
}

func TestSkippingNeverDropsAFile(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var texts []string
	for _, prefix := range []int{0, 30, 31, 32} {
		for _, tail := range []string{"", "b\x7f", "😀😀", "\uFFFD", "\xff", "\x7f\x7f\x7f", strings.Repeat("\U0010FFFF", 40)} {
			texts = append(texts, strings.Repeat("a", prefix)+tail)
		}
	}
	huge := vector.Widen(math.MaxInt64).Mul(vector.Widen(math.MaxInt64))
	for _, pool := range []*vector.Vector{
		vector.OfStrings(types.String, texts...),
		vector.Of(types.Double, 0.1, -1e300, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)),
		vector.Of[float32](types.Float, 0.1, 16777216, -3.3),
		vector.Of[int64](types.BigInt, math.MaxInt64, math.MinInt64, 1<<53+1),
		vector.Of[int64](types.Timestamp, -1, 1, 999, -1001, 1700000000123456, math.MaxInt64, math.MinInt64),
		vector.Of[int64](types.TimestampNTZ, -1, 1001, 253402300799999999),
		vector.Of[int32](types.Date, 0, -800000, 3000000, 19000),
		vector.Of(types.Decimal(38, 10), huge, huge.Negate(), vector.Widen(1)),
	} {
		logs, wrapper := newLogs(), types.Struct(field("x", pool.Type))
		s := must(Absent(tempLocation(t)).Define(Definition{Fields: []types.Field{field("s", wrapper)}}))
		var contents []*vector.Vector
		for range 3 * pool.Len {
			b := vector.NewBuilder(nil, wrapper, 0)
			for range 1 + random.IntN(2) {
				if random.IntN(8) == 0 {
					b.AppendNull()
				} else {
					b.Child(0).AppendRow(pool, random.IntN(pool.Len))
					b.EndRow()
				}
			}
			s, contents = must(stage(t, logs, s, batch(b.Vector()))), append(contents, b.Vector().Field(nil, 0))
		}
		for file, values := range contents {
			if seg, row := s.files.at(file); !json.Valid(seg.stats(row)) {
				t.Fatalf("not JSON: %s", seg.stats(row))
			}
			for row := range values.Len {
				wantKept(t, s, file, []string{"S", "X"}, values.Slice(nil, row, row+1))
			}
		}
	}
}

func TestSkippingDropsWhatItCan(t *testing.T) {
	s := create(t, newLogs(), tempLocation(t), partitionedBy(types.BigInt), batch(ids(1, 5, 9).Cols[0], ids(1, 1, 9).Cols[0]))
	for _, column := range []string{"id", "p"} {
		c := skip.Condition{Op: skip.Greater, Column: skip.Column{Path: []string{column}, Type: types.BigInt}, Values: ids(5).Cols[0]}
		if keep := c.Keep(2, s.Bounds); keep[0] || !keep[1] {
			t.Errorf("%s > 5 keeps %v", column, keep)
		}
	}
}

func TestOtherWritersBoundsAreWidened(t *testing.T) {
	long := strings.Repeat("a", 32)
	for maximum, value := range map[string]*vector.Vector{
		`"` + long + `"`:             vector.OfStrings(types.String, long+"z"),
		`"` + long + `\ufffd"`:       vector.OfStrings(types.String, long+"😀"),
		`"1970-01-01T00:00:00.001Z"`: vector.Of[int64](types.Timestamp, 1999),
		`1e17`:                       vector.Of[int64](types.Decimal(18, 0), 1e17+7),
		`{"odd":1}`:                  vector.Of[int32](types.Int, 7),
	} {
		s := must(Absent("/t").Define(Definition{Fields: []types.Field{field("x", value.Type)}}))
		wantKept(t, s.Append([]AddFile{{Path: "f", Stats: `{"maxValues":{"x":` + maximum + `}}`}}), 0, []string{"x"}, value)
	}
}
