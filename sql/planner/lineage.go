package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// SourceColumn is a column of a table that a plan scans.
type SourceColumn struct {
	Table, Column string
}

// Lineage returns, for each of some columns of a plan, the scanned columns from which its value is
// computed. Those that only choose rows, as in WHERE and ON, are not among them, and nor is
// anything that reaches a value only through the column ignored, which may be nil.
func Lineage(root plan.Node, columns []*plan.Column, ignored *plan.Column) [][]SourceColumn {
	t := tracer{made: map[*plan.Column][]plan.Expr{}, scanned: map[*plan.Column]SourceColumn{}, recursions: map[*plan.Recursion]*plan.Recursive{}}
	plan.WalkAll(root, t.define)
	sources := make([][]SourceColumn, len(columns))
	for i := 0; len(t.scanned) > 0 && i < len(columns); i++ {
		sources[i] = t.trace(columns[i], plan.ColumnSet{ignored: true}, nil)
	}
	return sources
}

// tracer knows what each column of a plan is made of.
type tracer struct {
	made       map[*plan.Column][]plan.Expr
	scanned    map[*plan.Column]SourceColumn
	recursions map[*plan.Recursion]*plan.Recursive
}

func (t tracer) define(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		for i, c := range n.Columns {
			if n.Ordinals[i] >= plan.MetadataOrdinal {
				t.scanned[c] = SourceColumn{n.Table.Name(), n.Field(i).Name}
			}
		}
	case *plan.Shared:
		t.pair(n.Columns, plan.Exprs(n.From))
	case *plan.Project:
		t.pair(n.Columns, n.Exprs)
	case *plan.Expand:
		for _, row := range n.Rows {
			t.pair(n.Columns, row)
		}
	case *plan.Generate:
		t.pair(n.Columns, slices.Repeat([]plan.Expr{n.Array}, len(n.Columns)))
	case *plan.Union:
		for _, from := range n.From {
			t.pair(n.Columns, plan.Exprs(from))
		}
	case *plan.Recursive:
		t.recursions[n.Recursion] = n
		t.pair(n.Columns, plan.Exprs(n.FromAnchor))
		t.pair(n.Columns, plan.Exprs(n.FromStep))
	case *plan.Previous:
		if r := t.recursions[n.Recursion]; r != nil {
			t.pair(n.Columns, plan.Exprs(r.Columns))
		}
	case *plan.Join:
		t.defineMark(n)
	case *plan.Aggregate:
		t.pair(n.KeyColumns, n.Keys)
		for _, call := range n.Calls {
			t.add(call.Column, call.Args...)
			t.add(call.Column, call.Filter)
		}
	case *plan.Window:
		for _, call := range n.Calls {
			t.add(call.Column, slices.Concat(call.Args, n.PartitionBy)...)
			t.add(call.Column, call.Filter)
			for _, key := range n.OrderBy {
				t.add(call.Column, key.Expr)
			}
		}
	}
}

// defineMark takes the value of EXISTS or IN to be made of what it compares.
func (t tracer) defineMark(n *plan.Join) {
	if n.Mark == nil {
		return
	}
	t.add(n.Mark, n.Conds...)
	for _, key := range n.Keys {
		t.add(n.Mark, key.Left, key.Right)
	}
}

func (t tracer) pair(columns []*plan.Column, exprs []plan.Expr) {
	for i, c := range columns {
		t.add(c, exprs[i])
	}
}

func (t tracer) add(c *plan.Column, exprs ...plan.Expr) {
	for _, e := range exprs {
		if e != nil {
			t.made[c] = append(t.made[c], e)
		}
	}
}

func (t tracer) trace(c *plan.Column, seen plan.ColumnSet, found []SourceColumn) []SourceColumn {
	if seen[c] {
		return found
	}
	seen[c] = true
	if source, ok := t.scanned[c]; ok && !slices.Contains(found, source) {
		found = append(found, source)
	}
	for _, e := range t.made[c] {
		plan.Any(e, func(e plan.Expr) bool {
			switch e := e.(type) {
			case *plan.Column:
				found = t.trace(e, seen, found)
			case *plan.Scalar:
				found = t.trace(e.Subplan.Columns[0], seen, found)
			}
			return false
		})
	}
	return found
}
