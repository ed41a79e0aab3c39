package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

// workload is what the clients share.
type workload struct {
	t        *testing.T
	dsn, dir string

	names, done, lost, failed atomic.Int64
}

type client struct {
	*workload
	ctx    context.Context
	number int
	random *rand.Rand
	conn   *pgconn.PgConn
}

func (w *workload) connect(number int, random *rand.Rand) *client {
	c := &client{workload: w, ctx: w.t.Context(), number: number, random: random}
	if err := c.dial(); err != nil {
		w.t.Fatal(err)
	}
	return c
}

func (c *client) dial() error {
	conn, err := pgconn.Connect(c.ctx, c.dsn)
	if err == nil {
		c.conn = conn
	}
	return err
}

func (c *client) close() { _ = c.conn.Close(c.ctx) }

// run sends each statement in a message of its own.
func (c *client) run(statements ...string) error {
	for _, sql := range statements {
		if err := c.conn.Exec(c.ctx, sql).Close(); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

// fresh returns a name that was never used, so that whatever the server keeps by name piles up.
func (c *client) fresh(prefix string) string { return fmt.Sprint(prefix, c.names.Add(1)) }

// workUntil does tasks with random pauses of a given mean between them.
func (c *client) workUntil(end time.Time, pause time.Duration) {
	const reportedFailures = 20
	for c.failed.Load() < reportedFailures {
		wait := time.Duration(c.random.ExpFloat64() * float64(pause))
		if wait > time.Until(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(wait)
		switch err := c.pick()(c); {
		case testenv.StateOf(err) == "40001":
			c.lost.Add(1)
		case err != nil:
			c.failed.Add(1)
			c.t.Errorf("client %d: %v", c.number, err)
		}
		if c.done.Add(1); c.conn.TxStatus() != 'I' {
			_ = c.run("ROLLBACK") // a fault shows in the next task
		}
	}
}

// pick keeps half of the clients on one connection throughout, so that a leak within a connection shows too.
func (c *client) pick() func(*client) error {
	if c.number%2 == 1 && c.random.IntN(6) == 0 {
		return departures[c.random.IntN(len(departures))]
	}
	return tasks[c.random.IntN(len(tasks))]
}
