package main

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"

	"github.com/deltasql/deltasql/internal/testenv"
)

var kills = flag.Int("kills", 0, "how often to kill the server; if unset, a few times")

const (
	// killsPerDirectory keeps the logs, and so the cycles, short.
	killsPerDirectory = 100
	noRetentionCheck  = "SET spark.databricks.delta.retentionDurationCheck.enabled = false; "
)

// writer makes numbered steps, each a transaction, after any of which its tables say how far it has come.
type writer struct {
	name string
	step func(n int) string
	// reached is a query for the number of the last step. It gives NULL if the tables fit no number.
	reached string
	// acknowledged is the last step that the server has confirmed.
	acknowledged int
}

const mixedTables = `SET spark.databricks.delta.properties.defaults.checkpointInterval = 5;
	CREATE TABLE checking PARTITIONED BY (id) AS SELECT id, 1000 AS balance FROM range(4);
	CREATE TABLE savings PARTITIONED BY (id) AS SELECT id, 1000 AS balance FROM range(4);
	CREATE TABLE transfers (writer INT, step INT, amount INT);
	CREATE TABLE events (writer INT, step INT, part INT) PARTITIONED BY (part);
	CREATE TABLE copied AS SELECT -id AS id, 0 AS step FROM range(10);
	CREATE TABLE marked LOCATION '%s/marked' TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true) AS TABLE copied;
	CREATE TABLE made_0 AS SELECT 0 AS step`

var maintained = []string{"checking", "savings", "transfers", "events", "copied", "marked"}

// balanced holds at every moment: the total stays, and the transfers explain the savings.
const balanced = `SELECT (SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings) = 8000
	AND (SELECT sum(balance) FROM savings) - (SELECT coalesce(sum(amount), 0) FROM transfers) = 4000`

func mixedWriters() []*writer {
	// Each step is there with all its rows, once.
	counted := func(table string, id, rows int) string {
		return fmt.Sprintf("SELECT if(count(*) = %d * count(DISTINCT step) AND count(DISTINCT step) = coalesce(max(step), 0), count(DISTINCT step), NULL) FROM %s WHERE writer = %d",
			rows, table, id)
	}
	writers := []*writer{{
		name: "DDL",
		step: func(n int) string {
			if n%2 == 0 {
				return fmt.Sprintf("BEGIN; ALTER TABLE made_%d RENAME TO made_%d; UPDATE made_%[2]d SET step = %[2]d; COMMIT", n-1, n)
			}
			return fmt.Sprintf("BEGIN; CREATE TABLE made_%[2]d AS SELECT step + 1 AS step FROM made_%[1]d; DROP TABLE made_%[1]d PURGE; COMMIT", n-1, n)
		},
		reached: `DECLARE OR REPLACE made STRING; SET VAR made = (SELECT tableName FROM (SHOW TABLES LIKE 'made_*'));
			SELECT if(made = 'made_' || step, step, NULL) FROM IDENTIFIER(made)`,
	}}
	for id, table := range []string{"copied", "marked"} {
		writers = append(writers, &writer{
			name: "transfers", reached: counted("transfers", id, 1),
			step: func(n int) string {
				return fmt.Sprintf(`BEGIN; UPDATE checking SET balance = balance - %[1]d WHERE id = %[2]d; UPDATE savings SET balance = balance + %[1]d WHERE id = %[3]d;
					INSERT INTO transfers VALUES (%[4]d, %[5]d, %[1]d); COMMIT`, n%50, (n+id)%4, (n/3+2*id)%4, id, n)
			},
		}, &writer{
			name: "appends", reached: counted("events", id, 6),
			step: func(n int) string {
				return fmt.Sprintf("INSERT INTO events SELECT %d, %d, id %% 2 FROM range(6)", id, n)
			},
		}, &writer{
			// The table has the last ten steps, and the later half of them carry the number of the last.
			name: "changes of " + table,
			step: func(n int) string {
				if n%2 == 0 {
					return fmt.Sprintf(`BEGIN; DELETE FROM %[1]s WHERE id = %[2]d - 10; UPDATE %[1]s SET step = %[2]d WHERE id > %[2]d - 5;
						INSERT INTO %[1]s VALUES (%[2]d, %[2]d); COMMIT`, table, n)
				}
				return fmt.Sprintf(`MERGE INTO %[1]s t USING (SELECT id FROM range(%[2]d - 4, %[2]d + 1) UNION ALL SELECT %[2]d - 10) s ON t.id = s.id
					WHEN MATCHED AND s.id = %[2]d - 10 THEN DELETE WHEN MATCHED THEN UPDATE SET step = %[2]d WHEN NOT MATCHED THEN INSERT VALUES (s.id, %[2]d)`, table, n)
			},
			reached: "SELECT if(count(*) = 10 AND count(DISTINCT id) = 10 AND max(id) - min(id) = 9 AND count_if(step = (SELECT max(id) FROM " + table +
				")) >= 5, max(id), NULL) FROM " + table,
		})
	}
	return writers
}

