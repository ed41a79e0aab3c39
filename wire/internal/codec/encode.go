package codec

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// encoder appends row i of a flat vector, which is not NULL.
type encoder func(dst []byte, v *vector.Vector, i int) []byte

// RowEncoder writes DataRow messages. It picks each column's encoder once, and allocates nothing.
type RowEncoder struct {
	columns []encoder
}

// NewRowEncoder takes a format for each field. Instants are shown in zone.
func NewRowEncoder(fields []types.Field, formats []Format, zone *time.Location) *RowEncoder {
	e := &RowEncoder{columns: make([]encoder, len(fields))}
	for i, field := range fields {
		if formats[i] == Binary {
			e.columns[i] = binaryEncoder(field.Type)
		} else {
			e.columns[i] = textEncoder(field.Type, zone)
		}
	}
	return e
}

// Append appends a message for each row from up to to, but stops early once dst holds enough
// bytes. It returns the first row that it left.
func (e *RowEncoder) Append(dst []byte, batch *vector.Batch, from, to, enough int) ([]byte, int, error) {
	row, width := from, len(e.columns)
	for row < to {
		start := len(dst)
		dst = append(dst, 'D', 0, 0, 0, 0, byte(width>>8), byte(width))
		for c, encode := range e.columns {
			dst = appendSized(dst, encode, batch.Cols[c], row)
		}
		size := len(dst) - start - 1
		if size > math.MaxInt32 {
			return dst[:start], row, rowTooLarge(size)
		}
		binary.BigEndian.PutUint32(dst[start+1:], uint32(size))
		if row++; len(dst) >= enough {
			break
		}
	}
	return dst, row, nil
}

// CheckWidth refuses more columns than a message can describe.
func CheckWidth(fields []types.Field) error {
	if len(fields) > math.MaxInt16 {
		return sqlerr.New("54011", "TOO_MANY_COLUMNS", "The result has %d columns, and the protocol carries at most %d.",
			len(fields), math.MaxInt16)
	}
	return nil
}

func rowTooLarge(size int) error {
	return sqlerr.New(sqlerr.LimitExceeded, "ROW_TOO_LARGE", "A row of %d bytes is more than the protocol can carry.", size)
}

// appendSized appends a value of a vector of any shape, after its length, which is -1 for NULL.
func appendSized(dst []byte, encode encoder, v *vector.Vector, i int) []byte {
	dst = append(dst, 0xff, 0xff, 0xff, 0xff)
	if v, i = v.Resolve(i); v.Valid.Has(i) {
		start := len(dst)
		dst = encode(dst, v, i)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func at[T vector.Fixed](v *vector.Vector, i int) T { return vector.Reinterpret[T](v.Data)[i] }
