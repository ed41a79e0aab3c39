package engine

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/system"
)

// systemFor returns the system catalog for one statement.
func (c *Conn) systemFor(ctx context.Context, scope *resolve.Scope) *system.Statement {
	return system.New(ctx, system.Connection{
		Scope: scope, History: c.engine.history, Settings: c.settings.Clone(), Configure: c.configured.add,
		Rows: map[string]func() []system.Row{"pg_stat_activity": c.activityRows, "pg_cursors": c.cursorRows},
	})
}

// configured carries the changes that set_config makes from the workers to the connection.
type configured struct {
	mu      sync.Mutex
	changes []settingChange
}

type settingChange struct {
	name  string
	value *string
	local bool
}

func (q *configured) add(name string, value *string, local bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changes = append(q.changes, settingChange{name, value, local})
}

func (q *configured) take() (changes []settingChange) {
	q.mu.Lock()
	defer q.mu.Unlock()
	changes, q.changes = q.changes, nil
	return changes
}

// applyConfigured makes those changes, unless the statement has failed with err.
func (c *Conn) applyConfigured(err error) error {
	for _, change := range c.configured.take() {
		switch {
		case err != nil:
		case change.value == nil:
			err = c.settings.Reset(change.name, change.local)
		default:
			err = c.set(change.name, *change.value, change.local)
		}
	}
	return err
}
