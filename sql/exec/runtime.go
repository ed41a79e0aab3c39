// Package exec runs plans: one pool of workers pushes batches through pipelines of operators.
package exec

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sql/exec/internal/colcache"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/vector"
)

const (
	defaultBatchRows = 2048
	// maxColumnCacheBytes applies where there is no memory limit to speak of.
	maxColumnCacheBytes = 64 << 30
)

// Config sizes a Runtime. A zero field takes its default.
type Config struct {
	Store       object.Store
	Threads     int
	MemoryLimit int64
	// SpillDir is where rows go that don't fit in memory.
	SpillDir  string
	BatchRows int
	// AlwaysSpill has operators spill whatever they can, for tests.
	AlwaysSpill bool
}

// Runtime is what all statements share: the workers, the memory budget and the caches.
type Runtime struct {
	store     object.Store
	batchRows int
	pool      *pool
	memory    *budget
	spills    *spill.Dir
	footers   *footerCache
	columns   *colcache.Cache
	texts     *textCache
	// readsAll turns skipping off.
	readsAll bool
}

// NewRuntime returns a runtime. It starts no goroutine until a statement runs.
func NewRuntime(config Config) *Runtime {
	if config.Threads <= 0 {
		config.Threads = runtime.GOMAXPROCS(0)
	}
	if config.BatchRows <= 0 {
		config.BatchRows = defaultBatchRows
	}
	if config.MemoryLimit <= 0 {
		config.MemoryLimit = math.MaxInt64
	}
	pool := newPool(config.Threads)
	memory := newBudget(config.MemoryLimit, pool)
	memory.alwaysSpills = config.AlwaysSpill
	return &Runtime{
		columns:   memory.cache,
		spills:    spill.OpenDir(config.SpillDir),
		texts:     &textCache{},
		store:     config.Store,
		batchRows: config.BatchRows,
		pool:      pool,
		memory:    memory,
		footers:   newFooterCache(config.MemoryLimit),
	}
}

// run is one execution of a query.
type run struct {
	*Runtime
	ctx      context.Context
	account  *account
	pool     crew
	admitted bool
	// began is the column cache's clock at the start.
	began int64
	// profile is the statement's, or nil. stats is nil until watch is called.
	profile *Profile
	stats   planStats
	// opening is the operator that is charged for work outside pipelines, such as sorting.
	opening atomic.Pointer[operatorStats]
	// reads is nil unless the query changes a table.
	reads   *Reads
	notices *notices
	// balanced lets sources cut smaller morsels, so that the workers end together. Writers want theirs whole.
	balanced bool

	// These belong to the goroutine that opens the plan.
	// orderMatters says that the rows of what is being opened go to an aggregate that depends on their order.
	orderMatters bool
	subplans     map[*plan.Subplan]*materialized
	keyFilters   map[*plan.Scan][]keyFilter
	fileKeys     map[*plan.Scan][]fileKeys
	previous     map[*plan.Recursion]*vector.Batch
	remoteScans  map[*plan.Scan]*remoteScan
}

func (rt *Runtime) newRun(ctx context.Context) *run {
	account := &account{budget: rt.memory, ctx: ctx, largeRows: make(chan struct{}, 1)}
	return &run{Runtime: rt, ctx: ctx, began: rt.columns.Now(), account: account, pool: crew{rt.pool, account}, notices: &notices{},
		subplans: map[*plan.Subplan]*materialized{}, keyFilters: map[*plan.Scan][]keyFilter{}, fileKeys: map[*plan.Scan][]fileKeys{}}
}

// Stream is the result of a running query.
type Stream struct {
	run    *run
	root   plan.Node
	cancel context.CancelFunc
	rows   *orderedStream
	err    error
}

// Start returns the result of q, which begins to run at the first call of Next. The caller must close it.
func (rt *Runtime) Start(ctx context.Context, q *plan.Query) *Stream {
	ctx, cancel := context.WithCancel(ctx)
	return &Stream{run: rt.newRun(ctx), root: q.Root, cancel: cancel}
}

// Next returns a batch that is not empty, or an error from then on, which is io.EOF at the end.
// The batch is flat and the caller's to keep.
func (s *Stream) Next() (*vector.Batch, error) {
	if s.err != nil {
		return nil, s.err
	}
	var b *vector.Batch
	b, s.err = s.next()
	if s.run.notices.deliver(); s.err != nil {
		s.release()
	}
	return b, s.err
}

func (s *Stream) next() (b *vector.Batch, err error) {
	defer sqlerr.Recover(&err)
	if s.rows == nil {
		s.run.balanced = isSteady(s.root)
		s.run.watch(s.root)
		segments, err := s.run.open(s.root)
		if err != nil {
			return nil, err
		}
		s.rows = s.run.startStream(s.run.ctx, segments)
	}
	return s.rows.next()
}

// Close stops the query and waits for its workers. It may be called more than once.
func (s *Stream) Close() {
	if s.err == nil {
		s.err = context.Canceled
		s.release()
	}
}

func (s *Stream) release() {
	s.cancel()
	if s.rows != nil {
		s.rows.close()
	}
	s.run.account.close()
	s.run, s.rows = nil, nil
}

// Writer takes the rows of one worker. A batch is valid only during the call.
type Writer interface {
	Write(*vector.Batch) error
	Close() error
}

// Write runs q into writers, one for each worker that gets rows, and returns the number of rows.
// newWriter is never called concurrently, and has a table's writer join the team.
// After an error the caller must discard what was written.
func (rt *Runtime) Write(ctx context.Context, q *plan.Query, newWriter func(*delta.Team) Writer) (rows int64, err error) {
	defer sqlerr.Recover(&err)
	r := rt.newRun(ctx)
	defer r.account.close()
	r.notices.reported = time.Now()
	defer r.notices.deliver()
	r.watch(q.Root)
	segments, err := r.open(q.Root)
	if err != nil {
		return 0, err
	}
	team := r.newTeam()
	var mu sync.Mutex
	newWriterAlone := func() Writer {
		mu.Lock()
		defer mu.Unlock()
		return newWriter(team)
	}
	writers, counts := make([]Writer, rt.pool.threads), make([]int64, rt.pool.threads)
	err = r.drain(ctx, segments, sink{consumer: r.paced(func(w *worker) consumer {
		return func(b *vector.Batch) error {
			if writers[w.id] == nil {
				writers[w.id] = newWriterAlone()
			}
			if w.id == 0 {
				r.notices.deliver() // worker 0 is the caller's goroutine
			}
			counts[w.id] += int64(b.Len)
			return writers[w.id].Write(b)
		}
	})})
	if err != nil {
		return 0, err
	}
	for _, count := range counts {
		rows += count
	}
	r.wrote(rows)
	r.opening.Store(nil)
	return rows, r.closeWriters(team, writers)
}

func (r *run) newTeam() *delta.Team { return delta.NewTeam(r.hold("write"), r.pool.threads) }

// closeWriters passes over those that are nil.
func (r *run) closeWriters(team *delta.Team, writers []Writer) error {
	writers = slices.DeleteFunc(writers, func(w Writer) bool { return w == nil })
	if err := r.each(len(writers), func(_ *worker, i int) error { return writers[i].Close() }); err != nil {
		return err
	}
	return team.Finish(func(n int, do func(unit int) error) error {
		return r.each(n, func(_ *worker, unit int) error { return do(unit) })
	})
}
