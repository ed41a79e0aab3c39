package delta

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// Define stages the creation of an absent table, or the replacement of an existing one, which keeps
// its id and history and loses its files. It validates def and picks the lowest protocol that serves it.
func (s *Snapshot) Define(def Definition) (*Snapshot, error) {
	properties, asked, err := checkProperties(def.Properties)
	if err != nil {
		return nil, err
	}
	// A table may start without columns, and take them from its first rows.
	if len(def.Fields) > 0 {
		if err := checkColumns(def.Fields, wantedMapping(properties) != unmapped); err != nil {
			return nil, err
		}
	}
	partitionColumns, err := checkPartitioning(def.Fields, def.PartitionColumns)
	if err != nil {
		return nil, err
	}
	if err := nameTrackedColumns(properties, nil); err != nil {
		return nil, err
	}
	schema, err := formatSchema(s.mapNewTable(def.Fields, properties))
	if err != nil {
		return nil, err
	}
	metadata := &Metadata{
		ID: uuid.NewString(), Description: def.Description, SchemaString: schema,
		Format:           Format{Provider: "parquet", Options: map[string]string{}},
		PartitionColumns: partitionColumns, Properties: properties, CreatedTime: time.Now().UnixMilli(),
	}
	next := s.stage()
	if s.metadata != nil {
		if next, err = s.Truncate(); err != nil {
			return nil, err
		}
		metadata.ID, metadata.CreatedTime = s.metadata.ID, s.metadata.CreatedTime
	}
	next.staged.read, next.staged.replaced = true, true
	if next, err = next.withoutDomains().withoutProgress().redefine(s, metadata, asked); err != nil {
		return nil, err
	}
	if err := next.checkStatsColumns(); err != nil {
		return nil, err
	}
	return next.clusteredBy(def.ClusterBy)
}

// redefine finishes s, a staged copy of before, with new metadata and the protocol that this needs.
func (s *Snapshot) redefine(before *Snapshot, metadata *Metadata, asked Protocol) (*Snapshot, error) {
	s.setMetadata(metadata)
	s.protocol = s.lowestProtocol(asked)
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	if err := s.checkReadable(); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkReservedNames(), s.checkIceberg(before)); err != nil {
		return nil, err
	}
	return s, nil
}

// checkReservedNames keeps columns from the names under which the table's features store or show their own.
func (s *Snapshot) checkReservedNames() error {
	for _, f := range s.fields {
		if s.WritesChangeFeed() && types.FieldIndex(changeFields, f.Name) >= 0 {
			return sqlerr.New("42939", "DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
				"A table with a change data feed cannot have a column %s, whose name the feed needs.", types.Quote(f.Name))
		}
		if slices.ContainsFunc([]string{s.metadata.Properties[rowIDColumnProperty], s.metadata.Properties[rowVersionColumnProperty]}, sameName(s.physicalName(f))) {
			return sqlerr.New("42000", "DELTA_ADDING_COLUMN_WITH_INTERNAL_NAME_FAILED", "The column name %s is in use for row tracking.", types.Quote(f.Name))
		}
	}
	return nil
}

// maxColumns is the most that SELECT * could return.
const maxColumns = 32_767

// checkColumns allows any character in the names of mapped columns, which files never see.
func checkColumns(fields []types.Field, mapped bool) error {
	if len(fields) == 0 {
		return sqlerr.New(sqlerr.SyntaxError, "DELTA_EMPTY_DATA", "A Delta table needs at least one column.")
	}
	if len(fields) > maxColumns {
		return sqlerr.New("54011", "TOO_MANY_COLUMNS", "A table can have at most %d columns, and this one would have %d.", maxColumns, len(fields))
	}
	return checkType(types.Struct(fields...), nil, mapped)
}

const forbiddenInNames = " ,;{}()\n\t="

// NeedsMapping returns the path of a column or field whose name only a mapped table can have, or nil.
func NeedsMapping(fields []types.Field) []string {
	for _, f := range fields {
		if inner := NeedsMapping(f.Type.Fields); inner != nil || strings.ContainsAny(f.Name, forbiddenInNames) {
			return append([]string{f.Name}, inner...)
		}
	}
	return nil
}

func checkType(t *types.Type, path []string, mapped bool) error {
	switch {
	case t.IsInterval(), t.Kind == types.KindStruct && len(t.Fields) == 0:
		return sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_DATA_TYPES",
			"A Delta table cannot store the type %s of the column %s.", t.SQL(), types.Quote(path...))
	case t.Kind == types.KindNull && len(path) > 1:
		return nestedVoid(path[0])
	case !t.IsNested():
		return nil
	}
	seen := make(map[string]bool, len(t.Fields))
	for _, f := range t.Fields {
		path := append(slices.Clip(path), f.Name)
		if f.Name == "" || !mapped && strings.ContainsAny(f.Name, forbiddenInNames) {
			return sqlerr.New("42K05", "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
				"The column name %s is empty or has one of the characters %q.", types.Quote(path...), forbiddenInNames).
				WithHint("Give the column another name, with AS in a query, or set the table property " + mappingModeProperty + " to 'name'.")
		}
		lower := strings.ToLower(f.Name)
		if seen[lower] {
			return sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The column %s appears twice.", types.Quote(path...))
		}
		seen[lower] = true
		if err := checkType(f.Type, path, mapped); err != nil {
			return err
		}
	}
	return nil
}

func nestedVoid(column string) error {
	return sqlerr.New("22005", "DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE",
		"The column %s has a part of type VOID, which cannot be stored.", types.Quote(column)).WithHint("Cast the NULL to a type.")
}

// checkPartitioning returns the partition columns as the schema spells them.
func checkPartitioning(fields []types.Field, columns []string) ([]string, error) {
	names := []string{}
	for _, name := range columns {
		i := types.FieldIndex(fields, name)
		if i < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "DELTA_PARTITION_COLUMN_NOT_FOUND",
				"The partition column %s is not a column of the table.", types.Quote(name))
		}
		if slices.Contains(names, fields[i].Name) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The partition column %s appears twice.", types.Quote(name))
		}
		if t := fields[i].Type; len(t.Fields) > 0 || t.Kind == types.KindNull {
			return nil, sqlerr.New("42996", "DELTA_INVALID_PARTITION_COLUMN_TYPE",
				"The column %s cannot partition a table, because its type is %s.", types.Quote(name), t.SQL())
		}
		names = append(names, fields[i].Name)
	}
	if len(names) > 0 && len(names) == len(fields) {
		return nil, sqlerr.New("428FT", "DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION", "At least one column must not be a partition column.")
	}
	return names, nil
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}
