package exec

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// columnList gathers expressions to be computed side by side, each once.
type columnList []plan.Expr

// add returns the position of e.
func (l *columnList) add(e plan.Expr) int {
	if i := slices.Index(*l, e); i >= 0 {
		return i
	}
	*l = append(*l, e)
	return len(*l) - 1
}

func (l *columnList) addAll(exprs []plan.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = l.add(e)
	}
	return positions
}

// pick returns the items at the given positions.
func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = items[at]
	}
	return picked
}

// positionsIn returns where each of columns lies in layout, or -1.
func positionsIn(layout, columns []*plan.Column) []int {
	index := make(map[*plan.Column]int, len(layout))
	for i, c := range layout {
		index[c] = i + 1
	}
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = index[c] - 1
	}
	return positions
}
