package parquet

import (
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet/internal/codec"
	"github.com/deltasql/deltasql/storage/parquet/internal/meta"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
)

const (
	// SmallRemoteBytes is the size up to which a file in an object store is fetched whole with its footer.
	SmallRemoteBytes = 1 << 20
	// remoteReadAhead is readAhead where each read may be a request.
	remoteReadAhead = 1<<20 - codec.Padding
)

// tailBytes is how much of the end of a file is read in the hope of its whole footer.
func (f *File) tailBytes(size int64) int64 {
	switch {
	case !f.remote:
		return min(size, footerGuess)
	case size <= SmallRemoteBytes:
		return size
	}
	return min(max(size/256, 128<<10), SmallRemoteBytes)
}

// Spans returns the bytes that hold the first rows of fields in a row group: all of them, or with room to spare.
func (f *File) Spans(group int, fields []types.Field, rows int64) (spans []object.Span) {
	all := f.RowGroupRows(group)
	f.eachLeaf(fields, func(l *leaf) {
		chunk := &f.footer.RowGroups[group].Chunks[l.index]
		start := chunk.Start()
		if chunk.External || start < 0 || start >= f.dataEnd || chunk.Size <= 0 {
			return
		}
		size := min(chunk.Size, f.dataEnd)
		if rows < all {
			size = min(size, int64(float64(size)*float64(rows)/float64(all))+3*usualPageBytes)
		}
		// The last page's header is read with bytes to spare.
		spans = append(spans, object.Span{Start: start, End: min(start+size+headerGuess, f.dataEnd)})
	})
	return spans
}

// IndexSpans returns the bytes that PageBounds reads.
func (f *File) IndexSpans(group int, column skip.Column) (spans []object.Span) {
	l, _ := f.find(column.Path)
	if l == nil {
		return nil
	}
	chunk := &f.footer.RowGroups[group].Chunks[l.index]
	for _, e := range []meta.Extent{chunk.OffsetIndex, chunk.ColumnIndex} {
		if !f.holds(e) {
			return nil
		}
		spans = append(spans, object.Span{Start: e.Offset, End: e.Offset + int64(e.Size)})
	}
	return spans
}
