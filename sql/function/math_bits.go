package function

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("bitwise",
		bitOperator("&", "Returns the bits set in both a and b.", func(x, y int64) int64 { return x & y }),
		bitOperator("|", "Returns the bits set in a or b.", func(x, y int64) int64 { return x | y }),
		bitOperator("^", "Returns the bits set in just one of a and b.", func(x, y int64) int64 { return x ^ y }),
		entry{names: "~", usage: "(expr)", help: "Inverts the bits of an integer.", minArgs: 1, maxArgs: 1, scalar: bindBitNot},
		bitShift("<< shiftleft", "Shifts bits to the left.", func(x int64, by, _ int) int64 { return x << by }),
		bitShift(">> shiftright", "Shifts bits to the right, keeping the sign.", func(x int64, by, _ int) int64 { return x >> by }),
		bitShift(">>> shiftrightunsigned", "Shifts bits to the right, filling with zeros.", func(x int64, by, width int) int64 {
			return int64(uint64(x) << (64 - width) >> (64 - width) >> by)
		}),
	)
}

func bitOperator(names, help string, f func(x, y int64) int64) entry {
	return entry{names: names, usage: "(a, b)", help: help, minArgs: 2, maxArgs: 2, scalar: func(call *Call) (*Scalar, error) {
		t := widerType(call.Env, call.Args[0].Type, call.Args[1].Type, false)
		switch {
		case t == nil:
			return nil, call.differentOperands()
		case t.Kind == types.KindNull:
			t = types.Int
		case !t.IsInteger():
			return nil, call.wrongOperands("integers", t)
		}
		return map2(f).scalar(t, t, t), nil
	}}
}

func bindBitNot(call *Call) (*Scalar, error) {
	t, err := call.integer(0)
	if err != nil {
		return nil, err
	}
	return map1(func(x int64) int64 { return ^x }).scalar(t, t), nil
}

// bitShift shifts an INT or a BIGINT, by a count that is taken modulo its width.
func bitShift(names, help string, f func(x int64, by, width int) int64) entry {
	return entry{names: names, usage: "(expr, count)", help: help, minArgs: 2, maxArgs: 2, scalar: func(call *Call) (*Scalar, error) {
		t, err := call.oneOf(0, types.Int, types.BigInt)
		if err != nil {
			return nil, err
		}
		width := 8 * vector.LayoutOf(t).Width()
		return call.bind(t, map2(func(x int64, by int32) int64 { return f(x, int(by)&(width-1), width) }), t, types.Int)
	}}
}
