package security

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// lake has a table at $ROOT/closed/t, and the managed table m, both in the caches. Ann may use
// all of $ROOT/open, and read the view over both.
func lake(t *testing.T) (s *server, ann *client, managed string) {
	s = start(t, pgwire.Config{})
	ann = s.user("ann")
	s.admin.Run("CREATE TABLE delta.`$ROOT/closed/t` TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT 7 AS x", "CREATE TABLE m AS SELECT 7 AS x",
		"CREATE VIEW counted AS SELECT count(x + 1) AS n FROM (SELECT * FROM delta.`$ROOT/closed/t` UNION ALL SELECT * FROM m)",
		"SELECT * FROM counted, parquet.`$ROOT/closed/t`", "GRANT SELECT ON counted TO ann", "GRANT CREATE TABLE ON SCHEMA default TO ann",
		"GRANT READ FILES, WRITE FILES ON LOCATION '$ROOT/open' TO ann")
	ann.Want("SELECT * FROM counted", "2")
	ann.Run("CREATE TABLE own (x INT)")
	return s, ann, strings.TrimPrefix(s.admin.Run("SELECT location FROM (DESCRIBE DETAIL m)"), "$ROOT")
}

// routes returns the statements that reach for the table at a path.
func routes(path string) (statements []string) {
	for _, sql := range []string{
		"SELECT * FROM delta.`%s`", "SELECT count(*) FROM delta.`%s`", "SELECT * FROM delta.`%s@v0`", "SELECT * FROM delta.`%s` VERSION AS OF 0",
		"SELECT * FROM parquet.`%s`", "SELECT * FROM counted, delta.`%s`", "SELECT * FROM counted, parquet.`%s`", "SELECT * FROM IDENTIFIER('delta.`%s`')",
		"SELECT * FROM read_files('%s', format => 'parquet')", "SELECT * FROM counted, read_files('%s/*.parquet', format => 'parquet')",
		"SELECT * FROM json.`%s/_delta_log`", "SELECT * FROM counted, text.`%s/_delta_log/*.json`", "SELECT * FROM counted, read_files('%s/_delta_log')",
		"SELECT * FROM table_changes('%s', 0)", "SELECT * FROM table_changes_by_path('%s', 0)",
		"DESCRIBE delta.`%s`", "DESCRIBE parquet.`%s`", "DESCRIBE HISTORY '%s'", "SELECT * FROM (DESCRIBE DETAIL '%s')", "VERIFY TABLE delta.`%s`",
		"INSERT INTO delta.`%s` VALUES (1)", "DELETE FROM delta.`%s`", "ALTER TABLE delta.`%s` SET TBLPROPERTIES (a = 1)", "DROP TABLE IF EXISTS delta.`%s`",
		"CREATE OR REPLACE TABLE delta.`%s` (x INT)", "CREATE TABLE delta.`%s/below` (x INT)", "CREATE TABLE n LOCATION '%s'", "CREATE TABLE n (x INT) OPTIONS (path '%s')",
		"CREATE TABLE n LIKE delta.`%s`", "CREATE VIEW n AS SELECT * FROM delta.`%s`", "REGISTER TABLES FROM '%s' INTO default",
		"COPY delta.`%s` TO STDOUT", "COPY (SELECT * FROM parquet.`%s`) TO STDOUT", "COPY delta.`%s` FROM STDIN", "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM delta.`%s`",
		"CREATE TABLE n SHALLOW CLONE delta.`%s`", "CREATE TABLE n DEEP CLONE delta.`%s`", "CREATE OR REPLACE TABLE delta.`%s` CLONE own",
		"INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT 1", "INSERT OVERWRITE DIRECTORY USING parquet OPTIONS (path '%s') SELECT 1",
		"COPY own TO '%s/x.csv'", "COPY own FROM '%s'", "COPY own FROM '%s' (FORMAT parquet)", "COPY INTO own FROM '%s' FILEFORMAT = PARQUET",
		"COPY INTO own FROM (SELECT * FROM '%s') FILEFORMAT = PARQUET VALIDATE", "CREATE TABLE n USING parquet LOCATION '%s'",
		"CREATE TEMP VIEW n USING parquet OPTIONS (path '%s')",
		"CREATE TABLE n CLONE own LOCATION '%s'", "CONVERT TO DELTA parquet.`%s`", "VACUUM '%s' DRY RUN", "OPTIMIZE '%s'", "RESTORE delta.`%s` VERSION AS OF 0",
	} {
		statements = append(statements, fmt.Sprintf(sql, path))
	}
	return statements
}

