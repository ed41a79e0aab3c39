package plan

import "slices"

// Parts points at what a node holds, so that code can read or change any kind of node.
type Parts struct {
	Inputs []*Node
	// Exprs are evaluated on the rows of the inputs.
	Exprs []*Expr
	// Columns are all the other places that name a column of this plan.
	Columns []**Column
}

// PartsOf takes a node apart.
func PartsOf(n Node) Parts {
	var p Parts
	switch n := n.(type) {
	case *Scan:
		p.addColumns(n.Columns)
		p.addExprs(n.Filters)
	case *Values:
		p.addColumns(n.Columns)
	case *Range:
		p.Columns = []**Column{&n.Column}
	case *Shared:
		p.addColumns(n.Columns)
	case *Filter:
		p.addExprs(n.Conds)
	case *Project:
		p.addColumns(n.Columns)
		p.addExprs(n.Exprs)
	case *Expand:
		p.addColumns(n.Columns)
		for _, row := range n.Rows {
			p.addExprs(row)
		}
	case *Join:
		p.addExprs(n.Conds)
		p.addColumns(n.Columns)
		for i := range n.Keys {
			p.Exprs = append(p.Exprs, &n.Keys[i].Left, &n.Keys[i].Right)
		}
		if n.Mark != nil {
			p.Columns = append(p.Columns, &n.Mark)
		}
	case *Aggregate:
		p.addColumns(n.KeyColumns)
		p.addExprs(n.Keys)
		for i := range n.Calls {
			p.Columns = append(p.Columns, &n.Calls[i].Column)
			p.addExprs(n.Calls[i].Args)
			p.addOptional(&n.Calls[i].Filter)
		}
	case *Window:
		p.addExprs(n.PartitionBy)
		p.addKeys(n.OrderBy)
		for i := range n.Calls {
			call := &n.Calls[i]
			p.Columns = append(p.Columns, &call.Column)
			p.addExprs(call.Args)
			p.addOptional(&call.Filter, &call.Frame.Start.Key, &call.Frame.Start.Limit, &call.Frame.End.Key, &call.Frame.End.Limit)
		}
	case *Generate:
		p.addColumns(n.Columns)
		p.addOptional(&n.Array)
	case *Recursive:
		p.addColumns(n.Columns)
		p.addColumns(n.FromAnchor)
		p.addColumns(n.FromStep)
	case *Previous:
		p.addColumns(n.Columns)
	case *Sort:
		p.addKeys(n.Keys)
	case *Watermark:
		p.addOptional(&n.Time)
	case *Union:
		p.addColumns(n.Columns)
		for _, from := range n.From {
			p.addColumns(from)
		}
	}
	p.Inputs = Inputs(n)
	return p
}

// Inputs points at the nodes that n reads.
func Inputs(n Node) []*Node {
	switch n := n.(type) {
	case *Filter:
		return []*Node{&n.Input}
	case *Project:
		return []*Node{&n.Input}
	case *Expand:
		return []*Node{&n.Input}
	case *Generate:
		return []*Node{&n.Input}
	case *Recursive:
		return []*Node{&n.Anchor, &n.Step}
	case *Join:
		return []*Node{&n.Left, &n.Right}
	case *Aggregate:
		return []*Node{&n.Input}
	case *Window:
		return []*Node{&n.Input}
	case *Sort:
		return []*Node{&n.Input}
	case *Limit:
		return []*Node{&n.Input}
	case *Watermark:
		return []*Node{&n.Input}
	case *Union:
		inputs := make([]*Node, len(n.Inputs))
		for i := range inputs {
			inputs[i] = &n.Inputs[i]
		}
		return inputs
	}
	return nil
}

// Values returns what Exprs point at.
func (p Parts) Values() []Expr {
	exprs := make([]Expr, len(p.Exprs))
	for i, e := range p.Exprs {
		exprs[i] = *e
	}
	return exprs
}

func (p *Parts) addColumns(columns []*Column) {
	for i := range columns {
		p.Columns = append(p.Columns, &columns[i])
	}
}

func (p *Parts) addExprs(exprs []Expr) {
	for i := range exprs {
		p.Exprs = append(p.Exprs, &exprs[i])
	}
}

func (p *Parts) addKeys(keys []SortKey) {
	for i := range keys {
		p.Exprs = append(p.Exprs, &keys[i].Expr)
	}
}

func (p *Parts) addOptional(exprs ...*Expr) {
	for _, e := range exprs {
		if *e != nil {
			p.Exprs = append(p.Exprs, e)
		}
	}
}

// Detach returns a copy of n alone, whose Parts can be changed without changing n.
func Detach(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		c := *n
		c.Columns, c.Ordinals, c.Filters = slices.Clone(n.Columns), slices.Clone(n.Ordinals), slices.Clone(n.Filters)
		return &c
	case *Values:
		return &Values{Columns: slices.Clone(n.Columns), Rows: n.Rows}
	case *Range:
		c := *n
		return &c
	case *Shared:
		return &Shared{Subplan: n.Subplan, Columns: slices.Clone(n.Columns), From: slices.Clone(n.From)}
	case *Filter:
		return &Filter{Input: n.Input, Conds: slices.Clone(n.Conds)}
	case *Project:
		return &Project{Input: n.Input, Columns: slices.Clone(n.Columns), Exprs: slices.Clone(n.Exprs)}
	case *Expand:
		return &Expand{Input: n.Input, Columns: slices.Clone(n.Columns), Rows: cloneEach(n.Rows)}
	case *Join:
		c := *n
		c.Conds, c.Keys, c.Columns = slices.Clone(n.Conds), slices.Clone(n.Keys), slices.Clone(n.Columns)
		return &c
	case *Aggregate:
		c := &Aggregate{Input: n.Input, Keys: slices.Clone(n.Keys), KeyColumns: slices.Clone(n.KeyColumns), Calls: slices.Clone(n.Calls)}
		for i := range c.Calls {
			c.Calls[i].Args = slices.Clone(c.Calls[i].Args)
		}
		return c
	case *Window:
		c := &Window{Input: n.Input, PartitionBy: slices.Clone(n.PartitionBy), OrderBy: slices.Clone(n.OrderBy), Calls: slices.Clone(n.Calls)}
		for i := range c.Calls {
			c.Calls[i].Args = slices.Clone(c.Calls[i].Args)
		}
		return c
	case *Generate:
		return &Generate{Input: n.Input, Array: n.Array, Columns: slices.Clone(n.Columns), Outer: n.Outer}
	case *Recursive:
		c := *n
		c.Columns, c.FromAnchor, c.FromStep = slices.Clone(n.Columns), slices.Clone(n.FromAnchor), slices.Clone(n.FromStep)
		return &c
	case *Previous:
		return &Previous{Recursion: n.Recursion, Columns: slices.Clone(n.Columns)}
	case *Sort:
		return &Sort{Input: n.Input, Keys: slices.Clone(n.Keys), Limit: n.Limit}
	case *Limit:
		c := *n
		return &c
	case *Watermark:
		return new(*n)
	case *Union:
		return &Union{Inputs: slices.Clone(n.Inputs), Columns: slices.Clone(n.Columns), From: cloneEach(n.From)}
	}
	panic("unknown plan node")
}

func cloneEach[T any](lists [][]T) [][]T {
	out := make([][]T, len(lists))
	for i, list := range lists {
		out[i] = slices.Clone(list)
	}
	return out
}
