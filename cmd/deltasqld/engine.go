package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/postgres"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/memory"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/sql/spark/connect"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/cloud"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/vector"
)

// stores says how to reach object stores.
func (o *options) stores() (cloud.Config, error) {
	if o.storageFile == "" && o.storageTables != nil {
		return *o.storageTables, nil
	}
	return cloud.LoadConfig(o.storageFile)
}

// locate returns the store and the location of a path or URL that is a command's argument.
func (o *options) locate(given string) (object.Store, string, error) {
	location, err := resolve.Location(given)
	if err != nil || !object.IsURL(location) {
		return object.Local(), location, err
	}
	stores, err := o.stores()
	if err != nil {
		return nil, "", err
	}
	return object.Routed(object.Local(), cloud.New(stores)), location, nil
}

// withEngine opens the data directory for as long as use runs, with the process tuned to suit.
func (o *options) withEngine(use func(*engine.Engine) error) (err error) {
	stores, err := o.stores()
	if err != nil {
		return err
	}
	limit := int64(o.memoryLimit)
	if limit == 0 {
		limit = memory.DefaultLimit()
	}
	stores.BufferBytes, stores.SpillDir = limit/16, cmp.Or(o.spillDir, filepath.Join(o.dataDir, "spill"))
	defer memory.TuneCollector(limit)()
	defer vector.LimitDecoded(limit / 2)()
	processors := runtime.GOMAXPROCS(0)
	threads := cmp.Or(o.threads, processors)
	if threads >= processors && os.Getenv("GOMAXPROCS") == "" {
		// Workers never block. If they had all of Go's processors, a client's message would lie unread
		// until the runtime preempted one, tens of milliseconds later.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors + 1))
	}
	cluster, disconnect, err := o.sparkCluster()
	if err != nil {
		return err
	}
	defer disconnect()
	e, err := engine.Open(o.shareCatalog(engine.Config{
		DataDir: o.dataDir, MemoryLimit: limit, SpillDir: o.spillDir, Threads: threads, Dialect: o.dialect, Version: version, Logger: o.logger, RunSchedules: o.serving,
		Warehouse: o.warehouse, LogsWork: o.serving, SlowStatement: o.slowStatement,
		SecretFiles: append(stores.SecretFiles(), o.configFile, o.passwordFile, o.keyFile),
		Remote:      cloud.New(stores),
		Spark:       cluster,
	}, postgres.Open))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if o.cpuProfile == "" {
		return use(e)
	}
	profile, err := os.Create(o.cpuProfile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(profile); err == nil {
		err = use(e)
		pprof.StopCPUProfile()
	}
	return errors.Join(err, profile.Close())
}

// shareCatalog gives cfg the catalog that --catalog names, if any. open is that of a server, or of a recovery.
func (o *options) shareCatalog(cfg engine.Config, open func(context.Context, string) (*postgres.Store, error)) engine.Config {
	if o.catalog != "" {
		cfg.OpenNames = func() (catalog.Store, error) {
			store, err := open(context.Background(), o.catalog)
			if sqlerr.HasClass(err, "INVALID_CONF_VALUE") {
				err = o.invalid("catalog", err)
			}
			return store, err
		}
		cfg.SecretFiles = append(cfg.SecretFiles, os.Getenv("PGPASSFILE"))
		if home, err := os.UserHomeDir(); err == nil {
			cfg.SecretFiles = append(cfg.SecretFiles, filepath.Join(home, ".pgpass"))
		}
	}
	return cfg
}

// sparkCluster returns nil without --spark. Nothing connects before a statement is sent.
func (o *options) sparkCluster() (cluster spark.Cluster, disconnect func(), err error) {
	if o.spark == "" {
		return nil, func() {}, nil
	}
	client, err := connect.New(o.spark)
	if err != nil {
		return nil, nil, o.invalid("spark", err)
	}
	return client, func() { _ = client.Close() }, nil
}
