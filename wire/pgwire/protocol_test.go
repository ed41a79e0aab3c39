package pgwire

import (
	"bytes"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/engine"
)

func (c *client) wantCount(rows string) {
	c.t.Helper()
	c.exchange("columns n:20 | ["+rows+"] | SELECT 1 | ready I", query("SELECT count(*) AS n FROM t"))
}

func TestSimpleQuery(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.exchange("columns a:23 | [1] | SELECT 1 | columns b:25 | SELECT 0 | ready I", query("SELECT 1 a; SELECT 'x' b WHERE false"))
	c.exchange("EmptyQueryResponse | ready I", query(" ; -- nothing"))
	c.exchange("ERROR 42703 at 14 | ready I", query("SELECT 'é😀', nope"))
	c.exchange("ERROR 22021 | ready I", query("SELECT '\xff'"))
	c.exchange("WARNING 25P01 | COMMIT | ready I", query("COMMIT"))
	c.run("SET TIME ZONE 'Asia/Kolkata'")
	if got := c.settings["TimeZone"]; got != "Asia/Kolkata" {
		t.Errorf("the reported zone is %q", got)
	}
	c.exchange("columns t:1184 | [2024-01-01 05:30:00+05:30] | SELECT 1 | ready I", query("SELECT TIMESTAMP'2024-01-01 00:00:00Z' t"))
}

func TestQueryMessageIsOneTransaction(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.run("CREATE TABLE t (id INT)")
	c.exchange("INSERT 0 1 | ERROR 42P01 at 41 | ready I", query("INSERT INTO t VALUES (1); SELECT * FROM nope; SELECT 1"))
	c.wantCount("0")
	c.exchange("BEGIN | INSERT 0 2 | ready T", query("BEGIN; INSERT INTO t VALUES (1), (2)"))
	c.exchange("ERROR 26000 | ready E", bind("", "nope"), syncMessage)
	c.exchange("ERROR 25P02 | ready E", query("SELECT 1"))
	c.exchange("ROLLBACK | ready I", query("COMMIT"))
	c.wantCount("0")
}

func TestPreparedStatements(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.exchange("ParseComplete | params [21 20] | columns id:20 p:21",
		parse("s", "SELECT id, $1 AS p FROM range(5) WHERE id = $2", pgtype.Int2OID), describe('S', "s"), &pgproto3.Flush{})
	c.exchange("BindComplete | columns id:20 p:21 | [3 7] | SELECT 1 | ready I", bind("", "s", "7", "3"), describe('P', ""), execute("", 0), syncMessage)
	c.exchange("ERROR 42P05 | ready I", parse("s", "SELECT 1"), syncMessage)
	c.exchange("ERROR 08P01 | ready I", bind("", "s", "7"), syncMessage)
	c.exchange("ERROR 22P02 | ready I", bind("", "s", "7", "x"), execute("", 0), syncMessage)
	c.exchange("ERROR 08P01 | ready I", &pgproto3.Bind{PreparedStatement: "s", Parameters: make([][]byte, 2), ResultFormatCodes: []int16{0, 0, 0}}, syncMessage)
	c.exchange("CloseComplete | CloseComplete | ERROR 26000 | ready I",
		&pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Close{ObjectType: 'P', Name: "nope"}, describe('S', "s"), syncMessage)
	c.exchange("ParseComplete | BindComplete | NoData | EmptyQueryResponse | ready I", parse("", ""), bind("", ""), describe('P', ""), execute("", 0), syncMessage)
	c.exchange("ParseComplete | DEALLOCATE ALL | ready I | ERROR 26000 | ready I", parse("s", "SELECT 1"), query("DEALLOCATE ALL"), bind("", "s"), syncMessage)
}

func TestParametersKeepTheirOwnPrecisionAndKind(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.exchange("ParseComplete | BindComplete | [1.005 t] | SELECT 1 | ready I",
		parse("", "SELECT $1, 1.00 < $2", pgtype.NumericOID), bind("", "", "1.005", "1.001"), execute("", 0), syncMessage)
	c.exchange("ParseComplete | BindComplete | columns d:1082 | [2024-02-29] | SELECT 1 | ready I",
		parse("", "SELECT DATE'2024-01-31' + $1 AS d", pgtype.IntervalOID), bind("", "", "1 mon"), describe('P', ""), execute("", 0), syncMessage)
}

