package security

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestUsersSeeOnlyTheirOwnStatements(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann, bob := s.user("ann"), s.user("bob")
	ann.Run("SELECT 'by ann'")
	bob.Run("SELECT 'by bob'")
	const texts = "SELECT executed_by FROM system.query.history WHERE statement_text LIKE 'SELECT ''by %' ORDER BY 1"
	const details = "SELECT count(*) FROM system.query.operators WHERE operator = 'Project' AND detail LIKE '''by ann%'"
	ann.Want(texts, "ann")
	bob.Want(texts, "bob")
	s.admin.Want(texts, "ann; bob")
	ann.Want(details, "1")
	bob.Want(details, "0")

	s.admin.Run("CREATE VIEW everyones AS SELECT * FROM system.query.history", "GRANT SELECT ON everyones TO bob")
	bob.Want("SELECT DISTINCT executed_by FROM everyones", "bob")

	s.admin.Run("DROP USER ann")
	s.user("ann").Want(texts, "")
}

func TestARefreshsPlansAreItsOwners(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann := s.user("ann")
	s.admin.Run("CREATE TABLE salaries AS SELECT 1 AS pay", "CREATE MATERIALIZED VIEW total AS SELECT sum(pay) AS n FROM salaries",
		"INSERT INTO salaries VALUES (2)", "GRANT ALL PRIVILEGES ON total TO ann")
	ann.Run("REFRESH MATERIALIZED VIEW total")
	const scans = "SELECT count(*) > 0 FROM system.query.operators WHERE operator = 'Scan' AND detail LIKE 'deltasql.default.salaries%'"
	ann.Want(scans, "f")
	s.admin.Want(scans, "t")
	s.admin.Want("SELECT p.executed_by FROM system.query.history f JOIN system.query.history p ON f.parent_statement_id = p.statement_id "+
		"WHERE p.statement_type = 'REFRESH' AND f.executed_by <> 'ann'", "ann")
}

func TestSecretsAreNotRecorded(t *testing.T) {
	const secret = "hunter2_hunter2_"
	var dir string
	t.Cleanup(func() { // after the server's, which stores the history
		stored, err := os.ReadFile(filepath.Join(dir, "history.jsonl"))
		if err != nil || strings.Contains(string(stored), secret) || !strings.Contains(string(stored), "CREATE USER eve") {
			t.Errorf("the file holds %s: %v", stored, err)
		}
		_ = os.RemoveAll(dir)
	})
	dir, err := os.MkdirTemp("", "history")
	testenv.Must(t, err)
	s := start(t, pgwire.Config{}, func(cfg *engine.Config) { cfg.DataDir = dir })
	s.admin.Run("CREATE USER eve PASSWORD '"+secret+"'", "CREATE TABLE t AS SELECT 'a' AS x",
		"CREATE VIEW v AS SELECT aes_encrypt(x, '"+secret+"') FROM t", "SELECT * FROM v",
		"EXECUTE IMMEDIATE 'ALTER USER eve PASSWORD ''"+secret+"'''")
	s.admin.fails("42601", "CREATE USER zed PASWORD '"+secret+"'", "ALTER USER eve PASSWORD "+secret)
	for _, dialect := range []string{"default", "spark"} {
		s.admin.Run("SET dialect = " + dialect)
		for _, sql := range []string{"SELECT $1", "SELECT upper($1), x FROM t WHERE x <> $1", "SELECT CAST($1 AS INT) FROM t", "SELECT * FROM IDENTIFIER($1)", "SELECT raise_error($1)"} {
			s.admin.Conn.ExecParams(t.Context(), sql, [][]byte{[]byte(secret)}, []uint32{25}, nil, nil).Read()
		}
	}
	s.admin.Want("SELECT count(*) FROM system.query.history WHERE statement_text LIKE '%$' || '1%'", "10")
	all := s.admin.Run("SELECT * FROM system.query.history LEFT JOIN system.query.operators USING (statement_id)")
	if at := strings.Index(strings.ToLower(all), secret); at >= 0 {
		t.Errorf("the history shows %s", all[max(0, at-300):at+len(secret)])
	}
}
