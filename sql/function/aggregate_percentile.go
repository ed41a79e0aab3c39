package function

import (
	"math"

	"github.com/deltasql/deltasql/sql/function/internal/sketch"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	within := func(name, help string) entry {
		return entry{
			names: name, usage: "(share) WITHIN GROUP (ORDER BY expr)", help: help, minArgs: 1, maxArgs: 1, ordered: true,
			aggregate: bindOrderedPercentile,
		}
	}
	register("aggregate",
		entry{
			names: "median", usage: "(expr)", minArgs: 1, maxArgs: 1,
			help: "Gives the middle value, or the mean of the middle two.",
			aggregate: func(call *Call) (*Aggregate, error) {
				return percentileRule{shares: shares{list: []float64{0.5}}}.bind(call, call.Args[0].Type, nil)
			},
		},
		entry{
			names: "percentile", usage: "(expr, share[, frequency])", minArgs: 2, maxArgs: 3, aggregate: bindPercentile,
			help: "Gives the exact percentile for a share from 0 to 1, or for each in an array, interpolating between values.",
		},
		within("percentile_cont", "Gives the percentile for a share from 0 to 1, interpolating between values."),
		within("percentile_disc", "Gives the first value at or before which that share of the values lie."),
	)
}

// shares is the constant argument that says which percentiles are wanted.
type shares struct {
	list    []float64
	isArray bool
}

func (call *Call) shares(i int) (s shares, err error) {
	s.isArray = call.Args[i].Type.Kind == types.KindArray
	given, err := call.presentConstant(i, s.resultOf(types.Double))
	if err != nil {
		return s, err
	}
	from, to := 0, 1
	if s.isArray {
		var children []*vector.Vector
		children, from, to = given.Span(0)
		given = children[0]
	}
	for row := from; row < to; row++ {
		if given.IsNull(row) {
			return s, call.mismatch("UNEXPECTED_NULL", "a share must not be NULL")
		}
		share := given.Float(row)
		if !(share >= 0 && share <= 1) {
			return s, call.mismatch("VALUE_OUT_OF_RANGE", "a share must be from 0 to 1, but one is %v", share)
		}
		s.list = append(s.list, share)
	}
	return s, nil
}

func (s shares) resultOf(element *types.Type) *types.Type {
	if s.isArray {
		return types.Array(element)
	}
	return element
}

// appendAll adds one group's result, with a value of type t for each share.
func (s shares) appendAll(out *vector.Builder, t *types.Type, hasValues bool, at func(share float64) float64) {
	switch {
	case !hasValues || len(s.list) == 0:
		out.AppendNull()
	case !s.isArray:
		appendMeasure(out, t, at(s.list[0]))
	default:
		for _, share := range s.list {
			appendMeasure(out.Child(0), t, at(share))
		}
		out.EndRow()
	}
}

func bindPercentile(call *Call) (*Aggregate, error) {
	wanted, err := call.shares(1)
	if err != nil {
		return nil, err
	}
	rest := []*types.Type{call.Args[1].Type}
	if len(call.Args) == 3 {
		if t := call.Args[2].Type; !t.IsInteger() && t.Kind != types.KindNull && t.Kind != types.KindString {
			return nil, call.wrongType(2, "an integer")
		}
		rest = append(rest, types.BigInt)
	}
	return percentileRule{shares: wanted, weighted: len(call.Args) == 3}.bind(call, call.Args[0].Type, rest)
}

func bindOrderedPercentile(call *Call) (*Aggregate, error) {
	misused := func(subclass, fault string) error {
		return sqlerr.New(sqlerr.SyntaxError, "INVALID_WITHIN_GROUP_EXPRESSION."+subclass, "The function %s %s.", types.Quote(call.Name), fault)
	}
	switch {
	case len(call.Order) == 0:
		return nil, misused("WITHIN_GROUP_MISSING", "needs WITHIN GROUP (ORDER BY ...)")
	case len(call.Order) > 1:
		return nil, misused("WRONG_NUM_ORDERINGS", "orders by exactly one expression")
	case call.Distinct:
		return nil, misused("DISTINCT_UNSUPPORTED", "does not take DISTINCT")
	}
	wanted, err := call.shares(0)
	if err != nil {
		return nil, err
	}
	rule := percentileRule{shares: wanted, arg: 1, discrete: call.Name == "percentile_disc", descending: call.Order[0].Descending}
	bound, err := rule.bind(call, call.Order[0].Type, nil)
	if err != nil {
		return nil, err
	}
	bound.Params = []*types.Type{call.Args[0].Type, bound.Params[0]}
	if rule.descending {
		bound.Name = call.Name + "_descending"
	}
	return bound, nil
}

