package delta

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
)

const day = 24 * time.Hour

// logCutoff is the time before which commits may be deleted. It lies at least an hour back, since
// a writer that has just found a version free must not be able to fill the place of a cleaned one.
func (s *Snapshot) logCutoff(now time.Time) (cutoff time.Time, cleans bool) {
	text, set := s.metadata.Properties[logRetentionProperty]
	if !set {
		text = "30 days"
	}
	retention, ok := parseMillis(text)
	cutoff = time.UnixMilli(now.UnixMilli() - max(retention, time.Hour.Milliseconds())).Truncate(day)
	return cutoff, ok && !strings.EqualFold(s.metadata.Properties[logCleanupProperty], "false")
}

// clean deletes the log before the last checkpoint that has expired. The caller holds checkpointing.
func (l *tableLog) clean(ctx context.Context, s *Snapshot) error {
	cutoff, cleans := s.logCutoff(time.Now())
	if !cleans {
		return nil
	}
	if l.nextToExpire > 0 {
		if file, err := l.store.Stat(ctx, l.file(commitName(l.nextToExpire))); err == nil && file.ModTime.After(cutoff) {
			return nil
		}
	}
	entries, err := l.store.List(ctx, l.location+"/"+LogDir, "")
	if err != nil {
		return err
	}
	files, expired := parseListing(entries), int64(-1)
	for _, entry := range entries {
		if version := versionOf(entry); version >= 0 && entry.Name == commitName(version) {
			if entry.ModTime.After(cutoff) {
				break
			}
			expired = version
		}
	}
	kept := files.checkpointUpTo(expired)
	if kept.version > 0 {
		if err := l.deleteBefore(ctx, kept, entries); err != nil {
			return err
		}
		if err := l.deleteSidecars(ctx, files, kept.version); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(files.checkpoints, func(c checkpointFiles) bool { return c.version > max(kept.version, 0) }); i >= 0 {
		l.nextToExpire = files.checkpoints[i].version
	}
	return nil
}

// versionOf returns the version with which a log file's name begins, or -1.
func versionOf(file object.Info) int64 {
	digits, _, _ := strings.Cut(file.Name, ".")
	if file.IsDir {
		return -1
	}
	return parseDigits(digits, versionDigits)
}

func (l *tableLog) deleteBefore(ctx context.Context, kept checkpointFiles, entries []object.Info) error {
	var expired []string
	for _, entry := range entries {
		if version := versionOf(entry); version >= 0 && (version < kept.version || version == kept.version && strings.HasSuffix(entry.Name, ".compacted.json")) {
			expired = append(expired, l.file(entry.Name))
		}
	}
	if expired == nil {
		return nil
	}
	// While the commits exist, a damaged checkpoint can be done without.
	if _, err := l.readCheckpoint(ctx, kept); err != nil {
		return err
	}
	return object.DeleteAll(ctx, l.store, expired)
}

// deleteSidecars deletes those that no checkpoint from a version on uses, and that are too old to
// belong to one that is being written.
func (l *tableLog) deleteSidecars(ctx context.Context, files *logFiles, from int64) error {
	sidecars, err := l.store.List(ctx, l.file(strings.TrimSuffix(sidecarDir, "/")), "")
	if err != nil || len(sidecars) == 0 {
		return err
	}
	used := map[string]bool{}
	for _, c := range files.checkpoints {
		if c.version < from {
			continue
		}
		names, err := l.sidecarsOf(ctx, c)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return l.unreadable(c.parts[0].Name, err)
		}
		for _, name := range names {
			used[name] = true
		}
	}
	cutoff := time.Now().Add(-day).Truncate(day)
	for _, file := range sidecars {
		if name := sidecarDir + file.Name; err == nil && !used[name] && !file.IsDir && file.ModTime.Before(cutoff) {
			err = l.store.Delete(ctx, l.file(name))
		}
	}
	return err
}

func (l *tableLog) sidecarsOf(ctx context.Context, c checkpointFiles) ([]string, error) {
	r, file := checkpointReader{tableLog: l, version: c.version, state: newActions()}, c.parts[0]
	if strings.HasSuffix(file.Name, ".json") {
		err := r.readJSON(ctx, file)
		return r.sidecars, err
	}
	f, err := parquet.Open(ctx, l.store, l.file(file.Name), file.Size)
	if err != nil || findField(f.Fields(), []string{"sidecar"}) == nil {
		return nil, err
	}
	err = r.readParquet(ctx, file)
	return r.sidecars, err
}
