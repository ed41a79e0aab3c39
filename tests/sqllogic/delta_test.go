package sqllogic

import (
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

// TestDeltaTables reads the public tables that Spark, Databricks and delta-rs wrote, in place.
func TestDeltaTables(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "delta-tables"), "*", "*.slt"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, configuration := range configurations {
		t.Run(configuration.name, func(t *testing.T) {
			dsn := Serve(t, configuration.cfg)
			for _, file := range files {
				t.Run(filepath.Base(file), func(t *testing.T) {
					Pass(t, file, Options{DSN: dsn})
				})
			}
		})
	}
}
