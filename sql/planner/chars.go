package planner

import (
	"slices"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// padChars pads the operands of a comparison to one length if any is a CHAR column, whose values are padded.
func (b *binder) padChars(args []plan.Expr) {
	lengthOf := func(e plan.Expr) int {
		if c, ok := e.(*plan.Const); ok && isString(c) && !c.Value.IsNull(0) {
			return utf8.RuneCount(c.Value.Bytes(0))
		}
		return charLength(e)
	}
	if !slices.ContainsFunc(args[:min(2, len(args))], func(e plan.Expr) bool { return charLength(e) > 0 }) {
		return
	}
	longest := 0
	for _, arg := range args {
		if charLength(arg) == 0 && !(isConst(arg) && (isString(arg) || isNullConst(arg))) {
			return
		}
		longest = max(longest, lengthOf(arg))
	}
	for i, arg := range args {
		if isString(arg) && lengthOf(arg) < longest {
			args[i] = must(b.call("rpad", arg, &plan.Const{Value: vector.Of(types.Int, int32(longest))}, stringConst(" ")))
		}
	}
}

// equals binds x = y.
func (b *binder) equals(x, y plan.Expr) (plan.Expr, error) {
	args := []plan.Expr{x, y}
	b.padChars(args)
	return b.call("=", args...)
}

// charLength is the n of a column or field that is declared CHAR(n), or 0.
func charLength(e plan.Expr) int {
	if t := declaredType(e); t != nil && t.Padded {
		return t.Length
	}
	return 0
}

func declaredType(e plan.Expr) *types.Type {
	switch e := e.(type) {
	case *plan.Column:
		return e.Declared
	case *plan.Field:
		if t := declaredType(e.Struct); t != nil {
			return t.Fields[e.Index].Type
		}
	}
	return nil
}
