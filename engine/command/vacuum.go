package command

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
)

const millisPerHour = float64(time.Hour / time.Millisecond)

func (e *Env) vacuum(s *ast.Vacuum) (*Command, error) {
	c := maintenance("VACUUM", TextFields("path"), func(ctx context.Context) ([]Row, error) {
		paths, err := e.runVacuum(ctx, s)
		return textRows(paths), sqlerr.Locate(err, s.Table.Position())
	})
	c.Writes = !s.DryRun
	return c, nil
}

func (e *Env) runVacuum(ctx context.Context, s *ast.Vacuum) (paths []string, err error) {
	switch {
	case s.DryRun:
	case e.Txn.Explicit():
		return nil, sqlerr.New(sqlerr.ActiveTransaction, "ACTIVE_SQL_TRANSACTION", "VACUUM cannot run inside a transaction block, because it cannot be rolled back.").
			WithHint("COMMIT first, or turn on the driver's autocommit.")
	default:
		// It commits by itself, so the statements that were sent with it go first.
		if err := e.Txn.Commit(ctx); err != nil {
			return nil, err
		}
	}
	o, snapshot, err := e.maintainedTable(ctx, s.Table, "VACUUM")
	if err != nil {
		return nil, err
	}
	if liesIn(e.Catalog.Warehouse(), o.Location) {
		return nil, e.checkOutsideWarehouse(o.Location)
	}
	retention, parameters, err := e.vacuumRetention(s, snapshot)
	if err != nil {
		return nil, err
	}
	ctx, end, err := e.Txn.BeginVacuum(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	defer end()
	cutoff := time.UnixMilli(time.Now().UnixMilli() - retention)
	err = e.Logs.Vacuum(ctx, snapshot, cutoff, s.Lite, func(garbage *delta.Garbage) error {
		if s.DryRun {
			paths = garbage.Files
			return nil
		}
		paths = []string{o.Location}
		return e.deleteGarbage(ctx, snapshot, garbage, parameters)
	})
	return paths, err
}

// vacuumRetention returns the retention in milliseconds, and what the history says of it.
func (e *Env) vacuumRetention(s *ast.Vacuum, snapshot *delta.Snapshot) (int64, map[string]string, error) {
	own := snapshot.DeletedFileRetention()
	parameters := map[string]string{
		"retentionCheckEnabled": strconv.FormatBool(e.Upkeep.CheckRetention), "defaultRetentionMillis": strconv.FormatInt(own, 10),
	}
	if s.RetainHours == nil {
		return own, parameters, nil
	}
	const longest = 1 << 60
	asked := int64(min(*s.RetainHours*millisPerHour, longest))
	if asked < own && e.Upkeep.CheckRetention {
		return 0, nil, sqlerr.New(sqlerr.InvalidParameterValue, "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT",
			"A retention of %v hours is shorter than the table's own, %v hours, and could delete files that readers and writers still need.",
			*s.RetainHours, float64(own)/millisPerHour).
			WithHint("If nothing else uses the table, SET spark.databricks.delta.retentionDurationCheck.enabled = false.")
	}
	parameters["specifiedRetentionMillis"] = strconv.FormatInt(asked, 10)
	return asked, parameters, nil
}

func (e *Env) deleteGarbage(ctx context.Context, table *delta.Snapshot, garbage *delta.Garbage, parameters map[string]string) error {
	record := func(ctx context.Context, name string, parameters map[string]string, metrics map[string]int64) error {
		return e.Txn.Record(ctx, table, e.signed(delta.Operation{Name: name, Parameters: parameters, Metrics: metricTexts(metrics)}))
	}
	count := int64(len(garbage.Files))
	start := func() error {
		return record(ctx, "VACUUM START", parameters, map[string]int64{"numFilesToDelete": count, "sizeOfDataToDelete": garbage.Bytes})
	}
	// On a full disk the history must wait until the files are gone. The commits that retired them must not be in doubt.
	err := start()
	postponed := sqlerr.IsDiskFull(err)
	if postponed {
		err = e.Logs.Sync(ctx, table.Location())
	}
	if err != nil {
		return err
	}
	err = e.requestWithProgress(ctx, table.Location(), "VACUUM has deleted %d of %d files.", len(garbage.Files), func(ctx context.Context, i int) error {
		return e.Files.Delete(ctx, garbage.Files[i])
	})
	if err != nil {
		_ = record(context.WithoutCancel(ctx), "VACUUM END", map[string]string{"status": "FAILED"}, nil)
		return err
	}
	for _, dir := range garbage.Directories {
		_ = e.Files.Delete(ctx, dir) // it fails unless the directory is empty
	}
	if count > 0 {
		e.Notice(fmt.Sprintf("VACUUM deleted %d files, of %d bytes in all.", count, garbage.Bytes))
	}
	if postponed {
		if err := start(); err != nil {
			return err
		}
	}
	return record(ctx, "VACUUM END", map[string]string{"status": "COMPLETED"},
		map[string]int64{"numDeletedFiles": count, "numVacuumedDirectories": int64(garbage.Searched)})
}
