package delta

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// OutsideWrite is data files that another engine writes, in a directory of their own under a table.
type OutsideWrite struct {
	Dir string
	// Stored are the columns as the files must declare them, and Columns their places in the table.
	Stored  []types.Field
	Columns []int
	// Partitions are the places of the columns that must each be a level of directories.
	Partitions  []int
	Compression string

	logs  *Logs
	table *Snapshot
	name  string
}

// NewOutsideWrite chooses a directory that the statement may write, and touches nothing.
func (l *Logs) NewOutsideWrite(ctx context.Context, s *Snapshot) (*OutsideWrite, error) {
	if s.fitsIceberg() {
		return nil, sqlerr.Unsupported("Having another engine write a table that is compatible with Iceberg")
	}
	layout, err := s.layout(newRows)
	if err = cmp.Or(s.CheckWritable(), err); err != nil {
		return nil, err
	}
	name := "write-" + uuid.NewString()
	w := &OutsideWrite{
		Dir: s.location + "/" + name, Stored: layout.dataFields, Columns: layout.dataColumns, Partitions: layout.partitionColumns,
		Compression: strings.ToLower(cmp.Or(s.compression(), "snappy")), logs: l, table: s, name: name,
	}
	return w, object.Check(ctx, w.Dir, object.Write)
}

// DirectoryParser reads the value in the name of a partition's directory. It returns nil for text in the log's form.
type DirectoryParser func(text string, t *types.Type) (*vector.Vector, error)

// Files makes what was written durable, and describes it for Snapshot.Append. levels are the keys in
// the names of the directories.
func (w *OutsideWrite) Files(ctx context.Context, levels []string, parse DirectoryParser) ([]AddFile, error) {
	keys := make([]types.Field, len(levels))
	for i, level := range levels {
		keys[i] = field(level, types.String)
	}
	files, err := w.logs.ListParquet(ctx, w.Dir, keys, time.UTC)
	if err != nil {
		return nil, err
	}
	const atOnce = 8
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range files {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			f := &files[i]
			f.Path = w.name + "/" + f.Path
			if f.PartitionValues, err = w.partitionValues(f.PartitionValues, levels, parse); err != nil {
				return err
			}
			return w.logs.CollectStats(groupCtx, w.table, f)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f AddFile) bool { return f.Rows == 0 })
	wanted := map[string]bool{}
	for _, f := range files {
		wanted[resolvePath(w.table.location, f.Path)] = true
	}
	_, err = w.sweep(ctx, w.Dir, wanted)
	return files, err
}

func (w *OutsideWrite) partitionValues(texts map[string]string, levels []string, parse DirectoryParser) (map[string]string, error) {
	values := map[string]string{}
	for i, column := range w.Partitions {
		f, text := w.table.fields[column], texts[levels[i]]
		if values[w.table.physicalName(f)] = ""; text == "" && f.NotNull {
			return nil, NotNullViolated([]string{f.Name}).WithHint("Delta stores an empty partition value as NULL.")
		} else if text == "" {
			continue
		}
		t := f.Type.Unbounded()
		value, err := parse(text, t)
		if b := vector.NewBuilder(nil, t, 1); value == nil && err == nil && appendParsed(b, t, text) {
			value = b.Vector()
		}
		if value == nil || err != nil {
			return nil, directoryMisfit(text, f, w.Dir)
		}
		if values[w.table.physicalName(f)], err = formatPartitionValue(f, value, 0); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// sweep syncs the wanted files under dir, and deletes the rest, such as checksums, which VACUUM would never see.
func (w *OutsideWrite) sweep(ctx context.Context, dir string, wanted map[string]bool) (kept bool, err error) {
	store := w.logs.store
	entries, err := store.List(ctx, dir, "")
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		path, keeps := dir+"/"+entry.Name, false
		switch {
		case entry.IsDir && !entry.IsLink:
			keeps, err = w.sweep(ctx, path, wanted)
		case wanted[path]:
			keeps, err = true, store.Sync(ctx, path)
		default:
			err = store.Delete(ctx, path)
		}
		if kept = kept || keeps; err != nil {
			return kept, err
		}
	}
	if kept {
		return true, store.Sync(ctx, dir)
	}
	return false, store.Delete(ctx, dir)
}

// Discard deletes the directory. Tasks that are being stopped may still add to it, so it looks again.
func (w *OutsideWrite) Discard(ctx context.Context) {
	const attempts, pause = 10, 200 * time.Millisecond
	ctx = context.WithoutCancel(ctx)
	for range attempts {
		_, _ = w.sweep(ctx, w.Dir, nil)
		time.Sleep(pause)
		if _, err := w.logs.store.Stat(ctx, w.Dir); err != nil {
			return
		}
	}
}
