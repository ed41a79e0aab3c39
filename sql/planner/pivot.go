package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// pivot groups by the columns that it does not use, and computes each aggregate once for each value,
// filtered to that value's rows.
func (b *binder) pivot(p *ast.Pivot, outer *scope) (*relation, error) {
	input, err := b.from(p.Input, outer)
	if err != nil {
		return nil, err
	}
	s := b.newScope(input, outer, "PIVOT")
	columns, err := s.names(p.Columns)
	if err != nil {
		return nil, err
	}
	s.aggregation = &aggregation{}
	measures, err := s.pivotMeasures(p.Aggregates)
	if err != nil {
		return nil, err
	}
	used := plan.ColumnSet{}
	used.Add(columns...)
	used.Add(plan.PartsOf(&plan.Aggregate{Calls: s.aggregation.calls}).Values()...)
	r := &relation{attrs: slices.DeleteFunc(input.visible(), func(a attribute) bool { return used[a.column] })}
	keys := project(input.node).keep(r.columns()...).node.Columns

	if err := checkWidth(len(keys) + len(p.Values)*len(measures)); err != nil {
		return nil, err
	}
	var filtered aggregation
	var cells []output
	for _, value := range p.Values {
		matches, name, err := b.pivotValue(value, columns)
		if err != nil {
			return nil, sqlerr.Locate(err, value.X.Position())
		}
		for i, cell := range b.pivotCells(measures, s.aggregation.calls, matches, &filtered) {
			if cells = append(cells, output{name: name, expr: cell}); len(measures) > 1 {
				cells[len(cells)-1].name += "_" + measures[i].name
			}
		}
	}
	above := project(b.unnest(&plan.Aggregate{Input: input.node, Keys: plan.Exprs(keys), KeyColumns: keys, Calls: filtered.calls})).keep(keys...)
	for _, cell := range cells {
		r.attrs = append(r.attrs, attribute{name: cell.name, column: above.add(cell.expr, cell.name)})
	}
	r.node = b.unnest(above.node)
	return r, nil
}

func (s *scope) names(names []*ast.Name) (_ []plan.Expr, err error) {
	exprs := make([]plan.Expr, len(names))
	for i, name := range names {
		if exprs[i], err = s.expr(name); err != nil {
			return nil, err
		}
	}
	return exprs, nil
}

func (s *scope) pivotMeasures(items []ast.SelectItem) (measures []output, err error) {
	for _, item := range items {
		o, err := s.plainItem(item)
		if err != nil {
			return nil, err
		}
		if stray := strayColumn(o.expr, plan.SetOf(s.input.node.Output()), nil); stray != nil || !s.aggregation.results.Touches(o.expr) {
			return nil, sqlerr.New(sqlerr.GroupingError, "AGGREGATE_FUNCTION_REQUIRED_FOR_PIVOT", "PIVOT needs aggregates, and %s is not one.", o.name).At(o.pos)
		}
		measures = append(measures, o)
	}
	return measures, nil
}

// pivotValue returns the condition for one value of a pivot's columns, and the value's name.
func (b *binder) pivotValue(item ast.SelectItem, columns []plan.Expr) (matches plan.Expr, name string, err error) {
	parts := []ast.Expr{item.X}
	if row, ok := item.X.(*ast.Row); ok && len(columns) > 1 {
		parts = row.Items
	}
	values, err := b.newScope(nil, nil, "the values of PIVOT").exprs(parts...)
	if err != nil {
		return nil, "", err
	}
	mismatch := sqlerr.New(sqlerr.DatatypeMismatch, "PIVOT_VALUE_DATA_TYPE_MISMATCH", "The value does not have the type of the pivot's columns, %s.", typeList(columns))
	if len(values) != len(columns) {
		return nil, "", mismatch
	}
	tests, texts := make([]plan.Expr, len(values)), make([]string, len(values))
	for i, value := range values {
		if value, err = b.cast(value, columns[i].DataType(), function.CastExplicit); err != nil {
			return nil, "", mismatch
		}
		if tests[i], err = b.call("<=>", columns[i], value); err != nil {
			return nil, "", err
		}
		v, err := b.evaluate(values[i])
		if err != nil {
			return nil, "", err
		}
		if texts[i] = "null"; !v.IsNull(0) {
			texts[i] = string(function.AppendText(nil, v, 0, b.env.Zone))
		}
	}
	if name = strings.Join(texts, ", "); item.Alias != nil {
		name = item.Alias.Name
	} else if len(texts) > 1 {
		name = "{" + name + "}"
	}
	return and(tests...), name, nil
}

// pivotCells adds to filtered the calls for one value, and returns that value's measures.
func (b *binder) pivotCells(measures []output, calls []plan.AggregateCall, matches plan.Expr, filtered *aggregation) []plan.Expr {
	results := map[*plan.Column]plan.Expr{}
	for _, call := range calls {
		if call.Filter != nil {
			call.Filter = and(matches, call.Filter)
		} else {
			call.Filter = matches
		}
		results[call.Column] = filtered.add(call)
	}
	// Spark gives NULL for a value without rows, even for count, if all measures are of these types.
	nullIfAbsent := !slices.ContainsFunc(measures, func(o output) bool {
		return !o.expr.DataType().IsNumeric() && o.expr.DataType().Kind != types.KindBoolean
	})
	cells := make([]plan.Expr, len(measures))
	for i, measure := range measures {
		if cells[i] = b.substitute(measure.expr, results); nullIfAbsent {
			rows := filtered.add(plan.AggregateCall{Fn: b.aggregateOf("count"), Filter: matches})
			cells[i] = choose(must(b.call(">", rows, bigintConst(0))), cells[i], nullConst(cells[i].DataType()))
		}
	}
	return cells
}
