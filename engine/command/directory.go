package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/vector"
)

// successMarker tells Spark's readers that a directory is whole.
const successMarker = "_SUCCESS"

func (e *Env) insertDirectory(s *ast.Insert) (*Command, error) {
	if s.Directory.Using == "" {
		return nil, sqlerr.Unsupported("INSERT OVERWRITE DIRECTORY without USING").WithHint("Add USING csv, json, text or parquet.").At(s.Position())
	}
	return &Command{Tag: "INSERT 0", Counted: true, Writes: true, Plan: e.planOf(s.Query), Run: func(ctx context.Context) (Output, error) {
		count, err := e.runInsertDirectory(ctx, s)
		return Output{Count: count}, sqlerr.Locate(err, s.Position())
	}}, nil
}

func (e *Env) runInsertDirectory(ctx context.Context, s *ast.Insert) (int64, error) {
	if e.Txn.Explicit() {
		return 0, sqlerr.New("25001", "UNSUPPORTED_FEATURE.IN_TRANSACTION", "INSERT OVERWRITE DIRECTORY cannot be rolled back, so it cannot run inside a transaction.")
	}
	options := option.NewSet(optionMap(s.Directory.Options))
	given, isOption := options.Lookup("path")
	if !isOption {
		given = s.Directory.Path
	} else if s.Directory.Path != "" {
		return 0, sqlerr.New("42613", "DUPLICATE_CLAUSES", "The directory is given twice.")
	}
	dir, err := e.exportLocation(ctx, given, true)
	if err != nil {
		return 0, err
	}
	query, err := e.planOf(s.Query)(ctx)
	if err != nil {
		return 0, err
	}
	parts := &partFiles{ctx: ctx, store: e.Files, dir: dir, job: uuid.NewString(), maxRows: options.Number("maxRecordsPerFile", 0, 0)}
	if parts.export, err = e.newExport(ctx, query, s.Directory.Using, options); err != nil {
		return 0, err
	}
	return e.overwriteDirectory(ctx, parts, isSorted(s.Query))
}

func isSorted(q *ast.Query) bool {
	inner, nested := q.Body.(*ast.Query)
	return q.OrderBy != nil || q.SortBy != nil || nested && isSorted(inner)
}

// overwriteDirectory deletes the old files only once all the new ones are durable. While old and new
// can lie side by side, the directory has no successMarker.
func (e *Env) overwriteDirectory(ctx context.Context, parts *partFiles, sorted bool) (int64, error) {
	_, statErr := e.Files.Stat(ctx, parts.dir)
	old, err := contentsOf(ctx, object.ListAhead(ctx, e.Files, []string{parts.dir}, outsideTables), parts.dir)
	if err != nil {
		return 0, err
	}
	marker, unmarked := parts.dir+"/"+successMarker, false
	marked := slices.Contains(old, marker)
	parts.unmark = sync.OnceValue(func() error {
		if unmarked = marked; marked {
			return e.deleteDurably(ctx, parts.dir, []string{marker})
		}
		return nil
	})
	count, err := e.writeParts(ctx, parts, sorted)
	// From here on, stopping halfway would leave old and new rows side by side.
	whole := context.WithoutCancel(ctx)
	if err == nil {
		if err = e.deleteDurably(whole, parts.dir, old); err == nil {
			err = e.Files.Put(whole, marker, nil)
		}
		return count, halfOverwritten(parts.dir, err)
	}
	undoErr := e.deleteDurably(whole, parts.dir, parts.abort())
	if undoErr == nil && unmarked {
		undoErr = e.Files.Put(whole, marker, nil)
	}
	if errors.Is(statErr, fs.ErrNotExist) {
		_ = e.Files.Delete(whole, parts.dir) // an empty one does no harm
	}
	if undoErr != nil {
		return 0, halfOverwritten(parts.dir, err)
	}
	return 0, err
}

func halfOverwritten(dir string, cause error) error {
	if cause == nil {
		return nil
	}
	return sqlerr.New(sqlerr.OutcomeUnknown, "EXPORT_OUTCOME_UNKNOWN", "The directory %s may be partly overwritten: %s", dir, cause.Error()).
		WithHint("Run the statement again.")
}

