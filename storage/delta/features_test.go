package delta

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

func openLines(t *testing.T, lines ...string) (*Snapshot, error) {
	location := tempLocation(t)
	writeLog(t, location, commitName(0), lines...)
	return newLogs().Latest(t.Context(), location)
}

func mapped(name string, id int, t *types.Type) types.Field {
	return types.Field{Name: name, Type: t, Metadata: map[string]any{physicalNameKey: fmt.Sprint("c", id), columnIDKey: json.Number(fmt.Sprint(id))}}
}

func TestMappedColumns(t *testing.T) {
	fields := []types.Field{
		mapped("p", 1, types.Int),
		mapped("s", 2, types.Struct(mapped("c1", 3, types.Int), mapped("list", 4, types.Array(types.Struct(mapped("x", 5, types.Int), mapped("y", 6, types.Int)))))),
	}
	for mode, footerPath := range map[string][]string{byName: {"c2", "c3"}, byID: nil} {
		s := must(openLines(t, protocolLine("columnMapping"), metadataLine(fields, map[string]string{mappingModeProperty: mode}, "p"),
			`{"add":{"path":"a","partitionValues":{"p":"0","c1":"7"},"stats":"{\"minValues\":{\"s\":{\"c1\":0},\"c2\":{\"c3\":8}}}"}}`,
			`{"domainMetadata":{"domain":"delta.clustering","configuration":"{\"clusteringColumns\":[[\"c2\",\"c3\"],\"c1\"]}"}}`))
		stored := s.StoredField(field("S", types.Struct(field("list", types.Array(types.Struct(field("y", types.Int)))))))
		if id := stored.Type.Fields[0].Metadata[parquet.FieldIDKey]; stored.Name+stored.Type.String() != "c2struct<c4:array<struct<c6:int>>>" || (id == json.Number("4")) != (mode == byID) {
			t.Errorf("by %s: %v", mode, stored)
		}
		path := []string{"s", "c1"}
		got := fmt.Sprint(must(s.PartitionValues("p")).Int(0), s.Bounds(skip.Column{Path: path, Type: types.Int}).Min.Int(0), s.ClusteringColumns())
		if got != "7 8 [s.c1 p]" || !slices.Equal(s.StoredPath(path), footerPath) {
			t.Errorf("by %s: %s, %v", mode, got, s.StoredPath(path))
		}
	}
	byNames := map[string]string{mappingModeProperty: byName}
	if s := must(openLines(t, protocolLine("timestampNtz"), metadataLine(fields, byNames))); s.StoredField(fields[0]).Name != "p" {
		t.Error("the mode was honoured without the feature")
	}
	_, err := openLines(t, protocolLine("columnMapping"), metadataLine(idTable.Fields, byNames))
	wantClass(t, err, "DELTA_COLUMN_MAPPING_MISSING_PHYSICAL_NAME")
}

func TestWidenedTypes(t *testing.T) {
	open := func(from string, to *types.Type, bound string) (*Snapshot, error) {
		f := types.Field{Name: "x", Type: to, Metadata: map[string]any{typeChangesKey: []any{map[string]any{"fromType": from, "toType": typeJSON(to, false)}}}}
		return openLines(t, protocolLine("typeWidening"), metadataLine([]types.Field{f}, nil),
			fmt.Sprintf(`{"add":{"path":"a","stats":%q}}`, `{"minValues":{"x":`+bound+`},"maxValues":{"x":`+bound+`}}`))
	}
	for _, c := range []struct {
		from, bound string
		value       *vector.Vector
	}{
		{"float", "0.1", vector.Of(types.Double, float64(float32(0.1)))},
		{"float", "0.7", vector.Of(types.Double, float64(float32(0.7)))},
		{"float", "0.7", vector.Of(types.Double, 0.7)},
		{"date", `"1970-01-02"`, vector.Of[int64](types.TimestampNTZ, datetime.MicrosPerDay)},
		{"integer", "3", vector.Of[int64](types.Decimal(12, 2), 300)},
	} {
		wantKept(t, must(open(c.from, c.value.Type, c.bound)), 0, []string{"x"}, c.value)
	}
	for from, to := range map[string]*types.Type{"long": types.Double, "integer": types.Decimal(10, 1), "decimal(5,2)": types.Decimal(5, 3), "date": types.Timestamp} {
		_, err := open(from, to, "0")
		wantClass(t, err, "DELTA_UNSUPPORTED_TYPE_CHANGE_IN_SCHEMA")
	}
}

