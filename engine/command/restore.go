package command

import (
	"context"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

var restoreFields = bigintFields("table_size_after_restore", "num_of_files_after_restore", "num_removed_files", "num_restored_files",
	"removed_files_size", "restored_files_size")

func (e *Env) restore(s *ast.Restore) (*Command, error) {
	return maintenance("RESTORE", restoreFields, func(ctx context.Context) ([]Row, error) {
		row, err := e.runRestore(ctx, s)
		return []Row{row}, sqlerr.Locate(err, s.Table.Position())
	}), nil
}

func (e *Env) runRestore(ctx context.Context, s *ast.Restore) (Row, error) {
	o, _, err := e.maintainedTable(ctx, s.Table.Name, "RESTORE")
	if err != nil {
		return nil, err
	}
	w, err := e.Txn.Write(ctx, txn.Target{Location: o.Location, Entry: o.Entry})
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	ref, err := planner.TableRef(ctx, e.options(), s.Table)
	if err != nil {
		return nil, err
	}
	_, old, err := e.DeltaSource(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := w.Keep(ctx, old); err != nil {
		return nil, err
	}
	now := w.Snapshot
	restored, removed := old.FilesNotIn(now), now.FilesNotIn(old)
	err = e.requestWithProgress(ctx, o.Location, "RESTORE has found %d of %d files.", len(restored), func(ctx context.Context, i int) error {
		return e.Logs.CheckPresent(ctx, old, restored[i])
	})
	if err != nil {
		return nil, err
	}
	if w.Snapshot, err = now.Restore(old); err != nil {
		return nil, err
	}
	if w.Snapshot, err = e.Logs.RestoreProgress(ctx, w.Snapshot, old); err != nil {
		return nil, err
	}
	row := Row{old.SizeInBytes(), int64(old.NumFiles()), int64(len(removed)), int64(len(restored)), sizesOf(now, removed).total(), sizesOf(old, restored).total()}
	parameters := map[string]string{"version": strconv.FormatInt(old.Version(), 10)}
	if ref.Timestamp != nil {
		parameters["timestamp"] = time.UnixMicro(*ref.Timestamp).In(e.Zone).Format("2006-01-02 15:04:05.999999")
	}
	w.Stage(e.signed(delta.Operation{Name: "RESTORE", Parameters: parameters, Metrics: metricsOf(row,
		"tableSizeAfterRestore", "numOfFilesAfterRestore", "numRemovedFiles", "numRestoredFiles", "removedFilesSize", "restoredFilesSize")}))
	return row, nil
}
