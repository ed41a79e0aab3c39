package delta

import (
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func conflict(class, format string, args ...any) error {
	return sqlerr.New(sqlerr.SerializationFailure, class, format, args...).WithHint("Run the transaction again.")
}

func protocolChanged(location string, version int64) error {
	return conflict("DELTA_PROTOCOL_CHANGED", "Another writer created the table at %s or changed its protocol, by version %d.", location, version)
}

func metadataChanged(location string, version int64) error {
	return conflict("DELTA_METADATA_CHANGED", "Another writer changed the metadata of the table at %s, by version %d.", location, version)
}

// unretried are the operations that set a table's whole state, and so can follow no change that they did not see.
var unretried = []string{"RESTORE", "CLONE", "CONVERT"}

// checkConflict decides whether the draft may follow a commit that it did not see.
func (d *draft) checkConflict(winner *actions, version int64) error {
	s, base := d.table, d.table.Base()
	switch {
	case slices.Contains(unretried, d.info.Operation) && !winner.onlyRecords():
		return conflict("DELTA_CONCURRENT_WRITE", "Another writer committed version %d of the table at %s during %s.", version, s.location, d.info.Operation)
	case winner.protocol != nil && (s.protocol != base.protocol || !sameJSON(winner.protocol, base.protocol)):
		return protocolChanged(s.location, version)
	case winner.metadata != nil && (s.redefined() || !onlyMovesIdentityMarks(base.metadata, winner.metadata)):
		return metadataChanged(s.location, version)
	}
	for _, domain := range winner.domains {
		if domain.Domain != rowTrackingDomain && slices.Contains(s.staged.domains, domain.Domain) {
			return conflict("DELTA_CONCURRENT_TRANSACTION", "Version %d of the table at %s also wrote the metadata domain %s.", version, s.location, domain.Domain)
		}
	}
	for _, t := range winner.txns {
		// A table that is replaced must not keep progress that this transaction did not see.
		if slices.Contains(s.staged.appIDs, t.AppID) || s.staged.replaced && isProgress(t.AppID) {
			return conflict("DELTA_CONCURRENT_TRANSACTION", "Version %d of the table at %s was also written by the application %s.", version, s.location, t.AppID)
		}
	}
	if d.missedRows(winner) {
		return conflict("DELTA_CONCURRENT_APPEND",
			"Version %d added files to a part of the table at %s that this transaction read at version %d.", version, s.location, s.version)
	}
	return d.checkRemovals(&segment{location: s.location, actions: winner.removes.Vector()}, version)
}

// onlyRecords reports whether a commit is no more than an entry in the history, as VACUUM's are.
func (a *actions) onlyRecords() bool {
	return a.protocol == nil && a.metadata == nil && len(a.txns)+len(a.domains)+a.adds.Len()+a.removes.Len() == 0
}

// missedRows reports whether the winner added files that the transaction should have read.
func (d *draft) missedRows(winner *actions) bool {
	s, level := d.table, d.info.IsolationLevel
	// A blind append read nothing, so it can be thought of as coming after this transaction.
	reorderable := winner.blindAppend && level == writeSerializable && !s.redefined()
	if winner.adds.Len() == 0 || reorderable || level == snapshotIsolation {
		return false
	}
	added := fileSetOf(s.location, winner.adds.Vector())
	return d.readAll || slices.ContainsFunc(s.staged.reads, func(read readSet) bool {
		if read.mayMatch == nil {
			return false
		}
		matches, err := read.mayMatch(read.table.withFiles(added))
		return matches || err != nil
	})
}

// checkRemovals compares by path, since two deletion vectors for one file cannot both stand.
func (d *draft) checkRemovals(removed *segment, version int64) error {
	s := d.table
	for row := range removed.actions.Len {
		key := fileKey{removed.pathKey(row), anyVector}
		if d.readAll && s.Base().files.has(key) || slices.ContainsFunc(s.staged.reads, func(read readSet) bool { return read.paths[key.path] }) {
			return conflict("DELTA_CONCURRENT_DELETE_READ",
				"Version %d of the table at %s removed the file %s, which this transaction read.", version, s.location, removed.path(row))
		}
	}
	for row := range removed.actions.Len {
		if s.staged.removed.has(fileKey{removed.pathKey(row), anyVector}) {
			return conflict("DELTA_CONCURRENT_DELETE_DELETE",
				"Version %d of the table at %s removed the file %s, which this transaction removes too.", version, s.location, removed.path(row))
		}
	}
	return nil
}

// onlyMovesIdentityMarks reports whether a change of metadata only records the identity values that
// a write used, which is no matter to a write that uses none.
func onlyMovesIdentityMarks(before, after *Metadata) bool {
	withoutMarks := func(m Metadata) *Metadata {
		if fields, err := parseSchema(m.SchemaString); err == nil {
			for _, f := range fields {
				delete(f.Metadata, types.IdentityMarkKey)
			}
			m.SchemaString, _ = formatSchema(fields)
		}
		m.Properties, m.Format.Options = orEmpty(m.Properties), orEmpty(m.Format.Options)
		return &m
	}
	return before.SchemaString != after.SchemaString && sameJSON(withoutMarks(*before), withoutMarks(*after))
}
