package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

func serve(t *testing.T, memoryLimit int64) (dsn string) {
	return sqllogic.Serve(t, engine.Config{MemoryLimit: memoryLimit, Threads: 2})
}

func connect(t *testing.T, memoryLimit int64) *pgconn.PgConn {
	return testenv.Connect(t, serve(t, memoryLimit)).Conn
}

// answer is the last row of a statement's result, or its SQLSTATE.
func answer(conn *pgconn.PgConn, text string) string {
	result, err := testenv.LastResult(conn, text)
	if err != nil {
		return cmp.Or(testenv.StateOf(err), err.Error())
	}
	return testenv.JoinRows(result.Rows[max(len(result.Rows)-1, 0):])
}

func TestAllocationsGrowInProportion(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			allocations := func(n int) uint64 {
				conn := connect(t, 0)
				text, err := prepare(t.Context(), conn, s.write(n))
				var before, after runtime.MemStats
				if runtime.ReadMemStats(&before); err == nil {
					err = run(t.Context(), conn, text)
				}
				if runtime.ReadMemStats(&after); err != nil {
					t.Fatal(err)
				}
				return after.Mallocs - before.Mallocs
			}
			const n = 64 // the most tables that are ordered together, which is not linear
			if small, large := allocations(n), allocations(4*n); large > 7*small {
				t.Errorf("%d allocations at size %d, and %d at four times that", small, n, large)
			}
		})
	}
}

// With this limit a batch of the values below does not fit, and a few rows do.
const littleMemory = 64 << 20

func TestLargeValuesAreComputedAFewRowsAtATime(t *testing.T) {
	conn := connect(t, littleMemory)
	const long = "repeat('x', 100000 + id)"
	for text, want := range map[string]string{
		"SELECT sum(length(" + long + ")) FROM range(500)":                                                                                 "50124750",
		"SELECT id, length(" + long + ") FROM range(500)":                                                                                  "499 100499",
		"SELECT length(max(" + long + ")), count(*) FROM range(500)":                                                                       "100499 500",
		"SELECT count(*), sum(id) FROM range(500) WHERE id > 9 AND length(" + long + ") % 2 = 1":                                           "245 62475",
		"SELECT sum(id) FILTER (WHERE length(" + long + ") < 100010), count(*) FROM range(500)":                                            "45 500",
		"SELECT count(*) FROM range(500) a JOIN range(2) b ON length(repeat('x', 100000 + a.id)) % 2 <= b.id":                              "750",
		"SELECT count(*) FROM (SELECT rand() AS r, length(repeat('x', 100000 + id)) + r AS s FROM range(500)) WHERE abs(s % 1 - r) < 1e-6": "500",
		"SELECT aggregate(transform(sequence(0, 499), id -> length(" + long + ")), 0, (a, n) -> a + n)":                                    "50124750",
		"SELECT count(*), max(x) FROM (SELECT explode(sequence(0L, 20000 + id)) AS x FROM range(200))":                                     "4020100 20199",
		"SELECT sum(length(" + long + ")) OVER (ORDER BY id) FROM range(500) ORDER BY id":                                                  "50124750",
		"SELECT sum(array_position(sequence(1, 20000), id)) FROM range(300)":                                                               "44850",
		"SELECT sum(p) FROM (SELECT percentile(id, 1) OVER (ORDER BY id ROWS 999 PRECEDING) AS p FROM range(1500))":                        "1124250",
		"SELECT length(repeat('x', 10000000 + id)) FROM range(3)":                                                                          "10000002",

		"SELECT length(repeat('x', 100000000))":                                "53200",
		"SELECT size(sequence(1, 40000000))":                                   "53200",
		"SELECT length(aggregate(sequence(1, 60), 'x', (s, i) -> s || s))":     "53200",
		"SELECT size(collect_list(repeat('x', 1000000))) FROM range(2000)":     "53200",
		"SELECT json_array_length('[' || repeat('1,', 2000000) || '1]')":       "53200",
		"SELECT listagg('x', repeat('y', 1000000)) FROM range(2000)":           "54000",
		"SELECT repeat('x', 2000000000)":                                       "54000",
		"SELECT sequence(1, 2000000000)":                                       "54000",
		"SELECT 'x' LIKE repeat('%a', 2000000)":                                "54000",
		"SELECT length('" + strings.Repeat("x", 20<<20) + "')":                 "53200",
		"SELECT 1 IN (" + list(400_000, "1", ",") + ")":                        "53200",
		"SELECT count(*) FROM VALUES " + list(20, "(space(5000000 + #))", ","): "53200",
	} {
		if got := answer(conn, text); got != want {
			t.Errorf("%.120s: got %s, want %s", text, got, want)
		}
	}
}

