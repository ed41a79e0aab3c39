package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Statement is a prepared statement. It holds no resources, and is planned afresh for each run.
type Statement struct {
	// ParamTypes has the declared or inferred type of each parameter, never nil.
	ParamTypes []*types.Type
	// Fields are the result's columns, or nil if the statement returns no rows.
	Fields []types.Field
	// Empty is true if the text held no statement. Executing it gives a result with an empty tag.
	Empty bool

	tree ast.Statement
	// dialect is the one that it was parsed in.
	dialect ast.Dialect
	// received is when parsing began, for a statement that is run at once.
	received time.Time
}

// Prepare parses and describes text, which holds at most one statement. paramTypes may be short,
// and a nil entry is inferred.
func (c *Conn) Prepare(ctx context.Context, text string, paramTypes []*types.Type) (_ *Statement, err error) {
	s := &Statement{ParamTypes: slices.Clone(paramTypes), dialect: c.Dialect()}
	defer c.recordFailure(&s.tree, &text, time.Now(), &err)
	defer c.guard(&err)
	defer sqlerr.Recover(&err)
	defer c.endPlanning()
	ctx, limit := startTimeLimit(ctx, c.settings.Timeout(), time.Now())
	defer limit.end(&err)
	if ctx, err = c.asUser(ctx); err != nil {
		return nil, err
	}
	trees, err := c.parse(ctx, text)
	if err != nil {
		return nil, err
	}
	if len(trees) > 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "MULTIPLE_STATEMENTS", "A prepared statement can hold only one statement.").At(trees[1].Position())
	}
	if s.Empty = len(trees) == 0; !s.Empty {
		s.tree = trees[0]
		if err := c.describe(ctx, s); err != nil {
			return nil, err
		}
	}
	for i, t := range s.ParamTypes {
		if t == nil || t.Kind == types.KindNull {
			s.ParamTypes[i] = types.String
		}
	}
	return s, nil
}

// describe fills in the statement's columns, and those of its parameters' types that can be inferred.
func (c *Conn) describe(ctx context.Context, s *Statement) error {
	for len(s.ParamTypes) < s.tree.Source().Params {
		s.ParamTypes = append(s.ParamTypes, nil)
	}
	// Notices are for the run.
	defer func(onNotice func(Notice)) { c.onNotice = onNotice }(c.onNotice)
	c.onNotice = nil
	cmd, err := c.commandFor(ctx, s, make([]*vector.Vector, len(s.ParamTypes)))
	if err != nil {
		return err
	}
	if s.Fields = cmd.Fields; cmd.Describe != nil {
		if s.Fields, err = cmd.Describe(ctx); err != nil {
			return err
		}
	}
	if cmd.Plan == nil || cmd.Run != nil && !slices.Contains(s.ParamTypes, nil) {
		return nil
	}
	query, err := cmd.Plan(ctx)
	if err != nil {
		return err
	}
	if cmd.Run == nil && s.copyOut() == nil {
		s.Fields = resultFields(query)
	}
	for i, t := range query.ParamTypes {
		if i < len(s.ParamTypes) && s.ParamTypes[i] == nil {
			s.ParamTypes[i] = t
		}
	}
	return nil
}

// resultFields is never nil, since that would say that there are no rows.
func resultFields(query *plan.Query) []types.Field { return append([]types.Field{}, query.Fields...) }

// typesFor returns the parameters' types, which those of the values go before.
func (s *Statement) typesFor(params []*vector.Vector) []*types.Type {
	paramTypes := slices.Clone(s.ParamTypes)
	for i, param := range params {
		if param != nil && param.Type.Kind != types.KindNull {
			paramTypes[i] = param.Type
		}
	}
	return paramTypes
}

func (c *Conn) commandFor(ctx context.Context, s *Statement, params []*vector.Vector) (*command.Command, error) {
	env := sync.OnceValue(func() *command.Env {
		env := c.newEnv(ctx, params, s.typesFor(params))
		env.PlanMemory, env.Statement = planMemory{ctx, c}, s.tree
		return env
	})
	if c.status != Failed {
		// These talk to the client in their own ways, so they cannot stand inside another statement.
		switch tree := s.tree.(type) {
		case *ast.Copy:
			if err := env().Authorize(ctx, tree); err != nil {
				return nil, err
			}
			return c.copyCommand(tree, env())
		case *ast.Fetch:
			return c.fetchCommand(tree)
		case *ast.DeclareCursor:
			return c.declareCursor(tree, env())
		}
	}
	return c.commandIn(ctx, s.tree, env)
}

// commandIn calls env only for a statement that looks beyond the connection.
func (c *Conn) commandIn(ctx context.Context, tree ast.Statement, env func() *command.Env) (*command.Command, error) {
	if cmd := c.transactionCommand(tree); cmd != nil {
		return cmd, nil
	}
	if c.status == Failed {
		return nil, failedTransaction()
	}
	if cmd, err := c.settingCommand(tree); cmd != nil || err != nil {
		return cmd, err
	}
	if err := env().Authorize(ctx, tree); err != nil {
		return nil, err
	}
	if s, ok := tree.(*ast.ExecuteImmediate); ok {
		return env().Immediate(ctx, s, func(inner ast.Statement) (*command.Command, error) { return c.commandIn(ctx, inner, env) })
	}
	return env().For(tree)
}
