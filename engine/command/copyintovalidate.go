package command

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const previewRows = 50

// validate checks the rows of COPY INTO with VALIDATE, and returns a query for the first of them.
func (l *load) validate(ctx context.Context) (*plan.Query, error) {
	query, table, err := l.rehearse(ctx)
	if err != nil {
		return nil, err
	}
	if l.ValidateRows > 0 {
		query.Root = &plan.Limit{Input: query.Root, Count: l.ValidateRows}
	}
	g, err := l.guardOf(ctx, table)
	if err != nil {
		return nil, err
	}
	v := newValidator(query.Fields)
	v.table = l.Logs.NewWriter(ctx, table)
	if _, err := l.writeInOrder(ctx, query, g.wrap(ctx, v)); err != nil {
		return nil, sqlerr.Locate(err, l.Position())
	}
	return l.planPreview(ctx, v)
}

func (l *load) planPreview(ctx context.Context, v *validator) (*plan.Query, error) {
	rows := &vector.Batch{Len: v.rows}
	for _, column := range v.first {
		rows.Cols = append(rows.Cols, column.Vector())
	}
	l.copyInput = exec.MemoryTable(l.source.Location, v.fields, rows)
	return l.planOf(selectFrom(ast.CopyInput(l.Pos), nil))(ctx)
}

// validator checks rows as a write would, and keeps the first.
type validator struct {
	// table is never given a row to write.
	table  *delta.Writer
	fields []types.Field
	first  []*vector.Builder
	rows   int
}

func newValidator(fields []types.Field) *validator {
	v := &validator{fields: fields}
	for _, f := range fields {
		v.first = append(v.first, vector.NewBuilder(nil, f.Type.Unbounded(), previewRows))
	}
	return v
}

func (v *validator) Write(b *vector.Batch) error {
	if n := min(previewRows-v.rows, b.Len); n > 0 {
		for i, column := range b.Slice(nil, 0, n).Cols {
			v.first[i].Append(column)
		}
		v.rows += n
	}
	return v.table.Check(b)
}

func (v *validator) Close() error { return nil }
