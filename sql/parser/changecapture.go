package parser

import "github.com/deltasql/deltasql/sql/ast"

// changeCapture reads what follows the target of AUTO CDC or APPLY CHANGES, from FROM on.
func (p *parser) changeCapture() *ast.ChangeCapture {
	c := &ast.ChangeCapture{Pos: p.pos()}
	p.expect("FROM")
	p.beforeKeys = true
	c.Query = &ast.Query{Pos: c.Pos, Body: selectAll(c.Pos, p.from())}
	p.beforeKeys = false
	p.expect("KEYS")
	c.Keys = parenList(p, p.columnName)
	trackedAt := p.captureClauses(c)
	switch {
	case c.Sequence == nil:
		p.expected("SEQUENCE BY")
	case c.KeepsHistory && c.Truncate != nil:
		p.unsupported(ast.Pos(c.Truncate.Expr.Position()), "APPLY AS TRUNCATE with SCD TYPE 2")
	case !c.KeepsHistory && trackedAt != 0:
		p.invalid(trackedAt, "INVALID_SQL_SYNTAX", "TRACK HISTORY needs STORED AS SCD TYPE 2.")
	}
	c.Text = p.textFrom(c.Pos)
	return c
}

// captureClauses reads the clauses after KEYS, in any order, and returns where TRACK HISTORY is.
func (p *parser) captureClauses(c *ast.ChangeCapture) (trackedAt ast.Pos) {
	for clauses := p.clauses(); ; {
		switch pos := p.pos(); {
		case clauses.accept("IGNORE", "NULL", "UPDATES"):
			c.IgnoreNullUpdates = true
			if p.is("ON") {
				p.unsupported(pos, "IGNORE NULL UPDATES ON some columns")
			}
		case clauses.accept("APPLY", "AS", "DELETE", "WHEN"):
			c.Delete = p.storedExpr()
		case clauses.accept("APPLY", "AS", "TRUNCATE", "WHEN"):
			c.Truncate = p.storedExpr()
		case clauses.accept("SEQUENCE", "BY"):
			c.Sequence = p.storedExpr()
		case clauses.accept("COLUMNS"):
			c.Columns = p.capturedColumns()
		case clauses.accept("STORED", "AS"):
			p.expect("SCD", "TYPE")
			kind := p.peek(0).text
			if kind != "1" && kind != "2" {
				p.expected("1 or 2")
			}
			p.next()
			c.KeepsHistory = kind == "2"
		case clauses.accept("TRACK", "HISTORY", "ON"):
			c.Tracked, trackedAt = p.capturedColumns(), pos
		default:
			return trackedAt
		}
	}
}

func (p *parser) capturedColumns() ast.CapturedColumns {
	switch {
	case p.accept("*", "EXCEPT"):
		return ast.CapturedColumns{Names: parenList(p, p.columnName)}
	case p.accept("*"):
		return ast.CapturedColumns{}
	case p.is("("):
		return ast.CapturedColumns{Only: true, Names: parenList(p, p.columnName)}
	}
	return ast.CapturedColumns{Only: true, Names: list(p, p.columnName)}
}
