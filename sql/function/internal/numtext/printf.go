package numtext

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Directive is a piece of a format of Java's Formatter: literal text, or one % conversion.
type Directive struct {
	// Text is the literal text, or the conversion as it was written.
	Text string
	// Verb is the conversion's letter in lower case, or 0 for literal text.
	Verb byte
	// Arg is the value that it formats, from 0, or -1 for none.
	Arg int
	// Width and Precision are -1 if they are not given.
	Width, Precision int
	flags            string
	upper            bool
}

// ErrZeroIndex is the fault in a format that holds %0$.
var ErrZeroIndex = errors.New("the first argument is %1$, not %0$")

// flagsOfVerb are the flags that each conversion takes, with a point if it takes a precision.
var flagsOfVerb = map[byte]string{
	's': "-<.", 'b': "-<.", 'c': "-<", 'd': "-<+ 0,(", 'o': "-<#0", 'x': "-<#0",
	'e': "-<#+ 0(.", 'f': "-<#+ 0,(.", 'g': "-<+ 0,(.", 'a': "-<#+ 0", '%': "-", 'n': "",
}

// cutCount takes a number off the start of s, or gives -1.
func cutCount(s string) (n int, rest string) {
	if rest = strings.TrimLeft(s, "0123456789"); len(rest) == len(s) {
		return -1, s
	}
	count, _ := strconv.ParseInt(s[:len(s)-len(rest)], 10, 32) // It saturates.
	return int(count), rest
}

// ParseDirectives appends the pieces of a format to list. An error's text completes "The format is invalid: ...".
func ParseDirectives(list []Directive, format string) ([]Directive, error) {
	for next, last := 0, -1; format != ""; {
		literal, rest, found := strings.Cut(format, "%")
		if literal != "" {
			list = append(list, Directive{Text: literal, Arg: -1})
		}
		if !found {
			break
		}
		d, err := parseDirective(format[len(literal):], rest)
		switch {
		case err != nil:
			return nil, err
		case d.Verb == '%' || d.Verb == 'n':
			d.Arg = -1
		case d.has('<') && last < 0:
			return nil, fmt.Errorf("no argument comes before %s", d.Text)
		case d.has('<'):
			d.Arg = last
		case d.Arg < 0:
			d.Arg, last, next = next, next, next+1
		default:
			last = d.Arg
		}
		list, format = append(list, d), format[len(literal)+len(d.Text):]
	}
	return list, nil
}

// parseDirective reads the conversion at the start of text, of which s is what follows the %.
func parseDirective(text, s string) (Directive, error) {
	d := Directive{Arg: -1, Precision: -1}
	if index, rest := cutCount(s); index >= 0 && strings.HasPrefix(rest, "$") {
		if d.Arg, s = index-1, rest[1:]; index == 0 {
			return d, ErrZeroIndex
		}
	}
	rest := strings.TrimLeft(s, "-#+ 0,(<")
	d.flags = s[:len(s)-len(rest)]
	d.Width, s = cutCount(rest)
	if len(s) > 1 && s[0] == '.' && s[1]-'0' < 10 {
		d.Precision, s = cutCount(s[1:])
		d.flags += "."
	}
	if s == "" {
		return d, errors.New("it ends within a conversion; the character itself is %%")
	}
	_, size := utf8.DecodeRuneInString(s)
	d.Text, d.Verb = text[:len(text)-len(s)+size], s[0]
	if d.upper = strings.IndexByte("SBCXEGA", d.Verb) >= 0; d.upper {
		d.Verb |= 0x20
	}
	allowed, known := flagsOfVerb[d.Verb]
	if !known {
		return d, fmt.Errorf("the conversion %s is unknown or not supported", d.Text)
	}
	for i, flag := range d.flags {
		if !strings.ContainsRune(allowed, flag) || strings.ContainsRune(d.flags[:i], flag) {
			return d, fmt.Errorf("%s cannot have this %q", d.Text, flag)
		}
	}
	if d.has('-') && d.has('0') || d.has('+') && d.has(' ') || d.Verb == 'n' && d.Width >= 0 {
		return d, fmt.Errorf("the parts of %s conflict", d.Text)
	}
	if d.Width < 0 && (d.has('-') || d.has('0')) {
		return d, fmt.Errorf("%s needs a width", d.Text)
	}
	return d, nil
}

