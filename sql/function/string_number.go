package function

import (
	"strings"

	"github.com/deltasql/deltasql/sql/function/internal/numtext"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("string",
		entry{
			names: "format_number", usage: "(number, places | pattern)", minArgs: 2, maxArgs: 2, scalar: bindFormatNumber,
			help: "Writes a number with commas and so many decimal places, or by a pattern such as '#,##0.00'.",
		},
		entry{
			names: "to_char to_varchar", usage: "(expr, format)", minArgs: 2, maxArgs: 2, scalar: bindToChar,
			help: "Writes a number by a format such as 'S9,999.00', a date or time by a pattern, or bytes as 'hex', 'base64' or 'utf-8'.",
		},
		entry{
			names: "to_number", usage: "(str, format)", minArgs: 2, maxArgs: 2, scalar: bindToNumber,
			help: "Reads a decimal by a format such as 'S9,999.00'.",
		},
		entry{
			names: "try_to_number", usage: "(str, format)", minArgs: 2, maxArgs: 2, scalar: bindToNumber,
			help: "Is to_number, with NULL for a string that does not fit the format.",
		},
	)
}

// numberWriter is one worker's scratch space, and the pattern that it compiled last.
type numberWriter struct {
	number   numtext.Number
	plain    []byte
	text     string
	pattern  numtext.Pattern
	compiled bool
}

// exact loads an integer or a decimal.
func (w *numberWriter) exact(v *vector.Vector, row int) *numtext.Number {
	w.plain = AppendText(w.plain[:0], v, row, nil)
	w.number.SetText(w.plain)
	return &w.number
}

func bindFormatNumber(call *Call) (*Scalar, error) {
	t := call.Args[0].Type
	if t.Kind == types.KindNull {
		t = types.Double
	}
	if !t.IsNumeric() {
		return nil, call.wrongType(0, "NUMERIC")
	}
	format, err := call.oneOf(1, types.Int, types.String)
	if err != nil {
		return nil, err
	}
	b := rowwise(formatNumber)
	b.total = format.Kind == types.KindInt
	return b.scalar(types.String, t, format), nil
}

func formatNumber(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	w := scratchOf[numberWriter](c)
	if args[1].Type.Kind == types.KindInt {
		if args[1].Int(row) < 0 {
			return errNull
		}
		w.pattern = numtext.Grouped(int(args[1].Int(row)))
	} else if text := args[1].Str(row); !w.compiled || text != w.text {
		pattern, err := numtext.ParsePattern(text)
		if err != nil {
			return invalidFormat("FORMAT", text, err)
		}
		w.text, w.pattern, w.compiled = strings.Clone(text), pattern, true
	}
	const usual = 64
	if out.Reserve(usual); args[0].Type.IsFloating() {
		out.Data = w.pattern.AppendFloat(out.Data, &w.number, args[0].Float(row))
	} else {
		out.Data = w.pattern.Append(out.Data, w.exact(args[0], row))
	}
	out.EndRow()
	return nil
}

// picture compiles the second argument. It returns nil if that is NULL.
func (call *Call) picture() (*numtext.Picture, error) {
	v, err := call.constantText(1, "9")
	if err != nil || v.IsNull(0) {
		return nil, err
	}
	return numtext.ParsePicture(strings.Clone(v.Str(0)))
}

func bindToChar(call *Call) (*Scalar, error) {
	t := call.Args[0].Type
	switch {
	case t.IsDatetime():
		renamed := *call
		renamed.Name = "date_format"
		return Bind(&renamed)
	case t.Kind == types.KindBinary:
		return bindBinaryToChar(call)
	case t.IsNumeric():
		t = asDecimal(t)
	case t.Kind == types.KindString || t.Kind == types.KindNull:
		t = types.Decimal(types.MaxPrecision, 18)
	default:
		return nil, call.wrongType(0, "a number, a date or time, or BINARY")
	}
	picture, err := call.picture()
	if err != nil {
		return nil, err
	}
	return rowwise(func(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		out.Reserve(2 * len(args[1].Str(row)))
		out.Data = picture.Append(out.Data, scratchOf[numberWriter](c).exact(args[0], row))
		out.EndRow()
		return nil
	}).infallible().scalar(types.String, t, types.String), nil
}

func bindBinaryToChar(call *Call) (*Scalar, error) {
	v, err := call.constantText(1, "hex")
	if err != nil {
		return nil, err
	}
	var b body
	switch format := strings.ToLower(strings.TrimSpace(string(AppendText(nil, v, 0, nil)))); format {
	case "hex":
		b = text1(appendHex)
	case "base64":
		b = text1(appendBase64)
	case "utf-8":
		decode := charsetConversion("decode", charset.decode)
		b = text1(func(dst []byte, s string) ([]byte, error) { return decode(dst, s, format) })
	default:
		return nil, invalidFormat("BINARY_FORMAT", format, "for BINARY it must be 'hex', 'base64' or 'utf-8'")
	}
	return b.scalar(types.String, types.Binary, types.String), nil
}

func bindToNumber(call *Call) (*Scalar, error) {
	if err := call.refuseParameter(1); err != nil {
		return nil, err
	}
	picture, err := call.picture()
	switch {
	case err != nil:
		return nil, err
	case picture == nil:
		return call.bind(types.Decimal(10, 0), alwaysNull(), types.String)
	case picture.Precision > types.MaxPrecision:
		return nil, sqlerr.New(sqlerr.NumericOutOfRange, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"The number format has %d digits, but a decimal has at most %d.", picture.Precision, types.MaxPrecision)
	}
	try := call.Name == "try_to_number"
	return call.bind(types.Decimal(picture.Precision, picture.Scale), rowwise(func(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		plain, ok := scratchOf[[]byte](c), false
		if *plain, ok = picture.Read((*plain)[:0], args[0].Str(row)); !ok && try {
			return errNull
		} else if !ok {
			return sqlerr.New(sqlerr.InvalidText, "INVALID_FORMAT.MISMATCH_INPUT", "The text '%.200s' does not fit the number format '%s'.",
				args[0].Str(row), args[1].Str(row)).WithHint("try_to_number gives NULL instead.")
		}
		x, err := decimal.Parse(vector.AsString(*plain), picture.Precision, picture.Scale)
		if err == nil {
			out.AppendDecimal(x)
		}
		return err
	}).nullOnError(try), types.String)
}
