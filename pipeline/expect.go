package pipeline

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// tally counts the rows that one expectation has seen.
type tally struct{ passed, failed int64 }

// expect returns the rows that the dataset's expectations keep. Running them counts, so they must be run once,
// and not be rewritten.
func (s *step) expect(ctx context.Context, rows *plan.Query) (*plan.Query, error) {
	expectations := s.dataset.Expectations
	if len(expectations) == 0 {
		return rows, nil
	}
	if s.expectations == nil {
		s.expectations = make([]tally, len(expectations))
	}
	j := &judge{dataset: s.dataset, counts: &s.rowCounts, zone: s.Planner.Env.Zone, shown: make([][]int, len(expectations))}
	call := &plan.Call{Fn: &function.Scalar{Name: "expect", Result: types.Boolean, Kernel: j.kernel, Volatile: true}}
	for _, x := range expectations {
		condition, err := planner.Condition(ctx, s.Planner, rows, x.Condition.Expr, "an expectation")
		if err == nil && condition.DataType().Kind != types.KindBoolean {
			err = sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "The expectation %s must be BOOLEAN, and %s is %s.",
				types.Quote(x.Name), x.Condition.Text, condition.DataType().SQL())
		}
		if err != nil {
			s.inDeclaration = true
			return nil, sqlerr.Locate(err, x.Position())
		}
		call.Args = append(call.Args, condition)
	}
	// The error for a row that fails the update shows the values that its condition read.
	for i, x := range expectations {
		used := plan.ColumnSet{}
		used.Add(call.Args[i])
		for at, c := range rows.Root.Output() {
			if used[c] && x.Action == ast.FailUpdate {
				j.shown[i], j.names, call.Args = append(j.shown[i], len(call.Args)), append(j.names, rows.Fields[at].Name), append(call.Args, c)
			}
		}
	}
	for _, arg := range call.Args {
		call.Fn.Params = append(call.Fn.Params, arg.DataType())
	}
	return &plan.Query{Root: &plan.Filter{Input: rows.Root, Conds: []plan.Expr{call}}, Fields: rows.Fields}, nil
}

// judge is a function of each expectation's condition, and then of the columns that errors show.
type judge struct {
	dataset *Dataset
	counts  *rowCounts
	zone    *time.Location
	// shown has, for each expectation, the arguments that its error shows, and names their columns' names.
	shown [][]int
	names []string
}

func (j *judge) kernel(c *function.Context, args []*vector.Vector) (*vector.Vector, error) {
	result, flags := vector.New[bool](c.Arena, types.Boolean, c.Rows)
	keep := vector.Reinterpret[int8](flags)
	for i := range keep {
		keep[i] = 1
	}
	var violation error
	for i, x := range j.dataset.Expectations {
		met := truths(c.Arena, args[i])
		passed := sum(met)
		atomic.AddInt64(&j.counts.expectations[i].passed, passed)
		atomic.AddInt64(&j.counts.expectations[i].failed, int64(c.Rows)-passed)
		switch {
		case passed == int64(c.Rows):
		case x.Action == ast.FailUpdate && violation == nil:
			violation = j.violation(i, args, slices.Index(met, 0))
		case x.Action == ast.DropRow:
			for row, ok := range met {
				keep[row] &= ok
			}
		}
	}
	atomic.AddInt64(&j.counts.dropped, int64(c.Rows)-sum(keep))
	return result, violation
}

// truths has 1 where a condition is true, and 0 where it is false or NULL.
func truths(a *vector.Arena, condition *vector.Vector) []int8 {
	flat := condition.Flat(a)
	values := vector.Values[int8](flat)
	if flat.Valid == nil {
		return values
	}
	met := vector.Alloc[int8](a, len(values))
	for row, value := range values {
		if met[row] = value; flat.IsNull(row) {
			met[row] = 0
		}
	}
	return met
}

func sum(flags []int8) (n int64) {
	for _, flag := range flags {
		n += int64(flag)
	}
	return n
}

func (j *judge) violation(expectation int, args []*vector.Vector, row int) error {
	var values []byte
	with := " with "
	for _, arg := range j.shown[expectation] {
		values, with = append(values, with+types.QuoteIfNeeded(j.names[arg-len(j.shown)])+" = "...), ", "
		if args[arg].IsNull(row) {
			values = append(values, "NULL"...)
		} else {
			values = function.AppendText(values, args[arg].Slice(nil, row, row+1).Flat(nil), 0, j.zone)
		}
	}
	x := j.dataset.Expectations[expectation]
	return sqlerr.New(sqlerr.CheckViolation, "EXPECTATION_VIOLATION", "The expectation %s (%s) of %s is violated by a row%.1000s.", types.Quote(x.Name), x.Condition.Text, j.dataset.Name, values)
}
