package function

import (
	"fmt"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("nested",
		entry{
			names: "array", usage: "(expr...)", maxArgs: variadic,
			help: "Makes an array of its arguments.",
			scalar: func(call *Call) (*Scalar, error) {
				t, err := call.sharedType(call.argTypes())
				if err != nil {
					return nil, err
				}
				return call.bindAlternating(types.Array(t), nullAware(makeArray).infallible(), t, t), nil
			},
		},
		entry{
			names: "struct", usage: "(expr...)", maxArgs: variadic,
			help: "Makes a struct whose fields are named after its arguments, or else col1, col2 and so on.",
			scalar: func(call *Call) (*Scalar, error) {
				fields := make([]types.Field, len(call.Args))
				for i, arg := range call.Args {
					if fields[i] = (types.Field{Name: arg.Name, Type: arg.Type}); arg.Name == "" {
						fields[i].Name = fmt.Sprint("col", i+1)
					}
				}
				return makeStruct(1).scalar(types.Struct(fields...), call.argTypes()...), nil
			},
		},
		entry{
			names: "named_struct", usage: "(name, value...)", maxArgs: variadic, scalar: bindNamedStruct,
			help: "Makes a struct of pairs of a field's name and its value.",
		},
	)
}

// bindAlternating binds b to arguments that are known to cast to two types in turn.
func (call *Call) bindAlternating(result *types.Type, b body, even, odd *types.Type) *Scalar {
	params := make([]*types.Type, len(call.Args))
	for i := range params {
		params[i] = [2]*types.Type{even, odd}[i%2]
	}
	return b.scalar(result, params...)
}

func makeArray(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	for _, arg := range args {
		out.Child(0).AppendRow(arg, i)
	}
	out.EndRow()
	return nil
}

func (call *Call) expectPairs() error {
	if len(call.Args)%2 != 0 {
		return WrongArgCount(call.Name, "an even number of", len(call.Args))
	}
	return nil
}

func bindNamedStruct(call *Call) (*Scalar, error) {
	if err := call.expectPairs(); err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(call.Args)/2)
	for i := range fields {
		name, ok := call.literalText(2 * i)
		if !ok {
			return nil, call.mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "argument %d names a field, so it must be a constant string", 2*i+1)
		}
		fields[i] = types.Field{Name: name, Type: call.Args[2*i+1].Type}
	}
	return makeStruct(2).scalar(types.Struct(fields...), call.argTypes()...), nil
}

// makeStruct takes each field from the last of that many arguments.
func makeStruct(argsPerField int) body {
	return body{total: true, run: func(c *Context, result *types.Type, args []*vector.Vector, _ bool) (*vector.Vector, error) {
		children := make([]*vector.Vector, len(result.Fields))
		for i := range children {
			children[i] = args[(i+1)*argsPerField-1].Flat(c.Arena)
		}
		return &vector.Vector{Type: result, Len: c.Rows, Children: children}, nil
	}}
}

func concatArrays(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	size := 0
	for _, arg := range args {
		children, from, to := arg.Span(i)
		size += children[0].Weight(from, to)
	}
	if err := checkValueSize(size); err != nil {
		return err
	}
	for _, arg := range args {
		children, from, to := arg.Span(i)
		out.Child(0).AppendRange(children[0], from, to)
	}
	out.EndRow()
	return nil
}

func reverseArray(_ *Context, out *vector.Builder, args []*vector.Vector, i int) error {
	for children, from, to := args[0].Span(i); to > from; to-- {
		out.Child(0).AppendRow(children[0], to-1)
	}
	out.EndRow()
	return nil
}
