package soak

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/internal/testenv"
)

// The tables keep their size, and soon forget their removed files, so the server has no reason to grow.
const (
	forgetful = "TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 2 minutes'"
	accounts  = 16
	longQuery = "SELECT count(*) FROM range(100000000000) WHERE hash(id) = 7"
	wideQuery = "SELECT id, repeat('x', 100) FROM range(100000000)"
)

var tasks = []func(*client) error{
	query, query, query, prepared, prepared, audit, browse, cursor, insert, insert, change, transfer, transfer, undo,
	scratchTable, scratchObjects, copyIn, copyOut, cancel, mistake, maintain, refresh,
}

// departures end the connection, and make a new one.
var departures = []func(*client) error{reconnect, dropInTransaction, dropInResult, dropInCopy}

func (c *client) setUp() error {
	balances := fmt.Sprintf(" AS SELECT id, 1000 AS balance FROM range(%d)", accounts)
	return c.run(
		"CREATE TABLE facts AS SELECT id, id % 100 AS kind, concat('name ', id % 1000) AS name, id * 0.5 AS amount FROM range(20000)",
		"CREATE TABLE kinds AS SELECT id AS kind, concat('kind ', id) AS label FROM range(100)",
		"CREATE TABLE events (client INT, n BIGINT, note STRING) "+forgetful+", 'delta.enableChangeDataFeed' = true)",
		"CREATE TABLE states "+forgetful+", 'delta.enableDeletionVectors' = true) AS SELECT id, 0 AS n FROM range(50)",
		"CREATE TABLE checking PARTITIONED BY (id) "+forgetful+")"+balances,
		"CREATE TABLE savings PARTITIONED BY (id) "+forgetful+")"+balances,
		"CREATE MATERIALIZED VIEW totals "+forgetful+") AS SELECT id % 5 AS part, sum(n) AS n FROM states GROUP BY 1",
	)
}

func query(c *client) error {
	n := c.random.IntN(20000)
	return c.run([]string{
		fmt.Sprintf("SELECT label, sum(amount) FROM facts JOIN kinds USING (kind) WHERE id > %d GROUP BY label ORDER BY 2 DESC LIMIT 5", n),
		fmt.Sprintf("SELECT id, rank() OVER (PARTITION BY kind ORDER BY amount) FROM facts WHERE id BETWEEN %d AND %d", n, n+500),
		fmt.Sprintf("SELECT count(DISTINCT name) FROM facts WHERE name RLIKE '%d$' AND id < 2000", n),
		"SELECT client, count(*) FROM events GROUP BY client",
		"SELECT * FROM totals",
	}[c.random.IntN(5)])
}

func prepared(c *client) error {
	name := c.fresh("statement")
	if _, err := c.conn.Prepare(c.ctx, name, "SELECT name, amount FROM facts WHERE id = $1", nil); err != nil {
		return err
	}
	for range 3 {
		if _, err := c.conn.ExecPrepared(c.ctx, name, [][]byte{fmt.Append(nil, c.random.IntN(20000))}, nil, nil).Close(); err != nil {
			return err
		}
	}
	return c.conn.Deallocate(c.ctx, name)
}

func audit(c *client) error {
	return c.run(fmt.Sprintf("SELECT assert_true((SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings) = %d)", 2*accounts*1000))
}

func browse(c *client) error {
	return c.run([]string{
		"SHOW TABLES", "DESCRIBE HISTORY states LIMIT 3", "SELECT state, count(*) FROM pg_stat_activity GROUP BY 1",
		"SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'default'",
	}[c.random.IntN(4)])
}

func cursor(c *client) error {
	name := c.fresh("cursor")
	if c.random.IntN(2) == 0 {
		return c.run("DECLARE "+name+" SCROLL CURSOR WITH HOLD FOR SELECT * FROM kinds", "FETCH 10 FROM "+name, "FETCH PRIOR FROM "+name, "CLOSE "+name)
	}
	return c.run("BEGIN", "DECLARE "+name+" CURSOR FOR "+wideQuery, "FETCH 100 FROM "+name, "COMMIT")
}

func (c *client) insertion() string {
	return fmt.Sprintf("INSERT INTO events VALUES (%d, %d, '%s')", c.number, c.random.Int32(), c.fresh("note"))
}

func insert(c *client) error { return c.run(c.insertion()) }

func change(c *client) error {
	id := c.random.IntN(50)
	return c.run([]string{
		fmt.Sprintf("UPDATE states SET n = n + 1 WHERE id = %d", id),
		fmt.Sprintf("DELETE FROM states WHERE id = %d", id),
		fmt.Sprintf("MERGE INTO states t USING (SELECT %d AS id, 1 AS n) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *", id),
	}[c.random.IntN(3)])
}

func transfer(c *client) error {
	level := []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}[c.random.IntN(3)]
	return c.run("BEGIN ISOLATION LEVEL "+level,
		fmt.Sprintf("UPDATE checking SET balance = balance - 1 WHERE id = %d", c.random.IntN(accounts)),
		fmt.Sprintf("UPDATE savings SET balance = balance + 1 WHERE id = %d", c.random.IntN(accounts)), "COMMIT")
}

func undo(c *client) error {
	return c.run("BEGIN", c.insertion(), "SAVEPOINT s", "CREATE TABLE "+c.fresh("undone")+" AS SELECT * FROM kinds", "ROLLBACK TO s",
		"SELECT count(*) FROM events", "ROLLBACK")
}

