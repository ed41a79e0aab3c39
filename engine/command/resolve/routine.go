package resolve

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/vector"
)

// Variable is part of planner.Catalog.
func (s *Scope) Variable(name string, within *planner.View) *vector.Vector {
	_, temp := s.within(within)
	v := temp.Variables.Get([]string{name})
	if v == nil {
		return nil
	}
	s.UsedVariable = name
	return v.Value
}

// SQLFunction returns the function that CREATE FUNCTION gave that name, or nil. It needs EXECUTE.
func (s *Scope) SQLFunction(ctx context.Context, parts []string, within *planner.View) (*Object, error) {
	place, temp := s.within(within)
	if f := temp.Functions.Get(parts); f != nil {
		return &Object{Name: f.Name, Entry: f.Entry, Temp: f}, nil
	}
	if len(parts) > 3 {
		return nil, nil
	}
	rights, err := s.rightsWithin(ctx, within)
	if err != nil {
		return nil, err
	}
	schemas, err := s.schemasFor(ctx, parts, place, rights)
	for _, schema := range schemas {
		e, err := s.Txn.Names().Function(ctx, schema.Child(parts[len(parts)-1]))
		if err != nil {
			return nil, err
		}
		if e == nil {
			continue
		}
		if err := rights.Require(ctx, s.Txn.Names(), e, access.Execute); err != nil {
			return nil, err
		}
		return &Object{Name: e.Name, Entry: e}, nil
	}
	return nil, err
}

// Routine is part of planner.Catalog.
func (s *Scope) Routine(ctx context.Context, name []string, within *planner.View) (*planner.Routine, error) {
	o, err := s.SQLFunction(ctx, name, within)
	if o == nil {
		return nil, err
	}
	routine, err := RoutineOf(o.Entry)
	if err == nil {
		s.expand(routine.Body, o)
	}
	return routine, err
}

// RoutineOf turns a function's entry into what the planner takes.
func RoutineOf(e *catalog.Entry) (*planner.Routine, error) {
	body, err := bodyOf(e)
	if err != nil {
		return nil, err
	}
	routine := &planner.Routine{Body: body, IsTable: e.Function.IsTable}
	for _, p := range e.Function.Params {
		t, err := parser.ParseType(p.Type, ast.DialectSpark)
		if err != nil {
			return nil, err
		}
		routine.Params = append(routine.Params, planner.RoutineParam{Name: p.Name, Type: t, Default: p.Default})
	}
	return routine, nil
}
