package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// parts returns the parts of a name, computing it if it is IDENTIFIER(expression).
func (e *Env) parts(ctx context.Context, name ast.ObjectName) ([]string, error) {
	if name.Dynamic == nil {
		return name.Parts, nil
	}
	if parts, known := e.computedNames[name.Dynamic]; known {
		return parts, nil
	}
	text, err := planner.Constant(ctx, e.options(), name.Dynamic)
	if err != nil {
		return nil, err
	}
	if text.Type.Kind != types.KindString || text.IsNull(0) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "NOT_A_CONSTANT_STRING", "IDENTIFIER needs a constant string that is not NULL.").At(name.Position())
	}
	parts, err := parser.ParseName(string(text.Bytes(0)), e.dialect())
	if err != nil {
		return nil, sqlerr.From(err).At(name.Position())
	}
	if e.computedNames == nil {
		e.computedNames = map[ast.Expr][]string{}
	}
	e.computedNames[name.Dynamic] = parts
	return parts, nil
}

func (e *Env) dialect() ast.Dialect {
	if e.Function.Spark {
		return ast.DialectSpark
	}
	return ast.DialectDefault
}

func (e *Env) object(ctx context.Context, name ast.ObjectName) (*resolve.Object, error) {
	parts, err := e.parts(ctx, name)
	if err != nil {
		return nil, err
	}
	o, err := e.Object(ctx, parts)
	return o, sqlerr.Locate(err, name.Position())
}

// deltaTable finds the table for a statement that makes no sense for a view or plain files.
func (e *Env) deltaTable(ctx context.Context, name ast.ObjectName, statement string) (*resolve.Object, error) {
	o, err := e.object(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case o.IsView():
		return nil, sqlerr.New(sqlerr.WrongObjectType, "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
			"%s needs a table, and %s is a view.", statement, o.Name).At(name.Position())
	case o.Files != nil:
		return nil, sqlerr.Unsupported("%s on plain files", statement).
			WithHint("They can only be read. CREATE TABLE ... AS SELECT copies them into a Delta table, and CONVERT TO DELTA turns Parquet files into one.").At(name.Position())
	}
	return o, nil
}

// schema finds the named schema, or the current one if name is nil.
func (e *Env) schema(ctx context.Context, name *ast.ObjectName) (*catalog.Entry, error) {
	if name == nil {
		return e.CurrentSchema(ctx)
	}
	parts, err := e.parts(ctx, *name)
	if err != nil {
		return nil, err
	}
	schema, err := e.Schema(ctx, parts)
	return schema, sqlerr.Locate(err, name.Position())
}

// newName completes the name of a table or view to be made, and returns what has that name now.
func (e *Env) newName(ctx context.Context, parts []string, at ast.Pos) (catalog.Name, *catalog.Entry, error) {
	name, err := e.NewName(ctx, parts)
	if err != nil {
		return nil, nil, sqlerr.Locate(err, at.Position())
	}
	existing, err := e.Txn.Names().Get(ctx, name)
	return name, existing, err
}

// reread returns an entry to change once a write has begun, which may have committed and so forgotten
// what the transaction had read. It is nil if the table is gone, which the commit will find.
func (e *Env) reread(ctx context.Context, entry *catalog.Entry) (*catalog.Entry, error) {
	current, err := e.Txn.Names().Get(ctx, entry.Name)
	if current == nil || current.ID != entry.ID {
		return nil, err
	}
	return current, nil
}

func alreadyExists(name catalog.Name, at ast.Pos) error {
	return sqlerr.New(sqlerr.DuplicateTable, "TABLE_OR_VIEW_ALREADY_EXISTS", "The table or view %s already exists.", name).
		WithHint("Add IF NOT EXISTS to keep it, or OR REPLACE to replace it.").At(at.Position())
}

func replaceWithIfNotExists() *sqlerr.Error {
	return sqlerr.New(sqlerr.SyntaxError, "INVALID_SQL_SYNTAX.REPLACE_WITH_IF_NOT_EXISTS", "REPLACE and IF NOT EXISTS contradict each other.")
}

// skip tells the client that IF EXISTS or IF NOT EXISTS left nothing to do.
func (e *Env) skip(name []string, reason string) error {
	e.Notice(types.Quote(name...) + " " + reason + ", so nothing was done.")
	return nil
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// foldName puts the last part of a new name in lower case unless it was quoted. Spark and
// PostgreSQL both list it so, while a tool that quotes a name looks for it as written.
func foldName(name ast.ObjectName, parts []string) []string {
	if name.Quoted {
		return parts
	}
	return catalog.Name(parts).Parent().Child(strings.ToLower(parts[len(parts)-1]))
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
