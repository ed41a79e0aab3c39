package txn

import (
	"context"

	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/vector"
)

// Appender takes one worker's new rows.
type Appender struct {
	writer *delta.Writer
	held   []*vector.Batch
	// room is how many more bytes may be held. It is negative once rows go to writer.
	room int
}

// NewAppender returns a writer of new rows for Snapshot. A few wait in memory if the Target only Appends.
func (w *Write) NewAppender(ctx context.Context) *Appender {
	a := &Appender{writer: w.newWriter(ctx), room: -1}
	if w.target.Appends {
		a.room = int(min(smallAppend, w.txn.tailRoom()))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.appenders = append(w.appenders, a)
	return a
}

// Join is that of the writer.
func (a *Appender) Join(team *delta.Team) *Appender {
	a.writer.Join(team)
	return a
}

// Write keeps nothing of b.
func (a *Appender) Write(b *vector.Batch) error {
	if a.room >= 0 {
		if a.room -= b.Weight(0, b.Len); a.room >= 0 {
			b = b.Clone()
			a.held = append(a.held, b)
			return a.writer.Check(b)
		}
	}
	for ; len(a.held) > 0; a.held = a.held[1:] {
		if err := a.writer.Write(a.held[0]); err != nil {
			return err
		}
	}
	return a.writer.Write(b)
}

// Close finishes the files, if there are any.
func (a *Appender) Close() error { return a.writer.Close() }
