package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

// grantFields are Unity Catalog's.
var grantFields = TextFields("Principal", "ActionType", "ObjectType", "ObjectKey")

// showGrants lists the grants that bear on an object, or all. Only an owner is shown other people's.
func (e *Env) showGrants(ctx context.Context, s *ast.ShowGrants) ([]Row, error) {
	a, err := e.Txn.Names().Accounts(ctx)
	if err != nil {
		return nil, err
	}
	list := grantList{Env: e, accounts: a}
	if s.Grantee != nil {
		id, err := e.granteeID(a, *s.Grantee)
		if err != nil {
			return nil, sqlerr.Locate(err, s.Grantee.Position())
		}
		list.only = access.Of(a, id)
	}
	if s.Object == nil || s.Object.Kind != "LOCATION" {
		err = list.addEntries(ctx, s.Object)
	}
	if err == nil && (s.Object == nil || s.Object.Kind == "LOCATION") {
		err = list.addLocations(s.Object)
	}
	slices.SortFunc(list.rows, slices.Compare)
	var rows []Row
	for _, r := range slices.CompactFunc(list.rows, slices.Equal) {
		rows = append(rows, Row{r[0], r[1], r[2], r[3]})
	}
	return rows, err
}

type grantList struct {
	*Env
	accounts *catalog.Accounts
	// only, if not nil, narrows the list to what that principal holds.
	only *access.Rights
	rows [][]string
}

func (l *grantList) addEntries(ctx context.Context, object *ast.Securable) (err error) {
	var entries []*catalog.Entry
	if object != nil {
		entries, err = l.securables(ctx, *object)
	} else {
		entries, err = l.Txn.Names().Contents(ctx, nil)
	}
	if err != nil {
		return err
	}
	for _, entry := range l.Visible(ctx, entries) {
		line := []*catalog.Entry{entry}
		if object != nil {
			if line, err = access.Lineage(ctx, l.Txn.Names(), entry); err != nil {
				return err
			}
		}
		owns := l.RequireOn(ctx, entry, access.Own) == nil
		for _, step := range line {
			l.add(step.Grants, access.Grantable(entry.Kind), owns, step.Kind, step.Name.Dotted())
		}
	}
	return nil
}

func (l *grantList) addLocations(object *ast.Securable) (err error) {
	var location string
	if object != nil {
		if location, err = resolve.Location(object.Path); err != nil {
			return err
		}
		location = access.RealPath(location)
	}
	for dir, grants := range l.accounts.Locations {
		if object == nil || access.Within(location, dir) {
			l.add(grants, access.Grantable(access.KindLocation), l.Rights.Admin, access.KindLocation, dir)
		}
	}
	return nil
}

func (l *grantList) add(grants catalog.Grants, relevant access.Privilege, owns bool, kind catalog.Kind, key string) {
	for id, stored := range grants {
		holder := access.Of(l.accounts, id)
		if !holder.Is(id) || !owns && !l.Rights.Is(id) || l.only != nil && !l.only.Is(id) {
			continue
		}
		for _, name := range (access.FromStored(stored) & relevant).Names() {
			l.rows = append(l.rows, []string{holder.Name, name, strings.ToUpper(access.Noun(kind)), key})
		}
	}
}
