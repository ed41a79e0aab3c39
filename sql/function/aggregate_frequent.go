package function

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("aggregate",
		entry{
			names: "mode", usage: "(expr[, deterministic]) | () WITHIN GROUP (ORDER BY expr)", maxArgs: 2, ordered: true, aggregate: bindMode,
			help: "Gives the most frequent value, and of several the first in order.",
		},
		entry{
			names: "approx_top_k", usage: "(expr[, k[, maxItemsTracked]])", minArgs: 1, maxArgs: 3, aggregate: bindTopK,
			help: "Gives the k most frequent values, five by default, as an array of structs with the fields item and count.",
		},
	)
}

func bindMode(call *Call) (*Aggregate, error) {
	name, descending, params := "mode", false, call.argTypes()
	switch {
	case len(call.Args) == 0 && len(call.Order) == 0:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING", "mode needs an argument, or WITHIN GROUP.")
	case len(call.Order) > 1 || len(call.Order) == 1 && len(call.Args) > 0:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS",
			"With WITHIN GROUP, mode takes no argument and one expression to order by.")
	case call.Distinct && len(call.Args) != 1:
		return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED", "With DISTINCT, mode takes only one argument, and no WITHIN GROUP.")
	case len(call.Args) == 2 && call.Args[1].Const == nil && !call.Args[1].Pending:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "NON_FOLDABLE_ARGUMENT", "The second argument of mode must be a constant.")
	case len(call.Order) == 1:
		params, descending = []*types.Type{call.Order[0].Type}, call.Order[0].Descending
		name += orderSuffix(call.Order)
		if err := call.checkOrderable(params[0]); err != nil {
			return nil, err
		}
	case len(call.Args) == 2:
		// Ties always go to the smallest value, which is what the flag asks for.
		if _, err := call.flag(1); err != nil {
			return nil, err
		}
		params[1] = types.Boolean
	}
	t := params[0]
	return countingAggregate(Aggregate{Name: name, Params: params, Result: t}, func(ofCounts bool) Accumulator {
		return &modeFinder{newValueCounter(t, countingRule{wanted: 1, descending: descending, ofCounts: ofCounts})}
	}), nil
}

func bindTopK(call *Call) (*Aggregate, error) {
	const mostTracked = 1_000_000
	t := call.Args[0].Type
	if !t.IsNumeric() && !t.IsDatetime() && t.Kind != types.KindString && t.Kind != types.KindBoolean {
		return nil, call.wrongType(0, "a number, string, boolean, date or timestamp")
	}
	limits, names := [2]int64{5, 10_000}, [2]string{"k", "maxItemsTracked"}
	for i := range len(call.Args) - 1 {
		switch v, err := call.constant(i+1, types.Int); {
		case err != nil:
			return nil, err
		case v.IsNull(0):
			return nil, sqlerr.New(sqlerr.NullNotAllowed, "APPROX_TOP_K_NULL_ARG", "The %s of approx_top_k cannot be NULL.", names[i])
		case v.Int(0) <= 0:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "APPROX_TOP_K_NON_POSITIVE_ARG", "The %s of approx_top_k must be positive.", names[i])
		case call.Args[i+1].Pending:
			limits[i] = [2]int64{1, mostTracked}[i]
		default:
			limits[i] = v.Int(0)
		}
	}
	switch {
	case limits[1] > mostTracked:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT", "The maxItemsTracked of approx_top_k can be at most %d.", mostTracked)
	case limits[1] < limits[0]:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K", "The k of approx_top_k cannot be more than maxItemsTracked, which is %d.", limits[1])
	}
	params, err := call.expect(nil, types.Int)
	result := types.Array(types.Struct(types.Field{Name: "item", Type: t}, types.Field{Name: "count", Type: types.BigInt, NotNull: true}))
	return countingAggregate(Aggregate{Params: params, Result: result}, func(ofCounts bool) Accumulator {
		return &topFinder{newValueCounter(t, countingRule{wanted: int(limits[0]), withNulls: true, ofCounts: ofCounts}), result}
	}), err
}

func countingAggregate(ofRows Aggregate, newCounter func(ofCounts bool) Accumulator) *Aggregate {
	ofCounts := ofRows
	ofCounts.Params, ofCounts.New = append(slices.Clip(ofRows.Params), types.BigInt), func() Accumulator { return newCounter(true) }
	ofRows.OfCounts, ofRows.New = &ofCounts, func() Accumulator { return newCounter(false) }
	return &ofRows
}

