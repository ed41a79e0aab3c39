package function

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

// CommonType returns the type that holds the values of both a and b, as CASE and UNION need.
func CommonType(env *Env, a, b *types.Type) (*types.Type, bool) {
	t := widerType(env, a.Unbounded(), b.Unbounded(), false)
	return t, t != nil
}

// widerType returns nil if there is no common type. Comparisons match struct fields byPosition alone.
func widerType(env *Env, a, b *types.Type, byPosition bool) *types.Type {
	switch {
	case a.Equal(b) || b.Kind == types.KindNull:
		return a
	case a.Kind == types.KindNull:
		return b
	case a.IsNumeric() && b.IsNumeric():
		return widerNumber(env, a, b)
	case a.IsDatetime() && b.IsDatetime():
		if a.Kind == types.KindTimestamp || b.Kind == types.KindTimestamp {
			return types.Timestamp
		}
		return types.TimestampNTZ
	case a.Kind == types.KindString:
		return promoteString(env, b)
	case b.Kind == types.KindString:
		return promoteString(env, a)
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return nil
	case a.IsInterval():
		return types.IntervalOf(min(a.From, b.From), max(a.To, b.To))
	}
	fields := slices.Clone(a.Fields)
	for i, other := range b.Fields {
		f := &fields[i]
		f.Type, f.NotNull = widerType(env, f.Type, other.Type, byPosition), f.NotNull && other.NotNull
		if f.Type == nil || !byPosition && !strings.EqualFold(f.Name, other.Name) {
			return nil
		}
	}
	return &types.Type{Kind: a.Kind, Fields: fields}
}

func widerNumber(env *Env, a, b *types.Type) *types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.IsOID() && b.IsOID():
		return types.OID
	case b.IsOID():
		return types.BigInt
	case b.Kind == types.KindDecimal && !a.IsFloating():
		a = asDecimal(a)
		whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
		scale := min(max(a.Scale, b.Scale), types.MaxPrecision-whole)
		return types.Decimal(whole+scale, scale)
	case b.Kind == types.KindDecimal || b.Kind == types.KindFloat && env.ANSI:
		return types.Double
	}
	return b
}

// promoteString is the common type of STRING and another.
func promoteString(env *Env, other *types.Type) *types.Type {
	switch {
	case other.Kind == types.KindArray && env.ANSI && !env.Spark:
		return other
	case other.IsNested() || other.IsInterval():
		return nil
	case !env.ANSI && (other.Kind == types.KindBoolean || other.Kind == types.KindBinary):
		return nil
	case !env.ANSI:
		return types.String
	case other.IsInteger():
		return types.BigInt
	case other.IsNumeric():
		return types.Double
	}
	return other
}

// asDecimal is the decimal type that stands for a numeric type.
func asDecimal(t *types.Type) *types.Type {
	switch t.Kind {
	case types.KindTinyInt:
		return types.Decimal(3, 0)
	case types.KindSmallInt:
		return types.Decimal(5, 0)
	case types.KindInt:
		return types.Decimal(10, 0)
	case types.KindBigInt:
		return types.Decimal(20, 0)
	case types.KindFloat:
		return types.Decimal(14, 7)
	case types.KindDouble:
		return types.Decimal(30, 15)
	}
	return t
}

// operandTypes are the types of an operator's two arguments, where an integer literal beside a
// decimal counts as a decimal of just its digits.
func (call *Call) operandTypes() (left, right *types.Type) {
	beside := func(arg, other Arg) *types.Type {
		if other.Type.Kind != types.KindDecimal || !arg.Type.IsInteger() || arg.Type.Kind == types.KindTinyInt ||
			arg.Const == nil || arg.Folded || arg.Const.IsNull(0) {
			return arg.Type
		}
		return types.Decimal(decimal.Digits(vector.Widen(arg.Const.Int(0))), 0)
	}
	return beside(call.Args[0], call.Args[1]), beside(call.Args[1], call.Args[0])
}

// differentOperands reports that an operator's two arguments have no common type.
func (call *Call) differentOperands() error {
	return call.mismatch("BINARY_OP_DIFF_TYPES", "the operands have the incompatible types %s and %s",
		call.Args[0].Type.SQL(), call.Args[1].Type.SQL())
}

// wrongOperands reports that an operator is not defined for the common type of its arguments.
func (call *Call) wrongOperands(want string, got *types.Type) error {
	return call.mismatch("BINARY_OP_WRONG_TYPE", "the operands must be %s, but they are %s", want, got.SQL())
}

// unifyArgs is the common type of all the arguments.
func (call *Call) unifyArgs(byPosition bool) (*types.Type, error) {
	t := types.Null
	for _, arg := range call.Args {
		wider := widerType(call.Env, t, arg.Type, byPosition)
		if wider == nil {
			return nil, call.mismatch("DATA_DIFF_TYPES", "the arguments have the incompatible types %s and %s", t.SQL(), arg.Type.SQL())
		}
		t = wider
	}
	return t, nil
}

func (call *Call) checkOrderable(t *types.Type) error {
	if t.Orderable() {
		return nil
	}
	return call.mismatch("INVALID_ORDERING_TYPE", "values of the type %s cannot be compared", t.SQL())
}

// keepsOrder reports whether a widening cast keeps distinct values distinct and in order.
func keepsOrder(from, to *types.Type) bool {
	const doubleDigits = 15
	switch {
	case from.IsNumeric() && to.Kind == types.KindDouble:
		return from.IsFloating() || asDecimal(from).Precision <= doubleDigits
	case from.IsNumeric() && to.Kind == types.KindDecimal:
		return to.Scale >= from.Scale
	}
	return from.IsInteger() && to.IsInteger() || from.Kind == types.KindDate && to.IsDatetime() || from.IsInterval() && from.Kind == to.Kind
}

// comparedAs returns the type of column if comparing the constants with it in that type gives the
// answers that the type common would, so that the column needs no cast. Otherwise it returns common.
func comparedAs(env *Env, common *types.Type, column Arg, constants ...Arg) *types.Type {
	if column.Const != nil || column.Type.Equal(common) || !keepsOrder(column.Type, common) {
		return common
	}
	for _, arg := range constants {
		if arg.Const == nil || !arg.Const.IsNull(0) && !convertsExactly(env, arg.Const, column.Type, common) ||
			arg.Type.Kind != types.KindNull && arg.Const.IsNull(0) {
			return common
		}
	}
	return column.Type
}

func convertsExactly(env *Env, v *vector.Vector, to, common *types.Type) bool {
	want, err := castValue(env, v, common, CastTry)
	if err != nil || want.IsNull(0) {
		return false
	}
	got, err := castValue(env, v, to, CastTry)
	if err == nil {
		got, err = castValue(env, got, common, CastTry)
	}
	return err == nil && vector.Compare(got, 0, want, 0) == 0
}

// sharedType returns the one type that can hold all those in list, which is VOID if it is empty.
func (call *Call) sharedType(list []*types.Type) (*types.Type, error) {
	shared := types.Null
	for _, t := range list {
		wider, ok := CommonType(call.Env, shared, t)
		if !ok {
			return nil, call.mismatch("DATA_DIFF_TYPES", "%s and %s have no type in common", shared.SQL(), t.SQL())
		}
		shared = wider
	}
	return shared, nil
}
