package planner

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// StreamNotAllowed is the class of the error for a stream in a statement that cannot read one.
const StreamNotAllowed = "STREAMING_QUERY_NOT_ALLOWED"

// NoWatermark is the watermark before any event has been seen.
const NoWatermark = math.MinInt64

// Stream makes one query of a statement stand for the rows of a micro-batch.
type Stream struct {
	Query  *ast.Query
	Inputs StreamInputs
	// Late is the watermark up to which the batch's rows are dropped, and Closed the one up to which
	// windows are finished.
	Late, Closed int64
	// Describing says that only the columns of its rows are wanted.
	Describing bool
}

// StreamInputs has what a micro-batch reads. A site names a place in the query. It may be asked for
// more than once, and then gives the same table, which no other site does.
type StreamInputs interface {
	Table(ctx context.Context, site string, source *Relation, options map[string]string) (plan.Table, error)
	Function(ctx context.Context, site, name string, args []Argument, within *View) (plan.Table, error)
	// State returns the rows that the last batch left for the operator of that number and shape.
	State(number int, shape string, fields []types.Field) (plan.Table, error)
}

// streamScope is what a binder knows of the streaming query that it is in.
type streamScope struct {
	// sources are the tables that have been read as streams. It is nil where there may be none.
	sources map[plan.Table]bool
	// site lists the positions of the views that lead here.
	site string
	// all makes every table a stream with these options, inside STREAM(view).
	all     bool
	options map[string]string
}

func (s streamScope) inside(v *View) streamScope {
	if isFunction := v.QueryColumns == nil; isFunction {
		return streamScope{}
	}
	return s
}

func (s streamScope) at(t ast.TableExpr) string { return s.site + "/" + strconv.Itoa(t.Position()) }

// feeds reports whether n reads a stream.
func (s streamScope) feeds(n plan.Node) (found bool) {
	if len(s.sources) == 0 {
		return false
	}
	plan.WalkAll(n, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		found = found || ok && s.sources[scan.Table]
	})
	return found
}

func (b *binder) beginsStream(q *ast.Query) bool {
	return b.options.Stream != nil && b.options.Stream.Query == q && b.streaming.sources == nil
}

func (b *binder) requireStreaming() error {
	if b.streaming.sources != nil {
		return nil
	}
	subject := "A stream"
	if b.view != nil {
		subject = types.Quote(b.view.Name...) + " reads a stream, which"
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, StreamNotAllowed, "%s can be read only by a streaming table, a flow or COPY (...) TO STDOUT.", subject).
		WithHint("Leave out STREAM to read the rows that are there now.")
}

func (b *binder) useCTE(c *cte, t *ast.TableRef) (*relation, error) {
	r, err := c.use()
	if err == nil && t.Stream && (t.Options != nil || !b.streaming.feeds(r.node)) {
		return nil, sqlerr.Unsupported("STREAM of a common table expression").WithHint("Put STREAM and its options on the tables inside it.")
	}
	return r, err
}

func (b *binder) streamRef(t *ast.TableRef, ref Ref) (*relation, error) {
	if err := b.requireStreaming(); err != nil {
		return nil, err
	}
	if t.Version != nil || t.Timestamp != nil {
		return nil, sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_TIME_TRAVEL_STREAMS", "A stream cannot read a table as of a version or a time.").
			WithHint("Use WITH (startingVersion = ...) or WITH (startingTimestamp = ...).")
	}
	found, err := b.options.Catalog.Relation(b.ctx, ref)
	if err == nil {
		err = b.uses(false)
	}
	if err != nil {
		return nil, err
	}
	options := b.streaming.options
	if t.Options != nil {
		options = map[string]string{}
		for _, option := range t.Options {
			options[option.Key] = option.Value
		}
	}
	var r *relation
	if found.View != nil {
		r, err = b.streamView(found.View, t, options)
	} else {
		r, err = b.streamScan(b.options.Stream.Inputs.Table(b.ctx, b.streaming.at(t), found, options))
	}
	if err != nil {
		return nil, sqlerr.From(err).At(t.Position())
	}
	return r.qualified(qualifierOf(ref, found)...), nil
}

