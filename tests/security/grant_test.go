package security

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestGrantsAreInherited(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE CATALOG c", "CREATE SCHEMA c.s", "CREATE TABLE c.s.t AS SELECT 1 AS x", "GRANT SELECT ON CATALOG c TO ann")
	for _, step := range []string{"USE CATALOG ON CATALOG c", "USAGE ON SCHEMA c.s"} {
		ann.fails(denied, "SELECT * FROM c.s.t", "SELECT * FROM c.s.missing")
		s.admin.Run("GRANT " + step + " TO ann")
	}
	ann.Want("SELECT * FROM c.s.t", "1")
	s.admin.Run("GRANT MODIFY ON c.s.t TO PUBLIC", "REVOKE DELETE ON TABLE c.s.t FROM public")
	s.admin.Want("SHOW GRANTS ON TABLE c.s.t", "ann SELECT CATALOG c; public INSERT TABLE c.s.t; public UPDATE TABLE c.s.t")
	ann.Run("INSERT INTO c.s.t VALUES (2)", "UPDATE c.s.t SET x = x + 1")
	ann.fails(denied, "INSERT OVERWRITE c.s.t VALUES (2)", "DELETE FROM c.s.t",
		"MERGE INTO c.s.t USING (SELECT 2 AS y) ON x = y WHEN MATCHED THEN DELETE")
	s.admin.Run("REVOKE ALL PRIVILEGES ON CATALOG c FROM ann")
	ann.fails(denied, "SELECT * FROM c.s.t", "USE CATALOG c")
	s.admin.fails("0LP01", "GRANT EXECUTE ON c.s.t TO ann", "GRANT FLY ON SCHEMA c.s TO ann", "GRANT OWNERSHIP ON c.s.t TO ann")
	s.admin.fails("42704", "GRANT SELECT ON c.s.t TO nobody")
}

func TestRoles(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t AS SELECT 1 AS x", "CREATE ROLE readers", "CREATE ROLE staff IN ROLE readers", "CREATE ROLE bosses SUPERUSER",
		"GRANT SELECT ON ALL TABLES IN SCHEMA public TO readers", "GRANT staff TO ann")
	ann.Want("SELECT * FROM t", "1")
	ann.Want("SHOW ROLES", "readers f {}; staff f {readers}")
	ann.Want("SHOW USERS", "ann f {staff}")
	s.admin.Want("SHOW GRANTS TO ann", "readers SELECT TABLE deltasql.default.t")
	s.admin.fails("0LP01", "GRANT ann TO readers", "GRANT staff TO staff")
	s.admin.Run("DROP ROLE staff")
	ann.fails(denied, "SELECT * FROM t")
	s.admin.Run("ALTER GROUP bosses ADD USER ann")
	ann.Run("CREATE CATALOG mine")
	s.admin.Run("REVOKE ROLE bosses FROM USER ann")
	ann.fails(denied, "CREATE CATALOG another")
}

func TestGrantsDieWithTheirObjectOrUser(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t (x INT)", "CREATE VIEW v AS SELECT 1", "GRANT SELECT ON t, v TO ann", "GRANT READ FILES ON LOCATION '$ROOT/lake' TO ann",
		"ALTER TABLE t RENAME TO u", "CREATE OR REPLACE TABLE u AS SELECT 1 AS x", "CREATE OR REPLACE VIEW v AS SELECT 2")
	ann.Want("SELECT * FROM u, v", "1 2")
	s.admin.Run("DROP TABLE u", "CREATE TABLE u (x INT)", "ALTER TABLE u OWNER TO ann")
	s.admin.Want("SHOW GRANTS", "ann READ FILES LOCATION $ROOT/lake; ann SELECT VIEW deltasql.default.v")
	s.admin.fails("2BP01", "DROP USER ann")
	s.admin.Run("ALTER TABLE u SET OWNER TO admin", "DROP USER ann")
	s.user("ann").fails(denied, "SELECT * FROM v", "SELECT * FROM u")
	s.admin.Want("SHOW GRANTS", "")
}

