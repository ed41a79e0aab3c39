package system

import (
	"strconv"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// routine is a function written in SQL.
type routine struct {
	*catalog.Entry
	schema *schema
	owner  uint32
}

// builtIn is a function of pg_catalog. Those that convert a type's values are listed for drivers,
// which know types by them, and cannot be called.
type builtIn struct {
	oid               uint32
	name, usage, help string
}

var builtIns = sync.OnceValue(func() (all []builtIn) {
	for _, t := range append([]postgres.Type{arrayFunctions}, postgres.Types...) {
		for i, suffix := range []string{"in", "out", "recv", "send"} {
			all = append(all, builtIn{oid: t.Functions[i], name: t.Stem + suffix})
		}
	}
	for i, name := range function.Names() {
		if info := function.Describe(name); types.QuoteIfNeeded(name) == name {
			all = append(all, builtIn{uint32(firstFunctionOID + i), name, strings.TrimSuffix(strings.TrimPrefix(info.Usage, "("), ")"), info.Help})
		}
	}
	return all
})

var builtInByOID = sync.OnceValue(func() map[int64]builtIn {
	byOID := map[int64]builtIn{}
	for _, f := range builtIns() {
		byOID[int64(f.oid)] = f
	}
	return byOID
})

func (l *listing) routine(oid int64) *routine {
	for _, f := range l.functions {
		if int64(f.OID) == oid {
			return f
		}
	}
	return nil
}

func (r *rows) procedures() {
	// A built-in function's types depend on its arguments.
	common := Row{"pronamespace": pgCatalogOID, "proowner": bootstrapRoleOID, "prolang": internalLanguageOID, "prorettype": postgres.Named("unknown").OID}
	manners := Row{"procost": 1.0, "provolatile": "v", "proparallel": "s"}
	for _, f := range builtIns() {
		r.add(Row{
			"oid": f.oid, "proname": f.name, "prosrc": f.name, "prokind": either(function.IsAggregate(f.name), "a", "f"),
			"proretset": function.IsGenerator(f.name) || function.ReturnsSet(f.name),
		}, common, manners)
	}
	for _, f := range r.functions {
		names, oids := []string{}, []int64{}
		for _, p := range f.params() {
			names, oids = append(names, p.Name), append(oids, int64(postgres.OID(p.Type)))
		}
		r.add(Row{
			"oid": f.OID, "proname": f.Name.Last(), "pronamespace": f.schema.oid, "proowner": f.owner, "prolang": sqlLanguageOID, "prokind": "f",
			"proretset": f.Function.IsTable, "prorettype": f.resultOID(), "pronargs": len(oids), "proargtypes": oids, "proargnames": names, "prosrc": parser.RedactDefinition(f.View.SQL),
		}, manners)
	}
}

func (f *routine) params() (fields []types.Field) {
	for _, p := range f.Function.Params {
		t, err := parser.ParseType(p.Type, ast.DialectSpark)
		fields = append(fields, types.Field{Name: p.Name, Type: either(err == nil, t, types.Null)})
	}
	return fields
}

func (f *routine) resultOID() uint32 {
	if fields, _ := resolve.ViewFields(f.View); len(fields) == 1 && !f.Function.IsTable {
		return postgres.OID(fields[0].Type)
	}
	return postgres.Named("record").OID
}

func (f *routine) resultText() string {
	if !f.Function.IsTable {
		return postgres.Format(f.resultOID(), -1)
	}
	fields, _ := resolve.ViewFields(f.View)
	return "TABLE(" + fieldList(fields) + ")"
}

func (f *routine) text() string {
	return "CREATE FUNCTION " + qualified(f.Name[1:]...) + "(" + fieldList(f.params()) + ") RETURNS " + f.resultText() + " RETURN " + parser.RedactDefinition(f.View.SQL)
}

func fieldList(fields []types.Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = function.QuoteIdent(f.Name) + " " + postgres.Format(postgres.OID(f.Type), -1)
	}
	return strings.Join(parts, ", ")
}

func (f *routine) specific() Row {
	return Row{"specific_catalog": f.Name[0], "specific_schema": f.schema.name, "specific_name": f.Name.Last() + "_" + strconv.Itoa(int(f.OID))}
}

func (r *rows) routines() {
	for _, f := range r.functions {
		r.add(f.specific(), Row{
			"routine_catalog": f.Name[0], "routine_schema": f.schema.name, "routine_name": f.Name.Last(), "routine_type": "FUNCTION",
			"data_type": postgres.Format(f.resultOID(), -1), "type_udt_catalog": f.Name[0], "type_udt_schema": pgCatalog,
			"type_udt_name": catalogTypeName(f.resultOID()), "routine_body": "SQL", "routine_definition": parser.RedactDefinition(f.View.SQL), "external_language": "SQL",
		})
	}
}

func (r *rows) parameters() {
	for _, f := range r.functions {
		for i, p := range f.params() {
			r.add(f.specific(), r.describeType(p.Type), Row{
				"ordinal_position": i + 1, "parameter_mode": "IN", "is_result": "NO", "as_locator": "NO", "parameter_name": p.Name,
				"parameter_default": nullIfEmpty(parser.RedactDefault(f.Function.Params[i].Default, f.View.SQL)),
			})
		}
	}
}
