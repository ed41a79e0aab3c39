package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// fileNumberName can be no table's or column's that a user could write.
const fileNumberName = "\x00"

// standIn is a catalog with one more relation, called fileNumberName.
type standIn struct {
	*Env
	relation *planner.Relation
}

func (c standIn) Relation(ctx context.Context, ref planner.Ref) (*planner.Relation, error) {
	if len(ref.Name) == 1 && ref.Name[0] == fileNumberName {
		return c.relation, nil
	}
	return c.Env.Relation(ctx, ref)
}

// filesWhere returns the files whose partition values meet a condition, in order.
func (e *Env) filesWhere(ctx context.Context, name catalog.Name, table *delta.Snapshot, condition ast.Expr) (files []int, err error) {
	fields := []types.Field{{Name: fileNumberName, Type: types.Int}}
	rows := &vector.Batch{Len: table.NumFiles(), Cols: []*vector.Vector{vector.Wrap(types.Int, vector.Sequence(nil, 0, table.NumFiles()), nil)}}
	for _, column := range table.PartitionColumns() {
		values, err := table.PartitionValues(column)
		if err != nil {
			return nil, err
		}
		fields, rows.Cols = append(fields, table.Fields()[types.FieldIndex(table.Fields(), column)]), append(rows.Cols, values)
	}
	planOver := func(t plan.Table, item ast.Expr) (*plan.Query, error) {
		query, options := selectOf(ast.Pos(condition.Position()), item), e.options()
		body := query.Body.(*ast.Select)
		body.From, body.Where = &ast.TableRef{Name: ast.ObjectName{Parts: []string{fileNumberName}}}, condition
		options.Catalog = standIn{e, &planner.Relation{Name: name, Table: t}}
		return planner.Query(ctx, options, query)
	}
	query, err := planOver(exec.MemoryTable(name.Dotted(), fields, rows), &ast.Name{Parts: []string{fileNumberName}})
	if err != nil {
		if _, err := planOver(e.Runtime.DeltaTable(name.Dotted(), table), &ast.Name{Parts: []string{table.Fields()[0].Name}}); err != nil {
			return nil, err
		}
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "DELTA_NON_PARTITION_COLUMN_REFERENCE",
			"The condition can use only partition columns, and those of %s are (%s).", name, strings.Join(table.PartitionColumns(), ", ")).At(sqlerr.From(err).Pos)
	}
	err = e.Runtime.Each(ctx, query, func(b *vector.Batch) error {
		for row := range b.Len {
			files = append(files, int(b.Cols[0].Int(row)))
		}
		return nil
	})
	return files, err
}

// filesInPartition returns the files that have the static values of a PARTITION clause, which is
// all of them if there are none, and that condition as text.
func (e *Env) filesInPartition(ctx context.Context, snapshot *delta.Snapshot, partition []ast.PartitionValue) ([]int, string, error) {
	files := make([]int, snapshot.NumFiles())
	for i := range files {
		files[i] = i
	}
	var conditions []string
	for _, p := range partition {
		if p.Value == nil {
			continue
		}
		field := snapshot.Fields()[types.FieldIndex(snapshot.Fields(), p.Column)]
		want, err := e.partitionValue(ctx, p.Value, field.Type)
		if err != nil {
			return nil, "", sqlerr.Locate(err, p.Position())
		}
		values, err := snapshot.PartitionValues(field.Name)
		if err != nil {
			return nil, "", err
		}
		// The log cannot tell an empty string from NULL.
		null := want.IsNull(0) || want.Layout() == vector.LayoutBytes && len(want.Bytes(0)) == 0
		files = slices.DeleteFunc(files, func(file int) bool {
			if null || values.IsNull(file) {
				return null != values.IsNull(file)
			}
			return vector.Compare(values, file, want, 0) != 0
		})
		condition := " IS NULL"
		if !null {
			condition = " = " + plan.Text(&plan.Const{Value: want})
		}
		conditions = append(conditions, types.QuoteIfNeeded(field.Name)+condition)
	}
	return files, strings.Join(conditions, " AND "), nil
}

// partitionValue computes what a static partition value is stored as.
func (e *Env) partitionValue(ctx context.Context, expr ast.Expr, t *types.Type) (*vector.Vector, error) {
	value, err := planner.Constant(ctx, e.options(), expr)
	if err != nil {
		return nil, err
	}
	return convert(ctx, e.Function, value, t)
}
