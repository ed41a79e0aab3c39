package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/types"
)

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

// hideUnsupportedRules takes generation and identity from the columns of a table whose protocol lacks
// the feature. Early writers copied them from other tables, and their rows do not follow them.
func (s *Snapshot) hideUnsupportedRules() {
	if s.protocol == nil || s.metadata == nil || s.schemaErr != nil {
		return
	}
	s.fields, _ = parseSchema(s.metadata.SchemaString) // anew, since the protocol may have risen
	generates, counts := s.supports("generatedColumns"), s.supports("identityColumns")
	for _, f := range s.fields {
		maps.DeleteFunc(f.Metadata, func(key string, _ any) bool {
			return !generates && key == types.GenerationKey || !counts && strings.HasPrefix(key, "delta.identity.")
		})
	}
}
