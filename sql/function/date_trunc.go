package function

import (
	"strings"
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

func init() {
	register("datetime",
		entry{
			names: "trunc", usage: "(date, unit)", minArgs: 2, maxArgs: 2,
			help: "Gives the first day of a date's 'year', 'quarter', 'month' or 'week', or NULL for another unit.",
			scalar: func(call *Call) (*Scalar, error) {
				unitNamed := call.truncUnits(1)
				return call.bind(types.Date, try2(func(days int32, name string) (int32, error) {
					if unit := unitNamed(name); unit.firstDay != nil {
						return unit.firstDay(days), nil
					}
					return 0, errNull
				}).infallible(), types.Date, types.String)
			},
		},
		entry{
			names: "date_trunc", usage: "(unit, timestamp)", minArgs: 2, maxArgs: 2,
			help: "Rounds a timestamp down to a unit from 'year' to 'microsecond', or gives NULL for another unit.",
			scalar: func(call *Call) (*Scalar, error) {
				unitNamed, zone := call.truncUnits(0), call.Env.Zone
				bound, err := call.bind(types.Timestamp, try2(func(name string, micros int64) (int64, error) {
					return unitNamed(name).truncate(micros, zone)
				}), types.String, types.Timestamp)
				if unit, _ := call.literalText(0); err == nil {
					bound.extended = !call.Env.Spark && sparkTruncUnits[strings.ToLower(unit)] == ""
				}
				return bound, err
			},
		},
	)
}

// truncUnit is either a part of a day or a run of days. The zero value is an unknown unit.
type truncUnit struct {
	micros   int64
	firstDay func(days int32) int32
}

var (
	sparkTruncUnits = mainSpellings("year yyyy yy", "quarter", "month mm mon", "week", "day dd", "hour", "minute", "second",
		"millisecond", "microsecond")
	truncUnits = map[string]truncUnit{
		"millennium": startOfYears(1000, 1), "century": startOfYears(100, 1), "decade": startOfYears(10, 0),
		"year": startOfMonths(12), "quarter": startOfMonths(3), "month": startOfMonths(1),
		"week": {firstDay: func(days int32) int32 { return days - daysSinceMonday(days) }},
		"day":  {micros: datetime.MicrosPerDay}, "hour": {micros: datetime.MicrosPerHour}, "minute": {micros: datetime.MicrosPerMinute},
		"second": {micros: datetime.MicrosPerSecond}, "millisecond": {micros: 1000}, "microsecond": {micros: 1},
	}
)

func startOfMonths(span int) truncUnit {
	return truncUnit{firstDay: func(days int32) int32 {
		year, month, _ := datetime.Civil(days)
		return datetime.Days(year, month-(month-1)%span, 1)
	}}
}

func startOfYears(span, firstYear int64) truncUnit {
	return truncUnit{firstDay: func(days int32) int32 {
		return datetime.Days(int(datetime.FloorDiv(int64(yearOfDate(days))-firstYear, span)*span+firstYear), 1, 1)
	}}
}

// truncUnits returns the way to look up the unit in argument i, which is done once if it is constant.
func (call *Call) truncUnits(i int) func(name string) truncUnit {
	postgres := !call.Env.Spark && call.Name == "date_trunc"
	find := func(name string) truncUnit {
		name = strings.ToLower(name)
		if main, ok := sparkTruncUnits[name]; ok || !postgres {
			return truncUnits[main]
		}
		if main, ok := postgresFields[name]; ok {
			return truncUnits[main]
		}
		// Postgres truncates to every spelling of a field, and Spark's fields are spelled as its are.
		return truncUnits[sparkFields[name]]
	}
	if name, ok := call.literalText(i); ok {
		unit := find(name)
		return func(string) truncUnit { return unit }
	}
	return find
}

func (u truncUnit) truncate(micros int64, zone *time.Location) (int64, error) {
	offset := datetime.Offset(micros, zone)
	days, timeOfDay := datetime.Split(micros + offset)
	switch {
	case u.firstDay != nil:
		days, timeOfDay = u.firstDay(days), 0
	case u.micros != 0:
		timeOfDay -= timeOfDay % u.micros
	default:
		return 0, errNull
	}
	local, ok := datetime.Join(days, timeOfDay)
	switch {
	case !ok:
		return 0, datetimeOutOfRange(types.Timestamp)
	case u.firstDay != nil:
		return datetime.FromLocal(local, zone), nil
	}
	return datetime.FromLocalNear(local, offset, zone), nil
}
