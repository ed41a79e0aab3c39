package function

import (
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register(postgresFamily,
		entry{
			names: "unnest", usage: "(array)", minArgs: 1, maxArgs: 1, set: true, scalar: bindUnnest,
			help: "Makes a row of each element. In FROM it takes several arrays, side by side.",
		},
		entry{
			names: "generate_series", usage: "(start, stop[, step])", minArgs: 2, maxArgs: 3, set: true, scalar: bindGenerateSeries,
			help: "Makes a row of each number or timestamp from start to stop.",
		},
		entry{
			names: "generate_subscripts", usage: "(array, dimension)", minArgs: 2, maxArgs: 2, set: true, scalar: bindGenerateSubscripts,
			help: "Makes a row of each subscript of an array, as PostgreSQL counts.",
		},
		entry{
			names: "_pg_expandarray", usage: "(array)", minArgs: 1, maxArgs: 1, set: true, scalar: bindExpandArray,
			help: "Makes a row of each element x, with its position n from 1.",
		},
	)
}

// ReturnsSet reports whether name, in lower case, is one of PostgreSQL's functions that make rows.
// Bind gives it as a function whose result is an array of them.
func ReturnsSet(name string) bool { return registry[name] != nil && registry[name].set }

// ZipSets binds a function that lines up arrays as one of structs, padding the shorter with NULLs.
// With spread, the fields of elements that are structs stand for them; other fields have no name.
// With numbered, a last field counts from 1.
func ZipSets(arrays []*types.Type, spread, numbered bool) *Scalar {
	var fields []types.Field
	spreads := func(t *types.Type) bool { return spread && t.Elem().Kind == types.KindStruct }
	for _, t := range arrays {
		if !spreads(t) {
			fields = append(fields, types.Field{Type: t.Elem()})
			continue
		}
		for _, f := range t.Elem().Fields {
			fields = append(fields, types.Field{Name: f.Name, Type: f.Type})
		}
	}
	if numbered {
		fields = append(fields, types.Field{Name: "ordinality", Type: types.BigInt})
	}
	s := vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		lists, err := zipPresent(c, args)
		if err != nil {
			return nil, err
		}
		var columns []*vector.Vector
		for i, child := range lists.children {
			if !spreads(arrays[i]) {
				columns = append(columns, child)
				continue
			}
			for k := range child.Children {
				columns = append(columns, child.Field(c.Arena, k))
			}
		}
		if numbered {
			ordinals, values := vector.New[int64](c.Arena, types.BigInt, lists.size())
			for e, position := range vector.Values[int32](lists.positions(c.Arena)) {
				values[e] = int64(position) + 1
			}
			columns = append(columns, ordinals)
		}
		return lists.with(c.Arena, result, structOf(c.Arena, result.Elem(), lists.size(), columns...)), nil
	}).notStrict().scalar(types.Array(types.Struct(fields...)), arrays...)
	s.Name = "zip_sets"
	return s
}

// zipPresent is zipLists, but takes a NULL array as an empty one.
func zipPresent(c *Context, arrays []*vector.Vector) (listBatch, error) {
	present := make([]*vector.Vector, len(arrays))
	for i, array := range arrays {
		lists, err := listBatchOf(c, array, array.Validity(c.Arena))
		if err != nil {
			return lists, err
		}
		lists.valid = nil
		present[i] = lists.with(c.Arena, array.Type, lists.children...)
	}
	return zipLists(c, present)
}

func bindUnnest(call *Call) (*Scalar, error) {
	t, err := call.postgresArray(0)
	if err != nil || t.Elem().Kind != types.KindArray {
		return passThrough().scalar(t, t), err
	}
	leaf := t
	for leaf.Kind == types.KindArray {
		leaf = leaf.Elem()
	}
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		err := eachLeaf(args[0], row, func(elements *vector.Vector, e int) error {
			out.Child(0).AppendRow(elements, e)
			return checkListSize(0, out.Child(0).Len())
		})
		out.EndRow()
		return err
	}).scalar(types.Array(leaf), t), nil
}

func bindGenerateSubscripts(call *Call) (*Scalar, error) {
	t, err := call.postgresArray(0)
	if err != nil {
		return nil, err
	}
	return call.bind(types.Array(types.Int), rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		for i := range dimensionLength(args[0], row, args[1].Int(row)) {
			out.Child(0).AppendInt(lowerBound(t) + i)
		}
		out.EndRow()
		return checkListSize(0, out.Child(0).Len())
	}), t, types.Int)
}

