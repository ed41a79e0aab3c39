package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Engine {
	e, err := Open(Config{DataDir: dir})
	check(t, err)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

type client struct {
	*Conn
	t       *testing.T
	notices []string
}

func connect(t *testing.T, e *Engine) *client {
	c := &client{t: t}
	var err error
	c.Conn, err = e.Connect(t.Context(), ConnOptions{User: "ann", Notice: func(n Notice) { c.notices = append(c.notices, n.Message) }})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// read returns a result's values, followed by its tag.
func (c *client) read(r *Result) (string, error) {
	var out []byte
	for {
		b, err := r.Next()
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			return string(out) + r.Tag(), nil
		}
		if err != nil {
			return "", err
		}
		for row := range b.Len {
			for _, col := range b.Cols {
				out = append(function.AppendText(out, col, row, c.Zone()), ' ')
			}
		}
	}
}

func (c *client) try(sql string) (last string, err error) {
	err = c.Query(c.t.Context(), sql, func(r *Result) (err error) {
		last, err = c.read(r)
		return err
	})
	return last, err
}

func (c *client) want(sql, want string) {
	c.t.Helper()
	if got, err := c.try(sql); err != nil || got != want {
		c.t.Fatalf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

// fails returns the position of the error.
func (c *client) fails(sql string, state sqlerr.State) int {
	c.t.Helper()
	_, err := c.try(sql)
	if err == nil || sqlerr.From(err).State != state {
		c.t.Fatalf("%s: got %v, want SQLSTATE %s", sql, err, state)
	}
	return sqlerr.From(err).Pos
}

func TestDataDirectoryCanBeReopenedElsewhere(t *testing.T) {
	dir := t.TempDir()
	e := open(t, dir+"/before")
	connect(t, e).want("CREATE TABLE t AS SELECT id FROM range(4); CREATE VIEW v AS SELECT sum(id) AS n FROM t", "CREATE VIEW")
	check(t, e.Close())
	check(t, os.Rename(dir+"/before", dir+"/after"))
	c := connect(t, open(t, dir+"/after"))
	c.want("SELECT n FROM v", "6 SELECT 1")
	c.fails(fmt.Sprintf("CREATE TABLE inside (id INT) LOCATION '%s/after/tables/inside'", dir), "42K05")
}

func TestBatchBeforeSyncIsOneCommit(t *testing.T) {
	e := open(t, t.TempDir())
	c, other := connect(t, e), connect(t, e)
	c.want("CREATE TABLE t (id BIGINT, name STRING)", "CREATE TABLE")
	s, err := c.Prepare(t.Context(), "INSERT INTO t VALUES ($1, $2)", nil)
	check(t, err)
	if got := fmt.Sprint(s.ParamTypes, s.Fields == nil); got != "[bigint string] true" {
		t.Fatal(got)
	}
	for i := range int64(5) {
		r, err := c.Execute(t.Context(), s, []*vector.Vector{vector.Of(types.BigInt, i), vector.OfStrings(types.String, "x")}, false)
		if err != nil || r.Tag() != "INSERT 0 1" {
			t.Fatal(r, err)
		}
	}
	other.want("SELECT count(*) FROM t", "0 SELECT 1")
	check(t, c.Sync(t.Context()))
	other.want("SELECT sum(id), (SELECT max(version) FROM (DESCRIBE HISTORY t)) FROM t", "10 1 SELECT 1")
}

func TestLostRacesAreRunAgain(t *testing.T) {
	e := open(t, t.TempDir())
	var group sync.WaitGroup
	for range 4 {
		c := connect(t, e)
		group.Go(func() {
			for _, sql := range append([]string{"CREATE TABLE IF NOT EXISTS t AS SELECT 0 AS n"}, slices.Repeat([]string{"INSERT OVERWRITE t SELECT n + 1 FROM t"}, 5)...) {
				if _, err := c.try(sql); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	connect(t, e).want("SELECT n FROM t", "20 SELECT 1")
}

func TestConflictEndsAnExplicitTransaction(t *testing.T) {
	e := open(t, t.TempDir())
	c, other := connect(t, e), connect(t, e)
	c.want("CREATE TABLE t AS SELECT 0 AS n", "SELECT 1")
	c.want("BEGIN; INSERT OVERWRITE t VALUES (1)", "INSERT 0 1")
	other.want("INSERT OVERWRITE t VALUES (2)", "INSERT 0 1")
	c.fails("COMMIT", sqlerr.SerializationFailure)
	c.want("SELECT n FROM t", "2 SELECT 1")

	c.fails("BEGIN; SELECT nope", sqlerr.UndefinedColumn)
	if c.Status() != Failed {
		t.Fatalf("status %c", c.Status())
	}
	c.want("COMMIT", "ROLLBACK")
}

func TestClosingAConnectionDeletesStagedFiles(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	c := connect(t, open(t, t.TempDir()))
	c.want(fmt.Sprintf("CREATE TABLE t (id INT) LOCATION '%s'", dir), "CREATE TABLE")
	c.want("BEGIN; INSERT INTO t SELECT id FROM range(1000000)", "INSERT 0 1000000")
	staged, _ := filepath.Glob(dir + "/*.parquet")
	c.Close()
	if left, _ := filepath.Glob(dir + "/*.parquet"); len(staged) == 0 || len(left) != 0 {
		t.Fatalf("staged %v, left %v", staged, left)
	}
}

func TestRollbackDoesNotTruncateAnOpenResult(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	s, err := c.Prepare(t.Context(), "SELECT * FROM range(100000)", nil)
	check(t, err)
	r, err := c.Execute(t.Context(), s, nil, false)
	check(t, err)
	c.Fail()
	if _, err := c.read(r); !sqlerr.HasClass(err, "RESULT_CLOSED") {
		t.Fatal(err)
	}
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.onNotice = func(Notice) { panic("bug") }
	c.fails("DROP TABLE IF EXISTS missing", sqlerr.InternalError)
	c.want("SELECT 1", "1 SELECT 1")
}

func TestCancel(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := c.Query(ctx, "CREATE TABLE t AS SELECT * FROM range(1000000000000)", func(*Result) error { return nil })
	if err == nil || sqlerr.From(err).State != sqlerr.QueryCanceled {
		t.Fatal(err)
	}
	c.want("SHOW TABLES", "SELECT 0")
}

func TestPositionsCountFromTheStartOfTheText(t *testing.T) {
	const text = "SELECT 1; /* ; */ SELECT * FROM missing"
	if pos := connect(t, open(t, t.TempDir())).fails(text, sqlerr.UndefinedTable); pos != strings.Index(text, "missing")+1 {
		t.Fatalf("position %d", pos)
	}
}

func TestParquetPathOfADeltaTableGetsANotice(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE TABLE delta.`"+dir+"` AS SELECT 1 AS id", "SELECT 1")
	c.want("SELECT id FROM parquet.`"+dir+"`", "1 SELECT 1")
	if len(c.notices) != 1 || !strings.Contains(c.notices[0], "is a Delta table") {
		t.Fatal(c.notices)
	}
}

func TestStartUpSettings(t *testing.T) {
	e := open(t, t.TempDir())
	conn, err := e.Connect(t.Context(), ConnOptions{User: "ann", Database: "ann", Settings: map[string]string{"timezone": "Asia/Tokyo", "client_encoding": "'utf-8'"}})
	check(t, err)
	c := &client{Conn: conn, t: t}
	if got := c.ChangedSettings(); !slices.Contains(got, Setting{"TimeZone", "Asia/Tokyo"}) || !slices.Contains(got, Setting{"server_version", "15.0"}) {
		t.Fatal(got)
	}
	c.want("SET TIME ZONE 'UTC'; SET dialect = spark; RESET timezone", "RESET")
	if got := c.ChangedSettings(); !slices.Equal(got, []Setting{{"standard_conforming_strings", "off"}}) {
		t.Fatal(got)
	}
	if _, err := e.Connect(t.Context(), ConnOptions{Database: "missing"}); err == nil || sqlerr.From(err).State != sqlerr.InvalidCatalogName {
		t.Fatal(err)
	}
}
