// Package numtext writes and reads numbers by format: Java's Formatter and DecimalFormat, and
// the pictures of to_char and to_number.
package numtext

import (
	"bytes"
	"math"
	"strconv"
)

// Number is a finite number as decimal digits. Setting it reuses its memory.
type Number struct {
	negative bool
	// digits have no zero at either end, and the value is 0.digits times ten to the power of point.
	digits []byte
	point  int
	// binary is the value's magnitude if the digits are only the shortest that identify it, or else 0.
	binary float64
}

// SetText takes a number in plain decimal notation.
func (n *Number) SetText(text []byte) {
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	n.digits, n.binary = append(append(n.digits[:0], whole...), fraction...), 0
	significant := bytes.TrimLeft(n.digits, "0")
	n.point = len(significant) - len(fraction)
	n.digits = n.digits[:copy(n.digits, significant)]
	n.trim()
}

// setFloat takes a finite x.
func (n *Number) setFloat(x float64) {
	n.negative, n.binary = math.Signbit(x), math.Abs(x)
	if n.expand(-1); len(n.digits) == 1 { // Java takes the nearest of two digits, which differs for the tiniest numbers.
		n.expand(1)
	}
}

func (n *Number) expand(precision int) {
	text := strconv.AppendFloat(n.digits[:0], n.binary, 'e', precision, 64)
	mantissa, exponent, _ := bytes.Cut(text, []byte("e"))
	n.point, _ = strconv.Atoi(string(exponent))
	n.point++
	n.digits = append(mantissa[:1], mantissa[min(2, len(mantissa)):]...)
	n.trim()
}

func (n *Number) trim() {
	if n.digits = bytes.TrimRight(n.digits, "0"); len(n.digits) == 0 {
		n.point = 0
	}
}

// round keeps that many digits. A half goes up, or else to the even digit, but then only an exact half.
func (n *Number) round(keep int, halfEven bool) {
	if keep >= len(n.digits) {
		return
	}
	isHalf := func() bool { return keep == len(n.digits)-1 && n.digits[keep] == '5' }
	if halfEven && n.binary != 0 && isHalf() {
		const enough = 60
		n.expand(enough)
	}
	up := keep >= 0 && n.digits[keep] >= '5'
	if halfEven && isHalf() {
		up = n.at(keep-1)%2 == 1
	}
	n.digits = n.digits[:max(keep, 0)]
	if !up {
		n.trim()
	} else if kept := len(bytes.TrimRight(n.digits, "9")); kept > 0 {
		n.digits = n.digits[:kept]
		n.digits[kept-1]++
	} else {
		n.digits, n.point = append(n.digits[:0], '1'), n.point+1
	}
}

func (n *Number) at(i int) byte {
	if i < 0 || i >= len(n.digits) {
		return '0'
	}
	return n.digits[i]
}

// appendDigits appends the digits from up to to, with commas between groups if that is positive.
func (n *Number) appendDigits(dst []byte, from, to, group int) []byte {
	for i := from; i < to; i++ {
		if group > 0 && i > from && (to-i)%group == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, n.at(i))
	}
	return dst
}

// appendPadded appends x, which is not negative, with at least that many digits.
func appendPadded(dst []byte, x, digits int) []byte {
	for rest := x; digits > 1; digits-- {
		if rest /= 10; rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(x), 10)
}
