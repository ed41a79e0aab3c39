package pgwire

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func TestSeeingAndStoppingOtherConnections(t *testing.T) {
	s := startServer(t, Config{})
	c, other := s.connect(), s.connect()
	pid := other.key.ProcessID
	state := query(fmt.Sprint("SELECT state, query, xact_start IS NULL AS n FROM pg_stat_activity WHERE pid = ", pid))
	stop := func(how string) message {
		return query(fmt.Sprintf("SELECT pg_%s_backend(pid) AS x FROM pg_stat_activity WHERE pid <> pg_backend_pid()", how))
	}
	const shown, stopped = "columns state:25 query:25 n:16 | [%s] | SELECT 1 | ready I", "columns x:16 | [t] | SELECT 1 | ready I"

	other.exchange(fmt.Sprintf("columns x:23 | [%d] | SELECT 1 | ready I", pid), query("SELECT pg_backend_pid() AS x"))
	other.run("SELECT 'CREATE USER u PASSWORD ''hunter2'''")
	c.exchange(fmt.Sprintf(shown, "idle SELECT <hidden> t"), state)

	other.run("CREATE TABLE t (id INT)")
	other.exchange("BEGIN | INSERT 0 1 | ready T", query("BEGIN; INSERT INTO t VALUES (1)"))
	c.exchange(fmt.Sprintf(shown, "idle in transaction INSERT INTO t VALUES (1) f"), state)
	other.exchange("CopyInResponse", query("COPY t FROM STDIN"))
	c.exchange(fmt.Sprintf(shown, "active COPY t FROM STDIN f"), state)
	c.exchange(stopped, stop("cancel"))
	other.exchange("ERROR 57014 | ready E")

	c.exchange(stopped, stop("terminate"))
	other.exchange("FATAL 57P01 | closed")
	busy := s.connect()
	busy.send(query(slowQuery))
	s.awaitRunning(busy)
	c.run(fmt.Sprintf("SELECT pg_terminate_backend(%d)", busy.key.ProcessID))
	for answer := ""; answer != "FATAL 57P01"; {
		if answer, _ = busy.receive(); answer == "closed" || answer == "timeout" {
			t.Fatal("the busy client was not told why it was dropped")
		}
	}
	c.exchange("columns a:16 b:16 | [f ] | SELECT 1 | ready I", query("SELECT pg_cancel_backend(-1) AS a, pg_cancel_backend(NULL) AS b"))
}

func TestLostRaceComesBeforeTheLastTag(t *testing.T) {
	s := startServer(t, Config{})
	c := s.connect()
	c.run("CREATE TABLE t AS SELECT 1 AS id")
	c.exchange("ParseComplete | BindComplete | DELETE 1", parse("", "DELETE FROM t"), bind("", ""), execute("", 0), &pgproto3.Flush{})
	s.connect().run("UPDATE t SET id = 2")
	c.exchange("columns x:23 | [1] | ERROR 40001 | ready I", query("SELECT 1 AS x"))
}

func TestBatchIsOneCommitAndOneFile(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.run("CREATE TABLE t (id INT, note STRING)")
	c.exchange("ParseComplete | ready I", parse("s", "INSERT INTO t VALUES ($1, 'x')"), syncMessage)
	for i := range 1000 {
		c.exchange("BindComplete | INSERT 0 1", bind("", "s", fmt.Sprint(i)), execute("", 0), &pgproto3.Flush{})
	}
	c.exchange("ready I", syncMessage)
	c.exchange("columns n:20 v:20 f:20 | [499500 1 1] | SELECT 1 | ready I", query(`SELECT (SELECT sum(id) FROM t) AS n,
		(SELECT max(version) FROM (DESCRIBE HISTORY t)) AS v, (SELECT numFiles FROM (DESCRIBE DETAIL t)) AS f`))
}
