package exec

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/skip"
)

// ChangeTarget is the table that a Change is applied to, and where its new files go.
type ChangeTarget struct {
	Name string
	// Start is the table as the statement found it. Snapshot has the same files, and the schema to write.
	Start, Snapshot *delta.Snapshot
	// NewWriters is called once by each worker that has rows to write, never concurrently. They join the team.
	NewWriters func(*delta.Team) ChangeWriters
}

// ChangeWriters are one worker's.
type ChangeWriters struct {
	// Rows takes all rows of the new files. In a table that tracks rows, each ends with the id and
	// commit version that it keeps, or NULLs.
	Rows Writer
	// Checked hands inserted and updated rows on to Rows, if they obey the table's rules.
	Checked Writer
	// Feed, if not nil, takes the change feed: the table's columns and then _change_type.
	Feed Writer
}

// ChangeResult is what a Change did, and what is left for the caller to stage.
type ChangeResult struct {
	// Counts has the number of rows for each clause of the plan, and Added those of its Added.
	Counts []int64
	Added  int64
	// Copied is the number of unchanged rows that were written again.
	Copied int64
	// Removed are the files to remove, and Deleted the rows to delete from others.
	Removed []int
	Deleted map[int]*roaring64.Bitmap
	// Reads is what the result depends on.
	Reads                 *Reads
	ScanTime, RewriteTime time.Duration
}

// Change runs a plan that changes a table. It first finds the rows that change, reading only the
// columns that this takes, and writes their new values. Then it copies the rest of their files.
// After an error the caller must discard what was written.
func (rt *Runtime) Change(ctx context.Context, c *plan.Change, target ChangeTarget) (_ *ChangeResult, err error) {
	defer sqlerr.Recover(&err)
	r := rt.newRun(ctx)
	defer r.account.close()
	defer r.notices.deliver()
	r.reads = &Reads{rt: rt, snapshots: []*delta.Snapshot{target.Start, target.Snapshot}}
	s := r.newChangeSink(c, target)
	result := &ChangeResult{Counts: make([]int64, len(c.Effects)), Reads: r.reads}

	start := time.Now()
	if whole := s.wholeFileScan(); whole != nil {
		r.watch(whole)
		result.Removed, result.Counts[0], err = r.chooseWholeFiles(whole)
		r.stats[whole].opened.Store(true)
		r.stats[whole].rows.Store(result.Counts[0])
		s.noFeed = true
	} else {
		err = r.drainNode(c.Query.Root, s.changedRows)
	}
	if err == nil && c.Added != nil {
		err = r.drainNode(c.Added.Root, s.addedRows)
	}
	if err != nil {
		return nil, err
	}
	result.ScanTime, start = time.Since(start), time.Now()

	emptied, rest := s.lostRows()
	result.Removed = append(result.Removed, emptied...)
	if target.Snapshot.WritesDeletionVectors() {
		result.Deleted = rest
	} else if len(rest) > 0 {
		result.Removed = slices.AppendSeq(result.Removed, maps.Keys(rest))
		if err := r.drainNode(rt.remainingRows(target, rest), s.copiedRows); err != nil {
			return nil, err
		}
	}
	slices.Sort(result.Removed)
	r.opening.Store(nil)
	err = s.close(result)
	for _, count := range result.Counts {
		r.wrote(count)
	}
	r.wrote(result.Added)
	result.RewriteTime = time.Since(start)
	return result, err
}

func (r *run) drainNode(n plan.Node, to func(*worker) consumer) error {
	r.watch(n)
	segments, err := r.open(n)
	if err != nil {
		return err
	}
	return r.drain(r.ctx, segments, sink{consumer: r.paced(to)})
}

// wholeFileScan returns the scan of a plan that only deletes, by a condition on partition columns.
func (s *changeSink) wholeFileScan() *plan.Scan {
	if !slices.Equal(s.Effects, []plan.Effect{plan.Deletes}) || s.Repeats != plan.NeverRepeats {
		return nil
	}
	n := s.Query.Root
	for p, ok := n.(*plan.Project); ok; p, ok = n.(*plan.Project) {
		n = p.Input
	}
	scan, ok := n.(*plan.Scan)
	if !ok || s.run.readsAll {
		return nil
	}
	partitions := plan.ColumnSet{}
	for i, column := range scan.Columns {
		partitions[column] = scan.Ordinals[i] >= 0 && s.target.Snapshot.IsPartitionColumn(scan.Field(i).Name)
	}
	if slices.ContainsFunc(scan.Filters, func(e plan.Expr) bool { return !partitions.Covers(e) || plan.IsVolatile(e) }) {
		return nil
	}
	return scan
}

// chooseWholeFiles returns the files that such a scan would read, and their number of rows. It opens
// only those for which the log has no count.
func (r *run) chooseWholeFiles(n *plan.Scan) (files []int, rows int64, err error) {
	resolved, err := r.resolveScalars(n)
	if err != nil {
		return nil, 0, err
	}
	s, err := r.newScan(resolved.(*plan.Scan), n)
	if err != nil {
		return nil, 0, err
	}
	chosen, err := s.readFiles(r.ctx)
	if err != nil {
		return nil, 0, err
	}
	s.countFiles(len(chosen))
	for _, number := range chosen {
		f := s.table.File(int(number))
		if f.Rows == skip.Unknown {
			file, err := s.openFile(r.ctx, int(number))
			if err != nil {
				return nil, 0, err
			}
			f.Rows = file.NumRows()
		}
		files, rows = append(files, int(number)), rows+f.Rows-f.Deleted
	}
	return files, rows, nil
}
