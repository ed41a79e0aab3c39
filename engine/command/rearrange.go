package command

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/engine/command/internal/layout"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	// cubeBytes is the most that is put in order together, once decoded. It bounds the disk that this takes.
	cubeBytes = 4 << 30
	// decodedGrowth guesses how much larger stored bytes are in memory.
	decodedGrowth = 4
)

// rearrangement moves a table's rows into other files, and changes none of them.
type rearrangement struct {
	env   *Env
	name  string
	write *txn.Write
	// table is the snapshot before the change, in which files have their numbers.
	table      *delta.Snapshot
	sizes      FileSizes
	candidates []int
	// keys is nil for a compaction. With liquid, they are the table's CLUSTER BY columns.
	keys   []delta.ClusterKey
	liquid bool

	started    time.Time
	bins       [][]layout.File
	partitions int
}

func (e *Env) newRearrangement(name string, w *txn.Write, sizes FileSizes) *rearrangement {
	r := &rearrangement{env: e, name: name, write: w, table: w.Snapshot, sizes: sizes, started: time.Now()}
	for file := range r.table.NumFiles() {
		r.candidates = append(r.candidates, file)
	}
	return r
}

// plan has group turn each partition's candidates into bins.
func (r *rearrangement) plan(group func([]layout.File) [][]layout.File) error {
	partitions, err := r.table.ByPartition(r.candidates)
	if err != nil {
		return err
	}
	rowBytes := int64(layout.OrderBytes * len(r.keys))
	for _, f := range r.table.Fields() {
		rowBytes += int64(max(vector.LayoutOf(f.Type).Width(), 8))
	}
	for _, numbers := range partitions {
		files := make([]layout.File, len(numbers))
		for i, number := range numbers {
			f := r.table.File(number)
			files[i] = layout.File{Number: number, Bytes: f.Size, Cube: r.table.Cube(number, r.keys)}
			if f.Deleted > 0 {
				// Without a count of rows, the file is taken to be half deleted.
				if files[i].DeletedShare = 0.5; f.Rows != skip.Unknown {
					files[i].DeletedShare = float64(f.Deleted) / float64(f.Rows)
				}
				files[i].Bytes -= int64(files[i].DeletedShare * float64(f.Size))
			}
			files[i].Memory = decodedGrowth*files[i].Bytes + max(f.Rows-f.Deleted, 0)*rowBytes
		}
		if bins := group(files); len(bins) > 0 {
			r.bins, r.partitions = append(r.bins, bins...), r.partitions+1
		}
	}
	return nil
}

// run rewrites the bins, stages the change and returns the statement's result.
func (r *rearrangement) run(ctx context.Context, operation delta.Operation) ([]Row, error) {
	removed := numbersOf(slices.Concat(r.bins...))
	if len(removed) == 0 {
		return r.report(nil, nil), nil
	}
	r.write.Rearranges = true
	if r.liquid {
		r.write.ClusteringProvider = "liquid"
	}
	if err := r.write.Remove(removed); err != nil {
		return nil, err
	}
	format, total := operation.Name+" has rewritten %d of %d rows.", int64(0)
	for _, file := range removed {
		f := r.table.File(file)
		if total += max(f.Rows-f.Deleted, 0); f.Rows == skip.Unknown {
			format = operation.Name + " has rewritten %d of at least %d rows."
		}
	}
	err := r.env.withProgress(format, total, func(done *atomic.Int64) error {
		return r.env.inParallel(ctx, len(r.bins), func(ctx context.Context, i int) error {
			if r.keys == nil {
				return r.compact(ctx, r.bins[i], done)
			}
			return r.cluster(ctx, r.bins[i], done)
		})
	})
	if err != nil {
		return nil, err
	}
	added := r.write.Files()
	operation.Metrics = r.historyMetrics(removed, added)
	r.write.Stage(r.env.signed(operation))
	return r.report(removed, added), nil
}

func numbersOf(files []layout.File) []int {
	numbers := make([]int, len(files))
	for i, f := range files {
		numbers[i] = f.Number
	}
	return numbers
}

// scan reads the live rows of some files, with the columns that a rewriter takes.
func (r *rearrangement) scan(files []int) *plan.Query {
	scan := &plan.Scan{Table: r.env.Runtime.DeltaFiles(r.name, r.table, files)}
	for i, f := range r.table.Fields() {
		scan.Columns, scan.Ordinals = append(scan.Columns, &plan.Column{Name: f.Name, Type: f.Type.Unbounded()}), append(scan.Ordinals, i)
	}
	if r.table.TracksRows() {
		scan.Hidden(plan.RowIDOrdinal)
		scan.Hidden(plan.RowCommitVersionOrdinal)
	}
	query := &plan.Query{Root: scan}
	for _, column := range scan.Columns {
		query.Fields = append(query.Fields, types.Field{Name: column.Name, Type: column.Type})
	}
	return query
}

// newWriter cuts a file short only where the sizes in the log were far off.
func (r *rearrangement) newWriter(ctx context.Context) *delta.Writer {
	const smallestCut = 1 << 20
	w := r.write.NewRewriter(ctx)
	w.LimitFileSize(max(2*r.sizes.Max, smallestCut))
	return w
}

func (r *rearrangement) compact(ctx context.Context, bin []layout.File, done *atomic.Int64) error {
	w := r.newWriter(ctx)
	if len(r.bins) < r.env.Runtime.Threads() {
		w.CompressAside()
	}
	err := r.env.Runtime.Each(ctx, r.scan(numbersOf(bin)), func(b *vector.Batch) error {
		done.Add(int64(b.Len))
		return w.Write(b)
	})
	if err != nil {
		return err
	}
	return w.Close()
}
