package sqllogic

import (
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

func TestParquetFilesOfOtherWriters(t *testing.T) {
	file := testenv.Shared(t, "parquet-files", "files.slt")
	for _, configuration := range configurations {
		t.Run(configuration.name, func(t *testing.T) {
			Pass(t, file, Options{DSN: Serve(t, configuration.cfg)})
		})
	}
}
