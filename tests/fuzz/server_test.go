// Package fuzz has the fuzz targets that need a whole engine. Their input runs as a user who is no
// administrator, and so can reach no host, and no file outside the test's own directory.
package fuzz

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

const (
	user, password = "ann", "secret"
	memoryLimit    = 64 << 20
	// patience ends statements that are merely long. Go's fuzzer itself fails an input that takes ten seconds.
	patience = 300 * time.Millisecond
	maxRows  = 10_000
)

const tables = `
CREATE TABLE t (i INT, n BIGINT, d DECIMAL(10,2), f DOUBLE, s STRING, b BINARY, ok BOOLEAN, day DATE, ts TIMESTAMP,
  a ARRAY<INT>, m MAP<STRING,INT>, r STRUCT<x:INT,y:STRING>, v VARIANT);
INSERT INTO t VALUES
  (1, 9223372036854775807, 1.5, 'NaN', 'a,b', X'00ff', true, '2024-02-29', '2024-02-29 01:02:03.4', array(1, NULL), map('k', 1), (1, 'y'), parse_json('{"k":[1]}')),
  (-2147483648, 0, -99999999.99, -0.0, '', X'', false, '0001-01-01', '1900-01-01', array(), map(), (NULL, NULL), parse_json('null')),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE u (i INT, s STRING, p INT) PARTITIONED BY (p)
  TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name');
INSERT INTO u VALUES (1, 'é', 1), (2, 'b', 1), (NULL, NULL, NULL)`

// server is an engine with the user's two tables, t and u.
type server struct {
	*engine.Engine
	// files is a directory that the user may read and write.
	files, dataDir string
	account        string
	logger         *slog.Logger
	panics         panicLog
}

func start(t testing.TB) *server {
	s := &server{files: filepath.ToSlash(t.TempDir()), dataDir: t.TempDir()}
	s.logger = slog.New(slog.NewTextHandler(&s.panics, nil))
	t.Cleanup(vector.LimitDecoded(memoryLimit / 16))
	s.open(t)
	t.Cleanup(func() { testenv.Must(t, s.Close()) })
	return s
}

func (s *server) open(t testing.TB) {
	var err error
	s.Engine, err = engine.Open(engine.Config{DataDir: s.dataDir, MemoryLimit: memoryLimit, Threads: 1, Logger: s.logger})
	testenv.Must(t, err)
	s.account = ""
	s.commit(t, fmt.Sprintf(`ALTER USER admin PASSWORD '%[2]s'; CREATE USER %[1]s PASSWORD '%[2]s';
		GRANT ALL PRIVILEGES ON CATALOG deltasql TO %[1]s; GRANT READ FILES, WRITE FILES ON LOCATION '%[3]s' TO %[1]s`, user, cheapVerifier(t), s.files))
	account, err := s.Account(t.Context(), user)
	testenv.Must(t, err)
	s.account = account.ID
	s.commit(t, tables)
}

// cheapVerifier has one iteration, so that logging in is not all that the fuzzer does.
func cheapVerifier(t testing.TB) string {
	salted, err := pbkdf2.Key(sha256.New, password, []byte("salt"), 1, sha256.Size)
	testenv.Must(t, err)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$1:%s$%s:%s", encode([]byte("salt")), encode(stored[:]), encode(sign("Server Key")))
}

func (s *server) connect(t testing.TB) *engine.Conn {
	conn, err := s.Connect(t.Context(), engine.ConnOptions{User: "admin", Account: s.account})
	testenv.Must(t, err)
	return conn
}

// commit runs statements that must succeed, and returns the first column of their rows.
func (s *server) commit(t testing.TB, text string) (column []string) {
	conn := s.connect(t)
	defer conn.Close()
	testenv.Must(t, conn.Script(t.Context(), text, func(result *engine.Result) error {
		return eachValue(result, func(c int, value []byte) {
			if c == 0 {
				column = append(column, string(value))
			}
		})
	}))
	return column
}

// try runs statements up to the first error, which must be no internal one, and rolls them back.
// It reports whether they committed something themselves.
func (s *server) try(t testing.TB, text string) (committed bool, err error) {
	conn := s.connect(t)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for rest := text; rest != "" && err == nil; {
		var statement, tag string
		statement, rest = parser.Split(rest, ast.DialectDefault)
		tag, err = run(ctx, conn, statement)
		committed = committed || tag == "COMMIT"
	}
	if err != nil && sqlerr.From(err).State == sqlerr.InternalError {
		fail(t, "%s\n%v\n%s", text, err, sqlerr.From(err).Stack)
	}
	s.panics.check(t)
	return committed, err
}

// tryAndRestore is try for statements that may commit.
func (s *server) tryAndRestore(t testing.TB, text string) error {
	committed, err := s.try(t, text)
	if committed {
		testenv.Must(t, s.Close())
		testenv.Must(t, os.RemoveAll(s.dataDir))
		s.open(t)
	}
	return err
}

func run(ctx context.Context, conn *engine.Conn, text string) (tag string, err error) {
	// A panic while the values are read is one that the wire would have met.
	defer sqlerr.Recover(&err)
	statement, err := conn.Prepare(ctx, text, nil)
	if err != nil || len(statement.ParamTypes) > 0 {
		return "", err
	}
	result, err := conn.Execute(ctx, statement, nil, false)
	if err != nil {
		return "", err
	}
	defer result.Close()
	return result.Tag(), eachValue(result, func(int, []byte) {})
}

func eachValue(result *engine.Result, visit func(column int, text []byte)) error {
	for rows := 0; rows < maxRows; {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for c, column := range batch.Cols {
			if result.CopyOut == nil && vector.LayoutOf(column.Type) != vector.LayoutOf(result.Fields[c].Type) {
				return sqlerr.Internal("A column of %s was described as %s.", column.Type, result.Fields[c].Type)
			}
			for row := range batch.Len {
				if v, at := column.Resolve(row); !v.IsNull(at) {
					visit(c, function.AppendText(nil, v, at, time.UTC))
				}
			}
		}
		rows += batch.Len
	}
	return nil
}

// panicLog keeps the panics that were only logged.
type panicLog struct {
	mu    sync.Mutex
	lines []string
}

func (l *panicLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := string(line); strings.Contains(text, "panicked") || strings.Contains(text, "hit a bug") {
		l.lines = append(l.lines, strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text))
	}
	return len(line), nil
}

func (l *panicLog) check(t testing.TB) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lines := l.lines; lines != nil {
		l.lines = nil
		fail(t, "%s", lines)
	}
}

// fail ends the test, unless FUZZ_FAULTS names a file in which to gather the faults of a whole run.
func fail(t testing.TB, format string, args ...any) {
	t.Helper()
	path := os.Getenv("FUZZ_FAULTS")
	if path == "" {
		t.Fatalf(format, args...)
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	testenv.Must(t, err)
	_, err = fmt.Fprintf(file, "=== "+format+"\n", args...)
	testenv.Must(t, errors.Join(err, file.Close()))
}
