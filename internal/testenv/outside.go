package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Shared returns a path inside the folder of shared test data, ../shared.
func Shared(t testing.TB, path ...string) string {
	t.Helper()
	full := filepath.Join(Root(), "..", "shared", filepath.Join(path...))
	require(t, full, full)
	return full
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name)
	}
	return path
}

// Peers returns the script that runs a command with the peers (delta-rs, DuckDB, Spark, pyarrow, psycopg).
// It never installs them: ../shared/tools/peers does.
func Peers(t testing.TB) string {
	t.Helper()
	peers := Shared(t, "tools", "peers")
	require(t, filepath.Join(cmp.Or(os.Getenv("DELTASQL_PEERS"), installed("peers")), ".complete"), "the peers that "+peers+" installs")
	return peers
}

// Python runs Python with the peers and returns what it printed.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{Peers(t), "python"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("python: %v\n%s%s", err, out, stderr.String())
	}
	return string(out)
}

// ClientChecks returns the program that drives real PostgreSQL clients, if they are installed. It
// never installs them: ../shared/clients/install does.
func ClientChecks(t testing.TB) string {
	t.Helper()
	check := Shared(t, "clients", "check.py")
	for _, program := range []string{"python3", "psql", "javac", "node"} {
		Program(t, program)
	}
	installedLast := filepath.Join(cmp.Or(os.Getenv("DELTASQL_CLIENTS"), installed("clients")), "node_modules", "pg")
	require(t, installedLast, "the clients that "+Shared(t, "clients", "install")+" installs")
	return check
}

// ObjectStoreProgram returns a file that .ci/objectstores installs.
func ObjectStoreProgram(t testing.TB, path ...string) string {
	t.Helper()
	prefix := installed("objectstores")
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		prefix = filepath.Join(cache, "deltasql", "objectstores")
	}
	full := filepath.Join(prefix, filepath.Join(path...))
	require(t, full, full+", which .ci/objectstores installs")
	return full
}

// NodePackage makes sure that a package is installed beside the test.
func NodePackage(t testing.TB, name string) {
	t.Helper()
	require(t, filepath.Join("node_modules", name), name+", which npm ci installs in the test's directory")
}

func installed(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".cache", "deltasql", name)
}

func require(t testing.TB, file, what string) {
	t.Helper()
	if _, err := os.Stat(file); err != nil {
		missing(t, what)
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("needs %s", what)
}
