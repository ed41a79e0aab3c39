package streams

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var seed = flag.Uint64("seed", 1, "seed of the rows and batches")

// With no row late and the watermark at last beyond all of them, a streaming table must equal its
// query over the whole sources, however the rows were cut into batches.
func TestStreamsEqualTheirQueries(t *testing.T) {
	const mark = " WATERMARK ts DELAY OF INTERVAL 10 SECONDS"
	queries := []string{
		"SELECT k, count(v) AS n, sum(v) AS s, avg(v) AS m, min(ts) AS t FROM STREAM a GROUP BY k HAVING n > 1",
		"SELECT k, v % 2 AS odd, count(*) AS n FROM STREAM a GROUP BY ROLLUP (k, v % 2)",
		"SELECT k, n, rank() OVER (ORDER BY n) AS r FROM (SELECT k, count(DISTINCT v) AS n FROM STREAM a GROUP BY k)",
		"SELECT k, v FROM STREAM a UNION SELECT k, v FROM STREAM b",
		"SELECT k FROM STREAM a INTERSECT SELECT v FROM STREAM b",
		"SELECT window.end, k, sum(v) AS s FROM (SELECT * FROM STREAM a" + mark + " UNION ALL SELECT * FROM STREAM b" + mark + ") GROUP BY window(ts, '6 seconds', '3 seconds'), k",
		"SELECT window.end, count(DISTINCT v) AS n FROM STREAM a" + mark + " JOIN range(3) ON k = id GROUP BY window(ts, '5 seconds')",
		"WITH s AS (SELECT * FROM STREAM a) SELECT x.v, y.k FROM s x, s y, STREAM b WHERE x.k = y.v AND y.k = b.k",
		"SELECT a.v, b.v AS w FROM STREAM a" + mark + " LEFT JOIN STREAM b" + mark + " ON a.k = b.k AND b.ts > a.ts - INTERVAL 2 SECONDS AND b.ts <= a.ts + INTERVAL 3 SECONDS",
		"SELECT a.v, b.v AS w FROM STREAM a" + mark + " FULL JOIN STREAM b" + mark + " ON a.ts = b.ts",
		"SELECT a.k, count(*) AS n FROM STREAM a JOIN STREAM b USING (v) GROUP BY a.k",
		"SELECT v, (SELECT count(*) FROM range(9) WHERE id = v) AS n, e FROM STREAM a LATERAL VIEW explode(array(k, v)) AS e",
	}
	c, random := start(t), rand.New(rand.NewPCG(*seed, 2))
	c.Run("CREATE TABLE a (ts TIMESTAMP, k INT, v INT)", "CREATE TABLE b LIKE a")
	for i, query := range queries {
		c.Run(fmt.Sprintf("CREATE STREAMING TABLE t%d AS %s", i, query))
	}
	const rounds, last = 5, 1000
	for round := range rounds + 1 {
		for _, source := range []string{"a", "b"} {
			rows := []string{fmt.Sprintf("(timestamp_seconds(%d), 0, 0)", last)}
			if round < rounds {
				rows = nil
				for range 1 + random.IntN(8) {
					rows = append(rows, fmt.Sprintf("(timestamp_seconds(%d), nullif(%d, 3), nullif(%d, 5))", 8*round+random.IntN(17), random.IntN(4), random.IntN(6)))
				}
			}
			c.Run("INSERT INTO " + source + " VALUES " + strings.Join(rows, ", "))
		}
		for i := range queries {
			if round == rounds || random.IntN(4) > 0 {
				c.Run(fmt.Sprintf("REFRESH STREAMING TABLE t%d", i))
			}
		}
	}
	for i, query := range queries {
		whole := strings.ReplaceAll(query, "STREAM ", "")
		if strings.Contains(query, "GROUP BY window") {
			whole += fmt.Sprintf(" HAVING window.end < timestamp_seconds(%d)", last)
		}
		if want := c.Run("SELECT * FROM (" + whole + ") ORDER BY ALL"); want == "" {
			t.Errorf("%s has no rows to compare", query)
		} else {
			c.Want(fmt.Sprintf("SELECT * FROM t%d ORDER BY ALL", i), want)
		}
	}
}
