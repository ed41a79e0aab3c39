package command

import (
	"context"
	"errors"
	"strings"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// alterTag is the tag of an ALTER, or of the COMMENT ON that arrived as one.
func alterTag(s ast.Statement, kind string) string {
	if strings.HasPrefix(firstWord(s), "COMMENT") {
		return "COMMENT"
	}
	return "ALTER " + kind
}

func (e *Env) alter(s *ast.AlterTable) (*Command, error) {
	c, err := definition(alterTag(s, s.Kind), func(ctx context.Context) error {
		return sqlerr.Locate(e.runAlter(ctx, s), s.Name.Position())
	})
	c.Writes = e.Temp.Views.Get(s.Name.Parts) == nil
	return c, err
}

func (e *Env) runAlter(ctx context.Context, s *ast.AlterTable) error {
	o, err := e.object(ctx, s.Name)
	switch {
	case s.IfExists && sqlerr.HasClass(err, resolve.NotFound):
		parts, _ := e.parts(ctx, s.Name)
		return e.skip(parts, "does not exist")
	case err != nil:
		return err
	case o.Files != nil && o.Entry == nil:
		return sqlerr.Unsupported("%s on plain files", firstWord(s))
	case s.Kind == "VIEW" && !o.IsView():
		return sqlerr.New(sqlerr.WrongObjectType, "EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", "%s is a table, not a view.", o.Name)
	}
	if err := e.checkNotInPipeline(o.Entry); err != nil {
		return err
	}
	_, e.Maintains = s.Action.(*ast.SetComment) // a dataset's comment, unlike the rest, is no part of its refresh
	rename, renames := s.Action.(*ast.RenameTo)
	switch {
	// Spark renames a temporary view this way too, and PostgreSQL any view.
	case s.Kind == "TABLE" && o.IsView() && (!renames || o.Temp == nil && e.Function.Spark):
		return sqlerr.New(sqlerr.WrongObjectType, "EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "ALTER TABLE needs a table, and %s is a view.", o.Name)
	case renames:
		return e.rename(ctx, o, rename.Name)
	case o.IsView():
		return e.alterView(ctx, o, s.Action)
	case o.Files != nil:
		return e.alterFileTable(o, s.Action)
	}
	return e.alterTable(ctx, o, s.Action)
}

// alterTable has a case for each action: one that changes the log goes through redefine.
func (e *Env) alterTable(ctx context.Context, o *resolve.Object, action ast.AlterAction) error {
	switch a := action.(type) {
	case *ast.SetComment:
		return e.setTableProperties(ctx, o, []ast.Property{{Key: "comment", Value: a.Comment}})
	case *ast.SetProperties:
		return e.setTableProperties(ctx, o, a.Properties)
	case *ast.UnsetProperties:
		return e.unsetTableProperties(ctx, o, a)
	case *ast.AddColumns:
		return e.addColumns(ctx, o, a)
	case *ast.AlterColumns:
		return e.alterColumns(ctx, o, a)
	case *ast.RenameColumn:
		return e.renameColumn(ctx, o, a)
	case *ast.DropColumns:
		return e.dropColumns(ctx, o, a)
	case *ast.ReplaceColumns:
		return e.replaceColumns(ctx, o, a)
	case *ast.ClusterBy:
		return e.clusterBy(ctx, o, a)
	case *ast.AddConstraint:
		return e.addConstraint(ctx, o, a.Constraint)
	case *ast.DropConstraint:
		return e.dropConstraint(ctx, o, a)
	}
	return sqlerr.Internal("A table cannot be altered by a %T.", action)
}

// redefine stages what change makes of a table's definition, and keeps its files. change may add to
// parameters, which go into the history under the operation's name.
func (e *Env) redefine(ctx context.Context, o *resolve.Object, operation string, parameters map[string]string, change func(*delta.Definition) error) error {
	if _, err := e.Snapshot(ctx, o); err != nil {
		return err
	}
	w, err := e.Txn.Write(ctx, txn.Target{Location: o.Location, Entry: o.Entry})
	if err != nil {
		return err
	}
	defer w.Abort()
	before := w.Snapshot
	def := before.Definition()
	if err := change(&def); errors.Is(err, errUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	if w.Snapshot, err = before.Alter(def); err != nil {
		return err
	}
	e.noticeDefaults(before, w.Snapshot, def.Properties)
	e.stage(w, delta.Operation{Name: operation, Parameters: parameters})
	return nil
}

// errUnchanged is how a change tells redefine that it had nothing to do.
var errUnchanged = errors.New("nothing has changed")

// reshape is redefine for a change of columns. It records widened types, and makes sure that the
// table's rules can still be computed.
func (e *Env) reshape(ctx context.Context, o *resolve.Object, operation string, parameters map[string]string, change func(*delta.Snapshot, *delta.Definition) error) error {
	return e.redefine(ctx, o, operation, parameters, func(def *delta.Definition) error {
		table, err := e.Snapshot(ctx, o)
		if err != nil {
			return err
		}
		if err := change(table, def); err != nil {
			return err
		}
		def.Fields = delta.RecordTypeChanges(table.Fields(), def.Fields)
		if _, err = e.newGuard(ctx, def.Fields, def.Properties); err != nil {
			if _, earlier := e.guardOf(ctx, table); earlier != nil {
				return nil // not this change's doing
			}
		}
		return err
	})
}

func (e *Env) rename(ctx context.Context, o *resolve.Object, to ast.ObjectName) error {
	parts, err := e.parts(ctx, to)
	if err != nil {
		return err
	}
	switch parts = foldName(to, parts); {
	case o.Entry == nil:
		return sqlerr.Unsupported("Renaming a path")
	case o.Temp != nil:
		return sqlerr.Locate(e.renameTempView(o, parts), to.Position())
	case len(parts) == 1:
		parts = o.Name.Parent().Child(parts[0])
	}
	name, existing, err := e.newName(ctx, parts, to.Pos)
	switch {
	case err != nil:
		return err
	case existing != nil && (existing.ID != o.Entry.ID || name.Last() == o.Name.Last()):
		return sqlerr.New(sqlerr.DuplicateTable, "TABLE_OR_VIEW_ALREADY_EXISTS", "The table or view %s already exists.", name).At(to.Position())
	}
	if err := e.Txn.Names().Rename(o.Entry, name); err != nil {
		return sqlerr.Locate(err, to.Position())
	}
	return e.followRename(ctx, o.Entry, name)
}
