package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

const childVariable = "RUN_AS_DELTASQLD"

// TestChildServer is the server when spawnServer runs this program again.
func TestChildServer(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Skip("it only serves as another test's process")
	}
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1)) // it returns if the parent dies
		os.Exit(exitFailure)
	}()
	if code := run(untilSignal(t.Context()), nil, nil, os.Stdout, os.Stderr); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}

// process is a server in a process of its own.
type process struct {
	*os.Process
	address string
	// wait returns an error unless the exit code is 0.
	wait func() error
}

func spawnServer(t *testing.T) *process {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.Command(program, "-test.run=^TestChildServer$")
	child.Env, child.Stderr = append(os.Environ(), childVariable+"=1"), t.Output()
	_, inErr := child.StdinPipe()
	printed, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		t.Fatal(err)
	}
	p := &process{Process: child.Process, wait: sync.OnceValue(child.Wait)}
	t.Cleanup(p.kill)
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if m := regexp.MustCompile(`psql -h (\S+) -p (\d+)`).FindStringSubmatch(lines.Text()); m != nil {
			p.address = m[1] + ":" + m[2]
			return p
		}
	}
	t.Fatal("the server did not start")
	return nil
}

func (p *process) kill() {
	_ = p.Kill()
	_ = p.wait()
}

type client struct {
	*pgconn.PgConn
	*testenv.Client
}

func (p *process) connect(t *testing.T) client {
	t.Helper()
	c := testenv.Connect(t, dsn(p.address)+"?sslmode=disable")
	return client{c.Conn, c}
}

func (c client) close() { _ = c.Close(context.Background()) }

// await repeats a query until it gives the wanted rows.
func (c client) await(sql, rows string) {
	c.T.Helper()
	for end := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if got := c.Run(sql); got == rows {
			return
		} else if time.Now().After(end) {
			c.T.Fatalf("%s gives %q, want %q", sql, got, rows)
		}
	}
}
