package history

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
)

// digest is the same for statements that differ only in their values, the lengths of lists of values, case, white
// space and comments. It is given the text without its secrets, so that no guess at one can be checked against it.
func digest(shown string, dialect ast.Dialect, cut bool) (sum string) {
	text := asMySQL(strings.ReplaceAll(shown, hidden, "?"), dialect)
	// A long list is cut anywhere, so its last part goes.
	if at := strings.LastIndex(text, "( ?"); cut && at >= 0 {
		text = text[:at+len("( ?")]
	}
	defer func() {
		if recover() != nil {
			plain := sha256.Sum256([]byte(text))
			sum = hex.EncodeToString(plain[:])
		}
	}()
	// The normalized text is dropped, because it can keep values.
	_, d := tidb.NormalizeDigest(text)
	return d.String()
}

// asMySQL spells a statement so that TiDB's lexer finds in it the words and values that ours does. That would take
// "a name" for a string, $1 for a name and # for a comment, and would stop at a bracket.
func asMySQL(text string, dialect ast.Dialect) string {
	var out []string
	for l := range parser.Lexemes(text, dialect) {
		last := ""
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch word := strings.ToLower(l.Text); {
		case l.Kind == parser.Hint, l.Kind == parser.Symbol && word == ";":
		case l.Kind == parser.Number && len(word) <= 2 && strings.Trim(word, "0123456789") == "":
			out = append(out, word) // it may be a place, as in ORDER BY 2
		case l.Kind == parser.Number && (last == "-" || last == "+"):
			out = append(out, "1.0") // only a number absorbs its sign
		case l.Kind == parser.Word && (word == "true" || word == "false"):
			out = append(out, "?")
		case l.Kind == parser.Word || l.Kind == parser.QuotedName:
			out = append(out, mySQLName(word))
		case l.Kind != parser.Symbol:
			out = append(out, "?")
		case word == "(" && last == "in":
			out = append(out, "( ? ,") // a list of one value is a list too
		case strings.Trim(word, "()+-*/%,.<>=!|&^~?") == "":
			out = append(out, word)
		default:
			out = append(out, mySQLName(word))
		}
	}
	return strings.Join(out, " ")
}

// mySQLName leaves a plain word as it is, with or without its quotes, and spells any other in hexadecimal.
func mySQLName(name string) string {
	plain := name != "" && name[0] >= 'a'
	for i := range len(name) {
		plain = plain && isNameByte(name[i])
	}
	if plain {
		return name
	}
	return "`" + hex.EncodeToString([]byte(name)) + "`"
}
