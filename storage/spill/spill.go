// Package spill keeps batches in temporary files while memory is short. The files live no longer
// than the process, so their layout is no stored format.
package spill

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

const filePrefix = "deltasql-spill-"

// Dir is where one process spills.
type Dir struct {
	path          string
	held, written atomic.Int64
}

// OpenDir removes the files that a crash left in path, which is made when it is first needed. The
// empty path is the system's temporary directory.
func OpenDir(path string) *Dir {
	if path == "" {
		return &Dir{path: os.TempDir()}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if ours, _ := filepath.Match(filePrefix+"*", entry.Name()); ours {
			_ = os.Remove(filepath.Join(path, entry.Name()))
		}
	}
	return &Dir{path: path}
}

// Usage returns the bytes that open files hold, and the bytes that were ever written.
func (d *Dir) Usage() (held, written int64) { return d.held.Load(), d.written.Load() }

// File is blocks of rows. Its methods may be called concurrently.
type File struct {
	dir    *Dir
	file   *os.File
	size   atomic.Int64
	closed sync.Once
	// linked says that the system could not remove the file's name while it was open.
	linked bool
}

// Create returns an empty file, which the caller must close.
func (d *Dir) Create() (*File, error) {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return nil, d.failure(err)
	}
	file, err := os.CreateTemp(d.path, filePrefix)
	if err != nil {
		return nil, d.failure(err)
	}
	// Without a name, its space is freed however the process ends.
	return &File{dir: d, file: file, linked: os.Remove(file.Name()) != nil}, nil
}

// Block is where one batch lies in a file.
type Block struct {
	Rows, Bytes int
	offset      int64
	checksum    uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Append stores a copy of b, whose vectors may have any shape.
func (f *File) Append(b *vector.Batch) (Block, error) {
	e := encoders.Get().(*encoder)
	defer e.recycle()
	for _, column := range b.Cols {
		e.arena.Reset()
		e.column(column)
	}
	size := int64(len(e.data))
	block := Block{Rows: b.Len, Bytes: len(e.data), offset: f.size.Add(size) - size, checksum: crc32.Checksum(e.data, castagnoli)}
	f.dir.held.Add(size)
	f.dir.written.Add(size)
	if _, err := f.file.WriteAt(e.data, block.offset); err != nil {
		return Block{}, f.dir.failure(err)
	}
	return block, nil
}

// Read returns the first columns of a block, given their types, as flat vectors.
func (f *File) Read(a *vector.Arena, block Block, columns []*types.Type) (*vector.Batch, error) {
	d := decoder{arena: a, data: vector.Reinterpret[byte](vector.Alloc[int64](a, block.Bytes/wordBytes))}
	if _, err := f.file.ReadAt(d.data, block.offset); err != nil {
		return nil, f.dir.failure(err)
	}
	if crc32.Checksum(d.data, castagnoli) != block.checksum {
		return nil, f.dir.failure(errors.New("the disk returned other bytes than were written"))
	}
	b := &vector.Batch{Len: block.Rows, Cols: make([]*vector.Vector, len(columns))}
	for i, t := range columns {
		b.Cols[i] = d.column(t, block.Rows)
	}
	return b, nil
}

// Size is the number of bytes appended, even after Close.
func (f *File) Size() int64 { return f.size.Load() }

// Close frees the file's space. It may be called more than once.
func (f *File) Close() {
	f.closed.Do(func() {
		_ = f.file.Close()
		if f.linked {
			_ = os.Remove(f.file.Name())
		}
		f.dir.held.Add(-f.size.Load())
	})
}

func (d *Dir) failure(err error) error {
	state := sqlerr.IOError
	if sqlerr.IsDiskFull(err) {
		state = sqlerr.DiskFull
	}
	if withPath := (*os.PathError)(nil); errors.As(err, &withPath) {
		err = withPath.Err
	}
	return sqlerr.New(state, "CANNOT_SPILL", "The statement's rows do not fit in memory, and cannot be kept in %s: %w.", d.path, err).
		WithHint("Make room there, choose another --spill-dir, or raise --memory-limit.")
}
