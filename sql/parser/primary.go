package parser

import (
	"math"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

// primary reads an operand. It returns a node even after a fault.
func (p *parser) primary() ast.Expr {
	t := p.peek(0)
	switch {
	case t.kind == tokNumber:
		return &ast.Literal{Pos: t.pos(), Kind: ast.Number, Text: p.next().text}
	case t.kind == tokString:
		return p.stringLiteral()
	case t.kind == tokParam || t.key == "?" || t.key == ":" && p.peek(1).isIdent():
		return p.param()
	case t.key == "(":
		return p.parenthesized()
	case t.key == "*":
		return p.star(t.pos(), nil)
	case t.isIdent() && p.peek(1).key == "->" && p.mayBeLambda():
		return p.lambda()
	case t.kind == tokWord && p.peek(1).key != ".":
		if e := p.keywordForm(); e != nil {
			return e
		}
	}
	if !t.isIdent() || p.atMisplacedKeyword() {
		p.expected("an expression")
		return &ast.Literal{}
	}
	return p.reference()
}

// atMisplacedKeyword reports whether a word such as FROM stands where an operand is missing.
func (p *parser) atMisplacedKeyword() bool {
	key := p.key()
	if (key == "AND" || key == "OR") && p.peek(1).key == "(" {
		return false // Spark has functions of these names.
	}
	return grammarWords[key] && (p.startsOperand(1) || p.peek(1).kind == tokEnd) || p.atByClause(0)
}

// keywordForm reads an operand that starts with a keyword. It returns nil if the word is a name.
func (p *parser) keywordForm() ast.Expr {
	pos, key, next := p.pos(), p.key(), p.peek(1)
	switch {
	case key == "NULL":
		p.next()
		return &ast.Literal{Pos: pos, Kind: ast.Null}
	case key == "TRUE" || key == "FALSE":
		return boolean(pos, p.next().key)
	case key == "CASE" && (next.key == "WHEN" || p.startsOperand(1)):
		return p.caseExpr()
	case (key == "CAST" || key == "TRY_CAST") && next.key == "(":
		p.skip(2)
		x := p.expr()
		p.expect("AS")
		cast := p.castTo(pos, x)
		cast.Try = key == "TRY_CAST"
		p.expect(")")
		return cast
	case key == "EXISTS" && next.opensQuery:
		p.next()
		return &ast.Exists{Pos: pos, Query: p.parenQuery()}
	case key == "ARRAY" && p.postgres() && next.key == "[":
		p.next()
		return p.arrayConstructor()
	case key == "ARRAY" && p.postgres() && next.opensQuery && !p.peek(2).opensQuery:
		p.next()
		return &ast.Subquery{Pos: pos, Query: p.parenQuery(), Array: true}
	case key == "ROW" && p.postgres() && next.key == "(":
		return p.rowConstructor()
	case key == "INTERVAL" && (next.kind == tokString || p.atIntervalPart(1)):
		return p.interval()
	case !grammarWords[key]:
		return p.typedLiteral()
	}
	return nil
}

func boolean(pos ast.Pos, key string) ast.Expr {
	return &ast.Literal{Pos: pos, Kind: ast.Boolean, Text: strings.ToLower(key)}
}

// typedLiteral reads a type's name and a string, or returns nil if they do not come next.
func (p *parser) typedLiteral() ast.Expr {
	pos, key := p.pos(), p.key()
	words := 1
	if p.postgres() && (p.is("TIMESTAMP", "WITH", "TIME", "ZONE") || p.is("TIMESTAMP", "WITHOUT", "TIME", "ZONE")) {
		words = 4
		if p.peek(1).key == "WITHOUT" {
			key = "TIMESTAMP_NTZ"
		}
	}
	if p.peek(words).kind != tokString {
		return nil
	}
	if p.onlyPostgres && key == "TIMESTAMP" && words == 1 {
		key = "TIMESTAMP_NTZ"
	}
	switch key {
	case "DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "X":
		p.skip(words)
		return &ast.TypedLiteral{Pos: pos, Type: key, Text: p.stringValue()}
	}
	if p.postgres() && (simpleTypes[key] != nil || postgresTypes[key] != nil) {
		cast := p.castTo(pos, nil)
		cast.X = p.stringLiteral()
		return cast
	}
	p.fail(sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_TYPED_LITERAL",
		"There are no literals of the type %s, only of DATE, TIMESTAMP, TIMESTAMP_NTZ, TIMESTAMP_LTZ, INTERVAL and X.", excerpt(key)), pos)
	return &ast.Literal{}
}

// reference reads a column, a qualified star or a call.
func (p *parser) reference() ast.Expr {
	pos := p.pos()
	var parts []string
	if p.is("IDENTIFIER", "(") {
		var dynamic ast.Expr
		if parts, dynamic = p.identifierClause(); dynamic != nil && p.is("(") {
			return p.call(&ast.Call{Pos: pos, Dynamic: dynamic})
		} else if dynamic != nil {
			return &ast.DynamicName{Pos: pos, Text: dynamic}
		}
	} else {
		parts = []string{p.plainName()}
	}
	for p.accept(".") {
		if p.is("*") {
			return p.star(pos, parts)
		}
		parts = append(parts, p.namePart()...)
	}
	// A query in parentheses can follow a name in INSERT ... REPLACE WHERE.
	if p.is("(") && !(p.peek(0).opensQuery && p.peek(1).key == "SELECT") {
		return p.call(&ast.Call{Pos: pos, Name: lowerParts(parts)})
	}
	return p.nameNode(pos, parts)
}

func lowerParts(parts []string) []string {
	for i, part := range parts {
		parts[i] = strings.ToLower(part)
	}
	return parts
}

