package engine

import (
	"cmp"
	"maps"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/engine/system"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sqlerr"
)

// Client is how other connections see and reach a client. Its zero value will do for one that
// cannot be stopped.
type Client struct {
	// ID comes from NewClientID. If it is 0, Connect takes one.
	ID      uint32
	Address netip.AddrPort
	// Cancel stops the running statement, and Terminate ends the connection. They are called on any
	// goroutine, and must not wait.
	Cancel, Terminate func()
}

// roster has the open connections, by id.
type roster struct {
	mu      sync.Mutex
	lastID  uint32
	clients map[uint32]*activity
}

// activity is what other connections may know of one.
type activity struct {
	Client
	user, account, database string
	databaseOID             uint32
	connected               time.Time

	mu                            sync.Mutex
	application, state, statement string
	dialect                       ast.Dialect
	began, started, changed       time.Time
}

// NewClientID returns an id that no open connection has. Clients read it as a positive 32-bit integer.
func (e *Engine) NewClientID() uint32 {
	r := &e.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		if r.lastID = r.lastID%math.MaxInt32 + 1; r.clients[r.lastID] == nil {
			return r.lastID
		}
	}
}

func (r *roster) add(a *activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients == nil {
		r.clients = map[uint32]*activity{}
	}
	r.clients[a.ID] = a
}

func (r *roster) remove(a *activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, a.ID)
}

func (r *roster) find(id int64) *activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id < 0 || id > math.MaxInt32 {
		return nil
	}
	return r.clients[uint32(id)]
}

func (r *roster) all() []*activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.clients), func(a, b *activity) int { return cmp.Compare(a.ID, b.ID) })
}

// join lists a new connection.
func (c *Conn) join(client Client, database string, databaseOID uint32) {
	if client.ID == 0 {
		client.ID = c.engine.NewClientID()
	}
	c.activity = &activity{Client: client, user: c.user, account: c.rights.ID, database: database, databaseOID: databaseOID, connected: time.Now()}
	c.showIdle()
	c.engine.roster.add(c.activity)
}

func (c *Conn) showRunning(s *Statement, now time.Time) {
	a := c.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state, a.statement, a.dialect, a.started, a.changed = "active", s.tree.Source().Text, s.dialect, now, now
	if a.began.IsZero() {
		a.began = now
	}
}

func (c *Conn) showIdle() {
	a := c.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.application, a.changed = c.settings.Get(settings.ApplicationName), time.Now()
	switch c.status {
	case Idle:
		a.state, a.began = "idle", time.Time{}
	case InTransaction:
		a.state = "idle in transaction"
	case Failed:
		a.state = "idle in transaction (aborted)"
	}
}

func (a *activity) openTo(rights *access.Rights) bool { return rights.Admin || rights.ID == a.account }

// activityRows are those of pg_stat_activity.
func (c *Conn) activityRows() (rows []system.Row) {
	for _, a := range c.engine.roster.all() {
		rows = append(rows, a.row(a.openTo(c.rights)))
	}
	return rows
}

func (a *activity) row(open bool) system.Row {
	a.mu.Lock()
	defer a.mu.Unlock()
	row := system.Row{
		"datid": a.databaseOID, "datname": a.database, "pid": a.ID, "usesysid": system.RoleOID(a.user), "usename": a.user,
		"application_name": a.application, "query": "<insufficient privilege>",
	}
	if !open {
		return row
	}
	row["state"], row["query"], row["backend_type"] = a.state, history.Showable(a.statement, a.dialect, maxShownBytes), "client backend"
	for column, at := range map[string]time.Time{"backend_start": a.connected, "xact_start": a.began, "query_start": a.started, "state_change": a.changed} {
		if !at.IsZero() {
			row[column] = at
		}
	}
	if a.Address.IsValid() {
		row["client_addr"], row["client_port"] = a.Address.Addr().String(), int(a.Address.Port())
	}
	return row
}

// maxShownBytes bounds the query of pg_stat_activity.
const maxShownBytes = 1024

// connections is function.Connections for one statement.
type connections struct {
	roster *roster
	own    uint32
	rights *access.Rights
}

func (c *Conn) connections() function.Connections {
	return connections{&c.engine.roster, c.activity.ID, c.rights}
}

func (c connections) Own() int32 { return int32(c.own) }

func (c connections) Stop(id int64, terminate bool) (bool, error) {
	a := c.roster.find(id)
	if a == nil {
		return false, nil
	}
	if !a.openTo(c.rights) {
		return false, sqlerr.From(c.rights.RequireAdmin("stop another user's connection or statement"))
	}
	stop := a.Cancel
	if terminate {
		stop = a.Terminate
	}
	if stop != nil {
		stop()
	}
	return stop != nil, nil
}
