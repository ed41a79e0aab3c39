package exec

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Files is plain files, and what is known of their columns.
type Files struct {
	// Name is for plans and messages.
	Name string
	List []listing.File
	// Schema, unless nil, is the columns. It may name partition columns; those that it lacks are added.
	Schema []types.Field
	// Types gives the types of those of its columns that turn out to exist.
	Types []types.Field
	// PartitionKeys, unless nil, are the only key=value directories that become columns.
	PartitionKeys []string
	// Lenient lets a file lack a partition, which is then NULL, and keeps values such as 007 as text.
	Lenient bool
	Zone    *time.Location
}

// plainFiles is files that no log describes, with key=value directories as columns.
type plainFiles struct {
	fields []types.Field
	files  []delta.File
	// keys are the partition columns, and values holds each one's value for every file.
	keys   []types.Field
	values []*vector.Vector
	rows   int64
}

// remoteSettleTime is settleTime for an object store, whose clock is not ours.
const remoteSettleTime = time.Minute

var unsettledListings atomic.Int64

// cacheTime is in nanoseconds, where a log has milliseconds, to tell the caches of a file that was just rewritten.
// An object store counts seconds, so a file there that may yet be rewritten within the same one gets nanoseconds
// of its own each time it is listed, unless it has a tag.
func cacheTime(file listing.File) int64 {
	if object.IsURL(file.Path) && file.Tag == "" && !hasSettled(file, time.Now()) {
		return file.ModTime.Truncate(time.Millisecond).UnixNano() + 1 + unsettledListings.Add(1)%(int64(time.Millisecond)-1)
	}
	return file.ModTime.UnixNano()
}

// hasSettled reports whether any later change to a file would show in its time.
func hasSettled(file listing.File, now time.Time) bool {
	if object.IsURL(file.Path) {
		return now.Sub(file.ModTime) >= remoteSettleTime
	}
	return now.Sub(file.ModTime) >= settleTime
}

// newPlainFiles leaves the columns to setFields.
func newPlainFiles(ctx context.Context, f Files) (*plainFiles, error) {
	p := &plainFiles{rows: skip.Unknown}
	for _, file := range f.List {
		p.files = append(p.files, plainFile(file))
	}
	keys, err := f.partitionKeys()
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		values, err := f.partitionValues(ctx, key)
		if err != nil {
			return nil, err
		}
		p.keys, p.values = append(p.keys, types.Field{Name: key, Type: values.Type}), append(p.values, values)
	}
	return p, nil
}

func plainFile(file listing.File) delta.File {
	return delta.File{Path: file.Path, Size: file.Size, ModTime: cacheTime(file), Tag: file.Tag, Rows: skip.Unknown}
}

// setFields puts the partition columns after those of the files, unless a schema gives them a place.
func (p *plainFiles) setFields(f Files, stored []types.Field) {
	p.fields = slices.Clone(f.Schema)
	for _, field := range slices.Concat(p.withoutPartitions(stored), p.keys) {
		if f.Schema == nil || types.FieldIndex(p.fields, field.Name) < 0 {
			p.fields = append(p.fields, field)
		}
	}
}

func (p *plainFiles) withoutPartitions(fields []types.Field) []types.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f types.Field) bool { return p.IsPartitionColumn(f.Name) })
}

func keysOf(file listing.File) (keys []string) {
	for _, partition := range file.Partitions {
		keys = append(keys, partition.Key)
	}
	return keys
}

func (f Files) partitionKeys() (keys []string, err error) {
	if f.PartitionKeys != nil {
		return f.PartitionKeys, nil
	}
	for _, file := range f.List {
		if !f.Lenient && !slices.EqualFunc(keysOf(file), keysOf(f.List[0]), strings.EqualFold) {
			return nil, sqlerr.New("KD009", "CONFLICTING_PARTITION_COLUMN_NAMES", "The file %s is partitioned by %q, but %s by %q.",
				file.Path, keysOf(file), f.List[0].Path, keysOf(f.List[0]))
		}
		for _, partition := range file.Partitions {
			if !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, partition.Key) }) {
				keys = append(keys, partition.Key)
			}
		}
	}
	return keys, nil
}

