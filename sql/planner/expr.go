package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// maxParams is the most that the protocol can carry.
const maxParams = 65535

// expr binds an expression.
func (s *scope) expr(e ast.Expr) (bound plan.Expr, err error) {
	if bound = s.repeated[e]; bound != nil {
		return bound, nil
	}
	if err = s.descend(1, exprBytes); err == nil {
		bound, err = s.bind(e)
	}
	if s.depth--; err == nil {
		err = s.checkExtent(bound)
	}
	return bound, sqlerr.Locate(err, e.Position())
}

func (s *scope) exprs(list ...ast.Expr) (_ []plan.Expr, err error) {
	bound := make([]plan.Expr, len(list))
	for i, e := range list {
		if bound[i], err = s.expr(e); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func (s *scope) bind(e ast.Expr) (plan.Expr, error) {
	if s.itemsHideKeys && !s.inAggregate {
		if key := s.asKey(e); key != nil {
			return key, nil
		}
	}
	switch e := e.(type) {
	case *ast.Name:
		return s.name(e)
	case *ast.Literal:
		return literal(e)
	case *ast.TypedLiteral:
		return constant(function.Literal(s.env, e.Type, e.Text))
	case *ast.IntervalLiteral:
		return constant(function.IntervalLiteral(s.env, e.Text, e.Qualifier))
	case *ast.Param:
		return s.param(e)
	case *ast.Unary:
		return s.unary(e)
	case *ast.Binary:
		return s.binary(e)
	case *ast.Between:
		return s.negatable(e.Not)(s.between(e))
	case *ast.In:
		return s.negatable(e.Not)(s.in(e))
	case *ast.Like:
		if e.Escape != nil {
			return s.negatable(e.Not)(s.operator(e.Op, e.X, e.Pattern, e.Escape))
		}
		return s.negatable(e.Not)(s.operator(e.Op, e.X, e.Pattern))
	case *ast.Case:
		return s.caseExpr(e)
	case *ast.Cast:
		return s.castExpr(e)
	case *ast.Call:
		return s.callExpr(e)
	case *ast.Row:
		return s.callExpr(&ast.Call{Pos: e.Pos, Name: []string{"struct"}, Args: e.Items})
	case *ast.Alias:
		return s.expr(e.X)
	case *ast.Subquery:
		return s.scalarSubquery(e)
	case *ast.Exists:
		return s.exists(e)
	case *ast.Field:
		x, err := s.expr(e.X)
		if err != nil {
			return nil, err
		}
		return s.field(x, e.Name)
	case *ast.Index:
		return s.index(e)
	case *ast.VariantPath:
		return s.pathAccess(e)
	case *ast.DynamicName:
		parts, err := s.identifier(e.Text)
		if err != nil {
			return nil, err
		}
		return s.name(&ast.Name{Pos: e.Pos, Parts: parts})
	case *ast.Collate:
		return s.collate(e)
	case *ast.Slice:
		return s.slice(e)
	case *ast.Quantified:
		return s.quantified(e)
	case *ast.Lambda:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", "A lambda function can only be an argument of a function that takes one.")
	case *ast.NamedArg:
		return nil, sqlerr.New(sqlerr.SyntaxError, "NAMED_PARAMETERS_NOT_SUPPORTED", "A named argument can't be used in %s.", s.clause)
	case *ast.Star:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_USAGE_OF_STAR_OR_REGEX", "A * can't be used in %s.", s.clause)
	}
	return nil, sqlerr.Internal("The planner can't bind %T.", e)
}

func constant(value *vector.Vector, err error) (plan.Expr, error) {
	if err != nil {
		return nil, err
	}
	return &plan.Const{Value: value}, nil
}

func literal(e *ast.Literal) (plan.Expr, error) {
	switch e.Kind {
	case ast.Boolean:
		return boolConst(e.Text == "true"), nil
	case ast.Number:
		return constant(function.NumberLiteral(e.Text))
	case ast.String:
		return stringConst(e.Text), nil
	}
	return nullConst(types.Null), nil
}

func (s *scope) param(e *ast.Param) (plan.Expr, error) {
	if value := s.options.NamedParams[strings.ToLower(e.Name)]; value != nil && s.view == nil {
		return &plan.Const{Value: value}, nil
	}
	if e.Index < 1 || e.Index > maxParams || s.view != nil {
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "UNBOUND_SQL_PARAMETER", "No value can be given for this parameter.")
	}
	i := e.Index - 1
	for len(s.paramTypes) <= i {
		s.paramTypes = append(s.paramTypes, nil)
	}
	if values := s.options.Params; i < len(values) && values[i] != nil {
		s.paramTypes[i] = values[i].Type
		return &plan.Const{Value: values[i]}, nil
	}
	if s.paramTypes[i] == nil {
		return &plan.Param{Index: i, Type: types.Null}, nil
	}
	return &plan.Param{Index: i, Type: s.paramTypes[i]}, nil
}

func (s *scope) operator(name string, operands ...ast.Expr) (plan.Expr, error) {
	compares := len(operands) > 1 && (negations[name] != "" || name == "<=>" || name == "in")
	bind := s.exprs
	if compares || name == "like" && len(operands) == 2 {
		bind = s.comparands
	}
	args, err := bind(operands...)
	if err != nil {
		return nil, err
	}
	if compares {
		s.padChars(args)
		s.boundInfinities(args)
	} else if name == "concat" {
		return s.concatenate(args[0], args[1])
	}
	return s.call(name, args...)
}

// negatable returns a function that applies NOT to a result, if not is set.
func (s *scope) negatable(not bool) func(plan.Expr, error) (plan.Expr, error) {
	return func(e plan.Expr, err error) (plan.Expr, error) {
		if err != nil || !not {
			return e, err
		}
		return s.not(e), nil
	}
}

// boolean binds an operand that must be BOOLEAN.
func (s *scope) boolean(e ast.Expr, class, what string) (plan.Expr, error) {
	bound, err := s.expr(e)
	if err != nil {
		return nil, err
	}
	bound, err = s.condition(bound, class, what)
	return bound, sqlerr.Locate(err, e.Position())
}

func (s *scope) unary(e *ast.Unary) (plan.Expr, error) {
	if e.Op == "not" {
		return s.negatable(true)(s.logical(false, e.X))
	}
	return s.operator(e.Op, e.X)
}

func (s *scope) binary(e *ast.Binary) (plan.Expr, error) {
	if e.Op == "and" || e.Op == "or" {
		return s.logical(e.Op == "or", chainOf(e)...)
	}
	if e.Op == "concat" && !s.env.Postgres {
		if operands := chainOf(e); len(operands) > longChain {
			return s.concatenateAll(operands)
		}
	}
	return s.operator(e.Op, e.L, e.R)
}

func (s *scope) logical(isOr bool, operands ...ast.Expr) (plan.Expr, error) {
	defer func(outer map[ast.Expr]plan.Expr) { s.repeated = outer }(s.repeated)
	if err := s.bindRepeated(operands); err != nil {
		return nil, err
	}
	args, err := s.exprs(operands...)
	if err != nil {
		return nil, err
	}
	return s.logicOf(isOr, args)
}

func (s *scope) between(e *ast.Between) (plan.Expr, error) {
	args, err := s.comparands(e.X, e.Low, e.High)
	if err != nil {
		return nil, err
	}
	inside, err := s.within(args[0], args[1], args[2])
	if err != nil || !e.Symmetric {
		return inside, err
	}
	reversed, err := s.within(args[0], args[2], args[1])
	if err != nil {
		return nil, err
	}
	return logic(true, []plan.Expr{inside, reversed}), nil
}

func (b *binder) within(x, low, high plan.Expr) (plan.Expr, error) {
	args := []plan.Expr{x, low, high}
	b.boundInfinities(args)
	above, err := b.call(">=", args[0], args[1])
	if err != nil {
		return nil, err
	}
	below, err := b.call("<=", args[0], args[2])
	if err != nil {
		return nil, err
	}
	return and(above, below), nil
}

func (s *scope) in(e *ast.In) (plan.Expr, error) {
	if e.Query != nil {
		return s.anyRow("=", e.X, e.Query)
	}
	return s.operator("in", append([]ast.Expr{e.X}, e.List...)...)
}

func (s *scope) caseExpr(e *ast.Case) (_ plan.Expr, err error) {
	var operand plan.Expr
	if e.Operand != nil {
		if operand, err = s.expr(e.Operand); err != nil {
			return nil, err
		}
	}
	var args []plan.Expr
	for _, when := range e.Whens {
		pair, err := s.exprs(when.Cond, when.Result)
		if err == nil && operand != nil {
			pair[0], err = s.equals(operand, pair[0])
		}
		if err != nil {
			return nil, sqlerr.Locate(err, when.Cond.Position())
		}
		args = append(args, pair...)
	}
	if e.Else != nil {
		last, err := s.expr(e.Else)
		if err != nil {
			return nil, err
		}
		args = append(args, last)
	}
	return s.conditional(args...)
}

// conditional coerces and builds CASE from conditions and results in turn, and perhaps a last result.
func (b *binder) conditional(args ...plan.Expr) (_ plan.Expr, err error) {
	args = slices.Clone(args)
	if len(args)%2 == 0 {
		args = append(args, nullConst(types.Null))
	}
	isResult := func(i int) bool { return i%2 == 1 || i == len(args)-1 }
	var results []plan.Expr
	for i, arg := range args {
		if isResult(i) {
			results = append(results, arg)
		} else if args[i], err = b.condition(arg, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "A condition"); err != nil {
			return nil, err
		}
	}
	if results, err = b.unify("The results of a conditional", results); err != nil {
		return nil, err
	}
	for i := range args {
		if isResult(i) {
			args[i], results = results[0], results[1:]
		}
	}
	return choose(args...), nil
}

func (s *scope) castExpr(e *ast.Cast) (plan.Expr, error) {
	x, err := s.expr(e.X)
	if err != nil {
		return nil, err
	}
	to, mode := e.Type.Unbounded(), function.CastExplicit
	if e.Try {
		mode = function.CastTry
	}
	switch from := x.DataType(); {
	case e.Postgres == "numeric" && from.Kind == types.KindDecimal:
		to = from
	case e.Postgres == "numeric" && from.IsInteger():
		to = types.Decimal(20, 0)
	case e.Postgres == "bytea" && from.Kind == types.KindString && e.Try:
		return nil, sqlerr.Unsupported("TRY_CAST of text to BYTEA")
	case e.Postgres == "bytea" && from.Kind == types.KindString:
		return s.fold(&plan.Call{Fn: function.ParseBytea(), Args: []plan.Expr{x}}), nil
	}
	if cast, err := s.postgresCast(x, e, mode); cast != nil || err != nil {
		return cast, err
	}
	return s.cast(x, to, mode)
}
