// Package faults fails each storage operation of each kind of write in turn, on a simulated disk
// under the real local store, and cuts the power between any two of them.
package faults

import (
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

var (
	full = flag.Bool("full", false, "try every case, not a sample")
	seed = flag.Uint64("seed", 1, "chooses the sample, and what survives a power cut")
)

// A sample has one case in so many.
const sampleRate = 12

var tally = struct {
	sync.Mutex
	cases map[string]int
}{cases: map[string]int{}}

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	debug.SetGCPercent(400) // thousands of small engines come and go
	os.Exit(m.Run())
}

func TestEveryFaultOfEveryWrite(t *testing.T) {
	t.Cleanup(func() { t.Logf("%d writes; cases: %v", len(writes), tally.cases) })
	for _, w := range writes {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			m := newMatrix(t, w)
			m.tryCrashes()
			for _, f := range faults {
				m.tryEverywhere(f)
			}
		})
	}
}

// matrix is the cases of one write.
type matrix struct {
	write
	t      *testing.T
	root   string
	random *rand.Rand
	// base is the disk before the write.
	base                   *faulty.Disk
	before, halfway, after string
	// vacuumed is what VACUUM leaves after the write.
	vacuumed string
	// ops are the operations of the write when nothing fails.
	ops      []faulty.Op
	failures int
}

func newMatrix(t *testing.T, w write) *matrix {
	if runtime.GOOS == "windows" {
		t.Skip("the simulated disk has no drive letters")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	name := fnv.New64()
	_, _ = name.Write([]byte(w.name))
	m := &matrix{write: w, t: t, root: root, random: rand.New(rand.NewPCG(*seed, name.Sum64())), base: faulty.NewDisk()}
	m.before = m.stateAfter(m.base, w.setup...)
	// The very first start must have been durable too.
	m.base = m.base.CutPower(nothingSurvives)
	m.base.Age(w.age)
	if found := m.stateAfter(m.base.Copy()); found != m.before {
		t.Fatalf("a power cut after the set-up left\n%swant\n%s", found, m.before)
	}
	if w.exportsDirectory {
		m.halfway = unmarked
	} else if w.firstHalf != "" {
		m.halfway = m.stateAfter(m.base.Copy(), w.firstHalf)
	}
	disk := m.base.Copy()
	m.after = m.stateAfter(disk, w.sql)
	if disk.Digest() == m.base.Digest() {
		t.Fatal("the write does nothing")
	}
	s := m.start(disk.Copy(), nil)
	defer s.stop()
	m.vacuumed, err = m.vacuum(s)
	testenv.Must(s.t, err)
	return m
}

// expand puts the root directory in the place of $.
func (m *matrix) expand(text string) string { return strings.ReplaceAll(text, "$", m.root) }

func (m *matrix) start(disk *faulty.Disk, h hook) *server { return start(m.t, m.root, disk, h) }

func (m *matrix) stateAfter(disk *faulty.Disk, statements ...string) string {
	s := m.start(disk, nil)
	defer s.stop()
	for _, sql := range statements {
		if _, err := s.try(m.expand(sql)); err != nil {
			m.t.Fatalf("%s: %v", sql, err)
		}
	}
	state, err := m.observe(s)
	testenv.Must(s.t, err)
	return state
}

// try runs a case if it is essential or in the sample.
func (m *matrix) try(kind string, essential bool, run func() error) {
	if !*full && !essential && m.random.IntN(sampleRate) != 0 {
		return
	}
	tally.Lock()
	tally.cases[kind]++
	tally.Unlock()
	if err := run(); err != nil {
		m.t.Errorf("%s %s", kind, strings.ReplaceAll(err.Error(), m.root, "$"))
		if m.failures++; m.failures == 5 {
			m.t.FailNow()
		}
	}
}

// undecided are the states that a write may leave if its client has no answer, or 08007.
func (m *matrix) undecided() []string { return []string{m.before, m.halfway, m.after} }

// expect returns the state, which must be one of those allowed.
func (m *matrix) expect(s *server, when string, allowed ...string) (string, error) {
	state, err := m.observe(s)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", when, err)
	case slices.Contains(allowed, state):
		return state, nil
	case state == m.before:
		return "", fmt.Errorf("%s, the write is missing", when)
	case state == m.after:
		return "", fmt.Errorf("%s, the write is there", when)
	}
	return "", fmt.Errorf("%s, it differs from before the write by\n%sand from after it by\n%s", when, difference(state, m.before), difference(state, m.after))
}

// complete repeats the write if it is missing. What has then been seen must survive a power cut, and
// VACUUM must clear all that was left over. It stops the server.
func (m *matrix) complete(s *server, when string, allowed ...string) error {
	stop := sync.OnceFunc(s.stop)
	defer stop()
	state, err := m.expect(s, when, allowed...)
	if err != nil {
		return err
	}
	if state != m.after || state == m.before {
		sql := m.sql
		if state == m.halfway && m.secondHalf != "" {
			sql = m.secondHalf
		}
		if _, err := s.try(m.expand(sql)); err != nil {
			return fmt.Errorf("%s, repeating the write: %w", when, err)
		}
	} else if m.exportsFile || m.exportsDirectory {
		return nil // nothing syncs plain files when they are read
	}
	cut := s.disk.CutPower(someSurvives(m.random))
	stop()
	s = m.start(cut, nil)
	defer s.stop()
	if m.again != "" {
		if _, err := m.expect(s, when+" and a power cut", m.after); err != nil {
			return err
		}
		if _, err := s.try(m.expand(m.again)); err != nil {
			return fmt.Errorf("%s, %s: %w", when, m.again, err)
		}
	}
	if _, err := m.expect(s, when+", a repeat if need be and a power cut", m.after); err != nil {
		return err
	}
	if left, err := m.vacuum(s); err != nil || left != m.vacuumed {
		return errors.Join(fmt.Errorf("%s, VACUUM leaves %q, want %q", when, left, m.vacuumed), err)
	}
	return nil
}
