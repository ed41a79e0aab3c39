package command

import (
	"context"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// planReplace plans INSERT with REPLACE WHERE as a DELETE that also adds rows, which leave the
// table with the schema of after.
func (e *Env) planReplace(ctx context.Context, s *ast.Insert, table *resolve.Object, after *delta.Snapshot, rows *plan.Query) (*plan.Change, error) {
	deletion := e.deletion(&ast.Delete{ChangeTarget: ast.ChangeTarget{Table: s.Table}, Where: s.ReplaceWhere})
	planned, _, err := e.planChange(ctx, deletion, table, after)
	if err == nil {
		planned.Added = rows
	}
	return planned, err
}

// replaceWhere stages w with rows in place of those that meet the statement's condition, and returns their number.
func (e *Env) replaceWhere(ctx context.Context, s *ast.Insert, table *resolve.Object, w *txn.Write, rows *plan.Query) (int64, error) {
	planned, err := e.planReplace(ctx, s, table, w.Snapshot, rows)
	if err != nil {
		return 0, err
	}
	o, err := e.applyChange(ctx, w, table, planned)
	if err != nil {
		return 0, err
	}
	operation := w.Snapshot.WriteOperation(true)
	operation.Parameters["predicate"], operation.Metrics = loggedCondition(s.ReplaceWhere), o.replaceMetrics()
	e.stage(w, operation)
	return o.Added, nil
}
