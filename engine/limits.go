package engine

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	maxTokens = 10_000_000
	// A shorter text is parsed at once, and its memory is not counted.
	longText = 64 << 10
	// tokenBytes is about what a token and its part of the tree take while they are parsed.
	tokenBytes = 112

	maxSavepoints  = 100_000
	maxTemporaries = 10_000
)

// Hold returns an empty share of the memory limit, for what a client makes the wire layer keep.
// The caller must release it.
func (e *Engine) Hold(ctx context.Context, purpose string) *exec.Held {
	return e.services.Runtime.Hold(ctx, purpose)
}

// parse reads a client's text within the limits. The parser can't be interrupted, so after a cancel
// it is left to finish by itself.
func (c *Conn) parse(ctx context.Context, text string) ([]ast.Statement, error) {
	dialect := c.Dialect()
	if len(text) < longText {
		return parser.ParseRequest(text, dialect)
	}
	var trees []ast.Statement
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer sqlerr.Recover(&err)
		tokens := parser.CountTokens(text, dialect, maxTokens+1)
		if tokens > maxTokens {
			err = sqlerr.New(sqlerr.StatementTooComplex, "FAILED_TO_PARSE_TOO_COMPLEX", "The statement has more than %d words, values and symbols.", maxTokens).
				WithHint("Load many rows with COPY, or in several statements.")
			return
		}
		memory := c.engine.Hold(ctx, "text")
		defer memory.Release()
		if err = memory.Grow(tokens*tokenBytes + len(text)); err == nil {
			trees, err = parser.ParseRequest(text, dialect)
		}
	}()
	select {
	case err := <-done:
		return trees, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// planMemory is the connection's share for plans, as one statement uses it.
type planMemory struct {
	ctx  context.Context
	conn *Conn
}

// Grow implements planner.Memory.
func (m planMemory) Grow(bytes int) error {
	if m.conn.planning == nil {
		m.conn.planning = m.conn.engine.Hold(m.ctx, "plan")
	}
	return m.conn.planning.GrowIn(m.ctx, bytes)
}

func (c *Conn) endPlanning() {
	if c.planning != nil {
		c.planning.Release()
		c.planning = nil
	}
}

// checkTemporaries comes after a statement that may have made some.
func (c *Conn) checkTemporaries() error {
	if t := c.temp; len(t.Views)+len(t.Functions)+len(t.Variables) > maxTemporaries {
		return sqlerr.New(sqlerr.LimitExceeded, "TOO_MANY_TEMPORARY_OBJECTS", "A connection can have at most %d temporary views, functions and variables.", maxTemporaries)
	}
	size := c.temp.Size()
	if size < longText && c.temporaryBytes == 0 {
		return nil
	}
	if c.temporaries == nil {
		c.temporaries = c.engine.Hold(context.Background(), "temporary object")
	}
	err := c.temporaries.Grow(size - c.temporaryBytes)
	if err == nil {
		c.temporaryBytes = size
	}
	return err
}
