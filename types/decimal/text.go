package decimal

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/types"
)

// The errors of Parse and FromFloat.
var (
	errSyntax   = errors.New("not a decimal number")
	ErrOverflow = errors.New("too many digits for the decimal type")
)

// Append writes a value in plain notation, with exactly scale digits after the point.
func Append(dst []byte, unscaled Num, scale int) []byte {
	const chunkDigits, chunk = 19, 1e19
	if negative(unscaled) {
		dst = append(dst, '-')
	}
	var buffer [2*chunkDigits + 2]byte
	digits := buffer[:0]
	if hi, lo := abs128(unscaled); hi == 0 {
		digits = strconv.AppendUint(digits, lo, 10)
	} else {
		upper, lower := bits.Div64(hi, lo, chunk)
		digits = strconv.AppendUint(digits, upper, 10)
		digits = digits[:len(digits)+chunkDigits]
		for i := 1; i <= chunkDigits; i++ {
			digits[len(digits)-i], lower = byte('0'+lower%10), lower/10
		}
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// numeral is the text of a number, taken apart.
type numeral struct {
	minus           bool
	whole, fraction string
	exponent        int
}

func split(s string) (n numeral, ok bool) {
	n.minus, s = cutSign(strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }))
	n.whole, s = cutDigits(s)
	if s != "" && s[0] == '.' {
		n.fraction, s = cutDigits(s[1:])
	}
	if s != "" && s[0]|0x20 == 'e' {
		minus, rest := cutSign(s[1:])
		var digits string
		if digits, s = cutDigits(rest); digits == "" {
			return n, false
		}
		for _, c := range []byte(digits) {
			n.exponent = min(n.exponent*10+int(c-'0'), math.MaxInt32/16)
		}
		if minus {
			n.exponent = -n.exponent
		}
	}
	return n, s == "" && len(n.whole)+len(n.fraction) > 0
}

func cutSign(s string) (minus bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func (n *numeral) digit(i int) uint64 {
	if i < len(n.whole) {
		return uint64(n.whole[i] - '0')
	}
	return uint64(n.fraction[i-len(n.whole)] - '0')
}

// Parse reads a number, which may have an exponent and spaces around it, rounding half up.
func Parse(s string, precision, scale int) (Num, error) {
	n, ok := split(s)
	if !ok {
		return Num{}, errSyntax
	}
	count, keep := len(n.whole)+len(n.fraction), len(n.whole)+n.exponent+scale
	var hi, lo uint64
	significant := 0
	for i := range min(count, keep) {
		upper, lower := bits.Mul64(lo, 10)
		lower, carry := bits.Add64(lower, n.digit(i), 0)
		if hi, lo = hi*10+upper+carry, lower; hi|lo != 0 {
			significant++
		}
		if significant > types.MaxPrecision {
			return Num{}, ErrOverflow
		}
	}
	a := uint256{lo, hi}
	if keep >= 0 && keep < count && n.digit(keep) >= 5 {
		a = a.add(uint256{1})
	}
	x, ok := rescale(n.minus, a, max(keep-count, 0), HalfUp)
	if !ok || !Fits(x, precision) {
		return Num{}, ErrOverflow
	}
	return x, nil
}

// ParseExact reads a number at the smallest precision that holds all the digits written.
func ParseExact(s string) (x Num, precision, scale int, err error) {
	n, ok := split(s)
	if !ok {
		return x, 0, 0, errSyntax
	}
	if scale = max(len(n.fraction)-n.exponent, 0); scale > types.MaxPrecision {
		return x, 0, 0, ErrOverflow
	}
	x, err = Parse(s, types.MaxPrecision, scale)
	return x, max(Digits(x), scale), scale, err
}

// FromFloat converts the shortest decimal that identifies f, rounding half up. NaN and the
// infinities give ErrSyntax.
func FromFloat(f float64, precision, scale int) (Num, error) {
	var buffer [32]byte
	return Parse(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)), precision, scale)
}

// ToFloat returns the nearest floating value of that many bits, 32 or 64.
func ToFloat(x Num, scale, bitSize int) float64 {
	// One division of two exact values rounds correctly.
	if small, ok := Int64(x); ok && bitSize == 64 && scale <= 22 && small < 1<<53 && small > -1<<53 {
		return float64(small) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(Append(buffer[:0], x, scale)), bitSize)
	return f
}
