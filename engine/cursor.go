package engine

import (
	"context"
	"io"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/system"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// maxCursors bounds what one connection can hold open, since each cursor reads ahead.
const maxCursors = 1000

// cursor is a query that runs as far as its rows are fetched.
type cursor struct {
	fields       []types.Field
	binary, hold bool
	statement    string
	declared     time.Time
	// born orders it among savepoints. It is 0 once its transaction has committed.
	born   uint64
	stream *exec.Stream
	cancel context.CancelFunc
	// run is its DECLARE in the history, which lasts as long as the query.
	run *history.Run
	// ahead is rows that were read but not yet fetched.
	ahead *vector.Batch
	// position is the number of rows passed, and ended says that a fetch has run past the last.
	position int64
	ended    bool
	// scroll is nil unless it can move backward.
	scroll *scroll
}

// Cursor describes an open cursor. Its fields are nil if there is none of that name.
func (c *Conn) Cursor(name string) (fields []types.Field, binary bool) {
	if cur := c.cursors[name]; cur != nil {
		return cur.fields, cur.binary
	}
	return nil, false
}

// CloseCursor closes a cursor, if there is one of that name.
func (c *Conn) CloseCursor(name string) {
	if cur := c.cursors[name]; cur != nil {
		cur.stream.Close()
		cur.cancel()
		cur.run.End(nil)
		cur.ahead = nil
		if cur.scroll != nil {
			cur.scroll.release()
		}
		delete(c.cursors, name)
	}
}

func (c *Conn) closeCursors(chosen func(*cursor) bool) {
	for name, cur := range c.cursors {
		if chosen(cur) {
			c.CloseCursor(name)
		}
	}
}

func (c *Conn) closeAllCursors() { c.closeCursors(func(*cursor) bool { return true }) }

func (c *Conn) findCursor(name string) (*cursor, error) {
	if cur := c.cursors[name]; cur != nil {
		return cur, nil
	}
	return nil, sqlerr.New("34000", "CURSOR_NOT_FOUND", "There is no open cursor %s.", types.Quote(name))
}

func (c *Conn) declareCursor(s *ast.DeclareCursor, env *command.Env) (*command.Command, error) {
	inner, err := env.For(s.Query)
	if err != nil {
		return nil, err
	}
	cmd := action("DECLARE CURSOR", func(ctx context.Context) error {
		if c.cursors[s.Name] != nil {
			return sqlerr.New("42P03", "CURSOR_ALREADY_EXISTS", "The cursor %s is already open.", types.Quote(s.Name))
		}
		if len(c.cursors) >= maxCursors {
			return sqlerr.New(sqlerr.LimitExceeded, "TOO_MANY_CURSORS", "A connection can have at most %d open cursors.", maxCursors)
		}
		query, err := inner.Query(ctx)
		if err != nil {
			return err
		}
		// It outlives this statement. Each FETCH passes on its own cancellation.
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		c.cursors[s.Name] = &cursor{
			fields: resultFields(query), binary: s.Binary, hold: s.Hold, born: c.tick(), statement: s.Text, declared: time.Now(),
			stream: c.engine.services.Runtime.Start(ctx, query), cancel: cancel,
		}
		if s.Scroll {
			c.cursors[s.Name].scroll = &scroll{memory: c.engine.services.Runtime.Hold(ctx, "cursor")}
		}
		return nil
	})
	cmd.Plan = inner.Plan
	return cmd, nil
}

func (c *Conn) closeCursor(s *ast.CloseCursor) *command.Command {
	if s.Name == "" {
		return action("CLOSE CURSOR ALL", func(context.Context) error {
			c.closeAllCursors()
			return nil
		})
	}
	return action("CLOSE CURSOR", func(context.Context) error {
		_, err := c.findCursor(s.Name)
		c.CloseCursor(s.Name)
		return err
	})
}

// fetchCommand describes a FETCH, whose rows come from startFetch, or runs a MOVE.
func (c *Conn) fetchCommand(s *ast.Fetch) (*command.Command, error) {
	if !s.Move {
		cur, err := c.findCursor(s.Cursor)
		if err != nil {
			return nil, err
		}
		return &command.Command{Tag: "FETCH", Counted: true, Fields: cur.fields}, nil
	}
	return &command.Command{Tag: "MOVE", Counted: true, Run: func(ctx context.Context) (out command.Output, err error) {
		f, err := c.startFetch(ctx, s)
		for err == nil {
			var rows *vector.Batch
			if rows, err = f.Next(); err == nil {
				out.Count += int64(rows.Len)
			}
		}
		if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
			err = nil
		}
		return out, err
	}}, nil
}

