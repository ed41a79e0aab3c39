package parser

import (
	"math"

	"github.com/deltasql/deltasql/sql/ast"
)

var cursorWords = wordSet(`BINARY ASENSITIVE INSENSITIVE NO SCROLL`)

// declaresCursor tells DECLARE of a cursor from that of a variable.
func (p *parser) declaresCursor() bool {
	n := 2
	for cursorWords[p.peek(n).key] {
		n++
	}
	after := p.peek(n + 1).key
	return p.peek(n).key == "CURSOR" && (after == "FOR" || after == "WITH" || after == "WITHOUT")
}

func (p *parser) declareCursor() ast.Statement {
	p.expect("DECLARE")
	s := &ast.DeclareCursor{Name: p.postgresName()}
	for p.err == nil && !p.accept("CURSOR") {
		switch {
		case p.accept("BINARY"):
			s.Binary = true
		case p.accept("SCROLL"):
			s.Scroll = true
		case p.accept("NO"):
			p.expect("SCROLL")
		default:
			p.expectAny("ASENSITIVE", "INSENSITIVE")
		}
	}
	if s.Hold = p.accept("WITH", "HOLD"); !s.Hold {
		p.accept("WITHOUT", "HOLD")
	}
	p.expect("FOR")
	s.Query = p.innerQuery()
	p.accept("FOR", "READ", "ONLY")
	return s
}

func (p *parser) innerQuery() *ast.QueryStatement {
	pos := p.pos()
	query := p.query()
	return &ast.QueryStatement{Span: ast.Span{Pos: pos, Text: p.textFrom(pos)}, Query: query}
}

func (p *parser) fetch() ast.Statement {
	s := &ast.Fetch{Move: p.next().key == "MOVE", Count: 1}
	word := ""
	if p.peek(1).kind != tokEnd { // a last word is the cursor's name
		word = p.acceptAny("NEXT", "PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "FORWARD", "BACKWARD")
	}
	switch word {
	case "NEXT":
	case "PRIOR":
		s.Count = -1
	case "FIRST":
		s.Direction = ast.Absolute
	case "LAST":
		s.Direction, s.Count = ast.Absolute, -1
	case "ABSOLUTE":
		s.Direction, s.Count = ast.Absolute, p.bigint()
	case "RELATIVE":
		s.Direction, s.Count = ast.Relative, p.bigint()
	default:
		if p.accept("ALL") {
			s.Count = math.MaxInt64
		} else if p.peek(0).kind == tokNumber || p.is("-") || p.is("+") {
			s.Count = p.bigint()
		}
		if word == "BACKWARD" {
			s.Count = -s.Count
		}
	}
	p.acceptAny("FROM", "IN")
	s.Cursor = p.postgresName()
	return s
}

func (p *parser) closeCursor() ast.Statement {
	p.expect("CLOSE")
	if p.accept("ALL") {
		return &ast.CloseCursor{}
	}
	return &ast.CloseCursor{Name: p.postgresName()}
}

func (p *parser) unlisten() ast.Statement {
	p.expect("UNLISTEN")
	if !p.accept("*") {
		p.postgresName()
	}
	return &ast.Unlisten{}
}
