package planner

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// TableRef computes the name, and the version or time, in a reference to a table outside any query.
func TableRef(ctx context.Context, opts Options, t *ast.TableRef) (ref Ref, err error) {
	b := newBinder(ctx, opts)
	if ref.Name, err = b.tableName(t.Name); err == nil {
		err = b.travel(t, &ref)
	}
	return ref, err
}

// travel gives ref the version or the time that t asks for.
func (b *binder) travel(t *ast.TableRef, ref *Ref) (err error) {
	if ref.Version, err = b.travelPoint(t.Version, types.BigInt, "VERSION AS OF"); err == nil {
		ref.Timestamp, err = b.travelPoint(t.Timestamp, types.Timestamp, "TIMESTAMP AS OF")
	}
	return err
}

// travelPoint computes a version or a time. It is nil if there is none, or while a parameter is unknown.
func (b *binder) travelPoint(e ast.Expr, t *types.Type, clause string) (*int64, error) {
	if e == nil {
		return nil, nil
	}
	value, err := b.constantAs(e, t, clause)
	if sqlerr.HasClass(err, "NON_FOLDABLE_ARGUMENT") && b.options.Run != nil && b.params == nil {
		value, err = b.queriedPoint(e, t, clause)
	}
	if err != nil || value == nil {
		return nil, sqlerr.Locate(err, e.Position())
	}
	return new(value.Int(0)), nil
}

// queriedPoint runs the subqueries of e now, since the table's columns depend on their answer.
func (b *binder) queriedPoint(e ast.Expr, t *types.Type, clause string) (*vector.Vector, error) {
	at := ast.Pos(e.Position())
	r, err := b.query(&ast.Query{Pos: at, Body: &ast.Select{Pos: at, Items: []ast.SelectItem{{X: e}}}}, nil)
	if err != nil || len(b.options.Params) < len(b.paramTypes) || slices.Contains(b.options.Params, nil) {
		return nil, err
	}
	// Planning this query would rewrite a plan that the rest of the statement shares.
	if b.ctes != nil && usesSharedPlan(r.node) {
		return nil, sqlerr.Unsupported("A common table expression in %s", clause)
	}
	query, err := b.finish(r)
	if err != nil {
		return nil, err
	}
	row, err := b.options.Run(b.ctx, query)
	if err != nil {
		return nil, err
	}
	if row[0].IsNull(0) {
		return nil, sqlerr.New(sqlerr.NullNotAllowed, "DATATYPE_MISMATCH.UNEXPECTED_NULL", "NULL is not allowed in %s.", clause)
	}
	point, err := b.cast(&plan.Const{Value: row[0]}, t, function.CastExplicit)
	if err != nil {
		return nil, err
	}
	return b.evaluate(point)
}

func usesSharedPlan(root plan.Node) (found bool) {
	plan.WalkAll(root, func(n plan.Node) {
		_, shared := n.(*plan.Shared)
		found = found || shared
	})
	return found
}
