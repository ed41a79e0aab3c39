package delta

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/dv"
	"github.com/deltasql/deltasql/vector"
)

const inserted, deleted = "insert", "delete"

// commitChanges turns one commit's actions into files of the change feed.
type commitChanges struct {
	*changeReader
	version   int64
	timestamp string
	// before is the version before, once it has been needed.
	before *Snapshot
}

func (r *changeReader) changesOf(version int64, committed time.Time) *commitChanges {
	return &commitChanges{changeReader: r, version: version, timestamp: string(appendTimestamp(nil, committed.UnixMicro(), 'T', 6)) + "Z"}
}

func (c *commitChanges) read(ctx context.Context, a *actions) error {
	if a.changeFiles.Len() > 0 {
		files := &segment{location: c.location, actions: a.changeFiles.Vector()}
		if err := checkFileActions(files.actions, 0); err != nil {
			return c.unreadable(commitName(c.version), err)
		}
		for row := range files.actions.Len {
			c.appendFile(c.recorded, files, row, "", nil)
		}
		return nil
	}
	return c.derive(ctx, a)
}

// derive finds the changes in the data files that a commit adds and removes.
func (c *commitChanges) derive(ctx context.Context, a *actions) error {
	adds, removes := dataChanges(c.location, a.adds), dataChanges(c.location, a.removes)
	var replaced []fileKey
	for _, row := range adds.liveRows() {
		row := int(row)
		old := removes.find(fileKey{adds.pathKey(row), anyVector})
		if old < 0 || adds.descriptor(row) == nil && removes.descriptor(old) == nil {
			c.appendFile(c.derived, adds.segment, row, inserted, nil)
			continue
		}
		replaced = append(replaced, removes.key(old))
		if err := c.compareVectors(ctx, removes.segment, old, adds.segment, row); err != nil {
			return err
		}
	}
	removes = removes.without(replaced)
	for _, row := range removes.liveRows() {
		seg, row, err := c.describeRemoved(ctx, removes.segment, int(row))
		if err != nil {
			return err
		}
		c.appendFile(c.derived, seg, row, deleted, nil)
	}
	return nil
}

// dataChanges leaves out the actions that only rearrange rows.
func dataChanges(location string, actions *vector.Builder) *part {
	v := actions.Vector()
	live, flags := vector.AllValid(nil, v.Len), v.Children[dataChangeField]
	for row := range v.Len {
		if !flags.IsNull(row) && !vector.At[bool](flags, row) {
			live.Clear(row)
		}
	}
	return newPart(location, v, live)
}

// describeRemoved returns the action that added a file if its removal lacks what reading it takes.
func (c *commitChanges) describeRemoved(ctx context.Context, removes *segment, row int) (_ *segment, _ int, err error) {
	fields := removes.actions.Children
	if !fields[sizeField].IsNull(row) && (!fields[partitionValuesField].IsNull(row) || len(c.schema.metadata.PartitionColumns) == 0) {
		return removes, row, nil
	}
	if c.before == nil {
		if c.before, err = c.at(ctx, c.version-1); err != nil {
			return nil, 0, err
		}
	}
	for _, p := range c.before.files.parts {
		if added := p.find(removes.key(row)); added >= 0 {
			return p.segment, added, nil
		}
	}
	return nil, 0, sqlerr.New(sqlerr.DamagedData, "DELTA_REMOVE_FILE_CDC_MISSING_EXTENDED_METADATA",
		"Version %d of the table at %s removes the file %s, which the log does not describe.", c.version, c.location, removes.path(row))
}

// compareVectors finds the changes of a file that only got another deletion vector.
func (c *commitChanges) compareVectors(ctx context.Context, removes *segment, old int, adds *segment, row int) error {
	before, err := removes.readVector(ctx, c.store, old)
	if err != nil {
		return err
	}
	after, err := adds.readVector(ctx, c.store, row)
	if err != nil {
		return err
	}
	total, err := adds.physicalRows(ctx, c.store, row)
	if err != nil {
		return err
	}
	for i, rows := range []*roaring64.Bitmap{roaring64.AndNot(after, before), roaring64.AndNot(before, after)} {
		if rows.IsEmpty() {
			continue
		}
		rows.Flip(0, uint64(total))
		text, size := dv.FormatInline(rows)
		// The logged bounds need not cover deleted rows, so only the count is kept.
		c.appendFile(c.derived, adds, row, [...]string{deleted, inserted}[i], map[int][]byte{
			statsField:  fmt.Appendf(nil, `"{\"numRecords\":%d}"`, total),
			vectorField: fmt.Appendf(nil, `{"storageType":"i","pathOrInlineDv":%q,"sizeInBytes":%d,"cardinality":%d}`, text, size, rows.GetCardinality()),
		})
	}
	return nil
}

// appendFile copies a file action as an add, with the feed's columns among its partition values and
// some fields replaced by JSON values.
func (c *commitChanges) appendFile(b *vector.Builder, seg *segment, row int, changeType string, replace map[int][]byte) {
	for i, source := range seg.actions.Children {
		switch out := b.Child(i); {
		case replace[i] != nil:
			_ = appendFromJSON(out, source.Type, replace[i]) // made to fit
		case i == ownField:
			out.AppendNull()
		case i == partitionValuesField:
			for j, value := range []string{changeType, strconv.FormatInt(c.version, 10), c.timestamp} {
				out.Child(0).AppendString(changeFields[j].Name)
				out.Child(1).AppendString(value)
			}
			if !source.IsNull(row) {
				entries, from, to := source.Span(row)
				out.Child(0).AppendRange(entries[0], from, to)
				out.Child(1).AppendRange(entries[1], from, to)
			}
			out.EndRow()
		default:
			out.AppendRow(source, row)
		}
	}
	b.EndRow()
}
