package memory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

// sample has partitions of one row and of hundreds, long runs of peers and of NULLs, and nested values.
const sample = `CREATE TEMP VIEW r AS SELECT id, CASE WHEN id % 7 = 0 THEN id WHEN id % 5 = 0 THEN NULL ELSE -(id % 2) END AS p,
	CASE WHEN id % 11 = 0 THEN NULL WHEN id < 80 THEN 40 ELSE pmod(hash(id), 90) END AS o,
	if(id BETWEEN 100 AND 200 OR id % 3 = 0, NULL, pmod(hash(id, 1), 1000)) AS v,
	if(id % 4 = 0, NULL, named_struct('a', array(id, NULL), 's', repeat('x', id % 40), 'd', CAST(id AS DECIMAL(30, 2)))) AS n
	FROM range(300)`

func sortsAndWindows() (queries []string) {
	for _, order := range []string{"o", "o DESC, p", "p NULLS LAST, v DESC NULLS FIRST", "n.s DESC", "n", "v / 7, CAST(o AS STRING)"} {
		for _, limit := range []string{"", "LIMIT 1", "LIMIT 150 OFFSET 7"} {
			queries = append(queries, fmt.Sprintf("SELECT * FROM r ORDER BY %s %s", order, limit))
		}
	}
	over := func(window string, calls ...string) {
		queries = append(queries, fmt.Sprintf("SELECT id, %s OVER w FROM r WINDOW w AS (%s)", strings.Join(calls, " OVER w, "), window))
	}
	for _, window := range []string{"ORDER BY o", "PARTITION BY p ORDER BY o DESC NULLS FIRST"} {
		over(window, "row_number()", "rank()", "dense_rank()", "percent_rank()", "cume_dist()", "ntile(7)", "lag(n)", "lead(v, 130, -id)",
			"lag(v, 2) IGNORE NULLS", "lead(n, 50) IGNORE NULLS", "lead(v, 0)")
		bounds := []string{"UNBOUNDED PRECEDING", "70 PRECEDING", "2 PRECEDING", "CURRENT ROW", "3 FOLLOWING", "UNBOUNDED FOLLOWING"}
		for i, start := range bounds[:len(bounds)-1] {
			for _, end := range bounds[max(i, 1):] {
				for _, unit := range []string{"ROWS", "RANGE"} {
					over(fmt.Sprintf("%s %s BETWEEN %s AND %s", window, unit, start, end), "count(*)", "sum(v)", "max(n.s)", "first(v)",
						"last(v) IGNORE NULLS", "nth_value(n, 3)", "nth_value(v, 20) IGNORE NULLS", "collect_list(v) FILTER (WHERE id % 9 = 1)")
				}
			}
		}
	}
	over("", "count(*)", "median(v)")
	return append(queries, "WITH x AS (SELECT *, rand(1) AS z FROM r) SELECT * FROM x UNION ALL SELECT * FROM x")
}

// Ties keep their order, so even queries that SQL leaves open must give the same rows in the same order.
func TestSpillingChangesNoAnswer(t *testing.T) {
	var conns []*pgconn.PgConn
	for _, cfg := range []engine.Config{{}, {AlwaysSpill: true, BatchRows: 32, Threads: 3}} {
		conns = append(conns, testenv.Connect(t, sqllogic.Serve(t, cfg)).Conn)
	}
	for _, sql := range append([]string{sample}, sortsAndWindows()...) {
		var answers [2][]string
		for i, conn := range conns {
			result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read()
			if answers[i] = strings.Split(testenv.JoinRows(result.Rows), "; "); result.Err != nil {
				t.Fatalf("%s: %v", sql, result.Err)
			}
		}
		for row, want := range answers[0] {
			if len(answers[1]) != len(answers[0]) || answers[1][row] != want {
				t.Errorf("%s\nrow %d of %d is not %s:\n%.600s", sql, row, len(answers[1]), want, answers[1][min(row, len(answers[1])-1)])
				break
			}
		}
	}
}
