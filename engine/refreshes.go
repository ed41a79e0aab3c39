package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sqlerr"
)

// Track records a flow, and a refresh that no statement waits for. It also counts and logs each refresh.
func (s *session) Track(ctx context.Context, work pipeline.Work) (context.Context, func(error)) {
	e := s.conn.engine
	parent, _ := ctx.Value(runKey{}).(*history.Run)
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
		ctx = context.WithValue(ctx, runKey{}, run)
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
