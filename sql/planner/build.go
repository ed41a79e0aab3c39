package planner

import (
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func stringConst(s string) *plan.Const { return &plan.Const{Value: vector.OfStrings(types.String, s)} }

func boolConst(x bool) *plan.Const { return &plan.Const{Value: vector.Of(types.Boolean, x)} }

func bigintConst(x int64) *plan.Const { return &plan.Const{Value: vector.Of(types.BigInt, x)} }

func nullConst(t *types.Type) *plan.Const { return &plan.Const{Value: vector.Nulls(t, 1)} }

func isNullConst(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && c.Value.IsNull(0)
}

// isBool reports whether e is that boolean constant.
func isBool(e plan.Expr, want bool) bool {
	c, ok := e.(*plan.Const)
	return ok && !c.Value.IsNull(0) && vector.At[bool](c.Value, 0) == want
}

func argOf(e plan.Expr, name string) function.Arg {
	arg := function.Arg{Type: e.DataType(), Name: name}
	if c, ok := e.(*plan.Const); ok {
		arg.Const, arg.Folded = c.Value, c.Folded
	} else if p, ok := e.(*plan.Param); ok {
		arg.Pending = p.Index >= 0
	}
	return arg
}

// call binds a built-in function or operator.
func (b *binder) call(name string, args ...plan.Expr) (plan.Expr, error) {
	c := &function.Call{Env: b.env, Name: name, Args: make([]function.Arg, len(args))}
	for i, arg := range args {
		c.Args[i] = argOf(arg, "")
	}
	return b.bindCall(c, args)
}

func (b *binder) bindCall(c *function.Call, args []plan.Expr) (plan.Expr, error) {
	fn, err := function.Bind(c)
	if err != nil {
		return nil, err
	}
	if fn.Reads < 0 {
		args = nil
	} else if args, err = b.castAll(args, fn.Params); err != nil {
		return nil, err
	}
	return b.fold(&plan.Call{Fn: fn, Args: args}), nil
}

// aggregateOf binds an aggregate that the planner itself calls, with arguments that need no cast.
func (b *binder) aggregateOf(name string, args ...plan.Expr) *function.Aggregate {
	c := &function.Call{Env: b.env, Name: name}
	for _, arg := range args {
		c.Args = append(c.Args, argOf(arg, ""))
	}
	fn, err := function.BindAggregate(c)
	if err != nil {
		panic(err)
	}
	return fn
}

// must is for calls that the planner makes with types it knows to be right.
func must(e plan.Expr, err error) plan.Expr {
	if err != nil {
		panic(err)
	}
	return e
}

func isConst(e plan.Expr) bool {
	_, ok := e.(*plan.Const)
	return ok
}

// computed marks a constant as the result of an expression.
func computed(e plan.Expr) plan.Expr {
	if c, ok := e.(*plan.Const); ok {
		return &plan.Const{Value: c.Value, Folded: true}
	}
	return e
}
