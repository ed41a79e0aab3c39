package delta

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// segment is an immutable run of add or remove actions, with what has been derived from it. Many
// snapshots share one, so a commit costs in proportion to its own size.
type segment struct {
	location string
	actions  *vector.Vector // flat, of addType or removeType

	indexOnce  sync.Once
	index      []int32 // open addressing by path; a row plus one
	countsOnce sync.Once
	counts     []int64
	memo       sync.Map
}

func (seg *segment) path(row int) string { return seg.actions.Children[pathField].Str(row) }

// fileKey identifies a logical file: a data file together with its deletion vector.
type fileKey struct{ path, vector string }

// anyVector in a key matches the data file whatever its deletion vector.
const anyVector = "*"

func (seg *segment) pathKey(row int) string { return pathKey(seg.location, seg.path(row)) }

func (seg *segment) key(row int) fileKey { return fileKey{seg.pathKey(row), seg.vectorID(row)} }

// int is 0 for NULL.
func (seg *segment) int(field, row int) int64 {
	if v := seg.actions.Children[field]; !v.IsNull(row) {
		return vector.At[int64](v, row)
	}
	return 0
}

var keySeed = maphash.MakeSeed()

func (seg *segment) buildIndex() {
	seg.index = make([]int32, 2<<bits.Len(uint(seg.actions.Len)))
	mask := uint64(len(seg.index) - 1)
	for row := range seg.actions.Len {
		if seg.actions.Valid.Has(row) {
			slot := maphash.String(keySeed, seg.pathKey(row)) & mask
			for seg.index[slot] != 0 {
				slot = (slot + 1) & mask
			}
			seg.index[slot] = int32(row + 1)
		}
	}
}

// memoize returns what compute returned for the key before, or calls it.
func memoize[T any](memo *sync.Map, key string, compute func() T) T {
	once, ok := memo.Load(key)
	if !ok {
		once, _ = memo.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() T)()
}

// part is the live rows of a segment.
type part struct {
	*segment
	live  vector.Bitmap
	count int

	rowsOnce sync.Once
	rows     []int32
}

func newPart(location string, actions *vector.Vector, live vector.Bitmap) *part {
	return &part{segment: &segment{location: location, actions: actions}, live: live, count: live.Count(actions.Len)}
}

func (p *part) whole() bool { return p.count == p.actions.Len }

func (p *part) liveRows() []int32 {
	p.rowsOnce.Do(func() {
		p.rows = make([]int32, 0, p.count)
		for row := range p.actions.Len {
			if p.live.Has(row) {
				p.rows = append(p.rows, int32(row))
			}
		}
	})
	return p.rows
}

// pick returns the live rows of a vector that has a row for each of the segment's.
func (p *part) pick(v *vector.Vector) *vector.Vector {
	if p.whole() {
		return v
	}
	return v.Take(nil, p.liveRows())
}

// find returns the live row with that key, or -1.
func (p *part) find(key fileKey) int {
	p.indexOnce.Do(p.buildIndex)
	mask := uint64(len(p.index) - 1)
	for slot := maphash.String(keySeed, key.path) & mask; p.index[slot] != 0; slot = (slot + 1) & mask {
		row := int(p.index[slot] - 1)
		if p.live.Has(row) && p.pathKey(row) == key.path && (key.vector == anyVector || p.vectorID(row) == key.vector) {
			return row
		}
	}
	return -1
}

func (p *part) without(keys []fileKey) *part {
	var live vector.Bitmap
	for _, key := range keys {
		if row := p.find(key); row >= 0 {
			if live == nil {
				live = p.live.Writable(nil, p.actions.Len)
			}
			live.Clear(row)
		}
	}
	if live == nil {
		return p
	}
	rest := &part{segment: p.segment, live: live, count: live.Count(p.actions.Len)}
	if rest.count < p.actions.Len/4 {
		return newPart(p.location, rest.pick(p.actions), nil)
	}
	return rest
}

// fileSet is an immutable set of files, oldest first.
type fileSet struct {
	parts []*part
	ends  []int // the number of files up to and including each part
	count int
	memo  sync.Map
}

func newFileSet(parts []*part) *fileSet {
	set := &fileSet{}
	for _, p := range parts {
		if p.count > 0 {
			set.count += p.count
			set.parts, set.ends = append(set.parts, p), append(set.ends, set.count)
		}
	}
	return set
}

