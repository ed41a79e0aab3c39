package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

// orderSteps completes the steps of a selection, which has only Spark's generators so far. Those come
// before window functions, as in Spark, and PostgreSQL's set-returning functions after them.
func (s *scope) orderSteps(bound *selection) (err error) {
	sets, err := s.setsAfterGrouping(bound)
	if err != nil {
		return err
	}
	if bound.having != nil {
		late, early := split(conjuncts(bound.having), columnsMadeBy(slices.Concat(bound.steps, sets)).Touches)
		if late != nil {
			bound.having, bound.steps = and(early...), append(bound.steps, &plan.Filter{Conds: late})
		}
	}
	for _, window := range s.windows.nodes {
		bound.steps = append(bound.steps, window)
	}
	bound.steps, err = inOrderOfUse(append(bound.steps, sets...))
	return err
}

// setsAfterGrouping puts on the input the set-returning functions that GROUP BY uses, and returns the others.
func (s *scope) setsAfterGrouping(bound *selection) ([]plan.Node, error) {
	steps, grouped := s.sets.steps(), 0
	for i := range steps {
		if slices.ContainsFunc(s.aggregation.keys, columnsMadeBy(steps[i:i+1]).Touches) {
			grouped = i + 1
		}
	}
	for _, step := range steps[:grouped] {
		n := step.(*plan.Generate)
		if s.aggregation.results.Touches(n.Array) || s.windows.results.Touches(n.Array) || columnsMadeBy(bound.steps).Touches(n.Array) {
			return nil, sqlerr.New(sqlerr.GroupingError, "GROUP_BY_AGGREGATE", "GROUP BY can't use rows that are made of the result of an aggregate, a window function or a generator.")
		}
		n.Input = s.input.node
		s.input.node = s.unnest(n)
	}
	return steps[grouped:], nil
}

func columnsMadeBy(steps []plan.Node) plan.ColumnSet {
	made := plan.ColumnSet{}
	for _, step := range steps {
		for _, c := range plan.PartsOf(step).Columns {
			made[*c] = true
		}
	}
	return made
}

// inOrderOfUse moves each step after those whose columns it uses, as an alias lets it.
func inOrderOfUse(steps []plan.Node) (ordered []plan.Node, err error) {
	pending := columnsMadeBy(steps)
	for len(steps) > 0 {
		next := slices.IndexFunc(steps, func(step plan.Node) bool { return !slices.ContainsFunc(plan.PartsOf(step).Values(), pending.Touches) })
		if next < 0 {
			return nil, sqlerr.Unsupported("A function that makes rows between two uses of one window").WithHint("Use a subquery.")
		}
		for _, c := range plan.PartsOf(steps[next]).Columns {
			delete(pending, *c)
		}
		ordered, steps = append(ordered, steps[next]), slices.Delete(steps, next, next+1)
	}
	return ordered, nil
}
