package pgwire

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
)

// slowQuery runs until it is canceled.
const slowQuery = "SELECT max(id % 7) FROM range(9000000000000000)"

// patience is how long a test waits for what should happen at once.
const patience = 30 * time.Second

type testServer struct {
	*Server
	t       *testing.T
	address string
}

func startServer(t *testing.T, cfg Config) *testServer {
	t.Helper()
	return startServerWith(t, cfg, engine.Config{})
}

func startServerWith(t *testing.T, cfg Config, engineCfg engine.Config) *testServer {
	t.Helper()
	cfg.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	engineCfg.DataDir, engineCfg.BatchRows, engineCfg.Logger = t.TempDir(), 3, cfg.Logger
	e, err := engine.Open(engineCfg)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &testServer{Server: NewServer(e, cfg), t: t, address: listener.Addr().String()}
	served := make(chan error)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() {
		s.Shutdown(t.Context())
		if err := <-served; err != nil {
			t.Error(err)
		}
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// await waits until the server's connections meet a condition.
func (s *testServer) await(what string, met func(conns map[uint32]*conn) bool) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		s.mu.Lock()
		done := met(s.conns)
		s.mu.Unlock()
		if done {
			return
		}
	}
	s.t.Fatalf("gave up waiting until %s", what)
}

func (s *testServer) awaitRunning(c *client) {
	s.t.Helper()
	s.await("the statement runs", func(conns map[uint32]*conn) bool { return conns[c.key.ProcessID].cancelStatement.Load() != nil })
}

// client speaks the protocol message by message.
type client struct {
	t        *testing.T
	socket   net.Conn
	frontend *pgproto3.Frontend
	key      pgproto3.BackendKeyData
	settings map[string]string
}

func (s *testServer) dial() *client {
	s.t.Helper()
	socket, err := net.Dial("tcp", s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(patience))
	return &client{t: s.t, socket: socket, frontend: pgproto3.NewFrontend(socket, socket), settings: map[string]string{}}
}

func (s *testServer) connect() *client {
	s.t.Helper()
	c := s.dial()
	c.exchange("ready I", startup("user", "ann"))
	return c
}

func startup(pairs ...string) *pgproto3.StartupMessage {
	msg := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		msg.Parameters[pairs[i]] = pairs[i+1]
	}
	return msg
}

type message = pgproto3.FrontendMessage

var syncMessage = &pgproto3.Sync{}

func query(text string) message { return &pgproto3.Query{String: text} }

func parse(name, text string, oids ...uint32) message {
	return &pgproto3.Parse{Name: name, Query: text, ParameterOIDs: oids}
}

func bind(portal, statement string, params ...string) message {
	msg := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, param := range params {
		msg.Parameters = append(msg.Parameters, []byte(param))
	}
	return msg
}

func describe(kind byte, name string) message {
	return &pgproto3.Describe{ObjectType: kind, Name: name}
}

func execute(portal string, rows uint32) message {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

func (c *client) send(messages ...message) {
	c.t.Helper()
	for _, msg := range messages {
		c.frontend.Send(msg)
	}
	if err := c.frontend.Flush(); err != nil {
		c.t.Fatal(err)
	}
}

// exchange sends messages, and checks the answers, which want lists with " | " between them.
func (c *client) exchange(want string, messages ...message) {
	c.t.Helper()
	c.send(messages...)
	var got []string
	for wanted := range strings.SplitSeq(want, " | ") {
		answer, raw := c.receive()
		if got = append(got, answer); answer != wanted {
			c.t.Fatalf("got  %s\nwant %s\nlast: %+v", strings.Join(got, " | "), want, raw)
		}
	}
}

// run sends a statement that returns no rows.
func (c *client) run(text string) {
	c.t.Helper()
	c.send(query(text))
	for answer := ""; !strings.HasPrefix(answer, "ready"); {
		var raw any
		if answer, raw = c.receive(); strings.HasPrefix(answer, "ERROR") || answer == "closed" {
			c.t.Fatalf("%s: %+v", text, raw)
		}
	}
}

// receive sums up the next message, other than those that it keeps in c.
func (c *client) receive() (summary string, raw any) {
	msg, err := c.frontend.Receive()
	if netErr, ok := err.(net.Error); ok && netErr.Timeout() { //nolint:errorlint // Receive does not wrap it
		return "timeout", err
	} else if err != nil {
		return "closed", err
	}
	switch msg := msg.(type) {
	case *pgproto3.AuthenticationOk:
	case *pgproto3.BackendKeyData:
		c.key = *msg
	case *pgproto3.ParameterStatus:
		c.settings[msg.Name] = msg.Value
	default:
		return summarize(msg), msg
	}
	return c.receive()
}

func summarize(msg pgproto3.BackendMessage) string {
	switch msg := msg.(type) {
	case *pgproto3.ReadyForQuery:
		return "ready " + string(msg.TxStatus)
	case *pgproto3.CommandComplete:
		return string(msg.CommandTag)
	case *pgproto3.DataRow:
		return fmt.Sprintf("%s", msg.Values)
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("params ", msg.ParameterOIDs)
	case *pgproto3.NoticeResponse:
		return msg.Severity + " " + msg.Code
	case *pgproto3.ErrorResponse:
		if msg.Position > 0 {
			return fmt.Sprintf("%s %s at %d", msg.Severity, msg.Code, msg.Position)
		}
		return msg.Severity + " " + msg.Code
	case *pgproto3.RowDescription:
		summary := "columns"
		for _, f := range msg.Fields {
			summary += fmt.Sprintf(" %s:%d", f.Name, f.DataTypeOID)
		}
		return summary
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", msg), "*pgproto3.")
}
