package engine

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/schedule"
)

// openSchedules prepares the scheduler, and starts it if the configuration says so.
func (e *Engine) openSchedules() {
	names := e.services.Catalog
	cfg := schedule.Config{Store: names, Claims: schedule.Alone{}, Clock: schedule.SystemClock{}, Logger: e.cfg.Logger, Refresh: e.refreshOnSchedule}
	if others := (peers{names, e.pipelines}); names.IsShared() {
		cfg.Claims, cfg.Peers = others, others
	}
	e.schedules = schedule.New(cfg)
	e.stopSchedules = func() {}
	if !e.cfg.RunSchedules {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := names.ForgetStaleRuns(ctx); err != nil && ctx.Err() == nil {
			e.cfg.Logger.Warn("cannot forget the runs of dropped schedules", "error", err)
		}
		e.schedules.Run(ctx)
	})
	if names.IsShared() {
		running.Go(func() { e.followPeers(ctx) })
	}
	e.stopSchedules = func() {
		cancel()
		running.Wait()
	}
}

// Drain starts no more scheduled refreshes, and calls endClients. Then it waits until the refreshes
// that no client waits for are done, or ctx ends. Close cancels what is left.
func (e *Engine) Drain(ctx context.Context, endClients func(context.Context)) {
	e.schedules.Drain()
	endClients(ctx)
	e.schedules.Await(ctx)
	e.pipelines.Await(ctx)
}

func (e *Engine) refreshOnSchedule(ctx context.Context, entry *catalog.Entry) error {
	cause := "SCHEDULE"
	if entry.Schedule.OnUpdate {
		cause = "TRIGGER"
	}
	return e.pipelines.Refresh(ctx, entry, pipeline.Request{Cause: cause})
}

func (e *Engine) noticeCommit(ctx context.Context, locations []string, names bool) {
	if e.counters.commits.Add(1); !e.cfg.RunSchedules {
		return
	}
	for _, location := range locations {
		schedule.Owns(ctx, location)
		e.schedules.Changed(location)
	}
	if names {
		e.schedules.Reload()
	}
}
