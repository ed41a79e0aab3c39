package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
)

func wantNotices(t *testing.T, got outcome, notices ...string) {
	t.Helper()
	for _, notice := range notices {
		if got.code != 0 || !strings.Contains(got.stderr, notice) {
			t.Fatalf("exit code %d and\n%s\nwant 0 and %q", got.code, got.stderr, notice)
		}
	}
}

func TestExamplePipeline(t *testing.T) {
	example := os.DirFS(filepath.Join(testenv.Root(), "examples", "shop"))
	inEmptyDirectory(t)
	if err := os.CopyFS("shop", example); err != nil {
		t.Fatal(err)
	}
	revenue := func(want string) {
		t.Helper()
		wantOutput(t, command(t, "", "sql", "--format", "csv", "-c", "SELECT * FROM shop.revenue_gold ORDER BY city"), "city,orders,revenue\n"+want)
	}
	wantNotices(t, command(t, "", "pipeline", "run", "shop", "--target", "shop"),
		"deltasql.shop.orders_silver: 6 rows written, 1 dropped", "[5/5] deltasql.shop.revenue_gold")
	revenue("Kyoto,2,52.25\nLisbon,3,63.40\nOslo,1,80.00\n")

	writeFile(t, "shop/data/orders/later.csv", "order_id,customer_id,order_date,amount\n8,3,2025-03-03,1.50\n")
	wantNotices(t, command(t, "", "pipeline", "run", "shop"), "orders_bronze: 1 row written", "customers_silver: up to date")
	revenue("Kyoto,2,52.25\nLisbon,3,63.40\nOslo,2,81.50\n")
}

func TestPipelineCommandOnAServer(t *testing.T) {
	inEmptyDirectory(t)
	address, stop := startServer(t)
	defer stop()
	pipeline := func(args ...string) outcome {
		return command(t, "", append([]string{"pipeline", "--dsn", dsn(address)}, args...)...)
	}
	query := func(sql, want string) {
		t.Helper()
		wantOutput(t, command(t, "", "sql", "--dsn", dsn(address), "--format", "csv", "-c", sql), want)
	}
	writeFile(t, "etl/a.sql", `CREATE MATERIALIZED VIEW a AS SELECT "it's \\ $$ ${word}" AS text`)
	wantFailure(t, pipeline("run", "etl"), exitFailure, `a.sql line 1: \$\{word\} has no value`)
	wantNotices(t, pipeline("run", "etl", "--set", "word=one", "--target", "prod"), "prod.a: 1 row written")
	wantNotices(t, pipeline("run", "etl", "--set", "word=two", "--target", "test"), "test.a: 1 row written")
	query("SELECT * FROM prod.a", "text\nit's \\ $$ one\n")

	writeFile(t, "etl/more/b.sql", "-- b\nCREATE MATERIALIZED VIEW b AS\nSELECT txet FROM a")
	wantFailure(t, pipeline("validate", "etl", "--set", "word=x"), exitFailure, "deltasql.prod.b, at more/b.sql line 3: .*txet")
	query("SELECT name FROM (DESCRIBE PIPELINE etl)", "name\ndeltasql.prod.a\n")

	writeFile(t, "etl/more/c.py", "import dlt")
	wantFailure(t, pipeline("run", "etl"), exitFailure, "Python pipeline files such as more/c.py")
	wantFailure(t, pipeline("walk", "etl"), exitUsage, "validate or run")
}
