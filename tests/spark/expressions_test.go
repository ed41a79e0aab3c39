package spark

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

var compareAll = flag.Bool("expressions", false, "compare all of testdata/expressions.sql on both engines")

const sampleRows = `CREATE TABLE t AS SELECT * FROM VALUES
	(1, 5Y, 7L, 1.5D, 2.5F, 12.34, 'Hello wörld', DATE '2024-02-29', TIMESTAMP '2024-03-31 03:30:00', TIMESTAMP_NTZ '2024-03-31 02:30:00',
		array(3, 1, 2), map('a', 1), named_struct('x', 1, 'y', 'b'), '{"a": [1, 2], "b": "c"}', X'6162'),
	(2, -3Y, -9L, -0.25D, 0.5F, -0.05, ' 12 ', DATE '1969-12-31', TIMESTAMP '1969-12-31 23:59:59.5', TIMESTAMP_NTZ '1960-01-01 00:00:01',
		array(4, NULL), map('b', 2), named_struct('x', 2, 'y', NULL), '{"a": []}', X''),
	(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
	AS v(i, y, l, d, f, n, s, day, ts, ntz, a, m, st, j, bin)`

// expressions takes its arguments from a table, since constants are folded before anything is sent.
// A line is a statement if it ends in a semicolon, or else a select list.
func expressions(t *testing.T, p pair) {
	if !*compareAll {
		t.Skip("needs -expressions")
	}
	text, err := os.ReadFile("testdata/expressions.sql")
	testenv.Must(t, err)
	p.both(t, "SET TIME ZONE 'Europe/Oslo'")
	p.local.Run(sampleRows)
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "SET "):
			p.both(t, line)
		case strings.HasSuffix(line, ";"):
			p.agree(t, line)
		default:
			p.agree(t, "SELECT "+line+" FROM t ORDER BY i")
		}
	}
}
