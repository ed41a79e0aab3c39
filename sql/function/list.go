package function

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// listType returns the type of argument i, which must be an array or a map, as kind says, or NULL.
func (call *Call) listType(i int, kind types.Kind) (*types.Type, error) {
	untyped, name := types.Array(types.Null), "ARRAY"
	if kind == types.KindMap {
		untyped, name = types.Map(types.Null, types.Null), "MAP"
	}
	switch t := call.Args[i].Type; t.Kind {
	case kind:
		return t, nil
	case types.KindNull:
		return untyped, nil
	}
	return nil, call.wrongType(i, name)
}

// listBatch is a batch of arrays or maps, with the elements of all rows end to end.
type listBatch struct {
	// offsets start at 0, and a NULL row has no elements.
	offsets []int
	valid   vector.Bitmap
	// children come in any shape.
	children []*vector.Vector
}

// listBatchOf takes the rows of v that are in valid, which must leave out its NULLs. It copies no element.
func listBatchOf(c *Context, v *vector.Vector, valid vector.Bitmap) (listBatch, error) {
	b := listBatch{offsets: vector.Zeroed[int](c.Arena, c.Rows+1), valid: valid}
	for i := range c.Rows {
		b.offsets[i+1] = b.offsets[i]
		if valid.Has(i) {
			_, from, to := v.Span(i)
			b.offsets[i+1] += to - from
		}
	}
	children, start, _ := v.Span(0)
	if v.Dict == nil && v.Offsets[c.Rows]-start == b.size() {
		for _, child := range children {
			b.children = append(b.children, child.Slice(c.Arena, start, start+b.size()))
		}
		return b, nil
	}
	if err := checkListSize(0, b.size()); err != nil {
		return b, err
	}
	rows := vector.Alloc[int32](c.Arena, b.size())
	for i := range c.Rows {
		_, from, _ := v.Span(i)
		for e := range b.length(i) {
			rows[b.offsets[i]+e] = int32(from + e)
		}
	}
	for _, child := range children {
		b.children = append(b.children, child.Select(c.Arena, rows))
	}
	return b, nil
}

func (b listBatch) size() int { return b.offsets[len(b.offsets)-1] }

func (b listBatch) length(row int) int { return b.offsets[row+1] - b.offsets[row] }

// owners gives the row of each element.
func (b listBatch) owners(a *vector.Arena) []int32 {
	owners := vector.Alloc[int32](a, b.size())
	for i, end := range b.offsets[1:] {
		for e := b.offsets[i]; e < end; e++ {
			owners[e] = int32(i)
		}
	}
	return owners
}

// positions gives each element's place in its row, from 0.
func (b listBatch) positions(a *vector.Arena) *vector.Vector {
	v, positions := vector.New[int32](a, types.Int, b.size())
	for i, end := range b.offsets[1:] {
		for e := b.offsets[i]; e < end; e++ {
			positions[e] = int32(e - b.offsets[i])
		}
	}
	return v
}

// with makes lists of type t that have b's lengths and these elements.
func (b listBatch) with(a *vector.Arena, t *types.Type, children ...*vector.Vector) *vector.Vector {
	v := &vector.Vector{Type: t, Len: len(b.offsets) - 1, Valid: b.valid, Offsets: b.offsets}
	for _, child := range children {
		v.Children = append(v.Children, child.Flat(a))
	}
	return v
}

// keeping makes lists of type t of the elements that keep accepts.
func (b listBatch) keeping(a *vector.Arena, t *types.Type, keep func(element int) bool) *vector.Vector {
	v := &vector.Vector{Type: t, Len: len(b.offsets) - 1, Valid: b.valid, Offsets: vector.Zeroed[int](a, len(b.offsets))}
	rows := vector.Alloc[int32](a, b.size())[:0]
	for i, end := range b.offsets[1:] {
		for e := b.offsets[i]; e < end; e++ {
			if keep(e) {
				rows = append(rows, int32(e))
			}
		}
		v.Offsets[i+1] = len(rows)
	}
	for _, child := range b.children {
		v.Children = append(v.Children, child.Take(a, rows))
	}
	return v
}

