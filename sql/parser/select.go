package parser

import "github.com/deltasql/deltasql/sql/ast"

// selectBody reads a SELECT. If its FROM came first, that is from.
func (p *parser) selectBody(from ast.TableExpr) *ast.Select {
	s := p.selectList()
	if p.is("INTO") {
		p.unsupported(p.pos(), "SELECT INTO")
	}
	if from == nil && p.accept("FROM") {
		from = p.from()
	}
	s.From = p.lateralViews(from)
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.is("GROUP") {
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	s.Windows = p.windowClause()
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
		s.Windows = append(s.Windows, p.windowClause()...)
	}
	return s
}

// selectList reads from SELECT to the last item.
func (p *parser) selectList() *ast.Select {
	s := &ast.Select{Pos: p.next().pos()}
	for p.peek(0).kind == tokHint {
		p.hints()
	}
	if p.postgres() && p.is("DISTINCT", "ON", "(") {
		p.skip(2)
		s.DistinctOn = parenList(p, p.expr)
	}
	if p.is("TRANSFORM", "(") && p.peek(p.afterParens(1)).key == "USING" {
		p.unsupported(p.pos(), "SELECT TRANSFORM with a script")
	}
	s.Distinct = p.acceptModifier("DISTINCT", "ALL") == "DISTINCT"
	s.Items = []ast.SelectItem{p.selectItem()}
	for p.is(",") {
		if comma := p.next(); p.is("FROM") && p.startsOperand(1) {
			p.invalid(comma.pos(), "TRAILING_COMMA_IN_SELECT", "The select list ends with a comma; remove it.")
		}
		s.Items = append(s.Items, p.selectItem())
	}
	return s
}

func (p *parser) selectItem() ast.SelectItem {
	item := ast.SelectItem{X: p.expr()}
	explicit := p.accept("AS")
	switch {
	case p.is("(") && !p.peek(0).opensQuery:
		item.Aliases = parenList(p, p.name)
	case explicit || p.peek(0).isIdent() && !p.startsClause(0) && !(p.is("FOR") && p.startsOperand(1)):
		item.Alias = new(p.ident())
	}
	return item
}

// hints checks the contents of a hint comment with a parser of their own. No hint changes a result, so none is kept.
func (p *parser) hints() {
	t := p.next()
	l := &lexer{text: p.text[:t.end-len("*/")], dialect: p.dialect, at: t.start + len("/*+"), inHint: true}
	inner := newParser(l)
	inner.depth, inner.params, inner.paramStyle = p.depth, p.params, p.paramStyle
	for !inner.atEnd() {
		if inner.plainName(); inner.accept("(") {
			listUntil(inner, ")", inner.value)
		}
		inner.accept(",")
	}
	if inner.err != nil {
		p.fail(inner.err, ast.Pos(inner.err.Pos))
	}
	p.params, p.paramStyle = inner.params, inner.paramStyle
}

func (p *parser) groupBy() *ast.GroupBy {
	g := &ast.GroupBy{Pos: p.pos()}
	p.expect("GROUP", "BY")
	for more := true; more; more = p.accept(",") {
		switch {
		case p.atGrouping():
			g.Items = append(g.Items, p.grouping())
		case !p.postgres() || !p.accept("(", ")"):
			g.Items = append(g.Items, p.expr())
		}
	}
	switch pos := p.pos(); {
	case p.is("GROUPING", "SETS"):
		g.Sets = p.grouping()
	case p.is("WITH", "ROLLUP"), p.is("WITH", "CUBE"):
		p.next()
		whole := &ast.Grouping{Pos: pos, Kind: groupingKinds[p.next().key]}
		for _, item := range g.Items {
			if _, nested := item.(*ast.Grouping); nested {
				p.invalid(pos, syntaxClass, "Syntax error at or near 'WITH': only plain expressions can come before WITH ROLLUP or WITH CUBE.")
			}
			whole.Items = append(whole.Items, &ast.Grouping{Pos: ast.Pos(item.Position()), Items: []ast.Expr{item}})
		}
		g.Items = []ast.Expr{whole}
	}
	return g
}

var groupingKinds = map[string]ast.GroupingKind{"ROLLUP": ast.Rollup, "CUBE": ast.Cube, "GROUPING": ast.GroupingSets}

func (p *parser) atGrouping() bool {
	return p.is("ROLLUP", "(") || p.is("CUBE", "(") || p.is("GROUPING", "SETS")
}

// grouping reads ROLLUP, CUBE or GROUPING SETS.
func (p *parser) grouping() *ast.Grouping {
	defer p.leave(p.enter())
	t := p.next()
	g := &ast.Grouping{Pos: t.pos(), Kind: groupingKinds[t.key]}
	p.accept("SETS")
	g.Items = parenList(p, func() ast.Expr {
		if g.Kind == ast.GroupingSets && p.atGrouping() {
			return p.grouping()
		}
		set := &ast.Grouping{Pos: p.pos()}
		if p.accept("(", ")") {
			if g.Kind != ast.GroupingSets {
				p.invalid(set.Pos, "INVALID_SQL_SYNTAX.EMPTY_GROUPING_SET", "%s cannot hold an empty set.", t.key)
			}
			return set
		}
		set.Items = []ast.Expr{p.expr()}
		if row, ok := set.Items[0].(*ast.Row); ok {
			set.Items = row.Items
		}
		return set
	})
	return g
}