// partitionValues returns a key's value for each file, in its declared type or else the first that they all are written as.
func (f Files) partitionValues(ctx context.Context, key string) (*vector.Vector, error) {
	b := vector.NewBuilder(nil, types.String, len(f.List))
	var texts []string
	for _, file := range f.List {
		at := slices.IndexFunc(file.Partitions, func(p listing.Partition) bool { return strings.EqualFold(p.Key, key) })
		if at < 0 || file.Partitions[at].Null {
			b.AppendNull()
		} else {
			b.AppendString(file.Partitions[at].Value)
			texts = append(texts, file.Partitions[at].Value)
		}
	}
	declared := slices.Concat(f.Schema, f.Types)
	if at := types.FieldIndex(declared, key); at >= 0 {
		values, err := f.castPartition(ctx, b.Vector(), declared[at].Type.Unbounded())
		if err != nil {
			return nil, sqlerr.New("42846", "INVALID_PARTITION_VALUE", "A directory %s=... does not fit its column. %w", key, err)
		}
		return values, nil
	}
	if f.Lenient && (len(texts) == 0 || slices.ContainsFunc(texts, isCode)) {
		return b.Vector(), nil
	}
	for _, guess := range partitionGuesses {
		if slices.ContainsFunc(texts, func(text string) bool { return guess.parse(text) != nil }) {
			continue
		}
		if typed, err := f.castPartition(ctx, b.Vector(), guess.typ); err == nil {
			return typed, nil
		}
	}
	return b.Vector(), nil
}

// isCode reports whether text would lose a leading zero or plus sign as a number.
func isCode(text string) bool {
	return len(text) > 1 && (text[0] == '+' || text[0] == '0' && text[1] != '.')
}

func (f Files) castPartition(ctx context.Context, texts *vector.Vector, t *types.Type) (*vector.Vector, error) {
	if t.Equal(types.String) {
		return texts, nil
	}
	cast, err := function.Cast(&function.Env{ANSI: true, Zone: f.Zone}, types.String, t, function.CastExplicit)
	if err != nil {
		return nil, err
	}
	typed, err := function.Apply(ctx, cast, texts.Len, texts)
	if err != nil {
		return nil, err
	}
	return typed.Flat(nil), nil
}

var partitionGuesses = []struct {
	typ   *types.Type
	parse func(string) error
}{
	{types.Int, func(s string) error { _, err := strconv.ParseInt(s, 10, 32); return err }},
	{types.BigInt, func(s string) error { _, err := strconv.ParseInt(s, 10, 64); return err }},
	{types.Decimal(types.MaxPrecision, 0), wholeNumber},
	{types.Double, floatingNumber},
	{types.Date, func(s string) error { _, err := time.Parse(time.DateOnly, s); return err }},
}

func wholeNumber(s string) error {
	if strings.Trim(strings.TrimPrefix(s, "-"), "0123456789") != "" {
		return strconv.ErrSyntax
	}
	return nil
}

// floatingNumber takes only Java's words for what is not finite, so that a town called Nan stays text.
func floatingNumber(s string) error {
	x, err := strconv.ParseFloat(s, 64)
	if err == nil && (math.IsNaN(x) || math.IsInf(x, 0)) && s != "NaN" && strings.TrimLeft(s, "+-") != "Infinity" {
		return strconv.ErrSyntax
	}
	return err
}

func (p *plainFiles) ID() string                            { return "" }
func (p *plainFiles) Fields() []types.Field                 { return p.fields }
func (p *plainFiles) NumFiles() int                         { return len(p.files) }
func (p *plainFiles) File(i int) delta.File                 { return p.files[i] }
func (p *plainFiles) NumRows() int64                        { return p.rows }
func (p *plainFiles) Bounds(skip.Column) *skip.Bounds       { return nil }
func (p *plainFiles) StoredField(f types.Field) types.Field { return f }
func (p *plainFiles) StoredPath(path []string) []string     { return path }
func (p *plainFiles) IsPartitionColumn(name string) bool    { return types.FieldIndex(p.keys, name) >= 0 }

func (p *plainFiles) Deletions(context.Context, int) (*roaring64.Bitmap, error) { return nil, nil }

func (p *plainFiles) SizeInBytes() (size int64) {
	for _, f := range p.files {
		size += f.Size
	}
	return size
}

func (p *plainFiles) PartitionValues(column string) (*vector.Vector, error) {
	return p.values[types.FieldIndex(p.keys, column)], nil
}
