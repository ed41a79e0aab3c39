package pipeline

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// Step is one transaction of one flow. The flow's code plans, calls Shape, writes, and sets its progress;
// the step is then staged and committed, unless it has changed nothing.
type Step struct {
	*Statement
	Dataset *Dataset
	Flow    *Flow
	Entry   *catalog.Entry
	Write   *txn.Write
	// Fresh says that the table starts empty and without progress: it is new, this is a full refresh, or it is a
	// view whose definition or columns have changed. Shape may set it.
	Fresh bool
	// Dry says that the step is part of a validation. It plans and calls Shape, and reads and writes no rows. Its
	// sources may be tables that are only staged.
	Dry bool

	// More is set by the flow to ask for another step.
	More bool
	// Technique and Reason say how a view was refreshed and why, for the event log.
	Technique, Reason string
	// OutputMode is for a streaming table's history, if it is not Append.
	OutputMode string
	Counts

	target  txn.Target
	start   *delta.Snapshot
	horizon stream.Horizon
	// epoch numbers the micro-batch, if the step has one.
	epoch *int64
	// redeclared says that the table was defined by another statement than the dataset's, and defined that Shape has mended that.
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

// Counts are the rows that a flow has handled. Append and Overwrite add to Output, and Expect to Dropped.
type Counts struct {
	Output, Upserted, Deleted int64
	Dropped                   int64

	expectations []tally
}

func (c *Counts) add(o Counts) {
	c.Output, c.Upserted, c.Deleted, c.Dropped = c.Output+o.Output, c.Upserted+o.Upserted, c.Deleted+o.Deleted, c.Dropped+o.Dropped
	for i, t := range o.expectations {
		if i == len(c.expectations) {
			c.expectations = append(c.expectations, tally{})
		}
		c.expectations[i].passed += t.passed
		c.expectations[i].failed += t.failed
	}
}

// Append writes the rows that meet the expectations, which it takes over. They are in the columns that Shape was given.
func (s *Step) Append(ctx context.Context, rows *plan.Query) error {
	rows, err := s.admitted(ctx, rows)
	if err != nil || s.Dry {
		return err
	}
	count, err := s.WriteRows(ctx, s.Write, rows)
	s.Output += count
	return err
}

// admitted is the rows that meet the expectations, in the table's columns.
func (s *Step) admitted(ctx context.Context, rows *plan.Query) (*plan.Query, error) {
	rows, err := s.Label(rows)
	if err != nil {
		return nil, err
	}
	if rows, err = s.Expect(ctx, rows); err != nil {
		return nil, err
	}
	return planner.Store(ctx, s.Planner, rows, s.Write.Snapshot.Fields())
}

// Overwrite is Append for rows that replace all others.
func (s *Step) Overwrite(ctx context.Context, rows *plan.Query) (err error) {
	if !s.Dry && !s.Fresh {
		if s.Write.Snapshot, err = s.Write.Snapshot.Truncate(); err != nil {
			return err
		}
	}
	return s.Append(ctx, rows)
}

// Aside stages the write so far, lets do stage other writes to the table, such as a MERGE, and begins
// another Write. All are one commit.
func (s *Step) Aside(ctx context.Context, do func() error) error {
	s.Stage(s.Write, s.operation())
	if s.staged = true; s.target.New {
		if err := s.Txn.Names().Put(s.Entry); err != nil {
			return err
		}
	}
	if err := do(); err != nil {
		return err
	}
	w, err := s.Txn.Write(ctx, txn.Target{Location: s.target.Location, Entry: s.Entry})
	if err == nil {
		s.Write = w
	}
	return err
}

func (s *Step) changed() bool { return s.staged || s.Output > 0 || s.Write.Snapshot != s.start }
