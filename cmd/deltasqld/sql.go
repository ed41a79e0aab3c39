package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/textfile"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/wire/pgwire"
)

const connectTimeout = 10 * time.Second

func newSQLCommand(opts *options) *cobra.Command {
	var scripts []script
	format := render.Table
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run statements on the data directory, or on a running server",
		Long: `Run statements on the data directory, or with --dsn on a running server.

-c and -f may be repeated, and run in order. With neither, statements come from standard input.
Files and standard input start in the spark dialect, unless --dialect names the other.
Outside BEGIN each statement commits by itself. The first error ends the run, with exit code 1.`,
		Example: `  deltasqld sql -c "SELECT * FROM range(3)"
  deltasqld sql -f report.sql --format csv > report.csv
  deltasqld sql --dsn postgresql://admin@127.0.0.1:15432/deltasql -c "SHOW TABLES"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(scripts) == 0 {
				scripts = []script{{path: "-"}}
			}
			if err := readScripts(cmd.Context(), scripts, cmd.InOrStdin()); err != nil {
				return err
			}
			return opts.withConnection(cmd, func(conn *pgconn.PgConn, dialectChosen bool) error {
				r := scriptRunner{conn: conn, format: format, out: bufio.NewWriter(cmd.OutOrStdout()), dialectChosen: dialectChosen}
				if !slices.ContainsFunc(scripts, func(s script) bool { return s.path == "-" }) {
					r.in = cmd.InOrStdin()
				}
				return r.runAll(cmd.Context(), scripts)
			})
		},
	}
	flags := cmd.Flags()
	flags.FuncP("command", "c", "run these `statements`", func(text string) error {
		scripts = append(scripts, script{text: text})
		return nil
	})
	flags.FuncP("file", "f", "run the statements in this `file`; - is standard input", func(path string) error {
		if path == "" {
			return errors.New("the file's name is empty")
		}
		scripts = append(scripts, script{path: path})
		return nil
	})
	flags.Var(&format, "format", "how to print results: table, csv or json")
	opts.registerDSN(flags)
	return cmd
}

// readScripts reads every file before anything runs, so that a mistyped name changes nothing.
func readScripts(ctx context.Context, scripts []script, stdin io.Reader) error {
	done := make(chan error, 1)
	// Reading a terminal or a pipe cannot be interrupted, so it is left behind on a signal.
	go func() {
		var err error
		for i := 0; i < len(scripts) && err == nil; i++ {
			switch scripts[i].path {
			case "":
				continue
			case "-":
				scripts[i].text, err = textfile.ReadAll(stdin)
			default:
				scripts[i].text, err = textfile.Read(scripts[i].path)
			}
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errInterrupted
	}
}

// withConnection connects to the server that --dsn names, or else to one in this process, through
// a pipe. It tells use whether the user has chosen a dialect.
func (o *options) withConnection(cmd *cobra.Command, use func(conn *pgconn.PgConn, dialectChosen bool) error) error {
	connect := func(cfg *pgconn.Config) error {
		if o.dialect != "" {
			cfg.RuntimeParams["dialect"] = o.dialect
		}
		cfg.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
			_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", n.Severity, n.Message)
		}
		conn, err := pgconn.ConnectConfig(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(cmd.Context()) }()
		return use(conn, cfg.RuntimeParams["dialect"] != "" || strings.Contains(cfg.RuntimeParams["options"], "dialect="))
	}
	if o.dsn != "" {
		cfg, err := pgconn.ParseConfig(o.dsn)
		if err != nil {
			return err
		}
		if cfg.ConnectTimeout == 0 {
			cfg.ConnectTimeout = connectTimeout
		}
		return connect(cfg)
	}
	err := o.withEngine(func(e *engine.Engine) error {
		server := pgwire.NewServer(e, pgwire.Config{Logger: o.logger, Trusted: true})
		defer stopAtOnce(server)
		cfg, err := pipeConfig(server)
		if err != nil {
			return err
		}
		return connect(cfg)
	})
	if sqlerr.HasClass(err, "DATA_DIRECTORY_LOCKED") {
		return sqlerr.From(err).WithHint("If a server is running there, reach it with --dsn.")
	}
	return err
}

// pipeConfig reaches server without a socket. The PG variables are meant for other servers, so
// what they set is undone.
func pipeConfig(server *pgwire.Server) (*pgconn.Config, error) {
	cfg, err := pgconn.ParseConfig("host=127.0.0.1 port=1 sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	cfg.User, cfg.Database, cfg.RuntimeParams = localUser, engine.DefaultDatabase, map[string]string{}
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		server.Adopt(theirs)
		return ours, nil
	}
	return cfg, nil
}
