package delta

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

// timeline gives the times of the commits that are in the log.
type timeline struct {
	log     *tableLog
	files   *logFiles
	commits []timedCommit // oldest first
	// recordedFrom is the first version whose time is in the commit itself.
	recordedFrom int64
}

type timedCommit struct {
	version int64
	// fileTime is the modification time, moved on where needed to rise strictly.
	fileTime time.Time
}

func (l *tableLog) timeline(ctx context.Context) (*timeline, error) {
	s, err := l.refresh(ctx)
	if err != nil {
		return nil, err
	}
	files, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	t := &timeline{log: l, files: files, recordedFrom: s.timestampsRecordedFrom()}
	millis := int64(-1)
	for _, version := range slices.Sorted(maps.Keys(files.commits)) {
		millis = max(files.commits[version].ModTime.UnixMilli(), millis+1)
		t.commits = append(t.commits, timedCommit{version, time.UnixMilli(millis).UTC()})
	}
	return t, nil
}

func (s *Snapshot) timestampsRecordedFrom() int64 {
	if !enabledBy(inCommitTimestampsProperty)(s) {
		return newest
	}
	version, _ := strconv.ParseInt(s.metadata.Properties[timestampsVersionProperty], 10, 64)
	return version
}

func inCommitTimestamp(info map[string]string, otherwise time.Time) time.Time {
	if millis, err := strconv.ParseInt(info["inCommitTimestamp"], 10, 64); err == nil {
		return time.UnixMilli(millis).UTC()
	}
	return otherwise
}

func (l *tableLog) recordedTime(ctx context.Context, version int64, otherwise time.Time) (time.Time, error) {
	info, err := l.readCommitInfo(ctx, version)
	return inCommitTimestamp(info, otherwise), err
}

// index returns the place of the first commit that is not before a version.
func (t *timeline) index(version int64) int {
	i, _ := slices.BinarySearchFunc(t.commits, version, func(c timedCommit, v int64) int { return cmp.Compare(c.version, v) })
	return i
}

func (t *timeline) timeOf(ctx context.Context, i int) (time.Time, error) {
	c := t.commits[i]
	if c.version < t.recordedFrom {
		return c.fileTime, nil
	}
	return t.log.recordedTime(ctx, c.version, c.fileTime)
}

// firstAfter returns the place of the first commit that is later than an instant. Recorded times
// are searched first: in a table that was copied, the older commits' files may be newer than they.
func (t *timeline) firstAfter(ctx context.Context, at time.Time) (found int, err error) {
	search := func(from, to int) int {
		return from + sort.Search(to-from, func(i int) bool {
			committed, timeErr := t.timeOf(ctx, from+i)
			err = cmp.Or(err, timeErr)
			return committed.After(at)
		})
	}
	recorded := t.index(t.recordedFrom)
	if found = search(recorded, len(t.commits)); found == recorded {
		found = search(0, recorded)
	}
	return found, err
}

// VersionAt returns the last version that was committed at or before an instant.
func (l *Logs) VersionAt(ctx context.Context, location string, at time.Time) (int64, error) {
	return l.log(location).versionNear(ctx, at, false)
}

// VersionFrom returns the first version that was committed at or after an instant.
func (l *Logs) VersionFrom(ctx context.Context, location string, at time.Time) (int64, error) {
	return l.log(location).versionNear(ctx, at, true)
}

func (l *tableLog) versionNear(ctx context.Context, at time.Time, later bool) (int64, error) {
	t, err := l.timeline(ctx)
	if err != nil {
		return 0, err
	}
	if t.commits = t.commits[t.index(t.files.earliest()):]; len(t.commits) == 0 {
		return 0, l.notContiguous(t.files.latest())
	}
	first, firstErr := t.timeOf(ctx, 0)
	last, lastErr := t.timeOf(ctx, len(t.commits)-1)
	// Commits are timed to the millisecond.
	exact := at.Truncate(time.Millisecond)
	bound := exact
	if later {
		bound = exact.Add(-time.Millisecond)
	}
	i, err := t.firstAfter(ctx, bound)
	class := "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION"
	switch err = cmp.Or(err, firstErr, lastErr); {
	case err != nil:
		return 0, err
	case exact.After(last) || later && i == len(t.commits):
		class = "DELTA_TIMESTAMP_GREATER_THAN_COMMIT"
	case later && (i > 0 || t.commits[0].version == 0 || first.Equal(exact)):
		return t.commits[i].version, nil
	case !later && i > 0:
		return t.commits[i-1].version, nil
	}
	const layout = "2006-01-02 15:04:05.000 MST"
	return 0, sqlerr.New("42816", class, "The table at %s has no version for the timestamp %s. Its versions run from %s to %s.",
		l.location, at.UTC().Format(layout), first.Format(layout), last.Format(layout))
}
