package security

import (
	"testing"
	"time"

	"github.com/deltasql/deltasql/wire/pgwire"
)

func (c *client) await(t *testing.T, sql, rows string) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); c.Run(sql) != rows; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s gives %q, want %q", sql, c.Run(sql), rows)
		}
	}
}

func TestTriggersRunWithTheirOwnersRights(t *testing.T) {
	s := start(t, pgwire.Config{})
	ann, bob := s.user("ann"), s.user("bob")
	s.admin.Run("CREATE SCHEMA s", "GRANT USE SCHEMA, CREATE TABLE ON SCHEMA s TO public", "CREATE TABLE s.feed AS SELECT 1 AS k, 1 AS seq", "GRANT SELECT ON s.feed TO ann")
	ann.Run("CREATE STREAMING TABLE s.latest TRIGGER ON UPDATE FLOW AUTO CDC FROM STREAM(s.feed) KEYS (k) SEQUENCE BY seq")
	s.admin.Run("INSERT INTO s.feed VALUES (1, 2)")
	ann.await(t, "SELECT seq FROM s.latest", "2")

	s.admin.Run("REVOKE SELECT ON s.feed FROM ann", "INSERT INTO s.feed VALUES (1, 3)")
	ann.await(t, "SELECT count(*) FROM (SHOW SCHEDULES) WHERE last_error LIKE '%SELECT%'", "1")
	ann.Want("SELECT seq FROM s.latest", "2")

	const seen = "SELECT count(*) + count(last_error) FROM (SHOW SCHEDULES)"
	bob.Want(seen, "0")
	ann.Run("GRANT SELECT ON s.latest TO bob")
	bob.Want(seen, "1")
	bob.fails(denied, "ALTER STREAMING TABLE s.latest PAUSE", "ALTER STREAMING TABLE s.latest DROP SCHEDULE")

	s.admin.Run("GRANT SELECT ON s.feed TO ann")
	ann.Run("ALTER STREAMING TABLE s.latest RESUME")
	ann.await(t, "SELECT seq FROM s.latest", "3")
}
