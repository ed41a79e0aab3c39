package planner

import (
	"math"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// windowing is the window functions of one SELECT, as nodes that have no input yet.
type windowing struct {
	columns plan.ColumnSet
	named   []ast.NamedWindow
	nodes   []*plan.Window
}

// results must not be changed.
func (w *windowing) results() plan.ColumnSet { return w.columns }

// add puts the call of a node with those over the same window, unless it needs one of their results.
func (w *windowing) add(node *plan.Window) {
	results := w.results()
	independent := !slices.ContainsFunc(plan.PartsOf(node).Exprs, func(e *plan.Expr) bool { return results.Touches(*e) })
	if w.columns == nil {
		w.columns = plan.ColumnSet{}
	}
	for _, call := range node.Calls {
		w.columns[call.Column] = true
	}
	for _, other := range w.nodes {
		if independent && slices.EqualFunc(other.PartitionBy, node.PartitionBy, plan.Equal) && slices.EqualFunc(other.OrderBy, node.OrderBy, sameSortKey) {
			other.Calls = append(other.Calls, node.Calls...)
			return
		}
	}
	w.nodes = append(w.nodes, node)
}

func sameSortKey(a, b plan.SortKey) bool {
	return a.Descending == b.Descending && a.NullsLast == b.NullsLast && plan.Equal(a.Expr, b.Expr)
}

func (w *windowing) checkNames() error {
	seen := map[string]bool{}
	for _, n := range w.named {
		name := strings.ToLower(n.Name)
		if seen[name] {
			return sqlerr.New(sqlerr.WindowingError, "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", "WINDOW defines %s twice.", types.Quote(n.Name)).At(n.Position())
		}
		seen[name] = true
	}
	return nil
}

// definition follows the names of windows to a definition.
func (w *windowing) definition(over *ast.Window) (*ast.Window, error) {
	for range len(w.named) + 1 {
		if over.Name == "" {
			return over, nil
		}
		i := slices.IndexFunc(w.named, func(n ast.NamedWindow) bool { return strings.EqualFold(n.Name, over.Name) })
		if i < 0 {
			break
		}
		over = w.named[i].Window
	}
	return nil, sqlerr.New(sqlerr.WindowingError, "MISSING_WINDOW_SPECIFICATION", "No WINDOW clause defines %s.", types.Quote(over.Name)).At(over.Position())
}

// windowTypes has the functions that need OVER, with the result's type unless that is the argument's.
var windowTypes = map[string]*types.Type{
	plan.RowNumber: types.Int, plan.Rank: types.Int, plan.DenseRank: types.Int, plan.Ntile: types.Int,
	plan.PercentRank: types.Double, plan.CumeDist: types.Double, plan.Lead: nil, "lag": nil, plan.NthValue: nil,
}

func (s *scope) windowCall(name string, e *ast.Call) (plan.Expr, error) {
	_, isPositional := windowTypes[name]
	switch {
	case e.Over == nil:
		return nil, sqlerr.New(sqlerr.WindowingError, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "The window function %s needs an OVER clause.", types.Quote(name))
	case !isPositional && !function.IsAggregate(name) && function.Exists(name):
		return nil, sqlerr.New(sqlerr.WrongObjectType, "UNSUPPORTED_EXPR_FOR_WINDOW", "%s is neither a window nor an aggregate function, so it takes no OVER.", types.Quote(name))
	case !function.Exists(name):
		return nil, function.Check(&function.Call{Name: name})
	case s.inAggregate:
		return nil, sqlerr.New(sqlerr.WindowingError, "NESTED_WINDOW_FUNCTION", "A window function can't be used inside an aggregate function. Use a subquery for it.")
	case s.windows == nil:
		return nil, sqlerr.New(sqlerr.WindowingError, "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", "A window function is not allowed in %s. Use QUALIFY or a subquery.", s.clause)
	case e.Distinct:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "A window function can't be DISTINCT.")
	}
	over, err := s.windows.definition(e.Over)
	if err != nil {
		return nil, err
	}
	node := &plan.Window{}
	if node.PartitionBy, err = s.exprs(over.PartitionBy...); err != nil {
		return nil, err
	}
	if node.OrderBy, err = s.sortKeys(over.OrderBy); err != nil {
		return nil, err
	}
	var call plan.WindowCall
	if isPositional {
		call, err = s.positionalCall(name, e, over)
	} else if aggregate, failure := s.bindAggregate(name, e); failure == nil {
		call = plan.WindowCall{Column: &plan.Column{Name: name, Type: aggregate.Fn.Result}, Name: name, Fn: aggregate.Fn, Args: aggregate.Args, Filter: aggregate.Filter}
	} else {
		err = failure
	}
	if err != nil {
		return nil, err
	}
	if call.Frame, err = s.frame(over.Frame, node.OrderBy); err != nil {
		return nil, sqlerr.Locate(err, over.Position())
	}
	node.Calls = []plan.WindowCall{call}
	if s.variables != nil && usesVariable(plan.PartsOf(node).Values()...) {
		return nil, outsideLambda("A window function")
	}
	s.windows.add(node)
	return call.Column, nil
}

