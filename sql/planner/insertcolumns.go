package planner

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// InsertedColumns returns the columns of an INSERT's query, named after the columns and fields of the
// target that they fill, for merging the two schemas. Those beyond the target's keep their own names.
func InsertedColumns(ctx context.Context, opts Options, stmt *ast.Insert, target []types.Field, partitionColumns []string) ([]types.Field, error) {
	b := newBinder(ctx, opts)
	given, err := b.staticPartitions(stmt, target, partitionColumns)
	if err != nil {
		return nil, err
	}
	var slots []types.Field
	for i, f := range target {
		if stmt.Columns == nil && given[i] == nil {
			slots = append(slots, f)
		}
	}
	for _, name := range stmt.Columns {
		slot := types.Field{Name: name.Name, Type: types.Null}
		if i := types.FieldIndex(target, name.Name); i >= 0 {
			slot = target[i]
		}
		slots = append(slots, slot)
	}
	source, err := b.mergeSource(stmt, slots)
	if err != nil || stmt.ByName {
		return source, err
	}
	if len(source) < len(slots) || len(source) > len(slots) && stmt.Columns != nil {
		return nil, sqlerr.Locate(arityMismatch(len(source), len(slots)), stmt.Query.Position())
	}
	for _, f := range source[len(slots):] {
		if types.FieldIndex(target, f.Name) >= 0 {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "By its position the column %s is new, but the table has one of that name.", types.Quote(f.Name)).
				WithHint("Match the columns with BY NAME, or give it another name.").At(stmt.Query.Position())
		}
	}
	return namedByPosition(source, slots), nil
}

func (b *binder) mergeSource(stmt *ast.Insert, slots []types.Field) ([]types.Field, error) {
	var source *relation
	var err error
	if values := bareValues(stmt); values != nil {
		for len(slots) < len(values.Rows[0]) {
			slots = append(slots, types.Field{Type: types.Null})
		}
		source, err = b.values(values, nil, slots)
	} else {
		source, err = b.query(stmt.Query, nil)
	}
	if err != nil {
		return nil, err
	}
	return source.fields(), nil
}

func namedByPosition(source, target []types.Field) []types.Field {
	named := slices.Clone(source)
	for i, f := range target[:min(len(source), len(target))] {
		if named[i].Name = f.Name; f.Type.IsNested() && f.Type.Kind == source[i].Type.Kind {
			named[i].Type = &types.Type{Kind: f.Type.Kind, Fields: namedByPosition(source[i].Type.Fields, f.Type.Fields)}
		}
	}
	return named
}
