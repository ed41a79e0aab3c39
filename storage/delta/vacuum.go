package delta

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
)

// claimSlack allows for a file system whose clock is coarse, or behind ours.
const claimSlack = time.Minute

// DeletedFileRetention is how long, in milliseconds, the table keeps the files that it no longer needs.
func (s *Snapshot) DeletedFileRetention() int64 {
	now := time.Now()
	return now.UnixMilli() - s.tombstoneCutoff(now)
}

// Garbage is what VACUUM may delete. All of it lies under the table's directory, and is reached
// through no symbolic link.
type Garbage struct {
	// Files are absolute paths, and Bytes is their size.
	Files []string
	Bytes int64
	// Directories may be empty once the files are gone. Each comes before its parent.
	Directories []string
	// Searched is the number of directories that were listed.
	Searched int
}

// Vacuum finds the files that no version since cutoff needs, and hands them to remove. With lite it
// takes only files that the log names.
func (l *Logs) Vacuum(ctx context.Context, table *Snapshot, cutoff time.Time, lite bool, remove func(*Garbage) error) error {
	defer l.claims.vacuuming(table.ID())()
	v := vacuum{tableLog: l.log(table.location), table: table, cutoff: cutoff.UnixMilli(), needed: map[string]bool{}, retired: map[string]bool{}}
	if v.unknownCutoff = v.cutoff; l.claims.incomplete {
		v.unknownCutoff = min(v.cutoff, time.Now().Add(-longestWrite).UnixMilli())
	}
	// The order matters: the write that made a listed file either still has its claim, or is in the log.
	if err := v.walk(ctx, object.ListAhead(ctx, v.store, []string{v.location}, v.entered), ""); err != nil {
		return err
	}
	if err := v.progress.list(ctx, l.store, table.location); err != nil {
		return err
	}
	claims := l.claims.on(table)
	latest, err := l.Latest(ctx, table.location)
	if err != nil {
		return err
	}
	if latest.ID() != table.ID() {
		return metadataChanged(table.location, latest.version)
	}
	if err := latest.CheckWritable(); err != nil {
		return err
	}
	if err := v.readLog(ctx, latest, lite); err != nil {
		return err
	}
	unknownCutoff := v.unknownCutoff
	for _, claim := range claims {
		unknownCutoff = min(unknownCutoff, claim.since.Add(-claimSlack).UnixMilli())
		for _, kept := range claim.kept {
			v.markAll(kept.files, v.needed)
			v.progress.noteSnapshot(kept)
		}
	}
	if v.err != nil {
		return v.err
	}
	if len(claims) > 0 {
		v.garbage.Directories = nil // a writer may be about to put a file into one
	}
	v.choose(lite, unknownCutoff)
	if !lite {
		if err := v.chooseTemporaries(ctx, unknownCutoff); err != nil {
			return err
		}
	}
	if err := v.progress.choose(ctx, l, table.location, unknownCutoff, &v.garbage); err != nil {
		return err
	}
	return remove(&v.garbage)
}

type vacuum struct {
	*tableLog
	table  *Snapshot
	cutoff int64
	// unknownCutoff is for the files that the log does not name, before any claim is counted.
	unknownCutoff int64
	// listed has the table's files, each named by its path from the table's directory.
	listed []object.Info
	// temporaries are named in the same way, and are not among them.
	temporaries []object.Info
	// needed and retired are the files that the log names, by vacuumKey. A file in both is needed.
	needed, retired map[string]bool
	progress        progressVacuum
	garbage         Garbage
	err             error
}

// vacuumKey ignores case, as some file systems do.
func (v *vacuum) vacuumKey(file string) string {
	return strings.ToLower(strings.TrimPrefix(object.Clean(file), v.location+"/"))
}

// entered returns the entries of a directory that walk may go into.
func (v *vacuum) entered(dir string, entries []object.Info) []object.Info {
	if dir = (dir + "/")[len(v.location)+1:]; dir != "" && object.HasEntry(entries, LogDir) {
		return nil
	}
	return slices.DeleteFunc(entries, func(e object.Info) bool { return v.isHidden(dir, e.Name) })
}

