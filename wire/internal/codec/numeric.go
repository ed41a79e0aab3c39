package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

// A binary numeric is four 16-bit fields (count of digits, weight of the first digit, sign and
// scale) and then its digits, in base 10,000.
const (
	numericHeader   = 8
	numericNegative = 0x4000
)

func appendNumeric(dst []byte, unscaled vector.Int128, scale int) []byte {
	var room [56]byte
	text := decimal.Append(room[:0], unscaled, 0)
	sign := uint16(0)
	if text[0] == '-' {
		sign, text = numericNegative, text[1:]
	}
	// Zeros on the right put the decimal point between two digits of the large base.
	padding := -scale & 3
	text = append(text, "000"[:padding]...)
	weight := (len(text)+3)/4 - (scale+padding)/4 - 1

	start := len(dst)
	dst = append(dst, make([]byte, numericHeader)...)
	for width := (len(text)-1)%4 + 1; len(bytes.TrimLeft(text, "0")) > 0; text, width = text[width:], 4 {
		digit := uint16(0)
		for _, c := range text[:width] {
			digit = digit*10 + uint16(c-'0')
		}
		dst = binary.BigEndian.AppendUint16(dst, digit)
	}
	count := (len(dst) - start - numericHeader) / 2
	if count == 0 {
		weight = 0
	}
	for i, field := range [...]uint16{uint16(count), uint16(weight), sign, uint16(scale)} {
		binary.BigEndian.PutUint16(dst[start+2*i:], field)
	}
	return dst
}

// appendNumericText turns a binary numeric into text, with as many fractional digits as its scale says.
func appendNumericText(dst, raw []byte) ([]byte, error) {
	if len(raw) < numericHeader {
		return nil, errSyntax
	}
	field := func(i int) int { return int(binary.BigEndian.Uint16(raw[2*i:])) }
	count, weight, sign, scale := field(0), int(int16(field(1))), field(2), field(3)
	if len(raw) != numericHeader+2*count {
		return nil, errSyntax
	}
	if sign&^numericNegative != 0 {
		return nil, errRange // NaN or an infinity
	}
	// Eight bytes could otherwise ask for 200,000 zeros. Digits far past the point cannot affect rounding.
	for ; count > 0 && field(4) == 0; count, weight = count-1, weight-1 {
		raw = raw[2:]
	}
	if scale = min(scale, 2*types.MaxPrecision); count == 0 {
		weight = 0
	} else if 4*weight > types.MaxPrecision {
		return nil, errRange
	}
	text := append(dst, "+0"...)
	if sign == numericNegative {
		text[len(dst)] = '-'
	}
	for place := max(weight, -1); place >= -(scale+3)/4; place-- {
		digit := 0
		if i := weight - place; i >= 0 && i < count {
			digit = field(4 + i)
		}
		if digit > 9999 {
			return nil, errSyntax
		}
		if place == -1 {
			text = append(text, '.')
		}
		text = appendTwoDigits(appendTwoDigits(text, uint(digit/100)), uint(digit%100))
	}
	return text[:len(text)-(-scale&3)], nil
}

// measureDecimal counts the digits that a number needs on each side of the point.
func measureDecimal(text string) (whole, scale int) {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "e")
	before, after, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	shift, _ := strconv.Atoi(exponent)
	scale = len(after) - min(max(shift, math.MinInt16), math.MaxInt16)
	if significant := strings.TrimLeft(before+after, "0"); significant != "" {
		whole = len(significant) - scale
	}
	return max(whole, 0), max(scale, 0)
}
