package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/jsondoc"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/vector/variant"
)

// pushJSONText appends a value that is written as jsonEncoder would write it.
func pushJSONText(b *vector.Builder, t *types.Type, text []byte) error {
	if !utf8.Valid(text) {
		return errEncoding
	}
	if !json.Valid(text) {
		return errSyntax
	}
	if t.Kind == types.KindVariant {
		return pushVariant(b, text)
	}
	return pushJSON(b, t, bytes.TrimSpace(text))
}

func pushVariant(b *vector.Builder, text []byte) error {
	doc, _, err := new(jsondoc.Parser).Parse(vector.AsString(text))
	if err != nil {
		return err
	}
	var builder variant.Builder
	builder.JSON(doc)
	return builder.Finish(b)
}

func pushJSON(b *vector.Builder, t *types.Type, value json.RawMessage) error {
	switch {
	case value == nil || string(value) == "null":
		b.AppendNull()
		return nil
	case t.Kind == types.KindVariant:
		return pushVariant(b, value)
	case t.Kind == types.KindArray:
		return pushJSONArray(b, t, value)
	case t.Kind == types.KindMap:
		return pushJSONMap(b, t, value)
	case t.Kind == types.KindStruct:
		return pushJSONStruct(b, t, value)
	}
	text := string(value)
	if value[0] == '"' && json.Unmarshal(value, &text) != nil {
		return errSyntax
	}
	if t.Kind != types.KindBinary {
		return pushText(b, t, text, time.UTC)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return errSyntax
	}
	b.AppendBytes(data)
	return nil
}

func pushJSONArray(b *vector.Builder, t *types.Type, value json.RawMessage) error {
	var elements []json.RawMessage
	if json.Unmarshal(value, &elements) != nil {
		return errSyntax
	}
	for _, element := range elements {
		if err := pushJSON(b.Child(0), t.Elem(), element); err != nil {
			return err
		}
	}
	b.EndRow()
	return nil
}

func pushJSONMap(b *vector.Builder, t *types.Type, value json.RawMessage) error {
	seen := map[string]bool{}
	spell := plainEncoder(t.Key())
	err := eachMember(value, func(name string, member json.RawMessage) error {
		keys := b.Child(0)
		if err := pushMapKey(keys, t.Key(), name); err != nil {
			return err
		}
		// Different names, such as 1 and 01, can be one key.
		key := string(spell(nil, keys.Vector(), keys.Len()-1))
		if seen[key] {
			return fmt.Errorf("it repeats the key %q", name)
		}
		seen[key] = true
		return pushJSON(b.Child(1), t.Elem(), member)
	})
	b.EndRow()
	return err
}

func pushMapKey(b *vector.Builder, t *types.Type, name string) error {
	switch {
	case t.IsNested() && strings.TrimSpace(name) != "null":
		return pushJSONText(b, t, []byte(name))
	case t.Kind == types.KindBinary && strings.HasPrefix(name, "0x"):
		name = `\x` + name[2:]
	}
	return pushText(b, t, name, time.UTC)
}

func pushJSONStruct(b *vector.Builder, t *types.Type, value json.RawMessage) error {
	members := make([]json.RawMessage, len(t.Fields))
	err := eachMember(value, func(name string, member json.RawMessage) error {
		f := types.FieldIndex(t.Fields, name)
		if f < 0 {
			return fmt.Errorf("there is no field %q", name)
		}
		members[f] = member
		return nil
	})
	for f := 0; f < len(members) && err == nil; f++ {
		err = pushJSON(b.Child(f), t.Fields[f].Type, members[f])
	}
	b.EndRow()
	return err
}

// eachMember visits an object's members in their order.
func eachMember(object json.RawMessage, visit func(name string, value json.RawMessage) error) error {
	in := json.NewDecoder(bytes.NewReader(object))
	if token, err := in.Token(); err != nil || token != json.Delim('{') {
		return errSyntax
	}
	for in.More() {
		token, _ := in.Token()
		name, ok := token.(string)
		var value json.RawMessage
		if !ok || in.Decode(&value) != nil {
			return errSyntax
		}
		if err := visit(name, value); err != nil {
			return err
		}
	}
	return nil
}
