package command

import (
	"context"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

// UpkeepSettings are the connection's settings that steer maintenance.
type UpkeepSettings struct {
	// CheckRetention refuses a VACUUM with a shorter retention than the table's.
	CheckRetention bool
	// AutoCompact overrides the tables' properties unless it is nil.
	AutoCompact *bool
	// AutoMinFiles is how many small files a partition needs for auto compaction.
	AutoMinFiles int
	// Sizes are for OPTIMIZE and REORG, and AutoSizes for auto compaction.
	Sizes, AutoSizes FileSizes
}

// FileSizes are in bytes. 0 leaves one to the table and the defaults.
type FileSizes struct {
	// A file under Min is worth compacting, into files of up to Max.
	Min, Max int64
}

// upkeep is For for the statements that maintain tables.
func (e *Env) upkeep(statement ast.Statement) (*Command, error) {
	switch s := statement.(type) {
	case *ast.Verify:
		return e.verify(s)
	case *ast.Optimize:
		e.Maintains = true
		return e.optimize(s)
	case *ast.Reorg:
		e.Maintains = true
		return e.reorg(s)
	case *ast.Vacuum:
		e.Maintains = true
		return e.vacuum(s)
	case *ast.Restore:
		return e.restore(s)
	case *ast.Clone:
		return e.clone(s)
	case *ast.Convert:
		return e.convertToDelta(s)
	case *ast.RegisterTables:
		return e.registerTables(s)
	case *ast.BackupCatalog:
		return e.backupCatalog(s)
	case *ast.Undrop:
		return e.undrop(s)
	case *ast.ShowDropped:
		return e.showDropped(s)
	}
	return e.inspection(statement)
}

// maintenance is a command that writes, and reports on it in a few rows.
func maintenance(tag string, fields []types.Field, run func(context.Context) ([]Row, error)) *Command {
	c := Listing(fields, run)
	c.Tag, c.Counted, c.Writes = tag, false, true
	return c
}

// maintainedTable finds a table that can be written.
func (e *Env) maintainedTable(ctx context.Context, name ast.ObjectName, statement string) (*resolve.Object, *delta.Snapshot, error) {
	o, err := e.deltaTable(ctx, name, statement)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := e.Snapshot(ctx, o)
	if err == nil {
		err = snapshot.CheckWritable()
	}
	return o, snapshot, sqlerr.Locate(err, name.Position())
}
