package exec

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// scan reads a table of Parquet files.
type scan struct {
	run     *run
	node    *plan.Scan
	table   *fileTable
	columns []scanColumn
	// stored are the columns that are read from the files, as the files name them.
	stored []types.Field

	filters    []plan.Expr
	keyFilters []keyFilter
	fileKeys   []fileKeys
	condition  skip.Condition
	stats      *scanStats
	quota      *quota

	remote bool
	// limit is allRows, and early nil, unless the scan is remote.
	limit int64
	early *remoteScan
}

func (r *run) openScan(n, original *plan.Scan) ([]segment, error) {
	switch t := n.Table.(type) {
	case *memoryTable:
		return r.openMemoryScan(n, t), nil
	case *piecedTable:
		return r.openPiecedScan(n, t), nil
	case *lazyTable:
		return r.openLazyScan(n, t)
	case *fedTable:
		return r.openFedScan(n, t), nil
	case *unionTable:
		return r.openUnionScan(n, original, t)
	}
	s, err := r.newScan(n, original)
	if err != nil {
		return nil, err
	}
	if files, isText := s.table.fileSet.(*textFiles); isText {
		return s.textSegments(files), nil
	}
	return []segment{{open: s.open}}, nil
}

func (r *run) newScan(n, original *plan.Scan) (*scan, error) {
	s := &scan{run: r, node: n, table: n.Table.(*fileTable), keyFilters: slices.Clone(r.keyFilters[original]), quota: r.newQuota("scan")}
	s.fileKeys, s.remote, s.limit = r.fileKeys[original], s.table.isRemote(), allRows
	if s.early = r.remoteScans[original]; s.early != nil {
		s.limit = s.early.limit
	}
	s.stats = r.statsOfScan(original, s.remote)
	s.columns = make([]scanColumn, len(n.Columns))
	for i := range s.columns {
		var err error
		if s.columns[i], err = s.locateColumn(i); err != nil {
			return nil, err
		}
	}
	if s.table.rt.readsAll {
		s.keyFilters, s.condition = nil, always
	} else {
		s.condition = skipCondition(r.ctx, n, s.keyFilters)
	}
	return s, nil
}

func (s *scan) open(ctx context.Context) (source, error) {
	files, err := s.readFiles(ctx)
	if err == nil {
		err = s.checkPresent(ctx, files)
	}
	if err != nil {
		return source{}, err
	}
	files = s.enoughFiles(files)
	s.countFiles(len(files))
	morsels, err := s.split(ctx, files)
	if err != nil {
		return source{}, err
	}
	workers, err := s.affordableWorkers(ctx, morsels)
	if s.remote {
		reader, done := s.readingAhead(ctx, morsels)
		return source{morsels: len(morsels), workers: workers, done: done, reader: reader}, err
	}
	return source{morsels: len(morsels), workers: workers, done: s.quota.release, reader: func(w *worker, emit consumer) task {
		reader := s.newReader(w, emit)
		return func(morsel int) error { return reader.read(morsels[morsel]) }
	}}, err
}

// chooseFiles settles the filters on partition columns, and skips files by their statistics.
func (s *scan) chooseFiles(ctx context.Context) ([]int32, error) {
	constants, perFile := plan.ColumnSet{}, make([]*vector.Vector, len(s.columns))
	for i, c := range s.columns {
		if c.constant() {
			constants[s.node.Columns[i]], perFile[i] = true, c.perFile
		}
	}
	var pruning []plan.Expr
	for _, filter := range s.node.Filters {
		if constants.Covers(filter) && !plan.IsVolatile(filter) && !s.table.rt.readsAll {
			pruning = append(pruning, filter)
		} else {
			s.filters = append(s.filters, filter)
		}
	}
	n := s.table.NumFiles()
	keep := s.fileCondition().Keep(n, s.table.Bounds)
	files := slices.DeleteFunc(s.table.chosenFiles(), func(file int32) bool { return !keep[file] })
	s.keyFilters = slices.DeleteFunc(s.keyFilters, func(f keyFilter) bool {
		values := perFile[slices.Index(s.node.Columns, f.column)]
		if values != nil && len(files) > 0 {
			files = vector.Gather(nil, files, f.keys.Select(nil, values.Select(nil, files)))
		}
		return values != nil
	})
	if slices.ContainsFunc(pruning, plan.CanFail) {
		// The partition of a file whose rows are all deleted must not raise an error.
		files = slices.DeleteFunc(files, func(file int32) bool { f := s.table.File(int(file)); return f.Rows == f.Deleted })
	}
	if len(files) == 0 || len(pruning) == 0 {
		return files, nil
	}
	frame := eval.NewFrame(&vector.Batch{Len: n, Cols: perFile}).Narrow(nil, files)
	frame, err := eval.NewCompiler(ctx, nil, s.node.Columns).CompileAll(pruning).Keep(nil, frame)
	if err != nil || frame.Rows() == nil {
		return files, err
	}
	return frame.Rows(), nil
}

// countsOnly reports whether the log's count of a file's rows is all that the scan needs of it.
func (s *scan) countsOnly(rows int64) bool { return len(s.stored) == 0 && rows != skip.Unknown }

func (s *scan) openFile(ctx context.Context, file int) (*parquet.File, error) {
	f, err := s.run.footers.open(ctx, s.run.store, s.table.ID(), s.table.File(file))
	return f, s.inTable(err)
}

// inTable adds the table's name to an error about one of its files.
func (s *scan) inTable(err error) error {
	if err == nil {
		return nil
	}
	named := *sqlerr.From(err)
	if named.State != sqlerr.QueryCanceled {
		named.Message = "Cannot read the table " + s.table.name + ". " + named.Message
	}
	return &named
}

// storedColumn names a column as the files do, if they hold it.
func (s *scan) storedColumn(column skip.Column) (skip.Column, bool) {
	if s.table.IsPartitionColumn(column.Path[0]) {
		return column, false
	}
	column.Path = s.table.StoredPath(column.Path)
	return column, column.Path != nil
}

// chooseRowGroups is matchingRowGroups for those that are read, and counts them.
func (s *scan) chooseRowGroups(file *parquet.File, deleted int64) []int {
	groups := s.enoughRowGroups(file, s.matchingRowGroups(file), deleted)
	s.stats.rowGroups.Add(int64(len(groups)))
	s.stats.rowGroupsSkipped.Add(int64(file.NumRowGroups() - len(groups)))
	return groups
}

func (s *scan) matchingRowGroups(file *parquet.File) []int {
	keep := s.condition.Keep(file.NumRowGroups(), func(column skip.Column) *skip.Bounds {
		if stored, ok := s.storedColumn(column); ok {
			return file.Bounds(stored)
		}
		return nil
	})
	var groups []int
	for group, wanted := range keep {
		if wanted {
			groups = append(groups, group)
		}
	}
	return groups
}
