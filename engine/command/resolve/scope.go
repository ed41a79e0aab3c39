// Package resolve finds what the names in a statement stand for.
package resolve

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/lineage"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
)

// Services are the parts that all connections share.
type Services struct {
	Catalog *catalog.Catalog
	Files   object.Store
	Logs    *delta.Logs
	Runtime *exec.Runtime
	Lineage lineage.Keeper
	// Reserved is what no grant on a location reaches.
	Reserved access.Reserved
}

// Place is where names that are not written in full are looked up.
type Place struct {
	Catalog    string
	SearchPath []string
}

// System has the tables of pg_catalog and information_schema.
type System interface {
	// Relation returns nil unless the name is one of theirs.
	Relation(parts []string, place Place) (*planner.Relation, error)
}

// Scope resolves the names of one statement.
type Scope struct {
	*Services
	Place  Place
	Txn    *txn.Txn
	Temp   *Temporaries
	User   string
	Zone   *time.Location
	Notice func(message string)
	// Rights are the user's.
	Rights *access.Rights
	// WriteNeeds is what the statement needs on a table that it writes. Without it, only an administrator may.
	WriteNeeds access.Privilege
	System     System
	// Refreshes and Maintains say that the statement may write a dataset: it is a refresh, or only moves rows.
	Refreshes, Maintains bool
	// PipelineID, Meet and OnInput are those of pipeline.Names.
	PipelineID string
	Meet       func(name catalog.Name) error
	OnInput    func(name string)
	// Statement, unless nil, names tables whose logs are yet to be read.
	Statement ast.Node

	// Expanded lists the views and functions that planning has met so far, at any depth.
	Expanded []*Object
	// Followed has the ids of the tables and views that it has read.
	Followed []string
	// Reads lists them for lineage, with paths.
	Reads []Read
	// UsedVariable names a variable that it has met, if any.
	UsedVariable string
	views        map[*planner.View]*Object
	together     *exec.Together
}

// ForgetUses empties Expanded, Followed and UsedVariable.
func (s *Scope) ForgetUses() { s.Expanded, s.Followed, s.UsedVariable = nil, nil, "" }

// Object is a table, a view or a function.
type Object struct {
	// Name is the full name, a temporary view's one part, or the format and path as written.
	Name catalog.Name
	// Entry is nil for a path.
	Entry *catalog.Entry
	Temp  *Temporary
	// Location is empty for a view.
	Location string
	// Files is set for plain files, as in csv.`path`, and nil for a Delta table.
	Files *FileSource
}

// IsView reports whether o is a view, temporary or not.
func (o *Object) IsView() bool { return o.Entry != nil && o.Entry.Kind == catalog.KindView }

// CatalogEntry returns the named catalog. spark_catalog is another name for the default one.
func (s *Scope) CatalogEntry(ctx context.Context, name string) (*catalog.Entry, error) {
	e, err := s.findCatalog(ctx, name)
	if e != nil {
		err = s.RequireOn(ctx, e, 0)
	}
	if e != nil || err != nil {
		return e, err
	}
	return nil, sqlerr.New(sqlerr.InvalidCatalogName, "CATALOG_NOT_FOUND", "There is no catalog %s.%s", types.Quote(name), s.suggest(ctx, nil, name))
}

func (s *Scope) findCatalog(ctx context.Context, name string) (*catalog.Entry, error) {
	e, err := s.Txn.Names().Get(ctx, catalog.Name{name})
	if e == nil && err == nil && strings.EqualFold(name, "spark_catalog") {
		return s.Txn.Names().Get(ctx, catalog.Name{catalog.DefaultCatalog})
	}
	return e, err
}

// SchemaName completes the name of a schema, which need not exist, though its catalog must.
func (s *Scope) SchemaName(ctx context.Context, parts []string) (catalog.Name, error) {
	if len(parts) > 2 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "IDENTIFIER_TOO_MANY_NAME_PARTS", "A schema's name has at most two parts, and %s has more.", types.Quote(parts...))
	}
	if len(parts) == 1 {
		parts = []string{s.Place.Catalog, parts[0]}
	}
	parent, err := s.CatalogEntry(ctx, parts[0])
	if err != nil {
		return nil, err
	}
	return parent.Name.Child(parts[1]), nil
}

// Schema returns the named schema, or fails with the class SCHEMA_NOT_FOUND.
func (s *Scope) Schema(ctx context.Context, parts []string) (*catalog.Entry, error) {
	name, err := s.SchemaName(ctx, parts)
	if err != nil {
		return nil, err
	}
	e, err := s.findSchema(ctx, name[0], name[1])
	if e != nil {
		err = s.RequireOn(ctx, e, 0)
	}
	if e != nil || err != nil {
		return e, err
	}
	return nil, sqlerr.New(sqlerr.InvalidSchemaName, "SCHEMA_NOT_FOUND", "There is no schema %s.%s", name, s.suggest(ctx, name.Parent(), name.Last()))
}

// findSchema takes public, PostgreSQL's usual schema, for default unless it exists.
func (s *Scope) findSchema(ctx context.Context, catalogName, name string) (*catalog.Entry, error) {
	if name == "$user" {
		name = s.User
	}
	e, err := s.Txn.Names().Get(ctx, catalog.Name{catalogName, name})
	if e == nil && err == nil && strings.EqualFold(name, "public") {
		return s.Txn.Names().Get(ctx, catalog.Name{catalogName, catalog.DefaultSchema})
	}
	return e, err
}

