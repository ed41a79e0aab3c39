package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// ConnOptions describe a client.
type ConnOptions struct {
	User   string
	Client Client
	// Account is the id of the account that the client has logged in to. Without one it is an administrator.
	Account string
	// Database is the catalog to start in. Empty, "postgres" and the user's name stand for
	// DefaultDatabase; any other unknown name is an error with SQLSTATE 3D000.
	Database string
	// Settings are the start-up parameters other than user, database, options and replication, in
	// any case, together with those taken out of options. RESET returns to them.
	Settings map[string]string
	// Notice, if not nil, is called with what the client should know but is no error. It is only
	// called from within a method of the connection, on the caller's goroutine.
	Notice func(Notice)
	// CopySource, if not nil, gives the rows of COPY FROM STDIN.
	CopySource CopySource
	// CopyCodec, if not nil, lets COPY read and write files in PostgreSQL's formats.
	CopyCodec command.CopyCodec
	// Unrecorded keeps the statements out of the history, and so of the figures and log lines about statements.
	Unrecorded bool
}

// Notice is a message that is no error.
type Notice struct {
	// Severity is "NOTICE" or "WARNING".
	Severity string
	// State is a SQLSTATE, "00000" if there is no better one.
	State   string
	Message string
}

// Conn is one client's settings, temporary objects and transaction. One goroutine uses it at a time;
// to cancel a statement, cancel its context. Every error is a *sqlerr.Error, whose position is
// relative to the text that was passed in, and every error fails the transaction.
type Conn struct {
	engine   *Engine
	user     string
	settings *settings.Store
	rights   *access.Rights
	// written has the directories that the transaction was allowed to write.
	written  *access.Admissions
	activity *activity
	// sessionID names the connection in the history. Unlike its pid, it is never used again.
	sessionID  string
	unrecorded bool
	// reported is what ChangedSettings has told.
	reported map[string]string

	txn         *txn.Txn
	status      Status
	savepoints  []savepoint
	failedModes ast.TransactionModes
	// used says that the transaction has run something that looks at tables.
	used bool
	// temp returns to committedTemp on rollback.
	temp, committedTemp resolve.Temporaries
	streams             map[*Result]struct{}
	cursors             map[string]*cursor
	// clock orders results, cursors and savepoints.
	clock      uint64
	copySource CopySource
	copyCodec  command.CopyCodec

	configured configured

	// These count large plans and temporary objects against the memory limit. They are nil until needed.
	planning, temporaries *exec.Held
	temporaryBytes        int

	onNotice func(Notice)
	// noticed keeps a statement that is planned or run twice from saying a thing twice.
	noticed map[string]bool
}

// Connect starts a connection.
func (e *Engine) Connect(ctx context.Context, opts ConnOptions) (*Conn, error) {
	c := &Conn{
		engine: e, user: opts.User, reported: map[string]string{}, status: Idle, txn: e.transactions.Begin(),
		streams: map[*Result]struct{}{}, onNotice: opts.Notice, noticed: map[string]bool{},
		cursors: map[string]*cursor{}, copySource: opts.CopySource, copyCodec: opts.CopyCodec,
		sessionID: uuid.NewString(), unrecorded: opts.Unrecorded,
	}
	if c.rights = access.Administrator(opts.User); opts.Account != "" {
		c.rights = &access.Rights{ID: opts.Account}
		if err := c.refreshRights(ctx); err != nil {
			return nil, err
		}
		c.user = c.rights.Name
	}
	scope := &resolve.Scope{Services: e.services, Txn: c.txn, Rights: c.rights}
	database, err := scope.CatalogEntry(ctx, cmp.Or(opts.Database, DefaultDatabase))
	if sqlerr.HasClass(err, "CATALOG_NOT_FOUND") && (opts.Database == "postgres" || opts.Database == opts.User) {
		database, err = scope.CatalogEntry(ctx, DefaultDatabase)
	}
	if err != nil {
		return nil, sqlerr.From(err)
	}
	server := map[string]string{settings.Dialect: e.cfg.Dialect, settings.SessionAuthorization: c.user}
	if !c.rights.Admin {
		server["is_superuser"] = "off"
	}
	if c.settings, err = settings.New(database.Name.Last(), server, opts.Settings); err != nil {
		return nil, err
	}
	c.join(opts.Client, database.Name.Last(), database.OID)
	return c, nil
}

// Close rolls back what is not committed, and closes the results that are still open.
func (c *Conn) Close() {
	c.rollback()
	c.closeAllCursors()
	if c.endPlanning(); c.temporaries != nil {
		c.temporaries.Release()
	}
	c.engine.roster.remove(c.activity)
	c.txn.Sweep(context.Background())
}

// Setting is a parameter that PostgreSQL reports to its clients.
type Setting struct{ Name, Value string }

// ChangedSettings returns the reported parameters that have changed since the last call. The first
// call returns them all, server_version among them.
func (c *Conn) ChangedSettings() []Setting {
	var changed []Setting
	c.settings.Reported(func(name, value string) {
		if old, told := c.reported[name]; !told || old != value {
			c.reported[name] = value
			changed = append(changed, Setting{name, value})
		}
	})
	return changed
}

// Zone is the connection's time zone.
func (c *Conn) Zone() *time.Location {
	return c.settings.Zone()
}

// Place is the current catalog, and the first schema of the search path, which may be empty.
func (c *Conn) Place() (catalog, schema string) {
	if schemas := c.settings.Schemas(); len(schemas) > 0 {
		schema = schemas[0]
	}
	return c.settings.Catalog(), schema
}

// Dialect is the one in which the next statement is read.
func (c *Conn) Dialect() ast.Dialect { return ast.DialectNamed(c.settings.Get(settings.Dialect)) }

func (c *Conn) notice(message string) { c.send(Notice{"NOTICE", "00000", message}) }

func (c *Conn) warn(state sqlerr.State, message string) {
	c.send(Notice{"WARNING", string(state), message})
}

func (c *Conn) send(n Notice) {
	level := c.settings.Get(settings.MinMessages)
	if c.onNotice == nil || c.noticed[n.Message] || level == "error" || level == "warning" && n.Severity == "NOTICE" {
		return
	}
	c.noticed[n.Message] = true
	c.onNotice(n)
}

// guard, deferred before sqlerr.Recover, logs a panic and lets any error fail the transaction.
func (c *Conn) guard(err *error) {
	if *err == nil {
		return
	}
	e := cmp.Or(access.Denial(*err), sqlerr.From(*err))
	if e.Stack != "" {
		c.engine.cfg.Logger.Error("a statement panicked", "error", e.Message, "stack", e.Stack)
	}
	c.Fail()
	*err = e
}
