package delta

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
)

// Fault is one thing that is wrong with a table.
type Fault struct {
	// Kind is log, checkpoint, file, statistics, partition or deletion vector.
	Kind string
	// Location is the file that is at fault, or that the log misdescribes.
	Location string
	Problem  string
}

type faults []Fault

func (f *faults) add(kind, location, format string, args ...any) {
	*f = append(*f, Fault{kind, location, fmt.Sprintf(format, args...)})
}

func (f *faults) addError(kind, location string, err error) {
	f.add(kind, location, "%s", sqlerr.From(err).Message)
}

// VerifyLog reads the whole of a table's log, without the cache, and holds each checkpoint against
// the commits that lead to it. It returns the latest version for VerifyFile, or nil if the faults
// leave none to be read.
func (l *Logs) VerifyLog(ctx context.Context, location string) (*Snapshot, []Fault, error) {
	v := logVerifier{tableLog: l.log(location)}
	var err error
	if v.files, err = v.list(ctx, 0); err != nil {
		return nil, nil, err
	}
	if v.files.latest() < 0 {
		return nil, nil, v.missing()
	}
	v.checkCommits(ctx)
	v.checkCheckpoints(ctx)
	v.checkVersions(ctx)
	v.checkHint(ctx)
	s, err := readable(v.load(ctx, newest))
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case sqlerr.HasClass(err, "DELTA_UNSUPPORTED_FEATURES_FOR_READ"), sqlerr.HasClass(err, "DELTA_INVALID_PROTOCOL_VERSION"):
		return nil, nil, err
	case err != nil:
		v.found.add("log", v.location+"/"+LogDir, "The latest version cannot be read, so no data file was checked. %s", sqlerr.From(err).Message)
	}
	return s, v.found, nil
}

type logVerifier struct {
	*tableLog
	files *logFiles
	found faults
}

func (v *logVerifier) checkCommits(ctx context.Context) {
	for _, version := range slices.Sorted(maps.Keys(v.files.commits)) {
		file, a := v.files.commits[version], newActions()
		if _, err := v.readCommit(ctx, file, a); err != nil {
			v.found.addError("log", v.file(file.Name), err)
			continue
		}
		added, seen := segment{location: v.location, actions: a.adds.Vector()}, map[string]bool{}
		for row := range added.actions.Len {
			if seen[added.pathKey(row)] {
				v.found.add("log", v.file(file.Name), "The commit adds the file %s twice.", added.path(row))
			}
			seen[added.pathKey(row)] = true
		}
	}
	if _, gap := v.files.route(v.files.checkpointUpTo(newest).version+1, v.files.latest()); gap >= 0 {
		v.found.add("log", v.file(commitName(gap)), "The commit is missing, and no checkpoint replaces it.")
	}
}

func (v *logVerifier) checkCheckpoints(ctx context.Context) {
	state := Absent(v.location)
	for _, c := range v.files.checkpoints {
		location := v.file(c.parts[0].Name)
		stored, err := v.readCheckpoint(ctx, c)
		if err == nil {
			stored, err = v.replay(ctx, stored, v.files, c.version)
		}
		if err != nil {
			v.found.addError("checkpoint", location, err)
			continue
		}
		// Going on from the checkpoint, as readers do, reports its faults only once.
		before := state
		state = stored
		if _, gap := v.files.route(before.version+1, c.version); gap < 0 {
			if replayed, err := v.replay(ctx, before, v.files, c.version); err == nil {
				v.compareState("checkpoint", location, stored, replayed)
				v.compareFiles("checkpoint", location, stored, replayed)
			}
		}
	}
}

