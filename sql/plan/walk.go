package plan

// Walk visits n and the nodes below it, parents first. It does not enter subplans or subqueries.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(*input, visit)
	}
}

// WalkAll is Walk that also visits the subplans, each once and before the plans that use it.
func WalkAll(root Node, visit func(Node)) {
	for _, s := range DependenciesFirst(&Subplan{Root: root}) {
		Walk(s.Root, visit)
	}
}

// DependenciesFirst lists main and the subplans it needs, each after those that it uses.
func DependenciesFirst(main *Subplan) []*Subplan {
	var order []*Subplan
	seen := map[*Subplan]bool{}
	var visit func(*Subplan)
	visit = func(s *Subplan) {
		if seen[s] {
			return
		}
		seen[s] = true
		Walk(s.Root, func(n Node) {
			for _, used := range Subplans(n) {
				visit(used)
			}
		})
		order = append(order, s)
	}
	visit(main)
	return order
}

// Subplans lists the subplans that n itself uses.
func Subplans(n Node) []*Subplan {
	var used []*Subplan
	if shared, ok := n.(*Shared); ok {
		used = append(used, shared.Subplan)
	}
	AnyOf(PartsOf(n).Values(), func(e Expr) bool {
		if scalar, ok := e.(*Scalar); ok {
			used = append(used, scalar.Subplan)
		}
		return false
	})
	return used
}
