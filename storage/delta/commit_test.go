package delta

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

func TestConcurrentCommittersLoseNoRow(t *testing.T) {
	const writers, each = 6, 8
	location, processes := tempLocation(t), []*Logs{newLogs(), newLogs(), newLogs()}
	create(t, processes[0], location, idTable)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				if err := insert(t, processes[w%len(processes)], location, ids(int64(w*each+i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for _, logs := range append(processes, newLogs()) {
		wantIDs(t, must(logs.Latest(t.Context(), location)), upTo(writers*each)...)
	}
}

func TestEachFaultLeavesTheTableBeforeOrAfter(t *testing.T) {
	def := Definition{Fields: idTable.Fields, Properties: map[string]string{checkpointIntervalProperty: "1"}}
	for _, fault := range []faulty.Fault{faulty.Refused, faulty.UnknownLost, faulty.UnknownLanded} {
		for n, fired := 1, true; fired; n++ {
			location := tempLocation(t)
			create(t, newLogs(), location, def, ids(1))
			store := faulty.New(object.Local(), n, fault)
			logs := NewLogs(store)
			err := insert(t, logs, location, ids(2))
			want := []int64{1, 2}
			if fired = store.Fired(); err != nil && fired {
				want = want[:1]
			}
			wantIDs(t, must(newLogs().Latest(t.Context(), location)), want...)
			if fired {
				wantClass(t, insert(t, logs, location, ids(3)), "")
				wantIDs(t, must(logs.Latest(t.Context(), location)), append(want, 3)...)
			}
		}
	}
}

func TestConflicts(t *testing.T) {
	logs := newLogs()
	changes := map[string]func(*Snapshot) *Snapshot{
		"append":    func(s *Snapshot) *Snapshot { return must(stage(t, logs, s, ids(2))) },
		"overwrite": func(s *Snapshot) *Snapshot { return must(stage(t, logs, must(s.Truncate()), ids(3))) },
		"truncate":  func(s *Snapshot) *Snapshot { return must(s.Truncate()) },
		"replace":   func(s *Snapshot) *Snapshot { return must(s.Define(idTable)) },
	}
	for _, c := range []struct {
		level, winner, loser, class string
		want                        []int64
	}{
		{writeSerializable, "append", "append", "", []int64{1, 2, 2}},
		{writeSerializable, "overwrite", "append", "", []int64{2, 3}},
		{writeSerializable, "append", "overwrite", "", []int64{2, 3}},
		{serializable, "append", "overwrite", "DELTA_CONCURRENT_APPEND", []int64{1, 2}},
		{writeSerializable, "append", "replace", "DELTA_CONCURRENT_APPEND", []int64{1, 2}},
		{writeSerializable, "overwrite", "overwrite", "DELTA_CONCURRENT_APPEND", []int64{3}},
		{writeSerializable, "truncate", "overwrite", "DELTA_CONCURRENT_DELETE_READ", nil},
		{writeSerializable, "replace", "append", "DELTA_METADATA_CHANGED", nil},
	} {
		t.Run(c.level+" "+c.winner+" "+c.loser, func(t *testing.T) {
			def := Definition{Fields: idTable.Fields, Properties: map[string]string{isolationLevelProperty: c.level}}
			s := create(t, logs, tempLocation(t), def, ids(1))
			must(commit(t, logs, changes[c.winner](s)))
			_, err := commit(t, logs, changes[c.loser](s))
			wantClass(t, err, c.class)
			if err != nil && sqlerr.From(err).State != sqlerr.SerializationFailure {
				t.Fatalf("SQLSTATE %s", sqlerr.From(err).State)
			}
			wantIDs(t, must(logs.Latest(t.Context(), s.Location())), c.want...)
		})
	}
}

func TestSecondCreateFails(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	create(t, logs, location, idTable)
	_, err := commit(t, logs, must(Absent(location).Define(idTable)))
	wantClass(t, err, "DELTA_PROTOCOL_CHANGED")
}

func TestRecreatedTable(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	old := create(t, logs, location, idTable, ids(1))
	wantClass(t, os.RemoveAll(location), "")
	create(t, newLogs(), location, idTable, ids(2))
	wantClass(t, os.Chtimes(location+"/_delta_log/"+commitName(0), old.ModTime(), old.ModTime()), "")
	_, err := commit(t, logs, must(stage(t, logs, old, ids(9))))
	wantClass(t, err, "DELTA_CONCURRENT_WRITE")
	wantIDs(t, must(logs.Latest(t.Context(), location)), 2)
	wantClass(t, os.RemoveAll(location), "")
	_, err = logs.Latest(t.Context(), location)
	wantClass(t, err, "DELTA_MISSING_DELTA_TABLE")
}

func TestRebaseShowsOthersRows(t *testing.T) {
	logs, location := newLogs(), tempLocation(t)
	mine := must(stage(t, logs, create(t, logs, location, idTable, ids(1)), ids(2)))
	wantClass(t, insert(t, logs, location, ids(3)), "")
	mine = must(mine.Rebase(must(logs.Latest(t.Context(), location))))
	wantIDs(t, mine, 1, 2, 3)
	must(commit(t, logs, mine))
	wantIDs(t, must(logs.Latest(t.Context(), location)), 1, 2, 3)
}

func TestAppendOnly(t *testing.T) {
	def := Definition{Fields: idTable.Fields, Properties: map[string]string{"delta.appendonly": "TRUE"}}
	_, err := create(t, newLogs(), tempLocation(t), def, ids(1)).Truncate()
	wantClass(t, err, "DELTA_CANNOT_MODIFY_APPEND_ONLY")
}

func TestRandomChangesMatchAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	logs, location := newLogs(), tempLocation(t)
	s := create(t, logs, location, idTable)
	// A file's size serves as its name.
	sizes := func(s *Snapshot) (all []int64) {
		for i := range s.NumFiles() {
			all = append(all, s.File(i).Size)
		}
		slices.Sort(all)
		return all
	}
	var model []int64
	versions, next := map[int64][]int64{}, int64(0)
	for range 45 {
		for range 1 + random.IntN(6) {
			if picked := random.Perm(s.NumFiles())[:random.IntN(s.NumFiles()/2+1)]; random.IntN(3) == 0 {
				for _, i := range picked {
					model = slices.DeleteFunc(model, func(size int64) bool { return size == s.File(i).Size })
				}
				s = must(s.Remove(picked))
			}
			var files []AddFile
			for range random.IntN(9) {
				next++
				files, model = append(files, AddFile{Path: fmt.Sprint("f%20", next), Size: next}), append(model, next)
			}
			if s = s.Append(files); !slices.Equal(sizes(s), model) {
				t.Fatalf("staged %v, want %v", sizes(s), model)
			}
		}
		versions[must(commit(t, logs, s))] = slices.Clone(model)
		s = must(logs.Latest(t.Context(), location))
	}
	for version, want := range versions {
		if got := sizes(must(newLogs().At(t.Context(), location, version))); !slices.Equal(got, want) {
			t.Fatalf("version %d has %v, want %v", version, got, want)
		}
	}
}

// repeatingStore sends each put twice and gives the second answer, as NFS or a proxy may.
type repeatingStore struct{ object.Store }

func (s repeatingStore) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	_ = s.Store.PutIfAbsent(ctx, path, data)
	return s.Store.PutIfAbsent(ctx, path, data)
}

func TestACommitLosesNoRaceToItself(t *testing.T) {
	logs, location := NewLogs(repeatingStore{object.Local()}), tempLocation(t)
	start := create(t, logs, location, idTable, ids(1))
	must(commit(t, logs, must(stage(t, logs, must(start.Truncate()), ids(2)))))
	if version := must(commit(t, logs, must(stage(t, logs, start, ids(3))))); version != 2 {
		t.Fatalf("the append is version %d", version)
	}
	wantIDs(t, must(logs.Latest(t.Context(), location)), 2, 3)
}

// interruptedStore ends the statement as its repeated put is answered.
type interruptedStore struct {
	repeatingStore
	cancel func()
}

func (s interruptedStore) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	defer s.cancel()
	return s.repeatingStore.PutIfAbsent(ctx, path, data)
}

func TestACancelAfterARepeatedPutLosesNoRow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	logs, location := NewLogs(interruptedStore{repeatingStore{object.Local()}, cancel}), tempLocation(t)
	s := must(stage(t, logs, create(t, newLogs(), location, idTable, ids(1)), ids(2)))
	if version, err := logs.Commit(ctx, s, CommitOptions{Operation: s.WriteOperation(false)}); version != 1 || err != nil {
		t.Fatalf("version %d, %v", version, err)
	}
}

// doubtfulDisk makes each link and reports a failure, as NFS may.
type doubtfulDisk struct{ object.Disk }

func (d doubtfulDisk) Link(from, to string) error {
	_ = d.Disk.Link(from, to)
	return faulty.ErrInjected
}

func TestALinkThatOnlySeemsToFailCommits(t *testing.T) {
	logs := NewLogs(object.OnDisk(doubtfulDisk{faulty.NewDisk()}))
	if s := create(t, logs, "/t", idTable, ids(1)); s.Version() != 0 || s.NumRows() != 1 {
		t.Fatalf("%d rows at version %d", s.NumRows(), s.Version())
	}
}
