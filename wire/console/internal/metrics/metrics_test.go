package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/storage/object/inmemory"
)

func TestMetricsCountWhatStatementsDid(t *testing.T) {
	e, err := engine.Open(engine.Config{DataDir: t.TempDir(), MemoryLimit: 1 << 30, Remote: inmemory.New()})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	run := func(opts engine.ConnOptions, statements ...string) {
		c, err := e.Connect(t.Context(), opts)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		for _, text := range statements {
			err := c.Query(t.Context(), text, func(r *engine.Result) error {
				for _, err := r.Next(); err == nil; _, err = r.Next() {
				}
				return nil
			})
			if (err != nil) != strings.HasPrefix(text, "zelda") {
				t.Fatalf("%s: %v", text, err)
			}
		}
	}
	run(engine.ConnOptions{User: "zelda"}, "CREATE TABLE t (id INT) LOCATION 's3://bucket/t'", "INSERT INTO t VALUES (1), (2), (3)", "SELECT * FROM t WHERE id > 1", "zelda",
		"CREATE MATERIALIZED VIEW v AS SELECT 1 AS one")
	run(engine.ConnOptions{User: "zelda", Unrecorded: true}, "SELECT 1")

	response := httptest.NewRecorder()
	Handler(e, "1.2.3").ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	body := response.Body.String()
	for _, want := range []string{
		`deltasql_statements_total{status="finished",type="select"} 1` + "\n", `deltasql_statements_total{status="failed",type="other"} 1` + "\n",
		`deltasql_statement_duration_seconds_bucket{le="+Inf"} 6` + "\n", "deltasql_statements_running 0\n", "deltasql_connections 0\n",
		"deltasql_rows_written_total 4\n", "deltasql_rows_read_total 3\n", "deltasql_commits_total 3\n", "deltasql_memory_reserved_bytes 0\n",
		`deltasql_refreshes_total{status="finished"} 1`, `deltasql_refreshes_total{status="failed"} 0`, `version="1.2.3"`, "go_goroutines",
	} {
		if !strings.Contains(body, want) {
			t.Errorf("there is no %s", want)
		}
	}
	if strings.Contains(body, "zelda") || strings.Contains(body, `{operation="put"} 0`) || t.Failed() {
		t.Errorf("the metrics are\n%s", body)
	}
	if problems, err := promlint.New(strings.NewReader(body)).Lint(); problems != nil || err != nil {
		t.Errorf("against the conventions: %v, %v", problems, err)
	}
}
