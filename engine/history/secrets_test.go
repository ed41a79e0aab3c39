package history

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/sql/ast"
)

func TestSecretsAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT token_count, password_hash FROM t WHERE tokens > 1000 AND a = 'b' -- c": "",
		"SELECT token, key FROM t LIMIT 1000":                                           "",
		"SELECT * FROM delta.`abfss://c@account.dfs.core.windows.net/t`":                "",
		"SELECT count(*) FROM t GROUP BY key, 'x'":                                      "",

		"CREATE USER u PASSWORD 'x' LOGIN":                        "CREATE USER u PASSWORD <hidden> LOGIN",
		"ALTER USER u IDENTIFIED BY $$x$$":                        "ALTER USER u IDENTIFIED BY <hidden>",
		"INSERT INTO u (name, api_key) VALUES ('a', 123456), (1)": "INSERT INTO u (name, api_key) VALUES (<hidden>, <hidden>), (1)",
		"SELECT 'x' AS myPassword /* it is x */ FROM t":           "SELECT <hidden> AS myPassword FROM t",
		`SELECT try_aes_decrypt(a, "x")`:                          "SELECT try_aes_decrypt(a, <hidden>)",
		`SELECT "a" FROM f(secret => "x")`:                        `SELECT "a" FROM f(secret => <hidden>)`,
		"SELECT * FROM f(`kafka.sasl.jaas.config` => 'a' || 'x')": "SELECT * FROM f(`kafka.sasl.jaas.config` => <hidden> || <hidden>)",
		"SELECT '-----BEGIN RSA PRIVATE KEY-----x'":               "SELECT <hidden>",
		"SELECT 'never closed, with a password x":                 "SELECT <hidden>",
		"SET fs.azure.account.key.a = x/x":                        "SET fs.azure.account.key <hidden>",
		"SELECT * FROM csv.`s3://id:x/x@b/f`":                     "SELECT * FROM csv.`s3://<hidden>@b/f`",
		"COPY t TO 'https://h/f?X-Amz-Signature=x&y=x' (HEADER)":  "COPY t TO 'https://h/f?<hidden>' (HEADER)",
	} {
		got := source{text: text}.show()
		if got.hides != (want != "") || got.hides && got.text != want || !got.hides && got.text != text {
			t.Errorf("%s shows as %s", text, got.text)
		}
	}
	for _, mistyped := range []string{"CREATE USER u PASSWORD hunter2", "CREATE USER u PASWORD 'hunter2'", "SELECT f(token = 'it's hunter2')"} {
		if got := (source{text: mistyped, unparsed: true}).show(); strings.Contains(got.text, "hunter2") {
			t.Errorf("%s shows as %s", mistyped, got.text)
		}
	}
}

func TestDigestsGroupRepeats(t *testing.T) {
	rows := func(n int) string { return "INSERT INTO t VALUES (0, 'a')" + strings.Repeat(", (12345, 'bcd')", n) }
	groups := [][]string{
		{"SELECT a FROM t WHERE b = 1", "select  A\nfrom \"t\" /* c /* d */ */ where `b`=-2.5e3 -- e", "SELECT a FROM t WHERE b = $1;", "SELECT a FROM t WHERE b = ?",
			`SELECT a FROM t WHERE b = 'c\'`, "SELECT /*+ hint */ a FROM t WHERE b = $x$'$x$", "SELECT a FROM t WHERE b = 10L", "SELECT a FROM t WHERE b = true"},
		{`SELECT "a b" FROM t`}, {`SELECT "a c" FROM t`}, {"SELECT é FROM t"}, {"SELECT è FROM t"}, {"SELECT _a FROM t"}, {"SELECT _binary FROM t"},
		{"SELECT a[1] FROM t", "SELECT a[200] FROM t"}, {"SELECT a[1] FROM u"}, {"SELECT a::INT FROM t"}, {"SELECT a::INT FROM u"}, {"SELECT a # b"}, {"SELECT a # c"},
		{"SELECT a FROM t@v1 x"}, {"SELECT a FROM t@v1 y"}, {"FROM t |> SELECT a"}, {"FROM t |> SELECT b"},
		{"SELECT 1 WHERE a IN (1)", "SELECT 1 WHERE a IN (-1, 2, 300)", "SELECT 1 WHERE a IN ($1, $2)"},
		{"SELECT a, b FROM t ORDER BY 1"}, {"SELECT a, b FROM t ORDER BY 2"},
		{rows(0), rows(1), rows(100)}, {rows(5000), rows(5000) + " ", " " + rows(6000), "   " + rows(7000)},
		{"ALTER USER u PASSWORD 'a'", "ALTER USER u PASSWORD 'b'"}, {"SET a.secret = b", "SET a.secret = c"},
		{"SELECT * FROM csv.`s3://i:a@b`", "SELECT * FROM csv.`s3://i:c@b`"},
	}
	owners := map[string]int{}
	for i, group := range groups {
		for j, text := range group {
			digest := source{text: head(text, maxTextBytes), cut: len(text) > maxTextBytes}.show().digest
			if owner, known := owners[digest]; known != (j > 0) || known && owner != i {
				t.Errorf("%.60s is grouped wrongly", text)
			}
			owners[digest] = i
		}
	}
}

func TestAnyTextIsShownAndDigested(t *testing.T) {
	pieces := strings.Fields("( ) , ' \" ` $$ $1 /* */ /*+ -- \\ # @ ; - 1 1e 0x in select use index order by null * password key :// ? = \x00 \xff é <hidden>")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range random.IntN(20) {
			text.WriteString(pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)])
		}
		s := source{text: text.String(), dialect: []ast.Dialect{ast.DialectDefault, ast.DialectSpark}[random.IntN(2)], unparsed: random.IntN(2) == 0}
		if shown := s.show(); len(shown.digest) != 64 || shown.text != strings.ToValidUTF8(shown.text, "") {
			t.Fatalf("%q gives %+v", s.text, shown)
		}
	}
}
