package command

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

const unresolvedColumn = "UNRESOLVED_COLUMN.WITH_SUGGESTION"

func noColumn(name string, fields []types.Field) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedColumn, unresolvedColumn,
		"There is no column %s.%s", types.Quote(name), sqlerr.Suggest(name, types.FieldNames(fields)))
}

// editStruct returns fields with change applied to a copy of the fields of the struct at path, which
// is empty for the table's own. A path goes through element, key and value for arrays and maps.
func editStruct(fields []types.Field, path []string, change func([]types.Field) ([]types.Field, error)) ([]types.Field, error) {
	fields = slices.Clone(fields)
	if len(path) == 0 {
		return change(fields)
	}
	i := types.FieldIndex(fields, path[0])
	if i < 0 {
		return nil, noColumn(path[0], fields)
	}
	t := fields[i].Type
	if !t.IsNested() || len(path) == 1 && t.Kind != types.KindStruct {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "INVALID_FIELD_NAME", "%s is of the type %s, not a struct.", types.Quote(path[0]), t.SQL()).
			WithHint("Go into an array with .element, and into a map with .key or .value.")
	}
	inner, err := editStruct(t.Fields, path[1:], change)
	fields[i].Type = &types.Type{Kind: t.Kind, Fields: inner}
	return fields, err
}

func (e *Env) addColumns(ctx context.Context, o *resolve.Object, a *ast.AddColumns) error {
	parameters := map[string]string{}
	return e.reshape(ctx, o, "ADD COLUMNS", parameters, func(_ *delta.Snapshot, def *delta.Definition) (err error) {
		var added []map[string]any
		for _, c := range a.Columns {
			def.Fields, err = editStruct(def.Fields, c.Parent, func(fields []types.Field) ([]types.Field, error) {
				if a.IfNotExists && types.FieldIndex(fields, c.Column.Name) >= 0 {
					return fields, e.skip([]string{c.Column.Name}, "already exists")
				}
				logged := map[string]any{"column": loggedColumn(c.Parent, declaredField(c.Column))}
				if position := loggedPosition(c.First, c.After); position != "" {
					logged["position"] = position
				}
				added = append(added, logged)
				return insertColumn(fields, c)
			})
			if err != nil {
				return sqlerr.Locate(err, c.Column.Position())
			}
		}
		if parameters["columns"] = jsonText(added); added == nil {
			return errUnchanged
		}
		return nil
	})
}

func declaredField(c *ast.ColumnDef) types.Field {
	return types.Field{Name: c.Name, Type: c.Type, NotNull: c.NotNull, Metadata: commentMetadata(orEmpty(c.Comment))}
}

// loggedColumn describes a column for a table's history.
func loggedColumn(parent []string, f types.Field) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	return map[string]any{"name": catalog.Name(parent).Child(f.Name).Dotted(), "type": delta.TypeJSON(f.Type), "nullable": !f.NotNull, "metadata": metadata}
}

func loggedPosition(first bool, after *ast.Ident) string {
	switch {
	case first:
		return "FIRST"
	case after != nil:
		return "AFTER " + after.Name
	}
	return ""
}

func insertColumn(fields []types.Field, c ast.NewColumn) ([]types.Field, error) {
	f := declaredField(c.Column)
	switch name := types.Quote(f.Name); {
	case types.FieldIndex(fields, f.Name) >= 0:
		return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The column %s already exists.", name)
	case c.Column.Default != nil:
		return nil, sqlerr.New("0AKDC", "WRONG_COLUMN_DEFAULTS_FOR_DELTA_ALTER_TABLE_ADD_COLUMN_NOT_SUPPORTED",
			"The new column %s cannot have a default, because Delta would not give it to the existing rows.", name).
			WithHint("Add the column, and then use ALTER COLUMN with SET DEFAULT.")
	case c.Column.Generated != nil || c.Column.Identity != nil:
		return nil, sqlerr.Unsupported("Adding a GENERATED column")
	}
	if err := checkNewColumn(f); err != nil {
		return nil, err
	}
	return place(fields, f, len(fields), c.First, c.After)
}

func checkNewColumn(f types.Field) error {
	switch name := types.Quote(f.Name); {
	case f.NotNull:
		return sqlerr.New("0AKDC", "DELTA_OPERATION_NOT_ALLOWED", "The new column %s cannot be NOT NULL, because the existing rows have no value for it.", name)
	case f.Type.Kind == types.KindNull:
		return sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_DATA_TYPES", "The new column %s cannot be of the type VOID.", name)
	}
	return nil
}

// place inserts f where FIRST or AFTER says, or else at at.
func place(fields []types.Field, f types.Field, at int, first bool, after *ast.Ident) ([]types.Field, error) {
	switch {
	case first:
		at = 0
	case after != nil:
		if at = types.FieldIndex(fields, after.Name) + 1; at == 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "FIELD_NOT_FOUND", "There is no other column %s to come after.%s",
				types.Quote(after.Name), sqlerr.Suggest(after.Name, types.FieldNames(fields))).At(after.Position())
		}
	}
	return slices.Insert(fields, at, f), nil
}

