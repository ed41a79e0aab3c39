// Package memory checks that statements larger than the memory limit give the right answers within it.
package memory

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

var (
	rows     = flag.Int("rows", 1_000_000, "rows in the large table; a multiple of 10,000")
	limitMiB = flag.Int("limit", 256, "the server's memory limit, in MiB")
)

// allowedPeak is the most that may be resident, as a multiple of the limit.
const allowedPeak = 1.25

// A step's SQL and answer may hold N for the number of rows. The answer is a query too.
type step struct{ name, sql, want string }

// In t, k is distinct, s is one value in half of the rows and k in the others, and c is one value in all.
const table = `SELECT id, md5(CAST(id AS STRING)) AS k, if(id % 2 = 0, md5('hot'), md5(CAST(id AS STRING))) AS s, md5('hot') AS c FROM range(N)`

const allIDs = `SELECT N, N * (N - 1) DIV 2`

var queries = []step{
	{"join", `SELECT count(*), sum(b.id) FROM t a JOIN t b ON a.k = b.k`, allIDs},
	{"skewed join", `SELECT count(*), sum(a.id + b.id) FROM t a JOIN (SELECT id, if(id = 0, c, k) AS k FROM t) b ON a.s = b.k`,
		`SELECT N, N * (N - 1) DIV 2 + N * N DIV 4`},
	{"full join", `SELECT count(*), count(a.id), count(b.id) FROM t a FULL JOIN t b ON a.k = b.s`, `SELECT N + N DIV 2, N, N`},
	{"anti join", `SELECT count(*) FROM t WHERE k NOT IN (SELECT s FROM t)`, `SELECT N DIV 2`},
	{"aggregate", `SELECT count(*), sum(m) FROM (SELECT k, max(id) AS m, min(s) AS s FROM t GROUP BY k) WHERE s > ''`, allIDs},
	{"skewed aggregate", `SELECT count(*), max(n) FROM (SELECT s, count(*) AS n FROM t GROUP BY s)`, `SELECT N DIV 2 + 1, N DIV 2`},
	{"distinct", `SELECT count(*) FROM (SELECT DISTINCT k, s FROM t)`, `SELECT N`},
	{"distinct in one group", `SELECT count(DISTINCT k), count(DISTINCT s) FROM t GROUP BY c`, `SELECT N, N DIV 2 + 1`},
	{"median of one group", `SELECT CAST(2 * median(id) AS BIGINT) FROM t`, `SELECT N - 1`},
	{"except", `SELECT count(*) FROM (SELECT k FROM t EXCEPT SELECT s FROM t)`, `SELECT N DIV 2`},
	{"deep offset", `SELECT id FROM t ORDER BY c, s = c, id LIMIT 1 OFFSET N DIV 2 + 5`, `SELECT 10`},
	{"window", `SELECT count(*), sum(m) FROM (SELECT max(id) OVER (PARTITION BY k) AS m FROM t)`, allIDs},
	{"skewed window", `SELECT max(r), max(n), max(total) FROM (SELECT row_number() OVER w AS r, count(*) OVER (PARTITION BY s) AS n,
		sum(id) OVER w AS total FROM t WINDOW w AS (PARTITION BY s ORDER BY k))`, `SELECT N DIV 2, N DIV 2, N * (N - 2) DIV 4`},
	{"window of one partition", `SELECT count_if(before < k), max(r), max(n) FROM (SELECT k, lag(k) OVER w AS before, rank() OVER w AS r,
		count(*) OVER (ORDER BY k ROWS BETWEEN 5 PRECEDING AND UNBOUNDED FOLLOWING) AS n FROM t WINDOW w AS (ORDER BY k))`, `SELECT N - 1, N, N`},
	{"shared subquery", `WITH x AS (SELECT upper(k) AS k, id, rand() AS r FROM t) SELECT (SELECT count(k) FROM x), (SELECT sum(id) FROM x)`, allIDs},
}

var writes = []step{
	{"thousands of partitions", `CREATE TABLE parts PARTITIONED BY (p) AS SELECT id, k, CAST(id % (N DIV 4000) AS INT) AS p FROM t;
		SELECT count(*), sum(id) FROM parts`, allIDs},
	{"merge", `MERGE INTO t USING (SELECT id + N DIV 2 AS id, md5(CAST(id + N DIV 2 AS STRING)) AS k FROM range(N)) AS u ON t.k = u.k
		WHEN MATCHED THEN UPDATE SET c = u.k WHEN NOT MATCHED THEN INSERT (id, k, s, c) VALUES (u.id, u.k, u.k, u.k);
		SELECT count(*), count_if(c = k) FROM t`, `SELECT N + N DIV 2, N`},
	{"skewed merge", `MERGE INTO t USING (SELECT if(id = 0, md5('hot'), md5(CAST(id AS STRING))) AS s FROM range(N)) AS u ON t.s = u.s
		WHEN MATCHED THEN UPDATE SET c = '' WHEN NOT MATCHED BY SOURCE THEN DELETE;
		SELECT count(*), sum(id) FROM t WHERE c = ''`, allIDs},
	{"update", `UPDATE t SET c = s WHERE k IN (SELECT s FROM t); SELECT count(*) FROM t WHERE c = k`, `SELECT N DIV 2`},
	{"optimize", `OPTIMIZE t; SELECT count(*), sum(id) FROM t`, allIDs},
	{"z-order", `OPTIMIZE t ZORDER BY (k, id); SELECT count(*), sum(id) FROM t`, allIDs},
}

