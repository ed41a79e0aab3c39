// Package servers runs several server processes on one catalog in PostgreSQL.
package servers

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

// cluster is an empty catalog and warehouse.
type cluster struct {
	*testing.T
	program            string
	postgres           *testenv.Postgres
	catalog, warehouse string
}

func TestServers(t *testing.T) {
	postgres, program := testenv.StartPostgres(t), testenv.BuildServer(t)
	for _, test := range []struct {
		name string
		run  func(*cluster)
	}{
		{"start at once", startAtOnce},
		{"tables and views", shareTablesAndViews},
		{"users", shareUsers},
		{"isolation", shareIsolation},
		{"vacuum", vacuumSparesOthersWrites},
		{"pipelines", sharePipelines},
		{"schedule", scheduleMoves},
		{"killed under load", killedUnderLoad},
		{"killed under load on S3", killedUnderLoadOnS3},
		{"PostgreSQL restarts under load", postgresRestartsUnderLoad},
		{"copy", copyCatalog},
		{"backup", backUpAndRecover},
		{"refusals", refuseBadSettings},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(&cluster{t, program, postgres, postgres.NewCatalog(), t.TempDir()}) })
	}
}

func (c *cluster) start() *testenv.Server {
	s := testenv.StartServer(c, c.program, "--catalog", c.catalog, "--warehouse", c.warehouse)
	c.Cleanup(func() { c.wantNoPassword(s.Log()) })
	return s
}

func (c *cluster) wantNoPassword(text string) {
	c.Helper()
	if strings.Contains(text, testenv.PostgresPassword) {
		c.Errorf("the catalog's password shows in %q", text)
	}
}

// command runs deltasqld, which must succeed or fail as said, and print what matches a pattern.
func (c *cluster) command(succeeds bool, pattern string, args ...string) {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), c.program, args...)
	cmd.Dir, cmd.Env = c.TempDir(), []string{}
	out, err := cmd.CombinedOutput()
	if c.wantNoPassword(string(out)); (err == nil) != succeeds || !regexp.MustCompile("(?s)"+pattern).Match(out) {
		c.Errorf("%q ended with %v and printed %q, want %q", args, err, out, pattern)
	}
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(testenv.Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if c.Failed() || time.Now().After(deadline) {
			c.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *cluster) connect(dsn string) *testenv.Client {
	c.Helper()
	client := testenv.Connect(c, dsn)
	try := client.Try
	client.Try = func(sql string) (string, error) {
		rows, err := try(sql)
		if err != nil {
			c.wantNoPassword(err.Error())
		}
		return rows, err
	}
	return client
}

// pair starts two servers, and connects to each.
func (c *cluster) pair() (a, b *testenv.Client) {
	return c.connect(c.start().DSN), c.connect(c.start().DSN)
}