type countingRule struct {
	// wanted is how many of a group's most frequent values are in its result.
	wanted                int
	withNulls, descending bool
	// ofCounts says that each value comes once, with its count, so that those which are not wanted can be dropped.
	ofCounts bool
}

// valueCounter counts how often each group has each value.
type valueCounter struct {
	*collector
	countingRule
	counts []int64 // for each row of kept
	// pruned is how many values were left when some were last dropped.
	pruned int
}

func newValueCounter(t *types.Type, rule countingRule) valueCounter {
	return valueCounter{collector: newCollector(t, !rule.ofCounts), countingRule: rule}
}

func (a *valueCounter) counter() *valueCounter { return a }

func (a *valueCounter) Size() int { return a.collector.Size() + 8*cap(a.counts) }

func (a *valueCounter) count(g int32, v *vector.Vector, row int, times int64) error {
	at, fresh := len(a.next), true
	if !a.ofCounts {
		at, fresh = a.seen.number(g, v, row)
	}
	a.counts = grownTo(a.counts, at+1)
	a.counts[at] += times
	if fresh {
		return a.link(g, v, row)
	}
	return nil
}

func (a *valueCounter) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows := everyRow(c, groups, args[0])
	for i := range rows.n {
		if !a.withNulls && !rows.flat.Valid.Has(rows.row(i)) {
			continue
		}
		times := int64(1)
		if a.ofCounts {
			times = args[len(args)-1].Int(i)
		}
		if err := a.count(rows.group(i), rows.flat, rows.row(i), times); err != nil {
			return err
		}
	}
	return a.settle()
}

// settle follows additions. It drops the values that can't be wanted, once enough have come to pay for the copy.
func (a *valueCounter) settle() error {
	const slack = 1 << 10
	if a.kept = a.values.Vector(); !a.ofCounts || len(a.next) < 2*a.pruned+len(a.states)+slack {
		return nil
	}
	fewer := newValueCounter(a.kept.Type, a.countingRule)
	fewer.Grow(len(a.states))
	var rows []int32
	for g := range a.states {
		rows = a.appendLeaders(rows[:0], g)
		for _, row := range rows {
			if err := fewer.count(int32(g), a.kept, int(row), a.counts[row]); err != nil {
				return err
			}
		}
	}
	fewer.kept, fewer.pruned = fewer.values.Vector(), len(fewer.next)
	*a = fewer
	return nil
}

func (a *valueCounter) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(interface{ counter() *valueCounter }).counter()
	var rows []int32
	for i, g := range from {
		rows = theirs.appendRows(rows[:0], int(g))
		for _, row := range rows {
			if err := a.count(to[i], theirs.kept, int(row), theirs.counts[row]); err != nil {
				return err
			}
		}
	}
	return a.settle()
}

// appendLeaders appends the wanted rows of kept in group g, with the most frequent first, and then by value.
func (a *valueCounter) appendLeaders(rows []int32, g int) []int32 {
	ranking := func(x, y int32) int {
		if order := cmp.Compare(a.counts[y], a.counts[x]); order != 0 {
			return order
		}
		return vector.Compare(a.kept, int(x), a.kept, int(y)) * (1 - 2*vector.Bit(a.descending))
	}
	start := len(rows)
	if rows = a.appendRows(rows, g); a.wanted == 1 && len(rows) > start {
		return append(rows[:start], slices.MinFunc(rows[start:], ranking))
	}
	slices.SortFunc(rows[start:], ranking)
	return rows[:min(len(rows), start+a.wanted)]
}

type modeFinder struct{ valueCounter }

func (a *modeFinder) Result(c *Context, first int) (*vector.Vector, error) {
	out := vector.NewBuilder(c.Arena, a.kept.Type, c.Rows)
	var rows []int32
	for i := range c.Rows {
		if rows = a.appendLeaders(rows[:0], first+i); len(rows) == 0 {
			out.AppendNull()
		} else {
			out.AppendRow(a.kept, int(rows[0]))
		}
	}
	return out.Vector(), nil
}

type topFinder struct {
	valueCounter
	result *types.Type
}

func (a *topFinder) Result(c *Context, first int) (*vector.Vector, error) {
	lists := listBatch{offsets: vector.Zeroed[int](c.Arena, c.Rows+1)}
	var rows []int32
	for i := range c.Rows {
		rows = a.appendLeaders(rows, first+i)
		lists.offsets[i+1] = len(rows)
	}
	counts := vector.Wrap(types.BigInt, vector.Gather(c.Arena, a.counts, rows), nil)
	return lists.with(c.Arena, a.result, structOf(c.Arena, a.result.Elem(), len(rows), a.kept.Take(c.Arena, rows), counts)), nil
}
