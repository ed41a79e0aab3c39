package function

import (
	"strconv"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	join := arrayEntry("array_join", "(array, separator[, nullText])", "Joins the elements of an array into a string, leaving out NULLs unless nullText is given.", 2,
		func(call *Call) (*Scalar, error) {
			if err := call.refuseInSpark("STRING", []types.Kind{types.KindString, types.KindNull}, 1, 2); err != nil {
				return nil, err
			}
			return call.bind(types.String, rowwise(joinArray), types.Array(types.String), types.String)
		})
	join.maxArgs++
	register("nested", join,
		arrayEntry("array_size", "(array)", "Counts the elements of an array.", 1, ofArray(func(call *Call, t *types.Type) (*Scalar, error) {
			return call.bind(types.Int, rowwise(countElements).infallible(), t)
		})),
		arrayEntry("get", "(array, index)", "Gives an array's element, counting from 0, or NULL if there is none.", 2, ofArray(func(call *Call, t *types.Type) (*Scalar, error) {
			return call.bind(t.Elem(), rowwise(elementOrNull).infallible(), t, types.Int)
		})),
		arrayEntry("slice", "(array, start, length)", "Gives part of an array, counting from 1 or back from -1.", 3, ofArray(func(call *Call, t *types.Type) (*Scalar, error) {
			return call.bind(t, rowwise(sliceArray), t, types.Int)
		})),
		arrayEntry("array_compact", "(array)", "Removes the NULLs from an array.", 1, ofArray(func(call *Call, t *types.Type) (*Scalar, error) {
			return call.bind(t, listwise(compactArrays), t)
		})),
		arrayEntry("array_min", "(array)", "Gives the smallest element that is not NULL.", 1, bindArrayExtreme(-1)),
		arrayEntry("array_max", "(array)", "Gives the largest element that is not NULL.", 1, bindArrayExtreme(1)),
		arrayEntry("array_position", "(array, value)", "Finds the first element that equals the value, counting from 1, or gives 0.", 2, bindArrayPosition),
		arrayEntry("array_remove", "(array, value)", "Removes the elements that equal the value.", 2, bindArrayRemove),
		arrayEntry("array_append", "(array, value)", "Adds a value at the end of an array.", 2, bindArrayInsert(-1)),
		arrayEntry("array_prepend", "(array, value)", "Adds a value at the start of an array.", 2, bindArrayInsert(1)),
		arrayEntry("array_insert", "(array, index, value)", "Adds a value at an index, counted from 1 or back from -1, and fills any gap with NULLs.", 3, bindArrayInsert(0)),
		arrayEntry("array_repeat", "(value, n)", "Makes an array that holds a value n times.", 2, func(call *Call) (*Scalar, error) {
			if err := call.refuseInSpark("INT", []types.Kind{types.KindInt, types.KindNull}, 1); err != nil {
				return nil, err
			}
			return call.bind(types.Array(call.Args[0].Type), nullAware(repeatElement), nil, types.Int)
		}),
		arrayEntry("flatten", "(arrays)", "Joins an array of arrays into one, or gives NULL if one of them is NULL.", 1, func(call *Call) (*Scalar, error) {
			t := call.Args[0].Type
			if t.Kind != types.KindArray || t.Elem().Kind != types.KindArray {
				return nil, call.wrongType(0, "an ARRAY of arrays")
			}
			return rowwise(flattenArray).scalar(t.Elem(), t), nil
		}),
		entry{
			names: "arrays_zip", usage: "(array...)", maxArgs: variadic, scalar: bindArraysZip,
			help: "Makes an array whose nth struct holds the nth element of each array, or NULL past its end.",
		},
	)
}

func arrayEntry(name, usage, help string, args int, bind func(*Call) (*Scalar, error)) entry {
	return entry{names: name, usage: usage, help: help, minArgs: args, maxArgs: args, scalar: bind}
}

// ofArray is the binder of a function whose first argument is any array.
func ofArray(bind func(call *Call, t *types.Type) (*Scalar, error)) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) {
		t, err := call.listType(0, types.KindArray)
		if err != nil {
			return nil, err
		}
		return bind(call, t)
	}
}

// sharedElementType is the type in which the elements of the first argument meet the last argument.
func (call *Call) sharedElementType() (*types.Type, error) {
	array, other := call.Args[0].Type, call.Args[len(call.Args)-1].Type
	if array.Kind != types.KindArray {
		return nil, call.wrongType(0, "ARRAY")
	}
	if t := elementTypeFor(array.Elem(), other, false); t != nil {
		return t, nil
	}
	return nil, call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "%s cannot be an element of %s", other.SQL(), array.SQL())
}

func (call *Call) soughtElementType() (*types.Type, error) {
	t, err := call.sharedElementType()
	if err != nil {
		return nil, err
	}
	return t, call.checkOrderable(t)
}

func countElements(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	_, from, to := args[0].Span(i)
	vector.Push(out, int32(to-from))
	return nil
}

func elementOrNull(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	children, from, to := args[0].Span(i)
	at := from + int(args[1].Int(i))
	if at < from || at >= to {
		return errNull
	}
	out.AppendRow(children[0], at)
	return nil
}

func sliceArray(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	children, from, to := args[0].Span(i)
	start, length := int(args[1].Int(i)), int(args[2].Int(i))
	switch {
	case start == 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.START", "A slice cannot start at 0: the first element is 1, and the last is -1.")
	case length < 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.LENGTH", "A slice cannot have the negative length %d.", length)
	case start < 0:
		start += to
	default:
		start += from - 1
	}
	if start >= from && start < to {
		out.Child(0).AppendRange(children[0], start, min(start+length, to))
	}
	out.EndRow()
	return nil
}

