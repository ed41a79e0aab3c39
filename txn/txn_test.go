package txn

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

type fixture struct {
	t       *testing.T
	dir     string
	catalog *catalog.Catalog
	// store is set only if it is shared.
	store catalog.Shared
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: filepath.ToSlash(t.TempDir())}
	store, err := catalog.OpenBolt(f.dir + "/catalog.db")
	f.check(err)
	f.catalog, err = catalog.Open(t.Context(), catalog.Config{Store: store, Files: object.Local(), Warehouse: f.dir + "/tables"})
	f.check(err)
	t.Cleanup(func() { _ = f.catalog.Close() })
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// client has its own cache of logs, as another process would.
type client struct {
	*fixture
	*Txn
	modes Modes
}

func (f *fixture) begin(modes Modes) *client {
	return &client{f, f.start(object.Local()).Begin(), modes}
}

// start does what a server does when it starts.
func (f *fixture) start(store object.Store) *Coordinator {
	co, err := Open(f.t.Context(), f.catalog, delta.NewLogs(store), slog.New(slog.DiscardHandler))
	f.check(err)
	return co
}

func nameOf(table string) catalog.Name {
	return catalog.Name{catalog.DefaultCatalog, catalog.DefaultSchema, table}
}

func (c *client) find(table string) *catalog.Entry {
	c.BeginStatement(c.modes)
	e, err := c.Names().Get(c.t.Context(), nameOf(table))
	c.check(err)
	return e
}

func (c *client) target(table string) Target {
	e := c.find(table)
	return Target{Location: c.fixture.catalog.Location(e), Entry: e}
}

// write adds one row, after change has had its say.
func (c *client) write(target Target, change func(*delta.Snapshot) (*delta.Snapshot, error)) error {
	w, err := c.Write(c.t.Context(), target)
	if err != nil {
		return err
	}
	defer w.Abort()
	if change != nil {
		if w.Snapshot, err = change(w.Snapshot); err != nil {
			return err
		}
	}
	writer := w.newWriter(c.t.Context())
	if err := writer.Write(&vector.Batch{Len: 1, Cols: []*vector.Vector{vector.Of(types.BigInt, int64(1))}}); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	w.Stage(w.Snapshot.WriteOperation(change != nil))
	return nil
}

func (c *client) insert(table string) error { return c.write(c.target(table), nil) }

func (c *client) overwrite(table string) error {
	return c.write(c.target(table), (*delta.Snapshot).Truncate)
}

// create makes a table of one row, external if it has a directory.
func (c *client) create(table, dir string) error {
	c.find(table)
	e := c.Names().New(catalog.KindManaged, nameOf(table), "")
	if dir != "" {
		e.Kind, e.Location = catalog.KindExternal, c.dir+"/"+dir
	}
	err := c.write(Target{Location: c.fixture.catalog.Location(e), Entry: e, New: true}, func(s *delta.Snapshot) (*delta.Snapshot, error) {
		return s.Define(delta.Definition{Fields: []types.Field{{Name: "id", Type: types.BigInt}}})
	})
	if err != nil {
		return err
	}
	return c.Names().Put(e)
}

func (c *client) commit() error { return c.Commit(c.t.Context()) }

func (c *client) want(table string, version, rows int64) {
	c.t.Helper()
	s, err := c.Read(c.t.Context(), c.target(table).Location)
	c.check(err)
	if s.Version() != version || s.NumRows() != rows {
		c.t.Fatalf("%s has %d rows at version %d, want %d at %d", table, s.NumRows(), s.Version(), rows, version)
	}
}

func (f *fixture) committed(do func(*client) error) {
	f.t.Helper()
	c := f.begin(Modes{})
	f.check(do(c))
	f.check(c.commit())
}

func (f *fixture) tables(names ...string) *fixture {
	for _, name := range names {
		f.committed(func(c *client) error { return c.create(name, "") })
	}
	return f
}

func (f *fixture) wantDataFiles(want int) {
	f.t.Helper()
	got := 0
	f.check(filepath.WalkDir(f.dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") && !strings.Contains(path, "_delta_log") {
			got++
		}
		return err
	}))
	if got != want {
		f.t.Fatalf("%d data files, want %d", got, want)
	}
}

func (f *fixture) wantState(err error, state sqlerr.State) {
	f.t.Helper()
	if err == nil || sqlerr.From(err).State != state {
		f.t.Fatalf("got %v, want SQLSTATE %s", err, state)
	}
}

