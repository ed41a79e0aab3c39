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
	register(postgresFamily,
		entry{
			names: "timezone", usage: "(zone, timestamp)", minArgs: 2, maxArgs: 2, scalar: bindTimezone,
			help: "Is AT TIME ZONE: gives the time on a zone's clocks at an instant, or the instant at which they show a TIMESTAMP_NTZ.",
		},
		entry{
			names: "age", usage: "([later, ]earlier)", minArgs: 1, maxArgs: 2, scalar: bindAge,
			help: "Gives the years, months, days and time between two timestamps, by default up to today.",
		},
		entry{
			names: "date_bin", usage: "(stride, timestamp, origin)", minArgs: 3, maxArgs: 3, scalar: bindDateBin,
			help: "Rounds a timestamp down to a whole number of strides from origin.",
		},
		entry{names: "make_timestamptz", usage: "(year, month, day, hour, min, sec[, zone])", minArgs: 6, maxArgs: 7, scalar: sameAs("make_timestamp_ltz"), help: "Is make_timestamp_ltz."},
		entry{names: "clock_timestamp", usage: "()", scalar: bindClock, help: "Gives the present instant, which moves on within a statement."},
		envEntry("pg_postmaster_start_time", "Gives the instant at which the server started.", func(*Env) *vector.Vector {
			return vector.Of(types.Timestamp, processStart.UnixMicro())
		}),
		envEntry("statement_timestamp", "Gives the instant at which the statement began.", func(env *Env) *vector.Vector {
			return vector.Of(types.Timestamp, env.Now)
		}),
	)
}

var processStart = time.Now()

func bindClock(*Call) (*Scalar, error) {
	return &Scalar{Result: types.Timestamp, Total: true, Volatile: true, Kernel: func(c *Context, _ []*vector.Vector) (*vector.Vector, error) {
		return vector.Of(types.Timestamp, time.Now().UnixMicro()).Repeat(0, c.Rows), nil
	}}, nil
}

func bindDateBin(call *Call) (*Scalar, error) {
	if stride := call.Args[0].Type; !stride.IsInterval() && stride.Kind != types.KindString && stride.Kind != types.KindNull {
		return nil, call.wrongType(0, "an interval")
	}
	t, _ := call.timestampType(1, 2)
	if _, err := (&Call{Env: call.Env, Name: call.Name, Args: call.Args[1:]}).expect(t); err != nil {
		return nil, err
	}
	return try3(func(stride types.Interval, at, origin int64) (int64, error) {
		step, ok := totalMicros(int64(stride.Days), 0, 0, stride.Micros)
		if !ok || step <= 0 || stride.Months != 0 {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.STEP", "The stride of date_bin must be above 0, and hold no months or years.")
		}
		elapsed, fits := opAdd.checked(at, -origin)
		past := elapsed % step
		if past < 0 {
			past += step
		}
		if start, ok := opAdd.checked(at, -past); ok && fits {
			return start, nil
		}
		return 0, datetimeOutOfRange(t)
	}).scalar(t, types.CalendarInterval, t, t), nil
}

// bindTruncInZone binds date_trunc with a zone as its third argument.
func bindTruncInZone(call *Call) (*Scalar, error) {
	unitNamed, shared := call.truncUnits(0), lookupArg(call, 2, "", postgresZone)
	return call.bind(types.Timestamp, tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (int64, error) {
		times, zones := read[int64](a, args[1]), shared
		return func(row int) (int64, error) {
			zone, err := zones.at(args, 2, row)
			if err != nil {
				return 0, err
			}
			return unitNamed(args[0].Str(row)).truncate(times.at(row), zone)
		}
	}), types.String, types.Timestamp, types.String)
}

// timestampType is the type in which these arguments meet, and the zone of its calendar.
func (call *Call) timestampType(args ...int) (*types.Type, *time.Location) {
	local := false
	for _, i := range args {
		switch call.Args[i].Type.Kind {
		case types.KindTimestamp:
			return types.Timestamp, call.Env.Zone
		case types.KindTimestampNTZ:
			local = true
		}
	}
	if local {
		return types.TimestampNTZ, time.UTC
	}
	return types.Timestamp, call.Env.Zone
}

// postgresZone reads an offset as POSIX does, where UTC+3 lies west of Greenwich.
func postgresZone(name string) (*time.Location, error) {
	if at := strings.IndexAny(name, "+-"); at >= 0 && !strings.Contains(name, "/") {
		if prefix := strings.ToUpper(name[:at]); prefix == "" || prefix == "UTC" || prefix == "GMT" {
			name = map[byte]string{'+': "-", '-': "+"}[name[at]] + name[at+1:]
		}
	}
	if strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT") {
		return time.UTC, nil
	}
	return datetime.LoadZone(name)
}

