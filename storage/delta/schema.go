package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// Delta stores CHAR and VARCHAR as strings. This key of a field's metadata has its true type, in SQL.
const charVarcharKey = "__CHAR_VARCHAR_TYPE_STRING"

var primitiveTypes = map[string]*types.Type{
	"void": types.Null, "boolean": types.Boolean, "byte": types.TinyInt, "short": types.SmallInt, "integer": types.Int,
	"long": types.BigInt, "float": types.Float, "double": types.Double, "string": types.String, "binary": types.Binary,
	"date": types.Date, "timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, "variant": types.Variant,
}

func parseSchema(text string) ([]types.Field, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("its JSON is missing or malformed (%w)", err)
	}
	t, err := parseType(tree)
	if err != nil {
		return nil, err
	}
	if t.Kind != types.KindStruct {
		return nil, errors.New("it is not a struct")
	}
	return t.Fields, nil
}

func parseType(tree any) (*types.Type, error) {
	if name, ok := tree.(string); ok {
		return parsePrimitive(name)
	}
	node, _ := tree.(map[string]any)
	switch node["type"] {
	case "array":
		element, err := parseType(node["elementType"])
		if err != nil {
			return nil, err
		}
		t := types.Array(element)
		t.Fields[0].NotNull = node["containsNull"] == false
		return t, nil
	case "map":
		key, keyErr := parseType(node["keyType"])
		value, err := parseType(node["valueType"])
		if err = errors.Join(keyErr, err); err != nil {
			return nil, err
		}
		t := types.Map(key, value)
		t.Fields[1].NotNull = node["valueContainsNull"] == false
		return t, nil
	case "struct":
		list, _ := node["fields"].([]any)
		fields := make([]types.Field, len(list))
		for i, item := range list {
			var err error
			if fields[i], err = parseField(item); err != nil {
				return nil, err
			}
		}
		return types.Struct(fields...), nil
	case "udt":
		return parseType(node["sqlType"])
	}
	return nil, fmt.Errorf("the type %s is unknown", jsonText(tree))
}

func parseField(tree any) (types.Field, error) {
	node, _ := tree.(map[string]any)
	name, ok := node["name"].(string)
	if !ok {
		return types.Field{}, errors.New("a field has no name")
	}
	t, err := parseType(node["type"])
	if err != nil {
		return types.Field{}, fmt.Errorf("in %s, %w", types.Quote(name), err)
	}
	metadata, _ := node["metadata"].(map[string]any)
	if declared, ok := metadata[charVarcharKey].(string); ok {
		t = withLengths(t, declared)
		delete(metadata, charVarcharKey)
	}
	if len(metadata) == 0 {
		metadata = nil
	}
	return types.Field{Name: name, Type: t, NotNull: node["nullable"] == false, Metadata: metadata}, nil
}

func parsePrimitive(name string) (*types.Type, error) {
	if t := primitiveTypes[name]; t != nil {
		return t, nil
	}
	var precision, scale int
	if _, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &precision, &scale); err == nil &&
		precision >= 1 && precision <= types.MaxPrecision && scale >= 0 && scale <= precision {
		return types.Decimal(precision, scale), nil
	}
	if name == "decimal" {
		return types.Decimal(10, 0), nil
	}
	if t := parseBoundedString(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the type %q is unknown", name)
}

func parseBoundedString(text string) *types.Type {
	kind, rest, _ := strings.Cut(text, "(")
	length, err := strconv.Atoi(strings.TrimSuffix(rest, ")"))
	switch {
	case err != nil || length <= 0:
		return nil
	case kind == "char":
		return types.Char(length)
	case kind == "varchar":
		return types.Varchar(length)
	}
	return nil
}

