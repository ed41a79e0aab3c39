package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/deltasql/deltasql/engine"
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// untilSignal returns a context that the first signal ends. It catches no other.
func untilSignal(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, stopSignals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// untilSecondSignal is untilSignal for the second one, so that only a third kills the process.
func untilSecondSignal() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stopSignals...)
	go func() {
		defer cancel()
		defer signal.Stop(signals)
		for range cap(signals) {
			select {
			case <-signals:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// drain lets the work that has begun finish, until patience ends or the timeout passes.
func drain(patience context.Context, e *engine.Engine, servers []func(context.Context), timeout time.Duration, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(patience, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { logger.Warn("canceling what still runs") })()
	e.Drain(ctx, func(ctx context.Context) {
		var draining sync.WaitGroup
		for _, endClients := range servers {
			draining.Go(func() { endClients(ctx) })
		}
		draining.Wait()
	})
	logger.Info("stopped")
}
