package planner

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// rowsOf names the columns of a finished plan.
func rowsOf(q *plan.Query) *relation {
	r := &relation{node: q.Root}
	for i, c := range q.Root.Output() {
		r.attrs = append(r.attrs, attribute{name: q.Fields[i].Name, column: c})
	}
	return r
}

// Store is Insert BY NAME for rows that are planned already. It takes q over.
func Store(ctx context.Context, opts Options, q *plan.Query, target []types.Field) (*plan.Query, error) {
	b, source, given := newBinder(ctx, opts), rowsOf(q), make([]plan.Expr, len(target))
	filled, err := columnsByName(source, target, given)
	if err != nil {
		return nil, err
	}
	for i, c := range source.columns() {
		given[filled[i]] = c
	}
	row, err := b.completeRow(given, target, rowRules{byName: true, evolving: true})
	if err != nil {
		return nil, err
	}
	p := &plan.Project{Input: q.Root, Exprs: row}
	stored := &plan.Query{Root: p}
	for i, f := range target {
		p.Columns = append(p.Columns, &plan.Column{Name: f.Name, Type: row[i].DataType()})
		stored.Fields = append(stored.Fields, types.Field{Name: f.Name, Type: row[i].DataType()})
	}
	return stored, nil
}

// Condition binds an expression over one row of a finished plan. what names it for messages.
func Condition(ctx context.Context, opts Options, q *plan.Query, x ast.Expr, what string) (plan.Expr, error) {
	return newBinder(ctx, opts).overRow(x, rowsOf(q), what)
}
