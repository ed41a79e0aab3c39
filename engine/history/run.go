package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// Longer texts are cut to these sizes.
const (
	maxTextBytes    = 16 << 10
	maxMessageBytes = 2 << 10
	maxNameBytes    = 256
)

// Statement describes what is about to run.
type Statement struct {
	Who
	Text    string
	Dialect ast.Dialect
	// Type comes from TypeOf, or is Refresh or Flow. Unparsed says that the text is no valid statement.
	Type     string
	Unparsed bool
	// HasParams says that values are given apart from the text. They are never recorded.
	HasParams bool
	Start     time.Time
	// Parent, Update and Dataset are for refreshes and flows.
	Parent          *Run
	Update, Dataset string
}

// Run is a statement that has begun. Its methods do nothing on a nil one.
type Run struct {
	history *History
	id      uuid.UUID
	who     Who
	source
	kind                    string
	hasParams               bool
	start                   time.Time
	parent, update, dataset string

	profile           exec.Profile
	produced, retries atomic.Int64
	// outcome is nil while it runs.
	outcome atomic.Pointer[outcome]
}

// source is a statement's text, secrets and all.
type source struct {
	text          string
	dialect       ast.Dialect
	cut, unparsed bool
}

type outcome struct {
	status, message, class string
	state                  sqlerr.State
	duration               time.Duration
}

// Begin records a statement, and returns the context in which its plans are counted. End must follow.
func (h *History) Begin(ctx context.Context, s Statement) (context.Context, *Run) {
	r := &Run{
		history: h, id: randomID(), who: s.Who, kind: s.Type, hasParams: s.HasParams, start: s.Start,
		source: source{head(s.Text, maxTextBytes), s.Dialect, len(s.Text) > maxTextBytes, s.Unparsed},
		parent: s.Parent.ID(), update: s.Update, dataset: s.Dataset,
	}
	r.who.User, r.who.Application = head(s.User, maxNameBytes), head(s.Application, maxNameBytes)
	r.profile.Shows = r.showsConstant
	h.begin(r)
	return exec.WithProfile(context.WithValue(ctx, runKey{}, r), &r.profile), r
}

type runKey struct{}

