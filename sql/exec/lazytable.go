package exec

import (
	"context"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Demand is what a scan wants of a lazy table.
type Demand struct {
	// Ordinals are the fields to make, in the order of the batch's columns.
	Ordinals []int
	// Equal has, by ordinal, the one value that a field must have. Rows with another may be left out.
	Equal map[int]*vector.Vector
}

// Guess is what the planner is to assume of a lazy table.
type Guess struct {
	// Distinct is the number of values in each column, or 0 if unknown.
	Rows, Distinct float64
}

// lazyTable is a table whose rows are made in memory each time that it is scanned.
type lazyTable struct {
	rowsTable
	guess Guess
	build func(context.Context, Demand) (*vector.Batch, error)
}

// LazyTable returns a table whose rows build makes. That is called only when the plan runs, on any goroutine.
func LazyTable(name string, fields []types.Field, guess Guess, build func(context.Context, Demand) (*vector.Batch, error)) plan.Table {
	return &lazyTable{rowsTable{name, fields}, guess, build}
}

func (t *lazyTable) Rows() float64 { return t.guess.Rows }
func (t *lazyTable) Stats(context.Context, int) plan.ColumnStats {
	return plan.ColumnStats{Distinct: t.guess.Distinct}
}

func (r *run) openLazyScan(n *plan.Scan, t *lazyTable) ([]segment, error) {
	rows, err := t.build(r.ctx, Demand{Ordinals: n.Ordinals, Equal: fixedFields(n)})
	if err != nil || rows.Len == 0 {
		return nil, err
	}
	return filteredScan(n, r.batchSource(rows)), nil
}

// fixedFields finds the filters of the form column = constant.
func fixedFields(n *plan.Scan) map[int]*vector.Vector {
	fixed := map[int]*vector.Vector{}
	for _, filter := range n.Filters {
		call, ok := filter.(*plan.Call)
		if !ok || call.Fn.Name != "=" || len(call.Args) != 2 {
			continue
		}
		for side, arg := range call.Args {
			constant, ok := call.Args[1-side].(*plan.Const)
			for i, column := range n.Columns {
				if ok && arg == plan.Expr(column) && !constant.Value.IsNull(0) {
					fixed[n.Ordinals[i]] = constant.Value
				}
			}
		}
	}
	return fixed
}
