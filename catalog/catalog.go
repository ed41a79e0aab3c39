// Package catalog maps names to tables' locations and to views, and owns the directories of
// managed tables. It never reads a Delta log.
package catalog

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// The catalog and schema that always exist.
const (
	DefaultCatalog = "deltasql"
	DefaultSchema  = "default"
)

const (
	formatKey     = "format"
	formatVersion = 1
)

// Config says where a catalog keeps things.
type Config struct {
	Store Store
	Files object.Store
	// Warehouse is where managed tables lie by default, each in a directory named by its id. It is not
	// stored, so that it can move with the catalog.
	Warehouse string
	// Chosen, unless empty, is the warehouse that the user names. A new catalog stores it, and any other must have it.
	Chosen string
	// Forget, if not nil, hears of the directory of a managed table that was dropped or deleted.
	Forget func(location string)
	// Logger, if not nil, gets the faults of housekeeping, which fail no statement.
	Logger *slog.Logger
	// Now, if not nil, replaces the clock.
	Now func() time.Time
}

// Catalog is safe for concurrent use. It is read and changed through a Tx.
type Catalog struct {
	accounts atomic.Pointer[sharedAccounts]
	// cfg has the warehouse that is in use, and home is the default one.
	cfg     Config
	home    string
	lastOID atomic.Uint32
	noting  noting
	// shared is the store, if it is Shared.
	shared Shared
	oids   oidBlock
	// storingEvents is held while a record of events is on its way to the store.
	storingEvents sync.RWMutex
	// endTidying, if not nil, ends what tidyWarehouse began.
	endTidying func()
}

// Damaged is the class of the error for a catalog that cannot be read.
const Damaged = "CATALOG_DAMAGED"

const recoveryHint = "With the server stopped, run `deltasqld catalog restore FILE` if you have a backup, or else `deltasqld catalog rebuild`. Neither deletes a table."

func damaged(format string, args ...any) error {
	return sqlerr.New(sqlerr.DamagedData, Damaged, format, args...).WithHint(recoveryHint)
}

func isTooNew(err error) bool { return sqlerr.HasClass(err, "CATALOG_FORMAT_TOO_NEW") }

// Open checks the store's format, or fills an empty store. The catalog closes the store, even if
// Open fails.
func Open(ctx context.Context, cfg Config) (*Catalog, error) {
	c := newCatalog(cfg)
	if err := cfg.Store.Update(ctx, func(w Writer) error { return c.initialize(ctx, w) }); err != nil {
		_ = cfg.Store.Close()
		return nil, err
	}
	c.leavePointer(ctx)
	c.tidyWarehouse(ctx)
	return c, nil
}

func newCatalog(cfg Config) *Catalog {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	if cfg.Forget == nil {
		cfg.Forget = func(string) {}
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	shared, _ := cfg.Store.(Shared)
	if shared != nil {
		cfg.Warehouse = "" // each server has another default
	}
	return &Catalog{shared: shared, cfg: cfg, home: cfg.Warehouse}
}

func checkFormat(format []byte) error {
	switch version, err := strconv.Atoi(string(format)); {
	case err != nil || version < 1:
		return damaged("The catalog gives its format as %.20q, which is no version number.", format)
	case version > formatVersion:
		return tooNew("The catalog", version, formatVersion)
	}
	return nil
}

// checkNew refuses to begin an empty catalog, which has no passwords, in the place of one that was lost.
func (c *Catalog) checkNew(ctx context.Context, r Reader) error {
	if records, err := r.Scan(""); err != nil {
		return err
	} else if len(records) > 0 {
		return damaged("The catalog does not say which format it has.")
	}
	former, err := c.formerWarehouse(ctx)
	if err != nil {
		return err
	}
	c.cfg.Warehouse = cmp.Or(c.cfg.Chosen, former)
	for _, warehouse := range slices.Compact([]string{former, c.cfg.Warehouse}) {
		if ids, err := c.directories(ctx, warehouse); err != nil {
			return err
		} else if len(ids) > 0 {
			return sqlerr.New(sqlerr.DamagedData, "CATALOG_MISSING", "The catalog is missing or empty, but %s holds managed tables (%d).",
				warehouse, len(ids)).WithHint(recoveryHint)
		}
	}
	return nil
}

func (c *Catalog) initialize(ctx context.Context, w Writer) error {
	format, err := w.Get(formatKey)
	if err != nil {
		return err
	}
	if format != nil {
		if err := checkFormat(format); err != nil {
			return err
		}
		if err := c.loadWarehouse(ctx, w); err != nil {
			return err
		}
		return c.loadOIDs(w)
	}
	if err := c.checkNew(ctx, w); err != nil {
		return err
	}
	if err := c.saveWarehouse(w); err != nil {
		return err
	}
	for _, e := range []*Entry{c.newEntry(KindCatalog, Name{DefaultCatalog}), c.newEntry(KindSchema, Name{DefaultCatalog, DefaultSchema})} {
		if err := setEncoded(w, e.key(), e); err != nil {
			return err
		}
	}
	if err := c.loadOIDs(w); err != nil {
		return err
	}
	return w.Set(formatKey, []byte(strconv.Itoa(formatVersion)))
}

func (c *Catalog) newEntry(kind Kind, name Name) *Entry {
	return &Entry{Kind: kind, Name: name, ID: uuid.NewString(), OID: c.lastOID.Add(1), Created: c.cfg.Now().UTC()}
}

// Close closes the store.
func (c *Catalog) Close() error {
	c.awaitEvents()
	if c.endTidying != nil {
		c.endTidying()
	}
	return c.cfg.Store.Close()
}

// Warehouse is the directory that holds the managed tables.
func (c *Catalog) Warehouse() string { return c.cfg.Warehouse }

// Location is a table's directory. A managed table's is not stored, so a data directory can be moved.
func (c *Catalog) Location(table *Entry) string {
	if table.Kind == KindManaged {
		return object.Join(c.cfg.Warehouse, table.ID)
	}
	return table.Location
}

func tooNew(what string, version, known int) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "CATALOG_FORMAT_TOO_NEW", "%s has format %d, and this release of deltasql reads formats up to %d.",
		what, version, known).WithHint("Use the release that wrote it, or a later one.")
}

func (c *Catalog) warn(what string, err error) {
	if err != nil {
		c.cfg.Logger.Warn(what, "error", err)
	}
}

// Current returns what is now stored of an entry, or nil if it has been dropped or renamed.
func (c *Catalog) Current(ctx context.Context, e *Entry) (*Entry, error) {
	now, err := c.Begin().get(ctx, e.key())
	if now == nil || now.ID != e.ID {
		return nil, err
	}
	return now, nil
}
