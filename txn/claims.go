package txn

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
)

// claim protects what the transaction writes to a table from VACUUM, until the transaction ends.
func (t *Txn) claim(s *delta.Snapshot) {
	if t.claims[s.Location()] == nil {
		t.claims[s.Location()] = t.logs.Claim(s)
	}
}

func (t *Txn) releaseClaims() {
	for _, claim := range t.claims {
		claim.Release()
	}
	for _, lock := range t.kept {
		lock.Release()
	}
	t.claims, t.kept = map[string]*delta.Claim{}, nil
}

// Keep protects the files of another version of the table from VACUUM until the transaction ends.
func (w *Write) Keep(ctx context.Context, version *delta.Snapshot) error {
	if w.start.Metadata() != nil {
		lock, err := w.txn.lockOldFiles(ctx, w.start)
		if err != nil {
			return err
		}
		w.txn.kept = append(w.txn.kept, lock)
	}
	return w.txn.claims[w.start.Location()].Keep(version)
}

// lockOldFiles lets one server at a time delete a table's old files or bring them back. Claims do the rest.
func (co *Coordinator) lockOldFiles(ctx context.Context, table *delta.Snapshot) (*catalog.Lock, error) {
	lock, err := co.catalog.TryLock(ctx, "files/"+table.ID())
	if lock == nil && err == nil {
		err = sqlerr.New(sqlerr.SerializationFailure, "DELTA_CONCURRENT_WRITE",
			"Another server is running a VACUUM, RESTORE or CLONE of the table at %s.", table.Location()).WithHint("Run the statement again.")
	}
	return lock, err
}

func (t *Txn) checkKept() error {
	for _, lock := range t.kept {
		if lock.Alive.Err() != nil {
			return context.Cause(lock.Alive)
		}
	}
	return nil
}

// BeginVacuum keeps other servers from bringing back a table's old files, for as long as held lasts.
func (co *Coordinator) BeginVacuum(ctx context.Context, table *delta.Snapshot) (held context.Context, end func(), err error) {
	lock, err := co.lockOldFiles(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	held, end = lock.Bind(ctx)
	if err := co.awaitDecided(held, table.Location()); err != nil {
		end()
		return nil, nil, err
	}
	return held, end, nil
}
