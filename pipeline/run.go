package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
)

// Validate reports every error in a pipeline that can be found without reading rows, and logs them. It changes no table.
func (s *Service) Validate(ctx context.Context, e *catalog.Entry, r Request) error {
	return s.updatePipeline(ctx, e, r, true, func(u *update, g *graph) error {
		u.notice(fmt.Sprintf("The pipeline %s is valid, and has %s.", e.Name.Dotted(), counted(int64(len(g.datasets())), "dataset")))
		return nil
	})
}

func (s *Service) runPipeline(ctx context.Context, e *catalog.Entry, r Request) error {
	return s.updatePipeline(ctx, e, r, false, func(u *update, g *graph) error {
		u.log.progress("RUNNING", nil)
		if err := u.run(ctx, g, r.Full); err != nil {
			return err
		}
		return u.retire(ctx, g)
	})
}

// updatePipeline validates a pipeline, and then calls proceed.
func (s *Service) updatePipeline(ctx context.Context, e *catalog.Entry, r Request, validateOnly bool, proceed func(*update, *graph) error) error {
	if err := e.CheckDefinition(); err != nil {
		return err
	}
	u, err := s.newUpdate(ownerOf(e), r)
	if err != nil {
		return err
	}
	defer u.close()
	u.pipeline, u.names.PipelineID = e, e.ID
	u.log.belongTo(e)
	ctx, end := u.track(ctx, "PIPELINE", e.Name, validateOnly)
	defer func() { end(err) }()
	u.log.start(r, validateOnly)
	g, err := u.analyse(ctx, r.Full)
	if err == nil {
		err = proceed(u, g)
	}
	u.finish(ctx, err)
	return err
}

func (u *update) analyse(ctx context.Context, full bool) (*graph, error) {
	p := u.pipeline.Pipeline
	inner, statement, err := u.session.Begin(ctx, targetText(p), u.names)
	if err != nil {
		return nil, err
	}
	g := newGraph(readSource(p), func(name catalog.Name) catalog.Name { return statement.Canonical(inner, name) })
	if len(g.nodes) == 0 && g.problems == nil {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "RUN_EMPTY_PIPELINE", "The pipeline %s declares no dataset.", u.pipeline.Name).
			WithHint("DROP PIPELINE with CASCADE drops the tables that it has.")
	}
	if g.departed, err = u.departures(ctx, statement, g); err != nil {
		return nil, err
	}
	if u.validate(ctx, g, full); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, p := range g.problems {
		u.log.problem(p)
	}
	if g.problems != nil {
		return nil, g.problems.err(u.pipeline.Name)
	}
	return g, nil
}

// targetText serves the statements that belong to no file.
func targetText(p *catalog.Pipeline) Text {
	return Text{View: &catalog.View{Dialect: "spark", Catalog: p.Target[0], SearchPath: p.Target[1:], TimeZone: p.TimeZone}}
}

func (g *graph) datasets() []*node {
	return slices.DeleteFunc(slices.Clone(g.order), func(n *node) bool { return n.dataset == nil })
}

// run refreshes every node but those that depend on one that fails.
func (u *update) run(ctx context.Context, g *graph, full bool) error {
	if u.createSchemas(ctx, g); g.problems != nil {
		return g.problems.err(u.pipeline.Name)
	}
	if err := u.session.Commit(ctx); err != nil {
		return err
	}
	done, total := 0, len(g.datasets())
	for _, n := range g.order {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		outcome := ""
		if i := slices.IndexFunc(n.inputs, func(input *node) bool { return input.state == failed }); i >= 0 {
			n.state, outcome = failed, u.skip(n, n.inputs[i])
		} else if n.view != nil {
			u.runView(ctx, g, n)
		} else {
			outcome = u.runDataset(ctx, g, n, full)
		}
		if n.dataset != nil {
			done++
			u.notice(fmt.Sprintf("[%d/%d] %s: %s", done, total, n.name.Dotted(), outcome))
		}
		if u.log.stale() {
			u.flush(ctx)
		}
	}
	if g.problems != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return g.problems.err(u.pipeline.Name)
}

func (u *update) skip(n, input *node) string {
	if n.dataset != nil {
		for _, f := range n.dataset.Flows {
			u.log.flow(n.dataset, f).skipped(input.name)
		}
	}
	return "skipped, because " + input.name.Dotted() + " was not refreshed"
}

func (u *update) runView(ctx context.Context, g *graph, n *node) {
	err := u.defineView(ctx, n)
	if err == nil {
		err = u.session.Commit(ctx)
	}
	if err != nil {
		u.session.Rollback()
		n.state = failed
		g.problems.add(n.name, n.text, err)
		u.log.problem(g.problems[len(g.problems)-1])
	}
}

// runDataset says how it went.
func (u *update) runDataset(ctx context.Context, g *graph, n *node, full bool) string {
	r, started := &refresh{update: u, dataset: n.dataset, declares: true, full: full, fault: n.text}, time.Now()
	ctx, release, err := u.service.acquire(ctx, n.name)
	if err == nil {
		defer release()
		err = r.run(ctx)
	}
	if err != nil {
		n.state = failed
		g.problems.add(n.name, r.fault, err)
		return "failed with " + sqlerr.From(err).Class
	}
	outcome := counted(r.total.output, "row") + " written"
	if r.total.upserted+r.total.deleted > 0 && n.dataset.Streaming {
		outcome = fmt.Sprintf("%s upserted, %d deleted", counted(r.total.upserted, "row"), r.total.deleted)
	} else if !r.changed {
		outcome = "up to date"
	}
	if r.total.dropped > 0 {
		outcome += fmt.Sprintf(", %d dropped", r.total.dropped)
	}
	return fmt.Sprintf("%s (%d ms)", outcome, time.Since(started).Milliseconds())
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
