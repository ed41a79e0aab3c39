package security

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	sqlast "github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// guarded has statements that a user may not run, each with the grants that are just enough. They
// run in order, so one can leave something for the next. "own X" passes X to the user, and "admin"
// makes the user an administrator.
var guarded = [][]string{
	{"SELECT * FROM s.t", "SELECT ON s.t"},
	{"SELECT s.f()", "EXECUTE ON FUNCTION s.f"},
	{"EXPLAIN SELECT * FROM s.t", "SELECT ON s.t"},
	{"EXPLAIN INSERT INTO s.t VALUES (1, 1)", "INSERT ON s.t"},
	{"EXECUTE IMMEDIATE 'TRUNCATE TABLE s.t'", "DELETE ON s.t"},
	{"DECLARE a = (SELECT max(x) FROM s.t)", "SELECT ON s.t"},
	{"SET VAR a = (SELECT max(x) FROM s.t)", "SELECT ON s.t"},
	{"INSERT INTO s.t VALUES (1, 1)", "INSERT ON s.t"},
	{"INSERT OVERWRITE s.t VALUES (1, 1)", "INSERT ON s.t", "DELETE ON s.t"},
	{"INSERT INTO s.t REPLACE WHERE x = 1 VALUES (1, 1)", "SELECT ON s.t", "INSERT ON s.t", "DELETE ON s.t"},
	{"UPDATE s.t SET x = 2", "SELECT ON s.t", "UPDATE ON s.t"},
	{"MERGE INTO s.t USING (SELECT 2 AS y) ON x = y WHEN MATCHED THEN UPDATE SET x = 3 WHEN NOT MATCHED THEN INSERT VALUES (1, 1)",
		"SELECT ON s.t", "UPDATE ON s.t", "INSERT ON s.t"},
	{"DELETE FROM s.t WHERE x = 3", "SELECT ON s.t", "DELETE ON s.t"},
	{"TRUNCATE TABLE s.t", "DELETE ON s.t"},
	{"VERIFY TABLE s.t", "SELECT ON s.t"},
	{"COPY s.t TO STDOUT", "SELECT ON s.t"},
	{"COPY s.t FROM STDIN", "INSERT ON s.t"},
	{"DECLARE c CURSOR WITH HOLD FOR SELECT * FROM s.t", "SELECT ON s.t"},
	{"OPTIMIZE s.t", "SELECT ON s.t", "MODIFY ON s.t"},
	{"REORG TABLE s.t APPLY (PURGE)", "SELECT ON s.t", "MODIFY ON s.t"},
	{"VACUUM s.t", "own TABLE s.t"},
	{"RESTORE s.t VERSION AS OF 2", "own TABLE s.t"},
	{"CREATE TABLE s.deep DEEP CLONE s.t", "CREATE TABLE ON SCHEMA s", "SELECT ON s.t"},
	{"CONVERT TO DELTA parquet.`$ROOT/lake/found`", "READ FILES ON LOCATION '$ROOT/lake'", "WRITE FILES ON LOCATION '$ROOT/lake'"},
	{"INSERT OVERWRITE DIRECTORY '$ROOT/out' USING parquet SELECT 1", "READ FILES ON LOCATION '$ROOT/out'", "WRITE FILES ON LOCATION '$ROOT/out'"},
	{"COPY (SELECT 1 AS x, 1 AS p) TO '$ROOT/in/a.parquet'", "READ FILES ON LOCATION '$ROOT/in'", "WRITE FILES ON LOCATION '$ROOT/in'"},
	{"COPY s.t TO '$ROOT/out/t.csv'", "SELECT ON s.t", "READ FILES ON LOCATION '$ROOT/out'", "WRITE FILES ON LOCATION '$ROOT/out'"},
	{"COPY s.t FROM '$ROOT/out/t.csv'", "INSERT ON s.t", "READ FILES ON LOCATION '$ROOT/out'"},
	{"COPY s.t FROM '$ROOT/in/a.parquet'", "INSERT ON s.t", "READ FILES ON LOCATION '$ROOT/in'"},
	{"COPY INTO s.t FROM '$ROOT/in' FILEFORMAT = PARQUET VALIDATE", "INSERT ON s.t", "READ FILES ON LOCATION '$ROOT/in'"},
	{"COPY INTO s.t FROM '$ROOT/in' FILEFORMAT = PARQUET", "INSERT ON s.t", "READ FILES ON LOCATION '$ROOT/in'"},
	{"CREATE TEMP VIEW files USING parquet OPTIONS (path '$ROOT/in')", "READ FILES ON LOCATION '$ROOT/in'"},
	{"SELECT * FROM files", "READ FILES ON LOCATION '$ROOT/in'"},
	{"CREATE TABLE s.mine USING parquet LOCATION '$ROOT/in/*.parquet'", "CREATE TABLE ON SCHEMA s", "READ FILES ON LOCATION '$ROOT/in'"},
	{"SELECT * FROM s.mine", "READ FILES ON LOCATION '$ROOT/in'"},
	{"SELECT * FROM s.files", "SELECT ON s.files"},
	{"ANALYZE TABLE s.t COMPUTE STATISTICS", "SELECT ON s.t"},

	{"USE closed", "USE SCHEMA ON SCHEMA closed"},
	{"SHOW SCHEMAS IN c", "USE CATALOG ON CATALOG c"},
	{"SHOW TABLES IN closed", "USE SCHEMA ON SCHEMA closed"},
	{"SHOW TABLE EXTENDED IN closed LIKE '*'", "USE SCHEMA ON SCHEMA closed"},
	{"SHOW FUNCTIONS IN closed", "USE SCHEMA ON SCHEMA closed"},
	{"DESCRIBE SCHEMA closed", "USE SCHEMA ON SCHEMA closed"},
	{"SHOW COLUMNS IN s.t", "INSERT ON s.t"},
	{"SHOW TBLPROPERTIES s.t", "SELECT ON s.t"},
	{"SHOW CREATE TABLE s.t", "SELECT ON s.t"},
	{"SHOW PARTITIONS s.t", "SELECT ON s.t"},
	{"SHOW GRANTS ON s.t", "SELECT ON s.t"},
	{"DESCRIBE s.t", "UPDATE ON s.t"},
	{"DESCRIBE QUERY SELECT * FROM s.t", "SELECT ON s.t"},
	{"DESCRIBE DETAIL s.t", "SELECT ON s.t"},
	{"DESCRIBE HISTORY s.t", "SELECT ON s.t"},
	{"DESCRIBE FUNCTION s.f", "EXECUTE ON FUNCTION s.f"},

	{"ALTER MATERIALIZED VIEW s.timed ADD SCHEDULE EVERY 1 DAY", "own TABLE s.timed"},

	{"ABANDON COMMIT ON s.t", "admin"},
	{"BACKUP CATALOG TO STDOUT", "admin"},
	{"SELECT goroutines FROM system.runtime.process", "admin"},
	{"CREATE CATALOG d", "admin"},
	{"CREATE SCHEMA n", "CREATE SCHEMA ON CATALOG deltasql"},
	{"CREATE TABLE s.n AS SELECT * FROM s.t", "CREATE TABLE ON SCHEMA s", "SELECT ON s.t"},
	{"CREATE VIEW s.nv AS SELECT * FROM s.t", "CREATE TABLE ON SCHEMA s", "SELECT ON s.t"},
	{"CREATE FUNCTION s.nf() RETURN 1", "CREATE FUNCTION ON SCHEMA s"},
	{"REGISTER TABLES FROM '$ROOT/lake' INTO s", "CREATE TABLE ON SCHEMA s", "READ FILES ON LOCATION '$ROOT/lake'"},
	{"CREATE OR REPLACE TABLE s.spare (x INT)", "own TABLE s.spare"},
	{"ALTER TABLE s.t ADD COLUMN z INT", "own TABLE s.t"},
	{"COMMENT ON TABLE s.t IS 'x'", "own SCHEMA s"},
	{"ALTER TABLE s.spare RENAME TO s.renamed", "own TABLE s.spare", "CREATE TABLE ON SCHEMA s"},
	{"CREATE MATERIALIZED VIEW s.mv AS SELECT * FROM s.t", "CREATE TABLE ON SCHEMA s", "SELECT ON s.t"},
	{"REFRESH MATERIALIZED VIEW s.constant", "MODIFY ON s.constant"},
	{"CREATE FLOW f AS INSERT ONCE INTO s.flowing BY NAME SELECT 1 AS x", "own TABLE s.flowing"},
	{"DROP FLOW f ON s.flowing", "own TABLE s.flowing"},
	{"CREATE PIPELINE mine TARGET s AS $$ CREATE MATERIALIZED VIEW one AS SELECT 1 AS x $$", "CREATE TABLE ON SCHEMA s"},
	{"REFRESH PIPELINE mine", "CREATE TABLE ON SCHEMA s"},
	{"VALIDATE PIPELINE theirs", "admin"},
	{"DESCRIBE PIPELINE theirs", "admin"},
	{"DROP PIPELINE theirs", "admin"},
	{"ALTER VIEW s.v AS SELECT 2", "own VIEW s.v"},
	{"ALTER SCHEMA s SET DBPROPERTIES (a = 1)", "own SCHEMA s"},
	{"ALTER TABLE s.t OWNER TO CURRENT_USER", "own SCHEMA s"},
	{"GRANT SELECT ON s.v TO admin", "own VIEW s.v"},
	{"GRANT READ FILES ON LOCATION '$ROOT/lake' TO admin", "admin"},
	{"CREATE ROLE r", "admin"},
	{"GRANT r TO ann", "admin"},
	{"DROP ROLE r", "admin"},
	{"DROP VIEW s.v", "own VIEW s.v"},
	{"DROP TABLE s.renamed", "own TABLE s.renamed"},
	{"SHOW TABLES DROPPED IN s", "admin"},
	{"UNDROP TABLE s.renamed", "admin"},
	{"DROP FUNCTION s.f", "own FUNCTION s.f"},
	{"DROP SCHEMA closed", "own SCHEMA closed"},
	{"DROP CATALOG c", "own CATALOG c"},
}

