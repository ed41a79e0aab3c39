package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/dv"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/vector"
)

// The fields of vectorType.
const (
	storageTypeField = iota
	pathOrInlineField
	offsetField
	vectorSizeField
	cardinalityField
)

// Deletions returns the indexes of the rows to leave out of a file, or nil if there are none. It
// reads and verifies the deletion vector on every call, and the caller owns the result.
func (s *Snapshot) Deletions(ctx context.Context, file int) (*roaring64.Bitmap, error) {
	seg, row := s.files.at(file)
	if seg.deleted(row) == 0 {
		return nil, nil
	}
	return seg.readVector(ctx, s.store, row)
}

func isWholeDescriptor(vectors *vector.Vector, row int) bool {
	for i, part := range vectors.Children {
		if i != offsetField && part.IsNull(row) {
			return false
		}
	}
	return vectors.Children[cardinalityField].Int(row) >= 0
}

// descriptor returns the fields of vectorType, or nil if the row has no deletion vector.
func (seg *segment) descriptor(row int) []*vector.Vector {
	if vectors := seg.actions.Children[vectorField]; vectors.Valid.Has(row) {
		return vectors.Children
	}
	return nil
}

func (seg *segment) deleted(row int) int64 {
	if d := seg.descriptor(row); d != nil {
		return vector.At[int64](d[cardinalityField], row)
	}
	return 0
}

// vectorID is "" for a file without a deletion vector.
func (seg *segment) vectorID(row int) string {
	d := seg.descriptor(row)
	if d == nil {
		return ""
	}
	id := d[storageTypeField].Str(row) + d[pathOrInlineField].Str(row)
	if d[offsetField].IsNull(row) {
		return id
	}
	return id + "@" + strconv.FormatInt(d[offsetField].Int(row), 10)
}

// readVector returns an empty bitmap for a file without a deletion vector.
func (seg *segment) readVector(ctx context.Context, store object.Store, row int) (*roaring64.Bitmap, error) {
	if seg.descriptor(row) == nil {
		return roaring64.New(), nil
	}
	rows, where, err := seg.decodeVector(ctx, store, row)
	class := "DELTA_DELETION_VECTOR_UNREADABLE"
	switch count := seg.loggedCount(row); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("the file is missing, perhaps because VACUUM removed it")
	case err != nil:
	case rows.GetCardinality() != uint64(seg.deleted(row)):
		class = "DELTA_DELETION_VECTOR_CARDINALITY_MISMATCH"
		err = fmt.Errorf("it has %d rows where the log says %d", rows.GetCardinality(), seg.deleted(row))
	case count != skip.Unknown && !rows.IsEmpty() && rows.Maximum() >= uint64(count):
		err = fmt.Errorf("it deletes the row at index %d, and the file has %d rows", rows.Maximum(), count)
	default:
		return rows, nil
	}
	return nil, sqlerr.New(sqlerr.DamagedData, class, "The deletion vector in %s, for the file %s of the table at %s, cannot be read: %w.",
		where, seg.path(row), seg.location, err)
}

func (seg *segment) decodeVector(ctx context.Context, store object.Store, row int) (rows *roaring64.Bitmap, where string, err error) {
	const inLog = "the log"
	d := seg.descriptor(row)
	text, size := d[pathOrInlineField].Str(row), d[vectorSizeField].Int(row)
	switch kind := d[storageTypeField].Str(row); kind {
	case "i":
		rows, err = dv.ParseInline(text, size)
		return rows, inLog, err
	case "u":
		if where, err = dv.RelativePath(text); err != nil {
			return nil, inLog, err
		}
		where = seg.location + "/" + where
	case "p":
		where = resolvePath(seg.location, text)
	default:
		return nil, inLog, fmt.Errorf("its storage type %q is unknown", kind)
	}
	if err := checkBorrowed(ctx, seg.location, where); err != nil {
		return nil, where, err
	}
	var offset int64
	if !d[offsetField].IsNull(row) {
		offset = d[offsetField].Int(row)
	}
	rows, err = dv.Read(ctx, store, where, offset, size)
	return rows, where, err
}

// vectorPath is the file that holds a row's deletion vector, or "" if there is no such file.
func (seg *segment) vectorPath(row int) (string, error) {
	d := seg.descriptor(row)
	if d == nil {
		return "", nil
	}
	switch text := d[pathOrInlineField].Str(row); d[storageTypeField].Str(row) {
	case "i":
		return "", nil
	case "p":
		return resolvePath(seg.location, text), nil
	case "u":
		if relative, err := dv.RelativePath(text); err == nil {
			return seg.location + "/" + relative, nil
		}
	}
	return "", sqlerr.New(sqlerr.DamagedData, "DELTA_DELETION_VECTOR_UNREADABLE",
		"The log of the table at %s does not say where the deletion vector of the file %s lies.", seg.location, seg.path(row))
}
