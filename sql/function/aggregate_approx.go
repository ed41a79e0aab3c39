package function

import (
	"math"

	"github.com/deltasql/deltasql/sql/function/internal/sketch"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("aggregate",
		entry{
			names: "percentile_approx approx_percentile", usage: "(expr, share[, accuracy])", minArgs: 2, maxArgs: 3, aggregate: bindApproxPercentile,
			help: "Gives a value whose rank is within 1/accuracy, by default 1/10000, of a share or of each in an array.",
		},
		entry{
			names: "histogram_numeric", usage: "(expr, bins)", minArgs: 2, maxArgs: 2, aggregate: bindHistogram,
			help: "Gives an approximate histogram, as an array of centres x and heights y.",
		},
	)
}

// A measure is a number, date, timestamp or interval that a summary holds as a DOUBLE.

// measure returns the type in which the first argument comes back, and the parameters with which to read it.
func (call *Call) measure() (result *types.Type, params []*types.Type, err error) {
	params = call.argTypes()
	if t := params[0]; t.IsDatetime() || isSpan(t) {
		return t, params, nil
	}
	params[0] = types.Double
	result, err = call.numeric(0)
	return result, params, err
}

// presentMeasures is presentRows with the value of each.
func presentMeasures(c *Context, groups []int32, v *vector.Vector) (groupedRows, []float64) {
	rows := presentRows(c, groups, v)
	if rows.n == 0 {
		return rows, nil
	}
	if rows.codes != nil {
		v = rows.flat.Take(c.Arena, rows.codes[:rows.n])
	}
	return rows, numbers[float64](c.Arena, v)[:rows.n]
}

func appendMeasure(out *vector.Builder, t *types.Type, x float64) {
	switch t.Kind {
	case types.KindDouble:
		vector.Push(out, x)
	case types.KindFloat:
		vector.Push(out, float32(x))
	case types.KindDecimal:
		unscaled, err := decimal.FromFloat(x, t.Precision, t.Scale)
		if err != nil {
			// Rounding to a DOUBLE has carried the value just past the type's range.
			if unscaled = decimal.Pow10(t.Precision).Sub(vector.Widen(1)); math.Signbit(x) {
				unscaled = unscaled.Negate()
			}
		}
		out.AppendDecimal(unscaled)
	default:
		out.AppendInt(saturate(x))
	}
}

func bindApproxPercentile(call *Call) (*Aggregate, error) {
	element, params, err := call.measure()
	if err != nil {
		return nil, err
	}
	wanted, err := call.shares(1)
	accuracy := 10_000
	if err == nil && len(call.Args) == 3 {
		accuracy, err = call.integerSetting(2, 1)
	}
	return &Aggregate{Params: params, Result: wanted.resultOf(element), New: func() Accumulator {
		return &approxPercentile{shares: wanted, element: element, slack: 1 / float64(accuracy)}
	}}, err
}

type approxPercentile struct {
	summaries[sketch.Quantiles]
	shares
	element *types.Type
	slack   float64
	reader  sketch.QuantileReader
}

func (a *approxPercentile) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows, values := presentMeasures(c, groups, args[0])
	for i, x := range values {
		s := &a.states[rows.group(i)]
		before := s.Size()
		s.Add(x, a.slack)
		a.held += s.Size() - before
	}
	return nil
}

func (a *approxPercentile) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*approxPercentile).states
	for i, g := range from {
		s := &a.states[to[i]]
		before := s.Size()
		s.Merge(&theirs[g], a.slack)
		a.held += s.Size() - before
	}
	return nil
}

func (a *approxPercentile) Result(c *Context, first int) (*vector.Vector, error) {
	out := vector.NewBuilder(c.Arena, a.resultOf(a.element), c.Rows)
	for i := range c.Rows {
		a.appendAll(out, a.element, a.reader.Open(&a.states[first+i], a.slack), a.reader.At)
	}
	return out.Vector(), nil
}

func bindHistogram(call *Call) (*Aggregate, error) {
	centre, params, err := call.measure()
	if err != nil {
		return nil, err
	}
	bins, err := call.integerSetting(1, 2)
	result := types.Array(types.Struct(types.Field{Name: "x", Type: centre}, types.Field{Name: "y", Type: types.Double}))
	return &Aggregate{Params: params, Result: result, New: func() Accumulator { return &histogram{result: result, bins: bins} }}, err
}

type histogram struct {
	summaries[sketch.Histogram]
	result *types.Type
	bins   int
}

func (a *histogram) Update(c *Context, groups []int32, args []*vector.Vector) error {
	rows, values := presentMeasures(c, groups, args[0])
	for i, x := range values {
		s := &a.states[rows.group(i)]
		before := s.Size()
		s.Add(x, a.bins)
		a.held += s.Size() - before
	}
	return nil
}

func (a *histogram) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*histogram).states
	for i, g := range from {
		s := &a.states[to[i]]
		before := s.Size()
		s.Merge(&theirs[g], a.bins)
		a.held += s.Size() - before
	}
	return nil
}

func (a *histogram) Result(c *Context, first int) (*vector.Vector, error) {
	out, centre := vector.NewBuilder(c.Arena, a.result, c.Rows), a.result.Elem().Fields[0].Type
	for _, s := range a.states[first : first+c.Rows] {
		if len(s.Bins) == 0 {
			out.AppendNull()
			continue
		}
		for _, bin := range s.Bins {
			appendMeasure(out.Child(0).Child(0), centre, bin.X)
			vector.Push(out.Child(0).Child(1), bin.Height)
			out.Child(0).EndRow()
		}
		out.EndRow()
	}
	return out.Vector(), nil
}
