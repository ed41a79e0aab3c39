package exec

import (
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Pieces are batches that may lie on disk, such as a spill.Pile. They can be read at the same time.
type Pieces interface {
	Len() int
	Rows() int
	Read(a *vector.Arena, piece int) (*vector.Batch, error)
}

type piecedTable struct {
	rowsTable
	pieces Pieces
}

// PiecedTable is MemoryTable for rows that may not fit in memory.
func PiecedTable(name string, fields []types.Field, pieces Pieces) plan.Table {
	return &piecedTable{rowsTable{name, fields}, pieces}
}

func (t *piecedTable) Rows() float64 { return float64(t.pieces.Rows()) }

func (r *run) openPiecedScan(n *plan.Scan, t *piecedTable) []segment {
	count := t.pieces.Len()
	if t.pieces.Rows() == 0 {
		return nil
	}
	perMorsel := max(count*morselRows/t.pieces.Rows(), 1)
	return filteredScan(n, source{morsels: (count + perMorsel - 1) / perMorsel, reader: func(w *worker, emit consumer) task {
		return func(morsel int) error {
			mark := w.arena.Mark()
			for piece := morsel * perMorsel; piece < min((morsel+1)*perMorsel, count); piece++ {
				b, err := t.pieces.Read(w.arena, piece)
				if err != nil {
					return err
				}
				rows := &vector.Batch{Len: b.Len, Cols: pick(b.Cols, n.Ordinals)}
				if err := r.emitAll(w, rows, emit); err != nil {
					return err
				}
				w.arena.Release(mark)
			}
			return nil
		}
	}})
}