func compactArrays(c *Context, result *types.Type, lists listBatch, _ []*vector.Vector) (*vector.Vector, error) {
	return lists.keeping(c.Arena, result, lists.children[0].Validity(c.Arena).Has), nil
}

func joinArray(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	children, from, to := args[0].Span(i)
	start, first := len(out.Data), true
	for e := from; e < to; e++ {
		var text []byte
		switch {
		case !children[0].IsNull(e):
			text = children[0].Bytes(e)
		case len(args) == 3:
			text = args[2].Bytes(i)
		default:
			continue
		}
		separator := args[1].Bytes(i)
		if first {
			separator, first = nil, false
		}
		if err := checkValueSize(len(out.Data) - start + len(separator) + len(text)); err != nil {
			return err
		}
		out.Reserve(len(separator) + len(text))
		out.Data = append(append(out.Data, separator...), text...)
	}
	out.EndRow()
	return nil
}

func bindArrayExtreme(sign int) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) {
		t, err := call.orderableArray()
		if err != nil {
			return nil, err
		}
		return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
			children, from, to := args[0].Span(i)
			elements, best := children[0], -1
			for e := from; e < to; e++ {
				if !elements.IsNull(e) && (best < 0 || sign*vector.Compare(elements, e, elements, best) > 0) {
					best = e
				}
			}
			if best < 0 {
				return errNull
			}
			out.AppendRow(elements, best)
			return nil
		}).infallible().scalar(t.Elem(), t), nil
	}
}

func bindArrayPosition(call *Call) (*Scalar, error) {
	t, err := call.soughtElementType()
	if err != nil {
		return nil, err
	}
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		vector.Push(out, int64(positionInList(args[0], args[1], i)))
		return nil
	}).infallible().scalar(types.BigInt, types.Array(t), t), nil
}

func bindArrayRemove(call *Call) (*Scalar, error) {
	t, err := call.soughtElementType()
	if err != nil {
		return nil, err
	}
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
		for children, e, to := args[0].Span(i); e < to; e++ {
			if vector.Compare(children[0], e, args[1], i) != 0 {
				out.Child(0).AppendRow(children[0], e)
			}
		}
		out.EndRow()
		return nil
	}).infallible().scalar(types.Array(t), types.Array(t), t), nil
}

// bindArrayInsert inserts at index, or if that is 0, where the second of three arguments says.
func bindArrayInsert(index int) func(*Call) (*Scalar, error) {
	return func(call *Call) (*Scalar, error) {
		t, err := call.sharedElementType()
		if err != nil {
			return nil, err
		}
		params := []*types.Type{types.Array(t), t}
		if index == 0 {
			if call.refuseInSpark("INT", upToInt, 1) != nil || !castsImplicitly(call.Env, call.Args[1].Type, types.Int) {
				return nil, call.wrongType(1, "INT")
			}
			params = []*types.Type{params[0], types.Int, t}
		}
		return nullAware(func(c *Context, out *vector.Builder, args []*vector.Vector, i int) error {
			switch {
			case args[0].IsNull(i) || index == 0 && args[1].IsNull(i):
				return errNull
			case index == 0:
				return insertElement(out, args[0], args[2], i, int(args[1].Int(i)))
			}
			return insertElement(out, args[0], args[1], i, index)
		}).scalar(params[0], params...), nil
	}
}

func insertElement(out *vector.Builder, array, element *vector.Vector, i, index int) error {
	if index == 0 {
		return indexOfZeroError()
	}
	children, from, to := array.Span(i)
	before := index - 1
	if index < 0 {
		before = to - from + 1 + index
	}
	if err := checkListGrowth(out, max(to-from+1, index, -index), children[0].Weight(from, to)); err != nil {
		return err
	}
	elements, split := out.Child(0), from+min(max(before, 0), to-from)
	elements.AppendRange(children[0], from, split)
	appendListPadding(elements, before-(to-from))
	elements.AppendRow(element, i)
	appendListPadding(elements, -before)
	elements.AppendRange(children[0], split, to)
	out.EndRow()
	return nil
}

func repeatElement(c *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	if args[1].IsNull(i) {
		return errNull
	}
	count := max(int(args[1].Int(i)), 0)
	flat, row := args[0].Resolve(i)
	if err := checkListGrowth(out, count, count*flat.Weight(row, row+1)); err != nil {
		return err
	}
	for range count {
		out.Child(0).AppendRow(flat, row)
	}
	out.EndRow()
	return nil
}

func flattenArray(c *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	children, from, to := args[0].Span(i)
	arrays := children[0]
	if hasNullBetween(arrays, from, to) {
		return errNull
	}
	if from < to {
		from, to = arrays.Offsets[from], arrays.Offsets[to]
		if err := checkListGrowth(out, to-from, arrays.Children[0].Weight(from, to)); err != nil {
			return err
		}
		out.Child(0).AppendRange(arrays.Children[0], from, to)
	}
	out.EndRow()
	return nil
}

func bindArraysZip(call *Call) (*Scalar, error) {
	arrays, err := call.listTypes(len(call.Args), types.KindArray)
	if err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(arrays))
	for i, arg := range call.Args {
		if fields[i] = (types.Field{Name: arg.Name, Type: arrays[i].Elem()}); arg.Name == "" {
			fields[i].Name = strconv.Itoa(i)
		}
	}
	return vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		lists, err := zipLists(c, args)
		if err != nil {
			return nil, err
		}
		return lists.with(c.Arena, result, structOf(c.Arena, result.Elem(), lists.size(), lists.children...)), nil
	}).scalar(types.Array(types.Struct(fields...)), arrays...), nil
}
