// Package spark tests SET engine = 'spark'.
package spark

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sql/spark/connect"
)

var running = flag.String("spark", "", "the address of a Spark Connect server on this machine, to use instead of starting one")

func startSpark(t *testing.T) (address string) {
	if *running != "" {
		return *running
	}
	port, dir := testenv.FreePorts(t, 1)[0], t.TempDir()
	address = "127.0.0.1:" + port
	args := []string{testenv.Peers(t), "spark-submit", "--master", "local[2]", "--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
		"--class", "org.apache.spark.sql.connect.service.SparkConnectServer"}
	for _, setting := range []string{"connect.grpc.binding.address=127.0.0.1", "connect.grpc.binding.port=" + port, "driver.host=127.0.0.1",
		"ui.enabled=false", "sql.shuffle.partitions=2", "local.dir=" + dir} {
		args = append(args, "--conf", "spark."+setting)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	testenv.Must(t, err)
	cmd := exec.Command("bash", append(args, "spark-internal")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = dir, log, log, append(os.Environ(), "LC_ALL=C.UTF-8")
	testenv.Must(t, cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-exited; _ = log.Close() })
	for deadline := time.After(5 * time.Minute); ; {
		if conn, err := net.Dial("tcp", address); err == nil {
			testenv.Must(t, conn.Close())
			return "sc://" + address
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("Spark did not start:\n%s", text)
	}
}

func newClient(t *testing.T, address string) *connect.Client {
	client, err := connect.New(address)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// open connects on one engine.
func open(t *testing.T, dsn, engine string) *testenv.Client {
	c := testenv.Connect(t, dsn)
	c.Try = func(sql string) (string, error) {
		_, rows, err := answer(c, sql)
		return rows, err
	}
	c.Run("SET engine = '" + engine + "'")
	return c
}

// answer returns the columns and the rows of the last statement, with NULL told from empty text.
func answer(c *testenv.Client, sql string) (columns, rows string, err error) {
	last, err := testenv.LastResult(c.Conn, sql)
	for _, f := range last.FieldDescriptions {
		columns += fmt.Sprintln(f.Name, f.DataTypeOID, f.TypeModifier)
	}
	var lines []string
	for _, row := range last.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = string(cell); cell == nil {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return columns, strings.Join(lines, "\n"), err
}

// pair is two connections to one server.
type pair struct{ local, spark *testenv.Client }

func openPair(t *testing.T, dsn string) pair {
	return pair{open(t, dsn, "local"), open(t, dsn, "spark")}
}

func (p pair) both(t *testing.T, sql string) {
	t.Helper()
	p.local.Run(sql)
	p.spark.Run(sql)
}

func (p pair) agree(t *testing.T, sql string) {
	t.Helper()
	wantColumns, want, err := answer(p.local, sql)
	testenv.Must(t, err)
	if columns, got, err := answer(p.spark, sql); err != nil || got != want || columns != wantColumns {
		t.Errorf("%s:\n got %s%.3000s, %v\nwant %s%.3000s", sql, columns, got, err, wantColumns, want)
	}
}
