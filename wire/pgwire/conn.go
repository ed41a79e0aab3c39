package pgwire

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
)

// farewellTimeout is how long a client that is being dropped gets to read why.
const farewellTimeout = time.Second

// conn is one client. Its goroutine does all but read the socket, which is left to the inbox.
type conn struct {
	server *Server
	// stream is the socket, or TLS over it.
	socket, stream net.Conn
	seated         bool
	id             uint32
	secret         [4]byte

	// running ends when the server stops or the connection is terminated, and ctx also when the client leaves.
	running context.Context
	stop    context.CancelCauseFunc
	ctx     context.Context
	leave   context.CancelFunc
	// cancelStatement is set while a CancelRequest has something to stop.
	cancelStatement atomic.Pointer[context.CancelFunc]

	in  *inbox
	out outbox

	session    *engine.Conn
	statements map[string]*statement
	portals    map[string]*portal
	kept       share
	keptBytes  int
	// idle is true from ReadyForQuery to the next message.
	idle bool
	// skipping is true from an error in the extended protocol to the next Sync.
	skipping bool
}

func newConn(s *Server, socket net.Conn, id uint32) *conn {
	c := &conn{server: s, socket: socket, stream: socket, id: id, statements: map[string]*statement{}, portals: map[string]*portal{}}
	c.running, c.stop = context.WithCancelCause(s.running)
	c.ctx, c.leave = context.WithCancel(c.running)
	c.out.socket = socket
	_, _ = rand.Read(c.secret[:]) // it never fails
	return c
}

func (c *conn) serve() {
	defer func() { _ = c.stream.Close() }()
	defer c.giveUpSeat()
	defer c.stop(nil)
	// A client that does not read must not hold up its connection's end.
	context.AfterFunc(c.ctx, func() { _ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout)) })

	if fatal, ok := c.contain(c.run).(*sqlerr.Error); ok { //nolint:errorlint // anything else is a broken socket
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
		c.sendError("FATAL", fatal, "")
	}
	_ = c.out.flush()
}

// run returns why the connection ended: a *sqlerr.Error if the client should be told.
func (c *conn) run() error {
	if err := c.startUp(); err != nil {
		if refused, ok := errors.AsType[*sqlerr.Error](err); ok {
			// The message would hold the user's name, and people type their password there.
			c.log(slog.LevelWarn, "a log-in failed", "class", refused.Class)
		} else if !errors.Is(err, io.EOF) {
			c.log(slog.LevelDebug, "a client left before its log-in", "error", err)
		}
		return err
	}
	defer c.log(slog.LevelDebug, "a client left")
	defer c.session.Close()
	c.kept = c.server.engine.Hold(c.ctx, "prepared form")
	defer c.kept.Release()
	defer c.closePortals(nil)
	c.in = newInbox(c.ctx, c.socket, bufio.NewReader(c.stream), c.server.cfg.MaxMessageSize, c.server.engine.Hold(c.ctx, "message"), c.leave)
	c.ready()
	for c.out.err == nil {
		msg, err := c.receive()
		if err != nil {
			return err
		}
		if err := c.handle(msg); err != nil {
			return err
		}
	}
	return io.EOF
}

func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	// A transaction may go on to its end while the server drains.
	idle := c.idle && c.session.Status() == engine.Idle
	if c.idle = false; idle {
		defer context.AfterFunc(c.server.draining, func() { c.stop(nil) })()
	}
	msg, err := c.in.next(c.running)
	if errors.Is(context.Cause(c.running), errTerminated) {
		return nil, errTerminated
	}
	if c.running.Err() != nil || idle && c.server.draining.Err() != nil {
		return nil, errShutdown
	}
	return msg, err
}

func (c *conn) log(level slog.Level, message string, attrs ...any) {
	c.server.cfg.Logger.Log(c.ctx, level, message, append([]any{"connection", c.id, "client", c.socket.RemoteAddr().String()}, attrs...)...)
}

// client is how other connections see and stop this one.
func (c *conn) client() engine.Client {
	client := engine.Client{ID: c.id, Cancel: c.cancel, Terminate: func() { c.stop(errTerminated) }}
	if address, ok := c.socket.RemoteAddr().(*net.TCPAddr); ok {
		client.Address = netip.AddrPortFrom(address.AddrPort().Addr().Unmap(), address.AddrPort().Port())
	}
	return client
}

