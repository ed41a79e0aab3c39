package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
)

const (
	autoCompactProperty    = "delta.autoOptimize.autoCompact"
	targetFileSizeProperty = "delta.targetFileSize"

	// Spark's tags for the files that were clustered together.
	cubeIDTag   = "ZCUBE_ID"
	cubeKeysTag = "ZCUBE_ZORDER_BY"
)

var byteSize = valueRule{wanted: "a size above 0, such as 1048576 or '128mb'", allows: func(value string) bool {
	_, ok := ParseSize(value)
	return ok
}}

// ParseSize reads a positive number of bytes, perhaps with a unit such as k, mb or g.
func ParseSize(text string) (bytes int64, ok bool) {
	text = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b")
	shift := 0
	if text != "" {
		if unit := strings.IndexByte("kmgt", text[len(text)-1]); unit >= 0 {
			text, shift = text[:len(text)-1], 10*(unit+1)
		}
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 60-shift)
	if err != nil || n <= 0 {
		return 0, false
	}
	return n << shift, true
}

// TargetFileSize is the size of file that the table asks of OPTIMIZE, or 0.
func (s *Snapshot) TargetFileSize() int64 {
	size, _ := ParseSize(s.metadata.Properties[targetFileSizeProperty])
	return size
}

// AsksForAutoCompaction reports whether the table wants its small files compacted after writes.
func (s *Snapshot) AsksForAutoCompaction() bool {
	value := cmp.Or(s.metadata.Properties[autoCompactProperty], s.metadata.Properties["delta.autoOptimize"])
	if value == "" {
		// A stream makes many small commits, so a streaming table asks unless it says otherwise.
		return slices.ContainsFunc(s.ProgressKeys(), func(key string) bool { return strings.HasPrefix(key, FlowKeyPrefix) })
	}
	return !strings.EqualFold(value, "false")
}

// NumStatsColumns is the number of leaves for which new files get statistics.
func (s *Snapshot) NumStatsColumns() int { return len(s.chooseStatsColumns()) }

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

// LimitFileSize makes the writer finish each file at about that many bytes.
func (w *Writer) LimitFileSize(bytes int64) { w.limits.fileBytes = bytes }

// CompressAside lets the writer use processors that would otherwise be idle.
func (w *Writer) CompressAside() { w.compressesAside = true }

// ClusterKey is a column, or a field inside structs, by which rows are ordered.
type ClusterKey struct {
	Name string
	// Ordinals are the column's, and then one for each struct.
	Ordinals      []int
	HasStatistics bool
	// stored is the physical name, which a renamed column keeps.
	stored string
}

// ClusterKey checks that rows can be ordered by the field at a path.
func (s *Snapshot) ClusterKey(path []string) (ClusterKey, error) {
	fields := findField(s.fields, path)
	switch {
	case fields == nil:
		return ClusterKey{}, sqlerr.New(sqlerr.UndefinedColumn, "DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST", "The table has no column %s to order by.", types.Quote(path...))
	case s.IsPartitionColumn(path[0]):
		return ClusterKey{}, sqlerr.New(sqlerr.InvalidColumnReference, "DELTA_ZORDERING_ON_PARTITION_COLUMN",
			"%s is a partition column, so files are divided by it already.", types.Quote(path...))
	case len(fields[len(fields)-1].Type.Fields) > 0:
		return ClusterKey{}, sqlerr.New("KD00D", "DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS",
			"Ordering by %s would skip no files, because its type %s has no bounds.", types.Quote(path...), fields[len(fields)-1].Type.SQL())
	}
	physical, siblings := s.physicalPath(fields), s.fields
	key := ClusterKey{Name: s.logicalName(physical), HasStatistics: s.chooseStatsColumns()[types.Quote(physical...)], stored: strings.Join(physical, ".")}
	for _, f := range fields {
		key.Ordinals, siblings = append(key.Ordinals, types.FieldIndex(siblings, f.Name)), f.Type.Fields
	}
	return key, nil
}

