package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
)

// settled returns the options that a command line gives, without running its command.
func settled(t *testing.T, args ...string) *options {
	t.Helper()
	opts := &options{}
	settleIn(t, newRootCommand(opts), opts, args...)
	return opts
}

func settleIn(t *testing.T, root *cobra.Command, opts *options, args ...string) {
	t.Helper()
	cmd, flags, err := root.Find(args)
	if err == nil {
		err = cmd.ParseFlags(flags)
	}
	if err == nil {
		err = opts.settle(cmd)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv("DELTASQL_CONFIG", writeFile(t, "etc/d.toml", `threads = 1
max-connections = 1
login-timeout = "1s"
allow-plaintext = true
memory-limit = 2097152
data-dir = "data"
warehouse = "s3://lake/w"
dsn = "host=localhost"`))
	t.Setenv("DELTASQL_THREADS", "2")
	t.Setenv("DELTASQL_MAX_CONNECTIONS", "2")
	o := settled(t, "--threads", "3")
	if o.threads != 3 || o.maxConnections != 2 || o.loginTimeout != time.Second || !o.allowPlaintext || o.memoryLimit != 2<<20 ||
		o.dataDir != filepath.Join("etc", "data") || o.warehouse != "s3://lake/w" || o.dsn != "" {
		t.Errorf("the server got %+v", o)
	}
	if settled(t, "sql").dsn == "" || settled(t, "pipeline", "run").dsn == "" || settled(t, "sql", "--data-dir", "x").dsn != "" {
		t.Error("the file's dsn must beat its data-dir, and yield to the flag")
	}
}

func TestAnyFlagOfTheServerIsASetting(t *testing.T) {
	inEmptyDirectory(t)
	file := writeFile(t, "etc/d.toml", `extra = ["a", "b"]`)
	for variable, want := range map[string][]string{"": {filepath.Join("etc", "a"), filepath.Join("etc", "b")}, "c, d": {"c", "d"}} {
		t.Setenv("DELTASQL_EXTRA", variable)
		opts := &options{}
		root := newServeCommand(opts)
		got := root.Flags().StringArray("extra", nil, "a `file`")
		opts.register(root)
		if settleIn(t, root, opts, "--config", file); !slices.Equal(*got, want) {
			t.Errorf("got %q, want %q", *got, want)
		}
	}
}

func TestBadConfiguration(t *testing.T) {
	inEmptyDirectory(t)
	for text, pattern := range map[string]string{
		"\nthraeds = 2":                      "d.toml:2: unknown key `thraeds`. Did you mean `threads`",
		"data_dir = 'hunter2'":               "d.toml:1: .* Did you mean `data-dir`\\?",
		"hunter2Xy = 1":                      "d.toml:1: unknown key\\. The keys",
		"config = 'other.toml'":              "unknown key `config`",
		"command = 'DROP TABLE t'":           "unknown key `command`",
		"[server]\nthreads = 2":              "d.toml:1: .*heading",
		"server.threads = 2":                 "d.toml.*heading",
		"threads = 'hunter2'":                "d.toml:1: threads: write a whole number, without quotes",
		"\n\nthreads = -1":                   "d.toml:3: threads: write a number from 1",
		"login-timeout = 30":                 "d.toml:1: login-timeout: .*unit",
		"login-timeout = 'hunter2'":          "d.toml:1: login-timeout: .*unit",
		"dialect = 'hunter2'":                "d.toml:1: dialect: write default or spark",
		"catalog = ['hunter2']":              "d.toml:1: catalog: write a text",
		"catalog = hunter2":                  "d.toml:1: this is not valid TOML",
		"threads = 1\nthreads = 2":           "d.toml:2: the key is given twice",
		`data-dir = "C:\Users"`:              "d.toml:1: .*single quotes",
		`data-dir = "C:\data"`:               "d.toml:1: .*single quotes",
		`data-dir = "C:\temp"`:               "d.toml:1: data-dir: .*single quotes",
		"dialect = “spark”":                  "d.toml:1: .*curly quote",
		"threads\u00a0= 1":                   "d.toml:1: .*no-break space",
		"threads = 1\r":                      "CR alone",
		"# caf\xe9":                          "save it as UTF-8",
		"[[storage]]\nthreads = 1":           "threads must stand above",
		"[[storage]]\nsas_token = 'hunter2'": "d.toml: .*table 1: it needs a location",
		"storage-config = 'x'\n[[storage]]\nlocation = 's3://b'": "not both",
	} {
		got := command(t, "", "--config", writeFile(t, "d.toml", text))
		if wantFailure(t, got, exitUsage, pattern); strings.Contains(got.stderr, "hunter2") {
			t.Errorf("a value was repeated: %s", got.stderr)
		}
	}
	wantFailure(t, command(t, "", "sql", "--config", "absent.toml"), exitUsage, "absent.toml")
}

func TestFilesFromWindows(t *testing.T) {
	inEmptyDirectory(t)
	const text = "# é\r\ndata-dir = 'données'\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\uFEFF" + text, wide} {
		if got := settled(t, "--config", writeFile(t, "d.toml", saved)).dataDir; got != "données" {
			t.Errorf("%q gives %q", saved, got)
		}
	}
}

func TestExampleConfiguration(t *testing.T) {
	example, err := os.ReadFile("../../examples/deltasql.toml")
	if err != nil {
		t.Fatal(err)
	}
	inEmptyDirectory(t)
	all := settled(t, "--config", writeFile(t, "all.toml", regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(string(example), "$1")))
	if all.threads != 8 || all.storageTables == nil {
		t.Errorf("with every setting on, it gives %+v", all)
	}

	file, _ := filepath.Abs(writeFile(t, "etc/deltasql.toml", string(example)))
	address, _ := startServer(t, "--config", file)
	grant := "CREATE USER ann PASSWORD 'a long password'; GRANT READ FILES ON LOCATION '" + filepath.ToSlash(filepath.Dir(file)) + "' TO ann"
	wantOutput(t, command(t, grant, "sql", "--format", "csv", "--dsn", dsn(address)), "")
	ann := "postgresql://ann:a%20long%20password@" + address + "/deltasql"
	wantFailure(t, command(t, "", "sql", "--dsn", ann, "-c", "SELECT * FROM text.`"+file+"`"), exitFailure, "Permission denied")
	if _, err := os.Stat("etc/deltasql-data"); err != nil {
		t.Error(err)
	}
}

func TestLog(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv(passwordVariable, "a long password")
	var log strings.Builder
	address, stop := startServerLogging(t, &log, "--log-format", "json", "--log-level", "debug")
	wantFailure(t, command(t, "", "sql", "--dsn", "postgresql://hunter2%0Aforged:hunter2@"+address+"/deltasql?sslmode=disable"), exitFailure, "28P01")
	wantOutput(t, command(t, "", "sql", "--dsn", "postgresql://admin:a%20long%20password@"+address+"/deltasql"), "")
	second := command(t, "", "--log-format", "json")
	stop()
	var events []string
	for line := range strings.Lines(log.String() + second.stderr) {
		var event struct{ Level, Msg string }
		if err := json.Unmarshal([]byte(line), &event); err != nil || strings.Contains(line, "hunter2") || strings.Contains(line, "long password") {
			t.Errorf("the log has the line %s", line)
		}
		events = append(events, event.Level+" "+event.Msg)
	}
	for _, want := range []string{"INFO started", "WARN a log-in failed", "DEBUG a client connected", "DEBUG a client left", "INFO stopped", "ERROR the server cannot run"} {
		if !slices.Contains(events, want) {
			t.Errorf("%q is not among %q", want, events)
		}
	}
}
