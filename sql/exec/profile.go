package exec

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sql/plan"
)

// A profile keeps a statement's latest plans, within these bounds.
const (
	maxPlanOperators = 500
	maxPlans         = 32
	maxPlanBytes     = 128 << 10
	// operatorBytes is about what an operator takes besides its detail.
	operatorBytes = 160
)

// Profile gathers what the plans of one statement do, and may be read while they run. It holds only text
// and counters, so it keeps no table, file or batch alive.
type Profile struct {
	// Shows says whether a constant may be spelled in an operator's detail.
	Shows func(*plan.Const) bool

	readRows, readFiles, prunedFiles, readBytes, writtenRows, spilledBytes atomic.Int64

	mu    sync.Mutex
	plans []*planOutline
	// begun counts the plans, those that were dropped too, and bytes is the size of the rest.
	begun, bytes int
}

// planOutline is a plan as a Profile keeps it.
type planOutline struct {
	number, bytes int
	operators     []outlinedOperator
	complete      bool
}

type outlinedOperator struct {
	parent              int
	name, detail, table string
	// stats is nil for the heading of a subplan.
	stats *operatorStats
}

type profileKey struct{}

// WithProfile returns a context whose plans are counted on p, or nowhere if that is nil.
func WithProfile(ctx context.Context, p *Profile) context.Context {
	return context.WithValue(ctx, profileKey{}, p)
}

func profileOf(ctx context.Context) *Profile {
	p, _ := ctx.Value(profileKey{}).(*Profile)
	return p
}

func (p *Profile) add(lines []plan.Line, complete bool, stats planStats) {
	outline := &planOutline{operators: make([]outlinedOperator, len(lines)), complete: complete}
	for i, line := range lines {
		o := outlinedOperator{parent: line.Parent, name: line.Operator, detail: line.Detail, stats: stats[line.Node]}
		if scan, ok := line.Node.(*plan.Scan); ok {
			o.table = o.detail[:min(len(o.detail), len(scan.Table.Name()))]
		}
		if outline.bytes > maxPlanBytes/2 {
			o.name, o.detail, o.table = strings.Clone(o.name), "...", ""
		}
		outline.operators[i] = o
		outline.bytes += operatorBytes + len(o.detail)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	outline.number = p.begun
	p.plans, p.begun, p.bytes = append(p.plans, outline), p.begun+1, p.bytes+outline.bytes
	for len(p.plans) > maxPlans || len(p.plans) > 1 && p.bytes > maxPlanBytes {
		p.bytes -= p.plans[0].bytes
		p.plans = slices.Delete(p.plans, 0, 1)
	}
}

// Restart is called before a statement is run again. It forgets the plans so far, and what they wrote.
func (p *Profile) Restart() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plans, p.begun, p.bytes = nil, 0, 0
	p.writtenRows.Store(0)
}

// Bytes is about the memory that the profile's plans take.
func (p *Profile) Bytes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes
}

// Work is the sums over a statement's plans.
type Work struct {
	// ReadRows were read from files, before any filter. ReadBytes is the size of the ReadFiles.
	ReadRows, ReadFiles, PrunedFiles, ReadBytes int64
	// WrittenRows were inserted, updated or deleted.
	WrittenRows, SpilledBytes int64
}

// Work returns the sums so far.
func (p *Profile) Work() Work {
	return Work{p.readRows.Load(), p.readFiles.Load(), p.prunedFiles.Load(), p.readBytes.Load(), p.writtenRows.Load(), p.spilledBytes.Load()}
}

// Operator is what one operator of a plan has done.
type Operator struct {
	// Plan counts the statement's plans from 0, and ID the plan's operators in preorder. Parent is -1 for the root.
	Plan, ID, Parent int
	// Name is the first word of EXPLAIN's line, and Detail the rest. A scan's starts with Table.
	Name, Detail, Table string
	// Ran is false if it has not run by itself, and so has no Rows or Time.
	Ran  bool
	Rows int64
	Time time.Duration
	Note string
}

// Operators returns those of the plans that are kept. ended says that the statement has.
func (p *Profile) Operators(ended bool) (all []Operator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, outline := range p.plans {
		all = slices.Grow(all, len(outline.operators))
		for id, o := range outline.operators {
			out := Operator{Plan: outline.number, ID: id, Parent: o.parent, Name: o.name, Detail: o.detail, Table: o.table}
			if s := o.stats; s != nil {
				out.Ran, out.Rows, out.Time, out.Note = s.ran(), s.rows.Load(), time.Duration(s.busy.Load()), s.remark(ended)
			}
			if id == 0 && !outline.complete {
				out.Note = strings.TrimPrefix(out.Note+"; the plan is too large to be listed whole", "; ")
			}
			all = append(all, out)
		}
	}
	return all
}

// wrote counts rows for the statement, if it has a profile.
func (r *run) wrote(rows int64) {
	if r.profile != nil {
		r.profile.writtenRows.Add(rows)
	}
}
