package delta

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Restore stages the files and the definition of an earlier version. The protocol, the marks of
// identity columns and the highest column id never go back.
func (s *Snapshot) Restore(old *Snapshot) (*Snapshot, error) {
	metadata := *old.metadata
	metadata.ID, metadata.Properties = s.ID(), maps.Clone(metadata.Properties)
	if last := s.metadata.Properties[maxColumnIDProperty]; parseCount([]byte(last)) > parseCount([]byte(metadata.Properties[maxColumnIDProperty])) {
		metadata.Properties[maxColumnIDProperty] = last
	}
	if fields, moved := s.withIdentityMarks(old); moved {
		var err error
		if metadata.SchemaString, err = old.reformatSchema(fields); err != nil {
			return nil, err
		}
	}
	next, err := s.become(&metadata, old.protocol, old.files)
	if err != nil {
		return nil, err
	}
	if paths := old.clusteringPaths(); !slices.EqualFunc(paths, s.clusteringPaths(), slices.Equal) {
		next = next.withClustering(paths)
	}
	return next, nil
}

// withIdentityMarks returns the columns of old with the marks that s has reached since.
func (s *Snapshot) withIdentityMarks(old *Snapshot) (fields []types.Field, moved bool) {
	number := func(f types.Field, key string) (int64, bool) {
		text, _ := f.Metadata[key].(json.Number)
		n, err := strconv.ParseInt(string(text), 10, 64)
		return n, err == nil
	}
	fields = slices.Clone(old.fields)
	for i, f := range fields {
		step, isIdentity := number(f, types.IdentityStepKey)
		at := slices.IndexFunc(s.fields, func(now types.Field) bool { return s.physicalName(now) == old.physicalName(f) })
		if !isIdentity || at < 0 {
			continue
		}
		then, hadMark := number(f, types.IdentityMarkKey)
		if now, hasMark := number(s.fields[at], types.IdentityMarkKey); hasMark && (!hadMark || now != then && now > then == (step > 0)) {
			fields[i].Metadata, moved = maps.Clone(f.Metadata), true
			fields[i].Metadata[types.IdentityMarkKey] = s.fields[at].Metadata[types.IdentityMarkKey]
		}
	}
	return fields, moved
}

// become stages a definition and a set of files in place of those of s. Files in both stay as they are.
func (s *Snapshot) become(metadata *Metadata, protocol *Protocol, files *fileSet) (*Snapshot, error) {
	next := s.stage()
	if gone := s.FilesNotIn(&Snapshot{files: files}); gone != nil {
		var err error
		if next, err = s.Remove(gone); err != nil {
			return nil, err
		}
	}
	added := vector.NewBuilder(nil, addType, 0)
	for seg, row := range files.minus(s.files).all {
		copyAction(added, seg, row, nil)
	}
	if added.Len() > 0 {
		next = next.add(added.Vector())
	}
	next.staged.read, next.staged.replaced = true, true
	next.setMetadata(metadata)
	if next.protocol == nil {
		next.protocol = protocol
	} else if !next.protocol.covers(protocol) {
		next.protocol = next.lowestProtocol(*protocol)
	}
	if err := next.CheckWritable(); err != nil {
		return nil, err
	}
	return readable(next, nil)
}

// CheckPresent makes sure that a file and its deletion vector have not been vacuumed.
func (l *Logs) CheckPresent(ctx context.Context, s *Snapshot, file int) error {
	seg, row := s.files.at(file)
	vectors, err := seg.vectorPath(row)
	for _, path := range []string{s.File(file).Path, vectors} {
		if err != nil || path == "" {
			break
		}
		if err = checkBorrowed(ctx, s.location, path); err != nil {
			break
		}
		if _, err = l.store.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
			return sqlerr.New(sqlerr.UndefinedFile, "DELTA_FILE_NOT_FOUND",
				"Version %d of the table at %s needs the file %s, which is missing, perhaps because VACUUM removed it.", s.version, s.location, path)
		}
	}
	return err
}
