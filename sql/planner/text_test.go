package planner

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

const whyPinned = `plan.StoredText is a stored format. A stream's state and a materialized view's groups are known by it, so with
another spelling an upgraded server takes what users have stored for another query's. Restore the spelling, not this test.`

var pinnedTexts = [][2]string{
	{"n", "n"},
	{"NULL", "NULL"},
	{"true", "true"},
	{"-7", "-7"},
	{"1.50", "1.50"},
	{"1e10", "1.0E10"},
	{"'it\\'s'", "'it''s'"},
	{"X'0aff'", "X'0AFF'"},
	{"DATE '2024-01-02'", "DATE '2024-01-02'"},
	{"TIMESTAMP '2024-01-02 03:04:05.6'", "TIMESTAMP '2024-01-02 03:04:05.6'"},
	{"TIMESTAMP_NTZ '2024-01-02 03:04:05'", "TIMESTAMP_NTZ '2024-01-02 03:04:05'"},
	{"INTERVAL 90 MINUTES", "INTERVAL '90' MINUTE"},
	{"array(1, 2)", "[1, 2]"},
	{"n + 1", "(n + 1)"},
	{"n % 2 <> 0", "((n % 2) != 0)"},
	{"ucase(s)", "upper(s)"},
	{"CAST(n AS DECIMAL(9, 2))", "cast(n AS DECIMAL(9,2))"},
	{"try_cast(s AS INT)", "try_cast(s AS INT)"},
	{"n > 1 AND s IS NULL OR n IN (1, 2)", "(((n > 1) AND isnull(s)) OR in(n, 1, 2))"},
	{"CASE WHEN n = 1 THEN s END", "case((n = 1), s, NULL)"},
	{"nvl(s, '')", "coalesce(s, '')"},
	{"r.a", "r.a"},
	{"transform(array(n), v -> v * n)", "transform(array(n), lambda((v * n)))"},
}

func TestTheStoredSpellingOfExpressionsStays(t *testing.T) {
	row := NewRow(t.Context(), &function.Env{ANSI: true, Spark: true, Zone: time.UTC}, []types.Field{
		{Name: "n", Type: types.Int}, {Name: "s", Type: types.String}, {Name: "r", Type: types.Struct(types.Field{Name: "a", Type: types.Int})},
	})
	pinned := map[string]bool{}
	check := func(e plan.Expr, want string) {
		if got := plan.StoredText(e); got != want {
			t.Errorf("%s is now spelled %s.\n%s", want, got, whyPinned)
		}
		plan.Any(e, func(e plan.Expr) bool {
			pinned[reflect.TypeOf(e).Elem().Name()] = true
			return false
		})
	}
	for _, c := range pinnedTexts {
		e, err := row.Logged(c[0], "a test")
		if err != nil {
			t.Fatalf("%s: %v", c[0], err)
		}
		check(e, c[1])
	}
	check(&plan.Param{Index: 1}, "$2")
	check(&plan.Scalar{Subplan: &plan.Subplan{Name: "q"}}, "q$1")
	check(&plan.Subquery{Kind: plan.InSubquery, Root: &plan.Values{}, Tests: plan.Exprs(row.Columns[:1])}, "subquery(n)")
	check(&plan.Column{Name: strings.Repeat("x", 2001)}, "9f2c9dcddb048a0b2baf27b3fec5efb480c7d9500ff0c6510b78f0033683c5c5")

	source, err := os.ReadFile("../plan/expr.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range regexp.MustCompile(`\*(\w+)\) DataType\(`).FindAllStringSubmatch(string(source), -1) {
		if !pinned[kind[1]] {
			t.Errorf("the spelling of plan.%s is not pinned: add a case", kind[1])
		}
	}
}