// free has the statements that concern only the user's own connection, or show only what the user may see.
var free = []string{
	"BEGIN", "SET TRANSACTION READ ONLY", "SAVEPOINT p", "ROLLBACK TO p", "RELEASE p", "COMMIT", "ROLLBACK", "SET timezone = 'UTC'", "SET", "SHOW timezone", "RESET ALL", "DEALLOCATE ALL",
	"FETCH 1 FROM c", "CLOSE c", "UNLISTEN *", "DROP TEMPORARY VARIABLE a", "DISCARD ALL", "SHOW CATALOGS", "SHOW CURRENT SCHEMA", "SHOW USERS", "SHOW PIPELINES",
	"SHOW SCHEDULES", "CREATE TEMP VIEW v AS SELECT 1", "DROP VIEW v", "CREATE TEMP FUNCTION f() RETURN 1", "DROP TEMP FUNCTION f",
}

func TestEachStatementNeedsItsPrivileges(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE CATALOG c", "CREATE SCHEMA closed", "CREATE SCHEMA s", "GRANT USE SCHEMA ON SCHEMA s TO ann",
		"CREATE TABLE s.t (x INT, p INT) PARTITIONED BY (p)", "CREATE TABLE s.spare (x INT)", "CREATE VIEW s.v AS SELECT 1", "CREATE FUNCTION s.f() RETURN 1",
		"CREATE TABLE delta.`$ROOT/lake/found` (x INT)", "CREATE TABLE s.files (x INT) USING parquet LOCATION '$ROOT/in'")
	s.admin.Run("CREATE MATERIALIZED VIEW s.timed AS SELECT 1 AS x")
	s.admin.Run("CREATE MATERIALIZED VIEW s.constant AS SELECT 1 AS x", "CREATE STREAMING TABLE s.flowing",
		"CREATE PIPELINE theirs TARGET s AS $$ CREATE MATERIALIZED VIEW two AS SELECT 2 AS x $$")
	for _, test := range guarded {
		sql, needs := test[0], test[1:]
		for _, need := range needs {
			s.admin.Run(grantOf(need, true))
		}
		for _, need := range needs {
			s.admin.Run(grantOf(need, false))
			ann.fails(denied, sql)
			s.admin.Run(grantOf(need, true))
		}
		if _, err := ann.Try(sql); err != nil && !strings.Contains(err.Error(), "NO_BROKEN_COMMIT") {
			t.Errorf("%s with %q: %v", sql, needs, err)
		}
		for _, need := range needs {
			_, _ = s.admin.Try(grantOf(need, false)) // the object may be gone
		}
	}
	ann.Run(free...)

	// All that can be granted does not make an owner.
	s.admin.Run("ALTER TABLE s.t OWNER TO admin", "GRANT ALL PRIVILEGES ON CATALOG deltasql TO ann")
	ann.fails(denied, "DROP TABLE s.t", "ALTER TABLE s.t ADD COLUMN w INT", "REPLACE TABLE s.t (x INT)", "GRANT SELECT ON s.t TO public", "DROP SCHEMA s CASCADE")
}