// deleteDurably takes names that lie under dir, and deletes each directory after its contents.
func (e *Env) deleteDurably(ctx context.Context, dir string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	byDepth := map[int][]string{}
	for _, name := range names {
		depth := strings.Count(name, "/")
		byDepth[depth] = append(byDepth[depth], name)
	}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		if err := object.DeleteAll(ctx, e.Files, byDepth[depth]); err != nil {
			return err
		}
	}
	return e.Files.Sync(ctx, dir)
}

func (e *Env) writeParts(ctx context.Context, parts *partFiles, sorted bool) (count int64, err error) {
	alone := teamOfOne(ctx, e.Runtime)
	defer alone.Space().Release()
	if sorted {
		count, err = e.writeInOrder(ctx, parts.query, parts.newWriter(alone))
	} else {
		count, err = e.Runtime.Write(ctx, parts.query, parts.newWriter)
	}
	if err == nil && parts.files == nil {
		var empty *exportFile // so that the directory still has columns
		if empty, err = parts.next(alone); err == nil {
			err = empty.Close()
		}
	}
	if err != nil {
		return 0, err
	}
	return count, object.Each(ctx, parts.dir, len(parts.files), func(_ context.Context, i int) error { return parts.publish(parts.files[i]) })
}

// outsideTables has a listing go into every directory that is no Delta table's.
func outsideTables(_ string, entries []object.Info) []object.Info {
	if object.HasEntry(entries, delta.LogDir) {
		return nil
	}
	return entries
}

// contentsOf lists what lies under dir. It follows no link.
func contentsOf(ctx context.Context, store object.Store, dir string) (names []string, err error) {
	entries, err := store.List(ctx, dir, "")
	for _, entry := range entries {
		if entry.Name == delta.LogDir {
			return nil, unsafeOverwrite("Overwriting the directory would destroy the Delta table at %s.", dir)
		}
		if entry.IsDir && !entry.IsLink {
			inner, err := contentsOf(ctx, store, dir+"/"+entry.Name)
			if err != nil {
				return nil, err
			}
			names = append(names, inner...)
		}
		names = append(names, dir+"/"+entry.Name)
	}
	return names, err
}

// partFiles are the new files of a directory, numbered in the order in which they were begun.
type partFiles struct {
	*export
	ctx      context.Context
	store    object.Store
	dir, job string
	// maxRows is 0 if a file may have any number.
	maxRows int
	// unmark comes before any file is published.
	unmark func() error

	mu    sync.Mutex
	files []*exportFile
}

func (p *partFiles) next(team *delta.Team) (*exportFile, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f, err := p.create(p.ctx, p.store, fmt.Sprintf("%s/part-%05d-%s%s", p.dir, len(p.files), p.job, p.suffix), team)
	if err == nil {
		p.files = append(p.files, f)
	}
	return f, err
}

func (p *partFiles) publish(f *exportFile) error {
	if err := p.unmark(); err != nil {
		return err
	}
	return f.publish()
}

// abort returns the names of the files that may have been published.
func (p *partFiles) abort() (published []string) {
	for _, f := range p.files {
		if f.out == nil {
			published = append(published, f.name)
		}
		f.abort()
	}
	return published
}

func (p *partFiles) newWriter(team *delta.Team) exec.Writer { return &partWriter{parts: p, team: team} }

// partWriter takes one worker's rows.
type partWriter struct {
	parts *partFiles
	team  *delta.Team
	// file is nil until there is a row for it.
	file *exportFile
	rows int
}

func (w *partWriter) Write(b *vector.Batch) (err error) {
	for from, limit := 0, w.parts.maxRows; from < b.Len; {
		if w.file == nil {
			if w.file, err = w.parts.next(w.team); err != nil {
				return err
			}
		}
		if limit == 0 {
			return w.file.Write(b)
		}
		to := min(b.Len, from+min(b.Len, limit-w.rows))
		if err := w.file.Write(b.Slice(nil, from, to)); err != nil {
			return err
		}
		if w.rows, from = w.rows+to-from, to; w.rows == limit {
			// There may be more files than can stay open until the end.
			if err := w.file.Close(); err != nil {
				return err
			}
			if err := w.parts.publish(w.file); err != nil {
				return err
			}
			w.file, w.rows = nil, 0
		}
	}
	return nil
}

func (w *partWriter) Close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
