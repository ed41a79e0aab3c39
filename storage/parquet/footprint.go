package parquet

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// usualPageBytes is the size at which most writers end a page or a dictionary.
const usualPageBytes = 1 << 20

// Footprint estimates from the footer the memory that reading a row group takes.
type Footprint struct {
	// Buffers is for one page of each column, and Decoded for all their values.
	Buffers, Decoded int64
}

// Footprint returns that of reading fields from a row group.
func (f *File) Footprint(group int, fields []types.Field) (total Footprint) {
	f.eachLeaf(fields, func(l *leaf) {
		// A footer's numbers are only claims.
		const most = 1 << 40
		chunk := &f.footer.RowGroups[group].Chunks[l.index]
		raw := min(max(chunk.RawSize, 0), most)
		total.Buffers += 2 * min(raw, usualPageBytes)
		total.Decoded += 8*min(max(chunk.Values, 0), most) + raw*int64(vector.Bit(l.width == 0))
	})
	return total
}

// Size is the bytes that the reader's pages and dictionaries take now.
func (r *RowGroupReader) Size() (size int) {
	for i := range r.columns {
		for _, c := range r.columns[i].chunks {
			if size += c.pages.buffer.Size() + c.body.Size(); c.values == nil {
				continue
			}
			if size += c.values.fixedBuffer.Size() + c.values.rewritten[0].Size() + c.values.rewritten[1].Size(); c.values.strings != nil {
				size += c.values.strings.Size()
			}
		}
	}
	return size
}

// DecodedSize estimates the bytes that a top-level column of a row group takes in memory.
func (f *File) DecodedSize(group int, column string) int64 {
	size := 8 * f.RowGroupRows(group)
	if l, _ := f.find([]string{column}); l != nil && l.width == 0 {
		size += max(f.footer.RowGroups[group].Chunks[l.index].RawSize, 0)
	}
	return size
}
