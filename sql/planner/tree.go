package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// mapPlan returns a copy of a plan with every expression, and if column is not nil every column, replaced.
func (b *binder) mapPlan(n plan.Node, expr func(plan.Expr) plan.Expr, column func(*plan.Column) *plan.Column) plan.Node {
	n = plan.Detach(n)
	parts := plan.PartsOf(n)
	_ = b.expand(relationBytes/4 + (len(parts.Columns)+len(parts.Exprs))*columnBytes/4) // the next check reports it
	for _, input := range parts.Inputs {
		*input = b.mapPlan(*input, expr, column)
	}
	if column != nil {
		for _, c := range parts.Columns {
			*c = column(*c)
		}
	}
	for _, e := range parts.Exprs {
		*e = expr(*e)
	}
	return n
}

// copyPlan returns a copy of n with columns of its own, and what each old column became.
func (b *binder) copyPlan(n plan.Node) (plan.Node, map[*plan.Column]plan.Expr) {
	fresh := map[*plan.Column]plan.Expr{}
	copied := b.mapPlan(n, b.substitution(fresh), func(c *plan.Column) *plan.Column {
		if fresh[c] == nil {
			fresh[c] = twin(c)
		}
		return fresh[c].(*plan.Column)
	})
	return copied, fresh
}

// twin returns a new column with the name and type of c.
func twin(c *plan.Column) *plan.Column { return new(*c) }

func twins(columns []*plan.Column) []*plan.Column {
	out := make([]*plan.Column, len(columns))
	for i, c := range columns {
		out[i] = twin(c)
	}
	return out
}

func mapColumns(columns []*plan.Column, to map[*plan.Column]plan.Expr) []*plan.Column {
	out := make([]*plan.Column, len(columns))
	for i, c := range columns {
		out[i] = to[c].(*plan.Column)
	}
	return out
}

// freeColumns returns the columns that a plan uses and does not define.
func freeColumns(n plan.Node) plan.ColumnSet {
	used, defined := plan.ColumnSet{}, plan.ColumnSet{}
	plan.Walk(n, func(n plan.Node) {
		parts := plan.PartsOf(n)
		for _, c := range parts.Columns {
			defined[*c] = true
		}
		used.Add(parts.Values()...)
	})
	for c := range defined {
		delete(used, c)
	}
	return used
}

// columnFor returns e if it is one of the available columns, and otherwise a new column for it.
func columnFor(e plan.Expr, name string, available plan.ColumnSet) *plan.Column {
	if c, ok := e.(*plan.Column); ok && available[c] {
		return c
	}
	if name == "" {
		name = "expr"
	}
	return &plan.Column{Name: name, Type: e.DataType()}
}

// projection builds a Project a column at a time.
type projection struct {
	node      *plan.Project
	available plan.ColumnSet
	passed    plan.ColumnSet
}

func project(input plan.Node) *projection {
	return &projection{node: &plan.Project{Input: input}, available: plan.SetOf(input.Output()), passed: plan.ColumnSet{}}
}

// add returns the column that will hold e.
func (p *projection) add(e plan.Expr, name string) *plan.Column {
	c := columnFor(e, name, p.available)
	p.define(c, e)
	return c
}

func (p *projection) define(c *plan.Column, e plan.Expr) {
	if !p.passed[c] {
		p.passed[c] = true
		p.node.Columns, p.node.Exprs = append(p.node.Columns, c), append(p.node.Exprs, e)
	}
}

// keep passes columns of the input through.
func (p *projection) keep(columns ...*plan.Column) *projection {
	for _, c := range columns {
		p.define(c, c)
	}
	return p
}

func filter(input plan.Node, conds ...plan.Expr) plan.Node {
	if len(conds) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conds: conds}
}

// distinct removes duplicates of the given columns, and drops the others.
func distinct(input plan.Node, columns []*plan.Column) plan.Node {
	if len(columns) == 0 {
		return &plan.Limit{Input: input, Count: 1}
	}
	columns = project(input).keep(columns...).node.Columns
	return &plan.Aggregate{Input: input, Keys: plan.Exprs(columns), KeyColumns: columns}
}

// noRows is an empty plan with the given columns.
func noRows(columns []*plan.Column) plan.Node {
	rows := &vector.Batch{}
	for _, c := range columns {
		rows.Cols = append(rows.Cols, vector.NewBuilder(nil, c.Type, 0).Vector())
	}
	return &plan.Values{Columns: slices.Clone(columns), Rows: rows}
}

// reusable returns a function that gives the rows of n any number of times, each time in columns
// of its own. They are computed once, unless they depend on an outer query.
func (b *binder) reusable(name string, n plan.Node, columns []*plan.Column) func() (plan.Node, []*plan.Column) {
	if len(freeColumns(n)) > 0 {
		copies := 0
		return func() (plan.Node, []*plan.Column) {
			if copies++; copies == 2 && b.halted == nil && anyNode(n, isVolatileNode) {
				// Each copy would draw other values.
				b.halted = sqlerr.Unsupported("Reading twice the rows of a correlated subquery that calls a function such as rand()").
					WithHint("Call the function in the outer query.")
			}
			copied, fresh := b.copyPlan(n)
			return copied, mapColumns(columns, fresh)
		}
	}
	subplan := &plan.Subplan{Name: name, Root: n, Columns: project(n).keep(columns...).node.Columns}
	return func() (plan.Node, []*plan.Column) {
		shared := &plan.Shared{Subplan: subplan, Columns: twins(subplan.Columns), From: slices.Clone(subplan.Columns)}
		return shared, mapColumns(columns, pairs(shared.From, shared.Columns))
	}
}

// rowNumber numbers the rows of each partition from 1.
func rowNumber(input plan.Node, partition []*plan.Column, order []plan.SortKey) (plan.Node, *plan.Column) {
	number := &plan.Column{Name: "row_number", Type: types.Int}
	return &plan.Window{Input: input, PartitionBy: plan.Exprs(partition), OrderBy: order,
		Calls: []plan.WindowCall{{Column: number, Name: plan.RowNumber}}}, number
}

// split returns the items for which test is true, and the others.
func split[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// anyNode reports whether test is true for a node of a plan, not counting its subplans.
func anyNode(root plan.Node, test func(plan.Node) bool) (found bool) {
	plan.Walk(root, func(n plan.Node) { found = found || test(n) })
	return found
}

func isVolatileNode(n plan.Node) bool { return plan.AnyVolatile(plan.PartsOf(n).Values()) }
