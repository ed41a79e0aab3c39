package delta

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// VerifyFile decodes a live file and its deletion vector, and holds them against what the log says.
// If ctx ends, the faults mean nothing.
func (s *Snapshot) VerifyFile(ctx context.Context, file int) []Fault {
	v := fileVerifier{table: s, number: file, File: s.File(file)}
	v.seg, v.row = s.files.at(file)
	v.checkPartitionValues()
	deleted, err := s.Deletions(ctx, file)
	if err != nil {
		v.found.addError("deletion vector", v.Path, err)
	}
	if f := v.open(ctx); f != nil {
		v.checkRows(ctx, f, deleted, err == nil)
	}
	return v.found
}

type fileVerifier struct {
	File
	table       *Snapshot
	seg         *segment
	number, row int
	// partition has the file's well-formed partition values, by column.
	partition map[string]*vector.Vector
	found     faults
}

func (v *fileVerifier) checkPartitionValues() {
	v.partition = map[string]*vector.Vector{}
	for _, f := range v.table.fields {
		if !v.table.IsPartitionColumn(f.Name) {
			continue
		}
		b := vector.NewBuilder(nil, f.Type.Unbounded(), 1)
		switch text := v.seg.partitionText(v.row, v.table.physicalName(f)); {
		case text != "" && appendParsed(b, f.Type.Unbounded(), text):
			v.partition[f.Name] = b.Vector()
		case text != "" && text != listing.NullPartition:
			v.found.add("partition", v.Path, "The value %q of the partition column %s is not a %s.", text, types.Quote(f.Name), f.Type.SQL())
		case f.NotNull:
			v.found.add("partition", v.Path, "The partition column %s is NOT NULL, and the file has no value for it.", types.Quote(f.Name))
		default:
			v.partition[f.Name] = vector.Nulls(f.Type.Unbounded(), 1)
		}
	}
}

func (v *fileVerifier) open(ctx context.Context) *parquet.File {
	if err := v.CheckAccess(ctx); err != nil {
		v.found.addError("file", v.Path, err)
		return nil
	}
	info, err := v.table.store.Stat(ctx, v.Path)
	if errors.Is(err, fs.ErrNotExist) {
		v.found.add("file", v.Path, "The file is missing.")
		return nil
	}
	var f *parquet.File
	if err == nil {
		if info.Size != v.Size {
			v.found.add("file", v.Path, "The file has %d bytes, and the log says %d.", info.Size, v.Size)
		}
		f, err = parquet.Open(ctx, v.table.store, v.Path, info.Size)
	}
	if err != nil {
		v.found.addError("file", v.Path, err)
		return nil
	}
	return f
}

// checkRows can judge the statistics only if it knows which rows are deleted.
func (v *fileVerifier) checkRows(ctx context.Context, f *parquet.File, deleted *roaring64.Bitmap, deletionsKnown bool) {
	s := v.table
	if count := v.seg.loggedCount(v.row); count != skip.Unknown && count != f.NumRows() {
		v.found.add("statistics", v.Path, "The file has %d rows, and the log says %d.", f.NumRows(), count)
	}
	if deleted != nil && deleted.Maximum() >= uint64(f.NumRows()) {
		v.found.add("deletion vector", v.Path, "The row at index %d is deleted, and the file has %d rows.", deleted.Maximum(), f.NumRows())
		deletionsKnown = false
	}
	stored, wanted := make([]types.Field, len(s.fields)), []int{}
	for i, field := range s.fields {
		stored[i] = s.StoredField(types.Field{Name: field.Name, Type: field.Type.Unbounded()})
		// Some writers store partition columns too. Readers ignore them, so their type is free.
		at := types.FieldIndex(f.Fields(), stored[i].Name)
		if !s.IsPartitionColumn(field.Name) || at >= 0 && f.Fields()[at].Type.Equal(stored[i].Type) {
			wanted = append(wanted, i)
		}
	}
	leaves := slices.DeleteFunc(summariesOf(s.fields), func(l *leafSummary) bool { return !slices.Contains(wanted, l.ordinals[0]) })
	if err := summarize(ctx, f, stored, wanted, deleted, leaves); err != nil {
		v.found.addError("file", v.Path, err)
		return
	}
	if !deletionsKnown {
		return
	}
	for _, leaf := range leaves {
		if s.IsPartitionColumn(leaf.Path[0]) {
			v.checkStoredPartition(leaf)
		} else {
			v.checkStatistics(leaf, f.NumRows()-v.Deleted)
		}
	}
}

func (v *fileVerifier) checkStoredPartition(leaf *leafSummary) {
	want := v.partition[leaf.Path[0]]
	if want == nil {
		return
	}
	differs := func(got *vector.Vector) bool {
		if got == nil || want.IsNull(0) && got.Layout() == vector.LayoutBytes && len(got.Bytes(0)) == 0 {
			return false
		}
		return vector.Compare(got, 0, want, 0) != 0
	}
	if differs(leaf.Min) || differs(leaf.Max) || leaf.Nulls > 0 && !want.IsNull(0) {
		v.found.add("partition", v.Path, "The file holds other values of the partition column %s than the log says.", types.Quote(leaf.Path...))
	}
}

// checkStatistics takes the bounds as a scan does, widened by what writers may cut off.
func (v *fileVerifier) checkStatistics(leaf *leafSummary, live int64) {
	name := types.Quote(leaf.Path...)
	if len(leaf.ordinals) == 1 && v.table.fields[leaf.ordinals[0]].NotNull && leaf.Nulls > 0 {
		v.found.add("file", v.Path, "The column %s is NOT NULL, and has %d NULLs.", name, leaf.Nulls)
	}
	b, i := v.table.Bounds(skip.Column{Path: leaf.Path, Type: leaf.typ}), v.number
	if b == nil {
		return
	}
	if leaf.Min != nil && !b.Min.IsNull(i) && vector.Compare(leaf.Min, 0, b.Min, i) < 0 {
		v.found.add("statistics", v.Path, "The column %s has the value %s, below its minimum in the log.", name, excerptOf(leaf.Min))
	}
	if leaf.Max != nil && !b.Max.IsNull(i) && vector.Compare(leaf.Max, 0, b.Max, i) > 0 {
		v.found.add("statistics", v.Path, "The column %s has the value %s, above its maximum in the log.", name, excerptOf(leaf.Max))
	}
	// With deleted rows, the count is known only if it is none or all.
	if nulls := b.Nulls[i]; nulls != skip.Unknown && nulls != leaf.Nulls && (v.Deleted == 0 || nulls == 0 || leaf.Nulls != live) {
		v.found.add("statistics", v.Path, "The column %s has %d NULLs, and the log says %d.", name, leaf.Nulls, nulls)
	}
}

func excerptOf(v *vector.Vector) string {
	const longest = 64
	if v.Type.Kind == types.KindTimestamp || v.Type.Kind == types.KindTimestampNTZ {
		return string(appendTimestamp(nil, v.Int(0), ' ', 6))
	}
	text := appendValue(nil, v, 0)
	return strings.ToValidUTF8(string(text[:min(len(text), longest)]), "")
}
