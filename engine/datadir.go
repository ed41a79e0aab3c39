package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
)

// The catalog, the lineage, the query history and the managed tables, in the data directory.
const (
	catalogFile  = "catalog.db"
	lineageFile  = "lineage.jsonl"
	historyFile  = "history.jsonl"
	warehouseDir = "tables"
)

// IsDataDir reports whether a directory has a catalog or managed tables, or says where those are.
func IsDataDir(dir string) bool {
	_, noCatalog := os.Stat(filepath.Join(dir, catalogFile))
	_, noTables := os.Stat(filepath.Join(dir, warehouseDir))
	_, noPointer := os.Stat(filepath.Join(dir, warehouseDir+catalog.PointerSuffix))
	return noCatalog == nil || noTables == nil || noPointer == nil
}

func openCatalog(cfg Config, files object.Store, logs *delta.Logs) (*catalog.Catalog, error) {
	names, err := catalogConfig(cfg, files, logs)
	if err != nil {
		return nil, err
	}
	return catalog.Open(context.Background(), *names)
}

// catalogConfig opens the catalog's store.
func catalogConfig(cfg Config, files object.Store, logs *delta.Logs) (*catalog.Config, error) {
	if cfg.DataDir == "" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "The data directory cannot be empty.")
	}
	dir, err := resolve.LocalPath(cfg.DataDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, sqlerr.New(sqlerr.IOError, "CANNOT_OPEN_CATALOG", "The data directory %s cannot be made: %w.", cfg.DataDir, err)
	}
	var chosen string
	if cfg.Warehouse != "" {
		if chosen, err = resolve.Location(cfg.Warehouse); err != nil {
			return nil, err
		}
	}
	store := cfg.Names
	if cfg.OpenNames != nil {
		store, err = cfg.OpenNames()
	} else if store == nil {
		store, err = catalog.OpenBolt(filepath.Join(dir, catalogFile))
	}
	if err != nil {
		return nil, err
	}
	// bbolt syncs its file, but not the way to it.
	if err := files.Sync(context.Background(), filepath.ToSlash(dir)); err != nil {
		_ = store.Close()
		return nil, sqlerr.New(sqlerr.IOError, "CANNOT_OPEN_CATALOG", "The data directory %s cannot be synced: %w.", cfg.DataDir, err)
	}
	warehouse := filepath.ToSlash(filepath.Join(dir, warehouseDir))
	return &catalog.Config{Store: store, Files: files, Warehouse: warehouse, Chosen: chosen, Forget: logs.Forget, Logger: cfg.Logger}, nil
}
