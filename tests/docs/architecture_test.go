package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/deltasql/deltasql/"

// packageRows gives each package in the table of docs/architecture.md the number of its line.
func packageRows(t *testing.T) map[string]int {
	rows, section := map[string]int{}, ""
	for _, l := range readPage(t, "docs/architecture.md").prose {
		if m := heading.FindStringSubmatch(l.text); m != nil {
			section = m[1]
		} else if section == "Packages" && strings.HasPrefix(l.text, "| `") {
			for _, name := range codeSpan.FindAllString(strings.Split(l.text, "|")[1], -1) {
				rows[strings.Trim(name, "`")] = l.number
			}
		}
	}
	return rows
}

// productImports maps the product's packages to those of them that they import. A package in an
// internal folder counts as part of that folder's parent.
func productImports(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (name[0] == '.' || entry.Name() == "testdata" || slices.Contains([]string{"bench", "internal", "tests"}, name)):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg, _, _ := strings.Cut(path.Dir(name), "/internal/")
		if own, _ := filepath.Glob(filepath.Join(root, pkg, "*.go")); own == nil {
			return nil // it serves several packages beside its folder
		}
		list := imports[pkg]
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && imported != pkg && !slices.Contains(list, imported) {
				list = append(list, imported)
			}
		}
		imports[pkg] = list
		return nil
	}))
	return imports
}

func TestArchitectureListsThePackagesInOrder(t *testing.T) {
	rows, imports := packageRows(t), productImports(t)
	for pkg, number := range rows {
		if _, exists := imports[pkg]; !exists {
			t.Errorf("docs/architecture.md:%d: there is no package %s", number, pkg)
		}
	}
	for pkg, list := range imports {
		if rows[pkg] == 0 {
			t.Errorf("docs/architecture.md has no row for %s", pkg)
		}
		for _, imported := range list {
			if rows[imported] != 0 && rows[imported] <= rows[pkg] {
				t.Errorf("docs/architecture.md:%d: %s imports %s, whose row is not below its own", rows[pkg], pkg, imported)
			}
		}
	}
}
