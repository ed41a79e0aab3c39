package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const catalogPath = "deltasql-data/catalog.db"

func wantPrinted(t *testing.T, got outcome, pattern string) {
	t.Helper()
	if got.code != 0 || !regexp.MustCompile("(?s)"+pattern).MatchString(got.stdout) {
		t.Fatalf("exit code %d and output\n%s%s\nwant %s", got.code, got.stdout, got.stderr, pattern)
	}
}

func csvOf(t *testing.T, sql string, flags ...string) outcome {
	return command(t, "", append([]string{"sql", "--format", "csv", "-c", sql}, flags...)...)
}

func TestBackUpOnlineAndRestore(t *testing.T) {
	inEmptyDirectory(t)
	wantFailure(t, command(t, "", "catalog", "backup", "none"), exitFailure, "has no catalog and no tables")
	wantFailure(t, command(t, "", "catalog", "rebuild"), exitFailure, "has no catalog and no tables")
	t.Setenv(passwordVariable, "secret")
	address, stop := startServer(t)
	t.Setenv(passwordVariable, "")
	as := func(user string) string { return "--dsn=postgresql://" + user + ":secret@" + address + "/deltasql" }
	onServer, _ := filepath.Abs("server.backup")
	wantOutput(t, csvOf(t, `CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS SELECT a + 1 AS b FROM t; CREATE USER ann PASSWORD 'secret';
		GRANT SELECT ON v TO ann; BACKUP CATALOG TO '`+onServer+`'; BACKUP CATALOG TO '`+onServer+`'`, as("admin")), "")
	wantPrinted(t, command(t, "", "catalog", "backup", "client.backup", as("admin")), "Backed up")
	for _, file := range []string{onServer, "client.backup"} {
		if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v: %v", file, info, err)
		}
	}
	inDataDir, _ := filepath.Abs("deltasql-data/backup")
	writeFile(t, "notes.txt", "something that is not to be lost, however long it is")
	wantFailure(t, csvOf(t, "BACKUP CATALOG TO '"+inDataDir+"'", as("admin")), exitFailure, "data directory")
	wantFailure(t, command(t, "", "catalog", "backup", "notes.txt", as("admin")), exitFailure, "not a backup")
	wantFailure(t, command(t, "", "catalog", "backup", "ann.backup", as("ann")), exitFailure, "administrator")
	wantFailure(t, command(t, "", "catalog", "restore", "client.backup"), exitFailure, "Stop the server")
	wantOutput(t, csvOf(t, "INSERT INTO t VALUES (2); CREATE TABLE later AS SELECT 3 AS c; DROP VIEW v", as("admin")), "")
	stop()

	wantFailure(t, command(t, "", "catalog", "restore", "notes.txt"), exitFailure, "not a backup")
	wantPrinted(t, command(t, "", "catalog", "restore", onServer), `later: registered.*Managed tables: 2.*kept in .*\.backup\.\n$`)
	wantOutput(t, csvOf(t, "SELECT sum(b) AS s FROM v"), "s\n5\n")
	replaced, _ := filepath.Glob("deltasql-data/catalog-*.backup")
	wantPrinted(t, command(t, "", "catalog", "restore", replaced[0]), "Restored")
	wantFailure(t, csvOf(t, "SELECT * FROM v"), exitFailure, "NOT_FOUND")

	if err := os.Truncate(catalogPath, int64(3*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, command(t, ""), exitFailure, "CATALOG_DAMAGED.*cut short.*catalog restore FILE")
	wantPrinted(t, command(t, "", "catalog", "restore", "client.backup"), `kept in .*\.damaged\.\n$`)
	wantPrinted(t, command(t, "", "catalog", "backup", "client.backup"), "Backed up")
	address, _ = startServer(t)
	wantOutput(t, csvOf(t, "SELECT sum(b) AS s FROM v", as("ann")), "s\n5\n")
	wantOutput(t, csvOf(t, "SELECT * FROM later", as("admin")), "c\n3\n")
	wantFailure(t, csvOf(t, "SELECT 1", as("nobody")), exitFailure, "28P01")
}

func TestRebuildALostCatalog(t *testing.T) {
	inEmptyDirectory(t)
	const pipeline = "CREATE PIPELINE p TARGET s AS $$ CREATE STREAMING TABLE copied AS SELECT * FROM STREAM s.t $$; REFRESH PIPELINE p;"
	wantPrinted(t, csvOf(t, `CREATE SCHEMA s; CREATE TABLE old AS SELECT 1 AS a; ALTER TABLE old RENAME TO s.t; CREATE TABLE gone AS SELECT 9 AS g; DROP TABLE gone;
		CREATE MATERIALIZED VIEW total AS SELECT sum(a) AS n FROM s.t; CREATE MATERIALIZED VIEW hers AS SELECT * FROM s.t;
		CREATE USER ann PASSWORD 'secret'; GRANT SELECT ON s.t TO ann; ALTER MATERIALIZED VIEW hers OWNER TO ann;`+pipeline), "")
	writeFile(t, catalogPath, "")
	for _, args := range []string{"", "sql -c SELECT(1)", "catalog backup file"} {
		wantFailure(t, command(t, "", strings.Fields(args)...), exitFailure, "CATALOG_MISSING.*catalog rebuild")
	}
	wantPrinted(t, command(t, "", "catalog", "rebuild"),
		"gone: stays dropped.*hers: its owner ann is missing.*copied: its pipeline is missing.*Managed tables: 4.*No password is set")
	wantPrinted(t, csvOf(t, "INSERT INTO s.t VALUES (2); REFRESH MATERIALIZED VIEW total; UNDROP TABLE gone; SHOW GRANTS ON TABLE hers; SELECT * FROM pg_tables;"+pipeline), "")
	wantOutput(t, csvOf(t, "SELECT n, g, (SELECT count(*) FROM s.copied) AS copied FROM total, gone"), "n,g,copied\n3,9,2\n")
	wantFailure(t, csvOf(t, "REFRESH MATERIALIZED VIEW hers"), exitFailure, "42501")
	wantOutput(t, csvOf(t, `CREATE USER bob SUPERUSER; ALTER MATERIALIZED VIEW hers OWNER TO bob; REFRESH MATERIALIZED VIEW hers;
		SELECT count(*) AS n FROM hers`), "n\n2\n")
}
