package planner

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// Grouping is an aggregate whose groups are stored. As a table it stands for them in plans. A group
// has its keys, its number of rows, and for each call a count of the values that are not NULL and,
// unless the call is a count, their total.
type Grouping struct {
	b *binder
	// input has the keys, and then the argument of each call, which is NULL for a row that it leaves out.
	input  rowSet
	output []*plan.Column
	keys   int
	calls  []storedCall
	fields []types.Field
}

// storedCall is an aggregate call, and the one that gives its stored total, which a count lacks.
type storedCall struct {
	fn, total *function.Aggregate
	// count is the place of its count among a group's columns. The total follows it.
	count int
}

// exact reports whether a value can be taken out of the total again. An extreme forgets the other
// values, and a floating sum their low digits.
func (c storedCall) exact() bool {
	return c.total != nil && c.total.Name == "sum" && !c.total.Result.IsFloating()
}

func isExtreme(call plan.AggregateCall) bool {
	return (call.Fn.Name == "min" || call.Fn.Name == "max") && len(call.Args) == 1
}

func isMaintained(call plan.AggregateCall) bool {
	if call.Fn.Name == "sum" || call.Fn.Name == "avg" {
		t := call.Args[0].DataType()
		return len(call.Args) == 1 && (t.IsInteger() || t.IsFloating() || t.Kind == types.KindDecimal)
	}
	return call.Fn.Name == "count" || isExtreme(call)
}

func newGrouping(b *binder, n *plan.Aggregate) *Grouping {
	g := &Grouping{b: b, output: n.Output(), keys: len(n.Keys)}
	inputs, stored := slices.Clone(n.Keys), append(plan.Types(n.Keys), types.BigInt)
	for _, call := range n.Calls {
		arg, total := b.storedArgument(call)
		if call.Filter != nil {
			arg = choose(call.Filter, arg, nullConst(arg.DataType()))
		}
		inputs, g.calls = append(inputs, arg), append(g.calls, storedCall{fn: call.Fn, total: total, count: len(stored)})
		if stored = append(stored, types.BigInt); total != nil {
			stored = append(stored, total.Result)
		}
	}
	g.input = computedFrom(n.Input, inputs)
	for _, t := range stored {
		g.fields = append(g.fields, types.Field{Name: "stored", Type: t})
	}
	return g
}

// storedArgument returns the one value that a call takes from a row, and how those are totalled.
func (b *binder) storedArgument(call plan.AggregateCall) (plan.Expr, *function.Aggregate) {
	switch call.Fn.Name {
	case "count":
		var present []plan.Expr
		for _, arg := range call.Args {
			present = append(present, must(b.call("isnotnull", arg)))
		}
		return choose(and(present...), boolConst(true), nullConst(types.Boolean)), nil
	case "avg":
		arg := call.Args[0]
		if arg.DataType().Kind == types.KindBigInt {
			// Their sum may pass BIGINT though their average cannot.
			arg = must(b.cast(arg, types.Decimal(20, 0), function.CastExplicit))
		}
		return arg, b.aggregateOf("sum", arg)
	}
	return call.Args[0], call.Fn
}

// Name implements plan.Table.
func (g *Grouping) Name() string { return "stored groups" }

// Fields implements plan.Table.
func (g *Grouping) Fields() []types.Field { return g.fields }

// Rows implements plan.Table. Plans are made with another table in its place.
func (g *Grouping) Rows() float64 { return 0 }

// Stats implements plan.Table.
func (g *Grouping) Stats(context.Context, int) plan.ColumnStats { return plan.ColumnStats{} }

// Keys is the number of key columns. The number of a group's rows follows them.
func (g *Grouping) Keys() int { return g.keys }

// Layout describes what the stored columns mean, so that groups stored by another plan can be told.
func (g *Grouping) Layout() string {
	var parts []string
	for _, e := range g.input.node.(*plan.Project).Exprs {
		parts = append(parts, plan.StoredText(e))
	}
	for _, call := range g.calls {
		parts = append(parts, call.fn.Name)
	}
	for _, f := range g.fields {
		parts = append(parts, f.Type.SQL())
	}
	return strings.Join(parts, ";")
}

// results is the aggregate's own rows, made from the stored groups.
func (g *Grouping) results() plan.Node {
	stored := scan(g)
	columns := stored.columns()
	exprs := plan.Exprs(columns[:g.keys])
	for _, call := range g.calls {
		switch count := columns[call.count]; {
		case call.total == nil:
			exprs = append(exprs, count)
		case call.fn.Name == "avg":
			total := columns[call.count+1]
			exprs = append(exprs, &plan.Call{Fn: function.Average(total.Type, call.fn.Result), Args: []plan.Expr{total, count}})
		default:
			exprs = append(exprs, columns[call.count+1])
		}
	}
	return &plan.Project{Input: stored.node, Columns: slices.Clone(g.output), Exprs: exprs}
}

// Groups plans the groups to store from all of the input. If only is not nil, they are just those
// that have its keys, which are its first columns.
func (g *Grouping) Groups(changes Changes, only plan.Table) *plan.Query {
	b := g.b
	input := b.copyOf(rowSet{changes.now(g.input.node), g.input.columns})
	keys := input.columns[:g.keys]
	if only != nil && g.keys > 0 {
		wanted := scan(only)
		input.node = &plan.Join{Kind: plan.SemiJoin, Left: input.node, Right: wanted.node, Conds: b.sameValues(keys, wanted.columns())}
	}
	groups := b.groupBy(input.node, keys)
	groups.add(plan.AggregateCall{Fn: b.aggregateOf("count")})
	for i, call := range g.calls {
		arg := input.columns[g.keys+i]
		if groups.call("count", arg, nil); call.total != nil {
			groups.add(plan.AggregateCall{Fn: call.total, Args: []plan.Expr{arg}})
		}
	}
	return b.runnable(rowSet{groups.Aggregate, groups.Output()})
}

