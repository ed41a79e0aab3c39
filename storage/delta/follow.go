package delta

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
)

// FlowKeyPrefix begins the keys under which the flows of a streaming table keep their progress.
const FlowKeyPrefix = "flow/"

// Offset is where a stream stands in a table. It is stored as JSON.
type Offset struct {
	// Version is the first that has not been read whole, and Files how many of its files have.
	Version int64 `json:"version"`
	Files   int   `json:"files,omitempty"`
	// Initial says that those are all the files that the table had then, and not the commit's.
	Initial bool `json:"initial,omitempty"`
	// Schema is a hash of the columns that the table had before, or "" at the start.
	Schema string `json:"schema,omitempty"`
}

// FollowOptions say what a stream reads, and what it makes of commits that remove rows.
type FollowOptions struct {
	IgnoreDeletes, IgnoreChanges, SkipChangeCommits, ChangeFeed bool
	// A batch ends once it has MaxFiles files or MaxBytes bytes. A commit's changes stay together.
	MaxFiles int
	MaxBytes int64
}

// Follow returns the next rows of a stream, up to the version last at most, and the offset after
// them. The snapshots serve for reading only. They have the columns of table, which must be of that
// version or a later one.
func (l *Logs) Follow(ctx context.Context, table *Snapshot, from Offset, last int64, opts FollowOptions) ([]*Snapshot, Offset, error) {
	f := &follower{FollowOptions: opts, at: from, changeReader: l.newChangeReader(table, from.Version, last)}
	if err := f.read(ctx); err != nil {
		return nil, from, err
	}
	if opts.ChangeFeed {
		sets, err := f.sets()
		return sets, f.at, err
	}
	set := *table
	set.files = fileSetOf(table.location, f.derived.Vector())
	return []*Snapshot{&set}, f.at, nil
}

// follower gathers the files of one batch.
type follower struct {
	*changeReader
	FollowOptions
	at    Offset
	bytes int64
	times *timeline
}

func (f *follower) full() bool {
	return f.recorded.Len()+f.derived.Len() >= f.MaxFiles || f.bytes >= f.MaxBytes
}

