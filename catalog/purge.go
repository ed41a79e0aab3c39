package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// tidyingGrace is how long closing waits for tidyWarehouse, so that short runs get it done too.
const tidyingGrace = 10 * time.Second

// tidyWarehouse does what the last run left undone. No start waits for an object store, which may be slow or down.
func (c *Catalog) tidyWarehouse(ctx context.Context) {
	tidy := func(ctx context.Context) (err error) {
		defer sqlerr.Recover(&err)
		c.repairNotes(ctx)
		c.purge(ctx)
		return nil
	}
	if !object.IsURL(c.cfg.Warehouse) {
		c.warn("cannot tidy the warehouse", tidy(ctx))
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { c.warn("cannot tidy the warehouse", tidy(ctx)) })
	c.endTidying = func() {
		defer cancel()
		defer time.AfterFunc(tidyingGrace, cancel).Stop()
		running.Wait()
	}
}

// purge deletes the retired directories whose time has come. What fails is tried again next time.
func (c *Catalog) purge(ctx context.Context) {
	records, err := c.stored(ctx, retiredPrefix)
	c.warn("cannot list dropped tables", err)
	for key, value := range records {
		record, err := managedRecord(key, value)
		if record != nil && !record.PurgeAfter.After(c.cfg.Now()) {
			err = c.purgeOne(ctx, record)
		}
		c.warn("cannot purge a dropped table", err)
	}
}

// purgeOne asks the directory too, since an old copy of the store may call a table retired that is in use.
func (c *Catalog) purgeOne(ctx context.Context, record *retired) error {
	n, err := c.readNote(ctx, record.Table.ID)
	if err != nil {
		return err
	}
	if n.contradicts(record) {
		return fmt.Errorf("%s holds the table %s, which this catalog is too old to know; run deltasqld catalog rebuild", c.Location(n.Table), n.Table.Name.Dotted())
	}
	if n != nil && n.Dropped.After(record.Dropped) && n.PurgeAfter.After(c.cfg.Now()) {
		return nil // it was dropped again since
	}
	if doomed, err := c.doom(ctx, record); !doomed {
		return err
	}
	return c.erase(ctx, record.Table)
}

// doom reports whether a table is still due for its purge. From then on it cannot be brought back, even by
// a server whose clock is behind.
func (c *Catalog) doom(ctx context.Context, record *retired) (doomed bool, err error) {
	if c.shared == nil || record.PurgeAfter.IsZero() {
		return true, nil
	}
	key := retiredPrefix + record.Table.ID
	err = c.cfg.Store.Update(ctx, func(w Writer) error {
		current, err := getDecoded[retired](w, key)
		if doomed = current != nil && current.PurgeAfter.Equal(record.PurgeAfter); !doomed {
			return err
		}
		current.PurgeAfter = time.Time{}
		return setEncoded(w, key, current)
	})
	return doomed && err == nil, err
}

// erase deletes a managed table's directory, and last the record that leads to it.
func (c *Catalog) erase(ctx context.Context, table *Entry) error {
	if table.Kind != KindManaged || uuid.Validate(table.ID) != nil {
		return damaged("%q is not the id of a managed table.", table.ID)
	}
	defer c.cfg.Forget(c.Location(table))
	// Another engine may have put a table of its own inside.
	if err := object.RemoveTree(ctx, c.cfg.Files, c.Location(table), logDirectory); err != nil {
		return err
	}
	// Or a power cut could bring back files that nothing would ever delete.
	if err := c.cfg.Files.Sync(ctx, c.cfg.Warehouse); err != nil {
		return err
	}
	return c.cfg.Store.Update(ctx, func(w Writer) error {
		if err := deleteEvents(w, table.ID); err != nil {
			return err
		}
		return errors.Join(w.Set(headPrefix+table.ID, nil), w.Set(retiredPrefix+table.ID, nil))
	})
}
