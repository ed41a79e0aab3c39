package planner

import (
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// fields applies .name for each of names.
func (b *binder) fields(e plan.Expr, names []string) (_ plan.Expr, err error) {
	for _, name := range names {
		if e, err = b.field(e, name); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (b *binder) field(e plan.Expr, name string) (plan.Expr, error) {
	switch t := e.DataType(); {
	case t.Kind == types.KindMap:
		return b.call("getitem", e, stringConst(name))
	case t.Kind == types.KindStruct:
		index, err := fieldIndex(t, name)
		if err != nil {
			return nil, err
		}
		return b.fold(&plan.Field{Struct: e, Index: index}), nil
	case t.Kind == types.KindArray && t.Elem().Kind == types.KindStruct:
		index, err := fieldIndex(t.Elem(), name)
		if err != nil {
			return nil, err
		}
		return b.fold(&plan.Call{Fn: function.ElementField(t, index), Args: []plan.Expr{e}}), nil
	}
	return nil, sqlerr.New(sqlerr.DatatypeMismatch, "INVALID_EXTRACT_BASE_FIELD_TYPE",
		"Cannot take the field %s of %s, which is %s and not a struct, map or array of structs.", types.Quote(name), plan.Text(e), e.DataType().SQL())
}

func fieldIndex(t *types.Type, name string) (int, error) {
	index := types.FieldIndex(t.Fields, name)
	if index < 0 {
		return 0, sqlerr.New(sqlerr.UndefinedColumn, "FIELD_NOT_FOUND", "There is no field %s in %s.%s",
			types.Quote(name), t.SQL(), sqlerr.Suggest(name, types.FieldNames(t.Fields)))
	}
	if types.FieldIndex(t.Fields[index+1:], name) >= 0 {
		return 0, sqlerr.New(sqlerr.AmbiguousColumn, "AMBIGUOUS_REFERENCE_TO_FIELDS", "%s has more than one field %s.", t.SQL(), types.Quote(name))
	}
	return index, nil
}

func (s *scope) index(e *ast.Index) (plan.Expr, error) {
	args, err := s.exprs(e.X, e.Index)
	if err != nil {
		return nil, err
	}
	t := args[0].DataType()
	hasFields := t.Kind == types.KindStruct || t.Kind == types.KindArray && t.Elem().Kind == types.KindStruct
	if name, ok := args[1].(*plan.Const); ok && hasFields && name.Value.Type.Kind == types.KindString && !name.Value.IsNull(0) {
		return s.field(args[0], name.Value.Str(0))
	}
	return s.call("getitem", args...)
}

// pathAccess binds col:path.to[0].field.
func (s *scope) pathAccess(e *ast.VariantPath) (plan.Expr, error) {
	x, err := s.expr(e.X)
	if err != nil {
		return nil, err
	}
	fn, err := function.PathAccess(s.env, x.DataType(), e.Path)
	if err != nil {
		return nil, err
	}
	if x, err = s.cast(x, fn.Params[0], function.CastImplicit); err != nil {
		return nil, err
	}
	return s.fold(&plan.Call{Fn: fn, Args: []plan.Expr{x}}), nil
}
