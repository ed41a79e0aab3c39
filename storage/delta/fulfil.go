package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strconv"
)

// Fulfil puts a promised commit in the log unless it is there, and so may be called again after any
// error. It returns the version that it wrote, or -1. SQLSTATE 40001 says that another writer has
// meanwhile committed something that the promise cannot follow.
func (l *Logs) Fulfil(ctx context.Context, location string, p Promise) (int64, error) {
	log := l.log(location)
	for range maxCommitAttempts {
		latest, err := log.refresh(ctx)
		switch {
		case errors.Is(err, ErrNoTable) && p.Version > 0:
			return -1, nil // it was dropped and purged
		case errors.Is(err, ErrNoTable):
			latest = Absent(location)
		case err != nil:
			return -1, err
		case latest.txns[jointAppID].Version == p.Marker:
			return -1, log.sync(ctx) // whoever put it there may not have come so far
		}
		actions := p.Actions
		if latest.version != p.Version-1 {
			if actions, err = log.follow(ctx, p, latest); err != nil {
				return -1, err
			} else if actions == nil {
				return -1, log.sync(ctx)
			}
		}
		if err := log.putCommit(ctx, latest.version+1, actions); !errors.Is(err, fs.ErrExist) {
			return latest.version + 1, err
		}
	}
	return -1, log.lostTooOften()
}

// follow returns the promise's actions for the version after latest, or nil if the log has them.
func (l *tableLog) follow(ctx context.Context, p Promise, latest *Snapshot) ([]byte, error) {
	files, err := l.list(ctx, p.Version)
	if err != nil {
		return nil, err
	}
	if latest.version < p.Version || files.firstGap(p.Version, latest.version) >= 0 {
		return nil, conflict("DELTA_CONCURRENT_WRITE", "The log of the table at %s no longer shows what followed version %d.", l.location, p.Version-1)
	}
	ours, err := p.parse()
	if err != nil {
		return nil, l.unreadable("a promised commit", err)
	}
	for version := p.Version; version <= latest.version; version++ {
		winner := newActions()
		if _, err := l.readCommit(ctx, files.commits[version], winner); err != nil {
			return nil, err
		}
		for _, t := range winner.txns {
			if t.AppID == jointAppID && t.Version == p.Marker {
				return nil, nil
			}
		}
		if !l.commute(ours, winner, latest.isolationLevel() == writeSerializable) {
			return nil, conflict("DELTA_CONCURRENT_WRITE", "Another writer committed version %d of the table at %s.", version, l.location)
		}
	}
	return p.moved(latest)
}

// commute reports whether two commits that did not see each other can both stand. What either read
// is not known, so only one that read nothing, or changed no row, can pass the other.
func (l *tableLog) commute(ours, winner *actions, appendsReorder bool) bool {
	if ours.protocol != nil || winner.protocol != nil || ours.metadata != nil || winner.metadata != nil {
		return false
	}
	for _, a := range ours.txns {
		for _, b := range winner.txns {
			if a.AppID == b.AppID {
				return false
			}
		}
	}
	for _, a := range ours.domains {
		for _, b := range winner.domains {
			if a.Domain == b.Domain && a.Domain != rowTrackingDomain {
				return false
			}
		}
	}
	removed := fileSetOf(l.location, ours.removes.Vector())
	theirs := &segment{location: l.location, actions: winner.removes.Vector()}
	for row := range theirs.actions.Len {
		if removed.has(fileKey{theirs.pathKey(row), anyVector}) {
			return false
		}
	}
	changesRows := dataChanges(l.location, winner.adds).count+dataChanges(l.location, winner.removes).count > 0
	return ours.blindAppend || winner.blindAppend && appendsReorder || !changesRows
}

// moved renumbers what in the promise depends on the commits before it: its time and its row ids.
func (p Promise) moved(latest *Snapshot) ([]byte, error) {
	shift := max(highWaterMark(latest.domains[rowTrackingDomain])-p.RowMark, 0)
	var out []byte
	err := eachAction(p.Actions, func(name, body []byte) error {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(body, &fields); err != nil {
			return err
		}
		number := func(key string) int64 { return parseCount(fields[key]) }
		// Editing the text keeps the order of the fields, on which readers of commitInfo rely.
		set := func(key string, value int64) {
			label := `"` + key + `":`
			body = bytes.Replace(body, []byte(label+string(fields[key])), []byte(label+strconv.FormatInt(value, 10)), 1)
		}
		switch string(name) {
		case "commitInfo":
			if fields["inCommitTimestamp"] != nil {
				at := max(number("inCommitTimestamp"), latest.committed.UnixMilli()+1)
				set("timestamp", at)
				set("inCommitTimestamp", at)
			}
		case "add":
			if fields["baseRowId"] != nil && number("defaultRowCommitVersion") == p.Version {
				set("baseRowId", number("baseRowId")+shift)
				set("defaultRowCommitVersion", latest.version+1)
			}
		case "domainMetadata":
			var domain domainMetadata
			if json.Unmarshal(body, &domain) == nil && domain.Domain == rowTrackingDomain {
				out = appendAction(out, "domainMetadata", highWaterDomain(highWaterMark(domain)+shift))
				return nil
			}
		}
		out = appendAction(out, string(name), json.RawMessage(body))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// Awaits reports whether a table is just as it was when a promise was made, with the promise's files in
// place. Only then may a promise of unknown age be fulfilled.
func (l *Logs) Awaits(ctx context.Context, location string, p Promise) (bool, error) {
	latest, err := l.log(location).refresh(ctx)
	if errors.Is(err, ErrNoTable) {
		return false, nil
	} else if err != nil || latest.version != p.Version-1 {
		return false, err
	}
	promised, err := p.parse()
	if err != nil {
		return false, err
	}
	for seg, row := range fileSetOf(location, promised.adds.Vector()).all {
		vectorFile, err := seg.vectorPath(row)
		for _, file := range []string{resolvePath(location, seg.path(row)), vectorFile} {
			if err == nil && file != "" {
				_, err = l.store.Stat(ctx, file)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}
