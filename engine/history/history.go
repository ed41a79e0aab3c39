// Package history remembers what statements did: those that run now, and a bounded choice of past ones,
// without their secrets. A statement's own goroutine only counts and queues; hiding, digests and the file
// are seen to in the background, or when someone reads.
package history

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/journal"
)

// MaxBytes is the usual bound on the past statements that are kept.
const MaxBytes = 8 << 20

const (
	// Ended statements are settled in the background once they weigh settleBytes. If that falls behind by
	// maxUnsettledBytes, their own goroutines do it.
	settleBytes       = 256 << 10
	maxUnsettledBytes = 4 << 20
	// storeAfter is how long an ended statement may wait to be put in the file.
	storeAfter = time.Second
)

// Config says how a history is kept.
type Config struct {
	Path     string
	MaxBytes int
	Logger   *slog.Logger
	// LogsStatements has those logged that fail, those that take longer than Slow unless that is 0, and
	// at the debug level all.
	LogsStatements bool
	Slow           time.Duration
}

// History is one server's. It is safe for concurrent use. Its locks are listed in the order of taking.
type History struct {
	cfg Config

	storing sync.Mutex
	// file is nil if it could not be opened. replayed says that what it held at first is among the kept.
	file     *journal.File
	replayed atomic.Bool

	settling sync.Mutex
	kept     kept

	mu             sync.Mutex
	running        map[*Run]struct{}
	unsettled      []*Run
	unsettledBytes int
	totals         Totals
	// storer is nil unless a store is due.
	storer *time.Timer
}

// Open starts a history, which goes on from the file's. That is read only when it is first needed.
func Open(cfg Config) (*History, error) {
	h := &History{cfg: cfg, running: map[*Run]struct{}{}, kept: kept{maxBytes: cfg.MaxBytes}, totals: newTotals()}
	return h, h.openFile()
}

// Close stores what has ended. Statements that end later are forgotten.
func (h *History) Close() {
	h.store()
	h.storing.Lock()
	defer h.storing.Unlock()
	if h.file != nil {
		h.file.Close()
		h.file = nil
	}
}

func (h *History) begin(r *Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running[r] = struct{}{}
}

func (h *History) end(r *Run) {
	weight := minWeight + len(r.text) + r.profile.Bytes()
	h.mu.Lock()
	delete(h.running, r)
	h.totals.count(r)
	before := h.unsettledBytes
	h.unsettled, h.unsettledBytes = append(h.unsettled, r), before+weight
	if h.storer == nil {
		h.storer = time.AfterFunc(storeAfter, h.store)
	}
	h.mu.Unlock()
	if before+weight >= maxUnsettledBytes {
		h.settle(nil)
	} else if before < settleBytes && before+weight >= settleBytes {
		go h.settle(nil)
	}
}

// settle moves the statements that have ended among the kept. Then it calls look, unless that is nil,
// with those that were running at that moment.
func (h *History) settle(look func(running []*Run)) {
	h.settling.Lock()
	defer h.settling.Unlock()
	var running []*Run
	h.mu.Lock()
	ended := h.unsettled
	if h.unsettled, h.unsettledBytes = nil, 0; look != nil {
		running = slices.Collect(maps.Keys(h.running))
	}
	h.mu.Unlock()
	// Repeats are common, and to hide and digest a text costs more than all the rest.
	known := map[source]*shownText{}
	for _, r := range ended {
		if known[r.source] == nil {
			known[r.source] = r.show()
		}
		h.kept.add(r.record(known[r.source], r.outcome.Load()))
	}
	if look != nil {
		look(running)
	}
}

// Bytes is about the memory that the past statements take.
func (h *History) Bytes() (bytes int64) {
	h.settle(func([]*Run) { bytes = int64(h.kept.bytes) })
	return bytes
}

// Read returns the running and past statements of the accounts that sees accepts, in the order of their
// starts. The caller must not change them.
func (h *History) Read(sees func(account string) bool) (records []*Record) {
	h.replay()
	var running []*Run
	h.settle(func(now []*Run) { running, records = now, slices.Clone(h.kept.records) })
	records = slices.DeleteFunc(records, func(r *Record) bool { return !sees(r.Account) })
	for _, r := range running {
		if sees(r.who.Account) {
			records = append(records, r.record(r.show(), r.outcome.Load()))
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return cmp.Compare(a.Start.UnixNano(), b.Start.UnixNano()) })
	return records
}
