package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// morselRows is the size of a unit of work where rows lie in memory.
const morselRows = 1 << 16

// consumer takes a batch that is not empty. The batch is valid only during the call, and the
// consumer must copy what it keeps. It may allocate in its worker's arena, which the producer
// releases afterwards.
type consumer func(*vector.Batch) error

// stage makes one worker's instance of an operator that streams.
type stage func(w *worker, next consumer) consumer

// source is rows in units of work, called morsels.
type source struct {
	morsels int
	// workers, unless 0, is the most that may read at once.
	workers int
	// reader makes one worker's reader of morsels.
	reader func(w *worker, emit consumer) task
	// done, if not nil, frees what the source holds once all its morsels have been read.
	done func()
}

// segment is a source and the operators above it. A node's rows are those of its segments, and
// each segment is opened only when the one before it has ended.
type segment struct {
	open   func(ctx context.Context) (source, error)
	stages []stage
}

// sink is the end of a pipeline.
type sink struct {
	// consumer is called for each worker and segment. Workers with one id never overlap.
	consumer func(w *worker) consumer
	// endMorsel, if not nil, is called after each morsel.
	endMorsel func(w *worker) error
	// serial asks for the rows in order, on worker 0.
	serial bool
}

func segmentsOf(s source) []segment {
	return []segment{{open: func(context.Context) (source, error) { return s, nil }}}
}

func then(segments []segment, s stage) []segment {
	for i := range segments {
		segments[i].stages = append(slices.Clip(segments[i].stages), s)
	}
	return segments
}

// finally has release called once the rows of segments have been read.
func finally(segments []segment, release func()) []segment {
	return append(segments, segment{open: func(context.Context) (source, error) {
		release()
		return source{}, nil
	}})
}

// drain pushes all rows of segments into a sink. It lets go of each segment, and what that holds, once it has been read.
func (r *run) drain(ctx context.Context, segments []segment, to sink) error {
	workers, first := r.pool.threads, 0
	if to.serial {
		workers = 1
	}
	for i, seg := range segments {
		segments[i] = segment{}
		src, err := seg.open(ctx)
		if err != nil {
			return err
		}
		err = r.pool.parallel(ctx, min(workers, cmp.Or(src.workers, workers)), src.morsels, func(w *worker) task {
			push := inCopyableParts(w, to.consumer(w))
			for _, s := range slices.Backward(seg.stages) {
				push = s(w, push)
			}
			read := src.reader(w, push)
			return func(morsel int) error {
				w.morsel = first + morsel
				if err := read(morsel); err != nil || to.endMorsel == nil {
					return err
				}
				return to.endMorsel(w)
			}
		})
		if err != nil {
			return err
		}
		if first += src.morsels; src.done != nil {
			src.done()
		}
	}
	return nil
}

// inBatches calls each for consecutive ranges of the rows from first up to end, and frees what
// each call allocated.
func (r *run) inBatches(w *worker, first, end int, each func(from, to int) error) error {
	return w.inSteps(r.batchRows, first, end, each)
}

func (w *worker) inSteps(step, first, end int, each func(from, to int) error) error {
	mark := w.arena.Mark()
	for from := first; from < end; {
		if err := w.checkpoint(); err != nil {
			return err
		}
		// After short batches, the steps return to where they would have been.
		to := from + w.pace.next(min(step-(from-first)%step, end-from))
		if err := each(from, to); err != nil {
			return err
		}
		w.arena.Release(mark)
		from = to
	}
	return nil
}

// emitAll passes on rows of any number, a batch at a time.
func (r *run) emitAll(w *worker, rows *vector.Batch, emit consumer) error {
	return r.inBatches(w, 0, rows.Len, func(from, to int) error { return emit(rows.Slice(w.arena, from, to)) })
}

// rowSource is a source of that many rows, of which batch makes any range. It may return nil for none.
func (r *run) rowSource(rows int, batch func(w *worker, from, to int) (*vector.Batch, error)) source {
	size := morselRows
	if r.balanced {
		size = min(size, (rows/(morselsPerThread*r.pool.threads)/defaultBatchRows+1)*defaultBatchRows)
	}
	return source{morsels: (rows + size - 1) / size, reader: func(w *worker, emit consumer) task {
		return func(morsel int) error {
			first := morsel * size
			return r.inBatches(w, first, first+min(size, rows-first), func(from, to int) error {
				b, err := batch(w, from, to)
				if err != nil || b == nil {
					return err
				}
				return emit(b)
			})
		}
	}}
}

func (r *run) batchSource(b *vector.Batch) source {
	return r.rowSource(b.Len, func(w *worker, from, to int) (*vector.Batch, error) {
		return b.Slice(w.arena, from, to), nil
	})
}

// open runs whatever must end before n's first row, and returns the segments that make its rows.
func (r *run) open(n plan.Node) ([]segment, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if !r.admitted {
		if err := r.admit(n); err != nil {
			return nil, err
		}
		r.surveyRemoteScans(n)
	}
	resolved, err := r.resolveScalars(n)
	if err != nil {
		return nil, err
	}
	stats := r.stats[n]
	if stats == nil {
		return r.openOperator(resolved, n)
	}
	stats.opened.Store(true)
	defer r.opening.Store(r.opening.Swap(stats))
	segments, err := r.openOperator(resolved, n)
	return then(segments, stats.meter), err
}

// openOperator opens n, which is original with the values of its subqueries filled in.
func (r *run) openOperator(n, original plan.Node) ([]segment, error) {
	switch n := n.(type) {
	case *plan.Scan:
		return r.openScan(n, original.(*plan.Scan))
	case *plan.Values:
		return segmentsOf(r.batchSource(n.Rows)), nil
	case *plan.Range:
		return r.openRange(n), nil
	case *plan.Shared:
		return r.openShared(n)
	case *plan.Filter:
		return r.openStage(n.Input, filterStage(n.Input.Output(), n.Conds))
	case *plan.Project:
		return r.openStage(n.Input, projectStage(n.Input.Output(), n.Exprs))
	case *plan.Expand:
		return r.openStage(n.Input, projectStage(n.Input.Output(), n.Rows...))
	case *plan.Generate:
		return r.openStage(n.Input, r.generateStage(n))
	case *plan.Recursive:
		return r.openRecursive(n)
	case *plan.Previous:
		return segmentsOf(r.batchSource(r.previous[n.Recursion])), nil
	case *plan.Join:
		return r.openJoin(n)
	case *plan.Aggregate:
		return r.openAggregate(projectingLongInputs(n))
	case *plan.Window:
		return r.openWindow(n)
	case *plan.Sort:
		return r.openSort(n)
	case *plan.Limit:
		return r.openLimit(n)
	case *plan.Union:
		return r.openUnion(n)
	}
	return nil, sqlerr.Internal("No operator runs %T.", n)
}

func (r *run) openStage(input plan.Node, s stage) ([]segment, error) {
	segments, err := r.open(input)
	return then(segments, s), err
}

// openAs opens input, and computes exprs from its rows.
func (r *run) openAs(input plan.Node, exprs []plan.Expr) ([]segment, error) {
	return r.openStage(input, projectStage(input.Output(), exprs))
}
