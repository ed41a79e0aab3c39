package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

var (
	columnFields = TextFields("col_name", "data_type", "comment")
	infoFields   = TextFields("info_name", "info_value")
)

// description is what DESCRIBE tells of a table or view.
type description struct {
	fields     []types.Field
	partitions []string
	clustering [][]string
	comment    string
	properties map[string]string
	keys       []catalog.Key
	// details are the names and values that EXTENDED adds. An empty value is left out.
	details [][2]string
}

func (e *Env) describeTable(s *ast.DescribeTable) (*Command, error) {
	if len(s.Partition) > 0 {
		return nil, sqlerr.Unsupported("DESCRIBE with PARTITION").At(s.Partition[0].Position())
	}
	fields := columnFields
	if s.Column != nil {
		fields = infoFields
	}
	return Listing(fields, func(ctx context.Context) ([]Row, error) {
		_, d, err := e.describeNamed(ctx, s.Table)
		if sqlerr.HasClass(err, resolve.SystemTable) {
			d, err = e.describeSystemTable(ctx, s.Table)
		}
		if err != nil {
			return nil, err
		}
		if s.Column != nil {
			return d.column(s.Column)
		}
		return d.rows(s.Extended), nil
	}), nil
}

func (e *Env) describeNamed(ctx context.Context, name ast.ObjectName) (*resolve.Object, *description, error) {
	o, err := e.object(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	d, err := e.describe(ctx, o)
	return o, d, sqlerr.Locate(err, name.Position())
}

func (e *Env) describeSystemTable(ctx context.Context, name ast.ObjectName) (*description, error) {
	parts, err := e.parts(ctx, name)
	if err != nil {
		return nil, err
	}
	relation, err := e.Relation(ctx, planner.Ref{Name: parts})
	if err != nil {
		return nil, err
	}
	return &description{fields: relation.Table.Fields(), details: [][2]string{{"Name", catalog.Name(relation.Name).Dotted()}, {"Type", "SYSTEM"}}}, nil
}

func (e *Env) describe(ctx context.Context, o *resolve.Object) (*description, error) {
	switch {
	case o.Entry != nil && o.Entry.Files != nil:
		return describeFileTable(o)
	case o.IsView():
		return describeView(o)
	case o.Files != nil:
		relation, err := e.Relation(ctx, planner.Ref{Name: o.Name})
		if err != nil {
			return nil, err
		}
		return &description{fields: relation.Table.Fields(), details: [][2]string{{"Name", o.Name.Dotted()}, {"Location", o.Location}, {"Provider", o.Files.Format}}}, nil
	}
	snapshot, err := e.Snapshot(ctx, o)
	if err != nil {
		return nil, err
	}
	d := &description{fields: snapshot.Fields(), partitions: snapshot.PartitionColumns(), comment: snapshot.Metadata().Description, properties: tableProperties(snapshot)}
	d.clustering = snapshot.Definition().ClusterBy
	kind, owner := "EXTERNAL", ""
	if o.Entry != nil {
		kind, owner, d.keys = pipeline.TypeName(o.Entry), o.Entry.Owner, o.Entry.Keys
	}
	d.details = [][2]string{
		{"Name", o.Name.Dotted()}, {"Type", kind}, {"Comment", d.comment}, {"Location", o.Location},
		{"Provider", "delta"}, {"Owner", owner}, {"Table Properties", propertyList(d.properties)},
	}
	if pipeline.KindOf(o.Entry) == "" {
		return d, nil
	}
	more, err := e.datasetDetails(ctx, o.Entry)
	d.details = append(d.details, more...)
	return d, err
}

func describeView(o *resolve.Object) (*description, error) {
	view := o.Entry.View
	fields, err := resolve.ViewFields(view)
	return &description{fields: fields, properties: o.Entry.Properties, details: [][2]string{
		{"Name", o.Name.Dotted()}, {"Type", "VIEW"}, {"Comment", o.Entry.Comment}, {"Owner", o.Entry.Owner},
		{"View Text", parser.RedactDefinition(view.SQL)}, {"View Dialect", view.Dialect},
		{"View Catalog and Namespace", catalog.Name{view.Catalog}.Dotted() + "." + strings.Join(view.SearchPath, ", ")},
		{"Table Properties", propertyList(o.Entry.Properties)},
	}}, err
}

func (d *description) rows(extended bool) []Row {
	var rows []Row
	for _, f := range d.fields {
		rows = append(rows, columnRow(f))
	}
	if len(d.partitions) > 0 {
		rows = append(rows, Row{"# Partition Information", "", ""}, Row{"# col_name", "data_type", "comment"})
		for _, name := range d.partitions {
			rows = append(rows, columnRow(d.fields[types.FieldIndex(d.fields, name)]))
		}
	}
	rows = append(rows, d.clusteringRows()...)
	if extended {
		rows = append(rows, Row{"", "", ""}, Row{"# Detailed Table Information", "", ""})
		for _, detail := range d.details {
			if detail[1] != "" {
				rows = append(rows, Row{detail[0], detail[1], ""})
			}
		}
		rows = slices.Concat(rows, d.defaultRows(), d.generatedRows(), d.keyRows())
	}
	return rows
}

func (d *description) defaultRows() (rows []Row) {
	for _, f := range d.fields {
		if text := defaultOf(f); text != "" {
			rows = append(rows, Row{f.Name, f.Type.String(), text})
		}
	}
	return section("# Column Default Values", rows)
}

func (d *description) clusteringRows() (rows []Row) {
	if len(d.clustering) > 0 {
		rows = []Row{{"# Clustering Information", "", ""}, {"# col_name", "data_type", "comment"}}
	}
	for _, path := range d.clustering {
		_, _ = editField(d.fields, path, func(siblings []types.Field, i int) ([]types.Field, error) {
			siblings[i].Name = strings.Join(path, ".")
			rows = append(rows, columnRow(siblings[i]))
			return siblings, nil
		})
	}
	return rows
}

func (d *description) generatedRows() (rows []Row) {
	for _, f := range d.fields {
		if text := generationClause(f); text != "" {
			rows = append(rows, Row{f.Name, f.Type.String(), text[1:]})
		}
	}
	return section("# Generated Columns", rows)
}

func (d *description) keyRows() (rows []Row) {
	checks := checksOf(d.properties)
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		rows = append(rows, Row{name, "CHECK (" + checks[name] + ")", ""})
	}
	for _, k := range d.keys {
		rows = append(rows, Row{k.Name, keyText(k), ""})
	}
	return section("# Constraints", rows)
}

