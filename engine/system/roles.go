package system

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
)

// role is a user or a role.
type role struct {
	oid          uint32
	name         string
	login, admin bool
	// memberOf names the roles of which it is a direct member.
	memberOf []string
}

// readRoles lists everyone for an administrator, and for a user only themselves and their roles.
func (l *listing) readRoles(ctx context.Context, scope *resolve.Scope) error {
	accounts, err := scope.Txn.Names().Accounts(ctx)
	if err != nil {
		return err
	}
	if accounts.Named(scope.User) == nil {
		l.roles = append(l.roles, role{oid: RoleOID(scope.User), name: scope.User, login: true, admin: scope.Rights.Admin})
	}
	for _, p := range accounts.Principals {
		if !scope.Rights.Admin && !scope.Rights.Is(p.ID) {
			continue
		}
		r := role{oid: RoleOID(p.Name), name: p.Name, login: p.Login, admin: access.Of(accounts, p.ID).Admin}
		for _, id := range p.Roles {
			r.memberOf = append(r.memberOf, accounts.WithID(id).Name)
		}
		l.roles = append(l.roles, r)
	}
	l.admitRole(l.user)
	l.admitRole(bootstrapRole)
	return nil
}

// bootstrapRole owns what is built in.
const bootstrapRole = "deltasql"

// RoleOID returns the oid of a user or role.
func RoleOID(name string) uint32 {
	if name == "" || strings.EqualFold(name, bootstrapRole) {
		return bootstrapRoleOID
	}
	return derivedOID("role", name)
}

// admitRole returns an owner's oid, and makes sure that pg_roles lists it.
func (l *listing) admitRole(name string) uint32 {
	oid := RoleOID(name)
	if name != "" && l.Role(int64(oid)) == "" {
		l.roles = append(l.roles, role{oid: oid, name: name, login: name == l.user})
	}
	return oid
}
