package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/pipeline/internal/rows"
	"github.com/deltasql/deltasql/pipeline/materialize"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// The refresh policies of a view, besides AUTO.
const (
	policyIncremental = "INCREMENTAL"
	policyStrict      = "INCREMENTAL STRICT"
	policyFull        = "FULL"
)

// startOver is the error of a step that found, with rows written, that its view must be recomputed.
type startOver struct{ reason string }

func (e startOver) Error() string { return e.reason }

// refreshView makes a view's rows its query's, with as little work as its policy allows.
func refreshView(ctx context.Context, s *step) error {
	view, err := materialize.Plan(ctx, s.Planner, s.Runtime, s.Logs, s.flow.Query)
	if err != nil {
		return err
	}
	view.Memory = s.Runtime.Hold(ctx, "refresh")
	defer view.Memory.Release()
	anew := s.whyFresh()
	if err := s.shape(ctx, view.Query.Fields); err != nil {
		return err
	}
	if s.fresh && anew == "" {
		anew = "The query's columns have changed."
	}
	if err := s.checkView(ctx, view); err != nil {
		return err
	}
	if s.dry {
		return s.appendRows(ctx, view.Query)
	}
	work, err := s.chooseWork(ctx, view, anew)
	if err != nil {
		return err
	}
	s.technique, s.reason = work.Technique, work.Reason
	if err = s.doWork(ctx, work); err != nil && work.Technique != materialize.Recompute && materialize.Avoidable(err) {
		return startOver{materialize.Abandoned(err)}
	} else if err != nil {
		return err
	}
	return work.Save(ctx, s.write)
}

func (s *step) whyFresh() string {
	switch {
	case !s.fresh:
		return ""
	case s.target.New:
		return "This is the view's first refresh."
	case s.redeclared:
		return "The view's definition has changed."
	}
	return "A full refresh was asked for."
}

// checkView adds what the rows depend on besides the query, and holds the view to its policy.
func (s *step) checkView(ctx context.Context, view *materialize.View) error {
	labelled, err := s.label(view.Query)
	if err != nil {
		return err
	}
	view.Varies = cmp.Or(view.Varies, expectationsVary(ctx, s.Planner, labelled, s.dataset.Expectations))
	policy := s.dataset.Policy
	insists := policy == policyIncremental || policy == policyStrict
	view.Uses, view.Thrifty = s.Uses(), !insists
	view.RowByRow = s.write.Snapshot.WritesChangeFeed() || s.write.Snapshot.WritesDeletionVectors()
	if hindrance := view.Hindrance(); hindrance != "" && insists && s.declares {
		return notIncremental(s.dataset, hindrance).WithHint("Change the query, or use REFRESH POLICY AUTO.")
	}
	// The rows may come from stored groups or from changes, but their lineage is the query's.
	opts := s.Planner
	opts.Identities = nil
	stored, err := planner.Store(ctx, opts, labelled, s.write.Snapshot.Fields())
	if err == nil {
		s.TraceAs(stored)
	}
	return err
}

// expectationsVary names what can make a row meet an expectation at one time and not at another.
func expectationsVary(ctx context.Context, opts planner.Options, rows *plan.Query, expectations []ast.Expectation) string {
	opts.Env = new(*opts.Env)
	varies := opts.Env.Watch()
	for _, x := range expectations {
		// expect reports a condition that does not bind.
		if condition, err := planner.Condition(ctx, opts, rows, x.Condition.Expr, "an expectation"); err == nil && plan.IsVolatile(condition) {
			return "the expectation " + types.Quote(x.Name)
		}
	}
	return varies()
}

func notIncremental(d *Dataset, reason string) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE",
		"The materialized view %s has REFRESH POLICY %s, and would have to be recomputed. %s", d.Name, d.Policy, reason)
}

