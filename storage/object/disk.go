package object

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
)

// Disk is the calls that the local store makes of the operating system, whose errors it returns.
// Tests put one in its place that fails, or forgets what was not synced.
type Disk interface {
	Open(path string) (Reader, error)
	ReadFile(path string) ([]byte, error)
	ReadNames(dir string) ([]string, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	// Create fails if the name is taken.
	Create(path string) (File, error)
	Mkdir(dir string) error
	Link(from, to string) error
	Rename(from, to string) error
	Remove(path string) error
	// SyncDir makes a directory's entries durable, but neither their contents nor its own name.
	SyncDir(dir string) error
}

// File is a file of a Disk that is open for writing.
type File interface {
	io.WriteCloser
	Name() string
	Chmod(fs.FileMode) error
	// Sync makes the contents durable, but not the name.
	Sync() error
}

type osDisk struct{}

func (osDisk) Stat(path string) (fs.FileInfo, error)  { return os.Stat(path) }
func (osDisk) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }
func (osDisk) Mkdir(dir string) error                 { return os.Mkdir(dir, 0o777) }
func (osDisk) Link(from, to string) error             { return os.Link(from, to) }

func (osDisk) Rename(from, to string) error {
	return onceReleased(func() error { return os.Rename(from, to) })
}

func (osDisk) Remove(path string) error {
	return onceReleased(func() error { return os.Remove(path) })
}

func (osDisk) ReadFile(path string) (data []byte, err error) {
	err = onceReleased(func() error { data, err = os.ReadFile(path); return err })
	return data, err
}

func (osDisk) Open(path string) (Reader, error) {
	var f *os.File
	if err := onceReleased(func() (err error) { f, err = os.Open(path); return err }); err != nil {
		return nil, err
	}
	return f, nil
}

func (osDisk) Create(path string) (File, error) { return createWithMode(path, 0o666) }

func createWithMode(path string, mode fs.FileMode) (File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (osDisk) ReadNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

func (osDisk) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory; NTFS journals the entries
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
