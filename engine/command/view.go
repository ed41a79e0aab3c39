package command

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) createView(s *ast.CreateView) (*Command, error) {
	switch {
	case s.Params > 0:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.PARAMETER_MARKER_IN_UNEXPECTED_STATEMENT", "A view cannot have parameters.").At(s.Position())
	case s.Replace && s.IfNotExists:
		return nil, replaceWithIfNotExists().At(s.Position())
	}
	c, err := definition("CREATE VIEW", func(ctx context.Context) error {
		parts, err := e.parts(ctx, s.Name)
		if err != nil {
			return err
		}
		create := e.createStoredView
		if s.Temporary {
			create = e.createTempView
		}
		return sqlerr.Locate(create(ctx, s, foldName(s.Name, parts)), s.Name.Position())
	})
	c.Writes = !s.Temporary
	return c, err
}

func (e *Env) createStoredView(ctx context.Context, s *ast.CreateView, parts catalog.Name) error {
	name, existing, err := e.newName(ctx, parts, s.Name.Pos)
	switch {
	case err != nil:
		return err
	case existing != nil && s.IfNotExists:
		return e.skip(name, "already exists")
	case existing != nil && !s.Replace:
		return alreadyExists(name, s.Name.Pos)
	case existing != nil && existing.IsTable():
		return sqlerr.New(sqlerr.WrongObjectType, "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "REPLACE VIEW needs a view, and %s is a table.", name)
	}
	if err := e.checkNotInPipeline(existing); err != nil {
		return err
	}
	view, err := e.defineView(ctx, s, name, existing)
	if err != nil {
		return err
	}
	return e.putStored(view)
}

func (e *Env) createTempView(ctx context.Context, s *ast.CreateView, name catalog.Name) error {
	var existing *catalog.Entry
	if old := e.Temp.Views.Get(name); old != nil && s.IfNotExists {
		return e.skip(name, "already exists")
	} else if old != nil {
		existing = old.Entry
	}
	if err := e.checkTempViewName(name, s.Replace); err != nil {
		return err
	}
	entry, err := e.defineView(ctx, s, name, existing)
	if err == nil {
		e.Temp.Views.Set(name.Last(), e.temporary(entry))
	}
	return err
}

func (e *Env) checkTempViewName(name catalog.Name, replace bool) error {
	switch {
	case len(name) > 1:
		return sqlerr.New("428EK", "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view belongs to no schema, so it cannot be named %s.", name)
	case e.Temp.Views.Get(name) != nil && !replace:
		return sqlerr.New(sqlerr.DuplicateTable, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "The temporary view %s already exists.", name)
	}
	return nil
}

// defineView checks the query and returns the view's entry, which takes over from existing.
func (e *Env) defineView(ctx context.Context, s *ast.CreateView, name catalog.Name, existing *catalog.Entry) (*catalog.Entry, error) {
	e.ForgetUses()
	query, _, err := stream.Describe(ctx, e.Streams(), s.Query)
	if err != nil {
		return nil, err
	}
	entry := e.successor(catalog.KindView, name, existing)
	if e.dependsOn(entry) {
		return nil, sqlerr.New("42K0H", "RECURSIVE_VIEW", "The view %s would depend on itself.", name)
	}
	entry.Comment, entry.View = orEmpty(s.Comment), e.body(s.QueryText)
	if entry.View.Columns, err = viewColumns(s.Columns, query.Fields); err != nil {
		return nil, err
	}
	entry.Properties, err = properties(s.Properties)
	return entry, err
}

func viewColumns(declared []ast.ViewColumn, fields []types.Field) ([]catalog.ViewColumn, error) {
	if len(declared) > 0 && len(declared) != len(fields) {
		class := "NOT_ENOUGH_DATA_COLUMNS"
		if len(declared) < len(fields) {
			class = "TOO_MANY_DATA_COLUMNS"
		}
		return nil, sqlerr.New("21S01", "CREATE_VIEW_COLUMN_ARITY_MISMATCH."+class,
			"The view names %d columns, and its query has %d.", len(declared), len(fields)).At(declared[0].Position())
	}
	columns := make([]catalog.ViewColumn, len(fields))
	var named []types.Field
	for i, f := range fields {
		c := catalog.ViewColumn{Name: f.Name, Source: f.Name, Type: f.Type.SQL(), Comment: commentOf(f)}
		if len(declared) > 0 {
			c.Name, c.Comment = declared[i].Name, orEmpty(declared[i].Comment)
		}
		if types.FieldIndex(named, c.Name) >= 0 {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The view would have two columns named %s.", types.Quote(c.Name))
		}
		columns[i], named = c, append(named, types.Field{Name: c.Name})
	}
	return columns, nil
}

func (e *Env) alterView(ctx context.Context, o *resolve.Object, action ast.AlterAction) (err error) {
	if a, ok := action.(*ast.SetQuery); ok {
		return e.setViewQuery(ctx, o, a)
	}
	if o.Temp != nil {
		return notPermanent("A comment or property", o)
	}
	if a, ok := action.(*ast.AlterColumns); ok {
		err = commentViewColumn(o.Entry.View, a.Changes[0])
	} else {
		err = alterEntry(o.Entry, action)
	}
	if err != nil {
		return err
	}
	return e.Txn.Names().Put(o.Entry)
}

func notPermanent(what string, o *resolve.Object) error {
	return sqlerr.New(sqlerr.WrongObjectType, "EXPECT_PERMANENT_VIEW_NOT_TEMP", "%s needs a table or a stored view, and %s is temporary.", what, o.Name)
}

// setViewQuery keeps the view's comment and properties, and takes its columns from the new query.
func (e *Env) setViewQuery(ctx context.Context, o *resolve.Object, a *ast.SetQuery) error {
	entry, err := e.defineView(ctx, &ast.CreateView{Query: a.Query, QueryText: a.Text}, o.Name, o.Entry)
	if err != nil {
		return err
	}
	entry.Comment, entry.Properties = o.Entry.Comment, o.Entry.Properties
	if o.Temp == nil {
		return e.putStored(entry)
	}
	e.Temp.Views.Set(o.Name.Last(), e.temporary(entry))
	return nil
}

// commentViewColumn serves COMMENT ON COLUMN, the only statement that changes a view's column.
func commentViewColumn(view *catalog.View, c ast.ColumnChange) error {
	fields, err := resolve.ViewFields(view)
	if err != nil {
		return err
	}
	i := types.FieldIndex(fields, c.Column.Parts[0])
	if i < 0 {
		return noColumn(c.Column.Parts[0], fields)
	}
	view.Columns[i].Comment = orEmpty(c.Comment)
	return nil
}

func (e *Env) renameTempView(o *resolve.Object, name catalog.Name) error {
	if err := e.checkTempViewName(name, false); err != nil {
		return err
	}
	entry, view := *o.Entry, *o.Temp
	entry.Name, view.Entry = name, &entry
	e.Temp.Views.Set(o.Name.Last(), nil)
	e.Temp.Views.Set(name.Last(), &view)
	return nil
}
