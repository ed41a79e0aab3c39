package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// decorrelate rewrites inner, which uses columns of outer, so that it no longer does. The rows that
// inner had for a row of outer are then those that meet the returned conditions.
func (b *binder) decorrelate(outer, inner plan.Node) (newOuter, newInner plan.Node, conds []plan.Expr) {
	c := b.newCorrelation(outer)
	if pulled, conds, ok := c.pull(inner); ok {
		return outer, pulled, conds
	}
	free, all := freeColumns(inner), outer.Output()
	c.used, _ = split(all, func(column *plan.Column) bool { return free[column] })

	// The outer rows are needed twice: for the join, and for their distinct values. The copy leaves
	// the original columns for the rest of the query to go on using.
	copied, fresh := b.copyPlan(outer)
	outerRows := b.reusable("outer", copied, mapColumns(all, fresh))
	first, columns := outerRows()
	restored := project(first)
	for i, column := range all {
		restored.define(column, columns[i])
	}
	second, columns := outerRows()
	values := mapColumns(c.used, pairs(all, columns))
	c.domain = b.reusable("domain", distinct(second, values), values)

	inner, values = c.push(inner)
	return restored.node, inner, b.sameValues(c.used, values)
}

// correlation is the work of removing a plan's uses of an outer plan's columns.
type correlation struct {
	*binder
	outer plan.ColumnSet
	// used are the outer columns that the plan uses, and domain gives their distinct values.
	used   []*plan.Column
	domain func() (plan.Node, []*plan.Column)
	// recursions are those whose rows carry the outer values from round to round.
	recursions []*plan.Recursion
}

func (b *binder) newCorrelation(outer plan.Node) *correlation {
	return &correlation{binder: b, outer: plan.SetOf(outer.Output())}
}

// usesOuter reports whether the expressions of n itself use an outer column.
func (c *correlation) usesOuter(n plan.Node) bool {
	return slices.ContainsFunc(plan.PartsOf(n).Values(), c.outer.Touches)
}

func (c *correlation) isCorrelated(n plan.Node) bool {
	if previous, ok := n.(*plan.Previous); ok {
		return slices.Contains(c.recursions, previous.Recursion)
	}
	return c.usesOuter(n) || slices.ContainsFunc(plan.Inputs(n), func(input *plan.Node) bool { return c.isCorrelated(*input) })
}

// pull lifts the conditions that use outer columns out of n, if only conditions do and nothing
// stands in their way. It leaves n as it is.
func (c *correlation) pull(n plan.Node) (plan.Node, []plan.Expr, bool) {
	if !c.isCorrelated(n) {
		return n, nil, true
	}
	switch n := n.(type) {
	case *plan.Filter:
		input, conds, ok := c.pull(n.Input)
		lifted, stay := split(n.Conds, c.outer.Touches)
		return filter(input, stay...), append(conds, lifted...), ok
	case *plan.Project:
		input, conds, ok := c.pull(n.Input)
		if !ok || c.usesOuter(n) {
			break
		}
		p := project(input)
		for i, column := range n.Columns {
			p.define(column, n.Exprs[i])
		}
		needed := plan.ColumnSet{}
		needed.Add(conds...)
		passed, _ := split(input.Output(), func(column *plan.Column) bool { return needed[column] })
		return p.keep(passed...).node, conds, true
	case *plan.Join:
		return c.pullThroughJoin(n)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return c.pullThroughAggregate(n)
		}
	}
	return nil, nil, false
}

func (c *correlation) pullThroughJoin(n *plan.Join) (plan.Node, []plan.Expr, bool) {
	if n.Kind == plan.FullJoin || n.Kind != plan.InnerJoin && (c.usesOuter(n) || c.isCorrelated(n.Right)) {
		return nil, nil, false
	}
	left, leftConds, leftOK := c.pull(n.Left)
	right, rightConds, rightOK := c.pull(n.Right)
	lifted, stay := split(n.Conds, c.outer.Touches)
	join := &plan.Join{Kind: n.Kind, Left: left, Right: right, Conds: stay, Mark: n.Mark}
	return join, slices.Concat(leftConds, rightConds, lifted), leftOK && rightOK
}

