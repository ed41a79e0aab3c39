package delta

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

// PartitionValues returns a partition column as a flat vector with a row for each file. CHAR and
// VARCHAR come as STRING.
func (s *Snapshot) PartitionValues(column string) (*vector.Vector, error) {
	i := types.FieldIndex(s.fields, column)
	if i < 0 || !s.IsPartitionColumn(column) {
		return nil, sqlerr.Internal("%s is not a partition column of %s.", types.Quote(column), s.location)
	}
	name, t := s.physicalName(s.fields[i]), s.fields[i].Type.Unbounded()
	key := "partition values " + types.Quote(name) + t.String()
	of := func(seg *segment) partitionColumn {
		return memoize(&seg.memo, key, func() partitionColumn { return seg.parsePartitionColumn(name, t) })
	}
	for _, p := range s.files.parts {
		for _, row := range of(p.segment).malformed {
			if p.live.Has(row) {
				return nil, sqlerr.New(sqlerr.DamagedData, "DELTA_PARTITION_COLUMN_CAST_FAILED",
					"The log of the table at %s gives the file %s the value %q for the partition column %s, which is not a %s.",
					s.location, p.path(row), p.partitionText(row, name), types.Quote(s.fields[i].Name), t.SQL())
			}
		}
	}
	return memoize(&s.files.memo, key, func() *vector.Vector {
		return s.files.collect(t, func(seg *segment) *vector.Vector { return of(seg).values })
	}), nil
}

// partitionColumn has a row for each of a segment's. Dead rows may date from another schema, so
// malformed ones are only noted.
type partitionColumn struct {
	values    *vector.Vector
	malformed []int
}

func (seg *segment) parsePartitionColumn(name string, t *types.Type) (c partitionColumn) {
	b := vector.NewBuilder(nil, t, seg.actions.Len)
	for row := range seg.actions.Len {
		text := seg.partitionText(row, name)
		if text == "" || !appendParsed(b, t, text) {
			b.AppendNull()
			if text != "" && text != listing.NullPartition {
				c.malformed = append(c.malformed, row)
			}
		}
	}
	c.values = b.Vector()
	return c
}

// partitionText is "" for NULL.
func (seg *segment) partitionText(row int, name string) string {
	values := seg.actions.Children[partitionValuesField]
	if values.IsNull(row) {
		return ""
	}
	entries, from, to := values.Span(row)
	for i := from; i < to; i++ {
		if strings.EqualFold(entries[0].Str(i), name) && !entries[1].IsNull(i) {
			return entries[1].Str(i)
		}
	}
	return ""
}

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

// appendPartitionKey appends bytes that are equal only for values with one text form.
func appendPartitionKey(key []byte, v *vector.Vector, row int) []byte {
	key = vector.AppendKey(key, v, row)
	if v.Type.IsFloating() && !v.IsNull(row) {
		key = append(key, byte(vector.Bit(math.Signbit(v.Float(row)))))
	}
	return key
}

// formatPartitionValue returns the log's text form, in which NULL and the empty string are both "".
func formatPartitionValue(f types.Field, v *vector.Vector, row int) (string, error) {
	if v.IsNull(row) {
		return "", nil
	}
	text := appendValue(nil, v, row)
	switch f.Type.Kind {
	case types.KindTimestamp:
		text = append(appendTimestamp(nil, v.Int(row), 'T', 6), 'Z')
	case types.KindTimestampNTZ:
		text = appendTimestamp(nil, v.Int(row), ' ', 6)
	}
	if len(text) == 0 && f.NotNull {
		return "", NotNullViolated([]string{f.Name}).WithHint("Delta stores an empty partition value as NULL.")
	}
	if !utf8.Valid(text) {
		return "", sqlerr.New("22021", "DELTA_INVALID_PARTITION_VALUE",
			"A value of the partition column %s is not valid UTF-8, so the Delta log cannot hold it.", types.Quote(f.Name))
	}
	return string(text), nil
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
