package planner

import (
	"math"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func frameError(kind, message string) error {
	return sqlerr.New(sqlerr.WindowingError, "DATATYPE_MISMATCH."+kind, "%s", message)
}

func (s *scope) frame(f *ast.Frame, order []plan.SortKey) (frame plan.Frame, err error) {
	switch {
	case f == nil:
		return plan.Frame{End: plan.Bound{Kind: plan.Peers}}, nil
	case f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding:
		return frame, frameError("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "A frame can't start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.")
	case !f.Rows && order == nil && s.env.Spark && (f.Start.Kind != ast.UnboundedPreceding || f.End.Kind != ast.UnboundedFollowing):
		return frame, frameError("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs an ORDER BY.")
	}
	var offsets [2]plan.Expr
	for i, bound := range []*plan.Bound{&frame.Start, &frame.End} {
		if *bound, offsets[i], err = s.frameBound([]ast.Bound{f.Start, f.End}[i], f.Rows, i == 1, order); err != nil {
			return frame, err
		}
	}
	if offsets[0] != nil && offsets[1] != nil {
		if inverted, err := s.call(">", offsets[0], offsets[1]); err == nil && isBool(inverted, true) {
			return frame, frameError("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "A frame can't start after its end.")
		}
	}
	return frame, nil
}

// frameBound also returns the bound's offset, if it has one, which is negative for PRECEDING.
func (s *scope) frameBound(b ast.Bound, rows, isEnd bool, order []plan.SortKey) (bound plan.Bound, offset plan.Expr, err error) {
	switch {
	case b.Kind == ast.UnboundedPreceding || b.Kind == ast.UnboundedFollowing:
		return bound, nil, nil
	case b.Kind == ast.CurrentRow && rows:
		return plan.Bound{Kind: plan.RowOffset}, nil, nil
	case b.Kind == ast.CurrentRow:
		return plan.Bound{Kind: plan.Peers}, nil, nil
	}
	if offset, err = s.newScope(nil, nil, "a window frame").expr(b.Offset); err == nil && b.Kind == ast.Preceding {
		offset, err = s.call("negative", offset)
	}
	if err != nil {
		return bound, nil, err
	}
	if rows {
		bound.Kind = plan.RowOffset
		bound.Rows, err = s.integerArgument(offset, math.MinInt32, "The offset of a ROWS frame")
		return bound, offset, err
	}
	bound, err = s.valueBound(offset, isEnd, order)
	return bound, offset, err
}

func (b *binder) valueBound(offset plan.Expr, isEnd bool, order []plan.SortKey) (plan.Bound, error) {
	if len(order) != 1 {
		return plan.Bound{}, frameError("RANGE_FRAME_MULTI_ORDER", "A RANGE frame with an offset needs exactly one sort key.")
	}
	key, op := order[0].Expr, "+"
	if order[0].Descending {
		op = "-"
	}
	mismatch := frameError("RANGE_FRAME_INVALID_TYPE", "The offset of the RANGE frame, "+offset.DataType().SQL()+", does not suit its sort key, "+key.DataType().SQL()+".")
	switch t := key.DataType(); {
	case !t.IsNumeric() && !t.IsDatetime() && !t.IsInterval() || isNullConst(offset):
		return plan.Bound{}, mismatch
	case t.IsInteger() && offset.DataType().IsNumeric():
		// As in Spark, the offset takes the key's type. Widening keeps the sum from overflowing.
		key, offset = must(b.cast(key, types.BigInt, function.CastImplicit)), must(b.cast(offset, types.BigInt, function.CastExplicit))
	}
	limit, err := b.call(op, key, offset)
	if err != nil {
		return plan.Bound{}, mismatch
	}
	if c, ok := offset.(*plan.Const); ok && key.DataType().IsInteger() && !c.Value.IsNull(0) {
		limit = b.saturated(limit, key, c.Value.Int(0), isEnd, order[0].Descending)
	}
	both, err := b.unify("A RANGE frame's key and limit", []plan.Expr{key, limit})
	if err != nil {
		return plan.Bound{}, mismatch
	}
	return plan.Bound{Kind: plan.ValueOffset, Key: both[0], Limit: both[1]}, nil
}

// saturated stops a limit at the end of BIGINT where it widens the frame, since no key lies beyond. One that
// narrows the frame must not stop there, or it would take in the rows that have that key.
func (b *binder) saturated(limit, key plan.Expr, offset int64, isEnd, descending bool) plan.Expr {
	narrowKey := plan.Unwiden(key).DataType().Kind != types.KindBigInt
	if offset == 0 || offset > 0 != isEnd || narrowKey && offset == int64(int32(offset)) {
		return limit
	}
	op, end := "<", int64(math.MinInt64)
	if isEnd != descending {
		op, end = ">", math.MaxInt64
	}
	if descending {
		offset = -offset
	}
	overflows := must(b.call(op, key, &plan.Const{Value: vector.Of(types.BigInt, end-offset)}))
	return &plan.Case{Args: []plan.Expr{overflows, &plan.Const{Value: vector.Of(types.BigInt, end)}, limit}}
}
