package parser

import (
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	spark    = ast.DialectSpark
	postgres = ast.DialectDefault
)

// tree renders the one statement in sql.
func tree(t *testing.T, dialect ast.Dialect, sql string) string {
	t.Helper()
	statements, err := Parse(sql, dialect)
	if err != nil || len(statements) != 1 {
		t.Errorf("%s: %d statements, %v", sql, len(statements), err)
		return ""
	}
	return render(statements[0])
}

func TestExpressions(t *testing.T) {
	for _, c := range []struct {
		dialect   ast.Dialect
		sql, want string
	}{
		{spark, "a OR b AND NOT c = d", "(a or (b and (not (c = d))))"},
		{spark, "a | b ^ c & d << e + f * g", "(a | (b ^ (c & (d << (e + (f * g))))))"},
		{spark, "a || b + c", "((a concat b) + c)"},
		{spark, "a = b IS NULL", "(isnull (a = b))"},
		{spark, "a BETWEEN 1 AND 2 AND b", "(Between{X:a Low:1 High:2} and b)"},
		{spark, "1 - -2 - - x", "((1 - -2) - (negative x))"},
		{spark, "-1::string", "Cast{X:-1 Type:string}"},
		{spark, "a IS DISTINCT FROM b", "(not (a <=> b))"},
		{spark, "a IS NOT TRUE", "(not (a <=> true))"},
		{spark, "a NOT LIKE ANY ('x', 'y')", "(Like{Not:true Op:like X:a Pattern:'x'} or Like{Not:true Op:like X:a Pattern:'y'})"},
		{spark, "t.1st + 1.e2 + .5BD", "((t.1st + 1.e2) + .5BD)"},
		{spark, `'a\n\u00e9\uD83D\uDE42\101\%' "b" r'\n'`, "'a\né🙂A\\%b\\n'"},
		{spark, `$x$a;'$$$x$`, "'a;'$$'"},
		{spark, "f(x)[0].y", "Field{X:Index{X:Call{Name:[f] Args:[x]} Index:0} Name:y}"},
		{spark, "v:a[0]['b.c']::int", "Cast{X:VariantPath{X:v Path:$.a[0]['b.c'] Key:b.c} Type:int}"},
		{spark, "F((a, b) -> a, n => (1, 2 AS x))", "Call{Name:[f] Args:[Lambda{Params:[a b] Body:a} NamedArg{Name:n Value:Row{Items:[1 Alias{X:2 Name:x}]}}]}"},
		{spark, "trim(LEADING 'x' FROM s)", "Call{Name:[ltrim] Args:['x' s]}"},
		{spark, "extract(year FROM d)", "Call{Name:[date_part] Args:['year' d]}"},
		{spark, "datediff(day, a)", "Call{Name:[datediff] Args:[day a]}"},
		{spark, "datediff(day, a, b)", "Call{Name:[timestampdiff] Args:['DAY' a b]}"},
		{spark, "INTERVAL -1 DAY '2' HOURS + 3", "(IntervalLiteral{Text:-1 day 2 hours} + 3)"},
		{spark, "INTERVAL -'-1-2' YEAR TO MONTH", "IntervalLiteral{Text:1-2 Qualifier:interval year to month}"},
		{spark, "interval - 1", "(interval - 1)"},
		{spark, "x::map<int,array<struct<a:int>>>>=y", "(Cast{X:x Type:map<int,array<struct<a:int>>>} >= y)"},
		{spark, "x::numeric", "Cast{X:x Type:decimal(10,0)}"},
		{spark, "IDENTIFIER('a.' || '`b`')", "a.b"},
		{postgres, `"a b".c || '\n' || E'\x41\''`, `((a b.c concat '\n') concat 'A'')`},
		{postgres, "x::numeric", "Cast{X:x Type:decimal(38,18) Postgres:numeric}"},
		{postgres, "$2::pg_catalog.int2[]", "Cast{X:Param{Index:2} Type:array<smallint>}"},
		{postgres, "x::timestamp without time zone::character varying(3)", "Cast{X:Cast{X:x Type:timestamp_ntz} Type:varchar(3)}"},
		{postgres, "a = ANY (ARRAY[1])", "Quantified{Op:= X:a Array:Call{Name:[array] Args:[1]}}"},
	} {
		e, err := ParseExpr(c.sql, c.dialect)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
		} else if got := render(e); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestSpellingsOfOneTree(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT order, group g, 1 limit, 2 left FROM window offset", "SELECT `order`, `group` AS g, 1 AS `limit`, 2 AS `left` FROM `window` AS `offset`"},
		{"SELECT from, to, all FROM default.t WHERE from > 1", "SELECT `from`, `to`, `all` FROM `default`.t WHERE `from` > 1"},
		{"SELECT count(distinct), a div FROM values v", "SELECT count(`distinct`), a AS `div` FROM `values` AS v"},
		{"SELECT (values * 2), (table IS NULL)", "SELECT (`values` * 2), (`table` IS NULL)"},
		{"SELECT ((SELECT 1) + 1)", "SELECT (SELECT 1) + 1"},
		{"SELECT * FROM a ANTI JOIN b, c RIGHT JOIN d", "SELECT * FROM ((a LEFT ANTI JOIN b) CROSS JOIN c) RIGHT OUTER JOIN d"},
		{"SELECT * FROM t@v3 x", "SELECT * FROM t FOR SYSTEM_VERSION AS OF 3 AS x"},
		{"FROM t@20240131120000123", "SELECT * FROM t TIMESTAMP AS OF TIMESTAMP '2024-01-31 12:00:00.123'"},
		{"FROM t SELECT a WHERE b", "SELECT a FROM t WHERE b"},
		{"TABLE t OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY", "SELECT * FROM t LIMIT 2 OFFSET 1"},
		{"SELECT 1 FROM t GROUP BY a, b WITH CUBE", "SELECT 1 FROM t GROUP BY CUBE (a, (b))"},
		{"SELECT a <> ALL (SELECT 1)", "SELECT a NOT IN (SELECT 1)"},
		{"WITH c AS (SELECT 1) INSERT INTO TABLE t TABLE c", "INSERT INTO t WITH c AS (SELECT 1) SELECT * FROM c"},
		{`CREATE TABLE t (values text) PARTITIONED BY (b INT) LOCATION "x"`, "CREATE TABLE t (`values` STRING, b INT) LOCATION 'x' PARTITIONED BY (b)"},
		{"INSERT INTO table VALUES (1)", "INSERT INTO TABLE `table` VALUES 1"},
		{"DESC HISTORY '/a/b' LIMIT 1", "DESCRIBE HISTORY delta.`/a/b` LIMIT 1"},
	} {
		if a, b := tree(t, postgres, c[0]), tree(t, postgres, c[1]); a != b {
			t.Errorf("%s\n got %s\nwant %s", c[0], a, b)
		}
	}
}

