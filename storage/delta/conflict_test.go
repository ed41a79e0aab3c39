package delta

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
)

func withProperties(def Definition, pairs ...string) Definition {
	def.Properties = maps.Collect(maps.All(def.Properties))
	for pair := range slices.Chunk(pairs, 2) {
		def.Properties[pair[0]] = pair[1]
	}
	return def
}

func deleteRows(t *testing.T, logs *Logs, s *Snapshot, file int, rows ...uint64) *Snapshot {
	next, _, err := logs.DeleteRows(t.Context(), s, map[int]*roaring64.Bitmap{file: roaring64.BitmapOf(rows...)})
	wantClass(t, err, "")
	return next
}

func TestConflictsOfNarrowReads(t *testing.T) {
	logs := newLogs()
	// The table has the files {0, 1} and {10, 11}, and a read is of one of those tens.
	reading := func(file int) Step {
		return Step{Reads: []Read{{Files: []int{file}, MayMatch: func(added *Snapshot) (bool, error) {
			lows := added.Bounds(skip.Column{Path: []string{"id"}, Type: types.BigInt}).Min
			return int(lows.Int(0))/10 == file, nil
		}}}}
	}
	type change func(*Snapshot) *Snapshot
	appending := func(id int64) change { return func(s *Snapshot) *Snapshot { return must(stage(t, logs, s, ids(id))) } }
	marking := func(file int, row uint64) change {
		return func(s *Snapshot) *Snapshot { return deleteRows(t, logs, s, file, row).Conclude(s, reading(file)) }
	}
	setting := func(key, value string) change {
		return func(s *Snapshot) *Snapshot { return must(s.Alter(withProperties(s.Definition(), key, value))) }
	}
	changes := map[string]change{
		"append low": appending(5), "append high": appending(15),
		"mark low": marking(0, 0), "mark low again": marking(0, 1), "mark high": marking(1, 0),
		"merge low": func(s *Snapshot) *Snapshot { return appending(6)(s).Conclude(s, reading(0)) },
		"drop low":  func(s *Snapshot) *Snapshot { return must(s.Remove([]int{0})).Conclude(s, reading(0)) },
		"truncate":  func(s *Snapshot) *Snapshot { return must(s.Truncate()) },
		"compact low": func(s *Snapshot) *Snapshot {
			return must(stage(t, logs, must(s.Displace([]int{0})), ids(0, 1))).Conclude(s, Step{Rearranges: true})
		},
		"failing read": func(s *Snapshot) *Snapshot {
			return appending(7)(s).Conclude(s, Step{Reads: []Read{{MayMatch: func(*Snapshot) (bool, error) { return false, errors.New("no answer") }}}})
		},
		"app a":    func(s *Snapshot) *Snapshot { return s.SetTransaction("a", 1) },
		"app b":    func(s *Snapshot) *Snapshot { return s.SetTransaction("b", 1) },
		"domain a": func(s *Snapshot) *Snapshot { return setDomain(s, "a", "{}") },
		"domain b": func(s *Snapshot) *Snapshot { return setDomain(s, "b", "{}") },
		"property": setting("owner", "me"), "feature": setting("delta.feature.v2Checkpoint", "supported"),
		"tracking": setting(rowTrackingProperty, "true"),
		"identity mark": func(s *Snapshot) *Snapshot {
			def := s.Definition()
			def.Fields[0].Metadata = map[string]any{"delta.identity.highWaterMark": json.Number("7")}
			return must(s.Alter(def))
		},
	}
	const appended, deleteRead = "DELTA_CONCURRENT_APPEND", "DELTA_CONCURRENT_DELETE_READ"
	for _, c := range [][4]string{
		{serializable, "append low", "mark low", appended},
		{serializable, "append high", "mark low", ""},
		{writeSerializable, "append low", "mark low", ""},
		{writeSerializable, "merge low", "mark low", appended},
		{writeSerializable, "merge low", "mark high", ""},
		{writeSerializable, "merge low", "failing read", appended},
		{writeSerializable, "mark low", "mark low again", appended},
		{serializable, "mark low", "mark high", ""},
		{writeSerializable, "drop low", "merge low", deleteRead},
		{writeSerializable, "drop low", "mark high", ""},
		{writeSerializable, "compact low", "mark low", appended},
		{serializable, "compact low", "mark high", ""},
		{serializable, "compact low", "append low", ""},
		{serializable, "merge low", "compact low", ""},
		{serializable, "mark high", "compact low", ""},
		{writeSerializable, "mark low", "compact low", "DELTA_CONCURRENT_DELETE_DELETE"},
		{writeSerializable, "compact low", "compact low", "DELTA_CONCURRENT_DELETE_DELETE"},
		{writeSerializable, "drop low", "truncate", deleteRead},
		{writeSerializable, "app a", "app a", "DELTA_CONCURRENT_TRANSACTION"},
		{writeSerializable, "app a", "app b", ""},
		{writeSerializable, "domain a", "domain a", "DELTA_CONCURRENT_TRANSACTION"},
		{writeSerializable, "domain a", "domain b", ""},
		{writeSerializable, "property", "compact low", "DELTA_METADATA_CHANGED"},
		{writeSerializable, "feature", "append low", "DELTA_PROTOCOL_CHANGED"},
		{serializable, "mark low", "property", ""},
		{writeSerializable, "append low", "tracking", appended},
		{writeSerializable, "identity mark", "mark low", ""},
		{writeSerializable, "identity mark", "property", "DELTA_METADATA_CHANGED"},
	} {
		t.Run(c[0]+" "+c[1]+", "+c[2], func(t *testing.T) {
			def := withProperties(idTable, isolationLevelProperty, c[0], "delta.enableDeletionVectors", "true", "delta.feature.domainMetadata", "supported")
			s := must(stage(t, logs, must(Absent(tempLocation(t)).Define(def)), ids(0, 1)))
			must(commit(t, logs, must(stage(t, logs, s, ids(10, 11)))))
			s = must(logs.Latest(t.Context(), s.Location()))
			must(commit(t, logs, changes[c[1]](s)))
			_, err := commit(t, logs, changes[c[2]](s))
			wantClass(t, err, c[3])
		})
	}
}

func TestRestoreFollowsNoOtherCommit(t *testing.T) {
	logs := newLogs()
	s := create(t, logs, tempLocation(t), idTable, ids(1))
	must(commit(t, logs, s.SetTransaction("app", 1)))
	_, err := logs.Commit(t.Context(), must(s.Truncate()), CommitOptions{Operation: Operation{Name: "RESTORE"}})
	wantClass(t, err, "DELTA_CONCURRENT_WRITE")
}
