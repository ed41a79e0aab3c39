// Package txn is a transaction's view of tables and names, its staged changes and their commit.
//
// A commit has one step that decides it. New managed tables are written beforehand, where nobody can
// find them, and appear together with their names. For one other table that step is its Delta commit.
// For several managed tables it is the catalog's, which stores an intent to write their logs. A table
// that is not managed has no part in that, so it is the only one whose rows its transaction writes.
package txn

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/storage/delta"
)

// Isolation says how much of others' work a transaction sees.
type Isolation uint8

// The levels.
const (
	// ReadCommitted shows each statement the latest version of each table.
	ReadCommitted Isolation = iota
	// RepeatableRead keeps each table at the version that was first used.
	RepeatableRead
	// Serializable also takes a write to depend on all earlier reads of that table.
	Serializable
)

// Modes are what the user has asked of a transaction.
type Modes struct {
	// Explicit is true after BEGIN. It forbids committing early to make room for another table.
	Explicit  bool
	Isolation Isolation
}

// Txn is a connection's current transaction: after Commit or Rollback it is the next one. One
// goroutine uses it at a time.
type Txn struct {
	*Coordinator
	// Authorize, if not nil, may refuse a write before it begins.
	Authorize func(context.Context, Target) error

	modes  Modes
	names  *catalog.Tx
	tables map[string]*table
	// seen is what the current statement has been shown, by location.
	seen map[string]*sight
	// preloaded is what it has yet to be shown.
	preloaded map[string]*preloaded
	// claims are by location too.
	claims map[string]*delta.Claim
	// kept are the locks that hold other servers' VACUUM off.
	kept  []*catalog.Lock
	grown []*delta.Snapshot
	// epoch, unless nil, is the time as of which managed tables are read.
	epoch *epoch
	// behind says that epoch may follow other servers' commits, once they are known.
	behind bool
	// rewriting says that the statement has begun a write that is no plain append.
	rewriting bool
	// ownTails is the transaction's part of allTails. It includes savedTails, the sealed ones that savepoints keep.
	ownTails, savedTails int64
	// litter is for Sweep, by location.
	litter map[string][]delta.AddFile
}

// table is what the transaction remembers of a location between statements.
type table struct {
	snapshot *delta.Snapshot
	tail     tail
	// tailSaved says that a savepoint has the tail.
	tailSaved bool
	// pinned keeps the snapshot from following others' commits.
	pinned bool
	// read says that the rows were read, and dependent that what is staged depends on them.
	read, dependent bool
	// hidden marks a managed table that this transaction created.
	hidden bool
	// alone marks one that was written as an external table or by its path. Any other has a name.
	alone     bool
	name      string
	operation delta.Operation
	// files are all that were written, and outgrown those among them that held an earlier tail.
	files, outgrown []delta.AddFile
	sequels         []sequel
}

func (tab *table) changed() bool { return tab.snapshot.Changed() || tab.tail.rows != nil }

type sight struct {
	// whole is snapshot with the tail, once that has been asked for.
	snapshot, whole *delta.Snapshot
	read            bool
}

// Begin returns an empty transaction.
func (co *Coordinator) Begin() *Txn {
	t := &Txn{Coordinator: co, seen: map[string]*sight{}, litter: map[string][]delta.AddFile{}}
	t.reset()
	return t
}

func (t *Txn) reset() {
	t.names, t.tables, t.epoch = t.catalog.Begin(), map[string]*table{}, nil
	t.savedTails, t.preloaded, t.behind = 0, nil, false
	t.countTails()
	t.releaseClaims()
}

// BeginStatement lets the transaction see what others have committed, as far as modes allow.
func (t *Txn) BeginStatement(modes Modes) {
	t.modes, t.rewriting = modes, false
	t.Rest()
	t.names.Refresh()
}

// Rest frees what only the last statement needed, since the next may be long in coming.
func (t *Txn) Rest() {
	t.preloaded = nil
	if clear(t.seen); t.modes.Isolation == ReadCommitted {
		t.epoch = t.newestEpoch()
	}
	t.behind = t.epoch != nil && t.modes.Isolation == ReadCommitted && t.catalog.IsShared()
}

