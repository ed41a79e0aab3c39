package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

// builtinName is the name under which the registry would have a function.
func builtinName(parts []string) string {
	if n := len(parts); n == 2 && (parts[0] == "pg_catalog" || parts[0] == "information_schema") || n == 3 && parts[0] == "system" && parts[1] == "builtin" {
		return parts[n-1]
	}
	return strings.Join(parts, ".")
}

func (s *scope) callExpr(e *ast.Call) (plan.Expr, error) {
	if e.Dynamic != nil {
		parts, err := s.identifier(e.Dynamic)
		if err != nil {
			return nil, err
		}
		named := *e
		named.Dynamic, e = nil, &named
		for _, part := range parts {
			e.Name = append(e.Name, strings.ToLower(part))
		}
	}
	name := builtinName(e.Name)
	_, needsWindow := windowTypes[name]
	switch {
	case e.Over != nil || needsWindow:
		return s.windowCall(name, e)
	case name == "array_agg" && s.env.Postgres && len(e.Args) == 1:
		return s.postgresArrayAgg(e)
	case function.IsAggregate(name):
		return s.aggregateCall(name, e)
	case function.IsGenerator(name):
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
			"%s makes rows, so it must be a whole item of the select list, or stand in FROM.", name)
	case aggregateClause(e) != "" && function.Exists(name) && !function.IsPostgres(name):
		return nil, function.UnsupportedSyntax(name, aggregateClause(e))
	case name == "grouping" || name == "grouping_id":
		return s.groupingCall(name, e)
	case inputFileFields[name] != "":
		return s.inputFileCall(name, e)
	case isTimeWindow(name):
		return s.timeWindowCall(name, e)
	case function.Exists(name) && !function.IsPostgres(name):
		return s.scalarCall(name, e)
	}
	routine, err := s.routine(e.Name)
	switch {
	case err != nil:
		return nil, err
	case routine == nil && !s.env.Spark && function.IsPostgres(name):
		return s.postgresCall(name, e)
	case routine == nil:
		return nil, function.Check(&function.Call{Name: name})
	case aggregateClause(e) != "" || e.Nulls != 0:
		return nil, function.UnsupportedSyntax(name, cmp.Or(aggregateClause(e), "IGNORE NULLS or RESPECT NULLS"))
	}
	return s.scalarRoutine(routine, e)
}

// routine finds a function written in SQL. It wins over one of PostgreSQL's, as it would in Spark.
func (b *binder) routine(name []string) (*Routine, error) {
	if len(name) > 1 && function.Exists(builtinName(name)) {
		return nil, nil
	}
	return b.options.Catalog.Routine(b.ctx, name, b.view)
}

func (s *scope) scalarCall(name string, e *ast.Call) (plan.Expr, error) {
	if name == "make_interval" && !s.env.Spark {
		e = placeIntervalFields(e)
	}
	c, args, err := s.arguments(name, e)
	switch {
	case err != nil:
		return nil, err
	case name == "decode" && len(args) > 2 && !c.IgnoreNulls && !slices.ContainsFunc(c.Args, func(a function.Arg) bool { return a.Lambda != nil || a.Keyword != "" }):
		return s.decode(args)
	case macros[name] == nil:
		return s.bindCall(c, args)
	}
	if err := function.Check(c); err != nil {
		return nil, err
	}
	return macros[name](s.binder, args)
}

// aggregateClause names a clause of e that only an aggregate function takes, if it has one.
func aggregateClause(e *ast.Call) string {
	switch {
	case e.Distinct:
		return "DISTINCT"
	case e.Filter != nil:
		return "FILTER"
	case e.WithinGroup != nil:
		return "WITHIN GROUP"
	case e.OrderBy != nil:
		return "ORDER BY"
	}
	return ""
}

// arguments binds the arguments of a call, expanding stars. A lambda's place is filled in when the
// function gives its parameters their types.
func (s *scope) arguments(name string, e *ast.Call) (*function.Call, []plan.Expr, error) {
	c := &function.Call{Env: s.env, Name: name, IgnoreNulls: e.Nulls == ast.IgnoreNulls, Distinct: e.Distinct}
	var args []plan.Expr
	for _, arg := range e.Args {
		keyword := ""
		if named, ok := arg.(*ast.NamedArg); ok {
			keyword, arg = named.Name, named.Value
		}
		switch arg := arg.(type) {
		case *ast.Star:
			outputs, err := s.star(arg)
			if err != nil {
				return nil, nil, err
			}
			for _, o := range outputs {
				c.Args, args = append(c.Args, argOf(o.expr, o.name)), append(args, o.expr)
			}
		case *ast.Lambda:
			at := len(args)
			c.Args, args = append(c.Args, function.Arg{Lambda: s.lambda(arg, func(l *plan.Lambda) { args[at] = l })}), append(args, nil)
		default:
			bound, err := s.expr(arg)
			if err != nil {
				return nil, nil, err
			}
			c.Args, args = append(c.Args, argOf(bound, ownName(arg))), append(args, bound)
		}
		if keyword != "" {
			c.Args[len(c.Args)-1].Keyword = keyword
		}
	}
	return c, args, nil
}

// ownName is the name that e gives to a column or struct field made of it, or "".
func ownName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Name:
		return e.Parts[len(e.Parts)-1]
	case *ast.Field:
		return e.Name
	case *ast.Alias:
		return e.Name
	case *ast.VariantPath:
		return e.Key
	case *ast.Index:
		if key, ok := e.Index.(*ast.Literal); ok && key.Kind == ast.String {
			return key.Text
		}
	}
	return ""
}

// identifier evaluates the operand of IDENTIFIER().
func (b *binder) identifier(e ast.Expr) ([]string, error) {
	invalid := sqlerr.New(sqlerr.SyntaxError, "NOT_A_CONSTANT_STRING", "IDENTIFIER needs a constant string that is not NULL.").At(e.Position())
	bound, err := b.newScope(nil, nil, "IDENTIFIER").expr(e)
	if err != nil {
		return nil, err
	}
	if !isString(bound) || !isClosed(bound) {
		return nil, invalid
	}
	text, err := b.evaluate(bound)
	if err != nil || text.IsNull(0) {
		return nil, cmp.Or(err, error(invalid))
	}
	parts, err := parser.ParseName(text.Str(0), ast.DialectSpark)
	if err != nil {
		return nil, sqlerr.From(err).At(e.Position())
	}
	return parts, nil
}
