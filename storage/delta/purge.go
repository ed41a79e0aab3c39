package delta

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
)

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