// checkVersions goes through the commits one by one, and holds the checksums and compactions against them.
func (v *logVerifier) checkVersions(ctx context.Context) {
	if len(v.files.checksums)+len(v.files.compactions) == 0 {
		return
	}
	s, err := Absent(v.location), error(nil)
	if v.files.earliest() > 0 || v.files.firstGap(0, 0) == 0 {
		s, err = v.load(ctx, v.files.earliest())
	}
	compacted := map[int64]map[string]*Snapshot{}
	// What cannot be read is reported by the other checks.
	for err == nil {
		for _, name := range slices.Sorted(maps.Keys(compacted[s.version])) {
			v.compareState("compaction", v.file(name), compacted[s.version][name], s)
			v.compareFiles("compaction", v.file(name), compacted[s.version][name], s)
		}
		delete(compacted, s.version)
		if s.version == v.files.latest() || v.files.firstGap(s.version+1, s.version+1) >= 0 {
			return
		}
		if err := v.checkChecksum(ctx, s, v.files); err != nil {
			v.found.addError("log", v.file(checksumName(s.version)), err)
		}
		for _, c := range v.files.compactions[s.version+1] {
			alone := &logFiles{compactions: map[int64][]commitRange{s.version + 1: {c}}}
			// Readers pass over one that cannot be read.
			if next, err := v.replay(ctx, s, alone, c.last); err == nil {
				if compacted[c.last] == nil {
					compacted[c.last] = map[string]*Snapshot{}
				}
				compacted[c.last][c.Name] = next
			}
		}
		s, err = v.replay(ctx, s, v.files, s.version+1)
	}
}

// summaryKinds are the kinds of fault for the files that sum up commits.
var summaryKinds = map[string]string{"checkpoint": "checkpoint", "compaction": "log"}

func (v *logVerifier) compareState(summary, location string, stored, replayed *Snapshot) {
	differs := func(what string) {
		v.found.add(summaryKinds[summary], location, "The %s and the commits disagree on %s.", summary, what)
	}
	a, b := stored.protocol, replayed.protocol
	if a.MinReaderVersion != b.MinReaderVersion || a.MinWriterVersion != b.MinWriterVersion || !slices.Equal(a.Features(), b.Features()) {
		differs("the protocol")
	}
	if stored.ID() != replayed.ID() {
		differs("the table's id, " + stored.ID() + " against " + replayed.ID())
	} else if !sameJSON(stored.metadata, replayed.metadata) {
		differs("the metadata")
	}
	_, expire := replayed.metadata.Properties[txnRetentionProperty]
	for _, id := range slices.Sorted(maps.Keys(replayed.txns)) {
		if txn, kept := stored.txns[id]; kept && txn.Version != replayed.txns[id].Version || !kept && !expire {
			differs("the version of the application " + id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(replayed.domains)) {
		want := replayed.domains[name]
		if got, kept := stored.domains[name]; got != want && (kept && !got.Removed || !want.Removed) {
			differs("the metadata domain " + name)
		}
	}
}

func (v *logVerifier) compareFiles(summary, location string, stored, replayed *Snapshot) {
	fault := func(problem, path string) {
		v.found.add(summaryKinds[summary], location, "The %s "+problem, summary, path)
	}
	sizes := make(map[fileKey]int64, stored.files.count)
	for seg, row := range stored.files.all {
		key := seg.key(row)
		if _, twice := sizes[key]; twice {
			fault("lists the file %s twice.", seg.path(row))
		} else if !replayed.files.has(key) {
			fault("lists the file %s, which the commits do not.", seg.path(row))
		}
		sizes[key] = seg.int(sizeField, row)
	}
	for seg, row := range replayed.files.all {
		if size, listed := sizes[seg.key(row)]; !listed {
			fault("lacks the file %s.", seg.path(row))
		} else if size != seg.int(sizeField, row) {
			fault("and the commits disagree on the size of the file %s.", seg.path(row))
		}
	}
}

// checkHint lets a hint be absent or old, but some readers fail on one that leads nowhere.
func (v *logVerifier) checkHint(ctx context.Context) {
	hint, _ := v.store.Get(ctx, v.file(lastCheckpointName))
	version := parseCount(jsonscan.Find(hint, "version"))
	if version < 0 {
		return
	}
	// A writer may have made the checkpoint since the log was listed.
	if files, err := v.list(ctx, version); err == nil && files.checkpointUpTo(newest).version < 0 {
		v.found.add("checkpoint", v.file(lastCheckpointName), "It names a checkpoint of version %d, which is missing or incomplete.", version)
	}
}
