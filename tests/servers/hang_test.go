//go:build unix

package servers

import (
	"flag"
	"syscall"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
)

var hangs = flag.Int("hangs", 0, "how many times to suspend a server under load, for about 15 to 30 s each")

// A suspended server keeps its connections, loses its locks to PostgreSQL's time-outs, and then goes on where it was.
func TestAServerHangsAndComesBack(t *testing.T) {
	if *hangs == 0 {
		t.Skip("needs -hangs")
	}
	postgres := testenv.StartPostgres(t)
	c := &cluster{t, testenv.BuildServer(t), postgres, postgres.URL, t.TempDir()}
	holder := c.start()
	l := newLoad(c, holder, "40001 58030 08007")
	follows := func(on *testenv.Server) {
		one := c.connect(on.DSN)
		sent := one.Run("SELECT count(*) FROM sent")
		c.eventually("the schedule runs", func() bool { return one.Run("SELECT count(*) > "+sent+" FROM copied") == "t" })
	}
	c.connect(holder.DSN).Run("CREATE STREAMING TABLE copied SCHEDULE EVERY 1 SECOND AS SELECT * FROM STREAM(sent)")
	l.join(holder)
	follows(holder)
	other := c.start()
	l.join(other)
	for range *hangs {
		l.advance()
		testenv.Must(c, syscall.Kill(holder.PID, syscall.SIGSTOP))
		since := time.Now()
		l.advance()
		writing := time.Since(since)
		follows(other)
		t.Logf("20 more commits took %v, and the schedule moved within %v", writing, time.Since(since))
		testenv.Must(c, syscall.Kill(holder.PID, syscall.SIGCONT))
		holder, other = other, holder
	}
	l.advance()
	l.verify(holder, other)
	one := c.connect(holder.DSN)
	one.Run("REFRESH STREAMING TABLE copied")
	one.Want("SELECT count(*) = (SELECT count(*) FROM sent) AND count(*) = count(DISTINCT id) FROM copied", "t")
}
