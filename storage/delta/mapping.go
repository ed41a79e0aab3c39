package delta

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
)

const (
	mappingModeProperty = "delta.columnMapping.mode"
	maxColumnIDProperty = "delta.columnMapping.maxColumnId"
	physicalNameKey     = "delta.columnMapping.physicalName"
	columnIDKey         = "delta.columnMapping.id"

	unmapped, byName, byID = "none", "name", "id"
)

// mappingMode honours the table's property only if its protocol has the feature.
func (s *Snapshot) mappingMode() string {
	if !hasMappingMode(s) || !slices.Contains(s.protocol.readerFeatures(), "columnMapping") {
		return unmapped
	}
	return strings.ToLower(s.metadata.Properties[mappingModeProperty])
}

// physicalName is the name of one of the schema's fields in data files, partition values and statistics.
func (s *Snapshot) physicalName(f types.Field) string {
	if name, ok := f.Metadata[physicalNameKey].(string); ok && s.mappingMode() != unmapped {
		return name
	}
	return f.Name
}

func (s *Snapshot) physicalPath(fields []types.Field) (path []string) {
	for _, f := range fields {
		path = append(path, s.physicalName(f))
	}
	return path
}

// StoredField returns a column with the names, and the Parquet field ids if they count, under which
// data files hold it. The type of f may have only some of the column's struct fields, at any depth.
func (s *Snapshot) StoredField(f types.Field) types.Field { return s.storedField(f, s.fields) }

func (s *Snapshot) storedField(f types.Field, siblings []types.Field) types.Field {
	i := types.FieldIndex(siblings, f.Name)
	if i < 0 {
		return f
	}
	defined := siblings[i]
	stored := types.Field{Name: s.physicalName(defined), Type: s.storedType(f.Type, defined.Type), NotNull: f.NotNull}
	if id := defined.Metadata[columnIDKey]; id != nil && s.mappingMode() == byID {
		stored.Metadata = map[string]any{parquet.FieldIDKey: id}
	}
	return stored
}

func (s *Snapshot) storedType(t, defined *types.Type) *types.Type {
	if !t.IsNested() || t.Kind != defined.Kind {
		return t
	}
	stored := &types.Type{Kind: t.Kind, Fields: slices.Clone(t.Fields)}
	for i, f := range t.Fields {
		if t.Kind == types.KindStruct {
			stored.Fields[i] = s.storedField(f, defined.Fields)
		} else {
			stored.Fields[i].Type = s.storedType(f.Type, defined.Fields[i].Type)
		}
	}
	return stored
}

// StoredPath returns the names in Parquet footers of a column or a field inside structs. It is nil if
// there is no such field, or if the files' names mean nothing because columns are mapped by id.
func (s *Snapshot) StoredPath(path []string) []string {
	if s.mappingMode() == byID {
		return nil
	}
	return s.physicalPath(findField(s.fields, path))
}

// checkMapping refuses a schema under which columns would silently read as NULL.
func (s *Snapshot) checkMapping() error {
	switch mode := s.mappingMode(); mode {
	case unmapped:
		return nil
	case byName, byID:
	default:
		return sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE", "The table at %s has the unknown column mapping mode %q.", s.location, mode)
	}
	for f := range structFields(s.fields) {
		if name, _ := f.Metadata[physicalNameKey].(string); name == "" {
			return sqlerr.New(sqlerr.DamagedData, "DELTA_COLUMN_MAPPING_MISSING_PHYSICAL_NAME",
				"The table at %s maps its columns, but its schema gives %s no physical name.", s.location, types.Quote(f.Name))
		}
		if _, ok := f.Metadata[columnIDKey].(json.Number); !ok && s.mappingMode() == byID {
			return sqlerr.New(sqlerr.DamagedData, "DELTA_COLUMN_MAPPING_MISSING_ID",
				"The table at %s maps its columns by id, but its schema gives %s none.", s.location, types.Quote(f.Name))
		}
	}
	return nil
}

// structFields yields fields, and those of the structs in them at any depth.
func structFields(fields []types.Field) iter.Seq[types.Field] {
	return func(yield func(types.Field) bool) {
		var walk func(t *types.Type) bool
		walk = func(t *types.Type) bool {
			for _, f := range t.Fields {
				if t.Kind == types.KindStruct && !yield(f) || !walk(f.Type) {
					return false
				}
			}
			return true
		}
		walk(types.Struct(fields...))
	}
}
