package security

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestAStatementNeedsSelectOnAllThatItReads(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT 1 AS x, 2 AS y", "GRANT MODIFY ON t TO ann",
		"GRANT CREATE TABLE, CREATE FUNCTION ON SCHEMA default TO ann")
	ann.Run("CREATE TABLE own AS SELECT 1 AS x")
	ann.fails(denied, "UPDATE t SET x = 1", "DELETE FROM t WHERE x = 1", "MERGE INTO t USING own ON true WHEN NOT MATCHED THEN INSERT (x) VALUES (1)",
		"INSERT INTO t REPLACE WHERE x = 1 VALUES (1, 1)", "INSERT INTO t SELECT * FROM t", "INSERT INTO t VALUES (1, 1) RETURNING x", "DELETE FROM t USING own", "UPDATE t SET x = 1 FROM own",
		"UPDATE own SET x = (SELECT max(y) FROM t)", "DELETE FROM own WHERE x IN (SELECT x FROM t)", "DELETE FROM own USING t", "UPDATE own SET x = y FROM t",
		"MERGE INTO own USING t ON true WHEN MATCHED THEN DELETE", "INSERT INTO own REPLACE WHERE x IN (SELECT x FROM t) VALUES (1)",
		"SELECT count(*) FROM t", "SELECT * FROM t VERSION AS OF 0", "SELECT * FROM t@v0", "SELECT * FROM table_changes('t', 0)",
		"CREATE TABLE n SHALLOW CLONE t", "CREATE TABLE n DEEP CLONE t VERSION AS OF 0", "CREATE OR REPLACE TABLE own CLONE t",
		"COPY t TO STDOUT", "COPY t (x) TO STDOUT", "COPY (SELECT 1 FROM t) TO STDOUT", "EXPLAIN ANALYZE SELECT * FROM t", "SELECT * FROM (DESCRIBE HISTORY t)",
		"CREATE TEMP VIEW n AS SELECT * FROM t", "CREATE FUNCTION n() RETURN (SELECT max(x) FROM t)",
		"RESTORE t VERSION AS OF 0", "CONVERT TO DELTA t", "CREATE OR REPLACE TABLE t CLONE own", "DROP TABLE own, t")
	s.admin.Want("SELECT * FROM t, own", "1 2 1")
}

func TestCachesAskTheGuard(t *testing.T) {
	s, ann, managed := lake(t)
	file, size := s.dataFile(managed)
	s.link(file, "/open/plain/link.parquet")
	ann.craft("linked", map[string]any{"path": "link.parquet", "size": size})
	s.link(file, "/open/linked/link.parquet")
	ann.craft("absolute", map[string]any{"path": s.root + file, "size": size})
	ann.Run("CREATE TABLE feed (x INT) LOCATION '$ROOT/open/feed' TBLPROPERTIES (delta.enableChangeDataFeed = true)", "INSERT INTO feed VALUES (1)", "UPDATE feed SET x = 2")
	changes, _ := filepath.Glob(s.root + "/open/feed/_change_data/*.parquet")
	for _, name := range changes {
		testenv.Must(t, os.MkdirAll(s.root+"/closed/changes", 0o777))
		testenv.Must(t, os.Rename(name, s.root+"/closed/changes/"+filepath.Base(name)))
		s.link("/closed/changes/"+filepath.Base(name), filepath.ToSlash(name)[len(s.root):])
	}
	for _, source := range []string{"parquet.`$ROOT/open/plain`", "linked", "absolute", "absolute VERSION AS OF 1", "table_changes('linked', 1)", "table_changes('feed', 2)"} {
		sql := "SELECT sum(x + 1) FROM " + source
		s.admin.Run(sql, sql, sql) // a column is kept from its second reading on
		ann.fails(denied, sql, "COPY ("+sql+") TO STDOUT")
	}
	ann.fails(denied, "CONVERT TO DELTA parquet.`$ROOT/open/plain`", "DELETE FROM linked WHERE x = 7", "MERGE INTO own USING linked ON false WHEN NOT MATCHED THEN INSERT *")

	s.admin.Run("GRANT SELECT ON m TO ann")
	ann.Run("SELECT x + 1 FROM m", "SELECT x + 1 FROM m", "CREATE TEMP VIEW kept AS SELECT * FROM m")
	_, err := ann.Conn.Prepare(t.Context(), "p", "SELECT x + 1 FROM m", nil)
	testenv.Must(t, err)
	s.admin.Run("REVOKE SELECT ON m FROM ann")
	ann.fails(denied, "SELECT x + 1 FROM m", "SELECT * FROM kept")
	if err := ann.Conn.ExecPrepared(t.Context(), "p", nil, nil, nil).Read().Err; testenv.StateOf(err) != denied {
		t.Error("a prepared statement outlived its grant:", err)
	}
}

