package spark

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// computed gathers expressions that must be columns before an aggregate or window uses them.
type computed struct {
	t     *translator
	items []string
}

func (c *computed) column(e plan.Expr) plan.Expr {
	if _, ok := e.(*plan.Column); ok {
		return e
	}
	column := &plan.Column{Name: "value", Type: e.DataType()}
	c.items = append(c.items, c.t.expr(e)+" AS "+c.t.column(column))
	return column
}

// steady replaces the volatile ones among exprs, which Spark takes only in a select list.
func (c *computed) steady(exprs ...plan.Expr) []plan.Expr {
	exprs = slices.Clone(exprs)
	for i, e := range exprs {
		if e != nil && plan.IsVolatile(e) {
			exprs[i] = c.column(e)
		}
	}
	return exprs
}

func (c *computed) over(from string) string {
	if c.items == nil {
		return from
	}
	return " FROM " + nested("SELECT *, "+strings.Join(c.items, ", ")+from)
}

func (t *translator) aggregate(n *plan.Aggregate) string {
	if len(n.Keys)+len(n.Calls) == 0 {
		return t.selectList(nil)
	}
	from, before := t.from(n.Input), computed{t: t}
	keys := make([]string, len(n.Keys))
	for i, key := range n.Keys {
		keys[i] = t.expr(before.column(key))
	}
	items := t.define(n.KeyColumns, func(i int) string { return keys[i] })
	for _, c := range n.Calls {
		text := t.aggregateCall(c.Fn, before.steady(c.Args...), c.Distinct)
		if c.Filter != nil {
			text += " FILTER (WHERE " + t.expr(before.steady(c.Filter)[0]) + ")"
		}
		items = append(items, t.typed(text, c.Column.Type)+" AS "+t.column(c.Column))
	}
	return t.selectList(items) + before.over(from) + clause("\nGROUP BY ", keys, ", ")
}

var takesOrder = []string{"listagg", "string_agg", "mode", "percentile_cont", "percentile_disc"}

func (t *translator) aggregateCall(fn *function.Aggregate, args []plan.Expr, distinct bool) string {
	if fn.Name == "count" && len(args) == 0 {
		return "count(*)"
	}
	asked := fn.Call
	switch {
	case asked == nil || asked.Env.Postgres:
		return t.refuse("PostgreSQL's aggregate function %s", fn.Name)
	case len(asked.Order) > 0 && !slices.Contains(takesOrder, asked.Name):
		return t.refuse("ORDER BY inside %s", asked.Name)
	case asked.Env.ANSI != t.env.ANSI && (fn.Name == "sum" || fn.Name == "avg"):
		return t.refuseSetting(fn.Name, "spark.sql.ansi.enabled")
	}
	own := len(args) - len(asked.Order)
	text := asked.Name + "("
	if distinct {
		text += "DISTINCT "
	}
	texts := t.arguments(asked, args[:own])
	if strings.HasPrefix(fn.Name, "percentile") && own > 1 && args[1].DataType().Kind == types.KindArray {
		texts[1] = t.cast(texts[1], types.Array(types.Double)) // Spark does not convert decimals there
	}
	text += strings.Join(texts, ", ") + ")"
	var keys []plan.SortKey
	for i, term := range asked.Order {
		keys = append(keys, plan.SortKey{Expr: args[own+i], Descending: term.Descending, NullsLast: term.NullsLast})
	}
	if keys != nil {
		text += " WITHIN GROUP (ORDER BY " + strings.Join(t.order(keys), ", ") + ")"
	}
	if asked.IgnoreNulls {
		text += " IGNORE NULLS"
	}
	return text
}

