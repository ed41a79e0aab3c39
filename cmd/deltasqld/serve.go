package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/engine"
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
	// What can be settled first is, so that a refused address leaves no data directory behind.
	_, missing := os.Stat(opts.dataDir)
	if err := pgwire.CheckAddress(opts.listen, password != "" || missing == nil || opts.catalog != "", cfg); err != nil {
		return err
	}
	var listener net.Listener
	if pgwire.IsLoopback(opts.listen) {
		if listener, err = pgwire.Listen(opts.listen); err != nil {
			return explainListen(err)
		}
		defer func() { _ = listener.Close() }()
	}
	logger := opts.logger
	cfg.Logger, opts.serving = logger, true
	return opts.withEngine(func(e *engine.Engine) error {
		if password != "" {
			if set, err := e.SetFirstPassword(cmd.Context(), localUser, password); err != nil {
				return err
			} else if !set {
				logger.Info("an administrator has a password already, so the first one is not used")
			}
		}
		server := pgwire.NewServer(e, cfg)
		if listener == nil {
			if listener, err = server.Listen(cmd.Context(), opts.listen); err != nil {
				return explainListen(err)
			}
		}
		served := make(chan error, 1)
		go func() { served <- server.Serve(listener) }()
		patience, release := untilSecondSignal()
		defer release()
		defer drain(patience, e, server, opts.shutdownTimeout, logger)

		dataDir, _ := filepath.Abs(opts.dataDir)
		host, port, _ := net.SplitHostPort(listener.Addr().String())
		logger.Info("started", "version", version, "address", listener.Addr().String(), "data_dir", dataDir, "pid", os.Getpid())
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "deltasql %s is listening on %s, with its data in %s\nConnect with:\n  psql -h %s -p %s -U %s %s\n",
			version, listener.Addr(), dataDir, host, port, localUser, engine.DefaultDatabase)
		select {
		case err := <-served:
			return err
		case <-cmd.Context().Done():
			logger.Info("shutting down; a second signal cancels what still runs", "timeout", opts.shutdownTimeout)
			return nil
		}
	})
}

func explainListen(err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w\nStop the program that has the port, or pick another with --listen.", err)
	}
	return err
}
