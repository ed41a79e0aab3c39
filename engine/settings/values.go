package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/types/datetime"
)

// A parser checks a value and returns it as SHOW spells it.
type parser func(value string) (string, error)

func anyText(value string) (string, error) { return value, nil }

func oneOf(choices ...string) parser {
	return func(value string) (string, error) {
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, value) }); i >= 0 {
			return choices[i], nil
		}
		return "", fmt.Errorf("it can only be '%s'", strings.Join(choices, "' or '"))
	}
}

var onOff = boolean("on", "off")

func boolean(yes, no string) parser {
	return func(value string) (string, error) {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "true", "t", "on", "yes", "y", "1":
			return yes, nil
		case "false", "f", "off", "no", "n", "0":
			return no, nil
		}
		return "", fmt.Errorf("it must be %s or %s", yes, no)
	}
}

func integer(low, high int) parser {
	return func(value string) (string, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < low || n > high {
			return "", fmt.Errorf("it must be a whole number from %d to %d", low, high)
		}
		return strconv.Itoa(n), nil
	}
}

func writeNumber(value string) (string, error) {
	if n, err := strconv.ParseInt(value, 10, 64); value != "" && (err != nil || n < 0) {
		return "", errors.New("it must be a whole number that is not negative")
	}
	return value, nil
}

func zone(value string) (string, error) {
	if _, err := datetime.LoadZone(value); err != nil {
		return "", errors.New("it must be a time zone such as 'Europe/Oslo', 'UTC' or '+05:30'")
	}
	return value, nil
}

// SQL_ASCII asks for no conversion, so it is UTF8 too.
func encoding(value string) (string, error) {
	switch strings.NewReplacer("'", "", `"`, "", "-", "", "_", "").Replace(strings.ToUpper(value)) {
	case "UTF8", "UNICODE", "SQLASCII":
		return "UTF8", nil
	}
	return "", errors.New("the only encoding is UTF8")
}

// The order of fields is kept for SHOW alone, since dates are read year first whatever it says.
func dateStyle(value string) (string, error) {
	order := "MDY"
	for word := range strings.SplitSeq(strings.ToUpper(value), ",") {
		switch word = strings.TrimSpace(word); word {
		case "MDY", "DMY", "YMD":
			order = word
		case "ISO":
		default:
			return "", errors.New("the only style is ISO")
		}
	}
	return "ISO, " + order, nil
}

var durationUnits = []struct {
	suffix string
	size   time.Duration
}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"", time.Millisecond}}

func parseDuration(value string) (time.Duration, bool) {
	const longest = 24 * 24 * time.Hour
	if value == "0" { // every statement asks
		return 0, true
	}
	for _, unit := range durationUnits {
		number, found := strings.CutSuffix(strings.TrimSpace(value), unit.suffix)
		if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); found && err == nil {
			d := n * float64(unit.size)
			return time.Duration(d).Round(time.Millisecond), d >= 0 && d <= float64(longest)
		}
	}
	return 0, false
}

func duration(value string) (string, error) {
	d, ok := parseDuration(value)
	if !ok {
		return "", errors.New("it must be a time of at most 24 days, such as 500ms, 30s or 5min")
	}
	for _, unit := range durationUnits {
		if d > 0 && d%unit.size == 0 {
			return fmt.Sprint(int64(d/unit.size), unit.suffix), nil
		}
	}
	return "0", nil
}
