package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// A draw is a volatile call, such as rand(). It has one value for each row only within one node of a plan.

// drawOnce computes on top of node the volatile calls of the select list that users reach through an
// alias, and makes every clause read that result. Each would otherwise draw a value of its own.
func (b *binder) drawOnce(node plan.Node, bound *selection, users ...plan.Expr) plan.Node {
	if !plan.AnyVolatile(users) {
		return node
	}
	used := drawsIn(users...)
	for i := range bound.outputs {
		for _, draw := range drawsIn(bound.outputs[i].expr) {
			if !slices.Contains(used, draw) {
				continue
			}
			p := project(node).keep(node.Output()...)
			column := p.add(draw, bound.outputs[i].name)
			bound.rewrite(plan.Rewriter(func(e plan.Expr) plan.Expr {
				if e == draw {
					return column
				}
				return nil
			}))
			node = b.unnest(p.node)
		}
	}
	return node
}

// drawsIn returns the outermost calls that are volatile themselves, or by their lambdas.
func drawsIn(exprs ...plan.Expr) (draws []plan.Expr) {
	isVolatileLambda := func(e plan.Expr) bool {
		_, ok := e.(*plan.Lambda)
		return ok && plan.IsVolatile(e)
	}
	visit := plan.Rewriter(func(e plan.Expr) plan.Expr {
		if call, ok := e.(*plan.Call); ok && (call.Fn.Volatile || slices.ContainsFunc(call.Args, isVolatileLambda)) {
			draws = append(draws, e)
			return e
		}
		return nil
	})
	for _, e := range exprs {
		visit(e)
	}
	return draws
}

// rewrite changes the expressions of every clause.
func (s *selection) rewrite(change func(plan.Expr) plan.Expr) {
	places := []*plan.Expr{&s.having, &s.qualify}
	for i := range s.outputs {
		places = append(places, &s.outputs[i].expr)
	}
	for i := range s.order {
		places = append(places, &s.order[i].Expr)
	}
	for i := range s.distinctOn {
		places = append(places, &s.distinctOn[i])
	}
	for _, step := range s.steps {
		places = append(places, plan.PartsOf(step).Exprs...)
	}
	for _, e := range places {
		if *e != nil {
			*e = change(*e)
		}
	}
}

// checkDrawsAggregated refuses SELECT rand() AS r, max(r), whose r would be drawn both for rows and for groups.
func checkDrawsAggregated(calls []plan.AggregateCall, outputs []output) error {
	inputs := plan.PartsOf(&plan.Aggregate{Calls: calls}).Values()
	if !plan.AnyVolatile(inputs) {
		return nil
	}
	aggregated := drawsIn(inputs...)
	for _, o := range outputs {
		if plan.Any(o.expr, func(e plan.Expr) bool { return slices.Contains(aggregated, e) }) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC",
				"An aggregate function can't use %s, which stands for a call such as rand().", types.Quote(o.name)).At(o.pos)
		}
	}
	return nil
}

// drawOperands computes the volatile left operands of IN once for each row, and not for each pair of the join.
func drawOperands(input plan.Node, tests []plan.Expr) (plan.Node, []plan.Expr) {
	if !plan.AnyVolatile(tests) {
		return input, tests
	}
	p := project(input).keep(input.Output()...)
	for i, test := range tests {
		if args := plan.Operands(test); plan.IsVolatile(test) {
			tests[i] = plan.WithOperands(test, []plan.Expr{p.add(args[0], "operand"), args[1]})
		}
	}
	return p.node, tests
}

// bindRepeated binds the operand that a chain of LIKE ANY or LIKE ALL shares, so that all patterns see one draw.
// Such a chain comes first in any longer one.
func (s *scope) bindRepeated(chain []ast.Expr) error {
	if len(chain) < 2 {
		return nil
	}
	first, _ := chain[0].(*ast.Like)
	second, _ := chain[1].(*ast.Like)
	if first == nil || second == nil || first.X != second.X {
		return nil
	}
	x := first.X
	if ignoresCase(x) {
		x = x.(*ast.Collate).X
	}
	bound, err := s.expr(x)
	s.repeated = map[ast.Expr]plan.Expr{x: bound}
	return err
}
