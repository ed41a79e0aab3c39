// Package upgrade keeps the promise that what a release stored opens in every later one. Each directory
// of testdata has one release's files, the scripts that made them, and checks that go on from them.
package upgrade

import (
	"flag"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var added = flag.String("add", "", "a `version`, such as 1.2.3, under which to keep what today's server stores")

// releases returns the oldest first.
func releases(t *testing.T) (names []string) {
	entries, err := os.ReadDir("testdata")
	testenv.Must(t, err)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	slices.SortFunc(names, func(a, b string) int { return version.Compare("go"+a, "go"+b) })
	return names
}

func latest(t *testing.T) string {
	all := releases(t)
	return all[len(all)-1]
}

// TestAddARelease comes first, so that the other tests check what it adds.
func TestAddARelease(t *testing.T) {
	if *added == "" {
		t.Skip("needs -add")
	}
	if !version.IsValid("go"+*added) || strings.ContainsAny(*added, "-/") {
		t.Fatalf("%q is not of the form 1.2.3", *added)
	}
	dir, isNew := filepath.Join("testdata", *added), !slices.Contains(releases(t), *added)
	databases := map[string]*testenv.Postgres{ownArchive: nil, sharedArchive: testenv.StartPostgres(t)}
	if isNew {
		testenv.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", latest(t)))))
	} else if archives, _ := filepath.Glob(filepath.Join(dir, "*.zip")); archives != nil {
		t.Fatalf("%s exists, and what a release stored is never made again", archives[0])
	}
	for archive, database := range databases {
		store(t, *added, database).save(t, *added, archive)
	}
}

func TestEveryReleaseGoesOn(t *testing.T) {
	for _, release := range releases(t) {
		files := load(t, release, ownArchive)
		check := func(t *testing.T, script, dsn string) {
			sqllogic.Pass(t, filepath.Join("testdata", release, script), sqllogic.Options{DSN: dsn})
		}
		checkAll := func(t *testing.T, cfg engine.Config) (dsn string) {
			dsn = sqllogic.Serve(t, cfg)
			check(t, "1-tables.slt", as("admin", dsn))
			check(t, "2-catalog.slt", as("admin", dsn))
			check(t, "3-ann.slt", as("ann", dsn))
			if _, err := pgconn.Connect(t.Context(), strings.Replace(dsn, "admin@", "admin:wrong@", 1)); testenv.StateOf(err) != "28P01" {
				t.Errorf("a wrong password gives %v", err)
			}
			return dsn
		}
		checkAsItWas := func(t *testing.T, files stored) {
			check(t, "4-unfinished.slt", as("admin", checkAll(t, files.place(t))))
		}
		withoutCatalog := func(t *testing.T, backup *catalog.Backup) engine.Config {
			cfg := files.place(t)
			testenv.Must(t, os.Remove(filepath.Join(cfg.DataDir, "catalog.db")))
			_, err := engine.RecoverCatalog(t.Context(), cfg, backup)
			testenv.Must(t, err)
			return cfg
		}
		t.Run(release+"/as it was", func(t *testing.T) { checkAsItWas(t, files) })
		t.Run(release+"/shared", func(t *testing.T) { checkAsItWas(t, load(t, release, sharedArchive)) })
		t.Run(release+"/from its backup", func(t *testing.T) {
			backup, err := catalog.DecodeBackup("the backup", files[inBucket+"catalog.backup"])
			testenv.Must(t, err)
			checkAll(t, withoutCatalog(t, backup))
		})
		t.Run(release+"/from its notes", func(t *testing.T) { check(t, "1-tables.slt", sqllogic.Serve(t, withoutCatalog(t, nil))) })
	}
}
