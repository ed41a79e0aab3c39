package engine

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
)

// Query runs the statements in text as a simple Query message does: they share one implicit
// transaction, which is committed before the last one's result ends, and the first error
// ends it all. each is called for each statement's result, which is closed when it returns, so not
// at all for text without a statement. An error from each is returned as it is. No Sync is needed.
func (c *Conn) Query(ctx context.Context, text string, each func(*Result) error) error {
	return c.runAll(ctx, text, false, each)
}

// Script is Query for a file of statements: outside BEGIN, each one commits by itself.
func (c *Conn) Script(ctx context.Context, text string, each func(*Result) error) error {
	return c.runAll(ctx, text, true, each)
}

// runAll parses each statement only when its turn comes, since the one before may change the dialect.
func (c *Conn) runAll(ctx context.Context, text string, commitEach bool, each func(*Result) error) error {
	defer c.showIdle()
	for rest := text; rest != ""; {
		offset := len(text) - len(rest)
		s, last, err := c.parseNext(ctx, &rest)
		var result *Result
		if err == nil && s == nil {
			continue
		}
		if err == nil {
			result, err = c.Execute(ctx, s, nil, last || commitEach)
		}
		if err != nil {
			return shift(err, offset)
		}
		result.offset, result.endOffset = offset, len(text)-len(rest)
		if err := c.deliver(result, each); err != nil {
			return err
		}
		if commitEach {
			if err := c.Sync(ctx); err != nil {
				return err
			}
		}
	}
	return c.Sync(ctx)
}

// parseNext takes a statement, which is nil if empty, off the text.
func (c *Conn) parseNext(ctx context.Context, text *string) (s *Statement, last bool, err error) {
	var tree ast.Statement
	source, start, dialect := *text, time.Now(), c.Dialect()
	defer c.recordFailure(&tree, &source, start, &err)
	defer c.guard(&err)
	defer sqlerr.Recover(&err)
	ctx, limit := startTimeLimit(ctx, c.settings.Timeout(), start)
	defer limit.end(&err)
	first, rest, err := parser.SplitUntil(ctx, *text, dialect)
	if err != nil {
		return nil, false, err
	}
	source, *text = first, rest
	trees, err := c.parse(ctx, first)
	if len(trees) == 0 {
		return nil, false, err
	}
	if tree = trees[0]; tree.Source().Params > 0 {
		return nil, false, sqlerr.New(sqlerr.UndefinedParameter, "UNBOUND_SQL_PARAMETER", "The statement has parameters, and no values were given.").At(tree.Position())
	}
	return &Statement{tree: tree, dialect: dialect, received: start}, parser.IsBlank(rest, dialect), nil
}

func (c *Conn) deliver(result *Result, each func(*Result) error) error {
	defer result.Close()
	err := each(result)
	if err != nil {
		result.stop(err)
		c.Fail()
	}
	return err
}

// shift makes the position of an error in one statement count from the start of all the text.
func shift(err error, offset int) error {
	if e := sqlerr.From(err); e.Pos > 0 {
		return e.At(e.Pos + offset)
	}
	return err
}
