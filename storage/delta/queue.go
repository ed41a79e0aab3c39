package delta

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
)

// The commits that a queue remembers are bounded in number and size.
const (
	maxRemembered      = 512
	maxRememberedBytes = 16 << 10
)

// commitQueue lines up this process's writers of one table. Each must check the commits of all who
// were ahead of it, so those are read once and remembered for as long as anyone waits.
type commitQueue struct {
	turn    lock
	writers atomic.Int32
	// recent, guarded by turn, has consecutive commits. The first is only a place to start from.
	recent []pastCommit
}

type pastCommit struct {
	version int64
	stamp   stamp
	actions *actions
}

func (c pastCommit) is(version int64, s stamp) bool {
	return c.version == version && c.stamp.Name == s.Name && c.stamp.Size == s.Size && c.stamp.Tag == s.Tag &&
		c.stamp.ModTime.Equal(s.ModTime) && bytes.Equal(c.stamp.head, s.head)
}

func (q *commitQueue) enter(ctx context.Context) error {
	q.writers.Add(1)
	err := q.turn.acquire(ctx)
	if err != nil {
		q.writers.Add(-1)
	}
	return err
}

func (q *commitQueue) leave() {
	if q.writers.Add(-1) == 0 {
		q.recent = nil
	}
	q.turn.release()
}

// after returns the remembered commits that follow the stamped one. A nil queue remembers nothing.
func (q *commitQueue) after(version int64, last stamp) []pastCommit {
	if q == nil {
		return nil
	}
	if i := slices.IndexFunc(q.recent, func(c pastCommit) bool { return c.is(version, last) }); i >= 0 {
		return q.recent[i+1:]
	}
	return nil
}

// remember notes a commit that followed the one stamped previous.
func (q *commitQueue) remember(previous stamp, c pastCommit) {
	if q == nil {
		return
	}
	if c.stamp.Size > maxRememberedBytes {
		q.recent = nil
		return
	}
	if n := len(q.recent); n == 0 || !q.recent[n-1].is(c.version-1, previous) {
		q.recent = []pastCommit{{version: c.version - 1, stamp: previous}}
	}
	q.recent = append(q.recent[max(len(q.recent)-maxRemembered, 0):], c)
}
