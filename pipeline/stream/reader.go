// Package stream reads a query's streaming sources batch by batch, and keeps the offsets and state
// that make each row count once.
package stream

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/deltasql/deltasql/pipeline/internal/rows"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

// notStreaming is the class of the error for a query that reads no stream.
const notStreaming = "STREAMING_SOURCE_REQUIRED"

// ErrComplete is for those who cannot take a batch that is Complete.
var ErrComplete = sqlerr.New(sqlerr.FeatureNotSupported, "STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION",
	"An aggregate of a stream with no watermark changes its earlier rows, so it can only be a streaming table's one query.").
	WithHint("Group by a window of a column that has a WATERMARK, or use a materialized view.")

// Env is what streams are read with.
type Env struct {
	Options planner.Options
	Runtime *exec.Runtime
	Logs    *delta.Logs
	Host    Host
	// Horizon, if not nil, is shared by readers that are to stop at the same place.
	Horizon Horizon
}

// Horizon is how far the sources of one query reached when they were first looked at.
type Horizon map[string]any

// Host opens what lies outside the catalog, if the user, or the owner of the view, may read it.
type Host interface {
	StreamFiles(ctx context.Context, path string, within *planner.View) (Files, error)
	RequireKafka(ctx context.Context, within *planner.View) error
	// NoteInput is told of the topics that are read.
	NoteInput(name string, within *planner.View)
}

// Batch is the next rows of a streaming query.
type Batch struct {
	Query *plan.Query
	// Stream, in a statement's options, makes the query stand for the same rows there.
	Stream *planner.Stream
	// Empty says that there are no rows, and Complete that the rows replace all earlier ones.
	Empty, Complete bool
}

// Reader hands out the batches of one query. After an error it must not be used again.
type Reader struct {
	env   *Env
	query *ast.Query
	progress
	ends   Horizon
	fields []types.Field
	// The last batch reads the states before the present ones, and rows that are charged to memory.
	earlier []*state
	memory  *exec.Held
}

