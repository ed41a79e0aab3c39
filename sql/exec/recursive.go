package exec

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// openRecursive passes on each round's rows before it runs the next, so that a LIMIT above can end it.
func (r *run) openRecursive(n *plan.Recursive) ([]segment, error) {
	// A random CTE must have the same rows in every round, and outside the recursion.
	fixed := map[*plan.Subplan]*materialized{}
	for _, s := range walkWithSubplans(n, func(plan.Node) {}) {
		if !isSteady(s.Root) && !readsPrevious(s.Root) {
			var err error
			if fixed[s], err = r.materialize(s); err != nil {
				return nil, err
			}
		}
	}
	return segmentsOf(source{morsels: 1, reader: func(w *worker, emit consumer) task {
		return func(int) error { return r.recurse(w, n, fixed, emit) }
	}}), nil
}

// readsPrevious reports whether n reads a round of a recursion that lies around it.
func readsPrevious(n plan.Node) bool {
	inside := map[*plan.Recursion]bool{}
	var read []*plan.Recursion
	plan.WalkAll(n, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Recursive:
			inside[n.Recursion] = true
		case *plan.Previous:
			read = append(read, n.Recursion)
		}
	})
	return slices.ContainsFunc(read, func(r *plan.Recursion) bool { return !inside[r] })
}

func (r *run) recurse(w *worker, n *plan.Recursive, fixed map[*plan.Subplan]*materialized, emit consumer) error {
	memory := r.reservation("recursion")
	defer memory.release()
	seen := hashkey.New(plan.Types(n.Columns))
	var rows *vector.Batch
	for level := 1; ; level++ {
		var err error
		if idleErr := w.idle(func() { rows, err = r.round(w.ctx, n, fixed, rows) }); err != nil || idleErr != nil {
			return cmp.Or(err, idleErr)
		}
		if n.Distinct && rows.Len > 0 {
			known := seen.Len()
			seen.Add(nil, rows.Cols, rows.Len)
			rows = (&vector.Batch{Len: seen.Len() - known, Cols: seen.Keys(nil, vector.Sequence(nil, known, seen.Len()))}).Clone()
		}
		if rows.Len == 0 {
			return nil
		}
		if level > n.MaxLevels {
			return sqlerr.New(sqlerr.StatementTooComplex, "RECURSION_LEVEL_LIMIT_EXCEEDED",
				"The recursive query %s has not ended after %d levels.", n.Name, n.MaxLevels).
				WithHint("If it does end, raise the limit: WITH RECURSIVE name MAX RECURSION LEVEL n AS ...")
		}
		if err := memory.resize(rows.Size() + seen.Size()); err != nil {
			return err
		}
		if err := r.emitAll(w, rows, emit); err != nil {
			return err
		}
	}
}

// round runs the step on the previous rows, or the anchor if there are none yet. It is a run of its
// own, since what one round has built does not hold for the next.
func (r *run) round(ctx context.Context, n *plan.Recursive, fixed map[*plan.Subplan]*materialized, previous *vector.Batch) (*vector.Batch, error) {
	inner := r.newRun(ctx)
	defer inner.account.close()
	inner.notices, inner.reads, inner.admitted = r.notices, r.reads, true
	inner.profile, inner.stats, inner.previous = r.profile, r.stats, map[*plan.Recursion]*vector.Batch{}
	maps.Copy(inner.subplans, fixed)
	maps.Copy(inner.previous, r.previous)
	inner.previous[n.Recursion] = previous
	input, columns := n.Step, n.FromStep
	if previous == nil {
		input, columns = n.Anchor, n.FromAnchor
	}
	segments, err := inner.openAs(input, plan.Exprs(columns))
	if err != nil {
		return nil, err
	}
	c := inner.newCollector("recursion", plan.Types(columns))
	if err := inner.drain(ctx, segments, c.sink()); err != nil {
		return nil, err
	}
	return c.concat()
}