// fileSetOf returns a set with every one of some actions.
func fileSetOf(location string, actions *vector.Vector) *fileSet {
	return newFileSet([]*part{newPart(location, actions, nil)})
}

// A part of this many files is never copied again.
const settledPartFiles = 1 << 14

// with adds files that are not in the set. Parts of like size are merged, which keeps them few
// while copying each file only a logarithmic number of times.
func (set *fileSet) with(added *part) *fileSet {
	if added.count == 0 {
		return set
	}
	parts := set.parts
	for len(parts) > 0 {
		last := parts[len(parts)-1]
		if last.count > 2*added.count || max(last.count, added.count) >= settledPartFiles {
			break
		}
		merged := vector.Concat(nil, added.actions.Type, last.pick(last.actions), added.pick(added.actions))
		parts, added = parts[:len(parts)-1], newPart(added.location, merged, nil)
	}
	return newFileSet(append(slices.Clip(parts), added))
}

func (set *fileSet) without(keys []fileKey) *fileSet {
	parts := make([]*part, len(set.parts))
	for i, p := range set.parts {
		parts[i] = p.without(keys)
	}
	if slices.Equal(parts, set.parts) {
		return set
	}
	return newFileSet(parts)
}

func (set *fileSet) has(key fileKey) bool {
	return slices.ContainsFunc(set.parts, func(p *part) bool { return p.find(key) >= 0 })
}

// at returns the segment and row of file i.
func (set *fileSet) at(i int) (*segment, int) {
	n := sort.SearchInts(set.ends, i+1)
	p := set.parts[n]
	if i -= set.ends[n] - p.count; p.whole() {
		return p.segment, i
	}
	return p.segment, int(p.liveRows()[i])
}

// all yields the segment and row of each file.
func (set *fileSet) all(yield func(*segment, int) bool) {
	for _, p := range set.parts {
		for row := range p.actions.Len {
			if p.live.Has(row) && !yield(p.segment, row) {
				return
			}
		}
	}
}

// collect joins a column of each segment into one with a row for each file.
func (set *fileSet) collect(t *types.Type, column func(*segment) *vector.Vector) *vector.Vector {
	pieces := make([]*vector.Vector, len(set.parts))
	for i, p := range set.parts {
		pieces[i] = p.pick(column(p.segment))
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return vector.Concat(nil, t, pieces...)
}

func (set *fileSet) collectCounts(column func(*segment) []int64) []int64 {
	return vector.Values[int64](set.collect(types.BigInt, func(seg *segment) *vector.Vector {
		return vector.Wrap(types.BigInt, column(seg), nil)
	}))
}

func (set *fileSet) recordCounts() []int64 {
	return memoize(&set.memo, "record counts", func() []int64 { return set.collectCounts((*segment).recordCounts) })
}

func (set *fileSet) numRecords() (total int64) {
	for _, n := range set.recordCounts() {
		if total += n; n == skip.Unknown || total < 0 {
			return skip.Unknown
		}
	}
	return total - set.numDeleted()
}

func (set *fileSet) numDeleted() int64 {
	return memoize(&set.memo, "deleted", func() (total int64) {
		for seg, row := range set.all {
			total += seg.deleted(row)
		}
		return total
	})
}

func (set *fileSet) dataSize() int64 {
	return memoize(&set.memo, "size", func() (total int64) {
		for seg, row := range set.all {
			total += seg.int(sizeField, row)
		}
		return total
	})
}

// memory estimates the bytes of the actions.
func (set *fileSet) memory() (total int) {
	for _, p := range set.parts {
		total += p.actions.Size()
	}
	return total
}

// minus returns the logical files that other lacks.
func (set *fileSet) minus(other *fileSet) *fileSet {
	var parts []*part
	for _, p := range set.parts {
		if slices.Contains(other.parts, p) {
			continue
		}
		live := vector.AllNull(nil, p.actions.Len)
		for _, row := range p.liveRows() {
			if !other.has(p.key(int(row))) {
				live.Set(int(row))
			}
		}
		parts = append(parts, &part{segment: p.segment, live: live, count: live.Count(p.actions.Len)})
	}
	return newFileSet(parts)
}
