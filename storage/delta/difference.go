package delta

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Difference is how a table's rows have changed since a version, with or without a change feed. A
// file that was rewritten has its untouched rows on both sides. Its snapshots serve for reading only.
type Difference struct {
	Inserted, Deleted *Snapshot

	logs  *Logs
	table *Snapshot
	from  int64
	// appended are the files of all the commits, unless some commit did more than add files.
	appended    []fileKey
	onlyAppends bool
}

// Shape is equal for versions whose files are read alike: it covers the columns' names, types and
// stored names, and the partitioning.
func (s *Snapshot) Shape() string {
	hash := sha256.New()
	var describe func(fields []types.Field)
	describe = func(fields []types.Field) {
		for _, f := range fields {
			fmt.Fprintf(hash, "%q %q %q,", f.Name, s.physicalName(f), f.Type.SQL())
			describe(f.Type.Fields)
		}
	}
	describe(s.fields)
	fmt.Fprintf(hash, "%q", s.metadata.PartitionColumns)
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// Since returns the changes after a version of a committed table, which had the same Shape then.
// Commits that only rearrange rows, as OPTIMIZE does, add nothing to them.
func (l *Logs) Since(ctx context.Context, table *Snapshot, version int64) (*Difference, error) {
	log := l.log(table.location)
	files, err := log.probe(ctx, version+1)
	if err == nil && files == nil {
		files, err = log.list(ctx, version+1)
	}
	if err != nil {
		return nil, err
	}
	if gap := files.firstGap(version+1, table.version); gap >= 0 {
		return nil, sqlerr.New("KD002", "DELTA_MISSING_CHANGE_DATA", "The commit %s of the table at %s is gone.", commitName(gap), table.location)
	}
	d := &Difference{logs: l, table: table, from: version, onlyAppends: true}
	r := l.newChangeReader(table, version+1, table.version)
	definition := *table
	definition.txns, definition.domains = nil, nil
	for version++; version <= table.version; version++ {
		a := newActions()
		if _, err := log.readCommit(ctx, files.commits[version], a); err != nil {
			return nil, err
		}
		if a.metadata != nil {
			if definition.setMetadata(a.metadata); definition.Shape() != table.Shape() {
				return nil, sqlerr.New("0AKDC", "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA", "Version %d of the table at %s had other columns.", version, table.location)
			}
		}
		d.note(a)
		c := commitChanges{changeReader: r, version: version}
		if err := c.derive(ctx, a); err != nil {
			return nil, err
		}
	}
	d.divide(r.derived.Vector())
	return d, nil
}

func (d *Difference) note(a *actions) {
	adds := dataChanges(d.table.location, a.adds)
	d.onlyAppends = d.onlyAppends && a.removes.Len() == 0 && adds.whole()
	for row := 0; d.onlyAppends && row < adds.count; row++ {
		d.appended = append(d.appended, adds.key(row))
	}
}

// divide sorts the files of a change feed by their kind of change, and drops those that came and went.
func (d *Difference) divide(files *vector.Vector) {
	all := &segment{location: d.table.location, actions: files}
	var sides [2][]int32
	unmatched := [2]map[fileKey][]int32{{}, {}}
	cancelled := make([]bool, files.Len)
	for row := range files.Len {
		entries, first, _ := files.Children[partitionValuesField].Span(row)
		side, key := vector.Bit(entries[1].Str(first) == deleted), all.key(row)
		if others := unmatched[1-side][key]; len(others) > 0 {
			cancelled[row], cancelled[others[0]], unmatched[1-side][key] = true, true, others[1:]
		} else {
			sides[side], unmatched[side][key] = append(sides[side], int32(row)), append(unmatched[side][key], int32(row))
		}
	}
	snapshot := func(rows []int32) *Snapshot {
		if rows = slices.DeleteFunc(rows, func(row int32) bool { return cancelled[row] }); len(rows) == 0 {
			return d.table.withFiles(&fileSet{})
		}
		return d.table.withFiles(fileSetOf(d.table.location, files.Take(nil, rows)))
	}
	d.Inserted, d.Deleted = snapshot(sides[0]), snapshot(sides[1])
}

// OnlyAppends reports whether no file has been removed, so that the table still has all of Inserted.
func (d *Difference) OnlyAppends() bool { return d.onlyAppends }

// Before returns the table's rows at the earlier version, in its present columns.
func (d *Difference) Before(ctx context.Context) (*Snapshot, error) {
	if d.onlyAppends {
		return d.table.withFiles(d.table.files.without(d.appended)), nil
	}
	old, err := d.logs.At(ctx, d.table.location, d.from)
	if err != nil {
		return nil, err
	}
	return d.table.withFiles(old.files), nil
}
