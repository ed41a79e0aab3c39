package function

import (
	"math"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	reciprocal := func(f func(float64) float64) body { return map1(func(x float64) float64 { return 1 / f(x) }) }
	register("math",
		constantEntry("pi", "Returns the number pi.", vector.Of(types.Double, math.Pi)),
		constantEntry("e", "Returns Euler's number.", vector.Of(types.Double, math.E)),
		ofDouble("sin", "Returns the sine of an angle in radians.", map1(math.Sin)),
		ofDouble("cos", "Returns the cosine of an angle in radians.", map1(math.Cos)),
		ofDouble("tan", "Returns the tangent of an angle in radians.", map1(math.Tan)),
		ofDouble("csc", "Returns 1 / sin(expr).", reciprocal(math.Sin)),
		ofDouble("sec", "Returns 1 / cos(expr).", reciprocal(math.Cos)),
		ofDouble("cot", "Returns 1 / tan(expr).", reciprocal(math.Tan)),
		ofDouble("asin", "Returns the angle whose sine is expr.", map1(math.Asin)),
		ofDouble("acos", "Returns the angle whose cosine is expr.", map1(arcCosine)),
		ofDouble("atan", "Returns the angle whose tangent is expr.", map1(math.Atan)),
		ofDouble("sinh", "Returns the hyperbolic sine.", hyperbolic(math.Sinh)),
		ofDouble("cosh", "Returns the hyperbolic cosine.", hyperbolic(math.Cosh)),
		ofDouble("tanh", "Returns the hyperbolic tangent.", map1(math.Tanh)),
		ofDouble("asinh", "Returns the inverse hyperbolic sine.", map1(math.Asinh)),
		ofDouble("acosh", "Returns the inverse hyperbolic cosine.", map1(math.Acosh)),
		ofDouble("atanh", "Returns the inverse hyperbolic tangent.", map1(math.Atanh)),
		ofDouble("degrees", "Converts radians to degrees.", map1(func(x float64) float64 { return x * (180 / math.Pi) })),
		ofDouble("radians", "Converts degrees to radians.", map1(func(x float64) float64 { return x * (math.Pi / 180) })),
		entry{
			names: "atan2", usage: "(y, x)", help: "Returns the angle from the x axis to the point (x, y).", minArgs: 2, maxArgs: 2,
			// Adding 0 takes the sign off a zero.
			scalar: signature(types.Double, map2(func(y, x float64) float64 { return math.Atan2(y+0, x+0) }), types.Double),
		},
		entry{
			names: "hypot", usage: "(x, y)", help: "Returns the distance from the origin to the point (x, y).", minArgs: 2, maxArgs: 2,
			scalar: signature(types.Double, map2(math.Hypot), types.Double),
		},
	)
}

// arcCosine keeps its precision near 1, where math.Acos subtracts nearly equal numbers.
func arcCosine(x float64) float64 {
	if x > 0.5 {
		return 2 * math.Asin(math.Sqrt((1-x)/2))
	}
	return math.Acos(x)
}

// hyperbolic extends f, which is sinh or cosh, to where exp overflows but the result does not.
func hyperbolic(f func(float64) float64) body {
	return map1(func(x float64) float64 {
		if math.Abs(x) > 700 {
			return f(x/2) * math.Exp(math.Abs(x)/2)
		}
		return f(x)
	})
}
