package command

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

const progressInterval = 2 * time.Second

// inParallel does units 0 to n-1 on as many goroutines as there are workers, and returns the first error.
func (e *Env) inParallel(ctx context.Context, n int, do func(ctx context.Context, unit int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	work := func() (err error) {
		defer sqlerr.Recover(&err)
		for unit := int(next.Add(1) - 1); unit < n && err == nil && ctx.Err() == nil; unit = int(next.Add(1) - 1) {
			err = do(ctx, unit)
		}
		return err
	}
	var group sync.WaitGroup
	for range min(n, e.Runtime.Threads()) {
		group.Go(func() {
			if err := work(); err != nil {
				cancel(err)
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// withProgress runs a long step, and meanwhile tells the client how far it has counted. The format
// takes that count and the total.
func (e *Env) withProgress(format string, total int64, step func(done *atomic.Int64) error) error {
	var done atomic.Int64
	result := make(chan error)
	// Notices must come from the connection's goroutine, so it is the step that moves.
	go func() {
		var err error
		defer func() { result <- err }()
		defer sqlerr.Recover(&err)
		err = step(&done)
	}()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-result:
			return err
		case <-ticker.C:
			e.Notice(fmt.Sprintf(format, done.Load(), total))
		}
	}
}

// eachWithProgress is inParallel for a step whose progress is the number of units done.
func (e *Env) eachWithProgress(ctx context.Context, format string, n int, do func(ctx context.Context, unit int) error) error {
	return e.withProgress(format, int64(n), func(done *atomic.Int64) error {
		return e.inParallel(ctx, n, func(ctx context.Context, unit int) error {
			defer done.Add(1)
			return do(ctx, unit)
		})
	})
}

// requestWithProgress is eachWithProgress for units that mostly wait for the store of a location.
func (e *Env) requestWithProgress(ctx context.Context, location, format string, n int, do func(ctx context.Context, unit int) error) error {
	if !object.IsURL(location) {
		return e.eachWithProgress(ctx, format, n, do)
	}
	return e.withProgress(format, int64(n), func(done *atomic.Int64) error {
		return object.Each(ctx, location, n, func(ctx context.Context, unit int) error {
			defer done.Add(1)
			return do(ctx, unit)
		})
	})
}
