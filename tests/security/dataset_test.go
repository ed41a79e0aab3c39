package security

import (
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestRefreshRunsWithItsOwnersRights(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann, bob := s.user("ann"), s.user("bob")
	s.admin.Run("CREATE TABLE src AS SELECT 1 AS x", "CREATE TABLE secret AS SELECT 7 AS x", "GRANT SELECT ON src TO ann", "GRANT CREATE TABLE ON SCHEMA default TO ann")
	ann.Run("CREATE MATERIALIZED VIEW v AS SELECT sum(x) AS total FROM src", "CREATE STREAMING TABLE st AS SELECT * FROM STREAM(src)",
		"CREATE PRIVATE MATERIALIZED VIEW mine AS SELECT 1 AS x", "GRANT ALL PRIVILEGES ON v, st, mine TO bob",
		"CREATE PIPELINE p TARGET default AS $$ CREATE MATERIALIZED VIEW pv AS SELECT * FROM src $$", "REFRESH PIPELINE p")
	s.admin.Run("INSERT INTO src VALUES (2)")
	bob.Run("REFRESH MATERIALIZED VIEW v", "REFRESH STREAMING TABLE st")
	bob.Want("SELECT total + (SELECT count(*) FROM st) FROM v", "5")

	// Neither a grant nor owning the schema lets bob put words in ann's mouth.
	bob.fails(denied, "SELECT * FROM src", "SELECT * FROM mine", "SELECT * FROM event_log(TABLE(v))", "SELECT * FROM event_log('p')",
		"REFRESH PIPELINE p", "VALIDATE PIPELINE p", "DESCRIBE PIPELINE p", "DROP PIPELINE p")
	bob.Want("SELECT count(*) FROM (SHOW PIPELINES)", "0")
	s.admin.Run("ALTER SCHEMA default OWNER TO bob")
	bob.fails(denied, "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1 AS total", "CREATE FLOW f AS INSERT INTO st BY NAME SELECT * FROM STREAM(src)",
		"CREATE OR REPLACE PIPELINE p TARGET default AS $$ CREATE MATERIALIZED VIEW pv AS SELECT 1 AS x $$")
	s.admin.Run("ALTER SCHEMA default OWNER TO admin")

	// An administrator who asks for the refresh lends it nothing.
	ann.Run("CREATE OR REPLACE PIPELINE p TARGET default AS $$ CREATE MATERIALIZED VIEW pv AS SELECT * FROM secret $$",
		"CREATE PIPELINE files TARGET default AS $$ CREATE MATERIALIZED VIEW fv AS SELECT * FROM text.`$ROOT/x.txt` $$")
	s.admin.Run("REVOKE SELECT ON src FROM ann")
	s.admin.fails(denied, "REFRESH MATERIALIZED VIEW v", "REFRESH STREAMING TABLE st", "REFRESH PIPELINE p", "REFRESH PIPELINE files")
	ann.fails(denied, "CREATE PIPELINE read TARGET default FROM '$ROOT'", "ALTER PIPELINE p OWNER TO bob")

	s.admin.Run("ALTER PIPELINE p OWNER TO bob", "ALTER MATERIALIZED VIEW v OWNER TO bob", "GRANT SELECT ON secret TO bob", "GRANT SELECT ON MATERIALIZED VIEW v TO ann")
	bob.Run("REFRESH PIPELINE p")
	bob.Want("SELECT * FROM pv", "7")
	ann.fails(denied, "SELECT * FROM pv")
}

func TestAFailedRefreshShowsRowsOnlyToTheOwner(t *testing.T) {
	s := start(t, pgwire.Config{})
	bob := s.user("bob")
	s.admin.Run("CREATE TABLE src (pin STRING)", "CREATE MATERIALIZED VIEW v AS SELECT count(int(pin)) AS n FROM src", "INSERT INTO src VALUES ('hunter2')",
		"CREATE STREAMING TABLE st (CONSTRAINT c EXPECT (pin = '') ON VIOLATION FAIL UPDATE)", "CREATE FLOW f AS INSERT INTO st BY NAME SELECT * FROM STREAM(src)",
		"GRANT MODIFY ON v, st TO bob")
	for sql, state := range map[string]string{"REFRESH MATERIALIZED VIEW v": "22P02", "REFRESH STREAMING TABLE st": "23514"} {
		if message := s.admin.fails(state, sql); !strings.Contains(message, "hunter2") {
			t.Errorf("the owner is told only %q", message)
		}
		if message := bob.fails(state, sql); strings.Contains(message, "hunter2") {
			t.Errorf("bob is told %q", message)
		}
	}
}

// A dataset's directory holds a note with its statements, and so with any login for its source.
func TestALogCannotNameTheServersFilesInATable(t *testing.T) {
	s, ann, managed := lake(t)
	s.admin.Run("GRANT SELECT ON m TO ann")
	note := s.root + managed + "/_deltasql/table.json"
	info, err := os.Stat(note)
	testenv.Must(t, err)
	ann.craft("t", map[string]any{"path": note, "size": info.Size()})
	ann.fails(denied, "CREATE TABLE delta.`$ROOT/open/copy` DEEP CLONE t")
}

func TestNoGrantOpensAPrivateDataset(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann, bob := s.user("ann"), s.user("bob")
	s.admin.Run("GRANT CREATE TABLE ON SCHEMA default TO ann", "GRANT CREATE TABLE ON SCHEMA default TO bob")
	const definition = " PARTITIONED BY (p) AS SELECT 1 AS x, 'a' AS p"
	ann.Run("CREATE PRIVATE MATERIALIZED VIEW alone"+definition,
		"CREATE PIPELINE p TARGET default AS $$ CREATE PRIVATE MATERIALIZED VIEW piped"+definition+" $$", "REFRESH PIPELINE p",
		"GRANT ALL PRIVILEGES ON alone, piped TO bob")
	for _, name := range []string{"alone", "piped"} {
		for _, verb := range []string{
			"DESCRIBE", "DESCRIBE EXTENDED", "DESCRIBE DETAIL", "DESCRIBE HISTORY", "SHOW PARTITIONS", "SHOW COLUMNS IN",
			"SHOW TBLPROPERTIES", "SHOW CREATE TABLE", "OPTIMIZE",
		} {
			bob.fails(denied, verb+" "+name)
			ann.Run(verb + " " + name)
		}
		bob.fails(denied, "CREATE TABLE copy LIKE "+name, "REFRESH MATERIALIZED VIEW "+name)
	}
	s.admin.Run("ALTER SCHEMA default OWNER TO bob")
	bob.Run("DROP MATERIALIZED VIEW alone")
}

func TestAParametersDefaultShowsNoSecret(t *testing.T) {
	s := start(t, pgwire.Config{})
	s.admin.Run(`CREATE FUNCTION login(jaas STRING DEFAULT 'PlainLoginModule required password="hunter2";', n INT DEFAULT 7) RETURNS STRING RETURN jaas`,
		"CREATE FUNCTION options(word STRING DEFAULT 'hunter2') RETURNS MAP<STRING, STRING> RETURN map('kafka.ssl.key.password', word)")
	for _, sql := range []string{"DESCRIBE FUNCTION login", "DESCRIBE FUNCTION EXTENDED options", "SELECT * FROM information_schema.parameters"} {
		if shown := s.admin.Run(sql); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "<redacted>") {
			t.Errorf("%s shows %s", sql, shown)
		}
	}
	s.admin.Want("SELECT parameter_default FROM information_schema.parameters WHERE parameter_name = 'n'", "7")
}
