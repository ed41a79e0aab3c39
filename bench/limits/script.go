package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// run runs text and discards its rows. Its parameters, if any, are the numbers from 0.
func run(ctx context.Context, conn *pgconn.PgConn, text string) error {
	if strings.Contains(text, "($1,") {
		params := make([][]byte, strings.Count(text, "$"))
		for i := range params {
			params[i] = strconv.AppendInt(nil, int64(i), 10)
		}
		_, err := conn.ExecParams(ctx, text, params, nil, nil, nil).Close()
		return err
	}
	return conn.Exec(ctx, text).Close()
}

// prepare runs all of a script but its last statement, which it returns.
func prepare(ctx context.Context, conn *pgconn.PgConn, s script) (string, error) {
	for _, text := range s[:len(s)-1] {
		if err := run(ctx, conn, text); err != nil {
			return "", err
		}
	}
	return s[len(s)-1], nil
}
