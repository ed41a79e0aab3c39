package function

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// bitmapBits is how many numbers one bucket's bitmap holds.
const bitmapBits = 32768

func init() {
	register("math",
		entry{
			names: "factorial", usage: "(n)", help: "Returns the product of 1 to n, or NULL unless n is from 0 to 20.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.BigInt, try1(factorial).infallible(), types.Int),
		},
		entry{
			names: "bin", usage: "(n)", help: "Writes a BIGINT in binary.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.String, text1(func(dst []byte, n int64) ([]byte, error) {
				return appendInBase(dst, uint64(n), 2), nil
			}).infallible(), types.BigInt),
		},
		entry{
			names: "conv", usage: "(number, fromBase, toBase)", minArgs: 3, maxArgs: 3, scalar: bindConv,
			help: "Rewrites a number of 64 bits in another base, with a sign if toBase is negative.",
		},
		entry{
			names: "width_bucket", usage: "(value, min, max, count)", minArgs: 4, maxArgs: 4, scalar: bindWidthBucket,
			help: "Returns which of count equal buckets from min to max holds value, with 0 and count + 1 for values outside.",
		},
	)
	register("bitwise",
		entry{
			names: "bit_count", usage: "(expr)", help: "Counts the bits that are set in expr as a BIGINT.", minArgs: 1, maxArgs: 1,
			scalar: func(call *Call) (*Scalar, error) {
				t := call.Args[0].Type
				if !t.IsInteger() && t.Kind != types.KindBoolean && t.Kind != types.KindNull {
					return nil, call.wrongType(0, "an integer or BOOLEAN")
				}
				return map1(func(x int64) int32 { return int32(bits.OnesCount64(uint64(x))) }).scalar(types.Int, t), nil
			},
		},
		entry{
			names: "bit_get getbit", usage: "(expr, pos)", minArgs: 2, maxArgs: 2, scalar: bindBitGet,
			help: "Returns a bit of an integer, counting from 0 at the least significant.",
		},
	)
	register("misc",
		entry{
			names: "bitmap_bit_position", usage: "(n)", help: "Returns the place of n in its bucket's bitmap.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.BigInt, map1(func(n int64) int64 {
				if n > 0 {
					return (n - 1) % bitmapBits
				}
				return -n % bitmapBits
			}), types.BigInt),
		},
		entry{
			names: "bitmap_bucket_number", usage: "(n)", help: "Returns the bucket whose bitmap holds n.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.BigInt, map1(func(n int64) int64 {
				if n > 0 {
					return 1 + (n-1)/bitmapBits
				}
				return n / bitmapBits
			}), types.BigInt),
		},
		entry{
			names: "bitmap_count", usage: "(bitmap)", help: "Counts the bits that are set in a binary value.", minArgs: 1, maxArgs: 1,
			scalar: func(call *Call) (*Scalar, error) {
				if call.Args[0].Type.Kind != types.KindBinary {
					return nil, call.wrongType(0, "BINARY")
				}
				return call.bind(types.BigInt, map1(func(s string) (n int64) {
					for _, b := range vector.AsBytes(s) {
						n += int64(bits.OnesCount8(b))
					}
					return n
				}), types.Binary)
			},
		},
	)
}

func factorial(n int32) (int64, error) {
	if n < 0 || n > 20 {
		return 0, errNull
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= int64(n)
	}
	return product, nil
}

func appendInBase(dst []byte, n uint64, base int) []byte {
	start := len(dst)
	dst = strconv.AppendUint(dst, n, base)
	for i := start; i < len(dst); i++ {
		dst[i] = upperDigits[digitValue(dst[i])]
	}
	return dst
}

func bindConv(call *Call) (*Scalar, error) {
	ansi := call.Env.ANSI
	b := text3(func(dst []byte, s string, from, to int32) ([]byte, error) {
		base := max(int(to), -int(to))
		if s = strings.Trim(s, " "); s == "" || from < 2 || from > 36 || base < 2 || base > 36 {
			return nil, errNull
		}
		digits, negative := strings.CutPrefix(s, "-")
		var n uint64
		for i := 0; i < len(digits) && digitValue(digits[i]) < int(from); i++ {
			high, low := bits.Mul64(n, uint64(from))
			if n = low + uint64(digitValue(digits[i])); high == 0 && n >= low {
				continue
			}
			if n = math.MaxUint64; ansi {
				return nil, sqlerr.New(sqlerr.NumericOutOfRange, "ARITHMETIC_OVERFLOW", "The number '%.200s' given to conv does not fit in 64 bits.", s)
			}
		}
		switch wraps := int64(n) < 0; {
		case to > 0 && negative && wraps:
			n = math.MaxUint64
		case to > 0 && negative:
			n = -n
		case to < 0 && wraps:
			dst, n = append(dst, '-'), -n
		case to < 0 && negative:
			dst = append(dst, '-')
		}
		return appendInBase(dst, n, base), nil
	})
	b.total = !ansi
	return call.bind(types.String, b, types.String, types.Int)
}

func bindBitGet(call *Call) (*Scalar, error) {
	t, err := call.integer(0)
	if err != nil {
		return nil, err
	}
	width := int32(8 * vector.LayoutOf(t).Width())
	return call.bind(types.TinyInt, try2(func(x int64, position int32) (int8, error) {
		if position < 0 || position >= width {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
				"%s has no bit %d, only 0 to %d.", t.SQL(), position, width-1)
		}
		return int8(x >> position & 1), nil
	}), t, types.Int)
}

func bindWidthBucket(call *Call) (*Scalar, error) {
	want := []*types.Type{types.Double, types.Double, types.Double, types.BigInt}
	for i, arg := range call.Args[:3] {
		if isSpan(arg.Type) {
			want[i] = arg.Type
		}
		if want[i].Kind != want[0].Kind {
			return nil, call.mismatch("DATA_DIFF_TYPES", "value, min and max must all be numbers, or intervals of one kind")
		}
	}
	return call.bind(types.BigInt, tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (int64, error) {
		value, low, high, count := read[float64](a, args[0]), read[float64](a, args[1]), read[float64](a, args[2]), read[int64](a, args[3])
		return func(i int) (int64, error) { return widthBucket(value.at(i), low.at(i), high.at(i), count.at(i)) }
	}).infallible(), want...)
}

func widthBucket(x, from, to float64, count int64) (int64, error) {
	finite := func(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
	if count <= 0 || count == math.MaxInt64 || math.IsNaN(x) || from == to || !finite(from) || !finite(to) {
		return 0, errNull
	}
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case x < from:
		return 0, nil
	case x >= to:
		return count + 1, nil
	}
	return saturate(float64(count)*(x-from)/(to-from)) + 1, nil
}
