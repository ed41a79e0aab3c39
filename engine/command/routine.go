package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) createFunction(s *ast.CreateFunction) (*Command, error) {
	c, err := definition("CREATE FUNCTION", func(ctx context.Context) error {
		return sqlerr.Locate(e.runCreateFunction(ctx, s), s.Name.Position())
	})
	c.Writes = !s.Temporary
	return c, err
}

func (e *Env) runCreateFunction(ctx context.Context, s *ast.CreateFunction) error {
	name, existing, err := e.newFunctionName(ctx, s)
	switch {
	case err != nil:
		return err
	case existing != nil && s.IfNotExists:
		return e.skip(name, "already exists")
	case existing != nil && !s.Replace:
		return sqlerr.New("42723", "ROUTINE_ALREADY_EXISTS", "The function %s already exists.", name).WithHint("Add OR REPLACE to replace it.")
	}
	entry := e.successor(catalog.KindFunction, name, existing)
	if err := e.defineFunction(ctx, s, entry); err != nil {
		return err
	}
	if s.Temporary {
		e.Temp.Functions.Set(name.Last(), e.temporary(entry))
		return nil
	}
	if function.Exists(name.Last()) && !function.IsPostgres(name.Last()) {
		e.Notice("There is a built-in function " + name.Last() + ", so call this one as " + name[1:].Dotted() + ".")
	}
	return e.putStored(entry)
}

func (e *Env) newFunctionName(ctx context.Context, s *ast.CreateFunction) (name catalog.Name, existing *catalog.Entry, err error) {
	if name, err = e.parts(ctx, s.Name); err != nil {
		return nil, nil, err
	}
	switch name = name.Parent().Child(strings.ToLower(name.Last())); {
	case !s.Temporary:
		if name, err = e.NewName(ctx, name); err == nil {
			existing, err = e.Txn.Names().Function(ctx, name)
		}
	case len(name) > 1:
		err = sqlerr.New(sqlerr.SyntaxError, "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE", "A temporary function belongs to no schema, so it cannot be named %s.", name)
	case function.Exists(name.Last()) && !function.IsPostgres(name.Last()):
		err = sqlerr.New("42723", "ROUTINE_ALREADY_EXISTS", "%s is a built-in function.", name)
	case e.Temp.Functions.Get(name) != nil:
		existing = e.Temp.Functions.Get(name).Entry
	}
	return name, existing, err
}

// defineFunction checks the statement and fills in the function's entry.
func (e *Env) defineFunction(ctx context.Context, s *ast.CreateFunction, entry *catalog.Entry) (err error) {
	entry.Comment, entry.View, entry.Function = orEmpty(s.Comment), e.body(s.Body), &catalog.Function{IsTable: s.IsTable}
	if entry.Function.Params, err = functionParams(s.Parameters); err != nil {
		return err
	}
	if twin := secondOfAName(s.Columns); twin != nil {
		return sqlerr.New(sqlerr.DuplicateColumn, "DUPLICATE_ROUTINE_RETURNS_COLUMNS", "The function would return two columns named %s.", types.Quote(twin.Name)).At(twin.Position())
	}
	for _, c := range s.Columns {
		entry.View.Columns = append(entry.View.Columns, catalog.ViewColumn{Name: c.Name, Type: c.Type.SQL(), Comment: orEmpty(c.Comment)})
	}
	if s.Returns != nil {
		entry.View.Columns = []catalog.ViewColumn{{Name: entry.Name.Last(), Type: s.Returns.SQL()}}
	}
	routine, err := resolve.RoutineOf(entry)
	if err != nil {
		return err
	}
	e.ForgetUses()
	fields, err := planner.CheckRoutine(ctx, e.options(), routine)
	if e.dependsOn(entry) {
		return sqlerr.New("42887", "CYCLIC_FUNCTION_REFERENCE", "The function %s would call itself.", entry.Name)
	}
	if err != nil {
		return sqlerr.From(err).At(s.Name.Position())
	}
	if entry.View.Columns == nil {
		entry.View.Columns, err = viewColumns(nil, fields)
	}
	return err
}

func functionParams(declared []*ast.ColumnDef) ([]catalog.Param, error) {
	if twin := secondOfAName(declared); twin != nil {
		return nil, sqlerr.New("42734", "DUPLICATE_ROUTINE_PARAMETER_NAMES", "The function has two parameters named %s.", types.Quote(twin.Name)).At(twin.Position())
	}
	params := make([]catalog.Param, len(declared))
	for i, p := range declared {
		params[i] = catalog.Param{Name: p.Name, Type: p.Type.SQL(), Comment: orEmpty(p.Comment)}
		if p.Default != nil {
			params[i].Default = p.Default.Text
		} else if i > 0 && declared[i-1].Default != nil {
			return nil, sqlerr.New(sqlerr.SyntaxError, "USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
				"The parameter %s needs a DEFAULT, because the one before it has one.", types.Quote(p.Name)).At(p.Position())
		}
	}
	return params, nil
}

func secondOfAName(columns []*ast.ColumnDef) *ast.ColumnDef {
	seen := map[string]bool{}
	for _, c := range columns {
		if seen[strings.ToLower(c.Name)] {
			return c
		}
		seen[strings.ToLower(c.Name)] = true
	}
	return nil
}

func (e *Env) dropFunction(s *ast.DropFunction) (*Command, error) {
	c, err := definition("DROP FUNCTION", func(ctx context.Context) error {
		return sqlerr.Locate(e.runDropFunction(ctx, s), s.Name.Position())
	})
	c.Writes = !s.Temporary
	return c, err
}

func (e *Env) runDropFunction(ctx context.Context, s *ast.DropFunction) error {
	parts, err := e.parts(ctx, s.Name)
	if err != nil {
		return err
	}
	o, err := e.SQLFunction(ctx, parts, nil)
	switch {
	case err != nil:
		return err
	case o != nil && o.Temp != nil && s.Temporary:
		e.Temp.Functions.Set(parts[0], nil)
		return nil
	case o != nil && o.Temp != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a temporary function: use DROP TEMPORARY FUNCTION.", o.Name)
	case o != nil && !s.Temporary:
		return e.Txn.Names().Drop(o.Entry, false)
	case builtin(parts) != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "FORBIDDEN_OPERATION", "%s is a built-in function, which cannot be dropped.", types.Quote(parts...))
	case s.IfExists:
		return e.skip(parts, "does not exist")
	case s.Temporary:
		return sqlerr.New(sqlerr.UndefinedFunction, "ROUTINE_NOT_FOUND", "There is no temporary function %s.", types.Quote(parts...))
	}
	return noFunction(parts)
}

func builtin(parts []string) *function.Info {
	if len(parts) != 1 {
		return nil
	}
	return function.Describe(strings.ToLower(parts[0]))
}

func noFunction(parts []string) error {
	return sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVED_ROUTINE", "There is no function %s.%s", types.Quote(parts...), sqlerr.Suggest(parts[len(parts)-1], function.Names()))
}