// Update plans the groups that change, or returns nil if none can. old has the stored groups and a
// last column that numbers them, an INT. After a group's new columns come its old number, or NULL,
// and a BOOLEAN that says that it has lost a value that cannot be taken out, so that Groups must compute it.
func (g *Grouping) Update(changes Changes, old plan.Table) (*plan.Query, error) {
	b := g.b
	rows, _, err := b.signedRows(g.input, changes)
	if err != nil || rows.node == nil {
		return nil, err
	}
	net, stored := g.netChanges(rows), scan(old)
	before := rowSet{stored.node, stored.columns()}
	if g.keys > 0 {
		use := b.reusable("changes", net.node, net.columns)
		touched, keys := use()
		before.node = &plan.Join{Kind: plan.SemiJoin, Left: before.node, Right: touched, Conds: b.sameValues(before.columns[:g.keys], keys)}
		net.node, net.columns = use()
	}
	return b.runnable(g.merge(unionOf(before, net))), nil
}

// netChanges totals signed rows in the columns of a group, with NULL for its number. Where a total
// is not exact, each of its values has a row of its own, so that a value that both came and went,
// as those of a rewritten file do, is gone.
func (g *Grouping) netChanges(rows rowSet) rowSet {
	b, sign := g.b, rows.columns[len(rows.columns)-1]
	keys := slices.Clone(rows.columns[:g.keys])
	for i, call := range g.calls {
		if call.total != nil && !call.exact() {
			keys = append(keys, rows.columns[g.keys+i])
		}
	}
	net := b.groupBy(rows.node, keys)
	var differs []plan.Expr
	sum := func(e, where plan.Expr) plan.Expr {
		total := net.call("sum", e, where)
		differs = append(differs, must(b.call("!=", total, must(b.cast(bigintConst(0), total.Type, function.CastExplicit)))))
		return must(b.cast(total, e.DataType(), function.CastExplicit))
	}
	count, values := sum(sign, nil), net.KeyColumns[g.keys:]
	exprs := append(plan.Exprs(net.KeyColumns[:g.keys]), count)
	for i, call := range g.calls {
		arg := rows.columns[g.keys+i]
		switch exprs = append(exprs, sum(sign, must(b.call("isnotnull", arg)))); {
		case call.total == nil:
		case call.exact():
			wide := must(b.cast(arg, call.total.Result, function.CastExplicit))
			exprs = append(exprs, sum(choose(b.isPositive(sign), wide, must(b.call("negative", wide))), nil))
		case call.total.Name == "sum":
			exprs, values = append(exprs, must(b.call("*", values[0], must(b.cast(count, types.Double, function.CastExplicit))))), values[1:]
		default:
			exprs, values = append(exprs, values[0]), values[1:]
		}
	}
	return computedFrom(filter(net.Aggregate, or(differs...)), append(exprs, nullConst(types.Int)))
}

func (b *binder) isPositive(count plan.Expr) plan.Expr {
	return must(b.call(">", count, bigintConst(0)))
}

// merge adds up stored groups and net changes.
func (g *Grouping) merge(rows rowSet) rowSet {
	b, count, number := g.b, rows.columns[g.keys], rows.columns[len(rows.columns)-1]
	isChange := must(b.call("isnull", number))
	gained, lost := b.isPositive(count), must(b.call("<", count, bigintConst(0)))
	groups := b.groupBy(rows.node, rows.columns[:g.keys])
	sumOfCounts := func(c *plan.Column) plan.Expr { return coalesce(groups.call("sum", c, nil), bigintConst(0)) }
	some := func(where plan.Expr) plan.Expr { return b.isPositive(groups.call("count", boolConst(true), where)) }
	exprs := append(plan.Exprs(groups.KeyColumns), sumOfCounts(count))
	var doubts []plan.Expr
	for _, call := range g.calls {
		values := sumOfCounts(rows.columns[call.count])
		if exprs = append(exprs, values); call.total == nil {
			continue
		}
		var total, doubt plan.Expr
		switch value, name := rows.columns[call.count+1], call.total.Name; {
		case call.exact():
			total = must(b.cast(groups.call("sum", value, nil), value.Type, function.CastExplicit))
			// Outside ANSI mode, a sum that overflowed is NULL.
			doubt = some(and(b.isPositive(rows.columns[call.count]), must(b.call("isnull", value))))
		case name == "sum":
			total, doubt = groups.call("sum", value, gained), some(and(lost, must(b.call("isnotnull", value))))
		default:
			extreme := groups.call(name, value, gained)
			same := b.sameValues([]*plan.Column{extreme, extreme}, []*plan.Column{groups.call(name, value, lost), groups.call(name, value, and(gained, isChange))})
			total, doubt = extreme, and(same[0], b.not(same[1]))
		}
		exprs = append(exprs, choose(b.isPositive(values), total, nullConst(total.DataType())))
		doubts = append(doubts, and(b.isPositive(values), doubt))
	}
	exprs = append(exprs, groups.call("max", number, nil), or(doubts...))
	return computedFrom(filter(groups.Aggregate, some(isChange)), exprs)
}
