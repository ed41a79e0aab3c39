package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

func and(args ...plan.Expr) plan.Expr { return logic(false, args) }

func or(args ...plan.Expr) plan.Expr { return logic(true, args) }

// logic builds AND or OR of boolean expressions, flattened and without its neutral operands.
func logic(isOr bool, args []plan.Expr) plan.Expr {
	var flat []plan.Expr
	for _, arg := range args {
		inner, nested := arg.(*plan.Logic)
		switch {
		case isBool(arg, isOr):
			return boolConst(isOr)
		case nested && inner.Or == isOr:
			flat = append(flat, inner.Args...)
		case !isBool(arg, !isOr):
			flat = append(flat, arg)
		}
	}
	switch {
	case len(flat) == 0:
		return boolConst(!isOr)
	case len(flat) == 1 || !slices.ContainsFunc(flat, func(e plan.Expr) bool { return !isNullConst(e) }):
		return flat[0]
	}
	return &plan.Logic{Or: isOr, Args: flat}
}

// conjuncts returns the operands of AND, or e alone.
func conjuncts(e plan.Expr) []plan.Expr {
	if l, ok := e.(*plan.Logic); ok && !l.Or {
		return slices.Clone(l.Args)
	}
	if isBool(e, true) {
		return nil
	}
	return []plan.Expr{e}
}

var negations = map[string]string{
	"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "isnull": "isnotnull", "isnotnull": "isnull",
}

// not negates a boolean expression, moving NOT inward so that later rules see plain comparisons.
func (b *binder) not(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Logic:
		args := make([]plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = b.not(arg)
		}
		return logic(!e.Or, args)
	case *plan.Call:
		if e.Fn.Name == "not" {
			return e.Args[0]
		}
		if negation := negations[e.Fn.Name]; negation != "" {
			return must(b.call(negation, e.Args...))
		}
	}
	return must(b.call("not", e))
}

// choose builds CASE from conditions and results in turn, and a last result, all of the right types.
func choose(args ...plan.Expr) plan.Expr {
	var open []plan.Expr
	for ; len(args) > 1 && !isBool(args[0], true); args = args[2:] {
		if !isBool(args[0], false) && !isNullConst(args[0]) {
			open = append(open, args[:2]...)
		}
	}
	last := args[min(1, len(args)-1)]
	if len(open) == 0 {
		return computed(last)
	}
	return &plan.Case{Args: append(open, last)}
}

// coalesce builds COALESCE of expressions of one type.
func coalesce(args ...plan.Expr) plan.Expr {
	open := slices.DeleteFunc(slices.Clone(args), isNullConst)
	if i := slices.IndexFunc(open, isConst); i >= 0 {
		open = open[:i+1]
	}
	switch len(open) {
	case 0:
		return args[0]
	case 1:
		return computed(open[0])
	}
	return &plan.Coalesce{Args: open}
}
