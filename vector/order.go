package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/deltasql/deltasql/types"
)

// Compare orders row i of a against row j of b, which have one type, as Spark sorts: NULL comes
// first, NaN last, and the two zeros are equal.
func Compare(a *Vector, i int, b *Vector, j int) int {
	a, i = a.Resolve(i)
	b, j = b.Resolve(j)
	if hasA, hasB := a.Valid.Has(i), b.Valid.Has(j); !hasA || !hasB {
		return cmp.Compare(Bit(hasA), Bit(hasB))
	}
	switch LayoutOf(a.Type) {
	case LayoutBool:
		return cmp.Compare(a.Data[i], b.Data[j])
	case LayoutFloat32, LayoutFloat64:
		return cmp.Compare(FloatKey(a.Float(i)), FloatKey(b.Float(j)))
	case LayoutInt128:
		return a.Decimal(i).Cmp(b.Decimal(j))
	case LayoutInterval:
		x, y := At[types.Interval](a, i), At[types.Interval](b, j)
		return cmp.Or(cmp.Compare(x.Months, y.Months), cmp.Compare(x.Days, y.Days), cmp.Compare(x.Micros, y.Micros))
	case LayoutBytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case LayoutList:
		x, endX, y, endY := a.Offsets[i], a.Offsets[i+1], b.Offsets[j], b.Offsets[j+1]
		for ; x < endX && y < endY; x, y = x+1, y+1 {
			if order := compareChildren(a, x, b, y); order != 0 {
				return order
			}
		}
		return cmp.Compare(endX-x, endY-y)
	case LayoutStruct:
		return compareChildren(a, i, b, j)
	}
	return cmp.Compare(a.Int(i), b.Int(j))
}

func compareChildren(a *Vector, i int, b *Vector, j int) int {
	for c, child := range a.Children {
		if order := Compare(child, i, b.Children[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// Bit is 1 for true and 0 for false. It compiles to no branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// FloatKey maps x to an integer that orders and equates as Spark does floating values.
func FloatKey(x float64) int64 {
	if math.IsNaN(x) {
		return math.MaxInt64
	}
	// Adding zero turns -0.0 into 0.0.
	bits := int64(math.Float64bits(x + 0))
	return bits ^ int64(uint64(bits>>63)>>1)
}

const signBit = 1 << 63

// AppendKey appends bytes for row i that order as Compare does, and are equal only for equal
// values. No key is a prefix of another, so the keys of several columns can be joined. The first
// byte is 0 for NULL and 1 otherwise.
func AppendKey(key []byte, v *Vector, i int) []byte {
	v, i = v.Resolve(i)
	if !v.Valid.Has(i) {
		return append(key, 0)
	}
	key = append(key, 1)
	switch LayoutOf(v.Type) {
	case LayoutBool:
		return append(key, v.Data[i])
	case LayoutInt8, LayoutInt16, LayoutInt32:
		return binary.BigEndian.AppendUint32(key, uint32(v.Int(i))^1<<31)
	case LayoutInt64:
		return appendInt64Key(key, At[int64](v, i))
	case LayoutFloat32, LayoutFloat64:
		return appendInt64Key(key, FloatKey(v.Float(i)))
	case LayoutInt128:
		x := v.Decimal(i)
		return binary.BigEndian.AppendUint64(appendInt64Key(key, x.HighBits()), x.LowBits())
	case LayoutInterval:
		x := At[types.Interval](v, i)
		return appendInt64Key(appendInt64Key(appendInt64Key(key, int64(x.Months)), int64(x.Days)), x.Micros)
	case LayoutBytes:
		return appendBytesKey(key, v.Bytes(i))
	case LayoutList:
		for e := v.Offsets[i]; e < v.Offsets[i+1]; e++ {
			key = appendChildKeys(append(key, 1), v, e)
		}
		return append(key, 0)
	}
	return appendChildKeys(key, v, i)
}

// AppendSortKey is AppendKey for a term of an ORDER BY.
func AppendSortKey(key []byte, v *Vector, i int, descending, nullsLast bool) []byte {
	start := len(key)
	if key = AppendKey(key, v, i); nullsLast {
		key[start] ^= 1
	}
	for j := start + 1; descending && j < len(key); j++ {
		key[j] = ^key[j]
	}
	return key
}

func appendChildKeys(key []byte, v *Vector, i int) []byte {
	for _, child := range v.Children {
		key = AppendKey(key, child, i)
	}
	return key
}

func appendInt64Key(key []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(x)^signBit)
}

// appendBytesKey ends s with 0 0, and spells a zero byte inside it as 0 1.
func appendBytesKey(key, s []byte) []byte {
	for {
		zero := bytes.IndexByte(s, 0)
		if zero < 0 {
			return append(append(key, s...), 0, 0)
		}
		key, s = append(append(key, s[:zero]...), 0, 1), s[zero+1:]
	}
}
