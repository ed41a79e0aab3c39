package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// WidensTypes reports whether the table lets its columns' types be widened.
func (s *Snapshot) WidensTypes() bool { return enabledBy(typeWideningProperty)(s) }

// MergeSchemas returns the table's columns and then those that only source has, matched by name at
// every depth. A column keeps its type, unless the table widens types and the source's is wider.
func (s *Snapshot) MergeSchemas(source []types.Field) ([]types.Field, error) {
	merged, err := s.mergeType(types.Struct(s.fields...), types.Struct(source...), nil)
	if err != nil {
		return nil, err
	}
	return merged.Fields, nil
}

func (s *Snapshot) mergeType(target, source *types.Type, path []string) (*types.Type, error) {
	switch {
	case source.Kind == types.KindNull:
		return target, nil
	case target.Kind == types.KindNull:
		return addedField(types.Field{Type: source}).Type, nil
	case !target.IsNested() && !source.IsNested():
		if s.WidensTypes() {
			return widerType(target, source), nil
		}
		return target, nil
	case target.Kind != source.Kind && target.IsNested():
		return nil, sqlerr.New("22005", "DELTA_FAILED_TO_MERGE_FIELDS", "The column %s is %s in the table, and cannot be merged with %s.",
			types.Quote(path...), target.SQL(), source.SQL())
	case target.Kind != source.Kind:
		return target, nil // whether it can be stored is for the cast to say
	}
	fields := slices.Clone(target.Fields)
	for _, f := range source.Fields {
		i := types.FieldIndex(target.Fields, f.Name)
		if i < 0 {
			fields = append(fields, addedField(f))
			continue
		}
		var err error
		if fields[i].Type, err = s.mergeType(fields[i].Type, f.Type, append(slices.Clip(path), f.Name)); err != nil {
			return nil, err
		}
	}
	return &types.Type{Kind: target.Kind, Fields: fields}, nil
}

// addedField takes NULL, as the existing rows need, and leaves behind what its source's table said of it.
func addedField(f types.Field) types.Field {
	added := types.Field{Name: f.Name, Type: f.Type}
	if f.Type.IsNested() {
		added.Type = &types.Type{Kind: f.Type.Kind}
		for i, part := range f.Type.Fields {
			added.Type.Fields = append(added.Type.Fields, addedField(part))
			added.Type.Fields[i].NotNull = f.Type.Kind == types.KindMap && i == 0
		}
	}
	return added
}

// widerType never turns integers into decimals or doubles, which only ALTER TABLE may do.
func widerType(target, source *types.Type) *types.Type {
	if target.Kind == types.KindDecimal && source.Kind == types.KindDecimal {
		scale := max(target.Scale, source.Scale)
		if precision := max(target.Precision-target.Scale, source.Precision-source.Scale) + scale; precision <= types.MaxPrecision {
			return types.Decimal(precision, scale)
		}
	}
	if target.Kind != source.Kind && target.IsInteger() == source.IsInteger() && Widens(target, source) {
		return source
	}
	return target
}

// Evolve stages fields, which MergeSchemas made, as the table's columns. It returns s if they are no different.
func (s *Snapshot) Evolve(fields []types.Field) (*Snapshot, error) {
	if types.Struct(fields...).Equal(types.Struct(s.fields...)) {
		return s, nil
	}
	def := s.Definition()
	def.Fields = RecordTypeChanges(s.fields, fields)
	return s.Alter(def)
}

// RecordTypeChanges returns fields with a note, for readers of older files, on each whose type is
// wider than that of its namesake in old.
func RecordTypeChanges(old, fields []types.Field) []types.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		at := types.FieldIndex(old, f.Name)
		if at < 0 {
			continue
		}
		var changes []any
		if fields[i].Type = collectTypeChanges(old[at].Type, f.Type, nil, &changes); changes != nil {
			earlier, _ := f.Metadata[typeChangesKey].([]any)
			fields[i].Metadata = map[string]any{}
			maps.Copy(fields[i].Metadata, f.Metadata)
			fields[i].Metadata[typeChangesKey] = slices.Concat(earlier, changes)
		}
	}
	return fields
}

// collectTypeChanges collects the changes for the nearest struct field. path leads from it into arrays and maps.
func collectTypeChanges(from, to *types.Type, path []string, changes *[]any) *types.Type {
	switch {
	case from.Kind == types.KindNull, from.Unbounded().Equal(to.Unbounded()):
	case !to.IsNested():
		change := map[string]any{"fromType": typeJSON(from, false), "toType": typeJSON(to, false)}
		if path != nil {
			change["fieldPath"] = strings.Join(path, ".")
		}
		*changes = append(*changes, change)
	case to.Kind == types.KindStruct:
		return types.Struct(RecordTypeChanges(from.Fields, to.Fields)...)
	default:
		parts := slices.Clone(to.Fields)
		for i, part := range parts {
			parts[i].Type = collectTypeChanges(from.Fields[i].Type, part.Type, append(slices.Clip(path), part.Name), changes)
		}
		return &types.Type{Kind: to.Kind, Fields: parts}
	}
	return to
}

// WithMarks stages fields, which differ from the table's only in the marks of identity columns. Any
// writer that took values from the same marks then conflicts with this one.
func (s *Snapshot) WithMarks(fields []types.Field) *Snapshot {
	metadata := *s.metadata
	metadata.SchemaString, _ = s.reformatSchema(fields) // their metadata was read from JSON
	next := s.stage()
	next.staged.read = true
	next.setMetadata(&metadata)
	return next
}
