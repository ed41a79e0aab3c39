package object

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// Local returns the store of this machine's files.
func Local() Store { return thisMachine }

var thisMachine = OnDisk(osDisk{})

// OnDisk returns the store that Local is, on another disk.
func OnDisk(disk Disk) Store { return &local{disk: disk, settled: map[string]bool{}} }

type local struct {
	disk Disk
	// dirLock hides a new directory from other writers until its parent is synced. Otherwise they
	// could report a file as durable while the way to it is not.
	dirLock sync.RWMutex
	// settled has directories that are durable together with their subdirectories.
	settled map[string]bool
}

func (l *local) Open(ctx context.Context, path string) (Reader, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return l.disk.Open(filepath.FromSlash(path))
}

func (l *local) Get(ctx context.Context, path string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return l.disk.ReadFile(filepath.FromSlash(path))
}

func (l *local) Stat(ctx context.Context, path string) (Info, error) {
	if err := ctx.Err(); err != nil {
		return Info{}, err
	}
	return l.stat(filepath.Clean(native(path)))
}

func (l *local) stat(path string) (Info, error) {
	info, err := l.disk.Lstat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	if err != nil {
		return Info{}, err
	}
	isLink := info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 // Windows reports junctions as irregular
	if isLink {
		if target, err := l.disk.Stat(path); err == nil {
			info = target
		}
	}
	return Info{Name: filepath.Base(path), Size: info.Size(), ModTime: info.ModTime(), IsDir: info.IsDir(), IsLink: isLink}, nil
}

func (l *local) List(ctx context.Context, dir, from string) ([]Info, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir = native(dir)
	names, err := l.disk.ReadNames(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name < from })
	slices.Sort(names)
	infos := make([]Info, 0, len(names))
	for _, name := range names {
		info, err := l.stat(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (l *local) Delete(ctx context.Context, path string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := l.disk.Remove(filepath.Clean(filepath.FromSlash(path))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
