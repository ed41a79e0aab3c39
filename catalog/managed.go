package catalog

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/storage/object"
)

// retention is how long a dropped managed table keeps its files.
const retention = 7 * 24 * time.Hour

const (
	retiredPrefix = "retired/"
	// logDirectory is delta.LogDir, which this layer cannot import.
	logDirectory = "_delta_log"
)

// retired is a managed table's directory that has no name. Only directories with such a record are
// ever deleted, so the tables of a lost catalog are safe.
type retired struct {
	Table *Entry `json:"table"`
	// Dropped is zero for a table whose creation has not been committed.
	Dropped    time.Time `json:"dropped,omitzero"`
	PurgeAfter time.Time `json:"purgeAfter,omitzero"`
}

// Reserve records, at once, that a new managed table's directory is about to be filled. If the
// transaction never commits, Rollback deletes the directory, or after a crash a later purge does.
func (t *Tx) Reserve(ctx context.Context, table *Entry) error {
	key := retiredPrefix + table.ID
	value, err := json.Marshal(retired{Table: table, PurgeAfter: t.catalog.cfg.Now().Add(retention)})
	if err != nil {
		return err
	}
	if err := t.catalog.cfg.Store.Update(ctx, func(w Writer) error { return w.Set(key, value) }); err != nil {
		return err
	}
	t.reserved = append(t.reserved, table)
	t.changes[key] = change{before: value}
	return nil
}

func (t *Tx) retire(table *Entry, purge bool) error {
	now := t.catalog.cfg.Now().UTC()
	record := retired{Table: table, Dropped: now}
	if !purge && !slices.ContainsFunc(t.reserved, func(e *Entry) bool { return e.ID == table.ID }) {
		record.PurgeAfter = now.Add(retention)
	}
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	t.stage(retiredPrefix+table.ID, nil, value)
	return nil
}

// Rollback deletes the directories of the managed tables that the transaction began.
func (t *Tx) Rollback(ctx context.Context) {
	for _, table := range t.reserved {
		key := retiredPrefix + table.ID
		// A commit that reported an error may still have landed, and then the reservation is gone.
		record, err := t.catalog.peek(ctx, key)
		if err == nil && record != nil {
			err = t.catalog.erase(ctx, table)
		}
		t.catalog.warn("cannot delete an uncommitted table", err)
	}
	t.reserved = nil
}

// managedKeys are the staged keys that hold a managed table, named or dropped.
func (t *Tx) managedKeys() (keys []string) {
	for key, c := range t.changes {
		if record, _ := managedRecord(key, c.after); record != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// settleFiles brings the managed tables' directories in line with the committed changes to those keys.
func (t *Tx) settleFiles(ctx context.Context, reminderKey string, keys []string) {
	c, dropped := t.catalog, false
	c.fulfil(ctx, reminderKey, reminder{Keys: keys})
	for _, key := range keys {
		if id, isRetired := strings.CutPrefix(key, retiredPrefix); isRetired {
			dropped = true
			c.cfg.Forget(object.Join(c.cfg.Warehouse, id))
		}
	}
	t.reserved = nil
	if dropped {
		c.purge(ctx)
	}
}
