package docs

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// spell writes a result as psql does, but for the alignment.
func spell(result *pgconn.ResultReader) string {
	var names []string
	for _, field := range result.FieldDescriptions() {
		names = append(names, field.Name)
	}
	lines := []string{strings.Join(names, " | ")}
	for result.NextRow() {
		lines = append(lines, string(bytes.Join(result.Values(), []byte(" | "))))
	}
	tag, _ := result.Close() // the caller gets the error from the whole query
	if names == nil {
		return tag.String()
	}
	return strings.Join(lines, "\n")
}

var (
	decoration = regexp.MustCompile(`^(-+(\+-+)+|---+|\(\d+ rows?\))$`)
	bar        = regexp.MustCompile(` ?\| ?`)
)

// plain drops what psql adds to lay a result out.
func plain(output string) string {
	var lines []string
	for l := range strings.Lines(strings.TrimSpace(output)) {
		if l = strings.Join(strings.Fields(l), " "); !decoration.MatchString(l) {
			lines = append(lines, bar.ReplaceAllString(l, "|"))
		}
	}
	return strings.Join(lines, "\n")
}

// shows reports whether a page's output block is what the server gave. In it, ... stands for any part of a line.
func shows(page, got string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(page)), `\.\.\.`, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(plain(got))
}

func TestOnlyTheLayoutOfAnOutputIsFree(t *testing.T) {
	const page = " id | note\n----+-------\n -1 | a ...\n  2 |\n(2 rows)"
	for got, want := range map[string]bool{
		"id | note\n-1 | a b\n2 | ":        true,
		"id | name\n-1 | a b\n2 | ":        false,
		"id | note\n1 | a b\n2 | ":         false,
		"id | note\n2 | \n-1 | a b":        false,
		"id | note\n-1 | a b":              false,
		"id | note\n-1 | a b\n0 | c\n2 | ": false,
		"ERROR: no":                        false,
	} {
		if shows(page, got) != want {
			t.Errorf("%q: want %v", got, want)
		}
	}
}
