package exec

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sql/exec/internal/colcache"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
)

const (
	// Where there are many files, one below splitFileBytes is a single morsel, and is not opened
	// until its turn comes.
	splitFileBytes = 16 << 20
	filesPerThread = 16
	// A file below smallFileBytes is never worth dividing.
	smallFileBytes = 64 << 10
	wholeFile      = -1

	// With fewer morsels than this for each thread, row groups that must be decoded are divided.
	morselsPerThread = 4
	// These are the fewest rows that are worth a morsel of their own. A copy's may become a file.
	minCachedRows  = 1 << 14
	minDecodedRows = 1 << 16
	minCopiedRows  = 1 << 17
)

// scanMorsel is one row group of a file, or the whole of it.
type scanMorsel struct {
	file, rowGroup int
	// rows, unless empty, is the only part of the row group to read.
	rows skip.Range
	// deleted is loaded once for all the row groups of a file. A whole file loads its own.
	deleted *roaring64.Bitmap
}

// split divides files into morsels.
func (s *scan) split(ctx context.Context, files []int32) ([]scanMorsel, error) {
	few := len(files) <= filesPerThread*s.run.pool.threads
	rowGroups, deleted := make([][]int, len(files)), make([]*roaring64.Bitmap, len(files))
	var opened []int
	small := int64(smallFileBytes)
	if s.remote {
		small = parquet.SmallRemoteBytes
	}
	for i, file := range files {
		f := s.table.File(int(file))
		if !s.countsOnly(f.Rows) {
			s.countRead(0, f.Size)
		}
		if !s.countsOnly(f.Rows) && (few && f.Size > small || f.Size > splitFileBytes) {
			opened = append(opened, i)
		} else {
			rowGroups[i] = []int{wholeFile}
		}
	}
	err := s.run.eachFile(ctx, s.remote, len(opened), func(ctx context.Context, unit int) (err error) {
		i := opened[unit]
		rowGroups[i], deleted[i], err = s.prepareFile(ctx, int(files[i]))
		return err
	})
	var morsels []scanMorsel
	for i, groups := range rowGroups {
		for _, group := range groups {
			morsels = append(morsels, scanMorsel{file: int(files[i]), rowGroup: group, deleted: deleted[i]})
		}
	}
	if err != nil {
		return nil, err
	}
	return s.divide(ctx, morsels)
}

// prepareFile returns the row groups to read of a file, and its deleted rows.
func (s *scan) prepareFile(ctx context.Context, number int) (groups []int, deleted *roaring64.Bitmap, err error) {
	f := s.table.File(number)
	var deletionsErr error
	loadDeletions := func() error {
		defer sqlerr.Recover(&deletionsErr)
		deleted, deletionsErr = s.table.Deletions(s.reading(ctx, number), number)
		return nil
	}
	chooseGroups := func() error {
		file, err := s.openFile(s.reading(ctx, number), number)
		if err == nil {
			groups = s.chooseRowGroups(file, f.Deleted)
		}
		return err
	}
	if s.remote && f.Deleted > 0 {
		err = alongside(true, loadDeletions, chooseGroups)
	} else if err = chooseGroups(); len(groups) > 0 {
		err = loadDeletions()
	}
	if err != nil || len(groups) == 0 {
		return nil, nil, err
	}
	return groups, deleted, s.inTable(deletionsErr)
}

// divide cuts up row groups that would leave some workers waiting for others.
func (s *scan) divide(ctx context.Context, morsels []scanMorsel) ([]scanMorsel, error) {
	threads := s.run.pool.threads
	few, first := len(morsels) < morselsPerThread*threads, max(0, len(morsels)-threads-1)
	switch {
	case s.copies() && few:
		first = 0
	case s.copies() || s.limit != allRows || !s.run.balanced || threads == 1:
		return morsels, nil
	}
	parts, columns := slices.Clone(morsels[:first]), colcache.NewColumns(s.stored)
	for i, m := range morsels[first:] {
		if m.rowGroup == wholeFile {
			parts = append(parts, m)
			continue
		}
		file, err := s.openFile(s.reading(ctx, m.file), m.file)
		if err != nil {
			return nil, err
		}
		rows, n := file.RowGroupRows(m.rowGroup), int64(1)
		switch {
		case s.copies():
			n = min(rows/minCopiedRows, int64(threads))
		case s.run.columns.Holds(keyOf(s.table.ID(), s.table.File(m.file)), m.rowGroup, columns):
			n = min(rows/minCachedRows, int64(morselsPerThread*threads))
		case few && first+i >= len(morsels)/threads*threads:
			n = min(rows/minDecodedRows, int64(threads))
		}
		// Whole batches keep bitmaps aligned.
		step := (rows/max(n, 1)/defaultBatchRows + 1) * defaultBatchRows
		for from := int64(0); from < rows; from += step {
			m.rows = skip.Range{Start: from, End: min(from+step, rows)}
			parts = append(parts, m)
		}
	}
	return parts, nil
}

// isSteady reports whether no expression under n is volatile. Seeded random numbers start afresh
// in each morsel, so the morsels of other plans must not depend on what is cached.
func isSteady(n plan.Node) bool {
	steady := true
	plan.WalkAll(n, func(n plan.Node) { steady = steady && !hasVolatile(n) })
	return steady
}
