package exec

import (
	"cmp"
	"io"
	"slices"

	"github.com/deltasql/deltasql/sql/exec/internal/sorting"
	"github.com/deltasql/deltasql/sql/exec/internal/window"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	maxWindowPageBytes = 8 << 20
	// pagesInRoom is how many pages' worth of memory a worker takes to compute one.
	pagesInRoom = 4
	// A frame is merged from every page that it covers, so pages grow by this much for each before them.
	pageGrowthBytes = 64
)

// pagedWindow cuts sorted rows into pages on disk. A page is whole partitions, or part of a large one.
type pagedWindow struct {
	run     *run
	node    *plan.Window
	columns []*types.Type
	// keys are the positions of the terms of the partition and the order.
	keys      []int
	file      *spill.File
	memory    reservation
	pageBytes int
	pages     []windowPage

	// pending is the rows that are on no page yet, and last the keys of the last of them.
	pending *buffer
	changes []sorting.Change
	last    []*vector.Vector
	large   *largePartition
}

type windowPage struct {
	// rows has the input's columns, and how each row differs from the one before.
	rows spill.Block
	// large is nil for whole partitions.
	large  *largePartition
	number int
}

type largePartition struct {
	*window.Large
	// operands has a block for each page and call.
	operands [][]spill.Block
}

func (r *run) openPagedWindow(n *plan.Window, keys []int, sorted source) ([]segment, error) {
	file, err := r.newSpillFile()
	if err != nil {
		return nil, err
	}
	p := &pagedWindow{run: r, node: n, columns: plan.Types(n.Input.Output()), keys: keys, file: file, memory: r.reservation("window")}
	p.pending, p.pageBytes = newBuffer(p.columns), min(p.memory.quota.room()/(pagesInRoom*r.pool.threads), maxWindowPageBytes)
	rows := r.startStream(r.ctx, segmentsOf(sorted))
	err = r.each(1, func(w *worker, _ int) error { return p.cutAll(w, rows) })
	if rows.close(); err != nil {
		return nil, err
	}
	p.memory.release()
	return segmentsOf(source{morsels: len(p.pages), done: file.Close, reader: func(w *worker, emit consumer) task {
		return func(morsel int) error { return p.compute(w, p.pages[morsel], emit) }
	}}), nil
}

func (p *pagedWindow) cutAll(w *worker, rows *orderedStream) error {
	for {
		b, err := rows.nextFor(w)
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			return p.cut(w, true)
		} else if err != nil {
			return err
		}
		working := window.BytesPerRow(len(p.node.Calls))
		for from := 0; from < b.Len; {
			limit := max(p.pageBytes, pageGrowthBytes*len(p.pages))
			to := min(from+max(limit/(b.Size()/b.Len+working), 1), b.Len)
			p.add(b.Slice(nil, from, to))
			if from, err = to, p.memory.resize(p.pending.size()); err == nil && p.pending.size()+p.pending.rows*working >= limit {
				err = p.cut(w, false)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (p *pagedWindow) add(b *vector.Batch) {
	keys, previous, previousRow := pick(b.Cols, p.keys), p.last, 0
	for row := range b.Len {
		change := sorting.NewPartition
		if previous != nil {
			term := 0
			for term < len(keys) && vector.Compare(keys[term], row, previous[term], previousRow) == 0 {
				term++
			}
			if term == len(keys) {
				change = sorting.Same
			} else if term >= len(p.node.PartitionBy) {
				change = sorting.NewOrder
			}
		}
		p.changes, previous, previousRow = append(p.changes, change), keys, row
	}
	p.last = (&vector.Batch{Len: b.Len, Cols: keys}).Slice(nil, b.Len-1, b.Len).Cols
	p.pending.add(b)
}

// cut writes the pending rows, but for a partition that may yet fit on one page.
func (p *pagedWindow) cut(w *worker, final bool) (err error) {
	rows, from := p.pending.batch(), 0
	if p.large != nil {
		if from = slices.Index(p.changes, sorting.NewPartition); from < 0 {
			from = rows.Len
		}
		if err = p.writePage(w, rows, 0, from); from < rows.Len {
			p.large = nil
		}
	}
	to := rows.Len
	if !final && from < to {
		for to--; p.changes[to] != sorting.NewPartition; to-- {
		}
		if to == 0 {
			p.large, to = p.newLarge(), rows.Len
		}
	}
	err = cmp.Or(err, p.writePage(w, rows, from, to))
	p.pending, p.changes = newBuffer(p.columns), slices.Delete(p.changes, 0, to)
	p.pending.add(rows.Slice(nil, to, rows.Len))
	return err
}

func (p *pagedWindow) newLarge() *largePartition {
	large := &largePartition{}
	large.Large = window.NewLarge(p.node, func(page, call int) (*vector.Batch, error) {
		return p.file.Read(nil, large.operands[page][call], plan.Types(window.Operands(p.node.Calls[call])))
	}, func(bytes int) error { return p.run.account.reserve("window", bytes) })
	return large
}

func (p *pagedWindow) writePage(w *worker, all *vector.Batch, from, to int) (err error) {
	if from == to {
		return nil
	}
	page, rows, changes := windowPage{large: p.large}, all.Slice(nil, from, to), p.changes[from:to]
	if p.large != nil {
		if page.number, err = p.writeOperands(w, rows, changes); err != nil {
			return err
		}
	}
	rows.Cols = append(rows.Cols, vector.Wrap(types.TinyInt, vector.Reinterpret[int8](changes), nil))
	page.rows, err = p.file.Append(rows)
	p.pages = append(p.pages, page)
	return err
}

// writeOperands computes them once, since other pages read them too and they may be random.
func (p *pagedWindow) writeOperands(w *worker, rows *vector.Batch, changes []sorting.Change) (page int, err error) {
	if p.large.Len()+rows.Len > maxHeldRows {
		return 0, tooManyHeldRows("window partition")
	}
	w.morsel = len(p.pages)
	evaluate := windowEvaluator(w, p.node, rows)
	operands, blocks := make([]*vector.Batch, len(p.node.Calls)), make([]spill.Block, len(p.node.Calls))
	for i, call := range p.node.Calls {
		operands[i] = &vector.Batch{Len: rows.Len}
		for _, e := range window.Operands(call) {
			v, err := evaluate(e)
			if err != nil {
				return 0, err
			}
			operands[i].Cols = append(operands[i].Cols, v)
		}
		if blocks[i], err = p.file.Append(operands[i]); err != nil {
			return 0, err
		}
	}
	p.large.operands = append(p.large.operands, blocks)
	return p.large.Add(changes, operands)
}

func (p *pagedWindow) compute(w *worker, page windowPage, emit consumer) error {
	memory := p.run.reservation("window")
	defer memory.release()
	if err := memory.resize(2 * page.rows.Bytes); err != nil {
		return err
	}
	rows, err := p.file.Read(nil, page.rows, append(slices.Clip(p.columns), types.TinyInt))
	if err != nil {
		return err
	}
	changes := vector.Reinterpret[sorting.Change](rows.Cols[len(p.columns)].Data)
	if rows.Cols = rows.Cols[:len(p.columns)]; page.large == nil {
		return p.run.computePartitions(w, p.node, rows, changes, emit)
	}
	values, err := page.large.Compute(w.ctx, page.number, changes, windowCharge(w, &memory))
	if err != nil {
		return err
	}
	rows.Cols = append(rows.Cols, values...)
	return p.run.emitAll(w, rows, emit)
}
