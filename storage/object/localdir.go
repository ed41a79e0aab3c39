package object

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
)

// maxSettled bounds the directories that are remembered. Forgetting one costs a sync.
const maxSettled = 1 << 14

// makeDir returns once dir exists and the way to it is durable. That it exists is not enough: whoever
// made it may have been killed before the sync, or seen that fail.
func (l *local) makeDir(dir string) error {
	l.dirLock.RLock()
	_, err := l.disk.Stat(dir)
	ready := err == nil && l.settled[filepath.Dir(dir)]
	l.dirLock.RUnlock()
	if ready {
		return nil
	}
	l.dirLock.Lock()
	defer l.dirLock.Unlock()
	if len(l.settled) > maxSettled {
		clear(l.settled)
	}
	return l.makeDirLocked(dir)
}

func (l *local) makeDirLocked(dir string) error {
	parent := filepath.Dir(dir)
	_, err := l.disk.Stat(dir)
	missing := errors.Is(err, fs.ErrNotExist)
	if parent == dir || !missing && (err != nil || l.settled[parent]) {
		return err
	}
	if err := l.makeDirLocked(parent); err != nil {
		return err
	}
	if missing {
		if err := l.disk.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := l.disk.SyncDir(parent); err != nil && (missing || !cannotSync(err)) {
		clear(l.settled)
		return err
	}
	l.settled[parent] = true
	return nil
}

// cannotSync tells of a directory above ours that is closed to us, or on a file system that is only read.
func cannotSync(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL)
}

func (l *local) Sync(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir = filepath.Clean(native(dir))
	switch err := l.disk.SyncDir(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return l.makeDir(dir)
}
