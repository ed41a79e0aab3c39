package sqllogic

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
)

// configurations are the engines on which every file must give the same answers.
var configurations = []struct {
	name string
	cfg  engine.Config
}{
	{"default", engine.Config{}},
	{"tiny-batches", engine.Config{BatchRows: 3}},
	{"spilled", engine.Config{AlwaysSpill: true}},
	{"no-rewrites", engine.Config{SkipRewrites: true}},
}

// TestFiles runs each file under testdata on a new server. To pick some:
//
//	go test ./tests/sqllogic -run TestFiles/default/first-table
func TestFiles(t *testing.T) {
	files, err := Find("testdata")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, configuration := range configurations {
		t.Run(configuration.name, func(t *testing.T) {
			for _, file := range files {
				t.Run(strings.TrimPrefix(filepath.ToSlash(file), "testdata/"), func(t *testing.T) {
					t.Parallel()
					passFile(t, file, configuration.cfg, Options{})
				})
			}
		})
	}
}

func TestFilesInABucket(t *testing.T) {
	for _, name := range FilesAboutPaths {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var cfg engine.Config
			var opts Options
			InBucket(&cfg, &opts)
			passFile(t, "testdata/"+name, cfg, opts)
		})
	}
}

func passFile(t *testing.T, file string, cfg engine.Config, opts Options) {
	t.Helper()
	opts.DSN = Serve(t, cfg)
	Pass(t, file, opts)
}
