package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// maxInlinedSize stops a condition from growing without bound as projections are substituted into it.
const maxInlinedSize = 200

// A condition is pushed through at most maxHops nodes, and one that makes it grow counts as growingHop.
// Otherwise each of n nested filters would be rewritten n times.
const (
	maxHops    = 192
	growingHop = 12
)

// pushFiltersIntoAll pushes the filters of each plan, users before what they use. A shared subplan
// need only make the rows that some use of it wants.
func (b *binder) pushFiltersIntoAll(plans []*plan.Subplan) {
	wanted := map[*plan.Subplan][]plan.Expr{}
	for _, s := range slices.Backward(plans) {
		var conds []plan.Expr
		if uses := wanted[s]; uses != nil {
			conds = conjuncts(or(uses...))
		}
		s.Root = b.pushFilters(s.Root, conds)
		filters := map[plan.Node][]plan.Expr{}
		plan.Walk(s.Root, func(n plan.Node) {
			switch n := n.(type) {
			case *plan.Filter:
				filters[n.Input] = n.Conds
			case *plan.Shared:
				cond := weaken(and(filters[n]...), plan.SetOf(n.Columns))
				wanted[n.Subplan] = append(wanted[n.Subplan], b.substitute(cond, pairs(n.Columns, n.From)))
			}
		})
	}
}

// pushFilters returns n filtered by conds, with every condition as near the scans as it can go.
// Conditions that were applied earlier stay earlier, since they may guard later ones from errors.
func (b *binder) pushFilters(n plan.Node, conds []plan.Expr) plan.Node {
	if b.stopped() != nil {
		return filter(n, conds...)
	}
	conds = simplify(conds)
	if slices.ContainsFunc(conds, isNeverTrue) {
		return noRows(n.Output())
	}
	switch n := n.(type) {
	case *plan.Scan:
		n.Filters = append(n.Filters, conds...)
		return n
	case *plan.Filter:
		return b.pushIntoFilter(n, conds)
	case *plan.Project:
		return filter(n, b.pushIntoProject(n, conds)...)
	case *plan.Aggregate:
		return filter(n, b.pushIntoAggregate(n, conds)...)
	case *plan.Window:
		return filter(n, b.pushIntoWindow(n, conds)...)
	case *plan.Generate:
		return filter(n, b.pushIntoGenerate(n, conds)...)
	case *plan.Sort:
		return b.pushIntoSort(n, conds)
	case *plan.Union:
		return b.pushIntoUnion(n, conds)
	case *plan.Join:
		return filter(n, b.pushIntoJoin(n, conds)...)
	}
	for _, input := range plan.Inputs(n) {
		*input = b.pushFilters(*input, nil)
	}
	return filter(n, conds...)
}

// pushIntoFilter makes two filters one. A volatile condition and those after it stay, since it must see
// exactly the rows that it was written over. So no condition that is being pushed is ever volatile.
func (b *binder) pushIntoFilter(n *plan.Filter, conds []plan.Expr) plan.Node {
	first := slices.IndexFunc(n.Conds, plan.IsVolatile)
	if first < 0 {
		return b.pushFilters(n.Input, slices.Concat(n.Conds, conds))
	}
	return filter(b.pushFilters(n.Input, n.Conds[:first]), slices.Concat(n.Conds[first:], conds)...)
}

// pushIntoProject tests a column's expression in place of the column. That is not sound if one is
// volatile: rand() would be drawn twice, and monotonically_increasing_id() would count other rows.
func (b *binder) pushIntoProject(n *plan.Project, conds []plan.Expr) (above []plan.Expr) {
	if plan.AnyVolatile(n.Exprs) {
		above, conds = conds, nil
	}
	return append(above, b.pushThrough(&n.Input, conds, n.Columns, n.Exprs)...)
}

// pushIntoAggregate pushes the conditions on the keys, which keep or drop whole groups. With no keys,
// one would turn "no row" into "a row for no input".
func (b *binder) pushIntoAggregate(n *plan.Aggregate, conds []plan.Expr) (above []plan.Expr) {
	if len(n.Keys) == 0 || plan.AnyVolatile(n.Keys) {
		above, conds = conds, nil
	}
	return append(above, b.pushThrough(&n.Input, conds, n.KeyColumns, n.Keys)...)
}

// pushIntoWindow pushes the conditions on the partitioning columns, which keep or drop whole partitions.
// Any other would take rows out of the frames of those that stay.
func (b *binder) pushIntoWindow(n *plan.Window, conds []plan.Expr) (above []plan.Expr) {
	keys := columnsAmong(n.PartitionBy)
	return b.pushThrough(&n.Input, conds, keys, plan.Exprs(keys))
}

// pushIntoGenerate pushes the conditions on the input's columns, which keep or drop all that a row makes.
// A volatile array must be computed for the rows that it was written over.
func (b *binder) pushIntoGenerate(n *plan.Generate, conds []plan.Expr) (above []plan.Expr) {
	passed := n.Input.Output()
	if plan.IsVolatile(n.Array) {
		passed = nil
	}
	return b.pushThrough(&n.Input, conds, passed, plan.Exprs(passed))
}

// pushIntoSort pushes every condition, as a sort keeps all rows until pushLimit has run.
func (b *binder) pushIntoSort(n *plan.Sort, conds []plan.Expr) plan.Node {
	n.Input = b.pushFilters(n.Input, conds)
	return n
}

// pushIntoUnion gives each input a copy of every condition, since each row comes from one of them.
func (b *binder) pushIntoUnion(n *plan.Union, conds []plan.Expr) plan.Node {
	for i := range n.Inputs {
		n.Inputs[i] = b.pushFilters(n.Inputs[i], b.substituteAll(conds, pairs(n.Columns, n.From[i])))
	}
	return n
}

func isNeverTrue(e plan.Expr) bool { return isBool(e, false) || isNullConst(e) }

func columnsAmong(exprs []plan.Expr) []*plan.Column {
	var columns []*plan.Column
	for _, e := range exprs {
		if c, ok := e.(*plan.Column); ok {
			columns = append(columns, c)
		}
	}
	return columns
}

// pushThrough pushes into input the conditions that use only columns, which are computed as exprs,
// and returns the others.
func (b *binder) pushThrough(input *plan.Node, conds []plan.Expr, columns []*plan.Column, exprs []plan.Expr) (above []plan.Expr) {
	var below []plan.Expr
	if len(conds) > 0 {
		known, definitions := plan.SetOf(columns), pairs(columns, exprs)
		for _, cond := range conds {
			if b.hops[cond] < maxHops && known.Covers(cond) && (above == nil || !plan.CanFail(cond)) {
				inlined := b.substitute(cond, definitions)
				if growth := size(inlined) - size(cond); growth <= maxInlinedSize {
					b.countHop(cond, inlined, growth > 0)
					below = append(below, inlined)
					continue
				}
			}
			above = append(above, cond)
		}
		below = append(below, b.substituteAll(impliedFor(known, above), definitions)...)
	}
	*input = b.pushFilters(*input, below)
	return above
}

func (b *binder) countHop(cond, pushed plan.Expr, grew bool) {
	if b.hops == nil {
		b.hops = map[plan.Expr]int{}
	}
	if b.hops[pushed] = b.hops[cond] + 1; grew {
		b.hops[pushed] += growingHop - 1
	}
}

func size(e plan.Expr) (n int) {
	plan.Any(e, func(plan.Expr) bool {
		n++
		return false
	})
	return n
}
