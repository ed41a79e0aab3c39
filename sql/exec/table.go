package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// fileSet is the Parquet files of a table, and what is known of them without opening any.
type fileSet interface {
	ID() string
	Fields() []types.Field
	NumFiles() int
	File(i int) delta.File
	NumRows() int64
	SizeInBytes() int64
	IsPartitionColumn(name string) bool
	PartitionValues(column string) (*vector.Vector, error)
	Bounds(column skip.Column) *skip.Bounds
	// Deletions returns the indexes of the rows to leave out of a file, or nil. File.Deleted counts them.
	Deletions(ctx context.Context, file int) (*roaring64.Bitmap, error)
	// StoredField returns a column, whose structs may lack fields, with the names and ids it has in the files.
	StoredField(f types.Field) types.Field
	// StoredPath is the same for a path through structs. It is nil if the files' names mean nothing.
	StoredPath(path []string) []string
}

// fileTable is a table of Parquet files.
type fileTable struct {
	fileSet
	rt   *Runtime
	name string
	// past marks a version that time travel chose.
	past bool
	// whole, if not nil, is the table whose changes these rows are.
	whole plan.Table
	// only, if not nil, lists the files to read.
	only []int32
	// lost are rows that a running statement has deleted, by file.
	lost map[int]*roaring64.Bitmap
	// together is nil unless the table is remote.
	together *Together

	mu    sync.Mutex
	stats map[int]plan.ColumnStats
}

// DeltaTable returns a snapshot as a table to plan with.
func (rt *Runtime) DeltaTable(name string, snapshot *delta.Snapshot) plan.Table {
	return &fileTable{fileSet: snapshot, rt: rt, name: name}
}

// DeltaChanges is DeltaTable for rows that whole has gained or lost.
func (rt *Runtime) DeltaChanges(whole plan.Table, rows *delta.Snapshot) plan.Table {
	return &fileTable{fileSet: rows, rt: rt, name: whole.Name(), whole: whole}
}

// DeltaFiles returns some files of a snapshot as a table. They keep their numbers, and their deleted rows stay out.
func (rt *Runtime) DeltaFiles(name string, snapshot *delta.Snapshot, files []int) plan.Table {
	only := make([]int32, len(files))
	for i, file := range files {
		only[i] = int32(file)
	}
	slices.Sort(only)
	return &fileTable{fileSet: snapshot, rt: rt, name: name, only: slices.Compact(only)}
}

// EmptyFiles returns a table of no files, which has the hidden columns of one.
func (rt *Runtime) EmptyFiles(name string, fields []types.Field) plan.Table {
	return &fileTable{fileSet: &plainFiles{fields: fields}, rt: rt, name: name}
}

// SnapshotOf returns the snapshot that DeltaTable was given, or nil for any other table.
func SnapshotOf(table plan.Table) *delta.Snapshot {
	if t, ok := table.(*fileTable); ok && !t.past && t.only == nil {
		snapshot, _ := t.fileSet.(*delta.Snapshot)
		return snapshot
	}
	return nil
}

// AnySnapshotOf is SnapshotOf for PastDeltaTable too.
func AnySnapshotOf(table plan.Table) *delta.Snapshot {
	if t, ok := table.(*fileTable); ok && t.past {
		return t.fileSet.(*delta.Snapshot)
	}
	return SnapshotOf(table)
}

// chosenFiles returns the numbers of the table's files, for the caller to keep.
func (t *fileTable) chosenFiles() []int32 {
	if t.only != nil {
		return slices.Clone(t.only)
	}
	return vector.Sequence(nil, 0, t.NumFiles())
}

func (t *fileTable) Name() string { return t.name }
