package planner

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func invalidValues(kind string, at ast.Node, format string, args ...any) error {
	return sqlerr.New(sqlerr.SyntaxError, "INVALID_INLINE_TABLE."+kind, format, args...).At(at.Position())
}

// values binds a VALUES list. In an INSERT, targets are the columns that its own are for.
func (b *binder) values(v *ast.Values, outer *scope, targets []types.Field) (*relation, error) {
	width := len(v.Rows[0])
	if v.Alias != nil && v.Alias.Columns != nil {
		width = len(v.Alias.Columns)
	}
	for i, row := range v.Rows {
		if len(row) != width {
			return nil, invalidValues("NUM_COLUMNS_MISMATCH", row[0], "Row %d of VALUES has %d columns, where %d are needed.", i+1, len(row), width)
		}
	}
	s, r := b.newScope(nil, outer, "VALUES"), &relation{}
	cells := make([][]plan.Expr, width)
	for i := range width {
		var target *types.Field
		if len(targets) == width {
			target = &targets[i]
		}
		var err error
		if cells[i], err = s.valuesColumn(v, i, target); err != nil {
			return nil, err
		}
		name := fmt.Sprint("col", i+1)
		if b.env.Postgres {
			name = fmt.Sprint("column", i+1)
		}
		r.attrs = append(r.attrs, attribute{name: name, column: &plan.Column{Name: name, Type: cells[i][0].DataType()}})
		b.noteUntyped(r.attrs[i].column, cells[i][0])
	}
	var err error
	if r.node, err = b.valuesNode(v, r.columns(), cells); err != nil {
		return nil, err
	}
	return r.aliased(v.Alias)
}

func (s *scope) valuesColumn(v *ast.Values, column int, target *types.Field) (_ []plan.Expr, err error) {
	cells := make([]plan.Expr, len(v.Rows))
	for i, row := range v.Rows {
		if target != nil && isDefault(row[column]) {
			cells[i], err = s.defaultValue(*target)
		} else if cells[i], err = s.expr(row[column]); err == nil && target != nil {
			cells[i], err = s.guessTarget(cells[i], *target)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, row[column].Position())
		}
	}
	common, ok := s.commonType(cells)
	parses := ok && slices.ContainsFunc(cells, func(e plan.Expr) bool { return losesText(e.DataType(), common) })
	if parses && target != nil && target.Type.Kind != types.KindNull {
		// On its way through the type of the other rows, '01' would become '1'.
		for i, cell := range cells {
			if cells[i], err = s.store(cell, *target, false); err != nil {
				return nil, sqlerr.Locate(err, v.Rows[i][column].Position())
			}
		}
		return cells, nil
	}
	if !ok || parses && s.env.Spark {
		return nil, invalidValues("INCOMPATIBLE_TYPES_IN_INLINE_TABLE", v, "Column %d of VALUES mixes %s.", column+1, typeList(cells))
	}
	for i, cell := range cells {
		if cells[i], err = s.cast(cell, common, function.CastImplicit); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// losesText reports whether a cast makes a string, at any depth, into something else.
func losesText(from, to *types.Type) bool {
	if from.IsNested() && from.Kind == to.Kind {
		return !slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return !losesText(a.Type, b.Type) })
	}
	return from.Kind == types.KindString && to.Kind != types.KindString
}

func isString(e plan.Expr) bool { return e.DataType().Kind == types.KindString }

// valuesNode evaluates the cells, or if some depend on a query, makes a union of one-row queries.
func (b *binder) valuesNode(v *ast.Values, columns []*plan.Column, cells [][]plan.Expr) (plan.Node, error) {
	if slices.ContainsFunc(slices.Concat(cells...), func(e plan.Expr) bool { return !isClosed(e) }) {
		union := &plan.Union{Columns: columns}
		for row := range v.Rows {
			p := project(oneRow())
			for i, c := range columns {
				p.define(twin(c), cells[i][row])
			}
			union.Inputs, union.From = append(union.Inputs, b.unnest(p.node)), append(union.From, slices.Clone(p.node.Columns))
		}
		return union, nil
	}
	rows := &vector.Batch{Len: len(v.Rows)}
	for i, c := range columns {
		values := vector.NewBuilder(nil, c.Type, rows.Len)
		for row, cell := range cells[i] {
			value, err := b.evaluate(cell)
			if err != nil && !hasParam(cell) {
				return nil, sqlerr.Locate(err, v.Rows[row][i].Position())
			} else if err != nil {
				value = vector.Nulls(c.Type, 1)
			}
			values.AppendRow(value, 0)
		}
		rows.Cols = append(rows.Cols, values.Vector())
	}
	return &plan.Values{Columns: columns, Rows: rows}, nil
}
