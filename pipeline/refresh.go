package pipeline

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/txn"
)

// A step that loses a race, as to OPTIMIZE, is run this often.
const maxAttempts = 10

// refresh brings one dataset up to date: each flow in turn, in steps that are a transaction each.
type refresh struct {
	*update
	dataset *Dataset
	// entry is nil until the table exists.
	entry *catalog.Entry
	// declares says that the definition may be new, and is to be stored with the next step.
	declares bool
	// full says that the next step starts from an empty table.
	full bool
	// dry steps only plan. They stage the table's columns, and are never committed.
	dry bool
	// startsOver is for the next step.
	startsOver string
	// fault is the statement that the position of the first error is in.
	fault Text
	total rowCounts
	// changed says that some step has committed something.
	changed bool
	// horizon is shared by the steps of the running flow.
	horizon stream.Horizon
}

// run goes on after a flow has failed, since the others do not depend on it, and returns the first error.
func (r *refresh) run(ctx context.Context) (first error) {
	if len(r.dataset.Flows) == 0 {
		_, err := r.commitStep(ctx, nil)
		return err
	}
	for _, f := range r.dataset.Flows {
		fault, err := r.runFlow(ctx, f)
		if err != nil && first == nil {
			first, r.fault = err, fault
		}
		// Outside a pipeline, a definition whose own flow fails must not take effect.
		if err != nil && (ctx.Err() != nil || r.declares && r.names.PipelineID == "") {
			break
		}
	}
	if first != nil && r.changed && !r.dry {
		return afterCommits(first)
	}
	return first
}

// afterCommits says that an error has not undone the whole statement, as it would any other.
func afterCommits(err error) error {
	e := *sqlerr.From(err)
	e.Detail = strings.TrimSpace(e.Detail + " The batches before this one are committed, and the next refresh goes on from them.")
	return &e
}

func (r *refresh) runFlow(ctx context.Context, f *Flow) (fault Text, err error) {
	ctx, end := r.session.Track(ctx, Work{Name: r.dataset.Name, Update: r.log.updateID, SQL: f.text.SQL, Dialect: f.text.Dialect, IsFlow: true})
	defer func() { end(err) }()
	events := r.log.flow(r.dataset, f)
	events.started()
	r.horizon = stream.Horizon{}
	var counts rowCounts
	for more := true; more; {
		s, err := r.commitStep(ctx, f)
		if err != nil {
			events.failed(err, counts, s)
			return r.dataset.textAtFault(f, s), err
		}
		events.planned(s)
		counts.add(s.rowCounts)
		r.total.add(rowCounts{output: s.output, dropped: s.dropped, upserted: s.upserted, deleted: s.deleted})
		more = s.more
	}
	events.completed(counts)
	return fault, nil
}

// commitStep also returns the step if it fails, unless that never began.
func (r *refresh) commitStep(ctx context.Context, f *Flow) (*step, error) {
	for attempt := 1; ; attempt++ {
		// The step's rows and progress are synced together with its commit.
		stepCtx, pending := object.WithPending(ctx)
		s, err := r.stageStep(stepCtx, f)
		if err == nil {
			err = r.session.Commit(stepCtx)
		}
		if err == nil {
			r.entry, r.declares, r.full = s.entry, false, false
			r.changed = r.changed || s.changed()
			if r.pipeline == nil {
				r.log.belongTo(r.entry)
			}
			return s, nil
		}
		_ = pending.Wait() // Windows cannot delete a file that is open
		r.session.Rollback()
		if again, ok := errors.AsType[startOver](err); ok && r.startsOver == "" {
			r.startsOver = again.reason
			continue
		}
		if attempt >= maxAttempts || sqlerr.From(err).State != sqlerr.SerializationFailure {
			return s, err
		}
		select {
		case <-time.After(time.Millisecond << attempt):
		case <-ctx.Done():
			return s, ctx.Err()
		}
	}
}

// stageStep runs the next step of a flow or, for nil, only defines the table.
func (r *refresh) stageStep(ctx context.Context, f *Flow) (s *step, err error) {
	defer sqlerr.Recover(&err)
	text := r.dataset.Text
	if f != nil {
		text = f.text
	}
	ctx, statement, err := r.session.Begin(ctx, text, r.names)
	if err != nil {
		return nil, err
	}
	s = &step{Statement: statement, dataset: r.dataset, flow: f, horizon: r.horizon, dry: r.dry, declares: r.declares, startsOver: r.startsOver}
	if r.pipeline == nil {
		s.Credit("", r.log.updateID)
	} else {
		s.Credit(r.pipeline.Name.Last(), r.log.updateID)
	}
	if err := r.open(ctx, s); err != nil {
		return nil, err
	}
	defer func() { s.write.Abort() }()
	full := r.full
	if full && r.pipeline != nil && r.dataset.Streaming && !allowsReset(s.start) {
		full = false
		s.Notice(r.dataset.Name.Dotted() + " keeps its rows, because its property " + resetAllowed + " is false.")
	}
	if err := s.prepare(ctx, full); err != nil {
		return s, err
	}
	if f == nil {
		err = s.shape(ctx, nil)
	} else {
		err = runStep(ctx, s)
	}
	// A validation keeps the columns of a table whose flow has failed, in order to check what reads it.
	if err != nil && !(r.dry && s.shaped) {
		return s, err
	}
	if r.declares && !r.dry || s.target.New || s.defined {
		if err := r.store(ctx, s); err != nil {
			return s, err
		}
	}
	if s.changed() {
		s.Stage(s.write, s.operation())
	}
	return s, err
}

// open finds or begins the table, and starts the step's write.
func (r *refresh) open(ctx context.Context, s *step) (err error) {
	d := r.dataset
	if r.pipeline != nil {
		s.Txn.Names().Rely(r.pipeline)
	}
	if s.entry, err = s.Txn.Names().Get(ctx, d.Name); err != nil {
		return err
	}
	switch {
	case r.entry != nil && (s.entry == nil || s.entry.ID != r.entry.ID):
		return gone(d.Name)
	case s.entry == nil:
		s.target.New = true
		if s.entry, err = s.NewTable(ctx, d.Name); err == nil {
			s.entry.Dataset = d.Stored() // lineage tells its kind by this
		}
	case r.declares:
		err = checkSuccession(d, s.entry, r.names.PipelineID)
	}
	if err != nil {
		return err
	}
	s.target = txn.Target{Location: r.service.cfg.Catalog.Location(s.entry), Entry: s.entry, New: s.target.New}
	if s.write, err = s.Txn.Write(ctx, s.target); err != nil {
		return err
	}
	s.start = s.write.Snapshot
	return nil
}

// store stages the table's entry if that has changed.
func (r *refresh) store(ctx context.Context, s *step) error {
	if r.declares {
		s.entry.Dataset, s.entry.PipelineID = r.dataset.Stored(), r.names.PipelineID
		var err error
		if s.entry.Schedule, err = schedule.Declare(r.dataset.Schedule, s.entry.Schedule); err != nil {
			return err
		}
	}
	stored, err := s.Txn.Names().Get(ctx, s.entry.Name)
	if err != nil || reflect.DeepEqual(stored, s.entry) {
		return err
	}
	return s.Txn.Names().Put(s.entry)
}
