package txn

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func (f *fixture) on(co *Coordinator) *client {
	return &client{fixture: f, Txn: co.Begin(), modes: Modes{Explicit: true}}
}

// stageJoint appends to a, overwrites b and creates c.
func (c *client) stageJoint() error {
	if err := c.insert("a"); err != nil {
		return err
	}
	if err := c.overwrite("b"); err != nil {
		return err
	}
	return c.create("c", "")
}

func (c *client) wantJoint(committed bool) {
	c.t.Helper()
	if committed {
		c.want("a", 1, 2)
		c.want("b", 1, 1)
		c.want("c", 0, 1)
		c.wantDataFiles(5)
	} else {
		c.want("a", 0, 1)
		c.want("b", 0, 1)
		c.wantDataFiles(2)
	}
	if intents, err := c.fixture.catalog.Intents(c.t.Context()); err != nil || len(intents) > 0 || (c.find("c") != nil) != committed {
		c.t.Fatalf("%d intents are left (%v), and c is %v", len(intents), err, c.find("c"))
	}
}

// leavePending commits, as a server would that died before it wrote any log.
func (f *fixture) leavePending(stage func(*client) error) {
	c := f.on(f.start(&faulty.Interrupted{Store: object.Local(), Before: func() error { return os.ErrDeadlineExceeded }}))
	f.check(errors.Join(stage(c), c.commit()))
	if _, err := c.Snapshot(f.t.Context(), c.target("a").Location); !sqlerr.HasClass(err, "UNFINISHED_COMMIT") {
		f.t.Fatalf("a table was read without its part: %v", err)
	}
}

func TestJointCommitConflictsAsAWhole(t *testing.T) {
	f := newFixture(t).tables("a", "b")
	c := f.begin(Modes{Explicit: true})
	f.check(c.stageJoint())
	f.committed(func(other *client) error { return other.overwrite("b") })
	f.wantState(c.commit(), sqlerr.SerializationFailure)
	c.want("a", 0, 1)
	f.wantDataFiles(3)
}

func TestReadersSeeAJointCommitWholeOrNotAtAll(t *testing.T) {
	f := newFixture(t).tables("a", "b")
	co := f.start(object.Local())
	writer, statement, repeatable := f.on(co), f.on(co), f.on(co)
	repeatable.modes.Isolation = RepeatableRead
	b := statement.target("b").Location
	statement.want("a", 0, 1)
	repeatable.want("a", 0, 1)
	f.check(errors.Join(writer.insert("a"), writer.insert("b"), writer.commit()))
	if s, err := statement.Read(t.Context(), b); err != nil || s.Version() != 0 {
		t.Fatalf("the statement saw a before the commit, and b after it: %v", err)
	}
	statement.want("b", 1, 2)
	repeatable.want("b", 0, 1)
}

func TestAHeldTableKeepsOutTheRestOfAJointCommit(t *testing.T) {
	f := newFixture(t).tables("a", "b", "c", "d")
	co := f.start(object.Local())
	writer, holder := f.on(co), f.on(co)
	f.check(holder.overwrite("a"))
	f.check(errors.Join(writer.insert("c"), writer.insert("d"), writer.commit()))
	holder.want("c", 1, 2)
	f.check(errors.Join(writer.insert("a"), writer.insert("b"), writer.commit()))
	holder.want("b", 0, 1)
	holder.Rollback(t.Context())
	holder.want("b", 1, 2)
}

func TestWriteByPathWaitsForAJointCommit(t *testing.T) {
	f := newFixture(t).tables("a", "b")
	store := &faulty.Interrupted{Store: object.Local()}
	co := f.start(store)
	c, byPath := f.on(co), f.on(co)
	f.check(byPath.write(Target{Location: byPath.target("b").Location}, (*delta.Snapshot).Truncate))
	f.wantState(byPath.insert("a"), sqlerr.FeatureNotSupported)
	f.check(c.stageJoint())
	done := make(chan error, 1)
	store.Before = func() error {
		store.Before = nil
		go func() { done <- byPath.commit() }()
		return nil
	}
	f.check(c.commit())
	f.wantState(<-done, sqlerr.SerializationFailure)
	c.wantJoint(true)
}

// outsider changes a table as another engine would.
func (f *fixture) outsider(location string, change func(*delta.Snapshot) (*delta.Snapshot, error)) {
	ctx, logs := f.t.Context(), delta.NewLogs(object.Local())
	s, err := logs.Latest(ctx, location)
	if err == nil && change != nil {
		s, err = change(s)
	}
	f.check(err)
	w := logs.NewWriter(ctx, s)
	f.check(errors.Join(w.Write(&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Of(types.BigInt, int64(2))}}), w.Close()))
	_, err = logs.Commit(ctx, s.Append(w.Files()), delta.CommitOptions{Operation: s.WriteOperation(change != nil)})
	f.check(err)
}

