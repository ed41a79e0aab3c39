package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

// having binds HAVING. There a name is a key if it is one, and otherwise an item of the select list
// before it is a column.
func (s *scope) having(e ast.Expr) (plan.Expr, error) {
	inner := s.at("HAVING", aliasAfterKeys)
	inner.windows, inner.itemsHideKeys = nil, s.hidesColumnOfKey()
	cond, err := inner.boolean(e, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "The condition of HAVING")
	if err == nil && s.windows.results.Touches(cond) {
		return nil, sqlerr.New(sqlerr.WindowingError, "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", "HAVING can't use the result of a window function. Use QUALIFY.").At(e.Position())
	}
	return cond, err
}

// hidesColumnOfKey reports whether an item is named like a column that a key is computed from, as in
// SELECT k + 1 AS k ... GROUP BY k + 1.
func (s *scope) hidesColumnOfKey() bool {
	used := plan.ColumnSet{}
	used.Add(s.aggregation.keys...)
	return slices.ContainsFunc(s.outputs, func(o output) bool {
		a, _, _ := s.input.find([]string{o.name})
		return a != nil && used[a.column] && !s.aggregation.groupsBy(a.column)
	})
}

// asKey binds e without the select list, and returns it if that makes it a key, or else nil.
func (s *scope) asKey(e ast.Expr) plan.Expr {
	plain := *s
	plain.itemsHideKeys, plain.outputs, plain.outputsByName = false, nil, nil
	if bound, err := plain.bind(e); err == nil && s.aggregation.groupsBy(bound) {
		return bound
	}
	return nil
}
