package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// postgresCall binds a function that Spark lacks.
func (s *scope) postgresCall(name string, e *ast.Call) (plan.Expr, error) {
	switch {
	case (name == "json_agg" || name == "jsonb_agg") && len(e.Args) == 1:
		return s.jsonAgg(e)
	case aggregateClause(e) != "":
		return nil, function.UnsupportedSyntax(name, aggregateClause(e))
	case (name == "row_to_json" || name == "to_jsonb" || name == "array_to_json") && len(e.Args) == 1:
		return s.asJSON(s.rowOrExpr(e.Args[0]))
	case function.ReturnsSet(name):
		return s.setCall(name, e)
	}
	return s.scalarCall(name, e)
}

// concatenate binds ||, which for Spark is concat.
func (b *binder) concatenate(x, y plan.Expr) (plan.Expr, error) {
	xIsArray, yIsArray := x.DataType().Kind == types.KindArray, y.DataType().Kind == types.KindArray
	if b.env.Postgres || !b.env.Spark && xIsArray != yIsArray && !isNullConst(x) && !isNullConst(y) {
		return b.call("pg_concatenate", x, y)
	}
	return b.call("concat", x, y)
}

func (s *scope) slice(e *ast.Slice) (plan.Expr, error) {
	bound := func(given ast.Expr, absent string) ast.Expr {
		if given == nil {
			return &ast.Literal{Pos: e.Pos, Kind: ast.Number, Text: absent}
		}
		return given
	}
	return s.operator("pg_slice", e.X, bound(e.From, "-2147483648"), bound(e.To, "2147483647"))
}

// quantified binds a comparison with ANY or ALL. ALL holds unless the opposite holds for ANY.
func (s *scope) quantified(e *ast.Quantified) (plan.Expr, error) {
	op := e.Op
	if negations[op] == "" {
		return nil, sqlerr.Unsupported("The operator %s with ANY or ALL", op)
	} else if e.All {
		op = negations[op]
	}
	if e.Query != nil {
		return s.negatable(e.All)(s.anyRow(op, e.X, e.Query))
	}
	args, err := s.exprs(e.X, e.Array)
	if err != nil {
		return nil, err
	}
	return s.negatable(e.All)(s.anyElement(op, args[0], args[1]))
}

func (b *binder) anyElement(op string, x, array plan.Expr) (_ plan.Expr, err error) {
	if kind := array.DataType().Kind; kind == types.KindNull || kind == types.KindString {
		element := x.DataType()
		if element.Kind == types.KindNull {
			element = types.String
		}
		if array, err = b.cast(array, types.Array(element), function.CastImplicit); err != nil {
			return nil, err
		}
	}
	// As a list, the values can skip files.
	if c, ok := array.(*plan.Const); ok && op == "=" && c.Value.Type.Kind == types.KindArray && !c.Value.IsNull(0) {
		args := []plan.Expr{x}
		for elements, from, to := c.Value.Span(0); from < to; from++ {
			args = append(args, &plan.Const{Value: elements[0].Take(nil, []int32{int32(from)}), Folded: true})
		}
		if len(args) > 1 {
			return b.call("in", args...)
		}
	}
	fn, err := function.AnyElement(b.env, op, x.DataType(), array.DataType())
	if err != nil {
		return nil, err
	}
	args, err := b.castAll([]plan.Expr{x, array}, fn.Params)
	if err != nil {
		return nil, err
	}
	return b.fold(&plan.Call{Fn: fn, Args: args}), nil
}

// gathered returns a query of one row that holds the values of r's one column, in its order.
func (b *binder) gathered(r *relation) (*relation, error) {
	input, value := r.node, r.columns()[0]
	var order []plan.SortKey
	switch n := input.(type) {
	case *plan.Sort:
		input, order = n.Input, n.Keys
	case *plan.Limit:
		if sort, ok := n.Input.(*plan.Sort); ok {
			order = sort.Keys
		}
	}
	// In a struct, a NULL is collected too.
	args := []plan.Expr{must(b.call("struct", value))}
	c := &function.Call{Env: b.env, Name: "collect_list", Args: []function.Arg{argOf(args[0], "")}}
	for _, key := range order {
		c.Order, args = append(c.Order, function.Order{Arg: argOf(key.Expr, ""), Descending: key.Descending, NullsLast: key.NullsLast}), append(args, key.Expr)
	}
	fn, err := function.BindAggregate(c)
	if err != nil {
		return nil, err
	}
	structs := &plan.Column{Name: "array", Type: fn.Result}
	p := project(&plan.Aggregate{Input: input, Calls: []plan.AggregateCall{{Column: structs, Fn: fn, Args: args}}})
	array := p.add(&plan.Call{Fn: function.ElementField(fn.Result, 0), Args: []plan.Expr{structs}}, "array")
	return &relation{node: p.node, attrs: attributesOf([]*plan.Column{array})}, nil
}

