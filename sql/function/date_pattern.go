package function

import (
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/datetime/pattern"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	parsing := func(names string, result *types.Type, help string) entry {
		return entry{names: names, usage: "(text[, pattern])", help: help, minArgs: 1, maxArgs: 2,
			scalar: func(call *Call) (*Scalar, error) { return bindDatetimeParse(call, result) }}
	}
	register("datetime",
		entry{
			names: "date_format", usage: "(timestamp, pattern)", minArgs: 2, maxArgs: 2, scalar: bindDateFormat,
			help: "Writes a date or timestamp by a pattern such as 'yyyy-MM-dd HH:mm'.",
		},
		entry{
			names: "from_unixtime", usage: "(seconds[, pattern])", minArgs: 1, maxArgs: 2, scalar: bindFromUnixtime,
			help: "Writes the instant that many seconds after 1970 began, by default as 'yyyy-MM-dd HH:mm:ss'.",
		},
		parsing("to_date", types.Date, "Reads a date by a pattern, or without one as a cast does."),
		parsing("try_to_date", types.Date, "Reads a date as to_date does, giving NULL for text that does not fit."),
		parsing("to_timestamp to_timestamp_ltz", types.Timestamp, "Reads a timestamp by a pattern, or without one as a cast does."),
		parsing("try_to_timestamp", types.Timestamp, "Reads a timestamp as to_timestamp does, giving NULL for text that does not fit."),
		parsing("to_timestamp_ntz", types.TimestampNTZ, "Reads a timestamp with no zone by a pattern, or without one as a cast does."),
		entry{
			names: "to_unix_timestamp", usage: "(time[, pattern])", minArgs: 1, maxArgs: 2, scalar: bindUnixTimestamp,
			help: "Counts the seconds from 1970 to a time, whose text is by default 'yyyy-MM-dd HH:mm:ss'.",
		},
		entry{
			names: "unix_timestamp", usage: "([time[, pattern]])", maxArgs: 2, scalar: bindUnixTimestamp,
			help: "Counts the seconds from 1970 to a time as to_unix_timestamp does, or to the start of the statement.",
		},
	)
}

const defaultTimePattern = "yyyy-MM-dd HH:mm:ss"

// timeLayout is a pattern of Spark's or a template of Postgres's.
type timeLayout interface {
	Append(dst []byte, micros int64, zone *time.Location) []byte
	Parse(text string, zone *time.Location) (int64, bool)
	ParseLocal(text string) (int64, bool)
}

func (env *Env) formatLayout(text string) (timeLayout, error) {
	p, err := pattern.ForFormatting(text)
	if err != nil && !env.Spark || env.Postgres {
		return pattern.TemplateForFormatting(text), nil
	}
	return p, err
}

func (env *Env) parseLayout(text string) (timeLayout, error) {
	p, err := pattern.ForParsing(text)
	if err != nil && !env.Spark || env.Postgres {
		return pattern.TemplateForParsing(text)
	}
	return p, err
}

// checkPattern rejects a bad constant pattern even if no row will meet it, unless the time is plainly NULL.
func (call *Call) checkPattern(compile func(string) (timeLayout, error)) (err error) {
	if first := call.Args[0].Const; len(call.Args) == 2 && (first == nil || !first.IsNull(0)) {
		if text, ok := call.literalText(1); ok {
			_, err = compile(text)
		}
	}
	return err
}

// formatTimes writes the first argument, which counts units of that many microseconds, by the second.
func formatTimes(call *Call, unit int64, zone *time.Location) body {
	shared := lookupArg(call, 1, defaultTimePattern, call.Env.formatLayout)
	b := textBody(func(a *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		times, layouts := read[int64](a, args[0]), shared
		return func(dst []byte, i int) ([]byte, error) {
			layout, err := layouts.at(args, 1, i)
			if err != nil {
				return nil, err
			}
			return layout.Append(dst, times.at(i)*unit, zone), nil
		}
	})
	b.total = shared.fixed
	return b
}

func bindDateFormat(call *Call) (*Scalar, error) {
	if err := call.checkPattern(call.Env.formatLayout); err != nil {
		return nil, err
	}
	return call.bind(types.String, formatTimes(call, 1, call.Env.Zone), types.Timestamp, types.String)
}

