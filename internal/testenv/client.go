package testenv

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Patience bounds every wait. Only a test that fails uses it up.
const Patience = 4 * time.Minute

// Client is a connection whose methods fail the test.
type Client struct {
	T    testing.TB
	Conn *pgconn.PgConn
	// Try runs statements, and returns the last one's rows as JoinRows spells them. The methods all
	// go through it, so a test may wrap it.
	Try func(sql string) (string, error)
}

// Connect returns a client that lasts until the test ends.
func Connect(t testing.TB, dsn string) *Client {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), dsn)
	Must(t, err)
	// A polite Close would wait for a result that the test has left unread.
	t.Cleanup(func() { _ = conn.Conn().Close() })
	return &Client{T: t, Conn: conn, Try: func(sql string) (string, error) {
		result, err := LastResult(conn, sql)
		return JoinRows(result.Rows), err
	}}
}

// Run sends each statement by itself, and returns the rows of the last.
func (c *Client) Run(statements ...string) (rows string) {
	c.T.Helper()
	for _, sql := range statements {
		var err error
		if rows, err = c.Try(sql); err != nil {
			c.T.Fatalf("%.2000s: %v", sql, err)
		}
	}
	return rows
}

// Want compares a statement's rows.
func (c *Client) Want(sql, rows string) {
	c.T.Helper()
	if got, err := c.Try(sql); err != nil || got != rows {
		c.T.Errorf("%.2000s\ngave %.2000q and the error %v\nwant %.2000q", sql, got, err, rows)
	}
}

// Fails wants the server to refuse a statement with all the causes, each an SQLSTATE or a part of the
// message. It returns all the text of the refusal.
func (c *Client) Fails(sql string, causes ...string) string {
	c.T.Helper()
	rows, err := c.Try(sql)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	for _, cause := range causes {
		refused = refused && (refusal.Code == cause || strings.Contains(refusal.Message, cause))
	}
	if !refused {
		c.T.Errorf("%.2000s\ngave %.2000q and the error %v\nwant %q", sql, rows, err, causes)
		return ""
	}
	return strings.Join([]string{refusal.Message, refusal.Detail, refusal.Hint}, "\n")
}

// LastResult runs statements. After an error the result is empty.
func LastResult(conn *pgconn.PgConn, sql string) (*pgconn.Result, error) {
	// The test's own context ends before its clean-up, which may still need the connection.
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return &pgconn.Result{}, err
	}
	return results[len(results)-1], nil
}

// JoinRows spells a result with spaces between the values and semicolons between the rows.
func JoinRows(rows [][][]byte) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(bytes.Join(row, []byte(" ")))
	}
	return strings.Join(lines, "; ")
}

// StateOf returns an error's SQLSTATE, or "" unless the server sent it.
func StateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
