package command

import (
	"context"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
)

// Command runs DESCRIBE or SHOW as a subquery, for the planner.
func (e *Env) Command(ctx context.Context, statement ast.Statement, within *planner.View) (table plan.Table, err error) {
	err = e.Inside(ctx, within, func(scope *resolve.Scope) (err error) {
		inner := *e
		inner.Scope = scope
		table, err = inner.subquery(ctx, statement)
		return err
	})
	return table, err
}

func (e *Env) subquery(ctx context.Context, statement ast.Statement) (plan.Table, error) {
	c, err := e.For(statement)
	if err != nil {
		return nil, err
	}
	if c.Fields == nil || c.Writes {
		return nil, sqlerr.Unsupported("%s as a subquery", firstWord(statement)).At(statement.Position())
	}
	if err := e.Authorize(ctx, statement); err != nil {
		return nil, err
	}
	out, err := c.Run(ctx)
	if err != nil {
		return nil, err
	}
	return exec.MemoryTable(firstWord(statement), c.Fields, out.Rows), nil
}
