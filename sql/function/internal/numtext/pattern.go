package numtext

import (
	"errors"
	"math"
	"strings"
)

// Pattern is a format in the syntax of Java's DecimalFormat, such as "#,##0.00;(#,##0.00)".
type Pattern struct {
	// prefix and suffix are for positive and for negative numbers.
	prefix, suffix           [2]string
	minWhole, maxWhole       int
	minFraction, maxFraction int
	group, exponentDigits    int
	// shift is 2 for a percentage and 3 for per mille.
	shift      int
	alwaysDots bool
}

// Grouped is the pattern with commas between thousands and that many decimal places.
func Grouped(places int) Pattern {
	const mostPlaces = 340
	places = min(places, mostPlaces)
	return Pattern{prefix: [2]string{"", "-"}, minWhole: 1, minFraction: places, maxFraction: places, group: 3}
}

const numberChars = "#0,."

// ParsePattern compiles a pattern. An error's text completes "The format is invalid: ...".
func ParsePattern(text string) (Pattern, error) {
	if text == "" {
		return Grouped(0), nil
	}
	var p, negative Pattern
	rest, err := p.parse(text)
	if err == nil && len(rest) > 1 {
		rest, err = negative.parse(rest[1:])
		if p.prefix[1], p.suffix[1] = negative.prefix[0], negative.suffix[0]; err == nil && rest != "" {
			err = errors.New("it has more than one semicolon")
		}
	} else {
		p.prefix[1], p.suffix[1] = p.prefix[0], p.suffix[0]
	}
	if p.prefix[1] == p.prefix[0] && p.suffix[1] == p.suffix[0] {
		p.prefix[1] = "-" + p.prefix[0]
	}
	return p, err
}

// parse reads up to a semicolon, and returns the rest.
func (p *Pattern) parse(text string) (rest string, err error) {
	if p.prefix[0], text, err = p.affix(text); err != nil {
		return "", err
	}
	rest = strings.TrimLeft(text, numberChars)
	number := text[:len(text)-len(rest)]
	if exponent, ok := strings.CutPrefix(rest, "E"); ok {
		rest = strings.TrimLeft(exponent, "0")
		if p.exponentDigits = len(exponent) - len(rest); p.exponentDigits == 0 {
			return "", errors.New("an E needs a 0 after it")
		}
	}
	if p.suffix[0], rest, err = p.affix(rest); err != nil {
		return "", err
	}
	whole, fraction, dotted := strings.Cut(number, ".")
	if at := strings.LastIndexByte(whole, ','); at >= 0 {
		p.group = len(whole) - at - 1
	}
	digits := strings.ReplaceAll(whole, ",", "")
	p.maxWhole, p.minWhole = len(digits), strings.Count(digits, "0")
	p.maxFraction, p.minFraction = len(fraction), strings.Count(fraction, "0")
	if rest != "" && rest[0] != ';' || strings.HasSuffix(whole, ",") || strings.Contains(digits, "0#") ||
		strings.Contains(fraction, "#0") || strings.ContainsAny(fraction, ".,") {
		return "", errors.New("its digits must be in the order #,##0.0#, with one decimal point at most")
	}
	if dotted && p.minWhole+p.minFraction == 0 {
		if p.minWhole = min(p.maxWhole, 1); p.minWhole == 0 {
			p.minFraction = min(p.maxFraction, 1)
		}
	}
	p.alwaysDots = dotted && (digits == "" || fraction == "")
	return rest, nil
}

// affix reads literal text, up to the digits or a semicolon.
func (p *Pattern) affix(text string) (affix, rest string, err error) {
	var out strings.Builder
	quoted, doubled := false, false
	for i, r := range text {
		switch {
		case doubled:
			doubled = false
		case r == '\'':
			if doubled = strings.HasPrefix(text[i+1:], "'"); !doubled {
				quoted = !quoted
			}
			continue
		case quoted:
		case r == ';' || strings.ContainsRune(numberChars, r):
			return out.String(), text[i:], nil
		case r == '¤':
			r = '$'
		case (r == '%' || r == '‰') && p.shift != 0:
			return "", "", errors.New("it has more than one % or ‰")
		case r == '%':
			p.shift = 2
		case r == '‰':
			p.shift = 3
		}
		out.WriteRune(r)
	}
	if quoted {
		return "", "", errors.New("a quote is not closed")
	}
	return out.String(), "", nil
}

// AppendFloat formats x, with n as scratch space.
func (p *Pattern) AppendFloat(dst []byte, n *Number, x float64) []byte {
	switch x *= math.Pow10(p.shift); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, p.prefix[0]+"∞"+p.suffix[0]...)
	case math.IsInf(x, -1):
		return append(dst, p.prefix[1]+"∞"+p.suffix[1]...)
	}
	n.setFloat(x)
	return p.appendScaled(dst, n)
}

// Append formats n, which it changes.
func (p *Pattern) Append(dst []byte, n *Number) []byte {
	n.point += p.shift
	n.trim()
	return p.appendScaled(dst, n)
}

func (p *Pattern) appendScaled(dst []byte, n *Number) []byte {
	side := 0
	if n.negative {
		side = 1
	}
	if dst = append(dst, p.prefix[side]...); p.exponentDigits > 0 {
		return append(p.appendScientific(dst, n), p.suffix[side]...)
	}
	n.round(n.point+p.maxFraction, true)
	whole, fraction := max(n.point, p.minWhole), max(len(n.digits)-n.point, p.minFraction)
	if whole == 0 && fraction == 0 {
		whole = 1
	}
	if dst = n.appendDigits(dst, n.point-whole, n.point, p.group); fraction > 0 || p.alwaysDots {
		dst = n.appendDigits(append(dst, '.'), n.point, n.point+fraction, 0)
	}
	return append(dst, p.suffix[side]...)
}

func (p *Pattern) appendScientific(dst []byte, n *Number) []byte {
	n.round(max(p.maxWhole+p.maxFraction, 1), true)
	whole := p.minWhole
	if p.maxWhole > 1 && p.maxWhole > p.minWhole { // The exponent is a multiple of maxWhole.
		if whole = 1; len(n.digits) > 0 {
			whole += ((n.point-1)%p.maxWhole + p.maxWhole) % p.maxWhole
		}
	}
	dst = n.appendDigits(dst, 0, whole, 0)
	if total := max(len(n.digits), p.minWhole+p.minFraction); total > whole || p.alwaysDots {
		dst = n.appendDigits(append(dst, '.'), whole, total, 0)
	}
	exponent := 0
	if len(n.digits) > 0 {
		exponent = n.point - whole
	}
	if dst = append(dst, 'E'); exponent < 0 {
		dst = append(dst, '-')
	}
	return appendPadded(dst, max(exponent, -exponent), p.exponentDigits)
}
