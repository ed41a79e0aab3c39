package delta

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// maxDirectoryDepth ends a loop of symbolic links.
const maxDirectoryDepth = 64

// ListParquet returns the data files of a plain Parquet directory, without statistics. They must lie
// in column=value directories for just the given columns. Timestamps there are in zone.
func (l *Logs) ListParquet(ctx context.Context, location string, partitioning []types.Field, zone *time.Location) ([]AddFile, error) {
	store := object.ListAhead(ctx, l.store, []string{location}, func(_ string, entries []object.Info) []object.Info {
		return slices.DeleteFunc(entries, holdsNoData)
	})
	d := parquetDirectory{store: store, location: location, partitioning: partitioning, zone: zone}
	err := d.walk(ctx, nil)
	return d.files, err
}

func holdsNoData(entry object.Info) bool {
	return entry.Name[0] == '.' || entry.Name[0] == '_' && (!entry.IsDir || !strings.Contains(entry.Name, "="))
}

type parquetDirectory struct {
	store        object.Store
	location     string
	partitioning []types.Field
	zone         *time.Location
	files        []AddFile
}

func (d *parquetDirectory) walk(ctx context.Context, dirs []string) error {
	dir := strings.Join(append([]string{d.location}, dirs...), "/")
	if len(dirs) > maxDirectoryDepth {
		return sqlerr.New(sqlerr.LimitExceeded, "DIRECTORY_TOO_DEEP", "The directory %s is nested too deeply.", dir)
	}
	entries, err := d.store.List(ctx, dir, "")
	if err != nil {
		return err
	}
	var values map[string]string
	for _, entry := range entries {
		names := append(slices.Clip(dirs), entry.Name)
		switch {
		case entry.Name == LogDir && len(dirs) > 0:
			return sqlerr.New("42K05", "LOCATION_OVERLAP", "The directory %s cannot be converted, because it holds the Delta table %s.", d.location, dir)
		case holdsNoData(entry):
		case entry.IsDir:
			err = d.walk(ctx, names)
		case entry.Size > 0:
			if values == nil {
				values, err = d.partitionValues(dir, dirs)
			}
			d.files = append(d.files, AddFile{
				Path: escapePath(strings.Join(names, "/")), PartitionValues: values, Size: entry.Size, ModTime: entry.ModTime.UnixMilli(),
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *parquetDirectory) partitionValues(dir string, dirs []string) (map[string]string, error) {
	levels := slices.DeleteFunc(slices.Clone(dirs), func(name string) bool { return !strings.Contains(name, "=") })
	if len(levels) != len(d.partitioning) {
		return nil, sqlerr.New("KD009", "DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME",
			"The files in %s have %d partition columns, and the statement declares %d.", dir, len(levels), len(d.partitioning)).
			WithHint("Name each column=value level of directories, in order, in PARTITIONED BY (column type, ...).")
	}
	values := map[string]string{}
	for i, f := range d.partitioning {
		name, text, _ := strings.Cut(levels[i], "=")
		if name, text = listing.Unescape(name), listing.Unescape(text); !strings.EqualFold(name, f.Name) {
			return nil, sqlerr.New("KD009", "DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME",
				"The files in %s have the partition column %s where the statement declares %s.", dir, types.Quote(name), types.Quote(f.Name))
		}
		if values[f.Name] = ""; text == "" || text == listing.NullPartition {
			continue
		}
		b := vector.NewBuilder(nil, f.Type.Unbounded(), 1)
		if !d.appendDirectoryValue(b, f.Type.Unbounded(), text) {
			return nil, directoryMisfit(text, f, dir)
		}
		var err error
		if values[f.Name], err = formatPartitionValue(f, b.Vector(), 0); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func directoryMisfit(text string, f types.Field, dir string) error {
	return sqlerr.New("22525", "DELTA_PARTITION_COLUMN_CAST_FAILED",
		"The value %q of the partition column %s in %s is not a %s.", text, types.Quote(f.Name), dir, f.Type.SQL())
}

func (d *parquetDirectory) appendDirectoryValue(b *vector.Builder, t *types.Type, text string) bool {
	if t.Kind == types.KindTimestamp {
		micros, ok := datetime.ParseTimestamp(text, d.zone)
		return pushIf(b, micros, ok)
	}
	return appendParsed(b, t, text)
}

// OpenParquet reads the footer of a file that ListParquet found.
func (l *Logs) OpenParquet(ctx context.Context, location string, file AddFile) (*parquet.File, error) {
	return parquet.Open(ctx, l.store, resolvePath(location, file.Path), file.Size)
}

// CollectStats gives a file that ListParquet found the statistics that s asks for. It reads only the
// columns whose statistics in the footer will not do.
func (l *Logs) CollectStats(ctx context.Context, s *Snapshot, file *AddFile) error {
	f, err := l.OpenParquet(ctx, s.location, *file)
	if err != nil {
		return err
	}
	fields := slices.DeleteFunc(slices.Clone(s.fields), func(f types.Field) bool { return s.IsPartitionColumn(f.Name) })
	for i, f := range fields {
		fields[i] = s.StoredField(f)
	}
	chosen := s.chooseStatsColumns()
	leaves := slices.DeleteFunc(summariesOf(fields), func(l *leafSummary) bool { return !chosen[types.Quote(l.Path...)] })
	var unread []*leafSummary
	var wanted []int
	for _, leaf := range leaves {
		if !leaf.addFooter(f) {
			unread, wanted = append(unread, leaf), append(wanted, leaf.ordinals[0])
		}
	}
	if wanted != nil {
		if err := summarize(ctx, f, fields, slices.Compact(wanted), nil, unread); err != nil {
			return err
		}
	}
	stats := make([]parquet.ColumnStats, len(leaves))
	for i, leaf := range leaves {
		stats[i] = leaf.ColumnStats
	}
	file.Rows, file.Stats = f.NumRows(), chosen.format(f.NumRows(), stats)
	return nil
}

// addFooter reports false, having added nothing, unless every row group has statistics. Footers do
// not tell of NaN, so they never serve for floating types.
func (l *leafSummary) addFooter(f *parquet.File) bool {
	b := f.Bounds(skip.Column{Path: l.Path, Type: l.typ})
	if b == nil || l.typ.IsFloating() {
		return false
	}
	for group, nulls := range b.Nulls {
		if nulls == skip.Unknown || nulls != b.Rows[group] && (b.Min.IsNull(group) || b.Max.IsNull(group)) {
			return false
		}
	}
	for group, nulls := range b.Nulls {
		if l.Nulls += nulls; nulls != b.Rows[group] {
			l.widen(b.Min, group, b.Max, group)
		}
	}
	return true
}
