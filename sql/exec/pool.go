package exec

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// timeSlice is how long a worker keeps its turn while others wait for one.
const timeSlice = 2 * time.Millisecond

// pool lets a fixed number of workers run at once, across all statements, in the order they asked.
type pool struct {
	threads int
	// turns holds a token for each turn that is free.
	turns   chan struct{}
	waiting atomic.Int32
	arenas  sync.Pool
}

func newPool(threads int) *pool {
	p := &pool{threads: threads, turns: make(chan struct{}, math.MaxInt32), arenas: sync.Pool{New: func() any { return new(vector.Arena) }}}
	for range threads {
		p.lendTurn()
	}
	return p
}

// lendTurn lets one more worker run, in place of a goroutine that is about to block.
func (p *pool) lendTurn() { p.turns <- struct{}{} }

func (p *pool) reclaimTurn() {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	<-p.turns
}

// crew is the pool as one statement uses it.
type crew struct {
	*pool
	account *account
}

// worker is one goroutine's share of a parallel step.
type worker struct {
	// id is below the number of threads, and unique within the step.
	id    int
	ctx   context.Context
	arena *vector.Arena
	// morsel numbers the unit of work at hand. Rows are in order when their morsels are.
	morsel int
	pace   pace
	// shed, if not nil, frees the memory that the worker's source can do without for a while.
	shed func()

	pool    crew
	scratch scratch
	hasTurn bool
	since   time.Time
	// charged is how much of the time since then is on its tallies, of which tally is the latest.
	charged time.Duration
	tally   *tally
}

func (w *worker) compiler(layout []*plan.Column) *eval.Compiler {
	c := eval.NewCompiler(w.ctx, w.arena, layout).Within(&w.scratch)
	c.Partition, c.Idle = &w.morsel, w.idle
	return c
}

func (w *worker) takeTurn() error {
	w.pool.waiting.Add(1)
	defer w.pool.waiting.Add(-1)
	w.pool.account.workers.Add(1)
	select {
	case <-w.pool.turns:
		w.hasTurn, w.since, w.charged = true, time.Now(), 0
		return nil
	case <-w.ctx.Done():
		w.pool.account.workers.Add(-1)
		return context.Cause(w.ctx)
	}
}

func (w *worker) endTurn() {
	if w.hasTurn {
		w.flushTallies()
		w.hasTurn = false
		w.pool.account.workers.Add(-1)
		w.pool.turns <- struct{}{}
	}
}

// idle runs wait, which blocks, while another worker has the turn.
func (w *worker) idle(wait func()) error {
	w.endTurn()
	wait()
	return w.takeTurn()
}

// checkpoint is called for each batch. It notices cancellation, and lets waiting statements run.
func (w *worker) checkpoint() error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	w.scratch.Rest(w.arena.Spent())
	if w.pool.waiting.Load() > 0 && time.Since(w.since) > timeSlice {
		return w.idle(func() {})
	}
	return nil
}

// task does one unit of a parallel step.
type task func(unit int) error

// parallel does units 0 to n-1, each once and each worker's in ascending order, on at most that
// many workers. It returns the first error. The caller must not hold a turn.
func (p crew) parallel(ctx context.Context, workers, n int, start func(*worker) task) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	var failed atomic.Bool
	work := func(id int) {
		w := &worker{id: id, ctx: ctx, pool: p, arena: p.arenas.Get().(*vector.Arena)}
		w.scratch.worker = w
		defer w.retire()
		if err := w.work(n, &next, start); err != nil {
			failed.Store(true)
			cancel(err)
		}
	}
	var group sync.WaitGroup
	for id := 1; id < min(workers, n); id++ {
		group.Go(func() { work(id) })
	}
	if n > 0 {
		work(0)
	}
	group.Wait()
	if failed.Load() {
		return context.Cause(ctx)
	}
	return nil
}

func (w *worker) retire() {
	w.arena.Reset()
	w.arena.Trim()
	w.scratch.Rest(0)
	w.pool.arenas.Put(w.arena)
}

func (w *worker) work(n int, next *atomic.Int64, start func(*worker) task) (err error) {
	defer sqlerr.Recover(&err)
	defer w.endTurn()
	if err := w.takeTurn(); err != nil {
		return err
	}
	var do task
	for unit := int(next.Add(1) - 1); unit < n; unit = int(next.Add(1) - 1) {
		if do == nil {
			do = start(w)
		}
		w.arena.Reset()
		if err := w.checkpoint(); err != nil {
			return err
		}
		if err := do(unit); err != nil {
			return err
		}
		if w.tally != nil {
			w.charge(w.tally)
		}
	}
	return nil
}

// each does n independent units of work in parallel.
func (r *run) each(n int, do func(w *worker, unit int) error) error {
	return r.pool.parallel(r.ctx, r.pool.threads, n, func(w *worker) task {
		w.tallyFor(r.opening.Load())
		return func(unit int) error { return do(w, unit) }
	})
}

// alongside runs two functions, the first on a goroutine of its own if that is worthwhile, and waits for both.
func alongside(worthwhile bool, first, second func() error) (err error) {
	if !worthwhile {
		if err := first(); err != nil {
			return err
		}
		return second()
	}
	done := make(chan error)
	go func() {
		var err error
		defer func() { done <- err }()
		defer sqlerr.Recover(&err)
		err = first()
	}()
	defer func() { err = cmp.Or(<-done, err) }()
	return second()
}
