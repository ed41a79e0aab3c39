package stream

import (
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// NamedArguments returns a function's arguments as text. The first may go by position, and one with
// no name that is a map stands for its entries.
func NamedArguments(zone *time.Location, name string, args []planner.Argument, positional ...string) (map[string]string, error) {
	options, seen := map[string]string{}, map[string]bool{}
	add := func(key string, v *vector.Vector, row int) error {
		switch {
		case v.IsNull(row) || v.Type.IsNested() || v.Type.Kind == types.KindBinary:
			return sqlerr.New("42K09", "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "The %s of %s must be a string, a number or a boolean, and not NULL.", key, name)
		case seen[strings.ToLower(key)]:
			return sqlerr.New("4274K", "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "%s is given %s twice.", name, key)
		}
		v, row = v.Resolve(row)
		options[key], seen[strings.ToLower(key)] = string(function.AppendText(nil, v, row, zone)), true
		return nil
	}
	for i, arg := range args {
		var err error
		switch v := arg.Value; {
		case v == nil:
			err = sqlerr.Unsupported("A parameter as an argument of %s", name)
		case arg.Keyword != "":
			err = add(arg.Keyword, v, 0)
		case i < len(positional):
			err = add(positional[i], v, 0)
		case v.Type.Kind == types.KindMap && !v.IsNull(0):
			entries, from, to := v.Span(0)
			for row := from; row < to && err == nil; row++ {
				err = add(string(function.AppendText(nil, entries[0], row, zone)), entries[1], row)
			}
		default:
			err = sqlerr.New("4274K", "UNEXPECTED_POSITIONAL_ARGUMENT", "%s takes its options by name, as in option => 'value'.", name)
		}
		if err != nil {
			return nil, err
		}
	}
	return options, nil
}
