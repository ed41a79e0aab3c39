package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/types"
)

// mapping is where the columns of a table lie in the records of one file.
type mapping struct {
	// width is the number of fields that a record must have.
	width int
	// sources has, for each field of the table, its place in a record or noColumn. extra are the other places.
	sources, extra []int
	byName         bool
}

// matchNames pairs equal names first, so that a loose match cannot take another's column.
func matchNames(fields []types.Field, columns []int, names []string) (sources []int, matched int) {
	sources = slices.Repeat([]int{noColumn}, len(fields))
	taken := make([]bool, len(names))
	for _, key := range []func(string) string{strings.ToLower, looseName} {
		places := map[string]int{}
		for i, name := range slices.Backward(names) {
			if !taken[i] {
				places[key(name)] = i
			}
		}
		for _, column := range columns {
			if at, ok := places[key(fields[column].Name)]; ok && sources[column] == noColumn && !taken[at] {
				sources[column], taken[at], matched = at, true, matched+1
			}
		}
	}
	return sources, matched
}

func (m *mapping) findExtra() *mapping {
	used := make([]bool, m.width)
	for _, at := range m.sources {
		if at != noColumn {
			used[at] = true
		}
	}
	for at := range m.width {
		if !used[at] {
			m.extra = append(m.extra, at)
		}
	}
	return m
}

func (t *Table) byPlace(width int) *mapping {
	m := &mapping{width: width, sources: slices.Repeat([]int{noColumn}, len(t.fields))}
	for at, column := range t.data[:min(width, len(t.data))] {
		m.sources[column] = at
	}
	return m.findExtra()
}

func (t *Table) mapColumns(l *layout, path string) (*mapping, error) {
	f, declared := t.format, t.columns.Schema != nil
	enforced := !f.detect
	if f.csv.enforceSchema != nil {
		enforced = *f.csv.enforceSchema
	}
	if t.nameless && f.detect && l.width < len(t.data) {
		return t.byPlace(l.width), nil
	} else if l.names == nil || enforced || t.nameless {
		return t.byPlace(len(t.data)), nil
	}
	sources, matched := matchNames(t.fields, t.data, l.names)
	inPlace := l.width == len(t.data)
	for at, column := range t.data {
		inPlace = inPlace && (sources[column] == at || sources[column] == noColumn)
	}
	m := (&mapping{width: l.width, sources: sources, byName: true}).findExtra()
	switch {
	case matched == 0 && !(declared && inPlace), !f.detect && (!inPlace || matched < l.width):
		return nil, malformed(path, l.headerLine, "1", "the header has %s, but the columns are %s",
			listed(l.names, ", "), listed(types.FieldNames(t.fields), ", ")).WithHint("enforceSchema => true matches them by position.")
	case declared && inPlace && matched < l.width && (f.csv.enforceSchema == nil || matched == 0):
		return t.byPlace(l.width), nil
	case !declared && len(m.extra) > 0 && f.rescued == "" && (f.merge == nil || *f.merge):
		return nil, malformed(path, l.headerLine, strconv.Itoa(m.extra[0]+1), "the column %s is in none of the files that were sampled", types.Quote(l.names[m.extra[0]])).
			WithHint("mergeSchema => true reads the header of every file, and " + rescueHint)
	}
	return m, nil
}
