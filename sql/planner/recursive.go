package planner

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// defaultRecursionLevels is Spark's default for spark.sql.cteRecursionLevelLimit.
const defaultRecursionLevels = 100

func invalidRecursion(class, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidRecursion, class, format, args...)
}

// recursiveCTE binds a query of WITH RECURSIVE, which need not refer to itself.
func (b *binder) recursiveCTE(c *ast.CTE, outer *scope) (*relation, error) {
	q := c.Query
	for inner, ok := q.Body.(*ast.Query); ok && q.With == nil && isBare(q); inner, ok = q.Body.(*ast.Query) {
		q = inner
	}
	misplaced := *b
	misplaced.ctes = &cte{name: c.Name, previous: b.ctes, use: func() (*relation, error) {
		return nil, invalidRecursion("INVALID_RECURSIVE_CTE", "The recursive query %s must be `first rows UNION ALL next rows`, and use itself only in the second part.", types.Quote(c.Name))
	}}
	union, ok := q.Body.(*ast.SetOp)
	if !ok || union.Kind != ast.Union || !isBare(q) {
		return misplaced.query(q, outer)
	}
	withAnchor := &misplaced
	if q.With != nil {
		var err error
		if withAnchor, err = misplaced.with(q.With, outer); err != nil {
			return nil, err
		}
	}
	anchor, err := withAnchor.body(union.L, outer)
	if err == nil {
		anchor, err = anchor.qualified(c.Name).renamed(c.Columns, c)
	}
	if err != nil {
		return nil, err
	}

	recursion := &plan.Recursion{Name: c.Name, MaxLevels: cmp.Or(b.options.RecursionLevels, defaultRecursionLevels), Distinct: !union.All}
	if c.MaxRecursion != nil {
		recursion.MaxLevels = *c.MaxRecursion
	}
	uses, withStep := 0, *withAnchor
	withStep.ctes = &cte{name: c.Name, previous: withAnchor.ctes, use: func() (*relation, error) {
		uses++
		previous := &plan.Previous{Recursion: recursion, Columns: twins(anchor.columns())}
		return anchor.over(previous, previous.Columns), nil
	}}
	step, err := withStep.body(union.R, outer)
	switch {
	case err != nil:
		return nil, err
	case uses == 0:
		return b.query(q, outer)
	case recursion.Distinct && b.env.Spark:
		return nil, invalidRecursion("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive query needs UNION ALL.").At(union.Position())
	}
	r, err := b.recursion(recursion, anchor, step)
	return r, sqlerr.Locate(err, union.Position())
}

// isBare reports whether a query neither orders nor cuts the rows of its body.
func isBare(q *ast.Query) bool {
	return q.OrderBy == nil && q.SortBy == nil && q.DistributeBy == nil && q.Limit == nil && q.Offset == nil
}

func (b *binder) recursion(recursion *plan.Recursion, anchor, step *relation) (*relation, error) {
	p, from := project(step.node), step.columns()
	n := &plan.Recursive{Recursion: recursion, Anchor: anchor.node, Step: p.node, FromAnchor: anchor.columns(), Columns: twins(anchor.columns())}
	if len(from) != len(n.Columns) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "NUM_COLUMNS_MISMATCH", "The first input of UNION has %d columns, but the second has %d.", len(n.Columns), len(from))
	}
	for i, column := range n.Columns {
		column.Declared = nil
		if common, ok := function.CommonType(b.env, column.Type, from[i].Type); !ok || !common.Equal(column.Type) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "The column %s starts as %s and goes on as %s. Cast one to the other.",
				types.Quote(column.Name), column.Type.SQL(), from[i].Type.SQL())
		}
		n.FromStep = append(n.FromStep, p.add(must(b.cast(from[i], column.Type, function.CastImplicit)), column.Name))
	}
	if aggregatesPrevious(n.Step, recursion, false) {
		return nil, invalidRecursion("INVALID_RECURSIVE_REFERENCE.PLACE", "The recursive query %s can't aggregate its own rows.", types.Quote(recursion.Name))
	}
	return anchor.over(n, n.Columns), nil
}

func aggregatesPrevious(n plan.Node, recursion *plan.Recursion, underAggregate bool) bool {
	switch n := n.(type) {
	case *plan.Previous:
		return underAggregate && n.Recursion == recursion
	case *plan.Aggregate:
		underAggregate = underAggregate || len(n.Calls) > 0
	}
	return slices.ContainsFunc(plan.Inputs(n), func(input *plan.Node) bool { return aggregatesPrevious(*input, recursion, underAggregate) })
}
