package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/catalog/postgres"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/storage/object"
)

func newCopyCommand(opts *options) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "copy --to URL",
		Short: "Copy the data directory's catalog into an empty PostgreSQL database, for several servers to share",
		// The usual message would repeat a URL with its password.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 || to == "" {
				return errors.New("name the target with --to postgres://..., and give no other argument")
			}
			if cmd.Flags().Changed("catalog") {
				return errors.New("copy reads the catalog in --data-dir, so it takes no --catalog")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return copyCatalog(cmd, opts, to) },
	}
	cmd.Flags().StringVar(&to, "to", "", "postgres:// `URL` of the database")
	return cmd
}

func copyCatalog(cmd *cobra.Command, opts *options, url string) error {
	opts.catalog = "" // it may be in the environment already, for the servers
	if err := opts.requireDataDir(); err != nil {
		return err
	}
	cfg, err := opts.recoveryConfig()
	if err != nil {
		return err
	}
	to, err := postgres.OpenAlone(cmd.Context(), url)
	if err != nil {
		return err
	}
	copied, err := engine.CopyCatalog(cmd.Context(), cfg, to)
	if err != nil {
		return withAdviceToStop(err)
	}
	reach := "reach it"
	if !object.IsURL(copied.Warehouse) {
		reach = "have that directory at the same path"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), `Copied the catalog to %s. Managed tables: %d.
No table was copied: they are used in %s, and every server must %s.
Start each server with --catalog. The catalog in %s is unchanged, but do not use it beside the copy: each would write and delete the other's tables.
`, to, copied.Tables, copied.Warehouse, reach, opts.dataDir)
	return err
}