func TestPeakStaysWithinTheLimit(t *testing.T) {
	if runtime.GOOS != "linux" || testenv.Race() {
		t.Skip("needs Linux's count of resident memory, without the race detector's")
	}
	s := server{testenv.StartServer(t, testenv.BuildServer(t), "--threads", "2", "--memory-limit", fmt.Sprint(*limitMiB, "MiB"))}
	s.check(t, step{"create", "CREATE TABLE t AS " + table + "; SELECT count(*), sum(id) FROM t", allIDs})
	for _, q := range queries {
		s.measure(t, q.name, func(t *testing.T) { s.check(t, q) })
	}
	s.measure(t, "sort", func(t *testing.T) { s.checkSorted(t, "SELECT k, id, s FROM t ORDER BY k") })
	s.measure(t, "skewed sort", func(t *testing.T) { s.checkSorted(t, "SELECT s, id, k FROM t ORDER BY s") })
	s.measure(t, "twelve at once", func(t *testing.T) {
		var clients sync.WaitGroup
		for _, q := range queries[:12] {
			clients.Go(func() { s.check(t, q) })
		}
		clients.Wait()
	})
	s.measure(t, "clients that don't read", func(t *testing.T) {
		for range *limitMiB / 12 {
			result := s.connect(t).ExecParams(t.Context(), "SELECT * FROM t", nil, nil, nil, nil)
			if !result.NextRow() {
				t.Fatal(result.Close())
			}
		}
		s.check(t, queries[4])
	})
	s.measure(t, "what can't spill", func(t *testing.T) {
		_, err := s.connect(t).Exec(t.Context(), "SELECT size(collect_list(k || s || c || k || s || c)) FROM t").ReadAll()
		if err == nil || !strings.Contains(err.Error(), "UNABLE_TO_ACQUIRE_MEMORY") {
			t.Errorf("got %v", err)
		}
	})
	for _, w := range writes {
		s.measure(t, w.name, func(t *testing.T) { s.check(t, w) })
	}
}

type server struct{ *testenv.Server }

func (s server) connect(t *testing.T) *pgconn.PgConn { return testenv.Connect(t, s.DSN).Conn }

var rowCount = regexp.MustCompile(`\bN\b`)

// check runs statements one by one, and compares the last one's rows.
func (s server) check(t *testing.T, step step) {
	conn := s.connect(t)
	answer := func(script string) (last string) {
		for sql := range strings.SplitSeq(rowCount.ReplaceAllString(script, fmt.Sprint(*rows, "L")), ";") {
			result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read()
			if last = testenv.JoinRows(result.Rows); result.Err != nil {
				t.Errorf("%s: %v", step.name, result.Err)
			}
		}
		return last
	}
	if got, want := answer(step.sql), answer(step.want); got != want {
		t.Errorf("%s gave %s, not %s", step.name, got, want)
	}
}

func (s server) checkSorted(t *testing.T, sql string) {
	result := s.connect(t).ExecParams(t.Context(), sql, nil, nil, nil, nil)
	var previous []byte
	count, sum := 0, 0
	for ; result.NextRow(); count++ {
		values := result.Values()
		if string(values[0]) < string(previous) {
			t.Fatalf("%s came after %s", values[0], previous)
		}
		id, _ := strconv.Atoi(string(values[1]))
		previous, sum = append(previous[:0], values[0]...), sum+id
	}
	if _, err := result.Close(); err != nil || count != *rows || sum != count*(count-1)/2 {
		t.Errorf("%d rows whose ids sum to %d: %v", count, sum, err)
	}
}

// measure checks the server's peak resident size since the previous step, and logs it.
func (s server) measure(t *testing.T, name string, run func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		start := time.Now()
		run(t)
		peak := s.PeakMiB()
		if peak == 0 {
			t.Skip("the system does not tell the peak")
		}
		if t.Logf("%.1f s, peak %d MiB", time.Since(start).Seconds(), peak); float64(peak) > allowedPeak*float64(*limitMiB) {
			t.Errorf("the limit is %d MiB", *limitMiB)
		}
		// This begins a new peak. Where it is refused, later steps report the highest so far.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", s.PID), []byte("5"), 0)
	})
}
