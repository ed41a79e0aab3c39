package function

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/datetime/pattern"
)

// formatOptions is the map of options of a JSON or CSV function. Names match in any case. Reading an
// option uses it up, and the first fault waits for done.
type formatOptions struct {
	call   *Call
	unread map[string]formatOption
	err    error
}

type formatOption struct{ name, value string }

// formatRefused are the options that could change a result and are not honoured, each with the
// values that mean what is done anyway.
var formatRefused = map[string][]string{
	"locale": {"en-US", "en", "en_US"}, "unescapedquotehandling": {"STOP_AT_DELIMITER"}, "maxcharspercolumn": {"-1"},
	"readercasesensitive": {"true"}, "sortkeys": {"false"}, "singlevariantcolumn": nil, "rescueddatacolumn": nil,
	"chartoescapequoteescaping": nil, "comment": nil, "maxcolumns": nil, "schemahints": nil,
}

// formatOptions reads argument i, if the call has it.
func (call *Call) formatOptions(i int) *formatOptions {
	o := &formatOptions{call: call, unread: map[string]formatOption{}}
	if i >= len(call.Args) {
		return o
	}
	arg := call.Args[i]
	if arg.Type.Kind != types.KindMap || arg.Const == nil || arg.Const.IsNull(0) {
		o.fail("INVALID_OPTIONS.NON_MAP_FUNCTION", "The options of %s must be a constant map, such as map('mode', 'FAILFAST').", types.Quote(call.Name))
		return o
	}
	children, from, to := arg.Const.Span(0)
	allStrings := arg.Type.Key().Kind == types.KindString && arg.Type.Elem().Kind == types.KindString
	for e := from; e < to && allStrings; e++ {
		name := strings.Clone(children[0].Str(e))
		o.unread[strings.ToLower(name)] = formatOption{name: name, value: strings.Clone(children[1].Str(e))}
		allStrings = !children[1].IsNull(e)
	}
	if !allStrings {
		o.fail("INVALID_OPTIONS.NON_STRING_TYPE", "The names and values of the options of %s must be strings.", types.Quote(call.Name))
	}
	return o
}

func (o *formatOptions) fail(class, format string, args ...any) {
	o.keep(sqlerr.New(sqlerr.InvalidParameterValue, class, format, args...))
}

func (o *formatOptions) invalid(name, want string) {
	o.fail("INVALID_OPTIONS.INVALID_VALUE", "The option %s of %s must be %s.", name, types.Quote(o.call.Name), want)
}

func (o *formatOptions) notice(message string) {
	if o.call.Env.Notice != nil {
		o.call.Env.Notice(message)
	}
}

func (o *formatOptions) keep(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *formatOptions) lookup(name string) (string, bool) {
	option, given := o.unread[strings.ToLower(name)]
	delete(o.unread, strings.ToLower(name))
	return option.value, given
}

func (o *formatOptions) text(name, fallback string) string {
	if value, given := o.lookup(name); given {
		return value
	}
	return fallback
}

func (o *formatOptions) flag(name string, fallback bool) bool {
	value := strings.ToLower(o.text(name, strconv.FormatBool(fallback)))
	if value != "true" && value != "false" {
		o.invalid(name, "true or false")
	}
	return value == "true"
}

// done returns the first fault. Like Spark, it passes over options that mean nothing to the function.
func (o *formatOptions) done() error {
	for _, key := range slices.Sorted(maps.Keys(o.unread)) {
		option := o.unread[key]
		allowed, known := formatRefused[key]
		switch {
		case !known:
			o.notice("The option " + option.name + " has no effect on " + o.call.Name + ".")
		case !slices.ContainsFunc(allowed, func(value string) bool { return strings.EqualFold(value, option.value) }):
			o.keep(sqlerr.Unsupported("The option %s = '%s' of %s", option.name, option.value, types.Quote(o.call.Name)))
		}
	}
	return o.err
}

// formatFaults is what from_json and from_csv do with a record that does not fit its schema.
type formatFaults struct {
	function string
	failFast bool
	// column is the field that receives the text of the record, or -1.
	column int
}

