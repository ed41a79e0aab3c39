package testenv

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Race reports whether the test runs under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// BuildServer builds deltasqld, with the race detector if the test has it, and returns its path.
// TEST_DELTASQLD names one that is built already.
func BuildServer(t testing.TB) string {
	t.Helper()
	if program := os.Getenv("TEST_DELTASQLD"); program != "" {
		return program
	}
	dependOnSources()
	program := filepath.Join(t.TempDir(), "deltasqld.exe")
	args := []string{"build", "-ldflags=-w", "-o", program}
	if Race() {
		args = append(args, "-race")
	}
	build := exec.CommandContext(t.Context(), "go", append(args, "./cmd/deltasqld")...)
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return program
}

// dependOnSources lists the repository's directories. go test repeats a cached result unless something that the
// test imported or opened has changed, and it does not see what go build opens.
func dependOnSources() {
	_ = filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules", "deltasql-data"}, entry.Name()) {
			return fs.SkipDir
		}
		return nil
	})
}

// Server is a deltasqld process on a free loopback port.
type Server struct {
	DSN string
	PID int
	// Stop kills it, and returns the processor time that it used.
	Stop func() time.Duration

	log bytes.Buffer
}

var (
	listening = regexp.MustCompile(`psql -h (\S+) -p (\d+)`)
	alarming  = regexp.MustCompile(`DATA RACE|panic|fatal error`)
	highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
)

// Environment is this process's variables, for a deltasqld that must take no setting from them and look for no
// metadata service. A server then has no console unless a flag asks for one, since that would take the default port.
func Environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "DELTASQL_") })
	return append(kept, "DELTASQL_HTTP=off", "AWS_EC2_METADATA_DISABLED=true")
}

// Launch starts a server in that environment, and returns once it listens.
func Launch(program, dataDir string, flags ...string) (*Server, error) {
	s := &Server{}
	child := exec.Command(program, append([]string{"--listen", "127.0.0.1:0", "--data-dir", dataDir}, flags...)...)
	child.Env, child.Stderr = Environment(), &s.log
	printed, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, err
	}
	s.PID, s.Stop = child.Process.Pid, sync.OnceValue(func() time.Duration {
		_ = child.Process.Kill()
		_ = child.Wait()
		return child.ProcessState.UserTime() + child.ProcessState.SystemTime()
	})
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if m := listening.FindStringSubmatch(lines.Text()); m != nil {
			s.DSN = "postgresql://admin@" + m[1] + ":" + m[2] + "/deltasql?sslmode=disable"
			return s, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %s", program, s.Log())
}

// StartServer runs a program from BuildServer on an empty data directory, until the test ends. The test
// fails if the server reports a race or a panic.
func StartServer(t testing.TB, program string, flags ...string) *Server {
	t.Helper()
	s, err := Launch(program, t.TempDir(), flags...)
	Must(t, err)
	t.Cleanup(func() {
		if log := s.Log(); alarming.MatchString(log) {
			t.Errorf("the server reported:\n%s", log)
		} else if t.Failed() && log != "" {
			t.Logf("the server's log:\n%s", log)
		}
	})
	return s
}

// Log stops the server, and returns what it logged.
func (s *Server) Log() string {
	s.Stop()
	return s.log.String()
}

// PeakMiB is the most that has been resident. Only Linux tells; elsewhere it is 0.
func (s *Server) PeakMiB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID))
	found := highWater.FindSubmatch(status)
	if found == nil {
		return 0
	}
	kiB, _ := strconv.Atoi(string(found[1]))
	return kiB >> 10
}
