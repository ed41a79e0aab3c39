package function

import (
	"math"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/function/internal/regex"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// postgresFamily holds functions that Spark lacks. The spark dialect does not know them.
const postgresFamily = "postgres"

// IsPostgres reports whether name, in lower case, is a function that only PostgreSQL has.
func IsPostgres(name string) bool {
	return registry[name] != nil && registry[name].family == postgresFamily
}

// postgresForms bind PostgreSQL's operators, and the calls of Spark's functions that mean something
// else in PostgreSQL. One returns nil for a call that it leaves to the registry.
var postgresForms map[string]func(*Call) (*Scalar, error)

func init() {
	// These differ from an answer that Spark gives, so they hold only under Env.Postgres.
	overriding := func(bind func(*Call) (*Scalar, error), arities ...int) func(*Call) (*Scalar, error) {
		return func(call *Call) (*Scalar, error) {
			if !call.Env.Postgres || arities != nil && !slices.Contains(arities, len(call.Args)) {
				return nil, nil
			}
			return bind(call)
		}
	}
	operator := func(arity int, bind func(*Call) (*Scalar, error)) func(*Call) (*Scalar, error) {
		return func(call *Call) (*Scalar, error) {
			if len(call.Args) != arity {
				return nil, nil
			}
			return bind(call)
		}
	}
	postgresForms = map[string]func(*Call) (*Scalar, error){
		"regex_match": operator(2, bindRegexMatch), "regex_imatch": operator(2, bindRegexMatch),
		"@>": operator(2, bindContainment), "<@": operator(2, bindContainment), "&&": operator(2, bindContainment),
		"->": operator(2, bindJSONAccess), "->>": operator(2, bindJSONAccess), "#>": operator(2, bindJSONAccess), "#>>": operator(2, bindJSONAccess),
		"#": operator(2, sameAs("^")), "pg_concatenate": operator(2, bindConcatenate), "pg_slice": operator(3, bindPostgresSlice),
		"substring": bindPostgresSubstring, "substr": bindPostgresSubstring, "trunc": bindTruncNumber,
		"regexp_replace": bindPostgresRegexpReplace, "date_trunc": operator(3, bindTruncInZone),
		"encode": operator(2, bindEncodeBytes), "decode": operator(2, bindDecodeBytes),
		"=": operator(2, isEqual.bindSpans), "!=": operator(2, (isLess | isGreater).bindSpans), "<": operator(2, isLess.bindSpans),
		"<=": operator(2, (isLess | isEqual).bindSpans), ">": operator(2, isGreater.bindSpans), ">=": operator(2, (isGreater | isEqual).bindSpans),

		"getitem": overriding(bindPostgresSubscript, 2), "/": overriding(bindIntegerDivision, 2),
		"^": overriding(sameAs("power"), 2), "log": overriding(sameAs("log10"), 1),
		"concat": overriding(bindPostgresConcat), "round": overriding(ofFloating(math.RoundToEven), 1),
		"floor": overriding(ofFloating(math.Floor), 1), "ceil": overriding(ofFloating(math.Ceil), 1), "ceiling": overriding(ofFloating(math.Ceil), 1),
		"+": overriding(bindDateShift, 2), "-": overriding(bindDateShift, 2),
	}
}

// bindPostgresForm returns nil unless the call is one of postgresForms.
func bindPostgresForm(call *Call) (*Scalar, error) {
	bind := postgresForms[call.Name]
	if bind == nil || call.Env.Spark || call.IgnoreNulls || slices.ContainsFunc(call.Args, func(a Arg) bool { return a.Lambda != nil || a.Keyword != "" }) {
		return nil, nil
	}
	bound, err := bind(call)
	if bound != nil && bound.Name == "" {
		bound.Name = "pg:" + call.Name
	}
	return bound, err
}

// as binds Spark's function of that name to the given arguments.
func (call *Call) as(name string, args ...Arg) (*Scalar, error) {
	return bindRegistered(&Call{Env: call.Env, Name: name, Args: args})
}

func sameAs(name string) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) { return call.as(name, call.Args...) }
}

func ofFloating(f func(float64) float64) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) {
		if !call.Args[0].Type.IsFloating() {
			return nil, nil
		}
		return call.bind(types.Double, map1(f), types.Double)
	}
}

