package capture

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

const (
	stateVersion            = 1
	stateKey, truncationKey = "cdc/state", "cdc/truncation"
	// A run this small is always merged into its successor.
	smallRunRows = 1000
)

// State is what all flows into a table share: a side table, and what its columns mean.
type State struct {
	Version      int      `json:"version"`
	KeepsHistory bool     `json:"keepsHistory,omitempty"`
	Keys         []string `json:"keys"`
	// Sequence is a type.
	Sequence string        `json:"sequence"`
	Values   []storedValue `json:"values"`
	// Partial says that some event has left a value as it was.
	Partial bool `json:"partial,omitempty"`
	// Events counts those that have arrived.
	Events int64 `json:"events"`
	// Runs divide the files, oldest first, into groups that were written together.
	Runs []int `json:"runs"`

	files []delta.SideFile
}

// storedValue is a column, other than a key, that some flow has written.
type storedValue struct {
	Name      string `json:"name"`
	Untracked bool   `json:"untracked,omitempty"`
}

// Open reads the state of a table, and refuses a flow that does not fit it.
func (f *Flow) Open(ctx context.Context, w *txn.Write, fresh bool) (*State, error) {
	side, err := w.SideTable(ctx, stateKey)
	switch s := (&State{files: side.Files}); {
	case err != nil:
		return nil, err
	case side.Note == nil && !fresh && w.Snapshot.NumFiles() > 0:
		return nil, f.needsFull("It has rows that AUTO CDC did not write")
	case side.Note == nil:
		return &State{Version: stateVersion, KeepsHistory: f.clause.KeepsHistory, Keys: types.FieldNames(f.keys), Sequence: f.sequence.SQL()}, nil
	case json.Unmarshal(side.Note, s) != nil || s.Version > stateVersion:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "PROGRESS_TOO_NEW", "Changes were applied to %s by a later release of deltasql.", f.table).WithHint("Use a newer release.")
	default:
		return s, s.check(f)
	}
}

func (s *State) check(f *Flow) error {
	sequence, err := parser.ParseType(s.Sequence, ast.DialectSpark)
	switch {
	case err != nil:
		return err
	case s.KeepsHistory != f.clause.KeepsHistory:
		return f.needsFull("It is stored as the other SCD type")
	case len(s.Keys) != len(f.keys) || slices.ContainsFunc(s.Keys, func(key string) bool { return !has(f.keys, key) }):
		return f.needsFull("Its keys are (" + strings.Join(s.Keys, ", ") + ")")
	case !sameShape(sequence, f.sequence):
		return f.needsFull("Its sequence is " + s.Sequence + ", not " + f.sequence.SQL())
	}
	for _, v := range s.Values {
		if has(f.values, v.Name) && v.Untracked != has(f.untracked, v.Name) {
			return f.needsFull("TRACK HISTORY has changed for " + types.Quote(v.Name))
		}
	}
	return nil
}

func (f *Flow) needsFull(reason string) error {
	return sqlerr.New("42000", "AUTO_CDC_DEFINITION_CHANGED", "The flow cannot apply its changes to %s without a full refresh. %s.", f.table, reason).
		WithHint("All flows into a table need the same keys, type and kind of sequence. REFRESH ... FULL builds it anew from what its sources still hold.")
}

// admit numbers the values that no flow has written before.
func (s *State) admit(f *Flow) {
	known := len(s.Values)
	for _, value := range f.values {
		if !slices.ContainsFunc(s.Values, func(v storedValue) bool { return strings.EqualFold(v.Name, value.Name) }) {
			s.Values = append(s.Values, storedValue{value.Name, has(f.untracked, value.Name)})
		}
	}
	s.Partial = s.Partial || f.clause.IgnoreNullUpdates || len(s.Values) > len(f.values) || len(s.Values) > known && s.Events > 0
}

// openSide makes a table of side files.
func (b *batch) openSide(name string, fields []types.Field, files []delta.SideFile) error {
	side, err := b.target.Writing().Snapshot.SideSnapshot(fields, files)
	if err == nil {
		b.tables[name] = b.runtime.DeltaTable(name, side)
	}
	return err
}

// writeSide writes a query's rows, whose columns are matched by name, as side files.
func (b *batch) writeSide(ctx context.Context, fields []types.Field, sql string) (files []delta.SideFile, err error) {
	w := b.target.Writing()
	side, err := w.Snapshot.SideSnapshot(fields, nil)
	if err != nil {
		return nil, err
	}
	query, err := b.plan(ctx, sql)
	if err != nil {
		return nil, err
	}
	if query, err = planner.Store(ctx, b.options, query, fields); err != nil {
		return nil, err
	}
	var writers []*delta.Writer
	_, err = b.runtime.Write(ctx, query, func(team *delta.Team) exec.Writer {
		writers = append(writers, w.NewSideWriter(ctx, side).Join(team))
		return writers[len(writers)-1]
	})
	for _, writer := range writers {
		if err != nil {
			writer.Abort()
		}
		written, owned := delta.SideFiles(writer.Files())
		files = append(files, written...)
		w.Own(owned)
	}
	return files, err
}

// takeRuns moves the newest runs of at most maxRows out of the state and into the table absorbed, for a new
// run to take over. Each run stays over twice the size of the next, so a row is copied about log n times.
func (b *batch) takeRuns(fields []types.Field, rows, maxRows int64) error {
	s, from := b.state, len(b.state.files)
	for ; len(s.Runs) > 0; s.Runs = s.Runs[:len(s.Runs)-1] {
		start, size := max(from-s.Runs[len(s.Runs)-1], 0), int64(0)
		for _, f := range s.files[start:from] {
			size += f.Rows
		}
		if size > min(2*rows+smallRunRows, maxRows) {
			break
		}
		from, rows = start, rows+size
	}
	absorbed := s.files[from:]
	s.files = slices.Clip(s.files[:from])
	return b.openSide("absorbed", fields, absorbed)
}

// addRun stages the state with one more run.
func (b *batch) addRun(ctx context.Context, fields []types.Field, sql string) error {
	files, err := b.writeSide(ctx, fields, sql)
	if err != nil {
		return err
	}
	b.state.files, b.state.Runs = append(b.state.files, files...), append(b.state.Runs, len(files))
	note, err := json.Marshal(b.state)
	if err != nil {
		return err
	}
	return b.target.Writing().SetSideTable(ctx, stateKey, delta.SideTable{Files: b.state.files, Note: note})
}
