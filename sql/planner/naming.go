package planner

import (
	"cmp"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// maxDerivedName keeps the name of a huge expression from being huge too.
const maxDerivedName = 1000

// columnName is the name of a select item that has no alias.
func (s *scope) columnName(e ast.Expr) string {
	if s.env.Postgres {
		return cmp.Or(postgresColumnName(e), "?column?")
	}
	if cast, ok := e.(*ast.Cast); ok && ownName(cast.X) != "" {
		e = cast.X
	}
	if name := ownName(e); name != "" {
		return name
	}
	if call, ok := e.(*ast.Call); ok && !s.env.Spark && call.Name != nil {
		return call.Name[len(call.Name)-1]
	}
	w := nameWriter{input: s.input}
	w.expr(e)
	return strings.ToValidUTF8(w.String(), "")
}

// nameWriter spells expressions as Spark does in column names.
type nameWriter struct {
	strings.Builder
	input *relation
}

// write takes strings and expressions.
func (w *nameWriter) write(parts ...any) {
	for _, part := range parts {
		if w.Len() > maxDerivedName {
			return
		}
		switch part := part.(type) {
		case string:
			w.WriteString(part[:min(len(part), maxDerivedName)])
		case ast.Expr:
			w.expr(part)
		case []ast.Expr:
			for i, e := range part {
				if i > 0 {
					w.write(", ")
				}
				w.write(e)
			}
		}
	}
}

func (w *nameWriter) negated(not bool, parts ...any) {
	if not {
		parts = append(append([]any{"(NOT "}, parts...), ")")
	}
	w.write(parts...)
}

func (w *nameWriter) expr(e ast.Expr) {
	switch e := e.(type) {
	case *ast.Name:
		// A column loses its qualifier, and keeps its fields.
		_, fields, _ := w.input.find(e.Parts)
		w.write(strings.Join(e.Parts[len(e.Parts)-len(fields)-1:], "."))
	case *ast.Alias:
		w.write(e.Name)
	case *ast.Field:
		w.write(e.X, ".", e.Name)
	case *ast.Star:
		w.write("1")
	case *ast.Literal:
		w.literal(e)
	case *ast.TypedLiteral:
		w.write(e.Type, " '", e.Text, "'")
	case *ast.IntervalLiteral:
		w.write("INTERVAL '", e.Text, "'")
	case *ast.Unary:
		spelling := unarySpellings[e.Op]
		w.write(spelling[0], e.X, spelling[1])
	case *ast.Binary:
		w.binary(e)
	case *ast.Between:
		w.negated(e.Not, "between(", []ast.Expr{e.X, e.Low, e.High}, ")")
	case *ast.In:
		if e.Query != nil {
			w.negated(e.Not, "(", e.X, " IN (listquery()))")
		} else {
			w.negated(e.Not, "(", e.X, " IN (", e.List, "))")
		}
	case *ast.Like:
		w.negated(e.Not, e.X, " ", strings.ToUpper(e.Op), " ", e.Pattern)
	case *ast.Case:
		w.caseExpr(e)
	case *ast.Cast:
		if e.Try {
			w.write("TRY_")
		}
		w.write("CAST(", e.X, " AS ", e.Type.SQL(), ")")
	case *ast.Call:
		w.call(e)
	case *ast.Row:
		w.write("named_struct(", e.Items, ")")
	case *ast.Index:
		w.write(e.X, "[", e.Index, "]")
	case *ast.VariantPath:
		w.write("variant_get(", e.X, ", ", e.Path, ")")
		if e.Key != "" {
			w.write(" AS ", types.QuoteIfNeeded(e.Key))
		}
	case *ast.Subquery:
		w.write("scalarsubquery()")
	case *ast.Exists:
		w.write("exists()")
	case *ast.NamedArg:
		w.write(e.Value)
	case *ast.Lambda:
		w.write("lambdafunction(", e.Body, ", ", types.QuoteIfNeeded(e.Params[0]), ")")
	default:
		w.write("?column?")
	}
}

var unarySpellings = map[string][2]string{
	"not": {"(NOT ", ")"}, "negative": {"(- ", ")"}, "positive": {"(+ ", ")"}, "~": {"~", ""},
	"isnull": {"(", " IS NULL)"}, "isnotnull": {"(", " IS NOT NULL)"},
}

func (w *nameWriter) literal(e *ast.Literal) {
	switch e.Kind {
	case ast.Null:
		w.write("NULL")
	case ast.Number:
		w.write(strings.TrimRight(e.Text, "ysldfbYSLDFB"))
	default:
		w.write(e.Text)
	}
}

func (w *nameWriter) binary(e *ast.Binary) {
	switch e.Op {
	case "concat":
		w.write("concat(", e.L, ", ", e.R, ")")
	case "!=":
		w.negated(true, "(", e.L, " = ", e.R, ")")
	case "and", "or":
		w.write("(", e.L, " ", strings.ToUpper(e.Op), " ", e.R, ")")
	default:
		w.write("(", e.L, " ", e.Op, " ", e.R, ")")
	}
}

func (w *nameWriter) caseExpr(e *ast.Case) {
	w.write("CASE")
	for _, when := range e.Whens {
		cond := when.Cond
		if e.Operand != nil {
			cond = &ast.Binary{Op: "=", L: e.Operand, R: cond}
		}
		w.write(" WHEN ", cond, " THEN ", when.Result)
	}
	if e.Else != nil {
		w.write(" ELSE ", e.Else)
	}
	w.write(" END")
}

func (w *nameWriter) call(e *ast.Call) {
	w.write(strings.Join(e.Name, "."), "(")
	if e.Distinct {
		w.write("DISTINCT ")
	}
	w.write(e.Args, ")")
	if e.Filter != nil {
		w.write(" FILTER (WHERE ", e.Filter, ")")
	}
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
