package function

import (
	"cmp"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	ofDate := func(names, help string, field func(days int32) int32) entry {
		return entry{names: names, usage: "(date)", help: help, minArgs: 1, maxArgs: 1, scalar: signature(types.Int, map1(field), types.Date)}
	}
	ofClock := func(name, help string, unit, limit int64) entry {
		return entry{names: name, usage: "(timestamp)", help: help, minArgs: 1, maxArgs: 1, scalar: func(call *Call) (*Scalar, error) {
			t, zone := call.clockOf(0)
			return call.bind(types.Int, clockField[int32](zone, unit, limit), t)
		}}
	}
	register("datetime",
		ofDate("year", "Gives the year.", yearOfDate),
		ofDate("quarter", "Gives the quarter of the year, from 1 to 4.", quarterOfDate),
		ofDate("month", "Gives the month, from 1 to 12.", monthOfDate),
		ofDate("day dayofmonth", "Gives the day of the month.", dayOfMonth),
		ofDate("dayofweek", "Gives the day of the week, from 1 for Sunday to 7 for Saturday.", dayOfWeek),
		ofDate("weekday", "Gives the day of the week, from 0 for Monday to 6 for Sunday.", daysSinceMonday),
		ofDate("dayofyear", "Gives the day of the year, from 1.", dayOfYear),
		ofDate("weekofyear", "Gives the ISO week, which starts on Monday and belongs to the year of its Thursday.", isoWeek),
		ofClock("hour", "Gives the hour, from 0 to 23.", datetime.MicrosPerHour, datetime.MicrosPerDay),
		ofClock("minute", "Gives the minute of the hour.", datetime.MicrosPerMinute, datetime.MicrosPerHour),
		ofClock("second", "Gives the whole seconds of the minute.", datetime.MicrosPerSecond, datetime.MicrosPerMinute),
		entry{
			names: "date_part datepart extract", usage: "(field, source)", minArgs: 2, maxArgs: 2, scalar: bindDatePart,
			help: "Gives a field, such as 'year' or 'second', of a date, timestamp or interval.",
		},
	)
}

func yearOfDate(days int32) int32 {
	year, _, _ := datetime.Civil(days)
	return int32(year)
}

func monthOfDate(days int32) int32 {
	_, month, _ := datetime.Civil(days)
	return int32(month)
}

func dayOfMonth(days int32) int32 {
	_, _, day := datetime.Civil(days)
	return int32(day)
}

func quarterOfDate(days int32) int32 { return (monthOfDate(days) + 2) / 3 }

func dayOfYear(days int32) int32 { return days - datetime.Days(int(yearOfDate(days)), 1, 1) + 1 }

// daysSinceMonday counts from the fact that day 0 was a Thursday.
func daysSinceMonday(days int32) int32 { return (days%7 + 10) % 7 }

func dayOfWeek(days int32) int32 { return (daysSinceMonday(days)+1)%7 + 1 }

func thursdayOfWeek(days int32) int32 { return days - daysSinceMonday(days) + 3 }

func isoWeek(days int32) int32 { return (dayOfYear(thursdayOfWeek(days))-1)/7 + 1 }

// ordinalOfYear numbers centuries or millennia. The first begins with the year 1, and -1 precedes it.
func ordinalOfYear(span int32) func(days int32) int32 {
	return func(days int32) int32 {
		year := yearOfDate(days)
		if year > 0 {
			return (year + span - 1) / span
		}
		return year/span - 1
	}
}

// clockOf returns the kind of timestamp as which to take argument i, and the zone in which to read it.
func (call *Call) clockOf(i int) (*types.Type, *time.Location) {
	if call.Args[i].Type.Kind == types.KindTimestampNTZ {
		return types.TimestampNTZ, time.UTC
	}
	return types.Timestamp, call.Env.Zone
}

// clockField counts the units since the last whole multiple of limit, which divides a day.
func clockField[R int32 | int64](zone *time.Location, unit, limit int64) body {
	return map1(func(micros int64) R {
		_, timeOfDay := datetime.Split(datetime.ToLocal(micros, zone))
		return R(timeOfDay % limit / unit)
	})
}

// mainSpellings maps each word of the groups to the first of its group.
func mainSpellings(groups ...string) map[string]string {
	main := map[string]string{}
	for _, group := range groups {
		words := strings.Fields(group)
		for _, word := range words {
			main[word] = words[0]
		}
	}
	return main
}

var (
	sparkFields = mainSpellings("year y years yr yrs", "yearofweek", "quarter qtr", "month mon mons months", "week w weeks",
		"day d days", "dayofweek dow", "dayofweek_iso dow_iso", "doy", "hour h hours hr hrs", "minute m min mins minutes",
		"second s sec seconds secs")
	// postgresFields come before Spark's in the default dialect.
	postgresFields = mainSpellings("dow", "dayofweek_iso isodow", "yearofweek isoyear", "epoch", "decade decades",
		"century centuries", "millennium millennia", "millisecond milliseconds ms msec msecs",
		"microsecond microseconds us usec usecs", "timezone", "timezone_hour", "timezone_minute")

	dateFields = map[string]func(days int32) int32{
		"year": yearOfDate, "quarter": quarterOfDate, "month": monthOfDate, "week": isoWeek, "day": dayOfMonth,
		"doy": dayOfYear, "dayofweek": dayOfWeek, "century": ordinalOfYear(100), "millennium": ordinalOfYear(1000),
		"yearofweek":    func(days int32) int32 { return yearOfDate(thursdayOfWeek(days)) },
		"dayofweek_iso": func(days int32) int32 { return daysSinceMonday(days) + 1 },
		"dow":           func(days int32) int32 { return dayOfWeek(days) - 1 },
		"decade":        func(days int32) int32 { return int32(datetime.FloorDiv(int64(yearOfDate(days)), 10)) },
	}
	// secondFields all hold the microseconds of the minute, with the point in different places.
	secondFields = map[string]*types.Type{"second": types.Decimal(8, 6), "millisecond": types.Decimal(8, 3), "microsecond": types.BigInt}
	epochType    = types.Decimal(24, 6)
)

