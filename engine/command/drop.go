package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

func (e *Env) drop(s *ast.DropTable) (*Command, error) {
	tag := "DROP TABLE"
	if s.View {
		tag = "DROP VIEW"
	} else if s.Dataset != "" {
		tag = "DROP " + s.Dataset
	}
	c, err := definition(tag, func(ctx context.Context) error {
		// All are found first, since a cascade from one may take another.
		var objects []*resolve.Object
		for _, name := range s.Names {
			o, err := e.toDrop(ctx, s, name)
			if err != nil {
				return sqlerr.Locate(err, name.Position())
			}
			if o != nil {
				objects = withObject(objects, o)
			}
		}
		for i := 0; s.Cascade && i < len(objects); i++ {
			views, err := e.viewsOver(ctx, objects[i])
			if err != nil {
				return err
			}
			for _, view := range views {
				if more := withObject(objects, view); len(more) > len(objects) {
					objects = more
					e.Notice("The view " + view.Name.String() + " is dropped too.")
				}
			}
		}
		for _, o := range objects {
			if err := e.dropObject(ctx, o, s.Purge && !o.IsView()); err != nil {
				return err
			}
		}
		return nil
	})
	c.Writes = slices.ContainsFunc(s.Names, func(name ast.ObjectName) bool { return e.Temp.Views.Get(name.Parts) == nil })
	return c, err
}

func withObject(objects []*resolve.Object, o *resolve.Object) []*resolve.Object {
	if slices.ContainsFunc(objects, func(other *resolve.Object) bool { return other.Entry.ID == o.Entry.ID }) {
		return objects
	}
	return append(objects, o)
}

// toDrop returns nil if IF EXISTS leaves nothing to do.
func (e *Env) toDrop(ctx context.Context, s *ast.DropTable, name ast.ObjectName) (*resolve.Object, error) {
	o, err := e.object(ctx, name)
	switch {
	case s.IfExists && sqlerr.HasClass(err, resolve.NotFound):
		parts, _ := e.parts(ctx, name)
		return nil, e.skip(parts, "does not exist")
	case err == nil && s.Dataset != "":
		return o, checkDataset(o, s.Dataset)
	case err == nil && s.View && pipeline.KindOf(o.Entry) == ast.MaterializedView: // as on Databricks
		return o, nil
	case err != nil, o.Temp != nil: // Spark lets DROP TABLE remove a temporary view too
		return o, err
	case o.Entry == nil:
		return nil, e.dropPath(ctx, s, o)
	case o.IsView() && !s.View:
		return nil, wrongCommand("%s is a view: use DROP VIEW.", o)
	case !o.IsView() && s.View:
		return nil, wrongCommand("%s is a table: use DROP TABLE.", o)
	}
	return o, nil
}

func (e *Env) dropObject(ctx context.Context, o *resolve.Object, purge bool) error {
	if o.Temp != nil {
		e.Temp.Views.Set(o.Name.Last(), nil)
		return nil
	}
	if purge && o.Entry.Location != "" {
		e.Notice("The table " + o.Name.String() + " is external, so its files at " + o.Location + " are kept.")
	}
	// Dropping an earlier table may have taken a foreign key from this one's entry.
	entry, err := e.Txn.Names().Get(ctx, o.Name)
	if err != nil {
		return err
	}
	if entry == nil || entry.ID != o.Entry.ID {
		entry = o.Entry
	}
	if err := e.Txn.Names().Drop(entry, purge); err != nil || o.IsView() {
		return err
	}
	return e.dropReferences(ctx, o.Name)
}

// viewsOver returns the views that read o, of those that the user sees, who must own them. A view
// finds its tables by name, so only planning it can tell.
func (e *Env) viewsOver(ctx context.Context, o *resolve.Object) (views []*resolve.Object, err error) {
	entries, err := e.Txn.Names().Contents(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, temporary := range e.Temp.Views {
		entries = append(entries, temporary.Entry)
	}
	for _, entry := range entries {
		if entry.Kind != catalog.KindView || !mentions(entry.View.SQL, o.Name.Last()) || len(entry.Name) > 1 && !e.Sees(ctx, entry) {
			continue
		}
		name := ast.ObjectName{Parts: entry.Name}
		e.ForgetUses()
		_, _ = e.planOf(selectFrom(name, nil))(ctx) // a view that fails further on still reads o
		if !slices.Contains(e.Followed, o.Entry.ID) {
			continue
		}
		view, err := e.object(ctx, name)
		if err == nil {
			err = e.Require(ctx, view, access.Own)
		}
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, ctx.Err()
}

// mentions is false only if text cannot name a table of that name.
func mentions(text, name string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, strings.ToLower(name)) || strings.ContainsAny(name, "`\"") || strings.Contains(text, "identifier")
}

func (e *Env) dropPath(ctx context.Context, s *ast.DropTable, o *resolve.Object) error {
	if s.IfExists {
		if occupied, err := e.holdsFiles(ctx, o.Location, false); err == nil && !occupied {
			return e.skip(o.Name, "does not exist")
		}
	}
	return sqlerr.Unsupported("Dropping a path").
		WithHint("deltasql deletes only managed tables' files. Use CREATE OR REPLACE TABLE, or delete the directory yourself.")
}

func wrongCommand(format string, o *resolve.Object) error {
	return sqlerr.New(sqlerr.WrongObjectType, "WRONG_COMMAND_FOR_OBJECT_TYPE", format, o.Name)
}
