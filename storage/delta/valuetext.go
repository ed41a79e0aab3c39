package delta

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

// appendParsed appends a value that is in the log's text form, or reports false.
func appendParsed(b *vector.Builder, t *types.Type, text string) bool {
	switch t.Kind {
	case types.KindString, types.KindBinary:
		b.AppendString(text)
		return true
	case types.KindBoolean:
		x := strings.EqualFold(text, "true")
		return pushIf(b, x, x || strings.EqualFold(text, "false"))
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		x, err := strconv.ParseInt(text, 10, 8*vector.LayoutOf(t).Width())
		if err == nil {
			b.AppendInt(x)
		}
		return err == nil
	case types.KindFloat:
		x, err := strconv.ParseFloat(text, 32)
		return pushIf(b, float32(x), err == nil)
	case types.KindDouble:
		x, err := strconv.ParseFloat(text, 64)
		return pushIf(b, x, err == nil)
	case types.KindDecimal:
		x, err := decimal.Parse(text, t.Precision, t.Scale)
		if err == nil {
			b.AppendDecimal(x)
		}
		return err == nil
	case types.KindDate:
		days, ok := datetime.ParseDate(text)
		return pushIf(b, days, ok)
	case types.KindTimestamp, types.KindTimestampNTZ:
		micros, ok := parseTimestamp(t, text)
		return pushIf(b, micros, ok)
	}
	return false
}

func pushIf[T vector.Fixed](b *vector.Builder, x T, ok bool) bool {
	if ok {
		vector.Push(b, x)
	}
	return ok
}

// appendValue appends the text of a value whose form is the same in partition values and statistics.
func appendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch t := v.Type; t.Kind {
	case types.KindString, types.KindBinary:
		return append(dst, v.Bytes(row)...)
	case types.KindBoolean:
		return strconv.AppendBool(dst, vector.At[bool](v, row))
	case types.KindFloat, types.KindDouble:
		return appendFloat(dst, v.Float(row), 8*vector.LayoutOf(t).Width())
	case types.KindDecimal:
		return decimal.Append(dst, v.Decimal(row), t.Scale)
	case types.KindDate:
		return datetime.AppendDate(dst, vector.At[int32](v, row))
	}
	return strconv.AppendInt(dst, v.Int(row), 10)
}

func appendFloat(dst []byte, x float64, bits int) []byte {
	switch {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case x == math.Trunc(x) && math.Abs(x) < 1e7:
		return strconv.AppendFloat(dst, x, 'f', 1, bits)
	}
	return strconv.AppendFloat(dst, x, 'G', -1, bits)
}

// appendTimestamp appends a date, the separator and a time, cut down to that many fractional digits.
func appendTimestamp(dst []byte, micros int64, separator byte, digits int) []byte {
	t := time.UnixMicro(micros).UTC()
	year, month, day := t.Date()
	dst = append(datetime.AppendDate(dst, datetime.Days(year, int(month), day)), separator)
	return t.AppendFormat(dst, "15:04:05.000000"[:len("15:04:05.")+digits])
}

func parseTimestamp(t *types.Type, text string) (micros int64, ok bool) {
	if t.Kind == types.KindTimestampNTZ {
		return datetime.ParseTimestampNTZ(text)
	}
	return datetime.ParseTimestamp(text, time.UTC)
}