func bindDatePart(call *Call) (*Scalar, error) {
	given, err := call.constant(0, types.String)
	if err = cmp.Or(err, call.refuseParameter(0)); err != nil {
		return nil, err
	}
	source := call.Args[1].Type
	if given.IsNull(0) {
		return alwaysNull().scalar(types.Double, types.String, source), nil
	}
	spelling := strings.ToLower(given.Str(0))
	field := sparkFields[spelling]
	if main, ok := postgresFields[spelling]; ok && !call.Env.Spark {
		field = main
	}
	b, result, param := call.datetimeField(field)
	if source.IsInterval() {
		b, result = intervalField(field, source, call.Env.Spark)
		param = source
	}
	if result == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_EXTRACT_FIELD",
			"Cannot extract %s from a value of type %s.", types.Quote(given.Str(0)), source.SQL())
	}
	bound, err := call.bind(result, afterFirstArg(b), types.String, param)
	if err == nil && field == "dow" {
		// One query can meet both meanings of 'dow', through a view in the other dialect.
		bound.Name = "postgres_date_part"
	}
	return bound, err
}

// datetimeField finds a field of the second argument. The result type is nil if there is no such field.
func (call *Call) datetimeField(field string) (b body, result, param *types.Type) {
	if get := dateFields[field]; get != nil {
		return map1(get), types.Int, types.Date
	}
	param, zone := call.clockOf(1)
	if result := secondFields[field]; result != nil {
		return clockField[int64](zone, 1, datetime.MicrosPerMinute), result, param
	}
	offset := func(unit, limit int64) body {
		return map1(func(micros int64) int32 { return int32(datetime.Offset(micros, zone) % limit / unit) })
	}
	switch field {
	case "hour":
		return clockField[int32](zone, datetime.MicrosPerHour, datetime.MicrosPerDay), types.Int, param
	case "minute":
		return clockField[int32](zone, datetime.MicrosPerMinute, datetime.MicrosPerHour), types.Int, param
	case "timezone":
		return offset(datetime.MicrosPerSecond, datetime.MicrosPerDay), types.Int, types.Timestamp
	case "timezone_hour":
		return offset(datetime.MicrosPerHour, datetime.MicrosPerDay), types.Int, types.Timestamp
	case "timezone_minute":
		return offset(datetime.MicrosPerMinute, datetime.MicrosPerHour), types.Int, types.Timestamp
	case "epoch":
		if call.Args[1].Type.Kind == types.KindDate {
			param = types.TimestampNTZ
		}
		return map1(func(micros int64) int64 { return micros }), epochType, param
	}
	return body{}, nil, nil
}

// intervalField finds a field of an interval of type t. The result type is nil if there is no such
// field, which in the spark dialect includes those that t does not span.
func intervalField(field string, t *types.Type, spark bool) (body, *types.Type) {
	units := map[string]types.Unit{
		"year": types.Year, "month": types.Month, "day": types.Day, "hour": types.Hour, "minute": types.Minute, "second": types.Second,
	}
	if unit := units[field]; spark && t.Kind != types.KindCalendarInterval && (unit < t.From || unit > t.To) {
		return body{}, nil
	}
	if result := secondFields[field]; result != nil {
		return mapInterval(t, func(x types.Interval) int64 { return x.Micros % datetime.MicrosPerMinute }), result
	}
	switch field {
	case "year":
		return mapInterval(t, func(x types.Interval) int32 { return x.Months / 12 }), types.Int
	case "month":
		return mapInterval(t, func(x types.Interval) int8 { return int8(x.Months % 12) }), types.TinyInt
	case "day":
		return mapInterval(t, func(x types.Interval) int32 { return x.Days + int32(x.Micros/datetime.MicrosPerDay) }), types.Int
	case "hour":
		return mapInterval(t, func(x types.Interval) int8 { return int8(x.Micros / datetime.MicrosPerHour % 24) }), types.TinyInt
	case "minute":
		return mapInterval(t, func(x types.Interval) int8 { return int8(x.Micros / datetime.MicrosPerMinute % 60) }), types.TinyInt
	case "epoch":
		return mapInterval(t, intervalEpoch), epochType
	}
	return body{}, nil
}

// intervalEpoch measures x in microseconds as Postgres does, with years of 365.25 days and months of 30.
func intervalEpoch(x types.Interval) vector.Int128 {
	hours := int64(x.Months/12)*(365*24+6) + (int64(x.Months%12)*30+int64(x.Days))*24
	return vector.Widen(hours).Mul(vector.Widen(datetime.MicrosPerHour)).Add(vector.Widen(x.Micros))
}

// mapInterval is map1 for any of the three kinds of interval.
func mapInterval[R vector.Fixed](t *types.Type, f func(types.Interval) R) body {
	switch t.Kind {
	case types.KindYearMonth:
		return map1(func(months int32) R { return f(types.Interval{Months: months}) })
	case types.KindDayTime:
		return map1(func(micros int64) R { return f(types.Interval{Micros: micros}) })
	}
	return map1(f)
}