func bindTimezone(call *Call) (*Scalar, error) {
	from, _ := call.timestampType(1)
	to, move, sign := types.TimestampNTZ, datetime.ToLocal, int64(1)
	if from.Kind == types.KindTimestampNTZ {
		to, move, sign = types.Timestamp, datetime.FromLocal, -1
	}
	if offset := call.Args[0].Type; offset.Kind == types.KindDayTime {
		return call.bind(to, try2(func(offset, micros int64) (int64, error) {
			if moved, ok := shiftTimestamp(micros, types.Interval{Micros: sign * offset}, time.UTC); ok {
				return moved, nil
			}
			return 0, datetimeOutOfRange(to)
		}), offset, from)
	}
	shared := lookupArg(call, 0, "", postgresZone)
	return call.bind(to, tryBody(func(a *vector.Arena, args []*vector.Vector) func(int) (int64, error) {
		times, zones := read[int64](a, args[1]), shared
		return func(row int) (int64, error) {
			zone, err := zones.at(args, 0, row)
			if err != nil {
				return 0, err
			}
			return move(times.at(row), zone), nil
		}
	}), types.String, from)
}

func bindAge(call *Call) (*Scalar, error) {
	t, zone := call.timestampType(0, len(call.Args)-1)
	if len(call.Args) == 2 {
		return call.bind(types.CalendarInterval, map2(func(x, y int64) types.Interval {
			return age(datetime.ToLocal(x, zone), datetime.ToLocal(y, zone))
		}), t)
	}
	call.Env.varies("age()")
	today, _ := datetime.Split(datetime.ToLocal(call.Env.Now, call.Env.Zone))
	return call.bind(types.CalendarInterval, map1(func(x int64) types.Interval {
		return age(int64(today)*datetime.MicrosPerDay, datetime.ToLocal(x, zone))
	}), t)
}

// age subtracts field by field. A month that it borrows is as long as that of the earlier time.
func age(later, earlier int64) types.Interval {
	if later < earlier {
		x := age(earlier, later)
		return types.Interval{Months: -x.Months, Days: -x.Days, Micros: -x.Micros}
	}
	toDate, toTime := datetime.Split(later)
	fromDate, fromTime := datetime.Split(earlier)
	toYear, toMonth, toDay := datetime.Civil(toDate)
	year, month, day := datetime.Civil(fromDate)
	months, days, micros := 12*(toYear-year)+toMonth-month, toDay-day, toTime-fromTime
	if micros < 0 {
		days, micros = days-1, micros+datetime.MicrosPerDay
	}
	if days < 0 {
		months, days = months-1, days+int(datetime.Days(year+month/12, month%12+1, 1)-datetime.Days(year, month, 1))
	}
	return types.Interval{Months: int32(months), Days: int32(days), Micros: micros}
}

func shiftTimestamp(at int64, by types.Interval, zone *time.Location) (int64, bool) {
	at, ok := moveOnCalendar(at, int64(by.Months), int64(by.Days), zone)
	at, fits := opAdd.checked(at, by.Micros)
	return at, ok && fits
}

// intervalSign takes a month as 30 days.
func intervalSign(x types.Interval) int {
	return cmp.Compare((30*float64(x.Months)+float64(x.Days))*float64(datetime.MicrosPerDay)+float64(x.Micros), 0)
}

// bindSpans compares intervals that Spark cannot, with a month as 30 days and a day as 24 hours.
func (want outcomes) bindSpans(call *Call) (*Scalar, error) {
	x, y := call.Args[0].Type, call.Args[1].Type
	if y.Kind == types.KindCalendarInterval {
		x, y = y, x
	}
	mixed := x.Kind == types.KindCalendarInterval && (y.IsInterval() || y.Kind == types.KindString)
	if !mixed && (!x.IsInterval() || !y.IsInterval() || x.Kind == y.Kind) {
		return nil, nil
	}
	length := func(i types.Interval) vector.Int128 {
		return vector.Widen(30*int64(i.Months) + int64(i.Days)).Mul(vector.Widen(datetime.MicrosPerDay)).Add(vector.Widen(i.Micros))
	}
	return map2(func(a, b types.Interval) bool {
		return want.holds(length(a).Sub(length(b)).Sign()) == 1
	}).scalar(types.Boolean, types.CalendarInterval, types.CalendarInterval), nil
}
