package system

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// These methods make a listing a function.Objects.

func qualified(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = function.QuoteIdent(part)
	}
	return strings.Join(quoted, ".")
}

func (l *listing) table(oid int64) *table { return l.tableByOID[uint32(oid)] }

func (l *listing) schema(oid int64) *schema {
	if i := slices.IndexFunc(l.schemas, func(s *schema) bool { return int64(s.oid) == oid }); i >= 0 {
		return l.schemas[i]
	}
	return nil
}

// tableName has the schema only if the bare name would find something else.
func (l *listing) tableName(t *table) string {
	if l.tableNamed([]string{t.name}) == t {
		return qualified(t.name)
	}
	return qualified(t.schema.name, t.name)
}

func (l *listing) NameOf(label types.Label, oid int64) string {
	switch {
	case oid == 0:
		return "-"
	case label == types.RegClass.Label && l.table(oid) != nil:
		return l.tableName(l.table(oid))
	case label == types.RegType.Label && postgres.Find(uint32(oid)) != nil:
		return postgres.Format(uint32(oid), -1)
	case label == types.RegNamespace.Label && l.schema(oid) != nil:
		return qualified(l.schema(oid).name)
	case label == types.RegRole.Label && l.Role(oid) != "":
		return qualified(l.Role(oid))
	case label == types.RegProc.Label || label == types.RegProcedure.Label:
		if f, ok := builtInByOID()[oid]; ok {
			return f.name
		}
		if f := l.routine(oid); f != nil {
			return either(slices.Contains(l.path, f.schema), qualified(f.Name.Last()), qualified(f.Name[1:]...))
		}
	}
	return strconv.FormatInt(oid, 10)
}

func (l *listing) Find(label types.Label, name string) (int64, error) {
	if label == types.RegType.Label {
		return findType(name)
	}
	if label == types.RegProcedure.Label {
		name, _, _ = strings.Cut(name, "(") // no two functions share a name
	}
	parts, err := parser.ParseName(name, ast.DialectDefault)
	if err != nil {
		return 0, sqlerr.New(sqlerr.InvalidName, "INVALID_IDENTIFIER", "'%.200s' is not a name.", name)
	}
	switch label {
	case types.RegClass.Label:
		if t := l.tableNamed(parts); t != nil {
			return int64(t.oid), nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedTable, resolve.NotFound, "The table or view %s cannot be found.", types.Quote(parts...))
	case types.RegNamespace.Label:
		if s := l.schemaNamed(parts[0]); s != nil && len(parts) == 1 {
			return int64(s.oid), nil
		}
		return 0, sqlerr.New(sqlerr.InvalidSchemaName, "SCHEMA_NOT_FOUND", "There is no schema %s.", types.Quote(parts...))
	case types.RegRole.Label:
		if oid := int64(RoleOID(parts[0])); l.Role(oid) != "" && len(parts) == 1 {
			return oid, nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedObject, "PRINCIPAL_NOT_FOUND", "There is no user or role %s.", types.Quote(parts...))
	}
	return l.findFunction(parts)
}

func (l *listing) findFunction(parts []string) (int64, error) {
	name, schemas := parts[len(parts)-1], l.searched()
	if len(parts) > 1 {
		schemas = []*schema{l.schemaNamed(parts[len(parts)-2])}
	}
	for _, s := range schemas {
		for _, f := range builtIns() {
			if s != nil && s.oid == pgCatalogOID && strings.EqualFold(f.name, name) {
				return int64(f.oid), nil
			}
		}
		for _, f := range l.functions {
			if f.schema == s && strings.EqualFold(f.Name.Last(), name) {
				return int64(f.OID), nil
			}
		}
	}
	return 0, sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVED_ROUTINE", "Cannot resolve the function %s.", types.Quote(parts...))
}

// findType takes PostgreSQL's names, and then any type that a cast takes.
func findType(name string) (int64, error) {
	bare, isArray := strings.CutSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), pgCatalog+"."), "[]")
	if element, ok := strings.CutPrefix(bare, "_"); ok {
		bare, isArray = element, true
	}
	if t := postgres.Named(strings.Trim(bare, `"`)); t != nil && bare != "char" && (!isArray || t.ArrayOID != 0) {
		return int64(either(isArray, t.ArrayOID, t.OID)), nil
	}
	if t, err := parser.ParseType(name, ast.DialectDefault); err == nil {
		return int64(postgres.OID(t)), nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedObject, "UNSUPPORTED_DATATYPE", "There is no type '%.200s'.", name)
}

