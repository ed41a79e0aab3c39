package codec

import (
	"encoding/binary"
	"math"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

func binaryEncoder(t *types.Type) encoder {
	if t.IsOID() {
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendInt32(dst, int32(at[int64](v, i))) }
	}
	switch t.Kind {
	case types.KindBoolean:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			if at[bool](v, i) {
				return append(dst, 1)
			}
			return append(dst, 0)
		}
	case types.KindTinyInt:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return binary.BigEndian.AppendUint16(dst, uint16(at[int8](v, i)))
		}
	case types.KindSmallInt:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return binary.BigEndian.AppendUint16(dst, uint16(at[int16](v, i)))
		}
	case types.KindInt, types.KindFloat:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendInt32(dst, at[int32](v, i)) }
	case types.KindBigInt, types.KindDouble:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendInt64(dst, at[int64](v, i)) }
	case types.KindDecimal:
		scale := t.Scale
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendNumeric(dst, v.Decimal(i), scale) }
	case types.KindBinary:
		return func(dst []byte, v *vector.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	// What is too early for the formats of dates and timestamps becomes their least value, -infinity.
	case types.KindDate:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return appendInt32(dst, max(at[int32](v, i), math.MinInt32+epochDays)-epochDays)
		}
	case types.KindTimestamp, types.KindTimestampNTZ:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return appendInt64(dst, max(at[int64](v, i), math.MinInt64+epochMicros)-epochMicros)
		}
	case types.KindYearMonth, types.KindDayTime, types.KindCalendarInterval:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			x := intervalAt(v, i)
			return appendInt32(appendInt32(appendInt64(dst, x.Micros), x.Days), x.Months)
		}
	}
	if postgres.IsArray(t) {
		return arrayBinaryEncoder(OID(t.Elem()), binaryEncoder(t.Elem()))
	}
	// Strings and json are the same in both formats, and need no zone.
	return textEncoder(t, nil)
}

func appendInt32(dst []byte, n int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

func appendInt64(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

// arrayBinaryEncoder writes the count of dimensions, a flag for NULLs and the elements' oid; then,
// unless the array is empty, its length, its first subscript and the elements.
func arrayBinaryEncoder(oid uint32, element encoder) encoder {
	return func(dst []byte, v *vector.Vector, i int) []byte {
		children, from, to := v.Span(i)
		dst = appendInt32(appendInt32(dst, int32(min(to-from, 1))), 0)
		hasNulls := len(dst) - 1
		dst = binary.BigEndian.AppendUint32(dst, oid)
		if from < to {
			dst = appendInt32(appendInt32(dst, int32(to-from)), 1)
		}
		for j := from; j < to; j++ {
			if !children[0].Valid.Has(j) {
				dst[hasNulls] = 1
			}
			dst = appendSized(dst, element, children[0], j)
		}
		return dst
	}
}
