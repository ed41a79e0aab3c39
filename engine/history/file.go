package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/deltasql/deltasql/internal/journal"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	format = 1
	// storedRepeats bounds the runs of one statement that a store writes, so that a hot loop doesn't keep the disk busy.
	storedRepeats = 100
)

// openFile lets the server start without the file, unless a later release has written it.
func (h *History) openFile() (err error) {
	h.file, err = journal.Open(h.cfg.Path, format, "the query history", h.cfg.Logger)
	if newer, ok := errors.AsType[journal.TooNew](err); ok {
		return sqlerr.New(sqlerr.FeatureNotSupported, "QUERY_HISTORY_TOO_NEW", "The query history in %s has format %d, and this server reads up to %d.",
			h.cfg.Path, newer.Version, format).WithHint("Use a newer release, or delete the file.")
	} else if err != nil {
		h.cfg.Logger.Warn("cannot open the query history, so it is kept in memory only", "error", err)
	}
	return nil
}

func (h *History) replay() {
	if h.replayed.Load() {
		return
	}
	h.storing.Lock()
	defer h.storing.Unlock()
	h.replayLocked()
}

func (h *History) replayLocked() {
	if h.replayed.Load() || h.file == nil {
		return
	}
	older := kept{maxBytes: h.cfg.MaxBytes}
	err := h.file.Replay(func(line []byte) {
		if r := new(Record); json.Unmarshal(line, r) == nil && r.ID != "" {
			older.add(r)
		}
	})
	if err != nil {
		h.cfg.Logger.Warn("cannot read the query history", "error", err)
	}
	h.settle(func([]*Run) { h.kept.precede(&older) })
	h.replayed.Store(true)
}

// store puts the statements that have ended in the file, or writes that anew if it has grown too large.
func (h *History) store() {
	h.storing.Lock()
	defer h.storing.Unlock()
	h.mu.Lock()
	if h.storer != nil {
		h.storer.Stop()
		h.storer = nil
	}
	h.mu.Unlock()
	anew := h.file != nil && h.file.Exceeds(2*h.cfg.MaxBytes)
	if anew {
		h.replayLocked()
	}
	var records []*Record
	h.settle(func([]*Run) {
		if records = h.kept.records; !anew {
			records = records[len(records)-h.kept.unstored:]
		}
		records, h.kept.unstored = slices.Clone(records), 0
	})
	if anew {
		h.file.Compact(func(out io.Writer) { encode(out, records) })
	} else if h.file != nil && len(records) > 0 {
		for _, i := range surplusRepeats(records, storedRepeats) {
			records[i] = nil
		}
		var lines bytes.Buffer
		encode(&lines, records)
		h.file.Append(lines.Bytes())
	}
}

// encode passes over nil records.
func encode(out io.Writer, records []*Record) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, r := range records {
		if r != nil {
			_ = encoder.Encode(r) // the journal notices a fault in writing
		}
	}
}
