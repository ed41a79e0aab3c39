package planner

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	maxGroupingSets = 4096
	maxGroupingKeys = 64
)

// groupingSet is some of an aggregation's keys, by position.
type groupingSet []int

// groupingCall is a use of grouping or grouping_id. Its column is computed once the sets are known.
type groupingCall struct {
	column *plan.Column
	args   []plan.Expr
	pos    int
}

func (s *scope) groupingCall(name string, e *ast.Call) (plan.Expr, error) {
	inner := *s
	inner.inAggregate = true
	c, args, err := inner.arguments(name, e)
	if err == nil {
		err = function.Check(c)
	}
	if err != nil {
		return nil, err
	}
	if s.aggregation == nil || s.inAggregate {
		return nil, noGroupingSets()
	}
	column := &plan.Column{Name: name, Type: types.BigInt}
	if name == "grouping" {
		column.Type = types.TinyInt
	}
	for _, other := range s.aggregation.groupings {
		if other.column.Name == name && slices.EqualFunc(other.args, args, plan.Equal) {
			return other.column, nil
		}
	}
	s.aggregation.addResult(column)
	s.aggregation.groupings = append(s.aggregation.groupings, groupingCall{column, args, e.Position()})
	return column, nil
}

func noGroupingSets() *sqlerr.Error {
	return sqlerr.New(sqlerr.GroupingError, "UNSUPPORTED_GROUPING_EXPRESSION", "grouping and grouping_id need ROLLUP, CUBE or GROUPING SETS.")
}

// setsOf binds an item of GROUP BY, and returns the sets that it stands for.
func (s *scope) setsOf(item ast.Expr) (sets []groupingSet, err error) {
	g, ok := item.(*ast.Grouping)
	if !ok {
		key, err := s.groupKey(item)
		return []groupingSet{{key}}, err
	}
	if g.Kind != ast.GroupingSets {
		sets = []groupingSet{nil}
	}
	for _, part := range g.Items {
		inner, err := s.setsOf(part)
		switch {
		case err != nil:
			return nil, err
		case g.Kind == ast.GroupingSets:
			sets = append(sets, inner...)
		case g.Kind == ast.Rollup:
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], inner[0]))
		case g.Kind == ast.Cube:
			sets, err = crossSets(sets, append(inner, nil))
		default:
			sets, err = crossSets(sets, inner)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, g.Position())
		}
	}
	return sets, nil
}

func crossSets(a, b []groupingSet) (product []groupingSet, err error) {
	if len(a)*len(b) > maxGroupingSets {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "GROUPING_SIZE_LIMIT_EXCEEDED", "GROUP BY makes more than %d grouping sets.", maxGroupingSets)
	}
	for _, x := range a {
		for _, y := range b {
			product = append(product, slices.Concat(x, y))
		}
	}
	return product, nil
}

// expandSets makes node aggregate each input row once for each grouping set, with NULL for the keys
// outside it. It returns a plan that also has the columns of the grouping calls.
func (b *binder) expandSets(node *plan.Aggregate, a *aggregation) (plan.Node, error) {
	if len(a.keys) > maxGroupingKeys {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets can have at most %d keys.", maxGroupingKeys)
	}
	passed := node.Input.Output()
	below := project(node.Input).keep(passed...)
	values := make([]plan.Expr, len(a.keys))
	for i, key := range a.keys {
		values[i] = below.add(key, "key")
	}
	setID := &plan.Column{Name: "grouping_set", Type: types.Int}
	node.KeyColumns = append(twins(node.KeyColumns), setID)
	expand := &plan.Expand{Input: b.unnest(below.node), Columns: slices.Concat(passed, node.KeyColumns)}
	for id, set := range a.sets {
		row := plan.Exprs(passed)
		for i, value := range values {
			if !slices.Contains(set, i) {
				value = nullConst(value.DataType())
			}
			row = append(row, value)
		}
		expand.Rows = append(expand.Rows, append(row, &plan.Const{Value: vector.Of(types.Int, int32(id))}))
	}
	node.Input, node.Keys = expand, plan.Exprs(node.KeyColumns)

	above := project(b.unnest(node)).keep(node.Output()...)
	for i, call := range a.groupings {
		bySet, err := a.groupingValues(call)
		if err != nil {
			return nil, err
		}
		// Calls of one name count as the same, so each gets its own.
		lookup := function.Lookup(fmt.Sprint(call.column.Name, "#", i+1), bySet)
		above.define(call.column, &plan.Call{Fn: lookup, Args: []plan.Expr{setID}})
	}
	return above.node, nil
}

// groupingValues returns a call's value in each set: a bit for each argument that is not in the set.
func (a *aggregation) groupingValues(call groupingCall) (*vector.Vector, error) {
	args := call.args
	if len(args) == 0 {
		args = a.keys
	}
	if call.column.Name == "grouping_id" && !slices.EqualFunc(args, a.keys, plan.Equal) {
		return nil, sqlerr.New(sqlerr.GroupingError, "GROUPING_ID_COLUMN_MISMATCH", "The arguments of grouping_id must be all the grouping keys, in their order.").At(call.pos)
	}
	values := vector.NewBuilder(nil, call.column.Type, len(a.sets))
	for _, set := range a.sets {
		var bits int64
		for _, arg := range args {
			key := slices.IndexFunc(a.keys, func(key plan.Expr) bool { return plan.Equal(key, arg) })
			if key < 0 {
				return nil, sqlerr.New(sqlerr.GroupingError, "GROUPING_COLUMN_MISMATCH",
					"The argument %s of %s is not one of the grouping keys.", plan.Text(arg), call.column.Name).At(call.pos)
			}
			bits = bits<<1 | int64(vector.Bit(!slices.Contains(set, key)))
		}
		values.AppendInt(bits)
	}
	return values.Vector(), nil
}
