package command

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/deltasql/deltasql/sql/eval"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// rule is a condition that each row of a table must make true. As in Delta, NULL breaks it.
type rule struct {
	// name says what it is, such as "CHECK constraint `positive`".
	name, text string
	// generates names the generated column that it checks, if any.
	generates string
	condition plan.Expr
}

// guard holds a table's CHECK constraints, invariants and generated columns. NOT NULL is left to delta.Writer.
type guard struct {
	columns []*plan.Column
	rules   []rule
	zone    *time.Location
}

// guardOf binds the rules of a table. Every new or changed row must pass through one of its writers.
func (e *Env) guardOf(ctx context.Context, table *delta.Snapshot) (*guard, error) {
	return e.newGuard(ctx, table.Fields(), table.Metadata().Properties)
}

func (e *Env) newGuard(ctx context.Context, fields []types.Field, properties map[string]string) (*guard, error) {
	row := planner.NewRow(ctx, e.Function, fields)
	g := &guard{columns: row.Columns, zone: e.Function.Zone}
	var err error
	if g.rules, err = invariants(fields); err != nil {
		return nil, err
	}
	checks := checksOf(properties)
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		g.rules = append(g.rules, rule{name: "CHECK constraint " + types.Quote(name), text: checks[name]})
	}
	for i, r := range g.rules {
		if g.rules[i].condition, err = row.Logged(r.text, "a constraint"); err != nil {
			return nil, err
		}
		if t := g.rules[i].condition.DataType(); t.Kind != types.KindBoolean {
			return nil, sqlerr.New("42621", "DELTA_NON_BOOLEAN_CHECK_CONSTRAINT", "The %s is %s, which is %s and not BOOLEAN.", r.name, r.text, t.SQL())
		}
	}
	for i, f := range fields {
		if text := generationOf(f); text != "" {
			r := rule{name: "rule of the generated column " + types.Quote(f.Name), text: types.QuoteIfNeeded(f.Name) + " <=> " + text, generates: f.Name}
			if r.condition, err = row.Agrees(i); err != nil {
				return nil, err
			}
			g.rules = append(g.rules, r)
		}
	}
	return g, nil
}

func generationOf(f types.Field) string {
	text, _ := f.Metadata[types.GenerationKey].(string)
	return text
}

// checksOf returns the conditions of a table's CHECK constraints, by name.
func checksOf(properties map[string]string) map[string]string {
	checks := map[string]string{}
	for key, text := range properties {
		if delta.IsCheckKey(key) {
			checks[delta.CheckName(key)] = text
		}
	}
	return checks
}

// invariants finds the constraints that early writers put on fields.
func invariants(fields []types.Field) (rules []rule, err error) {
	for _, f := range fields {
		if value := f.Metadata[types.InvariantKey]; value != nil {
			var invariant struct{ Expression struct{ Expression string } }
			if text, _ := value.(string); json.Unmarshal([]byte(text), &invariant) != nil || invariant.Expression.Expression == "" {
				return nil, sqlerr.New("56038", "DELTA_UNRECOGNIZED_INVARIANT", "The invariant of the column %s cannot be read: %v", types.Quote(f.Name), value)
			}
			rules = append(rules, rule{name: "invariant of " + types.Quote(f.Name), text: invariant.Expression.Expression})
		}
		inner, err := invariants(f.Type.Fields)
		if err != nil {
			return nil, err
		}
		rules = append(rules, inner...)
	}
	return rules, nil
}

// wrap returns a writer that checks rows before next gets them. A batch starts with the table's
// columns, and may have more.
func (g *guard) wrap(ctx context.Context, next exec.Writer) exec.Writer {
	if len(g.rules) == 0 {
		return next
	}
	w := &guardedWriter{Writer: next, guard: g}
	compiler := eval.NewCompiler(ctx, &w.arena, g.columns)
	for _, r := range g.rules {
		w.conditions = append(w.conditions, compiler.Compile(r.condition))
	}
	return w
}

type guardedWriter struct {
	exec.Writer
	guard      *guard
	arena      vector.Arena
	conditions eval.List
}

func (w *guardedWriter) Write(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	w.arena.Reset()
	frame := eval.NewFrame(b)
	for i, condition := range w.conditions {
		passed, err := condition.Filter(frame)
		if err != nil {
			return err
		}
		if len(passed) < b.Len {
			row := 0
			for row < len(passed) && int(passed[row]) == row {
				row++
			}
			return w.guard.violation(w.guard.rules[i], b, row)
		}
	}
	return w.Writer.Write(b)
}

func (g *guard) violation(r rule, b *vector.Batch, row int) error {
	used, with := plan.ColumnSet{}, " with "
	used.Add(r.condition)
	var values []byte
	for i, c := range g.columns {
		if !used[c] {
			continue
		}
		values, with = append(values, with+types.QuoteIfNeeded(c.Name)+" = "...), ", "
		if b.Cols[i].IsNull(row) {
			values = append(values, "NULL"...)
		} else {
			values = function.AppendText(values, b.Cols[i].Slice(nil, row, row+1).Flat(nil), 0, g.zone)
		}
	}
	return r.violation(string(values))
}

func (r rule) violation(values string) error {
	return sqlerr.New("23001", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "The %s (%s) is violated by a row%.1000s.", r.name, r.text, values)
}
