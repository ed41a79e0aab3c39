package delta

import "slices"

// Step is what one of a transaction's statements says of the changes that it staged.
type Step struct {
	// Changes are the statement's change files. If it has any, they hold all of its changes.
	Changes []AddFile
	// Rearranges says that the table has the same rows as before.
	Rearranges bool
	// Reads, unless nil, is all that the changes depend on. Otherwise a removal depends on the whole table.
	Reads []Read
}

// Read is a part of a table.
type Read struct {
	// Files are numbers in the snapshot that was read.
	Files []int
	// MayMatch is given the files that another writer added, and reports whether any could hold a row
	// that would have been read. It is called at commit. An error counts as true, and nil as false.
	MayMatch func(added *Snapshot) (bool, error)
}

// readSet is a Read as it is kept until the commit.
type readSet struct {
	table    *Snapshot
	paths    map[string]bool
	mayMatch func(*Snapshot) (bool, error)
}

// span is a change from one set of files to another.
type span struct{ before, after *fileSet }

// Conclude ends the statement that made s of before.
func (s *Snapshot) Conclude(before *Snapshot, step Step) *Snapshot {
	if len(step.Changes) == 0 && !step.Rearranges && step.Reads == nil {
		return s
	}
	next := s.stage()
	st := next.staged
	if step.Reads != nil || step.Rearranges {
		st.read, st.narrowed = before.staged != nil && before.staged.read, true
	}
	for _, read := range step.Reads {
		set := readSet{table: before, paths: make(map[string]bool, len(read.Files)), mayMatch: read.MayMatch}
		for _, file := range read.Files {
			seg, row := before.files.at(file)
			set.paths[seg.pathKey(row)] = true
		}
		st.reads = append(slices.Clip(st.reads), set)
	}
	if len(step.Changes) > 0 || step.Rearranges && before.files != s.files {
		st.explained = append(slices.Clip(st.explained), span{before.files, s.files})
		st.changes = append(slices.Clip(st.changes), step.Changes...)
		st.rearranged = st.rearranged || step.Rearranges
	}
	return next
}

// unexplained returns the changes of the statements that neither wrote change files nor only rearranged.
func (s *Snapshot) unexplained() (spans []span) {
	from := s.Base().files
	for _, known := range append(slices.Clip(s.staged.explained), span{s.files, s.files}) {
		if from != known.before {
			spans = append(spans, span{from, known.before})
		}
		from = known.after
	}
	return spans
}

// onlyRearranges decides dataChange for the whole commit. Once statements are netted, no file of a
// commit that also changes rows can be said to hold only moved ones.
func (s *Snapshot) onlyRearranges() bool {
	return s.staged.rearranged && len(s.staged.changes) == 0 && len(s.unexplained()) == 0
}
