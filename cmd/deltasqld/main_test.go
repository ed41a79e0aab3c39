package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/internal/testenv"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// inEmptyDirectory keeps a test away from the user's own data and settings.
func inEmptyDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	eachFlag(newRootCommand(&options{}), func(_ *cobra.Command, flag *pflag.Flag) { t.Setenv(variableFor(flag.Name), "") })
	t.Setenv(passwordVariable, "")
	t.Setenv("DELTASQL_LISTEN", "127.0.0.1:0")
	t.Setenv("DELTASQL_HTTP", "off")
}

func command(t *testing.T, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func wantOutput(t *testing.T, got outcome, stdout string) {
	t.Helper()
	if got.code != 0 || got.stdout != stdout {
		t.Errorf("exit code %d and output\n%s%s\nwant\n%s", got.code, got.stdout, got.stderr, stdout)
	}
}

func wantFailure(t *testing.T, got outcome, code int, pattern string) {
	t.Helper()
	if got.code != code || !regexp.MustCompile("(?s)"+pattern).MatchString(got.stderr) {
		t.Errorf("exit code %d and\n%s\nwant %d and %s", got.code, got.stderr, code, pattern)
	}
}

// startServer returns the address that the server printed, and what stops it as a signal would.
func startServer(t *testing.T, args ...string) (address string, stop func()) {
	t.Helper()
	return startServerLogging(t, t.Output(), args...)
}

func startServerLogging(t *testing.T, log io.Writer, args ...string) (address string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		if code := run(ctx, args, nil, stdout, log); code != 0 {
			t.Errorf("the server's exit code is %d", code)
		}
		_ = stdout.Close()
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if m := regexp.MustCompile(`psql -h (\S+) -p (\d+) -U admin deltasql$`).FindStringSubmatch(lines.Text()); m != nil {
			return m[1] + ":" + m[2], stop
		}
	}
	t.Fatal("the server printed no psql command")
	return "", nil
}

func dsn(address string) string { return "postgresql://admin@" + address + "/deltasql" }

func TestBadArguments(t *testing.T) {
	inEmptyDirectory(t)
	wantOutput(t, command(t, "", "--version"), "deltasqld "+version+"\n")
	for args, pattern := range map[string]string{
		"--nope": "unknown flag", "serv": "unknown command", "--memory-limit lots": "512MiB", "--threads -1": "threads", "--shutdown-timeout -1s": "negative",
		"--dialect mysql": "default or spark", "sql --format xml": "table, expanded, csv and json", "sql --dsn x --threads 1": "--threads has no effect",
	} {
		wantFailure(t, command(t, "", strings.Fields(args)...), exitUsage, pattern)
	}
	wantFailure(t, command(t, "", "--listen", "0.0.0.0:0"), exitFailure, "no password is set")
	wantFailure(t, command(t, "", "sql", "-c", "CREATE TABLE t (a INT)", "-f", "nope.sql"), exitFailure, "nope.sql")
	t.Setenv("DELTASQL_THREADS", "many")
	wantFailure(t, command(t, ""), exitUsage, "DELTASQL_THREADS")
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("%s was made", left[0].Name())
	}
}

func TestFlagsWinOverVariables(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv("DELTASQL_DATA_DIR", "elsewhere")
	t.Setenv("DELTASQL_DIALECT", "spark")
	t.Setenv("DELTASQL_MEMORY_LIMIT", "lots")
	args := []string{"sql", "--memory-limit", "256MiB", "--format", "csv", "-c", `SELECT "a" AS b FROM (SELECT 1 AS a)`}
	wantOutput(t, command(t, "", args...), "b\na\n")
	wantOutput(t, command(t, "", append(args, "--dialect", "default", "--cpu-profile", "cpu.prof")...), "b\n1\n")
	if made, _ := filepath.Glob("*"); strings.Join(made, " ") != "cpu.prof elsewhere" {
		t.Errorf("made %q", made)
	}
}

