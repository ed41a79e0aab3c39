package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// generatorCall returns e if it is a call of a function that makes rows.
func generatorCall(e ast.Expr) (*ast.Call, bool) {
	call, ok := e.(*ast.Call)
	return call, ok && call.Over == nil && function.IsGenerator(builtinName(call.Name))
}

// generator binds a function that makes rows, as a node that has no input yet. names, if not nil,
// are for its columns.
func (s *scope) generator(e *ast.Call, names []string) (*plan.Generate, error) {
	name := builtinName(e.Name)
	if clause := aggregateClause(e); clause != "" {
		return nil, function.UnsupportedSyntax(name, clause).At(e.Position())
	}
	array, err := s.scalarCall(name, e)
	if err != nil {
		return nil, sqlerr.Locate(err, e.Position())
	}
	n := &plan.Generate{Array: array, Outer: strings.HasSuffix(name, "_outer")}
	fields := array.DataType().Elem().Fields
	if names == nil {
		names = types.FieldNames(fields)
	} else if len(names) != len(fields) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "UDTF_ALIAS_NUMBER_MISMATCH", "%s makes %d columns, but %d names were given.", name, len(fields), len(names)).At(e.Position())
	}
	for i, f := range fields {
		n.Columns = append(n.Columns, &plan.Column{Name: names[i], Type: f.Type})
	}
	return n, nil
}

// generatorTable binds a generator in FROM.
func (b *binder) generatorTable(call *ast.Call, outer *scope) (*relation, error) {
	n, err := b.newScope(nil, outer, "a table function").generator(call, nil)
	if err != nil {
		return nil, err
	}
	n.Input = oneRow()
	return relationOf(b.unnest(n), n.Columns...), nil
}

func (b *binder) lateralView(v *ast.LateralView, outer *scope) (*relation, error) {
	input, err := b.optionalFrom(v.Input, outer)
	if err != nil {
		return nil, err
	}
	if _, ok := generatorCall(v.Call); !ok {
		if name := builtinName(v.Call.Name); !function.Exists(name) {
			return nil, function.Check(&function.Call{Name: name})
		}
		return nil, sqlerr.New(sqlerr.WrongObjectType, "UNSUPPORTED_GENERATOR.NOT_GENERATOR", "LATERAL VIEW needs a function that makes rows, such as explode.")
	}
	n, err := b.newScope(input, outer, "LATERAL VIEW").generator(v.Call, v.Columns)
	if err != nil {
		return nil, err
	}
	n.Input, n.Outer = input.node, n.Outer || v.Outer
	return &relation{node: b.unnest(n), attrs: slices.Concat(input.attrs, attributesOf(n.Columns, v.Table))}, nil
}

// lateralGenerator returns a lateral join with a generator as that generator over the left side,
// or nil if the join is not that simple.
func lateralGenerator(j *ast.Join, left, right plan.Node) plan.Node {
	n, ok := right.(*plan.Generate)
	if !ok || !isOneRow(n.Input) || j.Natural || j.Using != nil {
		return nil
	}
	if literal, ok := j.On.(*ast.Literal); j.Kind == ast.LeftJoin && (j.On == nil || ok && literal.Kind == ast.Boolean && literal.Text == "true") {
		n.Outer = true
	} else if joinKinds[j.Kind] != plan.InnerJoin {
		return nil
	}
	n.Input = left
	return n
}
