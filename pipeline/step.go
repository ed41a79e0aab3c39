package pipeline

import (
	"cmp"
	"context"
	"strconv"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// step is one transaction of one flow. The flow's code plans, calls shape, writes, and sets its progress;
// the step is then staged and committed, unless it has changed nothing.
type step struct {
	*Statement
	dataset *Dataset
	flow    *Flow
	entry   *catalog.Entry
	write   *txn.Write
	// fresh says that the table starts empty and without progress: it is new, this is a full refresh, or it is a
	// view whose definition or columns have changed. shape may set it.
	fresh bool
	// dry says that the step is part of a validation. It plans and calls shape, and reads and writes no rows. Its
	// sources may be tables that are only staged.
	dry bool

	// more is set by the flow to ask for another step.
	more bool
	// technique and reason say how a view was refreshed and why, for the event log.
	technique, reason string
	// outputMode is for a streaming table's history, if it is not Append.
	outputMode string
	rowCounts

	target  txn.Target
	start   *delta.Snapshot
	horizon stream.Horizon
	// epoch numbers the micro-batch, if the step has one.
	epoch *int64
	// redeclared says that the table was defined by another statement than the dataset's, and defined that shape has mended that.
	redeclared, defined bool
	staged              bool
	// planned says that the flow's query has been, and shaped that the table has its columns.
	planned, shaped bool
	// inDeclaration says that the step failed at a position in the dataset's statement, not in the flow's.
	inDeclaration bool
	// declares says that the definition may be new.
	declares bool
	// startsOver, if not empty, is why an earlier attempt found that the view must be recomputed.
	startsOver string
}

// rowCounts are the rows that a flow has handled. appendRows and overwrite add to output, and expect to dropped.
type rowCounts struct {
	output, upserted, deleted int64
	dropped                   int64

	expectations []tally
}

func (c *rowCounts) add(o rowCounts) {
	c.output, c.upserted, c.deleted, c.dropped = c.output+o.output, c.upserted+o.upserted, c.deleted+o.deleted, c.dropped+o.dropped
	for i, t := range o.expectations {
		if i == len(c.expectations) {
			c.expectations = append(c.expectations, tally{})
		}
		c.expectations[i].passed += t.passed
		c.expectations[i].failed += t.failed
	}
}

// appendRows writes the rows that meet the expectations, which it takes over. They are in the columns that shape was given.
func (s *step) appendRows(ctx context.Context, rows *plan.Query) error {
	rows, err := s.admitted(ctx, rows)
	if err != nil || s.dry {
		return err
	}
	count, err := s.WriteRows(ctx, s.write, rows)
	s.output += count
	return err
}

// admitted is the rows that meet the expectations, in the table's columns.
func (s *step) admitted(ctx context.Context, rows *plan.Query) (*plan.Query, error) {
	rows, err := s.label(rows)
	if err != nil {
		return nil, err
	}
	if rows, err = s.expect(ctx, rows); err != nil {
		return nil, err
	}
	return planner.Store(ctx, s.Planner, rows, s.write.Snapshot.Fields())
}

// overwrite is appendRows for rows that replace all others.
func (s *step) overwrite(ctx context.Context, rows *plan.Query) (err error) {
	if !s.dry && !s.fresh {
		if s.write.Snapshot, err = s.write.Snapshot.Truncate(); err != nil {
			return err
		}
	}
	return s.appendRows(ctx, rows)
}

// aside stages the write so far, lets do stage other writes to the table, such as a MERGE, and begins
// another write. All are one commit.
func (s *step) aside(ctx context.Context, do func() error) error {
	s.Stage(s.write, s.operation())
	if s.staged = true; s.target.New {
		if err := s.Txn.Names().Put(s.entry); err != nil {
			return err
		}
	}
	if err := do(); err != nil {
		return err
	}
	w, err := s.Txn.Write(ctx, txn.Target{Location: s.target.Location, Entry: s.entry})
	if err == nil {
		s.write = w
	}
	return err
}

func (s *step) changed() bool { return s.staged || s.output > 0 || s.write.Snapshot != s.start }

func (s *step) operation() delta.Operation {
	switch {
	case s.flow == nil:
		return s.write.Snapshot.CreateOperation("CREATE STREAMING TABLE", true)
	case s.dataset.Streaming:
		parameters := map[string]string{"outputMode": cmp.Or(s.outputMode, "Append"), "queryId": s.dataset.flowName(s.flow.Name)}
		if s.epoch != nil {
			parameters["epochId"] = strconv.FormatInt(*s.epoch, 10)
		}
		return delta.Operation{Name: "STREAMING UPDATE", Parameters: parameters}
	}
	return delta.Operation{Name: "REFRESH MATERIALIZED VIEW", Parameters: map[string]string{"technique": s.technique}}
}
