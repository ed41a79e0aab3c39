package engine

import (
	"context"
	"strings"
	"time"

	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/sql/ast"
)

// describeForHistory takes a nil tree for text that could not be parsed.
func (c *Conn) describeForHistory(tree ast.Statement, text string, start time.Time) history.Statement {
	if tree != nil {
		text = tree.Source().Text
	}
	dialect := c.Dialect()
	return history.Statement{
		Who:  history.Who{Session: c.sessionID, PID: c.activity.ID, User: c.user, Account: c.rights.ID, Application: c.settings.Get(settings.ApplicationName)},
		Text: text, Dialect: dialect, Type: history.TypeOf(tree, text, dialect), Unparsed: tree == nil, Start: start,
	}
}

// record puts a statement in the history, unless the connection is to stay out of it. The run is then nil.
func (c *Conn) record(ctx context.Context, s *Statement, start time.Time) (context.Context, *history.Run) {
	if c.unrecorded {
		return ctx, nil
	}
	described := c.describeForHistory(s.tree, "", start)
	described.HasParams, described.Dialect = len(s.ParamTypes) > 0, s.dialect
	return c.engine.history.Begin(ctx, described)
}

// recordFailure is deferred, before guard, around what only counts as a statement if it fails: parsing,
// preparing, and the commit of an implicit transaction. *tree is nil if there is none.
func (c *Conn) recordFailure(tree *ast.Statement, text *string, start time.Time, err *error) {
	if *err != nil && !c.unrecorded {
		_, run := c.engine.history.Begin(context.Background(), c.describeForHistory(*tree, strings.TrimSpace(*text), start))
		run.End(*err)
	}
}
