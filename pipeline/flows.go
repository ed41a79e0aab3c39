package pipeline

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
)

// runStep hands a step to the code for its kind of flow.
func runStep(ctx context.Context, s *step) error {
	switch {
	case !s.dataset.Streaming:
		return refreshView(ctx, s)
	case s.flow.Capture != nil:
		return applyChanges(ctx, s)
	case s.flow.Once:
		return appendOnce(ctx, s)
	}
	return appendStream(ctx, s)
}

// appendOnce adds a batch query's rows, unless it has done so since the table was last emptied.
func appendOnce(ctx context.Context, s *step) error {
	return once(ctx, s, s.flow.Query, func(rows *plan.Query) error {
		if err := s.shape(ctx, rows.Fields); err != nil {
			return err
		}
		return s.appendRows(ctx, rows)
	})
}

// once plans a ONCE flow's query for write, unless the flow has run.
func once(ctx context.Context, s *step, query *ast.Query, write func(*plan.Query) error) error {
	key := s.flow.Key() + "/once"
	// Its source may be long gone, so a flow that has run is not even planned.
	if done, err := s.write.Progress(ctx, key); err != nil {
		return err
	} else if len(done) > 0 {
		return s.shape(ctx, nil)
	}
	rows, err := planner.Query(ctx, s.Planner, query)
	if err != nil {
		return err
	}
	if err := write(rows); err != nil || s.dry {
		return err
	}
	return s.write.SetProgress(ctx, key, []byte(`{"version":1}`))
}
