package delta

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	changeDir      = "_change_data/"
	changeCopyRows = 2048
)

// WritesChangeFeed reports whether statements that change rows inside files must write change files.
func (s *Snapshot) WritesChangeFeed() bool { return s.uses("changeDataFeed") }

// completeFeed returns the change files to commit. One of them makes readers ignore the commit's adds
// and removes, so w gets the changes of the statements that wrote none.
func (s *Snapshot) completeFeed(ctx context.Context, w *Writer) ([]AddFile, error) {
	st := s.staged
	// Where a table starts anew, its adds and removes say all, and earlier change files may not fit it.
	if !s.WritesChangeFeed() || st.replaced || len(st.changes) == 0 && !st.rearranged {
		return nil, nil
	}
	for _, change := range s.unexplained() {
		c := changeCopier{table: s, store: w.logs.store, out: w}
		if err := c.copy(ctx, change); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return slices.Concat(st.changes, w.Files()), nil
}

// changeCopier writes rows of data files into change files.
type changeCopier struct {
	table *Snapshot
	store object.Store
	out   *Writer
	arena vector.Arena
}

func (c *changeCopier) copy(ctx context.Context, change span) error {
	removed, added := change.before.minus(change.after), change.after.minus(change.before)
	if err := c.copyMissing(ctx, removed, added, deleted); err != nil {
		return err
	}
	return c.copyMissing(ctx, added, removed, inserted)
}

// copyMissing copies the live rows of files that are not live in others, which may have the same
// data files with other deletion vectors.
func (c *changeCopier) copyMissing(ctx context.Context, files, others *fileSet, changeType string) error {
	view := c.table.withFiles(files)
	for file := range files.count {
		seg, row := files.at(file)
		total, err := seg.physicalRows(ctx, c.store, row)
		if err != nil {
			return err
		}
		gone, err := seg.readVector(ctx, c.store, row)
		if err != nil {
			return err
		}
		rows := roaring64.Flip(gone, 0, uint64(total))
		for _, p := range others.parts {
			if other := p.find(fileKey{seg.pathKey(row), anyVector}); other >= 0 {
				if gone, err = p.readVector(ctx, c.store, other); err != nil {
					return err
				}
				rows.And(gone)
			}
		}
		if err := c.copyRows(ctx, view, file, rows, changeType); err != nil {
			return err
		}
	}
	return nil
}

func (c *changeCopier) copyRows(ctx context.Context, view *Snapshot, file int, rows *roaring64.Bitmap, changeType string) error {
	if rows.IsEmpty() {
		return nil
	}
	if err := view.File(file).CheckAccess(ctx); err != nil {
		return err
	}
	f, err := parquet.Open(ctx, c.store, view.File(file).Path, view.File(file).Size)
	if err != nil {
		return err
	}
	// constants has a value for each column that is not read, and last for _change_type.
	constants := make([]*vector.Vector, len(view.fields))
	var stored []types.Field
	for i, column := range view.fields {
		if !view.IsPartitionColumn(column.Name) {
			stored = append(stored, view.StoredField(field(column.Name, column.Type.Unbounded())))
			continue
		}
		values, err := view.PartitionValues(column.Name)
		if err != nil {
			return err
		}
		constants[i] = values.Repeat(file, 1)
	}
	constants = append(constants, vector.OfStrings(types.String, changeType))
	for group := 0; err == nil && group < f.NumRowGroups(); group++ {
		err = c.copyGroup(ctx, f, group, stored, constants, rows)
	}
	return err
}

func (c *changeCopier) copyGroup(ctx context.Context, f *parquet.File, group int, stored []types.Field, constants []*vector.Vector, rows *roaring64.Bitmap) error {
	reader, err := f.ReadRowGroup(ctx, group, stored)
	if err != nil {
		return err
	}
	defer reader.Close()
	end := f.RowGroupStart(group) + f.RowGroupRows(group)
	for first := f.RowGroupStart(group); first < end; first += changeCopyRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.arena.Reset()
		n := int(min(end-first, changeCopyRows))
		wanted := slices.DeleteFunc(vector.Sequence(nil, 0, n), func(row int32) bool { return !rows.Contains(uint64(first) + uint64(row)) })
		if len(wanted) == 0 {
			for column := range stored {
				reader.Skip(column, n)
			}
			continue
		}
		b, column := &vector.Batch{Len: len(wanted), Cols: make([]*vector.Vector, len(constants))}, 0
		for i, constant := range constants {
			if constant != nil {
				b.Cols[i] = constant.Repeat(0, b.Len)
				continue
			}
			if b.Cols[i], err = reader.Read(&c.arena, column, n, wanted); err != nil {
				return err
			}
			column++
		}
		if err := c.out.Write(b); err != nil {
			return err
		}
	}
	return nil
}
