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
	results plan.ColumnSet
	named   []ast.NamedWindow
	nodes   []*plan.Window
}

// add puts the call of a node with those over the same window, unless it needs one of their results.
func (w *windowing) add(node *plan.Window) {
	independent := !slices.ContainsFunc(plan.PartsOf(node).Values(), w.results.Touches)
	if w.results == nil {
		w.results = plan.ColumnSet{}
	}
	for _, call := range node.Calls {
		w.results[call.Column] = true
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