// newestEpoch stops before the first joint commit that changed a table whose version is kept, of which
// a statement would otherwise see only the rest. Nil stands for the present.
func (t *Txn) newestEpoch() *epoch {
	var kept []string
	for location, tab := range t.tables {
		if tab.pinned && !tab.hidden {
			kept = append(kept, location)
		}
	}
	e := t.epoch
	if e == nil || kept == nil {
		return nil
	}
	for ; e.next.Load() != nil; e = e.next.Load() {
		for _, location := range kept {
			if _, changed := e.ending[t.catalog.ManagedID(location)]; changed || e.ending == nil {
				return e
			}
		}
	}
	return e
}

// Explicit reports whether the transaction started with BEGIN.
func (t *Txn) Explicit() bool { return t.modes.Explicit }

// Names is the catalog as the transaction sees it. Write may replace it.
func (t *Txn) Names() *catalog.Tx { return t.names }

// Changed reports whether anything is staged.
func (t *Txn) Changed() bool {
	for _, tab := range t.tables {
		if tab.changed() {
			return true
		}
	}
	return t.names.Changed()
}

// Snapshot returns a table with the transaction's changes, the same one throughout a statement.
// The error for a location with no table matches delta.ErrNoTable.
func (t *Txn) Snapshot(ctx context.Context, location string) (*delta.Snapshot, error) {
	snapshot, err := t.Definition(ctx, location)
	tab := t.tables[location]
	if err != nil || tab == nil || tab.tail.rows == nil {
		return snapshot, err
	}
	s := t.seen[location]
	if s.whole == nil {
		s.whole, err = t.whole(ctx, tab)
	}
	if err == nil && t.rewriting {
		err = t.seal(ctx, tab)
	}
	return s.whole, err
}

// Definition is Snapshot for a statement that has no use for the table's files, of which it may lack some.
func (t *Txn) Definition(ctx context.Context, location string) (*delta.Snapshot, error) {
	if s := t.seen[location]; s != nil {
		return s.snapshot, nil
	}
	tab := t.tables[location]
	if tab == nil || !tab.pinned {
		if t.behind {
			if err := t.CatchUp(ctx); err != nil {
				return nil, err
			}
			t.epoch, t.behind = t.newestEpoch(), false
		}
		latest, err := t.load(ctx, location)
		if err == nil && tab != nil {
			latest, err = t.rebase(ctx, tab, latest)
		}
		if err != nil {
			return nil, err
		}
		if tab == nil {
			tab = &table{}
		}
		tab.snapshot, tab.pinned = latest, t.modes.Isolation >= RepeatableRead
		if tab.pinned {
			t.tables[location] = tab
		}
	}
	t.seen[location] = &sight{snapshot: tab.snapshot}
	return tab.snapshot, nil
}

func (t *Txn) rebase(ctx context.Context, tab *table, latest *delta.Snapshot) (*delta.Snapshot, error) {
	// The tail's rows fit the definition that they were checked against. As files, they conflict with another.
	if latest.Metadata() != tab.snapshot.Metadata() {
		if err := t.seal(ctx, tab); err != nil {
			return nil, err
		}
	}
	return tab.snapshot.Rebase(latest)
}

// Read is Snapshot for a statement that looks at the table's rows.
func (t *Txn) Read(ctx context.Context, location string) (*delta.Snapshot, error) {
	s, err := t.Snapshot(ctx, location)
	if err != nil {
		return nil, err
	}
	t.seen[location].read = true
	if tab := t.tables[location]; tab != nil {
		tab.read = true
	}
	return s, nil
}

// Rollback forgets what is staged and deletes its files, even if ctx has ended.
func (t *Txn) Rollback(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	for location, tab := range t.tables {
		// The catalog knows whether a new managed table was committed after all.
		if !tab.hidden {
			t.logs.Discard(ctx, location, tab.files)
		}
	}
	t.names.Rollback(ctx)
	t.reset()
}

// Held returns, by location, the tables that the transaction has changed or keeps at one version.
// It sees any other table at its latest.
func (t *Txn) Held() map[string]*delta.Snapshot {
	held := map[string]*delta.Snapshot{}
	for location, tab := range t.tables {
		if tab.pinned || tab.changed() {
			held[location] = tab.snapshot
		}
	}
	return held
}
