package pipeline

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/pipeline/capture"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

// applyChanges applies one micro-batch of AUTO CDC, and saves the progress past it.
func applyChanges(ctx context.Context, s *step) error {
	if slices.ContainsFunc(s.dataset.Flows, func(f *Flow) bool { return f.Capture == nil }) {
		return sqlerr.New("42000", "INVALID_AUTO_CDC", "The streaming table %s cannot have both AUTO CDC and a flow that appends.", s.dataset.Name).At(s.flow.Position())
	}
	s.outputMode = "Update"
	events := capture.Events(s.flow.Capture)
	if s.flow.Once {
		return once(ctx, s, events, func(rows *plan.Query) error { return captureRows(ctx, s, rows) })
	}
	reader, batch, err := s.nextBatch(ctx, events)
	if err != nil {
		return err
	}
	defer reader.Close()
	switch {
	case batch == nil:
		// A changed definition is refused at once, and not with the next event.
		_, _, err = shapeForChanges(ctx, s, reader.Fields())
		return err
	case batch.Complete:
		return stream.ErrComplete
	}
	if err := captureRows(ctx, s, batch.Query); err != nil || s.dry {
		return err
	}
	return reader.Save(ctx, s.write)
}

// shapeForChanges is shape for the columns of capture.Events. A dry step gets no state.
func shapeForChanges(ctx context.Context, s *step, events []types.Field) (flow *capture.Flow, state *capture.State, err error) {
	if flow, err = capture.Bind(s.flow.Capture, s.dataset.Name.String(), events); err != nil {
		return nil, nil, err
	}
	if !s.dry {
		if state, err = flow.Open(ctx, s.write, s.fresh); err != nil {
			return nil, nil, err
		}
	}
	if err := s.shape(ctx, flow.Columns(s.write.Snapshot.Fields())); err != nil {
		return nil, nil, err
	}
	return flow, state, flow.CheckTarget(s.write.Snapshot.Fields())
}

func captureRows(ctx context.Context, s *step, events *plan.Query) error {
	flow, state, err := shapeForChanges(ctx, s, events.Fields)
	if err != nil {
		return err
	}
	origins := flow.Origins(events, s.write.Snapshot.Fields())
	if events, err = s.expectUnless(ctx, events, capture.Removes()); err != nil || s.dry {
		return err
	}
	if err := flow.Apply(ctx, s.Planner, s.Runtime, captureTarget{s}, state, events); err != nil {
		return err
	}
	s.TraceRows(s.write, origins)
	return nil
}

// expectUnless is expect for the rows of which a condition is false. The others pass uncounted.
func (s *step) expectUnless(ctx context.Context, rows *plan.Query, exempt ast.Expr) (*plan.Query, error) {
	kept, err := s.expect(ctx, rows)
	if err != nil || kept == rows {
		return kept, err
	}
	passes, err := planner.Condition(ctx, s.Planner, rows, exempt, "an expectation")
	filter := kept.Root.(*plan.Filter)
	filter.Conds[0] = &plan.Case{Args: []plan.Expr{passes, passes, filter.Conds[0]}}
	return kept, err
}

// captureTarget is capture.Target.
type captureTarget struct{ step *step }

func (t captureTarget) Writing() *txn.Write { return t.step.write }

func (t captureTarget) Merge(ctx context.Context, change func(context.Context, planner.Target) (*plan.Change, error)) error {
	s := t.step
	return s.aside(ctx, func() error {
		upserted, deleted, err := s.Merge(ctx, s.entry.Name, change)
		s.output, s.upserted, s.deleted = s.output+upserted, s.upserted+upserted, s.deleted+deleted
		return err
	})
}
