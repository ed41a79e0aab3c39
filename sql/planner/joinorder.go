package planner

import (
	"math"
	"math/bits"
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

const (
	// Up to this many parts, every order is tried. Beyond it, the smallest joins are taken first.
	maxExhaustive = 10
	// Costs of a row, against 1 for a row of output.
	buildCost = 2.0
	probeCost = 0.25
)

// orderJoins puts each group of inner joins in its cheapest order. They commute, so any is sound.
func (b *binder) orderJoins(n plan.Node, estimates *estimator) plan.Node {
	if b.stopped() != nil {
		return n
	}
	// Semi and anti joins above a group only filter its rows, so they commute with each other too.
	var tests []*plan.Join
	top := n
	for join, ok := passThrough(top).(*plan.Join); ok && (join.Kind == plan.SemiJoin || join.Kind == plan.AntiJoin); join, ok = passThrough(top).(*plan.Join) {
		join.Right = b.orderJoins(join.Right, estimates)
		tests, top = append(tests, join), join.Left
	}
	leaves, conds := innerJoins(top, maxLeaves)
	if len(leaves) == 1 {
		for _, input := range plan.Inputs(top) {
			*input = b.orderJoins(*input, estimates)
		}
		return n
	}
	for i, leaf := range leaves {
		leaves[i] = b.orderJoins(leaf, estimates)
	}
	tests = slices.DeleteFunc(tests, func(test *plan.Join) bool { return sinkSemiJoin(test, leaves, estimates) })
	g := b.newJoinGraph(leaves, conds, estimates)
	result := g.build(g.search())
	for _, other := range g.others {
		if bits.OnesCount64(uint64(other.leaves)) < 2 {
			result = filter(result, other.cond)
		}
	}
	for _, test := range slices.Backward(tests) {
		test.Left, result = result, test
	}
	return result
}

// passThrough skips projections that compute nothing.
func passThrough(n plan.Node) plan.Node {
	for p, ok := n.(*plan.Project); ok && slices.Equal(p.Exprs, plan.Exprs(p.Columns)); p, ok = n.(*plan.Project) {
		n = p.Input
	}
	return n
}

// innerJoins takes apart the inner joins at the top of n into at most that many plans, and their
// conditions. One with a volatile condition stays whole, since that must see the pairs it was written over.
func innerJoins(n plan.Node, most int) (leaves []plan.Node, conds []plan.Expr) {
	join, ok := passThrough(n).(*plan.Join)
	if !ok || join.Kind != plan.InnerJoin || most < 2 || plan.AnyVolatile(join.Conds) {
		return []plan.Node{n}, nil
	}
	right, rightConds := innerJoins(join.Right, most-1)
	left, leftConds := innerJoins(join.Left, most-len(right))
	return append(left, right...), slices.Concat(leftConds, rightConds, join.Conds)
}

// sinkSemiJoin moves a semi join onto the one leaf that it tests, if it is small and selective. It is a
// filter on that leaf's columns, and so commutes with inner joins, unless it is volatile.
func sinkSemiJoin(test *plan.Join, leaves []plan.Node, estimates *estimator) bool {
	for i, leaf := range leaves {
		available := plan.SetOf(slices.Concat(leaf.Output(), test.Right.Output()))
		if test.Kind != plan.SemiJoin || slices.ContainsFunc(test.Conds, func(e plan.Expr) bool { return !available.Covers(e) || plan.IsVolatile(e) }) {
			continue
		}
		sunk := &plan.Join{Kind: plan.SemiJoin, Left: leaf, Right: test.Right, Conds: test.Conds}
		if rows := estimates.rows(leaf); estimates.rows(test.Right) <= rows && estimates.rows(sunk) <= rows*guessedSemi {
			leaves[i] = sunk
			return true
		}
	}
	return false
}

// joinTree is an order for joining some leaves.
type joinTree struct {
	set, neighbours leafSet
	left, right     *joinTree
	rows, cost      float64
	// products counts the joins without a condition. They come last, since a bad estimate makes them ruinous.
	products int
}

func (t *joinTree) beats(other *joinTree) bool {
	return t.products < other.products || t.products == other.products && t.cost < other.cost
}

func (g *joinGraph) combine(a, b *joinTree, rows float64) joinTree {
	t := joinTree{set: a.set | b.set, neighbours: a.neighbours | b.neighbours, left: a, right: b, rows: rows, products: a.products + b.products}
	t.cost = a.cost + b.cost + rows + buildCost*min(a.rows, b.rows) + probeCost*max(a.rows, b.rows)
	if a.neighbours&b.set == 0 {
		t.products++
	}
	return t
}

func (g *joinGraph) rowsOf(set leafSet) float64 { return min(max(g.size(set), 1), math.MaxFloat32) }

func (g *joinGraph) search() *joinTree {
	parts := make([]*joinTree, len(g.leaves))
	for i := range parts {
		parts[i] = &joinTree{set: 1 << i, neighbours: g.neighbours[i], rows: g.rowsOf(1 << i)}
	}
	for len(parts) > maxExhaustive {
		parts = g.joinSmallestPair(parts)
	}
	best := make([]joinTree, 1<<len(parts))
	for subset := 1; subset < len(best); subset++ {
		lowest := subset & -subset
		if subset == lowest {
			best[subset] = *parts[bits.TrailingZeros(uint(subset))]
			continue
		}
		rows := g.rowsOf(best[lowest].set | best[subset^lowest].set)
		for right := subset ^ lowest; right > 0; right = (right - 1) & (subset ^ lowest) {
			if t := g.combine(&best[subset^right], &best[right], rows); best[subset].set == 0 || t.beats(&best[subset]) {
				best[subset] = t
			}
		}
	}
	return &best[len(best)-1]
}

// joinSmallestPair joins the two connected parts that shrink the most, or if none are connected, the first two.
func (g *joinGraph) joinSmallestPair(parts []*joinTree) []*joinTree {
	first, second, best := 0, 1, math.Inf(1)
	for i, a := range parts {
		for j, b := range parts[:i] {
			if a.neighbours&b.set == 0 {
				continue
			}
			if growth := g.rowsOf(a.set|b.set) / max(a.rows, b.rows); growth < best {
				first, second, best = j, i, growth
			}
		}
	}
	parts[first] = new(g.combine(parts[first], parts[second], g.rowsOf(parts[first].set|parts[second].set)))
	return slices.Delete(parts, second, second+1)
}

func (g *joinGraph) build(t *joinTree) plan.Node {
	if t.left == nil {
		return g.leaves[bits.TrailingZeros64(uint64(t.set))]
	}
	probe, build := t.left, t.right
	if probe.rows < build.rows {
		probe, build = build, probe
	}
	join := &plan.Join{Left: g.build(probe), Right: g.build(build), Conds: g.conditions(probe.set, build.set)}
	g.estimates.counts[join] = t.rows
	return join
}
