package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/exec/internal/hashkey"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/vector"
)

// spilledSides is both sides of a join, divided alike.
type spilledSides struct {
	build, probe *partitions
	// heavy, if isolates is set, is the hash of the rows that are set aside.
	heavy    uint64
	isolates bool
}

func (s *spilledSides) targets(a *vector.Arena, keys []*vector.Vector, n int) []int32 {
	hashes := hashkey.HashRows(a, keys, n)
	targets := s.build.targets(a, hashes)
	for i, hash := range hashes {
		if s.isolates && hash == s.heavy {
			targets[i] = s.build.aside()
		}
	}
	return targets
}

func (s *spilledSides) close() {
	s.build.file.Close()
	s.probe.file.Close()
}

// openSpilled divides the probe side as the build side was, and then joins each pair of partitions on one worker.
func (j *join) openSpilled(probe []segment, build *partitions) ([]segment, error) {
	r := j.run
	stored, later := j.overStoredRows()
	probed, err := r.newPartitions(plan.Types(stored), 0, build.bits)
	if err != nil {
		return nil, err
	}
	sides, writers := &spilledSides{build: build, probe: probed}, make([]*partitionWriter, r.pool.threads)
	segments := then(probe, func(w *worker, next consumer) consumer {
		if writers[w.id] == nil {
			writers[w.id] = probed.newWriter(j.quota)
		}
		return j.probeSpiller(w, sides, stored, later.probeKeysAt, writers[w.id], next)
	})
	segments = append(segments, segment{open: func(ctx context.Context) (source, error) {
		err := r.pool.parallel(ctx, len(writers), len(writers), func(w *worker) task {
			return func(i int) error { return writers[i].close(w) }
		})
		return source{morsels: len(build.parts), reader: func(w *worker, emit consumer) task {
			p := &partitionJoiner{prober: later.newProber(w, emit)}
			return func(part int) error { return p.joinPartition(sides, part) }
		}}, err
	}})
	return finally(segments, sides.close), nil
}

// overStoredRows returns what is stored of a probing row, which has passed the guards, and the join of such rows.
func (j *join) overStoredRows() ([]plan.Expr, *join) {
	needed := plan.SetOf(j.node.Output())
	needed.Add(j.residuals...)
	stored := columnList(plan.Exprs(slices.DeleteFunc(slices.Clone(j.probeLayout), func(c *plan.Column) bool { return !needed[c] })))
	later := *j
	later.probeKeysAt, later.guards, later.probeLayout = stored.addAll(j.probeKeys), nil, nil
	for _, e := range stored {
		column, isColumn := e.(*plan.Column)
		if !isColumn {
			column = &plan.Column{Type: e.DataType()}
		}
		later.probeLayout = append(later.probeLayout, column)
	}
	later.probeKeys = plan.Exprs(pick(later.probeLayout, later.probeKeysAt))
	later.probeOutput = positionsIn(later.probeLayout, j.node.Output())
	return stored, &later
}

// probeSpiller stores the probing rows that may have a match, and is done with the others at once.
func (j *join) probeSpiller(w *worker, sides *spilledSides, stored []plan.Expr, keysAt []int, to *partitionWriter, next consumer) consumer {
	a, compiler := w.arena, w.compiler(j.probeLayout)
	guards, values := compiler.CompileAll(j.guards), compiler.CompileAll(stored)
	store := func(frame *eval.Frame) ([]int32, error) {
		cols, err := values.Eval(frame)
		if err != nil {
			return nil, err
		}
		keys := &vector.Batch{Len: frame.Len, Cols: pick(cols, keysAt)}
		targets := sides.targets(a, keys.Cols, keys.Len)
		rows := slices.DeleteFunc(j.rowsWithKeys(a, keys), func(row int32) bool { return sides.build.parts[targets[row]].rows == 0 })
		if len(rows) == 0 {
			return nil, nil
		}
		err = to.add(w, selectRows(a, &vector.Batch{Len: frame.Len, Cols: cols}, rows), vector.Gather(a, targets, rows))
		if frame.Rows() != nil {
			rows = vector.Gather(a, frame.Rows(), rows)
		}
		return rows, err
	}
	return func(b *vector.Batch) error {
		var rows []int32
		frame, err := guards.Keep(a, eval.NewFrame(b))
		if err == nil && frame.Len > 0 {
			rows, err = store(frame)
		}
		if err != nil || len(rows) == b.Len || !j.keepsUnmatchedProbe() {
			return err
		}
		unmatched := selectRows(a, b, eval.Complement(a, rows, b.Len))
		return next(j.byMatch(a, unmatched, j.probeOutput, vector.Zeroed[bool](a, unmatched.Len)))
	}
}

