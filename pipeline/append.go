package pipeline

import (
	"context"

	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
)

// nextBatch reads the flow's progress and plans its next micro-batch, or in a dry step only its columns.
// It asks for another step, until one finds that all that was there at the first has been read. Call
// the reader's Save after shape, and its Close at the end.
func (s *step) nextBatch(ctx context.Context, query *ast.Query) (*stream.Reader, *stream.Batch, error) {
	env := *s.Streams
	env.Options, env.Horizon = s.Planner, s.horizon
	reader, err := stream.Open(ctx, &env, query, s.write, s.flow.Key())
	if err != nil {
		return nil, nil, err
	}
	var batch *stream.Batch
	if s.dry {
		batch, err = reader.Check(ctx)
	} else {
		batch, err = reader.Next(ctx)
		s.more, s.epoch = batch != nil, new(reader.Epoch())
	}
	if err != nil {
		reader.Close()
		return nil, nil, err
	}
	return reader, batch, nil
}

// appendStream writes one micro-batch of a flow, and the progress past it.
func appendStream(ctx context.Context, s *step) error {
	reader, batch, err := s.nextBatch(ctx, s.flow.Query)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := s.shape(ctx, reader.Fields()); err != nil || batch == nil {
		return err
	}
	write := s.appendRows
	if batch.Complete {
		if write, s.outputMode = s.overwrite, "Complete"; len(s.dataset.Flows) > 1 {
			return stream.ErrComplete
		}
	}
	// The first batch may have no rows, and still shows a query that does not fit its table.
	if !batch.Empty || reader.Epoch() == 0 {
		if err := write(ctx, batch.Query); err != nil {
			return err
		}
	}
	return reader.Save(ctx, s.write)
}
