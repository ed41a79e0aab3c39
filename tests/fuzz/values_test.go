package fuzz

import (
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/fuzzcheck"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
)

// readers are the ways in which SQL parses strings, each with two that it takes.
var readers = [][3]string{
	{"to_timestamp($1, $2)", "2024-02-29 01:02:03.456 PM +01:00", "yyyy-MM-dd[ hh:mm:ss.SSS a XXX]"},
	{"to_date($1, $2)", "29 February '24 AD", "d MMMM ''yy G"},
	{"date_format($1, $2)", "2024-02-29T01:02:03Z", "EEEE QQQ D 'at' k K VV zzzz O ZZZZZ"},
	{"to_char(timestamp($1), $2)", "2024-02-29", `FMDay, DD Mon YYYY HH24:MI:SS.US "x" TZ`},
	{"to_number($1, $2)", "<$1,234.50>", "$9,999.00PR"},
	{"to_char(CAST($1 AS DECIMAL(38,10)), $2)", "-1234.5", "S0G999D99"},
	{"format_number(double($1), $2)", "-1234.5", "#,##0.00%;(#)"},
	{"format_string($2, $1, 1, 2.5D, -3.5D, DATE'2024-01-01')", "a", "%-5s %2$,08d %3$.3e %4$(f %% %n"},
	{"try_cast($1 AS BIGINT), try_cast($1 AS DECIMAL(38,9)), try_cast($1 AS FLOAT), try_cast($2 AS BOOLEAN), try_cast($2 AS TINYINT)", " -1.5e3 ", "true"},
	{"try_cast($1 AS DATE), try_cast($1 AS TIMESTAMP_NTZ), from_utc_timestamp($1, $2)", "+12024-2-9 1:2:3.4 Europe/Paris", "GMT+05:30"},
	{"try_cast($1 AS INTERVAL DAY TO SECOND), try_cast($2 AS INTERVAL YEAR TO MONTH)", "INTERVAL -'1 02:03:04.5' DAY TO SECOND", "-1-2"},
	{"INTERVAL $1, $2::int[]", "1 year -2.5 seconds", `{1,NULL,"2"}`},
	{"get_json_object($1, $2)", `{"a":[{"b c":1},[2]]}`, "$.a[*]['b c']"},
	{"variant_get(parse_json($1), $2, 'array<string>'), schema_of_variant(parse_json($1))", `{"a":[[1.5,{"b":null},1e9]]}`, `$["a"][0]`},
	{"to_json(from_json($1, $2))", `{"a":[1],"m":{"k":"2024-01-01"},"v":1}`, "a ARRAY<TINYINT>, m MAP<STRING,DATE>, v VARIANT"},
	{"schema_of_json($1), json_object_keys($1), json_array_length($2), json_tuple($1, $2)", `{"a":[1,2.5,{"b":"é"}]}`, "[1,[2]]"},
	{"to_csv(from_csv($1, $2)), schema_of_csv($1)", `1,"a\"b",2024-01-01`, "a INT, b STRING, c DATE"},
	{"from_csv($1, 'a STRING, b TIMESTAMP', map('sep', left($2, 1), 'quote', substr($2, 2, 1), 'timestampFormat', substr($2, 3)))", "'a';2024", ";'yyyy"},
	{"regexp_extract_all($1, $2, 0), regexp_instr($1, $2), split($1, $2)", "ab1 É", `(?i)(?<n>[a-c&&[^b]]+?)\p{L}{1,2}\Q.\E|\d\b`},
	{"regexp_replace($1, $2, $1)", `a$1\$`, `(a)(?=.)(?<!b)\1?+(?>\x{41}|\R)*`},
	{"$1 LIKE $2, $1 ILIKE $2 ESCAPE '!', $1 SIMILAR TO $2", "a%b", `_\%%`},
	{"parse_url($1, 'QUERY', $2), parse_url($1, 'HOST'), parse_url($1, 'FILE'), url_decode($1)", "https://u:p@[::1]:80/a%20b?k=1&j#r", "k"},
	{"try_to_binary($1, 'base64'), unhex($1), conv($1, 36, -2), decode(binary($1), $2), encode($1, $2)", "YWJj", "UTF-16"},
	{"str_to_map($1, $2), translate($1, $2, $1), date_trunc($2, now()), next_day(DATE'2024-01-01', $2)", "a:1,b", "MON"},
	{"count(*) FROM read_files($DIR, format => 'csv', pathGlobFilter => $1, schemaHints => $2)", "{[a-c],x}*.cs?", "a INT"},
	{"count(*) FROM read_files($DIR, format => 'csv', sep => $1, dateFormat => $2)", ",", "d/M/y"},
	{"$1::regclass, $2::regtype", `"default".t`, "numeric(10,2)[]"},
}

// FuzzValues feeds the small languages inside strings: patterns, paths, casts, URLs and globs.
func FuzzValues(f *testing.F) {
	s := start(f)
	testenv.Must(f, os.WriteFile(s.files+"/a.csv", []byte("a,b\n1,2/3/2024\n"), 0o666))
	query := func(reader uint8, a, b string) string {
		quote := func(text string) string { return parser.QuoteString(text, ast.DialectDefault) }
		return "SELECT " + strings.NewReplacer("$1", quote(a), "$2", quote(b), "$DIR", quote(s.files)).Replace(readers[int(reader)%len(readers)][0])
	}
	for i, reader := range readers {
		s.commit(f, query(uint8(i), reader[1], reader[2]))
		f.Add(uint8(i), reader[1], reader[2])
	}
	f.Fuzz(func(t *testing.T, reader uint8, a, b string) {
		defer fuzzcheck.Allocation(t, len(a)+len(b), 4*memoryLimit)()
		t.Log(query(reader, a, b))
		_, _ = s.try(t, query(reader, a, b))
	})
}