func section(title string, rows []Row) []Row {
	if len(rows) == 0 {
		return nil
	}
	return append([]Row{{"", "", ""}, {title, "", ""}}, rows...)
}

func columnRow(f types.Field) Row { return Row{f.Name, f.Type.String(), nullIfEmpty(commentOf(f))} }

func (d *description) column(name []string) ([]Row, error) {
	if len(name) > 1 {
		return nil, sqlerr.Unsupported("DESCRIBE of the nested field %s", types.Quote(name...))
	}
	i := types.FieldIndex(d.fields, name[0])
	if i < 0 {
		return nil, noColumn(name[0], d.fields)
	}
	f := d.fields[i]
	comment := commentOf(f)
	if comment == "" {
		comment = "NULL" // as text, which is what Spark shows
	}
	return []Row{{"col_name", f.Name}, {"data_type", f.Type.String()}, {"comment", comment}}, nil
}

func (e *Env) describeQuery(s *ast.DescribeQuery) (*Command, error) {
	c := Listing(columnFields, func(ctx context.Context) ([]Row, error) {
		query, err := e.planOf(s.Query)(ctx)
		if err != nil {
			return nil, err
		}
		return (&description{fields: query.Fields}).rows(false), nil
	})
	c.Plan = e.planOf(s.Query)
	return c, nil
}

func (e *Env) describeSchema(s *ast.DescribeSchema) (*Command, error) {
	return Listing(infoFields, func(ctx context.Context) ([]Row, error) {
		schema, err := e.namespace(ctx, s.Name, s.Catalog)
		if err != nil {
			return nil, err
		}
		rows := []Row{{"Catalog Name", schema.Name[0]}}
		if !s.Catalog {
			rows = append(rows, Row{"Namespace Name", schema.Name[1]})
		}
		rows = append(rows, Row{"Comment", schema.Comment}, Row{"Location", e.Catalog.Warehouse()}, Row{"Owner", schema.Owner})
		if s.Extended {
			var pairs []string
			for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
				pairs = append(pairs, "("+key+","+schema.Properties[key]+")")
			}
			text := strings.Join(pairs, ", ")
			if text != "" {
				text = "(" + text + ")"
			}
			rows = append(rows, Row{"Properties", text})
		}
		return rows, nil
	}), nil
}
