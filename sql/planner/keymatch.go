package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// equalReplacer replaces the parts of e that are written like one of exprs with the column in the same place.
func equalReplacer(exprs []plan.Expr, columns []*plan.Column) func(plan.Expr) plan.Expr {
	var index plan.Index
	for _, e := range exprs {
		index.Add(e)
	}
	return plan.Rewriter(func(part plan.Expr) plan.Expr {
		if isConst(part) {
			return part
		}
		if i := index.Find(func(i int) bool { return sameUpToOrder(part, exprs[i]) }, part); i >= 0 {
			return columns[i]
		}
		return nil
	})
}

var commutative = map[string]bool{"+": true, "*": true, "&": true, "|": true, "^": true, "=": true, "<=>": true, "greatest": true, "least": true}

// sameUpToOrder is plan.Equal, except that a + b is also b + a, as it is for Spark's GROUP BY.
func sameUpToOrder(a, b plan.Expr) bool {
	if plan.Equal(a, b) {
		return true
	}
	call, ok := a.(*plan.Call)
	if !ok || !commutative[call.Fn.Name] {
		return false
	}
	if _, alike := plan.CallOf(b, call.Fn.Name); !alike || !a.DataType().Equal(b.DataType()) {
		return false
	}
	rest := terms(b.(*plan.Call))
	for _, term := range terms(call) {
		i := slices.IndexFunc(rest, func(other plan.Expr) bool { return plan.Equal(term, other) })
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return len(rest) == 0
}

// terms returns the operands of a chain of one associative operator.
func terms(call *plan.Call) (all []plan.Expr) {
	for _, arg := range call.Args {
		inner, ok := arg.(*plan.Call)
		if ok && inner.Fn.Name == call.Fn.Name && inner.Fn.Result.IsNumeric() && inner.Fn.Result.Equal(call.Fn.Result) && len(all) < maxComparedConditions {
			all = append(all, terms(inner)...)
		} else {
			all = append(all, arg)
		}
	}
	return all
}

// strayColumn returns a column that e or a subquery in it uses, which is among before but not after.
func strayColumn(e plan.Expr, before, after plan.ColumnSet) (stray *plan.Column) {
	check := func(c *plan.Column) {
		if before[c] && !after[c] && (stray == nil || c.Name < stray.Name) {
			stray = c
		}
	}
	plan.Any(e, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Column:
			check(e)
		case *plan.Subquery:
			for c := range freeColumns(e.Root) {
				check(c)
			}
		}
		return false
	})
	return stray
}
