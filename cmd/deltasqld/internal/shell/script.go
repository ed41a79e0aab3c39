// Package shell runs statements on a connection and prints their results, from scripts or at a prompt.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
)

// ErrInterrupted says that a signal ended the work.
var ErrInterrupted = errors.New("interrupted")

// Script is the text of a -c, or of the file at Path, which is - for standard input.
type Script struct {
	Path, Text string
	// typed says that the text was entered at the prompt.
	typed bool
}

func (s Script) name() string {
	switch s.Path {
	case "":
		return "<command>"
	case "-":
		return "<stdin>"
	}
	return s.Path
}

// Runner sends statements one at a time, and prints their results.
type Runner struct {
	Conn   *pgconn.PgConn
	Format render.Format
	Out    *bufio.Writer
	// DialectChosen keeps files from starting in the spark dialect.
	DialectChosen bool
	// In feeds COPY FROM STDIN. It is nil if the statements come from there.
	In io.Reader

	// borrowed says that the connection is to return to ownDialect, once a file has ended.
	borrowed   bool
	ownDialect ast.Dialect
	// stopped, at the prompt, ends a script before its next statement.
	stopped atomic.Bool
}

// RunAll stops at the first error.
func (r *Runner) RunAll(ctx context.Context, scripts []Script) error {
	for _, s := range scripts {
		if err := r.run(ctx, s); err != nil {
			if ctx.Err() != nil {
				return ErrInterrupted
			}
			return err
		}
	}
	if r.Conn.TxStatus() != idle {
		return errors.New("the statements ended inside a transaction, which was rolled back; end it with COMMIT or ROLLBACK")
	}
	return nil
}

// The states of a connection's transaction.
const (
	idle   = 'I'
	failed = 'E'
)

// dialect follows SET, because the server reports the setting that goes with it.
func (r *Runner) dialect() ast.Dialect {
	if r.Conn.ParameterStatus("standard_conforming_strings") == "off" {
		return ast.DialectSpark
	}
	return ast.DialectDefault
}

func (r *Runner) setDialect(ctx context.Context, dialect ast.Dialect) error {
	if r.dialect() == dialect {
		return nil
	}
	return r.Conn.Exec(ctx, fmt.Sprintf("SET dialect = '%s'", dialect)).Close()
}

// returnDialect has to wait while the transaction is a failed one.
func (r *Runner) returnDialect(ctx context.Context) error {
	if !r.borrowed || r.Conn.TxStatus() == failed || r.Conn.IsClosed() {
		return nil
	}
	r.borrowed = false
	return r.setDialect(ctx, r.ownDialect)
}

func (r *Runner) run(ctx context.Context, s Script) (err error) {
	if err := s.checkText(); err != nil {
		return err
	}
	if s.Path != "" && !r.DialectChosen {
		if !r.borrowed {
			r.borrowed, r.ownDialect = true, r.dialect()
		}
		defer func() { err = cmp.Or(err, r.returnDialect(ctx)) }()
		if err := r.setDialect(ctx, ast.DialectSpark); err != nil {
			return err
		}
	}
	for start := 0; start < len(s.Text) && err == nil; {
		start, err = r.runStatement(ctx, s, start)
	}
	return err
}

// checkText refuses what the protocol would take for the end of a statement.
func (s Script) checkText() error {
	if at := strings.IndexByte(s.Text, 0); at >= 0 {
		return fmt.Errorf("%s holds a NUL byte at offset %d; statements must be UTF-8 text", s.name(), at)
	}
	return nil
}

// runStatement runs the statement that starts at a byte of s, and returns where it ends.
func (r *Runner) runStatement(ctx context.Context, s Script, start int) (end int, err error) {
	statement, _ := parser.Split(s.Text[start:], r.dialect())
	if r.stopped.Load() {
		return start, ErrInterrupted
	}
	err = r.execute(ctx, statement)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		err = &StatementError{script: s, start: start, refusal: refusal}
	}
	return start + len(statement), err
}

// namesClient spares most statements from being parsed here as well as in the server.
var namesClient = regexp.MustCompile(`(?i)std(in|out)`)

// copy runs a statement if it is a COPY, and reports whether it was.
func (r *Runner) copy(ctx context.Context, statement string) (bool, error) {
	if !namesClient.MatchString(statement) {
		return false, nil
	}
	trees, _ := parser.Parse(statement, r.dialect()) // the server reports any fault
	if len(trees) != 1 {
		return false, nil
	}
	s, ok := trees[0].(*ast.Copy)
	switch {
	case !ok || s.File != nil:
		return false, nil
	case !s.In:
		_, err := r.Conn.CopyTo(ctx, r.Out, statement)
		return true, errors.Join(err, r.Out.Flush())
	case r.In == nil:
		return true, errors.New("COPY FROM STDIN needs standard input for its rows, so give the statement with -c or -f")
	}
	tag, err := r.Conn.CopyFrom(ctx, r.In, statement)
	if err == nil && r.Format.ForPeople() {
		_, _ = fmt.Fprintln(r.Out, tag) // Flush reports any error
	}
	return true, errors.Join(err, r.Out.Flush())
}

func (r *Runner) execute(ctx context.Context, statement string) error {
	if copied, err := r.copy(ctx, statement); copied {
		return err
	}
	results := r.Conn.Exec(ctx, statement)
	for results.NextResult() {
		if err := errors.Join(r.Format.Print(r.Out, stoppable{results.ResultReader(), &r.stopped}), r.Out.Flush()); err != nil {
			if errors.As(err, new(*pgconn.PgError)) || errors.Is(err, ErrInterrupted) {
				return cmp.Or(results.Close(), err)
			}
			// Closing the results would read all the rows that can no longer be printed.
			_ = r.Conn.Close(ctx)
			return err
		}
	}
	return results.Close()
}

// stoppable skips the rows that are still on their way at Ctrl-C.
type stoppable struct {
	*pgconn.ResultReader
	stopped *atomic.Bool
}

func (s stoppable) NextRow() bool { return !s.stopped.Load() && s.ResultReader.NextRow() }

// Close keeps a part of the rows from passing for all.
func (s stoppable) Close() (pgconn.CommandTag, error) {
	skipped := s.ResultReader.NextRow()
	tag, err := s.ResultReader.Close()
	if err == nil && skipped {
		err = fmt.Errorf("%w while printing; the statement itself had finished", ErrInterrupted)
	}
	return tag, err
}
