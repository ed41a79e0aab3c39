package engine

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// session is the connection on which a refresh runs. Its owner need not be able to log in.
type session struct {
	conn  *Conn
	owner pipeline.Owner
}

func (e *Engine) openSession(owner pipeline.Owner, notice func(string)) (_ pipeline.Session, err error) {
	c := &Conn{
		engine: e, user: owner.Name, rights: access.Administrator(owner.Name), status: Idle, txn: e.transactions.Begin(),
		onNotice: func(n Notice) { notice(n.Message) }, noticed: map[string]bool{}, activity: &activity{},
	}
	c.settings, err = settings.New(DefaultDatabase, map[string]string{settings.Dialect: e.cfg.Dialect, settings.SessionAuthorization: owner.Name}, nil)
	return &session{c, owner}, err
}

func (s *session) Begin(ctx context.Context, text pipeline.Text, names pipeline.Names) (context.Context, *pipeline.Statement, error) {
	c := s.conn
	if s.owner.ID != "" {
		accounts, err := c.engine.services.Catalog.Begin().Accounts(ctx)
		if err != nil {
			return nil, nil, err
		}
		c.rights = access.Of(accounts, s.owner.ID)
	}
	if err := s.configure(text); err != nil {
		return nil, nil, err
	}
	// The guard of whoever asked for the refresh gives way to the owner's.
	ctx = c.guardFiles(object.WithGuard(ctx, nil))
	return ctx, c.newEnvAt(ctx, resolve.Place{Catalog: text.Catalog, SearchPath: text.SearchPath}, nil, nil).ForRefresh(names), nil
}

func (s *session) configure(text pipeline.Text) error {
	values := map[string]string{settings.Dialect: text.Dialect, settings.TimeZone: text.TimeZone, settings.ANSI: strconv.FormatBool(text.ANSI == nil || *text.ANSI)}
	s.conn.settings.ResetAll()
	for _, set := range []map[string]string{values, text.Settings} {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if err := s.conn.settings.Set(name, set[name], false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) Commit(ctx context.Context) error { return s.conn.commit(object.WithGuard(ctx, nil)) }

// Rollback keeps the temporary views, which are a pipeline's.
func (s *session) Rollback() {
	s.conn.committedTemp = s.conn.temp
	clear(s.conn.noticed)
	s.conn.rollback()
}

func (s *session) Close() { s.conn.Close() }

// Track records a flow, and a refresh that no statement waits for. It also counts and logs each refresh.
func (s *session) Track(ctx context.Context, work pipeline.Work) (context.Context, func(error)) {
	e := s.conn.engine
	parent := history.RunOf(ctx)
	who := parent.Who()
	who.User, who.Account = s.owner.Name, s.owner.ID
	described := history.Statement{
		Who: who, Text: work.SQL, Dialect: ast.DialectNamed(work.Dialect), Type: history.Flow, Start: time.Now(),
		Parent: parent, Update: work.Update, Dataset: work.Name.Dotted(),
	}
	if work.IsFlow {
		ctx, run := e.history.Begin(ctx, described)
		return ctx, run.End
	}
	run := parent
	if parent == nil {
		described.Type = history.Refresh
		ctx, run = e.history.Begin(ctx, described)
	}
	// Plans that run with the owner's rights are not for the eyes of whoever asked.
	return exec.WithProfile(ctx, nil), func(err error) {
		if parent == nil {
			run.End(err)
		}
		if !work.ValidatesOnly {
			e.refreshEnded(described, run.ID(), err)
		}
	}
}

func (e *Engine) refreshEnded(refresh history.Statement, statementID string, err error) {
	status := history.StatusOf(err)
	if e.counters.refreshes.add(status); !e.cfg.LogsWork {
		return
	}
	level, message := slog.LevelInfo, "a refresh finished"
	attrs := []slog.Attr{
		slog.String("statement_id", statementID), slog.String("user", refresh.User), slog.String("name", refresh.Dataset),
		slog.String("update_id", refresh.Update), history.Milliseconds(time.Since(refresh.Start)),
	}
	if err != nil {
		level, message, attrs = slog.LevelWarn, "a refresh failed", append(attrs, slog.String("class", sqlerr.From(err).Class))
	}
	if status == history.Canceled {
		level, message = slog.LevelInfo, "a refresh was canceled"
	}
	e.cfg.Logger.LogAttrs(context.Background(), level, message, attrs...)
}
