package function

import (
	"bytes"
	"encoding/hex"
	"strings"
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const arraySpace = " \t\n\r\v\f"

// parseArray casts text such as {1,"a b",NULL} to an array.
func (k conversion) parseArray() (body, bool) {
	texts := types.Array(types.String)
	elements, ok := conversion{env: k.env, mode: k.mode, from: texts, to: k.to}.choose()
	return rowwise(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
		if !splitArrayText(out.Child(0), args[0].Str(row)) {
			return k.invalid(args[0].Str(row))
		}
		out.EndRow()
		return nil
	}).then(texts, elements), ok && k.to.Elem().Kind != types.KindNull
}

// splitArrayText appends the text of each element. An inner array stays in its braces.
func splitArrayText(out *vector.Builder, text string) bool {
	text, opened := strings.CutPrefix(strings.Trim(text, arraySpace), "{")
	text, closed := strings.CutSuffix(text, "}")
	if !opened || !closed || strings.Trim(text, arraySpace) == "" {
		return opened && closed
	}
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth == 0:
			if !appendArrayElement(out, text[start:i]) {
				return false
			}
			start = i + 1
		}
	}
	return depth == 0 && !quoted && appendArrayElement(out, text[start:])
}

func appendArrayElement(out *vector.Builder, text string) bool {
	switch text = strings.Trim(text, arraySpace); {
	case text == "":
		return false
	case strings.EqualFold(text, "NULL"):
		out.AppendNull()
	case text[0] == '{':
		out.AppendString(text)
	default:
		for i := 0; i < len(text); i++ {
			if text[i] == '"' {
				continue
			}
			if text[i] == '\\' && i+1 < len(text) {
				i++
			}
			out.Data = append(out.Data, text[i])
		}
		out.EndRow()
	}
	return true
}

// appendPostgresText writes a value that is not NULL as PostgreSQL prints it.
func appendPostgresText(dst []byte, v *vector.Vector, row int, zone *time.Location) []byte {
	switch t := v.Type; {
	case t.Kind == types.KindBoolean:
		return append(dst, "ft"[vector.Bit(vector.At[bool](v, row))])
	case t.Kind == types.KindBinary:
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row))
	case t.IsFloating():
		return bytes.TrimSuffix(AppendText(dst, v, row, zone), []byte(".0"))
	case t.Kind == types.KindArray && !t.Contains(types.KindStruct) && !t.Contains(types.KindMap):
		return appendArrayText(dst, v, row, zone)
	case t.IsNested():
		return jsonEncoder(&Env{Zone: zone}).Append(dst, v, row)
	}
	return AppendText(dst, v, row, zone)
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArrayText(dst []byte, v *vector.Vector, row int, zone *time.Location) []byte {
	dst = append(dst, '{')
	children, from, to := v.Span(row)
	for e := from; e < to; e++ {
		if e > from {
			dst = append(dst, ',')
		}
		if children[0].IsNull(e) {
			dst = append(dst, "NULL"...)
			continue
		}
		start := len(dst)
		dst = appendPostgresText(dst, children[0], e, zone)
		text := dst[start:]
		if v.Type.Elem().Kind != types.KindArray && (len(text) == 0 || bytes.ContainsAny(text, `{},"\`+arraySpace) || bytes.EqualFold(text, []byte("NULL"))) {
			escaped := arrayEscaper.Replace(string(text))
			dst = append(append(append(dst[:start], '"'), escaped...), '"')
		}
	}
	return append(dst, '}')
}

// NestedText binds PostgreSQL's cast of a nested value to text: an array of scalars is in braces
// unless asJSON is set, and the rest is JSON.
func NestedText(env *Env, t *types.Type, asJSON bool) *Scalar {
	s := textBody(func(_ *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		encoder := jsonEncoder(env)
		return func(dst []byte, row int) ([]byte, error) {
			if asJSON || t.Kind != types.KindArray {
				return encoder.Append(dst, args[0], row), nil
			}
			return appendPostgresText(dst, args[0], row, env.Zone), nil
		}
	}).infallible().scalar(types.String, t)
	s.Name, s.Env = [2]string{"pg:text", "pg:json"}[vector.Bit(asJSON)], env
	return s
}
