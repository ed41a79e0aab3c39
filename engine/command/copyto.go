package command

import (
	"context"
	"errors"
	"io"

	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/option"
)

// copyJSONOptions lose nothing of a row, where Spark's defaults drop NULLs and microseconds.
var copyJSONOptions = map[string]string{
	"ignoreNullFields": "false", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}

// CopyTo returns the command for COPY TO. For STDOUT it is a query.
func (e *Env) CopyTo(s *ast.Copy, codec CopyCodec) (*Command, error) {
	c := &Command{Tag: "COPY", Counted: true}
	c.Plan = func(ctx context.Context) (*plan.Query, error) {
		x, err := e.planCopyTo(ctx, s, codec)
		if c.Endless = s.File == nil && s.Query != nil && sqlerr.HasClass(err, planner.StreamNotAllowed); c.Endless {
			return e.describeStreamCopy(ctx, s, codec)
		} else if err != nil {
			return nil, err
		}
		return x.query, nil
	}
	if s.File == nil {
		return e.placed(c), nil
	}
	e.staysHere("COPY to a file")
	c.Writes, c.Run = true, func(ctx context.Context) (Output, error) {
		count, err := e.copyToFile(ctx, s, codec)
		return Output{Count: count}, sqlerr.Locate(err, s.Position())
	}
	return c, nil
}

func (e *Env) planCopyTo(ctx context.Context, s *ast.Copy, codec CopyCodec) (*export, error) {
	source := s.Query
	if source == nil {
		columns := s.Columns
		// Anything but a Delta table has no generated columns, and the query reports any fault.
		if fields, err := e.copiedFields(ctx, s); err == nil && columns == nil {
			columns = identsOf(fields, s.Pos)
		}
		source = selectFrom(s.Table, columns)
	}
	query, err := e.planOf(source)(ctx)
	if err != nil {
		return nil, err
	}
	return e.copyExport(ctx, s, codec, query)
}

func (e *Env) copyExport(ctx context.Context, s *ast.Copy, codec CopyCodec, query *plan.Query) (x *export, err error) {
	switch s.Options.Format {
	case ast.CopyParquet:
		return e.newExport(ctx, query, "parquet", option.NewSet(map[string]string{"compression": s.Options.Compression}))
	case ast.CopyJSON:
		if x, err = e.newExport(ctx, query, "json", option.NewSet(copyJSONOptions)); err != nil {
			return nil, err
		}
	default:
		x = &export{query: query, encode: func(out io.Writer, _ *delta.Team) (exec.Writer, error) {
			return codec.Encoder(out, query.Fields, &s.Options)
		}}
	}
	return x, x.compress(s.Options.Compression)
}

func (e *Env) copyToFile(ctx context.Context, s *ast.Copy, codec CopyCodec) (int64, error) {
	location, err := e.exportLocation(ctx, *s.File, false)
	if err != nil {
		return 0, err
	}
	x, err := e.planCopyTo(ctx, s, codec)
	if err != nil {
		return 0, err
	}
	team := teamOfOne(ctx, e.Runtime)
	defer team.Space().Release()
	f, err := x.create(ctx, e.Files, location, team)
	if err != nil {
		return 0, err
	}
	defer f.abort()
	count, err := e.writeInOrder(ctx, x.query, f)
	if err != nil {
		return 0, err
	}
	if err = f.publish(); errors.Is(err, object.ErrNotDurable) || errors.Is(err, object.ErrOutcomeUnknown) {
		return 0, sqlerr.New(sqlerr.OutcomeUnknown, "EXPORT_OUTCOME_UNKNOWN", "The file %s may be the old one or the new one: %w.", location, err).WithHint("Run the statement again.")
	}
	return count, err
}

// describeStreamCopy gives the columns of COPY TO STDOUT for a query that reads a stream.
func (e *Env) describeStreamCopy(ctx context.Context, s *ast.Copy, codec CopyCodec) (*plan.Query, error) {
	if s.Options.Format == ast.CopyParquet {
		return nil, sqlerr.Unsupported("COPY of a stream as Parquet, which can be read only once it has ended,")
	}
	return e.PlanCopyBatch(ctx, s, codec, stream.Describing(e.Streams(), s.Query))
}

// PlanCopyBatch plans what COPY TO STDOUT sends for one batch of a stream.
func (e *Env) PlanCopyBatch(ctx context.Context, s *ast.Copy, codec CopyCodec, batch *planner.Stream) (*plan.Query, error) {
	opts := e.options()
	opts.Stream = batch
	query, err := planner.Query(ctx, opts, s.Query)
	if err != nil {
		return nil, err
	}
	x, err := e.copyExport(ctx, s, codec, query)
	if err != nil {
		return nil, err
	}
	return x.query, nil
}
