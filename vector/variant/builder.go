package variant

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/types/jsondoc"
	"github.com/deltasql/deltasql/vector"
)

// maxSize is the most bytes of a value, or of its metadata, that Spark reads.
const maxSize = 128 << 20

// Why a Builder refuses a value.
var (
	errTooLarge     = errors.New("a variant is larger than 128 MiB")
	ErrDuplicateKey = errors.New("an object repeats the key")
)

// Builder makes one variant after another, and reuses its memory. Each takes one value and then
// Finish. Keys are not copied before that. The zero Builder is ready for use.
type Builder struct {
	data []byte
	keys []string
	ids  map[string]int
	// entries are the elements and fields of the containers that are open.
	entries []entry
	depth   int
	head    []byte
	err     error
}

type entry struct{ id, start int }

// Container is an array or object that has been begun.
type Container struct{ start, entries int }

// Finish appends the variant to a VARIANT builder, or else appends nothing and says why.
func (b *Builder) Finish(out *vector.Builder) error {
	defer b.reset()
	keyBytes := 0
	for _, key := range b.keys {
		keyBytes += len(key)
	}
	if b.err != nil {
		return b.err
	}
	width := sizeWidth(max(keyBytes, len(b.keys)))
	metadataSize := 1 + (len(b.keys)+2)*width + keyBytes
	if len(b.data) > maxSize || metadataSize > maxSize {
		return errTooLarge
	}
	metadata, offset := out.Child(1), 0
	metadata.Reserve(metadataSize)
	data := appendSize(append(metadata.Data, byte(formatVersion|(width-1)<<6)), len(b.keys), width)
	for _, key := range b.keys {
		data = appendSize(data, offset, width)
		offset += len(key)
	}
	data = appendSize(data, offset, width)
	for _, key := range b.keys {
		data = append(data, key...)
	}
	metadata.Data = data
	metadata.EndRow()
	out.Child(0).AppendBytes(b.data)
	out.EndRow()
	return nil
}

func (b *Builder) reset() {
	// Clearing a map takes as long as it once was large.
	if len(b.keys) > 1024 {
		b.ids = nil
	}
	clear(b.ids)
	b.data, b.keys, b.entries, b.depth, b.err = b.data[:0], b.keys[:0], b.entries[:0], 0, nil
}

// Fail makes Finish return err, unless there is an earlier fault.
func (b *Builder) Fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Begin starts an array or an object. Element or Key precedes each of its values.
func (b *Builder) Begin() Container {
	if b.depth++; b.depth > jsondoc.MaxDepth {
		b.Fail(errDepth)
	}
	return Container{start: len(b.data), entries: len(b.entries)}
}

// Element announces an array's next value.
func (b *Builder) Element() { b.entries = append(b.entries, entry{start: len(b.data)}) }

// Key announces an object's next value.
func (b *Builder) Key(key string) {
	id, known := b.ids[key]
	if !known {
		if b.ids == nil {
			b.ids = map[string]int{}
		}
		id = len(b.keys)
		b.ids[key], b.keys = id, append(b.keys, key)
	}
	b.entries = append(b.entries, entry{id: id, start: len(b.data)})
}

// EndArray ends c as an array.
func (b *Builder) EndArray(c Container) { b.end(c, basicArray, 0) }

// EndObject ends c as an object.
func (b *Builder) EndObject(c Container) {
	fields, maxID := b.entries[c.entries:], 0
	slices.SortFunc(fields, func(x, y entry) int { return strings.Compare(b.keys[x.id], b.keys[y.id]) })
	for i, field := range fields {
		if maxID = max(maxID, field.id); i > 0 && field.id == fields[i-1].id && b.err == nil {
			b.err = fmt.Errorf("%w %.200q", ErrDuplicateKey, b.keys[field.id])
		}
	}
	b.end(c, basicObject, sizeWidth(maxID))
}

func (b *Builder) end(c Container, basic, idSize int) {
	entries, size := b.entries[c.entries:], len(b.data)-c.start
	large, offsetSize := vector.Bit(len(entries) > math.MaxUint8), sizeWidth(size)
	header := large<<2 | (offsetSize - 1)
	if basic == basicObject {
		header = large<<4 | (idSize-1)<<2 | (offsetSize - 1)
	}
	head := appendSize(append(b.head[:0], byte(header<<2|basic)), len(entries), 1+3*large)
	for _, e := range entries {
		head = appendSize(head, e.id, idSize)
	}
	for _, e := range entries {
		head = appendSize(head, e.start-c.start, offsetSize)
	}
	b.head = appendSize(head, size, offsetSize)
	b.data, b.entries = slices.Insert(b.data, c.start, b.head...), b.entries[:c.entries]
	b.depth--
}

func sizeWidth(n int) int { return max(1, (bits.Len(uint(n))+7)/8) }

