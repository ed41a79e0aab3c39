package lineage

import (
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/journal"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	format = 1
	// eventsPerWrite keeps a statement that runs all day from crowding out the rest.
	eventsPerWrite = 100
	// MaxBytes is the usual bound on the events that are kept, as the file spells them.
	MaxBytes = 16 << 20
)

// line is an event in the file.
type line struct {
	Event
	Write json.RawMessage `json:"write"`
}

// Log keeps the latest events in memory and in a journal.
type Log struct {
	maxBytes int
	file     *journal.File

	mu sync.Mutex
	// series holds *series, the one that was written longest ago first. byText finds its elements.
	series list.List
	byText map[string]*list.Element
	size   int
}

// series is the events of one Write, oldest first. Elements of events are never changed.
type series struct {
	text   string
	events []Event
}

// eventBytes is about what a line takes besides its Write.
const eventBytes = 176

func (s *series) eventSize() int { return len(s.text) + eventBytes }

// add keeps fewer events of a wide statement, so that none takes more than a small share of maxBytes.
func (s *series) add(maxBytes int, events ...Event) {
	s.events = append(s.events, events...)
	for len(s.events) > eventsPerWrite || len(s.events) > 1 && len(s.events)*s.eventSize() > maxBytes/256 {
		s.events = s.events[1:]
	}
}

// Open reads the log at path, or starts one.
func Open(path string, maxBytes int, logger *slog.Logger) (*Log, error) {
	file, err := journal.Open(path, format, "lineage", logger)
	if newer, ok := errors.AsType[journal.TooNew](err); ok {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "LINEAGE_TOO_NEW", "The lineage in %s has format %d, and this server reads up to %d.",
			path, newer.Version, format).WithHint("Use a newer release.")
	} else if err != nil {
		return nil, err
	}
	l := &Log{maxBytes: maxBytes, file: file, byText: map[string]*list.Element{}}
	if err := file.Replay(l.load); err != nil {
		file.Close()
		return nil, err
	}
	return l, nil
}

// load passes over a line that a crash has torn.
func (l *Log) load(text []byte) {
	var stored line
	if json.Unmarshal(text, &stored) != nil {
		return
	}
	event := stored.Event
	if event.Write = new(Write); l.byText[string(stored.Write)] != nil || json.Unmarshal(stored.Write, event.Write) == nil {
		l.keep(string(stored.Write), event)
	}
}

func spell(w *Write) string {
	encoded, _ := json.Marshal(w)
	return string(encoded)
}

func newEvent(w *Write, by Origin) Event {
	return Event{ID: uuid.NewString(), Time: time.Now().UTC(), Origin: by, Write: w}
}

// Prepare implements Keeper.
func (l *Log) Prepare(w *Write, by Origin) (key string, record func()) {
	text := spell(w)
	return text, func() {
		event := newEvent(w, by)
		stored := appendLine(nil, text, event)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.keep(text, event)
		if l.file.Append(stored); l.file.Exceeds(2*l.size + l.maxBytes/4) {
			all := l.allSeries()
			l.file.Compact(func(out io.Writer) { writeSeries(out, all) })
		}
	}
}

// appendLine spells a line without encoding the Write again.
func appendLine(out []byte, write string, event Event) []byte {
	text, _ := json.Marshal(event)
	out = append(append(out, text[:len(text)-1]...), `,"write":`...)
	return append(append(out, write...), "}\n"...)
}

func (l *Log) keep(text string, event Event) {
	element := l.byText[text]
	if element == nil {
		element = l.series.PushBack(&series{text: text})
		l.byText[text] = element
	}
	l.series.MoveToBack(element)
	s := element.Value.(*series)
	if len(s.events) > 0 {
		event.Write = s.events[0].Write
	}
	before := len(s.events)
	s.add(l.maxBytes, event)
	l.size += (len(s.events) - before) * s.eventSize()
	for l.size > l.maxBytes && l.series.Len() > 1 {
		oldest := l.series.Remove(l.series.Front()).(*series)
		delete(l.byText, oldest.text)
		l.size -= len(oldest.events) * oldest.eventSize()
	}
}

func (l *Log) allSeries() []series {
	all := make([]series, 0, l.series.Len())
	for e := l.series.Front(); e != nil; e = e.Next() {
		all = append(all, *e.Value.(*series))
	}
	return all
}

func writeSeries(out io.Writer, all []series) {
	var text []byte
	for _, s := range all {
		for _, event := range s.events {
			text = appendLine(text[:0], s.text, event)
			_, _ = out.Write(text) // the journal notices a fault
		}
	}
}

// Events returns all that are kept, oldest first. The caller must not change their writes.
func (l *Log) Events() (events []Event) {
	l.mu.Lock()
	all := l.allSeries()
	l.mu.Unlock()
	for _, s := range all {
		events = append(events, s.events...)
	}
	return oldestFirst(events)
}

// Read implements Keeper.
func (l *Log) Read(context.Context) ([]Event, error) { return l.Events(), nil }

func oldestFirst(events []Event) []Event {
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events
}

// Close implements Keeper.
func (l *Log) Close() { l.file.Close() }
