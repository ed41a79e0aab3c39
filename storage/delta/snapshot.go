package delta

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/types"
)

// Metadata is a table's metaData action. Those who are handed one must not change it.
type Metadata struct {
	ID               string            `json:"id"`
	Name             string            `json:"name,omitempty"`
	Description      string            `json:"description,omitempty"`
	Format           Format            `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Properties       map[string]string `json:"configuration"`
	// CreatedTime is in milliseconds since the epoch, or 0 if unknown.
	CreatedTime int64 `json:"createdTime,omitempty"`
}

// Format is the encoding of a table's data files.
type Format struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

// Snapshot is a table at one version, perhaps with staged changes on top. It never changes and is
// safe for concurrent use; the slices and vectors that it returns are shared.
type Snapshot struct {
	location  string
	version   int64
	stamp     stamp
	committed time.Time
	// store is nil until the table has a committed version or a deletion vector.
	store object.Store

	protocol *Protocol
	metadata *Metadata
	fields   []types.Field
	// schemaErr is reported after unknown features, which would explain it.
	schemaErr error

	files      *fileSet
	tombstones *fileSet
	// unexpired is the number of tombstones when the expired ones were last forgotten.
	unexpired int
	txns      map[string]appTxn
	domains   map[string]domainMetadata

	staged *staged
}

// Absent returns the snapshot of a table that does not exist yet. Its version is -1; Define creates it.
func Absent(location string) *Snapshot {
	return &Snapshot{location: object.Clean(location), version: -1, files: &fileSet{}, tombstones: &fileSet{}}
}

// Location is the table's directory.
func (s *Snapshot) Location() string { return s.location }

// Version is the last committed version that s includes, or -1.
func (s *Snapshot) Version() int64 { return s.version }

// ModTime is when that version was committed.
func (s *Snapshot) ModTime() time.Time { return s.committed }

// Metadata is nil only for an absent table.
func (s *Snapshot) Metadata() *Metadata { return s.metadata }

// Protocol is nil only for an absent table.
func (s *Snapshot) Protocol() *Protocol { return s.protocol }

// ID is the table's id, which differs for a table recreated in the same place.
func (s *Snapshot) ID() string { return s.metadata.ID }

// Fields are the table's columns, partition columns included. CHAR and VARCHAR keep their lengths.
func (s *Snapshot) Fields() []types.Field { return s.fields }

// PartitionColumns names the partition columns, spelled as in Fields.
func (s *Snapshot) PartitionColumns() []string {
	names := make([]string, len(s.metadata.PartitionColumns))
	for i, name := range s.metadata.PartitionColumns {
		names[i] = s.fields[types.FieldIndex(s.fields, name)].Name
	}
	return names
}

// IsPartitionColumn reports whether a column's values come from PartitionValues and not from the files.
func (s *Snapshot) IsPartitionColumn(name string) bool {
	return slices.ContainsFunc(s.metadata.PartitionColumns, sameName(name))
}

// File describes a live data file.
type File struct {
	// Path is absolute and decoded, ready for the store.
	Path string
	Size int64
	// ModTime is in milliseconds since the epoch.
	ModTime int64
	// Tag is that of object.Info, for a file that no log describes.
	Tag string
	// Rows counts deleted rows too. It is skip.Unknown if the log does not say.
	Rows int64
	// Deleted is the number of rows in the file's deletion vector.
	Deleted int64
	// Borrowed says that the file lies outside the table's directory.
	Borrowed bool
}

// CheckAccess asks the statement's guard whether the file may be read.
func (f File) CheckAccess(ctx context.Context) error {
	if f.Borrowed {
		return object.Check(ctx, f.Path, object.Borrow)
	}
	return object.Check(ctx, f.Path, object.Read)
}

// NumFiles is the number of live data files.
func (s *Snapshot) NumFiles() int { return s.files.count }

// File describes file i, which is row i of PartitionValues and Bounds.
func (s *Snapshot) File(i int) File {
	seg, row := s.files.at(i)
	file := resolvePath(s.location, seg.path(row))
	return File{
		Path:     file,
		Borrowed: isBorrowed(s.location, file),
		Size:     seg.int(sizeField, row),
		ModTime:  seg.int(timeField, row),
		Rows:     seg.recordCounts()[row],
		Deleted:  seg.deleted(row),
	}
}

// SizeInBytes is the size of all live data files.
func (s *Snapshot) SizeInBytes() int64 { return s.files.dataSize() }

// NumRows is the number of live rows in the table, or skip.Unknown if any file's count is missing.
func (s *Snapshot) NumRows() int64 { return s.files.numRecords() }

// withFiles returns a snapshot for reading that has the definition of s and other files.
func (s *Snapshot) withFiles(files *fileSet) *Snapshot {
	view := *s
	view.files, view.staged = files, nil
	return &view
}

// HasRemoteFiles reports whether the table has data files, and they are likely to be in an object store.
func (s *Snapshot) HasRemoteFiles() bool {
	if s.NumFiles() == 0 {
		return false
	}
	seg, row := s.files.at(0)
	return object.IsURL(s.location) || object.IsURL(seg.path(row))
}

// FileNumber returns the number in s of a file of another snapshot, or -1 if s lacks it.
func (s *Snapshot) FileNumber(other *Snapshot, file int) int {
	if s.files == other.files {
		return file
	}
	seg, row := other.files.at(file)
	key := seg.key(row)
	for i, p := range s.files.parts {
		if row := p.find(key); row >= 0 {
			at, _ := slices.BinarySearch(p.liveRows(), int32(row))
			return s.files.ends[i] - p.count + at
		}
	}
	return -1
}

// FilesNotIn returns the numbers of the files that other lacks, or has with another deletion vector.
func (s *Snapshot) FilesNotIn(other *Snapshot) (files []int) {
	for file := range s.files.count {
		if seg, row := s.files.at(file); !other.files.has(seg.key(row)) {
			files = append(files, file)
		}
	}
	return files
}
