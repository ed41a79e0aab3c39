package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/object/faulty"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// The operations above the disk.
const (
	put          faulty.Op = "put"
	readCatalog  faulty.Op = "read catalog"
	writeCatalog faulty.Op = "write catalog"
)

// The errors with which a hook makes the outcome of a put or a catalog's write unknown.
var (
	errLost   = fmt.Errorf("%w: timed out", object.ErrOutcomeUnknown)
	errLanded = fmt.Errorf("%w: timed out", object.ErrOutcomeUnknown)
)

// hook comes before each storage operation, and may fail it.
type hook func(op faulty.Op, path string) error

// server is an engine on a simulated disk, with a client.
type server struct {
	t      *testing.T
	disk   *faulty.Disk
	hook   atomic.Pointer[hook]
	names  *catalogFile
	engine *engine.Engine
	wire   *pgwire.Server
	conn   *pgconn.PgConn
}

// start opens the data directory under root. Only the lineage is written to the real one.
func start(t *testing.T, root string, disk *faulty.Disk, h hook) *server {
	t.Helper()
	s := &server{t: t, disk: disk}
	dir := filepath.Join(root, "data")
	s.names = &catalogFile{server: s, path: filepath.Join(dir, "catalog.db"), values: values{}}
	makeDirs(disk, dir)
	stored, err := disk.ReadFile(s.names.path)
	if errors.Is(err, fs.ErrNotExist) {
		testenv.Must(s.t, disk.Commit(s.names.path, []byte("{}")))
	} else {
		testenv.Must(s.t, json.Unmarshal(stored, &s.names.values))
	}
	disk.Before = s.before
	s.setHook(h)
	s.engine, err = engine.Open(engine.Config{DataDir: dir, Threads: 1, Files: remote{object.OnDisk(disk), s}, Names: s.names})
	testenv.Must(s.t, err)
	s.wire = pgwire.NewServer(s.engine, pgwire.Config{Trusted: true})
	s.conn = s.connect()
	return s
}

// makeDirs does what the engine does for its data directory on the real disk.
func makeDirs(disk *faulty.Disk, dir string) {
	if parent := filepath.Dir(dir); parent != dir {
		makeDirs(disk, parent)
		_ = disk.Mkdir(dir)
	}
}

var clientConfig = sync.OnceValues(func() (*pgconn.Config, error) {
	return pgconn.ParseConfig("host=127.0.0.1 port=1 user=admin dbname=deltasql sslmode=disable")
})

func (s *server) connect() *pgconn.PgConn {
	cfg, err := clientConfig()
	testenv.Must(s.t, err)
	cfg = cfg.Copy()
	cfg.RuntimeParams["spark.databricks.delta.retentionDurationCheck.enabled"] = "false"
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		s.wire.Adopt(theirs)
		return ours, nil
	}
	conn, err := pgconn.ConnectConfig(s.t.Context(), cfg)
	testenv.Must(s.t, err)
	return conn
}

func (s *server) stop() {
	_ = s.conn.Close(s.t.Context())
	s.wire.Shutdown(s.t.Context())
	testenv.Must(s.t, s.engine.Close())
}

func (s *server) setHook(h hook) { s.hook.Store(&h) }

func (s *server) before(op faulty.Op, path string) error {
	if h := *s.hook.Load(); h != nil {
		return h(op, path)
	}
	return nil
}

// try returns the rows of the last statement. What follows COPY FROM STDIN and a line break is its input.
func (s *server) try(sql string) (string, error) {
	if statement, input, copies := strings.Cut(sql, "FROM STDIN\n"); copies {
		_, err := s.conn.CopyFrom(s.t.Context(), strings.NewReader(input), statement+"FROM STDIN")
		return "", err
	}
	result, err := testenv.LastResult(s.conn, sql)
	if err != nil {
		if s.conn.TxStatus() != 'I' {
			_ = s.conn.Exec(s.t.Context(), "ROLLBACK").Close()
		}
		return "", err
	}
	return testenv.JoinRows(result.Rows), nil
}

// uncertain runs a write that the hook may refuse, lose, or let land without saying so.
func (s *server) uncertain(op faulty.Op, path string, write func() error) error {
	err := s.before(op, path)
	if err == nil || errors.Is(err, errLanded) {
		if failed := write(); err == nil {
			return failed
		}
	}
	return err
}

// remote is a store whose puts can time out, as those of an object store do.
type remote struct {
	object.Store
	server *server
}

func (r remote) Put(ctx context.Context, path string, data []byte) error {
	return r.server.uncertain(put, path, func() error { return r.Store.Put(ctx, path, data) })
}

func (r remote) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return r.server.uncertain(put, path, func() error { return r.Store.PutIfAbsent(ctx, path, data) })
}

// catalogFile stands for bbolt, which needs a real file to map. Each transaction is one operation.
type catalogFile struct {
	server  *server
	path    string
	writing sync.Mutex

	mu     sync.Mutex
	values values
}

func (c *catalogFile) current() values {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values
}

func (c *catalogFile) View(_ context.Context, read func(catalog.Reader) error) error {
	if err := c.server.before(readCatalog, c.path); err != nil {
		return err
	}
	return read(c.current())
}

func (c *catalogFile) Update(_ context.Context, write func(catalog.Writer) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	next := maps.Clone(c.current())
	if err := write(next); err != nil || maps.Equal(next, c.current()) {
		return err
	}
	return c.server.uncertain(writeCatalog, c.path, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.values = next
		data, err := json.Marshal(next)
		return errors.Join(err, c.server.disk.Commit(c.path, data))
	})
}

func (c *catalogFile) Close() error { return nil }

type values map[string]string

func (v values) Get(key string) ([]byte, error) {
	if value, found := v[key]; found {
		return []byte(value), nil
	}
	return nil, nil
}

func (v values) Scan(prefix string) (map[string][]byte, error) {
	found := map[string][]byte{}
	for key, value := range v {
		if strings.HasPrefix(key, prefix) {
			found[key] = []byte(value)
		}
	}
	return found, nil
}

func (v values) Set(key string, value []byte) error {
	if v[key] = string(value); value == nil {
		delete(v, key)
	}
	return nil
}
