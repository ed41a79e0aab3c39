package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

const storageConfig = `[[storage]]
location = "s3://"
endpoint = %q
region = "us-east-1"
access_key_id = "benchmark"
secret_access_key = "benchmark"
`

// server is a deltasqld of our own, which sends all of S3 to one endpoint, and a connection to it.
type server struct {
	binary, dir, endpoint string

	process *testenv.Server
	conn    *pgconn.PgConn
}

func (s *server) start(ctx context.Context) error {
	config := filepath.Join(s.dir, "storage.toml")
	if err := os.WriteFile(config, fmt.Appendf(nil, storageConfig, s.endpoint), 0o600); err != nil {
		return err
	}
	var err error
	if s.process, err = testenv.Launch(s.binary, filepath.Join(s.dir, "data"), "--storage-config", config); err == nil {
		s.conn, err = pgconn.Connect(ctx, s.process.DSN)
	}
	return err
}

func (s *server) stop(ctx context.Context) {
	if s.conn != nil {
		_ = s.conn.Close(ctx)
	}
	if s.process != nil {
		s.process.Stop()
	}
	s.conn, s.process = nil, nil
}

// query returns the rows as text.
func (s *server) query(ctx context.Context, sql string) (string, error) {
	results, err := s.conn.Exec(ctx, sql).ReadAll()
	var text strings.Builder
	for _, result := range results {
		for _, row := range result.Rows {
			fmt.Fprintf(&text, "%q\n", row)
		}
	}
	return text.String(), err
}
