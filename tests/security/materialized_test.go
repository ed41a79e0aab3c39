package security

import (
	"testing"

	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestIncrementalRefreshNeedsTheOwnersRights(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	const view = "CREATE MATERIALIZED VIEW v REFRESH POLICY INCREMENTAL STRICT AS SELECT sum(x) AS s FROM t"
	s.admin.Run("CREATE TABLE t AS SELECT id AS x FROM range(4)", "GRANT ALL PRIVILEGES ON SCHEMA default TO ann", "REVOKE SELECT ON SCHEMA default FROM ann")
	ann.fails(denied, "EXPLAIN "+view)
	s.admin.Run("GRANT SELECT ON t TO ann")
	ann.Run(view)
	s.admin.Run("DELETE FROM t WHERE x = 1")
	ann.Run("REFRESH MATERIALIZED VIEW v")
	ann.Want("TABLE v", "5")
	s.admin.Run("REVOKE SELECT ON t FROM ann", "INSERT INTO t VALUES (10)")
	s.admin.fails(denied, "REFRESH MATERIALIZED VIEW v")
	ann.Want("TABLE v", "5")
}
