package catalog

import (
	"context"
	"fmt"
)

const (
	eventsPrefix = "events/"
	// maxEventBytes bounds the event log of one pipeline or dataset. The oldest records go first.
	maxEventBytes = 4 << 20
)

// eventSpan numbers the records of one log, from First up to Next.
type eventSpan struct {
	First int64 `json:"first"`
	Next  int64 `json:"next"`
	Bytes int   `json:"bytes"`
}

func eventsKey(id string) string { return eventsPrefix + id }

func eventKey(id string, number int64) string { return fmt.Sprintf("%s/%016x", eventsKey(id), number) }

// AppendEvents adds a record to the event log of a pipeline or a dataset, outside any transaction. It
// returns before the record is on disk, which would take as long as a small refresh does. Readers of
// events and changes to the catalog wait for it, so only a crash can tell. Those of other servers cannot,
// so with a shared catalog it does not return early.
func (c *Catalog) AppendEvents(ctx context.Context, e *Entry, record []byte) {
	if c.shared != nil {
		c.warn("cannot write an event log", c.storeEvents(context.WithoutCancel(ctx), e, record))
		return
	}
	entry := *e
	c.storingEvents.Lock()
	go func() {
		defer c.storingEvents.Unlock()
		c.warn("cannot write an event log", c.storeEvents(context.WithoutCancel(ctx), &entry, record))
	}()
}

func (c *Catalog) awaitEvents() {
	c.storingEvents.RLock()
	defer c.storingEvents.RUnlock()
}

// storeEvents does nothing unless e is committed and still there, so that no log outlives its entry.
func (c *Catalog) storeEvents(ctx context.Context, e *Entry, record []byte) error {
	return c.cfg.Store.Update(ctx, func(w Writer) error {
		current, err := getDecoded[Entry](w, e.key())
		if err != nil || current == nil || current.ID != e.ID {
			return err
		}
		span, err := getOrZero[eventSpan](w, eventsKey(e.ID))
		if err != nil {
			return err
		}
		for span.Bytes += len(record); span.Bytes > maxEventBytes && span.First < span.Next; span.First++ {
			oldest, err := w.Get(eventKey(e.ID, span.First))
			if err != nil {
				return err
			}
			if err := w.Set(eventKey(e.ID, span.First), nil); err != nil {
				return err
			}
			span.Bytes -= len(oldest)
		}
		if err := w.Set(eventKey(e.ID, span.Next), record); err != nil {
			return err
		}
		span.Next++
		return setEncoded(w, eventsKey(e.ID), span)
	})
}

// EachEvents visits the records in the event log of the entry with that id, the newest first, until visit returns false.
func (c *Catalog) EachEvents(ctx context.Context, id string, visit func(record []byte) (bool, error)) error {
	c.awaitEvents()
	return c.cfg.Store.View(ctx, func(r Reader) error {
		span, err := getDecoded[eventSpan](r, eventsKey(id))
		if span == nil {
			return err
		}
		for number := span.Next - 1; number >= span.First; number-- {
			record, err := r.Get(eventKey(id, number))
			if err != nil {
				return err
			}
			if more, err := visit(record); !more || err != nil {
				return err
			}
		}
		return nil
	})
}

func deleteEvents(w Writer, id string) error {
	values, err := w.Scan(eventsKey(id))
	for key := range values {
		if err := w.Set(key, nil); err != nil {
			return err
		}
	}
	return err
}

// retirePipeline deletes the event log of a pipeline that the change drops.
func (c change) retirePipeline(w Writer, key string) error {
	before, err := decode[Entry](key, c.before)
	if err != nil || before == nil {
		return err
	}
	after, err := decode[Entry](key, c.after)
	if err != nil || after != nil && after.ID == before.ID {
		return err
	}
	return deleteEvents(w, before.ID)
}
