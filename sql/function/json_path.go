package function

import (
	"github.com/deltasql/deltasql/sql/function/internal/jsonpath"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/jsondoc"
	"github.com/deltasql/deltasql/vector"
)

func bindGetJSONObject(call *Call) (*Scalar, error) {
	b := textBody(func(_ *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		parser, paths := jsondoc.Parser{Syntax: jsonLoose}, jsonpath.Cache{Parse: jsonpath.ParseHive}
		return func(dst []byte, row int) ([]byte, error) {
			path, ok := paths.Get(args[1].Str(row))
			if !ok {
				return nil, errNull
			}
			doc, _, err := parser.Parse(args[0].Str(row))
			if err != nil {
				return nil, errNull
			}
			if dst, ok = path.AppendHive(dst, doc); !ok {
				return nil, errNull
			}
			return dst, nil
		}
	})
	return call.bindReading(2, types.String, b.infallible(), types.String)
}

// PathAccess binds operand:path, with the path spelled as in $.a[0]['b']. It gives a VARIANT of a
// VARIANT, and a STRING of JSON text.
func PathAccess(env *Env, operand *types.Type, path string) (*Scalar, error) {
	steps, ok := jsonpath.Parse(path)
	var s *Scalar
	switch {
	case !ok || operand.Kind == types.KindVariant && steps.HasWildcard():
		return nil, variantBadPath(path)
	case operand.Kind == types.KindVariant:
		s = vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
			values := variantValues(args[0])
			for i, v := range values {
				values[i] = steps.Find(v)
			}
			return variantCast{env: env}.convert(c, values, result)
		}).scalar(types.Variant, types.Variant)
	case operand.Kind == types.KindString || operand.Kind == types.KindNull:
		s = jsonExtract(steps).infallible().scalar(types.String, types.String)
	default:
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "COLUMN_IS_NOT_VARIANT_TYPE",
			"A path after a colon needs a VARIANT or a STRING of JSON, not %s.", operand.SQL()).WithHint("A struct's field follows a dot.")
	}
	// The name tells apart calls that differ only in their paths.
	s.Name, s.Env = "path:"+path, env
	return s, nil
}

func jsonExtract(path jsonpath.Path) body {
	return textBody(func(_ *vector.Arena, args []*vector.Vector) func([]byte, int) ([]byte, error) {
		parser := jsondoc.Parser{Syntax: jsonLoose}
		return func(dst []byte, row int) ([]byte, error) {
			doc, _, err := parser.Parse(args[0].Str(row))
			if err != nil {
				return nil, errNull
			}
			dst, found := path.AppendText(dst, doc)
			if !found {
				return nil, errNull
			}
			return dst, nil
		}
	})
}
