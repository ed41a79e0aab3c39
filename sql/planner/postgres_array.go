package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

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
			b.padChars(args)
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
	return relationOf(p.node, array), nil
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
