package txn

import (
	"context"

	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/vector"
)

const (
	// A worker's rows wait in memory if there are no more than smallAppend bytes of them, until the
	// table has maxTail bytes waiting.
	smallAppend = 1 << 20
	maxTail     = 16 << 20
	// A tail that has been read is written again when it grows, unless it is larger than this.
	maxRewrittenTail = 256 << 10
	// All transactions' tails have one part in tailShare of the memory limit. When that is taken, each
	// can still hold one part in fairTails of it.
	tailShare = 32
	fairTails = 256
)

// tail is the rows of a table's small appends, which wait in memory so that they share a file. They
// are not in the table's snapshot until they are sealed.
type tail struct {
	// rows is nil if there are none. It is replaced, never changed, so a savepoint can keep it.
	rows *vector.Batch
	// columns build rows. They are made again if nil.
	columns []*vector.Builder
	// image, unless nil, is files that hold just these rows.
	image []delta.AddFile
}

func (tab *table) addToTail(b *vector.Batch) {
	tl := &tab.tail
	if tl.columns == nil {
		for i, f := range tab.snapshot.Fields() {
			if tl.columns = append(tl.columns, vector.NewBuilder(nil, f.Type.Unbounded(), b.Len)); tl.rows != nil {
				tl.columns[i].Append(tl.rows.Cols[i])
			}
		}
	}
	tl.rows = &vector.Batch{}
	for i, column := range tl.columns {
		column.Append(b.Cols[i])
		tl.rows.Len, tl.rows.Cols = column.Len(), append(tl.rows.Cols, column.Vector())
	}
	tab.outgrown, tl.image = append(tab.outgrown, tl.image...), nil
}

// LimitTails bounds the rows that wait in all transactions by the process's memory limit. Call it before the first.
func (co *Coordinator) LimitTails(memoryLimit int64) { co.maxTails = memoryLimit / tailShare }

func (tl *tail) size() int64 {
	if tl.rows == nil {
		return 0
	}
	// Builders double as they grow.
	return 2 * int64(tl.rows.Size())
}

// countTails tells the coordinator how much the transaction's tails now take.
func (t *Txn) countTails() {
	bytes := t.savedTails
	for _, tab := range t.tables {
		bytes += tab.tail.size()
	}
	t.allTails.Add(bytes - t.ownTails)
	t.ownTails = bytes
}

// tailRoom is how many more bytes of rows may wait.
func (t *Txn) tailRoom() int64 {
	return max(t.maxTails-t.allTails.Load(), t.maxTails/fairTails-t.ownTails) / 2
}

func (tl *tail) full() bool {
	return tl.rows != nil && (tl.rows.Size() > maxTail || tl.image != nil && tl.rows.Size() > maxRewrittenTail)
}

// whole returns the table with its tail, for which that must be put in files.
func (t *Txn) whole(ctx context.Context, tab *table) (*delta.Snapshot, error) {
	if tl := &tab.tail; tl.rows != nil && tl.image == nil {
		writer := t.logs.NewWriter(ctx, tab.snapshot)
		err := writer.Write(tl.rows)
		if err == nil {
			err = writer.Close()
		}
		if err != nil {
			writer.Abort()
			return nil, err
		}
		tl.image = writer.Files()
		tab.files = append(tab.files, tl.image...)
	}
	return tab.snapshot.Append(tab.tail.image), nil
}

// seal makes the tail an ordinary part of the table.
func (t *Txn) seal(ctx context.Context, tab *table) (err error) {
	if tab.tail.rows == nil {
		return nil
	}
	s := t.seen[tab.snapshot.Location()]
	if s == nil {
		s = &sight{}
	}
	if s.whole == nil {
		if s.whole, err = t.whole(ctx, tab); err != nil {
			return err
		}
	}
	if tab.tailSaved {
		t.savedTails += tab.tail.size()
	}
	tab.snapshot, tab.tail, tab.tailSaved, s.snapshot = s.whole, tail{}, false, s.whole
	t.countTails()
	return nil
}

// sealBefore seals what a write could otherwise not rely on. Any but a plain append may change the
// target's files or, as CLONE does, come to refer to those of a table that it reads.
func (t *Txn) sealBefore(ctx context.Context, target Target) error {
	t.rewriting = !target.Appends
	for location, tab := range t.tables {
		isTarget := location == target.Location
		if isTarget && (tab.tail.full() || t.tailRoom() < t.maxTails/fairTails/8) || t.rewriting && (isTarget || t.seen[location] != nil) {
			if err := t.seal(ctx, tab); err != nil {
				return err
			}
		}
	}
	return nil
}

// Sweep deletes the files that committed transactions wrote only for their own reads. Call it when
// none of their queries still runs.
func (t *Txn) Sweep(ctx context.Context) {
	for location, files := range t.litter {
		t.logs.Discard(ctx, location, files)
	}
	clear(t.litter)
}
