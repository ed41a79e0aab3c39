package system

import (
	"cmp"
	"context"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/storage/delta"
)

// listing is the names in one catalog when a statement was planned. It does not change, and what it
// reads later it reads without the connection, so any goroutine may use it.
type listing struct {
	user      string
	catalog   *catalog.Entry
	catalogs  []*catalog.Entry
	schemas   []*schema
	tables    []*table
	functions []*routine
	roles     []role
	// path has the schemas of search_path that exist.
	path     []*schema
	settings func() []settings.Detail
	logs     *delta.Logs

	schemaByName map[string]*schema
	tableByOID   map[uint32]*table
	// keyByOID finds a key by its own oid or by its index's.
	keyByOID map[uint32]*key
	// checkByOID has the CHECK constraints of the tables that have been read.
	checkByOID sync.Map
}

type schema struct {
	oid, owner    uint32
	name, comment string
	tables        map[string]*table
}

func (s *Statement) listing(catalogName string) (*listing, error) {
	if l := s.listings[catalogName]; l != nil {
		return l, nil
	}
	scope := s.conn.Scope
	entry, err := scope.CatalogEntry(s.ctx, catalogName)
	if err != nil {
		return nil, err
	}
	l := &listing{
		user: scope.User, catalog: entry, settings: s.allSettings, logs: scope.Logs,
		schemaByName: map[string]*schema{}, tableByOID: map[uint32]*table{}, keyByOID: map[uint32]*key{},
	}
	if err := l.read(s.ctx, s.conn); err != nil {
		return nil, err
	}
	if s.listings == nil {
		s.listings = map[string]*listing{}
	}
	s.listings[catalogName] = l
	return l, nil
}

func (l *listing) read(ctx context.Context, conn Connection) (err error) {
	if err := l.readRoles(ctx, conn.Scope); err != nil {
		return err
	}
	names := conn.Scope.Txn.Names()
	contents, err := names.Contents(ctx, l.catalog.Name)
	if err == nil {
		l.catalogs, err = names.List(ctx, nil)
	}
	if err != nil {
		return err
	}
	contents, l.catalogs = visibleEntries(ctx, conn.Scope, contents), visibleEntries(ctx, conn.Scope, l.catalogs)
	for _, e := range l.catalogs {
		l.admitRole(e.Owner)
	}
	l.addBuiltIn()
	held := conn.Scope.Txn.Held()
	for _, e := range contents {
		parent := l.schemaByName[strings.ToLower(e.Name[1])]
		switch {
		case e.Kind == catalog.KindSchema && parent == nil:
			l.addSchema(&schema{oid: e.OID, owner: l.admitRole(e.Owner), name: e.Name.Last(), comment: e.Comment})
		case e.Kind == catalog.KindSchema || parent == nil:
		case e.Kind == catalog.KindFunction:
			l.functions = append(l.functions, &routine{Entry: e, schema: parent, owner: l.admitRole(e.Owner)})
		default:
			t := l.addEntry(parent, e)
			t.location = conn.Scope.Catalog.Location(e)
			t.held = held[t.location]
		}
	}
	if views := conn.Scope.Temp.Views; len(views) > 0 {
		temporary := l.addSchema(&schema{oid: temporarySchemaOID, owner: bootstrapRoleOID, name: temporarySchema})
		for _, name := range slices.Sorted(maps.Keys(views)) {
			l.addEntry(temporary, views[name].Entry)
		}
	}
	l.addKeys()
	for _, name := range conn.Scope.Place.SearchPath {
		if s := l.schemaNamed(name); s != nil && !slices.Contains(l.path, s) {
			l.path = append(l.path, s)
		}
	}
	return nil
}

// derivedOID numbers what has no entry of its own. It lies far above the entries' oids, and fits an INT.
func derivedOID(parts ...string) uint32 {
	const lowest = 1 << 30
	h := fnv.New32a()
	_, _ = h.Write([]byte(strings.ToLower(strings.Join(parts, "\x00"))))
	return lowest + h.Sum32()%lowest
}

func (l *listing) addBuiltIn() {
	l.addSchema(&schema{oid: pgCatalogOID, owner: bootstrapRoleOID, name: pgCatalog})
	l.addSchema(&schema{oid: informationSchemaOID, owner: bootstrapRoleOID, name: informationSchema})
	for _, rel := range relations() {
		l.addTable(&table{oid: rel.oid, owner: bootstrapRoleOID, schema: l.schemaByName[rel.schema], name: rel.name, kind: rel.kind, builtIn: rel})
	}
}

func (l *listing) addSchema(s *schema) *schema {
	s.tables = map[string]*table{}
	l.schemas, l.schemaByName[strings.ToLower(s.name)] = append(l.schemas, s), s
	return s
}

func (l *listing) addEntry(parent *schema, e *catalog.Entry) *table {
	t := &table{oid: e.OID, owner: l.admitRole(cmp.Or(e.Owner, bootstrapRole)), schema: parent, name: e.Name.Last(), kind: kindTable, entry: e}
	if !e.IsTable() {
		t.kind = kindView
	}
	l.addTable(t)
	return t
}

func (l *listing) addTable(t *table) {
	l.tables, l.tableByOID[t.oid] = append(l.tables, t), t
	if name := strings.ToLower(t.name); t.schema.tables[name] == nil {
		t.schema.tables[name] = t
	}
}

// schemaNamed follows the same other names as a statement's own look-ups do.
func (l *listing) schemaNamed(name string) *schema {
	switch name = strings.ToLower(name); {
	case name == "$user":
		name = strings.ToLower(l.user)
	case name == "pg_temp":
		name = temporarySchema
	case name == "public" && l.schemaByName[name] == nil:
		name = catalog.DefaultSchema
	}
	return l.schemaByName[name]
}

// searched lists the schemas in which a bare name is looked up.
func (l *listing) searched() []*schema {
	var implicit []*schema
	for _, name := range []string{temporarySchema, pgCatalog} {
		if s := l.schemaByName[name]; s != nil && !slices.Contains(l.path, s) {
			implicit = append(implicit, s)
		}
	}
	return append(implicit, l.path...)
}

func (l *listing) tableNamed(parts []string) *table {
	var schemas []*schema
	switch n := len(parts); {
	case n == 1:
		schemas = l.searched()
	case n == 2 || n == 3 && strings.EqualFold(parts[0], l.catalog.Name.Last()):
		if s := l.schemaNamed(parts[n-2]); s != nil {
			schemas = append(schemas, s)
		}
	}
	for _, s := range schemas {
		if t := s.tables[strings.ToLower(parts[len(parts)-1])]; t != nil {
			return t
		}
	}
	return nil
}

func (l *listing) estimate(how fill) exec.Guess {
	const few = 20
	if how.rows == nil {
		return exec.Guess{Rows: 1}
	}
	// If no filter seems to shrink a table, it is the side of each join that streams, and keeps its order.
	return exec.Guess{Rows: max(few, how.perTable*float64(len(l.tables))), Distinct: either(how.ordered, 1.0, 0)}
}

// visibleEntries removes what the user may not see, and lets the statement read the logs of the rest.
func visibleEntries(ctx context.Context, scope *resolve.Scope, entries []*catalog.Entry) []*catalog.Entry {
	if scope.Rights.Admin {
		return entries
	}
	return slices.DeleteFunc(entries, func(e *catalog.Entry) bool {
		return scope.Require(ctx, &resolve.Object{Entry: e, Location: scope.Catalog.Location(e)}, 0) != nil
	})
}