// ClusterKeys returns the table's CLUSTER BY columns.
func (s *Snapshot) ClusterKeys() (keys []ClusterKey, err error) {
	for _, physical := range s.clusteringPaths() {
		path, fields := slices.Clone(physical), s.fields
		for depth, name := range physical {
			if i := slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(s.physicalName(f), name) }); i >= 0 {
				path[depth], fields = fields[i].Name, fields[i].Type.Fields
			}
		}
		key, err := s.ClusterKey(path)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (seg *segment) tag(row int, name string) string {
	if tags := seg.actions.Children[tagsField]; !tags.IsNull(row) {
		entries, from, to := tags.Span(row)
		for i := from; i < to; i++ {
			if entries[0].Str(i) == name && !entries[1].IsNull(i) {
				return entries[1].Str(i)
			}
		}
	}
	return ""
}

// IsClustered reports whether a file was clustered for a CLUSTER BY, the present one or not.
func (s *Snapshot) IsClustered(file int) bool {
	seg, row := s.files.at(file)
	return !seg.actions.Children[ownField].IsNull(row) && seg.tag(row, cubeIDTag) != ""
}

// Cube names the files with which a file was ordered by keys. It is "" if it was not.
func (s *Snapshot) Cube(file int, keys []ClusterKey) string {
	seg, row := s.files.at(file)
	var names []string
	if text := seg.tag(row, cubeKeysTag); text == "" || json.Unmarshal([]byte(text), &names) != nil {
		return ""
	}
	if !slices.EqualFunc(names, keys, func(name string, key ClusterKey) bool { return name == key.stored || strings.EqualFold(name, key.Name) }) {
		return ""
	}
	return seg.tag(row, cubeIDTag)
}

// CubeTags returns the tags for the files of a new cube.
func CubeTags(keys []ClusterKey) map[string]string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.stored
	}
	return map[string]string{cubeIDTag: uuid.NewString(), cubeKeysTag: jsonText(names), "ZCUBE_ZORDER_CURVE": "zorder"}
}

// Tag gives tags to the files of a closed writer.
func (w *Writer) Tag(tags map[string]string) {
	for i := range w.files {
		w.files[i].Tags = tags
	}
}

// HoldsRemovedData reports whether a file still stores deleted rows or dropped columns.
func (l *Logs) HoldsRemovedData(ctx context.Context, s *Snapshot, file int) (bool, error) {
	if seg, row := s.files.at(file); seg.descriptor(row) != nil || !s.MapsColumns() {
		return seg.descriptor(row) != nil, nil
	}
	if err := s.File(file).CheckAccess(ctx); err != nil {
		return false, err
	}
	f, err := parquet.Open(ctx, l.store, s.File(file).Path, s.File(file).Size)
	if err != nil {
		return false, err
	}
	stored := slices.DeleteFunc(slices.Clone(f.Fields()), func(f types.Field) bool {
		return f.Name == s.metadata.Properties[rowIDColumnProperty] || f.Name == s.metadata.Properties[rowVersionColumnProperty] || f.Name == changeTypeColumn
	})
	return s.storesMore(types.Struct(stored...), types.Struct(s.fields...)), nil
}

// storesMore reports whether a file's type has a field that the table's lacks.
func (s *Snapshot) storesMore(stored, defined *types.Type) bool {
	if !stored.IsNested() || stored.Kind != defined.Kind {
		return false
	}
	for i, f := range stored.Fields {
		if stored.Kind == types.KindStruct {
			i = slices.IndexFunc(defined.Fields, func(d types.Field) bool {
				id := f.Metadata[parquet.FieldIDKey]
				return strings.EqualFold(s.physicalName(d), f.Name) || id != nil && id == d.Metadata[columnIDKey] && s.mappingMode() == byID
			})
		}
		if i < 0 || s.storesMore(f.Type, defined.Fields[i].Type) {
			return true
		}
	}
	return false
}
