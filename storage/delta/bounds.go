package delta

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

// Bounds describes a column, or a field inside structs, with a row for each file. It serves partition
// columns too, and is nil if there is no such column of that type or the type is nested.
func (s *Snapshot) Bounds(column skip.Column) *skip.Bounds {
	fields := findField(s.fields, column.Path)
	if fields == nil {
		return nil
	}
	leaf := fields[len(fields)-1]
	t := leaf.Type
	if len(t.Fields) > 0 || t.Kind == types.KindNull || !t.Unbounded().Equal(column.Type.Unbounded()) {
		return nil
	}
	t = t.Unbounded()
	path := s.physicalPath(fields)
	key := "bounds " + types.Quote(path...) + t.String()
	if s.IsPartitionColumn(fields[0].Name) {
		values, err := s.PartitionValues(fields[0].Name)
		if err != nil {
			return nil // reading the column reports it
		}
		return memoize(&s.files.memo, "partition "+key, func() *skip.Bounds { return partitionBounds(values, s.files.recordCounts()) })
	}
	return memoize(&s.files.memo, key, func() *skip.Bounds {
		of := func(seg *segment) *skip.Bounds {
			return memoize(&seg.memo, key, func() *skip.Bounds { return seg.parseBounds(path, t, s.mayHoldFloats(leaf)) })
		}
		return &skip.Bounds{
			Min:   s.files.collect(t, func(seg *segment) *vector.Vector { return of(seg).Min }),
			Max:   s.files.collect(t, func(seg *segment) *vector.Vector { return of(seg).Max }),
			Nulls: s.files.collectCounts(func(seg *segment) []int64 { return of(seg).Nulls }),
			Rows:  s.files.recordCounts(),
		}
	})
}

// findField returns the fields along a path through structs, or nil.
func findField(fields []types.Field, path []string) (found []types.Field) {
	for depth, name := range path {
		i := types.FieldIndex(fields, name)
		if i < 0 || depth > 0 && found[depth-1].Type.Kind != types.KindStruct {
			return nil
		}
		found, fields = append(found, fields[i]), fields[i].Type.Fields
	}
	return found
}

func partitionBounds(values *vector.Vector, rows []int64) *skip.Bounds {
	nulls := make([]int64, len(rows))
	for i := range nulls {
		if values.IsNull(i) {
			nulls[i] = rows[i]
		}
	}
	return &skip.Bounds{Min: values, Max: values, Nulls: nulls, Rows: rows}
}

func (seg *segment) stats(row int) []byte {
	if stats := seg.actions.Children[statsField]; !stats.IsNull(row) {
		return stats.Bytes(row)
	}
	return nil
}

func (seg *segment) recordCounts() []int64 {
	seg.countsOnce.Do(func() {
		seg.counts = make([]int64, seg.actions.Len)
		for row := range seg.counts {
			// A count that contradicts the deletion vector must not answer a query: reading the file reports it.
			if seg.counts[row] = seg.loggedCount(row); seg.counts[row] < seg.deleted(row) {
				seg.counts[row] = skip.Unknown
			}
		}
	})
	return seg.counts
}

func (seg *segment) loggedCount(row int) int64 {
	return parseCount(jsonscan.Find(seg.stats(row), "numRecords"))
}

func parseCount(value []byte) int64 {
	if len(value) > 0 {
		if n, err := strconv.ParseInt(vector.AsString(value), 10, 64); err == nil && n >= 0 {
			return n
		}
	}
	return skip.Unknown
}

// parseBounds reads one column of each file's statistics. Whatever is malformed counts as unknown.
func (seg *segment) parseBounds(path []string, t *types.Type, mayHoldFloats bool) *skip.Bounds {
	n := seg.actions.Len
	lows, highs, nulls := vector.NewBuilder(nil, t, n), vector.NewBuilder(nil, t, n), make([]int64, n)
	var text []byte
	for row := range n {
		var low, high, count []byte
		for it := jsonscan.Object(seg.stats(row)); it.Next(); {
			switch string(it.Key) {
			case "minValues":
				low = jsonscan.Find(it.Value, path...)
			case "maxValues":
				high = jsonscan.Find(it.Value, path...)
			case "nullCount":
				count = jsonscan.Find(it.Value, path...)
			}
		}
		// Once rows are deleted, a count of NULLs says something only if it is none or all.
		if nulls[row] = parseCount(count); nulls[row] > 0 && seg.deleted(row) > 0 && nulls[row] != seg.recordCounts()[row] {
			nulls[row] = skip.Unknown
		}
		if text = jsonscan.AppendText(text[:0], low); jsonscan.IsNull(low) || !appendBound(lows, t, text, false, mayHoldFloats) {
			lows.AppendNull()
		}
		if text = jsonscan.AppendText(text[:0], high); jsonscan.IsNull(high) || !appendBound(highs, t, text, true, mayHoldFloats) {
			highs.AppendNull()
		}
	}
	return &skip.Bounds{Min: lows.Vector(), Max: highs.Vector(), Nulls: nulls}
}

// appendBound widens a logged bound by what its writer may have cut off. It reports false, having
// appended nothing, if the bound cannot be trusted.
func appendBound(b *vector.Builder, t *types.Type, text []byte, upper, mayHoldFloats bool) bool {
	s := vector.AsString(text)
	switch t.Kind {
	case types.KindBinary:
		return false
	case types.KindDouble:
		if mayHoldFloats {
			x, ok := widenedFloatBound(s, upper)
			return pushIf(b, x, ok)
		}
	case types.KindString:
		// Some writers cut a maximum to a bare prefix, or end it in U+FFFD, which is not the last character.
		if prefix := bytes.TrimRight(text, "\uFFFD"); upper && (len(text) >= stringPrefixUnits || len(prefix) < len(text)) {
			b.Data = append(append(b.Data, prefix...), 0xff)
			b.EndRow()
			return true
		}
	case types.KindTimestamp, types.KindTimestampNTZ:
		micros, ok := parseTimestamp(t, s)
		// Until 1972 some zones had offsets with seconds, which Spark leaves out.
		if !ok || micros > math.MaxInt64-1000 || t.Kind == types.KindTimestamp && s < "1973" && !strings.HasSuffix(s, "Z") {
			return false
		}
		b.AppendInt(micros + 1000*int64(vector.Bit(upper)))
		return true
	case types.KindDecimal:
		x, err := decimal.Parse(s, t.Precision, t.Scale)
		if err != nil {
			return false
		}
		// Some writers pass decimals through a double, which is exact to 15 digits only.
		if !decimal.Fits(x, 15) {
			slack := decimal.Pow10(decimal.Digits(x) - 15)
			if !upper {
				slack = slack.Negate()
			}
			if x = x.Add(slack); !decimal.Fits(x, t.Precision) {
				return false
			}
		}
		b.AppendDecimal(x)
		return true
	}
	return appendParsed(b, t, s)
}
