package plan

import (
	"hash/maphash"
	"slices"

	"github.com/deltasql/deltasql/vector"
)

// Sharing can make a tree exponential only if it is deep, so shallow parts need no map.
const shallow = 4

// Equal reports whether a and b are known to give the same value for every row.
func Equal(a, b Expr) bool {
	var c comparison
	return c.equal(a, b, 0)
}

// comparison has the deep pairs that were found equal.
type comparison struct{ known map[[2]Expr]bool }

func (c *comparison) equal(a, b Expr, depth int) bool {
	if a == b || c.known[[2]Expr{a, b}] {
		return true
	}
	same := false
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && a.Value.Type.Equal(b.Value.Type) && a.text() == b.text() && vector.Compare(a.Value, 0, b.Value, 0) == 0
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index && a.Index >= 0
	case *Call:
		b, ok := b.(*Call)
		same = ok && a.Fn.SameAs(b.Fn)
	case *Logic:
		b, ok := b.(*Logic)
		same = ok && a.Or == b.Or
	case *Case:
		_, same = b.(*Case)
	case *Coalesce:
		_, same = b.(*Coalesce)
	case *Field:
		b, ok := b.(*Field)
		same = ok && a.Index == b.Index
	case *Lambda:
		b, ok := b.(*Lambda)
		return ok && len(a.Params) == len(b.Params) && Equal(a.Body, Rewrite(b.Body, func(e Expr) Expr {
			if v, ok := e.(*Variable); ok && slices.Contains(b.Params, v) {
				return a.Params[slices.Index(b.Params, v)]
			}
			return nil
		}))
	}
	same = same && slices.EqualFunc(Operands(a), Operands(b), func(x, y Expr) bool { return c.equal(x, y, depth+1) })
	if same && depth > shallow {
		if c.known == nil {
			c.known = map[[2]Expr]bool{}
		}
		c.known[[2]Expr{a, b}] = true
	}
	return same
}

// Index finds the few entries of a long list that could be Equal to something, so that building the
// list is not quadratic. An entry is some expressions, and is numbered in the order of Add.
type Index struct {
	hashes  map[Expr]uint64
	buckets map[uint64][]int
	count   int
}

// Add appends an entry.
func (x *Index) Add(exprs ...Expr) {
	if x.buckets == nil {
		x.buckets = map[uint64][]int{}
	}
	hash := x.hash(exprs)
	x.buckets[hash] = append(x.buckets[hash], x.count)
	x.count++
}

// Find returns the first entry that matches, or -1. It passes over those that can't be equal to
// exprs, however their operands are ordered or grouped.
func (x *Index) Find(matches func(entry int) bool, exprs ...Expr) int {
	if x.count == 0 {
		return -1
	}
	for _, entry := range x.buckets[x.hash(exprs)] {
		if matches(entry) {
			return entry
		}
	}
	return -1
}

var seed = maphash.MakeSeed()

// hash is the sum of the hashes of the leaves.
func (x *Index) hash(exprs []Expr) (sum uint64) {
	for _, e := range exprs {
		switch e := e.(type) {
		case *Column:
			sum += maphash.Comparable(seed, e)
		case *Param:
			sum += maphash.Comparable(seed, e.Index)
		case *Const:
			if e.Value.Weight(0, 1) < maxExprText {
				sum += maphash.Bytes(seed, vector.AppendKey(nil, e.Value, 0))
			}
		case *Field:
			sum += maphash.Comparable(seed, e.Index) + x.hashOperands(e)
		default:
			sum += x.hashOperands(e)
		}
	}
	return sum
}

func (x *Index) hashOperands(e Expr) uint64 {
	hash, ok := x.hashes[e]
	if operands := Operands(e); !ok && len(operands) > 0 {
		if hash = x.hash(operands); x.hashes == nil {
			x.hashes = map[Expr]uint64{}
		}
		x.hashes[e] = hash
	}
	return hash
}