func TestInCommitTimestamps(t *testing.T) {
	logs, location := newLogs(), vectorTable(t)
	properties := map[string]string{inCommitTimestampsProperty: "true", "delta.inCommitTimestampEnablementVersion": "1"}
	// The first commit's file is newer than the recorded times, as in a copied table.
	for version := range int64(3) {
		writeLog(t, location, commitName(version+1), fmt.Sprintf(`{"commitInfo":{"timestamp":1,"inCommitTimestamp":%d000}}`, version+1), metadataLine(idTable.Fields, properties))
	}
	for millis, want := range map[int64][2]int64{1500: {1, 2}, 2000: {2, 2}, 2001: {2, 3}, 3000: {3, 3}} {
		at := time.UnixMilli(millis)
		if got := [2]int64{must(logs.VersionAt(t.Context(), location, at)), must(logs.VersionFrom(t.Context(), location, at))}; got != want {
			t.Errorf("at %d ms: %v", millis, got)
		}
	}
	history := must(logs.History(t.Context(), location, -1))
	if history[1].Timestamp.Unix() != 2 || history[3].Timestamp.Unix() < 1e9 || must(logs.Latest(t.Context(), location)).ModTime().Unix() != 3 {
		t.Errorf("%+v", history)
	}
}

func TestCompactionsReplaceCommits(t *testing.T) {
	add := func(path string) []string { return []string{fileLine("add", path, inline())} }
	location := vectorTable(t, add("a"), add("b"), []string{fileLine("remove", "a", inline())}, add("c"))
	writeLog(t, location, versionPrefix(2)+"."+versionPrefix(3)+".compacted.json", fileLine("remove", "a", inline()), add("b")[0])
	files := func(version int64) int { return must(newLogs().At(t.Context(), location, version)).NumFiles() }
	if got := []int{files(2), files(3), files(4)}; !slices.Equal(got, []int{2, 1, 2}) {
		t.Errorf("%v files", got)
	}
	wantClass(t, os.Remove(location+"/_delta_log/"+commitName(2)), "")
	if files(4) != 2 {
		t.Errorf("%d files", files(4))
	}
	writeLog(t, location, versionPrefix(2)+"."+versionPrefix(3)+".compacted.json", fileLine("remove", "a", inline()), add("a")[0])
	_, err := newLogs().Latest(t.Context(), location)
	wantClass(t, err, "DELTA_LOG_FILE_UNREADABLE")
}

func TestDamagedV2Checkpoints(t *testing.T) {
	name := versionPrefix(5) + ".checkpoint.3a0d65cd-4056-49b8-937b-95f9e3ee90e5.json"
	for last, fault := range map[string]string{
		fileLine("add", "a", inline(1)):        "<nil>",
		`{"sidecar":{"path":"gone.parquet"}}`:  "_sidecars/gone.parquet",
		`{"sidecar":{}}`:                       "no path",
		`{"checkpointMetadata":{"version":4}}`: "holds version 4",
		`{"add":{"pa`:                          name,
	} {
		location := tempLocation(t)
		writeLog(t, location, name, protocolLine("v2Checkpoint"), metadataLine(idTable.Fields, nil), last)
		if s, err := newLogs().Latest(t.Context(), location); !strings.Contains(fmt.Sprint(err), fault) || err == nil && s.NumRows() != 9 {
			t.Errorf("%s: %v", last, err)
		}
	}
}

func TestStructStatisticsGiveBounds(t *testing.T) {
	location := strings.ReplaceAll(testenv.Shared(t, "delta-tables", "delta-kernel-rs", "v2-parquet-sidecars-struct-stats-only"), `\`, "/")
	s := must(newLogs().Latest(t.Context(), location))
	bounds := s.Bounds(skip.Column{Path: []string{"id"}, Type: types.BigInt})
	for i := range s.NumFiles() {
		values := vector.Values[int64](readColumn(t, s.File(i), idTable.Fields[0]))
		if got := []int64{bounds.Min.Int(i), bounds.Max.Int(i), bounds.Rows[i]}; !slices.Equal(got, []int64{slices.Min(values), slices.Max(values), int64(len(values))}) {
			t.Errorf("%v for %v", got, values)
		}
	}
}

func TestUnknownWriterFeatureIsRefusedByName(t *testing.T) {
	protocol := `{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["appendOnly","novel"]}}`
	s := must(openLines(t, protocol, metadataLine(idTable.Fields, nil)))
	_, checkpointErr := newLogs().Checkpoint(t.Context(), s.Location())
	for _, err := range []error{insert(t, newLogs(), s.Location(), ids(1)), checkpointErr} {
		if wantClass(t, err, "DELTA_UNSUPPORTED_FEATURES_FOR_WRITE"); !strings.Contains(err.Error(), "features: novel") {
			t.Error(err)
		}
	}
}
