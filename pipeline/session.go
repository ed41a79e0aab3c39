package pipeline

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

// Owner is the user with whose rights a refresh runs. ID is empty for an administrator without an account.
type Owner struct{ Name, ID string }

// ownerOf returns an entry's owner.
func ownerOf(e *catalog.Entry) Owner { return Owner{e.Owner, e.OwnerID} }

// Session is a connection of the server's own. One goroutine uses it.
type Session interface {
	// Begin starts a statement, which must use the context that it returns.
	Begin(ctx context.Context, text Text, names Names) (context.Context, *Statement, error)
	// Track puts work on record. It must use the context that is returned, and call end with its outcome.
	Track(ctx context.Context, work Work) (_ context.Context, end func(error))
	Commit(ctx context.Context) error
	Rollback()
	Close()
}

// Work is an update, or one of its flows.
type Work struct {
	// Name is the pipeline's or the dataset's, and Update the update's id.
	Name                  catalog.Name
	Update, SQL, Dialect  string
	IsFlow, ValidatesOnly bool
}

// Names is a pipeline's part in resolving names. Outside a pipeline it is empty.
type Names struct {
	PipelineID string
	// Meet, if not nil, is told of each name before it is looked up: in full, and first alone if it could be a
	// temporary view's. An error stops the planning.
	Meet func(name catalog.Name) error
	// OnInput, if not nil, is told of each table, view, path and topic that the statement's own text reads.
	OnInput func(name string)
}

// Statement is what one statement of a Session works with.
type Statement struct {
	Host
	Txn     *txn.Txn
	Runtime *exec.Runtime
	Logs    *delta.Logs
	// Planner resolves names and checks privileges as the statement's text and its owner require.
	Planner planner.Options
	Streams *stream.Env
	Notice  func(message string)
}

// Host is what a refresh borrows from the other statements.
type Host interface {
	// Run checks the privileges for an ordinary statement, and runs it.
	Run(ctx context.Context, s ast.Statement) error
	// Canonical spells a full name without the other names that its catalog and schema go by.
	Canonical(ctx context.Context, name catalog.Name) catalog.Name
	// NewTable returns the entry of a managed table that is yet to be made, in a schema that must exist.
	NewTable(ctx context.Context, name catalog.Name) (*catalog.Entry, error)
	// Definition is what s says of a table that has those columns, unless it declares its own. It sets e's keys.
	Definition(ctx context.Context, s *ast.CreateTable, e *catalog.Entry, columns []types.Field) (delta.Definition, error)
	// Evolve returns the table with the columns that only source has.
	Evolve(ctx context.Context, table *delta.Snapshot, source []types.Field) (*delta.Snapshot, error)
	// WriteRows checks rows, which are in the table's columns, against its rules, and writes them.
	WriteRows(ctx context.Context, w *txn.Write, rows *plan.Query) (int64, error)
	// ChangeRows applies to w the change that build plans for its table.
	ChangeRows(ctx context.Context, w *txn.Write, build func(planner.Target) (*plan.Change, error)) (*exec.ChangeResult, error)
	// Uses is a digest of the views and functions that planning has met.
	Uses() string
	// Credit names, for lineage, the pipeline that writes, if any, and its update.
	Credit(pipeline, update string)
	// TraceAs gives what is written the lineage of rows, which are in the table's columns.
	TraceAs(rows *plan.Query)
	// Merge stages a change to a table, which the caller plans.
	Merge(ctx context.Context, table catalog.Name, change func(context.Context, planner.Target) (*plan.Change, error)) (upserted, deleted int64, err error)
	// TraceRows records the lineage of a write whose rows came by way of memory. rows has the table's columns.
	TraceRows(w *txn.Write, rows *plan.Query)
	// Stage ends a write.
	Stage(w *txn.Write, operation delta.Operation)
}
