package command

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// writeTarget finds the table whose rows a statement writes.
func (e *Env) writeTarget(ctx context.Context, name ast.ObjectName, statement string) (*resolve.Object, *delta.Snapshot, error) {
	table, err := e.deltaTable(ctx, name, statement)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := e.Definition(ctx, table)
	if err != nil && table.Entry == nil && resolve.HasTravelSuffix(table.Location) &&
		(errors.Is(err, delta.ErrNoTable) || sqlerr.HasClass(err, "DELTA_PATH_DOES_NOT_EXIST")) {
		err = sqlerr.Unsupported("Writing to a past version of a table")
	}
	return table, snapshot, sqlerr.Locate(err, name.Position())
}

// write stages w with the rows of query, which may be nil, and returns their number.
func (e *Env) write(ctx context.Context, w *txn.Write, query *plan.Query, operation delta.Operation) (count int64, err error) {
	if query != nil {
		if count, err = e.writeQuery(ctx, w, query); err != nil {
			return 0, err
		}
	}
	e.stage(w, operation)
	return count, nil
}

// writeRows checks the rows of query against the table's rules, and writes them to new files.
func (e *Env) writeRows(ctx context.Context, w *txn.Write, query *plan.Query) (int64, error) {
	g, err := e.guardOf(ctx, w.Snapshot)
	if err != nil {
		return 0, err
	}
	e.traceRows(w, query)
	if e.keepIn != nil {
		e.kept = newKeptRows(w.Snapshot.Fields(), e.keepIn)
	}
	return e.Runtime.Write(ctx, query, func(team *delta.Team) exec.Writer { return g.wrap(ctx, e.kept.wrap(w.NewAppender(ctx).Join(team))) })
}

// stage ends every write. It moves the marks of identity columns past the values that the statement took.
func (e *Env) stage(w *txn.Write, operation delta.Operation) {
	if marked := e.identities.Settle(w.Snapshot.Fields()); marked != nil {
		w.Snapshot = w.Snapshot.WithMarks(marked)
	}
	w.Stage(e.signed(operation))
}

// signed adds to an operation who ran it.
func (e *Env) signed(operation delta.Operation) delta.Operation {
	operation.UserName, operation.UserMetadata, operation.EngineInfo = e.User, e.UserMetadata, e.EngineInfo
	return operation
}
