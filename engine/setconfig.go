package engine

import (
	"sync"
)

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
