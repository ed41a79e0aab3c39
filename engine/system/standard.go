package system

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// The views of information_schema, which the SQL standard defines.

func (l *listing) database() string { return l.catalog.Name.Last() }

func (r *rows) catalogName() { r.add(Row{"catalog_name": r.database()}) }

func (r *rows) characterSets() {
	r.add(Row{"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8", "default_collate_catalog": r.database()})
}

func (r *rows) schemata() {
	for _, s := range r.schemas {
		r.add(Row{"catalog_name": r.database(), "schema_name": s.name, "schema_owner": r.Role(int64(s.owner))})
	}
}

func (r *rows) about(t *table) Row {
	return Row{"table_catalog": r.database(), "table_schema": t.schema.name, "table_name": t.name}
}

func (t *table) takesWrites() string {
	return yesOrNo(t.kind == kindTable && t.entry != nil && t.entry.Dataset == nil)
}

func (r *rows) standardTables() {
	for _, t := range r.tables {
		if t.kind != kindIndex {
			r.add(r.about(t), Row{"table_type": either(t.kind == kindView, "VIEW", either(t.materialized(), "MATERIALIZED VIEW", "BASE TABLE")), "is_insertable_into": t.takesWrites(), "is_typed": "NO"})
		}
	}
}

func (r *rows) standardViews() {
	common := Row{
		"check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO",
		"is_trigger_updatable": "NO", "is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
	}
	for _, t := range r.tables {
		if t.kind == kindView {
			r.add(r.about(t), Row{"view_definition": nullIfEmpty(t.viewText())}, common)
		}
	}
}

func (r *rows) standardColumns() {
	type pgType struct {
		oid      uint32
		modifier int32
	}
	byType := map[pgType]Row{}
	generations := map[string]any{"a": "ALWAYS", "d": "BY DEFAULT"}
	for _, t := range r.opened() {
		if t.kind == kindIndex {
			continue
		}
		row := r.about(t)
		row["is_updatable"], row["is_self_referencing"], row["identity_cycle"] = t.takesWrites(), "NO", "NO"
		for i, f := range t.contents.fields {
			typ := pgType{postgres.OID(f.Type), postgres.Modifier(f.Type)}
			if byType[typ] == nil {
				byType[typ] = r.describeType(f.Type)
			}
			row["column_name"], row["ordinal_position"], row["is_nullable"] = f.Name, i+1, yesOrNo(!f.NotNull)
			row["column_default"], row["generation_expression"] = nullIfEmpty(defaultOf(f)), nullIfEmpty(generationOf(f))
			row["is_generated"] = either(generationOf(f) != "", "ALWAYS", "NEVER")
			row["is_identity"], row["identity_generation"] = yesOrNo(identityOf(f) != ""), generations[identityOf(f)]
			row["identity_start"], row["identity_increment"] = numberText(f, types.IdentityStartKey), numberText(f, types.IdentityStepKey)
			r.add(row, byType[typ])
		}
	}
}

func numberText(f types.Field, key string) any {
	if f.Metadata[key] == nil {
		return nil
	}
	return fmt.Sprint(f.Metadata[key])
}

var binaryDigits = map[types.Kind]int{
	types.KindTinyInt: 16, types.KindSmallInt: 16, types.KindInt: 32, types.KindBigInt: 64, types.KindFloat: 24, types.KindDouble: 53,
}

func (r *rows) describeType(t *types.Type) Row {
	const longestCharacter, longestText = 4, 1 << 30
	row := Row{"data_type": typeName(t), "udt_catalog": r.database(), "udt_schema": pgCatalog, "udt_name": catalogTypeName(postgres.OID(t))}
	switch {
	case t.Label != "":
	case t.Length > 0:
		row["character_maximum_length"], row["character_octet_length"] = t.Length, min(t.Length*longestCharacter, longestText)
	case t.Kind == types.KindString:
		row["character_octet_length"] = longestText
	case t.Kind == types.KindDecimal:
		row["numeric_precision"], row["numeric_precision_radix"], row["numeric_scale"] = t.Precision, 10, t.Scale
	case t.IsNumeric():
		row["numeric_precision"], row["numeric_precision_radix"], row["numeric_scale"] = binaryDigits[t.Kind], 2, either[any](t.IsInteger(), 0, nil)
	case t.IsDatetime() || t.IsInterval():
		row["datetime_precision"] = either(t.Kind == types.KindDate, 0, 6)
	}
	return row
}

func (r *rows) constraint(t *table, name string) Row {
	return Row{"constraint_catalog": r.database(), "constraint_schema": t.schema.name, "constraint_name": name}
}

func (r *rows) tableConstraints() {
	common := Row{"is_deferrable": "NO", "initially_deferred": "NO"}
	for _, t := range r.opened() {
		for _, c := range t.contents.checks {
			r.add(r.constraint(t, c.name), r.about(t), Row{"constraint_type": "CHECK", "enforced": "YES"}, common)
		}
		for _, k := range t.keys {
			row := Row{"constraint_type": k.Kind, "enforced": "NO", "nulls_distinct": either[any](k.Kind == catalog.UniqueKey, "YES", nil)}
			r.add(r.constraint(t, k.Name), r.about(t), row, common)
		}
	}
}

func (r *rows) checkConstraints() {
	for _, t := range r.opened() {
		for _, c := range t.contents.checks {
			r.add(r.constraint(t, c.name), Row{"check_clause": "(" + c.text + ")"})
		}
	}
}

func (r *rows) keyColumnUsage() {
	for _, k := range r.allKeys() {
		for i, column := range k.Columns {
			row := Row{"column_name": column, "ordinal_position": i + 1}
			if k.target != nil {
				row["position_in_unique_constraint"] = slices.Index(k.target.Columns, k.ReferencedColumns[i]) + 1
			}
			r.add(r.constraint(k.table, k.Name), r.about(k.table), row)
		}
	}
}

// constraintColumnUsage lists a foreign key with the columns that it refers to.
func (r *rows) constraintColumnUsage() {
	for _, k := range r.allKeys() {
		t, columns := k.table, k.Columns
		if k.Kind == catalog.ForeignKey {
			t, columns = k.parent, k.ReferencedColumns
		}
		for i := 0; t != nil && i < len(columns); i++ {
			r.add(r.constraint(k.table, k.Name), r.about(t), Row{"column_name": columns[i]})
		}
	}
}

func (r *rows) referentialConstraints() {
	for _, k := range r.allKeys() {
		if k.Kind != catalog.ForeignKey {
			continue
		}
		row := Row{"match_option": "NONE", "update_rule": "NO ACTION", "delete_rule": "NO ACTION"}
		if k.target != nil {
			row["unique_constraint_catalog"], row["unique_constraint_schema"], row["unique_constraint_name"] = r.database(), k.parent.schema.name, k.target.Name
		}
		r.add(r.constraint(k.table, k.Name), row)
	}
}
