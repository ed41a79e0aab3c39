// Package console_test runs the JavaScript tests beside it, which drive the console in a browser.
package console_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

func TestPagesInChromium(t *testing.T) {
	node, chromium := testenv.Program(t, "node"), testenv.Program(t, "chromium")
	testenv.NodePackage(t, "playwright-core")
	files, err := filepath.Glob("*.test.js")
	if err != nil || len(files) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	tests := exec.CommandContext(t.Context(), node, append([]string{"--test", "--test-reporter=spec"}, files...)...)
	tests.Env = append(testenv.Environment(), "TEST_DELTASQLD="+testenv.BuildServer(t), "CHROMIUM="+chromium)
	tests.Stdout, tests.Stderr = t.Output(), t.Output()
	testenv.Must(t, tests.Run())
}
