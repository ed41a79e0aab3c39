package system

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/lineage"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
)

// edge is a row of table_lineage or of column_lineage. A write that read nothing has an empty source.
type edge struct {
	*lineage.Event
	source  *lineage.Source
	columns [2]string
	number  int
}

type lineageColumn = column[*edge]

// lineageRelation returns nil unless the name is that of a table of system.access.
func (s *Statement) lineageRelation(parts []string) (*planner.Relation, error) {
	if len(parts) != 3 || !strings.EqualFold(parts[0], "system") || !strings.EqualFold(parts[1], "access") {
		return nil, nil
	}
	name := catalog.Name{"system", "access", strings.ToLower(parts[2])}
	ofColumns := name.Last() == "column_lineage"
	if !ofColumns && name.Last() != "table_lineage" {
		return nil, nil
	}
	edges, err := visibleEdges(s.ctx, s.conn.Scope, ofColumns)
	if err != nil {
		return nil, err
	}
	return listedRelation(name, lineageColumns(ofColumns), len(edges), func(exec.Demand) []*edge { return edges }), nil
}

func lineageColumns(ofColumns bool) []lineageColumn {
	const microsPerDay = 24 * 60 * 60 * 1e6
	unknown := func(*edge) any { return nil }
	source := datasetColumns("source", func(e *edge) *lineage.Dataset { return &e.source.Dataset })
	target := datasetColumns("target", func(e *edge) *lineage.Dataset { return &e.Write.Target })
	if ofColumns {
		source = append(source, lineageColumn{"source_column_name", types.String, func(e *edge) any { return e.columns[0] }})
		target = append(target, lineageColumn{"target_column_name", types.String, func(e *edge) any { return e.columns[1] }})
	}
	return slices.Concat([]lineageColumn{
		{"account_id", types.String, unknown},
		{"metastore_id", types.String, unknown},
		{"workspace_id", types.String, unknown},
		{"entity_type", types.String, func(e *edge) any { return either(e.Write.Pipeline != "", "PIPELINE", "") }},
		{"entity_id", types.String, func(e *edge) any { return e.Write.Pipeline }},
		{"entity_run_id", types.String, func(e *edge) any { return e.Run }},
	}, source, target, []lineageColumn{
		{"created_by", types.String, func(e *edge) any { return e.Write.User }},
		{"event_time", types.Timestamp, func(e *edge) any { return e.Time.UnixMicro() }},
		{"event_date", types.Date, func(e *edge) any { return e.Time.UnixMicro() / microsPerDay }},
		{"record_id", types.String, func(e *edge) any { return e.ID + "-" + strconv.Itoa(e.number) }},
		{"event_id", types.String, func(e *edge) any { return e.ID }},
		{"statement_id", types.String, func(e *edge) any { return e.Statement }},
		{"entity_metadata", entityMetadata, func(e *edge) any {
			if e.Write.Pipeline == "" {
				return nil
			}
			return []any{[]any{e.Write.Pipeline, e.Run}}
		}},
		{"direct_access", types.Boolean, func(e *edge) any { return !e.source.Indirect }},
	})
}

var entityMetadata = types.Struct(types.Field{Name: "dlt_pipeline_info", Type: types.Struct(
	types.Field{Name: "dlt_pipeline_id", Type: types.String}, types.Field{Name: "dlt_update_id", Type: types.String},
)})

func datasetColumns(side string, of func(*edge) *lineage.Dataset) []lineageColumn {
	part := func(i int) func(*edge) any {
		return func(e *edge) any {
			if name := of(e).Name; i < len(name) {
				return name[i]
			}
			return nil
		}
	}
	return []lineageColumn{
		{side + "_table_full_name", types.String, func(e *edge) any { return catalog.Name(of(e).Name).Dotted() }},
		{side + "_table_catalog", types.String, part(0)},
		{side + "_table_schema", types.String, part(1)},
		{side + "_table_name", types.String, part(2)},
		{side + "_path", types.String, func(e *edge) any { return of(e).Path }},
		{side + "_type", types.String, func(e *edge) any { return of(e).Type }},
	}
}

// visibleEdges lists the rows both of whose ends the user may see.
func visibleEdges(ctx context.Context, scope *resolve.Scope, ofColumns bool) (edges []*edge, err error) {
	sees, err := sightOf(ctx, scope)
	if err != nil {
		return nil, err
	}
	events, err := scope.Lineage.Read(ctx)
	if err != nil {
		return nil, err
	}
	for i := range events {
		event, first := &events[i], len(edges)
		add := func(source *lineage.Source, columns [2]string) {
			edges = append(edges, &edge{Event: event, source: source, columns: columns, number: len(edges) - first})
		}
		if !sees(event.Write.Target) {
			continue
		}
		if len(event.Write.Sources) == 0 && !ofColumns {
			add(&lineage.Source{}, [2]string{})
		}
		for j := range event.Write.Sources {
			switch source := &event.Write.Sources[j]; {
			case !sees(source.Dataset):
			case ofColumns:
				for _, pair := range source.Columns {
					add(source, pair)
				}
			default:
				add(source, [2]string{})
			}
		}
	}
	return edges, nil
}

// sightOf goes by ids, so that a grant follows a renamed table and does not reach an earlier one of its name.
func sightOf(ctx context.Context, scope *resolve.Scope) (func(lineage.Dataset) bool, error) {
	if scope.Rights.Admin {
		return func(lineage.Dataset) bool { return true }, nil
	}
	names, ids, paths := scope.Txn.Names(), map[string]bool{}, map[string]bool{}
	catalogs, err := names.List(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, parent := range scope.Visible(ctx, catalogs) {
		entries, err := names.Contents(ctx, parent.Name)
		if err != nil {
			return nil, err
		}
		for _, e := range scope.Visible(ctx, entries) {
			ids[e.ID] = true
		}
	}
	return func(d lineage.Dataset) bool {
		if d.ID != "" {
			return ids[d.ID]
		}
		if _, known := paths[d.Path]; !known {
			paths[d.Path] = scope.RequireAt(d.Path, access.ReadFiles) == nil
		}
		return paths[d.Path]
	}, nil
}
