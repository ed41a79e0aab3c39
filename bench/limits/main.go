// Command limits measures how the server behaves near and past its limits, and prints the tables of
// docs/limits.md. Each case gets a server of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

var (
	binary   = flag.String("server", "", "the deltasqld to measure; if unset, one is built")
	only     = flag.String("only", "", "a regular expression for the names of the cases to run")
	patience = flag.Duration("patience", time.Minute, "how long a case may take")
)

var parts = map[string]func(){
	"proportion": measureProportion,
	"values":     func() { measureOversized(oversizedValues) },
	"statements": func() { measureOversized(oversizedStatements) },
	"cancel":     measureCancel,
}

func main() {
	flag.Parse()
	if err := measure(parts[flag.Arg(0)]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(part func()) error {
	if _, err := regexp.Compile(*only); err != nil || part == nil {
		return errors.Join(err, errors.New("usage: go run ./bench/limits [flags] proportion|values|statements|cancel"))
	}
	if *binary == "" {
		dir, err := os.MkdirTemp("", "limits")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		*binary = filepath.Join(dir, "deltasqld")
		if out, err := exec.Command("go", "build", "-o", *binary, "github.com/deltasql/deltasql/cmd/deltasqld").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	part()
	return nil
}

func wanted(name string) bool { return regexp.MustCompile(*only).MatchString(name) }

// outcome is how the last statement of a script went.
type outcome struct {
	took    time.Duration
	peakMiB int
	err     error
}

func (o outcome) millis() string { return fmt.Sprintf("%.0f", o.took.Seconds()*1000) }

func (o outcome) verdict() string {
	var refusal *pgconn.PgError
	switch {
	case o.err == nil:
		return "works"
	case errors.As(o.err, &refusal):
		class, _, _ := strings.Cut(refusal.Message, " ")
		return refusal.Code + " " + class
	}
	return "FAILED: " + o.err.Error()
}

// elsewhere marks a first statement that runs on another connection, beside the rest.
const elsewhere = "/* elsewhere */"

// attempt runs a script on a fresh server. If cancelAfter is not 0, the last statement is canceled
// then, and the time counts from there.
func attempt(s script, memoryLimit string, cancelAfter time.Duration) (o outcome) {
	dir, err := os.MkdirTemp("", "limits")
	if err != nil {
		return outcome{err: err}
	}
	defer func() { _ = os.RemoveAll(dir) }()
	srv, err := testenv.Launch(*binary, dir, "--memory-limit", memoryLimit)
	if err != nil {
		return outcome{err: err}
	}
	defer srv.Stop()
	defer func() { o.peakMiB = srv.PeakMiB() }()
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, srv.DSN)
	if err != nil {
		return outcome{err: err}
	}
	defer func() { _ = conn.Close(ctx) }()
	start := time.Now()
	if text, ok := strings.CutPrefix(s[0], elsewhere); ok {
		other, err := pgconn.Connect(ctx, srv.DSN)
		if err != nil {
			return outcome{err: err}
		}
		go func() { _ = run(ctx, other, text) }()
		time.Sleep(cancelAfter)
		s = s[1:]
	}
	text, err := prepare(ctx, conn, s)
	if err == nil {
		if start = time.Now().Add(cancelAfter); cancelAfter > 0 {
			go keepCanceling(ctx, conn, cancelAfter)
		}
		err = run(ctx, conn, text)
	}
	return outcome{took: time.Since(start), err: err}
}

// keepCanceling asks again and again, since a request that comes while the statement is still being sent finds nothing to stop.
func keepCanceling(ctx context.Context, conn *pgconn.PgConn, after time.Duration) {
	for wait := after; ; wait = 50 * time.Millisecond {
		select {
		case <-time.After(wait):
			_ = conn.CancelRequest(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func row(name string, cells ...any) {
	fmt.Print("| ", strings.ReplaceAll(name, "|", `\|`), " |")
	for _, cell := range cells {
		fmt.Print(" ", cell, " |")
	}
	fmt.Println()
}

func heading(name string, cells ...any) {
	row(name, cells...)
	fmt.Println(strings.Repeat("|---", len(cells)+1) + "|")
}

func measureProportion() {
	heading("Shape", "Size", "ms at a tenth", "ms", "MiB at a tenth", "MiB")
	for _, s := range shapes {
		if !wanted(s.name) {
			continue
		}
		tenth, whole := attempt(s.write(s.size/10), "4GiB", 0), attempt(s.write(s.size), "4GiB", 0)
		if whole.err != nil {
			row(s.name, s.size, tenth.millis(), whole.verdict(), tenth.peakMiB, whole.peakMiB)
		} else {
			row(s.name, s.size, tenth.millis(), whole.millis(), tenth.peakMiB, whole.peakMiB)
		}
	}
}

func measureOversized(cases []oversized) {
	heading("Statement", "Outcome", "ms", "Peak MiB")
	for _, c := range cases {
		if wanted(c.name) {
			o := attempt(c.write(), "512MiB", 0)
			row(c.name, o.verdict(), o.millis(), o.peakMiB)
		}
	}
}

func measureCancel() {
	heading("Phase", "Outcome", "Most ms from cancel to error")
	for _, c := range endlessStatements {
		if wanted(c.name) {
			worst := slowestCancel(c)
			row(c.name, worst.verdict(), worst.millis())
		}
	}
}

func slowestCancel(c endless) outcome {
	s, worst := c.write(), outcome{took: -time.Hour}
	if c.files != nil {
		dir, err := os.MkdirTemp("", "limits")
		if err != nil {
			return outcome{err: err}
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if err := c.files(dir); err != nil {
			return outcome{err: err}
		}
		s[0] = strings.ReplaceAll(s[0], "{dir}", dir)
	}
	for _, after := range []time.Duration{200 * time.Millisecond, 700 * time.Millisecond} {
		if o := attempt(s, "4GiB", after); o.took > worst.took {
			worst = o
		}
	}
	return worst
}
