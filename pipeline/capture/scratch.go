package capture

import (
	"context"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/pipeline/internal/rows"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// scratch runs SQL over tables that only it can name.
type scratch struct {
	planner.Catalog
	options planner.Options
	runtime *exec.Runtime
	memory  *exec.Held
	tables  map[string]plan.Table
}

func newScratch(ctx context.Context, opts planner.Options, rt *exec.Runtime) *scratch {
	s := &scratch{Catalog: opts.Catalog, options: opts, runtime: rt, memory: rt.Hold(ctx, "batch of changes"), tables: map[string]plan.Table{}}
	s.options.Catalog, s.options.Stream = s, nil
	return s
}

// Relation is part of planner.Catalog.
func (s *scratch) Relation(_ context.Context, ref planner.Ref) (*planner.Relation, error) {
	return &planner.Relation{Name: ref.Name, Table: s.tables[ref.Name[0]]}, nil
}

func (s *scratch) plan(ctx context.Context, sql string) (*plan.Query, error) {
	query, err := parser.ParseQuery(sql, ast.DialectSpark)
	if err != nil {
		return nil, err
	}
	return planner.Query(ctx, s.options, query)
}

// hold makes a table of a query's rows, and returns their number.
func (s *scratch) hold(ctx context.Context, name, sql string) (int, error) {
	query, err := s.plan(ctx, sql)
	if err != nil {
		return 0, err
	}
	return s.keep(ctx, name, query.Fields, query, func(*vector.Batch) error { return nil })
}

// keep is hold for a plan, each of whose batches prepare makes one of those fields.
func (s *scratch) keep(ctx context.Context, name string, fields []types.Field, query *plan.Query, prepare func(*vector.Batch) error) (int, error) {
	columns := make([]*types.Type, len(fields))
	for i, f := range fields {
		columns[i] = f.Type.Unbounded()
	}
	pile := rows.NewPile(s.memory, columns)
	err := s.runtime.Each(ctx, query, func(b *vector.Batch) error {
		if err := prepare(b); err != nil {
			return err
		}
		for i, t := range columns {
			b.Cols[i] = b.Cols[i].Retype(t)
		}
		return pile.Add(b)
	})
	s.tables[name] = exec.PiecedTable(name, fields, pile)
	return pile.Rows(), err
}

// column is a key or a value of the target.
type column struct {
	types.Field
	// number is in its short names.
	number int
}

// each spells a pattern for every column, with # for its number and @ for its name in the target.
func each(columns []column, pattern string) (spelled []string) {
	for _, c := range columns {
		spelled = append(spelled, strings.NewReplacer("#", strconv.Itoa(c.number), "@", types.Quote(c.Name)).Replace(pattern))
	}
	return spelled
}

// more is each for the end of a list.
func more(columns []column, pattern string) string {
	return strings.Join(each(columns, ", "+pattern), "")
}

// list is each for a whole list.
func list(columns []column, pattern string) string { return strings.Join(each(columns, pattern), ", ") }

// shortFields gives columns a short name, such as k#, and their own type unless t is given.
func shortFields(columns []column, pattern string, t *types.Type) (fields []types.Field) {
	for i, name := range each(columns, pattern) {
		if fields = append(fields, types.Field{Name: name, Type: t}); t == nil {
			fields[i].Type = columns[i].Type
		}
	}
	return fields
}
