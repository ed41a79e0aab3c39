package delta

import (
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/vector"
)

// AddFile is a data file that a Writer made.
type AddFile struct {
	// Path is relative to the table and URI-encoded, as in the log.
	Path string
	// PartitionValues are in the log's text form, with "" for NULL.
	PartitionValues map[string]string
	Size, ModTime   int64
	Rows            int64
	// Stats is Delta's JSON.
	Stats string
	// ClusteringProvider names the method that clustered the file, if one did.
	ClusteringProvider string
	Tags               map[string]string
}

// staged is the net difference between a snapshot and its committed base.
type staged struct {
	base           *Snapshot
	added, removed *fileSet
	// read is set by changes that depend on all of the table, and narrowed by those that depend only
	// on reads and on the files that they remove.
	read, narrowed bool
	reads          []readSet
	// explained are the statements that wrote the change files or only rearranged rows, in order.
	explained []span
	changes   []AddFile
	// replaced is set where the table starts anew: by Define, Restore and a clone.
	rearranged, replaced bool
	// recorded asks for a commit even if nothing changes.
	recorded bool
	// appIDs and domains name the txn and domainMetadata actions to write.
	appIDs, domains []string
}

// stage returns a copy of s for one more change.
func (s *Snapshot) stage() *Snapshot {
	next := *s
	next.staged = &staged{base: s, added: &fileSet{}, removed: &fileSet{}}
	if s.staged != nil {
		*next.staged = *s.staged
	}
	return &next
}

// Base is the committed snapshot under s: s itself if nothing is staged.
func (s *Snapshot) Base() *Snapshot {
	if s.staged == nil {
		return s
	}
	return s.staged.base
}

// Changed reports whether committing s would make a new version.
func (s *Snapshot) Changed() bool {
	return s.staged != nil && (s.redefined() || s.staged.added.count > 0 || s.staged.removed.count > 0 || s.staged.hasMarkers())
}

func (s *Snapshot) redefined() bool { return s.metadata != s.Base().metadata }

func (st *staged) hasMarkers() bool { return st.recorded || len(st.appIDs)+len(st.domains) > 0 }

// OnlyAppends reports whether nothing but Append was staged, so that Rebase may be called.
func (s *Snapshot) OnlyAppends() bool {
	st := s.staged
	return st == nil || !st.read && !st.narrowed && !st.hasMarkers() && len(st.explained) == 0 && !s.redefined()
}

// Append stages new files, which a Writer of s (or of a snapshot with the same definition) made.
func (s *Snapshot) Append(files []AddFile) *Snapshot {
	if len(files) == 0 {
		return s
	}
	b := vector.NewBuilder(nil, addType, len(files))
	for _, f := range files {
		appendAdd(b, f)
	}
	return s.add(b.Vector())
}

// add stages add actions for data files that s does not have.
func (s *Snapshot) add(actions *vector.Vector) *Snapshot {
	added := newPart(s.location, actions, nil)
	next := s.stage()
	next.files = s.files.with(added)
	next.staged.added = next.staged.added.with(added)
	return next
}

// Remove stages the removal of whole files, given by their distinct numbers in s.
func (s *Snapshot) Remove(files []int) (*Snapshot, error) {
	if len(files) > 0 {
		if err := s.CheckRemovable(); err != nil {
			return nil, err
		}
	}
	return s.Displace(files)
}

// CheckRemovable refuses a table whose rows must not be deleted or updated.
func (s *Snapshot) CheckRemovable() error {
	if s.appendOnly() {
		return sqlerr.New(sqlerr.WrongObjectType, "DELTA_CANNOT_MODIFY_APPEND_ONLY",
			"Rows cannot be removed from the table at %s, because its property %s is true.", s.location, appendOnlyProperty)
	}
	return nil
}

func (s *Snapshot) appendOnly() bool { return enabledBy(appendOnlyProperty)(s) }

// Displace is Remove for files whose rows move to other files, which an append-only table allows.
// The Step that concludes it must say that it Rearranges.
func (s *Snapshot) Displace(files []int) (*Snapshot, error) {
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	next := s.stage()
	next.staged.read = true
	keys := make([]fileKey, len(files))
	tombstones := vector.NewBuilder(nil, removeType, len(files))
	now := time.Now().UnixMilli()
	for i, file := range files {
		seg, row := s.files.at(file)
		keys[i] = seg.key(row)
		// A file that this transaction added never reaches the log.
		if !next.staged.added.has(keys[i]) {
			appendTombstone(tombstones, seg, row, now)
		}
	}
	next.files = s.files.without(keys)
	next.staged.added = next.staged.added.without(keys)
	next.staged.removed = next.staged.removed.with(newPart(s.location, tombstones.Vector(), nil))
	return next, nil
}

// Truncate stages the removal of every file. An overwrite is Truncate and then Append.
func (s *Snapshot) Truncate() (*Snapshot, error) {
	all := make([]int, s.files.count)
	for i := range all {
		all[i] = i
	}
	return s.Remove(all)
}

// Rebase moves staged appends onto a later committed snapshot, so that a transaction which has only
// appended blindly sees what others commit. It is a conflict if the table's definition has changed.
func (s *Snapshot) Rebase(latest *Snapshot) (*Snapshot, error) {
	base := s.Base()
	switch {
	case base == latest:
		return s, nil
	case !s.OnlyAppends():
		return nil, sqlerr.Internal("Only appends can move to another version of %s.", s.location)
	case !s.Changed():
		return latest, nil
	case !sameJSON(base.metadata, latest.metadata) && !onlyMovesIdentityMarks(base.metadata, latest.metadata):
		return nil, metadataChanged(s.location, latest.version)
	case !sameJSON(base.protocol, latest.protocol):
		return nil, protocolChanged(s.location, latest.version)
	}
	next := latest.stage()
	next.staged.added = s.staged.added
	for _, added := range s.staged.added.parts {
		next.files = next.files.with(added)
	}
	return next, nil
}
