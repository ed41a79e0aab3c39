package function

import (
	"math"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// These read the arguments that must be known while a call is bound. A parameter is known only when
// the statement runs, and is bound again then. Until that time, a likely value serves to describe it.

// constant returns argument i, cast to t, in one row. It fails if the argument is not constant.
func (call *Call) constant(i int, t *types.Type) (*vector.Vector, error) {
	arg := call.Args[i]
	switch {
	case !castsImplicitly(call.Env, arg.Type, t):
		return nil, call.wrongType(i, t.SQL())
	case arg.Pending:
		return likelyValue(t), nil
	case arg.Const == nil:
		return nil, call.mismatch("NON_FOLDABLE_INPUT", "argument %d must be a constant", i+1)
	}
	return castValue(call.Env, arg.Const, t, CastImplicit)
}

// likelyValue is a count, a share, a flag, a text or an array that is within what most functions take.
func likelyValue(t *types.Type) *vector.Vector {
	b := vector.NewBuilder(nil, t, 1)
	switch {
	case t.IsInteger():
		b.AppendInt(1)
	case t.Kind == types.KindDouble:
		vector.Push(b, 0.25)
	case t.Kind == types.KindBoolean:
		vector.Push(b, true)
	default:
		b.EndRow()
	}
	return b.Vector()
}

// constantText is constant for a STRING that must have a certain form, as likely has.
func (call *Call) constantText(i int, likely string) (*vector.Vector, error) {
	v, err := call.constant(i, types.String)
	if err == nil && call.Args[i].Pending {
		return vector.OfStrings(types.String, likely), nil
	}
	return v, err
}

// refuseParameter is for an argument whose value decides the type of the result, which must be told before the statement runs.
func (call *Call) refuseParameter(i int) error {
	if call.Args[i].Pending {
		return call.mismatch("NON_FOLDABLE_INPUT", "argument %d decides the type of the result, so it cannot be a parameter", i+1)
	}
	return nil
}

// flag reads an argument that must be TRUE or FALSE.
func (call *Call) flag(i int) (bool, error) {
	switch arg := call.Args[i]; {
	case arg.Pending:
		return false, nil
	case arg.Type.Kind == types.KindBoolean && arg.Const != nil && !arg.Const.IsNull(0):
		return vector.At[bool](arg.Const, 0), nil
	}
	return false, call.wrongType(i, "the constant TRUE or FALSE")
}

// presentConstant is constant for an argument that must not be NULL.
func (call *Call) presentConstant(i int, t *types.Type) (*vector.Vector, error) {
	v, err := call.constant(i, t)
	if err == nil && v.IsNull(0) {
		return nil, call.mismatch("UNEXPECTED_NULL", "argument %d must not be NULL", i+1)
	}
	return v, err
}

// integerSetting reads a constant argument that must be from least to the greatest INT.
func (call *Call) integerSetting(i int, least int64) (int, error) {
	given, err := call.presentConstant(i, types.BigInt)
	if err != nil {
		return 0, err
	}
	n := given.Int(0)
	if call.Args[i].Pending {
		n = least
	}
	if n < least || n > math.MaxInt32 {
		return 0, call.mismatch("VALUE_OUT_OF_RANGE", "argument %d must be from %d to %d, but it is %d", i+1, least, math.MaxInt32, n)
	}
	return int(n), nil
}

// literalText returns argument i if it is a constant STRING that is not NULL.
func (call *Call) literalText(i int) (string, bool) {
	arg := call.Args[i]
	if arg.Const == nil || arg.Type.Kind != types.KindString || arg.Const.IsNull(0) {
		return "", false
	}
	return strings.Clone(arg.Const.Str(0)), true
}
