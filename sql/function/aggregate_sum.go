package function

import (
	"math"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	total := func(names, help string, average bool) entry {
		return entry{
			names: names, usage: "(expr)", help: help, minArgs: 1, maxArgs: 1,
			aggregate: func(call *Call) (*Aggregate, error) { return bindSum(call, average) },
		}
	}
	register("aggregate",
		total("sum", "Adds up numbers or intervals.", false),
		total("try_sum", "Adds up numbers or intervals, giving NULL on overflow.", false),
		total("avg mean", "Averages numbers or intervals.", true),
		total("try_avg", "Averages numbers or intervals, giving NULL on overflow.", true),
	)
}

// The digits that Spark adds to a decimal when it sums or averages it.
const (
	sumExtraDigits     = 10
	averageExtraDigits = 4
)

func bindSum(call *Call, average bool) (*Aggregate, error) {
	in := call.Args[0].Type
	try := strings.HasPrefix(call.Name, "try_")
	rule := &sumRule{average: average, result: in, nullOnOverflow: try}
	switch {
	case in.IsFloating() || in.Kind == types.KindString || in.Kind == types.KindNull:
		return &Aggregate{
			Params: []*types.Type{types.Double}, Result: types.Double, Chains: true,
			New: func() Accumulator { return &floatSum{average: average} },
		}, nil
	case in.IsInteger() && average:
		rule.result = types.Double
	case in.IsInteger():
		rule.result, rule.wraps = types.BigInt, !try && !call.Env.ANSI
	case in.Kind == types.KindDecimal:
		rule.result = types.Decimal(min(in.Precision+sumExtraDigits, types.MaxPrecision), in.Scale)
		if average {
			rule.result = types.Decimal(min(in.Precision+averageExtraDigits, types.MaxPrecision), min(in.Scale+averageExtraDigits, types.MaxPrecision))
		}
		rule.addedScale, rule.nullOnOverflow = rule.result.Scale-in.Scale, try || !call.Env.ANSI
	case in.Kind == types.KindYearMonth && average:
		rule.result = types.YearMonth
	case in.Kind == types.KindDayTime && average:
		rule.result = types.DayTime
	case in.Kind != types.KindYearMonth && in.Kind != types.KindDayTime:
		return nil, call.wrongType(0, "a number or an interval")
	}
	return &Aggregate{Params: []*types.Type{in}, Result: rule.result, Chains: true, New: func() Accumulator { return &exactSum{sumRule: rule} }}, nil
}

// sumRule says how an exact total becomes a result.
type sumRule struct {
	result                         *types.Type
	addedScale                     int
	average, nullOnOverflow, wraps bool
}

type sumState struct{ low, count int64 }

// exactSum totals integers, decimals and intervals. A group's total is low + carry·2⁶⁴. It cannot
// overflow, so the answer does not depend on the order in which workers saw the rows.
type exactSum struct {
	groupStates[sumState]
	*sumRule
	// carries reaches only as far as the last group that outgrew 64 bits, so it is nearly always empty.
	carries []vector.Int128
}

func (a *exactSum) Size() int { return a.groupStates.Size() + 16*cap(a.carries) }

func (a *exactSum) Update(c *Context, groups []int32, args []*vector.Vector) error {
	switch rows := presentRows(c, groups, args[0]); rows.flat.Layout() {
	case vector.LayoutInt8:
		sumIntegers[int8](a, rows)
	case vector.LayoutInt16:
		sumIntegers[int16](a, rows)
	case vector.LayoutInt32:
		sumIntegers[int32](a, rows)
	case vector.LayoutInt64:
		sumIntegers[int64](a, rows)
	default:
		values := vector.Values[vector.Int128](rows.flat)
		for i := range rows.n {
			x, g := values[rows.row(i)], rows.group(i)
			low := int64(x.LowBits())
			a.add(g, sumState{low, 1})
			if x.HighBits() != low>>63 {
				a.carry(g, vector.Widen(x.HighBits()).Sub(vector.Widen(low>>63)))
			}
		}
	}
	return nil
}

// sumIntegers runs a loop with no call in it, and steps in for each row at which that loop gives up.
func sumIntegers[T vector.Integer](a *exactSum, rows groupedRows) {
	values := vector.Values[T](rows.flat)
	if len(a.states) > cachedGroups {
		preloadSums(a.states, rows.groups)
	}
	for i := 0; i < rows.n; i++ {
		switch {
		case rows.groups == nil && rows.codes == nil:
			i += sumRun(&a.states[0], values[i:rows.n])
		case rows.groups == nil:
			i += sumCodedRun(&a.states[0], values, rows.codes[i:rows.n])
		case rows.codes == nil:
			i += sumGroups(a.states, rows.groups[i:], values[i:])
		default:
			i += sumCodedGroups(a.states, rows.groups[i:], values, rows.codes[i:])
		}
		if i < rows.n {
			a.add(rows.group(i), sumState{int64(values[rows.row(i)]), 1})
		}
	}
}

// cachedGroups is about how many sums stay in a core's own cache.
const cachedGroups = 1 << 16

// preloadSums brings states into the cache. So short a loop has many more misses in flight at once
// than the loop that adds. It returns what it read only so that the reads are not compiled away.
//
//go:noinline
func preloadSums(states []sumState, groups []int32) (read int64) {
	for _, g := range groups {
		read += states[g].count
	}
	return read
}

func sumWrapped(x, y, sum int64) bool { return (x^sum)&(y^sum) < 0 }

// sumRun, like the three loops after it, stops before a row that would wrap and returns how many it added.
func sumRun[T vector.Integer](s *sumState, values []T) int {
	low, n := s.low, 0
	for ; n < len(values); n++ {
		x := int64(values[n])
		if sumWrapped(low, x, low+x) {
			break
		}
		low += x
	}
	s.low, s.count = low, s.count+int64(n)
	return n
}