func TestViewsAndFunctionsRunAsTheirOwner(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann, bob := s.user("ann"), s.user("bob")
	s.admin.Run("CREATE SCHEMA hr", "CREATE TABLE hr.pay AS VALUES ('ann', 1), ('bob', 2) AS t(who, pay)",
		"GRANT USE SCHEMA, SELECT ON SCHEMA hr TO ann", "GRANT CREATE ON SCHEMA default TO ann, bob")
	ann.Run("CREATE VIEW mine AS SELECT pay FROM hr.pay WHERE who = current_user", "CREATE FUNCTION total() RETURN SELECT sum(pay) FROM hr.pay")
	bob.fails(denied, "SELECT * FROM mine", "SELECT total()")
	ann.Run("GRANT SELECT ON VIEW mine TO bob", "GRANT EXECUTE ON FUNCTION total TO bob")
	bob.Want("SELECT pay, total() FROM mine", "2 3")
	bob.fails(denied, "SELECT * FROM mine, hr.pay", "CREATE TEMP VIEW t AS SELECT * FROM hr.pay", "GRANT SELECT ON mine TO public")

	ann.Run("CREATE VIEW versions AS SELECT version FROM (DESCRIBE HISTORY hr.pay)", "GRANT SELECT ON versions TO bob")
	bob.Want("SELECT * FROM versions", "0")
	bob.fails(denied, "SELECT * FROM versions, (DESCRIBE HISTORY hr.pay)")

	bob.Run("CREATE VIEW his AS SELECT 1")
	bob.fails(denied, "ALTER VIEW his OWNER TO ann", "ALTER VIEW his OWNER TO admin")
	s.admin.Run("ALTER SCHEMA default OWNER TO bob")
	bob.fails(denied, "ALTER VIEW mine AS SELECT * FROM hr.pay", "CREATE OR REPLACE VIEW mine AS SELECT 1", "CREATE OR REPLACE FUNCTION total() RETURN 1")

	s.admin.Run("REVOKE SELECT ON SCHEMA hr FROM ann")
	bob.fails(denied, "SELECT * FROM mine", "SELECT total()")
	s.admin.fails(denied, "SELECT * FROM mine")
}

func TestListingsHideWhatMayNotBeSeen(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE CATALOG secrets", "CREATE SCHEMA secrets", "CREATE TABLE secrets (x INT)", "CREATE FUNCTION secrets() RETURN 1",
		"CREATE ROLE secrets", "CREATE TABLE shown (x INT)", "GRANT INSERT ON shown TO ann, secrets", "GRANT ALL ON LOCATION '$ROOT/secrets' TO secrets")
	ann.Want("SHOW TABLES", "default shown f")
	for _, sql := range []string{
		"SHOW CATALOGS", "SHOW SCHEMAS", "SHOW TABLE EXTENDED LIKE '*'", "SHOW USER FUNCTIONS", "SHOW ROLES", "SHOW GRANTS", "SHOW GRANTS ON shown",
		"SELECT relname FROM pg_class", "SELECT nspname FROM pg_namespace", "SELECT datname FROM pg_database", "SELECT proname FROM pg_proc", "SELECT rolname FROM pg_roles",
		"SELECT table_name FROM information_schema.columns",
		"SELECT * FROM (SHOW TABLES)", "SELECT * FROM secretz", "SELECT * FROM secretz.t", "USE secretz", "USE CATALOG secretz", "SELECT secretz()",
	} {
		rows, err := ann.Try(sql)
		if err != nil && !strings.Contains(sql, "secretz") || strings.Contains(rows, "secrets") || err != nil && strings.Contains(err.Error(), "secrets") {
			t.Errorf("%s gave %q and the error %v", sql, rows, err)
		}
	}
}

