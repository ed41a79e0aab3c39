package delta

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// A cube is files that were clustered together. These are Spark's tags for them.
const (
	cubeIDTag   = "ZCUBE_ID"
	cubeKeysTag = "ZCUBE_ZORDER_BY"
)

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
	for _, path := range s.clusteringKeys() {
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
