package planner

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// MicroBatch is the plans that make up one step of a streaming query. They may run in any order.
type MicroBatch struct {
	Rows *plan.Query
	// Streams says that the rows come from a stream. They are the whole result so far if Complete,
	// and otherwise what the batch adds to it.
	Streams, Complete bool
	// States give the rows that each operator leaves for the next batch.
	States []*plan.Query
	// Watermarks give one BIGINT each: the batch's latest event time less the delay, or NULL.
	Watermarks []*plan.Query
}

// Batch plans the query of opts.Stream.
func Batch(ctx context.Context, opts Options) (*MicroBatch, error) {
	b := newBinder(ctx, opts)
	r, err := b.wholeQuery(opts.Stream.Query)
	if err != nil {
		return nil, err
	}
	// A query of system tables is bound from PostgreSQL's reading of its text, which has no streams.
	if b.batch == nil {
		b.batch = &incremental{mode: static}
	}
	m := &MicroBatch{Streams: b.batch.mode != static, Complete: b.batch.mode == complete}
	if m.Rows, err = b.finish(r); err != nil || opts.Stream.Describing {
		return m, err
	}
	// Optimizing changes nodes in place, so each plan is cut from a binding of its own.
	for i := range len(b.batch.states) + len(b.batch.watermarks) {
		b := newBinder(ctx, opts)
		if _, err := b.wholeQuery(opts.Stream.Query); err != nil {
			return nil, err
		}
		side, err := b.finish(slices.Concat(b.batch.states, b.batch.watermarks)[i])
		if err != nil {
			return nil, err
		}
		if i < len(b.batch.states) {
			m.States = append(m.States, side)
		} else {
			m.Watermarks = append(m.Watermarks, side)
		}
	}
	return m, nil
}

// outputMode says what the rows of a node are to its result over all batches.
type outputMode uint8

const (
	static   outputMode = iota // no stream is read
	appends                    // the rows that this batch adds
	complete                   // all rows so far
)

// incremental rewrites a query over whole streams into one over a micro-batch and the state before it.
type incremental struct {
	*binder
	*Stream
	mode outputMode
	// used are the columns that anything reads. State holds no others.
	used plan.ColumnSet
	// eventTimes are timestamps, and windows by their ends, that the watermark bounds.
	eventTimes         plan.ColumnSet
	states, watermarks []*relation
}

func (b *binder) streamingQuery(q *ast.Query) (*relation, error) {
	inner := *b
	inner.streaming, inner.ctes = streamScope{sources: map[plan.Table]bool{}}, nil
	r, err := inner.query(q, nil)
	if err != nil {
		return nil, err
	}
	in := &incremental{binder: &inner, Stream: b.options.Stream, used: plan.SetOf(r.columns()), eventTimes: plan.ColumnSet{}}
	root := in.inline(r.node)
	plan.Walk(root, func(n plan.Node) {
		in.used.Add(plan.PartsOf(n).Values()...)
		if union, ok := n.(*plan.Union); ok {
			in.used.Add(plan.Exprs(slices.Concat(union.From...))...)
		}
	})
	root, in.mode, err = in.rewrite(root)
	b.batch = in
	return r.with(root), err
}

// inline gives each use of a stream its own operators.
func (in *incremental) inline(root plan.Node) plan.Node {
	return rewriteAll(root, func(n plan.Node) plan.Node {
		shared, ok := n.(*plan.Shared)
		if !ok || !in.streaming.feeds(shared) {
			return n
		}
		return in.inline(in.unshared(shared))
	})
}

func notIncremental(what, hint string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_STREAMING_OPERATION", "%s cannot be computed batch by batch.", what).WithHint("%s", hint)
}

const useView = "A materialized view can hold any query."

func (in *incremental) rewrite(n plan.Node) (_ plan.Node, mode outputMode, err error) {
	for _, subplan := range plan.Subplans(n) {
		if in.streaming.feeds(subplan.Root) {
			return nil, 0, notIncremental("A scalar subquery of a stream", useView)
		}
	}
	var modes []outputMode
	for _, input := range plan.Inputs(n) {
		if *input, mode, err = in.rewrite(*input); err != nil {
			return nil, 0, err
		}
		modes = append(modes, mode)
	}
	switch scan, isScan := n.(*plan.Scan); {
	case isScan && in.streaming.sources[scan.Table]:
		return n, appends, nil
	case slices.Contains(modes, appends) && slices.Contains(modes, complete):
		return nil, 0, notIncremental("A join or union of a stream with an aggregate that has no watermark",
			"Group by a window of a column that has a WATERMARK. "+useView)
	case slices.Contains(modes, appends):
		return in.rewriteAppends(n, modes)
	case slices.Contains(modes, complete):
		if mark, ok := n.(*plan.Watermark); ok {
			n = mark.Input
		}
		return n, complete, nil
	}
	return n, static, nil
}

