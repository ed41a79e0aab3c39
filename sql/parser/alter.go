package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

func (p *parser) alter() ast.Statement {
	start := p.at
	p.expect("ALTER")
	if s := p.alterSchedule(); s != nil {
		return s
	}
	if catalog := p.accept("CATALOG"); catalog || p.acceptSchemaWord() {
		s := &ast.AlterSchema{Catalog: catalog, Name: p.objectName()}
		if s.Action = p.propertyAction("DBPROPERTIES", "PROPERTIES"); s.Action == nil {
			p.refuseAction(p.tokens[start+1].key)
		}
		return s
	}
	kind := "TABLE"
	if p.acceptDatasetKind() == "" {
		kind = p.acceptAny("TABLE", "VIEW")
	}
	if kind == "" {
		return p.refuseObject(start)
	}
	s := &ast.AlterTable{Kind: kind, IfExists: p.accept("IF", "EXISTS")}
	if p.postgres() && p.is("ONLY") && !alterVerbs[p.peek(1).key] {
		p.acceptModifier("ONLY")
	}
	s.Name = p.objectName()
	switch s.Action = p.propertyAction("TBLPROPERTIES"); {
	case s.Action != nil:
	case p.accept("RENAME", "TO"):
		s.Action = &ast.RenameTo{Name: p.objectName()}
	case kind == "TABLE":
		s.Action = p.tableAction()
	case p.accept("AS") || p.startsQuery(0):
		query, text := p.viewQuery()
		s.Action = &ast.SetQuery{Query: query, Text: text}
	}
	if s.Action == nil {
		p.refuseAction(kind)
	}
	return s
}

var alterVerbs = wordSet(`ADD ALTER CHANGE CLUSTER DEFAULT DISABLE DROP ENABLE OWNER PARTITION RECOVER RENAME REPLACE SET UNSET WITH`)

func (p *parser) refuseAction(kind string) {
	if alterVerbs[p.key()] {
		p.unsupported(p.pos(), "ALTER %s with %s", kind, p.clauseName())
	}
	p.expected("a change, such as SET or RENAME TO")
}

// propertyAction returns nil unless SET or UNSET and one of the words come next.
func (p *parser) propertyAction(words ...string) ast.AlterAction {
	for _, word := range words {
		switch {
		case p.accept("SET", word):
			return &ast.SetProperties{Properties: p.properties()}
		case p.accept("UNSET", word):
			return &ast.UnsetProperties{IfExists: p.accept("IF", "EXISTS"), Keys: parenList(p, p.propertyKey)}
		}
	}
	return nil
}

// tableAction reads what only a table allows. It returns nil, having read nothing, for an action with no node.
func (p *parser) tableAction() ast.AlterAction {
	switch {
	case p.is("ADD") && (p.atConstraint(1, false) || p.is("ADD", "CONSTRAINT")):
		p.next()
		return &ast.AddConstraint{Constraint: p.constraint(nil)}
	case p.is("ADD", "COLUMN"), p.is("ADD", "COLUMNS"), p.postgres() && p.is("ADD") && !p.is("ADD", "PARTITION") && !p.is("ADD", "IF"):
		return p.addColumns()
	case p.acceptAny("ALTER", "CHANGE") != "":
		p.accept("COLUMN")
		return &ast.AlterColumns{Changes: list(p, p.columnChange)}
	case p.is("DROP", "CONSTRAINT"), p.is("DROP", "PRIMARY", "KEY"), p.is("DROP", "FOREIGN", "KEY"):
		return p.dropConstraint()
	}
	return p.columnAction()
}

func (p *parser) addColumns() ast.AlterAction {
	p.expect("ADD")
	p.acceptAny("COLUMN", "COLUMNS")
	return &ast.AddColumns{IfNotExists: p.ifNotExists(false), Columns: p.newColumns()}
}

func (p *parser) newColumns() []ast.NewColumn {
	if p.is("(") {
		return parenList(p, p.newColumn)
	}
	return list(p, func() ast.NewColumn {
		p.accept("ADD", "COLUMN") // PostgreSQL repeats it
		return p.newColumn()
	})
}

func (p *parser) newColumn() ast.NewColumn {
	pos, parts := p.pos(), p.nameParts()
	last := len(parts) - 1
	var table ast.CreateTable
	c := ast.NewColumn{Parent: parts[:last], Column: p.columnAfter(ast.Ident{Pos: pos, Name: parts[last]}, &table)}
	if len(table.Constraints) > 0 {
		p.unsupported(table.Constraints[0].Pos, "A constraint in ADD COLUMNS")
	}
	c.First, c.After = p.columnPlace()
	return c
}

func (p *parser) dropConstraint() ast.AlterAction {
	p.expect("DROP")
	a := &ast.DropConstraint{}
	if !p.accept("CONSTRAINT") {
		a.Kind = p.next().key + " " + p.next().key
	}
	switch a.IfExists = p.accept("IF", "EXISTS"); a.Kind {
	case "":
		a.Name = p.name()
	case "FOREIGN KEY":
		a.Columns = parenList(p, p.name)
	}
	a.Cascade = p.acceptAny("CASCADE", "RESTRICT") == "CASCADE"
	return a
}

// commentOn reads COMMENT ON as the ALTER that does the same.
func (p *parser) commentOn() ast.Statement {
	p.expect("COMMENT", "ON")
	if catalog := p.accept("CATALOG"); catalog || p.acceptSchemaWord() {
		return &ast.AlterSchema{Catalog: catalog, Name: p.objectName(), Action: &ast.SetComment{Comment: p.commentText()}}
	}
	if p.acceptDatasetKind() != "" {
		return &ast.AlterTable{Name: p.objectName(), Action: &ast.SetComment{Comment: p.commentText()}}
	}
	if objectWords[p.key()] && !p.is("TABLE") && !p.is("VIEW") || p.is("CONSTRAINT") {
		p.unsupported(p.pos(), "COMMENT ON %s", p.key())
	}
	kind := p.expectAny("CATALOG", "SCHEMA", "TABLE", "VIEW", "COLUMN")
	s := &ast.AlterTable{Kind: strings.TrimPrefix(kind, "TABLE"), Name: p.objectName()}
	if kind != "COLUMN" {
		s.Action = &ast.SetComment{Comment: p.commentText()}
		return s
	}
	last := len(s.Name.Parts) - 1
	if last < 1 {
		p.expected("a column's name after its table's, as in orders.id")
		return nil
	}
	column := &ast.Name{Pos: s.Name.Pos, Parts: s.Name.Parts[last:]}
	s.Kind, s.Name.Parts = "", s.Name.Parts[:last]
	s.Action = &ast.AlterColumns{Changes: []ast.ColumnChange{{Column: column, Comment: new(p.commentText())}}}
	return s
}

func (p *parser) commentText() string {
	if p.expect("IS"); p.accept("NULL") {
		return ""
	}
	return p.stringValue()
}
