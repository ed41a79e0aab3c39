package command

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/engine/command/internal/layout"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	clusterRowsStep = 2048
	// A part this small is ordered in memory even if that is short.
	smallPartBytes = 2 << 20
	// One pass over rows that do not fit makes this many levels of cuts at most.
	maxCutDepth = 6
	// The cuts come from a sample within these bounds.
	minSampleRows, maxSampleRows, sampleBytes = 256, 1 << 15, 2 << 20
)

// cube is rows that are put in order together. What does not fit in memory is cut into parts on
// disk, again and again until a part does.
type cube struct {
	*rearrangement
	space   spill.Space
	columns []*types.Type
	tags    map[string]string
	done    *atomic.Int64
}

func (r *rearrangement) cluster(ctx context.Context, files []layout.File, done *atomic.Int64) error {
	query := r.scan(numbersOf(files))
	c := &cube{rearrangement: r, space: r.env.Runtime.Hold(ctx, "clustering"), tags: delta.CubeTags(r.keys), done: done}
	defer c.space.Release()
	for _, f := range query.Fields {
		c.columns = append(c.columns, f.Type)
	}
	// Ordering needs the rows twice over.
	rows := spill.NewPiles(c.space, c.columns, 1, c.space.Room()/2).Pile(0)
	if err := r.env.Runtime.Each(ctx, query, rows.Add); err != nil {
		return err
	}
	var bytes int64
	for _, f := range files {
		bytes += f.Bytes
	}
	return c.write(ctx, rows, layout.Part{Files: max(int((bytes+r.sizes.Max-1)/r.sizes.Max), 1)}, nil)
}

func (c *cube) keysOf(a *vector.Arena, b *vector.Batch) []*vector.Vector {
	keys := make([]*vector.Vector, len(c.keys))
	for i, key := range c.keys {
		keys[i] = b.Cols[key.Ordinals[0]]
		for _, field := range key.Ordinals[1:] {
			keys[i] = keys[i].Field(a, field)
		}
	}
	return keys
}

// inFile has fill write to file or, if that is nil, to a new one.
func (c *cube) inFile(ctx context.Context, file *delta.Writer, fill func(*delta.Writer) error) error {
	if file != nil {
		return fill(file)
	}
	file = c.newWriter(ctx)
	if err := fill(file); err != nil {
		return err
	}
	err := file.Close()
	file.Tag(c.tags)
	return err
}

// write adds rows in order to a file or, if that is nil, makes the part's files of them.
func (c *cube) write(ctx context.Context, rows *spill.Pile, part layout.Part, file *delta.Writer) error {
	if rows.Rows() == 0 {
		return nil
	}
	memory, need := c.space.Reserve(), rows.Bytes()+rows.Rows()*layout.OrderBytes*len(c.keys)
	defer spill.Free(memory)
	if rows.Spilled() {
		need += rows.Bytes()
	}
	if rows.Bytes() > smallPartBytes && rows.Rows() > 1 && (rows.Rows() > math.MaxInt32 || !memory.TryResize(need)) {
		return c.writeParts(ctx, rows, part, file, need)
	}
	if err := memory.Resize(need); err != nil {
		return err
	}
	all, err := c.load(rows)
	if err != nil {
		return err
	}
	files, err := layout.Cluster(ctx, c.keysOf(nil, all), part)
	if err != nil {
		return err
	}
	return c.env.inParallel(ctx, len(files), func(unit context.Context, i int) error {
		return c.inFile(unit, file, func(w *delta.Writer) error {
			var arena vector.Arena
			for rows := range slices.Chunk(files[i], clusterRowsStep) {
				if err := cmp.Or(unit.Err(), w.Write(takeRows(&arena, all, rows))); err != nil {
					return err
				}
				arena.Reset()
				c.done.Add(int64(len(rows)))
			}
			return nil
		})
	})
}

