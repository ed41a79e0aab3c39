package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// Status is the state of a connection's transaction. Its values are ReadyForQuery's.
type Status byte

// The states.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

// Status says whether the connection is inside BEGIN. Portals should be closed when it is Idle
// after Sync or Query.
func (c *Conn) Status() Status {
	return c.status
}

// Sync commits the implicit transaction, if there is one. After BEGIN it does nothing.
func (c *Conn) Sync(ctx context.Context) (err error) {
	defer c.showIdle()
	var tree ast.Statement
	defer c.recordFailure(&tree, new("COMMIT"), time.Now(), &err)
	defer c.guard(&err)
	defer sqlerr.Recover(&err)
	if c.status != Idle {
		c.txn.Rest()
		return nil
	}
	return c.commit(ctx)
}

// Fail fails the transaction for an error that arose outside the engine, such as a parameter that
// cannot be decoded. Calling it after one of the engine's own errors is harmless.
func (c *Conn) Fail() {
	if c.status != Idle {
		c.failedModes = c.modes()
		c.status = Failed
	}
	if n := len(c.savepoints); n > 0 {
		c.returnTo(c.savepoints[n-1])
	} else {
		c.rollback()
	}
}

// commit ends the transaction. After an error, the caller rolls back or runs the statement again.
func (c *Conn) commit(ctx context.Context) error {
	c.status, c.used, c.savepoints = Idle, false, nil
	c.closeCursors(func(cur *cursor) bool { return !cur.hold })
	if err := c.txn.Commit(c.guardFiles(ctx)); err != nil {
		return err
	}
	for _, cur := range c.cursors {
		cur.born = 0
	}
	if len(c.cursors) == 0 {
		c.txn.Sweep(context.Background())
	}
	c.settings.Commit()
	c.committedTemp = c.temp
	c.autoCompact(ctx)
	c.written = nil
	return nil
}

func (c *Conn) rollback() {
	c.stopQueriesSince(0)
	c.txn.Rollback(context.Background())
	c.written = nil
	c.settings.Rollback()
	c.temp, c.used, c.savepoints = c.committedTemp, false, nil
}

func (c *Conn) tick() uint64 {
	c.clock++
	return c.clock
}

func failedTransaction() error {
	return sqlerr.New(sqlerr.FailedTransaction, "TRANSACTION_FAILED", "The transaction has failed, so only ROLLBACK can run.")
}

func (c *Conn) isolation() txn.Isolation {
	switch c.settings.Get(settings.Isolation) {
	case "repeatable read":
		return txn.RepeatableRead
	case "serializable":
		return txn.Serializable
	}
	return txn.ReadCommitted
}

// action is a command that touches only the connection.
func action(tag string, run func(context.Context) error) *command.Command {
	return &command.Command{Tag: tag, Run: func(ctx context.Context) (command.Output, error) { return command.Output{}, run(ctx) }}
}

// transactionCommand returns nil unless the statement is one that a failed transaction allows.
func (c *Conn) transactionCommand(statement ast.Statement) *command.Command {
	switch s := statement.(type) {
	case *ast.Commit:
		return c.end(c.status != Failed, s.Chain)
	case *ast.Rollback:
		return c.end(false, s.Chain)
	case *ast.RollbackTo:
		return c.rollbackTo(s)
	}
	return nil
}

// end ends the transaction, and with chain begins another that has the same modes.
func (c *Conn) end(commits, chain bool) *command.Command {
	tag := "ROLLBACK"
	if commits {
		tag = "COMMIT"
	}
	return action(tag, func(ctx context.Context) error {
		if c.status == Idle && chain {
			return needsBegin(tag + " AND CHAIN")
		} else if c.status == Idle {
			c.warn(sqlerr.NoActiveTransaction, "There is no transaction in progress.")
		}
		for result := range c.streams {
			result.Close()
		}
		modes := c.modes()
		if !commits {
			c.status = Idle
			c.rollback()
		} else if err := c.commit(ctx); err != nil {
			return err
		}
		if !chain {
			return nil
		}
		c.status = InTransaction
		return c.setModes(modes, settings.Isolation, settings.ReadOnly)
	})
}

// modes are those of the transaction, even if its failure has undone its settings.
func (c *Conn) modes() ast.TransactionModes {
	if c.status == Failed {
		return c.failedModes
	}
	return ast.TransactionModes{Isolation: c.settings.Get(settings.Isolation), ReadOnly: new(c.settings.Get(settings.ReadOnly) == "on")}
}

func (c *Conn) begin(s *ast.Begin) *command.Command {
	tag := "BEGIN"
	if s.Start {
		tag = "START TRANSACTION"
	}
	return action(tag, func(context.Context) error {
		if c.status == InTransaction {
			c.warn(sqlerr.ActiveTransaction, "There is already a transaction in progress.")
		}
		// As in PostgreSQL, what the implicit transaction has staged becomes part of this one.
		err := c.setModes(s.Modes, settings.Isolation, settings.ReadOnly)
		if err == nil {
			c.status = InTransaction
		}
		return err
	})
}

func (c *Conn) setTransaction(s *ast.SetTransaction) *command.Command {
	return action("SET", func(context.Context) error {
		if s.Session {
			return c.setModes(s.Modes, settings.DefaultIsolation, settings.DefaultReadOnly)
		}
		if c.status == Idle {
			c.warn(sqlerr.NoActiveTransaction, "SET TRANSACTION has no lasting effect outside BEGIN.")
		}
		return c.setModes(s.Modes, settings.Isolation, settings.ReadOnly)
	})
}

func (c *Conn) setModes(modes ast.TransactionModes, isolation, readOnly string) error {
	if modes.Isolation != "" {
		if err := c.set(isolation, modes.Isolation, false); err != nil {
			return err
		}
	}
	if modes.ReadOnly != nil {
		return c.set(readOnly, strconv.FormatBool(*modes.ReadOnly), false)
	}
	return nil
}
