package main

import (
	"os"
	"strings"
	"testing"
)

func TestFirstPassword(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv("PGPASSFILE", "none")
	as := func(address, password, sql string) outcome {
		return command(t, "", "sql", "--format", "csv", "--dsn", "postgresql://admin:"+password+"@"+address+"/deltasql", "-c", sql)
	}
	if err := os.WriteFile("password", []byte("first\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	address, stop := startServer(t, "--admin-password-file", "password")
	wantFailure(t, as(address, "guess", "SELECT 1"), exitFailure, "28P01")
	wantOutput(t, as(address, "first", "SHOW is_superuser"), "is_superuser\non\n")
	stop()

	// The data directory needs no password, and the first one does not undo a later one.
	if got := command(t, "", "sql", "-c", "ALTER USER admin PASSWORD 'second'"); got.code != 0 {
		t.Fatal(got.stderr)
	}
	t.Setenv(passwordVariable, "first")
	address, _ = startServer(t)
	wantFailure(t, as(address, "first", "SELECT 1"), exitFailure, "28P01")
	wantOutput(t, as(address, "second", "SELECT 1 AS x"), "x\n1\n")
}

func TestErrorsShowNoPassword(t *testing.T) {
	inEmptyDirectory(t)
	for _, sql := range []string{
		"CREATE USER public PASSWORD 'hunter2'", "CREATE USER ann\nPASSWORD 'hunter2' IN ROLE nobody", "SELECT x; CREATE USER ann PASSWORD 'hunter2'",
		"CRATE USER ann PASSWORD 'hunter2'",
	} {
		if got := command(t, "", "sql", "-c", sql); got.code != exitFailure || strings.Contains(got.stderr, "hunter2") {
			t.Errorf("%s gave %d and %s", sql, got.code, got.stderr)
		}
	}
}

func TestBadSecurityFlags(t *testing.T) {
	inEmptyDirectory(t)
	for args, pattern := range map[string]string{
		"--tls-cert a":        "go together",
		"--max-connections 0": "at least 1", "--max-message-size 2GiB": "at most 1GiB", "--login-timeout 0s": "above zero",
	} {
		wantFailure(t, command(t, "", strings.Fields(args)...), exitUsage, pattern)
	}
	wantFailure(t, command(t, "", "--tls-cert", "a", "--tls-key", "b"), exitFailure, "cannot use the certificate")
	wantFailure(t, command(t, "", "--admin-password-file", "none"), exitFailure, "cannot read")
	t.Setenv("DELTASQL_MAX_CONNECTIONS", "0")
	wantFailure(t, command(t, ""), exitUsage, "DELTASQL_MAX_CONNECTIONS: .*at least 1")
}
