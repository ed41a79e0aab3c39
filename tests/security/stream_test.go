package security

import (
	"io"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestStreamsNeedTheRightsOfTheirSources(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("GRANT USE CATALOG ON CATALOG deltasql TO ann", "GRANT USE SCHEMA, CREATE TABLE ON SCHEMA default TO ann",
		"CREATE TABLE source AS SELECT 1 AS id", "COPY source TO '$ROOT/in/a.json' (FORMAT json)",
		"CREATE VIEW incoming AS SELECT id FROM STREAM read_files('$ROOT/in')")
	// With no server named, nothing could be reached even if the check failed.
	ann.fails(denied, "CREATE STREAMING TABLE t AS SELECT * FROM STREAM source", "CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_files('$ROOT/in')",
		"CREATE STREAMING TABLE t AS SELECT * FROM STREAM incoming", "COPY (SELECT * FROM STREAM source) TO STDOUT",
		"SELECT * FROM read_kafka(subscribe => 'x')", "CREATE VIEW v AS SELECT * FROM STREAM read_kafka(subscribe => 'x')")
	s.admin.Run("GRANT SELECT ON source TO ann", "GRANT SELECT ON incoming TO ann")
	ann.Run("CREATE STREAMING TABLE t AS SELECT * FROM STREAM source UNION ALL SELECT * FROM STREAM incoming")
	ann.Want("SELECT count(*) FROM t", "2")

	rows, out := io.Pipe()
	go func() {
		_, err := ann.Conn.CopyTo(t.Context(), out, "COPY (SELECT * FROM STREAM source) TO STDOUT")
		out.CloseWithError(err)
	}()
	_, err := rows.Read(make([]byte, 16))
	testenv.Must(t, err)
	s.admin.Run("REVOKE SELECT ON source FROM ann", "INSERT INTO source VALUES (2)")
	if more, err := io.ReadAll(rows); len(more) > 0 || testenv.StateOf(err) != denied {
		t.Errorf("after REVOKE, COPY sent %q and ended with %v", more, err)
	}
	ann.fails(denied, "REFRESH STREAMING TABLE t")
}