func (d *Directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

// Fit cuts the text in dst from start on to the precision, and then gives it its case and width.
func (d *Directive) Fit(dst []byte, start int) []byte {
	if d.Precision >= 0 {
		end := start
		for n := 0; n < d.Precision && end < len(dst); n++ {
			_, size := utf8.DecodeRune(dst[end:])
			end += size
		}
		dst = dst[:end]
	}
	return d.justify(dst, start)
}

func (d *Directive) justify(dst []byte, start int) []byte {
	if d.upper {
		dst = append(dst[:start], bytes.ReplaceAll(bytes.ToUpper(dst[start:]), []byte("ß"), []byte("SS"))...)
	}
	missing := d.Width - utf8.RuneCount(dst[start:])
	if d.has('-') {
		start = len(dst)
	}
	return fill(dst, start, missing, ' ')
}

func fill(dst []byte, at, count int, with byte) []byte {
	if count <= 0 {
		return dst
	}
	dst = slices.Grow(dst, count)[:len(dst)+count]
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = with
	}
	return dst
}

func (d *Directive) openSign(dst []byte, negative bool) []byte {
	switch {
	case negative && d.has('('):
		return append(dst, '(')
	case negative:
		return append(dst, '-')
	case d.has('+'):
		return append(dst, '+')
	case d.has(' '):
		return append(dst, ' ')
	}
	return dst
}

// closeNumber finishes a number that began at start. Zeros go in at digits, unless that is negative.
func (d *Directive) closeNumber(dst []byte, start, digits int, negative bool) []byte {
	if negative && d.has('(') {
		dst = append(dst, ')')
	}
	if d.has('0') && digits >= 0 {
		dst = fill(dst, digits, d.Width-(len(dst)-start), '0')
	}
	return d.justify(dst, start)
}

func (d *Directive) groupSize() int {
	if d.has(',') {
		return 3
	}
	return 0
}

// AppendInt formats an integer of that many bits by d, o or x, with n as scratch space.
func (d *Directive) AppendInt(dst []byte, n *Number, x int64, bits int) []byte {
	start := len(dst)
	if d.Verb == 'd' {
		var buffer [20]byte
		n.SetText(strconv.AppendInt(buffer[:0], x, 10))
		dst = d.openSign(dst, x < 0)
		return d.closeNumber(n.appendDigits(dst, 0, max(n.point, 1), d.groupSize()), start, len(dst), x < 0)
	}
	base, prefix := 16, "0x"
	if d.Verb == 'o' {
		base, prefix = 8, "0"
	}
	if d.has('#') {
		dst = append(dst, prefix...)
	}
	return d.closeNumber(strconv.AppendUint(dst, uint64(x)<<(64-bits)>>(64-bits), base), start, len(dst), false)
}

// AppendFloat formats x by e, f, g or a, with n as scratch space.
func (d *Directive) AppendFloat(dst []byte, n *Number, x float64) []byte {
	start, negative := len(dst), math.Signbit(x)
	if math.IsNaN(x) {
		return d.justify(append(dst, "NaN"...), start)
	}
	if dst = d.openSign(dst, negative); math.IsInf(x, 0) {
		return d.closeNumber(append(dst, "Infinity"...), start, -1, negative)
	}
	if d.Verb == 'a' {
		return d.closeNumber(appendHexFloat(dst, math.Abs(x)), start, len(dst)+len("0x"), negative)
	}
	digits, places, scientific := len(dst), d.Precision, d.Verb == 'e'
	if places < 0 {
		places = 6
	}
	if n.setFloat(x); d.Verb == 'g' {
		places = max(places, 1)
		n.round(places, false)
		if scientific = x != 0 && (n.point < -3 || n.point > places); scientific || x == 0 {
			places--
		} else {
			places -= n.point
		}
	}
	point := 1
	if scientific {
		n.round(places+1, false)
		dst = append(dst, n.at(0))
	} else {
		n.round(n.point+places, false)
		point = n.point
		dst = n.appendDigits(dst, min(point-1, 0), point, d.groupSize())
	}
	if places > 0 || d.has('#') {
		dst = n.appendDigits(append(dst, '.'), point, point+places, 0)
	}
	if exponent := n.point - min(len(n.digits), 1); scientific && exponent < 0 {
		dst = appendPadded(append(dst, "e-"...), -exponent, 2)
	} else if scientific {
		dst = appendPadded(append(dst, "e+"...), exponent, 2)
	}
	return d.closeNumber(dst, start, digits, negative)
}

func appendHexFloat(dst []byte, x float64) []byte {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', -1, 64), "p")
	if dst = append(dst, mantissa...); !strings.Contains(mantissa, ".") {
		dst = append(dst, ".0"...)
	}
	power, _ := strconv.ParseInt(exponent, 10, 64)
	return strconv.AppendInt(append(dst, 'p'), power, 10)
}
