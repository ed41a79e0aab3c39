package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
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
