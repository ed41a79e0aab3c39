package object

import (
	"context"
	"path/filepath"
)

type privateKey struct{}

// Private returns a context under which a put makes a file that only its owner can read, in a store that has owners.
func Private(ctx context.Context) context.Context { return context.WithValue(ctx, privateKey{}, true) }

// privateDisk is a Disk whose files have modes. Changing the mode afterwards would be too late for
// someone who had opened the file.
type privateDisk interface {
	createPrivate(path string) (File, error)
}

func (osDisk) createPrivate(path string) (File, error) { return createWithMode(path, 0o600) }

// createFor is create with the mode that ctx asks for.
func (l *local) createFor(ctx context.Context, path string) (File, error) {
	disk, hasModes := l.disk.(privateDisk)
	if !hasModes || ctx.Value(privateKey{}) == nil {
		return l.create(path)
	}
	if err := l.makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return disk.createPrivate(path)
}
