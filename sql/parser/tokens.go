package parser

import (
	"iter"

	"github.com/deltasql/deltasql/sql/ast"
)

// LexemeKind tells the kinds of Lexeme apart.
type LexemeKind uint8

// The kinds. A Symbol is an operator or punctuation, and Unreadable such as a string that is never closed.
const (
	Word LexemeKind = iota
	QuotedName
	String
	Number
	Parameter
	Symbol
	Hint
	Unreadable
)

var lexemeKinds = [...]LexemeKind{
	tokEnd: Symbol, tokWord: Word, tokQuoted: QuotedName, tokString: String, tokNumber: Number,
	tokParam: Parameter, tokSymbol: Symbol, tokHint: Hint, tokInvalid: Unreadable,
}

// Lexeme is a word, value or symbol of some text.
type Lexeme struct {
	Kind LexemeKind
	// Start and End are byte offsets.
	Start, End int
	// Text is without the quotes and escapes, for a string or a name.
	Text string
}

// Lexemes yields all of any text but its white space and comments.
func Lexemes(text string, dialect ast.Dialect) iter.Seq[Lexeme] {
	return func(yield func(Lexeme) bool) {
		for l := (lexer{text: text, dialect: dialect}); ; {
			if t := l.next(); t.start == t.end || !yield(Lexeme{lexemeKinds[t.kind], t.start, t.end, t.text}) {
				return
			}
		}
	}
}
