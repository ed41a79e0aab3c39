package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// rowSet is a plan and some of its columns.
type rowSet struct {
	node    plan.Node
	columns []*plan.Column
}

// as returns the rows in other columns.
func (r rowSet) as(columns []*plan.Column) rowSet {
	return rowSet{&plan.Project{Input: r.node, Columns: slices.Clone(columns), Exprs: plan.Exprs(r.columns[:len(columns)])}, columns}
}

func (r rowSet) where(cond plan.Expr) rowSet {
	return rowSet{filter(r.node, conjuncts(cond)...), r.columns}
}

// computedFrom returns the values of exprs for the rows of n, in new columns.
func computedFrom(n plan.Node, exprs []plan.Expr) rowSet {
	p := &plan.Project{Input: n, Exprs: slices.Clone(exprs)}
	for _, e := range exprs {
		p.Columns = append(p.Columns, &plan.Column{Name: "state", Type: e.DataType()})
	}
	return rowSet{p, slices.Clone(p.Columns)}
}

func unionOf(sets ...rowSet) rowSet {
	union := &plan.Union{Columns: twins(sets[0].columns)}
	for _, set := range sets {
		union.Inputs, union.From = append(union.Inputs, set.node), append(union.From, slices.Clone(set.columns))
	}
	return rowSet{union, slices.Clone(union.Columns)}
}

func (b *binder) copyOf(l rowSet) rowSet {
	node, fresh := b.copyPlan(l.node)
	return rowSet{node, mapColumns(l.columns, fresh)}
}

// runnable takes over l, which must share no node with another plan.
func (b *binder) runnable(l rowSet) *plan.Query {
	q := &plan.Query{Root: b.optimize(l.node, slices.Clone(l.columns))}
	for _, c := range l.columns {
		q.Fields = append(q.Fields, types.Field{Name: c.Name, Type: c.Type})
	}
	return q
}

// totals builds an Aggregate a call at a time.
type totals struct {
	*plan.Aggregate
	b *binder
}

func (b *binder) groupBy(input plan.Node, keys []*plan.Column) totals {
	return totals{&plan.Aggregate{Input: input, Keys: plan.Exprs(keys), KeyColumns: twins(keys)}, b}
}

// call adds an aggregate of arg, which must need no cast, over the rows that meet a condition, if it is not nil.
func (t totals) call(name string, arg, where plan.Expr) *plan.Column {
	return t.add(plan.AggregateCall{Fn: t.b.aggregateOf(name, arg), Args: []plan.Expr{arg}, Filter: where})
}

func (t totals) add(call plan.AggregateCall) *plan.Column {
	call.Column, call.Args = &plan.Column{Name: call.Fn.Name, Type: call.Fn.Result}, slices.Clone(call.Args)
	t.Calls = append(t.Calls, call)
	return call.Column
}