func bindIntegerDivision(call *Call) (*Scalar, error) {
	t := widerType(call.Env, call.Args[0].Type, call.Args[1].Type, false)
	if t == nil || !t.IsInteger() {
		return nil, nil
	}
	least, _ := integerRange(t)
	return try2(func(x, y int64) (int64, error) {
		switch {
		case y == 0:
			return 0, sqlerr.New("22012", "DIVIDE_BY_ZERO", "Division by zero.")
		case x == least && y == -1:
			return 0, sqlerr.New(sqlerr.NumericOutOfRange, "ARITHMETIC_OVERFLOW", "The quotient does not fit in %s.", t.SQL())
		}
		return x / y, nil
	}).scalar(t, t, t), nil
}

// bindDateShift makes a timestamp of a date that an interval moves.
func bindDateShift(call *Call) (*Scalar, error) {
	for i, arg := range call.Args {
		if other := call.Args[1-i].Type; arg.Type.Kind == types.KindDate && other.IsInterval() {
			args := slices.Clone(call.Args)
			args[i] = Arg{Type: types.TimestampNTZ}
			return call.as(call.Name, args...)
		}
	}
	return nil, nil
}

func bindTruncNumber(call *Call) (*Scalar, error) {
	if len(call.Args) != 1 && (len(call.Args) != 2 || !call.Args[0].Type.IsNumeric()) {
		return nil, nil
	}
	t, err := call.numeric(0)
	if err != nil {
		return nil, err
	}
	if len(call.Args) == 1 && t.IsFloating() {
		return call.bind(types.Double, map1(math.Trunc), types.Double)
	}
	digits, params := 0, []*types.Type{asDecimal(t), types.Int}
	if len(call.Args) == 2 {
		given, err := call.constant(1, types.Int)
		if err != nil || given.IsNull(0) {
			return alwaysNull().scalar(params[0], params...), err
		}
		digits = int(max(given.Int(0), -types.MaxPrecision))
	}
	from := params[0]
	scale := max(0, min(digits, from.Scale))
	dropped := max(0, from.Scale-digits)
	return map1(func(x vector.Int128) vector.Int128 {
		if dropped > types.MaxPrecision {
			return vector.Int128{}
		}
		return x.ReduceScaleBy(int32(dropped), false).IncreaseScaleBy(int32(max(0, -digits)))
	}).scalar(types.Decimal(max(1, from.Precision-from.Scale+scale), scale), params[:len(call.Args)]...), nil
}

func bindPostgresConcat(call *Call) (*Scalar, error) {
	zone := call.Env.Zone
	return nullAware(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		start := len(out.Data)
		for _, arg := range args {
			if !arg.IsNull(row) {
				out.Data = appendPostgresText(out.Data, arg, row, zone)
			}
			if err := checkGrowth(out, start, 0); err != nil {
				return err
			}
		}
		out.EndRow()
		return nil
	}).scalar(types.String, call.argTypes()...), nil
}

func bindPostgresSubstring(call *Call) (*Scalar, error) {
	if len(call.Args) < 2 || len(call.Args) > 3 {
		return nil, nil
	}
	// Spark takes the text of a number as a position.
	if pattern, ok := call.literalText(1); len(call.Args) == 2 && call.Name == "substring" && call.Args[1].Type.Kind == types.KindString &&
		(call.Env.Postgres || ok && !isIntegerText(pattern)) {
		return call.bindPostgresRegexp(types.String, -1, func(m *regex.Matcher, out *vector.Builder, _ []*vector.Vector, _ int) error {
			if m.Next() {
				appendGroup(out, m, min(1, m.Groups()))
			} else {
				out.AppendNull()
			}
			return m.Err()
		})
	}
	if !call.Env.Postgres {
		return nil, nil
	}
	t := call.textOrBinary(0)
	unit := textUnitOf(t)
	return call.bind(t, rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		from, to := args[1].Int(row), int64(math.MaxInt32)
		if len(args) == 3 {
			if to = min(to, from+args[2].Int(row)); to < from {
				return sqlerr.New("22011", "INVALID_PARAMETER_VALUE.LENGTH", "The length of a substring cannot be negative.")
			}
		}
		from = max(from, 1)
		out.AppendString(unit.substring(args[0].Str(row), int32(from), int32(max(0, to-from))))
		return nil
	}), t, types.Int)
}

func isIntegerText(s string) bool {
	digits := strings.TrimLeft(strings.TrimSpace(s), "+-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}