// partitionJoiner is one worker's part in joining spilled rows.
type partitionJoiner struct{ *prober }

func (p *partitionJoiner) joinPartition(sides *spilledSides, part int) error {
	a, build, probe := p.w.arena, &sides.build.parts[part], &sides.probe.parts[part]
	if probe.rows == 0 {
		if !p.keepsUnmatchedBuilt() {
			return nil
		}
		return sides.build.read(p.w, build.blocks, func(b *vector.Batch) error {
			return p.next(p.byMatch(a, b, p.buildOutput, vector.Zeroed[bool](a, b.Len)))
		})
	}
	// Dividing reads and writes both sides once more, and saves the passes over the probing rows but one.
	const rowCost = 16
	buildCost, probeCost := build.bytes+rowCost*build.rows, probe.bytes+rowCost*probe.rows
	extraPasses := p.tableBytes(build.rows, build.bytes) / p.allowance()
	divisible := len(p.node.Keys) > 0 && part != int(sides.build.aside()) && sides.build.round+1 < maxPartitionRounds
	if divisible && extraPasses > 1+buildCost/probeCost {
		return p.divide(sides, build, probe)
	}
	return p.joinInPasses(sides, build, probe)
}

// allowance is how large this worker's table may be.
func (p *partitionJoiner) allowance() int {
	return max(p.quota.room()/p.run.pool.threads, leastWorkerBytes)
}

// tableBytes is the most that loading and indexing spilled rows takes.
func (j *join) tableBytes(rows, bytes int) int {
	return bytes + max(bytes, rows*(indexBytesPerRow+j.trackingBytesPerRow())+max(rows*rankBytesPerRow, j.hashingBytes(rows, bytes)))
}

// divide spreads a pair of partitions over smaller ones, and joins those. No hash can divide the
// rows of one key, so the commonest gets a partition to itself.
func (p *partitionJoiner) divide(sides *spilledSides, build, probe *partition) (err error) {
	r, w := p.run, p.w
	finer := &spilledSides{isolates: true}
	if finer.heavy, err = p.commonestHash(sides.build, build.blocks); err != nil {
		return err
	}
	bits := min(partitionBits(r.stagingBytes(p.quota)), partitionBits(4*partitionBlockBytes*(p.tableBytes(build.rows, build.bytes)/p.allowance())))
	if finer.build, err = r.newPartitions(sides.build.columns, sides.build.round+1, bits); err != nil {
		return err
	}
	if finer.probe, err = r.newPartitions(sides.probe.columns, sides.build.round+1, bits); err != nil {
		return err
	}
	defer finer.close()
	to := finer.build.newWriter(p.quota)
	err = sides.build.read(w, build.blocks, func(b *vector.Batch) error {
		return to.add(w, b, finer.targets(w.arena, pick(b.Cols, p.buildKeysAt), b.Len))
	})
	if err = cmp.Or(err, to.close(w)); err != nil {
		return err
	}
	to = finer.probe.newWriter(p.quota)
	err = sides.probe.read(w, probe.blocks, p.probeSpiller(w, finer, plan.Exprs(p.probeLayout), p.probeKeysAt, to, p.next))
	err = cmp.Or(err, to.close(w))
	for part := 0; part < len(finer.build.parts) && err == nil; part++ {
		err = p.joinPartition(finer, part)
	}
	return err
}

// commonestHash returns the hash that most rows in a sample of the blocks have, if there is one, and else any of theirs.
func (p *partitionJoiner) commonestHash(build *partitions, blocks []spill.Block) (leader uint64, err error) {
	const sampled = 16
	var sample []spill.Block
	for i := 0; i < len(blocks); i += len(blocks)/sampled + 1 {
		sample = append(sample, blocks[i])
	}
	lead := 0
	err = build.read(p.w, sample, func(b *vector.Batch) error {
		for _, hash := range hashkey.HashRows(p.w.arena, pick(b.Cols, p.buildKeysAt), b.Len) {
			if lead == 0 {
				leader = hash
			}
			lead += 2*vector.Bit(hash == leader) - 1
		}
		return nil
	})
	return leader, err
}

