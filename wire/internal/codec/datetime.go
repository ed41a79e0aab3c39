package codec

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/types/datetime"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = 24 * microsPerHour

	// The binary formats count from 2000-01-01.
	epochDays   = 10957
	epochMicros = epochDays * microsPerDay
)

func appendTwoDigits(dst []byte, n uint) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// appendDate leaves it to the caller to write the era, which follows any time of day.
func appendDate(dst []byte, days int32) (_ []byte, bc bool) {
	year, month, day := datetime.Civil(days)
	if bc = year <= 0; bc {
		year = 1 - year
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year), 10)
	} else {
		dst = appendTwoDigits(appendTwoDigits(dst, uint(year)/100), uint(year)%100)
	}
	dst = appendTwoDigits(append(dst, '-'), uint(month))
	return appendTwoDigits(append(dst, '-'), uint(day)), bc
}

func appendEra(dst []byte, bc bool) []byte {
	if bc {
		return append(dst, " BC"...)
	}
	return dst
}

// appendClock writes hours, which may pass 99, minutes, seconds and any fraction.
func appendClock(dst []byte, micros uint64, trim bool) []byte {
	if hours := micros / microsPerHour; hours > 99 {
		dst = strconv.AppendUint(dst, hours, 10)
	} else {
		dst = appendTwoDigits(dst, uint(hours))
	}
	dst = appendTwoDigits(append(dst, ':'), uint(micros/microsPerMinute%60))
	dst = appendTwoDigits(append(dst, ':'), uint(micros/microsPerSecond%60))
	if fraction := uint(micros % microsPerSecond); fraction != 0 {
		dst = appendTwoDigits(append(dst, '.'), fraction/10000)
		dst = appendTwoDigits(appendTwoDigits(dst, fraction/100%100), fraction%100)
		for trim && dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// appendTimestamp adds the offset to the time of day alone, so that it cannot overflow.
func appendTimestamp(dst []byte, micros int64, offsetSeconds int, trim bool) (_ []byte, bc bool) {
	clock := micros%microsPerDay + int64(offsetSeconds)*microsPerSecond + 2*microsPerDay
	dst, bc = appendDate(dst, int32(micros/microsPerDay+clock/microsPerDay-2))
	return appendClock(append(dst, ' '), uint64(clock%microsPerDay), trim), bc
}

func appendInstant(dst []byte, micros int64, zone *time.Location) []byte {
	_, offset := time.UnixMicro(micros).In(zone).Zone()
	dst, bc := appendTimestamp(dst, micros, offset, true)
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendTwoDigits(append(dst, sign), uint(offset/3600))
	if offset%3600 != 0 {
		dst = appendTwoDigits(append(dst, ':'), uint(offset/60%60))
	}
	if offset%60 != 0 {
		dst = appendTwoDigits(append(dst, ':'), uint(offset%60))
	}
	return appendEra(dst, bc)
}

// withoutEra rewrites a date or timestamp that holds BC with a signed year, in which 1 BC is 0.
func withoutEra(text string) string {
	before, after, bc := strings.Cut(text, " BC")
	if !bc {
		return strings.TrimSuffix(text, " AD")
	}
	digits, rest, _ := strings.Cut(before, "-")
	year, err := strconv.Atoi(digits)
	switch {
	case err != nil || year < 1:
		return text
	case year == 1:
		return "0000-" + rest + after
	}
	return fmt.Sprintf("-%04d-%s%s", year-1, rest, after)
}

// withClock adds midnight to a date that is followed by an offset alone, which is how JDBC sends dates.
func withClock(text string) string {
	if date, rest, _ := strings.Cut(text, " "); len(rest) > 0 && (rest[0] == '+' || rest[0] == '-') && !strings.Contains(date, ":") {
		return date + " 00:00:00" + rest
	}
	return text
}
