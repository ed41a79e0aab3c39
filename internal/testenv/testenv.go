// Package testenv has what the tests of many packages share: server processes, a client, and the way to
// data and programs outside the repository. Where one of those is missing the test skips, or fails if CI=true.
package testenv

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

// Found at start, while the working directory is still the package's own.
var root = findRoot()

// Root returns the repository's top directory.
func Root() string { return root }

func findRoot() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// FreePorts returns different ports on which nothing listens, for programs that cannot pick their own.
func FreePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Must(t, err)
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}
