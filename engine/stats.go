package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/storage/object"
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

// The operations of an object store.
const (
	storeGet    = "get"
	storeStat   = "stat"
	storeList   = "list"
	storePut    = "put"
	storeDelete = "delete"
)

// countedStore counts the calls to an object store. Retries, and the parts of a long listing or upload, are below it.
type countedStore struct {
	object.Store
	calls *tally
}

func (s countedStore) Open(ctx context.Context, path string) (object.Reader, error) {
	r, err := s.Store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return countedReader{r, s.calls}, nil
}

type countedReader struct {
	object.Reader
	calls *tally
}

func (r countedReader) ReadAt(p []byte, offset int64) (int, error) {
	r.calls.add(storeGet)
	return r.Reader.ReadAt(p, offset)
}

func (s countedStore) Get(ctx context.Context, path string) ([]byte, error) {
	s.calls.add(storeGet)
	return s.Store.Get(ctx, path)
}

func (s countedStore) Stat(ctx context.Context, path string) (object.Info, error) {
	s.calls.add(storeStat)
	return s.Store.Stat(ctx, path)
}

func (s countedStore) List(ctx context.Context, dir, from string) ([]object.Info, error) {
	s.calls.add(storeList)
	return s.Store.List(ctx, dir, from)
}

func (s countedStore) Create(ctx context.Context, path string) (object.Writer, error) {
	s.calls.add(storePut)
	return s.Store.Create(ctx, path)
}

func (s countedStore) Replace(ctx context.Context, path string) (object.Writer, error) {
	s.calls.add(storePut)
	return s.Store.Replace(ctx, path)
}

func (s countedStore) Put(ctx context.Context, path string, data []byte) error {
	s.calls.add(storePut)
	return s.Store.Put(ctx, path, data)
}

func (s countedStore) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	s.calls.add(storePut)
	return s.Store.PutIfAbsent(ctx, path, data)
}

func (s countedStore) Delete(ctx context.Context, path string) error {
	s.calls.add(storeDelete)
	return s.Store.Delete(ctx, path)
}
