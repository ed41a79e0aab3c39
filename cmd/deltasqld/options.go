package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/memory"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/storage/cloud"
	"github.com/deltasql/deltasql/storage/object"
)

const maxThreads = 4096

// options are the flags of all commands.
type options struct {
	// serving is no flag: only the server runs schedules.
	serving bool
	logger  *slog.Logger
	origins map[string]origin
	// storageTables are those of the configuration file, or nil.
	storageTables *cloud.Config

	configFile  string
	dataDir     string
	warehouse   string
	storageFile string
	catalog     string
	memoryLimit memory.Size
	spillDir    string
	threads     int
	dialect     string
	cpuProfile  string
	spark       string
	listen      string
	dsn         string
	security
	logging
	web

	shutdownTimeout, slowStatement time.Duration
}

// engineFlags only mean something to an engine in this process.
var engineFlags = []string{"data-dir", "warehouse", "storage-config", "catalog", "memory-limit", "spill-dir", "threads", "spark", "cpu-profile"}

// register adds the flags that all commands share, and makes settings of them and of the server's own.
func (o *options) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&o.configFile, configFlag, "", "TOML `file` whose keys are the names of flags; a flag beats its variable, and both beat the file")
	flags.StringVar(&o.dataDir, "data-dir", "./deltasql-data", "`directory` of the catalog and the managed tables")
	flags.StringVar(&o.warehouse, "warehouse", "", "`location` of the managed tables, a directory or URL that the catalog remembers; if never set, tables in the data directory")
	flags.StringVar(&o.storageFile, "storage-config", "", "TOML `file` of endpoints and credentials for object stores, in place of the [[storage]] tables of --config")
	flags.StringVar(&o.catalog, "catalog", "", "postgres:// `URL` of a catalog that several servers share; if unset, a file in the data directory")
	flags.Var(&o.memoryLimit, "memory-limit", fmt.Sprintf(
		"memory for the whole process, such as 512MiB; if unset, %d%% of the machine's or container's", memory.DefaultPercent))
	flags.StringVar(&o.spillDir, "spill-dir", "", "`directory` for rows that don't fit in memory; if unset, spill in the data directory")
	flags.IntVar(&o.threads, "threads", 0, "`number` of workers; if unset, one for each processor")
	flags.Var(choice{&o.dialect, []string{"default", "spark"}}, "dialect", "`name` of the dialect to start in: default or spark")
	flags.StringVar(&o.spark, "spark", "", "`address` of a Spark cluster for SET engine = 'spark', such as sc://host:15002")
	flags.StringVar(&o.cpuProfile, "cpu-profile", "", "write a CPU profile, for go tool pprof, to this `file` on exit")
	o.logging.register(flags)
	root.LocalFlags().VisitAll(markSetting)
}

// registerDSN is for the commands that can go through a running server.
func (o *options) registerDSN(flags *pflag.FlagSet) {
	flags.StringVar(&o.dsn, "dsn", "", "`URL` of a running server, or its libpq keywords")
	markSetting(flags.Lookup("dsn"))
}

// settle gives every setting its value, and checks them all.
func (o *options) settle(cmd *cobra.Command) error {
	if err := o.fill(cmd); err != nil {
		return err
	}
	// Where both a server and a catalog are named, the stronger source decides, and else the server is meant.
	if max(o.origins["data-dir"].source, o.origins["catalog"].source) > o.origins["dsn"].source {
		o.dsn = ""
	}
	if at := slices.IndexFunc(engineFlags, cmd.Flags().Changed); at >= 0 && o.dsn != "" {
		return o.invalid("dsn", fmt.Errorf("--%s has no effect on a running server", engineFlags[at]))
	}
	const local = "write a directory of this machine; --warehouse puts the managed tables in an object store"
	_, _, malformed := net.SplitHostPort(o.listen)
	for _, rule := range slices.Concat(o.security.rules(), o.web.rules(), []rule{
		{"threads", o.threads < 0 || o.threads > maxThreads, fmt.Sprintf("write a number from 1 to %d", maxThreads)},
		{"shutdown-timeout", o.shutdownTimeout < 0, "the time cannot be negative"},
		{"log-slow-statements", o.slowStatement < 0, "the time cannot be negative"},
		{"listen", malformed != nil, "write a host and a port, such as 127.0.0.1:15432"},
		{"data-dir", o.dataDir == "", "the name is empty"},
		{"data-dir", object.IsURL(o.dataDir), local},
		{"spill-dir", object.IsURL(o.spillDir), local},
	}) {
		if rule.broken {
			return o.invalid(rule.flag, errors.New(rule.advice))
		}
	}
	if _, err := resolve.Location(o.warehouse); err != nil && o.warehouse != "" {
		return o.invalid("warehouse", err)
	}
	return nil
}

// rule is a condition on a flag's value.
type rule struct {
	flag   string
	broken bool
	advice string
}
