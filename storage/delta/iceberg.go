package delta

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const (
	icebergV1Property = "delta.enableIcebergCompatV1"
	icebergV2Property = "delta.enableIcebergCompatV2"
	// nestedIDsKey holds the field ids of the elements, keys and values inside a field, by their paths.
	nestedIDsKey = "delta.columnMapping.nested.ids"
)

// fitsIceberg reports whether the table's files must also be valid in an Iceberg table.
func (s *Snapshot) fitsIceberg() bool { return s.uses("icebergCompatV1") || s.uses("icebergCompatV2") }

// nestedPath extends a path in nestedIDsKey by part i of an array or a map.
func nestedPath(parent string, t *types.Type, i int) string {
	if t.Kind == types.KindArray {
		return parent + ".element"
	}
	return parent + [...]string{".key", ".value"}[i]
}

// assignNestedIDs gives ids after last to the parts of a field's arrays and maps that lack them.
func assignNestedIDs(t *types.Type, metadata map[string]any, last int64) int64 {
	old, _ := metadata[nestedIDsKey].(map[string]any)
	ids := map[string]any{}
	var walk func(t *types.Type, path string)
	walk = func(t *types.Type, path string) {
		if t.Kind != types.KindArray && t.Kind != types.KindMap {
			return
		}
		for i, part := range t.Fields {
			path := nestedPath(path, t, i)
			if ids[path] = old[path]; ids[path] == nil {
				last++
				ids[path] = json.Number(strconv.FormatInt(last, 10))
			}
			walk(part.Type, path)
		}
	}
	name, _ := metadata[physicalNameKey].(string)
	if walk(t, name); len(ids) > 0 {
		maps.Copy(ids, old)
		metadata[nestedIDsKey] = ids
	}
	return last
}

// checkIceberg refuses a definition that Iceberg could not follow from the one before.
func (s *Snapshot) checkIceberg(before *Snapshot) error {
	v1, v2 := s.uses("icebergCompatV1"), s.uses("icebergCompatV2")
	has := func(kinds ...types.Kind) bool { return slices.ContainsFunc(kinds, types.Struct(s.fields...).Contains) }
	var fault string
	switch {
	case !v1 && !v2:
		return nil
	case v1 && v2:
		fault = "only one version can be enabled"
	case s.mappingMode() == unmapped:
		fault = "it needs the property " + mappingModeProperty
	case s.WritesDeletionVectors(), v1 && s.supports("deletionVectors"):
		fault = "it rules out deletion vectors"
	case has(types.KindNull, types.KindVariant), v1 && has(types.KindArray, types.KindMap):
		fault = "a column has a type that it rules out"
	case s.findTypeChange(icebergCannotWiden) != nil:
		fault = "a column has changed its type in a way that it rules out"
	case s.NumFiles() > 0 && (v1 != before.uses("icebergCompatV1") || v2 != before.uses("icebergCompatV2")):
		fault = "the existing files would have to be rewritten"
	case before.fitsIceberg() && s.staged.replaced && len(before.PartitionColumns()) > 0 && !slices.EqualFunc(before.PartitionColumns(), s.PartitionColumns(), strings.EqualFold):
		fault = "the partition columns must keep their names"
	default:
		return nil
	}
	return sqlerr.New("KD00E", "DELTA_ICEBERG_COMPAT_VIOLATION", "The table at %s cannot be compatible with Iceberg: %s.", s.location, fault)
}

func icebergCannotWiden(from, to *types.Type) bool {
	return from.IsInteger() && !to.IsInteger() || from.Kind == types.KindDate || from.Scale != to.Scale
}