// fetch is the rows of one FETCH: it passes over skip rows, and returns up to left.
type fetch struct {
	*cursor
	ctx        context.Context
	skip, left int64
	// next is the number of the next row of a cursor that scrolls, and backward says which way it goes.
	next     int64
	backward bool
}

func (c *Conn) startFetch(ctx context.Context, s *ast.Fetch) (*fetch, error) {
	cur, err := c.findCursor(s.Cursor)
	if err != nil {
		return nil, err
	}
	if cur.scroll != nil {
		return cur.startScroll(ctx, s)
	}
	distance := s.Count
	if s.Direction == ast.Absolute && distance >= 0 {
		distance -= cur.position
	}
	// A distance of 0 asks for the current row again, unless there is none.
	onRow := cur.position > 0 && (!cur.ended || s.Direction == ast.Absolute)
	if distance < 0 || distance == 0 && onRow {
		return nil, sqlerr.New("55000", "CURSOR_ONLY_MOVES_FORWARD", "The cursor %s can only move forward.", types.Quote(s.Cursor)).
			WithHint("Declare it with SCROLL.")
	}
	if s.Direction == ast.Forward || distance == 0 {
		return &fetch{cursor: cur, ctx: ctx, left: distance}, nil
	}
	return &fetch{cursor: cur, ctx: ctx, skip: distance - 1, left: 1}, nil
}

func (f *fetch) Next() (*vector.Batch, error) {
	if f.scroll != nil {
		return f.nextKept()
	}
	defer context.AfterFunc(f.ctx, f.cancel)()
	for f.skip > 0 {
		rows, err := f.take(f.skip)
		if err != nil {
			return nil, err
		}
		f.skip -= int64(rows.Len)
	}
	if f.left == 0 {
		return nil, io.EOF
	}
	rows, err := f.take(f.left)
	if err == nil {
		f.left -= int64(rows.Len)
	}
	return rows, err
}

// Close leaves the cursor open.
func (f *fetch) Close() {}

// read returns the query's next batch.
func (c *cursor) read() (*vector.Batch, error) {
	rows, err := c.stream.Next()
	if err == io.EOF { //nolint:errorlint // a failure to read a file can wrap it
		c.run.End(nil)
	} else if err != nil {
		c.run.End(err)
	}
	return rows, err
}

func (c *cursor) take(limit int64) (rows *vector.Batch, err error) {
	if rows, c.ahead = c.ahead, nil; rows == nil {
		if rows, err = c.read(); err != nil {
			c.ended = err == io.EOF //nolint:errorlint // a failure to read a file can wrap it
			return nil, err
		}
	}
	if int64(rows.Len) > limit {
		rows, c.ahead = rows.Slice(nil, 0, int(limit)), rows.Slice(nil, int(limit), rows.Len)
	}
	c.position += int64(rows.Len)
	return rows, nil
}

// cursorRows are those of pg_cursors.
func (c *Conn) cursorRows() (rows []system.Row) {
	for name, cur := range c.cursors {
		rows = append(rows, system.Row{
			"name": name, "statement": cur.statement, "is_holdable": cur.hold, "is_binary": cur.binary, "is_scrollable": cur.scroll != nil, "creation_time": cur.declared,
		})
	}
	return rows
}
