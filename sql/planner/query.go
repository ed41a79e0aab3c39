package planner

import (
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// query binds a query whose expressions may also use the names of outer.
func (b *binder) query(q *ast.Query, outer *scope) (r *relation, err error) {
	if err := b.stopped(); err != nil {
		return nil, err
	}
	if b.beginsStream(q) {
		return b.streamingQuery(q)
	}
	if q.With != nil {
		if b, err = b.with(q.With, outer); err != nil {
			return nil, err
		}
	}
	body := q.Body
	for inner, ok := body.(*ast.Query); ok && inner.With == nil && inner.Windows == nil && isBare(inner) && !b.beginsStream(inner); inner, ok = body.(*ast.Query) {
		body = inner.Body
	}
	if sel, ok := body.(*ast.Select); ok {
		r, err = b.selectQuery(sel, q, outer)
	} else if r, err = b.body(body, outer); err == nil && (q.OrderBy != nil || q.SortBy != nil || q.DistributeBy != nil) {
		r, err = b.selectFrom(r, &ast.Select{Pos: q.Pos, Items: []ast.SelectItem{{X: &ast.Star{Pos: q.Pos}}}}, q, outer)
	}
	if err != nil || q.Limit == nil && q.Offset == nil {
		return r, err
	}
	limit := &plan.Limit{Input: r.node}
	if limit.Count, err = b.rowCount(q.Limit, "LIMIT", plan.NoLimit); err != nil {
		return nil, err
	}
	limit.Offset, err = b.rowCount(q.Offset, "OFFSET", 0)
	return r.with(limit), err
}

func (b *binder) body(body ast.QueryBody, outer *scope) (*relation, error) {
	return b.nestedRelation(func() (*relation, error) { return b.bindBody(body, outer) })
}

func (b *binder) bindBody(body ast.QueryBody, outer *scope) (*relation, error) {
	switch body := body.(type) {
	case *ast.Query:
		return b.query(body, outer)
	case *ast.Select:
		return b.selectQuery(body, &ast.Query{}, outer)
	case *ast.SetOp:
		return b.setOp(body, outer)
	case *ast.Values:
		return b.values(body, outer, nil)
	}
	return b.pipe(body.(*ast.Pipe), outer)
}

// rowCount evaluates the operand of LIMIT or OFFSET.
func (b *binder) rowCount(e ast.Expr, clause string, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	invalid := func(kind, why string) error {
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_LIMIT_LIKE_EXPRESSION."+kind, "The count in %s must %s.", clause, why).At(e.Position())
	}
	bound, err := b.newScope(nil, nil, clause).expr(e)
	if sqlerr.HasClass(err, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION") || err == nil && (!isClosed(bound) || plan.IsVolatile(bound)) {
		return 0, invalid("IS_UNFOLDABLE", "be a constant")
	} else if err != nil {
		return 0, err
	}
	if t := bound.DataType(); !t.IsInteger() && t.Kind != types.KindNull && (b.env.Spark || t.Kind != types.KindString) {
		return 0, invalid("DATA_TYPE", "be an integer, not "+t.SQL())
	}
	value, err := b.evaluate(must(b.cast(bound, types.BigInt, function.CastExplicit)))
	switch {
	case err != nil:
		return 0, sqlerr.Locate(err, e.Position())
	case value.IsNull(0) && b.env.Spark && !hasParam(bound):
		return 0, invalid("IS_NULL", "not be NULL")
	case value.IsNull(0):
		return absent, nil
	case value.Int(0) < 0:
		return 0, invalid("IS_NEGATIVE", "not be negative")
	}
	return value.Int(0), nil
}
