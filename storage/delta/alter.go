package delta

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/types"
)

// Alter stages new columns, properties, clustering and a description, and keeps the table's files, so
// partition columns can only be renamed. The caller makes sure that the existing rows fit def. The protocol rises if need be.
// Where columns are mapped, a field keeps its data by keeping its metadata, and one without any is new.
func (s *Snapshot) Alter(def Definition) (*Snapshot, error) {
	metadata := *s.metadata
	metadata.Description = def.Description
	if !slices.Equal(def.PartitionColumns, s.PartitionColumns()) {
		metadata.PartitionColumns = def.PartitionColumns
	}
	var asked Protocol
	var err error
	if metadata.Properties, asked, err = alterProperties(s.metadata.Properties, def.Properties); err != nil {
		return nil, err
	}
	if err := nameTrackedColumns(metadata.Properties, s.metadata.Properties); err != nil {
		return nil, err
	}
	fields, err := s.mapAlteredTable(def.Fields, metadata.Properties)
	if err != nil {
		return nil, err
	}
	schema, err := s.reformatSchema(fields)
	if err != nil {
		return nil, err
	}
	// Another writer's spelling of the schema may hold more than ours, so it stays if it can.
	stored, _ := parseSchema(s.metadata.SchemaString)
	if old, _ := s.reformatSchema(stored); schema != old {
		if err := checkColumns(fields, wantedMapping(metadata.Properties) != unmapped); err != nil {
			return nil, err
		}
		metadata.SchemaString = schema
	}
	next, err := s.stage().redefine(s, &metadata, asked)
	if err != nil {
		return nil, err
	}
	if metadata.Properties[statsColumnsProperty] != s.metadata.Properties[statsColumnsProperty] && s.checkStatsColumns() == nil {
		if err := next.checkStatsColumns(); err != nil {
			return nil, err
		}
	}
	if next.bindsRowsMoreThan(s) {
		next.staged.read = true
	}
	return next.clusteredBy(def.ClusterBy)
}

// bindsRowsMoreThan reports whether files that others add meanwhile might not fit the new definition.
func (s *Snapshot) bindsRowsMoreThan(before *Snapshot) bool {
	for key, value := range s.metadata.Properties {
		if IsCheckKey(key) && before.metadata.Properties[key] != value {
			return true
		}
	}
	for _, f := range s.fields {
		if i := types.FieldIndex(before.fields, f.Name); constrained(f) && (i < 0 || !sameNullability(f, before.fields[i])) {
			return true
		}
	}
	return s.TracksRows() && !before.TracksRows() || s.fitsIceberg() && !before.fitsIceberg()
}

func sameNullability(a, b types.Field) bool {
	return a.NotNull == b.NotNull && slices.EqualFunc(a.Type.Fields, b.Type.Fields, sameNullability)
}

// alterProperties judges only what changes, since other writers know properties that we do not.
func alterProperties(old, wanted map[string]string) (stored map[string]string, asked Protocol, err error) {
	kept, changed := map[string]string{}, map[string]string{}
	for key, value := range wanted {
		if was, set := old[key]; set && was == value {
			kept[key] = value
		} else {
			changed[key] = value
		}
	}
	if changed, asked, err = checkProperties(changed); err != nil {
		return nil, asked, err
	}
	maps.Copy(kept, changed)
	return kept, asked, nil
}