// RunOf returns the statement or flow that a context from Begin belongs to, or nil.
func RunOf(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// head copies, so that it does not keep a long script alive.
func head(text string, bytes int) string { return strings.Clone(text[:min(len(text), bytes)]) }

// randomID is cheaper than uuid.New. An id need not be hard to guess, since it grants nothing.
func randomID() (id uuid.UUID) {
	binary.BigEndian.PutUint64(id[:8], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return id
}

// ID is the statement's statement_id.
func (r *Run) ID() string {
	if r == nil {
		return ""
	}
	return r.id.String()
}

// Who is where the statement came from.
func (r *Run) Who() Who {
	if r == nil {
		return Who{}
	}
	return r.who
}

// Produced sets the number of rows that have been returned.
func (r *Run) Produced(rows int64) {
	if r != nil {
		r.produced.Store(rows)
	}
}

// Retry notes that the statement starts again, having lost a race.
func (r *Run) Retry() {
	if r != nil {
		r.retries.Add(1)
		r.profile.Restart()
	}
}

// End records the outcome. Only the first call counts.
func (r *Run) End(err error) {
	if r == nil || r.outcome.Load() != nil {
		return
	}
	o := &outcome{status: StatusOf(err), duration: time.Since(r.start)}
	if err != nil {
		e := sqlerr.From(err)
		o.message, o.class, o.state = head(e.Message, maxMessageBytes), e.Class, e.State
	}
	r.outcome.Store(o)
	r.history.end(r)
	r.log(o)
}

// StatusOf is the status of a statement that has ended with err.
func StatusOf(err error) string {
	switch {
	case err == nil:
		return Finished
	case sqlerr.From(err).State == sqlerr.QueryCanceled:
		return Canceled
	}
	return Failed
}

// log leaves out the text and the error's message, which can hold the values of rows.
func (r *Run) log(o *outcome) {
	cfg := &r.history.cfg
	level, message := slog.LevelDebug, "a statement finished"
	switch {
	case o.status == Failed && isServerFault(o.state):
		level, message = slog.LevelError, "a statement failed"
	case o.status == Failed:
		level, message = slog.LevelInfo, "a statement failed"
	case o.status == Canceled:
		level, message = slog.LevelInfo, "a statement was canceled"
	case cfg.Slow > 0 && o.duration >= cfg.Slow:
		level, message = slog.LevelWarn, "a statement was slow"
	}
	if !cfg.LogsStatements || !cfg.Logger.Enabled(context.Background(), level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("statement_id", r.ID()), slog.String("user", r.who.User), slog.String("type", r.kind),
		slog.String("digest", r.show().digest), Milliseconds(o.duration),
	}
	if o.status != Finished {
		attrs = append(attrs, slog.String("class", o.class), slog.String("sql_state", string(o.state)))
	}
	cfg.Logger.LogAttrs(context.Background(), level, message, attrs...)
}

// Milliseconds is how log lines give a duration.
func Milliseconds(d time.Duration) slog.Attr {
	return slog.Float64("duration_ms", float64(d.Microseconds())/1000)
}

// isServerFault tells bugs, faults of storage and want of resources from a user's mistakes.
func isServerFault(state sqlerr.State) bool {
	class := string(state[:min(2, len(state))])
	return class == "XX" || class == "58" || class == "53"
}

// showsConstant keeps out of a plan's details the values of parameters, and any text that the statement does
// not spell out, which may come of a variable or a view.
func (r *Run) showsConstant(c *plan.Const) bool {
	switch t := c.Value.Type; {
	case c.Value.IsNull(0) || t.Kind == types.KindBoolean:
		return true
	case t.Kind == types.KindString:
		value := c.Value.Str(0)
		return len(value) < maxNameBytes && (strings.Contains(r.text, "'"+value+"'") || strings.Contains(r.text, `"`+value+`"`))
	default:
		return !r.hasParams && (t.IsNumeric() || t.IsDatetime() || t.IsInterval())
	}
}

// record takes a nil outcome for a statement that still runs.
func (r *Run) record(shown *shownText, o *outcome) *Record {
	ended := o != nil
	o = cmp.Or(o, &outcome{status: Running, duration: time.Since(r.start)})
	work := r.profile.Work()
	record := &Record{
		ID: r.ID(), Parent: r.parent, Update: r.update, Dataset: r.dataset, Who: r.who,
		Status: o.status, Text: shown.text, Type: r.kind, Digest: shown.digest, Class: o.class, State: string(o.state),
		Start: r.start.UTC(), Duration: o.duration, Retries: r.retries.Load(), ProducedRows: r.produced.Load(),
		ReadRows: work.ReadRows, ReadFiles: work.ReadFiles, PrunedFiles: work.PrunedFiles, ReadBytes: work.ReadBytes,
		WrittenRows: r.written(o), SpilledBytes: work.SpilledBytes,
	}
	record.User, record.Application = strings.ToValidUTF8(r.who.User, ""), strings.ToValidUTF8(r.who.Application, "")
	if o.message != "" {
		record.Message = showMessage(o.message, o.state, shown, r.hasParams)
	}
	operators := r.profile.Operators(ended)
	record.Operators = make([]Operator, len(operators))
	for i, op := range operators {
		record.Operators[i] = Operator{op.Plan, op.ID, op.Parent, op.Name, showDetail(op, shown.hides), op.Ran, op.Rows, op.Time, op.Note}
	}
	return record
}

// written is 0 after a failure, which undoes the writes.
func (r *Run) written(o *outcome) int64 {
	if o.status == Failed || o.status == Canceled {
		return 0
	}
	return r.profile.Work().WrittenRows
}
