package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	eventsVersion   = 1
	maxEventMessage = 4000
	maxEventDelay   = time.Second
)

// eventRecord is the events of one update that are stored together.
type eventRecord struct {
	Version  int     `json:"version"`
	UpdateID string  `json:"updateId"`
	Events   []event `json:"events"`
	// Outcome is set in the last record of an update that was more than a validation.
	Outcome string `json:"outcome,omitempty"`
}

type event struct {
	// Number counts the events of its update.
	Number  int             `json:"number"`
	Micros  int64           `json:"micros"`
	Type    string          `json:"type"`
	Level   string          `json:"level"`
	Message string          `json:"message"`
	Dataset string          `json:"dataset,omitempty"`
	Flow    string          `json:"flow,omitempty"`
	Details json.RawMessage `json:"details"`
	Error   *eventError     `json:"error,omitempty"`
}

type eventError struct {
	Class   string `json:"class"`
	State   string `json:"state"`
	Message string `json:"message"`
}

// details is a JSON object in the column of that name.
type details = map[string]any

// eventLog gathers the events of one update.
type eventLog struct {
	updateID     string
	count        int
	latest       int64
	validateOnly bool
	outcome      string

	// mu guards the changes to entry and pending, which readers of the log see while the update runs.
	mu sync.Mutex
	// entry is the pipeline or the dataset. It is nil until a new dataset exists.
	entry   *catalog.Entry
	pending []event
}

func (l *eventLog) belongTo(e *catalog.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entry = e
}

// unsaved returns the events that have yet to be stored, if this is the log of the entry with that id.
func (l *eventLog) unsaved(id string) []event {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entry == nil || l.entry.ID != id {
		return nil
	}
	return slices.Clone(l.pending)
}

