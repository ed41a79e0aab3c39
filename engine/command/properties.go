package command

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

func properties(list []ast.Property) (map[string]string, error) {
	values := make(map[string]string, len(list))
	for _, p := range list {
		if _, seen := values[p.Key]; seen {
			return nil, sqlerr.New("23505", "DUPLICATE_KEY", "The property %s is given twice.", types.Quote(p.Key)).At(p.Position())
		}
		values[p.Key] = p.Value
	}
	return values, nil
}

// optionMap takes a list in which the parser has found no key twice.
func optionMap(list []ast.Property) map[string]string {
	values := make(map[string]string, len(list))
	for _, p := range list {
		values[p.Key] = p.Value
	}
	return values
}

func dropOptions(options map[string]string, names ...string) {
	maps.DeleteFunc(options, func(name, _ string) bool { return containsFold(names, name) })
}

func (e *Env) setTableProperties(ctx context.Context, o *resolve.Object, list []ast.Property) error {
	values, err := properties(list)
	if err != nil {
		return err
	}
	return e.redefine(ctx, o, "SET TBLPROPERTIES", map[string]string{"properties": jsonText(values)}, func(def *delta.Definition) error {
		for _, p := range list {
			if err := checkPlainProperty(p.Key); err != nil {
				return err
			}
			if p.Key == "comment" {
				def.Description = p.Value
			} else {
				def.Properties[p.Key] = p.Value
			}
		}
		return nil
	})
}

func (e *Env) unsetTableProperties(ctx context.Context, o *resolve.Object, a *ast.UnsetProperties) error {
	parameters := map[string]string{"properties": jsonText(a.Keys), "ifExists": strconv.FormatBool(a.IfExists)}
	return e.redefine(ctx, o, "UNSET TBLPROPERTIES", parameters, func(def *delta.Definition) error {
		for _, key := range a.Keys {
			if err := checkPlainProperty(key); err != nil {
				return err
			}
			if strings.HasPrefix(strings.ToLower(key), "delta.feature.") {
				return sqlerr.Unsupported("Removing a table feature")
			}
			if key == "comment" {
				def.Description = ""
			}
			maps.DeleteFunc(def.Properties, func(name, _ string) bool {
				return name == key || strings.HasPrefix(name, "delta.") && strings.EqualFold(name, key)
			})
		}
		return nil
	})
}

// checkPlainProperty refuses the keys that stand for something which a property cannot change.
func checkPlainProperty(key string) error {
	if key == "location" || key == "provider" || key == "owner" || delta.IsCheckKey(key) {
		return reservedProperty(key)
	}
	return nil
}

func reservedProperty(key string) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY", "The table property %s is reserved, so it cannot be changed this way.", key)
}

// alterEntry applies an action to what keeps its comment and properties in the catalog.
func alterEntry(entry *catalog.Entry, action ast.AlterAction) error {
	switch a := action.(type) {
	case *ast.SetComment:
		entry.Comment = a.Comment
	case *ast.SetProperties:
		if entry.Properties == nil {
			entry.Properties = map[string]string{}
		}
		for _, p := range a.Properties {
			if p.Key == "comment" {
				entry.Comment = p.Value
			} else {
				entry.Properties[p.Key] = p.Value
			}
		}
	case *ast.UnsetProperties:
		for _, key := range a.Keys {
			if delete(entry.Properties, key); key == "comment" {
				entry.Comment = ""
			}
		}
	default:
		return sqlerr.Internal("A %s cannot be altered by a %T.", entry.Kind, action)
	}
	return nil
}

// tableProperties are a table's own with its protocol, as Delta shows them.
func tableProperties(snapshot *delta.Snapshot) map[string]string {
	protocol := snapshot.Protocol()
	values := map[string]string{
		"delta.minReaderVersion": strconv.Itoa(protocol.MinReaderVersion),
		"delta.minWriterVersion": strconv.Itoa(protocol.MinWriterVersion),
	}
	for _, feature := range protocol.WriterFeatures {
		values["delta.feature."+feature] = "supported"
	}
	maps.Copy(values, snapshot.Metadata().Properties)
	return values
}

func propertyList(values map[string]string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, key+"="+values[key])
	}
	return "[" + strings.Join(parts, ",") + "]"
}
