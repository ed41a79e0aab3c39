package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (s *scope) lambda(e *ast.Lambda, bound func(*plan.Lambda)) *function.Lambda {
	return &function.Lambda{Arity: len(e.Params), Bind: func(params ...*types.Type) (_ *types.Type, err error) {
		inner, l := *s, &plan.Lambda{}
		for i, name := range e.Params {
			if slices.ContainsFunc(e.Params[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
				return nil, sqlerr.New(sqlerr.DuplicateAlias, "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", "The lambda function has two parameters %s.", types.Quote(name))
			}
			l.Params = append(l.Params, &plan.Variable{Name: name, Type: params[i]})
		}
		inner.variables = slices.Concat(l.Params, s.variables)
		if l.Body, err = inner.expr(e.Body); err != nil {
			return nil, err
		}
		if plan.Any(l.Body, func(e plan.Expr) bool { return isSubquery(e) && usesVariable(e) }) {
			return nil, errVariableInSubquery
		}
		bound(l)
		return l.DataType(), nil
	}}
}

// usesVariable reports whether exprs use a parameter of a lambda around them.
func usesVariable(exprs ...plan.Expr) bool {
	declared := map[*plan.Variable]bool{}
	return plan.AnyOf(exprs, func(e plan.Expr) bool {
		if l, ok := e.(*plan.Lambda); ok {
			for _, param := range l.Params {
				declared[param] = true
			}
		}
		v, ok := e.(*plan.Variable)
		return ok && !declared[v]
	})
}

var errVariableInSubquery = sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
	"A subquery can't use the parameter of a lambda function.")

// outsideLambda is the error for what is computed once for each row, and so before any lambda is called.
func outsideLambda(what string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT", "%s can't use the parameter of a lambda function.", what)
}