func appendSize(dst []byte, n, width int) []byte { return appendInt(dst, int64(n), width) }

func appendInt(dst []byte, x int64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(x))[:len(dst)+width]
}

func (b *Builder) primitive(id byte, x int64) {
	b.data = appendInt(append(b.data, id<<2), x, primitives[id].size)
}

// Null adds the variant null.
func (b *Builder) Null() { b.primitive(idNull, 0) }

func (b *Builder) boolean(x bool) { b.primitive(byte(idFalse-vector.Bit(x)), 0) }

func (b *Builder) integer(x int64) {
	switch x {
	case int64(int8(x)):
		b.primitive(idInt8, x)
	case int64(int16(x)):
		b.primitive(idInt16, x)
	case int64(int32(x)):
		b.primitive(idInt32, x)
	default:
		b.primitive(idInt64, x)
	}
}

func (b *Builder) double(x float64) { b.primitive(idDouble, int64(math.Float64bits(x))) }

func (b *Builder) decimal(x vector.Int128, scale int) {
	switch digits, low := max(decimal.Digits(x), scale), int64(x.LowBits()); {
	case digits <= 9:
		b.data = appendInt(append(b.data, idDecimal4<<2, byte(scale)), low, 4)
	case digits <= types.MaxInt64Precision:
		b.data = appendInt(append(b.data, idDecimal8<<2, byte(scale)), low, 8)
	default:
		b.data = appendInt(appendInt(append(b.data, idDecimal16<<2, byte(scale)), low, 8), x.HighBits(), 8)
	}
}

func (b *Builder) text(id byte, s string) {
	if id == idString && len(s) < 64 {
		b.data = append(b.data, byte(len(s)<<2|basicShortString))
	} else {
		b.primitive(id, int64(len(s)))
	}
	b.data = append(b.data, s...)
}

// UUID adds a UUID of 16 bytes.
func (b *Builder) UUID(id []byte) { b.data = append(append(b.data, idUUID<<2), id[:16]...) }

// Variant adds a copy of v, with only the keys that it uses.
func (b *Builder) Variant(v Value) {
	if v.basic() < basicObject {
		b.data = append(b.data, v.data[:v.size()]...)
		return
	}
	c := b.Begin()
	if v.basic() == basicObject {
		for i := range v.Len() {
			b.Key(v.Key(i))
			b.Variant(v.Child(i))
		}
		b.EndObject(c)
		return
	}
	for i := range v.Len() {
		b.Element()
		b.Variant(v.Child(i))
	}
	b.EndArray(c)
}

// CanHold reports whether Row takes values of t. Maps and structs count only if objects is true.
func CanHold(t *types.Type, objects bool) bool {
	switch t.Kind {
	case types.KindArray:
		return CanHold(t.Elem(), objects)
	case types.KindMap:
		return objects && t.Key().Kind == types.KindString && CanHold(t.Elem(), objects)
	case types.KindStruct:
		return objects && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !CanHold(f.Type, objects) })
	}
	return !t.IsInterval() && t.Kind != types.KindNull
}

// Row adds a row of a vector of any shape. NULL becomes the variant null.
func (b *Builder) Row(v *vector.Vector, row int) {
	if v, row = v.Resolve(row); !v.Valid.Has(row) {
		b.Null()
		return
	}
	switch t := v.Type; t.Kind {
	case types.KindBoolean:
		b.boolean(vector.At[bool](v, row))
	case types.KindFloat:
		b.primitive(idFloat, int64(math.Float32bits(vector.At[float32](v, row))))
	case types.KindDouble:
		b.double(v.Float(row))
	case types.KindDecimal:
		b.decimal(v.Decimal(row), t.Scale)
	case types.KindString:
		b.text(idString, v.Str(row))
	case types.KindBinary:
		b.text(idBinary, v.Str(row))
	case types.KindDate:
		b.primitive(idDate, v.Int(row))
	case types.KindTimestamp:
		b.primitive(idTimestamp, v.Int(row))
	case types.KindTimestampNTZ:
		b.primitive(idTimestampNTZ, v.Int(row))
	case types.KindVariant:
		b.Variant(At(v, row))
	case types.KindArray, types.KindMap, types.KindStruct:
		b.nestedRow(v, row)
	default:
		b.integer(v.Int(row))
	}
}

func (b *Builder) nestedRow(v *vector.Vector, row int) {
	c := b.Begin()
	switch v.Type.Kind {
	case types.KindArray:
		for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
			b.Element()
			b.Row(v.Children[0], i)
		}
		b.EndArray(c)
		return
	case types.KindMap:
		for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
			b.Key(v.Children[0].Str(i))
			b.Row(v.Children[1], i)
		}
	default:
		for i, field := range v.Type.Fields {
			b.Key(field.Name)
			b.Row(v.Children[i], row)
		}
	}
	b.EndObject(c)
}
