package system

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// privileges answers has_table_privilege and its kin from a copy of the catalog. Unlike a listing it
// knows the objects that the user may not see, since the answer for those is false and not an error.
type privileges struct {
	ctx      context.Context
	listing  *listing
	asker    *access.Rights
	accounts *catalog.Accounts
	byOID    map[int64]*catalog.Entry
	byName   map[entryKey]*catalog.Entry
}

type entryKey struct {
	name       string
	isFunction bool
}

func keyOf(name catalog.Name, isFunction bool) entryKey {
	return entryKey{strings.ToLower(name.String()), isFunction}
}

// Privileges serves function.Env. Only binding may call it.
func (s *Statement) Privileges() (_ function.Privileges, err error) {
	if s.privileges != nil {
		return s.privileges, nil
	}
	scope := s.conn.Scope
	p := &privileges{ctx: s.ctx, asker: scope.Rights, byOID: map[int64]*catalog.Entry{}, byName: map[entryKey]*catalog.Entry{}}
	if p.listing, err = s.listing(scope.Place.Catalog); err != nil {
		return nil, err
	}
	if p.accounts, err = scope.Txn.Names().Accounts(s.ctx); err != nil {
		return nil, err
	}
	entries, err := scope.Txn.Names().Contents(s.ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		p.byOID[int64(e.OID)], p.byName[keyOf(e.Name, e.Kind == catalog.KindFunction)] = e, e
	}
	s.privileges = p
	return p, nil
}

// Get makes p an access.Names.
func (p *privileges) Get(_ context.Context, name catalog.Name) (*catalog.Entry, error) {
	return p.byName[keyOf(name, false)], nil
}

func (p *privileges) IsMember(role string) bool {
	principal := p.accounts.Named(role)
	return strings.EqualFold(role, catalog.Public) || principal != nil && p.asker.Is(principal.ID)
}

// kinds has the kind of entry, and the type whose input finds one, for each family of functions.
var kinds = map[string]struct {
	entry catalog.Kind
	reg   *types.Type
}{
	"database": {catalog.KindCatalog, nil}, "schema": {catalog.KindSchema, types.RegNamespace},
	"table": {catalog.KindManaged, types.RegClass}, "function": {catalog.KindFunction, types.RegProcedure},
}

func (p *privileges) Holds(user function.Reference, kind string, object function.Reference, wanted string) (*bool, error) {
	rights, err := p.rightsOf(user)
	if err != nil {
		return nil, err
	}
	mayAsk := p.asker.Admin || p.asker.Is(rights.ID) || rights.ID == catalog.Public
	if kind == "role" {
		role, err := p.rightsOf(object)
		if err == nil && !mayAsk {
			err = errAskedOfAnother
		}
		return new(err == nil && (rights.Admin || rights.Is(role.ID) && !strings.Contains(strings.ToUpper(wanted), " OPTION"))), err
	}
	entry, exists, err := p.find(kind, object)
	if !exists {
		return nil, err
	}
	// What has no entry is built in or temporary.
	held := access.Select | access.UseSchema | access.Execute
	if entry != nil {
		if own, _ := p.asker.On(p.ctx, p, entry); !mayAsk && !own.Has(access.Own) {
			return nil, errAskedOfAnother
		}
		if held, err = rights.On(p.ctx, p, entry); err != nil {
			return nil, err
		}
	}
	return holdsAny(held, kinds[kind].entry, wanted)
}

var errAskedOfAnother = access.Denied("only an administrator or an owner may ask about another user's privileges.")

func holdsAny(held access.Privilege, kind catalog.Kind, wanted string) (*bool, error) {
	found := false
	for name := range strings.SplitSeq(strings.ToUpper(wanted), ",") {
		name, toGrant := strings.CutSuffix(strings.TrimSpace(name), " WITH GRANT OPTION")
		needed := access.Parse(name, kind)
		switch {
		case kind == catalog.KindManaged && slices.Contains([]string{"REFERENCES", "TRIGGER", "MAINTAIN"}, name):
			needed = access.Own
		case kind == catalog.KindCatalog && (name == "TEMP" || name == "TEMPORARY"):
			needed = access.UseCatalog
		case kind == catalog.KindSchema && name == "CREATE":
			needed = access.CreateTable
		case needed == 0 || !access.Grantable(kind).Has(needed):
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PRIVILEGE", "'%.100s' is not a privilege on a %s.", name, access.Noun(kind))
		}
		found = found || held.Has(needed) && (!toGrant || held.Has(access.Own))
	}
	return &found, nil
}

func (p *privileges) rightsOf(user function.Reference) (*access.Rights, error) {
	is := func(name string) bool {
		return strings.EqualFold(name, user.Name) || user.Name == "" && int64(RoleOID(name)) == user.OID
	}
	if user == (function.Reference{}) || is(p.listing.user) {
		return p.asker, nil
	}
	if i := slices.IndexFunc(p.accounts.Principals, func(c *catalog.Principal) bool { return is(c.Name) }); i >= 0 {
		return access.Of(p.accounts, p.accounts.Principals[i].ID), nil
	}
	if is(catalog.Public) {
		return access.Of(p.accounts, catalog.Public), nil
	}
	// An owner who has no account came in as an administrator.
	if i := slices.IndexFunc(p.listing.roles, func(r role) bool { return is(r.name) }); i >= 0 {
		return access.Administrator(p.listing.roles[i].name), nil
	}
	if user.Name == "" {
		return &access.Rights{}, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "PRINCIPAL_NOT_FOUND", "There is no user or role %s.", types.Quote(user.Name))
}

// find returns no entry for an object that exists outside the catalog.
func (p *privileges) find(kind string, object function.Reference) (entry *catalog.Entry, exists bool, err error) {
	l, oid := p.listing, object.OID
	switch {
	case object.Name == "":
	case kind == "database":
		if entry = p.byName[keyOf(catalog.Name{object.Name}, false)]; entry == nil {
			err = sqlerr.New(sqlerr.InvalidCatalogName, "CATALOG_NOT_FOUND", "There is no catalog %s.", types.Quote(object.Name))
		}
		return entry, entry != nil, err
	default:
		name := object.Name
		if kind == "schema" {
			name = qualified(name) // PostgreSQL takes this one as it is spelled
		}
		if oid, err = l.Find(kinds[kind].reg.Label, name); err != nil {
			if entry = p.findHidden(kind, name); entry == nil {
				return nil, false, err
			}
			return entry, true, nil
		}
	}
	if entry = p.byOID[oid]; entry != nil {
		return entry, true, nil
	}
	_, builtIn := builtInByOID()[oid]
	return nil, builtIn || l.table(oid) != nil || l.schema(oid) != nil, nil
}

func (p *privileges) findHidden(kind, text string) *catalog.Entry {
	if kind == "function" {
		text, _, _ = strings.Cut(text, "(")
	}
	parts, err := parser.ParseName(text, ast.DialectDefault)
	if err != nil {
		return nil
	}
	here := p.listing.catalog.Name
	candidates := []catalog.Name{parts}
	switch {
	case kind == "schema", len(parts) == 2:
		candidates[0] = slices.Concat(here, parts)
	case len(parts) == 1:
		candidates = nil
		for _, s := range p.listing.path {
			candidates = append(candidates, here.Child(s.name).Child(parts[0]))
		}
	}
	for _, name := range candidates {
		if entry := p.byName[keyOf(name, kind == "function")]; entry != nil {
			return entry
		}
	}
	return nil
}
