package parser

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// name reads one identifier.
func (p *parser) name() string {
	t := p.peek(0)
	if !p.atLiteralIdentifier() {
		return p.plainName()
	}
	parts := p.namePart()
	if len(parts) != 1 {
		p.invalid(t.pos(), "IDENTIFIER_TOO_MANY_NAME_PARTS", "%s has several parts, but only one can stand here.", types.Quote(parts...))
		return ""
	}
	return parts[0]
}

func (p *parser) plainName() string {
	t := p.peek(0)
	switch {
	case !t.isIdent():
		p.expected("a name")
	case t.kind == tokWord && !p.postgres() && utf8.RuneCountInString(t.text) != len(t.text):
		p.needsQuotes(t.pos(), t.text)
	}
	return p.next().text
}

func (p *parser) needsQuotes(pos ast.Pos, name string) {
	p.fail(sqlerr.New(sqlerr.InvalidName, "INVALID_IDENTIFIER",
		"Without quotes a name holds only ASCII letters, digits and underscores; write %s.", types.Quote(name)), pos)
}

func (p *parser) ident() ast.Ident {
	pos := p.pos()
	return ast.Ident{Pos: pos, Name: p.name()}
}

func (p *parser) atLiteralIdentifier() bool {
	return p.is("IDENTIFIER", "(") && p.atString(2) && p.peek(3).key == ")"
}

// namePart reads an identifier, or IDENTIFIER('text'), which may hold several.
func (p *parser) namePart() []string {
	if p.atLiteralIdentifier() {
		parts, _ := p.identifierClause()
		return parts
	}
	return []string{p.plainName()}
}

// nameParts reads a.b.c.
func (p *parser) nameParts() []string {
	parts := p.namePart()
	for p.accept(".") {
		parts = append(parts, p.namePart()...)
	}
	return parts
}

func (p *parser) columnName() *ast.Name {
	pos := p.pos()
	return p.nameNode(pos, p.nameParts())
}

// nameNode builds the Name whose last part was just read.
func (p *parser) nameNode(pos ast.Pos, parts []string) *ast.Name {
	return &ast.Name{Pos: pos, Parts: parts, Quoted: p.tokens[max(p.at-1, 0)].kind != tokWord}
}

func (p *parser) objectName() ast.ObjectName {
	name := ast.ObjectName{Pos: p.pos()}
	if p.is("IDENTIFIER", "(") && !p.atLiteralIdentifier() {
		name.Parts, name.Dynamic = p.identifierClause()
		return name
	}
	name.Parts = p.nameParts()
	name.Quoted = p.tokens[max(p.at-1, 0)].kind == tokQuoted
	if p.is("-") && p.touchesPrevious() && p.peek(1).kind != tokEnd {
		p.needsQuotes(name.Pos, p.text[name.Pos-1:p.peek(1).end])
	}
	return name
}

// touchesPrevious reports whether no space comes before the current token.
func (p *parser) touchesPrevious() bool {
	return p.at > 0 && p.tokens[p.at-1].end == p.peek(0).start
}

// identifierClause reads IDENTIFIER(e). It returns the name if e is made of string literals, or else e.
func (p *parser) identifierClause() (parts []string, dynamic ast.Expr) {
	p.expect("IDENTIFIER", "(")
	var e ast.Expr
	if p.atString(0) && p.peek(1).key == ")" {
		e = p.stringLiteral()
	} else {
		e = p.expr()
	}
	p.expect(")")
	var text strings.Builder
	if !appendLiterals(&text, e) {
		return nil, e
	}
	parts, err := ParseName(text.String(), p.dialect)
	if err != nil {
		p.fail(sqlerr.From(err), ast.Pos(e.Position()))
		return []string{""}, nil
	}
	return parts, nil
}

// appendLiterals writes the value of e if it is string literals joined by ||.
func appendLiterals(text *strings.Builder, e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Literal:
		text.WriteString(e.Text)
		return e.Kind == ast.String
	case *ast.Binary:
		return e.Op == "concat" && appendLiterals(text, e.L) && appendLiterals(text, e.R)
	}
	return false
}

// atString reports whether the token n ahead is a string, in a place where no name can stand.
func (p *parser) atString(n int) bool {
	t := p.peek(n)
	return t.kind == tokString || t.kind == tokQuoted && p.text[t.start] == '"'
}

// stringValue reads a string, joined with those that follow it.
func (p *parser) stringValue() string {
	if !p.atString(0) {
		p.expected("a string")
	}
	first := p.next().text
	if p.peek(0).kind != tokString {
		return first
	}
	parts := []string{first}
	for p.peek(0).kind == tokString {
		parts = append(parts, p.next().text)
	}
	return strings.Join(parts, "")
}

func (p *parser) stringLiteral() *ast.Literal {
	pos := p.pos()
	return &ast.Literal{Pos: pos, Kind: ast.String, Text: p.stringValue()}
}

// count reads a whole number with no sign that fits an INT.
func (p *parser) count() int {
	n, err := strconv.ParseInt(p.peek(0).text, 10, 32)
	if p.peek(0).kind != tokNumber || err != nil {
		p.expected("a whole number up to 2147483647")
	}
	p.next()
	return int(n)
}

// bigint reads a whole number that may have a sign and the suffix L.
func (p *parser) bigint() int64 {
	sign := p.acceptAny("-", "+")
	n, err := strconv.ParseInt(sign+strings.TrimRight(p.peek(0).text, "lL"), 10, 64)
	if p.peek(0).kind != tokNumber || err != nil {
		p.expected("a whole number that fits a BIGINT")
	}
	p.next()
	return n
}

// postgresName reads the name of a cursor, a savepoint or a prepared statement.
func (p *parser) postgresName() string {
	switch {
	case p.peek(0).kind == tokWord:
		return strings.ToLower(p.next().text)
	case p.peek(0).kind != tokQuoted && !p.atString(0), p.peek(0).text == "":
		p.expected("a name")
	}
	return p.next().text // drivers put the name in double quotes whatever the dialect
}