func (o *formatOptions) faults(schema *types.Type) formatFaults {
	f := formatFaults{function: o.call.Name, column: -1}
	switch mode := strings.ToUpper(o.text("mode", "PERMISSIVE")); mode {
	case "PERMISSIVE":
	case "FAILFAST":
		f.failFast = true
	case "DROPMALFORMED":
		o.fail("PARSE_MODE_UNSUPPORTED", "The mode of %s must be PERMISSIVE or FAILFAST, not %s.", types.Quote(f.function), mode)
	default:
		o.notice("There is no mode " + mode + ", so " + f.function + " is PERMISSIVE.")
	}
	name := o.text("columnNameOfCorruptRecord", "_corrupt_record")
	if schema.Kind == types.KindStruct {
		f.column = slices.Index(types.FieldNames(schema.Fields), name)
	}
	if f.column >= 0 && schema.Fields[f.column].Type.Kind != types.KindString {
		o.fail("INVALID_CORRUPT_RECORD_TYPE", "The column %s receives malformed records, so it must be a STRING.", types.Quote(name))
	}
	return f
}

func formatMalformed(function, record string, cause error) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
		"%s cannot read '%.200s': %v.", types.Quote(function), strings.ToValidUTF8(record, "\uFFFD"), cause)
}

// schemaArg reads argument i as the name of a type or a list of columns, all of whose parts may be NULL.
func (call *Call) schemaArg(i int) (*types.Type, error) {
	arg := call.Args[i]
	if err := call.refuseParameter(i); err != nil {
		return nil, err
	}
	if arg.Type.Kind != types.KindString || arg.Const == nil || arg.Const.IsNull(0) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_SCHEMA.NON_STRING_LITERAL",
			"Argument %d of %s must be a constant string, such as 'a INT, b STRING'.", i+1, types.Quote(call.Name))
	}
	t, err := call.Env.ParseType(strings.Clone(arg.Const.Str(0)))
	if err != nil {
		return nil, err
	}
	if !t.Equal(t.Unbounded()) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING",
			"The schema of %s cannot have CHAR or VARCHAR. Use STRING.", types.Quote(call.Name))
	}
	return formatNullable(t), nil
}

func formatNullable(t *types.Type) *types.Type {
	if !t.IsNested() {
		return t
	}
	fields := make([]types.Field, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = types.Field{Name: f.Name, Type: formatNullable(f.Type), NotNull: t.Kind == types.KindMap && i == 0}
	}
	return &types.Type{Kind: t.Kind, Fields: fields}
}

// sampleArg returns the constant text from which a schema is inferred.
func (call *Call) sampleArg() (string, error) {
	if _, err := call.exactly(types.String, nil); err != nil {
		return "", err
	}
	v, err := call.constant(0, types.String)
	if err != nil {
		return "", err
	}
	if v.IsNull(0) {
		return "", call.mismatch("UNEXPECTED_NULL", "the sample must not be NULL")
	}
	return v.Str(0), nil
}

// bindSchema binds a function whose result is the name of t.
func (call *Call) bindSchema(t *types.Type) (*Scalar, error) {
	name := t.SQL()
	b := text1(func(dst []byte, _ string) ([]byte, error) { return append(dst, name...), nil })
	return call.bindReading(1, types.String, b.infallible(), types.String, nil)
}

func (o *formatOptions) times(writing bool) *pattern.Clock {
	f := &pattern.Clock{Zone: o.call.Env.Zone, Fallback: o.flag("enableDateTimeParsingFallback", false)}
	if name, given := o.lookup("timeZone"); given {
		var err error
		f.Zone, err = datetime.LoadZone(name)
		o.keep(err)
	}
	for i, option := range []formatOption{
		{"dateFormat", "yyyy-MM-dd"}, {"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"}, {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS"},
	} {
		var err error
		if writing {
			f.Patterns[i], err = pattern.ForFormatting(o.text(option.name, option.value))
		} else if text, given := o.lookup(option.name); given {
			f.Patterns[i], err = pattern.ForParsing(text)
		}
		o.keep(err)
	}
	return f
}