// chooseWork is given the reason why the table starts afresh, if it does.
func (s *step) chooseWork(ctx context.Context, view *materialize.View, anew string) (work *materialize.Work, err error) {
	switch {
	case s.dataset.Policy == policyFull:
		return view.Plain("The view has REFRESH POLICY FULL."), nil
	case anew != "":
		return view.Anew(ctx, anew)
	}
	reason := s.startsOver
	if reason == "" {
		if work, reason, err = view.Advance(ctx, s.write); err != nil {
			return nil, err
		}
	}
	switch {
	case work != nil && work.Technique != materialize.Recompute:
		return work, nil
	case s.dataset.Policy == policyStrict:
		if work != nil {
			reason = work.Reason
		}
		return nil, notIncremental(s.dataset, reason).WithHint("A refresh with FULL recomputes it.")
	case work != nil:
		return work, nil
	}
	return view.Anew(ctx, reason)
}

func (s *step) doWork(ctx context.Context, work *materialize.Work) error {
	switch {
	case work.Replaces:
		return s.overwrite(ctx, work.Added)
	case work.Removed != nil:
		return s.exchange(ctx, work.Removed, work.Added)
	case work.Added != nil:
		return s.appendRows(ctx, work.Added)
	}
	return nil
}

// exchange deletes a row of the table for each of removed, and appends added, as one change.
func (s *step) exchange(ctx context.Context, removed, added *plan.Query) error {
	removed, err := s.asWritten(ctx, removed)
	if err != nil {
		return err
	}
	memory := s.Runtime.Hold(ctx, "refresh")
	defer memory.Release()
	old, err := rows.Collect(ctx, s.Runtime, removed, memory)
	if err != nil {
		return err
	}
	if added, err = s.admitted(ctx, added); err != nil {
		return err
	}
	result, err := s.ChangeRows(ctx, s.write, func(target planner.Target) (*plan.Change, error) {
		change, err := planner.DeleteEach(ctx, s.Planner, target, exec.MemoryTable("removed", removed.Fields, old))
		if err == nil {
			change.Added = added
		}
		return change, err
	})
	if err != nil {
		return err
	}
	if s.output, s.deleted = result.Added, result.Counts[0]; s.deleted != int64(old.Len) {
		return errors.New("the view does not hold every row that it should lose")
	}
	s.upserted = s.output
	return nil
}

// asWritten is what an earlier refresh made of rows, in the columns that the query fills.
func (s *step) asWritten(ctx context.Context, rows *plan.Query) (*plan.Query, error) {
	earlier := &step{Statement: s.Statement, dataset: s.dataset, flow: s.flow, write: s.write}
	rows, err := earlier.label(rows)
	if err == nil {
		rows, err = earlier.expect(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	filled := slices.DeleteFunc(slices.Clone(s.write.Snapshot.Fields()), func(f types.Field) bool { return types.FieldIndex(rows.Fields, f.Name) < 0 })
	return planner.Store(ctx, s.Planner, rows, filled)
}

// ExplainView tells whether the view that a statement declares can be refreshed incrementally, and plans its query.
func ExplainView(ctx context.Context, opts planner.Options, s *ast.CreateDataset) (lines []string, query *plan.Query, err error) {
	view, err := materialize.Plan(ctx, opts, nil, nil, s.Flow.Query)
	if err != nil {
		return nil, nil, err
	}
	labelled, err := (&step{dataset: &Dataset{CreateDataset: s}, flow: &Flow{Flow: s.Flow}, fresh: true}).label(view.Query)
	if err == nil {
		view.Varies = cmp.Or(view.Varies, expectationsVary(ctx, opts, labelled, s.Expectations))
	}
	lines = []string{"== Incremental Update Eligibility ==", "The materialized view can be incrementally refreshed."}
	if hindrance := view.Hindrance(); hindrance != "" {
		lines = append(lines[:1], "The materialized view cannot be incrementally refreshed.", hindrance)
	} else if s.Policy == policyFull {
		lines = append(lines, "REFRESH POLICY FULL has it recomputed all the same.")
	}
	return append(lines, "", "== Physical Plan =="), view.Query, nil
}
