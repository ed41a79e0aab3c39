package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) createTable(s *ast.CreateTable) (*Command, error) {
	if s.Temporary || isFileFormat(s.Using) {
		return e.createFileTable(s)
	}
	if err := checkCreateClauses(s); err != nil {
		return nil, sqlerr.Locate(err, s.Position())
	}
	c := &Command{Tag: "CREATE TABLE", Writes: true, Run: func(ctx context.Context) (Output, error) {
		count, err := e.runCreateTable(ctx, s)
		return Output{Count: count}, err
	}}
	if s.Query != nil {
		// PostgreSQL's tag, which tells drivers the number of rows.
		c.Tag, c.Counted, c.Plan = "SELECT", true, e.planOf(s.Query)
		return e.placed(c), nil
	}
	return c, nil
}

func checkCreateClauses(s *ast.CreateTable) error {
	switch {
	case s.Using != "" && s.Using != "delta":
		return sqlerr.Unsupported("CREATE TABLE with USING %s", s.Using).WithHint("Tables are stored as Delta. Files of csv, json, text or parquet can be registered with a LOCATION.")
	case s.Query != nil && len(s.Columns) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "INVALID_SQL_SYNTAX.SCHEMA_WITH_AS_SELECT",
			"A table made AS SELECT takes its columns from the query, so none can be declared.").At(s.Columns[0].Position())
	case s.Replace && s.IfNotExists:
		return replaceWithIfNotExists()
	}
	for _, c := range s.Constraints {
		if err := checkUnenforced(c); err != nil {
			return err
		}
	}
	for _, p := range s.Properties {
		if p.Key == "location" || p.Key == "provider" {
			return reservedProperty(p.Key).WithHint("Use the clause LOCATION or USING.").At(p.Position())
		}
	}
	for _, option := range s.Options {
		if !strings.EqualFold(option.Key, "path") {
			return sqlerr.Unsupported("The table option %s", types.Quote(option.Key)).WithHint("Properties go in TBLPROPERTIES.").At(option.Position())
		}
	}
	return nil
}

// creation is a CREATE or REPLACE TABLE whose name and place are settled.
type creation struct {
	name   catalog.Name
	target txn.Target
	// exists says that the name, or the path that serves as one, is taken.
	exists bool
	// present is the Delta table at the location, or nil.
	present *delta.Snapshot
}

// beginCreation returns nil if IF NOT EXISTS leaves nothing to do.
func (e *Env) beginCreation(ctx context.Context, s *ast.CreateTable) (*creation, error) {
	c, err := e.locateNewTable(ctx, s)
	if err != nil {
		return nil, sqlerr.Locate(err, s.Name.Position())
	}
	if proceed, err := e.checkCreation(s, c.name, c.exists); !proceed {
		return nil, err
	}
	return c, nil
}

// checkCreation reports whether the statement has anything to do, given whether its name is taken.
func (e *Env) checkCreation(s *ast.CreateTable, name catalog.Name, exists bool) (bool, error) {
	switch {
	case exists && s.IfNotExists:
		return false, e.skip(name, "already exists")
	case exists && !s.Replace:
		return false, alreadyExists(name, s.Name.Pos)
	case !exists && !s.Create:
		return false, sqlerr.New(sqlerr.UndefinedTable, resolve.NotFound, "The table %s cannot be replaced, because it does not exist.", name).
			WithHint("CREATE OR REPLACE TABLE works either way.").At(s.Name.Position())
	}
	return true, nil
}

func (e *Env) runCreateTable(ctx context.Context, s *ast.CreateTable) (int64, error) {
	c, err := e.beginCreation(ctx, s)
	if c == nil {
		return 0, err
	}
	var query *plan.Query
	if s.Query != nil {
		if query, err = e.planOf(s.Query)(ctx); err != nil {
			return 0, err
		}
	}
	def, err := e.tableDefinition(ctx, s, query)
	if err == nil {
		err = e.declareRules(ctx, s, c.target.Entry, &def)
	}
	if err != nil {
		return 0, err
	}
	if c.present != nil && !c.exists && query == nil && (!s.Replace || len(def.Fields) == 0) {
		if err := checkMatches(c.present, def); err != nil {
			return 0, err
		}
		return 0, e.putTable(ctx, s, c, c.present.Fields())
	}
	if err := e.checkFree(ctx, s, c, def); err != nil {
		return 0, err
	}
	return e.define(ctx, s, c, def, query)
}

