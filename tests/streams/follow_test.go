// Package streams tests, through the wire, the streams that need a broker, a second client or a damaged log.
package streams

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

type client struct {
	*testenv.Client
	dsn string
}

// start connects to a new server with one worker, so that a statement which kept it would stop all others.
func start(t *testing.T) client {
	dsn := sqllogic.Serve(t, engine.Config{Threads: 1})
	return client{testenv.Connect(t, dsn), dsn}
}

// follow starts a COPY on a connection of its own. Its lines end with its error.
func (c client) follow(sql string) (*testenv.Client, *bufio.Reader) {
	follower := testenv.Connect(c.T, c.dsn)
	lines, out := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, err := follower.Conn.CopyTo(c.T.Context(), out, sql)
		out.CloseWithError(err)
	}()
	c.T.Cleanup(func() { lines.Close(); <-done })
	return follower, bufio.NewReader(lines)
}

func wantLine(t *testing.T, lines *bufio.Reader, want string) {
	t.Helper()
	if line, err := lines.ReadString('\n'); err != nil && !strings.Contains(err.Error(), want) || err == nil && line != want+"\n" {
		t.Fatalf("got %q and the error %v, want %q", line, err, want)
	}
}

func TestCopyFollowsCommits(t *testing.T) {
	c, other := start(t), start(t)
	table := "delta.`" + filepath.ToSlash(t.TempDir()) + "`"
	c.Run("CREATE TABLE " + table + " AS SELECT 1 AS id")
	follower, lines := c.follow("COPY (SELECT id * 10 AS n FROM STREAM(" + table + ")) TO STDOUT (FORMAT csv, HEADER)")
	_, json := c.follow("COPY (SELECT * FROM STREAM " + table + ") TO STDOUT (FORMAT json)")
	_, all := c.follow("COPY (SELECT * FROM STREAM " + table + ") TO STDOUT")
	wantLine(t, all, "1")
	wantLine(t, lines, "n")
	wantLine(t, lines, "10")
	wantLine(t, json, `{"id":1}`)
	c.Run("INSERT INTO " + table + " VALUES (2)")
	wantLine(t, lines, "20")
	wantLine(t, all, "2")
	wantLine(t, json, `{"id":2}`)
	other.Run("OPTIMIZE "+table, "ALTER TABLE "+table+" ADD COLUMN more INT", "INSERT INTO "+table+" VALUES (3, 3)")
	wantLine(t, lines, "30")
	wantLine(t, json, `{"id":3,"more":3}`)
	wantLine(t, all, "DELTA_SCHEMA_CHANGED")
	testenv.Must(t, follower.Conn.CancelRequest(t.Context()))
	wantLine(t, lines, "57014")
	follower.Want("SELECT 1", "1")

	c.Fails("COPY (SELECT count(*) FROM STREAM "+table+") TO STDOUT", "STREAMING_OUTPUT_MODE")
	c.Fails("COPY (SELECT * FROM STREAM "+table+") TO STDOUT (FORMAT parquet)", "as Parquet")
	c.Fails("BEGIN; COPY (SELECT * FROM STREAM "+table+") TO STDOUT", "ACTIVE_TRANSACTION")
}

func TestCopyOfTemporaryViewAndRate(t *testing.T) {
	c := start(t)
	c.Run("CREATE TEMP VIEW ticks AS SELECT value FROM STREAM rate(rowsPerSecond => 100)", "SET statement_timeout = 300")
	var out strings.Builder
	_, err := c.Conn.CopyTo(t.Context(), &out, "COPY (SELECT * FROM ticks) TO STDOUT")
	if err == nil || !strings.Contains(err.Error(), "QUERY_TIMEOUT") || !strings.HasPrefix("0\n1\n2\n", out.String()[:min(out.Len(), 6)]) {
		t.Errorf("got %q and the error %v", out.String(), err)
	}
}

func TestCleanedLog(t *testing.T) {
	c, dir := start(t), t.TempDir()
	table := "delta.`" + filepath.ToSlash(dir) + "`"
	c.Run("CREATE TABLE "+table+" TBLPROPERTIES (delta.checkpointInterval = 2) AS SELECT 0 AS id", "CREATE STREAMING TABLE behind AS SELECT * FROM STREAM "+table,
		"INSERT INTO "+table+" VALUES (1)", "CREATE STREAMING TABLE in_time AS SELECT * FROM STREAM "+table, "INSERT INTO "+table+" VALUES (2)", "INSERT INTO "+table+" VALUES (3)")
	for version := range 2 {
		testenv.Must(t, os.Remove(filepath.Join(dir, "_delta_log", fmt.Sprintf("%020d.json", version))))
	}
	c.Fails("REFRESH STREAMING TABLE behind", "DELTA_MISSING_FILES_UNEXPECTED_VERSION")
	c.Run("REFRESH STREAMING TABLE in_time", "REFRESH STREAMING TABLE behind FULL")
	c.Want("SELECT (SELECT count(*) FROM in_time), (SELECT count(*) FROM behind)", "4 4")
}