func sumCodedRun[T vector.Integer](s *sumState, values []T, codes []int32) int {
	low, n := s.low, 0
	for ; n < len(codes); n++ {
		x := int64(values[codes[n]])
		if sumWrapped(low, x, low+x) {
			break
		}
		low += x
	}
	s.low, s.count = low, s.count+int64(n)
	return n
}

//go:noinline
func sumGroups[T vector.Integer](states []sumState, groups []int32, values []T) int {
	values = values[:len(groups)]
	for i, g := range groups {
		s, x := &states[g], int64(values[i])
		sum := s.low + x
		if sumWrapped(s.low, x, sum) {
			return i
		}
		s.low = sum
		s.count++
	}
	return len(groups)
}

//go:noinline
func sumCodedGroups[T vector.Integer](states []sumState, groups []int32, values []T, codes []int32) int {
	codes = codes[:len(groups)]
	for i, g := range groups {
		s, x := &states[g], int64(values[codes[i]])
		sum := s.low + x
		if sumWrapped(s.low, x, sum) {
			return i
		}
		s.low = sum
		s.count++
	}
	return len(groups)
}

func (a *exactSum) add(g int32, more sumState) {
	s := &a.states[g]
	sum := s.low + more.low
	if sumWrapped(s.low, more.low, sum) {
		a.carry(g, vector.Widen(more.low>>63|1))
	}
	s.low, s.count = sum, s.count+more.count
}

func (a *exactSum) carry(g int32, amount vector.Int128) {
	a.carries = grownTo(a.carries, int(g)+1)
	a.carries[g] = a.carries[g].Add(amount)
}

func (a *exactSum) Merge(other Accumulator, from, to []int32) error {
	theirs := other.(*exactSum)
	for i, g := range from {
		a.add(to[i], theirs.states[g])
		if int(g) < len(theirs.carries) {
			a.carry(to[i], theirs.carries[g])
		}
	}
	return nil
}

// total reports false if the group's total does not fit 128 bits.
func (a *exactSum) total(g int) (vector.Int128, bool) {
	low := a.states[g].low
	if g >= len(a.carries) {
		return vector.Widen(low), true
	}
	high := a.carries[g].Add(vector.Widen(low >> 63))
	return decimal128.New(int64(high.LowBits()), uint64(low)), totalIsNarrow(high) && int64(high.LowBits()) != math.MinInt64
}

func totalIsNarrow(x vector.Int128) bool { return x.HighBits() == int64(x.LowBits())>>63 }

func (a *exactSum) Result(c *Context, first int) (*vector.Vector, error) {
	if a.result.Kind == types.KindDouble {
		return a.integerAverages(c, first), nil
	}
	if v := a.smallSums(c, first); v != nil {
		return v, nil
	}
	out, narrow := newGroupResults[vector.Int128](c), true
	for i := range out.values {
		if a.states[first+i].count == 0 {
			out.setNull(i)
			continue
		}
		switch x, ok := a.finish(first + i); {
		case ok:
			out.values[i], narrow = x, narrow && totalIsNarrow(x)
		case a.nullOnOverflow:
			out.setNull(i)
		default:
			return nil, aggregateOverflow(a.result).WithHint("try_sum and try_avg give NULL instead.")
		}
	}
	switch {
	case !narrow:
		return vector.Wrap(a.result, out.values, out.valid), nil
	case a.result.Kind == types.KindYearMonth:
		return vector.Wrap(a.result, narrowTotals[int32](c, out.values), out.valid), nil
	}
	return vector.Wrap(a.result, narrowTotals[int64](c, out.values), out.valid), nil
}

func narrowTotals[T int32 | int64](c *Context, totals []vector.Int128) []T {
	out := vector.Alloc[T](c.Arena, len(totals))
	for i, x := range totals {
		out[i] = T(x.LowBits())
	}
	return out
}

// smallSums is Result for sums that are known to fit both 64 bits and their type. Otherwise it returns nil.
func (a *exactSum) smallSums(c *Context, first int) *vector.Vector {
	if a.average || first < len(a.carries) || a.result.Kind == types.KindYearMonth ||
		a.result.Kind == types.KindDecimal && a.result.Precision <= types.MaxInt64Precision {
		return nil
	}
	out := newGroupResults[int64](c)
	for i, s := range a.states[first : first+c.Rows] {
		out.values[i] = s.low
		if s.count == 0 {
			out.setNull(i)
		}
	}
	return vector.Wrap(a.result, out.values, out.valid)
}

func (a *exactSum) integerAverages(c *Context, first int) *vector.Vector {
	out := newGroupResults[float64](c)
	for i, s := range a.states[first : first+c.Rows] {
		sum := float64(s.low)
		if first+i < len(a.carries) {
			sum += float64(int64(a.carries[first+i].LowBits())) * (1 << 64)
		}
		out.values[i] = sum / float64(s.count)
		if s.count == 0 {
			out.setNull(i)
		}
	}
	return vector.Wrap(types.Double, out.values, out.valid)
}

// finish computes the result of a group that has rows, and reports whether it fits its type.
func (a *exactSum) finish(g int) (vector.Int128, bool) {
	if a.wraps {
		return vector.Widen(a.states[g].low), true
	}
	x, ok := a.total(g)
	if ok && a.average {
		x, ok = scaledAverage(x, a.addedScale, uint64(a.states[g].count))
	}
	switch a.result.Kind {
	case types.KindDecimal:
		return x, ok && x.FitsInPrecision(int32(a.result.Precision))
	case types.KindYearMonth:
		return x, ok && x == vector.Widen(int64(int32(x.LowBits())))
	}
	return x, ok && totalIsNarrow(x)
}
