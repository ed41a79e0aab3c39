package exec

import (
	"context"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// Bounds beyond about 30,000 years from 1970 are dropped, so that no conversion of one overflows.
const farthestDay = 11_000_000

// boundsThrough returns how the bounds of a call follow from those of its argument, or nil if they
// do not. They do if a larger argument never gives a smaller result.
func boundsThrough(ctx context.Context, call *plan.Call) skip.Mapping {
	if len(call.Args) != 1 {
		return nil
	}
	from, to := call.Args[0].DataType(), call.DataType()
	isCast := call.Fn.Name == "cast" || call.Fn.Name == "try_cast"
	apply := func(v *vector.Vector, days int64) *vector.Vector {
		if from.IsDatetime() {
			v = shifted(v, days)
		}
		result, err := function.Apply(ctx, call.Fn, v.Len, v)
		if err != nil {
			return vector.Nulls(to, v.Len)
		}
		return result
	}
	switch {
	case isCast && from.Kind == types.KindTimestamp && to.Kind == types.KindDate:
		// Clocks that are set back can return to the day before, so the offset a day later counts too.
		return func(v *vector.Vector, upper bool) *vector.Vector {
			inward := int64(1 - 2*vector.Bit(upper))
			return outermost(apply(v, 0), shifted(apply(v, inward), -inward), upper)
		}
	case isCast && castKeepsOrder(from, to), call.Fn.Name == "year" && from.Kind == types.KindDate:
		return func(v *vector.Vector, _ bool) *vector.Vector { return apply(v, 0) }
	}
	return nil
}

// castKeepsOrder leaves out casts to a narrower integer, which can wrap around.
func castKeepsOrder(from, to *types.Type) bool {
	switch {
	case from.IsFloating():
		return to.IsFloating()
	case from.IsInteger() && to.IsInteger():
		return from.Kind <= to.Kind
	case from.IsNumeric():
		return to.IsNumeric() && !to.IsInteger()
	case from.Kind == types.KindDate:
		return to.IsDatetime()
	}
	return from.Kind == types.KindTimestampNTZ && to.Kind == types.KindDate
}

// shifted moves dates or timestamps by some days.
func shifted(v *vector.Vector, days int64) *vector.Vector {
	day := datetime.MicrosPerDay
	if v.Type.Kind == types.KindDate {
		day = 1
	}
	b := vector.NewBuilder(nil, v.Type, v.Len)
	for i := range v.Len {
		if v.IsNull(i) || v.Int(i) < -farthestDay*day || v.Int(i) > farthestDay*day {
			b.AppendNull()
		} else {
			b.AppendInt(v.Int(i) + days*day)
		}
	}
	return b.Vector()
}

// outermost returns the looser of two bounds for each row.
func outermost(x, y *vector.Vector, upper bool) *vector.Vector {
	b := vector.NewBuilder(nil, x.Type, x.Len)
	for i := range x.Len {
		switch {
		case x.IsNull(i) || y.IsNull(i):
			b.AppendNull()
		case upper:
			b.AppendInt(max(x.Int(i), y.Int(i)))
		default:
			b.AppendInt(min(x.Int(i), y.Int(i)))
		}
	}
	return b.Vector()
}