// walk lists a directory, given as "" or as a relative path that ends in a slash.
func (v *vacuum) walk(ctx context.Context, store object.Store, dir string) error {
	entries, err := store.List(ctx, v.location+"/"+dir, "")
	if err != nil {
		return err
	}
	if dir != "" && object.HasEntry(entries, LogDir) {
		return nil // another table
	}
	v.garbage.Searched++
	for _, entry := range entries {
		switch name := dir + entry.Name; {
		case v.noteTemporary(dir, entry), v.isHidden(dir, entry.Name), entry.IsDir && entry.IsLink:
		case entry.IsDir:
			if err := v.walk(ctx, store, name+"/"); err != nil {
				return err
			}
			// In a bucket a directory is only the start of keys, and a file may have the same name.
			if !object.IsURL(v.location) && entry.ModTime.UnixMilli() <= v.cutoff {
				v.garbage.Directories = append(v.garbage.Directories, v.location+"/"+name)
			}
		default:
			entry.Name = name
			v.listed = append(v.listed, entry)
		}
	}
	return nil
}

func (v *vacuum) isHidden(dir, name string) bool {
	if dir == "" && name == "metadata" {
		return v.table.metadata.Properties["delta.universalFormat.enabledFormats"] != "" // Iceberg's view of the table
	}
	if name[0] != '_' && name[0] != '.' || name == "_change_data" || name == "_delta_index" {
		return false
	}
	column, _, isPartition := strings.Cut(name, "=")
	return !isPartition || !v.table.IsPartitionColumn(listing.Unescape(column))
}

// readLog looks at commits as well as the snapshot, because a checkpoint forgets change files and
// old tombstones.
func (v *vacuum) readLog(ctx context.Context, latest *Snapshot, lite bool) error {
	v.markAll(latest.files, v.needed)
	v.markRemoved(latest.tombstones)
	v.progress.noteSnapshot(latest)
	files, err := v.list(ctx, 0)
	if err != nil {
		return err
	}
	for _, version := range slices.Sorted(maps.Keys(files.commits)) {
		commit := files.commits[version]
		recent := commit.ModTime.UnixMilli() > v.cutoff
		if commit.ModTime.UnixMilli() <= v.unknownCutoff && !lite {
			continue
		}
		a := newActionsWithChanges()
		if _, err := v.readCommit(ctx, commit, a); err != nil {
			return err
		}
		v.markRemoved(fileSetOf(v.location, a.removes.Vector()))
		changes := fileSetOf(v.location, a.changeFiles.Vector())
		v.markAll(changes, v.retired)
		if recent {
			v.progress.noteCommit(version, a)
		}
	}
	return nil
}

func (v *vacuum) markRemoved(removed *fileSet) {
	for seg, row := range removed.all {
		if seg.int(timeField, row) > v.cutoff {
			v.mark(seg, row, v.needed)
		} else {
			v.mark(seg, row, v.retired)
		}
	}
}

func (v *vacuum) markAll(files *fileSet, as map[string]bool) {
	for seg, row := range files.all {
		v.mark(seg, row, as)
	}
}

func (v *vacuum) mark(seg *segment, row int, as map[string]bool) {
	as[v.vacuumKey(resolvePath(seg.location, seg.path(row)))] = true
	if file, err := seg.vectorPath(row); err != nil {
		v.err = err
	} else if file != "" {
		as[v.vacuumKey(file)] = true
	}
}

// choose keeps files that the log does not name back to unknownCutoff.
func (v *vacuum) choose(lite bool, unknownCutoff int64) {
	type content struct{ size, modified int64 }
	// A needed file that was not listed may be a listed one by another path, and a needed link may
	// point to one. So whatever has the same name, or the same size and time, stays too.
	unlisted, linked := maps.Clone(v.needed), map[content]bool{}
	for _, f := range v.listed {
		key := strings.ToLower(f.Name)
		if delete(unlisted, key); f.IsLink && v.needed[key] {
			linked[content{f.Size, f.ModTime.UnixNano()}] = true
		}
	}
	names := map[string]bool{}
	for key := range unlisted {
		names[path.Base(key)] = true
	}
	for _, f := range v.listed {
		key, modified := strings.ToLower(f.Name), f.ModTime.UnixMilli()
		switch {
		case f.IsLink, modified > v.cutoff, v.needed[key], names[path.Base(key)], linked[content{f.Size, f.ModTime.UnixNano()}]:
		case v.retired[key], !lite && modified <= unknownCutoff:
			v.garbage.Files, v.garbage.Bytes = append(v.garbage.Files, v.location+"/"+f.Name), v.garbage.Bytes+f.Size
		}
	}
}
