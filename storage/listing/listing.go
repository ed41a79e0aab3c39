// Package listing finds the plain files that a path, a directory or a glob stands for.
package listing

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// maxDepth ends a loop of symbolic links.
const maxDepth = 64

// File is a file that was found.
type File struct {
	// Path is absolute.
	Path    string
	Size    int64
	ModTime time.Time
	// Tag is that of object.Info.
	Tag string
	// Partitions are the key=value directories above it, outermost first.
	Partitions []Partition
}

// Options choose among the files under a location.
type Options struct {
	// Recursive also enters the directories that are not named key=value.
	Recursive bool
	// Passed, if not nil, is told of each directory that was not entered for want of Recursive.
	Passed func(dir string)
	// NoPartitions leaves Partitions empty.
	NoPartitions bool
	// Base is the directory below which partitions are looked for. Without it, that is the location,
	// or each thing that a glob matches, or with BaseAtRoot the glob's Root.
	Base       string
	BaseAtRoot bool
	// Names, if not nil, must match a file's name.
	Names *Pattern
	// After and Before, unless zero, bound the time of a file's last change, and are outside the range.
	After, Before time.Time
}

type lister struct {
	Options
	ctx   context.Context
	store object.Store
	files []File
	// found is what the location stands for, if only an empty directory.
	found []match
}

// match is a file or directory, and the directory below which its partitions are looked for.
type match struct {
	base, location string
	info           object.Info
}

// List returns files in the order of their paths. Names that begin with a dot or an underscore are
// left out, unless the location spells them. A path that exists is never taken for a glob.
func List(ctx context.Context, store object.Store, location string, options Options) ([]File, error) {
	l := &lister{Options: options, ctx: ctx, store: store}
	root := Root(location)
	info, err := store.Stat(ctx, location)
	switch {
	case err == nil:
		err = l.addMatch(location, info)
	case root != location && (!object.IsURL(location) || errors.Is(err, fs.ErrNotExist)):
		err = l.addGlob(root, location)
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	}
	if err == nil {
		err = l.addFound()
	}
	if err != nil {
		return nil, err
	}
	if l.found == nil {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "PATH_NOT_FOUND", "The path %s does not exist.", location)
	}
	slices.SortStableFunc(l.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(l.files, func(a, b File) bool { return a.Path == b.Path }), nil
}

func (l *lister) addGlob(root, location string) error {
	globs, err := expand(strings.TrimPrefix(location[len(root):], "/"))
	if err != nil {
		return err
	}
	if l.Base == "" && l.BaseAtRoot {
		l.Base = root
	}
	for _, glob := range globs {
		parts := strings.Split(glob, "/")
		l.searchAhead(root, parts)
		if err := l.search(root, parts, 0); err != nil {
			return err
		}
	}
	return nil
}

// searchAhead lists the directories that search is about to, many at a time where that is faster.
func (l *lister) searchAhead(root string, parts []string) {
	l.store = object.ListAhead(l.ctx, l.store, []string{root}, func(dir string, entries []object.Info) []object.Info {
		depth := strings.Count(dir[len(root):], "/")
		if slices.Contains(parts[:min(depth+1, len(parts))], anyDepth) {
			return slices.DeleteFunc(entries, hidden)
		} else if depth+1 >= len(parts) {
			return nil
		}
		return slices.DeleteFunc(entries, func(entry object.Info) bool { return !selects(parts[depth], entry) })
	})
}

func selects(part string, entry object.Info) bool {
	return matches(part, entry.Name) && (!hidden(entry) || part[0] == entry.Name[0])
}

// search adds what the parts of a glob match in dir.
func (l *lister) search(dir string, parts []string, depth int) error {
	entries, err := l.entries(dir, depth)
	if err != nil {
		return err
	}
	if parts[0] == anyDepth && len(parts) > 1 {
		if err := l.search(dir, parts[1:], depth); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		location, rest := object.Join(dir, entry.Name), parts[1:]
		if parts[0] == anyDepth && (len(rest) > 0 || entry.IsDir) {
			rest = parts
		}
		switch {
		case !selects(parts[0], entry):
		case len(rest) == 0:
			err = l.addMatch(location, entry)
		case entry.IsDir:
			err = l.search(location, rest, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) entries(dir string, depth int) ([]object.Info, error) {
	if depth > maxDepth {
		return nil, sqlerr.New(sqlerr.LimitExceeded, "DIRECTORY_TOO_DEEP", "The directory %s is nested too deeply.", dir)
	}
	if err := l.ctx.Err(); err != nil {
		return nil, context.Cause(l.ctx)
	}
	return l.store.List(l.ctx, dir, "")
}

func hidden(entry object.Info) bool {
	return strings.HasPrefix(entry.Name, ".") || strings.HasPrefix(entry.Name, "_") && !isPartition(entry) ||
		strings.HasSuffix(entry.Name, "._COPYING_")
}

func (l *lister) addMatch(location string, info object.Info) error {
	base := l.Base
	if base == "" {
		base = location
	} else if !object.Within(location, base) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_OPTIONS.INVALID_VALUE", "The option basePath must be a directory above %s.", location)
	}
	l.found = append(l.found, match{base, location, info})
	return nil
}

// addFound adds the files of all that the location matched.
func (l *lister) addFound() error {
	var dirs []string
	for _, m := range l.found {
		if m.info.IsDir {
			dirs = append(dirs, m.location)
		}
	}
	l.store = object.ListAhead(l.ctx, l.store, dirs, func(_ string, entries []object.Info) []object.Info {
		return slices.DeleteFunc(entries, func(entry object.Info) bool { return !l.enters(entry) })
	})
	for _, m := range l.found {
		if err := l.add(m.base, m.location, m.info, 0); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) enters(entry object.Info) bool {
	return !hidden(entry) && (l.Recursive || isPartition(entry))
}

func (l *lister) add(base, location string, info object.Info, depth int) error {
	if !info.IsDir {
		if l.Names.Match(path.Base(location)) && (l.After.IsZero() || info.ModTime.After(l.After)) && (l.Before.IsZero() || info.ModTime.Before(l.Before)) {
			l.files = append(l.files, File{Path: location, Size: info.Size, ModTime: info.ModTime, Tag: info.Tag, Partitions: l.partitions(location[len(base):])})
		}
		return nil
	}
	entries, err := l.entries(location, depth)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch inner := object.Join(location, entry.Name); {
		case hidden(entry):
		case !entry.IsDir || l.enters(entry):
			if err := l.add(base, inner, entry, depth+1); err != nil {
				return err
			}
		case l.Passed != nil:
			l.Passed(inner)
		}
	}
	return nil
}
