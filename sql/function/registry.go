package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// variadic, as an entry's maxArgs, allows any number of arguments.
const variadic = -1

// entry is one built-in function. It has one binder, or none if the planner itself provides it.
type entry struct {
	// names are separated by spaces, with the main name first.
	names string
	// usage is the argument list, such as "(str, pos[, len])", and help one sentence.
	usage, help      string
	minArgs, maxArgs int
	scalar           func(*Call) (*Scalar, error)
	aggregate        func(*Call) (*Aggregate, error)
	// ignoresNulls says that the function takes IGNORE NULLS.
	ignoresNulls bool
	// lambdas, keywords and ordered say that it takes lambda functions, named arguments and WITHIN GROUP.
	lambdas, keywords, ordered bool
	// generator says that scalar binds a function whose result is an array of structs, each of which
	// becomes a row. Under a name that ends in _outer, an empty or NULL array becomes a row of NULLs.
	generator bool
	// set says that scalar binds a function whose result is an array, each element of which becomes a row.
	set bool
	// unsupported says that the function is one of Spark's that only fails here, with the reason in help.
	unsupported bool
	family      string
}

var registry = map[string]*entry{}

// register adds a family's functions. Each family's file calls it from init.
func register(family string, entries ...entry) {
	for _, e := range entries {
		e.family = family
		for name := range strings.FieldsSeq(e.names) {
			if registry[name] != nil {
				panic("function registered twice: " + name)
			}
			registry[name] = &e
		}
	}
}

func (e *entry) mainName() string {
	name, _, _ := strings.Cut(e.names, " ")
	return name
}

// IsAggregate reports whether name, in lower case, is an aggregate function.
func IsAggregate(name string) bool { return registry[name] != nil && registry[name].aggregate != nil }

// IsGenerator reports whether name, in lower case, is a function that makes rows. Bind gives it as
// a function whose result is an array of structs.
func IsGenerator(name string) bool { return registry[name] != nil && registry[name].generator }

// AsksServer reports whether name, in lower case, is a function that reads the catalog or the settings, or acts on a connection.
func AsksServer(name string) bool {
	e := registry[name]
	return e != nil && (e.family == catalogFamily || e.family == "connection")
}

// Exists reports whether name, in lower case, is a built-in function.
func Exists(name string) bool { return registry[name] != nil }

// Bind chooses the types and the kernel for a call of a scalar function or an operator.
func Bind(call *Call) (*Scalar, error) {
	if bound, err := bindPostgresForm(call); bound != nil || err != nil {
		if bound != nil {
			bound.Call, bound.Env = nil, call.Env // it may be built on a function of Spark's, but means something else
		}
		return bound, err
	}
	return bindRegistered(call)
}

func bindRegistered(call *Call) (*Scalar, error) {
	e, err := lookup(call)
	if err != nil {
		return nil, err
	}
	if e.scalar == nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "NOT_A_SCALAR_FUNCTION", "%s is not a scalar function.", types.Quote(call.Name))
	}
	if AsksServer(call.Name) {
		call.Env.varies(call.Name + "()")
	}
	bound, err := e.scalar(call)
	if err != nil {
		return nil, err
	}
	if bound.Name == "" {
		bound.Name = e.mainName()
	}
	if e.family != postgresFamily {
		bound.Call = call
	}
	if w := workloads[e.mainName()]; w != nil {
		bound.Kernel = w.meter(bound.Kernel)
	}
	bound.Env = call.Env
	return bound, nil
}

// BindAggregate is Bind for a name that IsAggregate accepts. count(*) is count with no argument.
func BindAggregate(call *Call) (*Aggregate, error) {
	e, err := lookup(call)
	if err != nil {
		return nil, err
	}
	if call.Env.Postgres && call.Name == "avg" && call.Args[0].Type.IsInteger() {
		// PostgreSQL's is a numeric with 16 decimals.
		call.Args[0] = Arg{Type: types.Decimal(32, 12)}
	}
	bound, err := e.aggregate(call)
	if err == nil && bound.Name == "" {
		bound.Name = e.mainName()
	}
	if err == nil && bound != RowCount && e.family != postgresFamily {
		bound.Call = call
	}
	return bound, err
}

func lookup(call *Call) (*entry, error) {
	e := registry[call.Name]
	if e != nil && e.family == postgresFamily && (call.Env == nil || call.Env.Spark) {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVED_ROUTINE", "Cannot resolve the function %s.", types.Quote(call.Name)).
			WithHint("It is PostgreSQL's, and only the default dialect has it.")
	}
	if e == nil {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVED_ROUTINE", "Cannot resolve the function %s.%s",
			types.Quote(call.Name), sqlerr.Suggest(call.Name, slices.Collect(maps.Keys(registry))))
	}
	if n := len(call.Args); n < e.minArgs || e.maxArgs != variadic && n > e.maxArgs {
		return nil, WrongArgCount(call.Name, e.arity(), n).WithHint("Usage: %s%s", call.Name, e.usage)
	}
	if call.IgnoreNulls && !e.ignoresNulls {
		return nil, UnsupportedSyntax(call.Name, "IGNORE NULLS")
	}
	if call.Order != nil && !e.ordered {
		return nil, UnsupportedSyntax(call.Name, "WITHIN GROUP or ORDER BY")
	}
	for _, arg := range call.Args {
		if arg.Lambda != nil && !e.lambdas {
			return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
				"The function %s does not take a lambda function.", types.Quote(call.Name))
		}
		if arg.Keyword != "" && !e.keywords {
			return nil, sqlerr.New(sqlerr.UndefinedFunction, "NAMED_PARAMETERS_NOT_SUPPORTED", "The function %s does not take named arguments.", types.Quote(call.Name))
		}
	}
	return e, nil
}

func (e *entry) arity() string {
	switch e.maxArgs {
	case e.minArgs:
		return fmt.Sprint(e.minArgs)
	case variadic:
		return fmt.Sprintf("at least %d", e.minArgs)
	}
	return fmt.Sprintf("%d to %d", e.minArgs, e.maxArgs)
}

// WrongArgCount reports a call with got arguments where want are needed.
func WrongArgCount(name, want string, got int) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedFunction, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
		"The function %s takes %s arguments, but was given %d.", types.Quote(name), want, got)
}

// UnsupportedSyntax reports a clause, such as DISTINCT, on a function that does not take it.
func UnsupportedSyntax(name, clause string) *sqlerr.Error {
	return sqlerr.New(sqlerr.SyntaxError, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
		"The function %s does not take %s.", types.Quote(name), clause)
}
