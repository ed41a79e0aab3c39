package sorting

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// AppendKey appends bytes that order as one row does, given the values of each term of order.
func AppendKey(key []byte, order []plan.SortKey, values []*vector.Vector, row int) []byte {
	for i, term := range order {
		key = vector.AppendSortKey(key, values[i], row, term.Descending, term.NullsLast)
	}
	return key
}

// Compare orders row i of a against row j of b, given the values of each term of order.
func Compare(order []plan.SortKey, a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for t, term := range order {
		if c := CompareTerm(term, a[t], i, b[t], j); c != 0 {
			return c
		}
	}
	return 0
}

// CompareTerm is Compare for one term.
func CompareTerm(term plan.SortKey, a *vector.Vector, i int, b *vector.Vector, j int) int {
	flip := term.Descending
	if a.IsNull(i) || b.IsNull(j) {
		flip = term.NullsLast
	}
	return vector.Compare(a, i, b, j) * (1 - 2*vector.Bit(flip))
}

// step is a stretch of the sort key: one word that holds several numbers, or one string.
type step struct {
	words []uint64
	// text gives a word for every 7 bytes, whose last byte says how many there are.
	text *vector.Vector
	// flip inverts the words of text, and null is the word of a NULL.
	flip, null uint64
	// major has the bits that belong to the terms of the partition.
	major uint64
}

const (
	wordBytes = 7
	// continues is the last byte of a word that is not its string's last. Others end in their length plus one.
	continues = wordBytes + 2
)

// depth is a word of the sort key.
type depth struct{ step, offset int }

// after returns the word that follows one with that value.
func (s *sorter) after(d depth, word uint64) depth {
	if st := &s.steps[d.step]; st.text != nil && byte(word^st.flip) == continues {
		return depth{d.step, d.offset + wordBytes}
	}
	return depth{step: d.step + 1}
}

// load gives the entries the word at a depth.
func (s *sorter) load(entries []entry, d depth) {
	st := &s.steps[d.step]
	if st.text == nil {
		for i := range entries {
			entries[i].word = st.words[entries[i].row]
		}
		return
	}
	// In a loop of their own, the reads of the offsets miss the cache side by side.
	data, offsets, valid := st.text.Data, st.text.Offsets, st.text.Valid
	for i := range entries {
		e := &entries[i]
		start := offsets[e.row] + d.offset
		e.word, e.length = uint64(start), int32(min(offsets[e.row+1]-start, wordBytes+1))
	}
	for i := range entries {
		e := &entries[i]
		var word uint64
		if rest := data[e.word:]; len(rest) >= 8 {
			word = binary.BigEndian.Uint64(rest)
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			word = binary.BigEndian.Uint64(padded[:])
		}
		word &^= math.MaxUint64 >> (8 * min(e.length, wordBytes) & 63)
		if e.word = (word | uint64(e.length+1)) ^ st.flip; !valid.Has(int(e.row)) {
			e.word = st.null
		}
	}
}

// pastCommonPrefix skips the bytes that the strings of all the entries share from a depth on.
func (s *sorter) pastCommonPrefix(entries []entry, d depth) depth {
	text := s.steps[d.step].text
	common := text.Bytes(int(entries[0].row))[d.offset:]
	for i := 1; i < len(entries) && len(common) >= wordBytes; i++ {
		if other := text.Bytes(int(entries[i].row))[d.offset:]; !bytes.HasPrefix(other, common) {
			n := 0
			for n < len(other) && other[n] == common[n] {
				n++
			}
			common = common[:n]
		}
	}
	if len(common) >= wordBytes {
		d.offset += len(common)
	}
	return d
}

// field is a number, or its flag for NULL, within a word.
type field struct {
	plan.SortKey
	values     *vector.Vector
	isFlag     bool
	low, high  int64
	step, bits int
}

// prepare turns the terms into steps. A number takes only the bits that its range needs.
func (s *sorter) prepare(order []plan.SortKey, values []*vector.Vector, n int) error {
	var fields []field
	used := 64
	place := func(f field, major bool) {
		if used += f.bits; used > 64 {
			s.steps, used = append(s.steps, step{words: vector.Make[uint64](n)}), f.bits
		}
		f.step = len(s.steps) - 1
		s.steps[f.step].major = s.steps[f.step].major<<f.bits | mask(major)>>(64-f.bits)
		fields = append(fields, f)
	}
	for i, term := range order {
		v := values[i].Narrowed(nil).Dense(nil)
		if width := v.Layout().Width(); width == 0 || width > 8 {
			text, err := s.asText(v)
			if err != nil {
				return err
			}
			s.steps, used = append(s.steps, step{text: text, flip: mask(term.Descending), null: mask(term.NullsLast), major: mask(i < s.major)}), 64
			continue
		}
		if v.HasNull() {
			place(field{SortKey: term, values: v, isFlag: true, bits: 1}, i < s.major)
		}
		low, high, err := s.bounds(v)
		if err != nil {
			return err
		}
		if low < high {
			place(field{SortKey: term, values: v, low: low, high: high, bits: bits.Len64(uint64(high - low))}, i < s.major)
		}
	}
	return s.inParts(n, func(a *vector.Arena, _, from, to int) {
		for _, f := range fields {
			f.shiftInto(a, s.steps[f.step].words[from:to], f.values.Slice(a, from, to))
			a.Reset()
		}
	})
}

func mask(set bool) uint64 { return -uint64(vector.Bit(set)) }

// shiftInto adds the field to each word, below what is there.
func (f *field) shiftInto(a *vector.Arena, words []uint64, v *vector.Vector) {
	if f.isFlag {
		for i := range words {
			words[i] = words[i]<<1 | uint64(vector.Bit(v.Valid.Has(i) != f.NullsLast))
		}
		return
	}
	values, valid := hashkey.Integers(a, v)
	flip, base := int64(mask(f.Descending)), f.low
	if f.Descending {
		base = ^f.high
	}
	for i, x := range values[:len(words)] {
		words[i] = words[i]<<f.bits | uint64(x^flip-base)&mask(valid.Has(i))
	}
}

func (s *sorter) bounds(v *vector.Vector) (low, high int64, err error) {
	ranges := make([][2]int64, parts(v.Len))
	err = s.inParts(v.Len, func(a *vector.Arena, part, from, to int) {
		ranges[part][0], ranges[part][1] = hashkey.Bounds(hashkey.Integers(a, v.Slice(a, from, to)))
	})
	low, high = math.MaxInt64, math.MinInt64
	for _, r := range ranges {
		low, high = min(low, r[0]), max(high, r[1])
	}
	return low, high, err
}

// asText returns strings as they are, and other wide values as bytes that order as they do.
func (s *sorter) asText(v *vector.Vector) (*vector.Vector, error) {
	if v.Layout() == vector.LayoutBytes {
		return v, nil
	}
	pieces := make([]*vector.Vector, parts(v.Len))
	err := s.inParts(v.Len, func(_ *vector.Arena, part, from, to int) {
		b := vector.NewBuilder(nil, types.Binary, to-from)
		for row := from; row < to; row++ {
			b.Data = vector.AppendKey(b.Data, v, row)
			b.EndRow()
		}
		pieces[part] = b.Vector()
	})
	if err != nil {
		return nil, err
	}
	text := vector.Concat(nil, types.Binary, pieces...)
	text.Valid = v.Valid
	return text, nil
}