// listwise makes a body of a function of all the elements of the first argument, an array or a map.
// The result must be NULL where that is.
func listwise(f func(c *Context, result *types.Type, b listBatch, args []*vector.Vector) (*vector.Vector, error)) body {
	return vectorwise(func(c *Context, result *types.Type, args []*vector.Vector) (*vector.Vector, error) {
		lists, err := listBatchOf(c, args[0], args[0].Validity(c.Arena))
		if err != nil {
			return nil, err
		}
		return f(c, result, lists, args)
	}).notStrict()
}

// zipLists lines up the elements of some arrays, with NULLs after the end of the shorter ones.
// It has a child for each array.
func zipLists(c *Context, arrays []*vector.Vector) (listBatch, error) {
	b := listBatch{offsets: vector.Zeroed[int](c.Arena, c.Rows+1), valid: validRows(c, arrays)}
	for i := range c.Rows {
		longest := 0
		for _, array := range arrays {
			_, from, to := array.Span(i)
			longest = max(longest, to-from)
		}
		b.offsets[i+1] = b.offsets[i] + longest*vector.Bit(b.valid.Has(i))
	}
	if err := checkListSize(0, b.size()); err != nil {
		return b, err
	}
	for _, array := range arrays {
		out := vector.NewBuilder(c.Arena, array.Type.Elem(), b.size())
		for i := range c.Rows {
			if children, from, to := array.Span(i); b.valid.Has(i) {
				out.AppendRange(children[0], from, to)
				appendListPadding(out, b.offsets[i+1]-out.Len())
			}
		}
		b.children = append(b.children, out.Vector())
	}
	return b, nil
}

func appendListPadding(out *vector.Builder, nulls int) {
	for range nulls {
		out.AppendNull()
	}
}

// structOf makes n structs of type t, none of them NULL.
func structOf(a *vector.Arena, t *types.Type, n int, fields ...*vector.Vector) *vector.Vector {
	v := &vector.Vector{Type: t, Len: n}
	for _, field := range fields {
		v.Children = append(v.Children, field.Flat(a))
	}
	return v
}

// listTypes is listType for each of the first n arguments.
func (call *Call) listTypes(n int, kind types.Kind) ([]*types.Type, error) {
	list := make([]*types.Type, n)
	for i := range list {
		var err error
		if list[i], err = call.listType(i, kind); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// appendListOf adds the elements in row i of list to the unfinished row of out.
func appendListOf(out *vector.Builder, list *vector.Vector, i int) error {
	children, from, to := list.Span(i)
	for k, child := range children {
		if err := checkListGrowth(out, to-from, child.Weight(from, to)); err != nil {
			return err
		}
		out.Child(k).AppendRange(child, from, to)
	}
	return nil
}

// elementTypeFor returns the type in which a collection's elements meet other values, or nil. Strings
// are never converted, and a decimal only if widenDecimals is set or one side already holds the other.
func elementTypeFor(a, b *types.Type, widenDecimals bool) *types.Type {
	wider := widerType(&Env{}, a, b, false)
	switch {
	case wider == nil || a.Equal(b) || a.Kind == types.KindNull || b.Kind == types.KindNull:
	case wider.Kind == types.KindString:
		return nil
	case wider.IsNested():
		for i, field := range a.Fields {
			if elementTypeFor(field.Type, b.Fields[i].Type, widenDecimals) == nil {
				return nil
			}
		}
	case !widenDecimals && (a.Kind == types.KindDecimal || b.Kind == types.KindDecimal):
		if holdsInteger := a.IsInteger() && wider.Equal(b) || b.IsInteger() && wider.Equal(a); !holdsInteger {
			return nil
		}
	}
	return wider
}
