package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/sql/exec"
)

// Ready returns nil if the catalog answers.
func (e *Engine) Ready(ctx context.Context) error {
	_, err := e.services.Catalog.Revision(ctx)
	return err
}

// Stats is what an engine holds now, and has done since it was opened. No key of it comes from a user.
type Stats struct {
	history.Totals
	Memory exec.Usage
	// MemoryLimit is 0 if there is none.
	MemoryLimit int64
	Connections int
	// Commits counts the transactions that changed a table or the catalog.
	Commits int64
	// Refreshes are by their status, and StoreCalls, those to object stores, by their operation.
	Refreshes, StoreCalls map[string]int64
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	return Stats{
		Totals: e.history.Totals(), Memory: e.services.Runtime.Usage(), MemoryLimit: e.cfg.MemoryLimit, Connections: len(e.roster.all()),
		Commits:    e.counters.commits.Load(),
		Refreshes:  e.counters.refreshes.read(history.Finished, history.Failed, history.Canceled),
		StoreCalls: e.counters.storeCalls.read(storeGet, storeStat, storeList, storePut, storeDelete),
	}
}

type counters struct {
	commits               atomic.Int64
	refreshes, storeCalls tally
}

// tally counts by a key.
type tally struct {
	mu     sync.Mutex
	counts map[string]int64
}

func (t *tally) add(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	t.counts[key]++
}

func (t *tally) read(keys ...string) map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := map[string]int64{}
	for _, key := range keys {
		counts[key] = t.counts[key]
	}
	return counts
}
