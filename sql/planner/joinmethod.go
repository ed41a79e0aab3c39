package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// chooseJoinMethod moves equalities between the two sides to the join's keys, and picks the smaller
// side to hold in memory.
func chooseJoinMethod(n *plan.Join, estimates *estimator) {
	leftRows, rightRows := estimates.rows(n.Left), estimates.rows(n.Right)
	if n.Kind == plan.InnerJoin {
		leftRows, rightRows = max(leftRows, distrust(n.Left)), max(rightRows, distrust(n.Right))
	}
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	estimates.rows(n)
	n.Conds = slices.DeleteFunc(n.Conds, func(cond plan.Expr) bool {
		key, ok := equality(cond, left, right)
		if ok {
			n.Keys = append(n.Keys, key)
		}
		return ok
	})
	// Without keys, an existence test can stop at a row's first match only if that row is the one probing.
	n.BuildLeft = leftRows < rightRows && n.Kind != plan.SingleJoin && (n.Kind.KeepsRight() || len(n.Keys) > 0)
}

// distrust is the fewest rows that joins over a large table are taken to give when a side is chosen.
// Their estimates are often too low, and a small table costs little to hold, while its keys can
// filter the large one.
func distrust(n plan.Node) (rows float64) {
	const share, most = 1.0 / 256, 1 << 14
	if _, ok := passThrough(n).(*plan.Join); !ok {
		return 0
	}
	plan.Walk(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			rows = max(rows, min(scan.Table.Rows()*share, most))
		}
	})
	return rows
}

// smallSourceRows is how many rows are cheap to hold in memory, whatever they are joined with.
const smallSourceRows = 1 << 16

// holdSmallSources makes joins hold the side that is not the changed table even where that is the
// larger one. Only then can its keys rule out files, and a change conflicts over each file it reads.
func (c *changer) holdSmallSources(root plan.Node) {
	estimates := newEstimator(c.ctx)
	scansTarget := func(side plan.Node) bool {
		return anyNode(side, func(n plan.Node) bool {
			scan, ok := n.(*plan.Scan)
			return ok && scan.Table == c.Table
		})
	}
	plan.Walk(root, func(n plan.Node) {
		join, ok := n.(*plan.Join)
		if !ok || len(join.Keys) == 0 || join.Kind == plan.SingleJoin {
			return
		}
		if scansTarget(join.Right) && estimates.rows(join.Left) < smallSourceRows {
			join.BuildLeft = true
		} else if scansTarget(join.Left) && estimates.rows(join.Right) < smallSourceRows {
			join.BuildLeft = false
		}
	})
}