func TestOwnersWorkInTransactions(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("GRANT CREATE SCHEMA ON CATALOG deltasql TO ann")
	ann.Run("BEGIN", "CREATE SCHEMA s", "CREATE TABLE s.t (x INT) TBLPROPERTIES (delta.checkpointInterval = 1, delta.enableDeletionVectors = true)",
		"INSERT INTO s.t VALUES (1), (2)", "SELECT * FROM s.t", "COMMIT",
		"BEGIN", "DELETE FROM s.t WHERE x = 1", "SELECT 1", "COMMIT", "BEGIN", "INSERT INTO s.t VALUES (3)", "ROLLBACK",
		"INSERT INTO s.t VALUES (4); CREATE TABLE s.u AS SELECT * FROM s.t; INSERT INTO s.t VALUES (5)")
	ann.Want("SELECT (SELECT sum(x) FROM s.t), (SELECT sum(x) FROM s.u)", "11 6")
	ann.Run("BEGIN", "INSERT INTO s.t VALUES (1)", "SAVEPOINT p", "DELETE FROM s.t", "ROLLBACK TO p", "INSERT INTO s.u VALUES (1)", "COMMIT")
	ann.Want("SELECT (SELECT sum(x) FROM s.t), (SELECT sum(x) FROM s.u)", "12 7")
	ann.Want("VERIFY TABLE s.t", "")
	ann.Run("DROP SCHEMA s CASCADE")
}

func TestPrivilegeFunctions(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t (x INT)", "CREATE TABLE hidden (y INT)", "CREATE SCHEMA closed", "CREATE FUNCTION f() RETURN 1",
		"CREATE ROLE readers", "CREATE ROLE writers", "GRANT readers TO ann", "GRANT SELECT ON t TO readers")
	ann.Want("SELECT has_table_privilege('t', 'select'), has_table_privilege('t', 'insert'), has_table_privilege('t', 'INSERT, SELECT'), "+
		"has_table_privilege('t', 'select with grant option'), has_table_privilege(current_user, 'default.hidden', 'select')", "t f t f f")
	ann.Want("SELECT has_schema_privilege('public', 'usage'), has_schema_privilege('default', 'create'), has_schema_privilege('closed', 'usage'), "+
		"has_database_privilege('deltasql', 'connect'), has_function_privilege('f()', 'execute'), has_column_privilege('t', 'x', 'select')", "t f f t f t")
	ann.Want("SELECT has_table_privilege('pg_class', 'select'), has_table_privilege(1, 'select') IS NULL, pg_has_role('readers', 'member'), "+
		"pg_has_role('writers', 'member'), is_member('readers'), is_member('nobody')", "t t t f t f")
	ann.Want("SELECT relname, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid "+
		"WHERE c.oid >= 16384 AND attnum > 0 AND has_table_privilege(c.oid, 'select')", "t x")
	ann.Want("SELECT r.rolname, r.rolsuper FROM pg_auth_members JOIN pg_roles r ON r.oid = roleid", "readers f")
	ann.fails(denied, "SELECT has_table_privilege('writers', 't', 'select')")
	ann.fails("42P01", "SELECT has_table_privilege('missing', 'select')")
	ann.fails("22023", "SELECT has_table_privilege('t', 'fly')")
	s.admin.Want("SELECT has_table_privilege('ann', 't', 'select'), has_table_privilege('ann', 'hidden', 'select'), has_table_privilege('hidden', 'delete')", "t f t")
}

func TestAutoCompactionFollowsAUsersInsert(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t (x INT) TBLPROPERTIES (delta.autoOptimize.autoCompact = true)", "GRANT INSERT ON t TO ann")
	ann.Run("SET spark.databricks.delta.autoCompact.minNumFiles = 2", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)")
	s.admin.Want("SELECT numFiles FROM (DESCRIBE DETAIL t)", "1")
}

func TestAShallowCloneNeedsItsSource(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE t TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT * FROM VALUES (1), (2) AS v(x)", "DELETE FROM t WHERE x = 1",
		"GRANT SELECT ON t TO ann", "GRANT CREATE TABLE ON SCHEMA default TO ann")
	ann.Run("CREATE TABLE shallow SHALLOW CLONE t", "CREATE TABLE deep DEEP CLONE shallow")
	ann.Want("SELECT * FROM shallow, deep", "2 2")
	s.admin.Run("REVOKE SELECT ON t FROM ann", "GRANT INSERT ON t TO ann")
	ann.Want("SELECT * FROM deep", "2")
	ann.fails(denied, "SELECT x FROM shallow", "INSERT INTO t VALUES (3); CREATE TABLE again DEEP CLONE shallow")
}
