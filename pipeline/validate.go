package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
)

// errAwaited stops a planning that has met a node whose columns are not known.
var errAwaited = errors.New("an input has yet to be checked")

// validation plans every node in a transaction that is rolled back, and in which each dataset has the columns
// that a run would give it. The planner's own look-ups reveal the references, so no name is missed or mistaken.
type validation struct {
	*update
	*graph
	full bool
	// path has the nodes that are being checked, each of which reads the next.
	path    []*node
	awaited *node
	// reads names what the latest planning has read, in the pipeline or outside it.
	reads []string
}

// validate fills the graph's order, or its problems.
func (u *update) validate(ctx context.Context, g *graph, full bool) {
	v := &validation{update: u, graph: g, full: full}
	notice := u.notice
	u.names.Meet, u.names.OnInput, u.notice = v.meet, v.noteRead, func(string) {} // the run says it all again
	defer func() {
		u.names.Meet, u.names.OnInput, u.notice = nil, nil, notice
		u.session.Rollback()
	}()
	before := len(g.problems)
	if u.createSchemas(ctx, g); len(g.problems) > before {
		return
	}
	for _, n := range g.nodes {
		if n.state == unchecked && ctx.Err() == nil {
			v.check(ctx, n)
		}
	}
}

func (v *validation) meet(name catalog.Name) error {
	reader, input := v.path[len(v.path)-1], v.byName[nameKey(name)]
	if left := v.departed[nameKey(name)]; left != nil && !left.kept {
		return sqlerr.New(sqlerr.UndefinedTable, "TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found: the pipeline no longer declares it.", name)
	}
	// A temporary view may read the table whose name it takes.
	if input == nil || input == reader && len(name) == 1 {
		return nil
	}
	if !slices.Contains(reader.inputs, input) {
		reader.inputs = append(reader.inputs, input)
	}
	if input.state == known {
		return nil
	}
	v.awaited = input
	return errAwaited
}

func (v *validation) noteRead(name string) {
	if !slices.Contains(v.reads, name) {
		v.reads = append(v.reads, name)
	}
}

func (v *validation) check(ctx context.Context, n *node) {
	n.state, v.path = checking, append(v.path, n)
	described := false
	if n.view != nil {
		described = v.attempt(ctx, n, func() (Text, error) { return n.text, v.defineView(ctx, n) })
		if described {
			v.log.defined(n.name, n.name.Dotted(), false, v.reads)
		}
	} else {
		described = v.checkDataset(ctx, n)
	}
	if n.state, v.path, v.order = unknown, v.path[:len(v.path)-1], append(v.order, n); described {
		n.state = known
	}
}

// checkDataset reports whether the columns are known, which they can be in spite of an error.
func (v *validation) checkDataset(ctx context.Context, n *node) bool {
	d := n.dataset
	r := &refresh{update: v.update, dataset: d, declares: true, full: v.full, dry: true}
	flows, described := d.Flows, true
	if len(flows) == 0 {
		flows = []*Flow{nil}
	}
	for _, f := range flows {
		var s *step
		passed := v.attempt(ctx, n, func() (_ Text, err error) {
			s, err = r.stageStep(ctx, f)
			return d.textAtFault(f, s), err
		})
		if f != nil && s != nil && s.planned {
			v.log.defined(d.Name, d.flowName(f.Name), f.Once, v.reads)
		}
		if passed || s != nil && s.shaped {
			r.full = false
		} else {
			described = false
		}
	}
	if !described && d.Table.Columns != nil {
		_, err := r.stageStep(ctx, nil)
		return err == nil
	}
	return described
}

// attempt plans until all the inputs that it meets have been checked, and reports whether that went well.
func (v *validation) attempt(ctx context.Context, n *node, plan func() (Text, error)) bool {
	for {
		v.awaited, v.reads = nil, nil
		text, err := plan()
		switch input := v.awaited; {
		case input == nil && err == nil:
			return true
		case input == nil:
			v.problems.add(n.name, text, err)
		case input.state == unchecked:
			v.check(ctx, input)
			continue
		case input.state == checking && err != nil:
			v.problems.add(n.name, text, v.cycle(input).At(sqlerr.From(err).Pos))
		case input.state == checking:
			v.problems.add(n.name, text, v.cycle(input))
		}
		return false
	}
}

func (v *validation) cycle(start *node) *sqlerr.Error {
	var names []string
	for _, n := range v.path[slices.Index(v.path, start):] {
		names = append(names, n.name.Dotted())
	}
	return sqlerr.New(sqlerr.InvalidRecursion, "PIPELINE_GRAPH_CYCLE", "The references form a cycle: %s reads %s.", strings.Join(names, " reads "), names[0])
}

// textAtFault is the statement that the position of a step's error is in. The flow and the step may be nil.
func (d *Dataset) textAtFault(f *Flow, s *step) Text {
	if f == nil || s == nil || s.inDeclaration {
		return d.Text
	}
	return f.text
}
