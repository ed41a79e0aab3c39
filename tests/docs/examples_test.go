package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
)

// parseOnly marks a block that cannot run here, and must give the reason.
var parseOnly = regexp.MustCompile(`^<!-- parse only: \S.* -->$`)

// TestExamples runs each page's sql blocks in order, on one connection to a new server.
func TestExamples(t *testing.T) {
	// Readers start the server in the repository. A copy keeps the examples from writing there.
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	t.Chdir(dir)
	for _, p := range readManual(t) {
		if slices.ContainsFunc(p.blocks, func(b block) bool { return b.language == "sql" || b.language == "output" }) {
			t.Run(filepath.Base(p.path), func(t *testing.T) { runExamples(t, p) })
		}
	}
}

func runExamples(t *testing.T, p page) {
	r := newReader(t)
	for i := 0; i < len(p.blocks); i++ {
		switch b := p.blocks[i]; {
		case b.language == "output":
			t.Fatalf("%s: an output block must follow an sql block that is run", p.at(b.line))
		case b.language != "sql":
		case parseOnly.MatchString(b.before):
			if _, err := parser.Parse(b.text, ast.DialectDefault); err != nil {
				t.Errorf("%s: %v", p.at(b.line), err)
			}
		case i+1 < len(p.blocks) && p.blocks[i+1].language == "output":
			i++
			if got := r.paste(p.at(b.line), b.text, true); !shows(p.blocks[i].text, got) {
				t.Errorf("%s: the page shows\n%s\nbut the server gave\n%s", p.at(p.blocks[i].line), p.blocks[i].text, got)
			}
		default:
			r.paste(p.at(b.line), b.text, false)
		}
	}
}