// takeRows copies short values, which is quicker for the encoder, and only refers to long ones.
func takeRows(a *vector.Arena, all *vector.Batch, rows []int32) *vector.Batch {
	b := all.Select(a, rows)
	if b.Weight(0, b.Len) <= smallPartBytes {
		for i, column := range b.Cols {
			b.Cols[i] = column.Flat(a)
		}
	}
	return b
}

// load turns a pile into one batch.
func (c *cube) load(rows *spill.Pile) (*vector.Batch, error) {
	defer rows.Drop()
	all, parts := &vector.Batch{Len: rows.Rows()}, make([][]*vector.Vector, len(c.columns))
	for i := range rows.Len() {
		b, err := rows.Read(nil, i)
		if err != nil {
			return nil, err
		}
		for j, column := range b.Cols {
			parts[j] = append(parts[j], column)
		}
	}
	for i, t := range c.columns {
		all.Cols, parts[i] = append(all.Cols, vector.Concat(nil, t, parts[i]...)), nil
	}
	return all, nil
}

// writeParts is write for rows that would need too many bytes at once.
func (c *cube) writeParts(ctx context.Context, rows *spill.Pile, whole layout.Part, file *delta.Writer, need int) error {
	sample, err := c.sample(ctx, rows)
	if err != nil {
		return err
	}
	room := c.space.Room() / c.env.Runtime.Threads()
	cuts := layout.Divide(sample, rows.Rows(), whole, min(max(bits.Len(uint(2*need/room)), 1), maxCutDepth))
	piles := spill.NewPiles(c.space, c.columns, len(cuts.Parts), 0)
	dealer := piles.NewDealer(room)
	var arena vector.Arena
	err = rows.Each(func(b *vector.Batch) error {
		arena.Reset()
		parts := vector.Alloc[int32](&arena, b.Len)
		cuts.Assign(c.keysOf(&arena, b), parts)
		return cmp.Or(ctx.Err(), dealer.Add(b, parts))
	})
	if rows.Drop(); err != nil {
		return err
	}
	if err := dealer.Deal(); err != nil {
		return err
	}
	// Each of these parts begins a file, except perhaps the first.
	starts := []int{0}
	for i, part := range cuts.Parts {
		if i > 0 && part.Files > 0 {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(cuts.Parts))
	return c.env.inParallel(ctx, len(starts)-1, func(ctx context.Context, i int) error {
		if first := cuts.Parts[starts[i]]; first.Files > 1 {
			return c.write(ctx, piles.Pile(starts[i]), first, nil)
		}
		return c.inFile(ctx, file, func(w *delta.Writer) (err error) {
			for at := starts[i]; at < starts[i+1] && err == nil; at++ {
				err = c.write(ctx, piles.Pile(at), cuts.Parts[at], w)
			}
			return err
		})
	})
}

// sample returns the keys of one row from each of many equal stretches.
func (c *cube) sample(ctx context.Context, rows *spill.Pile) ([]*vector.Vector, error) {
	n := min(max(sampleBytes/max(rows.Bytes()/rows.Rows(), 1), minSampleRows), maxSampleRows, rows.Rows())
	stretch := rows.Rows() / n
	var keys []*vector.Builder
	// It differs from pass to pass, so that an unlucky sample is not drawn again.
	first, taken, next := 0, 0, rand.IntN(stretch) //nolint:gosec // It only picks samples.
	err := rows.Each(func(b *vector.Batch) error {
		columns := c.keysOf(nil, b)
		for len(keys) < len(columns) {
			keys = append(keys, vector.NewBuilder(nil, columns[len(keys)].Type, n))
		}
		for ; next < first+b.Len; next = taken*stretch + rand.IntN(stretch) { //nolint:gosec // As above.
			for i, key := range keys {
				key.AppendRow(columns[i], next-first)
			}
			taken++
		}
		first += b.Len
		return ctx.Err()
	})
	sample := make([]*vector.Vector, len(keys))
	for i, key := range keys {
		sample[i] = key.Vector()
	}
	return sample, err
}
