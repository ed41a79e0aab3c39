package planner

import (
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

// isAll reports whether a list of terms is the word ALL, and no column has that name.
func (s *scope) isAll(terms ...ast.Expr) bool {
	if len(terms) != 1 {
		return false
	}
	name, ok := terms[0].(*ast.Name)
	if !ok || name.Quoted || len(name.Parts) != 1 || !strings.EqualFold(name.Parts[0], "all") {
		return false
	}
	found, _, _ := s.findLocal(name.Parts)
	return found == nil
}

// term binds an item of GROUP BY or ORDER BY, where a number is a position in the select list.
func (s *scope) term(e ast.Expr, class string) (plan.Expr, error) {
	position, ok := ordinal(e)
	if !ok {
		return s.expr(e)
	}
	if position < 1 || position > len(s.outputs) {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, class, "Position %d in %s is not in the select list, which has %d columns.",
			position, s.clause, len(s.outputs)).At(e.Position())
	}
	return s.outputs[position-1].expr, nil
}

func ordinal(e ast.Expr) (int, bool) {
	number, ok := e.(*ast.Literal)
	if !ok || number.Kind != ast.Number {
		return 0, false
	}
	position, err := strconv.ParseInt(number.Text, 10, 32)
	return int(position), err == nil
}

func (s *scope) orderBy(bound *selection, items []ast.SortItem) error {
	if len(items) == 1 && s.isAll(items[0].X) {
		all := items[0]
		items = nil
		for i := range s.outputs {
			all.X = &ast.Literal{Pos: ast.Pos(all.X.Position()), Kind: ast.Number, Text: strconv.Itoa(i + 1)}
			items = append(items, all)
		}
	}
	for _, item := range items {
		e, err := s.sortTerm(item.X)
		if err != nil {
			return err
		}
		key, err := sortKey(e, item)
		if err != nil {
			return err
		}
		bound.order, bound.orderAt = append(bound.order, key), append(bound.orderAt, item.X.Position())
	}
	return nil
}

func (s *scope) sortTerm(e ast.Expr) (plan.Expr, error) {
	if ignoresCase(e) {
		return s.collated(e)
	}
	return s.term(e, "ORDER_BY_POS_OUT_OF_RANGE")
}

func sortKey(e plan.Expr, item ast.SortItem) (plan.SortKey, error) {
	if !e.DataType().Orderable() {
		return plan.SortKey{}, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
			"Values of type %s can't be sorted.", e.DataType().SQL()).At(item.X.Position())
	}
	return plan.SortKey{Expr: e, Descending: item.Desc, NullsLast: !item.NullsFirst}, nil
}

func (s *scope) sortKeys(items []ast.SortItem) (keys []plan.SortKey, err error) {
	for _, item := range items {
		e, err := s.collated(item.X)
		if err != nil {
			return nil, err
		}
		key, err := sortKey(e, item)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}