func bindExpandArray(call *Call) (*Scalar, error) {
	t, err := call.postgresArray(0)
	if err != nil {
		return nil, err
	}
	pair := types.Struct(types.Field{Name: "x", Type: t.Elem()}, types.Field{Name: "n", Type: types.Int})
	return listwise(func(c *Context, result *types.Type, b listBatch, _ []*vector.Vector) (*vector.Vector, error) {
		positions := b.positions(c.Arena)
		for e := range b.size() {
			vector.Values[int32](positions)[e]++
		}
		return b.with(c.Arena, result, structOf(c.Arena, pair, b.size(), b.children[0], positions)), nil
	}).scalar(types.Array(pair), t), nil
}

func bindGenerateSeries(call *Call) (*Scalar, error) {
	t := types.Null
	for _, arg := range call.Args {
		if arg.Type.IsDatetime() || arg.Type.IsInterval() {
			return bindTimeSeries(call)
		}
		if arg.Type.IsNumeric() {
			t = widerType(call.Env, t, arg.Type, false)
		}
	}
	switch {
	case t.IsFloating():
		return nil, call.mismatch("UNEXPECTED_INPUT_TYPE", "it counts in integers, decimals or timestamps, not %s", t.SQL())
	case t.Kind == types.KindDecimal:
		t = types.Decimal(types.MaxPrecision-1, min(t.Scale, types.MaxPrecision-2))
	case t.Kind != types.KindBigInt:
		t = types.Int
	}
	one := vector.Widen(1).IncreaseScaleBy(int32(t.Scale))
	number := func(v *vector.Vector, row int) vector.Int128 {
		if t.Kind == types.KindDecimal {
			return v.Decimal(row)
		}
		return vector.Widen(v.Int(row))
	}
	s, err := call.bind(types.Array(t), rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		x, stop, step := number(args[0], row), number(args[1], row), one
		if len(args) == 3 {
			if step = number(args[2], row); step.Sign() == 0 {
				return zeroStepError()
			}
		}
		if count := stop.Sub(x).ToFloat64(0) / step.ToFloat64(0); count > 0 {
			if err := checkListSize(int(min(count, maxBatchElements)), out.Child(0).Len()); err != nil {
				return err
			}
		}
		for ; x.Sub(stop).Sign() != step.Sign(); x = x.Add(step) {
			if t.Kind == types.KindDecimal {
				out.Child(0).AppendDecimal(x)
			} else {
				out.Child(0).AppendInt(int64(x.LowBits()))
			}
		}
		out.EndRow()
		return nil
	}), t)
	if err == nil {
		s.Deferred = true
	}
	return s, err
}

func zeroStepError() error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.STEP", "The step of generate_series cannot be 0.")
}

// bindTimeSeries adds the step to each timestamp to get the next, so a month's end can drift.
func bindTimeSeries(call *Call) (*Scalar, error) {
	if len(call.Args) != 3 {
		return nil, WrongArgCount(call.Name, "3", len(call.Args)).WithHint("Timestamps need a step, such as INTERVAL '1 day'.")
	}
	t, zone := call.timestampType(0, 1)
	if _, err := (&Call{Env: call.Env, Name: call.Name, Args: call.Args[:2]}).expect(t); err != nil {
		return nil, err
	}
	if step := call.Args[2].Type; !step.IsInterval() && step.Kind != types.KindString && step.Kind != types.KindNull {
		return nil, call.wrongType(2, "an interval")
	}
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		x, stop, step := args[0].Int(row), args[1].Int(row), vector.At[types.Interval](args[2], row)
		direction := intervalSign(step)
		if direction == 0 {
			return zeroStepError()
		}
		for first := out.Child(0).Len(); x == stop || x < stop == (direction > 0); {
			out.Child(0).AppendInt(x)
			next, ok := shiftTimestamp(x, step, zone)
			if !ok || next == x || next > x != (direction > 0) {
				break
			}
			if err := checkListSize(out.Child(0).Len()-first, first); err != nil {
				return err
			}
			x = next
		}
		out.EndRow()
		return nil
	}).scalar(types.Array(t), t, t, types.CalendarInterval), nil
}
