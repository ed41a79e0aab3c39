package history

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

const testBytes = 256 << 10

func open(t *testing.T, cfg Config) *History {
	t.Helper()
	if cfg.MaxBytes = testBytes; cfg.Path == "" {
		cfg.Path = filepath.Join(t.TempDir(), "history")
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	h, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

func run(h *History, user, text string, err error) {
	_, r := h.Begin(context.Background(), Statement{Who: Who{User: user}, Text: text, Type: "SELECT", Start: time.Now()})
	r.End(err)
}

func texts(h *History) (all []string) {
	for _, r := range h.Read(func(string) bool { return true }) {
		all = append(all, r.Text)
	}
	return all
}

func TestNoiseCrowdsNothingOut(t *testing.T) {
	h := open(t, Config{})
	run(h, "ann", "SELECT rare", nil)
	run(h, "ann", "SELECT -1", sqlerr.Internal("once"))
	for i := range 2000 {
		run(h, "ann", fmt.Sprint("SELECT ", i), nil)
	}
	for i := range 2000 {
		run(h, "bob", fmt.Sprint("SELECT column", i, strings.Repeat(" ", i%7/6*maxTextBytes)), nil)
	}
	kept := texts(h)
	for _, want := range []string{"SELECT rare", "SELECT -1", "SELECT 1999", "SELECT column1999"} {
		if !slices.Contains(kept, want) {
			t.Errorf("%s is gone", want)
		}
	}
	if size := len(strings.Join(kept, "")); len(kept) > testBytes/minWeight || size > testBytes || h.Bytes() > testBytes {
		t.Errorf("%d statements of %d bytes are kept", len(kept), size)
	}
	if got := h.Totals().Durations.Count; got != 4002 {
		t.Errorf("%d were counted", got)
	}
}

func TestHistorySurvivesRestartsInABoundedFile(t *testing.T) {
	cfg := Config{Path: filepath.Join(t.TempDir(), "history")}
	h := open(t, cfg)
	run(h, "ann", "SELECT first", nil)
	for round := range 60 {
		h.Close()
		h = open(t, cfg)
		for i := range 100 {
			run(h, "bob", fmt.Sprint("SELECT c", round, "_", i), nil)
		}
	}
	run(h, "ann", "SELECT last", nil)
	h.Close()
	info, err := os.Stat(cfg.Path)
	if err != nil || info.Size() > 3*testBytes {
		t.Fatalf("the file: %v, %v", info, err)
	}
	if err := os.Truncate(cfg.Path, info.Size()-9); err != nil {
		t.Fatal(err)
	}
	h = open(t, cfg)
	run(h, "ann", "SELECT after a crash", nil)
	h.store()
	h.file.Wait()
	for _, kept := range [][]string{texts(h), texts(open(t, cfg))} {
		if n := len(kept); kept[0] != "SELECT first" || kept[n-2] != "SELECT c59_99" || kept[n-1] != "SELECT after a crash" || len(slices.Compact(kept)) != n {
			t.Errorf("kept %q", kept)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte(`{"version":2}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(Config{Path: path}); !sqlerr.HasClass(err, "QUERY_HISTORY_TOO_NEW") {
		t.Fatalf("got %v", err)
	}
}

func TestHistoryWorksWithoutItsFile(t *testing.T) {
	h := open(t, Config{Path: t.TempDir()})
	run(h, "ann", "SELECT 1", nil)
	if h.store(); len(texts(h)) != 1 {
		t.Fatalf("kept %q", texts(h))
	}
}

func TestAReaderSeesEachStatementOnce(t *testing.T) {
	const writers, each = 4, 60
	h := open(t, Config{})
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range each {
				text := fmt.Sprint("SELECT c", w, "_", i)
				_, r := h.Begin(t.Context(), Statement{Text: text, Start: time.Now()})
				group.Go(func() { r.End(nil) })
				if kept := slices.DeleteFunc(texts(h), func(other string) bool { return other != text }); len(kept) != 1 {
					t.Errorf("%s is there %d times", text, len(kept))
				}
				h.store()
			}
		})
	}
	group.Wait()
}

func TestLogLinesHoldNoTextOrMessage(t *testing.T) {
	var log bytes.Buffer
	h := open(t, Config{Logger: slog.New(slog.NewTextHandler(&log, nil)), LogsStatements: true, Slow: time.Hour})
	run(h, "ann", "SELECT 'quick'", nil)
	run(h, "ann", "SELECT 'private'", sqlerr.New("22018", "CAST_INVALID_INPUT", "private"))
	_, slow := h.Begin(t.Context(), Statement{Text: "SELECT 'private'", Start: time.Now().Add(-2 * time.Hour)})
	slow.End(nil)
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 2 || strings.Contains(log.String(), "private") || !strings.Contains(lines[0], "class=CAST_INVALID_INPUT") ||
		!strings.Contains(lines[1], `level=WARN msg="a statement was slow" statement_id=`+slow.ID()) {
		t.Errorf("the log has %s", &log)
	}
}
