package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// fieldValue is a value for a column or for a field inside one.
type fieldValue struct {
	// path holds the names that are still to be followed.
	path    []string
	value   plan.Expr
	written *ast.Name
}

// columnPath strips the table's name from the left side of an assignment.
func (c *changer) columnPath(name *ast.Name) []string {
	if a, rest, _ := c.target.find(name.Parts); a != nil {
		return name.Parts[len(name.Parts)-len(rest)-1:]
	}
	for split := min(len(name.Parts)-1, 3); ; split-- {
		if c.target.attrs[0].isIn(name.Parts[:split]) {
			return name.Parts[split:]
		}
	}
}

// assignAll returns the value that SET, or the INSERT of a MERGE, gives each column, or nil.
func (c *changer) assignAll(s *scope, list []ast.ColumnValue, effect plan.Effect) (values []plan.Expr, err error) {
	byColumn := make([][]fieldValue, len(c.fields))
	for i, item := range list {
		if item.Column == nil {
			if len(list) != len(c.fields) {
				return nil, sqlerr.Locate(arityMismatch(len(list), len(c.fields)), item.Value.Position())
			}
			item.Column = &ast.Name{Pos: ast.Pos(item.Value.Position()), Parts: []string{c.fields[i].Name}}
		}
		path := c.columnPath(item.Column)
		column := types.FieldIndex(c.fields, path[0])
		if column < 0 {
			return nil, unresolvedColumn(path, types.FieldNames(c.fields)).At(item.Column.Position())
		}
		if effect == plan.Inserts && len(path) > 1 {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "DELTA_NESTED_FIELD_NOT_SUPPORTED",
				"INSERT takes whole columns, and %s is a field of one.", types.Quote(path...)).At(item.Column.Position())
		}
		given := fieldValue{path: path[1:], value: useDefault, written: item.Column}
		if !isDefault(item.Value) {
			if given.value, err = s.expr(item.Value); err != nil {
				return nil, err
			}
		}
		byColumn[column] = append(byColumn[column], given)
	}
	values = make([]plan.Expr, len(c.fields))
	for i, given := range byColumn {
		if len(given) == 0 {
			continue
		}
		if len(given) == 1 && len(given[0].path) == 0 && given[0].value == useDefault {
			values[i] = useDefault
			continue
		}
		old, err := c.oldValue(i)
		if err == nil {
			values[i], err = c.assign(c.fields[i], old, given)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, given[0].written.Position())
		}
	}
	return values, nil
}

// assign returns old, a value of the field f, with the given values in their places.
func (c *changer) assign(f types.Field, old plan.Expr, given []fieldValue) (plan.Expr, error) {
	whole := slices.ContainsFunc(given, func(v fieldValue) bool { return len(v.path) == 0 })
	switch {
	case len(given) == 0:
		return old, nil
	case whole && len(given) > 1:
		return nil, sqlerr.New(sqlerr.DuplicateColumn, "DELTA_CONFLICT_SET_COLUMN", "%s and %s give two values to one place.",
			types.Quote(given[0].written.Parts...), types.Quote(given[1].written.Parts...)).At(given[1].written.Position())
	case whole && given[0].value == useDefault:
		return c.defaultValue(f)
	case whole:
		return c.storeByName(given[0].value, f, c.Evolve != nil)
	case f.Type.Kind != types.KindStruct:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "DELTA_UNSUPPORTED_FIELD_UPDATE_NON_STRUCT",
			"Only a field of a struct can be set, and %s is %s.", types.Quote(f.Name), f.Type.SQL())
	}
	byField := make([][]fieldValue, len(f.Type.Fields))
	for _, v := range given {
		i, err := fieldIndex(f.Type, v.path[0])
		if err != nil {
			return nil, sqlerr.Locate(err, v.written.Position())
		}
		v.path = v.path[1:]
		byField[i] = append(byField[i], v)
	}
	return c.structOf(f.Type, func(i int, field types.Field) (plan.Expr, error) {
		return c.assign(field, c.fold(&plan.Field{Struct: old, Index: i}), byField[i])
	})
}

// structOf builds a struct of type t, a field at a time.
func (b *binder) structOf(t *types.Type, value func(i int, f types.Field) (plan.Expr, error)) (plan.Expr, error) {
	var args []plan.Expr
	for i, f := range t.Fields {
		e, err := value(i, f)
		if err != nil {
			return nil, err
		}
		args = append(args, stringConst(f.Name), e)
	}
	built, err := b.call("named_struct", args...)
	if err != nil {
		return nil, err
	}
	return b.cast(built, t.Unbounded(), function.CastStore)
}

// storeByName converts a value for a column, matching the fields of structs by name. With fill, a
// field that the value lacks is NULL.
func (b *binder) storeByName(e plan.Expr, f types.Field, fill bool) (plan.Expr, error) {
	if fill {
		e = b.padFields(e, f.Type)
	}
	if from := e.DataType(); from.Kind == f.Type.Kind && from.Contains(types.KindStruct) && !from.Equal(f.Type.Unbounded()) {
		fn, err := function.ReorderFields(from, f.Type)
		if err != nil {
			return nil, sqlerr.New(sqlerr.CannotCoerce, "DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION", "Cannot write the column %s: %w.", types.Quote(f.Name), err)
		}
		e = b.fold(&plan.Call{Fn: fn, Args: []plan.Expr{e}})
	}
	return b.store(e, f, false)
}

// overlay is storeByName for UPDATE SET * with schema evolution: a field of a struct that the value
// lacks stays as it is in old.
func (b *binder) overlay(e, old plan.Expr, f types.Field) (plan.Expr, error) {
	from := e.DataType()
	if !omitsFields(from, f.Type) {
		return b.storeByName(e, f, true)
	}
	merged, err := b.structOf(f.Type, func(i int, field types.Field) (plan.Expr, error) {
		kept := b.fold(&plan.Field{Struct: old, Index: i})
		if at := types.FieldIndex(from.Fields, field.Name); at >= 0 {
			return b.overlay(b.fold(&plan.Field{Struct: e, Index: at}), kept, field)
		}
		return kept, nil
	})
	if err != nil {
		return nil, err
	}
	return choose(and(must(b.call("isnull", e)), must(b.call("isnull", old))), nullConst(merged.DataType()), merged), nil
}

// omitsFields reports whether the struct full has a field, through structs alone, that t has not.
func omitsFields(t, full *types.Type) bool {
	return t.Kind == types.KindStruct && full.Kind == types.KindStruct && slices.ContainsFunc(full.Fields, func(f types.Field) bool {
		at := types.FieldIndex(t.Fields, f.Name)
		return at < 0 || omitsFields(t.Fields[at].Type, f.Type)
	})
}
