package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// selectOf wraps expressions in a SELECT with no FROM.
func selectOf(at ast.Pos, exprs ...ast.Expr) *ast.Query {
	body := &ast.Select{Pos: at}
	for _, x := range exprs {
		body.Items = append(body.Items, ast.SelectItem{X: x})
	}
	return &ast.Query{Pos: at, Body: body}
}

// evaluate computes an expression, which may hold subqueries, into one row.
func (e *Env) evaluate(ctx context.Context, x ast.Expr) (*vector.Vector, error) {
	query, err := e.planOf(selectOf(ast.Pos(x.Position()), x))(ctx)
	if err != nil {
		return nil, err
	}
	row, err := e.onlyRow(ctx, query)
	switch {
	case err != nil:
		return nil, sqlerr.Locate(err, x.Position())
	case len(row) != 1:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_USAGE_OF_STAR_OR_REGEX", "One value is needed here, and the expression gives %d.", len(row)).At(x.Position())
	}
	return row[0], nil
}

// onlyRow runs a query that may have one row at most. With none, the values are NULL.
func (e *Env) onlyRow(ctx context.Context, query *plan.Query) ([]*vector.Vector, error) {
	row := make([]*vector.Vector, len(query.Fields))
	for i, f := range query.Fields {
		row[i] = vector.Nulls(f.Type, 1)
	}
	count := 0
	err := e.Runtime.Each(ctx, query, func(b *vector.Batch) error {
		if count += b.Len; count > 1 {
			return sqlerr.New(sqlerr.CardinalityViolation, "ROW_SUBQUERY_TOO_MANY_ROWS", "The query gave more than one row, and only one can be assigned.")
		}
		for i, column := range b.Cols {
			row[i] = column.Flat(nil).Clone()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return row, nil
}

// convert casts values explicitly, and then checks and pads them for CHAR and VARCHAR.
func convert(ctx context.Context, env *function.Env, value *vector.Vector, t *types.Type) (*vector.Vector, error) {
	for _, mode := range []function.CastMode{function.CastExplicit, function.CastStore} {
		to := t
		if mode == function.CastExplicit {
			to = t.Unbounded()
		}
		cast, err := function.Cast(env, value.Type, to, mode)
		if err != nil {
			return nil, err
		}
		if value, err = function.Apply(ctx, cast, value.Len, value); err != nil {
			return nil, err
		}
	}
	return value.Flat(nil).Retype(t.Unbounded()), nil
}

// builtinsOnly is a catalog for expressions that other engines must be able to compute.
type builtinsOnly struct{ planner.Catalog }

func (builtinsOnly) Variable(string, *planner.View) *vector.Vector { return nil }

func (builtinsOnly) Routine(context.Context, []string, *planner.View) (*planner.Routine, error) {
	return nil, nil
}

// sparkText spells an expression in Spark's syntax, for a table's log. Whether it means the same
// there is for the caller to check.
func (e *Env) sparkText(x *ast.StoredExpr) (string, error) {
	// Dollar quotes are ours in either dialect.
	if e.Function.Spark && !strings.Contains(x.Text, "$") {
		return x.Text, nil
	}
	return parser.FormatExpr(x.Expr, ast.DialectSpark)
}
