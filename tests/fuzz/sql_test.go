package fuzz

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

var statements = []string{
	"SELECT nvl(i, n), abs(d), left(s, 1), substr(s, 1, 2), element_at(a, 1), date_add(day, 1), if(ok, r, r), m['k'], v:k[0]::int FROM t",
	"SELECT s, sum(d), max_by(a, i), percentile(f, 0.5) FILTER (WHERE ok), count(DISTINCT r) FROM t GROUP BY ROLLUP (s, i) HAVING min(i) < 2 ORDER BY 1 LIMIT 2",
	"SELECT lag(s, 1, 'x') OVER (PARTITION BY ok ORDER BY i), avg(d) OVER (ORDER BY i RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING) FROM t QUALIFY rank() OVER (ORDER BY f) < 3",
	"SELECT t.s, (SELECT max(p) FROM u WHERE u.i = t.i) FROM t FULL JOIN u ON t.i = u.i AND n > p WHERE t.s NOT IN (SELECT s FROM u WHERE p < n) OR EXISTS (SELECT d)",
	"WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 3) SELECT x FROM c EXCEPT ALL SELECT i FROM t INTERSECT SELECT p FROM u",
	"SELECT x, transform(a, e -> e + i), CAST(s AS INT), CASE i WHEN 1 THEN d ELSE f END FROM t LATERAL VIEW OUTER explode(a) e AS x",
	"SELECT * FROM u PIVOT (sum(i) FOR p IN (1, 2)); SELECT * FROM u UNPIVOT (x FOR y IN (i, p))",
	"SELECT i FROM t WHERE day BETWEEN '2020-01-01' AND ts AND s LIKE 'a%' AND i IN (1, 2) AND r.x = 1 AND d <=> 1.5",
	"MERGE INTO u USING t ON u.i = t.i WHEN MATCHED AND ok THEN UPDATE SET s = t.s WHEN NOT MATCHED THEN INSERT (i, p) VALUES (t.i, 2) WHEN NOT MATCHED BY SOURCE THEN DELETE",
	"UPDATE t SET r.x = 2, a = array(i) WHERE i > 0; DELETE FROM u WHERE s = 'b'; INSERT INTO u REPLACE WHERE p = 1 VALUES (3, 'c', 1); SELECT * FROM u",
	"ALTER TABLE u ADD COLUMN z ARRAY<STRING> AFTER i; ALTER TABLE u RENAME COLUMN s TO q; ALTER TABLE u ADD CONSTRAINT c CHECK (p IS NULL OR p > 0); DESCRIBE EXTENDED u",
	"CREATE TABLE w (i INT DEFAULT 1, g BIGINT GENERATED ALWAYS AS (i + 1), c CHAR(2)) CLUSTER BY (i); INSERT INTO w (c) VALUES ('a'); SELECT * FROM w",
	"CREATE TABLE w PARTITIONED BY (x) AS SELECT 1 AS x, s AS y FROM t; SELECT * FROM w WHERE x = 1; SHOW CREATE TABLE w",
	"CREATE FUNCTION g(x INT DEFAULT 1) RETURNS INT RETURN x + 1; CREATE VIEW w AS SELECT g(i) AS y FROM t; EXPLAIN SELECT * FROM w",
	"SELECT * FROM table_changes('u', 0, 1); SELECT * FROM u VERSION AS OF 1; DESCRIBE HISTORY u LIMIT 1; SELECT * FROM range(1, 9, 2)",
	"DECLARE x INT DEFAULT 1; SET VAR x = 2; EXECUTE IMMEDIATE 'SELECT ?' USING x; SET TIME ZONE 'Asia/Kolkata'; SELECT ts FROM t",
	"BEGIN; DECLARE c SCROLL CURSOR FOR SELECT i FROM t; SAVEPOINT p; FETCH ABSOLUTE 2 FROM c; ROLLBACK TO p",
}

// FuzzSQL plans and runs any text.
func FuzzSQL(f *testing.F) {
	s := start(f)
	for _, text := range statements {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { _ = s.tryAndRestore(t, text) })
}

var (
	seed     = flag.Uint64("seed", 1, "the seed of the edits to statements")
	duration = flag.Duration("duration", 0, "how long to go on editing statements")
)

// Changed bytes seldom get past the parser, so this replaces words with others of their kind.
func TestEditedStatements(t *testing.T) {
	s, random, suite := start(t), rand.New(rand.NewPCG(*seed, 0)), suiteStatements(t)
	functions := s.commit(t, "SHOW FUNCTIONS")
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	count, valid := 0, 0
	for end := time.Now().Add(*duration); count < 300 || time.Now().Before(end); count++ {
		text := pick(suite)
		switch count % 4 {
		case 0:
			text = pick(statements)
		case 1:
			text = "SELECT " + pick(functions) + "(" + pick(columns)
			for range random.IntN(3) {
				text += ", " + pick(values)
			}
			text += ") FROM t"
		}
		text, began := replaceWords(text, functions, random), time.Now()
		if s.tryAndRestore(t, text) == nil {
			valid++
		}
		if took := time.Since(began); took > 10*patience {
			t.Logf("this went on for %v: %s", took, text)
		}
	}
	if t.Log(count, "statements, of which", valid, "ran to their end"); valid < count/20 {
		t.Error("too few statements get far enough")
	}
}

