package function

import (
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/vector/variant"
)

func init() {
	for _, t := range []*types.Type{
		types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
		types.Decimal(10, 0), types.String, types.Binary, types.Date, types.Timestamp,
	} {
		name, _, _ := strings.Cut(t.String(), "(")
		register("conversion", entry{
			names: name, usage: "(expr)", help: "Casts expr to " + t.SQL() + ".", minArgs: 1, maxArgs: 1,
			scalar: func(call *Call) (*Scalar, error) { return Cast(call.Env, call.Args[0].Type, t, CastExplicit) },
		})
	}
	register("conversion", entry{
		names: "typeof", usage: "(expr)", help: "Returns the name of the type of expr.", minArgs: 1, maxArgs: 1,
		scalar: func(call *Call) (*Scalar, error) {
			s := fixedBody(vector.OfStrings(types.String, call.Args[0].Type.String())).scalar(types.String, call.argTypes()...)
			s.Reads = -1
			return s, nil
		},
	})
}

// CastMode says who asked for a cast, which decides what it allows and how it fails.
type CastMode uint8

// The modes.
const (
	CastExplicit CastMode = iota // CAST and ::
	CastTry                      // TRY_CAST
	CastImplicit                 // chosen by coercion
	CastStore                    // a value on its way into a column
)

// Cast binds a conversion. Only CastStore heeds the lengths of CHAR and VARCHAR.
func Cast(env *Env, from, to *types.Type, mode CastMode) (*Scalar, error) {
	from = from.Unbounded()
	b, ok := conversion{env: env, mode: mode, from: from, to: to}.bind()
	switch {
	case ok:
		s := b.scalar(to.Unbounded(), from)
		s.Name = [...]string{"cast", "try_cast", "cast", "store_cast"}[mode]
		s.Call, s.Target, s.Env = &Call{Env: env, Name: s.Name}, to, env
		return s, nil
	case to.Kind == types.KindVariant && mode == CastStore:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, cannotStoreClass, "A value of the type %s cannot be stored in a VARIANT column.",
			from.SQL()).WithHint("Use parse_json, to_variant_object or a cast.")
	case mode == CastStore:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, cannotStoreClass,
			"A value of the type %s cannot be stored in a column of the type %s.", from.SQL(), to.SQL())
	}
	return nil, sqlerr.New(sqlerr.CannotCoerce, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "Cannot cast %s to %s.", from.SQL(), to.SQL())
}

const cannotStoreClass = "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST"

// conversion is a cast between two types.
type conversion struct {
	env      *Env
	mode     CastMode
	from, to *types.Type
}

// legacy reports whether the rules are those of non-ANSI mode: integers wrap, and bad input is NULL.
func (k conversion) legacy() bool {
	return !k.env.ANSI && (k.mode == CastExplicit || k.mode == CastImplicit)
}

// lenient reports whether a value that fails to convert becomes NULL.
func (k conversion) lenient() bool {
	return k.mode == CastTry || k.legacy() && !isSpan(k.from) && !isSpan(k.to) && k.from.Kind != types.KindVariant
}

func (k conversion) bind() (body, bool) {
	b, ok := k.choose()
	return b.nullOnError(k.lenient() && !k.to.IsNested()), ok
}

func (k conversion) choose() (body, bool) {
	from, to := k.from, k.to
	switch {
	case from.Kind == types.KindNull:
		return alwaysNull(), true
	case from.Equal(to):
		return passThrough(), true
	case k.concernsLabel():
		return k.labelled()
	case from.IsNested() && from.Kind == to.Kind:
		return k.nested()
	case k.mode == CastStore && from.Kind != types.KindString && !storable(from, to):
		return body{}, false
	case from.Kind == types.KindVariant:
		return k.fromVariant()
	case to.Kind == types.KindVariant:
		return toVariant(), k.mode != CastStore && variant.CanHold(from, false)
	case to.Kind == types.KindString:
		return k.toString(), true
	case from.Kind == types.KindString && to.Kind == types.KindArray && !k.env.Spark:
		return k.parseArray()
	case from.Kind == types.KindString:
		return k.fromString()
	case from.IsInterval() || to.IsInterval():
		return k.interval()
	case from.IsDatetime() || to.IsDatetime():
		return k.datetime()
	}
	return k.number()
}

// invalid reports a value that means nothing in the target type.
func (k conversion) invalid(text string) error {
	if k.lenient() {
		return errNull
	}
	state, class := sqlerr.InvalidText, "CAST_INVALID_INPUT"
	if k.to.IsDatetime() || k.to.IsInterval() {
		state = sqlerr.InvalidDatetimeFormat
	}
	if k.mode == CastStore {
		class = cannotStoreClass
	}
	return sqlerr.New(state, class, "The value '%.200s' of the type %s cannot be cast to %s because it is malformed.",
		strings.ToValidUTF8(text, "\uFFFD"), k.from.SQL(), k.to.SQL()).WithHint("try_cast gives NULL for such values.")
}

