package function

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime/pattern"
	"github.com/deltasql/deltasql/types/jsondoc"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/vector/jsonvec"
)

func init() {
	register("json",
		entry{
			names: "from_json", usage: "(json, schema[, options])", minArgs: 2, maxArgs: 3, scalar: bindFromJSON,
			help: "Reads JSON text as the struct, array, map or variant that schema describes.",
		},
		entry{
			names: "to_json", usage: "(expr[, options])", minArgs: 1, maxArgs: 2, scalar: bindToJSON,
			help: "Writes a struct, array, map or variant as JSON text.",
		},
		entry{
			names: "schema_of_json", usage: "(json[, options])", minArgs: 1, maxArgs: 2, scalar: bindSchemaOfJSON,
			help: "Returns the type that suits a constant sample of JSON, as from_json takes it.",
		},
		entry{
			names: "get_json_object", usage: "(json, path)", minArgs: 2, maxArgs: 2, scalar: bindGetJSONObject,
			help: "Returns the part of JSON text at a path such as $.a[0].b, as a string.",
		},
		entry{
			names: "json_tuple", usage: "(json, key[, key...])", minArgs: 2, maxArgs: variadic, scalar: bindJSONTuple, generator: true,
			help: "Makes one row of the values that a JSON object has for the keys, as strings.",
		},
		entry{
			names: "json_array_length", usage: "(json)", minArgs: 1, maxArgs: 1,
			help: "Counts the elements of a JSON array, or returns NULL for any other text.",
			scalar: jsonInspector(jsondoc.Array, types.Int, func(out *vector.Builder, v jsondoc.Value) {
				n := 0
				for range v.Elements() {
					n++
				}
				out.AppendInt(int64(n))
			}),
		},
		entry{
			names: "json_object_keys", usage: "(json)", minArgs: 1, maxArgs: 1,
			help: "Lists the keys of a JSON object, or returns NULL for any other text.",
			scalar: jsonInspector(jsondoc.Object, types.Array(types.String), func(out *vector.Builder, v jsondoc.Value) {
				for key := range v.Members() {
					out.Child(0).AppendString(key)
				}
				out.EndRow()
			}),
		},
	)
}

// jsonLoose is the syntax of the functions that take no options.
var jsonLoose = jsondoc.Syntax{SingleQuotes: true, ControlChars: true}

func jsonInspector(kind jsondoc.Kind, result *types.Type, inspect func(*vector.Builder, jsondoc.Value)) func(*Call) (*Scalar, error) {
	b := perBatch(rowwise, func() rowFunc {
		parser := jsondoc.Parser{Syntax: jsonLoose}
		return func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
			v, _, err := parser.Parse(args[0].Str(row))
			if err != nil || v.Kind() != kind {
				return errNull
			}
			inspect(out, v)
			return nil
		}
	})
	return func(call *Call) (*Scalar, error) { return call.bindReading(1, result, b.infallible(), types.String) }
}

func bindJSONTuple(call *Call) (*Scalar, error) {
	fields := make([]types.Field, len(call.Args)-1)
	for i, arg := range call.Args {
		if arg.Type.Kind != types.KindString {
			return nil, call.mismatch("NON_STRING_TYPE", "all arguments must be strings, but argument %d is %s", i+1, arg.Type.SQL())
		}
		if i > 0 {
			fields[i-1] = types.Field{Name: "c" + strconv.Itoa(i-1), Type: types.String}
		}
	}
	b := perBatch(nullAware, func() rowFunc {
		parser := jsondoc.Parser{Syntax: jsonLoose}
		return func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
			var doc jsondoc.Value
			if !args[0].IsNull(row) {
				doc, _, _ = parser.Parse(args[0].Str(row))
			}
			for i, keys := range args[1:] {
				var found jsondoc.Value
				if doc != nil && doc.Kind() == jsondoc.Object && !keys.IsNull(row) {
					for key, member := range doc.Members() {
						if key == keys.Str(row) && !member.IsNull() {
							found = member
						}
					}
				}
				switch column := out.Child(0).Child(i); {
				case found == nil:
					column.AppendNull()
				case found.Kind() == jsondoc.String:
					column.AppendString(found.Text())
				default:
					column.Data = found.Append(column.Data)
					column.EndRow()
				}
			}
			out.Child(0).EndRow()
			out.EndRow()
			return nil
		}
	})
	return call.bind(types.Array(types.Struct(fields...)), b.infallible(), types.String)
}

func (o *formatOptions) jsonSyntax() jsondoc.Syntax {
	return jsondoc.Syntax{
		Comments: o.flag("allowComments", false), UnquotedKeys: o.flag("allowUnquotedFieldNames", false),
		SingleQuotes: o.flag("allowSingleQuotes", true), LeadingZeros: o.flag("allowNumericLeadingZeros", false),
		AnyEscape: o.flag("allowBackslashEscapingAnyCharacter", false), ControlChars: o.flag("allowUnquotedControlChars", false),
		NonNumbers: o.flag("allowNonNumericNumbers", true),
	}
}

// jsonTimes also reads a date from a count of days, which old versions of Spark wrote.
type jsonTimes struct{ *pattern.Clock }

func (f jsonTimes) Parse(t *types.Type, text string) (int64, bool) {
	x, ok := f.Clock.Parse(t, text)
	if ok || t.Kind != types.KindDate || f.Patterns[0] != nil && !f.Fallback {
		return x, ok
	}
	x, err := strconv.ParseInt(text, 10, 32)
	return x, err == nil
}

