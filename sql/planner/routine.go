package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// CheckRoutine binds the body and the defaults of a function, and returns the columns of its result.
func CheckRoutine(ctx context.Context, opts Options, r *Routine) ([]types.Field, error) {
	inner, err := newBinder(ctx, opts).enter(r.Body)
	if err != nil {
		return nil, err
	}
	for i, param := range r.Params {
		if param.Default != "" {
			if _, err := inner.parameter(r, i, nil); err != nil {
				return nil, sqlerr.From(err).At(0)
			}
		}
	}
	for _, param := range r.Params {
		inner.params = append(inner.params, output{name: param.Name, expr: &plan.Param{Index: -1, Type: param.Type.Unbounded()}})
	}
	if !r.IsTable {
		value, err := inner.scalarBody(r)
		if err != nil {
			return nil, sqlerr.From(err).At(0)
		}
		return []types.Field{{Name: r.Body.Name[len(r.Body.Name)-1], Type: value.DataType()}}, nil
	}
	table, err := inner.tableBody(r)
	if err != nil {
		return nil, sqlerr.From(err).At(0)
	}
	return table.fields(), nil
}

// invoke returns a binder for the body of a function, in which its parameters are the given arguments.
func (s *scope) invoke(r *Routine, args []ast.Expr) (*binder, error) {
	name := r.Body.Name[len(r.Body.Name)-1]
	if len(args) > len(r.Params) {
		return nil, function.WrongArgCount(name, fmt.Sprint("at most ", len(r.Params)), len(args))
	}
	given, named := make([]plan.Expr, len(r.Params)), false
	for i, arg := range args {
		if keyword, ok := arg.(*ast.NamedArg); ok {
			i = slices.IndexFunc(r.Params, func(p RoutineParam) bool { return strings.EqualFold(p.Name, keyword.Name) })
			if arg, named = keyword.Value, true; i < 0 {
				return nil, argumentError("UNRECOGNIZED_PARAMETER_NAME", keyword, "The function %s has no parameter %s.", types.Quote(name), types.Quote(keyword.Name))
			}
		} else if named {
			return nil, argumentError("UNEXPECTED_POSITIONAL_ARGUMENT", arg, "An argument without a name can't follow one with a name.")
		}
		if given[i] != nil {
			return nil, argumentError("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", arg, "The parameter %s is given twice.", types.Quote(r.Params[i].Name))
		}
		var err error
		if given[i], err = s.expr(arg); err != nil {
			return nil, err
		}
	}
	inner, err := s.enter(r.Body)
	if err != nil {
		return nil, err
	}
	params := make([]output, len(r.Params))
	for i, param := range r.Params {
		if given[i] == nil && param.Default == "" {
			class := "WRONG_NUM_ARGS.WITHOUT_SUGGESTION"
			if named {
				class = "REQUIRED_PARAMETER_NOT_FOUND"
			}
			return nil, sqlerr.New(sqlerr.UndefinedFunction, class, "The function %s needs a value for its parameter %s.", types.Quote(name), types.Quote(param.Name))
		}
		params[i].name = param.Name
		if params[i].expr, err = inner.parameter(r, i, given[i]); err != nil {
			return nil, err
		}
	}
	inner.params = params
	return inner, nil
}

func argumentError(class string, at ast.Node, format string, args ...any) error {
	return sqlerr.New(sqlerr.UndefinedFunction, class, format, args...).At(at.Position())
}

// parameter converts the value of a parameter, or if that is nil its default.
func (b *binder) parameter(r *Routine, i int, value plan.Expr) (plan.Expr, error) {
	if value == nil {
		e, err := parser.ParseExpr(r.Params[i].Default, r.Body.Dialect)
		if err == nil {
			value, err = b.newScope(nil, nil, "a parameter's default").expr(e)
		}
		if err != nil {
			return nil, sqlerr.From(err).At(0)
		}
	}
	return b.cast(value, r.Params[i].Type.Unbounded(), function.CastExplicit)
}

// findParam resolves a name to a parameter of the function whose body is being bound.
func (b *binder) findParam(parts []string) (plan.Expr, []string) {
	for skipped := range min(2, len(parts)) {
		if skipped > 0 && (b.view == nil || !strings.EqualFold(parts[0], b.view.Name[len(b.view.Name)-1])) {
			break
		}
		for _, param := range b.params {
			if strings.EqualFold(param.name, parts[skipped]) {
				return param.expr, parts[skipped+1:]
			}
		}
	}
	return nil, nil
}

func (s *scope) scalarRoutine(r *Routine, e *ast.Call) (plan.Expr, error) {
	if r.IsTable {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "NOT_A_SCALAR_FUNCTION", "%s is a table function. Call it in FROM.", types.Quote(e.Name...))
	}
	inner, err := s.invoke(r, e.Args)
	if err != nil {
		return nil, err
	}
	value, err := inner.scalarBody(r)
	if err != nil {
		return nil, sqlerr.From(err).At(e.Position())
	}
	return value, nil
}

func (b *binder) scalarBody(r *Routine) (plan.Expr, error) {
	body, err := parser.ParseExpr(r.Body.SQL, r.Body.Dialect)
	if q, queryErr := parser.ParseQuery(r.Body.SQL, r.Body.Dialect); queryErr == nil {
		body, err = &ast.Subquery{Pos: q.Pos, Query: q}, nil
	}
	if err != nil {
		return nil, err
	}
	value, err := b.newScope(nil, nil, "the body of a function").expr(body)
	if err != nil || r.Body.Fields == nil {
		return value, err
	}
	return b.cast(value, r.Body.Fields[0].Type.Unbounded(), function.CastExplicit)
}

func (b *binder) tableRoutine(r *Routine, t *ast.TableFunc, outer *scope) (*relation, error) {
	if !r.IsTable {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "NOT_A_TABLE_FUNCTION", "%s is a scalar function, so it can't stand in FROM.", types.Quote(t.Name...))
	}
	inner, err := b.newScope(nil, outer, "a table function").invoke(r, t.Args)
	if err != nil {
		return nil, err
	}
	// An argument such as rand() has one value, however many rows of the body read it.
	drawn := project(oneRow())
	for i, param := range inner.params {
		if !plan.IsVolatile(param.expr) {
			continue
		} else if outer != nil {
			return nil, sqlerr.Unsupported("An argument such as rand() to a table function that is lateral or inside a subquery")
		}
		inner.params[i].expr = drawn.add(param.expr, param.name)
	}
	table, err := inner.tableBody(r)
	if err != nil {
		return nil, sqlerr.From(err).At(t.Position())
	}
	if drawn.node.Columns != nil {
		join := &plan.Join{}
		join.Left, join.Right, join.Conds = b.decorrelate(b.unnest(drawn.node), table.node)
		table = table.with(join)
	}
	return table.qualified(r.Body.Name...), nil
}

func (b *binder) tableBody(r *Routine) (*relation, error) {
	q, err := parser.ParseQuery(r.Body.SQL, r.Body.Dialect)
	if err != nil {
		return nil, err
	}
	rows, err := b.query(q, nil)
	if err != nil || r.Body.Fields == nil {
		return rows, err
	}
	columns := rows.columns()
	if len(columns) != len(r.Body.Fields) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH",
			"The function %s returns %d columns, but its query has %d.", types.Quote(r.Body.Name...), len(r.Body.Fields), len(columns))
	}
	return b.declare(rows.node, columns, r.Body.Fields)
}
