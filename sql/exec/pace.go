package exec

import "github.com/deltasql/deltasql/vector"

const (
	// firstPace is the rows of a batch until their size is known.
	firstPace = 32
	// Batches of which nothing reaches the sink grow this many times each.
	paceGrowth   = 8
	minPaceBytes = 1 << 20
)

// pace is how many rows a worker's next batch may have. The zero value allows any number.
type pace struct {
	rows int
	// measured says that the sink has set rows since the batch began.
	measured bool
}

// paced has a sink tell its source how many rows to send at once, since no plan says how long the
// strings are that its expressions make.
func (r *run) paced(sink func(*worker) consumer) func(*worker) consumer {
	bytes := int(max(r.memory.grant/16, minPaceBytes))
	return func(w *worker) consumer {
		take := sink(w)
		w.pace = pace{rows: firstPace}
		return func(b *vector.Batch) error {
			w.pace = pace{rows: max(bytes/(b.Weight(0, b.Len)/b.Len+1), 1), measured: true}
			return take(b)
		}
	}
}

// next returns the size of a batch that would otherwise have that many rows.
func (p *pace) next(rows int) int {
	if p.rows == 0 || p.rows >= rows {
		return rows
	}
	if rows = p.rows; !p.measured {
		p.rows *= paceGrowth
	}
	p.measured = false
	return rows
}

// inCopyableParts guards a sink, which copies what it keeps, from a batch whose rows share long values.
func inCopyableParts(w *worker, next consumer) consumer {
	limit := w.pool.pieceBytes()
	var push consumer
	push = func(b *vector.Batch) error {
		if b.Len == 1 || !b.SwellsBeyond(limit) {
			return next(b)
		}
		mark := w.arena.Mark()
		if err := push(b.Slice(w.arena, 0, b.Len/2)); err != nil {
			return err
		}
		w.arena.Release(mark)
		if err := w.checkpoint(); err != nil {
			return err
		}
		return push(b.Slice(w.arena, b.Len/2, b.Len))
	}
	return push
}