func scratchTable(c *client) error {
	name := c.fresh("scratch")
	return c.run("CREATE TABLE "+name+" AS SELECT * FROM kinds", "SELECT max(label) FROM "+name, "ALTER TABLE "+name+" ADD COLUMN extra INT",
		"ALTER TABLE "+name+" RENAME TO "+name+"_old", "SELECT * FROM "+name+"_old", "DROP TABLE "+name+"_old PURGE")
}

func scratchObjects(c *client) error {
	name := c.fresh("object")
	return c.run([][]string{
		{"CREATE VIEW " + name + " AS SELECT * FROM kinds", "SELECT * FROM " + name, "DROP VIEW " + name},
		{"CREATE TEMPORARY VIEW " + name + " AS SELECT * FROM kinds", "SELECT * FROM " + name, "DROP VIEW " + name},
		{"CREATE SCHEMA " + name, "CREATE FUNCTION " + name + ".f(x INT) RETURN x + 1", "SELECT " + name + ".f(1)", "DROP SCHEMA " + name + " CASCADE"},
		{"DECLARE " + name + " = 1", "SET application_name = '" + name + "'", "DROP TEMPORARY VARIABLE " + name},
	}[c.random.IntN(4)]...)
}

func copyIn(c *client) error {
	var rows io.Reader = strings.NewReader(strings.Repeat(fmt.Sprintf("%d\t1\tcopied\n", c.number), 20))
	givesUp := c.random.IntN(3) == 0
	if givesUp {
		rows = io.MultiReader(rows, iotest.ErrReader(errors.New("the client gives up")))
	}
	if _, err := c.conn.CopyFrom(c.ctx, rows, "COPY events FROM STDIN"); !givesUp || testenv.StateOf(err) != "57014" {
		return err
	}
	return nil
}

func copyOut(c *client) error {
	if c.random.IntN(2) == 0 {
		_, err := c.conn.CopyTo(c.ctx, io.Discard, "COPY (SELECT * FROM facts LIMIT 2000) TO STDOUT (FORMAT csv)")
		return err
	}
	file := filepath.ToSlash(filepath.Join(c.dir, c.fresh("export")+".csv"))
	defer os.Remove(file)
	return c.run("COPY kinds TO '"+file+"' (FORMAT csv)", "SELECT count(*) FROM csv.`"+file+"`")
}

// cancel asks until the query ends, since a request that comes before the query has no effect.
func cancel(c *client) error {
	if c.random.IntN(2) == 0 {
		return wantState(c.run("BEGIN; SET LOCAL statement_timeout = 2; "+longQuery), "57014")
	}
	ended := make(chan error, 1)
	go func() { ended <- c.run(longQuery) }()
	for wait := time.Millisecond; ; wait = 20 * time.Millisecond {
		select {
		case err := <-ended:
			return wantState(err, "57014")
		case <-time.After(wait):
			_ = c.conn.CancelRequest(c.ctx) // it is tried again
		}
	}
}

func wantState(err error, state string) error {
	if testenv.StateOf(err) == state {
		return nil
	}
	return errors.Join(errors.New("the statement did not fail with "+state), err)
}

func mistake(c *client) error {
	mistakes := [][2]string{
		{"SELECT ((" + c.fresh("word"), "42601"},
		{"SELECT * FROM " + c.fresh("missing"), "42P01"},
		{"SELECT * FROM delta.`" + filepath.ToSlash(c.dir) + c.fresh("/missing") + "`", "42K03"},
		{"SELECT 1 / (id - 15000) FROM facts", "22012"},
		{"CREATE TABLE " + c.fresh("failed") + " AS SELECT 1 / (id - 15000) AS x FROM facts", "22012"},
	}
	m := mistakes[c.random.IntN(len(mistakes))]
	return wantState(c.run(m[0]), m[1])
}

func maintain(c *client) error {
	switch n := c.random.IntN(40); {
	case n == 0:
		return c.run("VACUUM " + []string{"events", "states", "checking", "savings"}[c.random.IntN(4)])
	case n < 10:
		return c.run("OPTIMIZE states")
	case n < 20:
		return c.run("OPTIMIZE events")
	}
	return c.run(fmt.Sprintf("DELETE FROM events WHERE client %% 4 = %d", c.random.IntN(4)))
}

func refresh(c *client) error { return c.run("REFRESH MATERIALIZED VIEW totals") }

func reconnect(c *client) error {
	c.close()
	return c.dial()
}

// vanish sends a query, waits for an answer to begin, and closes the socket without a word.
func (c *client) vanish(sql string, then ...pgproto3.FrontendMessage) error {
	socket, err := c.conn.Hijack()
	if err != nil {
		return err
	}
	socket.Frontend.Send(&pgproto3.Query{String: sql})
	if err = socket.Frontend.Flush(); err == nil {
		_, err = socket.Frontend.Receive()
	}
	for _, message := range then {
		socket.Frontend.Send(message)
	}
	return errors.Join(err, socket.Frontend.Flush(), socket.Conn.Close(), c.dial())
}

func dropInTransaction(c *client) error {
	if err := c.run("BEGIN", "CREATE TABLE "+c.fresh("abandoned")+" AS SELECT * FROM kinds", "DECLARE open CURSOR FOR "+wideQuery, "FETCH 1 FROM open"); err != nil {
		return err
	}
	return c.vanish(c.insertion())
}

func dropInResult(c *client) error { return c.vanish(wideQuery) }

func dropInCopy(c *client) error {
	return c.vanish("COPY events FROM STDIN", &pgproto3.CopyData{Data: []byte("1\t1\tlost\n2\t")})
}
