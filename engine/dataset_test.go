package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

func TestRefreshesOfOneDatasetTakeTurns(t *testing.T) {
	e := open(t, t.TempDir())
	c := connect(t, e)
	c.want("CREATE TABLE src (id INT); CREATE STREAMING TABLE s AS SELECT * FROM STREAM(src)", "CREATE STREAMING TABLE")
	var group sync.WaitGroup
	for id := range 6 {
		other := connect(t, e)
		group.Go(func() {
			if _, err := other.try(fmt.Sprintf("INSERT INTO src VALUES (%d); REFRESH STREAMING TABLE s", id)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	c.want("SELECT count(*), sum(id) FROM s", "6 15 SELECT 1")
	c.want(`SELECT count(*), count_if(began < lag) FROM (
		SELECT min(timestamp) AS began, lag(max(timestamp)) OVER (ORDER BY min(timestamp)) AS lag FROM event_log(TABLE(s)) GROUP BY origin.update_id)`, "7 0 SELECT 1")
}

func TestPipelineAndItsEventsSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	e := open(t, dir)
	c := connect(t, e)
	c.want("CREATE TABLE src AS SELECT 1 AS id; CREATE PIPELINE p TARGET default AS $$ CREATE STREAMING TABLE s AS SELECT * FROM STREAM(src) $$; REFRESH PIPELINE p", "REFRESH PIPELINE")
	c.Close()
	check(t, e.Close())

	c = connect(t, open(t, dir))
	c.want("INSERT INTO src VALUES (2), (3); REFRESH PIPELINE p ASYNC", "REFRESH PIPELINE")
	const loads = "SELECT details:flow_progress.metrics.num_output_rows FROM event_log('p') WHERE details:flow_progress.status = 'COMPLETED' ORDER BY timestamp"
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got, _ := c.try(loads); got != "1 SELECT 1" {
			break
		}
	}
	c.want(loads, "1 2 SELECT 2")
}

func TestEventsShowWhileTheirFlowRuns(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want(`CREATE PIPELINE p TARGET default AS $$
		CREATE MATERIALIZED VIEW quick AS SELECT 1 AS id;
		CREATE MATERIALIZED VIEW endless AS SELECT max(hash(r.id)) AS n FROM quick, range(1000000000000000) r $$;
		REFRESH PIPELINE p ASYNC`, "REFRESH PIPELINE")
	const statuses = "SELECT details:flow_progress.status FROM event_log('p') WHERE event_type = 'flow_progress' ORDER BY sequence"
	const want = "RUNNING COMPLETED RUNNING SELECT 3"
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got, _ := c.try(statuses); got == want {
			break
		}
	}
	c.want(statuses, want)
	c.want("SELECT count(*) = max(sequence) + 1 FROM event_log('p')", "true SELECT 1")
	c.want("SELECT state FROM (SHOW PIPELINES)", "RUNNING SELECT 1")
}

func TestDatasetCannotBeWrittenByItsPath(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE MATERIALIZED VIEW v AS SELECT 1 AS id", "CREATE MATERIALIZED VIEW")
	c.want("DECLARE path = (SELECT 'delta.`' || location || '`' FROM (DESCRIBE DETAIL v)); SELECT * FROM IDENTIFIER(path)", "1 SELECT 1")
	c.fails("INSERT INTO IDENTIFIER(path) VALUES (2)", sqlerr.WrongObjectType)
}

func TestStreamingTableCompactsItself(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE TABLE src (id INT); CREATE STREAMING TABLE s AS SELECT * FROM STREAM(src) WITH (maxFilesPerTrigger = 1)", "CREATE STREAMING TABLE")
	for range 55 {
		c.want("INSERT INTO src VALUES (1)", "INSERT 0 1")
	}
	c.want("REFRESH STREAMING TABLE s; SELECT (SELECT count(*) FROM s), numFiles < 10 FROM (DESCRIBE DETAIL s)", "55 true SELECT 1")
}

func TestDatasetsDoNotShowASourcesSecret(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE MATERIALIZED VIEW v AS SELECT length('sasl.jaas hunter2') AS n", "CREATE MATERIALIZED VIEW")
	for _, sql := range []string{"SHOW CREATE TABLE v", "SELECT data_type FROM (DESCRIBE EXTENDED v) WHERE col_name = 'View Text'", "SELECT definition FROM pg_matviews"} {
		if got, err := c.try(sql); err != nil || !strings.Contains(got, "sasl.jaas <redacted>") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, %v", sql, got, err)
		}
	}
}

func TestHistoryDoesNotShowASourcesSecret(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE TABLE t (id INT, p INT) PARTITIONED BY (p)", "CREATE TABLE")
	const condition = "p < length('sasl.jaas hunter2')"
	for _, sql := range []string{
		"OPTIMIZE t WHERE " + condition, "UPDATE t SET id = 2 WHERE " + condition, "DELETE FROM t WHERE " + condition, "INSERT INTO t REPLACE WHERE " + condition + " VALUES (1, 1)",
		"MERGE INTO t USING (SELECT 1) ON " + condition + " WHEN MATCHED AND " + condition + " THEN DELETE",
	} {
		_, err := c.try("INSERT INTO t VALUES (1, 1); COMMIT; INSERT INTO t VALUES (1, 1); COMMIT; " + sql)
		check(t, err)
	}
	c.want("SELECT count_if(to_json(operationParameters) LIKE '%<redacted>%'), count_if(to_json(operationParameters) LIKE '%hunter2%') FROM (DESCRIBE HISTORY t)", "5 0 SELECT 1")
}

func TestALinkDoesNotHideTheWarehouse(t *testing.T) {
	dir := t.TempDir()
	c, link := connect(t, open(t, filepath.Join(dir, "data"))), filepath.ToSlash(filepath.Join(dir, "link"))
	c.want("CREATE TABLE t AS SELECT 1 AS id", "SELECT 1")
	if err := os.Symlink(filepath.Join(dir, "data"), link); err != nil {
		t.Skip(err)
	}
	c.fails("CREATE TABLE inside (id INT) LOCATION '"+link+"/tables/inside'", "42K05")
	c.fails("CONVERT TO DELTA parquet.`"+link+"`", "42K05")
}
