package parser

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
)

// peek returns the token n after the current one, or the end.
func (p *parser) peek(n int) *token { return &p.tokens[min(p.at+n, len(p.tokens)-1)] }

// key is the current keyword in upper case, or symbol; it is empty for any other token.
func (p *parser) key() string { return p.tokens[p.at].key }

func (p *parser) pos() ast.Pos { return p.peek(0).pos() }

func (p *parser) atEnd() bool { return p.peek(0).kind == tokEnd }

func (p *parser) next() *token {
	t := p.peek(0)
	p.skip(1)
	return t
}

func (p *parser) skip(n int) { p.at = min(p.at+n, len(p.tokens)-1) }

// is reports whether the next tokens are these keywords or symbols.
func (p *parser) is(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// accept consumes the sequence of keys if all of it comes next.
func (p *parser) accept(keys ...string) bool {
	if !p.is(keys...) {
		return false
	}
	p.skip(len(keys))
	return true
}

// acceptAny consumes one of the keys and returns it, or returns "".
func (p *parser) acceptAny(keys ...string) string {
	if !slices.Contains(keys, p.key()) {
		return ""
	}
	return p.next().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(spell(key))
		}
	}
}

func (p *parser) expectAny(keys ...string) string {
	key := p.acceptAny(keys...)
	if key == "" {
		p.expected(spellChoice(keys))
	}
	return key
}

func (p *parser) expectEnd() {
	if !p.atEnd() {
		p.expected("the end of the statement")
	}
}

// textFrom returns the source from pos to the end of the last token read.
func (p *parser) textFrom(pos ast.Pos) string {
	if p.err != nil || p.at == 0 || p.tokens[p.at-1].end < int(pos) {
		return ""
	}
	return p.text[pos-1 : p.tokens[p.at-1].end]
}

// list reads one or more items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenList reads one or more items in parentheses.
func parenList[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.endList(")")
	return items
}

// listUntil reads any number of items and then the closing symbol.
func listUntil[T any](p *parser, closer string, item func() T) []T {
	if p.accept(closer) {
		return nil
	}
	items := list(p, item)
	p.endList(closer)
	return items
}

func (p *parser) endList(closer string) {
	if !p.accept(closer) {
		p.expected("',' or " + spell(closer))
	}
}

// oneOrParenList reads a single item, or several in parentheses.
func oneOrParenList[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return parenList(p, item)
	}
	return []T{item()}
}
