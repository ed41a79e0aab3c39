package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (b *binder) unpivot(u *ast.Unpivot, outer *scope) (*relation, error) {
	input, err := b.from(u.Input, outer)
	if err != nil {
		return nil, err
	}
	s, used := b.newScope(input, outer, "UNPIVOT"), plan.ColumnSet{}
	labels, values := make([]plan.Expr, len(u.Groups)), make([][]plan.Expr, len(u.ValueColumns))
	for i, group := range u.Groups {
		exprs, err := s.names(group.Columns)
		if err != nil {
			return nil, err
		}
		if len(exprs) != len(values) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "UNPIVOT_VALUE_SIZE_MISMATCH", "Each group of UNPIVOT must have %d columns.", len(values)).At(group.Columns[0].Position())
		}
		var names []string
		for j, e := range exprs {
			values[j], names = append(values[j], e), append(names, ownName(group.Columns[j]))
		}
		if labels[i] = stringConst(strings.Join(names, "_")); group.Alias != nil {
			labels[i] = stringConst(group.Alias.Name)
		}
		used.Add(plan.Exprs(columnsAmong(exprs))...)
	}
	r := &relation{attrs: slices.DeleteFunc(input.visible(), func(a attribute) bool { return used[a.column] })}
	kept := project(input.node).keep(r.columns()...).node.Columns
	added, present := []*plan.Column{{Name: u.NameColumn, Type: types.String}}, []plan.Expr(nil)
	for j, name := range u.ValueColumns {
		mixed := slices.ContainsFunc(values[j], isString) && slices.ContainsFunc(values[j], func(e plan.Expr) bool { return !isString(e) && e.DataType().Kind != types.KindNull })
		unified, err := b.unify("", values[j])
		if err != nil || mixed {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "The columns for %s have no common type: %s.", types.Quote(name), typeList(values[j]))
		}
		values[j], added = unified, append(added, &plan.Column{Name: name, Type: unified[0].DataType()})
		present = append(present, must(b.call("isnotnull", added[j+1])))
	}
	expand := &plan.Expand{Input: input.node, Columns: slices.Concat(kept, added)}
	for i, label := range labels {
		row := append(plan.Exprs(kept), label)
		for _, column := range values {
			row = append(row, column[i])
		}
		expand.Rows = append(expand.Rows, row)
	}
	if r.node, r.attrs = expand, append(r.attrs, attributesOf(added)...); !u.IncludeNulls {
		r.node = filter(expand, or(present...))
	}
	return r.aliased(u.Alias)
}
