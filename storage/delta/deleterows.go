package delta

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/dv"
	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/vector"
)

// A file of deletion vectors is finished at about this size.
const vectorFileBytes = 2 << 20

// vectorsAtOnce is how many old vectors are read together, for an object store's sake.
const vectorsAtOnce = 32

// WritesDeletionVectors reports whether the table wants deleted rows marked instead of files rewritten.
func (s *Snapshot) WritesDeletionVectors() bool { return s.uses("deletionVectors") }

// DeleteRows stages deletion vectors for rows given by file number and row index, merged with those
// that the files have. A file with no row left is removed. It also returns the files of vectors that
// it wrote, even with an error, for Discard if they are never committed.
func (l *Logs) DeleteRows(ctx context.Context, s *Snapshot, rows map[int]*roaring64.Bitmap) (*Snapshot, []AddFile, error) {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(rows)), func(file int) bool { return rows[file] == nil || rows[file].IsEmpty() })
	next, err := s.Remove(files)
	if err != nil {
		return nil, nil, err
	}
	next.store = l.store // a new table has had none, and must now read these vectors
	m := vectorWriter{store: l.store, table: s, marked: vector.NewBuilder(nil, addType, len(files))}
	for some := range slices.Chunk(files, vectorsAtOnce) {
		if err := m.markAll(ctx, some, rows); err != nil {
			return nil, m.written, err
		}
	}
	if err := m.flush(ctx); err != nil {
		return nil, m.written, err
	}
	return next.add(m.marked.Vector()), m.written, nil
}

// vectorWriter writes deletion vectors, and the add actions that carry them.
type vectorWriter struct {
	store   object.Store
	table   *Snapshot
	marked  *vector.Builder
	open    *dv.File
	written []AddFile
}

func (m *vectorWriter) markAll(ctx context.Context, files []int, rows map[int]*roaring64.Bitmap) error {
	gone := make([]*roaring64.Bitmap, len(files))
	err := object.Each(ctx, m.table.location, len(files), func(ctx context.Context, i int) (err error) {
		seg, row := m.table.files.at(files[i])
		gone[i], err = seg.readVector(ctx, m.store, row)
		return err
	})
	for i := 0; err == nil && i < len(files); i++ {
		err = m.mark(ctx, files[i], gone[i], rows[files[i]])
	}
	return err
}

// mark adds rows to those of a file that are gone already.
func (m *vectorWriter) mark(ctx context.Context, file int, gone, rows *roaring64.Bitmap) error {
	seg, row := m.table.files.at(file)
	total, err := seg.physicalRows(ctx, m.store, row)
	if err != nil {
		return err
	}
	switch gone.Or(rows); {
	case gone.Maximum() >= uint64(total):
		return sqlerr.Internal("The file %s has no row at index %d.", seg.path(row), gone.Maximum())
	case gone.GetCardinality() == uint64(total):
		return nil
	case !m.table.WritesDeletionVectors():
		return sqlerr.Internal("The table at %s does not enable deletion vectors.", m.table.location)
	}
	gone.RunOptimize()
	descriptor, err := m.add(ctx, gone)
	if err == nil {
		copyAction(m.marked, seg, row, map[int][]byte{
			dataChangeField: []byte("true"),
			statsField:      jsonscan.AppendQuoted(nil, restate(seg.stats(row), total, true)),
			vectorField:     descriptor,
		})
	}
	return err
}

// add puts a vector in the open file, and returns the JSON that describes it.
func (m *vectorWriter) add(ctx context.Context, rows *roaring64.Bitmap) (descriptor []byte, err error) {
	if m.open == nil {
		m.open = dv.NewFile()
	}
	offset, size := m.open.Add(rows)
	descriptor = fmt.Appendf(nil, `{"storageType":"u","pathOrInlineDv":%q,"offset":%d,"sizeInBytes":%d,"cardinality":%d}`,
		m.open.Reference(), offset, size, rows.GetCardinality())
	if offset+size >= vectorFileBytes {
		err = m.flush(ctx)
	}
	return descriptor, err
}

func (m *vectorWriter) flush(ctx context.Context) error {
	file := m.open
	if file == nil {
		return nil
	}
	m.open, m.written = nil, append(m.written, AddFile{Path: file.Name()})
	if err := m.store.Put(ctx, m.table.location+"/"+file.Name(), file.Bytes()); err != nil {
		return fmt.Errorf("writing the deletion vectors %s: %w", file.Name(), err)
	}
	return nil
}

// physicalRows counts a file's rows, deleted ones too, from its footer if the log does not say.
func (seg *segment) physicalRows(ctx context.Context, store object.Store, row int) (int64, error) {
	if n := seg.loggedCount(row); n != skip.Unknown {
		return n, nil
	}
	path := resolvePath(seg.location, seg.path(row))
	if err := checkBorrowed(ctx, seg.location, path); err != nil {
		return 0, err
	}
	file, err := parquet.Open(ctx, store, path, seg.int(sizeField, row))
	if err != nil {
		return 0, err
	}
	return file.NumRows(), nil
}

// restate returns statistics with a row count and, if wide, the mark that rows at the bounds may be gone.
func restate(stats []byte, rows int64, wide bool) string {
	head := strconv.AppendInt([]byte(`{"numRecords":`), rows, 10)
	if wide {
		head = append(head, `,"tightBounds":false`...)
	}
	out, it := head, jsonscan.Object(stats)
	for it.Next() {
		if name := string(it.Key); name != "numRecords" && (!wide || name != "tightBounds") {
			out = append(appendMemberName(out, name), it.Value...)
		}
	}
	if it.Err() != nil {
		out = head
	}
	return string(out) + "}"
}