// postgresArrayAgg binds an array_agg that keeps NULLs, and is NULL over no rows.
func (s *scope) postgresArrayAgg(e *ast.Call) (plan.Expr, error) {
	boxed := *e
	boxed.Args = []ast.Expr{&ast.Row{Pos: e.Pos, Items: e.Args}}
	if e.Distinct && len(e.OrderBy) == 1 {
		same, err := s.exprs(e.Args[0], e.OrderBy[0].X)
		if err == nil && plan.Equal(same[0], same[1]) {
			boxed.OrderBy = slices.Clone(e.OrderBy)
			boxed.OrderBy[0].X = boxed.Args[0]
		}
	}
	structs, err := s.aggregateCall("collect_list", &boxed)
	if err != nil {
		return nil, err
	}
	array := &plan.Call{Fn: function.ElementField(structs.DataType(), 0), Args: []plan.Expr{structs}}
	return choose(must(s.call("=", must(s.call("size", structs)), zero())), nullConst(array.DataType()), array), nil
}

// firstOfEach keeps, of the rows that agree on keys, the first in the given order.
func (b *binder) firstOfEach(input plan.Node, keys []*plan.Column, order []plan.SortKey) plan.Node {
	numbered, number := rowNumber(input, keys, slices.Clone(order))
	return filter(b.unnest(numbered), must(b.call("=", number, bigintConst(1))))
}

// postgresColumnName is PostgreSQL's name for a select item that has no alias, or "".
func postgresColumnName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Name, *ast.Field:
		return ownName(e)
	case *ast.Index:
		return postgresColumnName(e.X)
	case *ast.Slice:
		return postgresColumnName(e.X)
	case *ast.Collate:
		return postgresColumnName(e.X)
	case *ast.Cast:
		if name := postgresColumnName(e.X); name != "" && name != "case" {
			return name
		}
		return cmp.Or(e.Postgres, postgres.Find(postgres.OID(e.Type)).Name)
	case *ast.Call:
		if e.Name != nil {
			return e.Name[len(e.Name)-1]
		}
	case *ast.Case:
		if name := postgresColumnName(e.Else); name != "" {
			return name
		}
		return "case"
	case *ast.Exists:
		return "exists"
	case *ast.Subquery:
		sel, ok := e.Query.Body.(*ast.Select)
		switch {
		case e.Array:
			return "array"
		case ok && sel.Items[0].Alias != nil:
			return sel.Items[0].Alias.Name
		case ok:
			return postgresColumnName(sel.Items[0].X)
		}
	}
	return ""
}

// postgresCast returns nil unless the cast differs from Spark's to the same type.
func (b *binder) postgresCast(x plan.Expr, e *ast.Cast, mode function.CastMode) (plan.Expr, error) {
	from, to := x.DataType(), e.Type
	asText := e.Postgres == "text" || b.env.Postgres && to.Kind == types.KindString
	switch {
	case e.Postgres == "uuid" && from.Kind == types.KindString:
		return b.fold(&plan.Call{Fn: function.ParseUUID(e.Try), Args: []plan.Expr{x}}), nil
	case e.Postgres == "json" && from.Kind == types.KindString && e.Try:
		return b.call("try_parse_json", x)
	case e.Postgres == "json" && from.Kind == types.KindString:
		return b.call("parse_json", x)
	case e.Postgres == "json" && (from.Kind == types.KindStruct || from.Kind == types.KindMap):
		return x, nil // Clients are sent these as json already.
	case e.Postgres == "json" && from.Kind == types.KindArray:
		return b.call("parse_json", b.postgresText(x, true))
	case asText && (from.IsNested() && !from.IsVector() || from.Kind == types.KindVariant):
		return b.postgresText(x, false), nil
	case !b.env.Postgres:
	case to.IsInteger() && (from.IsFloating() || from.Kind == types.KindDecimal):
		return b.cast(must(b.call("round", x)), to, mode)
	case to.Kind == types.KindString && to.Length > 0:
		text, err := b.cast(x, types.String, function.CastExplicit)
		if err != nil {
			return nil, err
		}
		return b.call("left", text, bigintConst(int64(to.Length)))
	}
	return nil, nil
}

func (b *binder) postgresText(x plan.Expr, asJSON bool) plan.Expr {
	return b.fold(&plan.Call{Fn: function.NestedText(b.env, x.DataType(), asJSON), Args: []plan.Expr{x}})
}

var intervalKeywords = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

// placeIntervalFields puts the named arguments of make_interval in their places. It leaves a wrong call as it is.
func placeIntervalFields(e *ast.Call) *ast.Call {
	placed, named := *e, false
	placed.Args = make([]ast.Expr, len(intervalKeywords))
	for i, arg := range e.Args {
		if keyword, ok := arg.(*ast.NamedArg); ok {
			i, arg, named = slices.Index(intervalKeywords, strings.ToLower(keyword.Name)), keyword.Value, true
		} else if named {
			return e
		}
		if i < 0 || i >= len(placed.Args) || placed.Args[i] != nil {
			return e
		}
		placed.Args[i] = arg
	}
	for i, arg := range placed.Args {
		if arg == nil {
			placed.Args[i] = &ast.Literal{Pos: e.Pos, Kind: ast.Number, Text: "0"}
		}
	}
	return &placed
}
