// Package randomviews checks that materialized views equal their queries after seeded random changes.
package randomviews

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the changes")
	rounds = flag.Int("rounds", 8, "number of refreshes of each view, for each kind of table")
)

const totals = "count(*) AS c, count(n) AS cn, sum(n) AS sn, avg(n) AS an, avg(k) AS ak, sum(d) AS sd, avg(d) AS ad"

// A view may read the earlier ones, as v0, v1 and so on.
var queries = []string{
	"SELECT g, n + 1 AS m, d, f, tags FROM a WHERE k IS DISTINCT FROM 2",
	"SELECT g, " + totals + " FROM a GROUP BY g",
	"SELECT " + totals + ", min(g) AS low, max(f) AS high, sum(f) AS sf FROM b",
	"SELECT k, g, min(n) AS low, max(d) AS high, sum(f) AS sf, avg(f) AS af, max(tags) AS t FROM b GROUP BY k, g",
	"SELECT k, g FROM a UNION ALL SELECT k + 1, 'b' FROM b WHERE n > 0 UNION ALL VALUES (9, 'z')",
	"SELECT a.g, b.n, map('k', a.k) AS m FROM a JOIN b ON a.k = b.k AND a.n <= b.n",
	"SELECT x.g, y.g AS h, sum(x.d) AS s, min(y.n) AS low FROM a x, a y, b WHERE x.k = y.k AND y.g <=> b.g GROUP BY ALL",
	"SELECT k % 2 AS odd, sum(n) FILTER (WHERE g = 'p') / count(*) AS share FROM b GROUP BY k % 2 HAVING count(g, k) > 1 ORDER BY 1",
	"WITH s AS (SELECT k, count(*) AS c FROM a GROUP BY k) SELECT b.g, s.c, t.c AS c2 FROM b JOIN s USING (k) JOIN s t ON t.k = s.k + 1",
	"SELECT c, count(*) AS groups, max(s) AS s FROM (SELECT count(*) AS c, sum(n) AS s FROM (TABLE a UNION ALL TABLE b) GROUP BY k, g) GROUP BY c",
	"SELECT g, tag, count(*) AS c FROM a LATERAL VIEW OUTER explode(tags) AS tag GROUP BY ROLLUP (g, tag)",
	"SELECT g FROM a UNION SELECT g FROM b",
	"SELECT v0.g, max(v1.c) AS c, sum(v0.m) AS m FROM v0 JOIN v1 ON v0.g <=> v1.g GROUP BY v0.g",
}

type trial struct {
	*testing.T
	conn    *pgconn.PgConn
	history []string
}

func TestViewsEqualTheirQueries(t *testing.T) {
	const vectors, feed = "TBLPROPERTIES (delta.enableDeletionVectors = true)", "TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name')"
	for i, layout := range []struct{ a, b, view string }{
		{"", "PARTITIONED BY (g) " + vectors, ""},
		{vectors, feed, vectors},
		{"PARTITIONED BY (k) " + feed, "", feed},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			dsn := sqllogic.Serve(t, engine.Config{Threads: 3, BatchRows: []int{0, 3, 16}[i], SkipRewrites: i == 1})
			trial := &trial{T: t, conn: testenv.Connect(t, dsn).Conn}
			trial.query("CREATE TABLE a (" + columns + ") " + layout.a + "; CREATE TABLE b (" + columns + ") " + layout.b)
			trial.run(generator{rand.New(rand.NewPCG(*seed, uint64(i)))}, layout.view)
		})
	}
}

func (t *trial) run(g generator, clauses string) {
	t.query("INSERT INTO a " + g.rows() + "; INSERT INTO b " + g.rows())
	// The policy makes a refresh fail where it would recompute.
	for i, query := range queries {
		t.query(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d %s REFRESH POLICY INCREMENTAL STRICT AS %s", i, clauses, query))
	}
	for range *rounds {
		for range 1 + g.IntN(6) {
			tables := []string{"a", "b", "a"}[g.IntN(2):]
			var version int
			_, _ = fmt.Sscan(t.query("SELECT max(version) FROM (DESCRIBE HISTORY " + tables[0] + ")")[0], &version)
			change := g.change(tables[0], tables[1], version)
			t.history = append(t.history, change)
			t.query(change)
		}
		t.history = append(t.history, "-- refresh")
		for i, query := range queries {
			t.query(fmt.Sprint("REFRESH MATERIALIZED VIEW v", i))
			if got, want := t.query(fmt.Sprint("TABLE v", i)), t.query(query); !slices.Equal(got, want) {
				t.fail("%s\ngot  %q\nwant %q", query, got, want)
			}
		}
	}
	for i := range queries {
		recomputed := t.query(fmt.Sprintf("SELECT version FROM (DESCRIBE HISTORY v%d) WHERE operationParameters.technique = 'COMPLETE_RECOMPUTE'", i))
		if !slices.Equal(recomputed, []string{"0 "}) {
			t.fail("v%d was recomputed in the versions %v", i, recomputed)
		}
	}
}

// query returns the rows as sorted lines.
func (t *trial) query(sql string) (lines []string) {
	result, err := testenv.LastResult(t.conn, sql)
	if err != nil {
		t.fail("%s: %v", sql, err)
	}
	for _, row := range result.Rows {
		line := ""
		for _, cell := range row {
			line += string(cell) + " "
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (t *trial) fail(format string, args ...any) {
	t.Fatalf("seed %d, after\n%s\n%s", *seed, strings.Join(t.history, ";\n"), fmt.Sprintf(format, args...))
}
