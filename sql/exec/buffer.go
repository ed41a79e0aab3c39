package exec

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// maxChunkBytes keeps a buffer that doubles from taking much at once.
const maxChunkBytes = 2 << 20

// buffer copies batches.
type buffer struct {
	rows     int
	builders []*vector.Builder
}

func newBuffer(columns []*types.Type) *buffer {
	b := &buffer{builders: make([]*vector.Builder, len(columns))}
	for i, t := range columns {
		b.builders[i] = vector.NewBuilder(nil, t, 0)
	}
	return b
}

func (b *buffer) add(batch *vector.Batch) {
	b.rows += batch.Len
	for i, builder := range b.builders {
		builder.Append(batch.Cols[i])
	}
}

func (b *buffer) size() int {
	size := 0
	for _, builder := range b.builders {
		size += builder.Size()
	}
	return size
}

func (b *buffer) batch() *vector.Batch {
	batch := &vector.Batch{Len: b.rows, Cols: make([]*vector.Vector, len(b.builders))}
	for i, builder := range b.builders {
		batch.Cols[i] = builder.Vector()
	}
	return batch
}

// chunk is rows that came from one morsel.
type chunk struct {
	morsel int
	rows   *vector.Batch
}

// collecting is the rows that one worker has kept so far.
type collecting struct {
	current *buffer
	chunks  []chunk
	// settled is the size of chunks, and rows their number of rows.
	settled, rows int
	memory        reservation
}

// add copies a batch to the current chunk.
func (local *collecting) add(columns []*types.Type, b *vector.Batch) {
	if local.current == nil {
		local.current = newBuffer(columns)
	}
	local.current.add(b)
}

// settle ends the current chunk.
func (local *collecting) settle(morsel int) {
	if local.current != nil {
		local.chunks = append(local.chunks, chunk{morsel, local.current.batch()})
		local.settled, local.rows = local.settled+local.current.size(), local.rows+local.current.rows
		local.current = nil
	}
}

// inOrder returns the chunks of all workers, in the order of their rows.
func inOrder(workers []collecting) (all []chunk) {
	for _, local := range workers {
		all = append(all, local.chunks...)
	}
	slices.SortStableFunc(all, func(a, b chunk) int { return cmp.Compare(a.morsel, b.morsel) })
	return all
}

// batchesOf also returns their number of rows and their size.
func batchesOf(chunks []chunk) (batches []*vector.Batch, rows, size int) {
	for _, c := range chunks {
		batches, rows, size = append(batches, c.rows), rows+c.rows.Len, size+c.rows.Size()
	}
	return batches, rows, size
}

// concatBatches copies the rows of parts into one flat batch, and takes each column from them as it goes.
func concatBatches(columns []*types.Type, parts []*vector.Batch) *vector.Batch {
	all := &vector.Batch{Len: rowsIn(parts), Cols: make([]*vector.Vector, len(columns))}
	for c, t := range columns {
		all.Cols[c] = concatColumn(parts, c, t)
	}
	return all
}

// concatInParallel is concatBatches for flat parts, of which a sole one is not copied. The caller must not hold a turn.
func (r *run) concatInParallel(columns []*types.Type, parts []*vector.Batch) (*vector.Batch, error) {
	rows := rowsIn(parts)
	if len(parts) == 1 {
		return parts[0], nil
	} else if rows <= morselRows {
		return concatBatches(columns, parts), nil
	}
	all := &vector.Batch{Len: rows, Cols: make([]*vector.Vector, len(columns))}
	return all, r.each(len(columns), func(_ *worker, c int) error {
		all.Cols[c] = concatColumn(parts, c, columns[c])
		return nil
	})
}

func concatColumn(parts []*vector.Batch, column int, t *types.Type) *vector.Vector {
	vectors := make([]*vector.Vector, len(parts))
	for i, part := range parts {
		vectors[i], part.Cols[column] = part.Cols[column], nil
	}
	return vector.Concat(nil, t, vectors...)
}

func rowsIn(batches []*vector.Batch) (rows int) {
	for _, b := range batches {
		rows += b.Len
	}
	return rows
}
