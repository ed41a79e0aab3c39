package delta

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const maxActionFields = ownField + 1

// appendFromJSON appends a value of one of the types that actions use. An error spoils the builder.
func appendFromJSON(b *vector.Builder, t *types.Type, value []byte) error {
	if jsonscan.IsNull(value) {
		b.AppendNull()
		return nil
	}
	switch t.Kind {
	case types.KindString:
		b.Reserve(len(value))
		b.Data = jsonscan.AppendText(b.Data, value)
		b.EndRow()
		return nil
	case types.KindBoolean:
		vector.Push(b, string(value) == "true")
		return nil
	case types.KindInt, types.KindBigInt:
		x, err := strconv.ParseInt(vector.AsString(value), 10, 8*vector.LayoutOf(t).Width())
		b.AppendInt(x)
		return err
	case types.KindStruct:
		var members [maxActionFields][]byte
		it := jsonscan.Object(value)
		for it.Next() {
			for i := range t.Fields {
				if t.Fields[i].Name == string(it.Key) {
					members[i] = it.Value
					break
				}
			}
		}
		for i := range t.Fields {
			if err := appendFromJSON(b.Child(i), t.Fields[i].Type, members[i]); err != nil {
				return fmt.Errorf("%s: %w", t.Fields[i].Name, err)
			}
		}
		b.EndRow()
		return it.Err()
	}
	it := jsonscan.Array(value)
	if t.Kind == types.KindMap {
		it = jsonscan.Object(value)
	}
	for it.Next() {
		if t.Kind == types.KindMap {
			b.Child(0).AppendBytes(it.Key)
		}
		if err := appendFromJSON(b.Child(len(t.Fields)-1), t.Elem(), it.Value); err != nil {
			return err
		}
	}
	b.EndRow()
	return it.Err()
}

// appendAsJSON is the reverse of appendFromJSON, for a flat vector. It leaves out a struct's NULL fields.
func appendAsJSON(dst []byte, v *vector.Vector, row int) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
		return append(dst, "null"...)
	case kind == types.KindString:
		return jsonscan.AppendQuoted(dst, v.Str(row))
	case kind == types.KindStruct:
		dst = append(dst, '{')
		for i, child := range v.Children {
			if !child.IsNull(row) {
				dst = appendAsJSON(appendMemberName(dst, v.Type.Fields[i].Name), child, row)
			}
		}
		return append(dst, '}')
	case kind == types.KindMap:
		dst = append(dst, '{')
		for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
			dst = appendAsJSON(appendMemberName(dst, v.Children[0].Str(i)), v.Children[1], i)
		}
		return append(dst, '}')
	case kind == types.KindArray:
		dst = append(dst, '[')
		for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
			if i > v.Offsets[row] {
				dst = append(dst, ',')
			}
			dst = appendAsJSON(dst, v.Children[0], i)
		}
		return append(dst, ']')
	}
	return appendValue(dst, v, row)
}

// appendMemberName begins a member of the object that is open in dst.
func appendMemberName(dst []byte, name string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(jsonscan.AppendQuoted(dst, name), ':')
}

// jsonText is for values whose types always encode.
func jsonText(value any) string {
	text, _ := encodeJSON(value)
	return text
}

func encodeJSON(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func sameJSON[T any](a, b *T) bool { return a == b || jsonText(a) == jsonText(b) }
