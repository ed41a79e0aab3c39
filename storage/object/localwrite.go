package object

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

func (l *local) Create(ctx context.Context, path string) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := l.create(filepath.FromSlash(path))
	if err != nil {
		return nil, err
	}
	return &localWriter{local: l, file: f, pending: PendingOf(ctx)}, nil
}

func (l *local) create(path string) (File, error) {
	if err := l.makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return l.disk.Create(path)
}

// writebackBytes is how much of a file gathers before it is sent to the disk, so that the final
// sync has little left to wait for.
const writebackBytes = 2 << 20

type localWriter struct {
	*local
	file          File
	pending       *Pending
	written, sent int64
}

func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.written += int64(n)
	if size := (w.written - w.sent) / writebackBytes * writebackBytes; size > 0 {
		if f, ok := w.file.(*os.File); ok {
			startWriteback(f, w.sent, size)
		}
		w.sent += size
	}
	return n, err
}

func (w *localWriter) Commit() (Info, error) {
	path, pending := w.file.Name(), cmp.Or(w.pending, &Pending{})
	info, err := w.stat(path)
	pending.syncs.Go(func() error { return errors.Join(w.file.Sync(), w.file.Close()) })
	pending.syncs.Go(func() error { return w.disk.SyncDir(filepath.Dir(path)) })
	if w.pending == nil || err != nil {
		err = errors.Join(err, pending.Wait())
	}
	if err != nil {
		_ = w.disk.Remove(path)
		return Info{}, err
	}
	return info, nil
}

func (w *localWriter) Abort() {
	_ = w.file.Close()
	_ = w.disk.Remove(w.file.Name())
}

func (l *local) Replace(ctx context.Context, path string) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path = filepath.FromSlash(path)
	// A rename would put a plain file in the place of a device, such as /dev/null.
	old, statErr := l.disk.Stat(path)
	if statErr != nil && !errors.Is(statErr, fs.ErrNotExist) {
		return nil, statErr
	}
	if statErr == nil && !old.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "replace", Path: path, Err: errors.New("not a regular file")}
	}
	f, err := l.create(hiddenName(filepath.Dir(path)))
	if err != nil {
		return nil, err
	}
	if statErr == nil {
		_ = f.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return replacingWriter{&localWriter{local: l, file: f}, path}, nil
}

func hiddenName(dir string) string { return filepath.Join(dir, "."+rand.Text()+".tmp") }

var temporaryName = regexp.MustCompile(`^\.[A-Z2-7]{26,}\.tmp$`)

// IsTemporary reports whether a name is one that a file has while it is written. A crash leaves it behind.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, ".") && temporaryName.MatchString(name)
}

type replacingWriter struct {
	*localWriter
	path string
}

func (w replacingWriter) Commit() (Info, error) {
	info, err := w.stat(w.file.Name())
	if err = errors.Join(err, w.file.Sync(), w.file.Close()); err == nil {
		err = w.disk.Rename(w.file.Name(), w.path)
	}
	if err != nil {
		_ = w.disk.Remove(w.file.Name())
		return Info{}, err
	}
	if err := w.disk.SyncDir(filepath.Dir(w.path)); err != nil {
		return Info{}, fmt.Errorf("%w: %w", ErrNotDurable, err)
	}
	info.Name = filepath.Base(w.path)
	return info, nil
}

func (l *local) Put(ctx context.Context, path string, data []byte) error {
	return l.publish(ctx, filepath.FromSlash(path), data, l.disk.Rename)
}

// A hard link fails if the name is taken, where a rename would replace the other writer's file.
func (l *local) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if PendingOf(ctx) == nil || ctx.Value(unseenKey{}) == nil {
		return l.publish(ctx, filepath.FromSlash(path), data, l.link)
	}
	w, err := l.Create(ctx, path)
	if err != nil {
		return err
	}
	if _, err = w.Write(data); err != nil {
		w.Abort()
		return err
	}
	_, err = w.Commit()
	return err
}

// link tells a refusal from a failure after which the name may be there all the same, as over NFS.
func (l *local) link(from, to string) error {
	err := l.disk.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	unanswered := errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ETIMEDOUT)
	if _, lookErr := l.disk.Lstat(to); unanswered || !errors.Is(lookErr, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}

// publish writes and syncs data under a hidden name, and only then gives it its real one.
func (l *local) publish(ctx context.Context, path string, data []byte, name func(from, to string) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	temp := hiddenName(dir)
	f, err := l.createFor(ctx, temp)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close(), PendingOf(ctx).Wait()); err == nil {
		err = name(temp, path)
	}
	_ = l.disk.Remove(temp)
	if err != nil {
		return err
	}
	if err := l.disk.SyncDir(dir); err != nil {
		return fmt.Errorf("%w: %w", ErrNotDurable, err)
	}
	return nil
}
