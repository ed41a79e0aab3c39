package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// declared is For for the statements about datasets and pipelines. It returns nil for any other.
func (e *Env) declared(statement ast.Statement) (*Command, error) {
	switch s := statement.(type) {
	case *ast.CreateDataset:
		return e.createDataset(s)
	case *ast.RefreshDataset:
		return e.refreshDataset(s)
	case *ast.CreateFlow:
		return e.createFlow(s)
	case *ast.AlterSchedule:
		return e.alterSchedule(s)
	case *ast.ShowSchedules:
		return e.showSchedules(s)
	case *ast.DropFlow:
		return e.dropFlow(s)
	case *ast.CreatePipeline:
		return e.createPipeline(s)
	case *ast.RunPipeline:
		return e.runPipeline(s)
	case *ast.ShowPipelines:
		return e.showPipelines(s)
	case *ast.DescribePipeline:
		return e.describePipeline(s)
	case *ast.DropPipeline:
		return e.dropPipeline(s)
	}
	return nil, nil
}

// leaveTransaction prepares for a refresh, which commits on a connection of its own.
func (e *Env) leaveTransaction(ctx context.Context, statement string) error {
	if e.Txn.Explicit() {
		return sqlerr.New(sqlerr.ActiveTransaction, "ACTIVE_SQL_TRANSACTION", "%s cannot run inside a transaction block, because it commits by itself.", statement).
			WithHint("COMMIT first, or turn on the driver's autocommit.")
	}
	return e.Txn.Commit(ctx)
}

func (e *Env) request(full bool) pipeline.Request {
	return pipeline.Request{Full: full, Cause: "USER_ACTION", User: e.User, Notice: e.Notice}
}

func (e *Env) createDataset(s *ast.CreateDataset) (*Command, error) {
	tag := "CREATE " + ast.MaterializedView
	if s.Streaming {
		tag = "CREATE " + ast.StreamingTable
	}
	c, err := definition(tag, func(ctx context.Context) error {
		return sqlerr.Locate(e.runCreateDataset(ctx, s, tag), s.Table.Name.Position())
	})
	if s.Flow != nil {
		c.Plan = e.planOf(s.Flow.Query)
	}
	if s.Flow != nil && s.Streaming {
		c.Plan = func(ctx context.Context) (*plan.Query, error) {
			query, _, err := stream.Describe(ctx, e.Streams(), s.Flow.Query)
			return query, err
		}
	}
	if s.Flow != nil && !s.Streaming {
		c.explain = func(ctx context.Context) ([]string, *plan.Query, error) {
			return pipeline.ExplainView(ctx, e.options(), s)
		}
	}
	return c, err
}

func (e *Env) runCreateDataset(ctx context.Context, s *ast.CreateDataset, tag string) error {
	given := s.Table.Name
	parts, err := e.parts(ctx, given)
	if err != nil {
		return err
	}
	name, _, err := e.newName(ctx, foldName(given, parts), given.Pos)
	if err != nil {
		return err
	}
	if err := e.leaveTransaction(ctx, tag); err != nil {
		return err
	}
	d := pipeline.NewDataset(name, s, pipeline.Text{View: e.body(s.Text)})
	err = e.Pipelines.Create(ctx, d, pipeline.Owner{Name: e.User, ID: e.Rights.ID}, e.request(false), func(existing *catalog.Entry) (bool, error) {
		switch {
		case s.Table.IfNotExists:
			return false, e.skip(name, "already exists")
		case !s.Table.Replace && !s.Refresh:
			return false, alreadyExists(name, given.Pos)
		case existing.PipelineID != "":
			return false, pipeline.CheckStandalone(existing)
		}
		err := e.needToRedeclare(ctx, existing)
		if err == nil && s.Flow != nil {
			// Any other error is for the refresh to find, with the owner's rights.
			if _, cause := e.checkFlow(ctx, name, s.Flow); sqlerr.HasClass(cause, selfReference) {
				err = cause
			}
		}
		return err == nil, err
	})
	return e.explainTemporary(ctx, err, name, s.Flow)
}