func (t *translator) window(n *plan.Window) string {
	from, before := t.from(n.Input), computed{t: t}
	partition, keys := clause("PARTITION BY ", t.exprs(before.steady(n.PartitionBy...)), ", "), slices.Clone(n.OrderBy)
	for i := range keys {
		keys[i].Expr = before.steady(keys[i].Expr)[0]
	}
	items := []string{"*"}
	for _, c := range n.Calls {
		c.Args = before.steady(c.Args...)
		over := strings.TrimSpace(partition + t.orderAndFrame(c, keys))
		items = append(items, t.typed(t.windowCall(c)+" OVER ("+over+")", c.Column.Type)+" AS "+t.column(c.Column))
	}
	return t.selectList(items) + before.over(from)
}

func (t *translator) orderAndFrame(c plan.WindowCall, keys []plan.SortKey) string {
	order := t.order(keys)
	switch key := widenedKey(c.Frame); {
	case key != nil:
		order = t.order([]plan.SortKey{{Expr: key, Descending: keys[0].Descending, NullsLast: keys[0].NullsLast}})
	case order != nil:
	case c.Fn != nil && c.Frame.Start.Kind != plan.RowOffset && c.Frame.End.Kind != plan.RowOffset:
		return "" // the whole partition, for which median takes no frame
	default:
		order = []string{"true"} // all rows are peers, but Spark wants an order
	}
	text := clause(" ORDER BY ", order, ", ")
	if c.Fn != nil || c.Name == plan.NthValue {
		text += t.frame(c.Frame)
	}
	return text
}

// widenedKey returns the BIGINT that stands for an integer sort key in a frame with offsets, or nil.
func widenedKey(f plan.Frame) plan.Expr {
	for _, b := range []plan.Bound{f.Start, f.End} {
		if b.Kind == plan.ValueOffset && b.Key.DataType().IsInteger() {
			return b.Key
		}
	}
	return nil
}

func (t *translator) windowCall(c plan.WindowCall) (text string) {
	switch {
	case c.Filter != nil:
		return t.refuse("FILTER on a window function")
	case c.Fn != nil:
		return t.aggregateCall(c.Fn, c.Args, false)
	case c.Name == plan.Lead && c.N < 0:
		text = call("lag", t.expr(c.Args[0]), fmt.Sprint(-c.N), t.expr(c.Args[1]))
	case c.Name == plan.Lead:
		text = call("lead", t.expr(c.Args[0]), fmt.Sprint(c.N), t.expr(c.Args[1]))
	case c.Name == plan.NthValue, c.Name == plan.Ntile:
		text = call(c.Name, append(t.exprs(c.Args), fmt.Sprint(c.N))...)
	default:
		text = call(c.Name)
	}
	if c.IgnoreNulls {
		text += " IGNORE NULLS"
	}
	return text
}

func (t *translator) frame(f plan.Frame) string {
	unit := " RANGE"
	if f.Start.Kind == plan.RowOffset || f.End.Kind == plan.RowOffset || f.Start.Kind == plan.Unbounded && f.End.Kind == plan.Unbounded {
		unit = " ROWS"
	}
	return unit + " BETWEEN " + t.bound(f.Start, "PRECEDING") + " AND " + t.bound(f.End, "FOLLOWING")
}

func (t *translator) bound(b plan.Bound, side string) string {
	switch {
	case b.Kind == plan.Unbounded:
		return "UNBOUNDED " + side
	case b.Kind == plan.Peers, b.Kind == plan.RowOffset && b.Rows == 0:
		return "CURRENT ROW"
	case b.Kind == plan.RowOffset:
		return fmt.Sprintf("%d FOLLOWING", b.Rows)
	}
	// The limit is the key plus or minus an offset, which is negative for PRECEDING.
	limit := b.Limit
	if saturated, ok := limit.(*plan.Case); ok {
		limit = saturated.Args[len(saturated.Args)-1]
	}
	if args, ok := plan.CallOf(limit, "cast"); ok {
		limit = args[0]
	}
	if sum, ok := limit.(*plan.Call); ok && (sum.Fn.Name == "+" || sum.Fn.Name == "-") {
		if offset, ok := sum.Args[1].(*plan.Const); ok {
			return t.expr(offset) + " FOLLOWING"
		}
	}
	return t.refuse("This RANGE frame")
}
