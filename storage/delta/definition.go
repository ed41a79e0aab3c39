package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/types"
)

// Definition is what a user says of a new table.
type Definition struct {
	// Fields may carry Metadata, such as "comment".
	Fields           []types.Field
	PartitionColumns []string
	// ClusterBy has the path of each clustering column.
	ClusterBy   [][]string
	Description string
	Properties  map[string]string
}

// Definition returns a copy of what defines the table, to be changed and given to Alter. The
// fields' types and metadata are shared.
func (s *Snapshot) Definition() Definition {
	return Definition{
		Fields: slices.Clone(s.fields), PartitionColumns: s.PartitionColumns(), ClusterBy: s.clusteringKeys(),
		Description: s.metadata.Description, Properties: maps.Clone(s.metadata.Properties),
	}
}

// FollowColumn makes the partitioning, the clustering and the list of columns with statistics follow
// a column or field that has been renamed to the path to, or dropped if that is nil.
func (d *Definition) FollowColumn(from, to []string) {
	follow := func(paths [][]string) (followed [][]string, changed bool) {
		for _, path := range paths {
			if len(path) < len(from) || !slices.EqualFunc(path[:len(from)], from, strings.EqualFold) {
				followed = append(followed, path)
			} else if changed = true; to != nil {
				followed = append(followed, slices.Concat(to, path[len(from):]))
			}
		}
		return followed, changed
	}
	if i := slices.IndexFunc(d.PartitionColumns, sameName(from[0])); i >= 0 && len(to) == 1 {
		d.PartitionColumns[i] = to[0]
	}
	d.ClusterBy, _ = follow(d.ClusterBy)
	if paths, changed := follow(parseColumnList(d.Properties[statsColumnsProperty])); changed {
		names := make([]string, len(paths))
		for i, path := range paths {
			for j, part := range path {
				path[j] = types.QuoteIfNeeded(part)
			}
			names[i] = strings.Join(path, ".")
		}
		d.Properties[statsColumnsProperty] = strings.Join(names, ",")
	}
}

// Unused returns a table's columns for a new, empty table: without what they say of its files and rows.
func Unused(fields []types.Field) []types.Field {
	return editStructFields(withoutMapping(fields), func(_ types.Field, metadata map[string]any) {
		delete(metadata, typeChangesKey)
		delete(metadata, types.IdentityMarkKey)
	})
}

// IsOwnState reports whether a property is one that writers keep about a table's past, and that
// means nothing for another table.
func IsOwnState(key string) bool {
	return slices.ContainsFunc([]string{maxColumnIDProperty, timestampsVersionProperty, timestampsTimeProperty, rowIDColumnProperty, rowVersionColumnProperty}, sameName(key))
}
