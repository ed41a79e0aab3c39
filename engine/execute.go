package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// A statement that commits alone is run this often before a lost race is its error.
const (
	maxAttempts  = 25
	maxRetryWait = 250 * time.Millisecond
)

// Execute runs a statement, with a vector of one row for each parameter. ctx must last as long as
// the result is read. Outside BEGIN the statement joins the implicit transaction that Sync ends.
//
// last says that Sync is known to come next. A write outside BEGIN then commits before Execute
// returns, and if it is alone in its transaction it is run again when it loses a race. With false,
// the conflict is Sync's error.
func (c *Conn) Execute(ctx context.Context, s *Statement, params []*vector.Vector, last bool) (*Result, error) {
	if s.Empty {
		return &Result{}, nil
	}
	start := s.received
	if start.IsZero() {
		start = time.Now()
	}
	ctx, run := c.record(ctx, s, start)
	result, err := c.execute(ctx, s, params, last, start, run)
	if err != nil {
		run.End(err)
		return nil, err
	}
	result.ctx, result.run = ctx, run
	if declared, ok := s.tree.(*ast.DeclareCursor); ok && c.cursors[declared.Name] != nil {
		c.cursors[declared.Name].run = run // its query has yet to run
	} else if result.stream == nil {
		if result.rows != nil {
			run.Produced(int64(result.rows.Len))
		}
		run.End(nil)
	}
	return result, nil
}

func (c *Conn) execute(ctx context.Context, s *Statement, params []*vector.Vector, last bool, start time.Time, run *history.Run) (result *Result, err error) {
	defer c.guard(&err)
	defer sqlerr.Recover(&err)
	defer c.endPlanning()
	if len(params) != len(s.ParamTypes) {
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "UNBOUND_SQL_PARAMETER", "The statement has %d parameters, and %d values were given.", len(s.ParamTypes), len(params))
	}
	if ctx, err = c.asUser(ctx); err != nil {
		return nil, err
	}
	clear(c.noticed)
	c.showRunning(s, start)
	ctx, limit := startTimeLimit(ctx, c.settings.Timeout(), start)
	defer func() {
		limit.pause()
		if err = limit.explain(err); result == nil || result.stream == nil {
			limit.release()
		} else {
			result.limit = limit
		}
	}()
	retry := last && c.status == Idle && !c.txn.Changed() && !s.CopiesIn()
	for attempt := 1; ; attempt++ {
		result, err = c.attempt(ctx, s, params, last)
		if err == nil || !retry || attempt == maxAttempts || sqlerr.From(err).State != sqlerr.SerializationFailure {
			return result, err
		}
		c.txn.Rollback(ctx)
		run.Retry()
		// A random wait, longer each time, lets writers that keep colliding take turns.
		select {
		case <-time.After(rand.N(min(time.Millisecond<<attempt, maxRetryWait))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Conn) attempt(ctx context.Context, s *Statement, params []*vector.Vector, last bool) (*Result, error) {
	cmd, err := c.commandFor(ctx, s, params)
	if err != nil {
		return nil, err
	}
	if cmd.Writes && c.settings.Get(settings.ReadOnly) == "on" {
		return nil, sqlerr.New(sqlerr.ReadOnlyTransaction, "READ_ONLY_TRANSACTION", "The transaction is read-only, so it cannot write.")
	}
	result := &Result{Fields: cmd.Fields, Deallocate: deallocates(s.tree), conn: c, born: c.tick(), tag: cmd.Tag, counted: cmd.Counted}
	if cmd.Run == nil {
		if err := c.startRows(ctx, s, params, cmd, result); err != nil {
			return nil, err
		}
		if last && c.status == Idle {
			result.atEnd = func() error { return c.commit(ctx) }
		}
		c.streams[result] = struct{}{}
		return result, nil
	}
	if cur, ok := s.tree.(*ast.DeclareCursor); ok && !cur.Hold && last && c.status == Idle {
		return nil, sqlerr.New(sqlerr.NoActiveTransaction, "NO_ACTIVE_TRANSACTION", "A cursor ends with its transaction, so declare it after BEGIN, or WITH HOLD.")
	}
	before := c.temp
	out, err := cmd.Run(ctx)
	if err = c.applyConfigured(err); err == nil && c.temp.Differs(before) {
		if err = c.checkTemporaries(); err != nil {
			c.temp = before
		}
	}
	if err == nil && last && c.status == Idle {
		err = c.commit(ctx)
	}
	if err != nil {
		return nil, err
	}
	if result.rows, result.count = out.Rows, out.Count; out.Fields != nil {
		result.Fields = out.Fields
	}
	return result, nil
}

// startRows gives result the stream of a query or a FETCH.
func (c *Conn) startRows(ctx context.Context, s *Statement, params []*vector.Vector, cmd *command.Command, result *Result) error {
	if tree, ok := s.tree.(*ast.Fetch); ok {
		rows, err := c.startFetch(ctx, tree)
		if err == nil {
			result.stream, result.Binary = rows, rows.binary
		}
		return err
	}
	query, err := cmd.Query(ctx)
	if err != nil {
		return err
	}
	if cmd.Endless {
		rows, err := c.follow(ctx, s, params)
		if err == nil {
			result.stream, result.Fields, result.CopyOut, result.Endless = rows, rows.fields, s.copyOut(), true
		}
		return err
	}
	if result.Fields, result.CopyOut = resultFields(query), s.copyOut(); result.CopyOut != nil && result.CopyOut.Format == ast.CopyParquet {
		result.stream, err = command.StartParquet(ctx, c.engine.services.Runtime, query, result.CopyOut.Compression)
	} else {
		result.stream = c.engine.services.Runtime.Start(ctx, query)
	}
	return err
}
