package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
	"github.com/deltasql/deltasql/storage/object"
)

// LogDir is the directory of a table that holds its log.
const LogDir = "_delta_log"

const (
	lastCheckpointName = "_last_checkpoint"
	versionDigits      = 20
	// newest stands for whichever version is the last.
	newest = math.MaxInt64
)

func versionPrefix(version int64) string { return fmt.Sprintf("%020d", version) }

func commitName(version int64) string { return versionPrefix(version) + ".json" }

func (l *tableLog) file(name string) string { return l.location + "/" + LogDir + "/" + name }

// logFiles is the files of a log from some version on.
type logFiles struct {
	commits     map[int64]object.Info
	lastCommit  int64
	checkpoints []checkpointFiles // complete ones, oldest first
	// compactions are by their first version, the shortest first.
	compactions   map[int64][]commitRange
	lastCompacted int64
	// prefersCompactions makes route take them even where the commits exist.
	prefersCompactions bool
	// checksums are the versions that have one.
	checksums map[int64]bool
}

// commitRange is a commit, or a compaction of several, and the version that it leads to.
type commitRange struct {
	object.Info
	last int64
}

type checkpointFiles struct {
	version int64
	parts   []object.Info
}

func (l *tableLog) list(ctx context.Context, from int64) (*logFiles, error) {
	entries, err := l.store.List(ctx, l.location+"/"+LogDir, versionPrefix(from))
	files := parseListing(entries)
	// A listing that runs beside writers can show a commit and miss the one before it.
	for version := files.lastCommit - 1; version >= from && err == nil; version-- {
		if _, ok := files.commits[version]; ok {
			continue
		}
		if l.remote() && files.checkpointUpTo(newest).version >= version {
			break // the log was cleaned up to here
		}
		var file object.Info
		if file, err = l.store.Stat(ctx, l.file(commitName(version))); errors.Is(err, fs.ErrNotExist) {
			return files, nil
		}
		files.commits[version] = file
	}
	if err != nil {
		return nil, fmt.Errorf("listing the log of the table at %s: %w", l.location, err)
	}
	return files, nil
}

func parseListing(entries []object.Info) *logFiles {
	files := &logFiles{commits: map[int64]object.Info{}, lastCommit: -1, compactions: map[int64][]commitRange{}, lastCompacted: -1}
	files.checksums = map[int64]bool{}
	incomplete := map[[2]int64][]object.Info{}
	for _, entry := range entries {
		words := strings.Split(entry.Name, ".")
		version := parseDigits(words[0], versionDigits)
		switch {
		case version < 0 || entry.IsDir:
		case len(words) == 2 && words[1] == "json":
			files.commits[version], files.lastCommit = entry, version
		case len(words) == 2 && words[1] == "crc":
			files.checksums[version] = true
		case len(words) == 4 && words[2] == "compacted" && words[3] == "json":
			if last := parseDigits(words[1], versionDigits); last > version && entry.Size > 0 {
				files.compactions[version] = append(files.compactions[version], commitRange{entry, last})
				files.lastCompacted = max(files.lastCompacted, last)
			}
		case len(words) < 3 || words[1] != "checkpoint" || entry.Size == 0:
		case len(words) == 3 && words[2] == "parquet",
			len(words) == 4 && uuid.Validate(words[2]) == nil && (words[3] == "parquet" || words[3] == "json"):
			files.checkpoints = append(files.checkpoints, checkpointFiles{version, []object.Info{entry}})
		case len(words) == 5 && words[4] == "parquet":
			part, parts := parseDigits(words[2], 10), parseDigits(words[3], 10)
			key := [2]int64{version, parts}
			if part == int64(len(incomplete[key])+1) {
				if incomplete[key] = append(incomplete[key], entry); part == parts {
					files.checkpoints = append(files.checkpoints, checkpointFiles{version, incomplete[key]})
				}
			}
		}
	}
	return files
}

// parseDigits returns -1 unless s is a number of exactly that many digits.
func parseDigits(s string, digits int) int64 {
	n, err := strconv.ParseUint(s, 10, 62)
	if err != nil || len(s) != digits {
		return -1
	}
	return int64(n)
}

// listRecent lists enough to rebuild a version, starting at _last_checkpoint if that proves true.
func (l *tableLog) listRecent(ctx context.Context, version int64) (*logFiles, error) {
	all, allDone, stop := l.listAllAside(ctx)
	defer stop()
	hint, _ := l.store.Get(ctx, l.file(lastCheckpointName))
	if from := parseCount(jsonscan.Find(hint, "version")); from > 0 && from <= version {
		if files, err := l.listFromHint(ctx, from, allDone); err != nil || files != nil && files.checkpointUpTo(version).version >= 0 {
			return files, err
		}
	}
	return all()
}

func (f *logFiles) latest() int64 {
	return max(f.lastCommit, f.lastCompacted, f.checkpointUpTo(newest).version)
}

// checkpointUpTo returns the last checkpoint that is not after version. Its version is -1 if there is none.
func (f *logFiles) checkpointUpTo(version int64) checkpointFiles {
	found := checkpointFiles{version: -1}
	for _, c := range f.checkpoints {
		if c.version <= version {
			found = c
		}
	}
	return found
}

// firstGap returns the first version in a range that has no commit, or -1.
func (f *logFiles) firstGap(from, to int64) int64 {
	for version := from; version <= to; version++ {
		if _, ok := f.commits[version]; !ok {
			return version
		}
	}
	return -1
}

// route returns the files that hold a range of versions and -1, or else the first version that is missing.
func (f *logFiles) route(from, to int64) (files []object.Info, gap int64) {
	for from <= to {
		step := commitRange{f.commits[from], from}
		for _, c := range f.compactions[from] {
			if c.last <= to && (f.prefersCompactions || f.firstGap(from, c.last) >= 0) {
				step = c
			}
		}
		if step.Name == "" {
			return nil, from
		}
		files, from = append(files, step.Info), step.last+1
	}
	return files, -1
}

// earliest is the first version from which on all can be rebuilt.
func (f *logFiles) earliest() int64 {
	run := f.latest() + 1
	for f.firstGap(run-1, run-1) < 0 && run > 0 {
		run--
	}
	if run > 0 {
		for _, c := range f.checkpoints {
			if c.version >= run-1 {
				return c.version
			}
		}
	}
	return min(run, f.latest())
}
