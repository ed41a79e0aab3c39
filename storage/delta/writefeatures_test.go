package delta

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func latest(t testing.TB, location string) *Snapshot {
	return must(newLogs().Latest(t.Context(), location))
}

func wantInCommit(t *testing.T, location string, version int64, parts ...string) {
	t.Helper()
	text := string(must(os.ReadFile(location + "/_delta_log/" + commitName(version))))
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			t.Errorf("version %d, looking for %s:\n%s", version, part, text)
		}
	}
}

func footer(t *testing.T, file File) *parquet.File {
	return must(parquet.Open(t.Context(), object.Local(), file.Path, file.Size))
}

func TestVectorsMergeAndNetOut(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, withProperties(idTable, "delta.enableDeletionVectors", "true"), ids(0, 1, 2, 3))
	must(commit(t, logs, deleteRows(t, logs, deleteRows(t, logs, s, 0, 0), 0, 2)))
	wantInCommit(t, location, 1, `"cardinality":2`, `!"cardinality":1`, `{\"numRecords\":4,\"tightBounds\":false,\"minValues\":{\"id\":0}`)
	s = latest(t, location)
	if got := must(s.Deletions(t.Context(), 0)).ToArray(); !slices.Equal(got, []uint64{0, 2}) || s.NumRows() != 2 {
		t.Fatalf("deleted %v, leaving %d", got, s.NumRows())
	}
	must(commit(t, logs, deleteRows(t, logs, deleteRows(t, logs, s, 0, 1), 0, 3)))
	wantInCommit(t, location, 2, `"remove"`, `"cardinality":2`, `!"add"`, `!"cardinality":3`)
	wantIDs(t, latest(t, location))
}

func TestRowIDsFollowTheWinnerOfARace(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, withProperties(idTable, rowTrackingProperty, "true"), ids(0, 1))
	for _, b := range []*vector.Batch{ids(2, 3, 4), ids(5)} {
		must(commit(t, logs, must(stage(t, logs, s, b))))
	}
	wantInCommit(t, location, 2, `"baseRowId":5,"defaultRowCommitVersion":2`, `{\"rowIdHighWaterMark\":5}`, `"delta.rowTracking.preserved":"true"`)
	s = latest(t, location)
	must(commit(t, logs, must(stage(t, logs, must(s.Define(s.Definition())), ids(6)))))
	wantInCommit(t, location, 3, `"baseRowId":6,"defaultRowCommitVersion":3`)
}

func TestEnablingRowTrackingBackfills(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, idTable)
	w := logs.NewWriter(t.Context(), s)
	wantClass(t, w.Write(ids(7, 8)), "")
	wantClass(t, w.Close(), "")
	w.Files()[0].Stats = ""
	must(commit(t, logs, s.Append(w.Files())))
	s = latest(t, location)
	must(commit(t, logs, must(stage(t, logs, must(s.Alter(withProperties(s.Definition(), rowTrackingProperty, "true"))), ids(9)))))
	wantInCommit(t, location, 2, `"dataChange":false,"stats":"{\"numRecords\":2}","baseRowId":1,`, `{\"rowIdHighWaterMark\":2}`, rowIDColumnProperty, `!"remove"`)
	wantIDs(t, latest(t, location), 7, 8, 9)
}

func TestInCommitTimestampsRise(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, idTable)
	future := time.Now().Add(time.Hour).UnixMilli()
	must(commit(t, logs, must(stage(t, logs, s, ids(1)))))
	wantClass(t, os.Chtimes(location+"/_delta_log/"+commitName(1), time.UnixMilli(future), time.UnixMilli(future)), "")
	must(commit(t, logs, must(s.Alter(withProperties(s.Definition(), inCommitTimestampsProperty, "true")))))
	wantInCommit(t, location, 2, timestampsVersionProperty+`":"2"`, fmt.Sprintf(`%s":"%d"`, timestampsTimeProperty, future+1))
	s = latest(t, location)
	for version := int64(3); version < 5; version++ {
		must(commit(t, logs, must(stage(t, logs, s, ids(2)))))
		wantInCommit(t, location, version, fmt.Sprintf(`"inCommitTimestamp":%d`, future+version-1))
	}
	s = latest(t, location)
	must(commit(t, logs, must(s.Alter(withProperties(s.Definition(), inCommitTimestampsProperty, "false")))))
	wantInCommit(t, location, 5, "!Enablement", `!"inCommitTimestamp":`)
}

