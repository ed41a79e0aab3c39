package catalog

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// Commit checks the staged changes against what others have committed, then calls publish, and
// only if that succeeds makes them durable. Nobody else changes the catalog in between, so a
// transaction that loses a race for a name has published nothing. After an error, call Rollback.
// SQLSTATE 08007 says that the changes may have been made.
func (t *Tx) Commit(ctx context.Context, publish func() error) error {
	if !t.Changed() {
		// Plain writes do not queue for the lock. One that overlaps a DROP counts as before it.
		if len(t.relied) > 0 {
			if err := t.catalog.cfg.Store.View(ctx, t.checkRelied); err != nil {
				return err
			}
		}
		return publish()
	}
	return t.commit(ctx, commitSteps{first: func(Writer) error { return nil }, publish: publish, landed: t.landed})
}

// commitSteps are what a commit does before and after its changes, and how it is recognised afterwards.
type commitSteps struct {
	// part, unless nil, is all that it changes in a shared store.
	part    *Part
	first   func(Writer) error
	publish func() error
	landed  func(Reader) (bool, error)
}

func (t *Tx) commit(ctx context.Context, steps commitSteps) error {
	t.catalog.awaitEvents()
	published := false
	managed, reminderKey := t.managedKeys(), ""
	err := t.catalog.update(ctx, steps.part, func(w Writer) (err error) {
		if err := steps.first(w); err != nil {
			return err
		}
		if err := t.checkRelied(w); err != nil {
			return err
		}
		if err := t.apply(w); err != nil {
			return err
		}
		if reminderKey, err = t.catalog.remind(w, managed); err != nil {
			return err
		}
		err = steps.publish()
		published = err == nil
		return err
	})
	if published && errors.Is(err, object.ErrOutcomeUnknown) {
		err = t.confirm(context.WithoutCancel(ctx), steps.landed, err)
	}
	if err != nil {
		return err
	}
	t.settleFiles(context.WithoutCancel(ctx), reminderKey, managed)
	return nil
}

// confirm returns nil if a commit whose outcome was unknown proves to have landed. One that does not
// show may have been overwritten since.
func (t *Tx) confirm(ctx context.Context, look func(Reader) (bool, error), cause error) error {
	landed := false
	err := t.catalog.cfg.Store.View(ctx, func(r Reader) (err error) {
		landed, err = look(r)
		return err
	})
	if err == nil && landed {
		return nil
	}
	return sqlerr.New(sqlerr.OutcomeUnknown, "CATALOG_COMMIT_FAILED", "The catalog cannot tell whether the transaction was committed: %s.", cause.Error()).
		WithHint("Look for its changes before running it again.")
}

func (t *Tx) landed(r Reader) (bool, error) {
	for key, c := range t.changes {
		if current, err := r.Get(key); err != nil || !bytes.Equal(current, c.after) {
			return false, err
		}
	}
	return true, nil
}

// advance stores what goes with every commit of names.
func (t *Tx) advance(w Writer) error {
	switch {
	case t.catalog.shared == nil:
		return t.catalog.saveOIDs(w)
	case t.Changed():
		return w.Set(revisionKey, []byte(uuid.NewString()))
	}
	return nil
}

func (t *Tx) checkRelied(r Reader) error {
	for _, want := range t.relied {
		key := want.key()
		if _, staged := t.changes[key]; staged {
			continue
		}
		e, err := getDecoded[Entry](r, key)
		if err != nil {
			return err
		}
		if e == nil || e.ID != want.ID {
			return conflict(want.Name)
		}
	}
	return nil
}

func (t *Tx) apply(w Writer) error {
	if err := t.advance(w); err != nil {
		return err
	}
	for key, c := range t.changes {
		current, err := w.Get(key)
		if err != nil {
			return err
		}
		if !bytes.Equal(current, c.before) {
			return conflict(c.name)
		}
		if err := w.Set(key, c.after); err != nil {
			return err
		}
	}
	for key, c := range t.changes {
		settle := func() error { return c.checkFamily(w) }
		if strings.HasPrefix(key, pipelinePrefix) {
			settle = func() error { return c.retirePipeline(w, key) }
		}
		if err := settle(); err != nil {
			return err
		}
	}
	return nil
}

// checkFamily makes sure that a change leaves no entry without its schema or catalog.
func (c change) checkFamily(r Reader) error {
	switch {
	case c.after != nil && len(c.name) > 1:
		if parent, err := r.Get(c.name.Parent().key()); err != nil || parent != nil {
			return err
		}
		return conflict(c.name.Parent())
	case c.after == nil && c.name != nil:
		if children, err := r.Scan(c.name.childPrefix()); err != nil || len(children) == 0 {
			return err
		}
		return conflict(c.name)
	}
	return nil
}

func conflict(name Name) error {
	what := "a table or a user of this transaction"
	if name != nil {
		what = name.String()
	}
	return sqlerr.New(sqlerr.SerializationFailure, "CONCURRENT_CATALOG_CHANGE",
		"Another transaction created, changed or dropped %s first.", what).WithHint("Run the transaction again.")
}