func TestAppendsAreOneCommitAndFollowOthers(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{Explicit: true})
	f.check(errors.Join(c.insert("t"), c.insert("t")))
	c.want("t", 0, 3)
	f.begin(Modes{}).want("t", 0, 1)
	f.committed(func(other *client) error { return other.insert("t") })
	c.want("t", 1, 4)
	f.check(c.commit())
	c.want("t", 2, 4)
}

func TestOneSnapshotForEachStatement(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{})
	location := c.target("t").Location
	first, err := c.Read(t.Context(), location)
	f.check(err)
	f.committed(func(other *client) error { return other.insert("t") })
	if second, err := c.Read(t.Context(), location); err != nil || second != first {
		t.Fatalf("the table changed within a statement: %v", err)
	}
	c.want("t", 1, 2)
}

func TestPinning(t *testing.T) {
	f := newFixture(t).tables("t")
	reader, overwriter, copier := f.begin(Modes{Isolation: RepeatableRead}), f.begin(Modes{}), f.begin(Modes{})
	reader.want("t", 0, 1)
	f.check(overwriter.overwrite("t"))
	target := copier.target("t")
	_, err := copier.Read(t.Context(), target.Location)
	f.check(errors.Join(err, copier.write(target, nil)))

	f.committed(func(other *client) error { return other.overwrite("t") })
	reader.want("t", 0, 1)
	overwriter.want("t", 0, 1)
	copier.want("t", 0, 2)
	f.wantState(overwriter.commit(), sqlerr.SerializationFailure)
	f.wantState(copier.commit(), sqlerr.SerializationFailure)
	f.check(reader.commit())
	reader.want("t", 1, 1)
	f.wantDataFiles(2)
}

func TestSerializableWriteDependsOnEarlierReads(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{Isolation: Serializable})
	c.want("t", 0, 1)
	f.check(c.insert("t"))
	f.committed(func(other *client) error { return other.overwrite("t") })
	f.wantState(c.commit(), sqlerr.SerializationFailure)
}

func TestRollbackDeletesFiles(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{Explicit: true})
	for _, stage := range []func() error{
		func() error { return errors.Join(c.insert("t"), c.overwrite("t")) },
		func() error { return errors.Join(c.create("a", ""), c.create("b", "")) },
		func() error { return c.create("a", "outside") },
	} {
		f.check(stage())
		c.Rollback(t.Context())
		f.wantDataFiles(1)
		if c.Changed() || c.find("a") != nil {
			t.Fatal("something is still staged")
		}
	}
}

func TestSecondTable(t *testing.T) {
	f := newFixture(t).tables("b")
	f.committed(func(c *client) error { return c.create("outer", "outside") })
	c := f.begin(Modes{Explicit: true})
	f.check(c.insert("outer"))
	f.wantState(c.insert("b"), sqlerr.FeatureNotSupported)
	f.wantState(c.create("c", ""), sqlerr.FeatureNotSupported)

	c.modes.Explicit = false
	f.check(c.insert("b"))
	c.Rollback(t.Context())
	c.want("outer", 1, 2)
	c.want("b", 0, 1)
}

func TestLostNameWritesNoLog(t *testing.T) {
	f := newFixture(t)
	c := f.begin(Modes{})
	f.check(c.create("t", "outside"))
	f.tables("t")
	f.wantState(c.commit(), sqlerr.SerializationFailure)
	if _, err := c.Snapshot(t.Context(), f.dir+"/outside"); !errors.Is(err, delta.ErrNoTable) {
		t.Fatalf("the loser's table is there: %v", err)
	}
	f.wantDataFiles(1)
}

func TestLostLocationLeavesNoName(t *testing.T) {
	f := newFixture(t)
	c := f.begin(Modes{})
	f.check(c.create("loser", "outside"))
	f.committed(func(other *client) error { return other.create("winner", "outside") })
	f.wantState(c.commit(), sqlerr.SerializationFailure)
	if c.find("loser") != nil {
		t.Fatal("the loser's name is there")
	}
	f.wantDataFiles(1)
}

func TestWriteToDroppedTableFails(t *testing.T) {
	f := newFixture(t).tables("t")
	c := f.begin(Modes{})
	f.check(c.insert("t"))
	f.committed(func(other *client) error { return other.Names().Drop(other.find("t"), false) })
	f.wantState(c.commit(), sqlerr.SerializationFailure)
	f.wantDataFiles(1)
}

func TestConcurrentAppendsAllCommit(t *testing.T) {
	f := newFixture(t).tables("t")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			c := f.begin(Modes{})
			for range 5 {
				if err := errors.Join(c.insert("t"), c.commit()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	f.begin(Modes{}).want("t", 20, 21)
}
