package exec

import (
	"slices"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/vector"
)

// join holds one side of a join in memory, and streams the other side past it. With no keys all
// built rows have the same key, which makes it a nested loop. If the side does not fit, both are spilled.
type join struct {
	run   *run
	node  *plan.Join
	quota *quota

	probeLayout, buildLayout []*plan.Column
	probeKeys, buildKeys     []plan.Expr
	// buildColumns is buildLayout and then the keys that are not in it.
	buildColumns []plan.Expr
	// buildKeysAt says where the keys lie in buildColumns, and probeKeysAt in probing rows that were spilled.
	buildKeysAt, probeKeysAt []int
	// guards use only the probe side, and residuals both sides.
	guards, residuals []plan.Expr
	// probeOutput and buildOutput say where each output column lies in that side, or are -1.
	probeOutput, buildOutput []int
	// builtNumber, if the order of the join's rows matters, numbers the built ones.
	builtNumber *plan.Column
}

func (r *run) openJoin(n *plan.Join) ([]segment, error) {
	probe, build := n.Left, n.Right
	j := &join{run: r, node: n, quota: r.newQuota("join")}
	for _, key := range n.Keys {
		j.probeKeys, j.buildKeys = append(j.probeKeys, key.Left), append(j.buildKeys, key.Right)
	}
	if n.BuildLeft {
		probe, build, j.probeKeys, j.buildKeys = build, probe, j.buildKeys, j.probeKeys
	}
	j.arrange(probe.Output(), build.Output())
	t, spilled, err := j.build(build)
	if err != nil {
		return nil, err
	}
	if spilled == nil {
		return j.openResident(probe, t)
	}
	segments, err := r.open(probe)
	if err != nil {
		return nil, err
	}
	if j.builtNumber != nil {
		return j.openSpilledInOrder(segments, spilled)
	}
	return j.openSpilled(segments, spilled)
}

func (j *join) openResident(probe plan.Node, t *joinTable) ([]segment, error) {
	// Opening the probe side needs only the keys, so a large index is built meanwhile.
	var segments []segment
	pushed := &pushedKeys{join: j, table: t, memory: j.quota.reservation()}
	err := alongside(t.built.Len >= largeBuildRows, func() error {
		if err := j.index(t, j.run.each); err != nil {
			return err
		}
		return t.memory.resize(t.size())
	}, func() (err error) {
		segments, err = pushed.openProbe(probe)
		return err
	})
	if err != nil {
		return nil, err
	}
	segments = then(segments, func(w *worker, next consumer) consumer {
		p := j.newProber(w, next)
		p.use(t, w.id)
		return p.consume
	})
	if j.tracksBuilt() {
		segments = append(segments, segmentsOf(j.run.rowSource(t.built.Len, func(w *worker, from, to int) (*vector.Batch, error) {
			return j.builtRows(w.arena, t, from, to), nil
		}))...)
	}
	return finally(segments, func() {
		t.memory.release()
		*t = joinTable{}
		pushed.release()
	}), nil
}

// keepsUnmatchedProbe reports whether a probing row without a match can be output.
func (j *join) keepsUnmatchedProbe() bool {
	kind := j.node.Kind
	return kind == plan.FullJoin || !j.node.BuildLeft && kind != plan.InnerJoin && kind != plan.SemiJoin
}

// tracksBuilt reports whether built rows are output after the probe, by whether they matched.
func (j *join) tracksBuilt() bool {
	return j.node.Kind == plan.FullJoin || j.node.BuildLeft && j.node.Kind != plan.InnerJoin
}

// keepsUnmatchedBuilt reports whether a built row without a match is output.
func (j *join) keepsUnmatchedBuilt() bool { return j.tracksBuilt() && j.node.Kind != plan.SemiJoin }

// onlyTestsKeys reports whether all that matters is whether a probing row's key was built.
func (j *join) onlyTestsKeys() bool {
	return !j.node.Kind.KeepsRight() && !j.node.BuildLeft && len(j.residuals) == 0
}

func (j *join) arrange(probe, build []*plan.Column) {
	j.probeLayout = probe
	probeSet := plan.SetOf(probe)
	needed := plan.SetOf(j.node.Output())
	for _, cond := range j.node.Conds {
		if probeSet.Covers(cond) && !plan.IsVolatile(cond) && !plan.CanFail(cond) {
			j.guards = append(j.guards, cond)
		} else {
			j.residuals = append(j.residuals, cond)
			needed.Add(cond)
		}
	}
	j.buildLayout = slices.DeleteFunc(slices.Clone(build), func(c *plan.Column) bool { return !needed[c] })
	if j.run.orderMatters {
		if j.builtNumber = numberColumn(); j.node.BuildLeft || j.node.Kind.KeepsRight() {
			j.buildLayout = append(j.buildLayout, j.builtNumber)
		}
	}
	j.probeOutput, j.buildOutput = positionsIn(j.probeLayout, j.node.Output()), positionsIn(j.buildLayout, j.node.Output())
	columns := columnList(plan.Exprs(j.buildLayout))
	j.buildKeysAt = columns.addAll(j.buildKeys)
	j.buildColumns = columns
}

// builtRows returns the output, or nil, for a range of built rows once the probe has ended.
func (j *join) builtRows(a *vector.Arena, t *joinTable, from, to int) *vector.Batch {
	matched := vector.Zeroed[bool](a, to-from)
	for _, flags := range t.matched {
		if flags != nil {
			for i, flag := range flags[from:to] {
				matched[i] = matched[i] || flag
			}
		}
	}
	return j.byMatch(a, t.built.Slice(a, from, to), j.buildOutput, matched)
}

// byMatch returns the output for rows of one side that depends only on whether they matched, or nil.
func (j *join) byMatch(a *vector.Arena, side *vector.Batch, positions []int, matched []bool) *vector.Batch {
	out := &vector.Batch{Len: side.Len, Cols: make([]*vector.Vector, len(positions))}
	for i, column := range j.node.Output() {
		switch {
		case positions[i] >= 0:
			out.Cols[i] = side.Cols[positions[i]]
		case column == j.node.Mark:
			out.Cols[i] = vector.Wrap(column.Type, matched, nil)
		default:
			out.Cols[i] = vector.Nulls(column.Type, side.Len)
		}
	}
	if j.node.Kind == plan.MarkJoin {
		return out
	}
	want := j.node.Kind == plan.SemiJoin
	rows, n := vector.Alloc[int32](a, side.Len), 0
	for i, isMatched := range matched {
		rows[n] = int32(i)
		n += vector.Bit(isMatched == want)
	}
	if n == 0 {
		return nil
	}
	return selectRows(a, out, rows[:n])
}