func TestUpkeepLeavesLinkedFilesAlone(t *testing.T) {
	s, ann, _ := lake(t)
	file, size := s.dataFile("/closed/t")
	ann.craft("t", map[string]any{"path": s.root + file, "size": size})
	s.admin.Run("DELETE FROM t")
	s.link("/closed/t", "/open/t/dir")
	ann.Run("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
	// Either may be refused.
	_, _ = ann.Try("VACUUM t RETAIN 0 HOURS")
	if _, err := ann.Try("RESTORE t VERSION AS OF 1"); err == nil {
		ann.fails(denied, "SELECT * FROM t")
	}
	s.admin.Want("SELECT * FROM delta.`$ROOT/closed/t`", "7")
}

func TestNoSystemTableOrFunctionTellsOfWhatIsHidden(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE CATALOG hush0", "CREATE SCHEMA hush1 COMMENT 'hush'", "CREATE ROLE hush2", "CREATE TABLE hush0.default.t (hush INT)",
		"CREATE TABLE hush3 (hush INT NOT NULL DEFAULT 1 COMMENT 'hush', CONSTRAINT hush4 PRIMARY KEY (hush)) COMMENT 'hush' TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')",
		"ALTER TABLE hush3 ADD CONSTRAINT hush5 CHECK (hush > 0)", "INSERT INTO hush3 VALUES (1)", "CREATE VIEW hush6 AS SELECT hush FROM hush3", "CREATE FUNCTION hush7(hush INT) RETURN hush",
		"CREATE TABLE hush8 (x INT)", "DROP TABLE hush8")
	oids := s.admin.Run("SELECT string_agg(oid::text, ',') FROM (SELECT oid FROM pg_class WHERE relname LIKE 'hush%' UNION SELECT oid FROM pg_namespace " +
		"UNION SELECT oid FROM pg_proc WHERE proname LIKE 'hush%' UNION SELECT oid FROM pg_constraint UNION SELECT oid FROM pg_database UNION SELECT oid FROM pg_roles) o")
	s.admin.Run("SELECT 'hush'")
	var queries []string
	for name := range strings.SplitSeq(ann.Run("SELECT table_schema || '.' || table_name FROM information_schema.tables"), "; ") {
		queries = append(queries, "SELECT * FROM "+name)
	}
	for _, call := range []string{
		"o::regclass::text", "o::regnamespace::text", "o::regproc::text", "o::regrole::text", "pg_get_viewdef(o)", "obj_description(o)", "obj_description(o, 'pg_namespace')", "col_description(o, 1)",
		"pg_get_constraintdef(o)", "pg_get_indexdef(o)", "pg_get_functiondef(o)", "pg_get_function_arguments(o)", "pg_get_userbyid(o)",
	} {
		queries = append(queries, "SELECT "+call+" FROM (SELECT unnest(ARRAY["+oids+"])::oid AS o)")
	}
	for _, sql := range queries {
		if rows := ann.Run(sql); strings.Contains(rows, "hush") {
			t.Errorf("%s gave %.300q", sql, rows)
		}
	}
	ann.Want("SELECT count(pg_table_size(o)) FROM (SELECT unnest(ARRAY["+oids+"])::oid AS o)", "0")
	ann.fails(denied, "SELECT * FROM hush0.information_schema.columns", "SHOW TABLES DROPPED", "UNDROP TABLE hush8")
}

func TestACascadeNeedsTheViewsOwner(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("GRANT CREATE TABLE ON SCHEMA default TO ann")
	ann.Run("CREATE TABLE t (x INT)", "CREATE VIEW hers AS SELECT * FROM t")
	s.admin.Run("CREATE VIEW his AS SELECT * FROM t", "GRANT SELECT ON his TO ann")
	ann.fails(denied, "DROP TABLE t CASCADE")
	s.admin.Run("REVOKE SELECT ON his FROM ann")
	ann.Run("DROP TABLE t CASCADE")
	s.admin.Want("SHOW TABLES", "default his f")
}
