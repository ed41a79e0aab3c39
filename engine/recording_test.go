package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/sqlerr"
)

func lastRecord(e *Engine) *history.Record {
	all := e.history.Read(func(string) bool { return true })
	return all[len(all)-1]
}

func TestEveryWayToEndIsRecorded(t *testing.T) {
	e := open(t, t.TempDir())
	c := connect(t, e)
	const endless = "SELECT id FROM range(1000000000000)"
	for name, test := range map[string]struct {
		end  func(*Result, context.CancelFunc) error
		want string
	}{
		"closed early":        {func(*Result, context.CancelFunc) error { return nil }, history.Finished},
		"the client is gone":  {func(*Result, context.CancelFunc) error { return errors.New("broken pipe") }, history.Failed},
		"canceled and closed": {func(_ *Result, cancel context.CancelFunc) error { cancel(); return nil }, history.Canceled},
		"canceled and read": {func(r *Result, cancel context.CancelFunc) (err error) {
			for cancel(); err == nil; {
				_, err = r.Next()
			}
			return err
		}, history.Canceled},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var id string
		_ = c.Query(ctx, endless, func(r *Result) error {
			if _, err := r.Next(); err != nil {
				t.Fatal(err)
			}
			if id = r.StatementID(); lastRecord(e).Status != history.Running || len(lastRecord(e).Operators) == 0 {
				t.Errorf("%s: while it runs: %+v", name, lastRecord(e))
			}
			return test.end(r, cancel)
		})
		cancel()
		if r := lastRecord(e); r.ID != id || r.Status != test.want || r.ProducedRows == 0 || r.Operators[0].Rows < r.ProducedRows {
			t.Errorf("%s: %+v", name, r)
		}
	}
	if _, err := c.Prepare(t.Context(), "SELECT * FROM missing", nil); err == nil || lastRecord(e).Class != "TABLE_OR_VIEW_NOT_FOUND" {
		t.Errorf("after a failure to prepare: %+v", lastRecord(e))
	}
	if running := e.Stats().Running; running != 0 {
		t.Errorf("%d statements still run", running)
	}
}

func TestOperatorsCountWhileTheyRun(t *testing.T) {
	e := open(t, t.TempDir())
	c := connect(t, e)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- c.Query(ctx, "SELECT max(id * 2) FROM range(1000000000000)", func(r *Result) error {
			_, err := r.Next()
			return err
		})
	}()
	for e.Stats().Running == 0 || !slices.ContainsFunc(lastRecord(e).Operators, func(o history.Operator) bool { return o.Rows > 0 && o.Time > 0 }) {
		time.Sleep(time.Millisecond)
	}
	cancel()
	<-ended
}

func TestGiantStatementsAreCut(t *testing.T) {
	e := open(t, t.TempDir())
	c := connect(t, e)
	text := "SELECT 0 AS a" + strings.Repeat(" UNION ALL SELECT id FROM range(1)", 800)
	if err := c.Query(t.Context(), text, func(r *Result) error { _, err := r.Next(); return err }); err != nil {
		t.Fatal(err)
	}
	if r := lastRecord(e); !strings.HasSuffix(r.Text, "<cut>") || len(r.Operators) != 500 || !strings.Contains(r.Operators[0].Note, "too large") {
		t.Errorf("%d bytes and %d operators are kept", len(r.Text), len(r.Operators))
	}
}

func TestTimeoutCoversParsing(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	if err := c.Query(t.Context(), "SET statement_timeout = 1", func(*Result) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Prepare(t.Context(), "SELECT 1"+strings.Repeat(", 1", 300_000)+" FROM", nil); !sqlerr.HasClass(err, "QUERY_TIMEOUT") {
		t.Errorf("got %v", err)
	}
}

func TestAScheduledRefreshIsRecorded(t *testing.T) {
	t.Parallel()
	c := connect(t, openServing(t, t.TempDir()))
	c.runAll("CREATE TABLE a AS SELECT 1 AS x", "CREATE MATERIALIZED VIEW v TRIGGER ON UPDATE AS SELECT x FROM a", "INSERT INTO a VALUES (2)")
	c.await(`SELECT count(*) > 0 FROM system.query.history r JOIN system.query.history f ON f.parent_statement_id = r.statement_id
		WHERE r.statement_type = 'REFRESH' AND r.execution_status = 'FINISHED' AND r.parent_statement_id IS NULL AND r.update_id = f.update_id`, "true")
}

func TestAFailedCommitAtSyncIsRecorded(t *testing.T) {
	e := open(t, t.TempDir())
	c, other := connect(t, e), connect(t, e)
	c.runAll("CREATE TABLE t AS SELECT 0 AS n")
	s, err := c.Prepare(t.Context(), "INSERT OVERWRITE t VALUES (1)", nil)
	check(t, err)
	_, err = c.Execute(t.Context(), s, nil, false)
	check(t, err)
	other.runAll("INSERT OVERWRITE t VALUES (2)")
	err = c.Sync(t.Context())
	if r := lastRecord(e); err == nil || r.Text != "COMMIT" || r.Status != history.Failed || r.Class != sqlerr.From(err).Class {
		t.Errorf("after %v: %+v", err, r)
	}
}