// rewriteAppends handles an operator that is given new rows only.
func (in *incremental) rewriteAppends(n plan.Node, modes []outputMode) (_ plan.Node, _ outputMode, err error) {
	switch n := n.(type) {
	case *plan.Watermark:
		return in.trackWatermark(n), appends, nil
	case *plan.Filter:
		in.noteWindows(n.Conds)
	case *plan.Project:
		in.noteEventTimes(n.Columns, n.Exprs)
	case *plan.Expand:
		in.noteEventTimes(n.Columns, n.Rows...)
	case *plan.Generate:
	case *plan.Union:
		if slices.Contains(modes, static) {
			return nil, 0, notIncremental("A union of a stream with rows that are no stream", "Add those with a flow of their own: CREATE FLOW f AS INSERT ONCE INTO ....")
		}
		var rows [][]plan.Expr
		for _, from := range n.From {
			rows = append(rows, plan.Exprs(from))
		}
		in.noteEventTimes(n.Columns, rows...)
	case *plan.Join:
		if modes[0] == modes[1] {
			joined, err := in.joinStreams(n)
			return joined, appends, err
		}
		err = checkStaticJoin(n, modes[0] == appends)
	case *plan.Aggregate:
		return in.aggregateStream(n)
	case *plan.Sort:
		err = notIncremental("ORDER BY on a stream", "Sort when you query the table.")
	case *plan.Limit:
		err = notIncremental("LIMIT or OFFSET on a stream", useView)
	case *plan.Window:
		err = notIncremental("A window function (OVER), DISTINCT ON or session_window on a stream", "AUTO CDC keeps the latest row of each key. "+useView)
	default:
		err = notIncremental("A recursive query on a stream", useView)
	}
	return n, appends, err
}

// checkStaticJoin refuses the joins in which a static row's result depends on the whole stream.
func checkStaticJoin(n *plan.Join, streamsLeft bool) error {
	switch {
	case n.Kind == plan.InnerJoin, streamsLeft && n.Kind != plan.FullJoin:
		return nil
	case n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin:
		return notIncremental("An outer join that keeps the rows of a static table which no row of a stream matches", useView)
	}
	return notIncremental("A subquery, semi join, anti join or set operation that looks for static rows in a stream", useView)
}

func (in *incremental) trackWatermark(n *plan.Watermark) plan.Node {
	in.eventTimes.Add(n.Time)
	time := relabel(n.Time, types.BigInt)
	latest := &plan.Column{Name: "latest", Type: types.BigInt}
	p := project(&plan.Aggregate{Input: n.Input, Calls: []plan.AggregateCall{{Column: latest, Fn: in.aggregateOf("max", time), Args: []plan.Expr{time}}}})
	mark := p.add(must(in.call("-", latest, bigintConst(n.Delay))), "watermark")
	in.watermarks = append(in.watermarks, relationOf(p.node, mark))
	return n.Input
}

// noteEventTimes marks the columns that are an event time in each of rows.
func (in *incremental) noteEventTimes(columns []*plan.Column, rows ...[]plan.Expr) {
	for i, c := range columns {
		if !slices.ContainsFunc(rows, func(row []plan.Expr) bool { return !in.isEventTime(row[i]) }) {
			in.eventTimes[c] = true
		}
	}
}

func (in *incremental) isEventTime(e plan.Expr) bool {
	if c, ok := e.(*plan.Column); ok {
		return in.eventTimes[c]
	}
	return plan.Any(e, func(part plan.Expr) bool {
		window, ok := part.(*plan.Column)
		// The texts agree whatever the settings of the view that e may come from.
		return ok && in.eventTimes[window] && window.Type.Kind == types.KindStruct && plan.Text(e) == plan.Text(must(in.windowTime([]plan.Expr{window})))
	})
}

// noteWindows finds time < window.end, which window() ensures. Once the watermark has reached that
// end, any further row of the window is late.
func (in *incremental) noteWindows(conds []plan.Expr) {
	for _, cond := range conds {
		args, ok := plan.CallOf(cond, "<")
		if !ok || !in.isEventTime(args[0]) {
			continue
		}
		if end, ok := args[1].(*plan.Field); ok && end.Index == 1 && end.Struct.DataType().Fields[1].Name == "end" {
			if window, ok := end.Struct.(*plan.Column); ok {
				in.eventTimes[window] = true
			}
		}
	}
}
