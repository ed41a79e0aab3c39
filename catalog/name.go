package catalog

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const maxNameLength = 255

// Name is the full name of a catalog (one part), a schema (two) or a table, view or function (three).
// Names keep the case they were given, and match in any case.
type Name []string

// Parent is the name of the catalog or schema that holds n.
func (n Name) Parent() Name { return slices.Clip(n[:len(n)-1]) }

// Child is the name of something in n.
func (n Name) Child(part string) Name { return append(slices.Clip(n), part) }

// Last is the name's own part.
func (n Name) Last() string { return n[len(n)-1] }

// Equal reports whether n and o name the same thing.
func (n Name) Equal(o Name) bool { return n.key() == o.key() }

// String puts every part in backticks, for messages.
func (n Name) String() string { return types.Quote(n...) }

// Dotted spells the name with backticks only where they are needed.
func (n Name) Dotted() string {
	parts := make([]string, len(n))
	for i, part := range n {
		parts[i] = types.QuoteIfNeeded(part)
	}
	return strings.Join(parts, ".")
}

// Keys start with the name's depth, so that one prefix finds the children and no grandchildren.
func (n Name) key() string { return keyPrefix(len(n), n) }

func (n Name) childPrefix() string { return keyPrefix(len(n)+1, n) }

var keyEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

const namePrefix = "name/"

func keyPrefix(depth int, parts []string) string {
	key := namePrefix + strconv.Itoa(depth) + "/"
	for _, part := range parts {
		key += keyEscaper.Replace(strings.ToLower(part)) + "/"
	}
	return key
}

func (n Name) validate() error {
	part := n.Last()
	if part == "" || !utf8.ValidString(part) || utf8.RuneCountInString(part) > maxNameLength || strings.ContainsFunc(part, unicode.IsControl) {
		return sqlerr.New(sqlerr.InvalidName, "INVALID_SCHEMA_OR_RELATION_NAME",
			"%.300q is not a valid name: it must have 1 to %d characters, and no control characters.", part, maxNameLength)
	}
	return nil
}
