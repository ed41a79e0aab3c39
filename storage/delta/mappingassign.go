package delta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// MapsColumns reports whether columns have physical names, so that they can be renamed and dropped.
func (s *Snapshot) MapsColumns() bool { return s.mappingMode() != unmapped }

func wantedMapping(properties map[string]string) string {
	return strings.ToLower(cmp.Or(properties[mappingModeProperty], unmapped))
}

// mapNewTable gives the columns of a new table, or of one that replaces s, their ids and physical
// names. They keep those they have only if the properties come with a highest id, as a clone's do.
func (s *Snapshot) mapNewTable(fields []types.Field, properties map[string]string) []types.Field {
	if properties[maxColumnIDProperty] == "" || wantedMapping(properties) == unmapped {
		fields = withoutMapping(fields)
	}
	if wantedMapping(properties) == unmapped {
		delete(properties, maxColumnIDProperty)
		return fields
	}
	return s.assignMapping(fields, properties, freshPhysicalName)
}

// MapInPlace gives the columns of a mapped table that is made of existing files the names that those use.
func (s *Snapshot) MapInPlace(def *Definition) {
	def.Fields = s.assignMapping(withoutMapping(def.Fields), def.Properties, func(f types.Field) string { return f.Name })
}

// mapAlteredTable gives new columns their ids and physical names, or all of them when mapping begins.
func (s *Snapshot) mapAlteredTable(fields []types.Field, properties map[string]string) ([]types.Field, error) {
	switch from, to := s.mappingMode(), wantedMapping(properties); {
	case from == unmapped && (to == unmapped || to == wantedMapping(s.metadata.Properties)):
		return fields, nil
	case from == to:
		return s.assignMapping(fields, properties, freshPhysicalName), nil
	case from == unmapped && to == byName:
		// The files that exist have the columns under their present names.
		return s.assignMapping(withoutMapping(fields), properties, func(f types.Field) string { return f.Name }), nil
	default:
		return nil, sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
			"The column mapping mode of the table at %s cannot change from %s to %s, because its files would have to be rewritten.", s.location, from, to)
	}
}

func freshPhysicalName(types.Field) string { return "col-" + uuid.NewString() }

func columnID(f types.Field) int64 {
	id, _ := f.Metadata[columnIDKey].(json.Number)
	return parseCount([]byte(id))
}

func (s *Snapshot) assignMapping(fields []types.Field, properties map[string]string, physicalName func(types.Field) string) []types.Field {
	last := max(0, parseCount([]byte(properties[maxColumnIDProperty])))
	if s.metadata != nil {
		last = max(last, parseCount([]byte(s.metadata.Properties[maxColumnIDProperty])))
	}
	for f := range structFields(slices.Concat(s.fields, fields)) {
		last = max(last, columnID(f))
	}
	// A field that was copied from another, as part of a struct's type, must not share its identity.
	taken := map[int64]bool{}
	fields = editStructFields(fields, func(f types.Field, metadata map[string]any) {
		id := columnID(f)
		if metadata[physicalNameKey] == nil || taken[id] {
			metadata[physicalNameKey] = physicalName(f)
		}
		if id < 0 || taken[id] {
			last++
			id, metadata[columnIDKey] = last, json.Number(strconv.FormatInt(last, 10))
		}
		if taken[id] = true; strings.EqualFold(properties[icebergV2Property], "true") {
			last = assignNestedIDs(f.Type, metadata, last)
		}
	})
	properties[maxColumnIDProperty] = strconv.FormatInt(last, 10)
	return fields
}

func withoutMapping(fields []types.Field) []types.Field {
	return editStructFields(fields, func(_ types.Field, metadata map[string]any) {
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return strings.HasPrefix(key, "delta.columnMapping.") })
	})
}

// editStructFields copies fields, and lets edit change the metadata of each, and of those in structs at any depth.
func editStructFields(fields []types.Field, edit func(f types.Field, metadata map[string]any)) []types.Field {
	var walk func(t *types.Type) *types.Type
	walk = func(t *types.Type) *types.Type {
		if !t.IsNested() {
			return t
		}
		edited := &types.Type{Kind: t.Kind, Fields: slices.Clone(t.Fields)}
		for i, f := range t.Fields {
			if t.Kind == types.KindStruct {
				metadata := map[string]any{}
				maps.Copy(metadata, f.Metadata)
				edit(f, metadata)
				edited.Fields[i].Metadata = metadata
			}
			edited.Fields[i].Type = walk(f.Type)
		}
		return edited
	}
	return walk(types.Struct(fields...)).Fields
}
