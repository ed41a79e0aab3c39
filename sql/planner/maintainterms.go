package planner

import "github.com/deltasql/deltasql/sql/plan"

// term is rows that a plan gains, if sign is 1, or loses, if it is -1. Terms share nodes and columns.
type term struct {
	node plan.Node
	sign int64
}

// terms lists the changes of n. One term may lose a row that another gains, though the row never
// existed: the pair of a row that left one side of a join and one that entered the other.
func (c Changes) terms(n plan.Node) (all []term, err error) {
	if scan, ok := n.(*plan.Scan); ok {
		if rows := c[scan.Table].Inserted; rows != nil {
			all = append(all, term{scanOf(scan, rows), 1})
		}
		if rows := c[scan.Table].Deleted; rows != nil {
			all = append(all, term{scanOf(scan, rows), -1})
		}
		return all, nil
	}
	for i, input := range plan.Inputs(n) {
		terms, err := c.terms(*input)
		if err != nil {
			return nil, err
		}
		for _, t := range terms {
			if t.node, err = c.withInput(n, i, t.node); err != nil {
				return nil, err
			}
			all = append(all, t)
		}
	}
	return all, nil
}

// withInput returns what n makes of a change of its input i. The left side of a join is taken to
// change first, so its changes meet the old right side, and those of the right the new left.
func (c Changes) withInput(n plan.Node, i int, change plan.Node) (_ plan.Node, err error) {
	switch n := n.(type) {
	case *plan.Sort:
		return change, nil
	case *plan.Union:
		return &plan.Project{Input: change, Columns: n.Columns, Exprs: plan.Exprs(n.From[i])}, nil
	case *plan.Join:
		join := *n
		if i == 0 {
			join.Left = change
			join.Right, err = c.before(n.Right)
		} else {
			join.Left, join.Right = c.now(n.Left), change
		}
		return &join, err
	}
	n = plan.Detach(n)
	*plan.Inputs(n)[0] = change
	return n, nil
}

func (c Changes) now(n plan.Node) plan.Node {
	return withTables(n, func(t plan.Table) plan.Table { return c[t].New })
}

func (c Changes) before(n plan.Node) (_ plan.Node, err error) {
	n = withTables(n, func(t plan.Table) (old plan.Table) {
		if change := c[t]; err != nil || change.Inserted == nil && change.Deleted == nil {
			return change.New
		}
		old, err = c[t].Old()
		return old
	})
	return n, err
}

// withTables returns n over other tables. Where replace returns nil, the table stays.
func withTables(n plan.Node, replace func(plan.Table) plan.Table) plan.Node {
	if scan, ok := n.(*plan.Scan); ok {
		if table := replace(scan.Table); table != nil {
			return scanOf(scan, table)
		}
	}
	n = plan.Detach(n)
	for _, input := range plan.Inputs(n) {
		*input = withTables(*input, replace)
	}
	return n
}

func scanOf(like *plan.Scan, table plan.Table) plan.Node {
	scan := *like
	scan.Table = table
	return &scan
}

// signedRows is the union of the terms of l, with their sign as a last column. It has no node if there are none.
func (b *binder) signedRows(l rowSet, changes Changes) (rows rowSet, loses bool, err error) {
	terms, err := changes.terms(l.node)
	if err != nil || len(terms) == 0 {
		return rowSet{}, false, err
	}
	var parts []rowSet
	for _, t := range terms {
		part := b.copyOf(rowSet{t.node, l.columns})
		parts, loses = append(parts, computedFrom(part.node, append(plan.Exprs(part.columns), bigintConst(t.sign)))), loses || t.sign < 0
	}
	return unionOf(parts...), loses, nil
}
