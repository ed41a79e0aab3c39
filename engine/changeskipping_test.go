package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The file between the two that match is deleted, so a statement that opens it fails.
func TestChangesSkipFilesByKeysOfAnyType(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	for i, test := range []struct{ key, sourceKey, on, partitioning string }{
		{key: "CAST(id AS INT)", sourceKey: "id"},
		{key: "'k' || lpad(id, 5, '0')"},
		{key: "CAST(lpad(id, 5, '0') AS VARCHAR(5))"},
		{key: "DATE '2024-01-01' + CAST(id AS INT)"},
		{key: "DATE '2024-01-01' + CAST(id AS INT)", sourceKey: "CAST(DATE '2024-01-01' + CAST(id AS INT) AS TIMESTAMP)"},
		{key: "timestamp_micros(id * 1000001)"},
		{key: "CAST(id / 4 AS DECIMAL(9,2))", sourceKey: "CAST(id / 4 AS DECIMAL(30,4))"},
		{key: "named_struct('f', 'k' || lpad(id, 5, '0'))", on: "t.k.f = s.k.f"},
		{key: "nullif('k' || lpad(id, 5, '0'), 'k00000')", on: "t.k <=> s.k"},
		{key: "'p' || id DIV 10", on: "t.k = s.k AND t.id % 100 = s.id", partitioning: ", k"},
		{key: "id DIV 10 != 1", on: "t.k = s.k AND t.id % 100 = s.id", partitioning: ", k"},
	} {
		dir, table := filepath.ToSlash(t.TempDir()), fmt.Sprint("t", i)
		if test.sourceKey == "" {
			test.sourceKey = test.key
		}
		if test.on == "" {
			test.on = "t.k = s.k"
		}
		c.want(fmt.Sprintf("CREATE TABLE %s PARTITIONED BY (file%s) LOCATION '%s' AS SELECT id, %s AS k, 0 AS n, id DIV 10 AS file FROM range(30)",
			table, test.partitioning, dir, test.key), "SELECT 30")
		check(t, os.RemoveAll(dir+"/file=1"))
		// The source has more rows than the table.
		source := "(SELECT id, " + test.sourceKey + " AS k FROM range(600) WHERE id NOT BETWEEN 10 AND 19) s"
		if test.partitioning != "" {
			source = strings.Replace(source, "600", "100", 1)
		}
		merge := "MERGE INTO " + table + " t USING " + source + " ON " + test.on
		c.want(merge+" WHEN MATCHED THEN UPDATE SET n = 1 WHEN NOT MATCHED AND false THEN INSERT (id) VALUES (id)", "MERGE 20")
		c.want(merge+" WHEN NOT MATCHED AND id < 30 THEN INSERT (id) VALUES (id)", "MERGE 0")
		c.want("UPDATE "+table+" t SET n = 2 FROM "+source+" WHERE "+test.on, "UPDATE 20")
		c.want("DELETE FROM "+table+" t WHERE EXISTS (SELECT 1 FROM "+source+" WHERE "+test.on+")", "DELETE 20")
	}
}

func TestMergesOfDifferentTextKeysDoNotConflict(t *testing.T) {
	e := open(t, t.TempDir())
	first, second := connect(t, e), connect(t, e)
	upsert := func(region string) string {
		return "MERGE INTO t USING (SELECT '" + region + "' AS region, 1 AS n) s ON t.region = s.region WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
	}
	first.want("CREATE TABLE t PARTITIONED BY (region) AS SELECT * FROM VALUES ('east', 0), ('west', 0) v(region, n)", "SELECT 2")
	for _, regions := range [][2]string{{"east", "west"}, {"north", "south"}} {
		first.want("BEGIN; "+upsert(regions[0]), "MERGE 1")
		second.want(upsert(regions[1]), "MERGE 1")
		first.want("COMMIT", "COMMIT")
	}
	first.want("BEGIN; "+upsert("centre"), "MERGE 1")
	second.want(upsert("centre"), "MERGE 1")
	first.fails("COMMIT", "40001")
	second.want("SELECT count(*), sum(n) FROM t", "5 5 SELECT 1")
}

func TestChangeDependsOnWhatItsRecursionReads(t *testing.T) {
	e := open(t, t.TempDir())
	first, second := connect(t, e), connect(t, e)
	first.want("CREATE TABLE t PARTITIONED BY (region) AS SELECT * FROM VALUES ('east', 1), ('west', 1) v(region, n)", "SELECT 2")
	first.want(`BEGIN; DELETE FROM t WHERE region = 'east' AND n IN (
		WITH RECURSIVE r AS (SELECT n FROM t WHERE region = 'west' UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r)`, "DELETE 1")
	second.want("DELETE FROM t WHERE region = 'west'", "DELETE 1")
	first.fails("COMMIT", "40001")
}
