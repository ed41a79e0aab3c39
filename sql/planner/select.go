package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const selectList = "the select list"

// selection is a SELECT whose clauses have been bound over its input, but not yet planned.
type selection struct {
	outputs []output
	having  plan.Expr
	qualify plan.Expr
	// steps are the generators and window functions, as nodes that have no input yet.
	steps []plan.Node
	order []plan.SortKey
	// orderAt are the positions of order's terms.
	orderAt    []int
	distinctOn []plan.Expr
}

func (b *binder) selectQuery(sel *ast.Select, q *ast.Query, outer *scope) (*relation, error) {
	input, err := b.optionalFrom(sel.From, outer)
	if err != nil {
		return nil, err
	}
	return b.selectFrom(input, sel, q, outer)
}

// selectFrom plans the clauses after FROM, and the ordering clauses of q.
func (b *binder) selectFrom(input *relation, sel *ast.Select, q *ast.Query, outer *scope) (*relation, error) {
	if sel.Where != nil {
		cond, err := b.newScope(input, outer, "WHERE").boolean(sel.Where, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "The condition of WHERE")
		if err != nil {
			return nil, err
		}
		input = input.with(b.where(input.node, conjuncts(cond)))
	}
	s := b.newScope(input.with(input.node), outer, selectList)
	s.aggregation, s.windows = &aggregation{}, &windowing{named: slices.Concat(sel.Windows, q.Windows)}
	if err := s.windows.checkNames(); err != nil {
		return nil, err
	}
	bound, err := s.selection(sel, q)
	if err != nil {
		return nil, err
	}
	node := s.input.node
	if a := s.aggregation; sel.GroupBy != nil || sel.Having != nil || a.calls != nil || a.groupings != nil || a.hasSessions() {
		if node, err = s.aggregate(sel, bound); err != nil {
			return nil, err
		}
	}
	node = b.whereSelected(node, bound, &bound.having)
	for _, step := range bound.steps {
		*plan.Inputs(step)[0] = b.drawOnce(node, bound, plan.PartsOf(step).Values()...)
		node = b.unnest(step)
	}
	return b.finishSelect(b.whereSelected(node, bound, &bound.qualify), bound, sel)
}

// whereSelected applies the condition of HAVING or QUALIFY, if there is one.
func (b *binder) whereSelected(node plan.Node, bound *selection, cond *plan.Expr) plan.Node {
	if *cond == nil {
		return node
	}
	node = b.drawOnce(node, bound, *cond)
	return b.where(node, conjuncts(*cond))
}

func (s *scope) selection(sel *ast.Select, q *ast.Query) (_ *selection, err error) {
	if sel.GroupBy != nil {
		if err := s.bindTimeWindows(sel.GroupBy); err != nil {
			return nil, err
		}
	}
	bound := &selection{}
	s.sets = &sets{}
	for _, item := range sel.Items {
		outputs, err := s.selectItem(item, bound)
		if err != nil {
			return nil, err
		}
		if s.addOutputs(outputs); len(s.outputs) > maxColumns {
			return nil, sqlerr.Locate(checkWidth(len(s.outputs)), item.X.Position())
		}
	}
	bound.outputs = slices.Clone(s.outputs)
	if sel.GroupBy != nil {
		if err := s.groupBy(sel.GroupBy); err != nil {
			return nil, err
		}
	}
	if sel.Having != nil {
		if bound.having, err = s.having(sel.Having); err != nil {
			return nil, err
		}
	}
	if sel.Qualify != nil {
		if bound.qualify, err = s.at("QUALIFY", aliasAfterColumns).boolean(sel.Qualify, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "The condition of QUALIFY"); err != nil {
			return nil, err
		}
		if s.windows.nodes == nil {
			return nil, sqlerr.New(sqlerr.WindowingError, "QUALIFY_REQUIRES_WINDOW_FUNCTION", "QUALIFY needs a window function, in itself or in the select list.").At(sel.Qualify.Position())
		}
	}
	// On one machine all rows are one partition, so DISTRIBUTE BY has nothing to do and SORT BY sorts them all.
	if _, err := s.at("DISTRIBUTE BY", aliasFirst).exprs(q.DistributeBy...); err != nil {
		return nil, err
	}
	if err := s.at("ORDER BY", aliasFirst).orderBy(bound, slices.Concat(q.OrderBy, q.SortBy)); err != nil {
		return nil, err
	}
	for _, e := range sel.DistinctOn {
		key, err := s.at("DISTINCT ON", aliasFirst).term(e, "ORDER_BY_POS_OUT_OF_RANGE")
		if err == nil {
			_, err = sortKey(key, ast.SortItem{X: e})
		}
		if err != nil {
			return nil, err
		}
		bound.distinctOn = append(bound.distinctOn, key)
	}
	return bound, sqlerr.Locate(s.orderSteps(bound), sel.Position())
}

