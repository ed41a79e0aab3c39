package catalog

import (
	"bytes"
	"context"
	"time"
)

// Schedule says when the server refreshes a dataset or a pipeline.
type Schedule struct {
	// Seconds is the period of EVERY, or the least one of a trigger.
	Seconds  int64  `json:"seconds,omitempty"`
	Cron     string `json:"cron,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
	OnUpdate bool   `json:"onUpdate,omitempty"`
	Paused   bool   `json:"paused,omitempty"`
	// Since is when it was set or last resumed, in UTC. Periods count from then.
	Since time.Time `json:"since"`
}

// Run is a scheduled refresh that has ended.
type Run struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Failures counts the runs in a row, up to this one, that failed.
	Failures int    `json:"failures,omitempty"`
	Error    string `json:"error,omitempty"`
}

// Runs are kept apart from their entries, so that recording one conflicts with nobody's DDL.
const runPrefix = "run/"

// Scheduled returns the entries, in all catalogs, that have a schedule.
func (t *Tx) Scheduled(ctx context.Context) (scheduled []*Entry, err error) {
	entries, err := t.scan(ctx, namePrefix, func(_ string, value []byte) bool { return bytes.Contains(value, []byte(`"schedule":`)) })
	if err != nil {
		return nil, err
	}
	pipelines, err := t.Pipelines(ctx)
	for _, e := range append(entries, pipelines...) {
		if e.Schedule != nil {
			scheduled = append(scheduled, e)
		}
	}
	return scheduled, err
}

// Scheduled is that of a transaction of its own.
func (c *Catalog) Scheduled(ctx context.Context) ([]*Entry, error) { return c.Begin().Scheduled(ctx) }

// LastRun returns what SetLastRun stored for an entry's id, or the zero Run.
func (c *Catalog) LastRun(ctx context.Context, id string) (Run, error) {
	return peekOrZero[Run](ctx, c, runPrefix+id)
}

// SetLastRun stores a run at once.
func (c *Catalog) SetLastRun(ctx context.Context, id string, run Run) error {
	return c.cfg.Store.Update(ctx, func(w Writer) error { return setEncoded(w, runPrefix+id, run) })
}

// ForgetStaleRuns removes the runs of the entries that no longer have a schedule.
func (c *Catalog) ForgetStaleRuns(ctx context.Context) error {
	// The runs come first, so that none is of a schedule that another server sets meanwhile.
	runs, err := c.stored(ctx, runPrefix)
	if err != nil {
		return err
	}
	kept, err := c.Scheduled(ctx)
	for _, e := range kept {
		delete(runs, runPrefix+e.ID)
	}
	if err != nil || len(runs) == 0 {
		return err
	}
	return c.cfg.Store.Update(ctx, func(w Writer) error {
		for key := range runs {
			if err := w.Set(key, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
