package planner

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// Row binds expressions over the columns of a table. They can use only built-in functions.
type Row struct {
	// Columns has one for each of the table's fields.
	Columns []*plan.Column

	binder *binder
	fields []types.Field
	table  *relation
}

// NewRow returns the row of a table with those fields.
func NewRow(ctx context.Context, env *function.Env, fields []types.Field) *Row {
	table := rowOf(fields)
	return &Row{Columns: table.columns(), binder: newBinder(ctx, Options{Env: env, Catalog: noCatalog{}}), fields: fields, table: table}
}

// Written binds an expression of the statement, in its dialect.
func (r *Row) Written(x ast.Expr, what string) (plan.Expr, error) {
	return r.binder.overRow(x, r.table, what)
}

// Logged binds an expression from the table's log.
func (r *Row) Logged(text, what string) (plan.Expr, error) {
	return r.binder.forLog().logged(text, r.table, what)
}

// Agrees returns the condition that a generated column holds what its expression gives.
func (r *Row) Agrees(column int) (plan.Expr, error) {
	value, err := r.binder.generatedValue(r.fields[column], r.fields, plan.Exprs(r.Columns))
	if err != nil {
		return nil, err
	}
	args := []plan.Expr{r.Columns[column], value}
	if !value.DataType().Orderable() {
		for i, arg := range args {
			if args[i], err = r.binder.cast(arg, types.String, function.CastExplicit); err != nil {
				return nil, err
			}
		}
	}
	return r.binder.call("<=>", args...)
}

// Uses returns the paths of the columns, or of the fields in their structs, that e reads.
func Uses(e plan.Expr) (paths [][]string) {
	plan.Rewrite(e, func(e plan.Expr) plan.Expr {
		path := fieldPath(e)
		if path == nil {
			return nil
		}
		if !slices.ContainsFunc(paths, func(p []string) bool { return slices.Equal(p, path) }) {
			paths = append(paths, path)
		}
		return e
	})
	return paths
}

func fieldPath(e plan.Expr) []string {
	switch e := e.(type) {
	case *plan.Column:
		return []string{e.Name}
	case *plan.Field:
		if parent := fieldPath(e.Struct); parent != nil {
			return append(parent, e.Struct.DataType().Fields[e.Index].Name)
		}
	}
	return nil
}
