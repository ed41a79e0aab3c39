package history

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
)

const hidden = "<hidden>"

// Secrets are found by words, not by the syntax tree, because one can also stand in a string for EXECUTE
// IMMEDIATE, in a setting, in a row that is inserted or in a statement that is mistyped.
var (
	// A name that ends in one of these tells of a secret, so token_count and password_hash do not.
	secretEndings = strings.Fields(`password passwd passphrase pwd identified secret credential credentials token jaas loginmodule
		keystore aes_encrypt aes_decrypt`)
	// So does "key" after one of these.
	secretKeyKinds = strings.Fields(`account access api aes secret private encryption ssl`)

	// A secret key may hold slashes. The user of abfss://container@account has no colon, and stays.
	urlPassword = lazyPattern("://[^/\\s:@'\"`]*:[^\\s'\"`]*@")
	urlQuery    = lazyPattern("(://[^\\s'\"`]*?\\?)[^\\s'\"`]*=[^\\s'\"`]*")
	quotedText  = lazyPattern(`(?s)'.*'|'.*`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// secretNameEnd returns where the first word that tells of a secret ends, or -1.
func secretNameEnd(text string) int {
	previous := ""
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		if word := text[start:end]; word != "" {
			if isSecretName(previous, word) || strings.EqualFold(word, "sig") && strings.HasPrefix(text[end:], "=") {
				return end
			}
			previous = word
		}
	}
	return -1
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func isSecretName(previous, word string) bool {
	if !endsInAny(word, "key") {
		return endsInAny(word, secretEndings...)
	}
	return endsInAny(cmp.Or(strings.TrimSuffix(word[:len(word)-len("key")], "_"), previous), secretKeyKinds...)
}

func endsInAny(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool {
		return len(word) >= len(ending) && strings.EqualFold(word[len(word)-len(ending):], ending)
	})
}

// shownText is a statement's text without its secrets. hides says that it had some, and namesSecret
// that it may at least read some.
type shownText struct {
	text, digest       string
	hides, namesSecret bool
}

func (s source) show() *shownText {
	text, hides := s.withoutSecrets()
	shown := &shownText{text, digest(text, s.dialect, s.cut), hides, secretNameEnd(s.text) >= 0}
	if s.cut {
		// On a line of its own no comment hides it, so what is left does not pass for a statement.
		shown.text += "\n<cut>"
	}
	return shown
}

// Showable is the first bytes of a valid statement, without its secrets.
func Showable(text string, dialect ast.Dialect, bytes int) string {
	shown, _ := source{text: text[:min(len(text), maxTextBytes)], dialect: dialect}.withoutSecrets()
	return strings.ToValidUTF8(shown[:min(len(shown), bytes)], "")
}

func (s source) withoutSecrets() (text string, hides bool) {
	text = s.text
	switch end := secretNameEnd(text); {
	case end < 0:
	case s.unparsed || isSetting(text, s.dialect):
		// Here a value needs no quotes.
		if end < len(text) {
			text = text[:end] + " " + hidden
		}
	default:
		text = hideValues(text, s.dialect)
	}
	if s.unparsed {
		text = strings.Replace(parser.Redact(text), "<redacted>", hidden, 1)
	}
	text = hideInURLs(text)
	return strings.ToValidUTF8(text, ""), text != s.text
}

func isSetting(text string, dialect ast.Dialect) bool { return TypeOf(nil, text, dialect) == "SET" }

// hideValues hides every value that could be a secret, wherever it stands, and keeps the statement's shape.
func hideValues(text string, dialect ast.Dialect) string {
	// A shorter number is a count or a place.
	const secretDigits = 4
	var shown strings.Builder
	at, named, counts := 0, false, false
	encrypts := strings.Contains(strings.ToLower(text), "aes_")
	for l := range parser.Lexemes(text, dialect) {
		shown.WriteString(withoutComments(text[at:l.Start]))
		spelled := text[l.Start:l.End]
		// A string in double quotes is a name outside Spark's dialect, but its writer may not know.
		mistaken := l.Kind == parser.QuotedName && spelled[0] == '"' && (named || encrypts)
		if slices.Contains([]parser.LexemeKind{parser.String, parser.Hint, parser.Unreadable}, l.Kind) || mistaken || l.Kind == parser.Number && len(spelled) >= secretDigits && !counts {
			spelled = hidden
		}
		if shown.WriteString(spelled); spelled != "=" && spelled != "=>" {
			named = l.Kind != parser.Symbol && secretNameEnd(l.Text) == len(l.Text)
		}
		at, counts = l.End, strings.EqualFold(spelled, "LIMIT") || strings.EqualFold(spelled, "OFFSET")
	}
	return shown.String() + withoutComments(text[at:])
}

func withoutComments(gap string) string {
	if strings.TrimSpace(gap) == "" {
		return gap
	}
	return " "
}

func hideInURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlQuery().ReplaceAllString(urlPassword().ReplaceAllString(text, "://"+hidden+"@"), "$1"+hidden)
}

// showMessage withholds an error's message where it could repeat a secret or the value of a parameter.
func showMessage(message string, state sqlerr.State, shown *shownText, hasParams bool) string {
	// These classes quote the data at fault in ways of their own.
	aboutData := slices.Contains([]string{"22", "23", "P0", "XX"}, string(state[:min(2, len(state))]))
	switch {
	case state == sqlerr.QueryCanceled:
	case shown.hides, shown.namesSecret && aboutData:
		return "The message is hidden, because the statement may hold a secret."
	case hasParams && aboutData:
		return "The message is hidden, because it may hold the value of a parameter."
	case hasParams:
		message = quotedText().ReplaceAllString(message, hidden)
	}
	return strings.ToValidUTF8(hideInURLs(parser.RedactDefinition(message)), "")
}

// showDetail has to reckon with columns that are named after the expressions that make them, values and all.
func showDetail(o exec.Operator, hides bool) string {
	detail := o.Detail
	if hides {
		detail = o.Table
	} else if at := strings.Index(detail, "aes_"); at >= 0 {
		detail = detail[:at] + hidden
	}
	return strings.ToValidUTF8(hideInURLs(detail), "")
}
