// Package sqllogic runs sqllogictest files against a server, over the Postgres protocol.
//
// A file is a list of records with an empty line between them. "statement ok" must succeed.
// "statement error PATTERN" must be refused with a message that the regular expression matches,
// ignoring case. "query LETTERS [rowsort]" must give the result that follows the line "----".
// ${TMP} stands for an empty directory, and ${HERE} for the one that holds the file.
package sqllogic

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/dlclark/regexp2"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/storage/object"
)

// Options say how to run a file.
type Options struct {
	DSN string
	// Format is Auto if empty.
	Format Format
	// Vars give each ${NAME} its value.
	Vars map[string]string
}

// Report is the outcome of one file. A "statement ok" counts only if it fails.
type Report struct {
	Passed   int
	Failures []Failure
}

// Failure is a record that did not give what it should.
type Failure struct {
	Path    string
	Line    int
	SQL     string
	Problem string
}

func (f Failure) String() string {
	return fmt.Sprintf("%s:%d: %.200s\n    %.400s", f.Path, f.Line, f.SQL, f.Problem)
}

// Find lists the files among paths, and the .slt and .test files under the directories.
func Find(paths ...string) ([]string, error) {
	var files []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err == nil && !entry.IsDir() && (ext == ".slt" || ext == ".test") {
				files = append(files, filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// RunFile runs a file on a connection of its own. An error means that the file could not be run
// to its end.
func RunFile(ctx context.Context, path string, opts Options) (Report, error) {
	var report Report
	content, err := os.ReadFile(path)
	if err != nil {
		return report, err
	}
	here, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return report, err
	}
	scratch, err := os.MkdirTemp("", "sqllogic-")
	if err != nil {
		return report, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	vars := map[string]string{"TMP": filepath.ToSlash(scratch), "HERE": filepath.ToSlash(here)}
	maps.Copy(vars, opts.Vars)
	text := string(content)
	if object.IsURL(vars["TMP"]) {
		// Files that spell the directory as a URL must not make a local path of the bucket's.
		text = strings.NewReplacer("file://${TMP}", "${TMP}", "file:${TMP}", "${TMP}").Replace(text)
	}
	text = expand(text, vars)

	run := &fileRun{format: opts.Format, registry: pgtype.NewMap(), labels: map[string]string{}}
	if run.format == "" || run.format == Auto {
		run.format = detect(text)
	}
	defer func() {
		if run.conn != nil {
			_ = run.conn.Close(ctx)
		}
	}()
	for _, r := range parse(text, run.format) {
		if run.conn == nil || run.conn.IsClosed() {
			if run.conn, err = pgconn.Connect(ctx, opts.DSN); err != nil {
				return report, err
			}
		}
		if err := run.check(ctx, r); err != nil {
			report.Failures = append(report.Failures, Failure{Path: path, Line: r.line, SQL: r.sql, Problem: err.Error()})
		} else if r.word(1) != "ok" {
			report.Passed++
		}
	}
	return report, nil
}

type fileRun struct {
	format   Format
	conn     *pgconn.PgConn
	registry *pgtype.Map
	labels   map[string]string
}

// check returns what is wrong with the server's answer to a record.
func (run *fileRun) check(ctx context.Context, r record) error {
	isStatement, wantsError := r.word(0) == "statement", r.word(1) == "error"
	if known := r.word(0) == "query" || isStatement && (wantsError || r.word(1) == "ok"); !known {
		return fmt.Errorf("a record cannot start with %q", r.head)
	}
	result, err := run.firstResult(ctx, r.sql)
	var refusal *pgconn.PgError
	switch {
	case errors.As(err, &refusal):
		return checkRefusal(r, refusal)
	case err != nil:
		return err
	case wantsError:
		return errors.New("succeeded, want an error")
	case isStatement:
		return nil
	case run.format == Classic:
		return checkClassic(run.labels, r, result)
	}
	return checkRows(run.registry, r, result)
}

// firstResult runs all the statements in sql.
func (run *fileRun) firstResult(ctx context.Context, sql string) (*pgconn.Result, error) {
	results := run.conn.Exec(ctx, sql)
	first := &pgconn.Result{}
	if results.NextResult() {
		// Read leaves out the columns of a result with no rows.
		fields := append([]pgconn.FieldDescription(nil), results.ResultReader().FieldDescriptions()...)
		first = results.ResultReader().Read()
		first.FieldDescriptions = fields
	}
	return first, results.Close()
}

// checkRefusal never accepts an internal error (class XX), since that is a bug whatever was asked.
func checkRefusal(r record, refusal *pgconn.PgError) error {
	message := refusal.Message
	if refusal.Detail != "" {
		message += "\n" + refusal.Detail
	}
	if r.word(1) == "error" && !strings.HasPrefix(refusal.Code, "XX") {
		pattern, err := regexp2.Compile(r.rest(), regexp2.IgnoreCase|regexp2.Singleline|regexp2.RE2)
		if err != nil {
			return err
		}
		if matches, err := pattern.MatchString(message); matches || err != nil {
			return err
		}
	}
	return fmt.Errorf("error %s: %s", refusal.Code, message)
}