// explainTemporary gives the reason where a refresh has not found what only this connection has.
func (e *Env) explainTemporary(ctx context.Context, err error, target catalog.Name, flow *ast.Flow) error {
	if err == nil || flow == nil || !strings.HasPrefix(string(sqlerr.From(err).State), "42") {
		return err
	}
	if _, cause := e.checkFlow(ctx, target, flow); sqlerr.HasClass(cause, temporaryReference) {
		return cause
	}
	return err
}

const (
	temporaryReference = "INVALID_TEMP_OBJ_REFERENCE"
	selfReference      = "PIPELINE_GRAPH_CYCLE"
)

// checkFlow plans a flow's query, and reports whether it reads a stream.
func (e *Env) checkFlow(ctx context.Context, target catalog.Name, flow *ast.Flow) (bool, error) {
	e.Meet = func(name catalog.Name) error {
		if name.Equal(target) {
			return sqlerr.New(sqlerr.InvalidRecursion, selfReference, "%s cannot be filled from itself.", target)
		}
		return nil
	}
	e.ForgetUses()
	_, streams, err := stream.Describe(ctx, e.Streams(), flow.Query)
	if kind, name := e.temporaryUsed(); name != "" {
		err = sqlerr.New("42K0F", temporaryReference, "A dataset cannot use the %s %s, which ends with this connection.", kind, types.Quote(name))
	}
	return streams, err
}

func (e *Env) refreshDataset(s *ast.RefreshDataset) (*Command, error) {
	return local(strings.TrimSpace("REFRESH "+s.Kind), func(ctx context.Context) error {
		o, err := e.object(ctx, s.Name)
		if s.Kind == "" && !s.Full && (err != nil || pipeline.KindOf(o.Entry) == "") {
			return e.checkColumnsExist(ctx, s.Name, nil) // every statement sees a table's latest version
		}
		if err == nil {
			err = checkDataset(o, s.Kind)
		}
		if err == nil {
			err = pipeline.CheckStandalone(o.Entry)
		}
		if err != nil {
			return sqlerr.Locate(err, s.Name.Position())
		}
		err = e.refresh(ctx, o.Entry, s.Full, s.Async)
		if err != nil && e.RequireOn(ctx, o.Entry, access.Own) != nil {
			return withoutValues(err, o.Name)
		}
		return err
	})
}

// withoutValues is for someone who may refresh a dataset, but need not be allowed to read its sources.
func withoutValues(err error, dataset catalog.Name) error {
	cause := sqlerr.From(err)
	switch cause.State[:2] {
	case "25", "40", "42", "53", "55", "57": // these tell of transactions, names, rights, resources and cancels
		return err
	}
	return sqlerr.New(cause.State, cause.Class, "The refresh of %s failed. The reason may show rows of its sources, so only its owner sees it, in its event log.", dataset)
}

// refresh serves datasets and pipelines.
func (e *Env) refresh(ctx context.Context, entry *catalog.Entry, full, async bool) error {
	if e.ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "READ_ONLY_TRANSACTION", "The transaction is read-only, so it cannot write.")
	}
	if err := e.leaveTransaction(ctx, "REFRESH"); err != nil {
		return err
	}
	if !async {
		return e.Pipelines.Refresh(ctx, entry, e.request(full))
	}
	e.Pipelines.Start(entry, e.request(full))
	return nil
}

// checkDataset requires a dataset of that kind, or of either for none.
func checkDataset(o *resolve.Object, kind string) error {
	if is := pipeline.KindOf(o.Entry); is != "" && (kind == "" || kind == is) {
		return nil
	}
	if kind == "" {
		kind = "materialized view or a streaming table"
	}
	return sqlerr.New(sqlerr.WrongObjectType, "WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is not a %s.", o.Name, strings.ToLower(kind))
}

// needToRedeclare guards a dataset's or a pipeline's text, which runs as its owner.
func (e *Env) needToRedeclare(ctx context.Context, entry *catalog.Entry) error {
	if e.Rights.Admin {
		return nil
	}
	return e.needToRewrite(ctx, entry)
}

// checkNotInPipeline leaves the definition of a pipeline's table or view to the pipeline.
func (e *Env) checkNotInPipeline(entry *catalog.Entry) error {
	if entry == nil || entry.PipelineID == "" || entry.PipelineID == e.PipelineID {
		return nil
	}
	return pipeline.CheckStandalone(entry)
}
