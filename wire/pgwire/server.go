// Package pgwire serves an engine over version 3.0 of PostgreSQL's protocol.
package pgwire

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine"
)

// DefaultMaxConnections is the default of Config.MaxConnections.
const DefaultMaxConnections = 500

// spareSockets, beyond twice the limit on connections, serve clients that are logging in or canceling.
const spareSockets = 16

// Config holds a server's limits. The zero value gives the defaults.
type Config struct {
	// Logger gets failed log-ins, faults that no client is told of in full, and at the debug level connections. Nil discards them.
	Logger *slog.Logger
	// MaxMessageSize bounds a client's message, in bytes. The default is 256 MiB.
	MaxMessageSize int
	// StartupTimeout bounds the time that a client may take to log in. The default is a minute.
	StartupTimeout time.Duration
	// MaxConnections bounds the clients that have logged in.
	MaxConnections int
	// TLS, if not nil, is offered to clients. Those beyond loopback must use it, unless AllowPlaintext is set.
	TLS            *tls.Config
	AllowPlaintext bool
	// Trusted makes every client an administrator, for a server that only its own process can reach.
	Trusted bool
}

// Server runs clients' statements on an engine.
type Server struct {
	engine *engine.Engine
	cfg    Config

	// draining ends when Shutdown is called, and running when its patience does.
	draining, running context.Context
	drain, stop       context.CancelFunc
	active            sync.WaitGroup

	// seats has an element for each client that has logged in.
	seats chan struct{}

	mu    sync.Mutex
	conns map[uint32]*conn
}

// NewServer returns a server that does not listen yet.
func NewServer(e *engine.Engine, cfg Config) *Server {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.MaxMessageSize = cmp.Or(cfg.MaxMessageSize, 256<<20)
	cfg.StartupTimeout = cmp.Or(cfg.StartupTimeout, time.Minute)
	s := &Server{engine: e, cfg: cfg, conns: map[uint32]*conn{}}
	s.seats = make(chan struct{}, cmp.Or(cfg.MaxConnections, DefaultMaxConnections))
	s.running, s.stop = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.running)
	return s
}

// Serve accepts clients until Shutdown, when it closes the listener and returns nil.
func (s *Server) Serve(listener net.Listener) error {
	defer context.AfterFunc(s.draining, func() { _ = listener.Close() })()
	defer func() { _ = listener.Close() }()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.Adopt(socket)
		case s.draining.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			// Running out of descriptors passes once some clients have left.
			s.cfg.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// Adopt serves one client in the background, and closes its connection afterwards.
func (s *Server) Adopt(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil || len(s.conns) >= 2*cap(s.seats)+spareSockets {
		_ = socket.Close()
		return
	}
	c := newConn(s, socket, s.engine.NewClientID())
	s.conns[c.id] = c
	s.active.Go(func() {
		c.serve()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c.id)
	})
}

// Shutdown stops accepting clients, and ends each connection as soon as it is idle outside a
// transaction, or follows a stream. When ctx ends, it cancels the statements that still run and rolls
// back the open transactions. It returns once no connection uses the engine.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.drain()
	s.mu.Unlock()
	defer s.stop()
	defer context.AfterFunc(ctx, s.stop)()
	s.active.Wait()
}

// cancel serves a CancelRequest, which is never answered.
func (s *Server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	c := s.conns[id]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeCompare(secret, c.secret[:]) == 1 {
		c.cancel()
	}
}
