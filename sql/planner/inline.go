package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
)

// inlineSubplans replaces a use of a subplan with a copy of it, so that filters and the join order
// reach inside, where that costs no repeated work to speak of. It is not sound for a volatile
// subplan that is used twice: the two uses must see the same rows.
func (b *binder) inlineSubplans(main *plan.Subplan) {
	plans := plan.DependenciesFirst(main)
	uses := countUses(plans)
	plain, recursive, inlined := map[*plan.Subplan]bool{}, map[*plan.Subplan]bool{}, map[*plan.Subplan]bool{}
	for _, s := range plans {
		plain[s], recursive[s] = isPlainScan(s.Root, plain), recurses(s.Root, recursive)
		// Inlining a recursion is not optional: a LIMIT above may be all that ends it.
		inlined[s] = uses[s] > 0 && (uses[s] == 1 || plain[s]) && (!b.options.SkipRewrites || recursive[s])
		recursive[s] = recursive[s] && inlined[s]
	}
	// A subplan is copied before what it uses is put into it, so a chain of them is copied only once.
	var inline func(n plan.Node) plan.Node
	inline = func(n plan.Node) plan.Node {
		shared, ok := n.(*plan.Shared)
		if !ok || !inlined[shared.Subplan] || b.stopped() != nil {
			return n
		}
		return rewriteAll(b.unshared(shared), inline)
	}
	for _, s := range plans {
		if !inlined[s] {
			s.Root = rewriteAll(s.Root, inline)
		}
	}
}

// countUses takes plans with their dependencies first. The step of a recursion uses a volatile
// subplan many times, but one that holds a recursion itself must still be inlined.
func countUses(plans []*plan.Subplan) map[*plan.Subplan]int {
	uses, volatile, recursive := map[*plan.Subplan]int{}, map[*plan.Subplan]bool{}, map[*plan.Subplan]bool{}
	again := func(n plan.Node) {
		if shared, ok := n.(*plan.Shared); ok && volatile[shared.Subplan] && !recursive[shared.Subplan] {
			uses[shared.Subplan]++
		}
	}
	for _, s := range plans {
		recursive[s] = recurses(s.Root, recursive)
		plan.Walk(s.Root, func(n plan.Node) {
			switch n := n.(type) {
			case *plan.Shared:
				uses[n.Subplan]++
				volatile[s] = volatile[s] || volatile[n.Subplan]
			case *plan.Recursive:
				plan.Walk(n.Step, again)
			}
			volatile[s] = volatile[s] || isVolatileNode(n)
		})
	}
	return uses
}

// unshared returns a copy of a subplan, in the columns of one use of it.
func (b *binder) unshared(use *plan.Shared) plan.Node {
	copied, fresh := b.copyPlan(use.Subplan.Root)
	return &plan.Project{Input: copied, Columns: use.Columns, Exprs: plan.Exprs(mapColumns(use.From, fresh))}
}

// recurses reports whether a plan holds a recursion, or uses one of the given subplans.
func recurses(root plan.Node, recursive map[*plan.Subplan]bool) (found bool) {
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Recursive:
			found = true
		case *plan.Shared:
			found = found || recursive[n.Subplan]
		}
	})
	return found
}

// isPlainScan reports whether n only reads, filters and renames the rows of one table, or of a plain subplan.
func isPlainScan(n plan.Node, plain map[*plan.Subplan]bool) bool {
	switch n := n.(type) {
	case *plan.Scan, *plan.Range, *plan.Values:
		return true
	case *plan.Shared:
		return plain[n.Subplan]
	case *plan.Filter:
		return !slices.ContainsFunc(n.Conds, plan.IsVolatile) && isPlainScan(n.Input, plain)
	case *plan.Project:
		return !plan.AnyVolatile(n.Exprs) && isPlainScan(n.Input, plain)
	}
	return false
}
