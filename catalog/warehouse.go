package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	// warehouseKey is absent while the warehouse is the default one.
	warehouseKey     = "warehouse"
	warehouseVersion = 1
	// PointerSuffix, added to the default warehouse, names a file with a copy of that record. It leads to
	// the tables when the catalog is lost.
	PointerSuffix = ".json"
)

const moveHint = "To move the managed tables, stop the server, copy the old warehouse's contents to the new one, and run `deltasqld catalog rebuild --warehouse NEW`."

type warehouseRecord struct {
	Version  int    `json:"version"`
	Location string `json:"location"`
}

// decodeWarehouse returns "" for no record.
func decodeWarehouse(value []byte) (string, error) {
	record, err := decode[warehouseRecord](warehouseKey, value)
	switch {
	case record == nil:
		return "", err
	case record.Version > warehouseVersion:
		return "", tooNew("The record of the warehouse", record.Version, warehouseVersion)
	case record.Location == "":
		return "", damaged("The catalog does not say where its warehouse is.")
	}
	return record.Location, nil
}

// warehouseValue is nil for the default warehouse.
func (c *Catalog) warehouseValue() []byte {
	if c.cfg.Warehouse == c.home {
		return nil
	}
	value, _ := json.Marshal(warehouseRecord{warehouseVersion, c.cfg.Warehouse}) // this type always encodes
	return value
}

func (c *Catalog) saveWarehouse(w Writer) error { return w.Set(warehouseKey, c.warehouseValue()) }

func sameWarehouse(a, b string) bool {
	return a == b || object.WithoutLinks(a) == object.WithoutLinks(b)
}

// loadWarehouse refuses any warehouse in which the tables would look lost, and a purge would find nothing to delete.
func (c *Catalog) loadWarehouse(ctx context.Context, r Reader) error {
	value, err := r.Get(warehouseKey)
	if err != nil {
		return err
	}
	stored, err := decodeWarehouse(value)
	if err != nil {
		return err
	}
	if c.cfg.Warehouse = cmp.Or(stored, c.home); c.cfg.Chosen != "" && !sameWarehouse(c.cfg.Chosen, c.cfg.Warehouse) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "WAREHOUSE_MISMATCH", "The catalog keeps its managed tables in %s, not in %s.", c.cfg.Warehouse, c.cfg.Chosen).
			WithHint("Leave out --warehouse. %s", moveHint)
	}
	if c.cfg.Warehouse == "" {
		return damaged("The catalog does not say where its warehouse is.")
	}
	if stored == "" || object.IsURL(stored) {
		return nil
	}
	// A disk that is not mounted leaves no directory, or an empty one.
	present, err := c.directories(ctx, stored)
	if err != nil || len(present) > 0 {
		return err
	}
	records, err := r.Scan(namePrefix)
	if tables := namedTables(records); len(tables) > 0 {
		return sqlerr.New(sqlerr.UndefinedFile, "WAREHOUSE_MISSING", "The warehouse %s has none of the catalog's %d managed tables.", stored, len(tables)).
			WithHint("Mount it, or if it has moved, run `deltasqld catalog rebuild --warehouse NEW`.")
	}
	return err
}

// namedTables returns the managed tables that are not dropped, passing over damaged records.
func namedTables(records map[string][]byte) (tables []*Entry) {
	for key, value := range records {
		if record, _ := managedRecord(key, value); record != nil && isEntryKey(key) {
			tables = append(tables, record.Table)
		}
	}
	return tables
}

// formerWarehouse is where the tables of a lost catalog would be.
func (c *Catalog) formerWarehouse(ctx context.Context) (string, error) {
	if c.shared != nil {
		if c.cfg.Chosen == "" {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "WAREHOUSE_MISSING", "A shared catalog needs a warehouse for its managed tables that every server can reach.").
				WithHint("Name a URL or a shared directory with --warehouse. The catalog remembers it.")
		}
		return c.cfg.Chosen, nil
	}
	text, err := c.cfg.Files.Get(ctx, c.home+PointerSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return c.home, nil
	} else if err != nil {
		return "", err
	}
	former, err := decodeWarehouse(text)
	if err != nil && !isTooNew(err) {
		if c.cfg.Chosen != "" {
			return c.cfg.Chosen, nil
		}
		return "", sqlerr.New(sqlerr.DamagedData, "WAREHOUSE_MISSING", "%s should say where the warehouse is, but is damaged.", c.home+PointerSuffix).
			WithHint("Name the warehouse with --warehouse.")
	}
	return cmp.Or(former, c.home), err
}

