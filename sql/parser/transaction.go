package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

func (p *parser) begin() ast.Statement {
	first := p.next()
	p.acceptAny("TRANSACTION", "WORK")
	s := &ast.Begin{Start: first.key == "START", Modes: p.transactionModes()}
	if p.is("ATOMIC") || p.startsQuery(0) || p.is("INSERT") || p.is("CREATE") || p.is("SET") || otherVerbs[p.key()] {
		p.unsupported(first.pos(), "A BEGIN ... END script")
	}
	return s
}

func (p *parser) transactionModes() ast.TransactionModes {
	var modes ast.TransactionModes
	for {
		switch {
		case p.accept("ISOLATION", "LEVEL"):
			modes.Isolation = p.isolationLevel()
		case p.accept("READ"):
			modes.ReadOnly = new(p.expectAny("ONLY", "WRITE") == "ONLY")
		case p.accept("DEFERRABLE"), p.accept("NOT", "DEFERRABLE"): // a reader never waits or fails here anyway
		default:
			return modes
		}
		if p.peek(1).kind == tokWord {
			p.accept(",")
		}
	}
}

func (p *parser) isolationLevel() string {
	level := p.expectAny("SERIALIZABLE", "REPEATABLE", "READ")
	switch level {
	case "REPEATABLE":
		p.expect("READ")
		level += " READ"
	case "READ":
		level += " " + p.expectAny("COMMITTED", "UNCOMMITTED")
	}
	return strings.ToLower(level)
}

func (p *parser) endTransaction() ast.Statement {
	verb := p.next()
	p.acceptAny("TRANSACTION", "WORK")
	switch {
	case verb.key == "ROLLBACK" && p.accept("TO"):
		return &ast.RollbackTo{Name: p.savepointName()}
	case p.is("PREPARED"):
		p.unsupported(verb.pos(), "%s PREPARED", verb.key)
	}
	chain := !p.accept("AND", "NO", "CHAIN") && p.accept("AND", "CHAIN")
	if verb.key == "COMMIT" || verb.key == "END" {
		return &ast.Commit{Chain: chain}
	}
	return &ast.Rollback{Chain: chain}
}

func (p *parser) savepointName() string {
	if p.peek(1).kind != tokEnd {
		p.accept("SAVEPOINT")
	}
	return p.postgresName()
}

func (p *parser) deallocate() ast.Statement {
	p.expect("DEALLOCATE")
	if p.acceptModifier("PREPARE"); p.accept("ALL") {
		return &ast.Deallocate{}
	}
	return &ast.Deallocate{Name: p.postgresName()}
}

func (p *parser) discard() ast.Statement {
	p.expect("DISCARD")
	what := p.expectAny("ALL", "PLANS", "SEQUENCES", "TEMP", "TEMPORARY")
	return &ast.Discard{What: strings.TrimSuffix(what, "ORARY")}
}
