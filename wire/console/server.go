// Package console serves the web console, the health routes and the metrics over HTTP. The console runs
// SQL as the user who logged in, so it shows nothing that a connection of theirs could not read.
package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/wire/console/internal/metrics"
)

const (
	readTimeout  = time.Minute
	readyTimeout = 2 * time.Second
	// lastWords is how long a canceled statement's error may take to reach the page.
	lastWords = time.Second
)

// Config holds a server's settings. The zero value serves plain HTTP to loopback names.
type Config struct {
	// Logger gets failed log-ins and faults of HTTP. Nil discards them.
	Logger  *slog.Logger
	Version string
	// Hosts are the names, besides localhost, under which a browser may reach the server.
	Hosts []string
	// TLS, if not nil, makes it HTTPS. The names in its certificate count as Hosts.
	TLS *tls.Config
	// MaxConnections bounds the engine's connections that the console has open. The default is 100.
	MaxConnections int
}

// Server answers HTTP for one engine.
type Server struct {
	engine *engine.Engine
	cfg    Config
	http   *http.Server
	// onLoopback says that only this machine can reach the listener.
	onLoopback bool

	// draining ends when Drain is called, and running when its patience does.
	draining, running context.Context
	drain, stop       context.CancelFunc
	// active counts the open connections.
	active sync.WaitGroup
	// hashing lets one password be checked at a time, so that log-ins can't take all processors.
	hashing sync.Mutex

	mu     sync.Mutex
	logins map[string]*login
	conns  map[string]*connection
}

// NewServer returns a server that does not listen yet.
func NewServer(e *engine.Engine, cfg Config) *Server {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.MaxConnections = cmp.Or(cfg.MaxConnections, 100)
	s := &Server{engine: e, cfg: cfg, logins: map[string]*login{}, conns: map[string]*connection{}}
	s.running, s.stop = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.running)
	s.http = &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: readTimeout, IdleTimeout: 2 * readTimeout, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(cfg.Logger.Handler(), slog.LevelWarn),
	}
	return s
}

func (s *Server) routes() http.Handler {
	api := http.NewServeMux()
	api.Handle("POST /api/login", jsonRoute(s.logIn))
	api.Handle("POST /api/logout", userRoute(s, s.logOut))
	api.Handle("POST /api/connect", userRoute(s, s.connect))
	api.Handle("POST /api/disconnect", userRoute(s, s.disconnect))
	api.Handle("POST /api/run", userRoute(s, s.run))
	api.Handle("POST /api/cancel", userRoute(s, s.cancel))
	api.Handle("POST /api/page/{statement}", userRoute(s, s.runForPage))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.Handle("GET /metrics", s.checkHostOnLoopback(metrics.Handler(s.engine, s.cfg.Version)))
	mux.Handle("/api/", s.checkHost(checkOrigin(api)))
	mux.Handle("/", s.checkHost(assets()))
	return withSafeHeaders(mux)
}

func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if s.draining.Err() != nil {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	} else if err := s.engine.Ready(ctx); err != nil {
		// The cause can name the catalog's host, and this route needs no log-in.
		s.cfg.Logger.Warn("the catalog does not answer", "error", err)
		http.Error(w, "the catalog does not answer", http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ready\n")
	}
}

// Serve answers requests on one listener until Close, when it returns nil.
func (s *Server) Serve(listener net.Listener) error {
	host, _, _ := net.SplitHostPort(listener.Addr().String())
	s.onLoopback = isLoopbackName(host)
	if s.cfg.TLS != nil {
		listener = tls.NewListener(listener, s.cfg.TLS)
	}
	if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Drain opens no more connections, and ends each as soon as it is idle outside a transaction. When ctx
// ends, it cancels the statements that still run and rolls back the open transactions. It returns once
// no connection uses the engine. The health routes and the metrics answer until Close.
func (s *Server) Drain(ctx context.Context) {
	s.mu.Lock()
	s.drain()
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.stop)()
	s.active.Wait()
}

// Close stops at once what Drain has not, and closes the listener.
func (s *Server) Close() {
	s.stop()
	s.Drain(s.running)
	ctx, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}
