package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// Strings carry no collation. COLLATE UTF8_LCASE puts the operands of a comparison, or a term of an
// ordering, in lower case, and anywhere else it is refused.

func ignoresCase(e ast.Expr) bool {
	c, ok := e.(*ast.Collate)
	return ok && strings.EqualFold(c.Collation[len(c.Collation)-1], "UTF8_LCASE")
}

// comparands binds values that are compared with each other.
func (s *scope) comparands(operands ...ast.Expr) (_ []plan.Expr, err error) {
	if !slices.ContainsFunc(operands, ignoresCase) {
		return s.exprs(operands...)
	}
	args := make([]plan.Expr, len(operands))
	for i, e := range operands {
		if args[i], err = s.lowered(e); err != nil {
			return nil, sqlerr.Locate(err, e.Position())
		}
	}
	return args, nil
}

// collated binds a term of an ordering.
func (s *scope) collated(e ast.Expr) (plan.Expr, error) {
	args, err := s.comparands(e)
	if err != nil {
		return nil, err
	}
	return args[0], nil
}

// lowered binds an operand of a comparison that ignores case. One that is not text stays as it is.
func (s *scope) lowered(e ast.Expr) (plan.Expr, error) {
	c, isCollated := e.(*ast.Collate)
	if isCollated && !ignoresCase(c) {
		return nil, sqlerr.New("42P21", "COLLATION_MISMATCH.EXPLICIT", "The operands of a comparison can't have different collations.")
	} else if isCollated {
		e = c.X
	}
	x, err := s.expr(e)
	switch {
	case err != nil:
		return nil, err
	case isString(x) || x.DataType().Kind == types.KindNull:
		return s.call("lower", x)
	case isCollated:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "COLLATE needs a STRING, not %s.", x.DataType().SQL())
	}
	return x, nil
}

// bytewiseCollations are PostgreSQL's names for the one order of strings that there is here.
var bytewiseCollations = []string{"default", "C", "POSIX", "ucs_basic"}

func (s *scope) collate(e *ast.Collate) (plan.Expr, error) {
	name := e.Collation[len(e.Collation)-1]
	if !s.env.Spark && slices.ContainsFunc(bytewiseCollations, func(known string) bool { return strings.EqualFold(known, name) }) {
		return s.expr(e.X)
	}
	return s.operator("collate", e.X, &ast.Literal{Pos: e.Pos, Kind: ast.String, Text: name})
}