func (e *Env) locateNewTable(ctx context.Context, s *ast.CreateTable) (*creation, error) {
	parts, err := e.parts(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	location, err := declaredLocation(s)
	if err != nil {
		return nil, err
	}
	path, err := resolve.Path(parts)
	if err != nil {
		return nil, err
	}
	c := &creation{}
	if path != nil {
		if path.Files != nil {
			return nil, sqlerr.Unsupported("Creating a table of plain files by path")
		}
		c.name, c.target.Location = path.Name, path.Location
	} else if err := e.nameNewTable(ctx, s, foldName(s.Name, parts), location, c); err != nil {
		return nil, err
	}
	switch {
	case c.exists && !s.Replace, c.target.New && location == "":
		return c, nil
	case location != "" && location != c.target.Location:
		return nil, sqlerr.New("42613", "DELTA_TABLE_LOCATION_MISMATCH", "The table %s lies at %s, not at %s.", c.name, c.target.Location, location)
	}
	if c.present, err = e.Txn.Snapshot(ctx, c.target.Location); err != nil && !errors.Is(err, delta.ErrNoTable) {
		return nil, err
	}
	c.exists = c.exists || path != nil && c.present != nil
	if !c.exists {
		return c, e.checkOutsideWarehouse(c.target.Location)
	}
	return c, nil
}

func (e *Env) nameNewTable(ctx context.Context, s *ast.CreateTable, parts []string, location string, c *creation) error {
	name, entry, err := e.newName(ctx, parts, s.Name.Pos)
	switch {
	case err != nil:
		return err
	case entry != nil && entry.Kind == catalog.KindView && s.Replace:
		return sqlerr.New(sqlerr.WrongObjectType, "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "REPLACE TABLE needs a table, and %s is a view.", name)
	case entry != nil && entry.Files != nil && s.Replace:
		return sqlerr.New(sqlerr.WrongObjectType, "WRONG_COMMAND_FOR_OBJECT_TYPE", "A Delta table cannot replace %s, which stands for plain files.", name).
			WithHint("Drop it first, which leaves the files.")
	case entry != nil:
		c.exists = true
	case location != "":
		entry = e.NewEntry(catalog.KindExternal, name)
		entry.Location = location
	case s.External:
		return sqlerr.New(sqlerr.SyntaxError, "CREATE_EXTERNAL_TABLE_WITHOUT_LOCATION", "An EXTERNAL table needs a LOCATION.")
	default:
		entry = e.NewEntry(catalog.KindManaged, name)
		access.Admit(ctx, e.Catalog.Location(entry), true, false)
	}
	c.name, c.target = name, txn.Target{Location: e.Catalog.Location(entry), Entry: entry, New: !c.exists}
	return nil
}

func (e *Env) define(ctx context.Context, s *ast.CreateTable, c *creation, def delta.Definition, query *plan.Query) (int64, error) {
	c.target.Empty = query == nil
	w, err := e.Txn.Write(ctx, c.target)
	if err != nil {
		return 0, err
	}
	defer w.Abort()
	// Another writer may have made the table since it was found absent. Defining it would erase their rows.
	if w.Snapshot.Metadata() != nil && !s.Replace {
		return 0, createdMeanwhile(c.target.Location)
	}
	if query != nil {
		if done, err := e.repeats(w); done || err != nil {
			return 0, err
		}
	}
	e.addDefaults(def.Properties)
	e.mapIfNeeded(def.Fields, def.Properties)
	before := w.Snapshot
	if w.Snapshot, err = before.Define(def); err == nil {
		_, err = e.guardOf(ctx, w.Snapshot) // constraints may have come as properties
	}
	if err != nil {
		return 0, sqlerr.Locate(err, s.Name.Position())
	}
	if err := e.putTable(ctx, s, c, def.Fields); err != nil {
		return 0, sqlerr.Locate(err, s.Name.Position())
	}
	if query != nil {
		if err := w.MarkUnfinished(ctx); err != nil {
			return 0, err
		}
	}
	e.noticeDefaults(before, w.Snapshot, def.Properties)
	managed := c.target.Entry != nil && c.target.Entry.Kind == catalog.KindManaged
	return e.write(ctx, w, query, w.Snapshot.CreateOperation(createOperationName(s), managed))
}

// putTable stages the table's entry, if it is new or its keys change.
func (e *Env) putTable(ctx context.Context, s *ast.CreateTable, c *creation, fields []types.Field) error {
	entry := c.target.Entry
	if entry != nil && !c.target.New {
		if len(entry.Keys) == 0 && !slices.ContainsFunc(s.Constraints, func(c *ast.Constraint) bool { return c.Check == nil }) {
			return nil
		}
		current, err := e.reread(ctx, entry)
		if current == nil {
			return err
		}
		entry, current.Keys = current, nil
	}
	if err := e.setKeys(ctx, entry, fields, s.Constraints); err != nil || entry == nil {
		return err
	}
	return e.Txn.Names().Put(entry)
}

func createOperationName(s *ast.CreateTable) string {
	name := "CREATE TABLE"
	if s.Replace && s.Create {
		name = "CREATE OR REPLACE TABLE"
	} else if s.Replace {
		name = "REPLACE TABLE"
	}
	if s.Query != nil {
		name += " AS SELECT"
	}
	return name
}
