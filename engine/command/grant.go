package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const invalidGrant sqlerr.State = "0LP01"

func grantTag(revoke bool) string {
	if revoke {
		return "REVOKE"
	}
	return "GRANT"
}

// granteeID also knows PUBLIC, and Unity Catalog's name for it.
func (e *Env) granteeID(a *catalog.Accounts, name ast.Ident) (string, error) {
	p, err := e.principal(a, name)
	switch {
	case err == nil:
		return p.ID, nil
	case strings.EqualFold(name.Name, catalog.Public), strings.EqualFold(name.Name, "account users"):
		return catalog.Public, nil
	}
	return "", err
}

// securables finds the entries that s stands for. It is not a location.
func (e *Env) securables(ctx context.Context, s ast.Securable) ([]*catalog.Entry, error) {
	if s.InSchema || s.Kind == "CATALOG" || s.Kind == "SCHEMA" {
		entry, err := e.namespace(ctx, s.Name, s.Kind == "CATALOG")
		if err != nil || !s.InSchema {
			return []*catalog.Entry{entry}, err
		}
		list := e.Txn.Names().List
		if s.Kind == "FUNCTION" {
			list = e.Txn.Names().Functions
		}
		entries, err := list(ctx, entry.Name)
		return e.Visible(ctx, entries), err
	}
	if s.Kind == pipelineKind {
		entry, err := e.namedPipeline(ctx, s.Name)
		return []*catalog.Entry{entry}, err
	}
	parts, err := e.parts(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	var o *resolve.Object
	if s.Kind != "FUNCTION" {
		o, err = e.Object(ctx, parts)
	} else if o, err = e.SQLFunction(ctx, parts, nil); o == nil && err == nil {
		err = noFunction(parts)
	}
	switch {
	case err != nil:
	case o.Temp != nil:
		err = notPermanent("A grant or an owner", o)
	case o.Entry == nil:
		err = sqlerr.New(sqlerr.WrongObjectType, "EXPECT_TABLE_NOT_PATH", "%s is a path, which has no owner or grants of its own.", o.Name).WithHint("Grant ON LOCATION instead.")
	case s.Kind == "VIEW" && !o.IsView():
		err = sqlerr.New(sqlerr.WrongObjectType, "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "%s is a table, not a view.", o.Name)
	default:
		return []*catalog.Entry{o.Entry}, nil
	}
	return nil, sqlerr.Locate(err, s.Name.Position())
}

func (e *Env) grant(ctx context.Context, s *ast.Grant) error {
	for _, object := range s.Objects {
		if object.Kind == "LOCATION" {
			if err := e.grantLocation(ctx, s, object.Path); err != nil {
				return sqlerr.Locate(err, object.Name.Position())
			}
			continue
		}
		entries, err := e.securables(ctx, object)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := e.grantOn(ctx, s, entry, object.InSchema); err != nil {
				return err
			}
		}
	}
	return nil
}

// grantOn passes over what does not apply to a view if the entry is one among all of a schema's.
func (e *Env) grantOn(ctx context.Context, s *ast.Grant, entry *catalog.Entry, among bool) error {
	if err := e.RequireOn(ctx, entry, access.Own); err != nil {
		return err
	}
	kind := entry.Kind
	if among && kind == catalog.KindView {
		kind = catalog.KindManaged
	}
	privileges, err := parsePrivileges(s.Privileges, kind)
	if err != nil {
		return err
	}
	a, err := e.Txn.Names().Accounts(ctx)
	if err != nil {
		return err
	}
	if kept := privileges & access.Implicit(entry); s.Revoke && kept != 0 {
		e.Notice("Every user keeps " + kept.Names()[0] + " on " + entry.Name.String() + ".")
	}
	if entry.Grants, err = e.regrant(a, entry.Grants, s, privileges&access.Grantable(entry.Kind)); err != nil {
		return err
	}
	return e.Txn.Names().Put(entry)
}

func parsePrivileges(names []ast.Ident, kind catalog.Kind) (all access.Privilege, err error) {
	for _, name := range names {
		p := access.Parse(name.Name, kind)
		if p == 0 || !access.Grantable(kind).Has(p) {
			return 0, sqlerr.New(invalidGrant, "INVALID_PRIVILEGE", "%s is not a privilege on a %s, which has %s.",
				name.Name, access.Noun(kind), strings.Join(access.Grantable(kind).Names(), ", ")).At(name.Position())
		}
		all |= p
	}
	return all, nil
}

func (e *Env) regrant(a *catalog.Accounts, grants catalog.Grants, s *ast.Grant, privileges access.Privilege) (catalog.Grants, error) {
	if grants == nil {
		grants = catalog.Grants{}
	}
	for _, grantee := range s.Grantees {
		id, err := e.granteeID(a, grantee)
		if err != nil {
			return nil, sqlerr.Locate(err, grantee.Position())
		}
		held := access.FromStored(grants[id]) | privileges
		if s.Revoke {
			held &^= privileges
		}
		if grants[id] = held.Stored(); held == 0 {
			delete(grants, id)
		}
	}
	return grants, nil
}

// grantLocation follows links now, so that one which is changed later carries no grant along.
func (e *Env) grantLocation(ctx context.Context, s *ast.Grant, path string) error {
	if err := e.Rights.RequireAdmin("grant or revoke on a location"); err != nil {
		return err
	}
	privileges, err := parsePrivileges(s.Privileges, access.KindLocation)
	if err != nil {
		return err
	}
	given, err := resolve.Location(path)
	if err != nil {
		return err
	}
	return e.Txn.Names().ChangeAccounts(ctx, func(a *catalog.Accounts) error {
		location := access.RealPath(given)
		switch {
		case s.Revoke && a.Locations[given] != nil:
			location = given
		case location == "":
			return sqlerr.New("42K05", "INVALID_LOCATION", "The location %s cannot be followed.", given)
		case !s.Revoke && e.Reserved.Holds(location):
			return sqlerr.New(invalidGrant, "LOCATION_OVERLAP", "The location %s is the server's own, and cannot be granted.", given)
		case a.Locations == nil:
			a.Locations = map[string]catalog.Grants{}
		}
		grants, err := e.regrant(a, a.Locations[location], s, privileges)
		if a.Locations[location] = grants; len(grants) == 0 {
			delete(a.Locations, location)
		}
		return err
	})
}

func (e *Env) setOwner(ctx context.Context, s *ast.SetOwner) error {
	entries, err := e.securables(ctx, s.Object)
	if err != nil {
		return err
	}
	entry := entries[0]
	if err := e.RequireOn(ctx, entry, access.Own); err != nil {
		return err
	}
	if err := e.checkNotInPipeline(entry); err != nil {
		return err
	}
	a, err := e.Txn.Names().Accounts(ctx)
	if err != nil {
		return err
	}
	owner, err := e.principal(a, s.Owner)
	switch {
	case err != nil:
		return sqlerr.Locate(err, s.Owner.Position())
	case e.Rights.Admin:
		entry.Registrar = ""
	case !e.Rights.Is(owner.ID):
		// A view would start to run with that owner's rights.
		return access.Denied("%s is not a member of %s.", types.Quote(e.User), types.Quote(owner.Name))
	}
	// A pipeline's tables go with it.
	members, err := pipeline.Members(ctx, e.Txn.Names(), entry)
	for _, owned := range append(members, entry) {
		if owned.Owner, owned.OwnerID = owner.Name, owner.ID; err == nil {
			err = e.Txn.Names().Put(owned)
		}
	}
	return err
}
