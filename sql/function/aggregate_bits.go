package function

import (
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	ofIntegers := func(name, help string, op bitFoldOp) entry {
		return entry{names: name, usage: "(integer)", help: help, minArgs: 1, maxArgs: 1, aggregate: func(call *Call) (*Aggregate, error) {
			t, err := call.integer(0)
			if err != nil {
				return nil, err
			}
			return &Aggregate{Params: []*types.Type{t}, Result: t, New: func() Accumulator { return &bitFolder{typ: t, op: op} }}, nil
		}}
	}
	ofBitmaps := func(name, usage, help string, t *types.Type, op bitFoldOp) entry {
		return entry{names: name, usage: usage, help: help, minArgs: 1, maxArgs: 1, aggregate: func(call *Call) (*Aggregate, error) {
			params, err := call.expect(t)
			return &Aggregate{Params: params, Result: types.Binary, New: func() Accumulator { return &bitmapFolder{op: op} }}, err
		}}
	}
	register("aggregate",
		ofIntegers("bit_and", "Gives the bits that are set in every value.", foldAnd),
		ofIntegers("bit_or", "Gives the bits that are set in any value.", foldOr),
		ofIntegers("bit_xor", "Gives the bits that are set in an odd number of values.", foldXor),
		ofBitmaps("bitmap_construct_agg", "(position)", "Makes a bitmap with the bits at these positions, from 0 to 32767, set.", types.BigInt, foldOr),
		ofBitmaps("bitmap_or_agg", "(bitmap)", "Makes a bitmap of the bits that are set in any bitmap.", types.Binary, foldOr),
		ofBitmaps("bitmap_and_agg", "(bitmap)", "Makes a bitmap of the bits that are set in every bitmap.", types.Binary, foldAnd),
	)
}

// bitFoldOp combines bits. AND is held as the OR of complements, so that every state starts at zero.
type bitFoldOp uint8

const (
	foldOr bitFoldOp = iota
	foldAnd
	foldXor
)

// flip turns a value into a state by XOR, and back.
func (op bitFoldOp) flip() int64 { return -int64(vector.Bit(op == foldAnd)) }

type bitFoldState struct {
	bits int64
	seen bool
}

type bitFolder struct {
	groupStates[bitFoldState]
	typ *types.Type
	op  bitFoldOp
}

func (a *bitFolder) add(g int32, bits int64) {
	s := &a.states[g]
	if s.seen = true; a.op == foldXor {
		s.bits ^= bits
	} else {
		s.bits |= bits
	}
}

func (a *bitFolder) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows, flip := presentRows(c, groups, args[0]), a.op.flip()
	for i := range rows.n {
		a.add(rows.group(i), rows.flat.Int(rows.row(i))^flip)
	}
	return nil
}

func (a *bitFolder) Merge(other Accumulator, from, to []int32) error {
	for i, g := range from {
		if s := other.(*bitFolder).states[g]; s.seen {
			a.add(to[i], s.bits)
		}
	}
	return nil
}

func (a *bitFolder) Result(c *Context, first int) (*vector.Vector, error) {
	out := newGroupResults[int64](c)
	for i, s := range a.states[first : first+c.Rows] {
		if out.values[i] = s.bits ^ a.op.flip(); !s.seen {
			out.setNull(i)
		}
	}
	return wrap(c.Arena, a.typ, out.values, out.valid), nil
}

const foldedBitmapBytes = 4096

// bitmapFolder takes bitmaps, or the positions of single bits.
type bitmapFolder struct {
	groupStates[[foldedBitmapBytes]byte]
	op bitFoldOp
}

func (a *bitmapFolder) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows, flip := presentRows(c, groups, args[0]), byte(a.op.flip())
	for i := range rows.n {
		state := &a.states[rows.group(i)]
		if rows.flat.Type.Kind == types.KindBigInt {
			position := rows.flat.Int(rows.row(i))
			if position < 0 || position >= 8*foldedBitmapBytes {
				return sqlerr.New(sqlerr.NumericOutOfRange, "INVALID_BITMAP_POSITION",
					"The position %d is outside a bitmap, whose bits are 0 to %d.", position, 8*foldedBitmapBytes-1)
			}
			state[position/8] |= 1 << (position % 8)
			continue
		}
		var padded [foldedBitmapBytes]byte
		copy(padded[:], rows.flat.Bytes(rows.row(i)))
		for k, bits := range &padded {
			state[k] |= bits ^ flip
		}
	}
	return nil
}

func (a *bitmapFolder) Merge(other Accumulator, from, to []int32) error {
	for i, g := range from {
		state := &a.states[to[i]]
		for k, bits := range &other.(*bitmapFolder).states[g] {
			state[k] |= bits
		}
	}
	return nil
}

func (a *bitmapFolder) Result(c *Context, first int) (*vector.Vector, error) {
	out, flip := vector.NewBuilder(c.Arena, types.Binary, c.Rows), byte(a.op.flip())
	out.Reserve(c.Rows * foldedBitmapBytes)
	for g := first; g < first+c.Rows; g++ {
		for _, bits := range &a.states[g] {
			out.Data = append(out.Data, bits^flip)
		}
		out.EndRow()
	}
	return out.Vector(), nil
}
