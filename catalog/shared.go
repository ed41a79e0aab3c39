package catalog

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

// Unavailable is the class of the error for a shared catalog that cannot be reached.
const Unavailable = "CATALOG_UNAVAILABLE"

// Keys under this prefix only serve running servers. They are in no backup, and a recovery removes them.
const livePrefix = "live/"

// revisionKey changes with every commit of names.
const revisionKey = livePrefix + "revision"

// A server that waits for a lock asks again after a pause that doubles from the first of these to the second.
const firstLockPause, longestLockPause = 2 * time.Millisecond, time.Second

// isTransient reports whether a key is left out of backups.
func isTransient(key string, _ []byte) bool {
	return strings.HasPrefix(key, livePrefix) || strings.HasPrefix(key, lineagePrefix)
}

// IsShared reports whether other servers may be using the catalog.
func (c *Catalog) IsShared() bool { return c.shared != nil }

func (c *Catalog) update(ctx context.Context, part *Part, write func(Writer) error) error {
	if part == nil {
		return c.cfg.Store.Update(ctx, write)
	}
	return c.shared.UpdatePart(ctx, *part, write)
}

// Revision returns a text that changes when any server changes a shared catalog's names.
func (c *Catalog) Revision(ctx context.Context) (string, error) {
	value, err := c.peek(ctx, revisionKey)
	return string(value), err
}

// TryLock is that of a Shared store. With any other it always succeeds.
func (c *Catalog) TryLock(ctx context.Context, name string) (*Lock, error) {
	if c.shared == nil {
		return &Lock{Alive: context.Background(), Release: func() {}}, nil
	}
	return c.shared.TryLock(ctx, name)
}

// Bind returns a context that also ends if the lock is lost, and a function that releases the lock.
func (l *Lock) Bind(ctx context.Context) (held context.Context, release func()) {
	held, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.Alive, func() { cancel(context.Cause(l.Alive)) })
	return held, func() {
		stop()
		cancel(nil)
		l.Release()
	}
}

// Hold waits until no other server has a lock, and binds it to ctx. It does not keep out this server's other users.
func (c *Catalog) Hold(ctx context.Context, name string) (held context.Context, release func(), err error) {
	if c.shared == nil {
		return ctx, func() {}, nil
	}
	for pause := firstLockPause; ; pause = min(2*pause, longestLockPause) {
		if lock, err := c.shared.TryLock(ctx, name); err != nil {
			return nil, nil, err
		} else if lock != nil {
			held, release = lock.Bind(ctx)
			return held, release, nil
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

// Locked is that of a Shared store. With any other it is false.
func (c *Catalog) Locked(ctx context.Context, name string) (bool, error) {
	if c.shared == nil {
		return false, nil
	}
	return c.shared.Locked(ctx, name)
}

// Blame returns why the lock behind a held context was lost, if that is what canceled some work, and else err.
func Blame(held context.Context, err error) error {
	if cause := context.Cause(held); errors.Is(err, context.Canceled) && sqlerr.HasClass(cause, Unavailable) {
		return cause
	}
	return err
}