// repeat runs step until the server dies. A lost race is the only refusal that may come.
func (c client) repeat(step func() error) {
	defer c.close()
	for {
		err := step()
		if testenv.StateOf(err) == string(sqlerr.SerializationFailure) {
			_, err = c.Try("ROLLBACK")
		}
		if testenv.StateOf(err) != "" {
			c.T.Error(err)
		}
		if err != nil {
			return
		}
	}
}

// killCounts says how much a run has exercised.
type killCounts struct{ commits, unacknowledged, temporaries int }

func TestMixedLoadLosesNothingAcrossKills(t *testing.T) {
	left, counts, random := *kills, killCounts{}, rand.New(rand.NewPCG(1, 2))
	if left == 0 {
		left = 15
	}
	total := left
	for ; left > 0 && !t.Failed(); left -= killsPerDirectory {
		t.Run(fmt.Sprint(total-left), func(t *testing.T) { killRepeatedly(t, min(left, killsPerDirectory), random, &counts) })
	}
	t.Logf("%d kills; %d commits, of which %d were never acknowledged; %d temporary files vacuumed", total, counts.commits, counts.unacknowledged, counts.temporaries)
}

func killRepeatedly(t *testing.T, times int, random *rand.Rand, counts *killCounts) {
	inEmptyDirectory(t)
	dir, _ := os.Getwd()
	if got := command(t, "", "sql", "-c", fmt.Sprintf(mixedTables, filepath.ToSlash(dir))); got.code != 0 {
		t.Fatal(got.stderr)
	}
	writers, server := mixedWriters(), spawnServer(t)
	for ; times > 0 && !t.Failed(); times-- {
		loadAndKill(t, server, writers, random)
		server = spawnServer(t)
		counts.unacknowledged += audit(server.connect(t), writers)
	}
	for _, w := range writers {
		counts.commits += w.acknowledged
	}
	c := server.connect(t)
	defer c.close()
	counts.temporaries += len(temporariesUnder(t, c))
	for _, table := range maintained {
		c.Run(noRetentionCheck + "VACUUM " + table + " RETAIN 0 HOURS")
		c.Want("VERIFY TABLE "+table, "")
	}
	if left := temporariesUnder(t, c); left != nil {
		t.Errorf("VACUUM left %q", left)
	}
	audit(server.connect(t), writers)
}

func loadAndKill(t *testing.T, server *process, writers []*writer, random *rand.Rand) {
	var clients sync.WaitGroup
	start := func(step func(client) error) {
		c := server.connect(t)
		clients.Go(func() { c.repeat(func() error { return step(c) }) })
	}
	committed := make(chan struct{})
	announce := sync.OnceFunc(func() { close(committed) })
	for _, w := range writers {
		start(func(c client) error {
			_, err := c.Try(w.step(w.acknowledged + 1))
			if err == nil {
				w.acknowledged++
				announce()
			}
			return err
		})
	}
	own := rand.New(rand.NewPCG(random.Uint64(), 0))
	start(func(c client) error {
		// The retention, 7 seconds, outlasts any statement of the load.
		statement := []string{"OPTIMIZE %s", "OPTIMIZE %s", noRetentionCheck + "VACUUM %s RETAIN 0.002 HOURS"}[own.IntN(3)]
		_, err := c.Try(fmt.Sprintf(statement, maintained[own.IntN(len(maintained))]))
		return err
	})
	start(func(c client) error {
		rows, err := c.Try(balanced)
		if err == nil && rows != "t" {
			t.Error("a reader saw part of a transfer")
		}
		time.Sleep(10 * time.Millisecond)
		return err
	})
	select {
	case <-committed:
	case <-time.After(time.Minute):
		t.Error("nothing was committed")
	}
	time.Sleep(time.Duration(random.IntN(250_000)) * time.Microsecond)
	server.kill()
	clients.Wait()
}

// audit returns the number of steps that were committed although their writers never heard so.
func audit(c client, writers []*writer) (unacknowledged int) {
	defer c.close()
	c.Want(balanced, "t")
	for _, w := range writers {
		switch reached := c.Run(w.reached); reached {
		case strconv.Itoa(w.acknowledged):
		case strconv.Itoa(w.acknowledged + 1):
			w.acknowledged++
			unacknowledged++
		default:
			c.T.Errorf("%s: step %d was acknowledged, and the tables say %q", w.name, w.acknowledged, reached)
		}
	}
	return unacknowledged
}

// temporariesUnder lists the temporary files of the maintained tables, and makes them old enough for VACUUM.
func temporariesUnder(t *testing.T, c client) (found []string) {
	for _, table := range maintained {
		location := strings.TrimPrefix(c.Run("SELECT location FROM (DESCRIBE DETAIL "+table+")"), "file:")
		err := filepath.WalkDir(location, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !object.IsTemporary(entry.Name()) {
				return err
			}
			found = append(found, path)
			return os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}
