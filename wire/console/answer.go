package console

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

const flushBytes = 64 << 10

// An answer is lines of JSON. A line is an array, which is a row, or an event with one of these keys.
// State comes last, so the page can tell a whole answer from a broken one.
type event struct {
	Columns []column `json:"columns,omitzero"`
	Done    *outcome `json:"done,omitzero"`
	Notice  *notice  `json:"notice,omitzero"`
	Error   *failure `json:"error,omitzero"`
	State   *state   `json:"state,omitzero"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Kind is number, time or text.
	Kind string `json:"kind"`
}

// outcome ends a statement. Places in the text count UTF-16 units, as JavaScript's strings do.
type outcome struct {
	Tag         string  `json:"tag"`
	StatementID string  `json:"statementId"`
	Start       int     `json:"start"`
	End         int     `json:"end"`
	Millis      float64 `json:"millis"`
	// More says that rows were left out, and Cut that values were shortened.
	More bool `json:"more"`
	Cut  bool `json:"cut"`
}

type notice struct {
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

type failure struct {
	Class    string       `json:"class"`
	State    sqlerr.State `json:"state"`
	Message  string       `json:"message"`
	Detail   string       `json:"detail"`
	Hint     string       `json:"hint"`
	Position *int         `json:"position"`
}

func describeFailure(fault *sqlerr.Error, text string) *failure {
	f := &failure{Class: fault.Class, State: fault.State, Message: fault.Message, Detail: fault.Detail, Hint: fault.Hint}
	if fault.Pos > 0 && text != "" {
		f.Position = new(utf16Length(text[:min(fault.Pos-1, len(text))]))
	}
	return f
}

func utf16Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// limits bound each result of an answer.
type limits struct{ rows, bytes, cellBytes int }

// answer streams the results of one text to the page.
type answer struct {
	w       http.ResponseWriter
	control *http.ResponseController
	limit   limits
	text    string
	pending []byte
	// The statements so far end at this byte of the text, which is this unit, and at this time.
	doneBytes, doneUnits int
	doneAt               time.Time
	// release must be called before the request ends.
	release func()
}

func startAnswer(ctx context.Context, w http.ResponseWriter, text string, limit limits) *answer {
	a := &answer{w: w, control: http.NewResponseController(w), limit: limit, text: text, doneAt: time.Now()}
	// A page that has stopped reading must not keep a canceled statement waiting.
	var hurrying sync.WaitGroup
	hurrying.Add(1)
	stop := context.AfterFunc(ctx, func() {
		defer hurrying.Done()
		_ = a.control.SetWriteDeadline(time.Now().Add(lastWords))
	})
	a.release = func() {
		if !stop() {
			hurrying.Wait()
		}
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	// The header tells the page that a cancel will now find the statement.
	_ = a.flush()
	return a
}

func (a *answer) add(e event) {
	line, _ := json.Marshal(e) // it holds only strings and finite numbers
	a.pending = append(append(a.pending, line...), '\n')
}

func (a *answer) flush() error {
	_, err := a.w.Write(a.pending)
	if a.pending = a.pending[:0]; err == nil {
		err = a.control.Flush()
	}
	return err
}

// notice may be called on nil, for what is said outside a request.
func (a *answer) notice(n engine.Notice) {
	if a != nil {
		a.add(event{Notice: &notice{n.Severity, n.Message}})
		_ = a.flush() // the next result fails too
	}
}

func (a *answer) result(result *engine.Result, zone *time.Location) error {
	if result.CopyOut != nil {
		return sqlerr.Unsupported("COPY TO STDOUT in the console").WithHint("Run the query by itself, and download its result.")
	}
	done := &outcome{}
	if result.Fields != nil {
		a.add(event{Columns: describeColumns(result.Fields)})
		cells := codec.NewCellEncoder(result.Fields, zone, a.limit.cellBytes)
		var err error
		if done.More, err = a.rows(result, cells); err != nil {
			return err
		}
		done.Cut = cells.Cut
	}
	start, end := result.Span()
	done.Start = a.doneUnits + utf16Length(a.text[a.doneBytes:start])
	done.End = done.Start + utf16Length(a.text[start:end])
	done.Tag, done.StatementID, done.Millis = result.Tag(), result.StatementID(), time.Since(a.doneAt).Seconds()*1000
	a.doneBytes, a.doneUnits, a.doneAt = end, done.End, time.Now()
	a.add(event{Done: done})
	return a.flush()
}

// rows reports whether it stopped at a limit.
func (a *answer) rows(result *engine.Result, cells *codec.CellEncoder) (more bool, err error) {
	rows, bytes := 0, 0
	for {
		batch, err := result.Next()
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			return false, nil
		} else if err != nil {
			return false, err
		}
		for row := range batch.Len {
			if rows == a.limit.rows || bytes >= a.limit.bytes {
				return true, finishUnlessQuery(result)
			}
			before := len(a.pending)
			a.pending = append(cells.Append(a.pending, batch, row), '\n')
			rows, bytes = rows+1, bytes+len(a.pending)-before
			if len(a.pending) >= flushBytes {
				if err := a.flush(); err != nil {
					return false, err
				}
			}
		}
	}
}

// finishUnlessQuery reads on where stopping would change what happens next, as it would a cursor's place.
func finishUnlessQuery(result *engine.Result) error {
	for !strings.HasPrefix(result.Tag(), "SELECT") {
		if _, err := result.Next(); err == io.EOF { //nolint:errorlint
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *answer) finish(err error, after *state) {
	// A cancel may have come long before the statement noticed it.
	a.release()
	_ = a.control.SetWriteDeadline(time.Now().Add(readTimeout))
	if err != nil {
		a.add(event{Error: describeFailure(sqlerr.From(err), a.text)})
	}
	a.add(event{State: after})
	// The server sends this once the connection is free for the page's next request.
	_, _ = a.w.Write(a.pending)
}

func describeColumns(fields []types.Field) []column {
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = column{Name: field.Name, Type: field.Type.String(), Kind: "text"}
		switch t := field.Type; {
		case t.IsNumeric() && !t.IsReg():
			columns[i].Kind = "number"
		case t.IsDatetime():
			columns[i].Kind = "time"
		}
	}
	return columns
}
