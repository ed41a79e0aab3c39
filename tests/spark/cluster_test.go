package spark

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var (
	tpchDir = flag.String("tpch", "", "a directory of TPC-H's Delta tables, on which to compare all 22 queries")
	sltGlob = flag.String("slt", "", "a glob of .slt files to run on Spark, where a query may be refused but not answered wrongly")
)

func TestCluster(t *testing.T) {
	client := newClient(t, startSpark(t))
	for name, test := range map[string]func(*testing.T, pair){"types": everyType, "log": tableFeatures, "failures": failures, "tpch": tpch, "expressions": expressions} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, openPair(t, sqllogic.Serve(t, engine.Config{Spark: client})))
		})
	}
	if *sltGlob != "" {
		t.Run("slt", func(t *testing.T) { runFiles(t, client) })
	}
}

const everyValue = `SELECT true AS b, -128Y AS y, 2S AS h, -2147483648 AS i, -9223372036854775808L AS l, 0.1F AS f, double('-inf') AS d, 1.50 AS small,
	CAST('-12345678901234567890.123' AS DECIMAL(30,3)) AS wide, 'é''\ ${env:HOME}' AS s, X'00FF' AS bin, DATE '1500-03-01' AS day,
	TIMESTAMP '2024-10-27 01:30:00.000001Z' AS ts, TIMESTAMP_NTZ '2024-03-31 02:30:00' AS ntz, array(1, NULL) AS a, map('k', array(1.5)) AS m,
	named_struct('${env:HOME}', 1, 'in', named_struct('x', 'y')) AS st, parse_json('{"a": [1, "b"]}') AS v`

func everyType(t *testing.T, p pair) {
	p.both(t, "SET TIME ZONE 'Europe/Oslo'")
	p.agree(t, everyValue+", NULL, INTERVAL '-1-2' YEAR TO MONTH, INTERVAL '-1 02:03:04.5' DAY TO SECOND, make_interval(1, 2, 3, 4, 5, 6, 7.5), array()")
	const layout = " PARTITIONED BY (b, f, small, wide, s, day, ts, ntz) TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS "
	rows := "SELECT v.* FROM range(2) LEFT JOIN (" + everyValue + ") v ON id = 0"
	p.local.Run("CREATE TABLE ours" + layout + rows)
	p.spark.Run("CREATE TABLE theirs" + layout + "SELECT * FROM ours")
	want := p.local.Run("SELECT *, hour(ts) FROM ours ORDER BY b")
	p.local.Want("SELECT *, hour(ts) FROM theirs ORDER BY b", want)
	p.spark.Want("SELECT *, hour(ts) FROM theirs ORDER BY b", want)
	p.local.Want("VERIFY TABLE theirs", p.local.Run("VERIFY TABLE ours"))
}

func tableFeatures(t *testing.T, p pair) {
	p.local.Run("CREATE TABLE t (id INT, s STRING, p STRING) PARTITIONED BY (p) LOCATION '" + filepath.ToSlash(t.TempDir()) + "/a [b]*{c} 50%25+é'" +
		" TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = true, 'delta.enableTypeWidening' = true)")
	for _, sql := range []string{
		"INSERT INTO t SELECT id, if(id % 3 = 0, 'bad', string(id)), array('a/b:%20', NULL)[id % 2] FROM range(30000)",
		"DELETE FROM t WHERE s = 'bad'", "ALTER TABLE t RENAME COLUMN s TO text", "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
	} {
		p.local.Run(sql)
	}
	p.agree(t, "SELECT *, _metadata.file_path, _metadata.row_index FROM t WHERE int(text) > 5 AND (p IS NULL OR id > 9) ORDER BY id")
	p.spark.Run("BEGIN; INSERT INTO t VALUES (5000000000, 'new', 'c')")
	p.spark.Want("SELECT count(*), max(id), (SELECT count(*) FROM t VERSION AS OF 1 WHERE p > 'a') FROM t", "20001|5000000000|15000")
	p.spark.Run("ROLLBACK")
	p.local.Want("SELECT count(*) FROM t", "20000")
}