func TestMappingIDsAreNeverReused(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, Definition{Fields: []types.Field{idTable.Fields[0], field("x", types.BigInt)}}, batch(ids(1).Cols[0], ids(2).Cols[0]))
	_, err := s.Alter(withProperties(s.Definition(), mappingModeProperty, byID))
	wantClass(t, err, "DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE")
	s = must(s.Alter(withProperties(s.Definition(), mappingModeProperty, byName)))
	def := s.Definition()
	def.Fields = def.Fields[:1]
	s = must(s.Alter(def))
	def = s.Definition()
	def.Fields = append(def.Fields, field("x", types.Array(types.Struct(field("a b", types.Int)))))
	must(commit(t, logs, must(s.Alter(def))))
	s = latest(t, location)
	wantIDs(t, s, 1)
	id, x := s.fields[0], s.fields[1]
	if s.physicalName(id) != "id" || s.physicalName(x) == "x" || columnID(x) != 3 || s.metadata.Properties[maxColumnIDProperty] != "4" {
		t.Fatal(s.metadata)
	}
}

func TestFilesHoldWhatFeaturesAskFor(t *testing.T) {
	def := Definition{Fields: []types.Field{field("p", types.BigInt), idTable.Fields[0]}, PartitionColumns: []string{"p"}}
	for _, pairs := range [][]string{
		{"delta.feature.materializePartitionColumns", "supported"},
		{icebergV2Property, "true", mappingModeProperty, byID},
	} {
		s := create(t, newLogs(), tempLocation(t), withProperties(def, pairs...), batch(ids(7).Cols[0], ids(1).Cols[0]))
		stored := footer(t, s.File(0)).Fields()
		if len(stored) != 2 || stored[1].Name != s.physicalName(s.fields[0]) || readColumn(t, s.File(0), s.StoredField(s.fields[0])).Int(0) != 7 {
			t.Errorf("%v: %v", pairs, stored)
		}
	}
}

func TestIcebergRules(t *testing.T) {
	def := withProperties(Definition{Fields: []types.Field{field("m", types.Map(types.Int, types.Array(types.Int)))}}, mappingModeProperty, byName, icebergV2Property, "true")
	s := must(Absent("/t").Define(def))
	element := s.writtenField(s.fields[0]).Type.Elem().Fields[0]
	if id := fmt.Sprint(element.Metadata[parquet.FieldIDKey]); id != "4" || s.metadata.Properties[maxColumnIDProperty] != "4" {
		t.Errorf("the element has the id %s in %v", id, s.metadata)
	}
	for _, pairs := range [][]string{{"delta.enableDeletionVectors", "true"}, {mappingModeProperty, unmapped}, {icebergV2Property, "false", icebergV1Property, "true"}} {
		_, err := Absent("/t").Define(withProperties(def, pairs...))
		wantClass(t, err, "DELTA_ICEBERG_COMPAT_VIOLATION")
	}
}

func TestClusteringKeysHaveStatistics(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	s := must(Absent(location).Define(withProperties(idTable, indexedColumnsProperty, "0", mappingModeProperty, byName)))
	must(commit(t, logs, must(stage(t, logs, must(s.clusterBy([][]string{{"ID"}})), ids(4)))))
	name := s.physicalName(s.fields[0])
	wantInCommit(t, location, 0, `"clustering"`, `[[\"`+name+`\"]]`, `\"minValues\":{\"`+name+`\":4}`)
	if s = latest(t, location); !slices.Equal(s.ClusteringColumns(), []string{"id"}) || len(must(s.Define(idTable)).ClusteringColumns()) > 0 {
		t.Error(s.domains)
	}
}

func TestRearrangingChangesNoData(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	compact := func(s *Snapshot) *Snapshot {
		return must(stage(t, logs, must(s.Displace([]int{0})), ids(1))).Conclude(s, Step{Rearranges: true})
	}
	must(commit(t, logs, compact(create(t, logs, location, withProperties(idTable, appendOnlyProperty, "true"), ids(1)))))
	wantInCommit(t, location, 1, `"remove"`, snapshotIsolation, `!"dataChange":true`)
	_, err := commit(t, logs, must(stage(t, logs, compact(latest(t, location)), ids(2))))
	wantClass(t, err, "DELTA_CANNOT_MODIFY_APPEND_ONLY")
}