// pullThroughAggregate makes the inner side of each lifted equality a grouping key. That is sound
// because one outer row then selects whole groups. It would not be for inner < outer.
func (c *correlation) pullThroughAggregate(n *plan.Aggregate) (plan.Node, []plan.Expr, bool) {
	input, conds, ok := c.pull(n.Input)
	if !ok || c.usesOuter(n) {
		return nil, nil, false
	}
	inner := plan.SetOf(input.Output())
	grouped := plan.Detach(n).(*plan.Aggregate)
	grouped.Input = input
	for i, cond := range conds {
		if !inner.Touches(cond) {
			continue
		}
		key, ok := equality(cond, inner, c.outer)
		if !ok {
			return nil, nil, false
		}
		at := slices.IndexFunc(grouped.Keys, func(other plan.Expr) bool { return plan.Equal(other, key.Left) })
		if at < 0 {
			at = len(grouped.Keys)
			grouped.Keys, grouped.KeyColumns = append(grouped.Keys, key.Left), append(grouped.KeyColumns, columnFor(key.Left, "key", inner))
		}
		conds[i] = &plan.Call{Fn: cond.(*plan.Call).Fn, Args: []plan.Expr{grouped.KeyColumns[at], key.Right}}
	}
	return grouped, conds, true
}

// push computes n once for each distinct value of the outer columns, and returns it with the
// columns that say which value each row belongs to. It works for every plan.
func (c *correlation) push(n plan.Node) (plan.Node, []*plan.Column) {
	if !c.isCorrelated(n) {
		domain, values := c.domain()
		return &plan.Join{Left: domain, Right: n}, values
	}
	switch n := n.(type) {
	case *plan.Join:
		return c.pushIntoJoin(n)
	case *plan.Union:
		values := twins(c.used)
		for i, input := range n.Inputs {
			pushed, from := c.push(input)
			n.Inputs[i], n.From[i] = pushed, append(n.From[i], from...)
		}
		n.Columns = slices.Concat(n.Columns, values)
		return n, values
	case *plan.Limit:
		return c.pushIntoLimit(n)
	case *plan.Recursive:
		return c.pushIntoRecursion(n)
	case *plan.Previous:
		values := twins(c.used)
		n.Columns = slices.Concat(n.Columns, values)
		return n, values
	}
	input := plan.Inputs(n)[0]
	var values []*plan.Column
	*input, values = c.push(*input)
	c.localize(n, values)
	switch n := n.(type) {
	case *plan.Project:
		n.Columns, n.Exprs = slices.Concat(n.Columns, values), slices.Concat(n.Exprs, plan.Exprs(values))
	case *plan.Expand:
		n.Columns = slices.Concat(n.Columns, values)
		for i, row := range n.Rows {
			n.Rows[i] = slices.Concat(row, plan.Exprs(values))
		}
	case *plan.Window:
		n.PartitionBy = slices.Concat(n.PartitionBy, plan.Exprs(values))
	case *plan.Aggregate:
		ungrouped := len(n.Keys) == 0
		n.Keys, n.KeyColumns = slices.Concat(n.Keys, plan.Exprs(values)), slices.Concat(n.KeyColumns, values)
		if ungrouped {
			return c.withEmptyGroups(n)
		}
	}
	return n, values
}

// pushIntoRecursion runs the recursions of all values at once.
func (c *correlation) pushIntoRecursion(n *plan.Recursive) (plan.Node, []*plan.Column) {
	var first, next []*plan.Column
	n.Anchor, first = c.push(n.Anchor)
	c.recursions = append(c.recursions, n.Recursion)
	n.Step, next = c.push(n.Step)
	c.recursions = c.recursions[:len(c.recursions)-1]
	values := twins(c.used)
	n.Columns, n.FromAnchor, n.FromStep = slices.Concat(n.Columns, values), slices.Concat(n.FromAnchor, first), slices.Concat(n.FromStep, next)
	return n, values
}

