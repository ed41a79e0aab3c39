package function

import (
	"unsafe"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// reader gives the values of an argument of any shape.
type reader[T value] struct {
	values []T
	// mask is 0 for a constant, so that every row reads the one value.
	mask int
	text *vector.Vector
}

func read[T value](a *vector.Arena, v *vector.Vector) reader[T] {
	if _, ok := any([]T(nil)).([]string); ok {
		return reader[T]{text: v}
	}
	r := reader[T]{mask: -1}
	if v.IsConst() {
		v, r.mask = v.Dict, 0
	}
	switch values := any(&r.values).(type) {
	case *[]vector.Int128:
		*values = wideValues(a, v)
	case *[]int64:
		*values = numbers[int64](a, v)
	case *[]float64:
		*values = numbers[float64](a, v)
	default:
		r.values = vector.Reinterpret[T](v.Dense(a).Data)
	}
	return r
}

func (r *reader[T]) at(i int) T {
	if r.text != nil {
		return textAt[T](r.text, i)
	}
	return r.values[i&r.mask]
}

func textAt[T value](v *vector.Vector, i int) T {
	s := v.Str(i)
	return *(*T)(unsafe.Pointer(&s))
}

// dense returns a value for each row of a vector of any shape. T must match its Layout.
func dense[T vector.Fixed](a *vector.Arena, v *vector.Vector) []T {
	switch {
	case v.Dict == nil:
		return vector.Values[T](v)
	case v.Codes != nil:
		return vector.Gather(a, vector.Values[T](v.Dict), v.Codes)
	}
	out := vector.Alloc[T](a, v.Len)
	for n := copy(out, vector.Values[T](v.Dict)[:1]); n < len(out); n *= 2 {
		copy(out[n:], out[:n])
	}
	return out
}

// numbers is dense with Go's conversion to T, for booleans and numbers of up to 64 bits.
func numbers[T vector.Number](a *vector.Arena, v *vector.Vector) []T {
	switch v.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return converted[T](a, dense[int8](a, v))
	case vector.LayoutInt16:
		return converted[T](a, dense[int16](a, v))
	case vector.LayoutInt32:
		return converted[T](a, dense[int32](a, v))
	case vector.LayoutFloat32:
		return converted[T](a, dense[float32](a, v))
	case vector.LayoutFloat64:
		return converted[T](a, dense[float64](a, v))
	}
	return converted[T](a, dense[int64](a, v))
}

func converted[To, From vector.Number](a *vector.Arena, values []From) []To {
	if same, ok := any(values).([]To); ok {
		return same
	}
	out := vector.Alloc[To](a, len(values))[:len(values)]
	for i, x := range values {
		out[i] = To(x)
	}
	return out
}

// wideValues is dense for the unscaled values of an integer or a decimal of any width.
func wideValues(a *vector.Arena, v *vector.Vector) []vector.Int128 {
	if v.Layout() == vector.LayoutInt128 {
		return dense[vector.Int128](a, v)
	}
	wide := vector.Alloc[vector.Int128](a, v.Len)
	for i, x := range numbers[int64](a, v) {
		wide[i] = vector.Widen(x)
	}
	return wide
}

// wrap is vector.Wrap for values that may be wider than the layout of t, to which it cuts them.
// A wide decimal comes out narrow if all its values allow.
func wrap[R vector.Fixed](a *vector.Arena, t *types.Type, values []R, valid vector.Bitmap) *vector.Vector {
	switch values := any(values).(type) {
	case []vector.Int128:
		short, lost := vector.Alloc[int64](a, len(values)), int64(0)
		for i, x := range values {
			short[i] = int64(x.LowBits())
			if valid.Has(i) {
				lost |= x.HighBits() ^ short[i]>>63
			}
		}
		if lost == 0 || vector.LayoutOf(t) != vector.LayoutInt128 {
			return wrapNumbers(a, t, short, valid)
		}
	case []int64:
		return wrapNumbers(a, t, values, valid)
	case []float64:
		return wrapNumbers(a, t, values, valid)
	}
	return vector.Wrap(t, values, valid)
}

func wrapNumbers[T vector.Number](a *vector.Arena, t *types.Type, values []T, valid vector.Bitmap) *vector.Vector {
	switch vector.LayoutOf(t) {
	case vector.LayoutInt8:
		return vector.Wrap(t, converted[int8](a, values), valid)
	case vector.LayoutInt16:
		return vector.Wrap(t, converted[int16](a, values), valid)
	case vector.LayoutInt32:
		return vector.Wrap(t, converted[int32](a, values), valid)
	case vector.LayoutFloat32:
		return vector.Wrap(t, converted[float32](a, values), valid)
	case vector.LayoutFloat64:
		return vector.Wrap(t, converted[float64](a, values), valid)
	}
	return vector.Wrap(t, converted[int64](a, values), valid)
}

// integerRange is the least and the greatest value of a type with an integer layout.
func integerRange(t *types.Type) (low, high int64) {
	low = -1 << (8*vector.LayoutOf(t).Width() - 1)
	return low, ^low
}

func isTrueAt(v *vector.Vector, row int) bool { return !v.IsNull(row) && vector.At[bool](v, row) }
