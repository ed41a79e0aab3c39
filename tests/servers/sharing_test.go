package servers

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

func startAtOnce(c *cluster) {
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			c.command(true, "", "sql", "--catalog", c.catalog, "--warehouse", c.warehouse, "-c", fmt.Sprintf("CREATE TABLE t%d AS SELECT 1 AS n", i))
		})
	}
	group.Wait()
	c.connect(c.start().DSN).Want("SELECT count(*), count(DISTINCT oid) FROM pg_catalog.pg_class WHERE relname LIKE 't_'", "4 4")
}

func shareTablesAndViews(c *cluster) {
	a, b := c.pair()
	b.Fails("SELECT * FROM t", "42P01")
	a.Run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)", "CREATE VIEW v AS SELECT sum(n) FROM t")
	b.Want("SELECT * FROM v", "1")
	b.Run("INSERT INTO t VALUES (2)", "ALTER TABLE t ADD COLUMN s STRING", "CREATE OR REPLACE VIEW v AS SELECT count(s) FROM t")
	a.Run("UPDATE t SET s = 'x'")
	a.Want("SELECT * FROM v", "2")
	a.Run("ALTER TABLE t RENAME TO u", "CREATE TABLE t AS SELECT max(n) + 5 AS n FROM u")
	b.Want("SELECT * FROM t", "7")
	b.Run("DROP TABLE u")
	a.Fails("SELECT * FROM u", "42P01")
	a.Run("UNDROP TABLE u")
	b.Want("SELECT count(*) FROM u", "2")
	c.eventually("the lineage is shared", func() bool {
		return b.Run("SELECT count(*) FROM system.access.table_lineage WHERE source_table_name = 'u' AND target_table_name = 't'") == "1"
	})

	a.Run("BEGIN", "CREATE TABLE raced (n INT)")
	b.Run("CREATE TABLE raced (s STRING)")
	a.Fails("COMMIT", "40001")
	a.Run("BEGIN", "INSERT INTO t VALUES (8)")
	b.Run("DROP TABLE t PURGE")
	if _, err := a.Try("COMMIT"); err == nil {
		c.Error("a write to a table that another server dropped was committed")
	}
}

func shareUsers(c *cluster) {
	first, second := c.start(), c.start()
	as := func(dsn, user string) string { return strings.Replace(dsn, "admin@", user+"@", 1) }
	admin := c.connect(first.DSN)
	admin.Run("CREATE TABLE t AS SELECT 1 AS n", "CREATE USER boss WITH SUPERUSER PASSWORD 'key'")
	refused := func(user string) {
		c.Helper()
		if _, err := pgconn.Connect(c.Context(), as(second.DSN, user)); testenv.StateOf(err) != "28P01" {
			c.Fatalf("logging in as %s: %v", user, err)
		}
	}
	refused("admin:any")
	admin = c.connect(as(first.DSN, "boss:key"))
	admin.Run("CREATE USER ann PASSWORD 'one'", "GRANT USE CATALOG, USE SCHEMA ON CATALOG deltasql TO ann")
	ann := c.connect(as(second.DSN, "ann:one"))
	ann.Fails("SELECT * FROM t", "42501")
	admin.Run("GRANT SELECT ON t TO ann")
	ann.Want("SELECT * FROM t", "1")
	admin.Run("REVOKE SELECT ON t FROM ann", "ALTER USER ann PASSWORD 'two'")
	ann.Fails("SELECT * FROM t", "42501")
	refused("ann:one")
	c.connect(as(second.DSN, "ann:two"))
	admin.Run("DROP USER ann")
	ann.Fails("SELECT 1", "28000")
}

func shareIsolation(c *cluster) {
	a, b := c.pair()
	const both = "UPDATE x SET n = n + 1; UPDATE y SET n = n + 1"
	a.Run("CREATE TABLE x AS SELECT 0 AS n", "CREATE TABLE y AS SELECT 0 AS n", "CREATE TABLE z AS SELECT 0 AS n")
	b.Run("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT * FROM x")
	a.Run(both, both)
	b.Want("SELECT * FROM y", "0")

	// Keeping one table's version hides no later commit of others.
	b.Run("COMMIT", "BEGIN", "UPDATE z SET n = 1")
	a.Run(both)
	b.Want("SELECT * FROM x, y", "3 3")

	b.Run("UPDATE x SET n = 10")
	a.Run("UPDATE x SET n = 20")
	b.Fails("COMMIT", "40001")
	a.Want("SELECT * FROM x, z", "20 0")
}

