package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/lineage"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/txn"
)

// Recovered is what RecoverCatalog did.
type Recovered struct {
	*catalog.Outcome
	// Kept, unless empty, is the file that holds the catalog as it was before.
	Kept string
}

// RecoverCatalog restores a data directory's catalog from a backup, or with none rebuilds it from the
// tables' directories. No engine may have the data directory open.
func RecoverCatalog(ctx context.Context, cfg Config, backup *catalog.Backup) (r Recovered, err error) {
	files := cfg.store()
	logs := delta.NewLogs(files)
	dir, err := filepath.Abs(cfg.DataDir)
	if err != nil {
		return r, err
	}
	beside := filepath.Join(dir, "catalog-"+time.Now().UTC().Format("20060102-150405.000"))
	names, err := catalogConfig(cfg, files, logs)
	if sqlerr.HasClass(err, catalog.Damaged) {
		r.Kept = beside + ".damaged"
		if err = os.Rename(filepath.Join(dir, catalogFile), r.Kept); err == nil {
			names, err = catalogConfig(cfg, files, logs)
		}
	}
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, names.Store.Close()) }()
	r.Outcome, err = catalog.Recover(ctx, *names, catalog.Recovery{
		Backup: backup,
		Outstanding: func(warehouse string, intent []byte) ([]byte, error) {
			return txn.Outstanding(ctx, logs, warehouse, intent)
		},
		Replacing: func(present *catalog.Backup) error {
			r.Kept = beside + ".backup"
			return present.Save(ctx, files, filepath.ToSlash(r.Kept))
		},
	})
	return r, err
}

// CopyCatalog copies a data directory's catalog and lineage to an empty store, which it closes. cfg.Warehouse,
// unless empty, is where the managed tables have been brought. No engine may have either open.
func CopyCatalog(ctx context.Context, cfg Config, to catalog.Shared) (copied catalog.Copied, err error) {
	defer to.Close()
	var warehouse string
	if cfg.Warehouse != "" {
		if warehouse, err = resolve.Location(cfg.Warehouse); err != nil {
			return copied, err
		}
	}
	cfg.Warehouse = ""
	files := cfg.store()
	from, err := openCatalog(cfg, files, delta.NewLogs(files))
	if err != nil {
		return copied, err
	}
	defer from.Close()
	own, err := lineage.Open(filepath.Join(cfg.DataDir, lineageFile), lineage.MaxBytes, cfg.Logger)
	if err != nil {
		return copied, err
	}
	defer own.Close()
	if copied, err = from.CopyTo(ctx, to, warehouse); err != nil {
		return copied, err
	}
	names, err := catalog.Open(ctx, catalog.Config{Store: to, Files: files, Logger: cfg.Logger})
	if err != nil {
		return copied, err
	}
	defer names.Close()
	shared := lineage.Share(names, lineage.MaxBytes, cfg.Logger)
	shared.Import(own.Events())
	shared.Close()
	return copied, nil
}