func (f *follower) read(ctx context.Context) error {
	if f.at.Version > f.schema.version+1 {
		return sqlerr.New("KD007", "DELTA_SOURCE_OFFSET_AFTER_LATEST", "The stream has read the table at %s up to version %d, and its latest version is %d.",
			f.location, f.at.Version-1, f.schema.version)
	}
	if f.at.Initial {
		if err := f.readInitial(ctx); err != nil {
			return err
		}
	}
	for f.at.Version <= f.to && !f.full() {
		if err := f.readNext(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) snapshotAt(ctx context.Context, version int64) (*Snapshot, error) {
	if version == f.schema.version {
		return f.schema, nil
	}
	return readable(f.tableLog.at(ctx, version))
}

// readInitial takes the oldest files first, in an order that no checkpoint changes.
func (f *follower) readInitial(ctx context.Context) error {
	start, err := f.snapshotAt(ctx, f.at.Version)
	if err != nil {
		return err
	}
	if err := f.checkSchema(start); err != nil {
		return err
	}
	var files []fileAction
	for seg, row := range start.files.all {
		files = append(files, fileAction{seg, row})
	}
	slices.SortFunc(files, func(a, b fileAction) int {
		if order := cmp.Compare(a.seg.int(timeField, a.row), b.seg.int(timeField, b.row)); order != 0 {
			return order
		}
		return strings.Compare(a.seg.path(a.row), b.seg.path(b.row))
	})
	return f.take(ctx, files)
}

type fileAction struct {
	seg *segment
	row int
}

// take adds as many of a version's unread files as fit, and moves the offset past them.
func (f *follower) take(ctx context.Context, files []fileAction) error {
	commit, err := f.commit(ctx)
	if err != nil {
		return err
	}
	for ; f.at.Files < len(files); f.at.Files++ {
		if f.full() {
			return nil
		}
		file := files[f.at.Files]
		if f.bytes += file.seg.int(sizeField, file.row); f.ChangeFeed {
			commit.appendFile(f.derived, file.seg, file.row, inserted, nil)
		} else {
			copyAction(f.derived, file.seg, file.row, nil)
		}
	}
	f.at = Offset{Version: f.at.Version + 1, Schema: f.at.Schema}
	return nil
}

// commit serves the change feed, which alone needs the times of commits.
func (f *follower) commit(ctx context.Context) (_ *commitChanges, err error) {
	if !f.ChangeFeed {
		return nil, nil
	}
	if f.times == nil {
		if f.times, err = f.timeline(ctx); err != nil {
			return nil, err
		}
	}
	if _, present := f.times.files.commits[f.at.Version]; !present {
		return nil, f.missingCommit()
	}
	committed, err := f.times.timeOf(ctx, f.times.index(f.at.Version))
	return f.changesOf(f.at.Version, committed), err
}

func (f *follower) missingCommit() error {
	return sqlerr.New("XXKDS", "DELTA_MISSING_FILES_UNEXPECTED_VERSION", "The stream needs version %d of the table at %s, which is no longer in its log.", f.at.Version, f.location).
		WithHint("A stream must read commits within the table's delta.logRetentionDuration. A FULL refresh starts it again.")
}

func (f *follower) readNext(ctx context.Context) error {
	name := commitName(f.at.Version)
	if _, err := f.store.Stat(ctx, f.file(name)); errors.Is(err, fs.ErrNotExist) {
		return f.missingCommit()
	}
	a := newActionsWithChanges()
	if _, err := f.readCommit(ctx, object.Info{Name: name}, a); err != nil {
		return err
	}
	if err := f.checkCommit(ctx, a); err != nil {
		return err
	}
	if f.ChangeFeed {
		return f.takeChanges(ctx, a)
	}
	adds := dataChanges(f.location, a.adds)
	var files []fileAction
	for _, row := range adds.liveRows() {
		files = append(files, fileAction{adds.segment, int(row)})
	}
	switch removes := dataChanges(f.location, a.removes); {
	case removes.count == 0 || f.IgnoreChanges && !f.SkipChangeCommits:
	case f.SkipChangeCommits:
		files = nil
	case adds.count > 0:
		return sqlerr.New("0AKDC", "DELTA_SOURCE_TABLE_IGNORE_CHANGES", "Version %d of the table at %s changed rows, and a stream reads only appends.", f.at.Version, f.location).
			WithHint("STREAM(t) WITH (skipChangeCommits) passes over such commits, and readChangeFeed reads them. A FULL refresh starts again.")
	case !f.IgnoreDeletes:
		return sqlerr.New("0AKDC", "DELTA_SOURCE_IGNORE_DELETE", "Version %d of the table at %s deleted rows, and a stream reads only appends.", f.at.Version, f.location).
			WithHint("STREAM(t) WITH (ignoreDeletes) or WITH (skipChangeCommits) passes over such commits. A FULL refresh starts again.")
	}
	return f.take(ctx, files)
}

func (f *follower) takeChanges(ctx context.Context, a *actions) error {
	commit, err := f.commit(ctx)
	if err != nil {
		return err
	}
	files := &segment{actions: a.changeFiles.Vector()}
	if files.actions.Len == 0 {
		files.actions = a.adds.Vector()
	}
	for row := range files.actions.Len {
		f.bytes += files.int(sizeField, row)
	}
	f.at.Version++
	return commit.read(ctx, a)
}

// checkCommit makes sure that the latest columns can show what was written before and by a commit.
func (f *follower) checkCommit(ctx context.Context, a *actions) error {
	if f.at.Schema != f.schemaHash() {
		version := f.at.Version
		if f.at.Schema != "" && f.at.Files == 0 && !f.ChangeFeed {
			version--
		}
		before, err := f.snapshotAt(ctx, version)
		if err != nil && version < f.at.Version {
			// The log may have been cleaned up to this very commit.
			before, err = f.snapshotAt(ctx, f.at.Version)
		}
		if err == nil {
			err = f.checkSchema(before)
		}
		if err != nil {
			return err
		}
	}
	if a.metadata == nil {
		return nil
	}
	definition := *f.schema
	definition.setMetadata(a.metadata)
	return f.checkSchema(&definition)
}

func (f *follower) schemaHash() string {
	m := f.schema.metadata
	return strconv.FormatUint(xxhash.Sum64String(m.SchemaString+strings.Join(m.PartitionColumns, ",")), 36)
}

func (f *follower) checkSchema(older *Snapshot) error {
	if f.ChangeFeed {
		if err := f.checkDefinition(older, f.at.Version); err != nil {
			return err
		}
	}
	if len(older.fields) == 0 || f.fits(older) {
		f.at.Schema = f.schemaHash()
		return nil
	}
	state, class := sqlerr.State("KD007"), "DELTA_SCHEMA_CHANGED_WITH_VERSION"
	if f.schema.mappingMode() != unmapped {
		state, class = "42KD4", "DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE"
	}
	return sqlerr.New(state, class, "The stream is at version %d of the table at %s, whose columns have since been dropped, renamed, retyped or partitioned anew: %s is now %s.",
		f.at.Version, f.location, types.Struct(older.fields...).SQL(), types.Struct(f.schema.fields...).SQL()).WithHint("A FULL refresh starts again.")
}

// StreamFields returns the columns of a stream of a table that has fields.
func StreamFields(fields []types.Field, changeFeed bool) []types.Field {
	if changeFeed {
		return slices.Concat(fields, changeFields)
	}
	return fields
}
