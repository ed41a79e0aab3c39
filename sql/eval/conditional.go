package eval

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// open is the rows of a frame that no branch has decided yet.
type open struct {
	frame *Frame
	// rows are its rows in the frame that the expression was asked for.
	rows []int32
}

func allOpen(a *vector.Arena, f *Frame) open { return open{f, vector.Sequence(a, 0, f.Len)} }

func (o open) narrow(a *vector.Arena, rows []int32) open {
	if len(rows) == 0 {
		return open{}
	}
	return open{o.frame.Narrow(a, rows), vector.Gather(a, o.rows, rows)}
}

type logic struct {
	memo
	or   bool
	args List
}

func (l *logic) Eval(f *Frame) (*vector.Vector, error) { return l.once(f, l.compute) }

func (l *logic) compute(f *Frame) (*vector.Vector, error) {
	a := l.arena
	result, values := vector.New[bool](a, types.Boolean, f.Len)
	for i := range values {
		values[i] = !l.or
	}
	left := allOpen(a, f)
	for _, arg := range l.args {
		v, err := arg.Eval(left.frame)
		if err != nil {
			return nil, err
		}
		v = v.Flat(a)
		if v.Valid != nil && result.Valid == nil {
			result.Valid = vector.AllValid(a, f.Len)
		}
		undecided := vector.Alloc[int32](a, v.Len)[:0]
		for i, x := range vector.Values[bool](v) {
			row := int(left.rows[i])
			switch {
			case !v.Valid.Has(i):
				result.Valid.Clear(row)
			case x == l.or:
				values[row] = l.or
				if result.Valid != nil {
					result.Valid.Set(row)
				}
				continue
			}
			undecided = append(undecided, int32(i))
		}
		if left = left.narrow(a, undecided); left.frame == nil {
			break
		}
	}
	return result, nil
}

// Filter returns the rows where AND or OR is true.
func (l *logic) Filter(f *Frame) ([]int32, error) {
	a := l.arena
	left := allOpen(a, f)
	for _, arg := range l.args {
		rows, err := arg.Filter(left.frame)
		if err != nil {
			return nil, err
		}
		if l.or {
			rows = Complement(a, rows, left.frame.Len)
		}
		if left = left.narrow(a, rows); left.frame == nil {
			break
		}
	}
	if l.or {
		return Complement(a, left.rows, f.Len), nil
	}
	return left.rows, nil
}

// branch is the values that one branch gave, and the rows they belong to.
type branch struct {
	values *vector.Vector
	rows   []int32
}

type choice struct {
	memo
	typ  *types.Type
	args List
}

func (c *choice) Eval(f *Frame) (*vector.Vector, error) { return c.once(f, c.compute) }

func (c *choice) Filter(f *Frame) ([]int32, error) { return filterByValue(c.arena, c, f) }

func (c *choice) compute(f *Frame) (*vector.Vector, error) {
	a := c.arena
	var branches []branch
	left := allOpen(a, f)
	for i := 0; left.frame != nil; i += 2 {
		chosen, result := left, c.args[len(c.args)-1]
		left = open{}
		if i+1 < len(c.args) {
			rows, err := c.args[i].Filter(chosen.frame)
			if err != nil {
				return nil, err
			}
			left = chosen.narrow(a, Complement(a, rows, chosen.frame.Len))
			chosen, result = chosen.narrow(a, rows), c.args[i+1]
		}
		if chosen.frame != nil {
			values, err := result.Eval(chosen.frame)
			if err != nil {
				return nil, err
			}
			branches = append(branches, branch{values, chosen.rows})
		}
	}
	return merge(a, c.typ, branches, f.Len), nil
}

type coalesce struct {
	memo
	typ  *types.Type
	args List
}

func (c *coalesce) Eval(f *Frame) (*vector.Vector, error) { return c.once(f, c.compute) }

func (c *coalesce) Filter(f *Frame) ([]int32, error) { return filterByValue(c.arena, c, f) }

func (c *coalesce) compute(f *Frame) (*vector.Vector, error) {
	a := c.arena
	var branches []branch
	left := allOpen(a, f)
	for _, arg := range c.args {
		values, err := arg.Eval(left.frame)
		if err != nil {
			return nil, err
		}
		// Later branches overwrite the rows that this one leaves NULL.
		branches = append(branches, branch{values, left.rows})
		if left = left.narrow(a, values.Validity(a).Nulls(a, values.Len)); left.frame == nil {
			break
		}
	}
	return merge(a, c.typ, branches, f.Len), nil
}

// merge puts the branches' values in their rows, of which there are n.
func merge(a *vector.Arena, t *types.Type, branches []branch, n int) *vector.Vector {
	if len(branches) == 1 {
		return branches[0].values
	}
	parts, codes, start := make([]*vector.Vector, len(branches)), vector.Alloc[int32](a, n), int32(0)
	for i, b := range branches {
		parts[i] = b.values
		step := int32(1)
		if b.values.IsConst() {
			parts[i], step = b.values.Dict, 0
		}
		for j, row := range b.rows {
			codes[row] = start + step*int32(j)
		}
		start += int32(parts[i].Len)
	}
	return vector.ConcatNarrow(a, t, parts...).Select(a, codes)
}