// hasStringKeys reports whether every map in t has them.
func hasStringKeys(t *types.Type) bool {
	for _, f := range t.Fields {
		if !hasStringKeys(f.Type) {
			return false
		}
	}
	return t.Kind != types.KindMap || t.Key().Kind == types.KindString
}

func bindFromJSON(call *Call) (*Scalar, error) {
	schema, err := call.schemaArg(1)
	switch {
	case err != nil:
		return nil, err
	case !schema.IsNested() && schema.Kind != types.KindVariant:
		return nil, call.mismatch("INVALID_JSON_SCHEMA", "the schema must be a struct, an array, a map or VARIANT, not %s", schema.SQL())
	case !hasStringKeys(schema):
		return nil, call.mismatch("INVALID_JSON_MAP_KEY_TYPE", "the keys of the maps in %s must be strings", schema.SQL())
	}
	options := call.formatOptions(2)
	syntax, times, faults := options.jsonSyntax(), jsonTimes{options.times(false)}, options.faults(schema)
	if err := options.done(); err != nil {
		return nil, err
	}
	b := perBatch(rowwise, func() rowFunc {
		r := &jsonReader{schema: schema, faults: faults}
		r.parser.Syntax, r.decoder.Times, r.decoder.NonNumbers = syntax, times, syntax.NonNumbers
		return r.read
	})
	b.total = !faults.failFast
	return call.bindReading(1, schema, b, types.String, nil)
}

type jsonReader struct {
	schema  *types.Type
	faults  formatFaults
	parser  jsondoc.Parser
	decoder jsonvec.Decoder
}

func (r *jsonReader) read(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	text, t := args[0].Str(row), r.schema
	doc, _, fault := r.parser.Parse(text)
	switch {
	case errors.Is(fault, jsondoc.ErrEmpty):
		return errNull
	case t.Kind == types.KindStruct:
		fault = r.readStruct(out, text, doc, fault)
	case fault != nil:
		out.AppendNull()
	case doc.IsNull() && t.Kind != types.KindVariant:
		out.AppendNull()
		fault = errors.New("it is null")
	case t.Kind == types.KindArray && t.Elem().Kind == types.KindStruct && doc.Kind() == jsondoc.Object:
		fault = r.decoder.Append(out.Child(0), t.Elem(), doc)
		out.EndRow()
	default:
		fault = r.decoder.Append(out, t, doc)
	}
	if fault != nil && r.faults.failFast {
		return formatMalformed(r.faults.function, text, fault)
	}
	return nil
}

// readStruct keeps the fields that can be read, even of a malformed record.
func (r *jsonReader) readStruct(out *vector.Builder, text string, doc jsondoc.Value, fault error) error {
	if fault == nil && doc.Kind() != jsondoc.Object {
		doc, fault = nil, fmt.Errorf("it is %s, not an object", doc.Kind())
	}
	if err := r.decoder.AppendFields(out, r.schema, doc, r.faults.column); err != nil {
		fault = err
	}
	r.faults.endRow(out, text, fault)
	return fault
}

// endRow ends a struct whose other fields have been appended.
func (f formatFaults) endRow(out *vector.Builder, record string, fault error) {
	if f.column >= 0 && fault != nil && record != "" {
		out.Child(f.column).AppendString(record)
	} else if f.column >= 0 {
		out.Child(f.column).AppendNull()
	}
	out.EndRow()
}

func bindToJSON(call *Call) (*Scalar, error) {
	if t := call.Args[0].Type; len(t.Fields) == 0 && t.Kind != types.KindStruct && t.Kind != types.KindNull {
		return nil, call.mismatch("INVALID_JSON_SCHEMA", "the argument must be a struct, an array, a map or VARIANT, not %s", t.SQL())
	}
	options := call.formatOptions(1)
	times := options.times(true)
	template := jsonvec.Encoder{
		Times: times, Zone: times.Zone, KeepNulls: !options.flag("ignoreNullFields", true),
		Pretty: options.flag("pretty", false), ASCII: options.flag("writeNonAsciiCharacterAsCodePoint", false),
	}
	if err := options.done(); err != nil {
		return nil, err
	}
	b := textBody(func(_ *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		encoder := template
		return func(dst []byte, row int) ([]byte, error) { return encoder.Append(dst, args[0], row), nil }
	})
	return call.bindReading(1, types.String, b.infallible(), nil)
}

func bindSchemaOfJSON(call *Call) (*Scalar, error) {
	sample, err := call.sampleArg()
	if err != nil {
		return nil, err
	}
	options := call.formatOptions(1)
	parser := jsondoc.Parser{Syntax: options.jsonSyntax()}
	inference := jsonvec.Inference{
		PrimitivesAsString: options.flag("primitivesAsString", false), PrefersDecimal: options.flag("prefersDecimal", false),
		DropAllNull: options.flag("dropFieldIfAllNull", false),
	}
	if times := options.times(false); options.flag("inferTimestamp", false) {
		inference.Timestamps = times
	}
	if err := options.done(); err != nil {
		return nil, err
	}
	doc, _, err := parser.Parse(sample)
	if errors.Is(err, jsondoc.ErrEmpty) {
		return call.bindSchema(types.String)
	} else if err != nil {
		return nil, formatMalformed(call.Name, sample, err)
	}
	t := inference.Infer(doc)
	switch settled := inference.Settle(t); {
	case settled != nil:
		return call.bindSchema(settled)
	case t.Kind == types.KindStruct:
		return call.bindSchema(types.Struct())
	case t.Kind == types.KindArray && t.Elem().Kind == types.KindStruct:
		return call.bindSchema(types.Array(types.Struct()))
	}
	return call.bindSchema(types.String)
}
