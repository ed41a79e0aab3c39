package delta

import (
	"context"
	"errors"
	"io/fs"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/object"
)

// Beyond this many new commits, one listing is cheaper than asking for each.
const maxProbes = 32

// probe finds the commits from a version on by their names, at a cost that does not grow with the
// log. It returns nil where only a listing can tell what follows.
func (l *tableLog) probe(ctx context.Context, from int64) (*logFiles, error) {
	stat := func(version int64) (file object.Info, found bool, err error) {
		if file, err = l.store.Stat(ctx, l.file(commitName(version))); errors.Is(err, fs.ErrNotExist) {
			return file, false, nil
		}
		return file, err == nil, err
	}
	entries := make([]object.Info, 1)
	for {
		file, found, err := stat(from + int64(len(entries)))
		if err != nil || len(entries) > maxProbes {
			return nil, err
		}
		if !found {
			break
		}
		entries = append(entries, file)
	}
	// A missing commit is the end of the log only if nothing follows it, and it was not cleaned away.
	end := from + int64(len(entries))
	if _, follows, err := stat(end + 1); follows || err != nil {
		return nil, err
	}
	hint, err := l.store.Get(ctx, l.file(lastCheckpointName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) || parseCount(jsonscan.Find(hint, "version")) >= end {
		return nil, nil
	}
	// Cleaning goes from old to new, so the first commit is looked for last.
	first, found, err := stat(from)
	if !found {
		return nil, err
	}
	entries[0] = first
	return parseListing(entries), nil
}
