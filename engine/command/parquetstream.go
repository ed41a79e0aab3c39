package command

import (
	"bytes"
	"context"
	"io"

	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const parquetPieceBytes = 1 << 20

// ParquetStream is a query's result as the pieces of a Parquet file, each a row of one BINARY column.
type ParquetStream struct {
	*exec.Stream
	// Rows counts the query's rows so far.
	Rows int64

	// encoder is nil once the file has ended.
	encoder exec.Writer
	ready   bytes.Buffer
	team    *delta.Team
	memory  spill.Memory
}

// StartParquet runs a query that CopyTo has planned.
func StartParquet(ctx context.Context, rt *exec.Runtime, query *plan.Query, compression string) (*ParquetStream, error) {
	x, err := parquetExport(query, compression)
	if err != nil {
		return nil, err
	}
	s := &ParquetStream{team: teamOfOne(ctx, rt)}
	s.memory = s.team.Space().Reserve()
	if s.encoder, err = x.encode(&s.ready, s.team); err != nil {
		s.team.Space().Release()
		return nil, err
	}
	s.Stream = rt.Start(ctx, query)
	return s, nil
}

// Close stops the query. It may be called more than once.
func (s *ParquetStream) Close() {
	s.Stream.Close()
	s.team.Space().Release()
}

// Next returns a piece that is valid until the following call, or io.EOF.
func (s *ParquetStream) Next() (*vector.Batch, error) {
	for s.ready.Len() == 0 {
		if s.encoder == nil {
			return nil, io.EOF
		}
		b, err := s.Stream.Next()
		switch err {
		case io.EOF: //nolint:errorlint // a failure to read a file can wrap it
			err, s.encoder = s.encoder.Close(), nil
		case nil:
			err, s.Rows = s.encoder.Write(b), s.Rows+int64(b.Len)
		}
		if err == nil {
			err = s.memory.Resize(s.ready.Cap())
		}
		if err != nil {
			return nil, err
		}
	}
	piece := vector.OfStrings(types.Binary, vector.AsString(s.ready.Next(parquetPieceBytes)))
	return &vector.Batch{Len: 1, Cols: []*vector.Vector{piece}}, nil
}
