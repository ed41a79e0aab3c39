package exec

import (
	"cmp"
	"context"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Feed returns rows that are valid until the following call, or nil at the end. It may block.
type Feed func(ctx context.Context) (*vector.Batch, error)

// fedTable is a table whose rows arrive while the statement runs.
type fedTable struct {
	rowsTable
	open func(context.Context) (next Feed, end func(), err error)
}

// FedTable returns a table to plan with, which can be scanned only once.
func FedTable(name string, fields []types.Field, next Feed) plan.Table {
	return OpenedTable(name, fields, func(context.Context) (Feed, func(), error) { return next, func() {}, nil })
}

// OpenedTable is FedTable with a feed for each scan, which calls end when it wants no more rows.
func OpenedTable(name string, fields []types.Field, open func(context.Context) (next Feed, end func(), err error)) plan.Table {
	return &fedTable{rowsTable{name, fields}, open}
}

func (t *fedTable) Rows() float64 { return morselRows }

func (r *run) openFedScan(n *plan.Scan, t *fedTable) []segment {
	return filteredScan(n, source{morsels: 1, reader: func(w *worker, emit consumer) task {
		return func(int) error {
			var next Feed
			var end func()
			var err error
			idleErr := w.idle(func() { next, end, err = t.open(w.ctx) })
			if end != nil {
				defer end()
			}
			if idleErr != nil || err != nil {
				return cmp.Or(idleErr, err)
			}
			for {
				var rows *vector.Batch
				if idleErr := w.idle(func() { rows, err = next(w.ctx) }); idleErr != nil {
					return idleErr
				}
				if rows == nil || err != nil {
					return err
				}
				rows = &vector.Batch{Len: rows.Len, Cols: pick(rows.Cols, n.Ordinals)}
				if err := r.emitAll(w, rows, emit); err != nil {
					return err
				}
			}
		}
	}})
}
