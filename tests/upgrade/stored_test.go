package upgrade

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/storage/object/inmemory"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

const (
	bucketURL = "s3://lake/"
	// The names of the stored files begin with one of these.
	inData, inBucket = "data/", "bucket/"
)

// stored is all the files that a server has left, by name.
type stored map[string][]byte

// newBucket gives every file one time, since loaders remember the times of theirs.
func newBucket() *inmemory.Store {
	bucket := inmemory.New()
	bucket.Now = func() time.Time { return time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC) }
	return bucket
}

// store runs a release's script on today's server.
func store(t *testing.T, release string) stored {
	script, err := os.ReadFile(filepath.Join("testdata", release, "store.sql"))
	testenv.Must(t, err)
	dir, bucket := t.TempDir(), newBucket()
	func() {
		server, err := sqllogic.StartServer(engine.Config{DataDir: dir, Remote: bucket, Version: release})
		testenv.Must(t, err)
		defer func() { testenv.Must(t, server.Close()) }()
		c := testenv.Connect(t, server.DSN)
		for rest := string(script); rest != ""; {
			var statement string
			statement, rest = parser.Split(rest, ast.DialectDefault)
			c.Run(statement)
		}
	}()
	files := stored{}
	files.add(t, inData, os.DirFS(dir))
	for _, key := range bucket.Keys(bucketURL) {
		files[inBucket+strings.TrimPrefix(key, bucketURL)], err = bucket.Get(t.Context(), key)
		testenv.Must(t, err)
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

func archiveOf(release string) string { return filepath.Join("testdata", release, "stored.zip") }

func load(t *testing.T, release string) stored {
	archive, err := zip.OpenReader(archiveOf(release))
	testenv.Must(t, err)
	defer archive.Close()
	files := stored{}
	files.add(t, "", archive)
	return files
}

func (s stored) save(t *testing.T, release string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		member, err := archive.Create(name)
		testenv.Must(t, err)
		_, err = member.Write(s[name])
		testenv.Must(t, err)
	}
	testenv.Must(t, archive.Close())
	testenv.Must(t, os.WriteFile(archiveOf(release), packed.Bytes(), 0o666))
}

// place copies the files into a new data directory and bucket.
func (s stored) place(t *testing.T) engine.Config {
	cfg := engine.Config{DataDir: t.TempDir(), Remote: newBucket()}
	for name, data := range s {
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
