package security

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object/inmemory"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// bucketLake is lake in an object store, with the warehouse at s3://lake/warehouse.
func bucketLake(t *testing.T) (s *server, bucket *inmemory.Store, ann *client, managed string) {
	bucket = inmemory.New()
	s = start(t, pgwire.Config{}, func(cfg *engine.Config) { cfg.Remote, cfg.Warehouse = bucket, "s3a://lake/warehouse/" })
	ann = s.user("ann")
	s.admin.Run("CREATE TABLE delta.`s3://lake/closed/t` TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT 7 AS x", "CREATE TABLE m AS SELECT 7 AS x",
		"CREATE VIEW counted AS SELECT count(x + 1) AS n FROM (SELECT * FROM delta.`s3://lake/closed/t` UNION ALL SELECT * FROM m)",
		"SELECT * FROM counted, parquet.`s3://lake/closed/t`", "GRANT SELECT ON counted TO ann", "GRANT CREATE TABLE ON SCHEMA default TO ann",
		"GRANT READ FILES, WRITE FILES ON LOCATION 's3a://lake//open/' TO ann")
	ann.Want("SELECT * FROM counted", "2")
	ann.Run("CREATE TABLE own (x INT)")
	return s, bucket, ann, s.admin.Run("SELECT location FROM (DESCRIBE DETAIL m)")
}

func TestNoSpellingOfAURLGetsRoundAGrant(t *testing.T) {
	s, _, ann, managed := bucketLake(t)
	s.admin.Run("GRANT READ FILES, WRITE FILES ON LOCATION '/' TO ann")
	for _, path := range []string{
		"s3://lake/closed/t", "s3a://LAKE//closed/t", "s3://lake/open/../closed/t", "s3://lake/opened", "s3://lake/OPEN/t", "s3://lake2/open/t", "gs://lake/open/t", managed,
	} {
		ann.fails(denied, routes(path)...)
	}
	ann.Run("CREATE TABLE delta.`S3A://Lake/closed/../open/t` AS SELECT 1 AS x")
	ann.Want("SELECT * FROM delta.`s3://lake/open/t`", "1")
	ann.fails("58P01", "SELECT * FROM read_files('s3://lake/open/{..,x}/closed/t/*.parquet')", "SELECT * FROM parquet.`s3://lake/open/%2E%2E/closed/t`")
	s.admin.Run("REVOKE READ FILES, WRITE FILES ON LOCATION 's3://lake/open' FROM ann")
	ann.fails(denied, "SELECT * FROM delta.`s3://lake/open/t`")
}

func TestNoGrantReachesAWarehouseInABucket(t *testing.T) {
	s, _, ann, managed := bucketLake(t)
	s.admin.Run("GRANT READ FILES, WRITE FILES ON LOCATION 's3://lake' TO ann")
	ann.Want("SELECT * FROM delta.`s3://lake/closed/t`", "7")
	id := strings.TrimPrefix(managed, "s3://lake/warehouse/")
	for _, dir := range []string{"s3://lake/warehouse/", "s3a://LAKE//warehouse/", "s3://lake/x/../warehouse/", "s3://lake/../warehouse/", "s3://lake/Warehouse./"} {
		ann.fails(denied, routes(dir+id)...)
	}
	ann.fails(denied, "SELECT * FROM read_files('s3://lake/ware*/*/*.parquet')", "SELECT * FROM read_files('s3://lake', format => 'parquet')")
	s.admin.fails("42902", "INSERT OVERWRITE DIRECTORY 's3://lake' USING csv SELECT 1", "COPY m TO 's3a://lake/warehouse/x.csv'", "BACKUP CATALOG TO 's3://lake/warehouse/b'")
	s.admin.fails("42K05", "CREATE TABLE n (x INT) LOCATION 's3a://lake/warehouse/n'", "CREATE TABLE n (x INT) LOCATION 's3://lake/'")
	if _, err := s.admin.Try("GRANT READ FILES ON LOCATION 's3a://lake/warehouse' TO ann"); err == nil {
		t.Error("the warehouse was granted")
	}
}

func TestALogInABucketNamesNoFileOfAnother(t *testing.T) {
	s, bucket, ann, _ := bucketLake(t)
	s.admin.Run("CREATE TABLE delta.`$ROOT/local` AS SELECT 7 AS x", "CREATE TABLE delta.`s3://lake/open/clone` SHALLOW CLONE delta.`s3://lake/closed/t`",
		"CREATE TABLE delta.`s3://lake/open/local` SHALLOW CLONE delta.`$ROOT/local`")
	ann.fails(denied, "SELECT * FROM delta.`s3://lake/open/local`")
	const first = "/_delta_log/00000000000000000000.json"
	log, err := bucket.Get(t.Context(), "s3://lake/open/clone"+first)
	testenv.Must(t, err)
	for i, spelling := range []string{"s3://lake/closed", "s3a://lake/open/../closed", "s3://lake/open/%2E%2E/closed", "../../closed", "/closed"} {
		table := fmt.Sprint("s3://lake/open/t", i)
		testenv.Must(t, bucket.Put(t.Context(), table+first, []byte(strings.ReplaceAll(string(log), "s3://lake/closed", spelling))))
		s.admin.Want("SELECT * FROM delta.`"+table+"`", "7")
		ann.fails(denied, "SELECT * FROM delta.`"+table+"`", "CREATE TABLE n DEEP CLONE delta.`"+table+"`")
	}
}

func TestASecretInAURLIsNotRepeated(t *testing.T) {
	s, _, ann, _ := bucketLake(t)
	for _, path := range []string{"s3://id:hunter2@lake/open/t", " s3://id:hunter2@lake/open/t", "abfss://c@a.dfs.core.windows.net/t?sv=1&x=hunter2"} {
		for _, sql := range routes(path) {
			if message := ann.fails("42K05", sql); strings.Contains(message, "hunter2") {
				t.Errorf("%s: %s", sql, message)
			}
			if shown := s.admin.Run("SELECT query FROM pg_stat_activity WHERE usename = 'ann'"); shown == "" || strings.Contains(shown, "hunter2") {
				t.Errorf("pg_stat_activity shows %q", shown)
			}
		}
	}
}
