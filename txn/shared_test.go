package txn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/postgres"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

// lockless is the store of servers that have all lost their place in line, and do not know it.
type lockless struct{ catalog.Shared }

func (lockless) Queue(context.Context, []string) func() { return func() {} }

// Each coordinator that a fixture starts is another server.
func TestSharedCatalog(t *testing.T) {
	server := testenv.StartPostgres(t)
	for name, test := range map[string]func(*fixture){
		"a stalled server does no harm":          stalledServerDoesNoHarm,
		"an overtaken commit is checked again":   overtakenCommitIsCheckedAgain,
		"a dead server's commit is finished":     deadServersCommitIsFinished,
		"an unmounted warehouse loses no commit": unmountedWarehouseLosesNoCommit,
		"readers keep their epoch":               readersKeepTheirEpoch,
		"a broken commit binds all servers":      brokenCommitBindsAllServers,
		"a lone commit yields to another engine": loneCommitYieldsToAnotherEngine,
		"an intent without heads is adopted":     intentWithoutHeadsIsAdopted,
		"a repeated put loses no row":            repeatedPutLosesNoRow,
		"missed epochs are refused":              missedEpochsAreRefused,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{t: t, dir: filepath.ToSlash(t.TempDir())}
			store, err := postgres.Open(t.Context(), server.NewCatalog())
			f.check(err)
			f.store = store
			f.catalog, err = catalog.Open(t.Context(), catalog.Config{Store: lockless{store}, Files: object.Local(), Chosen: f.dir + "/tables"})
			f.check(err)
			defer f.catalog.Close()
			test(f.tables("a", "b"))
		})
	}
}

// once returns a store that calls do before its first put of a commit.
func once(do func()) object.Store {
	store := &faulty.Interrupted{Store: object.Local()}
	store.Before = func() error {
		store.Before = nil
		do()
		return nil
	}
	return store
}

func stalledServerDoesNoHarm(f *fixture) {
	other := f.begin(Modes{Explicit: true})
	f.check(other.stageJoint())
	stalled := f.on(f.start(once(func() {
		f.wantState(other.commit(), sqlerr.SerializationFailure)
		f.check(errors.Join(other.insert("a"), other.insert("b"), other.commit()))
	})))
	f.check(errors.Join(stalled.overwrite("b"), stalled.commit()))
	stalled.want("a", 1, 2)
	stalled.want("b", 2, 2)
}

// listing calls after once it has listed a directory or looked for a file.
type listing struct {
	object.Store
	after func(path string)
}

func (s *listing) Stat(ctx context.Context, path string) (object.Info, error) {
	defer s.after(path)
	return s.Store.Stat(ctx, path)
}

func (s *listing) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	defer s.after(dir)
	return s.Store.List(ctx, dir, from)
}

func overtakenCommitIsCheckedAgain(f *fixture) {
	store := &listing{object.Local(), func(string) {}}
	slow := f.on(f.start(store))
	overtake := func(do func(*client) error) {
		store.after = func(path string) {
			if name := filepath.Base(path); name == "_delta_log" || filepath.Ext(name) == ".json" {
				store.after = func(string) {}
				f.committed(do)
			}
		}
	}
	f.check(slow.insert("a"))
	overtake(func(c *client) error { return c.insert("a") })
	f.check(slow.commit())
	slow.want("a", 2, 3)

	f.check(slow.stageJoint())
	overtake(func(c *client) error { return c.overwrite("b") })
	f.wantState(slow.commit(), sqlerr.SerializationFailure)
	slow.want("a", 2, 3)
}

func deadServersCommitIsFinished(f *fixture) {
	survivor := f.begin(Modes{})
	f.leavePending((*client).stageJoint)
	survivor.wantJoint(true)
	dying := f.on(f.start(&faulty.Interrupted{Store: object.Local(), Before: func() error { return os.ErrDeadlineExceeded }}))
	f.check(dying.insert("a"))
	f.wantState(dying.commit(), sqlerr.OutcomeUnknown)
	survivor.want("a", 2, 3)
}

func unmountedWarehouseLosesNoCommit(f *fixture) {
	f.leavePending((*client).stageJoint)
	f.check(os.Rename(f.dir+"/tables", f.dir+"/away"))
	c := f.begin(Modes{})
	f.check(os.Rename(f.dir+"/away", f.dir+"/tables"))
	c.wantJoint(true)
}

func readersKeepTheirEpoch(f *fixture) {
	statement := f.begin(Modes{})
	b := statement.target("b").Location
	statement.want("a", 0, 1)
	f.committed(func(c *client) error { return errors.Join(c.insert("a"), c.insert("b")) })
	if s, err := statement.Read(f.t.Context(), b); err != nil || s.Version() != 0 {
		f.t.Fatalf("the statement saw a before the commit, and b after it: %v", err)
	}
	statement.want("b", 1, 2)
}

func brokenCommitBindsAllServers(f *fixture) {
	one, other := f.begin(Modes{}), f.begin(Modes{})
	b := one.target("b").Location
	f.leavePending((*client).stageJoint)
	f.outsider(b, (*delta.Snapshot).Truncate)
	if err := one.insert("a"); !sqlerr.HasClass(err, "BROKEN_COMMIT") {
		f.t.Fatal(err)
	}
	f.check(other.Abandon(f.t.Context(), b))
	f.check(errors.Join(one.insert("a"), one.insert("b"), one.commit()))
	other.want("b", 2, 2)
}

func loneCommitYieldsToAnotherEngine(f *fixture) {
	b := f.begin(Modes{}).target("b").Location
	c := f.on(f.start(once(func() { f.outsider(b, (*delta.Snapshot).Truncate) })))
	f.check(c.overwrite("b"))
	f.wantState(c.commit(), sqlerr.SerializationFailure)
	f.check(errors.Join(c.insert("b"), c.commit()))
	c.want("b", 2, 2)
	f.wantDataFiles(4)
}

func intentWithoutHeadsIsAdopted(f *fixture) {
	earlier := f.begin(Modes{})
	f.leavePending((*client).stageJoint)
	f.remove("live/")
	f.start(&faulty.Interrupted{Store: object.Local(), Before: func() error { return errors.New("the disk is full") }})
	earlier.wantJoint(true)
}

func missedEpochsAreRefused(f *fixture) {
	long := f.begin(Modes{Explicit: true, Isolation: RepeatableRead})
	long.want("a", 0, 1)
	f.committed(func(c *client) error { return errors.Join(c.insert("a"), c.insert("b")) })
	f.remove("live/ending/")
	_, err := long.Read(f.t.Context(), long.target("b").Location)
	f.wantState(err, sqlerr.SerializationFailure)
	long.Rollback(f.t.Context())
	long.want("b", 1, 2)
}

func (f *fixture) remove(prefix string) {
	f.check(f.store.Update(f.t.Context(), func(w catalog.Writer) error {
		records, err := w.Scan(prefix)
		for key := range records {
			err = errors.Join(err, w.Set(key, nil))
		}
		return err
	}))
}
