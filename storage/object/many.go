package object

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/sqlerr"
)

// maxRequests is how many small requests one task has under way in an object store, where each is mostly waiting.
const maxRequests = 32

// Each calls do with the numbers below n until one fails: in order if location is local, and many at a
// time if it is a URL. It suits work that waits for the store and needs little memory.
func Each(ctx context.Context, location string, n int, do func(ctx context.Context, i int) error) error {
	if !IsURL(location) || n == 1 {
		for i := range n {
			if err := do(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(n, maxRequests) {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = context.Cause(ctx); err == nil {
					err = do(ctx, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// DeleteAll deletes paths of one store: in order on a disk, and roughly so in an object store.
func DeleteAll(ctx context.Context, store Store, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return Each(ctx, paths[0], len(paths), func(ctx context.Context, i int) error { return store.Delete(ctx, paths[i]) })
}