func TestCheckpointsKeepWhatHasNotExpired(t *testing.T) {
	for retention, kept := range map[string]bool{"interval 1 day": true, "interval 0 seconds": false} {
		logs, location := newLogs(), tempLocation(t)
		def := withProperties(idTable, txnRetentionProperty, retention, tombstoneRetentionProperty, retention,
			"delta.checkpointPolicy", "v2", structStatsProperty, "true", jsonStatsProperty, "false")
		s := setDomain(must(create(t, logs, location, def, ids(1)).Truncate()).SetTransaction("app", 7), "mine", "x")
		must(commit(t, logs, must(stage(t, logs, s, ids(2, 3)))))
		time.Sleep(2 * time.Millisecond)
		must(logs.Checkpoint(t.Context(), location))
		s = latest(t, location)
		version, _ := s.TransactionVersion("app")
		if domain, _ := s.domain("mine"); domain != "x" || (version == 7) != kept || (len(s.txns) == 1) != kept || (s.tombstones.count == 1) != kept {
			t.Errorf("%s: %v, %v, %d tombstones", retention, s.domains, s.txns, s.tombstones.count)
		}
		if seg, row := s.files.at(0); string(seg.stats(row)) != `{"numRecords":2,"minValues":{"id":2},"maxValues":{"id":3},"nullCount":{"id":0}}` {
			t.Errorf("statistics %s", seg.stats(row))
		}
		path := location + "/_delta_log/" + versionPrefix(1) + ".checkpoint.parquet"
		if types.FieldIndex(footer(t, File{Path: path, Size: must(os.Stat(path)).Size()}).Fields(), "checkpointMetadata") < 0 {
			t.Error("the checkpoint is not V2")
		}
	}
}

const printFieldIDs = `
import sys, pyarrow.parquet
column = pyarrow.parquet.read_schema(sys.argv[1]).field(0)
for field in column, column.type.field(0):
    print(field.name, field.metadata[b"PARQUET:field_id"].decode())
`

func TestMappedFilesHavePhysicalNamesAndIDs(t *testing.T) {
	typ := types.Struct(idTable.Fields...)
	def := withProperties(Definition{Fields: []types.Field{field("s", typ)}}, mappingModeProperty, byName)
	s := create(t, newLogs(), tempLocation(t), def, batch(&vector.Vector{Type: typ, Len: 1, Children: ids(5).Cols}))
	want := fmt.Sprintf("%s 1\n%s 2\n", s.fields[0].Metadata[physicalNameKey], s.fields[0].Type.Fields[0].Metadata[physicalNameKey])
	if got := testenv.Python(t, "-c", printFieldIDs, s.File(0).Path); got != want {
		t.Errorf("pyarrow read %q, want %q", got, want)
	}
}

func TestFaultsLeaveNoHalfOfAFeed(t *testing.T) {
	def := withProperties(idTable, changeFeedProperty, "true", "delta.enableDeletionVectors", "true", rowTrackingProperty, "true")
	for n, fired := 1, true; fired; n++ {
		location := tempLocation(t)
		s := create(t, newLogs(), location, def, ids(0, 1, 2))
		changes := newLogs().NewChangeWriter(t.Context(), s)
		wantClass(t, changes.Write(batch(ids(0).Cols[0], vector.OfStrings(types.String, deleted))), "")
		wantClass(t, changes.Close(), "")
		// The second statement writes no change file, so the commit must.
		s = deleteRows(t, newLogs(), deleteRows(t, newLogs(), s, 0, 0).Conclude(s, Step{Changes: changes.Files()}), 0, 1)
		store := faulty.New(object.Local(), n, faulty.Refused)
		_, err := commit(t, NewLogs(store), s)
		rows, files := int64(1), 2
		if fired = store.Fired(); err != nil && fired {
			rows, files = 3, 1
		}
		if got, made := latest(t, location).NumRows(), len(must(os.ReadDir(location+"/"+changeDir))); got != rows || made != files {
			t.Fatalf("fault %d (%v) left %d rows and %d change files", n, err, got, made)
		}
	}
}
