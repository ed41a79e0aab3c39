package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

const (
	applicationName = "deltasql console"
	// An editor's connection is closed after this long without a statement, in case its tab has gone.
	idleLife = time.Hour
	// maxFileRow bounds a row of a file that COPY reads.
	maxFileRow = 256 << 20
)

// connection is one of the engine's. An editor keeps its own between requests, and a page has one for each.
type connection struct {
	id    string
	owner *login
	// ctx ends to close the connection, which happens as soon as no statement runs.
	ctx      context.Context
	end      context.CancelFunc
	draining context.Context
	idle     *time.Timer
	// cancelRun is set while statements run.
	cancelRun atomic.Pointer[context.CancelFunc]

	// busy guards the rest.
	busy    sync.Mutex
	session *engine.Conn
	answer  *answer
}

// open connects as a user, with the settings and recording that opts asks for.
func (s *Server) open(r *http.Request, user *login, opts engine.ConnOptions) (*connection, error) {
	c := &connection{id: rand.Text(), owner: user, draining: s.draining}
	c.ctx, c.end = context.WithCancel(user.ctx)
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := s.takeSeat(c); err != nil {
		c.end()
		return nil, err
	}
	opts.User, opts.Account = user.user, user.credential.account
	opts.Settings["application_name"] = applicationName
	opts.Client = engine.Client{Address: clientAddress(r), Cancel: c.cancel, Terminate: c.end}
	opts.Notice = func(n engine.Notice) { c.answer.notice(n) }
	opts.CopyCodec = codec.Files{Zone: func() *time.Location { return c.session.Zone() }, MaxRowSize: maxFileRow}
	var err error
	if c.session, err = s.engine.Connect(r.Context(), opts); err != nil {
		c.end()
		s.giveUpSeat(c)
		return nil, err
	}
	c.idle = time.AfterFunc(idleLife, c.end)
	stopWatching := context.AfterFunc(s.draining, func() {
		c.busy.Lock()
		defer c.busy.Unlock()
		c.endIfDrained()
	})
	context.AfterFunc(c.ctx, func() {
		stopWatching()
		c.busy.Lock()
		defer c.busy.Unlock()
		c.idle.Stop()
		c.session.Close()
		s.giveUpSeat(c)
	})
	return c, nil
}

func (s *Server) takeSeat(c *connection) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining.Err() != nil:
		return sqlerr.New("57P01", "SERVER_SHUTTING_DOWN", "The server is shutting down.")
	case len(s.conns) >= s.cfg.MaxConnections:
		return sqlerr.New("53300", "TOO_MANY_CONNECTIONS", "The console already has its limit of %d connections.", s.cfg.MaxConnections)
	}
	s.conns[c.id] = c
	s.active.Add(1)
	return nil
}

func (s *Server) giveUpSeat(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
	s.active.Done()
}

// errConnectionEnded is never mended by connecting again unasked, or the rest of a transaction would commit alone.
var errConnectionEnded = sqlerr.New("08003", "CONNECTION_ENDED", "The editor's connection has ended, so nothing was run.").
	WithHint("Any open transaction was rolled back, so start it again from BEGIN. Settings and temporary views are gone too.")

func (s *Server) connectionOf(user *login, id string) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[id]; c != nil && c.owner == user {
		return c, nil
	}
	return nil, errConnectionEnded
}

func (c *connection) cancel() {
	if cancel := c.cancelRun.Load(); cancel != nil {
		(*cancel)()
	}
}

// endIfDrained needs busy.
func (c *connection) endIfDrained() {
	if c.draining.Err() != nil && c.ctx.Err() == nil && c.session.Status() == engine.Idle {
		c.end()
	}
}

// run sends the results of a text's statements. It returns an error only if it has sent nothing.
func (c *connection) run(w http.ResponseWriter, r *http.Request, text string, limit limits) error {
	if !c.busy.TryLock() {
		return sqlerr.New("55006", "CONNECTION_BUSY", "The connection is still running a statement.")
	}
	defer c.busy.Unlock()
	if c.ctx.Err() != nil {
		return errConnectionEnded
	}
	c.idle.Stop()
	defer c.idle.Reset(idleLife)
	defer c.endIfDrained()

	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()
	c.cancelRun.Store(&cancel)
	defer c.cancelRun.Store(nil)

	c.answer = startAnswer(ctx, w, text, limit)
	defer func() { c.answer = nil }()
	err := c.session.Script(ctx, text, func(result *engine.Result) error { return c.answer.result(result, c.session.Zone()) })
	c.answer.finish(err, c.state())
	return nil
}

// state is what the editor shows of its connection.
type state struct {
	Transaction string `json:"transaction"`
	Catalog     string `json:"catalog"`
	Schema      string `json:"schema"`
	Dialect     string `json:"dialect"`
}

var transactionStates = map[engine.Status]string{engine.Idle: "none", engine.InTransaction: "open", engine.Failed: "failed"}

func (c *connection) state() *state {
	catalog, schema := c.session.Place()
	return &state{Transaction: transactionStates[c.session.Status()], Catalog: catalog, Schema: schema, Dialect: c.session.Dialect().String()}
}
