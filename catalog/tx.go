package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Tx reads the catalog with its own staged changes on top. It holds no lock until Commit.
// One goroutine uses it at a time, and not after Commit or Rollback.
type Tx struct {
	catalog *Catalog
	// read is each key's stored value as it was first seen since Refresh. A change is made against that.
	read    map[string][]byte
	changes map[string]change
	// relied are the entries that must still exist at commit.
	relied []*Entry
	// reserved are the managed tables whose directories this transaction began.
	reserved []*Entry
	// unnumbered is why New could not give an entry its OID.
	unnumbered error
}

type change struct {
	// name is nil for a key that is no name's.
	name          Name
	before, after []byte
}

// Begin starts a transaction, which costs nothing.
func (c *Catalog) Begin() *Tx {
	return &Tx{catalog: c, read: map[string][]byte{}, changes: map[string]change{}}
}

// Refresh lets the transaction see others' changes to the names that it has looked at. Until then
// they stay as they were, so that a name found free cannot be taken unnoticed.
func (t *Tx) Refresh() { clear(t.read) }

// Get returns the entry of that name, which the caller may change, or nil if there is none.
func (t *Tx) Get(ctx context.Context, name Name) (*Entry, error) { return t.get(ctx, name.key()) }

// Function is Get for a function, which may have the same name as a table.
func (t *Tx) Function(ctx context.Context, name Name) (*Entry, error) {
	return t.get(ctx, name.key()+functionSuffix)
}

func (t *Tx) get(ctx context.Context, key string) (*Entry, error) {
	value, err := t.value(ctx, key)
	if err != nil {
		return nil, err
	}
	return decode[Entry](key, value)
}

func (t *Tx) value(ctx context.Context, key string) ([]byte, error) {
	if c, staged := t.changes[key]; staged {
		return c.after, nil
	}
	value, seen := t.read[key]
	if !seen {
		var err error
		if value, err = t.catalog.peek(ctx, key); err != nil {
			return nil, err
		}
		t.read[key] = value
	}
	return value, nil
}

// List returns a catalog's schemas, a schema's tables and views, or the catalogs for an empty name, in name order.
func (t *Tx) List(ctx context.Context, parent Name) ([]*Entry, error) {
	return t.scan(ctx, parent.childPrefix(), func(key string, _ []byte) bool { return !strings.HasSuffix(key, functionSuffix) })
}

// Functions returns a schema's functions in name order.
func (t *Tx) Functions(ctx context.Context, schema Name) ([]*Entry, error) {
	return t.scan(ctx, schema.childPrefix(), func(key string, _ []byte) bool { return strings.HasSuffix(key, functionSuffix) })
}

// Contents returns all that a catalog or schema holds, at any depth.
func (t *Tx) Contents(ctx context.Context, parent Name) (all []*Entry, err error) {
	for depth := len(parent) + 1; depth <= tableDepth; depth++ {
		entries, err := t.scan(ctx, keyPrefix(depth, parent), func(string, []byte) bool { return true })
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

// WithForeignKeys returns the tables, in all catalogs, that may have a foreign key.
func (t *Tx) WithForeignKeys(ctx context.Context) ([]*Entry, error) {
	return t.scan(ctx, keyPrefix(tableDepth, nil), func(_ string, value []byte) bool { return bytes.Contains(value, []byte(ForeignKey)) })
}

// tableDepth is the number of parts in a table's name.
const tableDepth = 3

// scan decodes the records under a prefix that are wanted.
func (t *Tx) scan(ctx context.Context, prefix string, wanted func(key string, value []byte) bool) ([]*Entry, error) {
	values, err := t.catalog.stored(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for key, value := range t.read {
		if strings.HasPrefix(key, prefix) {
			values[key] = value
		}
	}
	maps.Copy(t.read, values)
	for key, c := range t.changes {
		if strings.HasPrefix(key, prefix) {
			values[key] = c.after
		}
	}
	var entries []*Entry
	for key, value := range values {
		if !wanted(key, value) {
			continue
		}
		e, err := decode[Entry](key, value)
		if err != nil {
			return nil, err
		}
		if e != nil {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *Entry) int {
		return strings.Compare(strings.ToLower(a.Name.Last()), strings.ToLower(b.Name.Last()))
	})
	return entries, nil
}

// New returns an entry with a fresh id, to be filled in and given to Put.
func (t *Tx) New(kind Kind, name Name, owner string) *Entry {
	e := t.catalog.newEntry(kind, name)
	if e.Owner = owner; t.catalog.shared != nil {
		e.OID, t.unnumbered = t.catalog.sharedOID()
	}
	return e
}

// Put stages an entry in place of whatever Get returned for its name. A new managed table
// goes through Reserve first.
func (t *Tx) Put(e *Entry) error {
	if err := e.Name.validate(); err != nil {
		return err
	}
	if e.OID == 0 && t.unnumbered != nil {
		return t.unnumbered
	}
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	t.stage(e.key(), e.Name, value)
	return nil
}

// Drop stages the removal of an entry that Get or List returned. A managed table's files are kept
// for the retention, or with purge only until the commit.
func (t *Tx) Drop(e *Entry, purge bool) error {
	t.stage(e.key(), e.Name, nil)
	if e.Kind != KindManaged {
		return nil
	}
	return t.retire(e, purge)
}

// Rename stages a new name, which Get has found free, for an entry that Get returned. No file moves.
func (t *Tx) Rename(e *Entry, name Name) error {
	t.stage(e.key(), e.Name, nil)
	renamed := *e
	renamed.Name = name
	return t.Put(&renamed)
}

// Rely makes the commit fail if someone else has by then dropped or replaced e.
func (t *Tx) Rely(e *Entry) {
	if !slices.ContainsFunc(t.relied, func(r *Entry) bool { return r.ID == e.ID }) {
		t.relied = append(t.relied, e)
	}
}

// Changed reports whether anything is staged.
func (t *Tx) Changed() bool { return len(t.changes) > 0 }

func (t *Tx) stage(key string, name Name, value []byte) {
	c, staged := t.changes[key]
	if !staged {
		c = change{name: name, before: t.read[key]}
	}
	c.after = value
	t.changes[key] = c
}