func (s *scope) sortKeys(items []ast.SortItem) (keys []plan.SortKey, err error) {
	for _, item := range items {
		e, err := s.collated(item.X)
		if err != nil {
			return nil, err
		}
		key, err := sortKey(e, item)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (s *scope) positionalCall(name string, e *ast.Call, over *ast.Window) (call plan.WindowCall, err error) {
	c, args, err := s.arguments(name, e)
	if err == nil {
		err = function.Check(c)
	}
	switch {
	case err != nil:
		return call, err
	case aggregateClause(e) != "":
		return call, function.UnsupportedSyntax(name, aggregateClause(e))
	case over.OrderBy == nil && s.env.Spark:
		return call, sqlerr.New(sqlerr.WindowingError, "WINDOW_FUNCTION_FRAME_NOT_ORDERED", "The window of %s needs an ORDER BY.", types.Quote(name))
	case over.Frame != nil && name != plan.NthValue && s.env.Spark && !isRunningFrame(over.Frame, name):
		return call, sqlerr.New(sqlerr.WindowingError, "WINDOW_FUNCTION_AND_FRAME_MISMATCH", "The function %s takes no frame.", types.Quote(name))
	}
	call = plan.WindowCall{Column: &plan.Column{Name: name, Type: windowTypes[name]}, Name: name, N: 1, IgnoreNulls: c.IgnoreNulls}
	if call.Column.Type == nil {
		call.Column.Type, call.Args, args = args[0].DataType(), args[:1:1], args[1:]
	}
	if len(args) > 0 && (call.Args != nil || name == plan.Ntile) {
		least := int64(1)
		if name == plan.Lead || name == "lag" {
			least = math.MinInt32
		}
		if call.N, err = s.integerArgument(args[0], least, "The offset or count of "+name); err != nil {
			return call, err
		}
	}
	if name == "lag" {
		call.Name, call.N = plan.Lead, -call.N
	}
	if call.Name == plan.Lead {
		args = append(args[min(1, len(args)):], nullConst(types.Null))
		otherwise, err := s.cast(args[0], call.Column.Type, function.CastImplicit)
		call.Args = append(call.Args, otherwise)
		return call, err
	}
	return call, nil
}

// isRunningFrame reports whether a frame is the one that a ranking function has anyway.
func isRunningFrame(f *ast.Frame, name string) bool {
	return windowTypes[name] != nil && f.Rows == (name != plan.CumeDist) && f.Start.Kind == ast.UnboundedPreceding && f.End.Kind == ast.CurrentRow
}

// integerArgument evaluates a constant that must be an INT of at least least.
func (b *binder) integerArgument(e plan.Expr, least int64, what string) (int64, error) {
	if kind := e.DataType().Kind; !isClosed(e) || !e.DataType().IsInteger() && kind != types.KindNull && kind != types.KindString {
		return 0, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "%s must be a constant integer.", what)
	}
	value, err := b.evaluate(must(b.cast(e, types.Int, function.CastExplicit)))
	switch {
	case err != nil || hasParam(e):
		return 1, err
	case value.IsNull(0) || value.Int(0) < least:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "%s must be at least %d.", what, least)
	}
	return value.Int(0), nil
}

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
		if *bound, offsets[i], err = s.frameBound([]ast.Bound{f.Start, f.End}[i], f.Rows, order); err != nil {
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
func (s *scope) frameBound(b ast.Bound, rows bool, order []plan.SortKey) (bound plan.Bound, offset plan.Expr, err error) {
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
	bound, err = s.valueBound(offset, order)
	return bound, offset, err
}

func (b *binder) valueBound(offset plan.Expr, order []plan.SortKey) (plan.Bound, error) {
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
	both, err := b.unify("A RANGE frame's key and limit", []plan.Expr{key, limit})
	if err != nil {
		return plan.Bound{}, mismatch
	}
	return plan.Bound{Kind: plan.ValueOffset, Key: both[0], Limit: both[1]}, nil
}
