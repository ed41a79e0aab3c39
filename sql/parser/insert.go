package parser

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

// insert reads an INSERT, after the WITH that it may have.
func (p *parser) insert(with *ast.With) *ast.Insert {
	p.expect("INSERT")
	s := &ast.Insert{Evolve: p.accept("WITH", "SCHEMA", "EVOLUTION"), Overwrite: p.expectAny("INTO", "OVERWRITE") == "OVERWRITE"}
	if s.Overwrite && !s.Evolve && (p.is("LOCAL", "DIRECTORY") || p.is("DIRECTORY") && (p.atString(1) || p.peek(1).key == "USING")) {
		s.Directory, s.Query = p.directory(), p.query()
		return s
	}
	// In "INSERT INTO table VALUES (1)" the word is the table's name.
	if p.peek(1).isIdent() && !(p.is("TABLE", "VALUES", "(") && !p.startsQuery(p.afterParens(2))) {
		p.acceptModifier("TABLE")
	}
	s.Table = p.objectName()
	if p.is("WITH", "(") {
		p.next()
		s.Options = p.properties()
	}
	s.Partition = p.partitionSpec()
	s.IfNotExists = s.Overwrite && s.Partition != nil && p.accept("IF", "NOT", "EXISTS")
	if p.is("(") && !p.peek(0).opensQuery {
		s.Columns = parenList(p, p.ident)
	} else {
		s.ByName = p.accept("BY", "NAME")
	}
	if !s.Overwrite && p.accept("REPLACE") {
		if p.is("USING") || p.is("ON") {
			p.unsupported(p.pos(), "INSERT with REPLACE %s", p.key())
		}
		p.expect("WHERE")
		p.outsideWith(with, "REPLACE WHERE", func() { s.ReplaceWhere = p.storedExpr() })
	}
	if p.is("DEFAULT", "VALUES") {
		p.unsupported(p.pos(), "INSERT with DEFAULT VALUES")
	}
	s.Query = p.query()
	switch {
	case p.is("RETURNING") && (!p.postgres() || s.Overwrite || s.ReplaceWhere != nil):
		p.unsupported(p.pos(), "RETURNING, except on a plain INSERT INTO in the default dialect,")
	case p.accept("RETURNING"):
		p.outsideWith(with, "RETURNING", func() { s.Returning = list(p, p.selectItem) })
	case p.is("ON", "CONFLICT"):
		p.unsupported(p.pos(), "INSERT with ON CONFLICT")
	}
	return s
}

// outsideWith reads a clause that can't see the WITH before an INSERT, which moves into its query. A
// subquery there would take one of its names for a table's.
func (p *parser) outsideWith(with *ast.With, clause string, read func()) {
	start, pos := p.at, p.pos()
	if read(); with != nil && slices.ContainsFunc(p.tokens[start:p.at], func(t token) bool { return t.opensQuery }) {
		p.unsupported(pos, "A subquery in %s, in an INSERT that begins with WITH,", clause)
	}
}

func (p *parser) directory() *ast.Directory {
	p.accept("LOCAL")
	p.expect("DIRECTORY")
	d := &ast.Directory{}
	if p.atString(0) {
		d.Path = p.stringValue()
	}
	if p.is("ROW", "FORMAT") || p.is("STORED") {
		p.unsupported(p.pos(), "INSERT OVERWRITE DIRECTORY with %s", p.clauseName())
	}
	if p.accept("USING") {
		d.Using = strings.ToLower(strings.Join(p.nameParts(), "."))
	}
	if p.accept("OPTIONS") {
		d.Options = p.properties()
	}
	return d
}

// partitionSpec reads PARTITION (a = 1, b) if it comes next.
func (p *parser) partitionSpec() []ast.PartitionValue {
	if !p.is("PARTITION", "(") {
		return nil
	}
	p.next()
	seen := map[string]bool{}
	return parenList(p, func() ast.PartitionValue {
		column := p.ident()
		p.checkUnique(seen, column.Pos, upperASCII(column.Name), column.Name)
		value := ast.PartitionValue{Pos: column.Pos, Column: column.Name}
		switch {
		case !p.accept("="):
		case p.atString(0):
			value.Value = p.stringLiteral()
		default:
			value.Value = p.value()
		}
		return value
	})
}