func (e *Env) alterColumns(ctx context.Context, o *resolve.Object, a *ast.AlterColumns) error {
	parameters := map[string]string{}
	return e.reshape(ctx, o, "CHANGE COLUMN", parameters, func(table *delta.Snapshot, def *delta.Definition) (err error) {
		for _, c := range a.Changes {
			if c.Type != nil {
				def.Fields, err = withType(def.Fields, c.Column.Parts, c.Type, func(from *types.Type) error {
					return e.checkRetype(ctx, table, def, c.Column.Parts, from, c.Type)
				})
			}
			if err == nil {
				err = e.alterColumn(ctx, o, def, c, parameters)
			}
			if err != nil {
				return sqlerr.Locate(err, c.Column.Position())
			}
		}
		return nil
	})
}

// withType returns fields with another type at path, which may end in element, key or value, if check allows the old one to go.
func withType(fields []types.Field, path []string, t *types.Type, check func(from *types.Type) error) ([]types.Field, error) {
	i := types.FieldIndex(fields, path[0])
	if i < 0 {
		return nil, noColumn(path[0], fields)
	}
	fields, old := slices.Clone(fields), fields[i].Type
	if len(path) == 1 {
		if !old.Equal(t) {
			fields[i].Type = t
		}
		return fields, check(old)
	}
	if !old.IsNested() {
		return nil, noColumn(path[1], nil)
	}
	inner, err := withType(old.Fields, path[1:], t, check)
	fields[i].Type = &types.Type{Kind: old.Kind, Fields: inner}
	return fields, err
}

// alterColumn makes every change but that of the type.
func (e *Env) alterColumn(ctx context.Context, o *resolve.Object, def *delta.Definition, c ast.ColumnChange, parameters map[string]string) error {
	parent, name := c.Column.Parts[:len(c.Column.Parts)-1], c.Column.Parts[len(c.Column.Parts)-1]
	if position := loggedPosition(c.First, c.After); position != "" {
		parameters["position"] = position
	}
	if c.Type != nil && c.Comment == nil && !c.First && c.After == nil {
		parameters["column"] = jsonText(loggedColumn(parent, types.Field{Name: name, Type: c.Type}))
		return nil
	}
	fields, err := editField(def.Fields, c.Column.Parts, func(siblings []types.Field, i int) ([]types.Field, error) {
		f, err := e.changeColumn(ctx, o, def, siblings[i], c)
		if err != nil {
			return nil, err
		}
		parameters["column"] = jsonText(loggedColumn(parent, f))
		return place(slices.Delete(siblings, i, i+1), f, i, c.First, c.After)
	})
	def.Fields = fields
	return err
}

func (e *Env) changeColumn(ctx context.Context, o *resolve.Object, def *delta.Definition, f types.Field, c ast.ColumnChange) (types.Field, error) {
	_, isIdentity := planner.IdentityOf(f)
	switch {
	case c.Comment != nil:
		return withMetadata(f, "comment", *c.Comment), nil
	case c.NotNull != nil:
		return e.withNotNull(ctx, o, def, f, c.Column.Parts, *c.NotNull)
	case c.SyncIdentity:
		return e.syncIdentity(ctx, o, f)
	case c.Default == nil && !c.DropDefault:
		return f, nil
	case len(c.Column.Parts) > 1:
		return f, sqlerr.Unsupported("A default for a nested field")
	case c.DropDefault:
		return withMetadata(f, types.DefaultKey, ""), nil
	case isIdentity || generationOf(f) != "":
		return f, generatedWithDefault(f.Name)
	}
	return e.withDefault(ctx, f, c.Default)
}

// withNotNull returns the field at path with or without NOT NULL. The existing rows must meet a new one.
func (e *Env) withNotNull(ctx context.Context, o *resolve.Object, def *delta.Definition, f types.Field, path []string, notNull bool) (types.Field, error) {
	name := types.Quote(path...)
	isPrimary := func(k catalog.Key) bool { return k.Kind == catalog.PrimaryKey && containsFold(k.Columns, path[0]) }
	if f.NotNull && !notNull && len(path) == 1 && o.Entry != nil && slices.ContainsFunc(o.Entry.Keys, isPrimary) {
		return f, sqlerr.New(sqlerr.InvalidTableDefinition, "DELTA_CONSTRAINT_"+dependentChange, "The column %s is in the primary key, so it must stay NOT NULL.", name)
	}
	if f.NotNull || !notNull {
		f.NotNull = notNull
		return f, nil
	}
	condition, fields := name+" IS NULL", def.Fields
	for i, part := range path[:len(path)-1] {
		parent := fields[types.FieldIndex(fields, part)].Type
		if parent.Kind != types.KindStruct {
			return f, sqlerr.New("0AKDC", "DELTA_NESTED_NOT_NULL_CONSTRAINT", "The field %s lies in an array or a map, so it cannot become NOT NULL.", name)
		}
		condition, fields = condition+" AND "+types.Quote(path[:i+1]...)+" IS NOT NULL", parent.Fields
	}
	count, err := e.aggregateRows(ctx, o, "count(*)", condition)
	if err == nil && count.Int(0) > 0 {
		err = sqlerr.New("23512", "DELTA_NEW_NOT_NULL_VIOLATION", "%s in %s would violate the new NOT NULL constraint of %s.", rowCount(count.Int(0)), o.Name, name)
	}
	f.NotNull = true
	return f, err
}
