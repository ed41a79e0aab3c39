package delta

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	changeFeedProperty = "delta.enableChangeDataFeed"

	changeTypeColumn      = "_change_type"
	commitVersionColumn   = "_commit_version"
	commitTimestampColumn = "_commit_timestamp"
)

var changeFields = []types.Field{
	field(changeTypeColumn, types.String), field(commitVersionColumn, types.BigInt), field(commitTimestampColumn, types.Timestamp),
}

// Changes returns the change feed of a table from one version to another, or to that of the table
// if this is earlier. Its rows are those of all the snapshots, which serve for reading only. They
// have the same columns: the table's, then _change_type, _commit_version and _commit_timestamp.
func (l *Logs) Changes(ctx context.Context, table *Snapshot, from, to int64) ([]*Snapshot, error) {
	table = table.Base()
	switch {
	case to < from:
		return nil, sqlerr.New(sqlerr.NumericOutOfRange, "DELTA_INVALID_CDC_RANGE",
			"The range of changes is invalid: it ends at version %d, before its start at version %d.", to, from)
	case from > table.version:
		return nil, sqlerr.New(sqlerr.NumericOutOfRange, "DELTA_CDC_START_VERSION_AFTER_LATEST",
			"The changes of the table at %s cannot start at version %d, because its latest version is %d.", table.location, from, table.version)
	}
	r := l.newChangeReader(table, from, min(to, table.version))
	if err := r.readAll(ctx); err != nil {
		return nil, err
	}
	return r.sets()
}

func (r *changeReader) sets() ([]*Snapshot, error) {
	for _, f := range changeFields {
		if types.FieldIndex(r.schema.fields, f.Name) >= 0 {
			return nil, sqlerr.New("42939", "DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
				"The table at %s has a column %s, whose name the change data feed needs.", r.location, types.Quote(f.Name))
		}
	}
	return []*Snapshot{
		r.schema.changeSet(r.recorded, commitVersionColumn, commitTimestampColumn),
		r.schema.changeSet(r.derived, changeTypeColumn, commitVersionColumn, commitTimestampColumn),
	}, nil
}

// NoChanges returns a change feed with the table's columns and no rows.
func (s *Snapshot) NoChanges() *Snapshot { return s.changeSet(vector.NewBuilder(nil, addType, 0)) }

// changeSet serves the feed's columns that are constant for a file as partition columns.
func (s *Snapshot) changeSet(files *vector.Builder, constant ...string) *Snapshot {
	metadata := *s.metadata
	metadata.PartitionColumns = slices.Concat(metadata.PartitionColumns, constant)
	set := *s
	set.metadata, set.fields, set.staged = &metadata, slices.Concat(s.fields, changeFields), nil
	set.files = fileSetOf(s.location, files.Vector())
	return &set
}

// changeReader gathers the files that hold the changes of a range of versions.
type changeReader struct {
	*tableLog
	from, to int64
	// schema is the version whose columns the feed has.
	schema *Snapshot
	// recorded are change files. derived are the data files of commits that have none.
	recorded, derived *vector.Builder
}

func (l *Logs) newChangeReader(table *Snapshot, from, to int64) *changeReader {
	return &changeReader{
		tableLog: l.log(table.location), schema: table, from: from, to: to,
		recorded: vector.NewBuilder(nil, addType, 0), derived: vector.NewBuilder(nil, addType, 0),
	}
}

func (r *changeReader) readAll(ctx context.Context) error {
	t, err := r.timeline(ctx)
	if err != nil {
		return err
	}
	start, err := readable(r.at(ctx, r.from))
	if err != nil {
		return err
	}
	if gap := t.files.firstGap(r.from, r.to); gap >= 0 {
		return sqlerr.New("KD002", "DELTA_MISSING_CHANGE_DATA",
			"The change data of version %d of the table at %s is gone: the commit %s is missing.", gap, r.location, commitName(gap))
	}
	// Mapped columns can be renamed and dropped, so the latest ones may not fit an earlier range.
	if r.schema.mappingMode() != unmapped && r.to < r.schema.version {
		if r.schema, err = readable(r.at(ctx, r.to)); err != nil {
			return err
		}
	}
	definition := *start
	for version := r.from; version <= r.to; version++ {
		a := newActionsWithChanges()
		if _, err := r.readCommit(ctx, t.files.commits[version], a); err != nil {
			return err
		}
		if definition.applyState(a); version == r.from || a.metadata != nil || a.protocol != nil {
			if err := r.checkDefinition(&definition, version); err != nil {
				return err
			}
		}
		committed, err := t.timeOf(ctx, t.index(version))
		if err != nil {
			return err
		}
		if err := r.changesOf(version, committed).read(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// checkDefinition makes sure that a version recorded its changes, in columns that the feed can show.
func (r *changeReader) checkDefinition(s *Snapshot, version int64) error {
	if !enabledBy(changeFeedProperty)(s) {
		return sqlerr.New("KD002", "DELTA_MISSING_CHANGE_DATA",
			"The changes of the table at %s from version %d to %d cannot be read, because change data was not recorded for version %d.",
			r.location, r.from, r.to, version).WithHint("The feed holds the versions at which the table property " + changeFeedProperty + " was true.")
	}
	if err := s.checkReadable(); err != nil {
		return err
	}
	if !r.fits(s) {
		return sqlerr.New("0AKDC", "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA",
			"The changes of the table at %s are read with the columns and partitioning of version %d, which do not fit those of version %d.",
			r.location, r.schema.version, version).WithHint("Start from a version after the schema changed.")
	}
	return nil
}

// fits reports whether the files of an older version can be read with the feed's columns and partitioning.
func (r *changeReader) fits(older *Snapshot) bool {
	return r.canShow(older, types.Struct(older.fields...), types.Struct(r.schema.fields...)) &&
		slices.EqualFunc(older.PartitionColumns(), r.schema.PartitionColumns(), strings.EqualFold)
}

// canShow reports whether what was written in a type of the older table reads whole in the feed's type.
func (r *changeReader) canShow(older *Snapshot, written, shown *types.Type) bool {
	if !written.IsNested() || written.Kind != shown.Kind {
		return Widens(written, shown)
	}
	for i, f := range written.Fields {
		if written.Kind == types.KindStruct {
			if i = types.FieldIndex(shown.Fields, f.Name); i < 0 || !sameName(older.physicalName(f))(r.schema.physicalName(shown.Fields[i])) {
				return false
			}
		}
		if !r.canShow(older, f.Type, shown.Fields[i].Type) {
			return false
		}
	}
	return true
}
