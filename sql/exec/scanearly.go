package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/sql/exec/internal/fetch"
	"github.com/deltasql/deltasql/sql/plan"
)

// earlyBytes is about how much a scan fetches before its turn, when the keys of a join may yet rule it out.
const earlyBytes = 32 << 20

// remoteScan is what is known of a scan of an object store before it is opened.
type remoteScan struct {
	// limit is the number of rows after which a LIMIT ends it, or allRows.
	limit int64

	mu     sync.Mutex
	window *fetch.Window
	opened bool
}

// takeOver returns the window of the early reads, or nil, and keeps any more from starting. e may be nil.
func (e *remoteScan) takeOver() *fetch.Window {
	if e == nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	window := e.window
	e.opened, e.window = true, nil
	return window
}

// surveyRemoteScans starts the first reads of all of a plan's remote scans, which would otherwise wait
// for the network one after the other.
func (r *run) surveyRemoteScans(root plan.Node) {
	r.findRemoteScans(root, allRows, map[*plan.Subplan]bool{})
	if len(r.remoteScans) < 2 {
		return
	}
	for n, e := range r.remoteScans {
		known := *n
		known.Filters = withoutSubqueries(n.Filters)
		s, err := r.newScan(&known, n)
		if err != nil {
			continue
		}
		if _, isText := s.table.fileSet.(*textFiles); !isText {
			r.fetcher().Go(func(ctx context.Context) { s.readEarly(ctx, e) })
		}
	}
}

// findRemoteScans is given the number of n's rows that are wanted.
func (r *run) findRemoteScans(n plan.Node, limit int64, seen map[*plan.Subplan]bool) {
	below := int64(allRows)
	switch n := n.(type) {
	case *plan.Scan:
		if t, ok := n.Table.(*fileTable); ok && t.isRemote() {
			if len(n.Filters) > 0 || t.rt.readsAll || r.remoteScans[n] != nil {
				limit = allRows
			}
			if r.remoteScans == nil {
				r.remoteScans = map[*plan.Scan]*remoteScan{}
			}
			r.remoteScans[n] = &remoteScan{limit: limit}
		}
	case *plan.Project:
		below = limit
	case *plan.Limit:
		if n.Count == 0 {
			return
		}
		if n.Count != plan.NoLimit && n.Count < allRows-n.Offset {
			below = n.Count + n.Offset
		}
	}
	for _, input := range plan.Inputs(n) {
		r.findRemoteScans(*input, below, seen)
	}
	for _, s := range plan.Subplans(n) {
		if !seen[s] {
			seen[s] = true
			r.findRemoteScans(s.Root, allRows, seen)
		}
	}
}

// readEarly fetches the start of a scan, unless an earlier statement had the same one: what that
// needed is cached, and what it turned out not to need must not be asked for again and again.
func (s *scan) readEarly(ctx context.Context, e *remoteScan) {
	files, err := s.chooseFiles(ctx)
	if err != nil {
		return
	}
	files = s.enoughFiles(files)
	files = files[:min(len(files), s.run.filesAtOnce())]
	hash := xxhash.New()
	_, _ = fmt.Fprintln(hash, s.stored)
	for _, file := range files {
		_, _ = fmt.Fprintln(hash, s.table.File(int(file)))
	}
	if !s.run.columns.FirstScan(s.table.ID(), string(hash.Sum(nil)), s.run.began) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.opened {
		return
	}
	e.window = s.run.fetcher().NewWindow(fetch.Course{
		Units: len(files), Meter: s.stats.meter, AheadBytes: earlyBytes, AheadUnits: len(files), Speculative: true,
		Plan: func(ctx context.Context, unit int) []fetch.Read {
			return s.readsOf(ctx, scanMorsel{file: int(files[unit]), rowGroup: wholeFile}, earlyBytes)
		},
	})
	e.window.Start()
}