func failures(t *testing.T, p pair) {
	dir := filepath.ToSlash(t.TempDir())
	p.local.Run("CREATE TABLE t (id BIGINT NOT NULL, twice BIGINT GENERATED ALWAYS AS (id * 2), c CHAR(3) DEFAULT 'x', CONSTRAINT small CHECK (id < 100)) LOCATION '" + dir + "'")
	p.spark.Fails("SELECT 1 / id FROM range(2)", "22012", "DIVIDE_BY_ZERO")
	p.spark.Fails("INSERT INTO t (id) SELECT id FROM range(101)", "23001", "small")
	p.spark.Fails("INSERT INTO t (id) SELECT nullif(id, 1) FROM range(2)", "23502", "`id`")
	// Two of these would take both of the cluster's cores for hours, unless they were interrupted.
	p.spark.Run("SET statement_timeout = '2s'")
	p.spark.Fails("INSERT INTO t (id) SELECT max(id % 7) FROM range(100000000000000)", "57014", "statement_timeout")
	p.spark.Fails("SELECT max(id % 7) FROM range(100000000000000)", "57014", "statement_timeout")
	p.spark.Run("SET statement_timeout = '3min'")
	if left, _ := filepath.Glob(dir + "/write-*"); left != nil {
		t.Errorf("failed writes left %v", left)
	}
	p.spark.Run("INSERT INTO t (id) SELECT id FROM range(2)")
	p.local.Want("SELECT * FROM t ORDER BY id", "0|0|x  \n1|2|x  ")
}

// smallTPCH has the columns that the queries in CI use.
const smallTPCH = `
CREATE TABLE customer AS SELECT id AS c_custkey, concat(10 + id % 25, '-555') AS c_phone, CAST(id * 37 % 900 AS DECIMAL(15,2)) AS c_acctbal FROM range(300);
CREATE TABLE orders AS SELECT id AS o_orderkey, id % 100 * 3 AS o_custkey, date_add(DATE '1992-01-01', int(id * 2)) AS o_orderdate,
	concat(id % 5, '-P') AS o_orderpriority FROM range(1200);
CREATE TABLE lineitem AS SELECT id div 3 AS l_orderkey, CAST(id % 50 AS DECIMAL(15,2)) AS l_quantity, CAST(id * 1.01 AS DECIMAL(15,2)) AS l_extendedprice,
	CAST(id % 11 / 100 AS DECIMAL(15,2)) AS l_discount, CAST(id % 9 / 100 AS DECIMAL(15,2)) AS l_tax, chr(65 + id % 3) AS l_returnflag, chr(70 + id % 2) AS l_linestatus,
	date_add(DATE '1992-01-01', int(id)) AS l_shipdate, date_add(DATE '1992-01-01', int(id % 7)) AS l_commitdate, DATE '1992-01-03' AS l_receiptdate FROM range(3600)`

func tpch(t *testing.T, p pair) {
	queries := []int{1, 4, 22}
	if *tpchDir == "" {
		p.local.Run(smallTPCH)
	} else {
		queries = nil
		for n := range 22 {
			queries = append(queries, n+1)
		}
		for table := range strings.FieldsSeq("customer lineitem nation orders part partsupp region supplier") {
			p.local.Run(fmt.Sprintf("CREATE TABLE %s USING delta LOCATION '%s/%s'", table, *tpchDir, table))
		}
	}
	for _, n := range queries {
		text, err := os.ReadFile(testenv.Shared(t, "bench", "queries", "tpch", fmt.Sprintf("q%d.sql", n)))
		testenv.Must(t, err)
		p.agree(t, string(text))
	}
}

func runFiles(t *testing.T, cluster spark.Cluster) {
	files, err := filepath.Glob(*sltGlob)
	if err != nil || files == nil {
		t.Fatalf("no files: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			report, err := sqllogic.RunFile(t.Context(), file, sqllogic.Options{DSN: sqllogic.Serve(t, engine.Config{Spark: cluster}) + "&engine=spark"})
			testenv.Must(t, err)
			refused := 0
			for _, failure := range report.Failures {
				if strings.Contains(failure.Problem, "UNSUPPORTED_FEATURE.SPARK_ENGINE") {
					refused++
					t.Log(failure)
				} else {
					t.Error(failure)
				}
			}
			t.Logf("%d passed, %d refused, %d failed", report.Passed, refused, len(report.Failures)-refused)
		})
	}
}