// CurrentSchema returns the first schema of the search path that exists and may be used.
func (s *Scope) CurrentSchema(ctx context.Context) (*catalog.Entry, error) {
	if len(s.Place.SearchPath) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, "SCHEMA_NOT_FOUND", "No schema is current, because search_path is empty.")
	}
	for _, name := range s.Place.SearchPath {
		if e, err := s.findSchema(ctx, s.Place.Catalog, name); e != nil && s.Sees(ctx, e) || err != nil {
			return e, err
		}
	}
	return s.Schema(ctx, s.Place.SearchPath[:1])
}

// NewName completes the name of a table or view that is to be made. Its schema must exist.
func (s *Scope) NewName(ctx context.Context, parts []string) (catalog.Name, error) {
	if err := checkParts(parts); err != nil {
		return nil, err
	}
	var schema *catalog.Entry
	var err error
	if len(parts) == 1 {
		schema, err = s.CurrentSchema(ctx)
	} else {
		schema, err = s.Schema(ctx, parts[:len(parts)-1])
	}
	if err != nil {
		return nil, err
	}
	return schema.Name.Child(parts[len(parts)-1]), nil
}

func checkParts(parts []string) error {
	if len(parts) > 3 {
		return sqlerr.New(sqlerr.SyntaxError, "IDENTIFIER_TOO_MANY_NAME_PARTS", "A table's name has at most three parts, and %s has more.", types.Quote(parts...))
	}
	return nil
}

// Object returns the named table or view, or fails with the class TABLE_OR_VIEW_NOT_FOUND. It does
// not look at what a path holds. The user must have some privilege on it.
func (s *Scope) Object(ctx context.Context, parts []string) (*Object, error) {
	if relation, _ := s.systemRelation(planner.Ref{Name: parts}); relation != nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, SystemTable, "%s is a system table, which can only be queried and described.", types.Quote(relation.Name[1:]...))
	}
	o, err := s.object(ctx, parts, s.Place, s.Temp.Views, s.Rights)
	if err != nil {
		return nil, err
	}
	if err := s.checkPrivateNamed(ctx, o.Entry); err != nil {
		return nil, err
	}
	return o, s.Require(ctx, o, 0)
}

func (s *Scope) object(ctx context.Context, parts []string, place Place, temp Named[Temporary], rights *access.Rights) (*Object, error) {
	if view := temp.Get(parts); view != nil {
		return &Object{Name: view.Name, Entry: view.Entry, Temp: view, Files: fileSourceOf(view.Entry)}, nil
	}
	if o, err := Path(parts); o != nil || err != nil {
		return o, err
	}
	if err := checkParts(parts); err != nil {
		return nil, err
	}
	schemas, err := s.schemasFor(ctx, parts, place, rights)
	if err != nil {
		return nil, err
	}
	last := parts[len(parts)-1]
	for _, schema := range schemas {
		e, err := s.Txn.Names().Get(ctx, schema.Child(last))
		if err != nil {
			return nil, err
		}
		if e != nil {
			return &Object{Name: e.Name, Entry: e, Location: s.Catalog.Location(e), Files: fileSourceOf(e)}, nil
		}
	}
	var near []string
	for _, schema := range schemas {
		near = append(near, s.children(ctx, schema)...)
	}
	if len(parts) == 1 {
		near = slices.AppendSeq(near, maps.Keys(temp))
	}
	advice := sqlerr.Suggest(last, near)
	if len(schemas) == 0 && len(parts) > 1 {
		schema := parts[len(parts)-2]
		advice = " There is no schema " + types.Quote(parts[:len(parts)-1]...) + "." + s.suggest(ctx, catalog.Name{place.Catalog}, schema)
	}
	return nil, sqlerr.New(sqlerr.UndefinedTable, NotFound, "The table or view %s cannot be found.%s", types.Quote(parts...), advice)
}

// SystemTable is the class of the error for a system table where only another will do.
const SystemTable = "UNSUPPORTED_FEATURE.SYSTEM_TABLE"

// NotFound is the class of the error for a missing table or view.
const NotFound = "TABLE_OR_VIEW_NOT_FOUND"

// schemasFor returns the existing schemas in which a table of that name could be. One that may not
// be used is an error if it is named, and is passed over on the search path.
func (s *Scope) schemasFor(ctx context.Context, parts []string, place Place, rights *access.Rights) ([]catalog.Name, error) {
	if len(parts) > 1 {
		place.SearchPath = parts[len(parts)-2 : len(parts)-1]
	}
	if len(parts) == 3 {
		e, err := s.findCatalog(ctx, parts[0])
		if e == nil {
			return nil, err
		}
		place.Catalog = e.Name.Last()
	}
	var schemas []catalog.Name
	for _, name := range place.SearchPath {
		e, err := s.findSchema(ctx, place.Catalog, name)
		if err != nil {
			return nil, err
		}
		if e == nil {
			continue
		}
		if err := rights.Require(ctx, s.Txn.Names(), e, 0); err == nil {
			schemas = append(schemas, e.Name)
		} else if len(parts) > 1 || access.Denial(err) == nil {
			return nil, err
		}
	}
	return schemas, nil
}

func (s *Scope) suggest(ctx context.Context, parent catalog.Name, name string) string {
	return sqlerr.Suggest(name, s.children(ctx, parent))
}

// children serves suggestions only, so a fault leaves it empty.
func (s *Scope) children(ctx context.Context, parent catalog.Name) []string {
	entries, _ := s.Txn.Names().List(ctx, parent)
	entries = s.Visible(ctx, entries)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name.Last()
	}
	return names
}
