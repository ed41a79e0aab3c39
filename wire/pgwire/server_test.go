package pgwire

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
)

func TestStartUp(t *testing.T) {
	s := startServer(t, Config{})
	c := s.dial()
	for _, request := range []message{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}} {
		c.send(request)
		var answer [1]byte
		if _, err := io.ReadFull(c.socket, answer[:]); err != nil || answer[0] != 'N' {
			t.Fatalf("%T got %q, %v", request, answer, err)
		}
	}
	c.exchange("ready I", startup("user", "ann", "database", "ann", "TIMEZONE", "Asia/Tokyo",
		"options", `-c timezone=UTC --application-name=a\ b -cdialect=spark`))
	for name, want := range map[string]string{
		"TimeZone": "Asia/Tokyo", "application_name": "a b", "standard_conforming_strings": "off", "integer_datetimes": "on",
	} {
		if got := c.settings[name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}

	newer := startup("user", "ann", "_pq_.future", "1")
	newer.ProtocolVersion = pgproto3.ProtocolVersion32
	s.dial().exchange("NegotiateProtocolVersion | ready I", newer)
	older := startup("user", "ann")
	older.ProtocolVersion = 2 << 16
	s.dial().exchange("FATAL 0A000 | closed", older)
	s.dial().exchange("FATAL 3D000 | closed", startup("user", "ann", "database", "nope"))
	s.dial().exchange("FATAL 28000 | closed", startup("database", "deltasql"))
	s.dial().exchange("FATAL 42601 | closed", startup("user", "ann", "options", "-x"))
	s.dial().exchange("FATAL 0A000 | closed", startup("user", "ann", "replication", "database"))
}

func TestSilentClientIsDropped(t *testing.T) {
	startServer(t, Config{StartupTimeout: 10 * time.Millisecond}).dial().exchange("closed")
}

func TestBeyondLoopbackNeedsPasswordsAndTLS(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "15432"} {
		if CheckAddress(address, false, Config{TLS: &tls.Config{}, AllowPlaintext: true}) == nil || CheckAddress(address, true, Config{}) == nil {
			t.Errorf("%s is allowed", address)
		}
	}
	for _, cfg := range []Config{{TLS: &tls.Config{}}, {AllowPlaintext: true}} {
		if err := CheckAddress(":0", true, cfg); err != nil {
			t.Error(err)
		}
	}
}

func TestCancel(t *testing.T) {
	s := startServer(t, Config{})
	c := s.connect()
	cancel := func(secret []byte) {
		s.dial().exchange("closed", &pgproto3.CancelRequest{ProcessID: c.key.ProcessID, SecretKey: secret})
	}
	cancel(c.key.SecretKey)
	c.exchange("ParseComplete | BindComplete | ready I", parse("slow", slowQuery), bind("", "slow"), syncMessage)

	c.send(bind("", "slow"), execute("", 0), syncMessage)
	s.awaitRunning(c)
	cancel([]byte{^c.key.SecretKey[0], 0, 0, 0})
	s.awaitRunning(c)
	cancel(c.key.SecretKey)
	c.exchange("BindComplete | ERROR 57014 | ready I")

	c.send(query("CREATE TABLE t AS SELECT (" + slowQuery + ") AS n"))
	s.awaitRunning(c)
	cancel(c.key.SecretKey)
	c.exchange("ERROR 57014 | ready I")
	c.exchange("ERROR 42P01 at 15 | ready I", query("SELECT * FROM t"))
}

func TestLeavingCancelsAndRollsBack(t *testing.T) {
	s := startServer(t, Config{})
	other := s.connect()
	other.run("CREATE TABLE t (id INT)")
	cases := [][]message{
		{query(slowQuery)},
		{parse("", slowQuery), bind("", ""), describe('P', ""), execute("", 0), syncMessage},
		{query("SELECT * FROM range(9000000000000000)")},
	}
	if runtime.GOOS == "linux" {
		cases = append(cases, slices.Repeat([]message{query(slowQuery)}, 4*readAhead))
	}
	for _, messages := range cases {
		c := s.connect()
		c.run("BEGIN; INSERT INTO t VALUES (1)")
		c.send(messages...)
		s.awaitRunning(c)
		_ = c.socket.Close()
		s.await("the connection ends", func(conns map[uint32]*conn) bool { return len(conns) == 1 })
	}
	other.wantCount("0")
}

func TestCopyDataBeyondMemory(t *testing.T) {
	c := startServerWith(t, Config{}, engine.Config{MemoryLimit: 8 << 20}).connect()
	c.run("CREATE TABLE t (s STRING)")
	piece := &pgproto3.CopyData{Data: make([]byte, 8<<20)}
	c.exchange("CopyInResponse | ERROR 53200 | ready I", query("COPY t FROM STDIN"), piece, piece, &pgproto3.CopyDone{})
	c.wantCount("0")
}

func TestShutdown(t *testing.T) {
	s := startServer(t, Config{})
	silent, idle, batching, busy := s.dial(), s.connect(), s.connect(), s.connect()
	batching.exchange("ParseComplete", parse("", "SELECT 1"), &pgproto3.Flush{})
	busy.send(parse("", slowQuery), bind("", ""), &pgproto3.Flush{}, execute("", 0), syncMessage)
	busy.exchange("ParseComplete | BindComplete")
	s.awaitRunning(busy)

	grace, endGrace := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.Shutdown(grace)
	}()
	silent.exchange("closed")
	idle.exchange("FATAL 57P01 | closed")
	batching.exchange("BindComplete | [1] | SELECT 1 | ready I | FATAL 57P01 | closed", bind("", ""), execute("", 0), syncMessage)
	endGrace()
	busy.exchange("FATAL 57P01 | closed")
	<-done
}

func frame(kind byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4)), body...)
}

func TestMalformedInput(t *testing.T) {
	s := startServer(t, Config{MaxMessageSize: 1000})
	for _, input := range []string{"?", "Q\x00\x00\x00\x03", "Q\x7f\xff\xff\xff", string(frame('B', []byte("x")))} {
		c := s.connect()
		_, _ = c.socket.Write([]byte(input))
		c.exchange("FATAL 08P01 | closed")
	}
	c := s.dial()
	_, _ = c.socket.Write([]byte("GET "))
	c.exchange("FATAL 08P01 | closed")

	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		c := s.connect()
		var input []byte
		for _, msg := range []message{parse("s", "SELECT $1", 23), bind("p", "s", "1"), describe('P', "p"), execute("p", 1), syncMessage} {
			input, _ = msg.Encode(input)
		}
		input[random.IntN(len(input))] = byte(random.IntN(256))
		_, _ = c.socket.Write(input)
		_ = c.socket.(*net.TCPConn).CloseWrite()
		for answer := ""; answer != "closed"; {
			if answer, _ = c.receive(); strings.Contains(answer, "XX000") || answer == "timeout" {
				t.Fatalf("%q got %s", input, answer)
			}
		}
		_ = c.socket.Close()
	}
	s.connect().exchange("columns a:23 | [1] | SELECT 1 | ready I", query("SELECT 1 a"))
}
