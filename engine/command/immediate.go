package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// maxImmediateDepth stops a text that executes itself.
const maxImmediateDepth = 32

// Immediate returns the command for EXECUTE IMMEDIATE. commandFor makes the one for the statement in
// its text, which may concern the connection; that statement's parameters have by then replaced e's.
func (e *Env) Immediate(ctx context.Context, s *ast.ExecuteImmediate, commandFor func(ast.Statement) (*Command, error)) (*Command, error) {
	if e.immediateDepth++; e.immediateDepth > maxImmediateDepth {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "NESTED_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE is nested more than %d deep.", maxImmediateDepth)
	}
	inner, err := e.immediateStatement(ctx, s.SQL)
	if err != nil {
		return nil, err
	}
	if err := e.bindUsing(ctx, s, inner.Source()); err != nil {
		return nil, err
	}
	// A position in the text means nothing in the statement around it.
	relocate := func(err error) error {
		if err == nil {
			return nil
		}
		return sqlerr.From(err).At(s.SQL.Position())
	}
	c, err := commandFor(inner)
	if err != nil {
		return nil, relocate(err)
	}
	if planInner := c.Plan; planInner != nil {
		c.Plan = func(ctx context.Context) (*plan.Query, error) {
			query, err := planInner(ctx)
			if err == nil {
				query.ParamTypes = nil // they are not the client's parameters
			}
			return query, relocate(err)
		}
	}
	switch run := c.Run; {
	case s.Into != nil && run == nil:
		return e.assignRow("EXECUTE", s.Into, c.Plan)
	case s.Into != nil:
		return nil, sqlerr.New("07501", "INVALID_STATEMENT_FOR_EXECUTE_INTO", "INTO needs a query, and %s is none.", firstWord(inner)).At(s.SQL.Position())
	case run != nil:
		c.Run = func(ctx context.Context) (Output, error) {
			out, err := run(ctx)
			return out, relocate(err)
		}
	}
	return c, nil
}

func (e *Env) immediateStatement(ctx context.Context, x ast.Expr) (ast.Statement, error) {
	if param, ok := x.(*ast.Param); ok && param.Index > 0 && param.Index <= len(e.Params) && e.Params[param.Index-1] == nil {
		return nil, sqlerr.Unsupported("Preparing EXECUTE IMMEDIATE of a parameter").WithHint("Put the text in a variable first.").At(x.Position())
	}
	text, err := e.evaluate(ctx, x)
	switch {
	case err != nil:
		return nil, err
	case text.Type.Kind != types.KindString:
		return nil, sqlerr.New("42K09", "INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE needs a STRING, not %s.", text.Type.SQL()).At(x.Position())
	case text.IsNull(0):
		return nil, sqlerr.New(sqlerr.NullNotAllowed, "NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "The text for EXECUTE IMMEDIATE is NULL.").At(x.Position())
	}
	statements, err := parser.Parse(string(text.Bytes(0)), e.dialect())
	switch {
	case err != nil:
		return nil, sqlerr.From(err).At(x.Position())
	case len(statements) != 1:
		return nil, sqlerr.New(sqlerr.SyntaxError, "PARSE_SYNTAX_ERROR", "EXECUTE IMMEDIATE runs one statement, and the text has %d.", len(statements)).At(x.Position())
	}
	if _, ok := statements[0].(*ast.Deallocate); ok {
		return nil, sqlerr.Unsupported("DEALLOCATE in EXECUTE IMMEDIATE").At(x.Position())
	}
	if _, ok := statements[0].(*ast.Discard); ok {
		return nil, sqlerr.Unsupported("DISCARD in EXECUTE IMMEDIATE").At(x.Position())
	}
	return statements[0], nil
}

func (e *Env) bindUsing(ctx context.Context, s *ast.ExecuteImmediate, inner *ast.Span) error {
	values, named := make([]*vector.Vector, len(s.Using)), map[string]*vector.Vector{}
	for i, arg := range s.Using {
		var err error
		if values[i], err = e.evaluate(ctx, arg.X); err != nil {
			return err
		}
		switch name := argumentName(arg); {
		case !inner.NamedParams:
		case name == "":
			return sqlerr.New("07001", "ALL_PARAMETERS_MUST_BE_NAMED", "The statement has named parameters, so each value needs AS and a name.").At(arg.X.Position())
		case named[name] != nil:
			return sqlerr.New(sqlerr.DuplicateColumn, "EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES", "USING gives %s twice.", types.Quote(name)).At(arg.X.Position())
		default:
			named[name] = values[i]
		}
	}
	if inner.Params > len(values) {
		return sqlerr.New(sqlerr.UndefinedParameter, "UNBOUND_SQL_PARAMETER", "The statement has %d parameters, and USING gives %d.", inner.Params, len(values)).At(s.SQL.Position())
	}
	e.Params, e.ParamTypes, e.namedParams = values[:inner.Params], nil, named
	for _, value := range e.Params {
		e.ParamTypes = append(e.ParamTypes, value.Type)
	}
	return nil
}

// argumentName is the alias in lower case. A variable with none goes by its own name.
func argumentName(arg ast.SelectItem) string {
	if arg.Alias != nil {
		return strings.ToLower(arg.Alias.Name)
	}
	if name, ok := arg.X.(*ast.Name); ok {
		return strings.ToLower(name.Parts[len(name.Parts)-1])
	}
	return ""
}
