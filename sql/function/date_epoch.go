package function

import (
	"math"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	toCount := func(name, units string, unit int64) entry {
		return entry{
			names: name, usage: "(timestamp)", minArgs: 1, maxArgs: 1, help: "Counts the whole " + units + " since 1970 began in UTC.",
			scalar: exactSignature(types.BigInt, map1(func(micros int64) int64 { return datetime.FloorDiv(micros, unit) }), types.Timestamp),
		}
	}
	fromCount := func(name, units string, unit int64) entry {
		return entry{
			names: name, usage: "(n)", minArgs: 1, maxArgs: 1, help: "Gives the timestamp that many " + units + " after 1970 began in UTC.",
			scalar: func(call *Call) (*Scalar, error) { return bindEpochCount(call, unit) },
		}
	}
	register("datetime",
		toCount("unix_seconds", "seconds", datetime.MicrosPerSecond),
		toCount("unix_millis", "milliseconds", 1000),
		toCount("unix_micros", "microseconds", 1),
		fromCount("timestamp_seconds", "seconds", datetime.MicrosPerSecond),
		fromCount("timestamp_millis", "milliseconds", 1000),
		fromCount("timestamp_micros", "microseconds", 1),
		entry{
			names: "unix_date", usage: "(date)", minArgs: 1, maxArgs: 1, help: "Counts the days since 1970-01-01.",
			scalar: exactSignature(types.Int, passThrough(), types.Date),
		},
		entry{
			names: "date_from_unix_date", usage: "(days)", minArgs: 1, maxArgs: 1, help: "Gives the date that many days after 1970-01-01.",
			scalar: signature(types.Date, passThrough(), types.Int),
		},
	)
}

func bindEpochCount(call *Call, unit int64) (*Scalar, error) {
	switch t := call.Args[0].Type; {
	case t.IsInteger() || t.Kind == types.KindNull:
		return call.bind(types.Timestamp, try1(func(n int64) (int64, error) {
			if n > math.MaxInt64/unit || n < math.MinInt64/unit {
				return 0, datetimeOutOfRange(types.Timestamp)
			}
			return n * unit, nil
		}), types.BigInt)
	case unit != datetime.MicrosPerSecond:
		return nil, call.wrongType(0, "an integer")
	case t.IsFloating():
		return call.bind(types.Timestamp, try1(func(seconds float64) (int64, error) {
			if math.IsNaN(seconds) || math.IsInf(seconds, 0) {
				return 0, errNull
			}
			return saturate(seconds * 1e6), nil
		}).infallible(), types.Double)
	case t.Kind == types.KindDecimal:
		return call.bind(types.Timestamp, try1(func(seconds vector.Int128) (int64, error) { return exactMicros(seconds, t.Scale) }), t)
	}
	return nil, call.wrongType(0, "NUMERIC")
}

func exactMicros(seconds vector.Int128, scale int) (int64, error) {
	wide, ok := decimal.Round(seconds, scale, microsScale, decimal.Down)
	micros, fits := decimal.Int64(wide)
	if !ok || !fits {
		return 0, datetimeOutOfRange(types.Timestamp)
	}
	if back, _ := decimal.Rescale(wide, microsScale, scale); back != seconds {
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, "DATETIME_OVERFLOW",
			"A timestamp cannot hold %s seconds, as it keeps only microseconds.", decimal.Append(nil, seconds, scale))
	}
	return micros, nil
}
