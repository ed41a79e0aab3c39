package codec

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// intervalAt reads an interval of any of the three kinds.
func intervalAt(v *vector.Vector, i int) types.Interval {
	switch v.Type.Kind {
	case types.KindYearMonth:
		return types.Interval{Months: at[int32](v, i)}
	case types.KindDayTime:
		micros := at[int64](v, i)
		return types.Interval{Days: int32(micros / microsPerDay), Micros: micros % microsPerDay}
	}
	return at[types.Interval](v, i)
}

// appendInterval writes IntervalStyle postgres, where a positive part that follows a negative one
// shows its sign.
func appendInterval(dst []byte, x types.Interval) []byte {
	start, afterNegative := len(dst), false
	for unit, n := range [...]int32{x.Months / 12, x.Months % 12, x.Days} {
		if n == 0 {
			continue
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		dst = append(strconv.AppendInt(dst, int64(n), 10), [...]string{" year", " mon", " day"}[unit]...)
		if n != 1 {
			dst = append(dst, 's')
		}
		dst, afterNegative = append(dst, ' '), n < 0
	}
	switch {
	case x.Micros == 0 && len(dst) > start:
		return dst[:len(dst)-1]
	case x.Micros < 0:
		return appendClock(append(dst, '-'), -uint64(x.Micros), true)
	case afterNegative:
		dst = append(dst, '+')
	}
	return appendClock(dst, uint64(x.Micros), true)
}

// intervalUnits maps the names of units, without a plural s, to their lengths.
var intervalUnits = map[string]types.Interval{
	"year": {Months: 12}, "yr": {Months: 12}, "y": {Months: 12},
	"month": {Months: 1}, "mon": {Months: 1},
	"week": {Days: 7}, "w": {Days: 7},
	"day": {Days: 1}, "d": {Days: 1},
	"hour": {Micros: microsPerHour}, "hr": {Micros: microsPerHour}, "h": {Micros: microsPerHour},
	"minute": {Micros: microsPerMinute}, "min": {Micros: microsPerMinute}, "m": {Micros: microsPerMinute},
	"second": {Micros: microsPerSecond}, "sec": {Micros: microsPerSecond}, "s": {Micros: microsPerSecond},
	"millisecond": {Micros: 1000}, "msec": {Micros: 1000}, "ms": {Micros: 1000},
	"microsecond": {Micros: 1}, "usec": {Micros: 1}, "us": {Micros: 1},
}

var (
	intervalClock  = regexp.MustCompile(`^([-+]?)(\d{1,20}):([0-5]?\d)(?::([0-5]?\d(?:\.\d{1,20})?))?(?:\s+|$)`)
	intervalAmount = regexp.MustCompile(`^([-+]?\d{1,20}(?:\.\d{1,20})?)\s*(?:([a-z]+)[\s,]*|$)`)
)

// parseInterval reads PostgreSQL's own styles, such as "1 mon -2 days 03:04:05.6", and ISO 8601's.
func parseInterval(text string) (types.Interval, error) {
	text = strings.TrimLeft(strings.ToLower(strings.TrimSpace(text)), "@ ")
	if iso, ok := strings.CutPrefix(text, "p"); ok {
		date, clock, _ := strings.Cut(iso, "t")
		text = strings.Replace(date, "m", "mon", 1) + clock
	}
	text, ago := strings.CutSuffix(text, " ago")
	if text == "" {
		return types.Interval{}, errSyntax
	}
	var months, days, micros big.Rat
	add := func(amount string, unit types.Interval) {
		n, _ := new(big.Rat).SetString(amount)
		if n == nil {
			return
		}
		if ago {
			n.Neg(n)
		}
		months.Add(&months, times(n, int64(unit.Months)))
		days.Add(&days, times(n, int64(unit.Days)))
		micros.Add(&micros, times(n, unit.Micros))
	}
	for text != "" {
		if m := intervalClock.FindStringSubmatch(text); m != nil {
			for i, unit := range []string{"h", "m", "s"} {
				add(m[1]+m[2+i], intervalUnits[unit])
			}
			text = text[len(m[0]):]
			continue
		}
		m := intervalAmount.FindStringSubmatch(text)
		if m == nil {
			return types.Interval{}, errSyntax
		}
		unit, ok := intervalUnits[m[2]]
		if m[2] == "" {
			unit = intervalUnits["s"]
		} else if !ok {
			if unit, ok = intervalUnits[strings.TrimSuffix(m[2], "s")]; !ok {
				return types.Interval{}, errSyntax
			}
		}
		add(m[1], unit)
		text = text[len(m[0]):]
	}
	return carryFractions(&months, &days, &micros)
}

func times(x *big.Rat, n int64) *big.Rat { return new(big.Rat).Mul(x, big.NewRat(n, 1)) }

// carryFractions moves a fraction of a month into days, and one of a day into time.
func carryFractions(months, days, micros *big.Rat) (types.Interval, error) {
	whole := func(x, next *big.Rat, per int64) *big.Int {
		n := new(big.Int).Quo(x.Num(), x.Denom())
		next.Add(next, times(x.Sub(x, new(big.Rat).SetInt(n)), per))
		return n
	}
	m := whole(months, days, 30)
	d := whole(days, micros, microsPerDay)
	us, err := strconv.ParseInt(micros.FloatString(0), 10, 64)
	if err != nil || !fitsInt32(m) || !fitsInt32(d) {
		return types.Interval{}, errRange
	}
	return types.Interval{Months: int32(m.Int64()), Days: int32(d.Int64()), Micros: us}, nil
}

func fitsInt32(n *big.Int) bool {
	return n.IsInt64() && n.Int64() >= math.MinInt32 && n.Int64() <= math.MaxInt32
}

// pushInterval appends x to a builder of type t, which must be able to hold it.
func pushInterval(b *vector.Builder, t *types.Type, x types.Interval) error {
	switch t.Kind {
	case types.KindYearMonth:
		if x.Days != 0 || x.Micros != 0 {
			return errRange
		}
		vector.Push(b, x.Months)
	case types.KindDayTime:
		micros := big.NewInt(int64(x.Days))
		micros.Add(micros.Mul(micros, big.NewInt(microsPerDay)), big.NewInt(x.Micros))
		if x.Months != 0 || !micros.IsInt64() {
			return errRange
		}
		vector.Push(b, micros.Int64())
	default:
		vector.Push(b, x)
	}
	return nil
}