var (
	word    = regexp.MustCompile(`'[^']*'|\b\d[\w.]*|\w+\(?|[-+*/%<>=|&^]+`)
	columns = strings.Fields("i n d f s b ok day ts a m r v")
	kinds   = [][]string{
		strings.Fields("+ - * / % DIV || & ^ << = <=> < >= AND OR LIKE RLIKE"),
		strings.Fields("TINYINT INT BIGINT FLOAT DOUBLE DECIMAL(38,38) DECIMAL(38,0) STRING CHAR(1) BINARY BOOLEAN DATE TIMESTAMP TIMESTAMP_NTZ VARIANT VOID ARRAY<VOID> STRUCT<> MAP<INT,DATE> INTERVAL"),
		strings.Fields("LEFT RIGHT FULL ANTI SEMI CROSS NATURAL"), strings.Fields("UNION EXCEPT INTERSECT"), strings.Fields("ROWS RANGE"),
	}
	values = strings.Split(`NULL;0;1;-1;2;39;-40;64;127Y;-32768S;2147483647;-2147483648;9223372036854775807;-9223372036854775808;0.5;1e308;1.5F;`+
		`99999999999999999999999999999999999999;0.00000000000000000000000000000000000001;double('NaN');double('-inf');true;`+
		`'';'a';'é😀';'%';'\\';'1';'$';'UTC';'year';X'';X'ff';string(X'c3');string(NULL);int(NULL);DATE'0001-01-01';DATE'+5881580-07-11';`+
		`timestamp_micros(9223372036854775807);timestamp_micros(-9223372036854775808);TIMESTAMP_NTZ'2024-03-10 02:30:00';`+
		`INTERVAL '0' DAY;INTERVAL '-106751991' DAY;INTERVAL '178956970' YEAR;make_interval(1, -1, 0, 1);`+
		`array();array(NULL);array(1, NULL);array('a', '');array(0.5);array(array());array(struct(1, 'a'));map();map(1, NULL);map('a', array(1));`+
		`struct();struct(NULL);parse_json('[1,{}]');(SELECT 1);(SELECT max(p) FROM u);(SELECT p FROM u WHERE u.i = t.i);rand(1);`+
		`count(*);sum(1) OVER ();explode(array(1));*;x -> x;(x, y) -> NULL;DEFAULT`, ";")
)

func replaceWords(text string, functions []string, random *rand.Rand) string {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for edits, tries := 1+random.IntN(3), 0; edits > 0 && tries < 30; tries++ {
		words := word.FindAllStringIndex(text, -1)
		if words == nil {
			break
		}
		at := words[random.IntN(len(words))]
		old, next := text[at[0]:at[1]], ""
		switch kind := slices.IndexFunc(kinds, func(kind []string) bool { return slices.Contains(kind, old) }); {
		case kind >= 0:
			next = " " + pick(kinds[kind]) + " "
		case old[0] >= 'A' && old[0] <= 'Z' && old != "NULL":
			continue
		case strings.HasSuffix(old, "("):
			if next = pick(functions) + "("; random.IntN(3) > 0 {
				continue
			}
		case strings.HasSuffix(text[:at[0]], "FROM "):
			continue
		case strings.Contains(text, "FROM t") && random.IntN(2) == 0:
			next = pick(columns)
		default:
			next = pick(values)
		}
		text, edits = text[:at[0]]+next+text[at[1]:], edits-1
	}
	return text
}

var (
	record  = regexp.MustCompile(`(?m)^(statement ok|statement error|query).*\n((?:[^-\n].*\n)+)`)
	subject = regexp.MustCompile(`^(?:CREATE [A-Z ]*|INSERT INTO |ALTER TABLE )(\w+)`)
)

// suiteStatements returns the short statements of the .slt files, each after those that set up what it names.
func suiteStatements(t testing.TB) (all []string) {
	const maxBytes = 1000
	root := filepath.Join(testenv.Root(), "tests", "sqllogic", "testdata")
	top, _ := filepath.Glob(filepath.Join(root, "*.slt"))
	nested, _ := filepath.Glob(filepath.Join(root, "*", "*.slt"))
	ownNames := strings.NewReplacer(" t ", " t0 ", " t\n", " t0\n", " t.", " t0.", " u ", " u0 ", " u\n", " u0\n", " u.", " u0.")
	for _, path := range append(top, nested...) {
		content, err := os.ReadFile(path)
		testenv.Must(t, err)
		setUp := map[string]string{}
		for _, match := range record.FindAllStringSubmatch(ownNames.Replace(string(content)), -1) {
			text := match[2]
			for _, name := range slices.Compact(slices.Sorted(slices.Values(word.FindAllString(text, -1)))) {
				text = setUp[name] + text
			}
			if len(text) <= maxBytes && !strings.Contains(text, "${") {
				all = append(all, text)
			}
			if name := subject.FindStringSubmatch(match[2]); name != nil && match[1] == "statement ok" && len(setUp[name[1]]) < maxBytes/3 {
				setUp[name[1]] += match[2] + ";"
			}
		}
	}
	return all
}
