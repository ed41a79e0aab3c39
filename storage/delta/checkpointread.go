package delta

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const (
	checkpointReadRows = 1 << 15
	sidecarDir         = "_sidecars/"
	// Distinct actions never compress this well, whereas a run of a few bytes can repeat one without end.
	maxCheckpointExpansion = 1000
)

// checkpointReadFields adds the actions of V2 checkpoints.
var checkpointReadFields = append(slices.Clip(checkpointFields), sidecarField, checkpointMetadataField)

// checkpointReader gathers the parts and sidecars of one checkpoint.
type checkpointReader struct {
	*tableLog
	version           int64
	state             *actions
	sidecars          []string
	files, tombstones []*part
	// stored counts the bytes of the Parquet files so far, and decoded those of their actions.
	stored, decoded int
}

// readCheckpoint returns a snapshot that replay has yet to finish.
func (l *tableLog) readCheckpoint(ctx context.Context, c checkpointFiles) (*Snapshot, error) {
	r := checkpointReader{tableLog: l, version: c.version, state: newActions()}
	for _, file := range c.parts {
		read := r.readParquet
		if strings.HasSuffix(file.Name, ".json") {
			read = r.readJSON
		}
		if err := read(ctx, file); err != nil {
			return nil, l.unreadable(file.Name, err)
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(r.sidecars)))) < len(r.sidecars) {
		return nil, l.unreadable(c.parts[0].Name, errors.New("it names a sidecar twice"))
	}
	if err := r.readSidecars(ctx); err != nil {
		return nil, err
	}
	s := Absent(l.location)
	s.version, s.files, s.tombstones = c.version, newFileSet(r.files), newFileSet(r.tombstones)
	s.applyState(r.state)
	return s, nil
}

func (r *checkpointReader) readSidecars(ctx context.Context) error {
	files := make([]object.Info, len(r.sidecars))
	err := object.Each(ctx, r.location, len(files), func(ctx context.Context, i int) (err error) {
		if files[i], err = r.store.Stat(ctx, r.file(r.sidecars[i])); err != nil {
			return r.unreadable(r.sidecars[i], err)
		}
		files[i].Name = r.sidecars[i]
		return nil
	})
	if err != nil {
		return err
	}
	ctx, stop := r.readingAhead(ctx, files)
	defer stop()
	for _, file := range files {
		if err := r.readParquet(ctx, file); err != nil {
			return r.unreadable(file.Name, err)
		}
	}
	return nil
}

func (r *checkpointReader) readAction(name, body []byte) error {
	switch string(name) {
	case "sidecar":
		logged := jsonscan.Find(body, "path")
		if !jsonscan.IsString(logged) {
			return errors.New("a sidecar has no path")
		}
		// Sidecars lie in the table's own log, so a full path may be from before the table was moved.
		r.sidecars = append(r.sidecars, sidecarDir+path.Base(listing.Unescape(string(jsonscan.AppendText(nil, logged)))))
	case "checkpointMetadata":
		if version := parseCount(jsonscan.Find(body, "version")); version != r.version {
			return fmt.Errorf("it holds version %d", version)
		}
	}
	return r.state.read(name, body)
}

func (r *checkpointReader) readJSON(ctx context.Context, file object.Info) error {
	data, err := r.get(ctx, file.Name)
	if err == nil {
		err = eachAction(data, r.readAction)
	}
	if err != nil {
		return err
	}
	return errors.Join(r.take(addColumn, r.state.adds.Vector()), r.take(removeColumn, r.state.removes.Vector()))
}

func (r *checkpointReader) readParquet(ctx context.Context, file object.Info) error {
	f, err := parquet.Open(ctx, r.store, r.file(file.Name), file.Size)
	if err != nil {
		return err
	}
	r.stored += int(file.Size)
	fields := append(slices.Clip(checkpointReadFields), structStatsFields(f.Fields())...)
	for group := 0; err == nil && group < f.NumRowGroups(); group++ {
		err = r.readGroup(ctx, f, group, fields)
	}
	return err
}

func (r *checkpointReader) readGroup(ctx context.Context, f *parquet.File, group int, fields []types.Field) error {
	columns, err := f.ReadRowGroup(ctx, group, fields)
	if err != nil {
		return err
	}
	defer columns.Close()
	for left := f.RowGroupRows(group); left > 0; left -= checkpointReadRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.readRows(columns, int(min(left, checkpointReadRows)), len(fields) > len(checkpointReadFields)); err != nil {
			return err
		}
		if r.decoded/maxCheckpointExpansion > r.stored {
			if err := vector.CheckDecoded(r.decoded); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *checkpointReader) readRows(columns *parquet.RowGroupReader, n int, hasStructStats bool) error {
	adds, err := columns.Read(nil, addColumn, n, nil)
	if err == nil && hasStructStats {
		adds, err = withStructStats(adds.Flat(nil), columns, len(checkpointReadFields))
	}
	if err == nil {
		err = r.take(addColumn, adds)
	}
	if err != nil {
		return err
	}
	// A row holds one action, so the other columns matter only where there is no add.
	var others []int32
	for row := range n {
		if adds.IsNull(row) {
			others = append(others, int32(row))
		}
	}
	for column := removeColumn; column < len(checkpointReadFields); column++ {
		if others == nil {
			columns.Skip(column, n)
			continue
		}
		v, err := columns.Read(nil, column, n, others)
		if err == nil {
			err = r.take(column, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *checkpointReader) take(column int, v *vector.Vector) error {
	if v.Validity(nil).Count(v.Len) == 0 {
		return nil
	}
	v = v.Flat(nil)
	r.decoded += v.Size()
	switch column {
	case addColumn:
		r.files = append(r.files, newPart(r.location, v, v.Valid))
		return checkFileActions(v, 0)
	case removeColumn:
		r.tombstones = append(r.tombstones, newPart(r.location, v, v.Valid))
		return checkFileActions(v, 0)
	}
	for row := range v.Len {
		if v.Valid.Has(row) {
			if err := r.readAction([]byte(checkpointReadFields[column].Name), appendAsJSON(nil, v, row)); err != nil {
				return err
			}
		}
	}
	return nil
}
