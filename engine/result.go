package engine

import (
	"context"
	"io"
	"strconv"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

var errClosed = sqlerr.New("24000", "RESULT_CLOSED", "The result was closed before all its rows were read.")

// rowStream is a running query. Next returns io.EOF at its end.
type rowStream interface {
	Next() (*vector.Batch, error)
	Close()
}

// Result is a running or finished statement. Several may be open on one connection.
type Result struct {
	// Fields are the columns, or nil if the statement returns no rows.
	Fields []types.Field
	// Deallocate is set by statements that concern what the wire layer holds: "*" for DEALLOCATE ALL
	// and DISCARD ALL, or else the name of the prepared statement to forget.
	Deallocate string
	// CopyOut says, for COPY TO STDOUT, how the rows are to be sent.
	CopyOut *ast.CopyOptions
	// Binary says that the rows come from a cursor that was declared BINARY.
	Binary bool
	// Endless says that Next may wait for rows that do not exist yet, so none should be held back.
	Endless bool

	conn *Conn
	ctx  context.Context
	// run is nil if the statement is not recorded. reading says that Next, which records its end, is at work.
	run     *history.Run
	reading bool
	// born orders it among savepoints.
	born    uint64
	tag     string
	counted bool
	count   int64
	// A query has a stream, and any other statement at most one batch of rows.
	stream rowStream
	rows   *vector.Batch
	limit  *timeLimit
	// atEnd, if not nil, must succeed before the end of the rows is reported.
	atEnd func() error
	// offset and endOffset are where the statement starts and ends in its text.
	offset, endOffset int
	// err is what Next returns from now on.
	err error
}

// Next returns a non-empty batch, which is valid until the following call, or io.EOF from then on.
// Its vectors come in any shape.
func (r *Result) Next() (*vector.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	streams := r.stream != nil
	r.reading = true
	b, err := r.next()
	if err != nil || b == nil {
		if r.Close(); streams {
			r.run.End(err)
		}
		if r.err = io.EOF; err != nil {
			r.err = shift(err, r.offset)
		}
		return nil, r.err
	}
	r.reading = false
	if pieces, ok := r.stream.(*command.ParquetStream); ok {
		r.count = pieces.Rows
	} else if r.stream != nil {
		r.count += int64(b.Len)
	}
	if streams {
		r.run.Produced(r.count)
	}
	return b, nil
}

// next returns nil at the end.
func (r *Result) next() (b *vector.Batch, err error) {
	if r.stream == nil {
		if b, r.rows = r.rows, nil; b != nil && b.Len == 0 {
			b = nil
		}
		return b, nil
	}
	defer r.conn.guard(&err)
	defer sqlerr.Recover(&err)
	r.limit.resume()
	defer r.limit.pause()
	if b, err = r.stream.Next(); err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
		err = nil
	}
	if err = r.conn.applyConfigured(err); b == nil && err == nil && r.atEnd != nil {
		err = r.atEnd()
	}
	return b, r.limit.explain(err)
}

// Span is where the statement lies in the text that Query or Script was given, in bytes.
func (r *Result) Span() (start, end int) { return r.offset, r.endOffset }

// Tag is the command tag, such as "SELECT 3" or "INSERT 0 1". It is final once Next has returned
// io.EOF, or at once if there are no Fields.
func (r *Result) Tag() string {
	if r.counted {
		return r.tag + " " + strconv.FormatInt(r.count, 10)
	}
	return r.tag
}

// StatementID is the statement's id in system.query.history, or empty if it is not recorded.
func (r *Result) StatementID() string { return r.run.ID() }

// Close stops the statement if it still runs. It may be called more than once.
func (r *Result) Close() { r.stop(nil) }

// stop is Close for a cause, if there is one. A client that wants no more rows is none.
func (r *Result) stop(cause error) {
	if r.stream == nil {
		return
	}
	r.stream.Close()
	r.limit.release()
	delete(r.conn.streams, r)
	if r.stream, r.err = nil, errClosed; r.reading {
		return
	}
	if r.ctx != nil && r.ctx.Err() != nil {
		cause = r.ctx.Err()
	}
	r.run.End(cause)
}
