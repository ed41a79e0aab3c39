package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// variableName takes the qualifier session or system.session off a name.
func (e *Env) variableName(ctx context.Context, name ast.ObjectName) (string, *resolve.Variable, error) {
	parts, err := e.parts(ctx, name)
	if err != nil {
		return "", nil, err
	}
	last := len(parts) - 1
	if qualifier := strings.ToLower(strings.Join(parts[:last], ".")); last > 0 && qualifier != "session" && qualifier != "system.session" {
		return "", nil, sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVED_VARIABLE",
			"%s cannot be a variable: those are all in system.session.", types.Quote(parts...)).At(name.Position())
	}
	return parts[last], e.Temp.Variables.Get(parts[last:]), nil
}

func (e *Env) noVariable(class, name string, at ast.Pos) error {
	return sqlerr.New(sqlerr.UndefinedFunction, class, "There is no variable %s.%s", types.Quote(name),
		sqlerr.Suggest(name, slices.Sorted(maps.Keys(e.Temp.Variables)))).At(at.Position())
}

// assign gives a variable a value, by a cast that is strict whatever the settings say.
func (e *Env) assign(ctx context.Context, name string, v resolve.Variable, value *vector.Vector) (err error) {
	strict := *e.Function
	strict.ANSI = true
	if v.Value, err = convert(ctx, &strict, value, v.Type); err == nil {
		e.Temp.Variables.Set(name, &v)
	}
	return err
}

func (e *Env) declare(s *ast.Declare) (*Command, error) {
	return local("DECLARE", func(ctx context.Context) (err error) {
		v, value := resolve.Variable{Type: s.Type, Default: s.Default}, vector.Nulls(types.Null, 1)
		if s.Default != nil {
			if value, err = e.evaluate(ctx, s.Default); err != nil {
				return err
			}
		}
		if v.Initial = value; len(e.Params)+len(e.namedParams) > 0 {
			v.Default = nil // the parameters will be gone
		}
		if v.Type == nil {
			v.Type = value.Type
		}
		for _, declared := range s.Names {
			name, existing, err := e.variableName(ctx, declared)
			if err != nil {
				return err
			}
			if existing != nil && !s.Replace {
				return sqlerr.New("42723", "VARIABLE_ALREADY_EXISTS", "The variable %s already exists.", types.Quote(name)).
					WithHint("Write DECLARE OR REPLACE to replace it.").At(declared.Position())
			}
			if err := e.assign(ctx, name, v, value); err != nil {
				return sqlerr.Locate(err, declared.Position())
			}
		}
		return nil
	})
}

func (e *Env) dropVariable(s *ast.DropVariable) (*Command, error) {
	return local("DROP VARIABLE", func(ctx context.Context) error {
		name, existing, err := e.variableName(ctx, s.Name)
		switch {
		case err != nil:
			return err
		case existing == nil && s.IfExists:
			return e.skip([]string{name}, "does not exist")
		case existing == nil:
			return e.noVariable("VARIABLE_NOT_FOUND", name, s.Name.Pos)
		}
		e.Temp.Variables.Set(name, nil)
		return nil
	})
}

// targets returns the plain names of the variables that a statement assigns.
func (e *Env) targets(ctx context.Context, written []ast.ObjectName) ([]string, error) {
	var names []string
	for _, target := range written {
		name, existing, err := e.variableName(ctx, target)
		switch name = strings.ToLower(name); {
		case err != nil:
			return nil, err
		case existing == nil:
			return nil, e.noVariable("UNRESOLVED_VARIABLE", name, target.Pos)
		case slices.Contains(names, name):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "DUPLICATE_ASSIGNMENTS", "The variable %s is assigned twice.", types.Quote(name)).At(target.Position())
		}
		names = append(names, name)
	}
	return names, nil
}

func (e *Env) setVariables(s *ast.SetVariables) (*Command, error) {
	if s.Query != nil {
		return e.assignRow("SET", s.Names, e.planOf(s.Query))
	}
	return local("SET", func(ctx context.Context) error {
		names, err := e.targets(ctx, s.Names)
		if err != nil {
			return err
		}
		// As in Spark, an expression sees the assignments to its left.
		for i, x := range s.Values {
			v := e.Temp.Variables[names[i]]
			value, err := e.assignedValue(ctx, v, x)
			if err == nil {
				err = e.assign(ctx, names[i], *v, value)
			}
			if err != nil {
				return sqlerr.Locate(err, s.Names[i].Position())
			}
		}
		return nil
	})
}

// assignedValue computes x, which may be the word DEFAULT.
func (e *Env) assignedValue(ctx context.Context, v *resolve.Variable, x ast.Expr) (*vector.Vector, error) {
	if name, ok := x.(*ast.Name); !ok || name.Quoted || len(name.Parts) != 1 || !strings.EqualFold(name.Parts[0], "default") {
		return e.evaluate(ctx, x)
	}
	if v.Default == nil {
		return v.Initial, nil
	}
	value, err := e.evaluate(ctx, v.Default)
	if err != nil {
		return nil, sqlerr.From(err).At(x.Position())
	}
	return value, nil
}

// assignRow is a command that gives variables the values in a query's one row.
func (e *Env) assignRow(tag string, targets []ast.ObjectName, planQuery func(context.Context) (*plan.Query, error)) (*Command, error) {
	return local(tag, func(ctx context.Context) error {
		names, err := e.targets(ctx, targets)
		if err != nil {
			return err
		}
		query, err := planQuery(ctx)
		if err != nil {
			return err
		}
		if len(query.Fields) != len(names) {
			return sqlerr.New("42802", "ASSIGNMENT_ARITY_MISMATCH", "%d variables are assigned, and the query has %d columns.", len(names), len(query.Fields)).At(targets[0].Position())
		}
		values, err := e.onlyRow(ctx, query)
		if err != nil {
			return err
		}
		for i, name := range names {
			if err := e.assign(ctx, name, *e.Temp.Variables[name], values[i]); err != nil {
				return sqlerr.Locate(err, targets[i].Position())
			}
		}
		return nil
	})
}
