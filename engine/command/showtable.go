package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) showColumns(s *ast.ShowColumns) (*Command, error) {
	return Listing(TextFields("col_name"), func(ctx context.Context) (_ []Row, err error) {
		table := s.Table
		if s.Schema != nil {
			if table, err = e.inSchema(ctx, table, s.Schema); err != nil {
				return nil, err
			}
		}
		_, d, err := e.describeNamed(ctx, table)
		if err != nil {
			return nil, err
		}
		return textRows(types.FieldNames(d.fields)), nil
	}), nil
}

func (e *Env) inSchema(ctx context.Context, table ast.ObjectName, schemaName *ast.ObjectName) (ast.ObjectName, error) {
	parts, err := e.parts(ctx, table)
	if err != nil {
		return table, err
	}
	schema, err := e.parts(ctx, *schemaName)
	switch {
	case err != nil:
		return table, err
	case len(parts) == 1:
		parts = catalog.Name(schema).Child(parts[0])
	case !strings.EqualFold(parts[len(parts)-2], schema[len(schema)-1]):
		return table, sqlerr.New("42K05", "SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "%s is not in the schema %s.", types.Quote(parts...), types.Quote(schema...)).At(schemaName.Position())
	}
	return ast.ObjectName{Pos: table.Pos, Parts: parts}, nil
}

func (e *Env) showProperties(s *ast.ShowProperties) (*Command, error) {
	return Listing(TextFields("key", "value"), func(ctx context.Context) ([]Row, error) {
		o, d, err := e.describeNamed(ctx, s.Table)
		if err != nil {
			return nil, err
		}
		if s.Key != nil {
			value, set := d.properties[*s.Key]
			if !set {
				value = "Table " + o.Name.Dotted() + " does not have property: " + *s.Key // scripts look for these words
			}
			return []Row{{*s.Key, value}}, nil
		}
		var rows []Row
		for _, key := range slices.Sorted(maps.Keys(d.properties)) {
			rows = append(rows, Row{key, d.properties[key]})
		}
		return rows, nil
	}), nil
}

func (e *Env) showPartitions(s *ast.ShowPartitions) (*Command, error) {
	return Listing(TextFields("partition"), func(ctx context.Context) ([]Row, error) {
		o, err := e.deltaTable(ctx, s.Table, "SHOW PARTITIONS")
		if err != nil {
			return nil, err
		}
		snapshot, err := e.Snapshot(ctx, o)
		if err != nil {
			return nil, sqlerr.Locate(err, s.Table.Position())
		}
		if len(snapshot.PartitionColumns()) == 0 {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", "The table %s is not partitioned.", o.Name).At(s.Table.Position())
		}
		for _, p := range s.Partition {
			if !snapshot.IsPartitionColumn(p.Column) {
				return nil, sqlerr.New("428FT", "PARTITIONS_NOT_FOUND", "%s is not a partition column of the table.", types.Quote(p.Column)).At(p.Position())
			}
		}
		files, _, err := e.filesInPartition(ctx, snapshot, s.Partition)
		if err != nil {
			return nil, err
		}
		names, err := e.partitionNames(ctx, snapshot, files)
		return textRows(names), err
	}), nil
}

// partitionNames lists the partitions that hold those files, in order.
func (e *Env) partitionNames(ctx context.Context, snapshot *delta.Snapshot, files []int) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	columns, texts := snapshot.PartitionColumns(), make([][]string, len(files))
	for _, column := range columns {
		values, err := snapshot.PartitionValues(column)
		if err == nil {
			values, err = convert(ctx, e.Function, values, types.String)
		}
		if err != nil {
			return nil, err
		}
		for i, file := range files {
			text := ""
			if !values.IsNull(file) {
				text = values.Str(file)
			}
			texts[i] = append(texts[i], text)
		}
	}
	names := make([]string, len(files))
	for i := range files {
		names[i] = delta.PartitionName(columns, texts[i])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (e *Env) showTableExtended(s *ast.ShowTableExtended) (*Command, error) {
	fields := append(TextFields("namespace", "tableName"), types.Field{Name: "isTemporary", Type: types.Boolean}, types.Field{Name: "information", Type: types.String})
	return Listing(fields, func(ctx context.Context) ([]Row, error) {
		objects, err := e.tablesIn(ctx, s.Schema, s.Pattern)
		if err != nil {
			return nil, err
		}
		var rows []Row
		for _, o := range objects {
			d, err := e.describeListed(ctx, o)
			if err != nil {
				return nil, err
			}
			rows = append(rows, append(tableRow(o), d.information()))
		}
		return rows, nil
	}), nil
}

// describeListed gives a table that cannot be read its name alone, so that it hides no other.
func (e *Env) describeListed(ctx context.Context, o *resolve.Object) (d *description, err error) {
	if err = e.Require(ctx, o, 0); err == nil {
		d, err = e.describe(ctx, o)
	}
	if err == nil || ctx.Err() != nil {
		return d, err
	}
	e.Notice(o.Name.String() + " cannot be described: " + sqlerr.From(err).Message)
	return &description{details: [][2]string{{"Name", o.Name.Dotted()}}}, nil
}

// information is laid out as Spark's is, since tools such as dbt take it apart.
func (d *description) information() string {
	var text strings.Builder
	for _, detail := range d.details {
		if detail[1] != "" {
			text.WriteString(detail[0] + ": " + detail[1] + "\n")
		}
	}
	if len(d.partitions) > 0 {
		text.WriteString("Partition Columns: [" + strings.Trim(nameList(d.partitions), "()") + "]\n")
	}
	text.WriteString("Schema: root\n")
	for _, f := range d.fields {
		nullable := "true"
		if f.NotNull {
			nullable = "false"
		}
		text.WriteString(" |-- " + f.Name + ": " + f.Type.String() + " (nullable = " + nullable + ")\n")
	}
	return text.String()
}
