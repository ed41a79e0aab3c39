package pgwire

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

func copyFormats(options *ast.CopyOptions, columns int) (overall byte, each []uint16) {
	each = make([]uint16, columns)
	if options.Format == ast.CopyBinary || options.Format == ast.CopyParquet {
		overall = byte(codec.Binary)
		for i := range each {
			each[i] = uint16(codec.Binary)
		}
	}
	return overall, each
}

// copyOut sends all the rows of COPY TO STDOUT.
func (c *conn) copyOut(result *engine.Result) error {
	if err := codec.CheckWidth(result.Fields); err != nil {
		return err
	}
	encoder, err := codec.NewCopyEncoder(result.Fields, result.CopyOut, c.session.Zone())
	if err != nil {
		return err
	}
	if result.Endless {
		defer context.AfterFunc(c.server.draining, func() { c.stop(nil) })()
	}
	overall, each := copyFormats(result.CopyOut, len(result.Fields))
	c.out.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	c.out.buf = encoder.Start(c.out.buf)
	for {
		if result.Endless && c.out.flush() != nil {
			return c.out.err
		}
		batch, err := result.Next()
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			break
		}
		for row := 0; err == nil && row < batch.Len; row++ {
			if c.out.buf, err = encoder.Append(c.out.buf, batch, row); err == nil {
				err = c.out.flushIfFull()
			}
		}
		if err != nil {
			return err
		}
	}
	c.out.buf = encoder.End(c.out.buf)
	c.out.send(&pgproto3.CopyDone{})
	return nil
}

// copyIn is the engine's source of rows for COPY FROM STDIN.
func (c *conn) copyIn(fields []types.Field, options *ast.CopyOptions) (engine.Feed, error) {
	if err := codec.CheckWidth(fields); err != nil {
		return nil, err
	}
	input := &copyInput{in: c.in}
	decoder, err := codec.NewCopyDecoder(input, fields, options, c.session.Zone(), c.server.cfg.MaxMessageSize)
	return func(ctx context.Context) (*vector.Batch, error) {
		if input.ctx == nil {
			overall, each := copyFormats(options, len(fields))
			c.out.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
			if err := c.out.flush(); err != nil {
				return nil, err
			}
		}
		input.ctx = ctx
		return decoder.Next()
	}, err
}

// copyInput is the bytes of a client's CopyData messages. Only CopyDone makes it return io.EOF.
type copyInput struct {
	ctx  context.Context
	in   *inbox
	data []byte
	err  error
}

func (r *copyInput) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.data, r.err = r.receive()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *copyInput) receive() ([]byte, error) {
	msg, err := r.in.next(r.ctx)
	switch msg := msg.(type) {
	case nil:
		if r.ctx.Err() == nil && !sqlerr.HasClass(err, "PROTOCOL_VIOLATION") {
			err = sqlerr.New("08006", "CONNECTION_LOST", "The client left in the middle of COPY.")
		}
		return nil, err
	case *pgproto3.CopyData:
		return msg.Data, nil
	case *refused:
		return nil, msg.why
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, sqlerr.New(sqlerr.QueryCanceled, "COPY_ABANDONED", "The client gave up its COPY: %s", msg.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
		// A client sends these after Execute, before it can know that the statement is a COPY.
		return nil, nil
	}
	return nil, protocolViolation("Only CopyData, CopyDone or CopyFail can come during COPY FROM STDIN.")
}
