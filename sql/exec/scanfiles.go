package exec

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// ScanFiles is what another engine must know to do a scan: the files that its filters leave, and
// where each column comes from.
type ScanFiles struct {
	Files []delta.File
	// Deleted has the deleted rows of each file, or nil.
	Deleted []*roaring64.Bitmap
	Columns []ColumnSource
}

// ColumnSource is where a scan's column comes from. With no field set, it is the row's index in its file.
type ColumnSource struct {
	// Stored is the column as the files name it.
	Stored *types.Field
	// PerFile has a row for each file. In _metadata, the field row_index is yet to be filled in.
	PerFile *vector.Vector
	// Tracked says that it is or holds a row's id or commit version.
	Tracked bool
}

// IsInMemory reports whether a table's rows are made by the server, as those of system tables are.
func IsInMemory(table plan.Table) bool {
	switch table.(type) {
	case *lazyTable, *memoryTable:
		return true
	}
	return false
}

// FilesOf prunes the files of a scan, in one or more parts, and checks that the statement may read
// them. It reports false unless the table is one of Parquet files.
func (rt *Runtime) FilesOf(ctx context.Context, n *plan.Scan) (parts []ScanFiles, ok bool, err error) {
	tables := []plan.Table{n.Table}
	if union, ok := n.Table.(*unionTable); ok {
		tables = union.parts
	}
	r := rt.newRun(ctx)
	defer r.account.close()
	for _, table := range tables {
		if t, ok := table.(*fileTable); !ok || !t.HasRowIndex() {
			return nil, false, nil
		}
		one := *n
		one.Table, one.Filters = table, withoutSubqueries(n.Filters)
		s, err := r.newScan(&one, n)
		if err != nil {
			return nil, false, err
		}
		part, err := s.describe(ctx)
		if err != nil {
			return nil, false, err
		}
		parts = append(parts, part)
	}
	return parts, true, nil
}

func (s *scan) describe(ctx context.Context) (d ScanFiles, err error) {
	files, err := s.chooseFiles(ctx)
	if err == nil {
		err = s.checkPresent(ctx, files)
	}
	if err != nil || len(files) == 0 {
		return d, err
	}
	for _, c := range s.columns {
		source := ColumnSource{Tracked: len(c.tracked) > 0}
		if c.perFile != nil {
			source.PerFile = c.perFile.Take(nil, files)
		} else if c.storedAt != notStored {
			source.Stored = &s.stored[c.storedAt]
		}
		d.Columns = append(d.Columns, source)
	}
	d.Files, d.Deleted = make([]delta.File, len(files)), make([]*roaring64.Bitmap, len(files))
	return d, s.run.pool.parallel(ctx, s.run.pool.threads, len(files), func(w *worker) task {
		return func(i int) (err error) {
			d.Files[i] = s.table.File(int(files[i]))
			if err = d.Files[i].CheckAccess(w.ctx); err == nil && d.Files[i].Deleted > 0 {
				d.Deleted[i], err = s.table.Deletions(w.ctx, int(files[i]))
			}
			return s.inTable(err)
		}
	})
}
