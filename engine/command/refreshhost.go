package command

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

// ForRefresh gives the statement over to a refresh, which may write its owner's datasets.
func (e *Env) ForRefresh(names pipeline.Names) *pipeline.Statement {
	e.Refreshes, e.WriteNeeds = true, access.Own|access.Modify
	e.PipelineID, e.Meet, e.OnInput = names.PipelineID, names.Meet, names.OnInput
	return &pipeline.Statement{Host: refreshHost{e}, Txn: e.Txn, Runtime: e.Runtime, Logs: e.Logs, Planner: e.options(), Streams: e.Streams(), Notice: e.Notice}
}

// refreshHost is pipeline.Host.
type refreshHost struct{ env *Env }

func (h refreshHost) Run(ctx context.Context, s ast.Statement) error {
	if err := h.env.Authorize(ctx, s); err != nil {
		return err
	}
	c, err := h.env.For(s)
	if err == nil {
		_, err = c.Run(ctx)
	}
	return err
}

func (h refreshHost) NewTable(ctx context.Context, name catalog.Name) (*catalog.Entry, error) {
	name, err := h.env.NewName(ctx, name)
	if err != nil {
		return nil, err
	}
	return h.env.NewEntry(catalog.KindManaged, name), nil
}

func (h refreshHost) Definition(ctx context.Context, s *ast.CreateTable, entry *catalog.Entry, columns []types.Field) (def delta.Definition, err error) {
	e := h.env
	if err := checkCreateClauses(s); err != nil {
		return def, err
	}
	var query *plan.Query
	if s.Columns == nil {
		query = &plan.Query{Fields: columns}
	}
	if def, err = e.tableDefinition(ctx, s, query); err != nil {
		return def, err
	}
	if err := e.declareRules(ctx, s, entry, &def); err != nil {
		return def, err
	}
	e.addDefaults(def.Properties)
	e.mapIfNeeded(def.Fields, def.Properties)
	entry.Keys = nil
	return def, e.setKeys(ctx, entry, def.Fields, s.Constraints)
}

func (h refreshHost) Evolve(ctx context.Context, table *delta.Snapshot, source []types.Field) (*delta.Snapshot, error) {
	return h.env.evolve(ctx, table, source)
}

func (h refreshHost) WriteRows(ctx context.Context, w *txn.Write, rows *plan.Query) (int64, error) {
	return h.env.writeRows(ctx, w, rows)
}

func (h refreshHost) Stage(w *txn.Write, operation delta.Operation) { h.env.stage(w, operation) }

func (h refreshHost) Merge(ctx context.Context, table catalog.Name, change func(context.Context, planner.Target) (*plan.Change, error)) (upserted, deleted int64, err error) {
	o, err := h.env.runChange(ctx, rowChange{verb: "MERGE", table: ast.ObjectName{Parts: table}, plan: change, describe: func(*outcome) (_, _ map[string]string) { return nil, nil }})
	if o == nil {
		return 0, 0, err
	}
	return o.count(plan.Inserts) + o.count(plan.Updates), o.count(plan.Deletes), nil
}

func (h refreshHost) TraceRows(w *txn.Write, rows *plan.Query) { h.env.traceRows(w, rows) }

func (h refreshHost) Canonical(ctx context.Context, name catalog.Name) catalog.Name {
	return h.env.Canonical(ctx, name)
}

func (h refreshHost) ChangeRows(ctx context.Context, w *txn.Write, build func(planner.Target) (*plan.Change, error)) (*exec.ChangeResult, error) {
	target := w.Target()
	table := &resolve.Object{Name: target.Entry.Name, Entry: target.Entry, Location: target.Location}
	change := rowChange{plan: func(_ context.Context, target planner.Target) (*plan.Change, error) { return build(target) }}
	planned, _, err := h.env.planChange(ctx, change, table, w.Snapshot)
	if err != nil {
		return nil, err
	}
	o, err := h.env.applyChange(ctx, w, table, planned)
	if err != nil {
		return nil, err
	}
	return o.ChangeResult, nil
}

func (h refreshHost) Uses() string {
	hash := sha256.New()
	for _, o := range h.env.Expanded {
		_ = json.NewEncoder(hash).Encode([]any{o.Name, o.Entry.View, o.Entry.Function}) // only strings and booleans
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (h refreshHost) Credit(pipeline, update string) {
	h.env.tracing.pipeline, h.env.tracing.run = pipeline, update
}

func (h refreshHost) TraceAs(rows *plan.Query) { h.env.tracing.rows = rows }
