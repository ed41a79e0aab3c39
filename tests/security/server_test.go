// Package security tests log-ins, privileges and locations through the wire.
package security

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

const denied = "42501"

// server has the administrator admin. Each user's password is their name and then -secret.
type server struct {
	t *testing.T
	// root holds the data directory and anything else. $ROOT in a statement stands for it.
	root, address string
	admin         *client
	wire          *pgwire.Server
}

func startOpen(t *testing.T, cfg pgwire.Config, changes ...func(*engine.Config)) *server {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	engineConfig := engine.Config{DataDir: filepath.Join(root, "data"), Logger: cfg.Logger, RunSchedules: true}
	for _, change := range changes {
		change(&engineConfig)
	}
	e, err := engine.Open(engineConfig)
	testenv.Must(t, err)
	wire := pgwire.NewServer(e, cfg)
	listener, err := wire.Listen(t.Context(), "127.0.0.1:0")
	testenv.Must(t, err)
	served := make(chan error)
	go func() { served <- wire.Serve(listener) }()
	t.Cleanup(func() {
		wire.Shutdown(t.Context())
		testenv.Must(t, errors.Join(<-served, e.Close()))
	})
	return &server{t: t, root: filepath.ToSlash(root), wire: wire, address: listener.Addr().String()}
}

func start(t *testing.T, cfg pgwire.Config, changes ...func(*engine.Config)) *server {
	t.Helper()
	s := startOpen(t, cfg, changes...)
	first := s.connect("admin")
	first.Run("ALTER USER admin PASSWORD 'admin-secret'")
	testenv.Must(t, first.Conn.Close(t.Context()))
	s.admin = s.connect("admin")
	return s
}

func (s *server) dial(user, password, options string) (*pgconn.PgConn, error) {
	cfg, err := pgconn.ParseConfig("postgresql://" + s.address + "/deltasql?" + options)
	testenv.Must(s.t, err)
	cfg.User, cfg.Password = user, password
	conn, err := pgconn.ConnectConfig(s.t.Context(), cfg)
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close(s.t.Context()) })
	}
	return conn, err
}

func (s *server) connect(user string) *client {
	s.t.Helper()
	conn, err := s.dial(user, user+"-secret", "sslmode=disable")
	testenv.Must(s.t, err)
	return s.client(conn)
}

// user makes a user and connects.
func (s *server) user(name string) *client {
	s.t.Helper()
	s.admin.Run("CREATE USER " + name + " PASSWORD '" + name + "-secret'")
	return s.connect(name)
}

func (s *server) link(target, name string) {
	s.t.Helper()
	testenv.Must(s.t, os.MkdirAll(filepath.Dir(s.root+name), 0o777))
	if err := os.Symlink(s.root+target, s.root+name); err != nil {
		s.t.Skip("symbolic links cannot be made here:", err)
	}
}

type client struct {
	*server
	*testenv.Client
}

// client spells the server's root as $ROOT, both ways, and has a row ready for COPY FROM STDIN.
func (s *server) client(conn *pgconn.PgConn) *client {
	try := func(sql string) (string, error) {
		sql = strings.ReplaceAll(sql, "$ROOT", s.root)
		if strings.HasSuffix(sql, "FROM STDIN") {
			_, err := conn.CopyFrom(s.t.Context(), strings.NewReader("1\t1\n"), sql)
			return "", err
		}
		result, err := testenv.LastResult(conn, sql)
		return strings.ReplaceAll(testenv.JoinRows(result.Rows), s.root, "$ROOT"), err
	}
	return &client{s, &testenv.Client{T: s.t, Conn: conn, Try: try}}
}

// fails wants one SQLSTATE of all the statements, and returns the last refusal's text.
func (c *client) fails(state string, statements ...string) (message string) {
	c.t.Helper()
	for _, sql := range statements {
		message = c.Fails(sql, state)
	}
	return message
}
