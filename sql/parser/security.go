package parser

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

var (
	principalWords = wordSet(`USER ROLE GROUP`)
	securableWords = wordSet(`CATALOG SCHEMA DATABASE NAMESPACE TABLE VIEW FUNCTION`)
)

// securityStatement returns nil, having read nothing, unless the statement is about users or grants.
func (p *parser) securityStatement() ast.Statement {
	switch verb, next := p.key(), p.peek(1).key; {
	case verb == "GRANT", verb == "REVOKE":
		return p.grant()
	case (verb == "CREATE" || verb == "ALTER") && principalWords[next]:
		return p.definePrincipal()
	case verb == "DROP" && principalWords[next]:
		p.skip(2)
		return &ast.DropPrincipals{IfExists: p.accept("IF", "EXISTS"), Names: list(p, p.principal)}
	case verb == "ALTER" && next == "PIPELINE" && p.changesOwner(3):
		p.skip(2)
		return p.newOwner(ast.Securable{Kind: next, Name: p.objectName()})
	case verb == "ALTER" && (securableWords[next] && p.changesOwner(3) || (next == "MATERIALIZED" || next == "STREAMING") && p.changesOwner(4)):
		p.next()
		return p.newOwner(p.securables()[0])
	case p.accept("SHOW", "GRANTS"), p.accept("SHOW", "GRANT"):
		return p.showGrants()
	case p.accept("SHOW", "USERS"), p.accept("SHOW", "ROLES"), p.accept("SHOW", "GROUPS"):
		return &ast.ShowPrincipals{Users: next == "USERS", Pattern: p.showPattern()}
	}
	return nil
}

func (p *parser) newOwner(object ast.Securable) ast.Statement {
	p.accept("SET")
	p.expect("OWNER", "TO")
	return &ast.SetOwner{Object: object, Owner: p.principal()}
}

// changesOwner looks past the name that follows ALTER and a kind of object, whose first part ends n tokens ahead.
func (p *parser) changesOwner(n int) bool {
	for p.peek(n).key == "." {
		n += 2
	}
	if p.peek(n).key == "SET" {
		n++
	}
	return p.peek(n).key == "OWNER" && p.peek(n+1).key == "TO"
}

// principal folds a name that has no quotes to lower case.
func (p *parser) principal() ast.Ident {
	if pos := p.pos(); p.acceptAny("CURRENT_USER", "SESSION_USER") != "" {
		return ast.Ident{Pos: pos}
	}
	bare := p.key() != ""
	name := ast.Ident{Pos: p.pos()}
	if p.atString(0) {
		name.Name = p.next().text
	} else {
		name = p.ident()
	}
	if name.Name == "" {
		p.expected("a name")
	}
	if bare {
		name.Name = strings.ToLower(name.Name)
	}
	return name
}

func (p *parser) grantee() ast.Ident {
	if after := p.peek(1); principalWords[p.key()] && after.kind != tokEnd && after.key != "," && after.key != "ON" {
		p.next()
	}
	return p.principal()
}

func (p *parser) definePrincipal() ast.Statement {
	s := &ast.DefinePrincipal{Create: p.next().key == "CREATE"}
	isUser := p.next().key == "USER"
	s.Tolerant = s.Create && p.accept("IF", "NOT", "EXISTS") || !s.Create && p.accept("IF", "EXISTS")
	s.Name = p.principal()
	if verb := p.key(); !s.Create && (verb == "ADD" || verb == "DROP") {
		p.expect(verb, "USER")
		return &ast.GrantRoles{Revoke: verb == "DROP", Roles: []ast.Ident{s.Name}, Members: list(p, p.principal)}
	}
	p.accept("WITH")
	for !p.atEnd() {
		p.principalOption(s)
	}
	if s.Create && s.Login == nil {
		s.Login = &isUser
	}
	return s
}

