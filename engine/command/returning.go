package command

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// keptRows gathers batches into one, within the memory limit. Workers add to it at the same time.
type keptRows struct {
	fields  []types.Field
	memory  *exec.Held
	mu      sync.Mutex
	columns []*vector.Builder
	count   int
}

func newKeptRows(fields []types.Field, memory *exec.Held) *keptRows {
	k := &keptRows{fields: fields, memory: memory}
	for _, f := range fields {
		k.columns = append(k.columns, vector.NewBuilder(nil, f.Type.Unbounded(), 0))
	}
	return k
}

func (k *keptRows) add(b *vector.Batch) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	flat := &vector.Batch{Len: b.Len}
	for i, column := range k.columns {
		flat.Cols = append(flat.Cols, b.Cols[i].Flat(nil))
		column.Append(flat.Cols[i])
	}
	k.count += b.Len
	// Builders double as they grow.
	return k.memory.Grow(2 * flat.Size())
}

func (k *keptRows) batch() *vector.Batch {
	b := &vector.Batch{Len: k.count}
	for _, column := range k.columns {
		b.Cols = append(b.Cols, column.Vector())
	}
	return b
}

// wrap returns a writer that keeps the rows that next gets, unless k is nil.
func (k *keptRows) wrap(next exec.Writer) exec.Writer {
	if k == nil {
		return next
	}
	return keepingWriter{next, k}
}

type keepingWriter struct {
	exec.Writer
	kept *keptRows
}

func (w keepingWriter) Write(b *vector.Batch) error {
	if err := w.kept.add(b); err != nil {
		return err
	}
	return w.Writer.Write(b)
}

// withReturning makes the command of an INSERT answer with its RETURNING list.
func (e *Env) withReturning(c *Command, s *ast.Insert) *Command {
	c.Describe = func(ctx context.Context) ([]types.Field, error) {
		query, err := e.planReturning(ctx, s)
		if err != nil {
			return nil, err
		}
		return query.Fields, nil
	}
	insert := c.Run
	c.Run = func(ctx context.Context) (Output, error) {
		memory := e.Runtime.Hold(ctx, "RETURNING list")
		defer memory.Release()
		e.keepIn = memory
		out, err := insert(ctx)
		if err != nil {
			return out, err
		}
		query, err := e.planReturning(ctx, s)
		if err != nil {
			return out, err
		}
		result := newKeptRows(query.Fields, memory)
		if err := e.Runtime.Each(ctx, query, result.add); err != nil {
			return out, err
		}
		if out.Fields = query.Fields; result.count > 0 {
			out.Rows = result.batch()
		}
		return out, nil
	}
	return c
}

// planReturning plans the list over the rows that were written, or over none.
func (e *Env) planReturning(ctx context.Context, s *ast.Insert) (*plan.Query, error) {
	table, snapshot, err := e.writeTarget(ctx, s.Table, "INSERT")
	if err != nil {
		return nil, err
	}
	rows := e.kept
	if rows == nil {
		rows = newKeptRows(snapshot.Fields(), nil)
	}
	return planner.Returning(ctx, e.options(), s.Returning, table.Name, rows.fields, rows.batch())
}
