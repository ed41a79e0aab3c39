package exec

import (
	"context"
	"io"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/vector"
)

// Each runs q, and hands its batches to take in order, to keep. It returns nil only if take has had them all.
func (rt *Runtime) Each(ctx context.Context, q *plan.Query, take func(*vector.Batch) error) error {
	stream := rt.Start(ctx, q)
	defer stream.Close()
	for {
		b, err := stream.Next()
		switch err {
		case io.EOF: //nolint:errorlint // a failure to read a file can wrap it
			return nil
		case nil:
			err = take(b)
		}
		if err != nil {
			return err
		}
	}
}
