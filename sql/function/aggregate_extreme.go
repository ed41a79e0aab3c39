package function

import (
	"math"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	ordered := func(name, help string, rule pickRule) entry {
		return entry{
			names: name, usage: "(expr)", help: help, minArgs: 1, maxArgs: 1,
			aggregate: func(call *Call) (*Aggregate, error) {
				t := call.Args[0].Type
				return extremeOf(t, rule), call.checkOrderable(t)
			},
		}
	}
	logical := func(names, help string, rule pickRule) entry {
		return entry{
			names: names, usage: "(condition)", help: help, minArgs: 1, maxArgs: 1,
			aggregate: func(call *Call) (*Aggregate, error) {
				_, err := call.expect(types.Boolean)
				return extremeOf(types.Boolean, rule), err
			},
		}
	}
	register("aggregate",
		ordered("min", "Gives the smallest value.", pickSmallest),
		ordered("max", "Gives the largest value.", pickLargest),
		logical("bool_and every", "Tells whether every value that is not NULL is true.", pickSmallest),
		logical("bool_or any some", "Tells whether any value is true.", pickLargest),
	)
}

func extremeOf(t *types.Type, rule pickRule) *Aggregate {
	width := vector.LayoutOf(t).Width()
	return &Aggregate{Params: []*types.Type{t}, Result: t, Chains: width > 0 && width <= 8, New: func() Accumulator {
		switch {
		case t.Kind == types.KindDecimal && width > 8:
			return &wideExtreme{typ: t, largest: rule == pickLargest}
		case width == 0 || width > 8:
			return newPicker(t, rule, true)
		case rule == pickSmallest:
			return &extreme{typ: t, flip: math.MaxInt64}
		}
		return &extreme{typ: t, flip: 1 << 63}
	}}
}

type extremeState struct {
	rank uint64
	seen bool
}

// extreme is min and max of values of up to 64 bits. XOR with flip turns a value into a rank, of
// which the highest wins and 0 never does.
type extreme struct {
	groupStates[extremeState]
	typ  *types.Type
	flip uint64
}

func (a *extreme) Update(c *Context, groups []int32, args []*vector.Vector) error {
	switch rows := presentRows(c, groups, args[0]); rows.flat.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		keepExtremes(a, rows, vector.Values[int8](rows.flat))
	case vector.LayoutInt16:
		keepExtremes(a, rows, vector.Values[int16](rows.flat))
	case vector.LayoutInt32:
		keepExtremes(a, rows, vector.Values[int32](rows.flat))
	case vector.LayoutInt64:
		keepExtremes(a, rows, vector.Values[int64](rows.flat))
	case vector.LayoutFloat32:
		keepFloatExtremes[float32](c, a, rows)
	default:
		keepFloatExtremes[float64](c, a, rows)
	}
	return nil
}

func keepExtremes[T vector.Integer](a *extreme, rows groupedRows, values []T) {
	states, flip := a.states, a.flip
	if rows.groups == nil && rows.n > 0 {
		best := states[0].rank
		for i := range rows.n {
			best = max(best, uint64(values[rows.row(i)])^flip)
		}
		states[0] = extremeState{best, true}
	}
	for i, g := range rows.groups {
		s := &states[g]
		s.rank, s.seen = max(s.rank, uint64(values[rows.row(i)])^flip), true
	}
}

func keepFloatExtremes[T vector.Floating](c *Context, a *extreme, rows groupedRows) {
	values, keys := vector.Values[T](rows.flat), vector.Alloc[int64](c.Arena, rows.n)
	for i := range keys {
		x := float64(values[rows.row(i)])
		if math.IsNaN(x) {
			x = math.NaN() // a NaN with its sign bit set would come first
		}
		keys[i] = mirrorNegative(int64(math.Float64bits(x)))
	}
	rows.codes = nil
	keepExtremes(a, rows, keys)
}

// mirrorNegative makes the bits of floating values order as integers do. It is its own inverse.
func mirrorNegative(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (a *extreme) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*extreme).states
	for i, g := range from {
		s := &a.states[to[i]]
		s.rank, s.seen = max(s.rank, theirs[g].rank), s.seen || theirs[g].seen
	}
	return nil
}

func (a *extreme) Result(c *Context, first int) (*vector.Vector, error) {
	out := vector.NewBuilder(c.Arena, a.typ, c.Rows)
	for _, s := range a.states[first : first+c.Rows] {
		switch x := int64(s.rank ^ a.flip); {
		case !s.seen:
			out.AppendNull()
		case a.typ.Kind == types.KindBoolean:
			vector.Push(out, x != 0)
		case a.typ.Kind == types.KindFloat:
			vector.Push(out, float32(math.Float64frombits(uint64(mirrorNegative(x)))))
		case a.typ.Kind == types.KindDouble:
			vector.Push(out, math.Float64frombits(uint64(mirrorNegative(x))))
		default:
			out.AppendInt(x)
		}
	}
	return out.Vector(), nil
}
