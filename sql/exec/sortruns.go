package exec

import (
	"math"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/sql/exec/internal/sorting"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	// A run's blocks are small, since a merge holds some of every run.
	minRunBlockBytes, maxRunBlockBytes = 512, 64 << 10
	runBlocksInRoom                    = 1024
	// mergeBlocks is how many blocks' worth of memory one run takes in one worker's step of a merge.
	mergeBlocks = 8
	minFanIn    = 4
)

// sorter collects rows to be sorted. When memory is short, a worker sorts those that it holds and
// spills them as a run. A run's last column is its rows' morsel, which keeps the sort stable.
type sorter struct {
	*collector
	order []plan.SortKey
	keys  []int
	limit int

	mu   sync.Mutex
	file *spill.File
	runs []sortedRun
}

type sortedRun []spill.Block

func (r *run) newSorter(operator string, columns []*types.Type, order []plan.SortKey, keys []int) *sorter {
	s := &sorter{collector: r.newCollector(operator, columns), order: order, keys: keys, limit: math.MaxInt}
	s.cost = func(rows, bytes int) int { return bytes + max(bytes, rows*s.bytesPerRow()) }
	s.overflow = s.spillRun
	return s
}

// bytesPerRow is the memory that sorting takes while it runs.
func (s *sorter) bytesPerRow() int { return sorting.BytesPerRow + 8*len(s.keys) }

// inTurn is the sorting.Each of one worker.
func (w *worker) inTurn(n int, do func(*vector.Arena, int)) error {
	// The worker's own arena holds batches that are on their way.
	arena := w.pool.arenas.Get().(*vector.Arena)
	defer w.pool.arenas.Put(arena)
	for unit := range n {
		if err := w.checkpoint(); err != nil {
			return err
		}
		arena.Reset()
		do(arena, unit)
	}
	return nil
}

func (s *sorter) runColumns() []*types.Type { return append(slices.Clip(s.columns), types.BigInt) }

func (s *sorter) spillRun(w *worker, chunks []chunk) error {
	parts := make([]*vector.Batch, len(chunks))
	for i, c := range chunks {
		morsel := vector.Of(types.BigInt, int64(c.morsel)).Repeat(0, c.rows.Len)
		parts[i] = &vector.Batch{Len: c.rows.Len, Cols: append(slices.Clip(c.rows.Cols), morsel)}
	}
	clear(chunks)
	all := concatBatches(s.runColumns(), parts)
	rows, err := sorting.Sort(s.order, pick(all.Cols, s.keys), all.Len, s.limit, w.inTurn)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if s.file == nil {
		s.file, err = s.run.newSpillFile()
	}
	file := s.file
	s.mu.Unlock()
	if err != nil {
		return err
	}
	blocks, err := s.writeRun(w, file, nil, all, rows)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, blocks)
	return err
}

// writeRun appends the given rows of all to a run.
func (s *sorter) writeRun(w *worker, file *spill.File, to sortedRun, all *vector.Batch, rows []int32) (sortedRun, error) {
	blockBytes, mark := min(max(s.quota.room()/runBlocksInRoom, minRunBlockBytes), maxRunBlockBytes), w.arena.Mark()
	usual := max(blockBytes*all.Len/all.Size(), 1)
	for n := usual; len(rows) > 0; w.arena.Release(mark) {
		if err := w.checkpoint(); err != nil {
			return nil, err
		}
		some := all.Select(w.arena, rows[:min(n, len(rows))])
		for i, column := range some.Cols {
			some.Cols[i] = column.Flat(w.arena)
		}
		// Sorting may have brought the long rows together.
		if n = some.Len / 2; n > 0 && some.Size() > 4*blockBytes {
			continue
		}
		block, err := file.Append(some)
		if err != nil {
			return nil, err
		}
		to, rows, n = append(to, block), rows[some.Len:], min(2*some.Len, usual)
	}
	return to, nil
}

// merge returns the first columns of all the rows, in order, once some have been spilled.
func (s *sorter) merge(outputs int) (source, error) {
	if err := s.unloadAll(); err != nil {
		return source{}, err
	}
	for {
		perRun := s.run.pool.threads * mergeBlocks * s.largestBlock()
		fanIn := max(s.quota.room()/perRun, minFanIn)
		if err := s.whole.resize(min(fanIn, len(s.runs)) * perRun); err != nil {
			return source{}, err
		}
		if len(s.runs) <= fanIn {
			return s.mergedSource(outputs), nil
		}
		if err := s.mergeGroups(slices.Collect(slices.Chunk(s.runs, fanIn))); err != nil {
			return source{}, err
		}
	}
}

func (s *sorter) largestBlock() (bytes int) {
	for _, blocks := range s.runs {
		for _, block := range blocks {
			bytes = max(bytes, block.Bytes)
		}
	}
	return bytes
}

// mergeGroups makes one run of each group of runs, in a new file.
func (s *sorter) mergeGroups(groups [][]sortedRun) error {
	file, err := s.run.newSpillFile()
	if err != nil {
		return err
	}
	merged := make([]sortedRun, len(groups))
	err = s.run.each(len(groups), func(w *worker, g int) error {
		for m := s.newMerger(groups[g]); ; {
			step, err := m.take()
			if err != nil || step.keep == 0 {
				return err
			}
			all, rows, err := m.sort(w, step)
			if err == nil {
				merged[g], err = s.writeRun(w, file, merged[g], all, rows)
			}
			if err != nil {
				return err
			}
		}
	})
	s.file.Close()
	s.file, s.runs = file, merged
	return err
}

// mergedSource has a morsel for each step of the last merge. There are at most as many as blocks.
func (s *sorter) mergedSource(outputs int) source {
	m, taken := s.newMerger(s.runs), 0
	merged := source{done: func() {
		s.file.Close()
		s.release()
	}}
	for _, blocks := range s.runs {
		merged.morsels += len(blocks)
	}
	merged.reader = func(w *worker, emit consumer) task {
		return func(morsel int) error {
			s.mu.Lock()
			step, err := m.take()
			// Whichever worker comes first gets the next rows, and so their number.
			w.morsel, taken = w.morsel-morsel+taken, taken+1
			s.mu.Unlock()
			if err != nil || step.keep == 0 {
				return err
			}
			all, rows, err := m.sort(w, step)
			if err != nil {
				return err
			}
			all.Cols = all.Cols[:outputs]
			return s.run.inBatches(w, 0, len(rows), func(from, to int) error { return emit(all.Select(w.arena, rows[from:to])) })
		}
	}
	return merged
}
