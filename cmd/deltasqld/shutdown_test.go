//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

const neverEnds = "SELECT max(id % 7) AS n FROM range(9000000000000000)"

// background runs a statement, and gives its outcome to the function that it returns.
func background(run func() error) (outcome func() error) {
	done := make(chan error, 1)
	go func() { done <- run() }()
	return func() error { return <-done }
}

func (p *process) terminate(t *testing.T) {
	t.Helper()
	if err := p.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
}

func (p *process) wantCleanExit(t *testing.T) {
	t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = p.Kill() }).Stop()
	if err := p.wait(); err != nil {
		t.Fatalf("the server ended with %v", err)
	}
}

func wantShutdown(t *testing.T, who string, err error) {
	t.Helper()
	if testenv.StateOf(err) != "57P01" {
		t.Errorf("%s got %v, want 57P01", who, err)
	}
}

func (c client) farewell() error {
	_, err := c.ReceiveMessage(c.T.Context())
	return err
}

func TestSignalLetsWorkFinish(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv("DELTASQL_SHUTDOWN_TIMEOUT", "1h")
	server := spawnServer(t)
	idle, open, loading, following := server.connect(t), server.connect(t), server.connect(t), server.connect(t)
	idle.Run("CREATE TABLE t (id INT)")
	open.Run("BEGIN; INSERT INTO t VALUES (1)")
	rows, feed := io.Pipe()
	loaded := background(func() error {
		_, err := loading.CopyFrom(context.Background(), rows, "COPY t FROM STDIN")
		return err
	})
	followed := background(func() error {
		_, err := following.CopyTo(context.Background(), io.Discard, "COPY (SELECT * FROM STREAM(t)) TO STDOUT")
		return err
	})
	idle.await("SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'COPY%'", "2")

	server.terminate(t)
	wantShutdown(t, "an idle client", idle.farewell())
	wantShutdown(t, "a follower", followed())
	for end := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		late, err := net.Dial("tcp", server.address)
		if err != nil {
			break
		}
		if _ = late.Close(); time.Now().After(end) {
			t.Fatal("the server still listens")
		}
	}
	open.Run("INSERT INTO t VALUES (2)")
	open.Run("COMMIT")
	wantShutdown(t, "a client that has committed", open.farewell())
	_, _ = io.Copy(feed, strings.NewReader("4\n"))
	_ = feed.Close()
	if err := loaded(); err != nil {
		t.Error(err)
	}
	server.wantCleanExit(t)
	wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "SELECT sum(id) AS n FROM t"), "n\n7\n")
}

// slowView is quick to refresh while t is empty, and then takes long enough for a signal to come first.
const slowView = "CREATE MATERIALIZED VIEW v %s AS SELECT count_if(hash(r.id + t.id) IS NOT NULL) AS n FROM t, range(10000000) r"

func TestSignalLetsRefreshesFinish(t *testing.T) {
	for schedule, start := range map[string]string{"TRIGGER ON UPDATE": "SELECT 1", "": "REFRESH MATERIALIZED VIEW v ASYNC"} {
		inEmptyDirectory(t)
		server := spawnServer(t)
		c := server.connect(t)
		c.Run("CREATE TABLE t (id INT)")
		c.Run(fmt.Sprintf(slowView, schedule))
		if schedule != "" {
			c.await("SELECT count_if(last_run IS NOT NULL AND state <> 'RUNNING') FROM (SHOW SCHEDULES)", "1")
		}
		c.Run("INSERT INTO t VALUES (1)")
		if c.Run(start); schedule != "" {
			c.await("SELECT (SELECT count_if(state = 'RUNNING') FROM (SHOW SCHEDULES)) + (SELECT n FROM v) > 0", "t")
		}
		server.terminate(t)
		server.wantCleanExit(t)
		wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "TABLE v"), "n\n10000000\n")
	}
}

func TestTimeoutOrSecondSignalCancelsTheRest(t *testing.T) {
	for _, timeout := range []string{"100ms", "1h"} {
		inEmptyDirectory(t)
		t.Setenv("DELTASQL_SHUTDOWN_TIMEOUT", timeout)
		server := spawnServer(t)
		idle, open, busy := server.connect(t), server.connect(t), server.connect(t)
		idle.Run("CREATE TABLE t (id INT); CREATE TABLE u (id INT)")
		idle.Run("CREATE MATERIALIZED VIEW v TRIGGER ON UPDATE AS SELECT max(r.id) AS n FROM u, range(9000000000000000) r WHERE r.id % 7 = u.id AND (SELECT count(*) FROM u) > 0")
		idle.Run("INSERT INTO u VALUES (1)")
		idle.Run("REFRESH MATERIALIZED VIEW v ASYNC")
		open.Run("BEGIN; INSERT INTO t VALUES (1)")
		ran := background(func() error {
			_, err := busy.Try("INSERT INTO t " + neverEnds)
			return err
		})
		idle.await("SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'INSERT%'", "1")

		server.terminate(t)
		if wantShutdown(t, "an idle client", idle.farewell()); timeout == "1h" {
			server.terminate(t)
		}
		wantShutdown(t, "a transaction", open.farewell())
		wantShutdown(t, "a statement", ran())
		server.wantCleanExit(t)
		wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "SELECT count(*) AS n FROM t"), "n\n0\n")
	}
}
