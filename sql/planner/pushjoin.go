package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// pushIntoJoin distributes conditions from above a join, and its own, and returns those that must stay above.
func (b *binder) pushIntoJoin(n *plan.Join, conds []plan.Expr) (above []plan.Expr) {
	left, right := strengthenJoin(n, conds)
	var intoLeft, intoRight []plan.Expr
	stable := func(side plan.ColumnSet) func(plan.Expr) bool {
		return func(e plan.Expr) bool { return side.Covers(e) && !plan.IsVolatile(e) }
	}
	switch n.Kind {
	case plan.InnerJoin:
		n.Conds = append(n.Conds, conds...)
	case plan.FullJoin:
		above = conds
	default:
		// Each left row's fate is its own, so it can be dropped before the join. A right row can't
		// be: its partner would be kept as unmatched.
		intoLeft, above = split(conds, stable(left))
		intoLeft = append(intoLeft, impliedFor(left, above)...)
	}
	n.Conds = simplify(n.Conds)
	if n.Kind != plan.FullJoin {
		// A right row that fails the join's own condition matches nothing. Such a left row can go
		// too, but only if unmatched left rows are dropped.
		dropsLeft := n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin
		if dropsLeft {
			own, rest := split(n.Conds, stable(left))
			n.Conds, intoLeft = rest, slices.Concat(intoLeft, own, impliedFor(left, rest))
		}
		intoRight, n.Conds = split(n.Conds, stable(right))
		intoRight = append(intoRight, impliedFor(right, n.Conds)...)
		acrossToLeft := b.acrossEqualities(intoRight, n.Conds, right, left)
		intoRight = append(intoRight, b.acrossEqualities(intoLeft, n.Conds, left, right)...)
		if dropsLeft {
			intoLeft = append(intoLeft, acrossToLeft...)
		}
	}
	n.Left, n.Right = b.pushFilters(n.Left, intoLeft), b.pushFilters(n.Right, intoRight)
	return above
}

// strengthenJoin makes an outer join inner on each side whose padding NULLs the conditions above it
// reject, since the padded rows would be dropped anyway. It returns the columns of the two sides as they then are.
func strengthenJoin(n *plan.Join, conds []plan.Expr) (left, right plan.ColumnSet) {
	left, right = plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	rejects := func(side plan.ColumnSet) bool {
		return slices.ContainsFunc(conds, func(cond plan.Expr) bool { return rejectsNulls(cond, side) })
	}
	if n.Kind == plan.FullJoin && rejects(left) {
		n.Kind = plan.LeftJoin
	} else if n.Kind == plan.FullJoin && rejects(right) {
		n.Kind, n.Left, n.Right, left, right = plan.LeftJoin, n.Right, n.Left, right, left
	}
	if n.Kind == plan.LeftJoin && rejects(right) {
		n.Kind = plan.InnerJoin
	}
	return left, right
}

// rejectsNulls reports whether cond can't be true when all of columns are NULL.
func rejectsNulls(cond plan.Expr, columns plan.ColumnSet) bool {
	if l, ok := cond.(*plan.Logic); ok {
		// AND needs one operand that rejects them, and OR none that doesn't.
		return slices.ContainsFunc(l.Args, func(arg plan.Expr) bool { return rejectsNulls(arg, columns) != l.Or }) != l.Or
	}
	for _, name := range []string{"isnotnull", "in"} {
		if args, ok := plan.CallOf(cond, name); ok {
			cond = args[0]
		}
	}
	return isNullWith(cond, columns, 0)
}

const maxNullDepth = 12

func isNullWith(e plan.Expr, columns plan.ColumnSet, depth int) bool {
	switch e := e.(type) {
	case *plan.Column:
		return columns[e]
	case *plan.Field:
		return isNullWith(e.Struct, columns, depth)
	case *plan.Call:
		return e.Fn.Strict && depth < maxNullDepth && slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return isNullWith(arg, columns, depth+1) })
	}
	return false
}

// acrossEqualities copies tests of one side's column against constants to the other side's column
// that the join equates with it. A row that fails the copy could only match rows that fail the test.
func (b *binder) acrossEqualities(tests, conds []plan.Expr, from, to plan.ColumnSet) (copies []plan.Expr) {
	for _, cond := range conds {
		key, ok := equality(cond, from, to)
		column, isColumn := key.Left.(*plan.Column)
		if !ok || !isColumn || plan.CanFail(key.Right) {
			continue
		}
		for _, test := range tests {
			x, _, _, _ := plan.Comparison(test)
			if args, ok := plan.CallOf(test, "in"); ok && !slices.ContainsFunc(args[1:], func(e plan.Expr) bool { return !isConst(e) }) {
				x = args[0]
			}
			if x == plan.Expr(column) {
				copies = append(copies, b.substitute(test, map[*plan.Column]plan.Expr{column: key.Right}))
			}
		}
	}
	return copies
}
