package sqllogic

import (
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
)

func TestSQLiteSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("takes half a minute")
	}
	for _, name := range []string{"select1.test", "select4.test", "select5.test"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Pass(t, testenv.Shared(t, "sqlite-suite", name), Options{DSN: Serve(t, engine.Config{})})
		})
	}
}