// overflow reports a value that is too large for the target type.
func overflow[T value](k conversion, x T) error {
	if k.lenient() {
		return errNull
	}
	class := "CAST_OVERFLOW"
	if k.mode == CastStore {
		class = "CAST_OVERFLOW_IN_TABLE_INSERT"
	} else if k.to.Kind == types.KindDecimal {
		class = decimalOverflowClass
	}
	return sqlerr.New(sqlerr.NumericOutOfRange, class, "The value %.200s of the type %s does not fit in %s.",
		spell(k.env, k.from, x), k.from.SQL(), k.to.SQL()).WithHint("try_cast gives NULL for such values.")
}

const decimalOverflowClass = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"

// spell is the text of a value of type t, for an error message.
func spell[T value](env *Env, t *types.Type, x T) string {
	var v *vector.Vector
	switch x := any(x).(type) {
	case string:
		return x
	case int64:
		v = wrap(nil, t, []int64{x}, nil)
	case float64:
		v = wrap(nil, t, []float64{x}, nil)
	case vector.Int128:
		v = wrap(nil, t, []vector.Int128{x}, nil)
	}
	return string(AppendText(nil, v, 0, env.Zone))
}

func (k conversion) toString() body {
	text := passThrough()
	if k.from.Kind == types.KindDecimal && k.legacy() {
		text = text1(func(dst []byte, x vector.Int128) ([]byte, error) {
			return decimal.AppendJava(dst, x, k.from.Scale), nil
		}).infallible()
	} else if k.from.Kind != types.KindString && k.from.Kind != types.KindBinary {
		text = textBody(func(_ *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
			return func(dst []byte, row int) ([]byte, error) { return AppendText(dst, args[0], row, k.env.Zone), nil }
		}).infallible()
		if k.from.IsNested() {
			text = text.needing(timesSize(printedGrowth))
		}
	}
	if k.mode != CastStore || k.to.Length == 0 {
		return text
	}
	return text.then(types.String, text1(k.fitLength))
}

// fitLength drops spaces past the length of a CHAR or VARCHAR, and pads a CHAR.
func (k conversion) fitLength(dst []byte, s string) ([]byte, error) {
	n := utf8.RuneCountInString(s)
	for ; n > k.to.Length; n-- {
		var ok bool
		if s, ok = strings.CutSuffix(s, " "); !ok {
			return nil, sqlerr.New(sqlerr.StringTooLong, "EXCEED_LIMIT_LENGTH", "A value of %d characters is too long for %s.", n, k.to.SQL())
		}
	}
	if !k.to.Padded {
		return append(dst, s...), nil
	}
	if err := checkRoom(dst, len(s)+k.to.Length-n); err != nil {
		return nil, err
	}
	return appendCycled(append(dst, s...), " ", k.to.Length-n), nil
}

// nested converts the parts of an array, map or struct, by position.
func (k conversion) nested() (body, bool) {
	if len(k.from.Fields) != len(k.to.Fields) {
		return body{}, false
	}
	parts, total := make([]body, len(k.to.Fields)), true
	for i := range parts {
		part, ok := conversion{env: k.env, mode: k.mode, from: k.from.Fields[i].Type, to: k.to.Fields[i].Type}, false
		if parts[i], ok = part.choose(); !ok {
			return body{}, false
		}
		// A key that failed to convert cannot become NULL.
		if k.to.Kind == types.KindMap && i == 0 && k.lenient() && !parts[i].total {
			return body{}, false
		}
		parts[i] = parts[i].nullOnError(part.lenient() && !part.to.IsNested())
		total = total && parts[i].total
	}
	b := vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		out := liveParts(c.Arena, args[0].Dense(c.Arena))
		out.Type = result
		for i, child := range out.Children {
			t := result.Fields[i].Type
			if child.Len == 0 {
				out.Children[i] = vector.NewBuilder(c.Arena, t, 0).Vector()
				continue
			}
			child, err := parts[i].run(&Context{Ctx: c.Ctx, Arena: c.Arena, Rows: child.Len}, t, []*vector.Vector{child}, parts[i].lenient)
			if err != nil {
				return nil, err
			}
			out.Children[i] = child.Flat(c.Arena)
		}
		if result.Kind == types.KindMap && out.Children[0].Valid.Count(out.Children[0].Len) < out.Children[0].Len {
			return nil, sqlerr.New(sqlerr.NullNotAllowed, "NULL_MAP_KEY", "A map key became NULL in the cast to %s.", result.SQL())
		}
		return out, nil
	})
	b.total = total
	return b, true
}

// liveParts returns a flat nested vector anew, with children of any shape that hold no value from under a NULL.
func liveParts(a *vector.Arena, v *vector.Vector) *vector.Vector {
	out := &vector.Vector{Len: v.Len, Valid: v.Valid, Children: make([]*vector.Vector, len(v.Children))}
	if v.Type.Kind == types.KindStruct {
		for i := range out.Children {
			out.Children[i] = v.Field(a, i)
		}
		return out
	}
	out.Offsets = vector.Zeroed[int](a, v.Len+1)
	elements := vector.Alloc[int32](a, v.Offsets[v.Len]-v.Offsets[0])[:0]
	for row := range v.Len {
		for e := v.Offsets[row]; e < v.Offsets[row+1] && v.Valid.Has(row); e++ {
			elements = append(elements, int32(e))
		}
		out.Offsets[row+1] = len(elements)
	}
	for i, child := range v.Children {
		out.Children[i] = child.Select(a, elements)
	}
	return out
}
