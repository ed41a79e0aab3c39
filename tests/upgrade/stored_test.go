package upgrade

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/postgres"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
	"github.com/deltasql/deltasql/storage/object/inmemory"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

const (
	bucketURL = "s3://lake/"
	// The names of the stored files begin with one of these.
	inData, inBucket = "data/", "bucket/"
	// dumpName is the one other name, of what a shared catalog had in PostgreSQL.
	dumpName = "catalog.sql"
	// A release has an archive for each kind of catalog.
	ownArchive, sharedArchive = "stored.zip", "shared.zip"
)

// stored is all the files that a server has left, by name.
type stored map[string][]byte

// newBucket gives every file one time, since loaders remember the times of theirs. No log of that time expires.
func newBucket() *inmemory.Store {
	bucket := inmemory.New()
	bucket.Now = func() time.Time { return time.Date(2200, 3, 1, 0, 0, 0, 0, time.UTC) }
	return bucket
}

func runScript(t *testing.T, c *testenv.Client, release, name string) {
	script, err := os.ReadFile(filepath.Join("testdata", release, name))
	testenv.Must(t, err)
	for rest := string(script); rest != ""; {
		var statement string
		statement, rest = parser.Split(rest, ast.DialectDefault)
		c.Run(statement)
	}
}

func sharedIn(database *testenv.Postgres) func() (catalog.Store, error) {
	return func() (catalog.Store, error) { return postgres.Open(context.Background(), database.URL) }
}

// store runs a release's scripts on today's server. Its catalog is in database, unless that is nil.
func store(t *testing.T, release string, database *testenv.Postgres) stored {
	dir, bucket, commits := t.TempDir(), newBucket(), new(atomic.Int64)
	ration := func() error {
		if commits.Add(-1) < 0 {
			return faulty.ErrInjected
		}
		return nil
	}
	cfg := engine.Config{
		DataDir: dir, Version: release,
		Files: &faulty.Interrupted{Store: object.Local(), Before: ration}, Remote: &faulty.Interrupted{Store: bucket, Before: ration},
	}
	if database != nil {
		cfg.OpenNames, cfg.Warehouse = sharedIn(database), bucketURL+"warehouse"
	}
	func() {
		server, err := sqllogic.StartServer(cfg)
		testenv.Must(t, err)
		defer func() { testenv.Must(t, server.Close()) }()
		c := testenv.Connect(t, server.DSN)
		commits.Store(math.MaxInt64)
		runScript(t, c, release, "store.sql")
		commits.Store(1)
		runScript(t, c, release, "unfinished.sql")
		c.Fails("SELECT * FROM debits, credits", "UNFINISHED_COMMIT")
	}()
	files := stored{}
	files.add(t, inData, os.DirFS(dir))
	for _, key := range bucket.Keys(bucketURL) {
		data, err := bucket.Get(t.Context(), key)
		testenv.Must(t, err)
		files[inBucket+strings.TrimPrefix(key, bucketURL)] = data
	}
	if database != nil {
		files[dumpName] = []byte(database.Dump())
	}
	for name, data := range files {
		if bytes.Contains(data, []byte(filepath.Base(filepath.Dir(dir)))) {
			t.Fatalf("%s holds the path of the data directory, which could then not be moved", name)
		}
	}
	return files
}

func (s stored) add(t *testing.T, prefix string, tree fs.FS) {
	testenv.Must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s[prefix+name], err = fs.ReadFile(tree, name)
		}
		return err
	}))
}

func load(t *testing.T, release, archiveName string) stored {
	archive, err := zip.OpenReader(filepath.Join("testdata", release, archiveName))
	testenv.Must(t, err)
	defer archive.Close()
	files := stored{}
	files.add(t, "", archive)
	return files
}

func (s stored) save(t *testing.T, release, archiveName string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		member, err := archive.Create(name)
		testenv.Must(t, err)
		_, err = member.Write(s[name])
		testenv.Must(t, err)
	}
	testenv.Must(t, archive.Close())
	testenv.Must(t, os.WriteFile(filepath.Join("testdata", release, archiveName), packed.Bytes(), 0o666))
}

// place copies the files into a new data directory, bucket and, if need be, PostgreSQL.
func (s stored) place(t *testing.T) engine.Config {
	cfg := engine.Config{DataDir: t.TempDir(), Remote: newBucket()}
	for name, data := range s {
		if name == dumpName {
			database := testenv.StartPostgres(t)
			database.Exec(string(data))
			cfg.OpenNames = sharedIn(database)
			continue
		}
		if key, remote := strings.CutPrefix(name, inBucket); remote {
			testenv.Must(t, cfg.Remote.Put(t.Context(), bucketURL+key, data))
			continue
		}
		file := filepath.Join(cfg.DataDir, strings.TrimPrefix(name, inData))
		testenv.Must(t, os.MkdirAll(filepath.Dir(file), 0o777))
		testenv.Must(t, os.WriteFile(file, data, 0o666))
	}
	return cfg
}

// as logs in with the password that the scripts give each user.
func as(user, dsn string) string { return strings.Replace(dsn, "admin@", user+":"+user+"-secret@", 1) }
