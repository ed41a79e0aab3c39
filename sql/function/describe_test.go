package function

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var updatePage = flag.Bool("update", false, "rewrite docs/functions.md from the registry")

const (
	pagePath  = "../../docs/functions.md"
	pageIntro = "# Functions\n\n" +
		"<!-- Generated: go test ./sql/function -run TestFunctionsPage -update -->\n\n" +
		"The built-in functions and operators. `SHOW FUNCTIONS` and `DESCRIBE FUNCTION name` give the same list.\n" +
		"Arguments in square brackets are optional. To write your own, see [Statements](statements.md#sql-functions).\n"
)

func functionsPage() string {
	code := strings.NewReplacer("|", `\|`)
	prose := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "*", `\*`, "`", "\\`")
	families := map[string]string{}
	for _, name := range Names() {
		f := Describe(name)
		if name != f.Names[0] {
			continue
		}
		help := prose.Replace(f.Help)
		if len(f.Names) > 1 {
			help += " Also `" + code.Replace(strings.Join(f.Names[1:], "`, `")) + "`."
		}
		families[f.Family] += fmt.Sprintf("| `%s` | %s |\n", code.Replace(name+f.Usage), help)
	}
	page := pageIntro
	for _, family := range slices.Sorted(maps.Keys(families)) {
		title := strings.ToUpper(family[:1]) + strings.ReplaceAll(family[1:], "_", " ")
		if family == "csv" || family == "json" || family == "url" {
			title = strings.ToUpper(family)
		}
		page += "\n## " + title + "\n\n| Function | What it does |\n|---|---|\n" + families[family]
	}
	return page
}

func TestFunctionsPage(t *testing.T) {
	want := functionsPage()
	if *updatePage {
		if err := os.WriteFile(pagePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("docs/functions.md is stale: run go test ./sql/function -run TestFunctionsPage -update")
	}
}