// leavePointer makes the file that formerWarehouse reads agree with the catalog.
func (c *Catalog) leavePointer(ctx context.Context) {
	if c.shared != nil {
		return
	}
	file, value := c.home+PointerSuffix, c.warehouseValue()
	text, err := c.cfg.Files.Get(ctx, file)
	switch {
	case value == nil && err == nil:
		err = c.cfg.Files.Delete(ctx, file)
	case value != nil && !slices.Equal(text, value):
		err = c.cfg.Files.Put(ctx, file, value)
	default:
		return
	}
	c.warn("cannot note where the warehouse is", err)
}

// chooseWarehouse takes the one that the user names, or else the last that is known. It refuses a move
// that would leave tables behind.
func (r *recovery) chooseWarehouse(ctx context.Context, present map[string][]byte, backup *Backup) error {
	former, err := decodeWarehouse(present[warehouseKey])
	switch {
	case isTooNew(err):
		return err
	case err == nil && (former != "" || r.shared == nil && len(namedTables(present)) > 0):
		former = cmp.Or(former, r.home)
	case r.shared != nil && backup != nil && backup.records[warehouseKey] != nil:
		if former, err = decodeWarehouse(backup.records[warehouseKey]); err != nil {
			return err
		}
	case r.shared != nil && backup != nil && r.cfg.Chosen != "":
		// The backup's tables lay in a data directory of which it does not know the path.
		r.cfg.Warehouse = r.cfg.Chosen
		return r.checkMoved(ctx, r.cfg.Chosen, namedTables(backup.records))
	default:
		if former, err = r.formerWarehouse(ctx); err != nil {
			return err
		}
	}
	records := present
	if backup != nil {
		if former, err = r.backupsWarehouse(ctx, former, backup); err != nil {
			return err
		}
		records = backup.records
	}
	if r.cfg.Warehouse = cmp.Or(r.cfg.Chosen, former); sameWarehouse(r.cfg.Warehouse, former) {
		return nil
	}
	r.find(warehouseKey, "is now "+r.cfg.Warehouse+"; nothing in "+former+" is used or deleted from here on")
	return r.checkMoved(ctx, former, namedTables(records))
}

// backupsWarehouse prefers the backup's warehouse only to a default one that is empty, as on a new machine.
func (r *recovery) backupsWarehouse(ctx context.Context, former string, backup *Backup) (string, error) {
	recorded, err := decodeWarehouse(backup.records[warehouseKey])
	if err != nil || recorded == "" || former != r.home {
		return former, err
	}
	ids, err := r.directories(ctx, former)
	if len(ids) > 0 {
		return former, err
	}
	return recorded, err
}

// checkMoved compares the new warehouse with the old one, or with the catalog where the old one is gone.
func (r *recovery) checkMoved(ctx context.Context, former string, tables []*Entry) error {
	arrived, err := r.directories(ctx, r.cfg.Warehouse)
	if err != nil {
		return err
	}
	left, _ := r.directories(ctx, former) // it may be out of reach for good
	for _, table := range tables {
		if !slices.Contains(arrived, table.ID) && (len(arrived) == 0 || slices.Contains(left, table.ID)) {
			return sqlerr.New(sqlerr.UndefinedFile, "WAREHOUSE_MISMATCH", "%s cannot be the catalog's warehouse: it lacks the directory %s of the table %s.",
				r.cfg.Warehouse, table.ID, table.Name.Dotted()).WithHint(moveHint)
		}
	}
	if len(arrived) == 0 && len(left) > 0 {
		return sqlerr.New(sqlerr.UndefinedFile, "WAREHOUSE_MISMATCH", "%s has no tables, so it cannot take the place of the warehouse %s.", r.cfg.Warehouse, former).WithHint(moveHint)
	}
	return nil
}

// ManagedID returns the id of the managed table whose directory a location is, by whatever symbolic
// links, or else "".
func (c *Catalog) ManagedID(location string) string {
	warehouse := c.cfg.Warehouse
	if object.Dir(location) != warehouse {
		location, warehouse = object.WithoutLinks(location), object.WithoutLinks(warehouse)
	}
	if id := path.Base(location); object.Dir(location) == warehouse && uuid.Validate(id) == nil {
		return id
	}
	return ""
}
