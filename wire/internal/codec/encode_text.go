package codec

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

func textEncoder(t *types.Type, zone *time.Location) encoder {
	if labelled := labelledText(t); labelled != nil {
		return labelled
	}
	switch t.Kind {
	case types.KindBoolean:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			if at[bool](v, i) {
				return append(dst, 't')
			}
			return append(dst, 'f')
		}
	case types.KindTinyInt:
		return integerText[int8]
	case types.KindSmallInt:
		return integerText[int16]
	case types.KindInt:
		return integerText[int32]
	case types.KindBigInt:
		return integerText[int64]
	case types.KindFloat:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return appendFloat(dst, float64(at[float32](v, i)), 32, 1e6)
		}
	case types.KindDouble:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendFloat(dst, at[float64](v, i), 64, 1e15) }
	case types.KindDecimal:
		scale := t.Scale
		return func(dst []byte, v *vector.Vector, i int) []byte { return decimal.Append(dst, v.Decimal(i), scale) }
	case types.KindNull, types.KindString:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendValidUTF8(dst, v.Bytes(i)) }
	case types.KindBinary:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
		}
	case types.KindDate:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendEra(appendDate(dst, at[int32](v, i))) }
	case types.KindTimestamp:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendInstant(dst, at[int64](v, i), zone) }
	case types.KindTimestampNTZ:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return appendEra(appendTimestamp(dst, at[int64](v, i), 0, true))
		}
	case types.KindYearMonth, types.KindDayTime, types.KindCalendarInterval:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendInterval(dst, intervalAt(v, i)) }
	}
	if postgres.IsArray(t) {
		return arrayTextEncoder(textEncoder(t.Elem(), zone))
	}
	return jsonEncoder(t)
}

// labelledText returns nil unless t is one of PostgreSQL's types that is not written as its kind is.
func labelledText(t *types.Type) encoder {
	switch {
	case t.Names != nil:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return append(dst, t.Names.NameOf(t.Label, v.Int(i))...)
		}
	case t.IsVector():
		return func(dst []byte, v *vector.Vector, i int) []byte { return function.AppendVector(dst, v, i) }
	}
	return nil
}

func integerText[T int8 | int16 | int32 | int64](dst []byte, v *vector.Vector, i int) []byte {
	return strconv.AppendInt(dst, int64(at[T](v, i)), 10)
}

// appendFloat writes the shortest digits that read back as f, with an exponent from large on.
func appendFloat(dst []byte, f float64, bits int, large float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= large || size != 0 && size < 1e-4:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// appendValidUTF8 puts U+FFFD for each byte that is not UTF-8, on which drivers would fail the
// whole result. NUL stays: values carry their length, and drivers read it back.
func appendValidUTF8(dst, s []byte) []byte {
	if utf8.Valid(s) {
		return append(dst, s...)
	}
	for _, r := range vector.AsString(s) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func arrayTextEncoder(element encoder) encoder {
	var scratch []byte
	return func(dst []byte, v *vector.Vector, i int) []byte {
		children, from, to := v.Span(i)
		dst = append(dst, '{')
		for j := from; j < to; j++ {
			if j > from {
				dst = append(dst, ',')
			}
			if children[0].Valid.Has(j) {
				scratch = element(scratch[:0], children[0], j)
				dst = appendArrayElement(dst, scratch)
			} else {
				dst = append(dst, "NULL"...)
			}
		}
		return append(dst, '}')
	}
}

func appendArrayElement(dst, text []byte) []byte {
	if len(text) > 0 && !bytes.ContainsAny(text, "{},\"\\ \t\n\r\v\f") && !bytes.EqualFold(text, []byte("NULL")) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
