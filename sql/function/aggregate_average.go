package function

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Average binds the last step of avg, for a sum and a count that were kept apart. Dividing them
// would round a decimal twice.
func Average(sum, result *types.Type) *Scalar {
	return &Scalar{Name: "average_of", Params: []*types.Type{sum, types.BigInt}, Result: result, Strict: true,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			out := vector.NewBuilder(c.Arena, result, c.Rows)
			for row := range c.Rows {
				switch {
				case args[0].IsNull(row) || args[1].IsNull(row) || args[1].Int(row) <= 0:
					out.AppendNull()
				case result.IsFloating():
					vector.Push(out, wholeOrFloat(args[0], row)/float64(args[1].Int(row)))
				default:
					x, ok := scaledAverage(args[0].Decimal(row), result.Scale-sum.Scale, uint64(args[1].Int(row)))
					if !ok || !x.FitsInPrecision(int32(result.Precision)) {
						return nil, aggregateOverflow(result)
					}
					out.AppendDecimal(x)
				}
			}
			return out.Vector(), nil
		}}
}

// wholeOrFloat reads a sum of integers, which may be a decimal, or of floating values.
func wholeOrFloat(v *vector.Vector, row int) float64 {
	switch {
	case v.Type.IsFloating():
		return v.Float(row)
	case v.Type.IsInteger():
		return float64(v.Int(row))
	case totalIsNarrow(v.Decimal(row)):
		return float64(int64(v.Decimal(row).LowBits()))
	}
	return v.Decimal(row).ToFloat64(0)
}

// scaledAverage returns total·10^digits / count, with halves rounded away from zero.
func scaledAverage(total vector.Int128, digits int, count uint64) (vector.Int128, bool) {
	size, factor := total.Abs(), decimal128.GetScaleMultiplier(digits).LowBits()
	spill, low := bits.Mul64(size.LowBits(), factor)
	top, high := bits.Mul64(uint64(size.HighBits()), factor)
	low, carry := bits.Add64(low, count/2, 0)
	high, carry = bits.Add64(high, spill, carry)
	if top += carry; top >= count {
		return total, false
	}
	var rest uint64
	if top|high != 0 {
		high, rest = bits.Div64(top, high, count)
	}
	low, _ = bits.Div64(rest, low, count)
	average := decimal128.New(int64(high), low)
	if total.Sign() < 0 {
		average = average.Negate()
	}
	return average, high <= math.MaxInt64
}

func aggregateOverflow(result *types.Type) *sqlerr.Error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "ARITHMETIC_OVERFLOW", "Overflow in an aggregate: the result does not fit %s.", result.SQL())
}