// localize makes the expressions of n use values in place of the outer columns.
func (c *correlation) localize(n plan.Node, values []*plan.Column) {
	replacements := pairs(c.used, values)
	for _, e := range plan.PartsOf(n).Exprs {
		*e = c.substitute(*e, replacements)
	}
}

// withEmptyGroups gives an aggregate that had no keys its one row for the values that have no rows too.
func (c *correlation) withEmptyGroups(n *plan.Aggregate) (plan.Node, []*plan.Column) {
	results := make([]*plan.Column, len(n.Calls))
	for i := range n.Calls {
		results[i], n.Calls[i].Column = n.Calls[i].Column, twin(n.Calls[i].Column)
	}
	domain, values := c.domain()
	p := project(&plan.Join{Kind: plan.LeftJoin, Left: domain, Right: n, Conds: c.sameValues(values, n.KeyColumns)}).keep(values...)
	filled := c.resultsOrEmpty(n.Calls)
	for i, call := range n.Calls {
		p.define(results[i], filled[call.Column])
	}
	return p.node, values
}

func (c *correlation) pushIntoJoin(n *plan.Join) (plan.Node, []*plan.Column) {
	var left, right []*plan.Column
	intoRight := c.isCorrelated(n.Right) || n.Kind == plan.FullJoin
	if intoRight {
		n.Right, right = c.push(n.Right)
	}
	if intoRight && n.Kind == plan.InnerJoin && !c.isCorrelated(n.Left) {
		c.localize(n, right)
		return n, right
	}
	n.Left, left = c.push(n.Left)
	c.localize(n, left)
	if intoRight {
		n.Conds = append(n.Conds, c.sameValues(left, right)...)
	}
	if n.Kind != plan.FullJoin {
		return n, left
	}
	p, values := project(n).keep(n.Output()...), twins(left)
	for i, value := range values {
		p.define(value, coalesce(left[i], right[i]))
	}
	return p.node, values
}

// pushIntoLimit numbers the rows of each value, in the order of the sort below if there is one.
func (c *correlation) pushIntoLimit(n *plan.Limit) (plan.Node, []*plan.Column) {
	input, order := n.Input, []plan.SortKey(nil)
	if sort, ok := input.(*plan.Sort); ok {
		input, order = sort.Input, sort.Keys
	}
	input, values := c.push(input)
	numbered, number := rowNumber(input, values, order)
	c.localize(numbered, values)
	position := must(c.call("-", must(c.cast(number, types.BigInt, function.CastImplicit)), bigintConst(n.Offset)))
	conds := []plan.Expr{must(c.call(">", position, bigintConst(0)))}
	if n.Count != plan.NoLimit {
		conds = append(conds, must(c.call("<=", position, bigintConst(n.Count))))
	}
	return filter(numbered, conds...), values
}

// equality takes apart a = b or a <=> b, where one operand uses left's columns and none of right's,
// and the other the reverse.
func equality(cond plan.Expr, left, right plan.ColumnSet) (plan.JoinKey, bool) {
	call, ok := cond.(*plan.Call)
	if !ok || call.Fn.Name != "=" && call.Fn.Name != "<=>" || !call.Args[0].DataType().Equal(call.Args[1].DataType()) || plan.IsVolatile(cond) {
		return plan.JoinKey{}, false
	}
	for i, l := range call.Args {
		if r := call.Args[1-i]; left.Touches(l) && !right.Touches(l) && right.Touches(r) && !left.Touches(r) {
			return plan.JoinKey{Left: l, Right: r, NullSafe: call.Fn.Name == "<=>"}, true
		}
	}
	return plan.JoinKey{}, false
}
