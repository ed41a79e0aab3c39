package servers

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/internal/testenv/objectstores"
)

var faults = flag.Int("faults", 1, "how many times to kill a server, and to stop PostgreSQL, under load")

// A transfer takes a row out of one table, and adds it to two others. Both sums stay as they were.
const (
	transfer = "BEGIN; UPDATE stock SET n = n - 1; INSERT INTO sent VALUES (%d); INSERT INTO received VALUES (%[1]d); COMMIT"
	delivery = "BEGIN; INSERT INTO sent VALUES (-%d); INSERT INTO received VALUES (-%[1]d); COMMIT"
	single   = "INSERT INTO received VALUES (%d + 1000000)"
	balance  = `SELECT (SELECT n FROM stock) + (SELECT count(*) FROM sent WHERE id > 0),
(SELECT count(*) FROM sent) - (SELECT count(*) FROM received WHERE id < 1000000)`
)

// load writes three tables together and one of them alone, and reads them all, on every server.
type load struct {
	*cluster
	// expected are the states of the errors that the test's faults may cause.
	expected       string
	ids, committed atomic.Int64
	stopping       atomic.Bool
	clients        sync.WaitGroup

	mu sync.Mutex
	// outcomes says for each id whether it was committed, unless that is unknown.
	outcomes map[int64]bool
}

func newLoad(c *cluster, on *testenv.Server, expected string) *load {
	c.connect(on.DSN).Run("CREATE TABLE stock AS SELECT 0 AS n", "CREATE TABLE sent (id BIGINT)", "CREATE TABLE received (id BIGINT)")
	l := &load{cluster: c, expected: expected, outcomes: map[int64]bool{}}
	c.Cleanup(l.stop)
	return l
}

// join adds clients, which go on until their server dies.
func (l *load) join(s *testenv.Server) {
	repeat := func(step func(*testenv.Client) error) {
		c := l.connect(s.DSN)
		l.clients.Go(func() {
			for !l.stopping.Load() && !c.Conn.IsClosed() {
				err := step(c)
				if state := testenv.StateOf(err); state != "" && !strings.Contains(l.expected, state) {
					l.Error(err)
				}
				if err != nil {
					_, _ = c.Try("ROLLBACK")
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	for _, statement := range []string{transfer, delivery, single} {
		repeat(func(c *testenv.Client) error { return l.write(c, statement) })
	}
	repeat(func(c *testenv.Client) error {
		sums, err := c.Try(balance)
		if err == nil && sums != "0 0" {
			l.Errorf("a reader saw part of a transaction: the sums are %s", sums)
		}
		return err
	})
}

func (l *load) write(c *testenv.Client, statement string) error {
	id := l.ids.Add(1)
	_, err := c.Try(fmt.Sprintf(statement, id))
	if err == nil {
		l.committed.Add(1)
	} else if state := testenv.StateOf(err); state == "" || state == "08007" {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[id] = err == nil
	return err
}

func (l *load) advance() {
	enough := l.committed.Load() + 20
	l.eventually("more transactions commit", func() bool { return l.committed.Load() >= enough })
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.clients.Wait()
}

// verify finds each acknowledged write once, and no refused one.
func (l *load) verify(servers ...*testenv.Server) {
	l.stop()
	for _, s := range servers {
		c := l.connect(s.DSN)
		c.Want(balance, "0 0")
		c.Want("SELECT count(*) - count(DISTINCT abs(id) % 1000000) FROM received", "0")
		found := map[string]bool{}
		for id := range strings.SplitSeq(c.Run("SELECT abs(id) % 1000000 FROM received"), "; ") {
			found[id] = true
		}
		for id, committed := range l.outcomes {
			if found[fmt.Sprint(id)] != committed {
				l.Errorf("write %d was acknowledged: %v, but the table says otherwise", id, committed)
			}
		}
	}
	l.Logf("%d writes: %d acknowledged, %d of unknown outcome", l.ids.Load(), l.committed.Load(), l.ids.Load()-int64(len(l.outcomes)))
}

func killedUnderLoad(c *cluster) {
	older, newer := c.start(), c.start()
	l := newLoad(c, older, "40001")
	l.join(older)
	for range *faults {
		l.join(newer)
		l.advance()
		older.Stop()
		l.advance()
		older, newer = newer, c.start()
	}
	l.verify(older, newer)
}

func killedUnderLoadOnS3(c *cluster) {
	store := objectstores.FakeS3(c)
	for name, value := range store.AWSEnvironment() {
		c.Setenv(name, value)
	}
	c.warehouse = store.Location + "/warehouse"
	killedUnderLoad(c)
}

func postgresRestartsUnderLoad(c *cluster) {
	a, b := c.start(), c.start()
	l := newLoad(c, a, "40001 58030 08007")
	l.join(a)
	l.join(b)
	idle := c.connect(a.DSN)
	for range *faults {
		l.advance()
		c.postgres.Stop()
		_, err := idle.Try("SELECT * FROM stock")
		if c.postgres.Start(); err == nil || !strings.Contains(err.Error(), "[CATALOG_UNAVAILABLE] The catalog at postgres://127.0.0.1:") {
			c.Errorf("without PostgreSQL, got %v", err)
		}
	}
	l.advance()
	l.verify(a, b)
}
