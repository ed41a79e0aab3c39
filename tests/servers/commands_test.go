package servers

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/deltasql/deltasql/internal/testenv"
)

func copyCatalog(c *cluster) {
	dir := c.TempDir()
	tables := filepath.Join(dir, "tables")
	own := func(sql string) { c.command(true, "", "sql", "--data-dir", dir, "-c", sql) }
	c.command(false, "has no catalog", "catalog", "copy", "--data-dir", dir, "--to", c.catalog)
	own("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS SELECT sum(n) FROM t; CREATE TABLE u AS SELECT * FROM t")

	moved := []string{"catalog", "copy", "--data-dir", dir, "--to", c.catalog, "--warehouse", c.warehouse}
	c.command(false, "is missing from", moved...)
	testenv.Must(c, os.CopyFS(c.warehouse, os.DirFS(tables)))
	own("INSERT INTO t VALUES (2)")
	c.command(false, "deltasql.default.t is missing from .* out of date", moved...)
	testenv.Must(c, os.RemoveAll(c.warehouse))
	testenv.Must(c, os.CopyFS(c.warehouse, os.DirFS(tables)))
	c.command(true, "Managed tables: 2", moved...)
	c.command(false, "CATALOG_NOT_EMPTY", moved...)
	a := c.connect(c.start().DSN)
	a.Run("INSERT INTO t VALUES (4)")
	a.Want("SELECT * FROM v", "7")
	a.Want("SELECT target_table_name FROM system.access.table_lineage WHERE source_table_name = 't'", "u")

	inPlace := c.postgres.NewCatalog()
	c.command(true, "they are used in .*tables", "catalog", "copy", "--data-dir", dir, "--to", inPlace)
	c.connect(testenv.StartServer(c, c.program, "--catalog", inPlace).DSN).Want("SELECT * FROM v", "3")
}

func backUpAndRecover(c *cluster) {
	server, file := c.start(), filepath.Join(c.TempDir(), "backup")
	a := c.connect(server.DSN)
	a.Run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)", "CREATE VIEW v AS SELECT sum(n) FROM t")
	c.command(true, "Backed up", "catalog", "backup", file, "--catalog", c.catalog)
	a.Run("DROP VIEW v", "CREATE TABLE later (n INT); INSERT INTO t VALUES (2)")
	c.command(false, "CATALOG_IN_USE", "catalog", "restore", file, "--catalog", c.catalog)
	server.Stop()

	for _, url := range []string{c.catalog, c.postgres.NewCatalog()} {
		c.command(true, "later: registered.*Managed tables: 2", "catalog", "restore", file, "--catalog", url)
		c.command(true, "3", "sql", "--catalog", url, "-c", "INSERT INTO t VALUES (0); SELECT * FROM v")
	}
	c.catalog = c.postgres.NewCatalog()
	c.command(false, "CATALOG_MISSING", "sql", "--catalog", c.catalog, "--warehouse", c.warehouse, "-c", "SELECT 1")
	c.command(true, "Managed tables: 2", "catalog", "rebuild", "--catalog", c.catalog, "--warehouse", c.warehouse)
	c.connect(c.start().DSN).Want("SELECT sum(n) FROM t", "3")
}

func refuseBadSettings(c *cluster) {
	const secret = testenv.PostgresPassword
	refused := func(pattern, url string, flags ...string) {
		c.Helper()
		c.command(false, pattern, append([]string{"sql", "-c", "SELECT 1", "--catalog", url}, flags...)...)
	}
	refused("needs a warehouse", c.catalog)
	refused("must start with postgres://", "password="+secret)
	refused("has an @", strings.Replace(c.catalog, secret, "x@"+secret, 1))
	refused("has an @", strings.Replace(c.catalog, secret, "1/"+secret, 1))
	refused("malformed", c.catalog+"&connect_timeout="+secret)
	refused("password authentication failed", strings.Replace(c.catalog, secret, secret+"x", 1))
	refused(`"absent" does not exist`, strings.Replace(c.catalog, "/postgres?", "/absent?", 1))
	refused("has no schema", c.postgres.URL+"&search_path=absent")
	c.command(false, "name the target with --to", "catalog", "copy", c.catalog)
	c.connect(c.start().DSN).Run("CREATE TABLE t (n INT)")
	refused("WAREHOUSE_MISMATCH", c.catalog, "--warehouse", c.TempDir())
}
