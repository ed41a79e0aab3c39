package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

// serve runs use with a connection to a server that lasts just as long.
func serve(t testing.TB, dataDir string, use func(*testenv.Client)) {
	server, err := sqllogic.StartServer(engine.Config{DataDir: dataDir})
	testenv.Must(t, err)
	defer func() { testenv.Must(t, server.Close()) }()
	use(testenv.Connect(t, server.DSN))
}

func lastResult(c *testenv.Client, sql string) *pgconn.Result {
	c.T.Helper()
	last, err := testenv.LastResult(c.Conn, sql)
	testenv.Must(c.T, err)
	return last
}

func TestOIDsOutlastARestart(t *testing.T) {
	const listing = "SELECT relname, oid, relnamespace, relowner FROM pg_class WHERE relname IN ('t', 't_pk', 'v') ORDER BY 1"
	dir, before, dropped := t.TempDir(), "", ""
	serve(t, dir, func(c *testenv.Client) {
		c.Run("CREATE TABLE t (id INT NOT NULL PRIMARY KEY); CREATE VIEW v AS SELECT 1; CREATE VIEW gone AS SELECT 1")
		before, dropped = c.Run(listing), c.Run("SELECT 'gone'::regclass::oid")
		c.Run("DROP VIEW gone")
	})
	serve(t, dir, func(c *testenv.Client) {
		c.Want(listing, before)
		if c.Run("CREATE VIEW later AS SELECT 1; SELECT 'later'::regclass::oid") == dropped {
			t.Errorf("the oid %s is used again", dropped)
		}
	})
}

func TestBrokenTableIsListed(t *testing.T) {
	location := filepath.ToSlash(t.TempDir())
	dir := t.TempDir()
	serve(t, dir, func(c *testenv.Client) {
		c.Run("CREATE TABLE broken (a INT) LOCATION '" + location + "'")
		c.Run("CREATE TABLE whole (b INT)")
	})
	if err := os.WriteFile(filepath.Join(location, "_delta_log", fmt.Sprintf("%020d.json", 1)), []byte("{not json"), 0o644); err != nil {
		t.Fatal(err)
	}
	serve(t, dir, func(c *testenv.Client) {
		c.Want("SELECT relname, relnatts, pg_table_size(oid) IS NULL FROM pg_class WHERE oid >= 16384 ORDER BY 1", "broken 0 t; whole 1 f")
		c.Want("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'default'", "whole b")
	})
}

func TestResultColumnsOnTheWire(t *testing.T) {
	serve(t, t.TempDir(), func(c *testenv.Client) {
		c.Run("CREATE TABLE t (a INT, b INT NOT NULL PRIMARY KEY); INSERT INTO t VALUES (1, 2); CREATE VIEW v AS SELECT b FROM t")
		var origins []string
		for _, f := range lastResult(c, "SELECT t.b AS renamed, a + 1, v.b FROM t, v ORDER BY a").FieldDescriptions {
			origins = append(origins, c.Run(fmt.Sprintf("SELECT %d::regclass, %d", f.TableOID, f.TableAttributeNumber)))
		}
		if got, want := strings.Join(origins, "; "), "t 2; - 0; v 1"; got != want {
			t.Errorf("origins are %s, want %s", got, want)
		}

		const labelled = "SELECT relnamespace::regnamespace, relname, relkind, indkey, indclass, indrelid::regclass, ARRAY[23::regtype], 7::oid " +
			"FROM pg_index JOIN pg_class ON oid = indrelid"
		c.Want(labelled, `"default" t r 2 0 t {integer} 7`)
		result := c.Conn.ExecParams(t.Context(), labelled+" WHERE oid = $1::regclass", [][]byte{[]byte("t")}, nil, nil, []int16{1}).Read()
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		var oids []uint32
		for _, f := range result.FieldDescriptions {
			oids = append(oids, f.DataTypeOID)
		}
		if got, want := fmt.Sprintf("%d %x", oids, result.Rows[0][7]), "[4089 19 18 22 30 2205 2211 26] 00000007"; got != want {
			t.Errorf("types and the binary oid are %s, want %s", got, want)
		}
	})
}

func TestEverySystemTableCanBeRead(t *testing.T) {
	serve(t, t.TempDir(), func(c *testenv.Client) {
		c.Run("CREATE TABLE t (a INT NOT NULL PRIMARY KEY, b INT DEFAULT 1 REFERENCES t (a)); CREATE VIEW v AS SELECT 1; CREATE FUNCTION f(x INT) RETURN x")
		for _, row := range lastResult(c, "SELECT oid::regclass, relnatts FROM pg_class WHERE oid < 16384").Rows {
			result := c.Conn.ExecParams(t.Context(), "SELECT * FROM "+string(row[0]), nil, nil, nil, []int16{1}).Read()
			if result.Err != nil || len(result.Rows) > 0 && fmt.Sprint(len(result.Rows[0])) != string(row[1]) {
				t.Errorf("%s does not give its %s columns: %v", row[0], row[1], result.Err)
			}
		}
	})
}

// BenchmarkBrowse lists 2,000 tables of 20 columns as tools do, with their logs cached.
func BenchmarkBrowse(b *testing.B) {
	serve(b, b.TempDir(), func(c *testenv.Client) {
		var columns, script []string
		for i := range 20 {
			columns = append(columns, fmt.Sprintf("column_%d BIGINT", i))
		}
		for i := range 2000 {
			script = append(script, fmt.Sprintf("CREATE TABLE table_%d (%s) COMMENT 'a table'", i, strings.Join(columns, ", ")))
		}
		c.Run(strings.Join(script, ";"))
		for _, query := range [][2]string{
			{"names", "SELECT table_schema, table_name FROM information_schema.tables ORDER BY 1, 2"},
			{"comments", "SELECT relname, obj_description(oid, 'pg_class'), pg_table_size(oid) FROM pg_class WHERE pg_table_is_visible(oid) ORDER BY 1"},
			{"columns", "SELECT * FROM information_schema.columns ORDER BY table_name, ordinal_position"},
			{"attributes", `SELECT nspname, relname, attname, typname, pg_get_expr(adbin, adrelid), description FROM pg_namespace n
				JOIN pg_class c ON relnamespace = n.oid JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON atttypid = t.oid
				LEFT JOIN pg_attrdef ON attrelid = adrelid AND attnum = adnum LEFT JOIN pg_description ON objoid = c.oid AND objsubid = attnum ORDER BY 1, 2, attnum`},
			{"one table", "SELECT attname FROM pg_attribute WHERE attrelid = 'table_7'::regclass"},
		} {
			c.Run(query[1])
			b.Run(query[0], func(b *testing.B) {
				for b.Loop() {
					_, err := testenv.LastResult(c.Conn, query[1])
					testenv.Must(b, err)
				}
			})
		}
	})
}
