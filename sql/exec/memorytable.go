package exec

import (
	"context"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// rowsTable is what the tables that are not made of files have in common.
type rowsTable struct {
	name   string
	fields []types.Field
}

func (t rowsTable) Name() string                                { return t.name }
func (t rowsTable) Fields() []types.Field                       { return t.fields }
func (t rowsTable) Stats(context.Context, int) plan.ColumnStats { return plan.ColumnStats{} }

// filteredScan applies a scan's filters to a source of all its columns.
func filteredScan(n *plan.Scan, rows source) []segment {
	return then(then(segmentsOf(rows), filterStage(n.Columns, n.Filters)), projectStage(n.Columns, plan.Exprs(n.Output())))
}

// memoryTable is a table of rows that are at hand.
type memoryTable struct {
	rowsTable
	rows *vector.Batch
}

// MemoryTable returns rows as a table to plan with.
func MemoryTable(name string, fields []types.Field, rows *vector.Batch) plan.Table {
	return &memoryTable{rowsTable{name, fields}, rows}
}

func (t *memoryTable) Rows() float64 { return float64(t.rows.Len) }

func (r *run) openMemoryScan(n *plan.Scan, t *memoryTable) []segment {
	if t.rows.Len == 0 {
		return nil
	}
	rows := &vector.Batch{Len: t.rows.Len, Cols: pick(t.rows.Cols, n.Ordinals)}
	return filteredScan(n, r.batchSource(rows))
}