func bindFromUnixtime(call *Call) (*Scalar, error) {
	if err := call.checkPattern(call.Env.formatLayout); err != nil {
		return nil, err
	}
	return call.bind(types.String, formatTimes(call, datetime.MicrosPerSecond, call.Env.Zone), types.BigInt, types.String)
}

// parseTimes reads the first argument by the second. A bad pattern is an error even if lenient.
func parseTimes(call *Call, result *types.Type, lenient bool) body {
	shared, zone := lookupArg(call, 1, defaultTimePattern, call.Env.parseLayout), call.Env.Zone
	b := tryBody(func(_ *vector.Arena, args []*vector.Vector) func(int) (int64, error) {
		layouts := shared
		return func(i int) (micros int64, err error) {
			layout, err := layouts.at(args, 1, i)
			if err != nil {
				return 0, err
			}
			var ok bool
			if result.Kind == types.KindTimestampNTZ {
				micros, ok = layout.ParseLocal(args[0].Str(i))
			} else {
				micros, ok = layout.Parse(args[0].Str(i), zone)
			}
			switch {
			case ok:
				return micros, nil
			case lenient:
				return 0, errNull
			}
			by := defaultTimePattern
			if len(args) > 1 {
				by = args[1].Str(i)
			}
			return 0, sqlerr.New(sqlerr.InvalidDatetimeFormat, "CANNOT_PARSE_TIMESTAMP",
				"The text '%.200s' is not a valid date or time by the pattern '%.200s'.", args[0].Str(i), by).
				WithHint("try_to_timestamp and try_to_date give NULL for such text.")
		}
	})
	b.total = shared.fixed && lenient
	return b
}

// datetimeCast is a cast between two of the date and timestamp types, which always exists.
func datetimeCast(env *Env, from, to *types.Type) body {
	b, _ := conversion{env: env, mode: CastExplicit, from: from, to: to}.bind()
	return b
}

func bindDatetimeParse(call *Call, result *types.Type) (*Scalar, error) {
	from, try := call.Args[0].Type, strings.HasPrefix(call.Name, "try_")
	if from.IsNested() {
		return nil, call.wrongType(0, "STRING, DATE or TIMESTAMP")
	}
	if len(call.Args) == 1 || from.IsDatetime() {
		if !from.IsDatetime() && (!from.IsNumeric() || result.Kind != types.KindTimestamp) {
			from = types.String
		}
		mode := CastExplicit
		if try {
			mode = CastTry
		}
		b, _ := conversion{env: call.Env, mode: mode, from: from, to: result}.bind()
		b.strict = len(call.Args) == 1
		return call.bind(result, onlyFirstArg(b), from, types.String)
	}
	if err := call.checkPattern(call.Env.parseLayout); err != nil {
		return nil, err
	}
	b := parseTimes(call, result, try || !call.Env.ANSI)
	if result.Kind == types.KindDate {
		b = b.then(types.Timestamp, datetimeCast(call.Env, types.Timestamp, types.Date))
	}
	return call.bind(result, b, types.String)
}

func bindUnixTimestamp(call *Call) (*Scalar, error) {
	if len(call.Args) == 0 {
		call.Env.varies("unix_timestamp()")
		now := vector.Of(types.BigInt, datetime.FloorDiv(call.Env.Now, datetime.MicrosPerSecond))
		return fixedBody(now).scalar(types.BigInt), nil
	}
	if t := call.Args[0].Type; !t.IsDatetime() && t.Kind != types.KindString && t.Kind != types.KindNull {
		return nil, call.wrongType(0, "STRING, DATE or TIMESTAMP")
	}
	seconds := map1(func(micros int64) int64 { return micros / datetime.MicrosPerSecond })
	if from := call.Args[0].Type; from.IsDatetime() {
		seconds.strict = len(call.Args) == 1
		if from.Kind == types.KindTimestampNTZ {
			return call.bind(types.BigInt, onlyFirstArg(seconds), from, types.String)
		}
		return call.bind(types.BigInt, onlyFirstArg(seconds), types.Timestamp, types.String)
	}
	if err := call.checkPattern(call.Env.parseLayout); err != nil {
		return nil, err
	}
	return call.bind(types.BigInt, parseTimes(call, types.Timestamp, !call.Env.ANSI).then(types.Timestamp, seconds), types.String)
}
