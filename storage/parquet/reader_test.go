package parquet

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// readAs returns column c in type t, or the error.
func readAs(f *File, t *types.Type) string {
	columns, err := readText(f, []types.Field{{Name: "C", Type: t}})
	if err != nil {
		return err.Error()
	}
	return strings.Join(columns[0], " ")
}

func TestWiderTypes(t *testing.T) {
	ints, cents := vector.Of[int32](types.Int, -300, 7), vector.Of[int64](types.Decimal(5, 2), -12345, 1)
	const refused = "Column C of the Parquet file /test.parquet is stored as"
	for _, c := range []struct {
		stored *vector.Vector
		as     *types.Type
		want   string
	}{
		{ints, types.BigInt, "-300 7"},
		{ints, types.SmallInt, "-300 7"},
		{ints, types.TinyInt, "out of that type's range"},
		{ints, types.Double, "c072c00000000000 401c000000000000"},
		{ints, types.Decimal(30, 20), "-30000000000000000000000 700000000000000000000"},
		{ints, types.Decimal(4, 2), "out of that type's range"},
		{ints, types.String, refused},
		{ints, types.Float, refused},
		{ints, types.Array(types.Int), refused},
		{ints, types.Null, "null null"},
		{cents, types.Decimal(7, 4), "-1234500 100"},
		{cents, types.Decimal(38, 2), "-12345 1"},
		{cents, types.Decimal(10, 1), refused},
		{cents, types.BigInt, refused},
		{vector.Of[int64](types.BigInt, 1), types.Int, refused},
		{vector.Of[int64](types.BigInt, 1), types.Double, refused},
		{vector.Of[int64](types.Decimal(25, 0), -4), types.Decimal(5, 1), "-40"},
		{vector.Of[float32](types.Float, 1.5), types.Double, "3ff8000000000000"},
		{vector.Of[int32](types.Date, -1), types.TimestampNTZ, "-86400000000"},
		{vector.Of[int32](types.Date, math.MaxInt32), types.TimestampNTZ, "out of that type's range"},
		{vector.Of[int32](types.Date, 1), types.Timestamp, refused},
		{vector.Nulls(types.Null, 2), types.Array(types.Int), "null null"},
		{vector.Nulls(types.Array(types.Int), 1), types.Map(types.Int, types.Int), refused},
		{vector.Nulls(types.Array(types.Int), 1), types.Int, refused},
	} {
		f := writeColumn(t, c.stored, WriterOptions{})
		got := readAs(f, c.as)
		if got != c.want && !(strings.HasPrefix(got, "[FAILED_READ_FILE.") && strings.Contains(got, c.want)) {
			t.Errorf("%s as %s: %s, want %s", c.stored.Type, c.as, got, c.want)
		}
		if b := f.Bounds(skip.Column{Path: []string{"c"}, Type: c.as}); got == c.want && b != nil {
			if values := strings.Fields(got); show(b.Min, 0) != values[0] || show(b.Max, 0) != values[len(values)-1] {
				t.Errorf("%s as %s: bounds %s and %s", c.stored.Type, c.as, show(b.Min, 0), show(b.Max, 0))
			}
		}
	}
}

func TestSomeFieldsOfStructs(t *testing.T) {
	a, b, absent := types.Field{Name: "a", Type: types.Int}, types.Field{Name: "b", Type: types.String}, types.Field{Name: "z", Type: types.Int}
	list := vector.NewBuilder(nil, types.Array(types.Struct(a, b)), 3)
	element := list.Child(0)
	element.Child(0).AppendInt(1)
	element.Child(1).AppendString("\x02")
	element.EndRow()
	element.AppendNull()
	list.EndRow()
	list.EndRow()
	list.AppendNull()
	f := writeColumn(t, list.Vector(), WriterOptions{})
	b.Name = "B"
	for want, fields := range map[string][]types.Field{
		"[[x02],null] [] null":        {b},
		"[[null,x02,1],null] [] null": {absent, b, a},
		"[[null],null] [] null":       {absent},
		"[[],null] [] null":           {},
	} {
		if got := readAs(f, types.Array(types.Struct(fields...))); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestMatchingColumns(t *testing.T) {
	field := func(name, id string) types.Field {
		return types.Field{Name: name, Type: types.Int, Metadata: map[string]any{FieldIDKey: json.Number(id)}}
	}
	data, _ := write(t, []types.Field{field("ab", "1"), field("AB", "2")}, WriterOptions{},
		&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Of[int32](types.Int, 10), vector.Of[int32](types.Int, 20)}})
	f := must(openBytes(data))
	got := must(readText(f, []types.Field{field("AB", ""), field("ab", "2"), field("ab", "3"), field("other", "")}))
	sameRows(t, "columns", slices.Concat(got...), []string{"20", "20", "null", "null"})
	if _, err := readText(f, []types.Field{field("Ab", "")}); !sqlerr.HasClass(err, "AMBIGUOUS_REFERENCE") {
		t.Error(err)
	}
}