// grantOf returns the statement that gives what a test needs, or takes it away.
func grantOf(need string, give bool) string {
	object, owns := strings.CutPrefix(need, "own ")
	pair := [2]string{"REVOKE " + need + " FROM ann", "GRANT " + need + " TO ann"}
	if owns {
		pair = [2]string{"ALTER " + object + " OWNER TO admin", "ALTER " + object + " OWNER TO ann"}
	} else if need == "admin" {
		pair = [2]string{"ALTER USER ann NOSUPERUSER", "ALTER USER ann SUPERUSER"}
	}
	if give {
		return pair[1]
	}
	return pair[0]
}

func TestEveryKindOfStatementIsTried(t *testing.T) {
	tried, statements := map[string]bool{}, free
	for _, test := range guarded {
		statements = append(statements, test[0])
	}
	for _, sql := range statements {
		trees, err := parser.Parse(sql, sqlast.DialectDefault)
		testenv.Must(t, err)
		tried[reflect.TypeOf(trees[0]).Elem().Name()] = true
	}
	kinds := statementKinds(t)
	if len(kinds) < len(tried) {
		t.Fatalf("only %d kinds of statement were found", len(kinds))
	}
	for _, kind := range kinds {
		if !tried[kind] {
			t.Errorf("ast.%s is in neither guarded nor free. Say in command.Authorize what it needs, and add it to one.", kind)
		}
	}
}

// statementKinds names the structs of package ast that embed Span.
func statementKinds(t *testing.T) (kinds []string) {
	files, err := filepath.Glob("../../sql/ast/*.go")
	testenv.Must(t, err)
	for _, file := range files {
		tree, err := goparser.ParseFile(token.NewFileSet(), file, nil, 0)
		testenv.Must(t, err)
		for node := range ast.Preorder(tree) {
			if spec, ok := node.(*ast.TypeSpec); ok && embedsSpan(spec.Type) {
				kinds = append(kinds, spec.Name.Name)
			}
		}
	}
	return kinds
}

func embedsSpan(typ ast.Expr) bool {
	if s, ok := typ.(*ast.StructType); ok {
		for _, field := range s.Fields.List {
			if name, ok := field.Type.(*ast.Ident); ok && field.Names == nil && name.Name == "Span" {
				return true
			}
		}
	}
	return false
}
