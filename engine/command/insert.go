package command

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

func (e *Env) insert(s *ast.Insert) (*Command, error) {
	if err := e.checkSentInsert(s); err != nil {
		return nil, err
	}
	switch {
	case s.ReplaceWhere != nil && s.Partition != nil:
		return nil, sqlerr.Unsupported("INSERT with both PARTITION and REPLACE WHERE").At(s.ReplaceWhere.Expr.Position())
	case s.Directory != nil:
		return e.insertDirectory(s)
	case s.IfNotExists:
		return nil, sqlerr.Unsupported("INSERT with IF NOT EXISTS").At(s.Position())
	}
	if err := e.takeOptions(s.Options); err != nil {
		return nil, err
	}
	e.MergeSchema = e.MergeSchema || s.Evolve
	c := &Command{
		Tag: "INSERT 0", Counted: true, Writes: true,
		Plan: func(ctx context.Context) (*plan.Query, error) {
			table, snapshot, err := e.writeTarget(ctx, s.Table, "INSERT")
			if err != nil {
				return nil, err
			}
			query, snapshot, err := e.planInsert(ctx, s, snapshot)
			if err != nil || s.ReplaceWhere == nil {
				return query, err
			}
			planned, err := e.planReplace(ctx, s, table, snapshot, query)
			if err != nil {
				return nil, err
			}
			return planned.Whole(), nil
		},
		Run: func(ctx context.Context) (Output, error) {
			count, err := e.runInsert(ctx, s)
			return Output{Count: count}, err
		},
	}
	if s.Returning != nil {
		return e.withReturning(c, s), nil
	}
	return e.placed(c), nil
}

// planInsert also returns the table, with the columns that merging schemas has added.
func (e *Env) planInsert(ctx context.Context, s *ast.Insert, table *delta.Snapshot) (*plan.Query, *delta.Snapshot, error) {
	opts := e.options()
	if opts.MergeSchema = e.MergeSchema; e.MergeSchema {
		draft := opts
		draft.Identities = nil
		source, err := planner.InsertedColumns(ctx, draft, s, table.Fields(), table.PartitionColumns())
		if err == nil {
			table, err = e.evolve(ctx, table, source)
		}
		if err != nil {
			return nil, nil, sqlerr.Locate(err, s.Query.Position())
		}
	}
	query, err := planner.Insert(ctx, opts, s, table.Fields(), table.PartitionColumns())
	return query, table, err
}

func (e *Env) runInsert(ctx context.Context, s *ast.Insert) (int64, error) {
	table, _, err := e.writeTarget(ctx, s.Table, "INSERT")
	if err != nil {
		return 0, err
	}
	w, err := e.Txn.Write(ctx, txn.Target{Location: table.Location, Entry: table.Entry, Appends: !s.Overwrite && s.ReplaceWhere == nil && !e.MergeSchema})
	if err != nil {
		return 0, err
	}
	defer w.Abort()
	if done, err := e.repeats(w); done || err != nil {
		return 0, err
	}
	var query *plan.Query
	if query, w.Snapshot, err = e.planInsert(ctx, s, w.Snapshot); err != nil {
		return 0, err
	}
	if s.ReplaceWhere != nil {
		return e.replaceWhere(ctx, s, table, w, query)
	}
	operation := w.Snapshot.WriteOperation(s.Overwrite)
	static := slices.DeleteFunc(slices.Clone(s.Partition), func(p ast.PartitionValue) bool { return p.Value == nil })
	if s.Overwrite && e.DynamicOverwrite && len(static) < len(w.Snapshot.PartitionColumns()) {
		return e.overwriteWritten(ctx, w, query, operation)
	}
	if s.Overwrite {
		files, predicate, err := e.filesInPartition(ctx, w.Snapshot, s.Partition)
		if err != nil {
			return 0, err
		}
		if w.Snapshot, err = w.Snapshot.Remove(files); err != nil {
			return 0, err
		}
		if predicate != "" {
			operation.Parameters["predicate"] = predicate
		}
	}
	return e.write(ctx, w, query, operation)
}

// overwriteWritten is write for a dynamic overwrite, which replaces the partitions that get rows.
func (e *Env) overwriteWritten(ctx context.Context, w *txn.Write, query *plan.Query, operation delta.Operation) (int64, error) {
	count, err := e.writeQuery(ctx, w, query)
	if err != nil {
		return 0, err
	}
	replaced, err := w.Snapshot.FilesInPartitionsOf(w.Files())
	if err != nil {
		return 0, err
	}
	if w.Snapshot, err = w.Snapshot.Remove(replaced); err != nil {
		return 0, err
	}
	e.stage(w, operation)
	return count, nil
}
