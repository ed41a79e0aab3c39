package exec

import (
	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/vector"
)

const (
	// From this many built rows on, the time to index them matters.
	largeBuildRows = 1 << 13
	// indexBytesPerRow is for a row's key id and its entries in starts and rows.
	indexBytesPerRow = 12
	// rankBytesPerRow is for making a filter of the keys, and counting its bits.
	rankBytesPerRow = 12
)

// joinTable is built rows, and the means to find them by their keys.
type joinTable struct {
	built *vector.Batch
	keys  []*vector.Vector
	// One of ranks and table numbers the distinct keys. filter is the set of a sole key's values, if ranks were tried.
	filter   *hashkey.Filter
	ranks    *hashkey.Ranks
	table    *hashkey.Table
	distinct int
	// The rows with key k are rows[starts[k]:starts[k+1]]. If keys are unique, starts is nil, and
	// so is rows if key k is in row k.
	starts, rows []int32
	// matched has a flag for each worker and built row, if the join's result depends on that.
	matched [][]bool

	// rowBytes is the size of built, keys and matched.
	rowBytes int
	memory   reservation
}

// size is what the table holds, or will once it has been indexed, apart from a hash table that is yet to come.
func (t *joinTable) size() int {
	size := t.rowBytes + t.built.Len*indexBytesPerRow
	if t.filter != nil {
		size += t.filter.Size()
	}
	if t.ranks != nil {
		size += t.ranks.Size()
	}
	if t.table != nil {
		size += t.table.Size()
	}
	return size
}

func (j *join) hashingBytes(rows, keyBytes int) int {
	return hashkey.PeakSize(plan.Types(j.buildKeys), rows, keyBytes)
}

// fill gives a table its rows, which that many workers will probe.
func (j *join) fill(t *joinTable, all *vector.Batch, workers int) {
	t.built, t.keys = &vector.Batch{Len: all.Len, Cols: all.Cols[:len(j.buildLayout)]}, pick(all.Cols, j.buildKeysAt)
	if all.Len > 0 {
		t.rowBytes = all.Size()
	}
	if j.tracksBuilt() {
		t.matched = make([][]bool, workers)
		t.rowBytes += all.Len * workers * j.trackingBytesPerRow()
	}
}

// trackingBytesPerRow is what a worker needs to know whether a built row has matched.
func (j *join) trackingBytesPerRow() int {
	return 1 + 4*vector.Bit(!j.node.Kind.KeepsRight() && len(j.residuals) > 0)
}

// rank numbers the keys without a hash table, if they are one column of integers that lie close enough.
func (j *join) rank(t *joinTable) {
	if t.built.Len >= largeBuildRows && len(t.keys) == 1 && !j.node.Keys[0].NullSafe && vector.LayoutOf(t.keys[0].Type).IsInteger() {
		t.filter = hashkey.NewFilter(t.keys[0])
		t.ranks = t.filter.Ranks(t.built.Len)
	}
}

// index finds the built rows of each key. It has each do its units of work.
func (j *join) index(t *joinTable, each func(n int, do func(w *worker, unit int) error) error) (err error) {
	n := t.built.Len
	ids := vector.Make[int32](n)
	if t.ranks != nil {
		t.distinct = t.ranks.Len()
		err = each((n+largeBuildRows-1)/largeBuildRows, func(w *worker, part int) error {
			from := part * largeBuildRows
			copy(ids[from:], t.ranks.Find(w.arena, t.keys[0].Slice(w.arena, from, min(from+largeBuildRows, n))))
			return nil
		})
	} else if err = each(1, func(w *worker, _ int) error { return j.hash(w, t, ids) }); err == nil {
		t.distinct = t.table.Len()
	}
	if err != nil {
		return err
	}
	indexed, displaced := 0, int32(0)
	for row, id := range ids {
		indexed += vector.Bit(id != hashkey.Missing)
		displaced |= id ^ int32(row)
	}
	switch {
	case t.distinct < indexed:
		t.starts, t.rows = groupRows(ids, t.distinct, indexed)
	case displaced != 0:
		t.rows = vector.Make[int32](indexed)
		for row, id := range ids {
			if id != hashkey.Missing {
				t.rows[id] = int32(row)
			}
		}
	}
	return nil
}

// hash puts the keys in a table, and each row's id in ids.
func (j *join) hash(w *worker, t *joinTable, ids []int32) error {
	keys := &vector.Batch{Len: t.built.Len, Cols: t.keys}
	t.table = hashkey.New(plan.Types(j.buildKeys))
	t.table.Expect(w.arena, keys.Cols, keys.Len)
	return j.run.inBatches(w, 0, keys.Len, func(from, to int) error {
		b := keys.Slice(w.arena, from, to)
		rows := j.rowsWithKeys(w.arena, b)
		if len(rows) < b.Len {
			for i := from; i < to; i++ {
				ids[i] = hashkey.Missing
			}
		}
		if len(rows) > 0 {
			for i, id := range t.table.Add(w.arena, selectRows(w.arena, b, rows).Cols, len(rows)) {
				ids[from+int(rows[i])] = id
			}
		}
		return nil
	})
}

// rowsWithKeys returns the rows that can match: a NULL key matches nothing, unless it is null-safe.
func (j *join) rowsWithKeys(a *vector.Arena, keys *vector.Batch) []int32 {
	var valid vector.Bitmap
	for i, key := range j.node.Keys {
		if !key.NullSafe {
			valid = valid.And(a, keys.Cols[i].Validity(a), keys.Len)
		}
	}
	return valid.Keep(vector.Sequence(a, 0, keys.Len))
}

// groupRows sorts row numbers by their key's id.
func groupRows(ids []int32, distinct, indexed int) (starts, rows []int32) {
	starts, rows = vector.Make[int32](distinct+2), vector.Make[int32](indexed)
	for _, id := range ids {
		if id != hashkey.Missing {
			starts[id+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for row, id := range ids {
		if id != hashkey.Missing {
			rows[starts[id+1]] = int32(row)
			starts[id+1]++
		}
	}
	return starts[:distinct+1], rows
}
