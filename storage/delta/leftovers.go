package delta

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"time"

	"github.com/deltasql/deltasql/storage/object"
)

// UnfinishedMarker lies in a directory from when a new table begins to fill it until the table is
// committed or rolled back. After a crash it says that the data files there are nobody's.
const UnfinishedMarker = "_deltasql_unfinished"

// temporaryLife is longer than any put takes. No claim covers a checkpoint, or another process.
const temporaryLife = time.Hour

var generatedName = regexp.MustCompile(uuidPattern + `.*\.(parquet|bin)$`)

// MarkUnfinished is for a location that has no table and no files. The marker is for Discard.
func (l *Logs) MarkUnfinished(ctx context.Context, location string) (AddFile, error) {
	return AddFile{Path: UnfinishedMarker}, l.store.Put(ctx, location+"/"+UnfinishedMarker, nil)
}

// IsLeftover reports whether a file, at a location that has no table, is what a crash left of making one.
// marked says that the location has the UnfinishedMarker.
func IsLeftover(name string, marked bool) bool {
	return object.IsTemporary(name) || marked && (name == UnfinishedMarker || generatedName.MatchString(name))
}

func (v *vacuum) noteTemporary(dir string, f object.Info) bool {
	if f.IsDir || f.IsLink || !object.IsTemporary(f.Name) && dir+f.Name != UnfinishedMarker {
		return false
	}
	f.Name = dir + f.Name
	v.temporaries = append(v.temporaries, f)
	return true
}

// chooseTemporaries also looks in the directories of ours that the walk passes over.
func (v *vacuum) chooseTemporaries(ctx context.Context, before int64) error {
	for _, nested := range [][]string{{LogDir}, {path.Dir(progressDir), progressDir}} {
		for _, dir := range nested {
			info, err := v.store.Stat(ctx, v.location+"/"+dir)
			if errors.Is(err, fs.ErrNotExist) || info.IsLink {
				break
			} else if err != nil {
				return err
			}
			entries, err := v.store.List(ctx, v.location+"/"+dir, "")
			if err != nil {
				return err
			}
			for _, f := range entries {
				v.noteTemporary(dir+"/", f)
			}
		}
	}
	before = min(before, time.Now().Add(-temporaryLife).UnixMilli())
	for _, f := range v.temporaries {
		if f.ModTime.UnixMilli() <= before {
			v.garbage.Files, v.garbage.Bytes = append(v.garbage.Files, v.location+"/"+f.Name), v.garbage.Bytes+f.Size
		}
	}
	return nil
}
