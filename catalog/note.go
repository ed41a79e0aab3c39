package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/storage/object"
)

const (
	// OwnDirectory holds the server's own files in a table's directory. Readers and VACUUM pass over a name with an underscore.
	OwnDirectory  = "_deltasql"
	noteFile      = OwnDirectory + "/table.json"
	noteVersion   = 1
	unnotedPrefix = "unnoted/"
)

// note lies in a managed table's directory, so that a lost catalog can be rebuilt and an old one brought up to date.
type note struct {
	Version int       `json:"version"`
	Written time.Time `json:"written"`
	retired
}

// contradicts reports whether the table has been given a name since a record called it retired.
func (n *note) contradicts(record *retired) bool {
	return n != nil && n.Dropped.IsZero() && n.Written.After(record.Dropped)
}

// reminder is stored with a commit, and has the keys whose notes are to follow it.
type reminder struct {
	At   time.Time `json:"at"`
	Keys []string  `json:"keys"`
}

// noting keeps notes in the order of their commits.
type noting struct {
	writing sync.Mutex
	mu      sync.Mutex
	// done are the reminders that the next commit removes, which spares each a commit of its own.
	done []string
}

// readNote returns nil if the directory has no note that can be understood.
func (c *Catalog) readNote(ctx context.Context, id string) (*note, error) {
	file := object.Join(c.cfg.Warehouse, id, noteFile)
	text, err := c.cfg.Files.Get(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var n note
	switch err := json.Unmarshal(text, &n); {
	case n.Version > noteVersion:
		return nil, tooNew("The note "+file, n.Version, noteVersion)
	case err != nil, n.Table == nil, n.Table.Kind != KindManaged, len(n.Table.Name) != tableDepth:
		return nil, nil
	}
	for name := n.Table.Name; len(name) > 0; name = name.Parent() {
		if name.validate() != nil {
			return nil, nil
		}
	}
	n.Table.ID = id // a directory that was copied has its original's
	return &n, nil
}

// managedRecord returns nil unless a stored value is about a managed table. One that has a name is not Dropped.
func managedRecord(key string, value []byte) (*retired, error) {
	if strings.HasPrefix(key, retiredPrefix) {
		record, err := decode[retired](key, value)
		if record != nil && record.Table == nil {
			return nil, damaged("The catalog's record %q names no table.", key)
		}
		return record, err
	}
	if !strings.HasPrefix(key, namePrefix) {
		return nil, nil
	}
	e, err := decode[Entry](key, value)
	if e == nil || e.Kind != KindManaged {
		return nil, err
	}
	return &retired{Table: e}, nil
}

// writeNote goes by what the store holds now, since a later commit may have overtaken the caller's.
// It leaves a note that is later than since, unless that is zero.
func (c *Catalog) writeNote(ctx context.Context, key string, since time.Time) error {
	c.noting.writing.Lock()
	defer c.noting.writing.Unlock()
	ctx, release, err := c.Hold(ctx, "notes")
	if err != nil {
		return err
	}
	defer release()
	value, err := c.peek(ctx, key)
	if err != nil {
		return err
	}
	record, err := managedRecord(key, value)
	if record == nil || strings.HasPrefix(key, retiredPrefix) && record.Dropped.IsZero() {
		return err
	}
	if !since.IsZero() {
		if n, err := c.readNote(ctx, record.Table.ID); err != nil || n != nil && n.Written.After(since) {
			return err
		}
	}
	text, err := json.Marshal(note{noteVersion, c.cfg.Now().UTC(), *record})
	if err != nil {
		return err
	}
	if record.Table.Dataset != nil {
		ctx = object.Private(ctx) // its statements may hold a source's password
	}
	return c.cfg.Files.Put(ctx, object.Join(c.Location(record.Table), noteFile), append(text, '\n'))
}

// remind stores, with a commit, which notes are to follow it. It returns the reminder's key.
func (c *Catalog) remind(w Writer, keys []string) (string, error) {
	c.noting.mu.Lock()
	done := c.noting.done
	c.noting.done = nil
	c.noting.mu.Unlock()
	for _, key := range done {
		if err := w.Set(key, nil); err != nil {
			return "", err
		}
	}
	if len(keys) == 0 {
		return "", nil
	}
	key := unnotedPrefix + uuid.NewString()
	return key, setEncoded(w, key, reminder{c.cfg.Now().UTC(), keys})
}

// fulfil writes the notes of the reminder under a key. If that fails, the next start tries again.
func (c *Catalog) fulfil(ctx context.Context, key string, r reminder) {
	var err error
	for _, table := range r.Keys {
		err = errors.Join(err, c.writeNote(ctx, table, r.At))
	}
	if c.warn("cannot write a managed table's note", err); err == nil && key != "" {
		c.noting.mu.Lock()
		defer c.noting.mu.Unlock()
		c.noting.done = append(c.noting.done, key)
	}
}

// repairNotes writes the notes that a crash or a fault kept from following their commits. An old copy
// of the store has reminders too, so a note that is later than its reminder stays.
func (c *Catalog) repairNotes(ctx context.Context) {
	reminders, err := c.stored(ctx, unnotedPrefix)
	c.warn("cannot list the notes to write", err)
	for key, value := range reminders {
		r, err := decode[reminder](key, value)
		if c.warn("cannot list the notes to write", err); r != nil {
			c.fulfil(ctx, key, *r)
		}
	}
	if len(reminders) > 0 {
		c.warn("cannot record which notes are written", c.cfg.Store.Update(ctx, func(w Writer) error {
			_, err := c.remind(w, nil)
			return err
		}))
	}
}