func TestChangedColumnsAreRefused(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.run("CREATE TABLE t AS SELECT 1 AS a")
	c.exchange("ParseComplete | ready I", parse("s", "SELECT * FROM t"), syncMessage)
	c.run("CREATE OR REPLACE TABLE t AS SELECT 'x' AS a")
	c.exchange("BindComplete | ERROR 0A000 | ready I", bind("", "s"), execute("", 0), syncMessage)
}

func TestBatchCommitsOnceAtSync(t *testing.T) {
	s := startServer(t, Config{})
	c, other := s.connect(), s.connect()
	c.run("CREATE TABLE t (id INT)")
	c.exchange("ParseComplete | BindComplete | INSERT 0 1 | BindComplete | INSERT 0 1",
		parse("s", "INSERT INTO t VALUES ($1)"), bind("", "s", "1"), execute("", 0), bind("", "s", "2"), execute("", 0), &pgproto3.Flush{})
	other.wantCount("0")
	c.exchange("ready I", syncMessage)
	other.wantCount("2")
	other.exchange("columns v:20 | [1] | SELECT 1 | ready I", query("SELECT max(version) v FROM (DESCRIBE HISTORY t)"))

	// An error undoes its batch and skips the rest of it, but not the next batch.
	c.exchange("BindComplete | INSERT 0 1 | ERROR 22P02 | ready I | BindComplete | INSERT 0 1 | ready I",
		bind("", "s", "3"), execute("", 0), bind("", "s", "x"), execute("", 0), query("SELECT 1"), syncMessage,
		bind("", "s", "4"), execute("", 0), syncMessage)
	other.wantCount("3")
	c.exchange("BindComplete | INSERT 0 1 | ERROR 55000 | ready I", bind("", "s", "5"), execute("", 0), execute("", 0), syncMessage)
	other.wantCount("3")
}

func TestSuspendedPortals(t *testing.T) {
	c := startServer(t, Config{}).connect()
	c.run("BEGIN")
	c.exchange("ParseComplete | BindComplete | BindComplete | [0] | [1] | PortalSuspended | [0] | PortalSuspended | ready T",
		parse("s", "SELECT id FROM range(5) ORDER BY id"), bind("a", "s"), bind("b", "s"), execute("a", 2), execute("b", 1), syncMessage)
	c.exchange("columns x:23 | [9] | SELECT 1 | ready T", query("SELECT 9 x"))
	c.exchange("[2] | [3] | PortalSuspended | [4] | SELECT 1 | SELECT 0 | ready T", execute("a", 2), execute("a", 2), execute("a", 2), syncMessage)
	c.exchange("COMMIT | BEGIN | ready T", query("COMMIT; BEGIN"))
	c.exchange("ERROR 34000 | ready E", execute("b", 1), syncMessage)
	c.run("ROLLBACK; BEGIN")
	c.exchange("BindComplete | [0] | PortalSuspended | ERROR 42P03 | ready E", bind("a", "s"), execute("a", 1), bind("a", "s"), syncMessage)
	c.exchange("ERROR 25P02 | ready E", execute("a", 1), syncMessage)
	c.run("ROLLBACK")

	// Outside BEGIN, Sync ends a portal, however many rows it has left.
	c.exchange("ParseComplete | BindComplete | [1] | PortalSuspended | ready I | ERROR 34000 | ready I",
		parse("", "SELECT 1 FROM range(9000000000000000)"), bind("a", ""), execute("a", 1), syncMessage, execute("a", 1), syncMessage)
}

func TestPanicFailsOnlyItsStep(t *testing.T) {
	s := startServer(t, Config{})
	socket, _ := net.Pipe()
	c := newConn(s.Server, socket, 1)
	session, err := s.engine.Connect(t.Context(), engine.ConnOptions{User: "ann"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	var sent bytes.Buffer
	c.session, c.out.socket = session, &sent
	if c.attempt("", func() error { panic("boom") }) || !c.attempt("", func() error { return c.query("SELECT 1") }) {
		t.Error("want a failure and then a success")
	}
	if msg, err := pgproto3.NewFrontend(&sent, nil).Receive(); err != nil || summarize(msg) != "ERROR XX000" {
		t.Errorf("got %+v, %v", msg, err)
	}
}
