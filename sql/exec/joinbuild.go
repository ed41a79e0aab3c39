package exec

import (
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// buildSide takes the rows that a join builds. It keeps them in memory until that is refused, and
// from then on puts all of them in partitions.
type buildSide struct {
	*join
	columns []*types.Type
	workers []collecting
	// writers has one for each worker that has spilled.
	writers []*partitionWriter
	// overflowed says that the rows go to partitions, which the first call of spilled makes.
	overflowed atomic.Bool
	spilled    func() (*partitions, error)
}

// build reads the build side into either a table that is ready to be indexed, or partitions.
func (j *join) build(input plan.Node) (*joinTable, *partitions, error) {
	r := j.run
	segments, err := j.openBuild(input)
	if err != nil {
		return nil, nil, err
	}
	s := &buildSide{join: j, columns: plan.Types(j.buildColumns),
		workers: make([]collecting, r.pool.threads), writers: make([]*partitionWriter, r.pool.threads)}
	s.spilled = sync.OnceValues(func() (*partitions, error) {
		return r.newPartitions(s.columns, 0, partitionBits(r.stagingBytes(j.quota)))
	})
	for i := range s.workers {
		s.workers[i].memory = j.quota.reservation()
	}
	if err := r.drain(r.ctx, segments, sink{consumer: s.consumer, endMorsel: s.endChunk}); err != nil {
		return nil, nil, err
	}
	if !s.overflowed.Load() {
		if t, err := s.table(); t != nil || err != nil {
			return t, nil, err
		}
	}
	err = r.each(len(s.workers), func(w *worker, i int) error {
		if err := s.spill(w, i); err != nil {
			return err
		}
		return s.writers[i].close(w)
	})
	if err != nil {
		return nil, nil, err
	}
	spilled, err := s.spilled()
	return nil, spilled, err
}

func (s *buildSide) consumer(w *worker) consumer {
	local := &s.workers[w.id]
	return func(b *vector.Batch) error {
		if writer := s.writers[w.id]; writer != nil {
			return s.spillBuilt(w, writer, b)
		}
		local.add(s.columns, b)
		size := local.current.size()
		if s.overflowed.Load() || !local.memory.tryResize(local.settled+size) {
			s.overflowed.Store(true)
			return s.spill(w, w.id)
		}
		if size >= maxChunkBytes {
			return s.endChunk(w)
		}
		return nil
	}
}

func (s *buildSide) endChunk(w *worker) error {
	s.workers[w.id].settle(w.morsel)
	return nil
}

// spill moves the rows that a worker holds to its writer.
func (s *buildSide) spill(w *worker, owner int) error {
	local := &s.workers[owner]
	if local.settle(w.morsel); len(local.chunks) == 0 {
		return nil
	}
	spilled, err := s.spilled()
	if err != nil {
		return err
	}
	defer local.memory.release()
	s.writers[owner] = spilled.newWriter(s.quota)
	for i, part := range local.chunks {
		local.chunks[i].rows = nil
		err := s.run.inBatches(w, 0, part.rows.Len, func(from, to int) error {
			return s.spillBuilt(w, s.writers[owner], part.rows.Slice(w.arena, from, to))
		})
		if err != nil {
			return err
		}
	}
	local.chunks = nil
	return nil
}

// spillBuilt divides built rows by their keys. Those that can match nothing are set aside, if the result needs them.
func (j *join) spillBuilt(w *worker, to *partitionWriter, b *vector.Batch) error {
	a, keys := w.arena, &vector.Batch{Len: b.Len, Cols: pick(b.Cols, j.buildKeysAt)}
	targets := to.to.targets(a, hashkey.HashRows(a, keys.Cols, b.Len))
	rows := j.rowsWithKeys(a, keys)
	switch {
	case len(rows) == b.Len:
	case j.keepsUnmatchedBuilt():
		for _, row := range eval.Complement(a, rows, b.Len) {
			targets[row] = to.to.aside()
		}
	case len(rows) == 0:
		return nil
	default:
		b, targets = b.Select(a, rows), vector.Gather(a, targets, rows)
	}
	return to.add(w, b, targets)
}

// table joins the chunks, and reserves the room to index them. It returns nil if there is none.
func (s *buildSide) table() (*joinTable, error) {
	parts, rows, size := batchesOf(inOrder(s.workers))
	if len(s.columns) == 0 && s.onlyTestsKeys() {
		rows = min(rows, 1)
		parts = []*vector.Batch{{Len: rows}}
	}
	t := &joinTable{memory: s.quota.reservation()}
	if rows > maxHeldRows || !t.memory.tryResize(size) {
		return nil, nil
	}
	all, err := s.run.concatInParallel(s.columns, parts)
	if err != nil {
		return nil, err
	}
	for i := range s.workers {
		s.workers[i].chunks = nil
		s.workers[i].memory.release()
	}
	s.fill(t, all, s.run.pool.threads)
	if t.memory.tryResize(t.size() + rows*rankBytesPerRow) {
		if s.rank(t); t.ranks != nil || t.memory.tryResize(t.size()+s.hashingBytes(rows, (&vector.Batch{Cols: t.keys}).Size())) {
			return t, nil
		}
	}
	// The table's reservation passes to the workers, who each spill a share of it.
	for i := range s.workers {
		s.workers[i].chunks = []chunk{{rows: all.Slice(nil, rows*i/len(s.workers), rows*(i+1)/len(s.workers))}}
	}
	s.workers[0].memory = t.memory
	return nil, nil
}
