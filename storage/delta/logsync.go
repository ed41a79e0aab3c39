package delta

import (
	"context"
	"time"
)

// writebackTime is well beyond what a system takes to write a directory that nobody has synced.
const writebackTime = 10 * time.Minute

// Sync makes durable every commit that the table's log shows.
func (l *Logs) Sync(ctx context.Context, location string) error { return l.log(location).sync(ctx) }

func (l *tableLog) sync(ctx context.Context) error {
	// A commit that falls in doubt meanwhile must have the last word.
	l.synced.Store(true)
	err := l.store.Sync(ctx, l.location+"/"+LogDir)
	if err != nil {
		l.synced.Store(false)
	}
	return err
}

// syncIfInDoubt keeps a power cut from taking back a commit that has been seen, and perhaps built on, although
// its writer was killed before the sync or saw that fail. A log that cannot be synced can still be read.
func (l *tableLog) syncIfInDoubt(ctx context.Context, s *Snapshot) {
	if !l.synced.Load() && time.Since(s.stamp.ModTime) < writebackTime {
		_ = l.sync(ctx)
	}
}