// add fills in what all events have. Their times differ, so that ordering by time is enough.
func (l *eventLog) add(e event, about details, err error) {
	l.latest = max(l.latest+1, time.Now().UnixMicro())
	e.Number, e.Micros, l.count = l.count, l.latest, l.count+1
	e.Details, _ = json.Marshal(details{e.Type: about}) // only strings, numbers, lists and maps
	if e.Level == "" {
		e.Level = "INFO"
	}
	if err != nil {
		cause := sqlerr.From(err)
		e.Level, e.Error = "ERROR", &eventError{cause.Class, string(cause.State), fmt.Sprintf("%.*s", maxEventMessage, cause.Message)}
		e.Message = strings.TrimSpace(fmt.Sprintf("%s %.*s", e.Message, maxEventMessage, cause.Error()))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(l.pending, e)
}

func (l *eventLog) flush(ctx context.Context, c *catalog.Catalog) error {
	if l.entry == nil || len(l.pending) == 0 {
		return nil
	}
	record, err := json.Marshal(eventRecord{Version: eventsVersion, UpdateID: l.updateID, Events: l.pending, Outcome: l.outcome})
	if err == nil {
		c.AppendEvents(ctx, l.entry, record)
	}
	// Only now, so that a reader finds each event in one place or the other.
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = nil
	return err
}

func (l *eventLog) start(r Request, validateOnly bool) {
	l.validateOnly = validateOnly
	if r.User != "" {
		l.add(event{Type: "user_action", Message: "User " + r.User + " started an update."}, details{"action": "START", "user_name": r.User}, nil)
	}
	l.add(event{Type: "create_update", Message: "Update " + l.updateID + " started."}, details{"cause": r.Cause, "full_refresh": r.Full, "validate_only": validateOnly}, nil)
}

func (l *eventLog) progress(state string, err error) {
	l.add(event{Type: "update_progress", Message: "Update " + l.updateID + " is " + state + "."}, details{"state": state}, err)
}

func (l *eventLog) end(err error) {
	state := "FAILED"
	if err == nil {
		state = "COMPLETED"
	} else if sqlerr.From(err).State == sqlerr.QueryCanceled {
		state, err = "CANCELED", nil
	}
	if l.progress(state, err); !l.validateOnly {
		l.outcome = state
	}
}

// stale reports whether events have waited so long that a run in progress should store them.
func (l *eventLog) stale() bool {
	return len(l.pending) > 0 && time.Since(time.UnixMicro(l.pending[0].Micros)) > maxEventDelay
}

func (l *eventLog) problem(p problem) {
	e := event{Type: "validation_error", Message: strings.TrimSpace(p.where())}
	if p.name != nil {
		e.Dataset, e.Flow = p.name.Dotted(), p.name.Dotted()
	}
	l.add(e, details{"file": p.file, "line": p.line}, p.cause)
}

// defined tells what a flow reads. A view counts as a flow of its own name.
func (l *eventLog) defined(output catalog.Name, flow string, once bool, inputs []string) {
	l.add(event{Type: "flow_definition", Message: "Flow '" + flow + "' is defined.", Dataset: output.Dotted(), Flow: flow},
		details{"output_dataset": output.Dotted(), "input_datasets": append([]string{}, inputs...), "once": once}, nil)
}

// flowEvents adds the events of one flow.
type flowEvents struct {
	log     *eventLog
	dataset *Dataset
	name    string
}

func (l *eventLog) flow(d *Dataset, f *Flow) flowEvents { return flowEvents{l, d, d.flowName(f.Name)} }

func (f flowEvents) add(kind, level, happened string, about details, err error) {
	f.log.add(event{Type: kind, Level: level, Message: "Flow '" + f.name + "' " + happened, Dataset: f.dataset.Name.Dotted(), Flow: f.name}, about, err)
}

func (f flowEvents) started() {
	f.add("flow_progress", "", "is RUNNING.", details{"status": "RUNNING"}, nil)
}

func (f flowEvents) planned(s *step) {
	if s.technique != "" {
		technique := details{"maintenance_type": "MAINTENANCE_TYPE_" + s.technique, "is_chosen": true, "is_applicable": true}
		f.add("planning_information", "", strings.TrimSpace("has been planned to be executed as "+s.technique+". "+s.reason),
			details{"technique": s.technique, "reason": s.reason, "technique_information": []details{technique}}, nil)
	}
}

func (f flowEvents) completed(c rowCounts) {
	f.add("flow_progress", "", "has COMPLETED.", f.figures("COMPLETED", c), nil)
}

// failed reports the rows of the steps that were committed, and what the expectations saw in the last too, if it began.
func (f flowEvents) failed(err error, c rowCounts, last *step) {
	if last != nil {
		c.add(rowCounts{expectations: last.expectations})
	}
	f.add("flow_progress", "", "has FAILED.", f.figures("FAILED", c), err)
}

func (f flowEvents) figures(status string, c rowCounts) details {
	metrics := details{"num_output_rows": c.output}
	if c.upserted > 0 || c.deleted > 0 || slices.ContainsFunc(f.dataset.Flows, func(f *Flow) bool { return f.Capture != nil }) {
		metrics["num_upserted_rows"], metrics["num_deleted_rows"] = c.upserted, c.deleted
	}
	quality := details{"dropped_records": c.dropped}
	var expectations []details
	for i, x := range f.dataset.Expectations {
		var t tally
		if i < len(c.expectations) {
			t = c.expectations[i]
		}
		expectations = append(expectations, details{"name": x.Name, "dataset": f.dataset.Name.Dotted(), "passed_records": t.passed, "failed_records": t.failed})
	}
	if expectations != nil {
		quality["expectations"] = expectations
	}
	return details{"status": status, "metrics": metrics, "data_quality": quality}
}

func (f flowEvents) skipped(input catalog.Name) {
	f.add("flow_progress", "WARN", "is SKIPPED, because "+input.Dotted()+" was not refreshed.", details{"status": "SKIPPED"}, nil)
}
