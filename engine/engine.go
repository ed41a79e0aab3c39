// Package engine runs SQL statements for connections. It knows no wire format.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/lineage"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/spill"
	"github.com/deltasql/deltasql/txn"
)

// DefaultDatabase is the catalog that always exists.
const DefaultDatabase = catalog.DefaultCatalog

// Config says how an engine runs. Only DataDir is required.
type Config struct {
	// DataDir holds the catalog and the managed tables. It is made if missing.
	DataDir string
	// Warehouse is the directory or URL of the managed tables. The catalog remembers it, so it is needed
	// only once. The default is tables in DataDir.
	Warehouse string
	// Remote serves the locations in object stores. If it is nil, they are refused.
	Remote object.Store
	// OpenNames, unless nil, opens a store for the catalog in place of the file in DataDir. If that is a
	// catalog.Shared, other servers may use it and the warehouse too.
	OpenNames func() (catalog.Store, error)
	// MemoryLimit bounds the queries, writers and caches together, in bytes. 0 means no limit.
	MemoryLimit int64
	// SpillDir takes the rows that don't fit in memory. The default is spill in DataDir.
	SpillDir string
	// Threads is the number of workers. 0 means one for each processor.
	Threads int
	// Dialect is what connections start in: "default" (or empty) or "spark".
	Dialect string
	// Version is deltasql's own version, such as "0.1.0".
	Version string
	// Logger gets the stacks of panics and faults of housekeeping. Nil discards them.
	Logger *slog.Logger
	// LogsWork has the outcomes of statements and refreshes logged too. A command line tells of them itself.
	LogsWork bool
	// SlowStatement, unless 0, is the duration from which a statement is logged as slow.
	SlowStatement time.Duration
	// SecretFiles, like the data directory, are out of the reach of grants on locations.
	SecretFiles []string
	// RunSchedules has datasets and pipelines refreshed as their schedules and triggers say.
	RunSchedules bool
	// Spark, unless nil, runs the queries of connections that SET engine = 'spark'.
	Spark spark.Cluster
	// BatchRows overrides the size of batches, for tests.
	BatchRows int
	// AlwaysSpill has operators spill whatever they can, for tests.
	AlwaysSpill bool
	// SkipRewrites turns off the planner's rules that only make a plan faster, for tests.
	SkipRewrites bool
	// Files and Names, unless nil, take the place of the local files and of the catalog's file, for tests.
	Files object.Store
	Names catalog.Store
}

// Engine is one open data directory. It is safe for concurrent use.
type Engine struct {
	cfg           Config
	services      *resolve.Services
	transactions  *txn.Coordinator
	roster        roster
	history       *history.History
	counters      *counters
	pipelines     *pipeline.Service
	schedules     *schedule.Scheduler
	stopSchedules func()
}

// Open opens a data directory. One that another process holds is an error, at once.
func Open(cfg Config) (*Engine, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	cfg.Dialect = strings.ToLower(cmp.Or(cfg.Dialect, ast.DialectDefault.String()))
	if cfg.Dialect != ast.DialectDefault.String() && cfg.Dialect != ast.DialectSpark.String() {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "The dialect must be default or spark, not '%s'.", cfg.Dialect)
	}
	counts := &counters{}
	if cfg.Remote != nil {
		cfg.Remote = countedStore{cfg.Remote, &counts.storeCalls}
	}
	files := cfg.store()
	logs := delta.NewLogs(object.Guarded(files))
	names, err := openCatalog(cfg, files, logs)
	if err != nil {
		return nil, sqlerr.From(err)
	}
	files = object.Guarded(files)
	// /proc shows the server's variables and open files.
	reserved := access.Reserve(append([]string{cfg.DataDir, names.Warehouse(), "/proc"}, cfg.SecretFiles...)...)
	runtime := exec.NewRuntime(exec.Config{Store: files, Threads: cfg.Threads, MemoryLimit: cfg.MemoryLimit, BatchRows: cfg.BatchRows,
		SpillDir: cmp.Or(cfg.SpillDir, filepath.Join(cfg.DataDir, "spill")), AlwaysSpill: cfg.AlwaysSpill})
	e := &Engine{cfg: cfg, counters: counts, services: &resolve.Services{Catalog: names, Files: files, Logs: logs, Runtime: runtime, Reserved: reserved}}
	logs.Limit(runtime.MemoryLimit(), func(ctx context.Context, purpose string) spill.Space { return runtime.Hold(ctx, purpose) })
	if e.transactions, err = txn.Open(context.Background(), names, e.services.Logs, cfg.Logger); err != nil {
		_ = names.Close()
		return nil, sqlerr.From(err)
	}
	e.transactions.LimitTails(runtime.MemoryLimit())
	if names.IsShared() {
		e.services.Lineage = lineage.Share(names, lineage.MaxBytes, cfg.Logger)
	} else if e.services.Lineage, err = lineage.Open(filepath.Join(cfg.DataDir, lineageFile), lineage.MaxBytes, cfg.Logger); err != nil {
		_ = names.Close()
		return nil, sqlerr.From(err)
	}
	e.history, err = history.Open(history.Config{
		Path: filepath.Join(cfg.DataDir, historyFile), MaxBytes: history.MaxBytes, Logger: cfg.Logger, LogsStatements: cfg.LogsWork, Slow: cfg.SlowStatement,
	})
	if err != nil {
		e.services.Lineage.Close()
		_ = names.Close()
		return nil, err
	}
	e.transactions.OnCommit = e.noticeCommit
	e.pipelines = pipeline.NewService(pipeline.Config{Catalog: names, Connect: e.openSession, Logger: cfg.Logger})
	e.openSchedules()
	return e, nil
}

// store returns the files of this machine and of object stores, with no guard.
func (cfg Config) store() object.Store {
	remote := cfg.Remote
	if remote != nil {
		remote = object.Metered(object.Overlapped(remote))
	}
	return object.Routed(cmp.Or(cfg.Files, object.Local()), remote)
}

// Close releases the data directory. Close the connections first.
func (e *Engine) Close() error {
	e.stopSchedules()
	e.pipelines.Close()
	e.history.Close()
	e.services.Lineage.Close()
	return e.services.Catalog.Close()
}

// product names this program, in version() and in tables' histories.
func (e *Engine) product() string { return strings.TrimSuffix("deltasql/"+e.cfg.Version, "/") }