func (l *listing) Visible(label types.Label, oid int64) (visible, exists bool) {
	switch label {
	case types.RegClass.Label:
		t := l.table(oid)
		return t != nil && l.tableNamed([]string{t.name}) == t, t != nil
	case types.RegType.Label:
		return true, postgres.Find(uint32(oid)) != nil
	}
	if f := l.routine(oid); f != nil {
		return slices.Contains(l.path, f.schema), true
	}
	_, exists = builtInByOID()[oid]
	return true, exists
}

func (l *listing) Role(oid int64) string {
	for _, r := range l.roles {
		if int64(r.oid) == oid {
			return r.name
		}
	}
	return ""
}

func (l *listing) SearchPath(implicit bool) (names []string) {
	for _, s := range either(implicit, l.searched(), l.path) {
		names = append(names, s.name)
	}
	return names
}

func (l *listing) Comment(ctx context.Context, class string, oid int64, column int) string {
	in := func(name string) bool { return class == "" || class == name }
	if t := l.table(oid); t != nil && in("pg_class") {
		switch c := l.open(ctx, t); {
		case column == 0:
			return c.comment
		case column > 0 && column <= len(c.fields):
			return commentOf(c.fields[column-1])
		}
	}
	if column != 0 {
		return ""
	}
	if s := l.schema(oid); s != nil && in("pg_namespace") {
		return s.comment
	}
	if f := l.routine(oid); f != nil && in("pg_proc") {
		return f.Comment
	}
	for _, e := range l.catalogs {
		if int64(e.OID) == oid && in("pg_database") {
			return e.Comment
		}
	}
	return either(class == "pg_proc", builtInByOID()[oid].help, "")
}

func (l *listing) Definition(ctx context.Context, of function.Definition, oid int64, part int) string {
	t, f := l.table(oid), l.routine(oid)
	switch {
	case of == function.ViewDefinition && t != nil:
		return t.viewText()
	case of == function.ConstraintDefinition:
		return l.constraintText(ctx, uint32(oid))
	case of == function.IndexDefinition && t != nil && t.index != nil && part == 0:
		return t.index.indexText()
	case of == function.IndexDefinition && t != nil && t.index != nil && part > 0 && part <= len(t.index.Columns):
		return qualified(t.index.Columns[part-1])
	case of == function.FunctionDefinition && f != nil:
		return f.text()
	case of == function.FunctionResult && f != nil:
		return f.resultText()
	case of == function.FunctionArguments && f != nil:
		return fieldList(f.params())
	case of == function.FunctionArguments:
		return builtInByOID()[oid].usage
	}
	return ""
}

func (l *listing) constraintText(ctx context.Context, oid uint32) string {
	if k := l.keyByOID[oid]; k != nil && k.oid == oid {
		return l.keyText(k)
	}
	found, ok := l.checkByOID.Load(oid)
	if !ok {
		l.openAll(ctx, l.tables)
		found, _ = l.checkByOID.Load(oid)
	}
	if c, ok := found.(*check); ok {
		return "CHECK (" + c.text + ")"
	}
	return ""
}

func (l *listing) Size(ctx context.Context, oid int64) (int64, bool) {
	t := l.table(oid)
	if t == nil {
		return 0, false
	}
	if snapshot := l.open(ctx, t).snapshot; snapshot != nil {
		return snapshot.SizeInBytes(), true
	}
	return 0, t.kind != kindTable || t.entry == nil
}

func (l *listing) CatalogSize(ctx context.Context, catalog string) (total int64, known bool) {
	if !strings.EqualFold(catalog, l.database()) && catalog != strconv.Itoa(int(l.catalog.OID)) {
		return 0, false
	}
	l.openAll(ctx, l.tables)
	for _, t := range l.tables {
		size, _ := l.Size(ctx, int64(t.oid))
		total += size
	}
	return total, true
}
