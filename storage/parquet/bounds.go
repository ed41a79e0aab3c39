package parquet

import (
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/deltasql/deltasql/storage/parquet/internal/meta"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// find returns the leaf at a path through structs, and whether one of those can be NULL.
func (f *File) find(path []string) (l *leaf, nullableParent bool) {
	n := f.root
	for _, name := range path {
		if n.typ.Kind != types.KindStruct {
			return nil, false
		}
		nullableParent = n.present > 0
		if n, _ = n.child(types.Field{Name: name}); n == nil {
			return nil, false
		}
	}
	if n.children != nil {
		return nil, false
	}
	return n.leaf, nullableParent
}

// Bounds returns the statistics of a column, with a row for each row group. It returns nil if the
// file has no such leaf or cannot read it in that type.
func (f *File) Bounds(column skip.Column) *skip.Bounds {
	b := f.newBoundsBuilder(column)
	if b == nil {
		return nil
	}
	for _, group := range f.footer.RowGroups {
		chunk := &group.Chunks[b.leaf.index]
		low, high := f.trustedBounds(b.leaf, chunk)
		b.add(group.Rows, chunk.Nulls, low, high)
	}
	return b.bounds()
}

// boundsBuilder decodes the statistics of a leaf's row groups or pages.
type boundsBuilder struct {
	leaf           *leaf
	nullableParent bool
	typ            *types.Type
	convert        conversion
	lows, highs    *vector.Builder
	nulls, rows    []int64
}

func (f *File) newBoundsBuilder(column skip.Column) *boundsBuilder {
	l, nullableParent := f.find(column.Path)
	if l == nil || l.foreign != "" {
		return nil
	}
	convert, ok := l.conversionTo(column.Type)
	if !ok {
		return nil
	}
	return &boundsBuilder{leaf: l, nullableParent: nullableParent, typ: column.Type, convert: convert,
		lows: vector.NewBuilder(nil, column.Type, f.NumRowGroups()), highs: vector.NewBuilder(nil, column.Type, f.NumRowGroups())}
}

func (b *boundsBuilder) add(rows, nulls int64, rawLow, rawHigh []byte) {
	switch {
	case b.leaf.maxDef == 0:
		nulls = 0
	// Some writers leave out of the count the rows in which a parent is NULL.
	case nulls < 0 || nulls > rows || nulls == 0 && b.nullableParent:
		nulls = skip.Unknown
	}
	b.rows, b.nulls = append(b.rows, rows), append(b.nulls, nulls)
	low, high := b.leaf.decodeBound(rawLow, b.typ, b.convert), b.leaf.decodeBound(rawHigh, b.typ, b.convert)
	if low == nil || high == nil || vector.Compare(low, 0, high, 0) > 0 {
		b.lows.AppendNull()
		b.highs.AppendNull()
		return
	}
	b.lows.Append(low)
	b.highs.Append(high)
}

func (b *boundsBuilder) bounds() *skip.Bounds {
	return &skip.Bounds{Min: b.lows.Vector(), Max: b.highs.Vector(), Nulls: b.nulls, Rows: b.rows}
}

// trustedBounds returns a chunk's least and greatest value if they were found in the right order.
func (f *File) trustedBounds(l *leaf, chunk *meta.Chunk) (low, high []byte) {
	switch {
	case !f.ordersRightly(l):
		return nil, nil
	case !l.isBytes() && !l.unsigned && chunk.Min == nil && chunk.Max == nil:
		return chunk.SignedMin, chunk.SignedMax
	}
	return chunk.Min, chunk.Max
}

func (l *leaf) isBytes() bool {
	return l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
}

func (f *File) typeOrdered(l *leaf) bool {
	return l.index < len(f.footer.TypeOrdered) && f.footer.TypeOrdered[l.index]
}

// ordersRightly reports whether the writer compared a leaf's values as we do.
func (f *File) ordersRightly(l *leaf) bool {
	switch {
	case l.physical == format.Int96 || l.hasVariableDecimals():
		return false
	case l.isBytes() && l.typ.Kind == types.KindDecimal && f.misordersDecimals():
		return false
	}
	return !l.isBytes() && !l.unsigned || f.typeOrdered(l)
}

// misordersDecimals reports whether the writer is a version of Arrow that compared each byte of a
// decimal as signed.
func (f *File) misordersDecimals() bool {
	return strings.HasPrefix(f.footer.CreatedBy, "parquet-cpp version")
}

// decodeBound returns a statistic as one row of type t, or nil if it is absent or of no use.
func (l *leaf) decodeBound(raw []byte, t *types.Type, convert conversion) *vector.Vector {
	if raw == nil {
		return nil
	}
	if convert.width == 0 {
		return &vector.Vector{Type: t, Len: 1, Data: raw, Offsets: []int{0, len(raw)}}
	}
	v := &vector.Vector{Type: t, Len: 1, Data: allocAligned(nil, convert.width), Narrow: convert.width < vector.LayoutOf(t).Width()}
	switch {
	case len(raw) != l.width || convert.apply(v.Data, raw) != nil,
		t.Kind == types.KindBoolean && raw[0] > 1,
		t.IsFloating() && math.IsNaN(v.Float(0)),
		// Rebasing does not keep the order of times around the Julian calendar's extra leap days, or around 1900.
		l.calendar != proleptic && t.Kind != types.KindDate && v.Int(0) < (firstModernDay+1)*datetime.MicrosPerDay:
		return nil
	}
	return v.Flat(nil)
}