func (p *parser) principalOption(s *ast.DefinePrincipal) {
	pos, key := p.pos(), p.key()
	once := func(given bool) {
		if given {
			p.invalid(pos, "DUPLICATE_CLAUSES", "An option is given twice.")
		}
	}
	switch {
	case p.acceptAny("LOGIN", "NOLOGIN") != "":
		once(s.Login != nil)
		s.Login = new(key == "LOGIN")
	case p.acceptAny("SUPERUSER", "NOSUPERUSER", "ADMINISTRATOR", "NOADMINISTRATOR") != "":
		once(s.Admin != nil)
		s.Admin = new(!strings.HasPrefix(key, "NO"))
	case p.accept("PASSWORD"), p.accept("ENCRYPTED", "PASSWORD"), p.accept("IDENTIFIED", "BY"):
		once(s.Password != nil)
		if s.Password = new(""); p.accept("NULL") {
			return
		}
		if *s.Password = p.stringValue(); *s.Password == "" {
			p.invalid(pos, "INVALID_PASSWORD", "A password cannot be empty. PASSWORD NULL removes one.")
		}
	case s.Create && (p.accept("IN", "ROLE") || p.accept("IN", "GROUP")):
		s.InRoles = append(s.InRoles, list(p, p.principal)...)
	case p.acceptAny("INHERIT", "NOCREATEDB", "NOCREATEROLE", "NOREPLICATION", "NOBYPASSRLS") != "":
		// These hold for everyone.
	case slices.Contains(strings.Fields("BYPASSRLS CONNECTION CREATEDB CREATEROLE NOINHERIT RENAME REPLICATION RESET SET VALID"), key):
		p.unsupported(pos, "The option %s of a user or role", key)
	default:
		p.expected("an option, such as PASSWORD, LOGIN or SUPERUSER")
	}
}

func (p *parser) grant() ast.Statement {
	revoke, toward := p.next().key == "REVOKE", "TO"
	if revoke {
		toward = "FROM"
	}
	if p.is("GRANT", "OPTION") || p.is("ADMIN", "OPTION") {
		p.unsupported(p.pos(), "%s OPTION", p.key())
	}
	grantees := func() []ast.Ident {
		p.expect(toward)
		names := list(p, p.grantee)
		if p.is("WITH") {
			p.unsupported(p.pos(), "Passing on the right to grant")
		}
		if revoke {
			p.acceptAny("CASCADE", "RESTRICT") // no grant depends on another
		}
		return names
	}
	if !slices.ContainsFunc(p.tokens[p.at:], func(t token) bool { return t.key == "ON" }) {
		return &ast.GrantRoles{Revoke: revoke, Roles: list(p, p.grantee), Members: grantees()}
	}
	s := &ast.Grant{Revoke: revoke, Privileges: list(p, p.privilege)}
	p.expect("ON")
	// A database is a schema to Spark. With PostgreSQL's CONNECT it can only be a catalog.
	isCatalog := p.is("DATABASE") && slices.ContainsFunc(s.Privileges, func(i ast.Ident) bool { return i.Name == "CONNECT" })
	s.Objects = p.securables()
	for i := 0; isCatalog && i < len(s.Objects); i++ {
		s.Objects[i].Kind = "CATALOG"
	}
	s.Grantees = grantees()
	return s
}

func (p *parser) privilege() ast.Ident {
	pos := p.pos()
	var words []string
	for p.key() != "" && p.key() != "ON" && isLetter(p.key()[0]) {
		words = append(words, p.next().key)
	}
	if words == nil {
		p.expected("a privilege, such as SELECT")
	} else if p.is("(") {
		p.unsupported(p.pos(), "A privilege on columns")
	}
	return ast.Ident{Pos: pos, Name: strings.Join(words, " ")}
}

// securables reads a kind of object and one or more names.
func (p *parser) securables() []ast.Securable {
	s := ast.Securable{Kind: "TABLE"}
	switch key, after := p.key(), p.peek(1); {
	case p.accept("ALL", "TABLES", "IN", "SCHEMA"):
		s.InSchema = true
	case p.accept("ALL", "FUNCTIONS", "IN", "SCHEMA"):
		s.Kind, s.InSchema = "FUNCTION", true
	case after.kind == tokEnd || slices.Contains([]string{".", ",", "TO", "FROM"}, after.key):
		// The word is a table's name.
	case p.accept("LOCATION"), p.accept("EXTERNAL", "LOCATION"):
		return list(p, func() ast.Securable {
			return ast.Securable{Kind: "LOCATION", Name: ast.ObjectName{Pos: p.pos()}, Path: p.stringValue()}
		})
	case p.acceptDatasetKind() != "":
	case p.acceptSchemaWord():
		s.Kind = "SCHEMA"
	case securableWords[key]:
		s.Kind = p.next().key
	}
	return list(p, func() ast.Securable {
		s.Name = p.objectName()
		return s
	})
}

func (p *parser) showGrants() ast.Statement {
	s := &ast.ShowGrants{}
	if p.acceptAny("TO", "FOR") != "" || !p.atEnd() && !p.is("ON") {
		s.Grantee = new(p.grantee())
	}
	if pos := p.pos(); p.accept("ON") {
		objects := p.securables()
		if s.Object = &objects[0]; len(objects) > 1 {
			p.unsupported(pos, "SHOW GRANTS on several objects")
		}
	}
	return s
}
