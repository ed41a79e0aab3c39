//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

const argumentsVariable = "RUN_DELTASQLD_WITH"

// TestChildPrompt is the command when openPrompt runs this program again.
func TestChildPrompt(t *testing.T) {
	arguments := os.Getenv(argumentsVariable)
	if arguments == "" {
		t.Skip("it only serves as another test's process")
	}
	if code := run(untilSignal(t.Context()), strings.Fields(arguments), os.Stdin, os.Stdout, os.Stderr); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}

// terminal is a person's side of a prompt.
type terminal struct {
	t    *testing.T
	tty  *os.File
	wait func() error

	mu     sync.Mutex
	unseen []byte
}

func openPrompt(t *testing.T, arguments string) *terminal {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	state, _ := filepath.Abs("state")
	child := exec.Command(program, "-test.run=^TestChildPrompt$")
	child.Env = append(os.Environ(), argumentsVariable+"=sql "+arguments, "TERM=xterm", "XDG_STATE_HOME="+state, "PGPASSFILE=none", "PGPASSWORD=")
	tty, err := pty.StartWithSize(child, &pty.Winsize{Rows: 24, Cols: 200})
	if err != nil {
		t.Skipf("there is no pseudo-terminal: %v", err)
	}
	term := &terminal{t: t, tty: tty, wait: sync.OnceValue(child.Wait)}
	t.Cleanup(func() { _, _, _ = child.Process.Kill(), term.wait(), tty.Close() })
	go func() {
		for data := make([]byte, 4096); ; {
			n, err := tty.Read(data)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.unseen = append(term.unseen, data[:n]...)
			term.mu.Unlock()
		}
	}()
	return term
}

// press types keys, waits for output that matches pattern, and returns all that came up to its end.
func (term *terminal) press(keys, pattern string) (seen string) {
	term.t.Helper()
	if _, err := term.tty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
	wanted := regexp.MustCompile("(?s)" + pattern)
	for end := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		term.mu.Lock()
		seen = string(term.unseen)
		at := wanted.FindStringIndex(seen)
		if at != nil {
			term.unseen = term.unseen[at[1]:]
		}
		term.mu.Unlock()
		if at != nil {
			return seen[:at[1]]
		} else if time.Now().After(end) {
			term.t.Fatalf("after %q came %q, want %s", keys, seen[max(len(seen)-2000, 0):], pattern)
		}
	}
}

// ask is press, and then waits for the next prompt, before which the terminal is asked to mark pastes.
func (term *terminal) ask(keys, pattern, prompt string) string {
	term.t.Helper()
	return term.press(keys, pattern+`.*\x1b\[\?2004h.*deltasql`+regexp.QuoteMeta(prompt))
}

func (term *terminal) leave(keys string) {
	term.t.Helper()
	term.press(keys, "PASS")
	if err := term.wait(); err != nil {
		term.t.Error(err)
	}
}

func TestPrompt(t *testing.T) {
	inEmptyDirectory(t)
	term := openPrompt(t, "--format csv")
	term.ask("", "For help", "=>")
	term.ask("CREATE TABLE orders AS SELECT 'a;\rb' AS note, $$;\r\\q\r$$ AS x /* ;\r*/ ;\r", "Time: ", "=>")
	term.press("SELECT upper(note) FROM ord\t", "orders ")
	term.ask(";\r", `"A;\r\nB"`, "=>")
	term.ask("\x1b[200~-- pasted\rSELECT length('\t日本') n;\r\\x\rSELECT 1 AS one;\r\x1b[201~\r", `n\r\n3\r\n.*one \| 1`, "=>")
	if shown := term.ask("\\format csv\rSELECT chr(27) || '[31m' AS a, chr(155) AS b;\r", `\\x1b\[31m,\\u009b`, "=>"); strings.Contains(shown, "\x1b[31m") {
		t.Error("a value gave the terminal an order")
	}

	term.ask("BEGIN; DELETE FROM orders;\r", "Time: ", "=*>")
	term.ask("SELECT 1,\r  nope; COMMIT;\r", `LINE 2:   nope; COMMIT;\r\n {10}\^.*was not run`, "=!>")
	term.ask("ROLLBACK;\r", "Time: ", "=>")
	term.ask("DROP TABLE orders\x03", `\^C`, "=>")
	term.ask("\\d orders\r", "note,string", "=>")

	// A file is in the spark dialect, and the prompt is not, even after the file has failed.
	writeFile(t, "bad.sql", "SELECT \"text\" AS s;\nSELECT nope;")
	term.ask("\\i bad.sql\r", `s\r\ntext.*bad.sql:2:8: ERROR`, "=>")
	term.ask("SHOW dialect;\r", `\ndefault`, "=>")

	term.press("SELECT 6 * 7; SELECT max(id % 7) FROM range(9000000000000000); DROP TABLE orders;\r", `\n42\r\n.*Time: .*\n`)
	term.ask("\x03", "ERROR: .*was not run", "=>")
	term.press("SELECT * FROM range(9000000000000000);\r", `\n\d+\r\n`)
	term.ask("\x03", "57014", "=>")

	term.ask("CREATE USER ann PASSWORD 'hunter2 hunter2';\r", "Time: ", "=>")
	term.ask("BEGIN; DELETE FROM orders;\r", "Time: ", "=*>")
	term.leave("\x04")

	file := filepath.Join("state", "deltasql", "history")
	kept, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(kept), "hunter2") {
		t.Errorf("the history is %v, %v:\n%s", info, err, kept)
	}
	term = openPrompt(t, "--format csv")
	term.ask("", "For help", "=>")
	term.ask("\x12UPPER(\r", `"A;\r\nB"`, "=>")
	term.leave("SELECT 'unfinished'\r\\q\r")
}

func TestPromptOnAServer(t *testing.T) {
	inEmptyDirectory(t)
	t.Setenv(passwordVariable, "hunter2")
	var log strings.Builder
	address, stop := startServerLogging(t, &log)
	term := openPrompt(t, "--no-prompt-history --dsn "+dsn(address))
	term.press("", "Password for admin: ")
	if shown := term.ask("hunter2\r", "For help", "=>"); strings.Contains(shown, "hunter2") {
		t.Error("the password was shown")
	}
	term.press("SELECT * FROM range(9000000000000000);\r", `\d+\r\n +\d+\r\n`)
	term.ask("\x03", "57014", "=>")

	// What follows a transaction that was lost does not commit by itself.
	term.ask("CREATE TABLE t (a INT); BEGIN;\r", "\nBEGIN", "=*>")
	term.ask("SELECT pg_terminate_backend(pg_backend_pid()); SELECT 1;\r", "connection is lost", "=!>")
	term.ask("INSERT INTO t VALUES (1);\r", "25P02", "=!>")
	term.ask("ROLLBACK; SELECT * FROM t;\r", `\(0 rows\)`, "=>")
	term.leave("exit\r")
	if stop(); strings.Contains(log.String(), "log-in failed") {
		t.Errorf("the server's log is\n%s", &log)
	}
	if _, err := os.Stat("state"); err == nil {
		t.Error("a history was kept")
	}
}
