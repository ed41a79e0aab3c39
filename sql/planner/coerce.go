package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func (b *binder) castAll(args []plan.Expr, to []*types.Type) (_ []plan.Expr, err error) {
	cast := make([]plan.Expr, len(args))
	for i, arg := range args {
		if cast[i], err = b.cast(arg, to[i], function.CastImplicit); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

func (b *binder) cast(e plan.Expr, to *types.Type, mode function.CastMode) (plan.Expr, error) {
	if l, ok := e.(*plan.Lambda); ok {
		body, err := b.cast(l.Body, to, mode)
		return &plan.Lambda{Params: l.Params, Body: body}, err
	}
	if p, ok := e.(*plan.Param); ok && p.Index >= 0 && b.paramTypes[p.Index] == nil && to.Kind != types.KindNull {
		if to.IsReg() { // its value may be a name, which only a cast can look up
			b.paramTypes[p.Index] = types.String
			return b.cast(&plan.Param{Index: p.Index, Type: types.String}, to, mode)
		}
		b.paramTypes[p.Index] = to.Unbounded()
		return &plan.Param{Index: p.Index, Type: to.Unbounded()}, nil
	}
	b.infer(e, to)
	if c, ok := e.(*plan.Const); ok && mode == function.CastExplicit {
		e = &plan.Const{Value: c.Value, Folded: true}
	}
	if e.DataType().Equal(to) {
		return e, nil
	}
	fn, err := function.Cast(b.env, e.DataType(), to, mode)
	if err != nil {
		return nil, err
	}
	return b.fold(&plan.Call{Fn: fn, Args: []plan.Expr{e}}), nil
}

// commonType returns the type to which all of exprs can be cast.
func (b *binder) commonType(exprs []plan.Expr) (*types.Type, bool) {
	// Strings go last, since a string takes a type from the others.
	list := plan.Types(exprs)
	slices.SortStableFunc(list, func(x, y *types.Type) int {
		return vector.Bit(x.Kind == types.KindString) - vector.Bit(y.Kind == types.KindString)
	})
	if !b.env.ANSI {
		slices.Reverse(list)
	}
	common := list[0]
	for _, t := range list[1:] {
		var ok bool
		if common, ok = function.CommonType(b.env, common, t); !ok {
			return nil, false
		}
	}
	return common, true
}

// unify casts exprs to their common type. what names their place, for the message.
func (b *binder) unify(what string, exprs []plan.Expr) ([]plan.Expr, error) {
	common, ok := b.commonType(exprs)
	if !ok {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.DATA_DIFF_TYPES", "%s must have one type, but they are %s.", what, typeList(exprs))
	}
	return b.castAll(exprs, slices.Repeat([]*types.Type{common}, len(exprs)))
}

func typeList(exprs []plan.Expr) string {
	var names []string
	for _, e := range exprs {
		if name := e.DataType().SQL(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// condition makes e BOOLEAN, or fails with that class.
func (b *binder) condition(e plan.Expr, class, what string) (plan.Expr, error) {
	if kind := e.DataType().Kind; kind != types.KindBoolean && kind != types.KindNull && (kind != types.KindString || b.env.Spark) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, class, "%s must be BOOLEAN, but %s is %s.", what, plan.Text(e), e.DataType().SQL())
	}
	return b.cast(e, types.Boolean, function.CastImplicit)
}

// logicOperand makes an operand of AND, OR or NOT BOOLEAN. Only there does Spark read text as one.
func (b *binder) logicOperand(e plan.Expr) (plan.Expr, error) {
	if isString(e) && b.env.ANSI {
		return b.cast(e, types.Boolean, function.CastImplicit)
	}
	return b.condition(e, "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE", "An operand of AND, OR or NOT")
}