// Open returns a reader that goes on from the progress under key. Without a store it starts afresh.
// The caller must close it.
func Open(ctx context.Context, env *Env, query *ast.Query, store Store, key string) (*Reader, error) {
	r := newReader(env, query, key)
	if store == nil {
		return r, nil
	}
	if err := r.load(ctx, env.Runtime, store); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close frees the state, which batches read.
func (r *Reader) Close() {
	r.endBatch()
	releaseStates(r.states)
	r.states = nil
}

func (r *Reader) endBatch() {
	if releaseStates(r.earlier); r.memory != nil {
		r.memory.Release()
	}
	r.earlier, r.memory = nil, nil
}

func newReader(env *Env, query *ast.Query, key string) *Reader {
	r := &Reader{query: query, progress: progress{
		Format: formatVersion, Watermark: planner.NoWatermark, Closed: planner.NoWatermark, key: key, seen: map[int]*seenFiles{},
	}}
	r.Resume(env)
	return r
}

// PollInterval is how long to wait for more. A table's log is cheaper to ask than a directory or a broker.
func (r *Reader) PollInterval() time.Duration {
	if slices.ContainsFunc(r.Sources, func(p *position) bool { return p.Kind == filesKind || p.Kind == kafkaKind }) {
		return 500 * time.Millisecond
	}
	return 50 * time.Millisecond
}

// Resume lets Next go on to what has arrived since, as env sees it.
func (r *Reader) Resume(env *Env) {
	if r.env, r.ends = env, env.Horizon; r.ends == nil {
		r.ends = Horizon{}
	}
}

// Fields are the query's columns as Next or Check last saw them, even if there was no batch.
func (r *Reader) Fields() []types.Field { return r.fields }

// Epoch is the number of the last batch, counted from 0.
func (r *Reader) Epoch() int64 { return r.Batches - 1 }

// Describe checks a query and returns its plan, which must not be run, and whether it reads a stream.
func Describe(ctx context.Context, env *Env, query *ast.Query) (*plan.Query, bool, error) {
	_, opts := newReader(env, query, "").newInputs(true)
	planned, err := planner.Batch(ctx, opts)
	if err != nil {
		return nil, false, err
	}
	return planned.Rows, planned.Streams, nil
}

// Describing makes a query in a statement's options stand for its columns alone.
func Describing(env *Env, query *ast.Query) *planner.Stream {
	_, opts := newReader(env, query, "").newInputs(true)
	return opts.Stream
}

// Check is Next for a validation: it moves nothing, and its batch must not be run.
func (r *Reader) Check(ctx context.Context) (*Batch, error) {
	_, opts := r.newInputs(true)
	planned, err := r.plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &Batch{Query: planned.Rows, Stream: opts.Stream, Complete: planned.Complete}, nil
}

func (r *Reader) plan(ctx context.Context, opts planner.Options) (*planner.MicroBatch, error) {
	planned, err := planner.Batch(ctx, opts)
	if err != nil {
		return nil, err
	}
	if r.fields = planned.Rows.Fields; !planned.Streams {
		return nil, sqlerr.New("42000", notStreaming, "The query reads no stream.").WithHint("Write FROM STREAM(t), or use a materialized view.")
	}
	return planned, nil
}

func (r *Reader) newInputs(describing bool) (*inputs, planner.Options) {
	in := &inputs{Env: r.env, reader: r, describing: describing, before: r.Sources, states: r.states, tables: map[string]plan.Table{}}
	opts := r.env.Options
	opts.Stream = &planner.Stream{Query: r.query, Inputs: in, Late: r.Closed, Closed: r.Watermark, Describing: describing}
	return in, opts
}

// Next returns a batch and moves past it, or nil once all that was there at the first call has been
// handed out. A query that has no progress has a first batch in any case. The batch before can no longer be run.
func (r *Reader) Next(ctx context.Context) (*Batch, error) {
	r.endBatch()
	r.memory = r.env.Runtime.Hold(ctx, "batch of a stream")
	in, opts := r.newInputs(false)
	planned, err := r.plan(ctx, opts)
	switch {
	case err != nil:
		return nil, err
	case r.Batches > 0 && len(in.after) != len(in.before):
		return nil, sourcesChanged()
	case r.Batches > 0 && (len(planned.States) != len(r.states) || planned.Complete != r.Complete):
		return nil, stateChanged()
	}
	closes := r.Watermark > r.Closed && len(planned.States) > 0 && !planned.Complete
	batch := &Batch{Query: planned.Rows, Stream: opts.Stream, Complete: planned.Complete, Empty: !in.hasRows && !closes && (r.Batches > 0 || !planned.Complete)}
	if r.Batches > 0 && batch.Empty && !in.moved {
		return nil, nil
	}
	if r.Batches == 0 || !batch.Empty {
		if err := r.advanceState(ctx, in, planned); err != nil {
			return nil, err
		}
	}
	r.Sources, r.Complete, r.unsaved = in.after, planned.Complete, true
	r.Batches++
	return batch, nil
}

// advanceState follows Spark: a batch closes windows by the watermark of the batches before it, and
// drops the rows of the windows that were closed before it.
func (r *Reader) advanceState(ctx context.Context, in *inputs, planned *planner.MicroBatch) error {
	r.earlier, r.states = r.states, nil
	for i, query := range planned.States {
		r.states = append(r.states, newState(ctx, r.env.Runtime, in.shapes[i]))
		if err := r.states[i].fill(ctx, r.env.Runtime, query); err != nil {
			return err
		}
	}
	if len(r.Marks) != len(planned.Watermarks) {
		r.Marks = slices.Repeat([]int64{planner.NoWatermark}, len(planned.Watermarks))
	}
	for i, query := range planned.Watermarks {
		latest, err := rows.Collect(ctx, r.env.Runtime, query, r.memory)
		if err != nil {
			return err
		}
		if mark := latest.Cols[0]; !mark.IsNull(0) && mark.Int(0) > math.MinInt64/2 {
			r.Marks[i] = max(r.Marks[i], time.UnixMicro(mark.Int(0)).Truncate(time.Millisecond).UnixMicro())
		}
	}
	r.Closed = r.Watermark
	if len(r.Marks) > 0 {
		r.Watermark = max(r.Watermark, slices.Min(r.Marks))
	}
	return nil
}

const startAgain = "A FULL refresh starts again."

func sourcesChanged() error {
	return sqlerr.New("42K03", "STREAMING_SOURCES_CHANGED", "The query no longer reads the streams that its progress belongs to.").
		WithHint(startAgain + " A new source can also have a flow of its own.")
}

func stateChanged() error {
	return sqlerr.New("55000", "STATE_STORE_SCHEMA_NOT_COMPATIBLE", "The query's aggregates, DISTINCT or joins of streams are no longer those that its state belongs to.").WithHint(startAgain)
}
