package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/types"
)

// pipelineJob is a directory of pipeline files, and what the flags say of it.
type pipelineJob struct {
	name, target string
	settings     map[string]string
	full         bool

	conn  *pgconn.PgConn
	files []catalog.PipelineFile
	// schedule is that of the pipeline that is replaced, which keeps it.
	schedule string
}

func newPipelineCommand(opts *options) *cobra.Command {
	job := &pipelineJob{settings: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "pipeline",
		Short: "Validate or run the pipeline in a directory of SQL files",
		Example: `  deltasqld pipeline validate examples/shop --target shop
  deltasqld pipeline run examples/shop --target shop --dsn postgresql://admin@127.0.0.1:15432/deltasql`,
		Args: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("expected validate or run, not %q", strings.Join(args, " "))
		},
		Run: func(*cobra.Command, []string) {}, // so that Args is asked
	}
	action := func(use, short string, do func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: use + " DIR", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeDirectories, RunE: func(cmd *cobra.Command, args []string) error {
			return job.execute(cmd, opts, args[0], do)
		}}
	}
	run := action("run", "Store the directory's .sql files as a pipeline, and refresh it", job.run)
	run.Flags().BoolVar(&job.full, "full", false, "build every table anew from its sources")
	cmd.AddCommand(action("validate", "Report every error in the directory's .sql files, and change nothing", job.validate), run)
	flags := cmd.PersistentFlags()
	flags.StringVar(&job.target, "target", "", "`[catalog.]schema` of the tables; if unset, the one of the last run, or default")
	flags.StringVar(&job.name, "name", "", "`name` of the pipeline; if unset, the directory's")
	flags.Func("set", "give ${key} a value, as `key=value`; may be repeated", func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if job.settings[key] = value; !ok || key == "" {
			return errors.New("it is not of the form key=value")
		}
		return nil
	})
	opts.registerDSN(flags)
	return cmd
}

// execute reads the files here, since a server elsewhere cannot.
func (j *pipelineJob) execute(cmd *cobra.Command, opts *options, dir string, do func(context.Context) error) error {
	ctx := cmd.Context()
	store, location, err := opts.locate(dir)
	if err != nil {
		return err
	}
	files, directory, err := pipeline.ReadFiles(ctx, store, location)
	if err != nil {
		return err
	}
	j.files, j.settings[pipeline.DirectoryKey] = files, cmp.Or(j.settings[pipeline.DirectoryKey], directory)
	if opts.dialect != "" {
		for i := range files {
			files[i].SQL = "SET dialect = " + quoted(opts.dialect) + "; " + files[i].SQL
		}
	}
	err = opts.withConnection(cmd, func(conn *pgconn.PgConn, _ *pgconn.Config) error {
		j.conn = conn
		if err := j.exec(ctx, "SET dialect = 'default'"); err != nil {
			return err
		}
		if err := j.identify(ctx, strings.TrimSuffix(path.Base(location), ".sql")); err != nil {
			return err
		}
		return do(ctx)
	})
	return explainRefusal(ctx, err)
}

func quoted(text string) string { return parser.QuoteString(text, ast.DialectDefault) }

func (j *pipelineJob) exec(ctx context.Context, statement string) error {
	return j.conn.Exec(ctx, statement).Close()
}

// identify settles the name and the target. A directory that is run into a second target becomes a second
// pipeline, since moving the first would drop its tables.
func (j *pipelineJob) identify(ctx context.Context, directory string) error {
	listed := j.conn.ExecParams(ctx, "SELECT lower(name), target, schedule FROM (SHOW PIPELINES)", nil, nil, nil, nil).Read()
	current := j.conn.ExecParams(ctx, "SELECT current_catalog()", nil, nil, nil, nil).Read()
	if err := cmp.Or(listed.Err, current.Err); err != nil {
		return err
	}
	find := func(name string) (target, schedule string) {
		for _, row := range listed.Rows {
			if string(row[0]) == strings.ToLower(name) {
				return string(row[1]), string(row[2])
			}
		}
		return "", ""
	}
	named := j.name != ""
	j.name = cmp.Or(j.name, directory)
	earlier, _ := find(j.name)
	parts, err := parser.ParseName(cmp.Or(j.target, earlier, catalog.DefaultSchema), ast.DialectSpark)
	if err != nil || len(parts) > 2 {
		return fmt.Errorf("the target %q is not the name of a schema", j.target)
	}
	if len(parts) == 1 {
		parts = []string{string(current.Rows[0][0]), parts[0]}
	}
	if j.target = catalog.Name(parts).Dotted(); !named && earlier != "" && !strings.EqualFold(earlier, j.target) {
		j.name += "_" + strings.Join(parts, "_")
	}
	_, j.schedule = find(j.name)
	return nil
}

func (j *pipelineJob) create(ctx context.Context) error {
	var settings, files []string
	for _, key := range slices.Sorted(maps.Keys(j.settings)) {
		settings = append(settings, quoted(key)+" = "+quoted(j.settings[key]))
	}
	for _, f := range j.files {
		files = append(files, quoted(f.Name)+" = "+quoted(f.SQL))
	}
	return j.exec(ctx, fmt.Sprintf("CREATE OR REPLACE PIPELINE %s TARGET %s %s CONFIGURATION (%s) AS FILES (%s)",
		types.Quote(j.name), j.target, j.schedule, strings.Join(settings, ", "), strings.Join(files, ", ")))
}

// validate never commits the definition, so a pipeline of that name goes on as it was.
func (j *pipelineJob) validate(ctx context.Context) error {
	if err := j.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := j.create(ctx); err != nil {
		return err
	}
	return j.exec(ctx, "VALIDATE PIPELINE "+types.Quote(j.name)+"; ROLLBACK")
}

func (j *pipelineJob) run(ctx context.Context) error {
	if err := j.create(ctx); err != nil {
		return err
	}
	statement := "REFRESH PIPELINE " + types.Quote(j.name)
	if j.full {
		statement += " FULL"
	}
	return j.exec(ctx, statement)
}