func (b *binder) streamScan(table plan.Table, err error) (*relation, error) {
	if err != nil {
		return nil, err
	}
	b.streaming.sources[table] = true
	return scan(table), nil
}

// streamView takes a view that reads streams as it is. In any other, all tables become streams.
func (b *binder) streamView(v *View, t *ast.TableRef, options map[string]string) (*relation, error) {
	r, err := b.expandViewAt(v, t, false, nil)
	switch {
	case err != nil:
		return nil, err
	case !b.streaming.feeds(r.node):
		return b.expandViewAt(v, t, true, options)
	case options != nil:
		return nil, sqlerr.Unsupported("An option for the view %s, which has streams of its own,", types.Quote(v.Name...))
	}
	return r, nil
}

func (b *binder) expandViewAt(v *View, t *ast.TableRef, all bool, options map[string]string) (*relation, error) {
	caller := *b
	caller.streaming = streamScope{sources: b.streaming.sources, site: b.streaming.at(t), all: all, options: options}
	return caller.expandView(v)
}

func (b *binder) streamFunc(t *ast.TableFunc, name string) (*relation, error) {
	if err := b.requireStreaming(); err != nil {
		return nil, err
	}
	if err := b.uses(false); err != nil {
		return nil, err
	}
	args, err := b.constantArguments(t.Args)
	if err != nil {
		return nil, err
	}
	if name == "" {
		name = strings.Join(t.Name, ".")
	}
	return b.streamScan(b.options.Stream.Inputs.Function(b.ctx, b.streaming.at(t), name, args, b.view))
}

// watermark binds the clause, which as in Spark means nothing for rows that are no stream.
func (b *binder) watermark(t *ast.Watermark, outer *scope) (*relation, error) {
	r, err := b.from(t.Input, outer)
	if err != nil {
		return nil, err
	}
	time, err := b.newScope(r, nil, "WATERMARK").expr(t.Time)
	if err != nil {
		return nil, err
	}
	if kind := time.DataType().Kind; kind != types.KindTimestamp && kind != types.KindTimestampNTZ {
		return nil, sqlerr.New("42K09", "EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", "The event time %s must be a TIMESTAMP, and is %s.", plan.Text(time), time.DataType().SQL())
	}
	delay, err := b.watermarkDelay(t.Delay)
	if err != nil {
		return nil, sqlerr.Locate(err, t.Delay.Position())
	}
	column, isColumn := time.(*plan.Column)
	switch {
	case t.Name != "":
		p := project(r.node).keep(r.node.Output()...)
		column = p.add(time, t.Name)
		named := attribute{name: t.Name, column: column}
		if len(r.attrs) > 0 {
			named.qualifier = r.attrs[0].qualifier
		}
		r = &relation{node: b.unnest(p.node), attrs: append(slices.Clip(r.attrs), named)}
	case !isColumn:
		return nil, sqlerr.New(sqlerr.SyntaxError, "REQUIRES_EXPLICIT_NAME_IN_WATERMARK_CLAUSE", "The event time %s needs a name, as in WATERMARK ... AS event_time DELAY OF ....", plan.Text(time))
	}
	if !b.streaming.feeds(r.node) {
		return r, nil
	}
	return r.with(&plan.Watermark{Input: r.node, Time: column, Delay: delay}), nil
}

func (b *binder) watermarkDelay(e ast.Expr) (int64, error) {
	bound, err := b.newScope(nil, nil, "the delay of WATERMARK").expr(e)
	if err != nil {
		return 0, err
	}
	if bound.DataType().IsInteger() {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "CANNOT_PARSE_INTERVAL", "The delay of WATERMARK needs a unit, as in INTERVAL 10 SECONDS.")
	}
	delay, err := b.duration(bound)
	if err == nil && delay < 0 {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_WATERMARK_DELAY", "The delay of WATERMARK cannot be negative.")
	}
	return delay, err
}
