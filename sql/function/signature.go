package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// signature is the binder of a function with one result type and one list of parameter types.
func signature(result *types.Type, b body, params ...*types.Type) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) { return call.bind(result, b, params...) }
}

// bind checks the arguments as expect does, and binds b to them.
func (call *Call) bind(result *types.Type, b body, want ...*types.Type) (*Scalar, error) {
	params, err := call.expect(want...)
	if err != nil {
		return nil, err
	}
	return b.scalar(result, params...), nil
}

// expect checks that each argument casts implicitly to the type wanted, and returns a type for each
// argument. The last type repeats, spare ones are dropped, and nil takes an argument as it is.
func (call *Call) expect(want ...*types.Type) ([]*types.Type, error) {
	params := make([]*types.Type, len(call.Args))
	for i, arg := range call.Args {
		params[i] = want[min(i, len(want)-1)]
		if params[i] == nil {
			params[i] = arg.Type
		} else if !castsImplicitly(call.Env, arg.Type, params[i]) {
			return nil, call.wrongType(i, params[i].SQL())
		}
	}
	return params, nil
}

// oneOf returns the choice that is the type of argument i, or else the first to which it casts implicitly.
func (call *Call) oneOf(i int, choices ...*types.Type) (*types.Type, error) {
	t := call.Args[i].Type
	if slices.ContainsFunc(choices, t.Equal) {
		return t, nil
	}
	names := make([]string, len(choices))
	for j, choice := range choices {
		if castsImplicitly(call.Env, t, choice) {
			return choice, nil
		}
		names[j] = choice.SQL()
	}
	return nil, call.wrongType(i, strings.Join(names, " or "))
}

// numeric returns the type of argument i as a number: its own, or DOUBLE for a string or NULL.
func (call *Call) numeric(i int) (*types.Type, error) {
	switch t := call.Args[i].Type; {
	case t.IsNumeric():
		return t, nil
	case t.Kind == types.KindString || t.Kind == types.KindNull:
		return types.Double, nil
	}
	return nil, call.wrongType(i, "NUMERIC")
}

// argTypes lists the types of the arguments.
func (call *Call) argTypes() []*types.Type {
	list := make([]*types.Type, len(call.Args))
	for i, arg := range call.Args {
		list[i] = arg.Type
	}
	return list
}

// wrongType reports that argument i is not of the type that want describes.
func (call *Call) wrongType(i int, want string) *sqlerr.Error {
	return call.mismatch("UNEXPECTED_INPUT_TYPE", "argument %d must be %s, but it is %s", i+1, want, call.Args[i].Type.SQL())
}

// mismatch reports a fault in the arguments, with a subclass of DATATYPE_MISMATCH.
func (call *Call) mismatch(subclass, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH."+subclass,
		"Cannot resolve %s: %s.", types.Quote(call.Name), fmt.Sprintf(format, args...))
}

// castsImplicitly reports whether a function that wants the type to accepts an argument of the type from.
func castsImplicitly(env *Env, from, to *types.Type) bool {
	switch {
	case from.Kind == types.KindString && !to.IsNested():
		lenient := to.IsNumeric() || to.IsDatetime() || to.Kind == types.KindString || to.Kind == types.KindBinary
		return lenient || env.ANSI && to.Kind != types.KindCalendarInterval && to.Kind != types.KindNull
	case from.Kind == types.KindString && to.Kind == types.KindArray:
		return !env.Spark
	case !env.ANSI && from.IsNested() && from.Kind == to.Kind:
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return castsImplicitly(env, a.Type, b.Type) })
	}
	return storable(from, to)
}

// storable reports whether ANSI store assignment allows a value of one type into a column of another.
func storable(from, to *types.Type) bool {
	switch {
	case from.Kind == types.KindNull:
		return true
	case from.IsNested():
		return from.Kind == to.Kind &&
			slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return storable(a.Type, b.Type) })
	}
	return from.Kind == to.Kind || to.Kind == types.KindString ||
		from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
}

// exactly is expect without implicit casts, except from VOID.
func (call *Call) exactly(want ...*types.Type) ([]*types.Type, error) {
	for i, arg := range call.Args {
		if t := want[min(i, len(want)-1)]; t != nil && arg.Type.Kind != types.KindNull && arg.Type.Kind != t.Kind {
			return nil, call.wrongType(i, t.SQL())
		}
	}
	return call.expect(want...)
}

// bindReading is bind with exactly, for a body that reads only the first arguments.
func (call *Call) bindReading(reads int, result *types.Type, b body, want ...*types.Type) (*Scalar, error) {
	params, err := call.exactly(want...)
	if err != nil {
		return nil, err
	}
	s := b.scalar(result, params...)
	s.Reads = reads
	return s, nil
}

// exactSignature is signature for a function of one argument that takes no implicit cast.
func exactSignature(result *types.Type, b body, param *types.Type) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) {
		if _, err := call.exactly(param); err != nil {
			return nil, err
		}
		return b.scalar(result, param), nil
	}
}

// integer returns the type of argument i, which must be an integer, or INT for NULL.
func (call *Call) integer(i int) (*types.Type, error) {
	switch t := call.Args[i].Type; {
	case t.IsInteger():
		return t, nil
	case t.Kind == types.KindNull:
		return types.Int, nil
	}
	return nil, call.wrongType(i, "an integer")
}

// refuseInSpark fails in the spark dialect unless each of these arguments has one of the kinds. Spark
// converts no argument of some functions, but the default dialect does, for PostgreSQL's clients.
func (call *Call) refuseInSpark(want string, kinds []types.Kind, args ...int) error {
	for _, i := range args {
		if call.Env.Spark && i < len(call.Args) && !slices.Contains(kinds, call.Args[i].Type.Kind) {
			return call.wrongType(i, want)
		}
	}
	return nil
}

var upToInt = []types.Kind{types.KindTinyInt, types.KindSmallInt, types.KindInt}

// argumentsByName returns, for each parameter, which argument it is, or -1. The first is required.
func (call *Call) argumentsByName(parameters ...string) ([]int, error) {
	const state = "4274K"
	places := slices.Repeat([]int{-1}, len(parameters))
	for i, arg := range call.Args {
		at := i
		if arg.Keyword != "" {
			at = slices.IndexFunc(parameters, func(name string) bool { return strings.EqualFold(name, arg.Keyword) })
		} else if i > 0 && call.Args[i-1].Keyword != "" {
			return nil, sqlerr.New(state, "UNEXPECTED_POSITIONAL_ARGUMENT", "An argument of %s without a name follows one with a name.", types.Quote(call.Name))
		}
		if at < 0 {
			return nil, sqlerr.New(state, "UNRECOGNIZED_PARAMETER_NAME", "The function %s has no parameter %s.%s",
				types.Quote(call.Name), types.Quote(arg.Keyword), sqlerr.Suggest(arg.Keyword, parameters))
		}
		if places[at] >= 0 {
			return nil, sqlerr.New(state, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "The parameter %s of %s is given twice.", types.Quote(parameters[at]), types.Quote(call.Name))
		}
		places[at] = i
	}
	if places[0] < 0 {
		return nil, sqlerr.New(state, "REQUIRED_PARAMETER_NOT_FOUND", "The function %s needs its parameter %s.", types.Quote(call.Name), types.Quote(parameters[0]))
	}
	return places, nil
}
