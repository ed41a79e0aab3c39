package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.InnerJoin: plan.InnerJoin, ast.CrossJoin: plan.InnerJoin, ast.LeftJoin: plan.LeftJoin, ast.RightJoin: plan.LeftJoin,
	ast.FullJoin: plan.FullJoin, ast.SemiJoin: plan.SemiJoin, ast.AntiJoin: plan.AntiJoin,
}

// isLateral reports whether the right side of a join may use the columns of the left. In
// PostgreSQL a function always may.
func (b *binder) isLateral(j *ast.Join) bool {
	switch t := j.R.(type) {
	case *ast.DerivedTable:
		return t.Lateral
	case *ast.TableFunc:
		return t.Lateral || !b.env.Spark && j.Kind != ast.RightJoin && j.Kind != ast.FullJoin
	}
	return false
}

func (b *binder) join(j *ast.Join, outer *scope) (*relation, error) {
	left, err := b.from(j.L, outer)
	if err != nil {
		return nil, err
	}
	rightScope := outer
	if b.isLateral(j) {
		if j.Kind == ast.RightJoin || j.Kind == ast.FullJoin {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "INVALID_LATERAL_JOIN_TYPE", "A RIGHT or FULL join can't be LATERAL.")
		}
		rightScope = b.newScope(left, outer, "a lateral join")
	}
	right, err := b.from(j.R, rightScope)
	if err != nil {
		return nil, err
	}
	node := &plan.Join{Kind: joinKinds[j.Kind], Left: left.node, Right: right.node}
	both := &relation{node: node, attrs: slices.Concat(left.attrs, right.attrs)}
	if b.isLateral(j) {
		if generated := lateralGenerator(j, left.node, right.node); generated != nil {
			conds, err := b.joinConditions(j, both, outer)
			return both.with(b.where(generated, conds)), err
		}
		node.Left, node.Right, node.Conds = b.decorrelate(left.node, right.node)
	}
	if j.Kind == ast.RightJoin {
		node.Left, node.Right = node.Right, node.Left
	}
	if j.Natural || j.Using != nil {
		return b.joinUsing(j, node, left, right)
	}
	conds, err := b.joinConditions(j, both, outer)
	if err != nil {
		return nil, err
	}
	if both.node, err = b.joinOn(node, conds); err != nil {
		return nil, err
	}
	if !node.Kind.KeepsRight() {
		return left.with(both.node), nil
	}
	return both, nil
}

func (b *binder) joinConditions(j *ast.Join, both *relation, outer *scope) ([]plan.Expr, error) {
	if j.On == nil {
		return nil, nil
	}
	cond, err := b.newScope(both, outer, "a join condition").boolean(j.On, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", "A join condition")
	if err != nil {
		return nil, err
	}
	return conjuncts(cond), nil
}

// joinOn adds conditions to a join. A subquery in one is computed on the side whose columns it uses.
func (b *binder) joinOn(join *plan.Join, conds []plan.Expr) (plan.Node, error) {
	withSubquery, plain := split(conds, hasSubquery)
	join.Conds = append(join.Conds, plain...)
	if join.Kind == plan.InnerJoin {
		return b.where(join, withSubquery), nil
	}
	if withSubquery == nil {
		return join, nil
	}
	var err error
	left, right := plan.SetOf(join.Left.Output()), plan.SetOf(join.Right.Output())
	for _, cond := range withSubquery {
		join.Conds = append(join.Conds, replaceSubqueries(cond, func(q *plan.Subquery) (value plan.Expr) {
			switch usesLeft, usesRight := subqueryUses(q, left), subqueryUses(q, right); {
			case usesLeft && usesRight:
				err = sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
					"A subquery in the condition of an outer, semi or anti join may use the columns of only one side.")
				return q
			case usesLeft:
				join.Left, value = b.attach(join.Left, q)
			default:
				join.Right, value = b.attach(join.Right, q)
			}
			return value
		}))
	}
	return join, err
}

// joinUsing joins on columns of the same name, each pair of which becomes one column that comes first.
func (b *binder) joinUsing(j *ast.Join, join *plan.Join, left, right *relation) (*relation, error) {
	names := j.Using
	if j.Natural {
		names = commonNames(j, left, right)
	}
	var merged, hidden []attribute
	used := map[string]bool{}
	paired, computed := plan.ColumnSet{}, project(join).keep(join.Output()...)
	for _, name := range names {
		l, err := usingColumn(left, name, "left")
		if err != nil {
			return nil, err
		}
		r, err := usingColumn(right, name, "right")
		if err != nil {
			return nil, err
		}
		equal, err := b.equals(l.column, r.column)
		if err != nil {
			return nil, sqlerr.Locate(err, name.Position())
		}
		join.Conds, paired[l.column], paired[r.column] = append(join.Conds, equal), true, true
		used[strings.ToLower(name.Name)] = true
		switch j.Kind {
		case ast.RightJoin:
			merged, hidden = append(merged, r), append(hidden, l)
		case ast.FullJoin:
			either, err := b.coalesceOf([]plan.Expr{l.column, r.column})
			if err != nil {
				return nil, sqlerr.Locate(err, name.Position())
			}
			merged, hidden = append(merged, attribute{name: l.name, column: computed.add(either, l.name)}), append(hidden, l, r)
		default:
			merged, hidden = append(merged, l), append(hidden, r)
		}
	}
	for i := range hidden {
		hidden[i].hidden = true
	}
	rest := slices.Concat(left.attrs, right.attrs)
	if !join.Kind.KeepsRight() {
		hidden, rest = nil, slices.Clone(left.attrs)
	}
	rest = slices.DeleteFunc(rest, func(a attribute) bool { return paired[a.column] && !a.hidden && used[strings.ToLower(a.name)] })
	return &relation{node: computed.node, attrs: slices.Concat(merged, hidden, rest)}, nil
}

func commonNames(j *ast.Join, left, right *relation) []ast.Ident {
	var names []ast.Ident
	used := map[string]bool{}
	for _, a := range left.visible() {
		if found, _, err := right.find([]string{a.name}); (found != nil && !found.implicit || err != nil) && !used[strings.ToLower(a.name)] {
			used[strings.ToLower(a.name)] = true
			names = append(names, ast.Ident{Pos: j.Pos, Name: a.name})
		}
	}
	return names
}

func usingColumn(side *relation, name ast.Ident, which string) (attribute, error) {
	a, _, err := side.find([]string{name.Name})
	if err != nil {
		return attribute{}, sqlerr.Locate(err, name.Position())
	}
	if a == nil {
		return attribute{}, sqlerr.New(sqlerr.UndefinedColumn, "UNRESOLVED_USING_COLUMN_FOR_JOIN",
			"The %s side of the join has no column %s.", which, types.Quote(name.Name)).At(name.Position())
	}
	return *a, nil
}