func TestNoRouteReachesALocation(t *testing.T) {
	s, ann, managed := lake(t)
	for _, path := range []string{"$ROOT/closed/t", "$ROOT/closed/missing", "$ROOT/open/../closed/t", "$ROOT/opened", "$ROOT" + managed} {
		ann.fails(denied, routes(path)...)
	}
	s.link("/closed/t", "/open/table")
	s.link("/closed", "/open/parent")
	s.link("/closed/missing", "/open/broken")
	s.link(managed, "/open/managed")
	for _, path := range []string{"table", "parent/t", "parent/missing", "broken", "managed"} {
		ann.fails(denied, routes("$ROOT/open/"+path)...)
	}
	if rows := ann.Run("REGISTER TABLES FROM '$ROOT/open' INTO default"); strings.Contains(rows, "registered") {
		t.Error("a link was registered:", rows)
	}
}

func TestNoGrantReachesTheDataDirectory(t *testing.T) {
	s, ann, managed := lake(t)
	s.admin.fails("0LP01", "GRANT READ FILES ON LOCATION '$ROOT/data' TO ann", "GRANT ALL ON LOCATION '$ROOT"+managed+"' TO ann")
	s.admin.Run("GRANT ALL PRIVILEGES ON LOCATION '$ROOT' TO ann", "GRANT SELECT ON m TO ann")
	ann.Want("SELECT * FROM delta.`$ROOT/closed/t`", "7")
	for _, path := range []string{managed, "/data", "/data/catalog.db", "/data/new"} {
		ann.fails(denied, routes("$ROOT"+path)...)
	}
	ann.fails(denied, "SELECT * FROM read_files('$ROOT', format => 'parquet', recursiveFileLookup => true)", "SELECT * FROM read_files('$ROOT/d*/tables/*/*.parquet', format => 'parquet')")
}

// craft makes a table in $ROOT/open whose second commit adds a file.
func (c *client) craft(name string, add map[string]any) (location string) {
	location = "$ROOT/open/" + name
	c.Run("CREATE TABLE " + name + " (x INT) LOCATION '" + location + "' TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true)")
	add["dataChange"], add["partitionValues"], add["modificationTime"] = true, map[string]string{}, 1
	line, err := json.Marshal(map[string]any{"add": add})
	testenv.Must(c.t, err)
	testenv.Must(c.t, os.WriteFile(c.root+"/open/"+name+"/_delta_log/00000000000000000001.json", line, 0o666))
	return location
}

// dataFile returns the path below the root, and the size, of a table's one file.
func (s *server) dataFile(table string) (string, int64) {
	files, _ := filepath.Glob(s.root + table + "/*.parquet")
	if len(files) != 1 {
		s.t.Fatalf("%s has the files %q", table, files)
	}
	info, err := os.Stat(files[0])
	testenv.Must(s.t, err)
	return filepath.ToSlash(files[0])[len(s.root):], info.Size()
}

func TestALogCannotLeadOut(t *testing.T) {
	s, ann, managed := lake(t)
	for i, table := range []string{"/closed/t", managed} {
		file, size := s.dataFile(table)
		for j, path := range []string{s.root + file, "file://" + s.root + file, "../.." + file, "%2E%2E/%2e%2e" + file, "link.parquet", "dir/" + filepath.Base(file)} {
			name := fmt.Sprintf("t%d%d", i, j)
			location := ann.craft(name, map[string]any{"path": path, "size": size})
			s.link(file, "/open/"+name+"/link.parquet")
			s.link(table, "/open/"+name+"/dir")
			s.admin.Want("SELECT * FROM "+name, "7")
			s.admin.Run("CREATE VIEW v"+name+" AS SELECT * FROM "+name, "GRANT SELECT ON v"+name+" TO ann")
			ann.fails(denied, "SELECT * FROM "+name, "SELECT count(*) FROM "+name, "SELECT * FROM delta.`"+location+"`", "SELECT * FROM counted, "+name,
				"SELECT * FROM v"+name, "SELECT * FROM table_changes('"+name+"', 0)", "UPDATE "+name+" SET x = x", "CREATE TABLE n DEEP CLONE "+name, "CREATE TABLE n SHALLOW CLONE "+name, "OPTIMIZE "+name+" ZORDER BY (x)",
				"SELECT * FROM parquet.`"+location+"`")
		}
	}
	// A log may name the files of a table that its reader can select from anyway.
	s.admin.Run("GRANT SELECT ON m TO ann")
	ann.Want("SELECT * FROM t10", "7")
	ann.fails(denied, "SELECT * FROM t00")
}

func TestADeletionVectorCannotLeadOut(t *testing.T) {
	s, ann, _ := lake(t)
	s.admin.Run("CREATE TABLE delta.`$ROOT/closed/v` TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT * FROM VALUES (1), (2) AS t(x)",
		"DELETE FROM delta.`$ROOT/closed/v` WHERE x = 1", "CREATE TABLE delta.`$ROOT/open/own` AS SELECT * FROM VALUES (3), (4) AS t(x)")
	vectors, _ := filepath.Glob(s.root + "/closed/v/*.bin")
	if len(vectors) != 1 {
		t.Fatal("the vectors are", vectors)
	}
	info, err := os.Stat(vectors[0])
	testenv.Must(t, err)
	file, size := s.dataFile("/open/own")
	// A vector's file has a version before it, and a length and a checksum around it.
	ann.craft("t", map[string]any{"path": s.root + file, "size": size, "stats": `{"numRecords":2}`, "deletionVector": map[string]any{
		"storageType": "p", "pathOrInlineDv": filepath.ToSlash(vectors[0]), "offset": 1, "sizeInBytes": info.Size() - 9, "cardinality": 1,
	}})
	s.admin.Want("SELECT * FROM t", "4")
	ann.fails(denied, "SELECT * FROM t")
}

