package sqllogic

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/engine"
)

// runText checks that exactly the records whose text holds WRONG fail.
func runText(t *testing.T, text string, passed int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.slt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := RunFile(t.Context(), path, Options{DSN: Serve(t, engine.Config{}), Vars: map[string]string{"N": "2"}})
	rightlyFailed := slices.DeleteFunc(slices.Clone(report.Failures), func(f Failure) bool { return !strings.Contains(f.SQL, "WRONG") })
	if wrong := strings.Count(text, "WRONG"); err != nil || report.Passed != passed || len(report.Failures) != wrong || len(rightlyFailed) != wrong {
		t.Errorf("%d passed, want %d; %v; the failures are\n%v", report.Passed, passed, err, report.Failures)
	}
}

func TestRowsFormat(t *testing.T) {
	runText(t, `statement ok
SELECT 1

statement ok
SELECT WRONG

statement error divide_by_zero
SELECT 1 / 0

statement error other
SELECT 1 / 0 AS WRONG

statement error
SELECT 1 AS WRONG

statement okay
SELECT 1 AS WRONG

query I?T rowsort
SELECT id * 5, '', NULL FROM range(1, ${N} + 1)
----
5	(empty)	NULL
10	(empty)	NULL

query I
SELECT id AS WRONG FROM range(2) ORDER BY id
----
1
0

query T
SELECT 1 AS WRONG WHERE false
----

query I
SELECT 1 WHERE false
----

query I
SELECT id + 1 FROM range(3) ORDER BY id
----
3 values hashing to c0710d6b4f15dfa88f600b0e6b624077
`, 4)
}

func TestClassicFormat(t *testing.T) {
	runText(t, `hash-threshold 8

query IRT nosort
SELECT 7 / 2, 1, 'é'
----
3
1.000
@@

query II valuesort same
SELECT 2, 1 < 2
----
1
2

query I nosort same
SELECT 3 AS WRONG
----
3

skipif deltasql # not here
statement ok
NONSENSE

onlyif sqlite
halt

skipif sqlite
query I rowsort
SELECT 3 - id FROM range(3)
----
3 values hashing to c0710d6b4f15dfa88f600b0e6b624077

halt

statement ok
NONSENSE
`, 3)
}

func TestAFileURLFollowsTheDirectoryIntoABucket(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "statement ok\nCREATE TABLE t LOCATION 'file:${TMP}/t' AS SELECT 1 AS n\n\nquery I\nSELECT n FROM delta.`${TMP}/t`\n----\n1\n"
	if err := os.WriteFile("file.slt", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var cfg engine.Config
	var opts Options
	InBucket(&cfg, &opts)
	passFile(t, "file.slt", cfg, opts)
}

func TestDetect(t *testing.T) {
	for text, want := range map[string]Format{
		"query I rowsort\nSELECT 1\n----\n1\n2\n":        Rows,
		"query II nosort\nSELECT 1, 2\n----\n1\t2\n":     Rows,
		"statement error no such thing\nSELECT\n":        Rows,
		"query II\r\nSELECT 1, 2\r\n----\r\n1\r\n2\r\n":  Classic,
		"query I rowsort label-1\nSELECT 1\n----\n1\n":   Classic,
		"onlyif mysql\nstatement ok\nCREATE TABLE t()\n": Classic,
	} {
		if got := detect(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestSpellCell(t *testing.T) {
	for _, c := range []struct {
		oid       uint32
		raw, want string
	}{
		{pgtype.BoolOID, "f", "false"},
		{pgtype.Float8OID, "1e+15", "1000000000000000.0"},
		{pgtype.Float8OID, "1e-05", "1e-05"},
		{pgtype.Float4OID, "NaN", "NaN"},
		{pgtype.TextOID, "a\\\t\n", `a\\\t\n`},
		{pgtype.ByteaOID, `\x00ff`, "0x00ff"},
		{pgtype.TimestamptzOID, "2024-01-01 05:30:00.12+05:30", "2024-01-01 00:00:00.120000"},
		{pgtype.TextArrayOID, `{"NULL",NULL,"a\"<é"}`, `["NULL",null,"a\"<é"]`},
		{pgtype.Float8ArrayOID, "{1,-Infinity}", `[1.0,"-Infinity"]`},
		{pgtype.NumericArrayOID, "{1.50,2}", "[1.5,2]"},
		{pgtype.ByteaArrayOID, `{"\\x01"}`, `["AQ=="]`},
		{pgtype.JSONOID, `{"b": 1.50, "a": [true]}`, `{"a":[true],"b":1.5}`},
	} {
		if got, err := spellCell(pgtype.NewMap(), c.oid, []byte(c.raw)); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.raw, got, err, c.want)
		}
	}
}

func TestSameCell(t *testing.T) {
	for _, c := range []struct {
		letter    byte
		want, got string
		same      bool
	}{
		{'F', "1.0", "1.0000005", true},
		{'R', "1.0", "1.0000005", false},
		{'R', "0.0", "1e-13", true},
		{'R', "Infinity", "1e308", false},
		{'N', "1.0", "1.00", false},
		{'J', `{"a":[1,0.3]}`, `{"a":[1.0,0.30000001]}`, true},
		{'J', "[9007199254740993]", "[9007199254740992]", false},
		{'J', "[1]", "[1.0000001]", false},
		{'J', "[1]", "[true]", false},
		{'J', "[null]", "[[]]", false},
	} {
		if sameCell(c.letter, c.want, c.got) != c.same {
			t.Errorf("%c: %s against %s should be %v", c.letter, c.want, c.got, c.same)
		}
	}
}
