package exec

import (
	"cmp"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// materialized is the rows of a subplan, in pieces of at most a morsel.
type materialized struct {
	columns []*types.Type
	pieces  []piece
	rows    int
	file    *spill.File
}

// piece lies in rows or, if that is nil, in a block of the file.
type piece struct {
	chunk
	block spill.Block
}

func (r *run) materialize(s *plan.Subplan) (*materialized, error) {
	if m := r.subplans[s]; m != nil {
		return m, nil
	}
	segments, err := r.openAs(s.Root, plan.Exprs(s.Columns))
	if err != nil {
		return nil, err
	}
	m := &materialized{columns: plan.Types(s.Columns)}
	c := r.newCollector("subquery", m.columns)
	file, spilled := sync.OnceValues(r.newSpillFile), make([][]piece, len(c.workers))
	c.overflow = func(w *worker, chunks []chunk) error {
		file, err := file()
		for i := 0; i < len(chunks) && err == nil; i++ {
			p := piece{chunk: chunk{morsel: chunks[i].morsel}}
			p.block, err = file.Append(chunks[i].rows)
			spilled[w.id] = append(spilled[w.id], p)
		}
		return err
	}
	if err := r.drain(r.ctx, segments, c.sink()); err != nil {
		return nil, err
	}
	if m.pieces = slices.Concat(spilled...); len(m.pieces) > 0 {
		m.file, _ = file()
	}
	for _, p := range m.pieces {
		m.rows += p.block.Rows
	}
	for _, part := range inOrder(c.workers) {
		m.rows += part.rows.Len
		for from := 0; from < part.rows.Len; from += morselRows {
			m.pieces = append(m.pieces, piece{chunk: chunk{part.morsel, part.rows.Slice(nil, from, min(from+morselRows, part.rows.Len))}})
		}
	}
	slices.SortStableFunc(m.pieces, func(a, b piece) int { return cmp.Compare(a.morsel, b.morsel) })
	r.subplans[s] = m
	return m, nil
}

func (m *materialized) read(a *vector.Arena, piece int) (*vector.Batch, error) {
	if rows := m.pieces[piece].rows; rows != nil {
		return rows, nil
	}
	return m.file.Read(a, m.pieces[piece].block, m.columns)
}

func (r *run) openShared(n *plan.Shared) ([]segment, error) {
	m, err := r.materialize(n.Subplan)
	if err != nil {
		return nil, err
	}
	positions := make([]int, len(n.From))
	for i, c := range n.From {
		positions[i] = slices.Index(n.Subplan.Columns, c)
	}
	return segmentsOf(source{morsels: len(m.pieces), reader: func(w *worker, emit consumer) task {
		return func(morsel int) error {
			rows, err := m.read(w.arena, morsel)
			if err != nil {
				return err
			}
			return r.emitAll(w, &vector.Batch{Len: rows.Len, Cols: pick(rows.Cols, positions)}, emit)
		}
	}}), nil
}

// resolveScalars runs the scalar subqueries of n, and returns n with their values as constants.
func (r *run) resolveScalars(n plan.Node) (plan.Node, error) {
	subplans := plan.Subplans(n)
	if _, isShared := n.(*plan.Shared); isShared || len(subplans) == 0 {
		return n, nil
	}
	values := map[*plan.Subplan]plan.Expr{}
	for _, s := range subplans {
		m, err := r.materialize(s)
		switch {
		case err != nil:
			return nil, err
		case m.rows > 1:
			return nil, tooManyRows()
		case m.rows == 1:
			row, err := m.read(nil, 0)
			if err != nil {
				return nil, err
			}
			values[s] = &plan.Const{Value: row.Cols[0]}
		default:
			values[s] = &plan.Const{Value: vector.Nulls(s.Columns[0].Type, 1)}
		}
	}
	n = plan.Detach(n)
	for _, e := range plan.PartsOf(n).Exprs {
		*e = plan.Rewrite(*e, func(e plan.Expr) plan.Expr {
			if scalar, ok := e.(*plan.Scalar); ok {
				return values[scalar.Subplan]
			}
			return nil
		})
	}
	return n, nil
}

func tooManyRows() error {
	return sqlerr.New(sqlerr.CardinalityViolation, "SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery used as a value returned more than one row.")
}

// withoutSubqueries returns the filters that can be applied before any subquery has run.
func withoutSubqueries(filters []plan.Expr) []plan.Expr {
	return slices.DeleteFunc(slices.Clone(filters), func(filter plan.Expr) bool {
		return plan.Any(filter, func(e plan.Expr) bool { _, waits := e.(*plan.Scalar); return waits })
	})
}

// walkWithSubplans is plan.Walk that also enters each subplan, once. It returns those.
func walkWithSubplans(root plan.Node, visit func(plan.Node)) (subplans []*plan.Subplan) {
	seen := map[*plan.Subplan]bool{}
	var enter func(plan.Node)
	enter = func(n plan.Node) {
		visit(n)
		for _, s := range plan.Subplans(n) {
			if !seen[s] {
				seen[s], subplans = true, append(subplans, s)
				plan.Walk(s.Root, enter)
			}
		}
	}
	plan.Walk(root, enter)
	return subplans
}