func TestStringsShareOneDictionary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	for _, nulls := range []float64{0, 0.001} {
		f := writeColumn(t, generator{random, nulls, 3}.vector(types.Field{Type: types.String}, 5000), WriterOptions{PageRows: 1000})
		var dictionaries []*vector.Vector
		if err := scan(f, f.Fields(), func(_ int, v *vector.Vector) { dictionaries = append(dictionaries, v.Dict) }); err != nil {
			t.Fatal(err)
		}
		distinct := f.DistinctHint(t.Context(), "c")
		if d := slices.Compact(dictionaries); len(d) != 1 || distinct != 3 || d[0].Len != distinct+vector.Bit(nulls > 0) {
			t.Errorf("%d dictionaries for %d strings", len(d), distinct)
		}
	}
}

func TestSkippedPagesAreNotFetched(t *testing.T) {
	const rows = 100_000
	g := generator{rand.New(rand.NewPCG(1, 7)), 0, math.MaxUint64}
	f := writeColumn(t, g.vector(types.Field{Type: types.BigInt}, rows), WriterOptions{})
	store := f.store.(*memoryStore)
	store.read = 0
	r := must(f.ReadRowGroup(t.Context(), 0, f.Fields()))
	defer r.Close()
	if r.Skip(0, rows/2); store.read != 0 {
		t.Errorf("Skip read %d bytes", store.read)
	}
	if must(r.Read(nil, 0, rows/2, []int32{rows/2 - 1})); store.read > len(store.data)/10 {
		t.Errorf("one row took %d of %d bytes", store.read, len(store.data))
	}
}

func TestLegacyCalendar(t *testing.T) {
	day := func(year, month, day int) int64 {
		return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / 86400
	}
	// The Julian days are written as the Gregorian dates on which they fell.
	for julian, want := range map[int64]int64{
		day(1582, 10, 15): day(1582, 10, 15), day(1582, 10, 14): day(1582, 10, 4), day(0, 12, 30): day(1, 1, 1),
		day(1000, 1, 6): day(1000, 1, 1), day(1500, 3, 10): day(1500, 3, 1), day(1500, 3, 11): day(1500, 3, 1), day(-101, 12, 29): day(-100, 1, 1),
	} {
		if got := (calendar{julian: true}).rebaseDays(julian); got != want {
			t.Errorf("day %d became %d, want %d", julian, got, want)
		}
	}
	const version, legacy, zone = "org.apache.spark.version", "org.apache.spark.legacyDateTime", "org.apache.spark.timeZone"
	stored, rebased := day(1000, 1, 6)*datetime.MicrosPerDay+5, day(1000, 1, 1)*datetime.MicrosPerDay+5
	for _, c := range []struct {
		properties map[string]string
		want       string
	}{
		{map[string]string{version: "3.5.1"}, fmt.Sprint(stored)},
		{map[string]string{version: "3.5.1", legacy: "", zone: "UTC"}, fmt.Sprint(rebased)},
		{map[string]string{version: "3.5.1", legacy: "", zone: "Europe/Paris"}, fmt.Sprint(rebased + (3600-561)*1_000_000)},
		{map[string]string{version: "3.5.1", legacy: "", zone: "Nowhere/Land"}, "READ_ANCIENT_DATETIME"},
		{map[string]string{version: "2.4.6"}, fmt.Sprint(rebased)},
	} {
		f := writeColumn(t, vector.Of(types.Timestamp, stored), WriterOptions{})
		f.leaves[0].calendar = calendarOf(c.properties, false)
		if got := readAs(f, types.Timestamp); !strings.Contains(got, c.want) {
			t.Errorf("%v: %s, want %s", c.properties, got, c.want)
		}
	}
}

func TestWriterRefusals(t *testing.T) {
	w := must(NewWriter(io.Discard, []types.Field{{Name: "c", Type: types.Int, NotNull: true}}, WriterOptions{}))
	err := w.Write(&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Nulls(types.Int, 1)}})
	if !sqlerr.HasClass(err, "NOT_NULL_ASSERT_VIOLATION") || w.Close() == nil {
		t.Errorf("a NULL in a required column: %v", err)
	}
	for _, unstorable := range []*types.Type{types.CalendarInterval, types.Array(types.Struct())} {
		if _, err := NewWriter(io.Discard, []types.Field{{Name: "c", Type: unstorable}}, WriterOptions{}); err == nil {
			t.Errorf("%s was accepted", unstorable)
		}
	}
	if _, err := NewWriter(io.Discard, nil, WriterOptions{Compression: "lzo"}); err == nil {
		t.Error("lzo was accepted")
	}
	in, out := io.Pipe()
	_ = in.Close()
	if err := must(NewWriter(out, nil, WriterOptions{})).Close(); err == nil {
		t.Error("a failed write was not reported")
	}
}
