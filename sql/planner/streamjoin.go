package planner

import (
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// joinSide is one input of a join of two streams. Its rows have its columns, and then whether they
// have found a match.
type joinSide struct {
	columns       []*plan.Column
	before, fresh func() rowSet
	// expired says of a row in columns that no later row of the other side can match it. It is nil
	// if that time never comes.
	expired plan.Expr
}

func (s *joinSide) all() rowSet { return unionOf(s.before(), s.fresh()) }

// joinStreams keeps both sides' rows as state for as long as they can find a match. A pair is output
// when its second row comes, and an outer row without a match when it expires.
func (in *incremental) joinStreams(n *plan.Join) (plan.Node, error) {
	switch {
	case n.Kind != plan.InnerJoin && n.Kind != plan.LeftJoin && n.Kind != plan.FullJoin && n.Kind != plan.SemiJoin:
		return nil, notIncremental("An anti join, EXCEPT or subquery that looks for the rows of one stream in another", useView)
	case anyNode(n, isVolatileNode):
		return nil, notIncremental("A join of two streams that uses random values", "Compute those after the join.")
	}
	first := len(in.states)
	left, err := in.joinSide(n, n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	right, err := in.joinSide(n, n.Right, n.Left)
	if err != nil {
		return nil, err
	}
	keepsLeft, keepsRight := n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin, n.Kind == plan.FullJoin
	if keepsLeft && left.expired == nil || keepsRight && right.expired == nil {
		return nil, notIncremental("An outer join of two streams that does not say how long a row waits for its match",
			"Give the streams a WATERMARK, and bound their times in ON, as in b.time BETWEEN a.time AND a.time + INTERVAL 1 HOUR.")
	}
	j := streamJoin{in, n, left, right}
	for i, side := range []*joinSide{left, right} {
		rows := side.all()
		if i == 0 && n.Kind != plan.InnerJoin || keepsRight {
			rows = j.marked(side)
		}
		rows = rows.where(in.not(j.expired(side, rows)))
		in.states[first+i] = relationOf(rows.node, rows.columns...)
	}
	// A row may wait here until its time is well behind the watermark.
	for _, c := range slices.Concat(left.columns, right.columns) {
		delete(in.eventTimes, c)
	}
	if n.Kind == plan.SemiJoin {
		waiting := left.all()
		waiting = waiting.where(in.not(waiting.columns[len(left.columns)]))
		return rowSet{j.join(plan.SemiJoin, left, waiting, right, right.all()), waiting.columns}.as(left.columns).node, nil
	}
	results := []rowSet{j.pairs(left.fresh(), right.all()), j.pairs(left.before(), right.fresh())}
	if keepsLeft {
		results = append(results, j.unmatched(left))
	}
	if keepsRight {
		results = append(results, j.unmatched(right))
	}
	return unionOf(results...).as(slices.Concat(left.columns, right.columns)).node, nil
}

func (in *incremental) joinSide(n *plan.Join, input, other plan.Node) (*joinSide, error) {
	side := &joinSide{expired: in.expiry(n.Conds, plan.SetOf(other.Output()))}
	for _, c := range input.Output() {
		if in.used[c] {
			side.columns = append(side.columns, c)
		}
	}
	if at := slices.IndexFunc(input.Output(), func(c *plan.Column) bool { return in.eventTimes[c] }); at >= 0 {
		input = in.open(rowSet{input, input.Output()}, at, in.Late).node
	}
	fresh := computedFrom(input, append(plan.Exprs(side.columns), boolConst(false)))
	before, err := in.recall("join "+strconv.Itoa(int(n.Kind)), slices.Concat(n.Conds, plan.Exprs(side.columns)), fresh.columns)
	if err != nil {
		return nil, err
	}
	in.keep(before)
	side.before, side.fresh = in.share(before), in.share(fresh)
	return side, nil
}

// expiry looks for conditions that bound the other side's event time from above. Its later rows are
// beyond the watermark, so they fail a bound that the watermark has reached.
func (in *incremental) expiry(conds []plan.Expr, other plan.ColumnSet) plan.Expr {
	var tests []plan.Expr
	for _, cond := range conds {
		for lower, operators := range [][]string{{"<", "<=", "="}, {">", ">=", "="}} {
			call, ok := cond.(*plan.Call)
			if !ok || !slices.Contains(operators, call.Fn.Name) {
				continue
			}
			shifted, bound := call.Args[lower], call.Args[1-lower]
			time := in.shiftedEventTime(shifted)
			switch {
			case time == nil || !other[time] || other.Touches(bound):
			case time.Type.Kind == types.KindStruct && call.Fn.Name != "=":
			case time.Type.Kind == types.KindStruct || in.Closed == NoWatermark:
				tests = append(tests, in.reached(in.Closed, bound))
			default:
				earliest := in.substitute(shifted, map[*plan.Column]plan.Expr{time: timeConst(time.Type, in.Closed)})
				tests = append(tests, coalesce(must(in.call(">=", earliest, bound)), boolConst(true)))
			}
		}
	}
	if tests == nil {
		return nil
	}
	return or(tests...)
}

// shiftedEventTime returns the event time that e is, give or take constant intervals, or nil.
func (in *incremental) shiftedEventTime(e plan.Expr) *plan.Column {
	switch e := e.(type) {
	case *plan.Column:
		if in.eventTimes[e] {
			return e
		}
	case *plan.Call:
		if (e.Fn.Name == "+" || e.Fn.Name == "-") && len(e.Args) == 2 && isConst(e.Args[1]) && e.Args[1].DataType().Kind == types.KindDayTime {
			return in.shiftedEventTime(e.Args[0])
		}
	}
	return nil
}

// streamJoin builds the parts of a join of two streams.
type streamJoin struct {
	*incremental
	original    *plan.Join
	left, right *joinSide
}

func (j streamJoin) join(kind plan.JoinKind, a *joinSide, aRows rowSet, b *joinSide, bRows rowSet) *plan.Join {
	renamed := pairs(slices.Concat(a.columns, b.columns), slices.Concat(aRows.columns[:len(a.columns)], bRows.columns[:len(b.columns)]))
	join := &plan.Join{Kind: kind, Left: aRows.node, Right: bRows.node}
	for _, cond := range j.original.Conds {
		join.Conds = append(join.Conds, j.substitute(cond, renamed))
	}
	return join
}

func (j streamJoin) pairs(left, right rowSet) rowSet {
	return rowSet{j.join(plan.InnerJoin, j.left, left, j.right, right), slices.Concat(left.columns[:len(j.left.columns)], right.columns[:len(j.right.columns)])}
}

// marked returns all of a side's rows, and whether they have found a match by now.
func (j streamJoin) marked(side *joinSide) rowSet {
	other, rows, last := j.left, side.all(), len(side.columns)
	if side == j.left {
		other = j.right
	}
	join := j.join(plan.MarkJoin, side, rows, other, other.all())
	join.Mark = &plan.Column{Name: "matched", Type: types.Boolean}
	return computedFrom(join, append(plan.Exprs(rows.columns[:last]), or(rows.columns[last], join.Mark)))
}

func (j streamJoin) expired(side *joinSide, rows rowSet) plan.Expr {
	if side.expired == nil {
		return boolConst(false)
	}
	return j.substitute(side.expired, pairs(side.columns, rows.columns[:len(side.columns)]))
}

// unmatched returns the rows that expire without a match, with NULLs for the other side.
func (j streamJoin) unmatched(side *joinSide) rowSet {
	rows := j.marked(side)
	rows = rows.where(and(j.expired(side, rows), j.not(rows.columns[len(side.columns)])))
	var exprs []plan.Expr
	for _, each := range []*joinSide{j.left, j.right} {
		for i, c := range each.columns {
			if each == side {
				exprs = append(exprs, rows.columns[i])
			} else {
				exprs = append(exprs, nullConst(c.Type))
			}
		}
	}
	return computedFrom(rows.node, exprs)
}
