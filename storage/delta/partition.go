package delta

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/types"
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

// ByPartition groups files by their partition values, and keeps their order.
func (s *Snapshot) ByPartition(files []int) (groups [][]int, err error) {
	keys, err := s.partitionKeys()
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for _, file := range files {
		place, seen := places[string(keys[file])]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[string(keys[file])] = place
		}
		groups[place] = append(groups[place], file)
	}
	return groups, nil
}

// FilesInPartitionsOf returns the numbers of the files that share a partition with any of written.
func (s *Snapshot) FilesInPartitionsOf(written []AddFile) ([]int, error) {
	newKeys, err := s.withFiles(&fileSet{}).Append(written).partitionKeys()
	if err != nil {
		return nil, err
	}
	touched := map[string]bool{}
	for _, key := range newKeys {
		touched[string(key)] = true
	}
	keys, err := s.partitionKeys()
	var files []int
	for file, key := range keys {
		if touched[string(key)] {
			files = append(files, file)
		}
	}
	return files, err
}

// partitionKeys come from the values and not their text, which writers spell differently.
func (s *Snapshot) partitionKeys() ([][]byte, error) {
	keys := make([][]byte, s.NumFiles())
	for _, column := range s.PartitionColumns() {
		values, err := s.PartitionValues(column)
		if err != nil {
			return nil, err
		}
		for file := range keys {
			keys[file] = vector.AppendKey(keys[file], values, file)
		}
	}
	return keys, nil
}
