package function

import (
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	lookupEntry := func(name, help string) entry {
		return entry{names: name, usage: "(array, index | map, key)", help: help, minArgs: 2, maxArgs: 2, scalar: bindElement}
	}
	register("nested",
		lookupEntry("getitem", "Is x[i]: an array's element, counting from 0, or a map's value."),
		lookupEntry("element_at", "Gives an array's element, counting from 1 or back from -1, or a map's value."),
		lookupEntry("try_element_at", "Is element_at, but gives NULL for an index beyond the array."),
		entry{
			names: "size cardinality", usage: "(array | map)", minArgs: 1, maxArgs: 1, scalar: bindSize,
			help: "Counts the elements of an array or the entries of a map.",
		},
		mapHalfEntry("map_keys", "Gives a map's keys as an array.", 0),
		mapHalfEntry("map_values", "Gives a map's values as an array.", 1),
		entry{
			names: "array_contains", usage: "(array, value)", minArgs: 2, maxArgs: 2, scalar: bindArrayContains,
			help: "Tells whether an array holds the value, or gives NULL if it does not but holds a NULL.",
		},
	)
}

func bindElement(call *Call) (*Scalar, error) {
	t, index := call.Args[0].Type, call.Args[1].Type
	switch {
	case t.Kind == types.KindMap:
		return bindMapValue(call)
	case t.Kind != types.KindArray && call.Name == "getitem":
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "INVALID_EXTRACT_BASE_FIELD_TYPE",
			"Cannot take a part of a value of type %s: it must be a STRUCT, ARRAY or MAP.", t.SQL())
	case t.Kind != types.KindArray:
		return nil, call.wrongType(0, "ARRAY or MAP")
	case !index.IsInteger() && index.Kind != types.KindNull && index.Kind != types.KindString:
		return nil, call.wrongType(1, "an integer")
	case call.Env.Spark && call.Name != "getitem" && !slices.Contains(upToInt, index.Kind):
		return nil, call.wrongType(1, "INT")
	case call.Env.Spark && call.Name == "getitem" && index.Kind == types.KindString:
		return nil, call.wrongType(1, "an integer")
	}
	fromZero, lenient, class := call.Name == "getitem", call.Name == "try_element_at" || !call.Env.ANSI, "INVALID_ARRAY_INDEX"
	if !fromZero {
		class += "_IN_ELEMENT_AT"
	}
	b := rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		children, from, to := args[0].Span(i)
		at, size := vector.At[int64](args[1], i), int64(to-from)
		switch {
		case fromZero:
		case at == 0:
			return indexOfZeroError()
		case at < 0:
			at += size
		default:
			at--
		}
		switch {
		case at >= 0 && at < size:
			out.AppendRow(children[0], from+int(at))
		case lenient:
			out.AppendNull()
		default:
			return sqlerr.New(sqlerr.ArraySubscriptError, class, "The index %d is outside an array of %d elements.", args[1].Int(i), size).
				WithHint("try_element_at, which counts from 1, gives NULL instead.")
		}
		return nil
	})
	b.total = fromZero && lenient
	return b.scalar(t.Elem(), t, types.BigInt), nil
}

func bindMapValue(call *Call) (*Scalar, error) {
	t, key := call.Args[0].Type, call.Args[1].Type
	if call.Env.Spark && call.Name != "getitem" && elementTypeFor(t.Key(), key, true) == nil {
		return nil, call.mismatch("MAP_FUNCTION_DIFF_TYPES", "cannot look for %s in %s", key.SQL(), t.SQL())
	}
	// Narrowing the key that is sought could make it equal to one that it is not.
	if wider, ok := CommonType(call.Env, t.Key(), key); ok && !wider.Equal(t.Key()) &&
		(t.Key().IsNumeric() && key.IsNumeric() || t.Key().Kind == types.KindNull) {
		t = types.Map(wider, t.Elem())
	}
	return call.bind(t.Elem(), rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		for children, from, to := args[0].Span(i); from < to; from++ {
			if vector.Compare(children[0], from, args[1], i) == 0 {
				out.AppendRow(children[1], from)
				return nil
			}
		}
		out.AppendNull()
		return nil
	}).infallible(), t, t.Key())
}

func bindSize(call *Call) (*Scalar, error) {
	t := call.Args[0].Type
	if t.Kind == types.KindNull {
		t = types.Array(t)
	}
	if t.Kind != types.KindArray && t.Kind != types.KindMap {
		return nil, call.wrongType(0, "ARRAY or MAP")
	}
	// Outside ANSI mode, the size of NULL is -1.
	return rowBody(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		size := -1
		if !args[0].IsNull(i) {
			_, from, to := args[0].Span(i)
			size = to - from
		}
		vector.Push(out, int32(size))
		return nil
	}, call.Env.ANSI).infallible().scalar(types.Int, t), nil
}

func mapHalfEntry(name, help string, half int) entry {
	return entry{names: name, usage: "(map)", help: help, minArgs: 1, maxArgs: 1, scalar: func(call *Call) (*Scalar, error) {
		t, err := call.listType(0, types.KindMap)
		if err != nil {
			return nil, err
		}
		return vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
			list := *args[0].Flat(c.Arena)
			list.Type, list.Children = result, list.Children[half:half+1]
			return &list, nil
		}).infallible().scalar(types.Array(t.Fields[half].Type), t), nil
	}}
}

func bindArrayContains(call *Call) (*Scalar, error) {
	list, sought := call.Args[0].Type, call.Args[1].Type
	if call.Args[1].Pending && sought.Kind == types.KindNull && list.Kind == types.KindArray {
		sought = list.Elem()
	} else if call.Args[0].Pending && list.Kind == types.KindNull {
		list = types.Array(sought)
	}
	if list.Kind == types.KindNull || sought.Kind == types.KindNull {
		return nil, call.mismatch("NULL_TYPE", "an argument is a NULL without a type")
	}
	if list.Kind != types.KindArray {
		return nil, call.wrongType(0, "ARRAY")
	}
	t := elementTypeFor(list.Elem(), sought, true)
	if t == nil {
		return nil, call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "cannot look for %s in %s", sought.SQL(), list.SQL())
	}
	if err := call.checkOrderable(t); err != nil {
		return nil, err
	}
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		found, unknown := false, false
		for children, from, to := args[0].Span(i); from < to && !found; from++ {
			found, unknown = vector.Compare(children[0], from, args[1], i) == 0, unknown || children[0].IsNull(from)
		}
		if unknown && !found {
			return errNull
		}
		vector.Push(out, found)
		return nil
	}).infallible().scalar(types.Boolean, types.Array(t), t), nil
}
