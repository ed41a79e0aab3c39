// Package clients_test runs real PostgreSQL clients against a server in this process.
package clients_test

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

func TestClients(t *testing.T) {
	check := testenv.ClientChecks(t)
	list, err := exec.CommandContext(t.Context(), "python3", check, "--list").Output()
	if err != nil || len(list) == 0 {
		t.Fatalf("listing the checks: %v", err)
	}
	counts := map[string]int{}
	for name := range strings.FieldsSeq(string(list)) {
		client, _, _ := strings.Cut(name, ".")
		counts[client]++
	}
	for _, client := range slices.Sorted(maps.Keys(counts)) {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			out, err := exec.CommandContext(t.Context(), "python3", check, sqllogic.Serve(t, engine.Config{}), "--only", client).CombinedOutput()
			if want := fmt.Sprintf("\n%d passed, 0 failed, 0 skipped\n", counts[client]); err != nil || !strings.HasSuffix(string(out), want) {
				t.Errorf("not every check passed (%v):\n%s", err, out)
			}
		})
	}
}
