package exec

import (
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// collector is a sink that keeps all rows, in order.
type collector struct {
	run      *run
	operator string
	columns  []*types.Type
	workers  []collecting
	quota    *quota
	// whole is the memory of the batch that concat made.
	whole reservation
	// overflow, if not nil, takes a worker's chunks off it when memory is short.
	overflow func(w *worker, chunks []chunk) error
	// cost, if not nil, is the memory that the operator will need for that many rows of that size.
	cost func(rows, bytes int) int
}

func (r *run) newCollector(operator string, columns []*types.Type) *collector {
	c := &collector{run: r, operator: operator, columns: columns, workers: make([]collecting, r.pool.threads), quota: r.newQuota(operator)}
	c.whole = c.quota.reservation()
	for i := range c.workers {
		c.workers[i].memory = c.quota.reservation()
	}
	return c
}

func (c *collector) sink() sink {
	return sink{endMorsel: c.endMorsel, consumer: func(w *worker) consumer {
		return func(b *vector.Batch) error { return c.add(w, b) }
	}}
}

func (c *collector) add(w *worker, b *vector.Batch) error {
	local := &c.workers[w.id]
	if local.current != nil && local.current.size() >= maxChunkBytes {
		local.settle(w.morsel)
	}
	return c.append(w, b)
}

// append is add that never begins a new chunk unless it overflows.
func (c *collector) append(w *worker, b *vector.Batch) error {
	local := &c.workers[w.id]
	local.add(c.columns, b)
	need := local.settled + local.current.size()
	if c.cost != nil {
		need = c.cost(local.rows+local.current.rows, need)
	}
	if c.overflow == nil {
		return local.memory.resize(need)
	}
	if need <= local.memory.bytes || local.memory.tryResize(need) {
		return nil
	}
	local.settle(w.morsel)
	return c.unload(w, local)
}

// unload hands a worker's chunks to overflow.
func (c *collector) unload(w *worker, local *collecting) error {
	defer local.memory.release()
	chunks := local.chunks
	if local.chunks, local.settled, local.rows = nil, 0, 0; len(chunks) == 0 {
		return nil
	}
	return c.overflow(w, chunks)
}

// unloadAll hands on what is left, once all rows have come.
func (c *collector) unloadAll() error {
	return c.run.each(len(c.workers), func(w *worker, i int) error { return c.unload(w, &c.workers[i]) })
}

func (c *collector) endMorsel(w *worker) error {
	c.workers[w.id].settle(w.morsel)
	return nil
}

// release gives back the memory of all rows, which nothing may use any more.
func (c *collector) release() {
	for i := range c.workers {
		c.workers[i].memory.release()
	}
	c.workers = nil
	c.whole.release()
}

// maxHeldRows keeps row numbers within 32 bits.
const maxHeldRows = 1<<31 - 2

func tooManyHeldRows(operator string) error {
	return sqlerr.New(sqlerr.LimitExceeded, "TOO_MANY_ROWS", "The statement's %s can hold at most %d rows.", operator, maxHeldRows)
}

// concat returns all rows as one batch, after which the collector is spent.
func (c *collector) concat() (*vector.Batch, error) {
	parts, rows, size := batchesOf(inOrder(c.workers))
	if rows > maxHeldRows {
		return nil, tooManyHeldRows(c.operator)
	}
	for i := range c.workers {
		_ = c.workers[i].memory.resize(min(c.workers[i].settled, c.workers[i].memory.bytes))
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	if err := c.whole.resize(size); err != nil {
		return nil, err
	}
	all, err := c.run.concatInParallel(c.columns, parts)
	for i := range c.workers {
		c.workers[i].memory.release()
	}
	c.workers = nil
	return all, err
}
