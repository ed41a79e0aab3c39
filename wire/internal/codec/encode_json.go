package codec

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/vector/variant"
)

// jsonEncoder writes maps and structs as objects, binary as base64, and what JSON has no type for
// as strings.
func jsonEncoder(t *types.Type) encoder {
	switch t.Kind {
	case types.KindArray:
		return jsonListEncoder('[', nil, jsonEncoder(t.Elem()), ']')
	case types.KindMap:
		return jsonListEncoder('{', quoted(plainEncoder(t.Key())), jsonEncoder(t.Elem()), '}')
	case types.KindStruct:
		return jsonStructEncoder(t.Fields)
	case types.KindVariant:
		return func(dst []byte, v *vector.Vector, i int) []byte { return variant.At(v, i).AppendJSON(dst, time.UTC) }
	case types.KindNull, types.KindString:
		return func(dst []byte, v *vector.Vector, i int) []byte { return appendJSONString(dst, v.Str(i)) }
	case types.KindBinary:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
		}
	case types.KindFloat, types.KindDouble:
		number := plainEncoder(t)
		word := quoted(number)
		return func(dst []byte, v *vector.Vector, i int) []byte {
			if f := v.Float(i); math.IsNaN(f) || math.IsInf(f, 0) {
				return word(dst, v, i)
			}
			return number(dst, v, i)
		}
	}
	if t.IsDatetime() || t.IsInterval() {
		return quoted(plainEncoder(t))
	}
	return plainEncoder(t)
}

// plainEncoder spells a value without quotes, as a map's key is. Instants are in UTC.
func plainEncoder(t *types.Type) encoder {
	switch t.Kind {
	case types.KindBoolean:
		return func(dst []byte, v *vector.Vector, i int) []byte { return strconv.AppendBool(dst, at[bool](v, i)) }
	case types.KindFloat, types.KindDouble:
		bits := 8 * int(postgres.Size(t))
		return func(dst []byte, v *vector.Vector, i int) []byte {
			start := len(dst)
			dst = appendFloat(dst, v.Float(i), bits, 1e16)
			if strings.Trim(vector.AsString(dst[start:]), "-0123456789") == "" {
				dst = append(dst, ".0"...)
			}
			return dst
		}
	case types.KindBinary:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return hex.AppendEncode(append(dst, "0x"...), v.Bytes(i))
		}
	case types.KindTimestamp, types.KindTimestampNTZ:
		return func(dst []byte, v *vector.Vector, i int) []byte {
			return appendEra(appendTimestamp(dst, at[int64](v, i), 0, false))
		}
	case types.KindArray:
		return jsonEncoder(t)
	}
	return textEncoder(t, nil)
}

func quoted(inner encoder) encoder {
	var scratch []byte
	return func(dst []byte, v *vector.Vector, i int) []byte {
		scratch = inner(scratch[:0], v, i)
		return appendJSONString(dst, vector.AsString(scratch))
	}
}

// jsonListEncoder serves arrays, for which key is nil, and maps.
func jsonListEncoder(opening byte, key, value encoder, closing byte) encoder {
	return func(dst []byte, v *vector.Vector, i int) []byte {
		children, from, to := v.Span(i)
		dst = append(dst, opening)
		for j := from; j < to; j++ {
			if j > from {
				dst = append(dst, ',')
			}
			if key != nil {
				dst = append(key(dst, children[0], j), ':')
			}
			dst = appendOrNull(dst, value, children[len(children)-1], j)
		}
		return append(dst, closing)
	}
}

func jsonStructEncoder(fields []types.Field) encoder {
	labels, values := make([][]byte, len(fields)), make([]encoder, len(fields))
	for f, field := range fields {
		if f > 0 {
			labels[f] = []byte{','}
		}
		labels[f] = append(appendJSONString(labels[f], field.Name), ':')
		values[f] = jsonEncoder(field.Type)
	}
	return func(dst []byte, v *vector.Vector, i int) []byte {
		dst = append(dst, '{')
		for f, value := range values {
			dst = appendOrNull(append(dst, labels[f]...), value, v.Children[f], i)
		}
		return append(dst, '}')
	}
}

func appendOrNull(dst []byte, encode encoder, v *vector.Vector, i int) []byte {
	if !v.Valid.Has(i) {
		return append(dst, "null"...)
	}
	return encode(dst, v, i)
}

func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		if r >= ' ' && r != '"' && r != '\\' {
			dst = utf8.AppendRune(dst, r)
		} else if short := strings.IndexByte("\"\\\n\r\t", byte(r)); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{byte(r)})
		}
	}
	return append(dst, '"')
}
