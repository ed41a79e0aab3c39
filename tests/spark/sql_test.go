package spark

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/tests/sqllogic"
	"github.com/deltasql/deltasql/types"
)

// absent is a cluster for statements that must not reach it.
type absent struct{}

func (absent) Query(context.Context, *spark.Job, []types.Field) (spark.Rows, error) {
	return nil, errors.New("a query was sent")
}

// Write claims rows that nobody can see, as a cluster with disks of its own would.
func (absent) Write(context.Context, *spark.Job, spark.Destination) (int64, error) { return 3, nil }

func withoutCluster(t *testing.T) (p pair, dsn string) {
	dsn = sqllogic.Serve(t, engine.Config{Spark: absent{}})
	p = openPair(t, dsn)
	p.local.Run("CREATE TABLE t (id BIGINT, s STRING, p INT) PARTITIONED BY (p); INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)")
	return p, dsn
}

func TestGeneratedSQL(t *testing.T) {
	p, _ := withoutCluster(t)
	p.local.Run("CREATE TABLE odd (`a`` FROM x; --` STRUCT<`b``, c` INT>) TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); INSERT INTO odd SELECT struct(1)")
	for sql, parts := range map[string][]string{
		`SELECT id FROM t WHERE s > '''); DROP TABLE t; --\'`: {`> '\'); DROP TABLE t; --\\')`},
		"SELECT concat(s, '${env:HOME}', chr(10)) FROM t":     {`'$\u007Benv:HOME}', '\u000A'`},
		"SELECT concat(s, CAST(X'FF27' AS STRING)) FROM t":    {"CAST(X'FF27' AS STRING)"},
		"SELECT * FROM odd": {"STRUCT<`b``, c`: INT>) AS c_"},
		"SELECT id - -1, TIMESTAMP '1970-01-01 00:00:01Z' FROM t": {" - -1L)", "timestamp_micros(1000000L)"},
		"SELECT s FROM t WHERE p = 2":                             {"files=1"},
		"SELECT s FROM t WHERE id >= 2":                           {"files=2"},
		"SELECT s FROM t WHERE id > 9":                            {"WHERE false"},
		"INSERT INTO t SELECT id, s, p FROM t":                    {"files=3"},
		"CREATE TABLE u AS SELECT max(s) AS m FROM t":             {"max(s_"},

		"SELECT count(*) OVER (ORDER BY id RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM t": {"RANGE BETWEEN -2L FOLLOWING AND 1L FOLLOWING"},
	} {
		text := p.spark.Run("EXPLAIN " + sql)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%s: no %s in\n%s", sql, part, text)
			}
		}
	}
	if text := p.spark.Run("EXPLAIN SELECT `x`` y`.id + 1 AS `reflect()` FROM t AS `x`` y` /* note */"); strings.Contains(strings.Split(text, "\nScan")[0], "reflect") ||
		strings.Contains(text, "note") || strings.Contains(text, "x`") {
		t.Errorf("the user's text is in\n%s", text)
	}
}

func TestDeletedRowsStayOutOfTheSQL(t *testing.T) {
	p, _ := withoutCluster(t)
	p.local.Run("CREATE TABLE d TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT id FROM range(64000)")
	p.local.Run("DELETE FROM d WHERE id % 7 = 0")
	if text := p.spark.Run("EXPLAIN SELECT * FROM d"); len(text) > 2000 || !strings.Contains(text, "deleted_bits") {
		t.Errorf("%.3000s", text)
	}
}

func TestRefusals(t *testing.T) {
	p, _ := withoutCluster(t)
	p.local.Run("CREATE TABLE numbered (n BIGINT GENERATED ALWAYS AS IDENTITY, s STRING)")
	p.local.Run("SET spark.sql.ansi.enabled = false; CREATE VIEW lenient AS SELECT CAST(s AS INT) AS n FROM t; RESET spark.sql.ansi.enabled")
	p.local.Run("SET TIME ZONE 'Asia/Tokyo'; CREATE VIEW tokyo AS SELECT hour(timestamp_seconds(id)) AS h FROM t")
	for sql, cause := range map[string]string{
		"SELECT * FROM t, pg_catalog.pg_class":                               "pg_class",
		"SELECT pg_size_pretty(id) FROM t":                                   "pg_size_pretty",
		"SELECT s ~ 'a' FROM t":                                              "PostgreSQL's",
		"SELECT current_setting(s) FROM t":                                   "current_setting",
		"SELECT date_trunc('century', timestamp_seconds(id)) FROM t":         "date_trunc",
		"SELECT to_char(timestamp_seconds(id), 'YYYY-MM-DD HH24:MI') FROM t": "pattern",
		"SELECT * FROM lenient":                                              "ansi",
		"SELECT * FROM tokyo":                                                "time zone",
		"COPY (SELECT * FROM STREAM t) TO STDOUT":                            "A stream",
		"INSERT INTO numbered (s) SELECT s FROM t":                           "identity",
		"INSERT INTO t SELECT * FROM t RETURNING id":                         "RETURNING",
		"INSERT INTO t REPLACE WHERE p = 1 SELECT * FROM t":                  "REPLACE WHERE",
	} {
		p.spark.Fails(sql, "0A000", cause)
	}
	if _, err := p.spark.Try("SELECT reflect('java.lang.System', 'getenv', s) FROM t"); err == nil || strings.Contains(err.Error(), "was sent") {
		t.Error(err)
	}
}

func TestWhatStaysOnTheServer(t *testing.T) {
	p, _ := withoutCluster(t)
	p.spark.Want("SELECT relname FROM pg_catalog.pg_class WHERE relname = 't'", "t")
	p.spark.Want("SELECT set_config('application_name', 'x', false)", "x")
	p.spark.Run("UPDATE t SET s = 'z'; DELETE FROM t WHERE id = 1; SHOW TABLES")
	p.local.Want("SELECT s FROM t", "z\nz")
}

func TestPrivilegesAreCheckedFirst(t *testing.T) {
	p, dsn := withoutCluster(t)
	p.local.Run("ALTER USER admin PASSWORD 'admin-secret'; CREATE USER ann PASSWORD 'ann-secret'; CREATE VIEW v AS SELECT id FROM t; GRANT SELECT ON v TO ann")
	ann := open(t, strings.Replace(dsn, "admin@", "ann:ann-secret@", 1), "spark")
	ann.Fails("SELECT * FROM t", "42501")
	ann.Fails("INSERT INTO t VALUES (1, 'a', 1)", "42501")
	ann.Run("EXPLAIN SELECT * FROM v")
}

func TestFilesThatTheServerCannotSeeAreNotCommitted(t *testing.T) {
	p, _ := withoutCluster(t)
	p.spark.Fails("INSERT OVERWRITE t SELECT * FROM t", "58030", "finds 0")
	p.local.Want("SELECT count(*) FROM t", "3")
}

func TestNoCluster(t *testing.T) {
	open(t, sqllogic.Serve(t, engine.Config{}), "spark").Fails("SELECT 1", "55000", "no cluster")
	client := newClient(t, "sc://127.0.0.1:"+testenv.FreePorts(t, 1)[0]+"/;token=hunter22")
	if text := open(t, sqllogic.Serve(t, engine.Config{Spark: client}), "spark").Fails("SELECT 1", "58000", "cannot be reached"); strings.Contains(text, "hunter22") {
		t.Error(text)
	}
}