func TestLongAndDoublingStatements(t *testing.T) {
	conn := connect(t, 256<<20)
	doubled := nested(60, "nullif(", "id", ", 1)")
	for text, want := range map[string]string{
		"SELECT " + list(5000, "id", " + ") + " FROM range(3)":                                                           "10000",
		"SELECT length(id || " + list(25_000, "id", " || ") + ") FROM range(3)":                                          "25001",
		"SELECT size(" + list(40, "array(id)", " || ") + ") FROM range(3)":                                               "40",
		"SELECT count(*) FROM (" + list(100, "SELECT # % 7", " UNION ") + " UNION ALL SELECT 1)":                         "8",
		"SELECT " + doubled + " FROM range(3) GROUP BY " + doubled + " ORDER BY 1":                                       "2",
		"SELECT max(id) FROM (" + nested(300, "SELECT id + 1 AS id FROM (", "FROM range(400)", ") WHERE id < 350") + ")": "350",

		"SELECT " + nested(200_000, "(", "1", ")"):                                                                                            "54001",
		"SELECT " + list(25_000, "id", " + ") + " FROM range(1)":                                                                              "54001",
		"SELECT id a0, " + list(12_000, "-a@ + 1 a#", ", ") + " FROM range(1)":                                                                "54001",
		"SELECT id > 0 a0, " + list(60, "(a@ AND id > 1) OR (a@ AND id > 2) a#", ", ") + " FROM range(1)":                                     "54001",
		"SELECT id a0, " + list(60, "struct(a@, a@) a#", ", ") + " FROM range(1)":                                                             "54001",
		"WITH c0 AS (SELECT 1), " + list(5000, "c# AS (FROM c@)", ", ") + " SELECT 1":                                                         "54001",
		list(5000, "SELECT 1", " INTERSECT "):                                                                                                 "54001",
		"WITH c0 AS (SELECT 1), " + list(60, "c# AS (SELECT *, * FROM c@)", ", ") + " SELECT 1":                                               "54011",
		"CREATE TABLE w (" + list(32_768, "c# INT", ", ") + ")":                                                                               "54011",
		"SELECT (WITH c0 AS (SELECT id a), " + list(60, "c# AS (FROM c@ UNION ALL FROM c@)", ", ") + " SELECT max(a) FROM c60) FROM range(1)": "53200",
		"BEGIN;" + list(100_001, "SAVEPOINT s", ";") + "; COMMIT":                                                                             "54000",
	} {
		if got := answer(conn, text); got != want {
			t.Errorf("%.120s: got %s, want %s", text, got, want)
		}
		answer(conn, "ROLLBACK")
	}
}

func TestPreparedStatementsAreLimited(t *testing.T) {
	conn := connect(t, littleMemory)
	fill := func(text string) (n int, err error) {
		for ; err == nil; n++ {
			_, err = conn.Prepare(t.Context(), fmt.Sprint("s", n), text, nil)
		}
		answer(conn, "DEALLOCATE ALL")
		return n, err
	}
	for range 2 {
		if n, err := fill("SELECT 1 -- " + strings.Repeat("x", 200_000)); testenv.StateOf(err) != "53200" || n < 10 {
			t.Errorf("long statement %d: %v", n, err)
		}
	}
	if n, err := fill(""); testenv.StateOf(err) != "54000" || n != 10_001 {
		t.Errorf("statement %d: %v", n, err)
	}
}

func TestCancelEndsEndlessStatements(t *testing.T) {
	for _, c := range endlessStatements {
		if c.costly {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			conn := connect(t, 0)
			go keepCanceling(t.Context(), conn, 50*time.Millisecond)
			if err := run(t.Context(), conn, c.write()[0]); testenv.StateOf(err) != "57014" {
				t.Errorf("ended with %v", err)
			}
		})
	}
}

func TestTimeoutAndDisconnectEndASlowKernel(t *testing.T) {
	const slow = "SELECT levenshtein(repeat('a', 1000000), repeat('b', 1000000))"
	dsn := serve(t, 0)
	watcher, leaver := testenv.Connect(t, dsn).Conn, testenv.Connect(t, dsn).Conn
	if got := answer(leaver, "SET statement_timeout = 20; "+slow); got != "57014" {
		t.Errorf("with a timeout: %s", got)
	}
	answer(leaver, "RESET statement_timeout")
	leaver.Exec(context.WithoutCancel(t.Context()), slow)
	await := func(running string) {
		for answer(watcher, "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT leven%'") != running {
			time.Sleep(10 * time.Millisecond)
		}
	}
	await("1")
	_ = leaver.Conn().Close()
	await("0")
}
