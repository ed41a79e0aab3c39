package planner

import (
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

func (s *scope) scalarSubquery(e *ast.Subquery) (plan.Expr, error) {
	r, err := s.query(e.Query, s)
	if err != nil {
		return nil, err
	}
	columns := r.columns()
	if len(columns) != 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
			"A subquery used as a value must have one column, not %d.", len(columns))
	}
	if e.Array {
		if r, err = s.gathered(r); err != nil {
			return nil, err
		}
		columns = r.columns()
	}
	if len(freeColumns(r.node)) == 0 {
		// A second row is enough to know that there are too many.
		return &plan.Scalar{Subplan: &plan.Subplan{Name: "subquery", Root: &plan.Limit{Input: r.node, Count: 2}, Columns: columns}}, nil
	}
	return &plan.Subquery{Kind: plan.ScalarSubquery, Root: project(r.node).keep(columns...).node}, nil
}

func (s *scope) exists(e *ast.Exists) (plan.Expr, error) {
	r, err := s.query(e.Query, s)
	if err != nil {
		return nil, err
	}
	root := existenceOf(r.node)
	if len(freeColumns(root)) > 0 {
		return &plan.Subquery{Kind: plan.ExistsSubquery, Root: root}, nil
	}
	p := project(&plan.Limit{Input: root, Count: 1})
	found := p.add(boolConst(true), "found")
	return coalesce(&plan.Scalar{Subplan: &plan.Subplan{Name: "exists", Root: p.node, Columns: []*plan.Column{found}}}, boolConst(false)), nil
}

// existenceOf strips the operators that can't change whether there is a row.
func existenceOf(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return existenceOf(n.Input)
	case *plan.Sort:
		return existenceOf(n.Input)
	case *plan.Limit:
		if n.Offset == 0 && n.Count != 0 {
			return existenceOf(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return existenceOf(n.Input)
		}
	}
	return n
}

// anyRow binds x op ANY (query). With =, that is IN.
func (s *scope) anyRow(op string, x ast.Expr, query *ast.Query) (plan.Expr, error) {
	r, err := s.query(query, s)
	if err != nil {
		return nil, err
	}
	operands := []ast.Expr{x}
	if row, ok := x.(*ast.Row); ok && op != "=" {
		return nil, sqlerr.Unsupported("A row in this comparison with ANY or ALL")
	} else if ok {
		operands = row.Items
	} else if call, ok := x.(*ast.Call); ok && op == "=" && builtinName(call.Name) == "struct" && len(r.visible()) > 1 {
		operands = call.Args
	}
	values, err := s.exprs(operands...)
	if err != nil {
		return nil, err
	}
	columns := r.columns()
	if len(values) != len(columns) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
			"IN has %d values on its left, but its subquery has %d columns.", len(values), len(columns))
	}
	// The subquery gets columns of its own, in case it selects one of the outer query's.
	p, q := project(r.node), &plan.Subquery{Kind: plan.InSubquery}
	for i, value := range values {
		column := twin(columns[i])
		p.define(column, columns[i])
		test, err := s.call(op, value, column)
		if err != nil {
			return nil, err
		}
		q.Tests = append(q.Tests, test)
	}
	q.Root = p.node
	return q, nil
}

func hasSubquery(e plan.Expr) bool { return plan.Any(e, isSubquery) }

func isSubquery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}