// percentileRule says what to compute of the argument at arg.
type percentileRule struct {
	shares
	arg                            int
	element                        *types.Type
	discrete, descending, weighted bool
}

// bind takes values of type t, and then the parameters in rest.
func (r percentileRule) bind(call *Call, t *types.Type, rest []*types.Type) (*Aggregate, error) {
	switch {
	case t.Kind == types.KindYearMonth:
		r.element = types.IntervalOf(types.Year, types.Month)
	case t.Kind == types.KindDayTime:
		r.element = types.IntervalOf(types.Day, types.Second)
	case castsImplicitly(call.Env, t, types.Double):
		r.element = types.Double
	default:
		return nil, call.mismatch("UNEXPECTED_INPUT_TYPE", "the values must be numbers or intervals, but they are %s", t.SQL())
	}
	return &Aggregate{Params: append([]*types.Type{r.element}, rest...), Result: r.resultOf(r.element), New: func() Accumulator {
		if r.weighted {
			return &weightedPercentile{rule: &r}
		}
		return &exactPercentile{rule: &r}
	}}, nil
}

// rankedValues are one group's values.
type rankedValues interface {
	Count() int64
	Ranked(low, high int64) (float64, float64)
}

func (r *percentileRule) results(c *Context, group func(i int) rankedValues) (*vector.Vector, error) {
	out := vector.NewBuilder(c.Arena, r.resultOf(r.element), c.Rows)
	for i := range c.Rows {
		values := group(i)
		r.appendAll(out, r.element, values.Count() > 0, func(share float64) float64 { return r.at(values, share) })
	}
	return out.Vector(), nil
}

func (r *percentileRule) at(values rankedValues, share float64) float64 {
	last := values.Count() - 1
	position := float64(last) * share
	if r.discrete {
		position = max(math.Ceil(float64(last+1)*share)-1, 0)
	}
	low, high := min(saturate(position), last), min(saturate(math.Ceil(position)), last)
	var before, after float64
	if r.descending {
		after, before = values.Ranked(last-high, last-low)
	} else {
		before, after = values.Ranked(low, high)
	}
	if low == high || before == after {
		return before
	}
	return float64((float64(high)-position)*before) + float64((position-float64(low))*after)
}

// summaries is the state of an accumulator whose groups each hold memory of their own.
type summaries[S any] struct {
	groupStates[S]
	held int
}

func (s *summaries[S]) Size() int { return s.groupStates.Size() + s.held }

type exactPercentile struct {
	summaries[sketch.Values]
	rule *percentileRule
}

func (a *exactPercentile) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows, values := presentMeasures(c, groups, args[a.rule.arg])
	for i, x := range values {
		s := &a.states[rows.group(i)]
		before := s.Size()
		s.Add(x)
		a.held += s.Size() - before
	}
	return nil
}

func (a *exactPercentile) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*exactPercentile).states
	for i, g := range from {
		s := &a.states[to[i]]
		before := s.Size()
		s.Merge(&theirs[g])
		a.held += s.Size() - before
	}
	return nil
}

func (a *exactPercentile) Result(c *Context, first int) (*vector.Vector, error) {
	return a.rule.results(c, func(i int) rankedValues { return &a.states[first+i] })
}

type weightedPercentile struct {
	summaries[sketch.WeightedValues]
	rule *percentileRule
}

func frequencyOverflow() error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "ARITHMETIC_OVERFLOW", "The sum of the frequencies is outside the range of BIGINT.")
}

func (a *weightedPercentile) Update(c *Context, groups []int32, args []*vector.Vector) error {
	values, weights, valid := numbers[float64](c.Arena, args[0]), dense[int64](c.Arena, args[2]), validRows(c, args)
	rows := groupedRows{groups: groups}
	for i, weight := range weights[:c.Rows] {
		if !valid.Has(i) || weight == 0 {
			continue
		}
		if weight < 0 {
			return sqlerr.New(sqlerr.NumericOutOfRange, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency cannot be negative, but one is %d.", weight)
		}
		s := &a.states[rows.group(i)]
		before := s.Size()
		if !s.Add(values[i], weight) {
			return frequencyOverflow()
		}
		a.held += s.Size() - before
	}
	return nil
}

func (a *weightedPercentile) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*weightedPercentile).states
	for i, g := range from {
		s := &a.states[to[i]]
		before := s.Size()
		if !s.Merge(&theirs[g]) {
			return frequencyOverflow()
		}
		a.held += s.Size() - before
	}
	return nil
}

func (a *weightedPercentile) Result(c *Context, first int) (*vector.Vector, error) {
	return a.rule.results(c, func(i int) rankedValues { return &a.states[first+i] })
}