// at returns s as it is in another clause.
func (s *scope) at(clause string, rule aliasRule) *scope {
	other := *s
	other.clause, other.aliasRule = clause, rule
	return &other
}

func (s *scope) selectItem(item ast.SelectItem, bound *selection) (outputs []output, err error) {
	if star, ok := item.X.(*ast.Star); ok {
		if item.Alias != nil || item.Aliases != nil {
			return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_USAGE_OF_STAR_OR_REGEX", "A * can't have an alias.").At(star.Position())
		}
		return s.star(star)
	}
	call, ok := generatorCall(item.X)
	if !ok {
		o, err := s.plainItem(item)
		return []output{o}, err
	}
	names := item.Aliases
	if item.Alias != nil {
		names = []string{item.Alias.Name}
	}
	n, err := s.generator(call, names)
	if err != nil {
		return nil, err
	}
	bound.steps = append(bound.steps, n)
	for _, c := range n.Columns {
		outputs = append(outputs, output{name: c.Name, expr: c, aliased: names != nil, generated: true, pos: call.Position()})
	}
	return outputs, nil
}

func (s *scope) plainItem(item ast.SelectItem) (o output, err error) {
	if item.Aliases != nil {
		return o, sqlerr.New(sqlerr.SyntaxError, "MULTI_ALIAS_WITHOUT_GENERATOR", "Only a function that makes rows takes a list of aliases.").At(item.X.Position())
	}
	o = output{pos: item.X.Position(), aliased: item.Alias != nil}
	if o.expr, err = s.expr(item.X); err != nil {
		return o, err
	}
	if o.aliased {
		o.name = item.Alias.Name
		return o, nil
	}
	o.name = s.columnName(item.X)
	if call, ok := item.X.(*ast.Call); ok && isTimeWindow(builtinName(call.Name)) {
		o.name = builtinName(call.Name)
	} else if name, ok := item.X.(*ast.Name); ok {
		if a, rest, _ := s.input.find(name.Parts); a != nil && len(rest) == 0 {
			o.qualifier = a.qualifier
		}
	}
	return o, nil
}

// finishSelect computes the select list over node, removes duplicates and sorts.
func (b *binder) finishSelect(node plan.Node, bound *selection, sel *ast.Select) (*relation, error) {
	p, r := project(node), &relation{}
	for _, o := range bound.outputs {
		r.attrs = append(r.attrs, attribute{name: o.name, qualifier: o.qualifier, column: p.add(o.expr, o.name)})
		b.noteUntyped(r.attrs[len(r.attrs)-1].column, o.expr)
	}
	selected := plan.SetOf(r.columns())
	var replaceSelected func(plan.Expr) plan.Expr
	if bound.order != nil {
		replaceSelected = equalReplacer(p.node.Exprs, p.node.Columns)
	}
	for i, key := range bound.order {
		e := replaceSelected(key.Expr)
		if stray := strayColumn(e, p.available, selected); stray != nil && sel.Distinct {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
				"With DISTINCT, ORDER BY can use only what is selected, and %s is not.", types.Quote(stray.Name)).At(bound.orderAt[i])
		} else if stray != nil {
			e = p.add(key.Expr, "order")
		}
		bound.order[i].Expr = e
	}
	var keys []*plan.Column
	for _, e := range bound.distinctOn {
		keys = append(keys, p.add(e, "key"))
	}
	r.node = b.unnest(p.node)
	if keys != nil {
		r.node = b.firstOfEach(r.node, keys, bound.order)
	}
	if sel.Distinct {
		for _, o := range bound.outputs {
			if err := checkSetType(o.expr.DataType(), o.name); err != nil {
				return nil, sqlerr.Locate(err, o.pos)
			}
		}
		r.node = distinct(r.node, r.columns())
	}
	if bound.order != nil {
		r.node = b.unnest(&plan.Sort{Input: r.node, Keys: bound.order, Limit: plan.NoLimit})
	}
	return r, nil
}

// firstOfEach keeps, of the rows that agree on keys, the first in the given order.
func (b *binder) firstOfEach(input plan.Node, keys []*plan.Column, order []plan.SortKey) plan.Node {
	numbered, number := rowNumber(input, keys, slices.Clone(order))
	return filter(b.unnest(numbered), must(b.call("=", number, bigintConst(1))))
}
