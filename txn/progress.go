package txn

import (
	"context"

	"github.com/deltasql/deltasql/storage/delta"
)

// Progress returns the records that the table has under a key, oldest first. Those that this
// transaction has staged are among them.
func (w *Write) Progress(ctx context.Context, key string) ([][]byte, error) {
	return w.txn.logs.Progress(ctx, w.Snapshot, key)
}

// AppendProgress adds a record, to be committed with the write's rows, even if there are none. Of two
// transactions that change one key, the second to commit fails with SQLSTATE 40001.
func (w *Write) AppendProgress(ctx context.Context, key string, record []byte) error {
	return w.ownProgress(w.txn.logs.WriteProgress(ctx, w.Snapshot, key, record, true))
}

// SetProgress is AppendProgress for a record that takes the place of all earlier ones.
func (w *Write) SetProgress(ctx context.Context, key string, record []byte) error {
	return w.ownProgress(w.txn.logs.WriteProgress(ctx, w.Snapshot, key, record, false))
}

// ownProgress takes what a write of progress returned.
func (w *Write) ownProgress(next *delta.Snapshot, file delta.AddFile, err error) error {
	if err == nil {
		w.Snapshot, w.owned = next, append(w.owned, file)
	}
	return err
}

// ClearProgress ends a key's progress.
func (w *Write) ClearProgress(key string) { w.Snapshot = w.Snapshot.ClearProgress(key) }

// SideTable returns the rows that the table keeps out of sight under a key.
func (w *Write) SideTable(ctx context.Context, key string) (delta.SideTable, error) {
	return w.txn.logs.SideTable(ctx, w.Snapshot, key)
}

// NewSideWriter returns a writer for a SideSnapshot of the table. Give its files to delta.SideFiles and Own.
func (w *Write) NewSideWriter(ctx context.Context, side *delta.Snapshot) *delta.Writer {
	return w.txn.logs.NewWriter(ctx, side)
}

// SetSideTable is SetProgress for a side table.
func (w *Write) SetSideTable(ctx context.Context, key string, table delta.SideTable) error {
	return w.ownProgress(w.txn.logs.WriteSideTable(ctx, w.Snapshot, key, table))
}
