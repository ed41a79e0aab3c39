package pgwire

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

// query serves a Query message.
func (c *conn) query(text string) error {
	delete(c.statements, "")
	c.closePortal("")
	if err := checkEncoding(text); err != nil {
		return err
	}
	empty, before := true, c.session.Status()
	err := c.cancelable(func(ctx context.Context) error {
		return c.session.Query(ctx, text, func(result *engine.Result) error {
			empty, before = false, c.closePortalsIfEnded(before, nil)
			formats := uniformFormats(len(result.Fields), result.Binary)
			rows := c.newCursor(result, formats)
			if result.Fields != nil && result.CopyOut == nil {
				if err := c.sendDescription(result.Fields, formats); err != nil {
					return err
				}
			}
			return c.fetch(rows, 0)
		})
	})
	if err == nil && empty {
		c.out.send(&pgproto3.EmptyQueryResponse{})
	}
	return err
}

func uniformFormats(columns int, binary bool) []codec.Format {
	if binary {
		return slices.Repeat([]codec.Format{codec.Binary}, columns)
	}
	return make([]codec.Format, columns)
}

func checkEncoding(text string) error {
	if !utf8.ValidString(text) {
		return sqlerr.New("22021", "INVALID_UTF8_STRING", "The statement's text is not UTF-8.")
	}
	return nil
}

// sendDescription sends RowDescription, or NoData if fields is nil.
func (c *conn) sendDescription(fields []types.Field, formats []codec.Format) error {
	if fields == nil {
		c.out.send(&pgproto3.NoData{})
		return nil
	}
	if err := codec.CheckWidth(fields); err != nil {
		return err
	}
	columns := make([]pgproto3.FieldDescription, len(fields))
	for i, field := range fields {
		columns[i] = pgproto3.FieldDescription{
			Name: []byte(cString(field.Name)), Format: formats[i],
			TableOID: field.Origin.Table, TableAttributeNumber: uint16(field.Origin.Column),
			DataTypeOID: codec.OID(field.Type), DataTypeSize: postgres.Size(field.Type), TypeModifier: postgres.Modifier(field.Type),
		}
	}
	c.out.send(&pgproto3.RowDescription{Fields: columns})
	return nil
}

// cursor is a place in a result.
type cursor struct {
	result  *engine.Result
	encoder *codec.RowEncoder
	// batch is being sent, from row up to end.
	batch    *vector.Batch
	row, end int
	// owned is true if batch is a copy.
	owned bool
	// resumed is true once a fetch has ended, and done once the rows have.
	resumed, done bool
}

func (c *conn) newCursor(result *engine.Result, formats []codec.Format) *cursor {
	encoder := codec.NewRowEncoder(result.Fields, formats, c.session.Zone())
	return &cursor{result: result, encoder: encoder, done: result.Fields == nil}
}

// fetch sends up to limit rows, or all if that is 0, and then says whether there may be more.
func (c *conn) fetch(rows *cursor, limit int) error {
	defer func() { rows.resumed = true }()
	if limit <= 0 {
		limit = math.MaxInt
	}
	if rows.result.CopyOut != nil && !rows.done {
		if err := c.copyOut(rows.result); err != nil {
			return err
		}
		rows.done = true
	}
	sent := 0
	for !rows.done {
		if sent == limit {
			// Another statement's failure may close the result, and free its batch, while we wait.
			if !rows.owned && rows.row < rows.end {
				rows.batch, rows.owned = rows.batch.Clone(), true
			}
			c.out.send(&pgproto3.PortalSuspended{})
			return nil
		}
		n, err := c.sendSomeRows(rows, limit-sent)
		if err != nil {
			return err
		}
		sent += n
	}
	tag := rows.result.Tag()
	if rows.resumed && strings.HasPrefix(tag, "SELECT ") {
		tag = "SELECT " + strconv.Itoa(sent)
	}
	if err := c.deallocate(rows.result.Deallocate); err != nil {
		return err
	}
	if tag == "" {
		c.out.send(&pgproto3.EmptyQueryResponse{})
	} else {
		c.out.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	}
	return c.out.flushIfFull()
}

// sendSomeRows goes as far as the end of a batch or a full buffer.
func (c *conn) sendSomeRows(rows *cursor, limit int) (int, error) {
	if rows.row == rows.end {
		batch, err := rows.result.Next()
		// A failure to read a file can wrap io.EOF, and must not pass for the end of the rows.
		if rows.done = err == io.EOF; rows.done { //nolint:errorlint
			return 0, nil
		}
		if err != nil {
			return 0, err
		}
		rows.batch, rows.row, rows.end, rows.owned = batch, 0, batch.Len, false
	}
	from := rows.row
	var err error
	c.out.buf, rows.row, err = rows.encoder.Append(c.out.buf, rows.batch, from, from+min(limit, rows.end-from), flushSize)
	if err != nil {
		return 0, err
	}
	return rows.row - from, c.out.flushIfFull()
}

// deallocate does the part of DEALLOCATE and DISCARD that concerns prepared statements.
func (c *conn) deallocate(name string) error {
	switch {
	case name == "":
	case name == "*":
		for name := range c.statements {
			if name != "" {
				c.forgetStatement(name)
			}
		}
	case c.statements[name] == nil:
		return unknownStatement(name)
	default:
		c.forgetStatement(name)
	}
	return nil
}