func TestPendingCommitFollowsAnOutsidersAppend(t *testing.T) {
	f := newFixture(t).tables("a", "b")
	f.committed(func(c *client) error {
		return c.write(c.target("b"), func(s *delta.Snapshot) (*delta.Snapshot, error) {
			return s.Define(delta.Definition{Fields: s.Fields(), Properties: map[string]string{
				"delta.enableRowTracking": "true", "delta.enableInCommitTimestamps": "true",
			}})
		})
	})
	b := f.begin(Modes{}).target("b").Location
	f.leavePending(func(c *client) error { return errors.Join(c.insert("a"), c.insert("b")) })
	f.outsider(b, nil)
	c := f.begin(Modes{})
	c.want("a", 1, 2)
	c.want("b", 3, 3)
	s, err := c.Read(t.Context(), b)
	f.check(err)
	ids, versions := map[int64]bool{}, map[int64]bool{}
	for file := range s.NumFiles() {
		ids[s.RowIDs().Defaults.Int(file)], versions[s.RowCommitVersions().Defaults.Int(file)] = true, true
	}
	if len(ids) != 3 || len(versions) != 3 {
		t.Errorf("the rows have the ids %v and the versions %v", ids, versions)
	}
}

func TestOutsidersConflictStopsWritesUntilAbandoned(t *testing.T) {
	f := newFixture(t).tables("a", "b", "other")
	b := f.begin(Modes{}).target("b").Location
	f.leavePending((*client).stageJoint)
	f.outsider(b, (*delta.Snapshot).Truncate)
	f.start(object.Local())
	c := f.begin(Modes{})
	c.want("a", 1, 2)
	for _, table := range []string{"a", "b"} {
		if err := c.insert(table); !sqlerr.HasClass(err, "BROKEN_COMMIT") || !strings.Contains(err.Error(), "ABANDON COMMIT ON deltasql.default.b") {
			t.Fatalf("writing %s: %v", table, err)
		}
	}
	f.check(errors.Join(c.insert("other"), c.commit(), c.Abandon(t.Context(), b)))
	f.check(errors.Join(c.insert("a"), c.insert("b"), c.commit()))
	f.begin(Modes{}).want("b", 2, 2)
}

func TestNewerIntentIsRefused(t *testing.T) {
	f := newFixture(t)
	names := f.catalog.Begin()
	names.PutIntent("x", []byte(`{"format":2,"parts":7}`))
	f.check(names.Commit(t.Context(), func() error { return nil }))
	if _, err := Open(t.Context(), f.catalog, delta.NewLogs(object.Local()), slog.Default()); !sqlerr.HasClass(err, "CATALOG_FORMAT_TOO_NEW") {
		t.Fatal(err)
	}
}

func (c *client) append(table string) {
	c.t.Helper()
	target := c.target(table)
	target.Appends = true
	w, err := c.Write(c.t.Context(), target)
	c.check(err)
	a := w.NewAppender(c.t.Context())
	c.check(errors.Join(a.Write(&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Of(types.BigInt, int64(1))}}), a.Close()))
	w.Stage(w.Snapshot.WriteOperation(false))
}

func TestSmallAppendsShareAFile(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{Explicit: true})
	for range 1000 {
		c.append("t")
	}
	f.wantDataFiles(1)
	c.want("t", 0, 1001)
	mark := c.Savepoint()
	c.append("t")
	c.want("t", 0, 1002)
	c.RollbackTo(t.Context(), mark)
	c.want("t", 0, 1001)
	c.append("t")
	f.committed(func(other *client) error { return other.insert("t") })
	c.want("t", 1, 1003)
	f.check(c.commit())
	c.Sweep(t.Context())
	c.want("t", 2, 1003)
	f.wantDataFiles(3)
}

func TestWaitingRowsConflictWithANewDefinition(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{Explicit: true})
	c.append("t")
	f.committed(func(other *client) error {
		return other.write(other.target("t"), func(s *delta.Snapshot) (*delta.Snapshot, error) {
			return s.Define(delta.Definition{Fields: []types.Field{{Name: "renamed", Type: types.BigInt}}})
		})
	})
	_, err := c.Definition(t.Context(), c.target("t").Location)
	f.wantState(err, sqlerr.SerializationFailure)
}
