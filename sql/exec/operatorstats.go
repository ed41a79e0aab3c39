package exec

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/vector"
)

// planStats is what each operator of a running plan has done. Nodes that the run makes up have none.
type planStats map[plan.Node]*operatorStats

type operatorStats struct {
	// parent is nil for the root.
	parent *operatorStats
	opened atomic.Bool
	// absorbed says that the parent does its work.
	absorbed atomic.Bool
	rows     atomic.Int64
	// busy is the workers' time in this operator alone, in nanoseconds.
	busy atomic.Int64
	scan atomic.Pointer[scanStats]
}

// watch counts the work of the plan that r opens next, and adds it to the statement's profile.
func (r *run) watch(root plan.Node) {
	var lines []plan.Line
	var complete bool
	if r.profile = profileOf(r.ctx); r.profile != nil {
		lines, complete = plan.Outline(root, maxPlanOperators, r.profile.Shows)
	}
	if r.stats = (planStats{}); complete {
		r.stats.addOutlined(lines)
	} else {
		r.stats.add(root, nil)
	}
	r.opening.Store(r.stats[root])
	if r.profile != nil {
		r.profile.add(lines, complete, r.stats)
	}
}

// addOutlined is add without a second walk through the plan's expressions.
func (p planStats) addOutlined(lines []plan.Line) {
	all := make([]operatorStats, len(lines))
	for i, line := range lines {
		if line.Node == nil || p[line.Node] != nil {
			continue
		}
		p[line.Node] = &all[i]
		if above := line.Parent; above >= 0 && lines[above].Node == nil {
			all[i].parent = p[lines[lines[above].Parent].Node]
		} else if above >= 0 {
			all[i].parent = p[lines[above].Node]
		}
	}
}

func (p planStats) add(n plan.Node, parent *operatorStats) {
	if p[n] != nil {
		return
	}
	stats := &operatorStats{parent: parent}
	p[n] = stats
	for _, input := range plan.Inputs(n) {
		p.add(*input, stats)
	}
	for _, s := range plan.Subplans(n) {
		p.add(s.Root, stats)
	}
}

// absorb notes that the parent of n reads n's inputs itself.
func (p planStats) absorb(n plan.Node) {
	if stats := p[n]; stats != nil {
		stats.absorbed.Store(true)
	}
}

func (s *operatorStats) ran() bool { return s.opened.Load() && !s.absorbed.Load() }

// remark says what the rows and time do not.
func (s *operatorStats) remark(ended bool) string {
	switch scan := s.scan.Load(); {
	case s.absorbed.Load():
		return "done by the operator above"
	case !s.opened.Load() && ended:
		return "never run"
	case !s.opened.Load():
		return "not started"
	case scan != nil:
		return scan.String()
	}
	return ""
}

// meter is a stage for the operator's output. Time before a batch passes it is the operator's, and time
// until the batch comes back is its parent's, less what meters further up have claimed.
func (s *operatorStats) meter(w *worker, next consumer) consumer {
	parent := s.parent
	for parent != nil && parent.absorbed.Load() {
		parent = parent.parent
	}
	above := w.tallyFor(parent)
	own := w.tallyFor(s)
	return func(b *vector.Batch) error {
		own.rows += int64(b.Len)
		w.charge(own)
		err := next(b)
		w.charge(above)
		return err
	}
}

// tally is one worker's part of an operator's figures, so that workers share no counter at each batch.
type tally struct {
	// of is nil for the time that the rows' taker needs.
	of *operatorStats
	// earlier is the worker's tally before this one.
	earlier *tally
	rows    int64
	busy    time.Duration
}

// flushAfter is how much of an operator's time a worker keeps to itself.
const flushAfter = time.Millisecond

// tallyFor starts a tally. Stages are made from the top down, so a worker's latest is its source's.
func (w *worker) tallyFor(s *operatorStats) *tally {
	if w.tally == nil || w.tally.of != s {
		w.tally = &tally{of: s, earlier: w.tally}
	}
	return w.tally
}

// charge gives t the time since the worker's last charge.
func (w *worker) charge(t *tally) {
	now := time.Since(w.since)
	t.busy += now - w.charged
	if w.charged = now; t.busy > flushAfter {
		t.flush()
	}
}

// flushTallies gives the source what time is left, such as that for rows which it has all dropped.
func (w *worker) flushTallies() {
	if w.tally != nil {
		w.charge(w.tally)
	}
	for t := w.tally; t != nil; t = t.earlier {
		t.flush()
	}
}

func (t *tally) flush() {
	if t.of != nil {
		t.of.rows.Add(t.rows)
		t.of.busy.Add(int64(t.busy))
	}
	t.rows, t.busy = 0, 0
}

type scanStats struct {
	files, filesSkipped         atomic.Int64
	rowGroups, rowGroupsSkipped atomic.Int64
	// pagesSkipped counts only pages of the columns that are filtered.
	pagesSkipped atomic.Int64
	remote       atomic.Bool
	meter        *object.Meter
}

// statsOfScan gives the parts of a union the same, so that they count together.
func (r *run) statsOfScan(n *plan.Scan, remote bool) *scanStats {
	stats := &scanStats{meter: object.NewMeter(r.ctx)}
	if operator := r.stats[n]; operator != nil && !operator.scan.CompareAndSwap(nil, stats) {
		stats = operator.scan.Load()
	}
	if remote {
		stats.remote.Store(true)
	}
	return stats
}

// countFiles notes how many of the table's files are to be read.
func (s *scan) countFiles(chosen int) {
	read, skipped := int64(chosen), int64(s.table.NumFiles()-chosen)
	s.stats.files.Add(read)
	s.stats.filesSkipped.Add(skipped)
	if p := s.run.profile; p != nil {
		p.readFiles.Add(read)
		p.prunedFiles.Add(skipped)
	}
}

// countRead notes rows that have been read, and the size of files that are to be.
func (s *scan) countRead(rows, bytes int64) {
	if p := s.run.profile; p != nil {
		p.readRows.Add(rows)
		p.readBytes.Add(bytes)
	}
}

func (s *scanStats) String() string {
	text := fmt.Sprintf("files read=%d skipped=%d, row groups read=%d skipped=%d, pages skipped=%d",
		s.files.Load(), s.filesSkipped.Load(), s.rowGroups.Load(), s.rowGroupsSkipped.Load(), s.pagesSkipped.Load())
	if s.remote.Load() {
		text += fmt.Sprintf(", requests=%d bytes=%d", s.meter.Requests(), s.meter.Bytes())
	}
	return text
}