// statementCases pair a statement with a part of its rendered tree.
var statementCases = [][2]string{
	{"VALUES 1 UNION VALUES 2 INTERSECT VALUES 3", "SetOp{L:Values{Rows:[[1]]} R:SetOp{Kind:INTERSECT"},
	{"SELECT /*+ broadcast(t), coalesce(1) */ * EXCEPT (a) FROM t", "Select{Items:[SelectItem{X:Star{Except:[a]}}]"},
	{"SELECT * FROM (DESCRIBE HISTORY t) h", "CommandTable{Statement:DescribeHistory{Table:t} Alias:TableAlias{Name:h}}"},
	{"FROM t |> WHERE a |> AGGREGATE sum(b) GROUP BY c d |> LIMIT 1", "GroupBy:GroupBy{Items:[Alias{X:c Name:d}]}}}} Limit:1}"},
	{"SELECT a FROM t TABLESAMPLE (5 PERCENT) u QUALIFY b", "Sample{Input:TableRef{Name:t Alias:TableAlias{Name:u}} Percent:5} Qualify:b"},
	{"INSERT OVERWRITE t PARTITION (a = 1, b) BY NAME VALUES 2", "Overwrite:true Partition:[PartitionValue{Column:a Value:1} PartitionValue{Column:b}] ByName:true"},
	{"INSERT INTO t REPLACE WHERE a  = b (SELECT 1)", "Text:a  = b}"},
	{"CREATE OR REPLACE TABLE t (a INT DEFAULT 1 + 2 NOT NULL CHECK (a>0))", "NotNull:true Default:StoredExpr{Expr:(1 + 2) Text:1 + 2}}] Constraints:[Constraint{Kind:CHECK Check:StoredExpr{Expr:(a > 0) Text:a>0}}]"},
	{"CREATE TABLE t USING DELTA TBLPROPERTIES (a.b = true, 'c' 'd') AS SELECT 1", "Using:delta Properties:[Property{Key:a.b Value:true} Property{Key:c Value:d}] Query:"},
	{"CREATE TEMP VIEW v AS SELECT /* c */ 1 -- d\n;", "QueryText:SELECT /* c */ 1}"},
	{"DESCRIBE history", "DescribeTable{Table:history}"},
	{"DESCRIBE TABLE EXTENDED s.t c", "DescribeTable{Extended:true Table:s.t Column:[c]}"},
	{"EXPLAIN (ANALYZE, FORMAT text) SELECT 1", "Explain{Analyze:true Statement:Query{"},
	{"SHOW TABLES IN s 'a*'", "ShowTables{Schema:s Pattern:a*}"},
	{"SHOW TRANSACTION ISOLATION LEVEL", "ShowSetting{Name:transaction_isolation}"},
	{"SET a.b=Asia/Kathmandu ;", "Set{Name:a.b Value:Asia/Kathmandu}"},
	{"SET a.b = x,y", "Set{Name:a.b Value:x,y}"},
	{"SET a.b =", "Set{Name:a.b}"},
	{"SET a.b=>c", "Set{Name:a.b Value:>c}"},
	{"SET local.x", "ListSettings{Name:local.x}"},
	{`SET LOCAL search_path TO "a b",c`, "Set{Name:search_path Value:a b, c Local:true}"},
	{"SET SESSION x TO DEFAULT", "Set{Name:x Default:true}"},
	{"SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE", "Set{Name:timezone Value:-03:30}"},
	{"START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "Begin{Start:true Modes:TransactionModes{Isolation:repeatable read ReadOnly:true}}"},
	{`DEALLOCATE "_PLAN1"`, "Deallocate{Name:_PLAN1}"},
}

func TestStatements(t *testing.T) {
	for _, c := range statementCases {
		for _, dialect := range []ast.Dialect{spark, postgres} {
			if got := tree(t, dialect, c[0]); !strings.Contains(got, c[1]) {
				t.Errorf("%s (%s)\n got %s\nwant %s", c[0], dialect, got, c[1])
			}
		}
	}
}

// errorCases mark the position of the fault with ¦.
var errorCases = [][2]string{
	{"¦SELEC 1", "[PARSE_SYNTAX_ERROR] Syntax error at or near 'SELEC': expected a statement"},
	{"SELECT 1; SELECT (1, 2¦", "at or near end of input: expected ',' or ')'"},
	{"SELECT ¦FROM t", "expected an expression"},
	{"SELECT a FROM t WHERE ¦ORDER BY a", "expected an expression"},
	{"SELECT a FROM ¦WHERE b", "expected a table"},
	{"SELECT a¦, FROM t", "TRAILING_COMMA_IN_SELECT"},
	{"SELECT ¦'é", "the string is never closed"},
	{"SET a.b = it¦'s; SELECT 1", "the string is never closed"},
	{"¦/* a /* b */", "UNCLOSED_BRACKETED_COMMENT"},
	{"SELECT a IS NULL ¦= b", "PARSE_SYNTAX_ERROR"},
	{"SELECT ¦E'a'", "UNSUPPORTED_TYPED_LITERAL"},
	{"SELECT 1::¦text", "UNSUPPORTED_DATATYPE"},
	{"SELECT 1::¦varchar", "DATATYPE_MISSING_SIZE"},
	{"SELECT ?, ¦$1", "INVALID_QUERY_MIXED_QUERY_PARAMETERS"},
	{"SELECT ¦$99999999999999999999", "UNBOUND_SQL_PARAMETER"},
	{"SELECT * FROM ¦my-table", "INVALID_IDENTIFIER"},
	{"SELECT * FROM a ¦OUTER JOIN b", "LEFT, RIGHT or FULL"},
	{"SELECT * FROM a ¦NATURAL LEFT SEMI JOIN b", "INCOMPATIBLE_JOIN_TYPES"},
	{"SELECT ¦INTERVAL 1 MONTH 1 DAY", "cannot mix"},
	{"CREATE TABLE t (a INT) ¦PARTITIONED BY (a, b INT)", "every partition column or to none"},
	{"CREATE TABLE t (a INT) COMMENT 'a' ¦COMMENT 'b'", "DUPLICATE_CLAUSES"},
	{"CREATE TABLE t (a INT) ¦STORED AS orc", "CREATE TABLE with STORED AS is not supported"},
	{"¦CREATE OR REPLACE TEMPORARY MACRO f()", "CREATE OR REPLACE TEMPORARY MACRO is not supported"},
	{"WITH c AS (SELECT 1) DELETE FROM t ¦RETURNING *", "] DELETE with RETURNING is not supported"},
	{"ALTER TABLE user ¦DROP FEATURE a", "] Dropping the table feature a is not supported"},
	{"¦ROLLBACK PREPARED 'x'", "ROLLBACK PREPARED is not supported"},
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases {
		before, after, _ := strings.Cut(c[0], "¦")
		_, err := Parse(before+after, spark)
		if err == nil || !strings.Contains(err.Error(), c[1]) || sqlerr.From(err).Pos != len(before)+1 {
			t.Errorf("%s: got %#v, want %s", c[0], err, c[1])
		}
	}
}

func TestSplitLeavesLaterStatementsUnread(t *testing.T) {
	want := []string{"SELECT ';', `;` /* ; */ -- ;\n;", ";", ` SELECT '\';`, " SELECT 'a; b"}
	var got []string
	for rest := strings.Join(want, ""); rest != ""; {
		var first string
		first, rest = Split(rest, postgres)
		got = append(got, first)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpans(t *testing.T) {
	statements, err := Parse("; SELECT ?, ? -- a\n;\nSELECT $3", spark)
	if err != nil || len(statements) != 2 {
		t.Fatalf("%d statements, %v", len(statements), err)
	}
	for i, want := range []ast.Span{{Pos: 3, Text: "SELECT ?, ?", Params: 2}, {Pos: 22, Text: "SELECT $3", Params: 3}} {
		if got := *statements[i].Source(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestLongStatementsParse(t *testing.T) {
	for _, sql := range []string{
		"SELECT a IN (0" + strings.Repeat(", 1", 100_000) + ")",
		"VALUES (0, 'a')" + strings.Repeat(", (1, 'b')", 100_000),
		"SELECT 0" + strings.Repeat(" UNION ALL SELECT 1", 10_000),
		"SELECT a" + strings.Repeat(" OR a = 1 AND b", 100_000),
		"SELECT " + strings.Repeat("((SELECT ", 300) + "1" + strings.Repeat(") + 1)", 300),
	} {
		if _, err := Parse(sql, spark); err != nil {
			t.Errorf("%.40s: %v", sql, err)
		}
	}
}

func TestDepthIsCapped(t *testing.T) {
	const n = 3 * maxDepth
	for _, sql := range []string{
		strings.Repeat("(", n) + "SELECT 1" + strings.Repeat(")", n),
		strings.Repeat("EXPLAIN ", n),
		"SELECT " + strings.Repeat("(", n),
		"SELECT " + strings.Repeat("NOT - ", n),
		"SELECT " + strings.Repeat("IDENTIFIER(", n),
		"SELECT ARRAY" + strings.Repeat("[", n),
		"SELECT 1::" + strings.Repeat("array<", n),
		"SELECT 1::int" + strings.Repeat("[]", n),
		"SELECT 1 FROM " + strings.Repeat("(", n),
		"SELECT 1 GROUP BY " + strings.Repeat("GROUPING SETS (", n),
		"SELECT (1" + strings.Repeat("+1", maxHeight/2) + ")" + strings.Repeat("+1", maxHeight/2+1),
	} {
		if _, err := Parse(sql, postgres); err == nil || sqlerr.From(err).State != sqlerr.StatementTooComplex {
			t.Errorf("%.40s: %v", sql, err)
		}
	}
}

// checkAnyText asserts what holds for every input: no panic, a position for each error, and the
// same outcome whether or not the text is split first.
func checkAnyText(t *testing.T, sql string) {
	for _, dialect := range []ast.Dialect{spark, postgres} {
		_, err := Parse(sql, dialect)
		if err != nil {
			if pos := sqlerr.From(err).Pos; pos < 1 || pos > len(sql)+1 {
				t.Errorf("%q: position %d for %v", sql, pos, err)
			}
		}
		first, rest := Split(sql, dialect)
		_, firstErr := Parse(first, dialect)
		_, restErr := Parse(rest, dialect)
		if (err == nil) != (firstErr == nil && restErr == nil) {
			t.Errorf("%q: %v, but in parts %v and %v", sql, err, firstErr, restErr)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range slices.Concat(statementCases, errorCases) {
		f.Add(strings.ReplaceAll(c[0], "¦", ""))
	}
	f.Fuzz(checkAnyText)
}

// Cutting real statements short reaches the failing branch of nearly every rule.
func TestTruncatedStatements(t *testing.T) {
	cut := func(sql string) {
		for i := range len(sql) {
			if i == 0 || !isLetter(sql[i]) || !isLetter(sql[i-1]) {
				checkAnyText(t, sql[:i])
			}
		}
	}
	for _, c := range statementCases {
		cut(c[0])
	}
	eachFile(t, "spark-sql", ".slt", func(_, text string) {
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "SELECT") {
				cut(line)
			}
		}
	})
}