func vacuumSparesOthersWrites(c *cluster) {
	a, b := c.pair()
	a.Run("CREATE TABLE t AS SELECT 1 AS n", "INSERT OVERWRITE t VALUES (2)", "BEGIN", "INSERT INTO t VALUES (3)", "SELECT * FROM t")
	b.Run("SET spark.databricks.delta.retentionDurationCheck.enabled = false", "VACUUM t RETAIN 0 HOURS")
	if files, _ := filepath.Glob(c.warehouse + "/*/*.parquet"); len(files) != 2 {
		c.Errorf("the files %q are left, want the live one and the uncommitted one", files)
	}
	a.Run("COMMIT")
	b.Want("SELECT sum(n) FROM t", "5")

	a.Run("INSERT OVERWRITE t VALUES (4)", "BEGIN", "RESTORE t TO VERSION AS OF 1")
	b.Fails("VACUUM t RETAIN 0 HOURS; SELECT 1", "40001")
	a.Run("COMMIT")
	b.Want("SELECT sum(n) FROM t", "2")
}

func sharePipelines(c *cluster) {
	a, b := c.pair()
	a.Run("CREATE TABLE source AS SELECT 1 AS n",
		"CREATE PIPELINE p TARGET default AS $$ CREATE STREAMING TABLE copied AS SELECT * FROM STREAM(source); CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM copied $$")
	var group sync.WaitGroup
	for _, one := range []*testenv.Client{a, b} {
		group.Go(func() {
			for range 3 {
				_, inserted := one.Try("INSERT INTO source VALUES (1)")
				if _, refreshed := one.Try("REFRESH PIPELINE p"); inserted != nil || refreshed != nil {
					c.Error(inserted, refreshed)
				}
			}
		})
	}
	group.Wait()
	b.Want("SELECT * FROM total", "7")
	a.Want("SELECT count(*) FROM event_log('p') WHERE event_type = 'create_update'", "6")

	// Whichever server has the trigger, it must notice the other's commit.
	a.Run("CREATE MATERIALIZED VIEW counted TRIGGER ON UPDATE AS SELECT count(*) AS n FROM source")
	for i, one := range []*testenv.Client{a, b} {
		one.Run("INSERT INTO source VALUES (1)")
		c.eventually("the trigger fires", func() bool { return one.Run("SELECT * FROM counted") == strconv.Itoa(8+i) })
	}
}

func scheduleMoves(c *cluster) {
	first := c.start()
	c.connect(first.DSN).Run("CREATE TABLE source AS SELECT 1 AS n", "CREATE MATERIALIZED VIEW v SCHEDULE CRON '* * * * * ?' AS SELECT count(*) AS n FROM source")
	const starts = " FROM event_log(TABLE(v)) WHERE event_type = 'create_update' AND details LIKE '%SCHEDULE%'"
	await := func(on *testenv.Client, more int) {
		runs := func() int { n, _ := strconv.Atoi(on.Run("SELECT count(*)" + starts)); return n }
		enough := runs() + more
		c.eventually("the schedule runs", func() bool { return runs() >= enough })
	}
	await(c.connect(first.DSN), 1)
	b := c.connect(c.start().DSN)
	c.start()
	await(b, 2)
	const repeats = "SELECT count(*) - count(DISTINCT date_trunc('second', timestamp))" + starts
	b.Want(repeats, "0")
	// The run that the kill interrupts may be made again.
	first.Stop()
	killed := b.Run("SELECT unix_micros(now())")
	b.Run("INSERT INTO source VALUES (2)")
	await(b, 3)
	b.Want("SELECT * FROM v", "2")
	b.Want(repeats+" AND unix_micros(timestamp) > "+killed, "0")
}
