package engine

import (
	"fmt"
	"strings"
	"testing"
)

func TestParameterInference(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	c.want("CREATE TABLE p (i INT, s STRING, d DATE, a ARRAY<INT>, n DECIMAL(10,2))", "CREATE TABLE")
	for sql, want := range map[string]string{
		"SELECT 1 FROM p WHERE i = ANY($1) AND s <> ALL($2) AND $3 = ANY(a)": "[array<int> array<string> int]",
		"SELECT 1 FROM p WHERE d BETWEEN $1 AND $2 AND $3 LIMIT $4":          "[date date boolean bigint]",
		"SELECT $1::date, $2, ARRAY[$3]::int[], $4::int[]":                   "[date string int array<int>]",
		"SELECT 1 FROM p WHERE (i, d) = ($1, $2) OR (i, s) IN (($3, $4))":    "[int date int string]",
		"SELECT 1 FROM p WHERE $1 IS NULL OR i = $1":                         "[int]",
		"SELECT round(n, $1), array_contains(a, $2), a @> $3, s ~ $4 FROM p": "[int int array<int> string]",
		"SELECT string_agg(s, $1), json_build_object($2::varchar, 1) FROM p": "[string string]",
		"SELECT to_char(n, $1), mask(s, $2), to_binary(s, $3) FROM p":        "[string string string]",
		"SELECT sort_array(a, $1), to_char(binary(s), $2) FROM p":            "[boolean string]",
		"SELECT first(i, $1), mode(i, $2), approx_top_k(i, 9, $3) FROM p":    "[boolean boolean int]",
		"SELECT * FROM generate_series(1, $1)":                               "[int]",
		"SELECT d FROM p UNION ALL SELECT $1":                                "[date]",
		"INSERT INTO p (i, d, a) SELECT $1, $2, $3":                          "[int date array<int>]",
		"UPDATE p SET d = $1, a = $2 WHERE i = $3":                           "[date array<int> int]",
	} {
		if s, err := c.Prepare(t.Context(), sql, nil); err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := fmt.Sprint(s.ParamTypes); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestParametersStandForConstants(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	for _, call := range []string{"approx_count_distinct(id, $1)", "histogram_numeric(id, $1)", "percentile(id, $1)"} {
		_, err := c.Prepare(t.Context(), "SELECT "+call+" FROM range(3)", nil)
		check(t, err)
	}
	for _, call := range []string{"date_part($1, now())", "to_number('1', $1)", "from_json('{}', $1)"} {
		if _, err := c.Prepare(t.Context(), "SELECT "+call, nil); err == nil || !strings.Contains(err.Error(), "cannot be a parameter") {
			t.Errorf("%s: %v", call, err)
		}
	}
}
