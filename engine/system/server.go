package system

import "strconv"

// The tables of pg_catalog that describe the server: its catalogs, schemas, users and settings.

func (r *rows) namespaces() {
	for _, s := range r.schemas {
		r.add(Row{"oid": s.oid, "nspname": s.name, "nspowner": s.owner})
	}
}

func (r *rows) databases() {
	for _, e := range r.catalogs {
		r.add(Row{
			"oid": e.OID, "datname": e.Name.Last(), "datdba": RoleOID(e.Owner), "encoding": utf8Encoding, "datlocprovider": "c",
			"datallowconn": true, "datconnlimit": -1, "dattablespace": defaultTablespaceOID, "datcollate": "C", "datctype": "C",
		})
	}
}

func (r *rows) databaseDescriptions() {
	for _, e := range r.catalogs {
		if e.Comment != "" {
			r.add(Row{"objoid": e.OID, "classoid": classOID("pg_database"), "description": e.Comment})
		}
	}
}

const hiddenPassword = "********"

func (r *rows) pgRoles() {
	for _, role := range r.roles {
		r.add(Row{
			"oid": role.oid, "rolname": role.name, "rolsuper": role.admin, "rolinherit": true, "rolcreaterole": role.admin, "rolcreatedb": role.admin,
			"rolcanlogin": role.login, "rolreplication": false, "rolconnlimit": -1, "rolpassword": hiddenPassword, "rolbypassrls": false,
		})
	}
}

func (r *rows) users() {
	for _, role := range r.roles {
		if role.login {
			r.add(Row{
				"usename": role.name, "usesysid": role.oid, "usecreatedb": role.admin, "usesuper": role.admin,
				"userepl": false, "usebypassrls": false, "passwd": hiddenPassword,
			})
		}
	}
}

func (r *rows) memberships() {
	for _, role := range r.roles {
		for _, group := range role.memberOf {
			r.add(Row{"roleid": RoleOID(group), "member": role.oid, "grantor": bootstrapRoleOID})
		}
	}
}

func (r *rows) pgSettings() {
	for _, s := range r.settings() {
		kind := "string"
		if _, err := strconv.Atoi(s.Value); err == nil && (!s.Changeable || s.Unit != "") {
			kind = "integer"
		} else if s.Default == "on" || s.Default == "off" {
			kind = "bool"
		}
		r.add(Row{
			"name": s.Name, "setting": s.Value, "unit": nullIfEmpty(s.Unit), "short_desc": s.Help, "category": either(s.Changeable, "Client Connection Defaults", "Preset Options"),
			"context": either(s.Changeable, "user", "internal"), "vartype": kind, "source": either(s.Value == s.Initial, "default", "session"),
			"boot_val": s.Default, "reset_val": s.Initial, "pending_restart": false,
		})
	}
}

func (r *rows) accessMethods() {
	r.add(Row{"oid": deltaMethodOID, "amname": "delta", "amtype": "t"})
	r.add(Row{"oid": btreeMethodOID, "amname": "btree", "amtype": "i"})
}

func (r *rows) collations() {
	common := Row{"collnamespace": pgCatalogOID, "collowner": bootstrapRoleOID, "collisdeterministic": true, "collencoding": -1}
	r.add(Row{"oid": defaultCollationOID, "collname": "default", "collprovider": "d"}, common)
	r.add(Row{"oid": cCollationOID, "collname": "C", "collprovider": "c", "collcollate": "C", "collctype": "C"}, common)
}

func (r *rows) languages() {
	r.add(Row{"oid": internalLanguageOID, "lanname": "internal", "lanowner": bootstrapRoleOID})
	r.add(Row{"oid": sqlLanguageOID, "lanname": "sql", "lanowner": bootstrapRoleOID, "lanpltrusted": true})
}

func (r *rows) tablespaces() {
	r.add(Row{"oid": defaultTablespaceOID, "spcname": "pg_default", "spcowner": bootstrapRoleOID})
}
