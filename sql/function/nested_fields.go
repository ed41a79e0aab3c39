package function

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// ReorderFields binds a conversion that puts struct fields, at every depth, in the order that
// fields of the same names have in model. Their types stay as they are.
func ReorderFields(from, model *types.Type) (*Scalar, error) {
	result, err := reorderedType(from, model)
	if err != nil {
		return nil, err
	}
	return &Scalar{Name: "reorder_fields", Params: []*types.Type{from}, Result: result, Strict: true, Total: true,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			return reordered(args[0].Flat(c.Arena), result), nil
		}}, nil
}

func reorderedType(from, model *types.Type) (*types.Type, error) {
	if !from.IsNested() || from.Kind != model.Kind {
		return from, nil
	}
	if len(from.Fields) > len(model.Fields) {
		return nil, fmt.Errorf("%s has fields that %s lacks", from.SQL(), model.SQL())
	}
	fields := slices.Clone(model.Fields)
	for i, f := range fields {
		at := types.FieldIndex(from.Fields, f.Name)
		if at < 0 {
			return nil, fmt.Errorf("%s has no field %s", from.SQL(), types.Quote(f.Name))
		}
		var err error
		if fields[i].Type, err = reorderedType(from.Fields[at].Type, f.Type); err != nil {
			return nil, err
		}
	}
	return &types.Type{Kind: from.Kind, Fields: fields}, nil
}

func reordered(v *vector.Vector, to *types.Type) *vector.Vector {
	if v.Type == to || !to.IsNested() {
		return v
	}
	out := *v
	out.Type, out.Children = to, make([]*vector.Vector, len(to.Fields))
	for i, f := range to.Fields {
		out.Children[i] = reordered(v.Children[types.FieldIndex(v.Type.Fields, f.Name)], f.Type)
	}
	return &out
}

// PadFields binds a conversion that adds to structs, at every depth, the fields that only model
// has, as NULL. It returns nil if there are none.
func PadFields(from, model *types.Type) *Scalar {
	result := paddedType(from, model)
	if result.Equal(from) {
		return nil
	}
	return &Scalar{Name: "pad_fields", Params: []*types.Type{from}, Result: result, Strict: true, Total: true,
		Kernel: func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
			return withNullFields(c.Arena, args[0].Flat(c.Arena), result), nil
		}}
}

func paddedType(from, model *types.Type) *types.Type {
	if !from.IsNested() || from.Kind != model.Kind {
		return from
	}
	fields := slices.Clone(from.Fields)
	for _, f := range model.Fields {
		if at := types.FieldIndex(from.Fields, f.Name); at >= 0 {
			fields[at].Type = paddedType(fields[at].Type, f.Type)
		} else {
			fields = append(fields, types.Field{Name: f.Name, Type: f.Type.Unbounded()})
		}
	}
	return &types.Type{Kind: from.Kind, Fields: fields}
}

func withNullFields(a *vector.Arena, v *vector.Vector, to *types.Type) *vector.Vector {
	if !to.IsNested() {
		return v
	}
	out := *v
	out.Type, out.Children = to, make([]*vector.Vector, len(to.Fields))
	for i, f := range to.Fields {
		if i < len(v.Children) {
			out.Children[i] = withNullFields(a, v.Children[i], f.Type)
		} else {
			out.Children[i] = vector.Nulls(f.Type, v.Len).Flat(a)
		}
	}
	return &out
}
