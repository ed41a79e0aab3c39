package engine

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/vector"
)

// scroll keeps the rows that a SCROLL cursor has read. Its position is 0 before the first row, and
// one more than their number after the last.
type scroll struct {
	batches []*vector.Batch
	// ends has the number of each batch's last row.
	ends   []int64
	rows   int64
	memory *exec.Held
	// err is why no more can be read.
	err error
}

func (s *scroll) release() {
	s.batches, s.ends = nil, nil
	s.memory.Release()
}

// readTo reads until the row of that number is kept, or there are no more.
func (c *cursor) readTo(ctx context.Context, row int64) error {
	defer context.AfterFunc(ctx, c.cancel)()
	s := c.scroll
	for s.rows < row && s.err == nil {
		var b *vector.Batch
		if b, s.err = c.read(); s.err == nil {
			s.err = s.memory.GrowIn(ctx, b.Size())
		}
		if s.err == nil {
			s.rows += int64(b.Len)
			s.batches, s.ends = append(s.batches, b), append(s.ends, s.rows)
		}
	}
	if s.rows >= row || s.err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
		return nil
	}
	return s.err
}

// startScroll moves the cursor to where the statement leaves it, and returns the rows that it passes or lands on.
func (c *cursor) startScroll(ctx context.Context, s *ast.Fetch) (*fetch, error) {
	const far = math.MaxInt64 / 2
	from, count := c.position, max(-far, min(s.Count, far))
	to := from + count
	if s.Direction == ast.Absolute {
		to = count
	}
	if s.Direction == ast.Absolute && count < 0 {
		if err := c.readTo(ctx, far); err != nil {
			return nil, err
		}
		to += c.scroll.rows + 1
	}
	if err := c.readTo(ctx, to); err != nil {
		return nil, err
	}
	last := c.scroll.rows
	c.position = max(0, min(to, last+1))
	f := &fetch{cursor: c, ctx: ctx, next: to}
	switch {
	case s.Direction == ast.Forward && count > 0:
		f.next, f.left = from+1, max(0, min(to, last)-from)
	case s.Direction == ast.Forward && count < 0:
		f.next, f.left, f.backward = from-1, max(0, from-max(to, 1)), true
	case to >= 1 && to <= last:
		f.left = 1
	}
	return f, nil
}

func (f *fetch) nextKept() (*vector.Batch, error) {
	if f.left == 0 || f.scroll.batches == nil {
		return nil, io.EOF
	}
	i, _ := slices.BinarySearch(f.scroll.ends, f.next)
	b, step := f.scroll.batches[i], int64(1)
	if f.backward {
		step = -1
	}
	var rows []int32
	for first := f.scroll.ends[i] - int64(b.Len) + 1; f.left > 0 && f.next >= first && f.next <= f.scroll.ends[i]; f.left-- {
		rows = append(rows, int32(f.next-first))
		f.next += step
	}
	taken := &vector.Batch{Len: len(rows)}
	for _, column := range b.Cols {
		taken.Cols = append(taken.Cols, column.Take(nil, rows).Flat(nil))
	}
	return taken, f.ctx.Err()
}
