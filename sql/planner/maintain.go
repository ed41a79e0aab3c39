package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
)

// maxMaintainedScans bounds the plan of a query's changes, which has two copies of the query for each scan.
const maxMaintainedScans = 64

// Maintenance plans how the rows of a query change when its tables do.
//
// The query is cut at each aggregate, which the rest then reads as a table of stored groups. What
// lies between the cuts is linear: the change of its rows is a sum of copies of itself, in each of
// which one scan reads only the rows that its table gained or lost.
type Maintenance struct {
	// Query is the query as it is usually planned.
	Query *plan.Query
	// Tables are those that it names, in an order that depends only on its text.
	Tables []plan.Table
	// Varies, if not empty, names what can give it other rows from the same rows of its tables.
	Varies string
	// Obstacle, if not empty, names something else that keeps it from being maintained.
	Obstacle string
	// Groupings are its aggregates, each after those that it reads. They and the methods serve only
	// if Varies and Obstacle are empty.
	Groupings []*Grouping

	b    *binder
	root rowSet
}

// TableChange is a table now, and how it came to be so. The rows of New are those of Old and
// Inserted, less those of Deleted. Either of the last two may be nil.
type TableChange struct {
	New, Inserted, Deleted plan.Table
	// Old is called only for a table that changed and is joined to another that did.
	Old func() (plan.Table, error)
}

// Changes has an entry for each grouping that has been brought up to date, and for each table that changed.
type Changes map[plan.Table]TableChange

// Maintain plans a query, and prepares to plan its changes.
func Maintain(ctx context.Context, opts Options, q *ast.Query) (*Maintenance, error) {
	env := *opts.Env
	varies := env.Watch()
	opts.Env = &env
	b := newBinder(ctx, opts)
	r, err := b.wholeQuery(q)
	if err != nil {
		return nil, err
	}
	// Stored totals must fail on overflow, whatever the query itself would do.
	strict := env
	strict.ANSI = true
	m := &Maintenance{b: &binder{statement: b.statement, env: &strict}}
	plan.WalkAll(r.node, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !slices.Contains(m.Tables, scan.Table) {
			m.Tables = append(m.Tables, scan.Table)
		}
		m.Obstacle = cmp.Or(m.Obstacle, obstacle(n))
	})
	if m.Obstacle == "" && countScans(r.node, maxMaintainedScans) > maxMaintainedScans {
		m.Obstacle = "more than 64 uses of tables"
	}
	if m.Obstacle == "" {
		root, fresh := b.copyPlan(r.node)
		m.root = rowSet{m.cut(root), mapColumns(r.columns(), fresh)}
	}
	if m.Query, err = b.finish(r); err != nil {
		return nil, err
	}
	m.Varies = varies()
	plan.WalkAll(m.Query.Root, func(n plan.Node) { m.Varies = cmp.Or(m.Varies, varying(n)) })
	return m, nil
}

// countScans counts the leaves that inlining every subplan would give, and may stop above limit.
func countScans(root plan.Node, limit int) (count int) {
	plan.Walk(root, func(n plan.Node) {
		if shared, ok := n.(*plan.Shared); ok && count <= limit {
			count += countScans(shared.Subplan.Root, limit-count)
		} else if len(plan.Inputs(n)) == 0 {
			count++
		}
	})
	return count
}

func obstacle(n plan.Node) string {
	switch n := n.(type) {
	case *plan.Shared:
		return ""
	case *plan.Scan, *plan.Values, *plan.Range, *plan.Filter, *plan.Project, *plan.Expand, *plan.Generate, *plan.Union, *plan.Sort:
	case *plan.Join:
		if n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin {
			return "an outer join or a correlated subquery"
		} else if n.Kind != plan.InnerJoin {
			return "a subquery, a semi or anti join, INTERSECT or EXCEPT"
		}
	case *plan.Aggregate:
		for _, call := range n.Calls {
			if call.Distinct && !isExtreme(call) {
				return "the aggregate " + call.Fn.Name + " with DISTINCT"
			} else if !isMaintained(call) {
				return "the aggregate " + call.Fn.Name
			}
		}
	case *plan.Window:
		return "a window function"
	case *plan.Limit:
		return "LIMIT or OFFSET"
	case *plan.Recursive, *plan.Previous:
		return "recursion"
	default:
		return "an operator that is not maintained"
	}
	if len(plan.Subplans(n)) > 0 {
		return "a subquery"
	}
	return ""
}

func varying(n plan.Node) (cause string) {
	if scan, ok := n.(*plan.Scan); ok && slices.ContainsFunc(scan.Ordinals, func(ordinal int) bool { return ordinal < 0 }) {
		return "_metadata"
	}
	for _, e := range plan.PartsOf(n).Exprs {
		plan.Any(*e, func(e plan.Expr) bool {
			if call, ok := e.(*plan.Call); ok && call.Fn.Volatile {
				cause = call.Fn.Name + "()"
			}
			return cause != ""
		})
	}
	return cause
}

// cut inlines every subplan, and makes each aggregate a Grouping.
func (m *Maintenance) cut(root plan.Node) plan.Node {
	return rewriteAll(root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Shared:
			return m.cut(m.b.unshared(n))
		case *plan.Aggregate:
			g := newGrouping(m.b, n)
			m.Groupings = append(m.Groupings, g)
			return g.results()
		}
		return n
	})
}

// OnlyGroups reports whether the query's rows come from its groupings alone, with no other table.
func (m *Maintenance) OnlyGroups() bool {
	only := true
	plan.Walk(m.root.node, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			_, isGrouping := scan.Table.(*Grouping)
			only = only && isGrouping
		}
	})
	return only
}

// Rows plans all rows of the query.
func (m *Maintenance) Rows(changes Changes) *plan.Query {
	return m.named(m.b.runnable(m.b.copyOf(rowSet{changes.now(m.root.node), m.root.columns})))
}

// Difference plans the change of the query's rows, or returns nil if there can be none. Unless
// counted, those are rows to add. Otherwise a last column, a BIGINT other than 0, says how many
// more of each row there are.
func (m *Maintenance) Difference(changes Changes) (q *plan.Query, counted bool, err error) {
	rows, loses, err := m.b.signedRows(m.root, changes)
	if err != nil || rows.node == nil {
		return nil, false, err
	}
	last := len(rows.columns) - 1
	if !loses {
		return m.named(m.b.runnable(rowSet{rows.node, rows.columns[:last]})), false, nil
	}
	net := m.b.groupBy(rows.node, rows.columns[:last])
	count := net.call("sum", rows.columns[last], nil)
	changed := filter(net.Aggregate, must(m.b.call("!=", count, bigintConst(0))))
	return m.named(m.b.runnable(rowSet{changed, append(slices.Clip(net.KeyColumns), count)})), true, nil
}

func (m *Maintenance) named(q *plan.Query) *plan.Query {
	copy(q.Fields, m.Query.Fields)
	return q
}

// Repeated plans the rows of a result of Difference whose count has a sign, each as often as it says.
func (m *Maintenance) Repeated(counted plan.Table, sign int64) *plan.Query {
	b, r := m.b, scan(counted)
	columns := r.columns()
	last := len(columns) - 1
	times := must(b.call("*", columns[last], bigintConst(sign)))
	copies := must(b.call("explode", must(b.call("sequence", bigintConst(1), times))))
	rows := &plan.Generate{Input: filter(r.node, must(b.call(">", times, bigintConst(0)))), Array: copies,
		Columns: []*plan.Column{{Name: "copy", Type: types.BigInt}}}
	return m.named(b.runnable(rowSet{rows, columns[:last]}))
}
