package security

import (
	"testing"

	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestLineageShowsWhatTheUserMaySee(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	const tables = "SELECT source_table_name, target_table_name FROM system.access.table_lineage WHERE source_type IS NOT NULL ORDER BY 1"
	const columns = "SELECT source_column_name FROM system.access.column_lineage"
	s.admin.Run("CREATE TABLE secret AS SELECT 1 AS salary", "CREATE VIEW shown AS SELECT salary AS pay FROM secret",
		"CREATE TABLE copied AS SELECT pay FROM shown", "GRANT SELECT ON shown TO ann")
	ann.Want("SELECT count(*) FROM system.access.table_lineage", "0")
	s.admin.Run("GRANT SELECT ON copied TO ann")
	ann.Want(tables, "shown copied")
	ann.Want(columns, "")
	s.admin.Run("ALTER TABLE secret RENAME TO renamed", "CREATE TABLE secret (x INT)", "GRANT SELECT ON secret TO ann")
	ann.Want(tables, "shown copied")
	s.admin.Run("GRANT SELECT ON renamed TO ann")
	ann.Want(tables, "secret copied; shown copied")
	ann.Want(columns, "salary")
}
