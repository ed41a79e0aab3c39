package codec

import (
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// CellEncoder spells rows for a person to read, as JSON arrays of strings and nulls. Numbers are
// strings too, since JavaScript would round them. Values are as in the text format, except that
// booleans are written out and all arrays are JSON.
type CellEncoder struct {
	// Cut says that some value was too long, and ends in an ellipsis.
	Cut bool

	columns  []encoder
	maxBytes int
	scratch  []byte
}

// NewCellEncoder returns an encoder that keeps maxBytes of each value. Instants are shown in zone.
func NewCellEncoder(fields []types.Field, zone *time.Location, maxBytes int) *CellEncoder {
	e := &CellEncoder{maxBytes: maxBytes}
	for _, field := range fields {
		if kind := field.Type.Kind; kind == types.KindBoolean || kind == types.KindArray {
			e.columns = append(e.columns, plainEncoder(field.Type))
		} else {
			e.columns = append(e.columns, textEncoder(field.Type, zone))
		}
	}
	return e
}

// Append appends one row.
func (e *CellEncoder) Append(dst []byte, batch *vector.Batch, row int) []byte {
	dst = append(dst, '[')
	for c, encode := range e.columns {
		if c > 0 {
			dst = append(dst, ',')
		}
		v, i := batch.Cols[c].Resolve(row)
		if !v.Valid.Has(i) {
			dst = append(dst, "null"...)
			continue
		}
		if e.scratch = encode(e.scratch[:0], v, i); len(e.scratch) > e.maxBytes {
			e.scratch, e.Cut = append(e.scratch[:e.maxBytes], "…"...), true
		}
		dst = appendJSONString(dst, vector.AsString(e.scratch))
	}
	return append(dst, ']')
}
