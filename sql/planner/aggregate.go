package planner

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// aggregation is the grouping keys and the aggregate calls of one SELECT. While its clauses are
// bound, a call stands as its result column among expressions over the input.
type aggregation struct {
	keys  []plan.Expr
	calls []plan.AggregateCall
	// sets is nil without ROLLUP, CUBE or GROUPING SETS.
	sets       []groupingSet
	groupings  []groupingCall
	timeWindow *timeWindow

	keyIndex, callIndex plan.Index
	// results are the columns of calls and groupings.
	results plan.ColumnSet
}

func (a *aggregation) hasSessions() bool {
	return a.timeWindow != nil && a.timeWindow.name == "session_window"
}

// groupsBy reports whether e is one of the keys.
func (a *aggregation) groupsBy(e plan.Expr) bool {
	return a.keyIndex.Find(func(i int) bool { return sameUpToOrder(e, a.keys[i]) }, e) >= 0
}

func (a *aggregation) addResult(c *plan.Column) {
	if a.results == nil {
		a.results = plan.ColumnSet{}
	}
	a.results[c] = true
}

// add returns the column of a call, which equal calls share.
func (a *aggregation) add(call plan.AggregateCall) *plan.Column {
	inputs := append([]plan.Expr{call.Filter}, call.Args...)
	same := a.callIndex.Find(func(i int) bool {
		other := a.calls[i]
		return call.Fn.Name == other.Fn.Name && call.Fn.Result.Equal(other.Fn.Result) && call.Distinct == other.Distinct &&
			plan.Equal(call.Filter, other.Filter) && slices.EqualFunc(call.Args, other.Args, plan.Equal)
	}, inputs...)
	if same >= 0 {
		return a.calls[same].Column
	}
	call.Column = &plan.Column{Name: call.Fn.Name, Type: call.Fn.Result}
	a.calls = append(a.calls, call)
	a.callIndex.Add(inputs...)
	a.addResult(call.Column)
	return call.Column
}

func (s *scope) aggregateCall(name string, e *ast.Call) (plan.Expr, error) {
	inner := *s
	inner.inAggregate = true
	call, err := inner.bindAggregate(name, e)
	if err != nil {
		return nil, err
	}
	owner, inputs := s.ownerOf(call.Args), append([]plan.Expr{call.Filter}, call.Args...)
	switch {
	case s.variables != nil && usesVariable(inputs...):
		return nil, outsideLambda("An aggregate function")
	case owner.inAggregate || owner.aggregation != nil && slices.ContainsFunc(inputs, owner.aggregation.results.Touches):
		return nil, sqlerr.New(sqlerr.GroupingError, "NESTED_AGGREGATE_FUNCTION", "An aggregate function can't be used inside another. Use a subquery for the inner one.")
	case owner.windows != nil && slices.ContainsFunc(inputs, owner.windows.results.Touches):
		return nil, sqlerr.New(sqlerr.WindowingError, "NESTED_WINDOW_FUNCTION", "An aggregate function can't use the result of a window function. Use a subquery.")
	case owner.aggregation != nil:
		return owner.aggregation.add(call), nil
	case owner.clause == "WHERE":
		return nil, sqlerr.New(sqlerr.GroupingError, "INVALID_WHERE_CONDITION", "WHERE can't hold the aggregate function %s. Use HAVING.", name)
	}
	return nil, sqlerr.New(sqlerr.GroupingError, "UNSUPPORTED_EXPR_FOR_OPERATOR", "The aggregate function %s can't be used in %s.", name, owner.clause)
}

// ownerOf returns the query that an aggregate belongs to: the innermost whose columns it uses.
func (s *scope) ownerOf(args []plan.Expr) *scope {
	used := plan.ColumnSet{}
	used.Add(args...)
	for level := s; level != nil && s.outer != nil; level = level.outer {
		if slices.ContainsFunc(level.input.attrs, func(a attribute) bool { return used[a.column] }) {
			return level
		}
	}
	return s
}

