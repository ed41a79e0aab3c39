package command

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/option"
)

// The table's progress under loadedFilesKey has a record for each load: the byte loadedFormat, and
// for each file its size, its time in microseconds and its path's length, as varints, and the path.
const (
	loadedFilesKey = "copy-into"
	loadedFormat   = 1
)

func encodeLoaded(files []listing.File) []byte {
	record := []byte{loadedFormat}
	for _, f := range files {
		for _, n := range []int64{f.Size, f.ModTime.UnixMicro(), int64(len(f.Path))} {
			record = binary.AppendVarint(record, n)
		}
		record = append(record, f.Path...)
	}
	return record
}

func eachLoaded(record []byte, visit func(path []byte, size, modified int64)) error {
	damaged := func() error {
		return sqlerr.New(sqlerr.DamagedData, "PROGRESS_DAMAGED", "The table's list of loaded files is damaged.")
	}
	if len(record) == 0 {
		return damaged()
	}
	if record[0] > loadedFormat {
		return sqlerr.New(sqlerr.FeatureNotSupported, "PROGRESS_TOO_NEW",
			"The table's list of loaded files has format %d, and this server reads up to %d.", record[0], loadedFormat).WithHint("Use a newer release.")
	}
	for record = record[1:]; len(record) > 0; {
		var numbers [3]int64
		for i := range numbers {
			var n int
			if numbers[i], n = binary.Varint(record); n <= 0 {
				return damaged()
			}
			record = record[n:]
		}
		if numbers[2] < 0 || numbers[2] > int64(len(record)) {
			return damaged()
		}
		visit(record[:numbers[2]], numbers[0], numbers[1])
		record = record[numbers[2]:]
	}
	return nil
}

// sameTime allows for S3, which may give a file's time to the millisecond in a listing, and to the second otherwise.
func sameTime(f listing.File, micros int64) bool {
	if object.IsURL(f.Path) {
		return f.ModTime.Unix() == time.UnixMicro(micros).Unix()
	}
	return f.ModTime.UnixMicro() == micros
}

// pendingFiles returns the files to load, and those among them that the table has no record of as they now are.
func (l *load) pendingFiles(ctx context.Context, table *delta.Snapshot) (files, unrecorded []listing.File, err error) {
	listed, err := l.listSource(ctx)
	// A file with no bytes may be one that is about to be written, so it must not count as loaded.
	listed = slices.DeleteFunc(listed, func(f listing.File) bool { return f.Size == 0 })
	if err != nil || l.untracked || len(listed) == 0 {
		return listed, nil, err
	}
	records, err := l.Logs.Progress(ctx, table, loadedFilesKey)
	if err != nil {
		return nil, nil, err
	}
	numbers := make(map[string]int, len(listed))
	for i, f := range listed {
		numbers[f.Path] = i
	}
	loaded, current := make([]bool, len(listed)), make([]bool, len(listed))
	visit := func(path []byte, size, modified int64) {
		if i, ok := numbers[string(path)]; ok {
			loaded[i], current[i] = true, size == listed[i].Size && sameTime(listed[i], modified)
		}
	}
	for _, record := range records {
		if err := eachLoaded(record, visit); err != nil {
			return nil, nil, err
		}
	}
	var changed []string
	for i, f := range listed {
		switch {
		case l.force || !loaded[i]:
			if files = append(files, f); !current[i] {
				unrecorded = append(unrecorded, f)
			}
		case !current[i]:
			changed = append(changed, f.Path)
		}
	}
	if len(files) < len(listed) {
		l.Notice(fmt.Sprintf("Files skipped because they are loaded already: %d of %d.", len(listed)-len(files), len(listed)))
	}
	if changed != nil {
		l.Notice(fmt.Sprintf("Skipped files that have changed since they were loaded: %d, such as %s. COPY_OPTIONS ('force' = 'true') loads files again.", len(changed), changed[0]))
	}
	return files, unrecorded, nil
}

// listSource enters only key=value directories unless it is told otherwise, since a subdirectory is
// where people move the files that they have loaded.
func (l *load) listSource(ctx context.Context) ([]listing.File, error) {
	if err := l.RequireFiles(ctx, l.source.Location); err != nil {
		return nil, err
	}
	if l.Names != nil {
		return l.listNamed(ctx)
	}
	source := l.source
	source.Detect = l.Pattern != nil
	files, err := l.ListFiles(ctx, &source)
	if err != nil || l.Pattern == nil {
		return files, err
	}
	pattern, err := listing.NewPattern(strings.Trim(*l.Pattern, "/"))
	if err != nil {
		return nil, err
	}
	found := len(files)
	files = slices.DeleteFunc(files, func(f listing.File) bool { return !matchesBelow(pattern, l.source.Location, f.Path) })
	if found > 0 && len(files) == 0 {
		l.Notice("No file's path from " + l.source.Location + " matches the pattern " + *l.Pattern + ".")
	}
	return files, nil
}

// matchesBelow reports whether a pattern matches the way from a location to a file, or to a directory above it.
func matchesBelow(pattern *listing.Pattern, location, file string) bool {
	// The location may be a glob, so only its depth is known to be the file's.
	parts := strings.Split(file, "/")
	parts = parts[min(len(parts)-1, strings.Count(strings.TrimSuffix(location, "/"), "/")+1):]
	for n := range parts {
		if pattern.Match(strings.Join(parts[:n+1], "/")) {
			return true
		}
	}
	return false
}

func (l *load) listNamed(ctx context.Context) (files []listing.File, _ error) {
	source := l.source
	source.Detect, source.Options = false, maps.Clone(source.Options)
	if _, given := option.NewSet(source.Options).Lookup("basePath"); !given {
		source.Options["basePath"] = listing.Root(source.Location)
	}
	for _, name := range l.Names {
		if source.Location = object.Join(l.source.Location, name); !strings.HasPrefix(source.Location, strings.TrimSuffix(l.source.Location, "/")+"/") {
			return nil, sqlerr.New("42K05", "INVALID_LOCATION", "FILES names files below the source's directory, and %q is not one.", name)
		}
		found, err := l.ListFiles(ctx, &source)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	slices.SortFunc(files, func(a, b listing.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b listing.File) bool { return a.Path == b.Path }), nil
}
