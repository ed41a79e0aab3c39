package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

func (p *parser) create() ast.Statement {
	start := p.at
	create := p.next().key == "CREATE"
	replace := !create || p.accept("OR", "REPLACE")
	if create {
		if s := p.createDeclared(replace); s != nil {
			return s
		}
	}
	switch {
	case p.accept("TABLE"):
		return p.createTable(&ast.CreateTable{Create: create, Replace: replace})
	case !create:
		p.expect("TABLE")
	case p.accept("EXTERNAL", "TABLE"):
		return p.createTable(&ast.CreateTable{Create: true, Replace: replace, External: true})
	case p.accept("VIEW"):
		return p.createView(&ast.CreateView{Replace: replace})
	case p.accept("TEMP", "VIEW"), p.accept("TEMPORARY", "VIEW"):
		if p.viewUsesFiles() {
			return p.createTable(&ast.CreateTable{Create: true, Replace: replace, Temporary: true})
		}
		return p.createView(&ast.CreateView{Replace: replace, Temporary: true})
	case !replace && p.acceptSchemaWord():
		return p.createSchema(&ast.CreateSchema{})
	case !replace && p.accept("CATALOG"):
		return p.createSchema(&ast.CreateSchema{Catalog: true})
	case p.accept("FUNCTION"):
		return p.createFunction(&ast.CreateFunction{Replace: replace})
	case p.accept("TEMP", "FUNCTION"), p.accept("TEMPORARY", "FUNCTION"):
		return p.createFunction(&ast.CreateFunction{Replace: replace, Temporary: true})
	case !replace && (p.accept("INDEX") || p.accept("BLOOMFILTER", "INDEX")):
		return p.createIndex(false)
	case !replace && p.accept("UNIQUE", "INDEX"):
		return p.createIndex(true)
	}
	return p.refuseObject(start)
}

func (p *parser) acceptSchemaWord() bool { return p.acceptAny("SCHEMA", "DATABASE", "NAMESPACE") != "" }

// ifNotExists reads IF NOT EXISTS, which makes no sense with REPLACE.
func (p *parser) ifNotExists(replace bool) bool {
	if replace && p.is("IF", "NOT", "EXISTS") {
		p.expected("a name, as REPLACE and IF NOT EXISTS exclude each other")
	}
	return p.accept("IF", "NOT", "EXISTS")
}

// clauses reads optional clauses that can come in any order, each at most once.
type clauses struct {
	p    *parser
	seen map[string]bool
}

func (p *parser) clauses() clauses { return clauses{p, map[string]bool{}} }

func (c clauses) accept(keys ...string) bool {
	pos := c.p.pos()
	if !c.p.accept(keys...) {
		return false
	}
	name := strings.Join(keys, " ")
	if c.seen[name] {
		c.p.invalid(pos, "DUPLICATE_CLAUSES", "%s is given more than once.", name)
	}
	c.seen[name] = true
	return true
}

func (p *parser) createSchema(s *ast.CreateSchema) ast.Statement {
	s.IfNotExists, s.Name = p.ifNotExists(false), p.objectName()
	for c := p.clauses(); ; {
		switch {
		case c.accept("COMMENT"):
			s.Comment = new(p.stringValue())
		case c.accept("LOCATION"):
			s.Location = new(p.stringValue())
		case c.accept("WITH"):
			p.expectAny("DBPROPERTIES", "PROPERTIES")
			s.Properties = p.properties()
		case p.is("AUTHORIZATION"), p.is("MANAGED", "LOCATION"), p.is("DEFAULT", "COLLATION"):
			p.unsupported(p.pos(), "CREATE SCHEMA with %s", p.clauseName())
		default:
			return s
		}
	}
}

// clauseName returns the one or two keywords that start the current clause.
func (p *parser) clauseName() string {
	if p.is("AUTHORIZATION") {
		return p.key()
	}
	return strings.TrimSpace(p.key() + " " + p.peek(1).key)
}

// viewUsesFiles reports whether USING follows a view's name and columns, where AS would.
func (p *parser) viewUsesFiles() bool {
	for n, depth := 1, 0; p.peek(n).kind != tokEnd; n++ {
		switch key := p.peek(n).key; {
		case key == "(":
			depth++
		case key == ")":
			depth--
		case depth == 0 && (key == "USING" || key == "AS" || key == ";"):
			return key == "USING"
		}
	}
	return false
}

func (p *parser) createView(s *ast.CreateView) ast.Statement {
	pos := p.pos()
	if s.IfNotExists = p.accept("IF", "NOT", "EXISTS"); s.IfNotExists && s.Replace {
		p.invalid(pos, "CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE", "A view cannot be created with both OR REPLACE and IF NOT EXISTS.")
	}
	s.Name = p.objectName()
	if p.is("(") {
		s.Columns = parenList(p, p.viewColumn)
	}
	p.viewClauses(s)
	p.expect("AS")
	s.Query, s.QueryText = p.viewQuery()
	return s
}

func (p *parser) viewColumn() ast.ViewColumn {
	return ast.ViewColumn{Pos: p.pos(), Name: p.name(), Comment: p.optionalComment()}
}

func (p *parser) optionalComment() *string {
	if !p.accept("COMMENT") {
		return nil
	}
	return new(p.stringValue())
}

func (p *parser) viewQuery() (query *ast.Query, text string) {
	pos := p.pos()
	query, text = p.query(), p.textFrom(pos)
	if p.paramStyle != 0 {
		p.unsupported(pos, "A parameter in the query of a view")
	}
	return query, text
}

func (p *parser) viewClauses(s *ast.CreateView) {
	for c := p.clauses(); ; {
		switch {
		case c.accept("COMMENT"):
			s.Comment = new(p.stringValue())
		case c.accept("TBLPROPERTIES"):
			s.Properties = p.properties()
		case c.accept("WITH", "SCHEMA", "COMPENSATION"): // the default
		case p.is("WITH", "SCHEMA"), p.is("USING"), p.is("PARTITIONED", "ON"), p.is("DEFAULT", "COLLATION"):
			p.unsupported(p.pos(), "CREATE VIEW with %s", p.clauseName())
		default:
			return
		}
	}
}