// cancel stops the statement that is running, if there is one.
func (c *conn) cancel() {
	if cancel := c.cancelStatement.Load(); cancel != nil {
		(*cancel)()
	}
}

var errTerminated = sqlerr.New("57P01", "CONNECTION_TERMINATED", "The connection is closed by pg_terminate_backend.")

var errShutdown = sqlerr.New("57P01", "SERVER_SHUTDOWN", "The connection is closed because the server is shutting down.")

func protocolViolation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, "PROTOCOL_VIOLATION", format, args...)
}

// handle answers a message. It returns only errors that end the connection.
func (c *conn) handle(msg pgproto3.FrontendMessage) error {
	if _, ok := msg.(*pgproto3.Sync); ok {
		c.skipping = false
		c.attempt("", c.sync)
		c.ready()
		return nil
	}
	if c.skipping {
		return nil
	}
	succeeded := true
	switch msg := msg.(type) {
	case *pgproto3.Query:
		c.attempt(msg.String, func() error { return c.query(msg.String) })
		c.ready()
	case *pgproto3.Parse:
		succeeded = c.attempt(msg.Query, func() error { return c.parse(msg) })
	case *pgproto3.Bind:
		succeeded = c.attempt(c.statements[msg.PreparedStatement].source(), func() error { return c.bind(msg) })
	case *pgproto3.Describe:
		succeeded = c.attempt("", func() error { return c.describe(msg) })
	case *pgproto3.Execute:
		succeeded = c.attempt(c.portals[msg.Portal].source(), func() error { return c.execute(msg) })
	case *pgproto3.Close:
		succeeded = c.attempt("", func() error { return c.close(msg) })
	case *pgproto3.Flush:
		return c.out.flush()
	case *pgproto3.FunctionCall:
		c.attempt("", func() error { return sqlerr.Unsupported("The protocol's FunctionCall message") })
		c.ready()
	case *refused:
		if _, stray := msg.FrontendMessage.(*pgproto3.CopyData); stray {
			break // as below; after an error, a client of the simple protocol would be skipped for good
		}
		if succeeded = c.attempt("", func() error { return msg.why }); msg.simple {
			succeeded = true
			c.ready()
		}
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// A client may still be sending these after its COPY has been refused.
	}
	c.skipping = !succeeded
	return c.out.flushIfFull()
}

// attempt runs one step, and reports whether it succeeded. An error or a panic goes to the client,
// with its position in text, and fails the transaction.
func (c *conn) attempt(text string, step func() error) bool {
	err := c.contain(step)
	if err == nil {
		return true
	}
	c.session.Fail()
	// A statement that was canceled by the connection's end gets the connection's last error instead.
	if fault := sqlerr.From(err); c.running.Err() == nil || fault.State != sqlerr.QueryCanceled && !errors.Is(fault, errTerminated) {
		c.sendError("ERROR", fault, text)
		_ = c.out.flush()
	}
	return false
}

// contain turns a panic in step into an error, and logs it. The engine logs its own.
func (c *conn) contain(step func() error) (err error) {
	returned := false
	defer func() {
		if !returned {
			c.log(slog.LevelError, "a connection panicked", "error", err, "stack", sqlerr.From(err).Stack)
		}
	}()
	defer sqlerr.Recover(&err)
	err = step()
	returned = true
	return err
}

// cancelable runs step with a context that a CancelRequest ends.
func (c *conn) cancelable(step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.cancelStatement.Store(&cancel)
	defer c.cancelStatement.Store(nil)
	return step(ctx)
}

func (c *conn) sync() error {
	if c.session.Status() == engine.Idle {
		c.closePortals(nil)
	}
	return c.cancelable(c.session.Sync)
}

// ready ends the answer to a Query or a Sync.
func (c *conn) ready() {
	c.idle = true
	if c.running.Err() != nil {
		return
	}
	status := c.session.Status()
	if status == engine.Idle {
		c.closePortals(nil)
	}
	c.sendSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: byte(status)})
	_ = c.out.flush()
}

func (c *conn) sendSettings() {
	for _, setting := range c.session.ChangedSettings() {
		c.out.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: cString(setting.Value)})
	}
}