func TestServer(t *testing.T) {
	inEmptyDirectory(t)
	address, stop := startServer(t)
	wantOutput(t, command(t, "CREATE TABLE t (a INT); INSERT INTO t VALUES (7)", "sql", "--dsn", dsn(address)), "CREATE TABLE\nINSERT 0 1\n")
	wantFailure(t, command(t, "", "--listen", address, "--data-dir", "other"), exitFailure, "cannot listen on "+address)
	wantFailure(t, command(t, ""), exitFailure, "DATA_DIRECTORY_LOCKED")
	wantFailure(t, command(t, "", "sql", "-c", "SELECT 1"), exitFailure, "DATA_DIRECTORY_LOCKED.*--dsn")
	stop()

	wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "SELECT * FROM t"), "a\n7\n")
	address, _ = startServer(t)
	t.Setenv("DELTASQL_DSN", dsn(address))
	wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "SELECT * FROM t"), "a\n7\n")
}

func TestFormats(t *testing.T) {
	inEmptyDirectory(t)
	const values = `SELECT 1.50 n, true b, 'a,"b"' s, '' e, CAST(NULL AS STRING) z, array(1, NULL) a, named_struct('k', '<') s, CAST('NaN' AS DOUBLE) f`
	const none = "CREATE OR REPLACE TABLE t (a INT); SELECT * FROM t"
	for _, c := range []struct{ format, sql, want string }{
		{"csv", values, "n,b,s,e,z,a,s,f\n" + `1.50,true,"a,""b""","",,"{1,NULL}","{""k"":""<""}",NaN` + "\n"},
		{"json", values, `[{"n":1.50,"b":true,"s":"a,\"b\"","e":"","z":null,"a":[1,null],"s_2":{"k":"<"},"f":"NaN"}]` + "\n"},
		{"json", "SELECT * FROM range(2) ORDER BY id", "[{\"id\":0},\n{\"id\":1}]\n"},
		{"expanded", "SELECT 'a\nb' AS text, NULL AS n", "-[ row 1 ]-\ntext | a\n     | b\nn    | NULL\n(1 row)\n\n"},
		{"csv", none, "a\n"},
		{"json", none, "[]\n"},
		{"table", "SELECT * FROM VALUES ('日本', 1), ('a\n\x1b', 100), (NULL, 5) AS v(s, n)",
			" s    |   n\n------+-----\n 日本 |   1\n a    | 100\n \\x1b |\n NULL |   5\n(3 rows)\n\n"},
	} {
		wantOutput(t, command(t, "", "sql", "--format", c.format, "-c", c.sql), c.want)
	}
	if got := command(t, "", "sql", "-c", "SELECT * FROM range(2500)").stdout; strings.Count(got, "\n") != 2504 {
		t.Errorf("a long table has %d lines", strings.Count(got, "\n"))
	}
}

func TestScripts(t *testing.T) {
	inEmptyDirectory(t)
	csv := func(stdin string, args ...string) outcome {
		return command(t, stdin, append([]string{"sql", "--format", "csv"}, args...)...)
	}
	// Where a string ends depends on the dialect, which a script can change.
	wantOutput(t, csv("\uFEFF"+`SELECT 'a\';' s; SET dialect = 'default'; SELECT '\' s; -- the end`), "s\na';\ns\n\\\n")
	wantOutput(t, csv(`SELECT "x" s`, "-f", "-", "-c", `SELECT '\' s`), "s\nx\ns\n\\\n")

	script := "CREATE TABLE t (a INT);\nINSERT INTO t VALUES (1);\n\nSELECT a,\n  'é', nope FROM t;\nINSERT INTO t VALUES (2);\n"
	writeFile(t, "job.sql", script)
	wantFailure(t, csv("", "-f", "job.sql"), exitFailure, `^job.sql:5:8: ERROR: \[UNRESOLVED_COLUMN.*42703\)\nLINE 5:   'é', nope FROM t;\n {15}\^\n`)
	wantFailure(t, csv("BEGIN; INSERT INTO t VALUES (3)"), exitFailure, "rolled back")
	wantOutput(t, csv("SELECT * FROM t"), "a\n1\n")
	if got := csv("COMMIT"); got.code != 0 || got.stdout != "" || !strings.HasPrefix(got.stderr, "WARNING: ") {
		t.Errorf("a notice gave %+v", got)
	}
}