func (s *scope) bindAggregate(name string, e *ast.Call) (call plan.AggregateCall, err error) {
	if name == "count" && len(e.Args) == 0 {
		return call, function.WrongArgCount(name, "at least 1", 0)
	}
	if star, ok := soleStar(e.Args); ok && name == "count" && !e.Distinct {
		if rows, err := s.countsRows(star); err != nil {
			return call, err
		} else if rows {
			e = &ast.Call{Filter: e.Filter, Nulls: e.Nulls, OrderBy: e.OrderBy, WithinGroup: e.WithinGroup}
		}
	}
	c, args, err := s.arguments(name, e)
	if err != nil {
		return call, err
	}
	if name == "count" && !e.Distinct && len(args) == 1 && isConst(args[0]) && !isNullConst(args[0]) {
		c.Args, args = nil, nil
	}
	order, err := s.sortKeys(slices.Concat(e.WithinGroup, e.OrderBy))
	if err != nil {
		return call, err
	}
	for _, key := range order {
		if e.Distinct && !containsEqual(args, key.Expr) {
			return call, sqlerr.New(sqlerr.InvalidColumnReference, "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT",
				"With DISTINCT, an aggregate can be ordered only by its own arguments.")
		}
		c.Order, args = append(c.Order, function.Order{Arg: argOf(key.Expr, ""), Descending: key.Descending, NullsLast: key.NullsLast}), append(args, key.Expr)
	}
	call.Distinct = e.Distinct
	if call.Fn, err = function.BindAggregate(c); err != nil {
		return call, err
	}
	if call.Args, err = s.castAll(args, call.Fn.Params); err != nil || e.Filter == nil {
		return call, err
	}
	call.Filter, err = s.boolean(e.Filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN", "The condition of FILTER")
	return call, err
}

// countsRows reports whether count(star) counts all rows, and not those in which none of its columns is NULL.
func (s *scope) countsRows(star *ast.Star) (bool, error) {
	if star.Except != nil || star.Qualifier == nil {
		return star.Except == nil, nil
	}
	if !slices.ContainsFunc(s.input.attrs, func(a attribute) bool { return a.isIn(star.Qualifier) }) {
		return false, nil // the fields of a struct
	}
	// PostgreSQL counts the table's rows, but not those that an outer join makes up.
	if s.env.Spark || s.input.node == nil || anyNode(s.input.node, isOuterJoin) {
		return false, sqlerr.Unsupported("count(%s.*) in the spark dialect, or over an outer join,", types.Quote(star.Qualifier...)).
			WithHint("Use count(*), or count a column that is never NULL.")
	}
	return true, nil
}

func isOuterJoin(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	return ok && (join.Kind == plan.LeftJoin || join.Kind == plan.FullJoin)
}

func soleStar(args []ast.Expr) (*ast.Star, bool) {
	if len(args) != 1 {
		return nil, false
	}
	star, ok := args[0].(*ast.Star)
	return star, ok && star.Of == nil
}

func (s *scope) groupBy(g *ast.GroupBy) error {
	s = s.at("GROUP BY", aliasAfterColumns)
	results := plan.ColumnSet{}
	maps.Copy(results, s.aggregation.results)
	maps.Copy(results, s.windows.results)
	if s.windows = nil; s.isAll(g.Items...) {
		for _, o := range s.outputs {
			if !results.Touches(o.expr) && !o.generated {
				if _, err := s.addKey(o.expr, o.pos); err != nil {
					return err
				}
			}
		}
		return nil
	}
	sets, err := s.setsOf(&ast.Grouping{Pos: g.Pos, Kind: ast.GroupingSet, Items: g.Items})
	if err == nil && g.Sets != nil {
		sets, err = s.setsOf(g.Sets)
	}
	if g.Sets != nil || slices.ContainsFunc(g.Items, func(item ast.Expr) bool { _, ok := item.(*ast.Grouping); return ok }) {
		s.aggregation.sets = sets
	}
	for _, o := range s.outputs {
		if o.generated {
			results.Add(o.expr)
		}
	}
	if err == nil && slices.ContainsFunc(s.aggregation.keys, results.Touches) {
		err = sqlerr.New(sqlerr.GroupingError, "UNSUPPORTED_EXPR_FOR_OPERATOR", "GROUP BY can't use a window function or a generator. Use a subquery.").At(g.Position())
	}
	return err
}

// groupKey binds a grouping expression and returns its place among the keys.
func (s *scope) groupKey(item ast.Expr) (int, error) {
	e, err := s.term(item, "GROUP_BY_POS_OUT_OF_RANGE")
	if err != nil {
		return 0, err
	}
	if s.aggregation.results.Touches(e) {
		class := "GROUP_BY_AGGREGATE"
		if _, isOrdinal := ordinal(item); isOrdinal {
			class = "GROUP_BY_POS_AGGREGATE"
		}
		return 0, sqlerr.New(sqlerr.GroupingError, class, "GROUP BY can't hold an aggregate function.").At(item.Position())
	}
	return s.addKey(e, item.Position())
}

func (s *scope) addKey(e plan.Expr, pos int) (int, error) {
	if e.DataType().Contains(types.KindVariant) {
		return 0, sqlerr.New(sqlerr.DatatypeMismatch, "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "Values of type %s can't be grouped.", e.DataType().SQL()).At(pos)
	}
	a := s.aggregation
	if i := a.keyIndex.Find(func(i int) bool { return plan.Equal(a.keys[i], e) }, e); i >= 0 {
		return i, nil
	}
	a.keyIndex.Add(e)
	a.keys = append(a.keys, e)
	return len(a.keys) - 1, nil
}

// aggregate plans the grouping, and rewrites the other clauses to use its result.
func (s *scope) aggregate(sel *ast.Select, bound *selection) (result plan.Node, err error) {
	a := s.aggregation
	node := &plan.Aggregate{Input: s.input.node, Keys: slices.Clone(a.keys), Calls: a.calls}
	if slices.ContainsFunc(plan.PartsOf(node).Values(), columnsMadeBy(bound.steps).Touches) {
		return nil, sqlerr.New(sqlerr.GroupingError, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
			"An aggregate function can't use the rows that a function in the select list makes. Put that function in FROM.").At(sel.Position())
	}
	if a.hasSessions() {
		if node.Input, err = s.sessionWindows(node.Input, a.timeWindow, a.keys); err != nil {
			return nil, err
		}
	}
	before := plan.SetOf(node.Input.Output())
	for _, key := range a.keys {
		node.KeyColumns = append(node.KeyColumns, columnFor(key, "key", before))
	}
	plainKeys := slices.Clone(node.KeyColumns)
	switch {
	case a.sets != nil:
		if result, err = s.expandSets(node, a); err != nil {
			return nil, err
		}
	case a.groupings != nil:
		return nil, noGroupingSets().At(a.groupings[0].pos)
	default:
		result = s.unnest(node)
	}
	after := plan.SetOf(result.Output())
	replaceKeys := equalReplacer(a.keys, node.KeyColumns)
	// A constant stands for a key only as a whole item, and not for a key that is another item.
	isKey := func(e, key plan.Expr) bool {
		return e == key || a.sets != nil && isConst(e) && plan.Equal(e, key) && !slices.ContainsFunc(s.outputs, func(o output) bool { return o.expr == key })
	}
	regroup := func(e plan.Expr, pos int, class string) plan.Expr {
		if i := a.keyIndex.Find(func(i int) bool { return isKey(e, a.keys[i]) }, e); i >= 0 {
			return node.KeyColumns[i]
		}
		if e = replaceKeys(e); a.sets != nil && hasSubquery(e) {
			e = s.substitute(e, pairs(plainKeys, node.KeyColumns))
		}
		if stray := strayColumn(e, before, after); stray != nil && err == nil {
			err = sqlerr.New(sqlerr.GroupingError, class, "The column %s must be in GROUP BY or inside an aggregate function such as any_value.",
				types.Quote(stray.Name)).At(pos)
		}
		return e
	}
	class := "MISSING_AGGREGATION"
	if sel.GroupBy == nil {
		class = "MISSING_GROUP_BY"
	} else if s.isAll(sel.GroupBy.Items...) {
		class = "UNRESOLVED_ALL_IN_GROUP_BY"
	}
	for i, o := range bound.outputs {
		bound.outputs[i].expr = regroup(o.expr, o.pos, class)
	}
	if err == nil {
		err = checkDrawsAggregated(a.calls, bound.outputs)
	}
	for i, key := range bound.order {
		bound.order[i].Expr = regroup(key.Expr, bound.orderAt[i], "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION")
	}
	for i, key := range bound.distinctOn {
		bound.distinctOn[i] = regroup(key, sel.DistinctOn[i].Position(), class)
	}
	for _, step := range bound.steps {
		for _, e := range plan.PartsOf(step).Exprs {
			*e = regroup(*e, sel.Position(), class)
		}
	}
	if bound.qualify != nil {
		bound.qualify = regroup(bound.qualify, sel.Qualify.Position(), class)
	}
	if bound.having != nil {
		bound.having = regroup(bound.having, sel.Having.Position(), "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION")
	}
	return result, err
}
