package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

func subqueryUses(q *plan.Subquery, columns plan.ColumnSet) bool {
	return strayColumn(q, columns, nil) != nil
}

func replaceSubqueries(e plan.Expr, replace func(*plan.Subquery) plan.Expr) plan.Expr {
	return plan.Transform(e, func(e plan.Expr) plan.Expr {
		if q, ok := e.(*plan.Subquery); ok {
			return replace(q)
		}
		return e
	})
}

// unnest turns the subqueries in a node with one input into joins below it.
func (b *binder) unnest(n plan.Node) plan.Node {
	parts := plan.PartsOf(n)
	if !plan.AnyOf(parts.Values(), isSubquery) {
		return n
	}
	done := map[*plan.Subquery]plan.Expr{}
	for _, e := range parts.Exprs {
		if !hasSubquery(*e) {
			continue
		}
		*e = replaceSubqueries(*e, func(q *plan.Subquery) plan.Expr {
			if done[q] == nil {
				*parts.Inputs[0], done[q] = b.attach(*parts.Inputs[0], q)
			}
			return done[q]
		})
	}
	return n
}

// where filters input. EXISTS and IN that stand as whole conditions become semi and anti joins.
func (b *binder) where(input plan.Node, conds []plan.Expr) plan.Node {
	withSubquery, plain := split(conds, hasSubquery)
	input = filter(input, plain...)
	var rest []plan.Expr
	for _, cond := range withSubquery {
		tested, kind := cond, plan.SemiJoin
		if args, ok := plan.CallOf(cond, "not"); ok {
			tested, kind = args[0], plan.AntiJoin
		}
		q, ok := tested.(*plan.Subquery)
		if !ok || q.Kind == plan.ScalarSubquery || slices.ContainsFunc(q.Tests, hasSubquery) {
			rest = append(rest, cond)
			continue
		}
		var tests []*plan.Join
		input, tests = b.existenceTests(input, q, kind == plan.AntiJoin)
		for _, join := range tests {
			join.Kind, join.Left, input = kind, input, join
		}
	}
	if rest == nil {
		return input
	}
	return b.unnest(filter(input, rest...))
}

// attach joins a subquery to input, and returns the subquery's value for each row.
func (b *binder) attach(input plan.Node, q *plan.Subquery) (plan.Node, plan.Expr) {
	if q.Kind == plan.ScalarSubquery {
		root, _ := b.copyPlan(q.Root)
		return b.attachScalar(input, root)
	}
	input, tests := b.existenceTests(input, q, true)
	var marks []plan.Expr
	for _, join := range tests {
		mark := &plan.Column{Name: "match", Type: types.Boolean}
		join.Kind, join.Mark, join.Left, input = plan.MarkJoin, mark, input, join
		marks = append(marks, mark)
	}
	if len(marks) == 1 {
		return input, marks[0]
	}
	return input, choose(marks[0], boolConst(true), or(marks[1:]...), nullConst(types.Boolean), boolConst(false))
}

// existenceTests returns joins, without their kind and left side, for EXISTS or IN. The first
// matches the rows for which it is true. If withUnknown is set, any others match the rows for
// which IN is NULL unless it is true.
func (b *binder) existenceTests(input plan.Node, q *plan.Subquery, withUnknown bool) (plan.Node, []*plan.Join) {
	root, fresh := b.copyPlan(q.Root)
	input, tests := drawOperands(input, b.substituteAll(q.Tests, fresh))
	input, root, conds := b.decorrelate(input, root)
	if !withUnknown || len(tests) == 0 {
		return input, []*plan.Join{{Right: root, Conds: slices.Concat(conds, tests)}}
	}
	// A comparison is unknown through a NULL on the right, which few rows have, or one on the left.
	var leftNull, rightNull []plan.Expr
	for _, test := range tests {
		args := plan.Operands(test)
		leftNull, rightNull = append(leftNull, must(b.call("isnull", args[0]))), append(rightNull, must(b.call("isnull", args[1])))
	}
	var unknown []plan.Expr
	if len(tests) > 1 {
		unknown = []plan.Expr{must(b.call("isnull", and(tests...)))}
	}
	columns := root.Output()
	rows := b.reusable("subquery", root, columns)
	var joins []*plan.Join
	for _, extra := range [][]plan.Expr{tests, append(conjuncts(or(rightNull...)), unknown...), append(conjuncts(or(leftNull...)), unknown...)} {
		right, renamed := rows()
		joins = append(joins, &plan.Join{Right: right, Conds: b.substituteAll(slices.Concat(conds, extra), pairs(columns, renamed))})
	}
	return input, joins
}

func (b *binder) attachScalar(input, root plan.Node) (plan.Node, plan.Expr) {
	var value plan.Expr = root.Output()[0]
	// The projections over one row that always exists can be computed above the join.
	top, lifted := root, value
	for p, ok := top.(*plan.Project); ok; p, ok = top.(*plan.Project) {
		top, lifted = p.Input, b.substitute(lifted, pairs(p.Columns, p.Exprs))
	}
	switch top := top.(type) {
	case *plan.Values:
		if isOneRow(top) {
			return input, lifted
		}
	case *plan.Aggregate:
		if len(top.Keys) > 0 {
			break
		}
		if grouped, conds, ok := b.newCorrelation(input).pullThroughAggregate(top); ok {
			return &plan.Join{Kind: plan.LeftJoin, Left: input, Right: grouped, Conds: conds}, b.substitute(lifted, b.resultsOrEmpty(top.Calls))
		}
	}
	input, root, conds := b.decorrelate(input, root)
	return &plan.Join{Kind: plan.SingleJoin, Left: input, Right: root, Conds: conds}, value
}

// resultsOrEmpty maps each call's column to an expression that also holds where an outer join found
// no group: count is 0 there, not NULL.
func (b *binder) resultsOrEmpty(calls []plan.AggregateCall) map[*plan.Column]plan.Expr {
	results := map[*plan.Column]plan.Expr{}
	for _, call := range calls {
		accumulator := call.Fn.New()
		accumulator.Grow(1)
		empty := must(constant(accumulator.Result(&function.Context{Ctx: b.ctx, Rows: 1}, 0)))
		results[call.Column] = coalesce(call.Column, empty)
	}
	return results
}
