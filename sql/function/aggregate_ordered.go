package function

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	keyed := func(name, help string, rule pickRule) entry {
		return entry{names: name, usage: "(expr, key)", help: help, minArgs: 2, maxArgs: 2, aggregate: func(call *Call) (*Aggregate, error) {
			t, key := call.Args[0].Type, call.Args[1].Type
			pair := types.Struct(types.Field{Name: "key", Type: key}, types.Field{Name: "value", Type: t})
			return &Aggregate{Params: call.argTypes(), Result: t, New: func() Accumulator {
				return keyedPicker{newPicker(pair, rule, true)}
			}}, call.checkOrderable(key)
		}}
	}
	register("aggregate",
		keyed("max_by", "Gives the value in the row with the largest key.", pickLargestKey),
		keyed("min_by", "Gives the value in the row with the smallest key.", pickSmallestKey),
		entry{
			names: "listagg string_agg", usage: "(expr[, separator]) [WITHIN GROUP (ORDER BY key...)]", minArgs: 1, maxArgs: 2, ordered: true,
			help: "Joins the strings or binary values that are not NULL.", aggregate: bindListAgg,
		},
	)
}

// keyedPicker picks among structs of a key and a value, which are NULL where the key is.
type keyedPicker struct{ *picker }

func (a keyedPicker) Update(c *Context, groups []int32, args []*vector.Vector) error {
	pairs := structOf(c.Arena, a.kept.Type, c.Rows, args[1], args[0])
	pairs.Valid = pairs.Children[0].Valid
	a.offer(presentRows(c, groups, pairs))
	return nil
}

func (a keyedPicker) Merge(other Accumulator, from, to []int32) error {
	return a.picker.Merge(other.(keyedPicker).picker, from, to)
}

func (a keyedPicker) Result(c *Context, first int) (*vector.Vector, error) {
	return a.kept.Children[1].Take(c.Arena, a.states[first:first+c.Rows]), nil
}

// orderSuffix spells the directions of an ORDER BY, which tell calls apart but are not among the arguments.
func orderSuffix(order []Order) string {
	var suffix []byte
	for _, term := range order {
		suffix = append(suffix, [2]string{"_asc", "_desc"}[vector.Bit(term.Descending)]...)
		if term.NullsLast != term.Descending {
			suffix = append(suffix, [2]string{"_nulls_first", "_nulls_last"}[vector.Bit(term.NullsLast)]...)
		}
	}
	return string(suffix)
}

// orderedCollection gathers the first argument into an array, in the call's order if it has one.
func (call *Call) orderedCollection(name string, params []*types.Type) (*Aggregate, error) {
	t, args, order := params[0], len(params), call.Order
	collection := collectionOf(t, false)
	collection.Params = params
	if len(order) == 0 {
		return collection, nil
	}
	for _, term := range order {
		if err := call.checkOrderable(term.Type); err != nil {
			return nil, err
		}
		collection.Params = append(collection.Params, term.Type)
	}
	collection.Name = name + orderSuffix(order)
	collection.New = func() Accumulator {
		return &sortingCollector{collector: newCollector(t, false), order: order, firstTerm: args, ends: []int{0}}
	}
	return collection, nil
}

// sortingCollector keeps a sort key beside each value. That of row r lies between ends[r] and ends[r+1].
type sortingCollector struct {
	*collector
	order     []Order
	firstTerm int
	keys      []byte
	ends      []int
}

func (a *sortingCollector) Size() int { return a.collector.Size() + cap(a.keys) + 8*cap(a.ends) }

func (a *sortingCollector) key(row int32) []byte { return a.keys[a.ends[row]:a.ends[row+1]] }

func (a *sortingCollector) Update(c *Context, groups []int32, args []*vector.Vector) error {
	for i := range c.Rows {
		if args[0].IsNull(i) {
			continue
		}
		for k, term := range a.order {
			a.keys = vector.AppendSortKey(a.keys, args[a.firstTerm+k], i, term.Descending, term.NullsLast)
		}
		a.ends = append(a.ends, len(a.keys))
	}
	return a.collector.Update(c, groups, args)
}

func (a *sortingCollector) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*sortingCollector)
	var rows []int32
	for _, g := range from {
		rows = theirs.appendRows(rows[:0], int(g))
		for _, row := range rows {
			a.keys = append(a.keys, theirs.key(row)...)
			a.ends = append(a.ends, len(a.keys))
		}
	}
	return a.collector.Merge(theirs.collector, from, to)
}

func (a *sortingCollector) Result(c *Context, first int) (*vector.Vector, error) {
	lists, rows := a.lists(c, first)
	for i := range c.Rows {
		slices.SortFunc(rows[lists.offsets[i]:lists.offsets[i+1]], func(x, y int32) int {
			return cmp.Or(bytes.Compare(a.key(x), a.key(y)), cmp.Compare(x, y))
		})
	}
	return lists.with(c.Arena, a.result, a.kept.Select(c.Arena, rows)), nil
}

func bindListAgg(call *Call) (*Aggregate, error) {
	t := call.textOrBinary(0)
	params, err := call.expect(t)
	if err != nil {
		return nil, err
	}
	separator := vector.OfStrings(t, "")
	if len(call.Args) == 2 {
		given, err := call.constant(1, t)
		if err != nil {
			return nil, err
		}
		if !given.IsNull(0) && !call.Args[1].Pending {
			if call.textOrBinary(1) != t {
				return nil, call.mismatch("DATA_DIFF_TYPES", "the values are %s, but the separator is %s", t.SQL(), call.Args[1].Type.SQL())
			}
			separator = given.Clone()
		}
	}
	joined, err := call.orderedCollection("listagg", params)
	if err != nil {
		return nil, err
	}
	collect := joined.New
	joined.Result, joined.New = t, func() Accumulator { return listJoiner{collect(), separator} }
	return joined, nil
}

// listJoiner joins the arrays that another accumulator collects.
type listJoiner struct {
	Accumulator
	separator *vector.Vector
}

func (a listJoiner) Merge(other Accumulator, from, to []int32) error {
	return a.Accumulator.Merge(other.(listJoiner).Accumulator, from, to)
}

func (a listJoiner) Result(c *Context, first int) (*vector.Vector, error) {
	arrays, err := a.Accumulator.Result(c, first)
	if err != nil {
		return nil, err
	}
	// The separators are all that the aggregate's state has not been charged for.
	separators := 0
	for i := range c.Rows {
		_, from, to := arrays.Span(i)
		separators += max(to-from-1, 0) * len(a.separator.Bytes(0))
	}
	if err := checkValueSize(separators); err != nil {
		return nil, err
	}
	out, args := vector.NewBuilder(c.Arena, a.separator.Type, c.Rows), []*vector.Vector{arrays, a.separator.Repeat(0, c.Rows)}
	for i := range c.Rows {
		if _, from, to := arrays.Span(i); from == to {
			out.AppendNull()
		} else if err := joinArray(c, out, args, i); err != nil {
			return nil, err
		}
	}
	return out.Vector(), nil
}
