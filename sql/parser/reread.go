package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

// ParseRequest is Parse for what a client sends. It also takes a query that only PostgreSQL's rules
// can read, and leaves the error in its Origin: a query of system relations may still run.
func ParseRequest(text string, dialect ast.Dialect) ([]ast.Statement, error) {
	statements, err := Parse(text, dialect)
	if err == nil || sqlerr.From(err).State == sqlerr.StatementTooComplex {
		return statements, err
	}
	l := &lexer{text: text}
	p := newPostgresParser(l)
	if !p.startsQuery(0) {
		return nil, err
	}
	s, ok := p.statement().(*ast.QueryStatement)
	if p.expectEnd(); !ok || p.err != nil || s.Query.Origin == nil || !l.skipBlanks() || l.at < len(text) {
		return nil, err
	}
	s.Query.Origin.Refusal = err
	return []ast.Statement{s}, nil
}

func newPostgresParser(l *lexer) *parser {
	p := newParser(l)
	p.onlyPostgres = true
	for i, t := range p.tokens {
		if t.kind == tokWord {
			p.tokens[i].text = strings.ToLower(t.text)
		}
	}
	return p
}

// ParseAsPostgres reads a query again, with PostgreSQL's rule wherever Spark has another: for the
// case of names, the precedence of operators, the place of NULLs and the names of types.
func ParseAsPostgres(origin *ast.Origin) (*ast.Query, error) {
	p := newPostgresParser(&lexer{text: origin.Text, at: origin.Start})
	q := p.query()
	if p.expectEnd(); p.err != nil {
		return nil, p.err
	}
	return q, nil
}

// withOrigin records on q, which began at pos and has just ended, where it was read.
func (p *parser) withOrigin(q *ast.Query, pos ast.Pos) *ast.Query {
	if text := p.textFrom(pos); text != "" {
		start := int(pos) - 1
		q.Origin = &ast.Origin{Text: p.text[:start+len(text)], Start: start}
	}
	return q
}