// withLengths gives the strings in t the lengths that its declaration has. It walks both together,
// since field names are not quoted there, and leaves t as it is if the two do not match.
func withLengths(t *types.Type, declared string) *types.Type {
	rest, matches := strings.ToLower(declared), true
	expect := func(prefix string) {
		var found bool
		rest, found = strings.CutPrefix(rest, strings.ToLower(prefix))
		matches = matches && found
	}
	var walk func(*types.Type) *types.Type
	walk = func(t *types.Type) *types.Type {
		if !t.IsNested() {
			end := strings.IndexByte(rest, ')') + 1
			if bounded := parseBoundedString(rest[:end]); bounded != nil && t.Kind == types.KindString {
				rest = rest[end:]
				return bounded
			}
			expect(t.String())
			return t
		}
		_, rest, _ = strings.Cut(rest, "<")
		out := &types.Type{Kind: t.Kind}
		for i, f := range t.Fields {
			if i > 0 {
				expect(",")
			}
			if t.Kind == types.KindStruct {
				expect(f.Name + ":")
			}
			f.Type = walk(f.Type)
			out.Fields = append(out.Fields, f)
		}
		expect(">")
		return out
	}
	if bounded := walk(t); matches {
		return bounded
	}
	return t
}

type (
	structJSON struct {
		Type   string      `json:"type"`
		Fields []fieldJSON `json:"fields"`
	}
	fieldJSON struct {
		Name     string         `json:"name"`
		Type     any            `json:"type"`
		Nullable bool           `json:"nullable"`
		Metadata map[string]any `json:"metadata"`
	}
)

func formatSchema(fields []types.Field) (string, error) {
	return encodeSchema(typeJSON(types.Struct(fields...), true))
}

// reformatSchema is formatSchema for the next columns of s. Spark's user-defined types are read as what
// they store, so a column whose type stays keeps its spelling.
func (s *Snapshot) reformatSchema(fields []types.Field) (string, error) {
	schema := typeJSON(types.Struct(fields...), true).(structJSON)
	var stored struct {
		Fields []struct{ Type json.RawMessage }
	}
	if err := json.Unmarshal([]byte(s.metadata.SchemaString), &stored); err != nil || len(stored.Fields) != len(s.fields) {
		return encodeSchema(schema)
	}
	for i, old := range s.fields {
		if !bytes.Contains(stored.Fields[i].Type, []byte(`"udt"`)) {
			continue
		}
		at := slices.IndexFunc(fields, func(f types.Field) bool { return s.physicalName(f) == s.physicalName(old) })
		if at >= 0 && jsonText(schema.Fields[at].Type) == jsonText(typeJSON(old.Type, false)) {
			schema.Fields[at].Type = stored.Fields[i].Type
		}
	}
	return encodeSchema(schema)
}

func encodeSchema(schema any) (string, error) {
	text, err := encodeJSON(schema)
	if err != nil {
		return "", sqlerr.Internal("A column's metadata is not JSON: %w", err)
	}
	return text, nil
}

func typeJSON(t *types.Type, top bool) any {
	switch t.Kind {
	case types.KindArray:
		return map[string]any{"type": "array", "elementType": typeJSON(t.Elem(), false), "containsNull": !t.Fields[0].NotNull}
	case types.KindMap:
		return map[string]any{
			"type": "map", "keyType": typeJSON(t.Key(), false),
			"valueType": typeJSON(t.Elem(), false), "valueContainsNull": !t.Fields[1].NotNull,
		}
	case types.KindStruct:
		out := structJSON{Type: "struct", Fields: []fieldJSON{}}
		for _, f := range t.Fields {
			metadata := map[string]any{}
			maps.Copy(metadata, f.Metadata)
			if top && !f.Type.Equal(f.Type.Unbounded()) {
				metadata[charVarcharKey] = f.Type.String()
			}
			out.Fields = append(out.Fields, fieldJSON{f.Name, typeJSON(f.Type, false), !f.NotNull, metadata})
		}
		return out
	}
	for name, primitive := range primitiveTypes {
		if primitive.Kind == t.Kind {
			return name
		}
	}
	return t.String()
}

// ParseTypeJSON reads a type in the JSON form that Spark and Delta's schemas share.
func ParseTypeJSON(text string) (*types.Type, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return nil, err
	}
	return parseType(tree)
}

// TypeJSON returns what encodes as that form of t.
func TypeJSON(t *types.Type) any { return typeJSON(t.Unbounded(), false) }
