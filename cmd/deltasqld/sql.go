package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/shell"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/textfile"
)

// sqlJob is what the flags of the sql command ask for.
type sqlJob struct {
	scripts   []shell.Script
	format    render.Format
	noHistory bool
}

func newSQLCommand(opts *options) *cobra.Command {
	job := &sqlJob{format: render.Table}
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run statements on the data directory, or on a running server",
		Long: `Run statements on the data directory, or with --dsn on a running server.

-c and -f may be repeated, and run in order. With neither, a terminal gets a prompt,
and any other standard input is read as a file.
Files start in the spark dialect, unless --dialect names the other.
Outside BEGIN each statement commits by itself.
Except at the prompt, the first error ends the run, with exit code 1.`,
		Example: `  deltasqld sql
  deltasqld sql -c "SELECT * FROM range(3)"
  deltasqld sql -f report.sql --format csv > report.csv
  deltasqld sql --dsn postgresql://admin@127.0.0.1:15432/deltasql -c "SHOW TABLES"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return job.run(cmd, opts) },
	}
	flags := cmd.Flags()
	flags.FuncP("command", "c", "run these `statements`", func(text string) error {
		job.scripts = append(job.scripts, shell.Script{Text: text})
		return nil
	})
	flags.FuncP("file", "f", "run the statements in this `file`; - is standard input", func(path string) error {
		if path == "" {
			return errors.New("the file's name is empty")
		}
		job.scripts = append(job.scripts, shell.Script{Path: path})
		return nil
	})
	flags.Var(&job.format, "format", "how to print results: table, expanded, csv or json")
	flags.BoolVar(&job.noHistory, "no-prompt-history", false, "neither read nor write the file of statements typed at the prompt")
	markSetting(flags.Lookup("no-prompt-history"))
	opts.registerDSN(flags)
	return cmd
}

func (j *sqlJob) run(cmd *cobra.Command, opts *options) error {
	terminal := terminalOf(cmd)
	if len(j.scripts) == 0 && terminal == nil {
		j.scripts = []shell.Script{{Path: "-"}}
	}
	if err := readScripts(cmd.Context(), j.scripts, cmd.InOrStdin()); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if isTerminal(out) {
		out = render.Guard(out)
	}
	return opts.withConnection(cmd, func(conn *pgconn.PgConn, cfg *pgconn.Config) error {
		r := &shell.Runner{Conn: conn, Format: j.format, Out: bufio.NewWriter(out), DialectChosen: choosesDialect(cfg)}
		if len(j.scripts) == 0 {
			prompt := shell.Prompt{Runner: r, Config: cfg, Editor: terminal, Messages: render.Guard(cmd.ErrOrStderr()), KeepHistory: !j.noHistory}
			// The first Ctrl-C ends the command's context, and must not end the prompt.
			return prompt.Run(context.WithoutCancel(cmd.Context()), "deltasql "+version)
		}
		if !slices.ContainsFunc(j.scripts, func(s shell.Script) bool { return s.Path == "-" }) {
			r.In = cmd.InOrStdin()
		}
		return r.RunAll(cmd.Context(), j.scripts)
	})
}

// readScripts reads every file before anything runs, so that a mistyped name changes nothing.
func readScripts(ctx context.Context, scripts []shell.Script, stdin io.Reader) error {
	done := make(chan error, 1)
	// Reading a terminal or a pipe cannot be interrupted, so it is left behind on a signal.
	go func() {
		var err error
		for i := 0; i < len(scripts) && err == nil; i++ {
			switch scripts[i].Path {
			case "":
				continue
			case "-":
				scripts[i].Text, err = textfile.ReadAll(stdin)
			default:
				scripts[i].Text, err = textfile.Read(scripts[i].Path)
			}
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return shell.ErrInterrupted
	}
}
