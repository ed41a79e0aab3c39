package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// optimize makes a bound plan ready to run, with exactly the given output columns. If planning is stopped
// meanwhile, the plan is right but may be very slow.
func (b *binder) optimize(root plan.Node, columns []*plan.Column) plan.Node {
	main := &plan.Subplan{Root: root, Columns: columns}
	b.inlineSubplans(main)
	plans := plan.DependenciesFirst(main)
	estimates := newEstimator(b.ctx)
	if !b.options.SkipRewrites {
		b.pushFiltersIntoAll(plans)
	}
	for _, s := range plans {
		if !b.options.SkipRewrites && b.stopped() == nil {
			s.Root = b.orderJoins(s.Root, estimates)
			s.Root = rewriteAll(s.Root, pushLimit)
			s.Root = rewriteAll(s.Root, caseToFilter)
		}
		plan.Walk(s.Root, func(n plan.Node) {
			if join, ok := n.(*plan.Join); ok && b.stopped() == nil {
				chooseJoinMethod(join, estimates)
			}
		})
	}
	pruneColumns(plans)
	for _, s := range plans {
		if !b.options.SkipRewrites && b.stopped() == nil {
			b.narrowScans(s)
		}
	}
	if slices.Equal(main.Root.Output(), columns) {
		return main.Root
	}
	return &plan.Project{Input: main.Root, Columns: columns, Exprs: plan.Exprs(columns)}
}

// rewriteAll applies a rule to every node, inputs first.
func rewriteAll(n plan.Node, rule func(plan.Node) plan.Node) plan.Node {
	for _, input := range plan.Inputs(n) {
		*input = rewriteAll(*input, rule)
	}
	return rule(n)
}

// pushLimit tells a sort under a limit how many rows are wanted. Projections between them keep the
// number and order of rows; a filter would not. A limit over the one row of an aggregate is dropped.
func pushLimit(n plan.Node) plan.Node {
	limit, ok := n.(*plan.Limit)
	if !ok || limit.Count == plan.NoLimit || limit.Count+limit.Offset < 0 {
		return n
	}
	input := limit.Input
	for p, ok := input.(*plan.Project); ok; p, ok = input.(*plan.Project) {
		input = p.Input
	}
	switch input := input.(type) {
	case *plan.Sort:
		if wanted := limit.Count + limit.Offset; input.Limit == plan.NoLimit || wanted < input.Limit {
			input.Limit = wanted
		}
	case *plan.Aggregate:
		if len(input.Keys) > 0 || limit.Count == 0 {
			return n
		}
	default:
		return n
	}
	if limit.Offset > 0 {
		return n
	}
	return limit.Input
}

// caseToFilter turns sum(CASE WHEN c THEN x END) into sum(x) FILTER (WHERE c), which never makes the
// NULLs. It is not sound for an aggregate that heeds them, as first does.
func caseToFilter(n plan.Node) plan.Node {
	aggregate, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	for i, call := range aggregate.Calls {
		if len(call.Args) != 1 || call.Filter != nil || !slices.Contains([]string{"sum", "count", "avg", "min", "max"}, call.Fn.Name) {
			continue
		}
		if c, ok := call.Args[0].(*plan.Case); ok && len(c.Args) == 3 && isNullConst(c.Args[2]) && !plan.IsVolatile(c) {
			aggregate.Calls[i].Filter, aggregate.Calls[i].Args = c.Args[0], []plan.Expr{c.Args[1]}
		}
	}
	return n
}
