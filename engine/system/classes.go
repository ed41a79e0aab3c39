package system

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// The tables of pg_catalog that describe tables, views and their columns.

const pageBytes = 8192

func (r *rows) classes() {
	tables := r.chosen()
	needsLogs := r.wants("relnatts", "relchecks", "reltuples", "relpages")
	if needsLogs {
		r.openAll(r.ctx, tables)
	}
	methods := map[string]int{kindTable: deltaMethodOID, kindIndex: btreeMethodOID}
	for _, t := range tables {
		row := Row{
			"oid": t.oid, "relname": t.name, "relnamespace": t.schema.oid, "relowner": t.owner, "relkind": either(t.materialized(), "m", t.kind), "relam": methods[t.kind],
			"relpersistence": either(t.isTemporary(), "t", "p"), "relreplident": either(t.kind == kindTable, "d", "n"), "relispopulated": true,
			"relhasindex": t.hasIndex(), "relhasrules": t.kind == kindView,
			// In PostgreSQL foreign keys are triggers, and psql looks for none without this.
			"relhastriggers": t.referenced || slices.ContainsFunc(t.keys, func(k *key) bool { return k.Kind == catalog.ForeignKey }),
		}
		if t.entry != nil && t.entry.Files != nil {
			row["relam"] = 0
		}
		if needsLogs {
			c := r.open(r.ctx, t)
			row["relnatts"], row["relchecks"], row["reltuples"] = len(c.fields), len(c.checks), -1.0
			if c.snapshot != nil && c.snapshot.NumRows() != skip.Unknown {
				row["reltuples"], row["relpages"] = float64(c.snapshot.NumRows()), min((c.snapshot.SizeInBytes()+pageBytes-1)/pageBytes, 1<<31-1)
			}
		}
		r.add(row)
	}
}

func (r *rows) attributes() {
	byType := map[uint32]Row{}
	// One map serves all rows, of which there may be very many.
	row := Row{"attcacheoff": -1, "attstattarget": -1, "attislocal": true}
	for _, t := range r.opened() {
		row["attrelid"] = t.oid
		for i, f := range t.contents.fields {
			oid := postgres.OID(f.Type)
			if byType[oid] == nil {
				s := storageOf(oid)
				byType[oid] = Row{
					"atttypid": oid, "attlen": s.size, "attbyval": s.byValue, "attalign": s.align, "attstorage": s.storage,
					"attcollation": s.collation, "attndims": either(postgres.IsArray(f.Type), 1, 0),
				}
			}
			row["attname"], row["attnum"], row["atttypmod"], row["attnotnull"] = f.Name, i+1, int(postgres.Modifier(f.Type)), f.NotNull
			row["atthasdef"], row["attidentity"] = defaultOf(f) != "" || generationOf(f) != "", identityOf(f)
			row["attgenerated"] = either(generationOf(f) != "", "s", "")
			r.add(row, byType[oid])
		}
	}
}

// defaults puts the expression's text where PostgreSQL has its tree, so pg_get_expr has nothing to do.
func (r *rows) defaults() {
	for _, t := range r.opened() {
		for i, f := range t.contents.fields {
			if text := cmp.Or(generationOf(f), defaultOf(f)); text != "" {
				r.add(Row{"oid": derivedOID("default", t.entry.ID, f.Name), "adrelid": t.oid, "adnum": i + 1, "adbin": text})
			}
		}
	}
}

func (r *rows) descriptions() {
	describe := func(class string, oid uint32, column int, text string) {
		if text != "" {
			r.add(Row{"classoid": classOID(class), "objoid": oid, "objsubid": column, "description": text})
		}
	}
	for _, s := range r.schemas {
		describe("pg_namespace", s.oid, 0, s.comment)
	}
	for _, f := range r.functions {
		describe("pg_proc", f.OID, 0, f.Comment)
	}
	for _, t := range r.opened() {
		describe("pg_class", t.oid, 0, t.contents.comment)
		for i, f := range t.contents.fields {
			describe("pg_class", t.oid, i+1, commentOf(f))
		}
	}
}

func (r *rows) pgTables() {
	for _, t := range r.tables {
		if t.kind == kindTable && !t.materialized() {
			r.add(Row{
				"schemaname": t.schema.name, "tablename": t.name, "tableowner": r.Role(int64(t.owner)),
				"hasindexes": t.hasIndex(), "hasrules": false, "hastriggers": false, "rowsecurity": false,
			})
		}
	}
}

func (r *rows) pgViews() {
	for _, t := range r.tables {
		if t.kind == kindView {
			r.add(Row{"schemaname": t.schema.name, "viewname": t.name, "viewowner": r.Role(int64(t.owner)), "definition": nullIfEmpty(t.viewText())})
		}
	}
}

func (r *rows) pgMaterializedViews() {
	for _, t := range r.tables {
		if t.materialized() {
			r.add(Row{
				"schemaname": t.schema.name, "matviewname": t.name, "matviewowner": r.Role(int64(t.owner)),
				"hasindexes": t.hasIndex(), "ispopulated": true, "definition": t.viewText(),
			})
		}
	}
}

// materialized marks a table that PostgreSQL's tools are shown as a materialized view.
func (t *table) materialized() bool { return pipeline.KindOf(t.entry) == ast.MaterializedView }

func (t *table) viewText() string {
	if t.materialized() {
		if d, err := pipeline.Load(t.entry); err == nil {
			return parser.RedactDefinition(d.Flow.QueryText)
		}
	}
	if t.kind != kindView || t.entry == nil {
		return ""
	}
	return parser.RedactDefinition(t.entry.View.SQL)
}

// tableStatistics knows only how many rows there are. What is not counted is NULL.
func (r *rows) tableStatistics() {
	for _, t := range r.opened() {
		if t.kind != kindTable || t.entry == nil {
			continue
		}
		row := Row{"relid": t.oid, "schemaname": t.schema.name, "relname": t.name}
		if s := t.contents.snapshot; s != nil && s.NumRows() != skip.Unknown {
			row["n_live_tup"] = s.NumRows()
		}
		r.add(row)
	}
}

// typeName is format_type without a typmod, as information_schema names types.
func typeName(t *types.Type) string {
	if postgres.IsArray(t) {
		return "ARRAY"
	}
	return postgres.Format(postgres.OID(t), -1)
}