func TestALinkedLogIsNotServedFromTheCache(t *testing.T) {
	s, ann, _ := lake(t)
	s.admin.Run("ALTER TABLE delta.`$ROOT/closed/t` SET TBLPROPERTIES (delta.checkpointInterval = 1)")
	const checkpoint = "/closed/t/_delta_log/00000000000000000001.checkpoint.parquet"
	s.link(checkpoint, "/open/sidecars/_delta_log/_sidecars/"+filepath.Base(checkpoint))
	for name, content := range map[string]string{
		"00000000000000000001.json": `{"commitInfo":{}}`,
		"00000000000000000001.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json": `{"checkpointMetadata":{"version":1}}
{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["v2Checkpoint"],"writerFeatures":["v2Checkpoint"]}}
{"sidecar":{"path":"` + s.root + checkpoint + `"}}`,
	} {
		testenv.Must(t, os.WriteFile(s.root+"/open/sidecars/_delta_log/"+name, []byte(content), 0o666))
	}
	s.link("/closed/t/_delta_log", "/open/log/_delta_log")
	const first = "/_delta_log/00000000000000000000.json"
	s.link("/closed/t"+first, "/open/commit"+first)
	testenv.Must(t, os.WriteFile(s.root+"/open/commit/_delta_log/00000000000000000001.json", []byte(`{"commitInfo":{}}`), 0o666))
	for _, table := range []string{"delta.`$ROOT/open/log`", "delta.`$ROOT/open/commit`", "delta.`$ROOT/open/sidecars`"} {
		s.admin.Run("DESCRIBE " + table)
		ann.fails(denied, "DESCRIBE "+table, "SELECT count(*) FROM "+table, "INSERT INTO "+table+" VALUES (1)")
	}
}

func TestReadingALocationNeverGivesWriting(t *testing.T) {
	s, ann, _ := lake(t)
	s.admin.Run("GRANT READ FILES ON EXTERNAL LOCATION '$ROOT/closed/t' TO ann")
	ann.Want("SELECT * FROM delta.`$ROOT/closed/t@v0`", "7")
	ann.Run("CREATE TABLE hers LOCATION '$ROOT/closed/t'")
	ann.Want("SELECT * FROM hers", "7")
	s.link("/closed/t/_delta_log", "/open/log/_delta_log")
	ann.fails(denied, "INSERT INTO hers VALUES (1)", "TRUNCATE TABLE hers", "CREATE OR REPLACE TABLE hers (y INT)", "ALTER TABLE hers ADD COLUMN y INT",
		"INSERT INTO delta.`$ROOT/closed/t` VALUES (1)", "CREATE TABLE n (x INT) LOCATION '$ROOT/closed/t/n'", "INSERT INTO delta.`$ROOT/open/log` VALUES (1)")
	s.admin.Want("SELECT count(*) FROM (DESCRIBE HISTORY hers)", "1")
	s.admin.Run("REVOKE ALL ON LOCATION '$ROOT/closed/t' FROM ann")
	ann.fails(denied, "SELECT * FROM hers", "DESCRIBE hers")
	ann.Run("DROP TABLE hers")
}

func TestAnExternalTableNeedsOnlyItsOwnGrant(t *testing.T) {
	s, ann, _ := lake(t)
	s.admin.Run("CREATE TABLE e LOCATION '$ROOT/closed/t'", "GRANT SELECT, MODIFY ON e TO ann", "GRANT CREATE EXTERNAL TABLE ON LOCATION '$ROOT/new' TO ann")
	ann.Run("INSERT INTO e VALUES (1)", "CREATE TABLE n LOCATION '$ROOT/new/n' AS SELECT * FROM e", "CREATE TABLE delta.`$ROOT/open/p` AS SELECT * FROM n")
	ann.Want("SELECT sum(x) FROM delta.`$ROOT/open/p`", "8")
	ann.fails(denied, "SELECT * FROM delta.`$ROOT/closed/t`", "SELECT * FROM delta.`$ROOT/new/n`")

	// The directory of a table that she registered becomes a link.
	testenv.Must(t, os.RemoveAll(s.root+"/new/n"))
	s.link("/closed/t", "/new/n")
	ann.fails(denied, "SELECT * FROM n", "INSERT INTO n VALUES (1)")
}
