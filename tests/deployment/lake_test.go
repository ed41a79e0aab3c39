// Package deployment tests the real program on real object stores and catalogs.
package deployment

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/internal/testenv/objectstores"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var everyStore = flag.Bool("every-store", false, "run more files, and also on SeaweedFS, Azurite and fake-gcs-server")

// lake is the program, and a store for it.
type lake struct {
	program string
	store   objectstores.Server
}

// TestLake builds the program once for all its tests.
func TestLake(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	program := testenv.BuildServer(t)
	for _, s := range []struct {
		name       string
		start      func(testing.TB) objectstores.Server
		always, s3 bool
	}{
		{"gofakes3", objectstores.FakeS3, true, true}, {"SeaweedFS", objectstores.SeaweedFS, false, true},
		{"Azurite", objectstores.Azurite, false, false}, {"fake-gcs-server", objectstores.FakeGCS, false, false},
	} {
		if !s.always && !*everyStore {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			l := lake{program, s.start(t)}
			t.Run("scenarios", func(t *testing.T) { l.passScenarios(t, "own", ownCatalog) })
			t.Run("commands", l.runCommands)
			if *everyStore {
				t.Run("files", l.passFilesAboutPaths)
			}
			if s.s3 {
				t.Run("scenarios-postgres", func(t *testing.T) {
					postgres := testenv.StartPostgres(t)
					l.passScenarios(t, "shared", func() []string { return []string{"--catalog", postgres.NewCatalog()} })
				})
				t.Run("delta-rs", l.appendBesideDeltaRs)
			}
		})
	}
}

func (l lake) serve(t *testing.T, flags ...string) *testenv.Server {
	return testenv.StartServer(t, l.program, append(flags, "--storage-config", l.store.ConfigFile(t))...)
}

func (l lake) passScenarios(t *testing.T, prefix string, catalogFlags func() []string) {
	files, err := sqllogic.Find(testenv.Shared(t, "scenarios"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d scenarios: %v", len(files), err)
	}
	l.passFiles(t, files, prefix, catalogFlags)
}

func (l lake) passFilesAboutPaths(t *testing.T) {
	var files []string
	for _, name := range sqllogic.FilesAboutPaths {
		files = append(files, filepath.Join(testenv.Root(), "tests", "sqllogic", "testdata", name))
	}
	l.passFiles(t, files, "files", ownCatalog)
}

func ownCatalog() []string { return nil }

// passFiles gives each file a server, a catalog, and a prefix of the bucket for its warehouse and ${TMP}.
func (l lake) passFiles(t *testing.T, files []string, prefix string, catalogFlags func() []string) {
	for i, file := range files {
		root, flags := fmt.Sprintf("%s/%s/%d", l.store.Location, prefix, i), catalogFlags()
		t.Run(filepath.Base(file), func(t *testing.T) {
			server := l.serve(t, append(flags, "--warehouse", root+"/warehouse")...)
			sqllogic.Pass(t, file, sqllogic.Options{DSN: server.DSN, Vars: map[string]string{"TMP": root + "/a tmp"}})
		})
	}
}

// runCommands gives URLs to the commands that open a data directory themselves.
func (l lake) runCommands(t *testing.T) {
	root, config := l.store.Location+"/commands", l.store.ConfigFile(t)
	run := func(dataDir string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), l.program, append(args, "--data-dir", dataDir, "--storage-config", config)...)
		cmd.Env = testenv.Environment()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	first, restored, rebuilt := t.TempDir(), t.TempDir(), t.TempDir()
	run(first, "sql", "--warehouse", root+"/warehouse", "-c", "COPY (SELECT 'CREATE MATERIALIZED VIEW answer AS SELECT 42 AS x') TO '"+root+"/flows/a.sql' (FORMAT text)")
	run(first, "pipeline", "run", root+"/flows")
	run(first, "catalog", "backup", root+"/backup")
	run(restored, "catalog", "restore", root+"/backup")
	run(rebuilt, "catalog", "rebuild", "--warehouse", root+"/warehouse")
	for _, dataDir := range []string{restored, rebuilt} {
		if got := run(dataDir, "sql", "--format", "csv", "-c", "SELECT x FROM answer"); got != "x\n42\n" {
			t.Errorf("got %q", got)
		}
	}
}
