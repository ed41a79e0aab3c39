package delta

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

const (
	defaultIndexedColumns = 32
	// String bounds are cut to this many UTF-16 units.
	stringPrefixUnits = 32

	// Not every reader can parse a year outside 1 to 9999, so such bounds are left out.
	firstDay, lastDay = -719162, 2932896
)

// statsColumns is the set of leaves that get statistics, by quoted physical path.
type statsColumns map[string]bool

func (s *Snapshot) chooseStatsColumns() statsColumns {
	limit, err := strconv.Atoi(s.metadata.Properties[indexedColumnsProperty])
	if err != nil {
		limit = defaultIndexedColumns
	}
	list, listed := s.metadata.Properties[statsColumnsProperty]
	wanted := parseColumnList(list)
	chosen := statsColumns{}
	var walk func(fields []types.Field, parent, physicalParent []string)
	walk = func(fields []types.Field, parent, physicalParent []string) {
		for _, f := range fields {
			path, physical := append(slices.Clip(parent), f.Name), append(slices.Clip(physicalParent), s.physicalName(f))
			covers := func(w []string) bool { return slices.EqualFunc(w, path[:min(len(w), len(path))], strings.EqualFold) }
			switch {
			case f.Type.Kind == types.KindNull, parent == nil && s.IsPartitionColumn(f.Name):
			case f.Type.Kind == types.KindStruct:
				walk(f.Type.Fields, path, physical)
			case listed && slices.ContainsFunc(wanted, covers), !listed && (limit < 0 || len(chosen) < limit):
				chosen[types.Quote(physical...)] = true
			}
		}
	}
	walk(s.fields, nil, nil)
	for _, key := range s.clusteringPaths() {
		chosen[types.Quote(key...)] = true
	}
	return chosen
}

// checkStatsColumns refuses a list with a name that would get no statistics, as a misspelt one would not.
func (s *Snapshot) checkStatsColumns() error {
	list := s.metadata.Properties[statsColumnsProperty]
	if strings.TrimSpace(list) == "" {
		return nil
	}
	for _, path := range parseColumnList(list) {
		if findField(s.fields, path) == nil {
			return sqlerr.New(sqlerr.UndefinedColumn, "DELTA_COLUMN_NOT_FOUND_IN_SCHEMA",
				"The property %s names %s, which is not a column of the table.", statsColumnsProperty, types.Quote(path...))
		}
		if s.IsPartitionColumn(path[0]) {
			return sqlerr.New("0AKDC", "DELTA_COLUMN_DATA_SKIPPING_NOT_SUPPORTED_PARTITIONED_COLUMN",
				"The property %s names %s, which partitions the table and so has no statistics.", statsColumnsProperty, types.Quote(path...))
		}
	}
	return nil
}

// parseColumnList splits text such as "a, b.`c.d`".
func parseColumnList(text string) (paths [][]string) {
	var path []string
	var name []byte
	quoted := false
	for i, c := range []byte(text + ",") {
		switch {
		case c == '`':
			if quoted = !quoted; quoted && i > 0 && text[i-1] == '`' {
				name = append(name, c)
			}
		case !quoted && (c == '.' || c == ','):
			path, name = append(path, string(name)), nil
			if c == ',' {
				paths, path = append(paths, path), nil
			}
		case quoted || c > ' ':
			name = append(name, c)
		}
	}
	return paths
}

// format returns a file's statistics as Delta's JSON.
func (chosen statsColumns) format(rows int64, leaves []parquet.ColumnStats) string {
	leaves = slices.DeleteFunc(slices.Clone(leaves), func(c parquet.ColumnStats) bool { return !chosen[types.Quote(c.Path...)] })
	out := strconv.AppendInt([]byte(`{"numRecords":`), rows, 10)
	out = appendStat(out, "minValues", leaves, func(c parquet.ColumnStats) []byte { return formatBound(c.Min, false) })
	out = appendStat(out, "maxValues", leaves, func(c parquet.ColumnStats) []byte {
		if c.HasNaN {
			return nil // NaN sorts last, and JSON has no such number
		}
		return formatBound(c.Max, true)
	})
	out = appendStat(out, "nullCount", leaves, func(c parquet.ColumnStats) []byte { return strconv.AppendInt(nil, c.Nulls, 10) })
	return string(append(out, '}'))
}

// appendStat appends an object that mirrors the schema, without the leaves whose value is nil.
func appendStat(out []byte, name string, leaves []parquet.ColumnStats, value func(parquet.ColumnStats) []byte) []byte {
	out = append(appendMemberName(out, name), '{')
	var open []string
	for _, leaf := range leaves {
		text := value(leaf)
		if text == nil {
			continue
		}
		parents := leaf.Path[:len(leaf.Path)-1]
		for len(open) > len(parents) || !slices.Equal(open, parents[:len(open)]) {
			out, open = append(out, '}'), open[:len(open)-1]
		}
		for _, parent := range parents[len(open):] {
			out = append(appendMemberName(out, parent), '{')
		}
		out, open = append(appendMemberName(out, leaf.Path[len(parents)]), text...), parents
	}
	return append(out, strings.Repeat("}", len(open)+1)...)
}

// formatBound returns JSON for a bound that covers the one row of v, or nil if there is none.
func formatBound(v *vector.Vector, upper bool) []byte {
	if v == nil {
		return nil
	}
	switch t := v.Type; {
	case t.IsFloating() && math.IsInf(v.Float(0), 0):
	case t.IsNumeric():
		return appendValue(nil, v, 0)
	case t.Kind == types.KindString:
		if bound, ok := truncateBound(v.Str(0), upper); ok {
			return jsonscan.AppendQuoted(nil, bound)
		}
	case t.Kind == types.KindDate:
		if days := v.Int(0); days >= firstDay && days <= lastDay {
			return append(appendValue([]byte{'"'}, v, 0), '"')
		}
	case t.IsDatetime():
		micros := v.Int(0)
		// Rounding up spares readers that do not know to widen a maximum by a millisecond.
		if upper {
			micros += 999
		}
		if micros < firstDay*datetime.MicrosPerDay || micros >= (lastDay+1)*datetime.MicrosPerDay {
			return nil
		}
		text := appendTimestamp([]byte{'"'}, micros, 'T', 3)
		if t.Kind == types.KindTimestamp {
			text = append(text, 'Z')
		}
		return append(text, '"')
	}
	return nil
}

// truncateBound shortens s to valid UTF-8 that is still a lower or an upper bound for it.
func truncateBound(s string, upper bool) (string, bool) {
	units := 0
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			return s[:i], !upper
		}
		switch units += utf16.RuneLen(r); {
		case units <= stringPrefixUnits:
		case !upper:
			return s[:i], true
		case r < 0x7f:
			return s[:i] + "\x7f", true
		case r < utf8.MaxRune:
			return s[:i] + string(utf8.MaxRune), true
		case units > 2*stringPrefixUnits:
			return "", false
		}
	}
	return s, true
}

// NumStatsColumns is the number of leaves for which new files get statistics.
func (s *Snapshot) NumStatsColumns() int { return len(s.chooseStatsColumns()) }
