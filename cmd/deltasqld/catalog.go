package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/postgres"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/cloud"
)

func newCatalogCommand(opts *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "Back up, restore, rebuild or copy the catalog",
		Example: `  deltasqld catalog backup catalog.backup --dsn postgresql://admin@127.0.0.1:15432/deltasql
  deltasqld catalog restore catalog.backup
  deltasqld catalog rebuild
  deltasqld catalog copy --to postgres://deltasql@db.internal/lake`,
		Args: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("expected backup, restore, rebuild or copy, not %q", strings.Join(args[:min(len(args), 1)], ""))
		},
		Run: func(*cobra.Command, []string) {}, // so that Args is asked
	}
	backup := &cobra.Command{
		Use: "backup FILE", Short: "Write the catalog, with its users and passwords, to a file on this machine or a URL", Args: cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles,
		RunE:              func(cmd *cobra.Command, args []string) error { return backUpCatalog(cmd, opts, args[0]) },
	}
	opts.registerDSN(backup.Flags())
	cmd.AddCommand(backup, newCopyCommand(opts), &cobra.Command{
		Use: "restore FILE", Short: "Replace the catalog with a backup, and bring it up to date with the tables", Args: cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			store, location, err := opts.locate(args[0])
			if err != nil {
				return err
			}
			text, err := store.Get(cmd.Context(), location)
			if err != nil {
				return err
			}
			backup, err := catalog.DecodeBackup(args[0], text)
			if err != nil {
				return err
			}
			return recoverCatalog(cmd, opts, backup)
		},
	}, &cobra.Command{
		Use: "rebuild", Short: "Register the tables in the warehouse that the catalog does not know", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := opts.requireDataDir(); err != nil && opts.warehouse == "" {
				return err
			}
			return recoverCatalog(cmd, opts, nil)
		},
	})
	return cmd
}

// requireDataDir keeps a mistyped name from passing for a data directory with nothing in it.
func (o *options) requireDataDir() error {
	if o.catalog == "" && !engine.IsDataDir(o.dataDir) {
		return fmt.Errorf("%s has no catalog and no tables; name the data directory with --data-dir", o.dataDir)
	}
	return nil
}

// backUpCatalog writes the file here, since the server may be elsewhere.
func backUpCatalog(cmd *cobra.Command, opts *options, file string) error {
	store, location, err := opts.locate(file)
	if err == nil && opts.dsn == "" {
		err = opts.requireDataDir()
	}
	if err != nil {
		return err
	}
	var text []byte
	err = opts.withConnection(cmd, func(conn *pgconn.PgConn, _ *pgconn.Config) error {
		rows := conn.ExecParams(cmd.Context(), "BACKUP CATALOG TO STDOUT", nil, nil, nil, nil)
		for rows.NextRow() {
			text = append(append(text, rows.Values()[0]...), '\n')
		}
		_, err := rows.Close()
		return err
	})
	if err != nil {
		return explainRefusal(cmd.Context(), err)
	}
	backup, err := catalog.DecodeBackup("The server's backup", text)
	if err == nil {
		err = backup.Save(cmd.Context(), store, location)
	}
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Backed up the catalog to %s.\n", location)
	}
	return err
}

// recoveryConfig is for the commands that need the catalog to themselves.
func (o *options) recoveryConfig() (engine.Config, error) {
	stores, err := o.stores()
	if err != nil {
		return engine.Config{}, err
	}
	cfg := engine.Config{DataDir: o.dataDir, Warehouse: o.warehouse, Remote: cloud.New(stores), Logger: o.logger}
	return o.shareCatalog(cfg, postgres.OpenAlone), nil
}

// withAdviceToStop is for the commands that cannot go through a running server.
func withAdviceToStop(err error) error {
	if sqlerr.HasClass(err, "DATA_DIRECTORY_LOCKED") {
		return sqlerr.From(err).WithHint("Stop the server first.")
	}
	return err
}

func recoverCatalog(cmd *cobra.Command, opts *options, backup *catalog.Backup) error {
	cfg, err := opts.recoveryConfig()
	if err != nil {
		return err
	}
	r, err := engine.RecoverCatalog(cmd.Context(), cfg, backup)
	if err != nil {
		return withAdviceToStop(err)
	}
	var lines []string
	for _, f := range r.Findings {
		if strings.ContainsFunc(f.Subject, unicode.IsControl) {
			f.Subject = strconv.Quote(f.Subject) // a damaged key can hold anything
		}
		lines = append(lines, f.Subject+": "+f.Text)
	}
	if backup != nil {
		lines = append(lines, fmt.Sprintf("Restored the catalog of %s. Managed tables: %d.", backup.Taken.Format(time.RFC3339), r.Tables),
			"Users, passwords, views, functions, pipelines and external tables are as they were then.")
	} else {
		lines = append(lines, fmt.Sprintf("Rebuilt the catalog. Managed tables: %d.", r.Tables),
			"Users, passwords, views, functions, pipelines and external tables that were lost come back only from a backup.")
	}
	if r.Kept != "" {
		lines = append(lines, "The previous catalog is kept in "+r.Kept+".")
	}
	if !r.Secured {
		lines = append(lines, "No password is set, so anyone on this machine can connect as an administrator. Start the server with --admin-password-file to set one.")
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n"))
	return err
}
