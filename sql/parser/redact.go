package parser

import (
	"regexp"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
)

var (
	// The pattern is loose on purpose: it must find a password in a mistyped statement, or inside a string.
	passwordPattern = regexp.MustCompile(`(?is)\b(?:create|alter)(?:\s|/\*.*?\*/|--[^\n]*)+(?:user|role|group)\b|` +
		`\b(?:user|role)\s+\S+\s+(?:\w+\s+)*?(?:password|identified)\b|` + sourceSecret)
	sourceSecretPattern = regexp.MustCompile(`(?is)` + sourceSecret)
)

// sourceSecret finds the options of read_kafka that hold a secret, and their values wherever they stand.
const sourceSecret = `sasl\.jaas|ssl\.key(?:store)?\.(?:key|password)|LoginModule\b|-----BEGIN [A-Z ]*PRIVATE KEY`

// RedactDefinition cuts off a stored query, to be shown, where the secret of a source may follow.
func RedactDefinition(text string) string { return cutAfter(sourceSecretPattern, text) }

// RedactDefault hides a parameter's default if it holds a secret, or if the function's body may use it as one.
func RedactDefault(value, body string) string {
	if value != "" && sourceSecretPattern.MatchString(body) {
		return "<redacted>"
	}
	return RedactDefinition(value)
}

// Redact cuts off SQL text where a password may follow.
func Redact(text string) string { return cutAfter(passwordPattern, text) }

func cutAfter(pattern *regexp.Regexp, text string) string {
	if found := pattern.FindStringIndex(text); found != nil {
		return text[:found[1]] + " <redacted>"
	}
	return text
}

// withoutSecrets keeps a syntax error from quoting a password, or pointing a client at its line.
func withoutSecrets(err *sqlerr.Error, text string) error {
	switch at := strings.LastIndex(err.Message, ": expected "); {
	case !passwordPattern.MatchString(text):
		return err
	case at >= 0 && strings.HasPrefix(err.Message, "Syntax error at"):
		return sqlerr.New(err.State, err.Class, "Syntax error in a statement that may hold a password%s", err.Message[at:])
	case err.State == sqlerr.FeatureNotSupported, err.Class == "DUPLICATE_CLAUSES", err.Class == "INVALID_PASSWORD":
		return err.At(0)
	}
	return sqlerr.New(err.State, err.Class, "Syntax error in a statement that may hold a password: check its quotes and escapes.")
}
