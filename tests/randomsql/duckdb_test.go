// Package randomsql checks seeded random queries against DuckDB.
package randomsql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the tables and queries")
	queries = flag.Int("queries", 600, "number of queries")
)

// askDuckDB prints each statement's rows as the lines of an .slt file, or null if DuckDB refuses it.
// An answer that changes when its optimiser is turned off is no reference, and counts as a refusal.
const askDuckDB = `
import duckdb, json, sys
sys.path.insert(0, sys.argv[2])
from slt import cell
db = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
def rows(sql):
    return sorted("\t".join(map(cell, row)) for row in db.execute(sql).fetchall())
answers = []
for sql in json.load(open(sys.argv[1])):
    try:
        db.execute("PRAGMA enable_optimizer")
        answer = rows(sql)
        if not sql.startswith(("CREATE", "INSERT")):
            db.execute("PRAGMA disable_optimizer")
            answer = answer if answer == rows(sql) else None
    except duckdb.Error:
        answer = None
    answers.append(answer)
print(json.dumps(answers))
`

func TestRandomQueriesAgreeWithDuckDB(t *testing.T) {
	script := writeScript(t, &generator{Rand: rand.New(rand.NewPCG(*seed, 0))})
	for name, config := range map[string]engine.Config{"default": {}, "tiny batches": {BatchRows: 3}} {
		t.Run(name, func(t *testing.T) {
			report, err := sqllogic.RunFile(t.Context(), script, sqllogic.Options{DSN: sqllogic.Serve(t, config)})
			if err != nil {
				t.Fatal(err)
			}
			for _, failure := range report.Failures {
				t.Errorf("seed %d: %s\n%s", *seed, failure.SQL, failure.Problem)
			}
		})
	}
}

// writeScript returns the path of an .slt file of random queries with DuckDB's answers.
func writeScript(t *testing.T, g *generator) string {
	statements := g.setup()
	heads := make([]string, len(statements))
	for range *queries {
		q, letters := g.statement(), ""
		for _, c := range q.columns {
			letters += string(c.kind)
		}
		statements, heads = append(statements, q.sql), append(heads, letters)
	}
	path := filepath.Join(t.TempDir(), "random.slt")
	input, _ := json.Marshal(statements)
	if err := os.WriteFile(path, input, 0o600); err != nil {
		t.Fatal(err)
	}
	var answers [][]string
	if err := json.Unmarshal([]byte(testenv.Python(t, "-c", askDuckDB, path, testenv.Shared(t, "tools"))), &answers); err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	compared, withRows := 0, 0
	for i, sql := range statements {
		if heads[i] == "" {
			fmt.Fprintf(&script, "statement ok\n%s\n\n", sql)
		} else if answers[i] != nil {
			fmt.Fprintf(&script, "query %s rowsort\n%s\n----\n%s\n\n", heads[i], sql, strings.Join(answers[i], "\n"))
			compared, withRows = compared+1, withRows+min(1, len(answers[i]))
		}
	}
	t.Logf("DuckDB answered %d of %d queries, %d of them with rows", compared, *queries, withRows)
	if withRows < *queries/3 {
		t.Fatal("too few queries have rows to compare")
	}
	if err := os.WriteFile(path, []byte(script.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
