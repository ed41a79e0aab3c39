// Package docs checks the manual: its SQL examples, its links and its list of packages.
// CONTRIBUTING.md says how to write an example.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

var root = testenv.Root()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// page is a Markdown file, cut into fenced blocks and the lines between them.
type page struct {
	// path is from the repository's top, with slashes.
	path   string
	prose  []line
	blocks []block
}

type line struct {
	number int
	text   string
}

type block struct {
	line
	language string
	// before is the last line above the block that is not blank.
	before string
}

func (p page) at(l line) string { return fmt.Sprintf("%s:%d", p.path, l.number) }

func readManual(t *testing.T) (pages []page) {
	files, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	must(t, err)
	pages = append(pages, readPage(t, "README.md"), readPage(t, "CONTRIBUTING.md"))
	for _, file := range files {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(file)))
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(filepath.Join(root, path))
	must(t, err)
	p, err := parsePage(path, string(text))
	must(t, err)
	return p
}

var fence = regexp.MustCompile("^ *(```+)([^`]*)$")

func parsePage(path, text string) (page, error) {
	p := page{path: path}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	before := ""
	for i := 0; i < len(lines); i++ {
		if opening := fence.FindStringSubmatch(lines[i]); opening == nil {
			p.prose = append(p.prose, line{i + 1, lines[i]})
		} else {
			rest := lines[i+1:]
			n := slices.IndexFunc(rest, func(l string) bool { return strings.TrimSpace(l) == opening[1] })
			if n < 0 {
				return p, fmt.Errorf("%s:%d: the block is never closed", path, i+1)
			}
			language := strings.ToLower(strings.TrimSpace(opening[2]))
			p.blocks = append(p.blocks, block{line{i + 1, strings.Join(rest[:n], "\n")}, language, before})
			i += n + 1
		}
		if trimmed := strings.TrimSpace(lines[i]); trimmed != "" {
			before = trimmed
		}
	}
	return p, nil
}
