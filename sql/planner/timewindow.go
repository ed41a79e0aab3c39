package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

// maxOverlap bounds how many sliding windows one row can fall into.
const maxOverlap = 100_000

// timeWindow is the one use of window() or session_window() that a SELECT may have. As in Spark,
// it adds a column of that name to the input.
type timeWindow struct {
	name   string
	args   []plan.Expr
	column *plan.Column
}

func isTimeWindow(name string) bool { return name == "window" || name == "session_window" }

// bindTimeWindows binds those in GROUP BY ahead of the select list, which may name their column.
func (s *scope) bindTimeWindows(g *ast.GroupBy) error {
	for _, item := range g.Items {
		if call, ok := item.(*ast.Call); ok && isTimeWindow(builtinName(call.Name)) {
			if _, err := s.expr(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scope) timeWindowCall(name string, e *ast.Call) (plan.Expr, error) {
	c, args, err := s.arguments(name, e)
	if err == nil {
		err = function.Check(c)
	}
	if err != nil {
		return nil, err
	}
	if s.aggregation == nil {
		return nil, sqlerr.New(sqlerr.WindowingError, "UNSUPPORTED_EXPR_FOR_OPERATOR", "%s can't be used in %s.", name, s.clause)
	}
	if usesVariable(args...) {
		return nil, outsideLambda("A time window")
	}
	if w := s.aggregation.timeWindow; w != nil {
		if w.name != name || !slices.EqualFunc(w.args, args, plan.Equal) {
			return nil, sqlerr.New(sqlerr.WindowingError, "MULTIPLE_TIME_WINDOWS", "A query can have only one time window.")
		}
		return w.column, nil
	}
	at, err := s.eventTime(args[0])
	if err != nil {
		return nil, err
	}
	w := &timeWindow{name: name, args: args, column: &plan.Column{Name: name, Type: s.span(at, at).DataType()}}
	if name == "window" {
		if s.input.node, err = s.slidingWindows(s.input.node, at, w); err != nil {
			return nil, err
		}
	}
	s.aggregation.timeWindow = w
	s.input.attrs, s.input.byName = append(slices.Clip(s.input.attrs), attribute{name: name, column: w.column, hidden: true, implicit: true}), nil
	return w.column, nil
}

// eventTime converts the first argument of a time window, which may itself be a window.
func (b *binder) eventTime(e plan.Expr) (plan.Expr, error) {
	switch t := e.DataType(); {
	case t.Kind == types.KindStruct:
		return b.windowTime([]plan.Expr{e})
	case t.Kind == types.KindTimestampNTZ:
		return e, nil
	case t.IsDatetime() || t.Kind == types.KindString || t.Kind == types.KindNull:
		return b.cast(e, types.Timestamp, function.CastImplicit)
	}
	return nil, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "A time window needs a timestamp, not %s.", e.DataType().SQL())
}

// windowTime is the last instant of a window.
func (b *binder) windowTime(args []plan.Expr) (plan.Expr, error) {
	end, err := b.field(args[0], "end")
	if err != nil || end.DataType().Kind != types.KindTimestamp && end.DataType().Kind != types.KindTimestampNTZ {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "%s is not a time window.", plan.Text(args[0]))
	}
	return relabel(must(b.call("-", relabel(end, types.BigInt), bigintConst(1))), end.DataType()), nil
}

func relabel(e plan.Expr, to *types.Type) plan.Expr {
	return &plan.Call{Fn: function.Relabel(e.DataType(), to), Args: []plan.Expr{e}}
}

func (b *binder) span(start, end plan.Expr) plan.Expr {
	return must(b.call("named_struct", stringConst("start"), start, stringConst("end"), end))
}

// duration evaluates a length of time in microseconds.
func (b *binder) duration(e plan.Expr) (int64, error) {
	value, err := b.evaluate(e)
	if err != nil {
		return 0, err
	}
	if !value.IsNull(0) && (value.Type.Kind == types.KindDayTime || value.Type.IsInteger()) {
		return value.Int(0), nil
	}
	if !value.IsNull(0) && value.Type.Kind == types.KindString {
		if interval, _, err := datetime.ParseInterval(value.Str(0), nil); err == nil && interval.Months == 0 {
			return int64(interval.Days)*datetime.MicrosPerDay + interval.Micros, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidParameterValue, "CANNOT_PARSE_INTERVAL", "%s is not a length of time in weeks, days or smaller units.", plan.Text(e))
}

// slidingWindows makes a row for each window(time, length[, slide[, offset]]) that holds an input row.
func (b *binder) slidingWindows(input plan.Node, at plan.Expr, w *timeWindow) (_ plan.Node, err error) {
	var micros [3]int64
	for i, arg := range w.args[1:] {
		if micros[i], err = b.duration(arg); err != nil {
			return nil, err
		}
	}
	length, slide, offset := micros[0], micros[min(1, len(w.args)-2)], micros[2]
	if length <= 0 || slide <= 0 || slide > length || max(offset, -offset) >= slide || length/slide > maxOverlap {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION",
			"A window needs 0 < slide <= length <= %d slides, and an offset smaller than its slide.", maxOverlap)
	}
	time := relabel(at, types.BigInt)
	latest := must(b.call("-", time, must(b.call("pmod", must(b.call("-", time, bigintConst(offset))), bigintConst(slide)))))
	passed := input.Output()
	expand := &plan.Expand{Input: input, Columns: append(slices.Clip(passed), w.column)}
	for back := int64(0); back < length; back += slide {
		start, end := must(b.call("-", latest, bigintConst(back))), must(b.call("+", latest, bigintConst(length-back)))
		expand.Rows = append(expand.Rows, append(plan.Exprs(passed), b.span(relabel(start, at.DataType()), relabel(end, at.DataType()))))
	}
	return b.where(b.unnest(expand), []plan.Expr{must(b.call("<", at, &plan.Field{Struct: w.column, Index: 1}))}), nil
}

// sessionWindows gives each row its session among the rows with the same other keys. A session ends
// a gap after its last row, unless another row comes by then.
func (b *binder) sessionWindows(input plan.Node, w *timeWindow, keys []plan.Expr) (plan.Node, error) {
	others := slices.DeleteFunc(slices.Clone(keys), plan.ColumnSet{w.column: true}.Touches)
	start, gap := must(b.eventTime(w.args[0])), w.args[1]
	var err error
	if isString(gap) {
		gap, err = b.cast(gap, types.CalendarInterval, function.CastExplicit)
	}
	var end plan.Expr
	if err == nil {
		end, err = b.call("+", start, gap)
	}
	if err != nil {
		return nil, err
	}
	node := b.where(input, []plan.Expr{must(b.call(">", end, start))})
	over := func(name string, arg plan.Expr, partition []plan.Expr, order []plan.SortKey, last plan.Bound) plan.Expr {
		fn := b.aggregateOf(name, arg)
		call := plan.WindowCall{Column: &plan.Column{Name: name, Type: fn.Result}, Name: name, Fn: fn, Args: []plan.Expr{arg}, Frame: plan.Frame{End: last}}
		node = b.unnest(&plan.Window{Input: node, PartitionBy: slices.Clone(partition), OrderBy: slices.Clone(order), Calls: []plan.WindowCall{call}})
		return call.Column
	}
	byTime := []plan.SortKey{{Expr: start}}
	openUntil := over("max", end, others, byTime, plan.Bound{Kind: plan.RowOffset, Rows: -1})
	first := over("max", choose(must(b.call("<=", start, openUntil)), nullConst(start.DataType()), start), others, byTime, plan.Bound{Kind: plan.Peers})
	last := over("max", end, append(others, first), nil, plan.Bound{})
	p := project(node).keep(input.Output()...)
	p.define(w.column, b.span(first, last))
	return p.node, nil
}
