package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// properties reads (key [=] value, ...).
func (p *parser) properties() []ast.Property {
	seen := map[string]bool{}
	return parenList(p, func() ast.Property {
		property := ast.Property{Pos: p.pos(), Key: p.propertyKey()}
		p.checkUnique(seen, property.Pos, property.Key, property.Key)
		p.accept("=")
		property.Value = p.propertyValue()
		return property
	})
}

func (p *parser) propertyKey() string {
	if p.peek(0).kind == tokString {
		return p.next().text
	}
	return strings.Join(p.nameParts(), ".")
}

func (p *parser) propertyValue() string {
	if p.atString(0) {
		return p.stringValue()
	}
	if key := p.acceptAny("TRUE", "FALSE"); key != "" {
		return strings.ToLower(key)
	}
	sign := p.acceptAny("-")
	if p.peek(0).kind != tokNumber {
		p.expected("a string, a number, TRUE or FALSE as the value")
	}
	return sign + p.next().text
}

func (p *parser) checkUnique(seen map[string]bool, pos ast.Pos, key, spelling string) {
	if seen[key] {
		p.fail(sqlerr.New(sqlerr.DuplicateObject, "DUPLICATE_KEY", "The key %s is given more than once.", types.Quote(spelling)), pos)
	}
	seen[key] = true
}
