package exec

import (
	"slices"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/vector"
)

// feed is a list of arguments, with the filter on them, and the calls that take it.
type feed struct {
	args   []plan.Expr
	filter plan.Expr
	calls  []int
	// distinct, for DISTINCT calls, first gathers the distinct values of the keys and arguments.
	distinct *grouping
	// counted says that distinct also counts its values, for calls that take those counts instead of rows.
	counted bool
}

// isCounted reports whether a call has a grouping count its values, which unlike its own state can be spilled in parts.
func isCounted(call plan.AggregateCall) bool { return call.Fn.OfCounts != nil && !call.Distinct }

func (r *run) openAggregate(n *plan.Aggregate) ([]segment, error) {
	if sets := asGroupingSets(n); sets != nil {
		r.stats.absorb(n.Input)
		return r.openGroupingSets(sets)
	}
	g, err := r.aggregate(n)
	if err != nil {
		return nil, err
	}
	return g.results()
}

// aggregate reads all of n's input into groups.
func (r *run) aggregate(n *plan.Aggregate) (*grouping, error) {
	functions, ordered := make([]*function.Aggregate, len(n.Calls)), false
	for i, call := range n.Calls {
		functions[i], ordered = call.Fn, ordered || call.Fn.Ordered
		if isCounted(call) {
			functions[i] = call.Fn.OfCounts
		}
	}
	outer := r.orderMatters
	r.orderMatters = ordered
	segments, err := r.open(n.Input)
	if r.orderMatters = outer; err != nil {
		return nil, err
	}
	main, feeds := r.newGrouping(plan.Types(n.Keys), functions), r.feedsOf(n)
	err = r.drain(r.ctx, segments, sink{serial: ordered, consumer: func(w *worker) consumer {
		return aggregateRows(w, n, main, feeds)
	}})
	for _, f := range feeds {
		if err == nil && f.distinct != nil {
			err = r.aggregateDistinct(main, f, ordered)
		}
	}
	return main, err
}

func (r *run) feedsOf(n *plan.Aggregate) []*feed {
	var feeds []*feed
	var index plan.Index
	for i, call := range n.Calls {
		inputs, counted := append([]plan.Expr{call.Filter}, call.Args...), isCounted(call)
		at := index.Find(func(at int) bool {
			f := feeds[at]
			return (call.Distinct || counted) == (f.distinct != nil) && counted == f.counted &&
				plan.Equal(f.filter, call.Filter) && slices.EqualFunc(f.args, call.Args, plan.Equal)
		}, inputs...)
		if at < 0 {
			index.Add(inputs...)
			at, feeds = len(feeds), append(feeds, &feed{args: call.Args, filter: call.Filter, counted: counted})
			if values := plan.Types(slices.Concat(n.Keys, call.Args)); call.Distinct {
				feeds[at].distinct = r.newGrouping(values, nil)
			} else if counted {
				feeds[at].distinct = r.newGrouping(values, []*function.Aggregate{function.RowCount})
			}
		}
		if call.Distinct && call.Fn.Ordered {
			// A group's values stay in the order they came only if they are spilled together.
			feeds[at].distinct.spreadBy = len(n.Keys)
		}
		feeds[at].calls = append(feeds[at].calls, i)
	}
	return feeds
}

func aggregateRows(w *worker, n *plan.Aggregate, main *grouping, feeds []*feed) consumer {
	compiler := w.compiler(n.Input.Output())
	keyExprs := compiler.CompileAll(n.Keys)
	args, filters := make([]eval.List, len(feeds)), make([]eval.List, len(feeds))
	// An unfiltered DISTINCT call brings every group along later.
	needsGroups := len(feeds) == 0
	for i, f := range feeds {
		args[i] = compiler.CompileAll(f.args)
		if f.filter != nil {
			filters[i] = eval.List{compiler.Compile(f.filter)}
		}
		needsGroups = needsGroups || f.distinct == nil || f.filter != nil
	}
	local := main.local(w)
	return func(b *vector.Batch) error {
		frame := eval.NewFrame(b)
		keys, err := keyExprs.Eval(frame)
		if err != nil {
			return err
		}
		var ids []int32
		if needsGroups {
			ids = local.find(w.arena, keys, b.Len)
		}
		for i, f := range feeds {
			kept, err := filters[i].Keep(w.arena, frame)
			if err != nil {
				return err
			}
			if kept.Len == 0 {
				continue
			}
			values, err := args[i].Eval(kept)
			if err != nil {
				return err
			}
			if f.distinct != nil {
				keptKeys := selectRows(w.arena, &vector.Batch{Len: b.Len, Cols: keys}, kept.Rows()).Cols
				err = f.gather(w, slices.Concat(keptKeys, values), kept.Len)
			} else if ids != nil && kept.Rows() != nil {
				err = f.update(w, local, vector.Gather(w.arena, ids, kept.Rows()), values, kept.Len)
			} else {
				err = f.update(w, local, ids, values, kept.Len)
			}
			if err != nil {
				return err
			}
		}
		return main.account(w, local)
	}
}

// gather adds n rows of keys and arguments to the distinct ones.
func (f *feed) gather(w *worker, values []*vector.Vector, n int) error {
	seen := f.distinct.local(w)
	if ids := seen.find(w.arena, values, n); f.counted {
		if err := seen.update(w, 0, ids, nil, n); err != nil {
			return err
		}
	}
	return f.distinct.account(w, seen)
}

func (f *feed) update(w *worker, s *groups, ids []int32, args []*vector.Vector, n int) error {
	if len(f.calls) > 1 {
		for i, arg := range args {
			if arg.Codes != nil && arg.Layout().Width() > 0 {
				args[i] = arg.Dense(w.arena)
			}
		}
	}
	for _, call := range f.calls {
		if err := s.update(w, call, ids, args, n); err != nil {
			return err
		}
	}
	return nil
}

// aggregateDistinct gives a feed's calls each distinct list of arguments once for each group.
func (r *run) aggregateDistinct(main *grouping, f *feed, serial bool) error {
	distinct, err := f.distinct.results()
	if err != nil {
		return err
	}
	keys := len(main.keyTypes)
	return r.drain(r.ctx, distinct, sink{serial: serial, consumer: func(w *worker) consumer {
		local := main.local(w)
		return func(b *vector.Batch) error {
			if err := f.update(w, local, local.find(w.arena, b.Cols[:keys], b.Len), b.Cols[keys:], b.Len); err != nil {
				return err
			}
			return main.account(w, local)
		}
	}})
}
