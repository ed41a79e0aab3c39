package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/wire/console"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// localUser is the name in the printed psql command, that of the sql command, and the first administrator's.
const localUser = "admin"

func newServeCommand(opts *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deltasqld",
		Short: "Serve Delta Lake tables over the Postgres protocol, in Spark's SQL dialect",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return serve(cmd, opts) },
	}
	cmd.Flags().StringVar(&opts.listen, "listen", "127.0.0.1:15432", "`address` to serve; port 0 picks a free one; beyond loopback it needs a password and TLS")
	cmd.Flags().DurationVar(&opts.shutdownTimeout, "shutdown-timeout", 30*time.Second, "`time` that statements, transactions and refreshes get to finish after SIGTERM or SIGINT")
	cmd.Flags().DurationVar(&opts.slowStatement, "log-slow-statements", 0, "log each statement that takes at least this `time`, such as 5s; 0 logs none")
	opts.security.register(cmd)
	opts.web.register(cmd.Flags())
	return cmd
}

func serve(cmd *cobra.Command, opts *options) error {
	cfg, err := opts.security.config()
	if err != nil {
		return err
	}
	password, err := opts.firstPassword()
	if err != nil {
		return err
	}
	sql, http := &entrance{flag: "listen", address: opts.listen}, opts.web.entrance()
	entrances := []*entrance{sql}
	if http != nil {
		entrances = append(entrances, http)
	}
	// What can be settled first is, so that a refused address leaves no data directory behind.
	_, missing := os.Stat(opts.dataDir)
	for _, at := range entrances {
		defer at.close()
		err := pgwire.CheckAddress(at.address, password != "" || missing == nil || opts.catalog != "", cfg)
		if err == nil && pgwire.IsLoopback(at.address) {
			err = at.open(pgwire.Listen)
		}
		if err != nil {
			return err
		}
	}
	cfg.Logger, opts.serving = opts.logger, true
	return opts.withEngine(func(e *engine.Engine) error {
		if password != "" {
			if set, err := e.SetFirstPassword(cmd.Context(), localUser, password); err != nil {
				return err
			} else if !set {
				opts.logger.Info("an administrator has a password already, so the first one is not used")
			}
		}
		server := pgwire.NewServer(e, cfg)
		for _, at := range entrances {
			if err := at.open(func(address string) (net.Listener, error) { return server.Listen(cmd.Context(), address) }); err != nil {
				return err
			}
		}
		served := make(chan error, len(entrances))
		go func() { served <- server.Serve(sql.listener) }()
		drains, url := []func(context.Context){server.Shutdown}, ""
		if http != nil {
			webConfig := opts.consoleConfig(http, cfg)
			web := console.NewServer(e, webConfig)
			defer web.Close()
			go func() { served <- web.Serve(http.listener) }()
			drains, url = append(drains, web.Drain), consoleURL(http, webConfig)
		}
		patience, release := untilSecondSignal()
		defer release()
		defer drain(patience, e, drains, opts.shutdownTimeout, opts.logger)

		opts.announce(cmd.OutOrStdout(), sql.listener.Addr(), url)
		select {
		case err := <-served:
			return err
		case <-cmd.Context().Done():
			opts.logger.Info("shutting down; a second signal cancels what still runs", "timeout", opts.shutdownTimeout)
			return nil
		}
	})
}

// announce says how to reach the server. consoleURL is empty if the console is off.
func (o *options) announce(out io.Writer, address net.Addr, consoleURL string) {
	dataDir, _ := filepath.Abs(o.dataDir)
	host, port := reachableAt(address)
	o.logger.Info("started", "version", version, "address", address.String(), "console", cmp.Or(consoleURL, httpOff), "data_dir", dataDir, "pid", os.Getpid())
	text := fmt.Sprintf("deltasql %s is listening on %s, with its data in %s\n", version, address, dataDir)
	if consoleURL != "" {
		text += "The console is at " + consoleURL + "\n"
	}
	_, _ = fmt.Fprintf(out, "%sConnect with:\n  psql -h %s -p %s -U %s %s\n", text, host, port, localUser, engine.DefaultDatabase)
}
