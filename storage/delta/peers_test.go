package delta

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// readAndAppend prints the table's rows, appends one and writes a checkpoint.
const readAndAppend = `
import json, os, sys, deltalake, pyarrow as pa
table = deltalake.DeltaTable(sys.argv[1])
rows = pa.table(deltalake.QueryBuilder().register("t", table).execute("select id, p from t order by id").read_all())
print(json.dumps(rows.to_pylist()), flush=True)
deltalake.write_deltalake(sys.argv[1], pa.table({"id": [rows.num_rows], "p": ["x y/é%"]}), mode="append")
deltalake.DeltaTable(sys.argv[1]).create_checkpoint()
os._exit(0)
`

func TestDeltaRsSharesATable(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	row := func(id int, p string) *vector.Batch {
		return batch(ids(int64(id)).Cols[0], vector.OfStrings(types.String, p))
	}
	must(commit(t, logs, must(create(t, logs, location, partitionedBy(types.String), row(99, "gone")).Truncate())))
	texts := append(slices.DeleteFunc(slices.Clone(awkwardTexts), sameName(listing.NullPartition)), "")
	for id, text := range texts {
		wantClass(t, insert(t, logs, location, row(id, text)), "")
	}
	clean := func(versions int64) {
		for version := range versions {
			wantClass(t, os.RemoveAll(location+"/_delta_log/"+commitName(version)), "")
		}
	}
	clean(10)
	var rows []struct{ P string }
	wantClass(t, json.Unmarshal([]byte(testenv.Python(t, "-c", readAndAppend, location)), &rows), "")
	if !slices.EqualFunc(rows, texts, func(r struct{ P string }, text string) bool { return r.P == text }) {
		t.Fatalf("delta-rs read %q", rows)
	}
	s := must(logs.Latest(t.Context(), location))
	wantIDs(t, s, upTo(len(texts)+1)...)
	clean(s.Version())
	wantIDs(t, must(newLogs().Latest(t.Context(), location)), upTo(len(texts)+1)...)
}

func TestPublicTablesOpenOrAreRefused(t *testing.T) {
	faulty := map[string]string{
		"deltalog-invalid-protocol-version":                              "DELTA_INVALID_PROTOCOL_VERSION",
		"deltalog-state-reconstruction-from-checkpoint-missing-metadata": "DELTA_STATE_RECOVER_ERROR",
		"deltalog-state-reconstruction-without-protocol":                 "DELTA_STATE_RECOVER_ERROR",
		"simple_table_features":                                          "DELTA_INVALID_PROTOCOL_VERSION",
		"versions-not-contiguous":                                        "DELTA_VERSIONS_NOT_CONTIGUOUS",
	}
	opened := 0
	for _, script := range must(filepath.Glob(testenv.Shared(t, "delta-tables") + "/*/*.slt")) {
		location := strings.TrimSuffix(filepath.ToSlash(script), ".slt")
		t.Run(filepath.Base(location), func(t *testing.T) {
			s, err := newLogs().Latest(t.Context(), location)
			if sqlerr.HasClass(err, "DELTA_UNSUPPORTED_FEATURES_FOR_READ") {
				return
			}
			if wantClass(t, err, faulty[filepath.Base(location)]); err == nil {
				opened++
				must(newLogs().History(t.Context(), location, -1))
				checkBoundsAgainstFiles(t, s)
			}
		})
	}
	if opened < 60 {
		t.Errorf("only %d tables opened", opened)
	}
}

func checkBoundsAgainstFiles(t *testing.T, s *Snapshot) {
	for _, f := range s.Fields() {
		f.Type = f.Type.Unbounded()
		if s.IsPartitionColumn(f.Name) {
			must(s.PartitionValues(f.Name))
			continue
		}
		if s.Bounds(skip.Column{Path: []string{f.Name}, Type: f.Type}) == nil {
			continue
		}
		for i := range s.NumFiles() {
			// Some of the tables come as a log without its data.
			if info, err := os.Stat(s.File(i).Path); err == nil && info.Size() == s.File(i).Size {
				values := readColumn(t, s.File(i), s.StoredField(f))
				for row := range min(values.Len, 200) {
					wantKept(t, s, i, []string{f.Name}, values.Slice(nil, row, row+1))
				}
			}
		}
	}
}

const printFiltered = `
import os, sys, deltalake, pyarrow as pa
table = deltalake.DeltaTable(sys.argv[1])
names = [f.name for f in table.schema().fields]
query = deltalake.QueryBuilder().register("t", table)
row = pa.table(query.execute("select * from t").read_all()).to_pylist()[0]
for data, partition in zip(names[::2], names[1::2]):
    assert row[data] == row[partition], row
    if not isinstance(row[data], (bytes, bool)):
        literal = row[data] if isinstance(row[data], float) else f"'{row[data]}'"
        assert pa.table(query.execute(f"select * from t where {data} = {literal}").read_all()).num_rows == 1, data
    print(row[data], flush=True)
os._exit(0)
`

func TestDeltaRsReadsEachTypeAsDataAndAsPartition(t *testing.T) {
	def, row := Definition{Properties: map[string]string{checkpointIntervalProperty: "1"}}, &vector.Batch{Len: 1}
	var want strings.Builder
	for _, c := range []struct {
		value *vector.Vector
		text  string
	}{
		{vector.Of(types.Boolean, true), "True"},
		{vector.Of[int8](types.TinyInt, -128), "-128"},
		{vector.Of[float32](types.Float, 1.5), "1.5"},
		{vector.Of(types.Double, 1e300), "1e+300"},
		{vector.Of[int64](types.Decimal(30, 3), 123456789012345678), "123456789012345.678"},
		{vector.Of[int32](types.Date, -1), "1969-12-31"},
		{vector.Of[int64](types.Timestamp, 1500), "1970-01-01 00:00:00.001500+00:00"},
		{vector.Of[int64](types.TimestampNTZ, -1), "1969-12-31 23:59:59.999999"},
		{vector.OfStrings(types.Varchar(50), strings.Repeat("x", 40)), strings.Repeat("x", 40)},
		{vector.OfStrings(types.Binary, "ab"), "b'ab'"},
	} {
		name := string(rune('a' + len(row.Cols)))
		def.Fields = append(def.Fields, field(name+"_data", c.value.Type), field(name+"_part", c.value.Type))
		def.PartitionColumns, row.Cols = append(def.PartitionColumns, name+"_part"), append(row.Cols, c.value, c.value)
		want.WriteString(c.text + "\n")
	}
	logs, location := newLogs(), tempLocation(t)
	create(t, logs, location, def)
	wantClass(t, insert(t, logs, location, row), "")
	if got := testenv.Python(t, "-c", printFiltered, location); got != want.String() {
		t.Fatalf("delta-rs read\n%s", got)
	}
}