func (p *parser) star(pos ast.Pos, qualifier []string) ast.Expr {
	p.expect("*")
	star := &ast.Star{Pos: pos, Qualifier: qualifier}
	if p.is("EXCEPT", "(") && !p.peek(1).opensQuery {
		p.next()
		star.Except = parenList(p, p.columnName)
	}
	return star
}

func (p *parser) param() ast.Expr {
	param := &ast.Param{Pos: p.pos()}
	style := p.text[p.peek(0).start]
	switch t := p.next(); style {
	case ':':
		param.Name = p.plainName()
	case '?':
		param.Index = p.params + 1
	default:
		param.Index, _ = strconv.Atoi(t.text) // out of range, it is caught below
	}
	if style != ':' && (param.Index < 1 || param.Index > math.MaxUint16) {
		p.fail(sqlerr.New(sqlerr.UndefinedParameter, "UNBOUND_SQL_PARAMETER",
			"Parameters are numbered from 1 to %d.", math.MaxUint16), param.Pos)
	}
	if p.paramStyle != 0 && p.paramStyle != style {
		p.invalid(param.Pos, "INVALID_QUERY_MIXED_QUERY_PARAMETERS", "A statement can use only one of $1, ? and :name for its parameters.")
	}
	p.params, p.paramStyle = max(p.params, param.Index), style
	return param
}

// parenthesized reads a subquery, a lambda, a row or an expression in parentheses.
func (p *parser) parenthesized() ast.Expr {
	pos := p.pos()
	if p.peek(0).opensQuery {
		return &ast.Subquery{Pos: pos, Query: p.parenQuery()}
	}
	if p.peek(p.afterParens(0)).key == "->" && p.mayBeLambda() {
		return p.lambda()
	}
	items := parenList(p, p.namedExpr)
	if len(items) > 1 {
		return &ast.Row{Pos: pos, Items: items}
	}
	if alias, ok := items[0].(*ast.Alias); ok {
		p.invalid(alias.Pos, syntaxClass, "Syntax error at or near %s: expected ')', as a single value in parentheses takes no alias.",
			excerpt(alias.Name))
	}
	return items[0]
}

// namedExpr reads an item of a row or of struct().
func (p *parser) namedExpr() ast.Expr {
	x := p.expr()
	if next := p.peek(1).key; p.accept("AS") || p.peek(0).isIdent() && (next == "," || next == ")") {
		alias := p.ident()
		return &ast.Alias{Pos: alias.Pos, X: x, Name: alias.Name}
	}
	return x
}

func (p *parser) lambda() ast.Expr {
	lambda := &ast.Lambda{Pos: p.pos(), Params: oneOrParenList(p, p.name)}
	p.expect("->")
	lambda.Body = p.expr()
	return lambda
}

func (p *parser) caseExpr() ast.Expr {
	c := &ast.Case{Pos: p.next().pos()}
	if !p.is("WHEN") {
		c.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		cond := p.expr()
		p.expect("THEN")
		c.Whens = append(c.Whens, ast.When{Cond: cond, Result: p.expr()})
	}
	if p.accept("ELSE") {
		c.Else = p.expr()
	}
	p.expect("END")
	return c
}

// arrayConstructor reads the brackets of ARRAY[...], in which inner arrays may omit the keyword.
func (p *parser) arrayConstructor() ast.Expr {
	defer p.leave(p.enter())
	call := &ast.Call{Pos: p.next().pos(), Name: []string{"array"}}
	call.Args = listUntil(p, "]", func() ast.Expr {
		if p.is("[") {
			return p.arrayConstructor()
		}
		return p.expr()
	})
	return call
}

// postfix reads the subscripts, fields, casts and the like that follow x.
func (p *parser) postfix(x ast.Expr) ast.Expr {
	for {
		switch pos := p.pos(); {
		case p.accept("["):
			x = p.subscript(pos, x)
		case p.postgres() && p.accept(".", "*"):
			return &ast.Star{Pos: pos, Of: x}
		case p.accept("."):
			x = &ast.Field{Pos: pos, X: x, Name: p.name()}
		case p.accept("::"):
			x = p.castTo(pos, x)
		case !p.atSliceColon(x) && p.accept(":"):
			x = p.variantPath(pos, x)
		case p.is("COLLATE") && p.peek(1).isIdent() && p.startsOperand(1):
			p.next()
			x = &ast.Collate{Pos: pos, X: x, Collation: p.nameParts()}
		case p.postgres() && p.accept("AT", "TIME", "ZONE"):
			x = p.atTimeZone(pos, x)
		default:
			return x
		}
		p.grow()
	}
}

func (p *parser) variantPath(pos ast.Pos, x ast.Expr) ast.Expr {
	path, key := []string{"$"}, ""
	for {
		switch first := len(path) == 1; {
		case p.accept("["):
			if p.atString(0) {
				at := p.pos()
				key = p.stringValue()
				path = append(path, p.pathKey(at, key))
			} else if p.accept("*") {
				path = append(path, "[*]")
			} else {
				path = append(path, "["+strconv.Itoa(p.count())+"]")
			}
			p.expect("]")
		case first || p.accept("."):
			at := p.pos()
			if key = p.plainName(); key != "" && !strings.ContainsAny(key, ".[") {
				path = append(path, "."+key)
			} else {
				path = append(path, p.pathKey(at, key))
			}
		default:
			return &ast.VariantPath{Pos: pos, X: x, Path: strings.Join(path, ""), Key: key}
		}
	}
}

func (p *parser) pathKey(pos ast.Pos, key string) string {
	switch {
	case !strings.Contains(key, "'"):
		return "['" + key + "']"
	case strings.Contains(key, `"`):
		p.unsupported(pos, "A key that holds both kinds of quote in a path")
	}
	return `["` + key + `"]`
}
