package function

import (
	"strconv"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// These bind what the planner needs and users do not call by name.

// Relabel binds a conversion between two types of one layout that changes no bits.
func Relabel(from, to *types.Type) *Scalar {
	return &Scalar{Name: "relabel", Params: []*types.Type{from}, Result: to, Strict: true, Total: true,
		Kernel: func(_ *Context, args []*vector.Vector) (*vector.Vector, error) { return args[0].Retype(to), nil }}
}

// Lookup binds a function of that name from an INT, never NULL, to that row of values.
func Lookup(name string, values *vector.Vector) *Scalar {
	return &Scalar{Name: name, Params: []*types.Type{types.Int}, Result: values.Type, Total: true, Choices: values,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			return values.Take(c.Arena, vector.Values[int32](args[0].Flat(c.Arena))), nil
		}}
}

// Identical binds <=> for the planner's own joins, which must also match maps and variants.
func Identical(t *types.Type) *Scalar {
	return &Scalar{Name: "<=>", Params: []*types.Type{t, t}, Result: types.Boolean, Total: true,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			out, same := vector.New[bool](c.Arena, types.Boolean, c.Rows)
			for row := range same {
				same[row] = vector.Compare(args[0], row, args[1], row) == 0
			}
			return out, nil
		}}
}

// ElementField binds array.field, which takes one field of each struct in an array of type t.
func ElementField(t *types.Type, field int) *Scalar {
	result := types.Array(t.Elem().Fields[field].Type)
	return &Scalar{Name: "element_field_" + strconv.Itoa(field), Params: []*types.Type{t}, Result: result, Strict: true, Total: true,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			arrays := *args[0].Flat(c.Arena)
			arrays.Type, arrays.Children = result, []*vector.Vector{arrays.Children[0].Field(c.Arena, field)}
			return &arrays, nil
		}}
}
