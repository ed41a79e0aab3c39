// Package plan holds typed query plans as plain data.
package plan

import (
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Expr is a typed expression. It is never changed once built, so expressions share their parts.
type Expr interface {
	DataType() *types.Type
}

// Column is a value that one node defines and later nodes use. Its address is its identity.
type Column struct {
	Name string
	Type *types.Type
	// Declared, if not nil, is Type with the CHAR and VARCHAR lengths of the table's column that this is.
	Declared *types.Type
	Origin   types.Origin
}

// Const is a constant.
type Const struct {
	Value *vector.Vector // one row
	// Folded says that it was computed, not written as a literal.
	Folded bool
}

// Param is a parameter whose value is not known yet. A plan that holds one can't run.
type Param struct {
	// Index counts from 0. It is negative for a parameter of a SQL function that is being checked.
	Index int
	Type  *types.Type
}

// Call applies a function to arguments of exactly its parameters' types.
type Call struct {
	Fn   *function.Scalar
	Args []Expr
}

// Logic is AND or OR. An operand is evaluated only on the rows that earlier ones left open.
type Logic struct {
	Or   bool
	Args []Expr
}

// Case holds conditions and results in turn, and then the result for all other rows.
type Case struct {
	Args []Expr
}

// Coalesce is the first of its arguments that is not NULL.
type Coalesce struct {
	Args []Expr
}

// Field is a field of a struct.
type Field struct {
	Struct Expr
	Index  int
}

// Lambda is a function given to another as an argument. Its type is that of its body.
type Lambda struct {
	Params []*Variable
	Body   Expr
}

// Variable is a parameter of a Lambda. Its address is its identity.
type Variable struct {
	Name string
	Type *types.Type
}

// Scalar is the value of an uncorrelated query with one column, or NULL if it has no row.
type Scalar struct {
	Subplan *Subplan
}

// SubqueryKind says how a subquery becomes a value.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// Subquery is a query inside an expression. The planner turns each into joins or a Scalar.
type Subquery struct {
	Kind SubqueryKind
	Root Node
	// Tests compare the operands of IN with the columns of Root.
	Tests []Expr
}

// DataType implements Expr.
func (e *Column) DataType() *types.Type { return e.Type }

// DataType implements Expr.
func (e *Const) DataType() *types.Type { return e.Value.Type }

// DataType implements Expr.
func (e *Param) DataType() *types.Type { return e.Type }

// DataType implements Expr.
func (e *Call) DataType() *types.Type { return e.Fn.Result }

// DataType implements Expr.
func (e *Logic) DataType() *types.Type { return types.Boolean }

// DataType implements Expr.
func (e *Case) DataType() *types.Type { return e.Args[1].DataType() }

// DataType implements Expr.
func (e *Coalesce) DataType() *types.Type { return e.Args[0].DataType() }

// DataType implements Expr.
func (e *Field) DataType() *types.Type { return e.Struct.DataType().Fields[e.Index].Type }

// DataType implements Expr.
func (e *Lambda) DataType() *types.Type { return e.Body.DataType() }

// DataType implements Expr.
func (e *Variable) DataType() *types.Type { return e.Type }

// DataType implements Expr.
func (e *Scalar) DataType() *types.Type { return e.Subplan.Columns[0].Type }

// DataType implements Expr.
func (e *Subquery) DataType() *types.Type {
	if e.Kind == ScalarSubquery {
		return e.Root.Output()[0].Type
	}
	return types.Boolean
}

// IsVolatile reports whether e can give different results for one row.
func IsVolatile(e Expr) bool { return AnyVolatile([]Expr{e}) }

// AnyVolatile reports whether one of exprs is volatile.
func AnyVolatile(exprs []Expr) bool {
	return AnyOf(exprs, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Fn.Volatile
	})
}

// CanFail reports whether some row can make e raise an error.
func CanFail(e Expr) bool {
	return Any(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && !call.Fn.Total
	})
}

// Exprs returns columns as expressions.
func Exprs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}

// Types returns the type of each expression.
func Types[E Expr](exprs []E) []*types.Type {
	list := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.DataType()
	}
	return list
}

// Comparison takes apart `x op constant` or `constant op x`, and returns op as if x came first.
func Comparison(e Expr) (x Expr, op string, value *vector.Vector, ok bool) {
	call, isCall := e.(*Call)
	if !isCall || mirrored[call.Fn.Name] == "" {
		return nil, "", nil, false
	}
	if c, isConst := call.Args[1].(*Const); isConst {
		return call.Args[0], call.Fn.Name, c.Value, true
	}
	if c, isConst := call.Args[0].(*Const); isConst {
		return call.Args[1], mirrored[call.Fn.Name], c.Value, true
	}
	return nil, "", nil, false
}

var mirrored = map[string]string{"=": "=", "!=": "!=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// CallOf returns the arguments of e if it is a call of the function with that main name.
func CallOf(e Expr, name string) ([]Expr, bool) {
	if call, ok := e.(*Call); ok && call.Fn.Name == name {
		return call.Args, true
	}
	return nil, false
}

// Unwiden strips casts from one integer type to a wider one, which change no value.
func Unwiden(e Expr) Expr {
	for {
		args, ok := CallOf(e, "cast")
		if !ok || !e.DataType().IsInteger() || !args[0].DataType().IsInteger() || args[0].DataType().Kind > e.DataType().Kind {
			return e
		}
		e = args[0]
	}
}
