package command

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) tableDefinition(ctx context.Context, s *ast.CreateTable, query *plan.Query) (def delta.Definition, err error) {
	if def.Properties, err = properties(s.Properties); err != nil {
		return def, err
	}
	def.Description, def.ClusterBy = orEmpty(s.Comment), pathsOf(s.ClusterBy)
	for _, column := range s.PartitionedBy {
		def.PartitionColumns = append(def.PartitionColumns, column.Name)
	}
	switch {
	case s.Like != nil:
		err = e.copyDefinition(ctx, s, &def)
	case query != nil:
		def.Fields = relax(query.Fields)
	default:
		def.Fields, err = e.declaredFields(ctx, s)
	}
	return def, err
}

func (e *Env) declaredFields(ctx context.Context, s *ast.CreateTable) (fields []types.Field, err error) {
	for _, column := range s.Columns {
		f := declaredField(column)
		if column.Default != nil {
			if f, err = e.withDefault(ctx, f, column.Default); err != nil {
				return nil, err
			}
		}
		fields = append(fields, f)
	}
	for _, c := range s.Constraints {
		for _, name := range c.Columns {
			if i := types.FieldIndex(fields, name); i >= 0 && c.Kind == catalog.PrimaryKey {
				fields[i].NotNull = true
			}
		}
	}
	return fields, nil
}

// copyDefinition takes from the table after LIKE what the statement does not say itself.
func (e *Env) copyDefinition(ctx context.Context, s *ast.CreateTable, def *delta.Definition) error {
	if len(s.Columns) > 0 {
		return sqlerr.Unsupported("Declaring columns together with LIKE").At(s.Columns[0].Position())
	}
	o, d, err := e.describeNamed(ctx, *s.Like)
	if err != nil {
		return err
	}
	if def.Fields = delta.Unused(d.fields); def.PartitionColumns == nil && def.ClusterBy == nil {
		def.PartitionColumns, def.ClusterBy = d.partitions, d.clustering
	}
	if o.IsView() {
		return nil
	}
	if s.Comment == nil {
		def.Description = d.comment
	}
	for key, value := range d.properties {
		if _, given := def.Properties[key]; !given && !delta.IsOwnState(key) {
			def.Properties[key] = value
		}
	}
	return nil
}

// addDefaults adds the connection's properties for new tables.
func (e *Env) addDefaults(properties map[string]string) {
	given := slices.Collect(maps.Keys(properties))
	for key, value := range e.TableDefaults {
		if !containsFold(given, key) {
			properties[key] = value
		}
	}
}

// relax turns a query's columns into a new table's: they take NULL, and of their metadata keep the comment.
func relax(fields []types.Field) []types.Field {
	relaxed := make([]types.Field, len(fields))
	for i, f := range fields {
		relaxed[i] = types.Field{Name: f.Name, Type: f.Type, Metadata: commentMetadata(commentOf(f))}
		if f.Type.IsNested() {
			relaxed[i].Type = &types.Type{Kind: f.Type.Kind, Fields: relax(f.Type.Fields)}
		}
		if f.Type.Kind == types.KindMap {
			relaxed[i].Type.Fields[0].NotNull = true
		}
	}
	return relaxed
}

func commentMetadata(comment string) map[string]any {
	if comment == "" {
		return nil
	}
	return map[string]any{"comment": comment}
}

func commentOf(f types.Field) string {
	comment, _ := f.Metadata["comment"].(string)
	return comment
}
