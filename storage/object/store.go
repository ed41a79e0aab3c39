// Package object is the one interface through which table files are read and written.
package object

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

// ErrOutcomeUnknown is returned by a put that may or may not have landed. Look before retrying.
var ErrOutcomeUnknown = errors.New("the outcome of the write is unknown")

// ErrNotDurable is returned by a put whose file is visible but may not survive a power cut.
var ErrNotDurable = errors.New("the file was written but could not be synced")

// Store holds immutable files under absolute, slash-separated paths, or URLs whose keys are not percent-encoded. A missing
// file is an error that matches fs.ErrNotExist. Whatever a write reports as done survives a power cut.
type Store interface {
	// Open returns a file for ranged reads, which may run concurrently.
	Open(ctx context.Context, path string) (Reader, error)
	// Get reads a whole file.
	Get(ctx context.Context, path string) ([]byte, error)
	// Stat describes a file or directory.
	Stat(ctx context.Context, path string) (Info, error)
	// List describes the entries of one directory whose names are not before from, in name order.
	// A missing directory has none.
	List(ctx context.Context, dir, from string) ([]Info, error)
	// Create starts a file under a name that nobody else uses, making its directories.
	Create(ctx context.Context, path string) (Writer, error)
	// Replace starts a file that takes the place of any other only when it is committed, all at once.
	Replace(ctx context.Context, path string) (Writer, error)
	// Put writes a file atomically, replacing any that is there.
	Put(ctx context.Context, path string, data []byte) error
	// PutIfAbsent writes a file atomically, or fails with an error that matches fs.ErrExist.
	PutIfAbsent(ctx context.Context, path string, data []byte) error
	// Delete removes a file or an empty directory. A missing one is no error. Until its directory is
	// synced, a power cut may bring it back.
	Delete(ctx context.Context, path string) error
	// Sync makes durable the names that a directory now has and lacks. A missing one is no error.
	Sync(ctx context.Context, dir string) error
}

// Info describes a file or directory.
type Info struct {
	Name    string
	Size    int64
	ModTime time.Time
	IsDir   bool
	// IsLink marks a symbolic link. The other fields describe what it points to, if that exists.
	IsLink bool
	// Tag, in an object store, changes with a file's contents, which times to the second may not: its ETag
	// or generation, as List gives it. It is empty if unknown.
	Tag string
}

// Reader is an open file. Only io.EOF itself is its end: a dropped connection gives an error that wraps it.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Writer is a file being written. Exactly one of Commit and Abort ends it.
type Writer interface {
	io.Writer
	// Commit makes the file durable, or under WithPending begins to.
	Commit() (Info, error)
	// Abort removes what was written.
	Abort()
}

// HasEntry reports whether a listing has a name.
func HasEntry(entries []Info, name string) bool {
	return slices.ContainsFunc(entries, func(e Info) bool { return e.Name == name })
}