// joinInPasses builds as many rows as fit, passes the probing rows by them, and repeats that with the rest.
func (p *partitionJoiner) joinInPasses(sides *spilledSides, build, probe *partition) error {
	memory := p.quota.reservation()
	defer memory.release()
	defer p.use(&joinTable{}, 0)
	waiting := make([]probeBlock, len(probe.blocks))
	for i, block := range probe.blocks {
		waiting[i].Block = block
	}
	for rest := build.blocks; len(rest) > 0 && len(waiting) > 0; {
		p.use(&joinTable{}, 0)
		n, err := p.reserveTable(&memory, rest, probe.rows/8)
		if err != nil {
			return err
		}
		t, err := p.load(sides.build, rest[:n])
		if err != nil {
			return err
		}
		rest = rest[n:]
		p.use(t, 0)
		if waiting, err = p.pass(sides.probe, waiting, len(rest) == 0); err != nil {
			return err
		}
		if p.tracksBuilt() {
			err = p.run.inBatches(p.w, 0, t.built.Len, func(from, to int) error { return p.emit(p.builtRows(p.w.arena, t, from, to)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reserveTable returns how many of the blocks, at least one, it has found room for besides extra bytes.
func (p *partitionJoiner) reserveTable(memory *reservation, blocks []spill.Block, extra int) (int, error) {
	for allowance := p.allowance(); ; allowance /= 2 {
		n, rows, bytes := 1, blocks[0].Rows, blocks[0].Bytes
		for ; n < len(blocks) && rows < maxHeldRows/2 && p.tableBytes(rows+blocks[n].Rows, bytes+blocks[n].Bytes) <= allowance; n++ {
			rows, bytes = rows+blocks[n].Rows, bytes+blocks[n].Bytes
		}
		size := p.tableBytes(rows, bytes) + extra
		if n == 1 || allowance <= leastWorkerBytes {
			return n, memory.resize(size)
		} else if memory.tryResize(size) {
			return n, nil
		}
	}
}

func (p *partitionJoiner) load(build *partitions, blocks []spill.Block) (*joinTable, error) {
	batches := make([]*vector.Batch, len(blocks))
	for i, block := range blocks {
		var err error
		if batches[i], err = build.file.Read(nil, block, build.columns); err != nil {
			return nil, err
		}
		if err := p.w.checkpoint(); err != nil {
			return nil, err
		}
	}
	all := batches[0]
	if len(batches) > 1 {
		all = concatBatches(build.columns, batches)
	}
	t := &joinTable{}
	p.fill(t, all, 1)
	p.rank(t)
	return t, p.index(t, func(n int, do func(w *worker, unit int) error) (err error) {
		mark := p.w.arena.Mark()
		for unit := 0; unit < n && err == nil; unit++ {
			err = do(p.w, unit)
			p.w.arena.Release(mark)
		}
		return err
	})
}

// probeBlock is probing rows, and which of them have matched in earlier passes.
type probeBlock struct {
	spill.Block
	hit vector.Bitmap
}

// pass probes the table with blocks, and returns those that the next table must see.
func (p *partitionJoiner) pass(probe *partitions, blocks []probeBlock, last bool) ([]probeBlock, error) {
	existence, waiting, matchedUpTo := !p.node.Kind.KeepsRight(), blocks[:0], 0
	for i, block := range blocks {
		if existence && p.builtHit != nil {
			for matchedUpTo < len(p.builtHit) && p.builtHit[matchedUpTo] {
				matchedUpTo++
			}
			if matchedUpTo == len(p.builtHit) {
				return append(waiting, blocks[i:]...), nil
			}
		}
		err := probe.read(p.w, []spill.Block{block.Block}, func(b *vector.Batch) error {
			if err := p.find(b, block.hit); err != nil {
				return err
			}
			if p.hit != nil && (last || existence && !slices.Contains(p.hit, false)) {
				return p.emit(p.byMatch(p.w.arena, b, p.probeOutput, p.hit))
			}
			for row, hit := range p.hit {
				if hit && block.hit == nil {
					block.hit = vector.AllNull(nil, b.Len)
				}
				if hit {
					block.hit.Set(row)
				}
			}
			waiting = append(waiting, block)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return waiting, nil
}
