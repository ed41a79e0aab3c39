// Package parser turns Spark SQL into a syntax tree.
//
// It is recursive descent with no backtracking. Spark reserves no word, so wherever a keyword could
// also be a name the parser decides from the next few tokens; lookahead.go holds those rules.
package parser

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// Parse reads statements separated by semicolons, and drops the empty ones.
func Parse(text string, dialect ast.Dialect) ([]ast.Statement, error) {
	var statements []ast.Statement
	for l := (lexer{text: text, dialect: dialect}); l.at < len(text); {
		start := l.at
		p := newParser(&l)
		if p.atEnd() {
			continue
		}
		s := p.statement()
		p.expectEnd()
		if p.err != nil {
			return nil, withoutSecrets(p.err, text[start:l.at])
		}
		statements = append(statements, s)
	}
	return statements, nil
}

// Split cuts text after the semicolon that ends its first statement, so that first + rest is text.
// It reads no further than that, and never fails: a fault is reported when first is parsed.
// The first statement may be empty.
func Split(text string, dialect ast.Dialect) (first, rest string) {
	first, rest, _ = SplitUntil(context.Background(), text, dialect)
	return first, rest
}

// SplitUntil is Split that gives up when ctx ends.
func SplitUntil(ctx context.Context, text string, dialect ast.Dialect) (first, rest string, err error) {
	l := lexer{text: text, dialect: dialect}
	for n := 0; n == 0 || l.next().kind != tokEnd; n++ {
		if n%manyTokens == 0 && ctx.Err() != nil {
			return "", "", context.Cause(ctx)
		}
	}
	return text[:l.at], text[l.at:], nil
}

// IsBlank reports whether text holds nothing but comments and semicolons.
func IsBlank(text string, dialect ast.Dialect) bool {
	for l := (lexer{text: text, dialect: dialect}); l.at < len(text); {
		if l.next().kind != tokEnd {
			return false
		}
	}
	return true
}

// CountTokens counts the words, values and symbols of text, up to limit.
func CountTokens(text string, dialect ast.Dialect, limit int) (n int) {
	for l := (lexer{text: text, dialect: dialect}); l.at < len(text) && n < limit; n++ {
		l.next()
	}
	return n
}

// ParseExpr reads one expression.
func ParseExpr(text string, dialect ast.Dialect) (ast.Expr, error) {
	return parseWhole(text, dialect, (*parser).expr)
}

// ParseQuery parses the whole of text as one query.
func ParseQuery(text string, dialect ast.Dialect) (*ast.Query, error) {
	statements, err := Parse(text, dialect)
	if err != nil {
		return nil, err
	}
	if len(statements) == 1 {
		if s, ok := statements[0].(*ast.QueryStatement); ok {
			return s.Query, nil
		}
	}
	return nil, sqlerr.New(sqlerr.SyntaxError, syntaxClass, "Expected one query.")
}

// HoldsQuery reports whether the text of an expression has a subquery.
func HoldsQuery(text string, dialect ast.Dialect) bool {
	return slices.ContainsFunc(newParser(&lexer{text: text, dialect: dialect}).tokens, func(t token) bool { return t.opensQuery })
}

// ParseType reads one data type.
func ParseType(text string, dialect ast.Dialect) (*types.Type, error) {
	return parseWhole(text, dialect, (*parser).dataType)
}

// ParseName reads one name, such as a.`b c`, into its parts.
func ParseName(text string, dialect ast.Dialect) ([]string, error) {
	return parseWhole(text, dialect, (*parser).nameParts)
}

func parseWhole[T any](text string, dialect ast.Dialect, rule func(*parser) T) (T, error) {
	l := lexer{text: text, dialect: dialect}
	p := newParser(&l)
	result := rule(p)
	if end := p.peek(0); !p.atEnd() || end.text == ";" {
		p.expected("nothing more")
	}
	if p.err != nil {
		var none T
		return none, p.err
	}
	return result, nil
}

// Later stages recurse over the tree, and Go cannot recover from an exhausted stack.
const (
	// maxDepth bounds what is nested in the text: parentheses, subqueries, prefix operators.
	maxDepth = 2000
	// maxHeight bounds the tree, which chains such as a + b + c also make taller.
	maxHeight = 250_000
)

// parser reads one statement. The first fault is kept in err and moves the parser to the last
// token, where every loop ends; rules then return unfinished nodes that nobody sees.
type parser struct {
	text    string
	dialect ast.Dialect
	tokens  []token // the last is tokEnd
	at      int
	err     *sqlerr.Error

	depth  int
	height int // of the tallest tree built since the innermost enter

	likeEachEnd int // the index after the latest LIKE ANY or LIKE ALL

	onlyPostgres bool // PostgreSQL's rules win over Spark's
	inSubscript  bool
	beforeKeys   bool // in the source of AUTO CDC, where KEYS is no alias
	lambdaAt     int  // the index of the latest argument that may be a lambda

	// copying is the COPY INTO whose query has yet to name its files.
	copying *ast.CopyInto

	params     int
	paramStyle byte // '$', '?' or ':', once one was seen
}

// manyTokens is where it pays to count the rest, so that the list need not be copied as it grows.
const manyTokens = 1 << 14

// tokensLeft counts up to the end of the statement, without moving on.
func (l lexer) tokensLeft() int {
	n := 1
	for l.next().kind != tokEnd {
		n++
	}
	return n
}

func newParser(l *lexer) *parser {
	p := &parser{text: l.text, dialect: l.dialect}
	for {
		if len(p.tokens) == manyTokens {
			p.tokens = slices.Grow(p.tokens, l.tokensLeft())
		}
		t := l.next()
		p.tokens = append(p.tokens, t)
		if t.kind == tokInvalid && p.err == nil {
			p.err = l.fault
		}
		if t.kind == tokEnd {
			break
		}
	}
	if p.err != nil {
		// One token stays before the end so that the statement does not look empty.
		p.tokens = []token{{kind: tokInvalid}, p.tokens[len(p.tokens)-1]}
	}
	p.markParentheses()
	return p
}

// postgres reports whether PostgreSQL's own forms are accepted.
func (p *parser) postgres() bool { return p.dialect == ast.DialectDefault }

// enter begins a nested rule. Use it as: defer p.leave(p.enter()).
func (p *parser) enter() (outerHeight int) {
	if p.depth++; p.depth > maxDepth {
		p.fail(sqlerr.New(sqlerr.StatementTooComplex, "FAILED_TO_PARSE_TOO_COMPLEX",
			"The statement is nested more than %d levels deep.", maxDepth), p.pos())
	}
	outerHeight, p.height = p.height, 0
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.depth--
	p.height = max(outerHeight, p.height+1)
}

// grow records that a chain put one more node above what was read so far.
func (p *parser) grow() {
	if p.height++; p.height > maxHeight {
		p.fail(sqlerr.New(sqlerr.StatementTooComplex, "FAILED_TO_PARSE_TOO_COMPLEX",
			"The statement chains more than %d operators.", maxHeight), p.pos())
	}
}
