package delta

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// replay returns s with the commits up to target applied. The listing must have them all.
func (l *tableLog) replay(ctx context.Context, s *Snapshot, files *logFiles, target int64) (*Snapshot, error) {
	if s.version == target && s.stamp.Name != "" {
		return s, nil
	}
	next, a := *s, newActions()
	route, _ := files.route(s.version+1, target)
	ctx, stop := l.readingAhead(ctx, route)
	defer stop()
	var err error
	for _, file := range route {
		if next.stamp, err = l.readCommit(ctx, file, a); err != nil {
			return nil, err
		}
	}
	last, hasCommit := files.commits[target]
	if !hasCommit && route == nil {
		last = files.checkpointUpTo(target).parts[0]
	}
	if last.Name != "" && (route == nil || last.Name != next.stamp.Name) {
		if next.stamp, err = l.stampOf(ctx, last); err != nil {
			return nil, err
		}
	}
	next.version, next.store = target, l.store
	next.applyState(a)
	next.applyFiles(a)
	if next.protocol == nil || next.metadata == nil {
		what := "protocol"
		if next.protocol != nil {
			what = "metadata"
		}
		return nil, sqlerr.New(sqlerr.DamagedData, "DELTA_STATE_RECOVER_ERROR",
			"The log of the table at %s has no %s action up to %s.", l.location, what, next.stamp.Name)
	}
	next.committed = next.stamp.ModTime
	if hasCommit && target >= next.timestampsRecordedFrom() {
		if next.committed, err = l.recordedTime(ctx, target, next.committed); err != nil {
			return nil, err
		}
	}
	return &next, nil
}

func (l *tableLog) readCommit(ctx context.Context, file object.Info, into *actions) (stamp, error) {
	data, err := l.get(ctx, file.Name)
	if err == nil {
		err = eachAction(data, into.read)
	}
	if err == nil {
		err = into.endCommit()
	}
	if err == nil && strings.HasSuffix(file.Name, ".compacted.json") {
		err = into.checkReconciled(l.location)
	}
	if err != nil {
		return stamp{}, l.unreadable(file.Name, err)
	}
	return stamp{file, bytes.Clone(data[:min(len(data), stampBytes)])}, nil
}

// applyState applies all but the file actions to a snapshot that is still being built.
func (s *Snapshot) applyState(a *actions) {
	if a.protocol != nil {
		s.protocol = a.protocol
	}
	if a.metadata != nil {
		s.setMetadata(a.metadata)
	}
	if a.protocol != nil || a.metadata != nil {
		s.hideUnsupportedRules()
	}
	s.txns = overlay(s.txns, a.txns, func(t appTxn) string { return t.AppID })
	s.domains = overlay(s.domains, a.domains, func(d domainMetadata) string { return d.Domain })
}

func overlay[T any](old map[string]T, updates []T, key func(T) string) map[string]T {
	if len(updates) == 0 {
		return old
	}
	merged := make(map[string]T, len(old)+len(updates))
	maps.Copy(merged, old)
	for _, update := range updates {
		merged[key(update)] = update
	}
	return merged
}

func (s *Snapshot) setMetadata(m *Metadata) {
	m.Properties, m.Format.Options = orEmpty(m.Properties), orEmpty(m.Format.Options)
	m.PartitionColumns = append([]string{}, m.PartitionColumns...)
	fields, err := parseSchema(m.SchemaString)
	for _, name := range m.PartitionColumns {
		if err == nil && types.FieldIndex(fields, name) < 0 {
			err = fmt.Errorf("it lacks the partition column %s", types.Quote(name))
		}
	}
	s.metadata, s.fields, s.schemaErr = m, fields, nil
	if err != nil {
		s.schemaErr = sqlerr.New(sqlerr.DamagedData, "DELTA_INVALID_SCHEMA", "The schema of the table at %s cannot be read: %w", s.location, err)
	}
}

// applyFiles lets the last action on each logical file decide, and keeps one add for each data file.
// Within a commit an add outranks a remove.
func (s *Snapshot) applyFiles(a *actions) {
	adds, removes := &segment{location: s.location, actions: a.adds.Vector()}, &segment{location: s.location, actions: a.removes.Vector()}
	liveAdds, liveRemoves := vector.AllNull(nil, a.adds.Len()), vector.AllNull(nil, a.removes.Len())
	vectorAdded, removed := make(map[string]string, a.adds.Len()), make(map[fileKey]bool, a.removes.Len())
	var keys []fileKey
	for commit, end := range slices.Backward(a.commitEnds) {
		start := a.commitStart(commit)
		for row := end[0] - 1; row >= start[0]; row-- {
			key := adds.key(row)
			if _, superseded := vectorAdded[key.path]; !superseded {
				vectorAdded[key.path], keys = key.vector, append(keys, key)
				if !removed[key] {
					liveAdds.Set(row)
				}
			}
		}
		for row := end[1] - 1; row >= start[1]; row-- {
			key := removes.key(row)
			if id, added := vectorAdded[key.path]; !removed[key] && (!added || id != key.vector) {
				removed[key], keys = true, append(keys, key)
				liveRemoves.Set(row)
			}
		}
	}
	s.tombstones = s.tombstones.without(keys).with(newPart(s.location, removes.actions, liveRemoves))
	s.forgetExpiredTombstones()
	for i, key := range keys {
		if _, added := vectorAdded[key.path]; added {
			keys[i].vector = anyVector
		}
	}
	s.files = s.files.without(keys).with(newPart(s.location, adds.actions, liveAdds))
}
