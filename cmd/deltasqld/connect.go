package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/editor"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/shell"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/wire/pgwire"
)

const connectTimeout = 10 * time.Second

// withConnection connects to the server that --dsn names, or else to one in this process, through
// a pipe. use also gets what another such connection would need.
func (o *options) withConnection(cmd *cobra.Command, use func(*pgconn.PgConn, *pgconn.Config) error) error {
	connect := func(cfg *pgconn.Config) error {
		if o.dialect != "" {
			cfg.RuntimeParams["dialect"] = o.dialect
		}
		cfg.RuntimeParams["application_name"] = cmp.Or(cfg.RuntimeParams["application_name"], cmd.CommandPath())
		cfg.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
			_, _ = fmt.Fprintf(render.Guard(cmd.ErrOrStderr()), "%s: %s\n", n.Severity, n.Message)
		}
		conn, err := logIn(cmd, cfg)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(cmd.Context()) }()
		return use(conn, cfg)
	}
	if o.dsn != "" {
		cfg, err := pgconn.ParseConfig(o.dsn)
		if err != nil {
			return o.invalid("dsn", withoutDSN(err))
		}
		cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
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

// withoutDSN replaces the driver's message, which hides a password only if the rest is well formed.
func withoutDSN(err error) error {
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable
	}
	return errors.New("write a URL such as postgresql://admin@127.0.0.1:15432/deltasql, with signs in the password percent-encoded, or libpq's keywords")
}

// logIn asks for a password, if the server wants one and there is someone to ask.
func logIn(cmd *cobra.Command, cfg *pgconn.Config) (*pgconn.PgConn, error) {
	terminal := terminalOf(cmd)
	if terminal == nil || cfg.Password != "" || cfg.RequireAuth != "" {
		return pgconn.ConnectConfig(cmd.Context(), cfg)
	}
	// Trying an empty password would put a failed log-in in the server's log.
	unproven := cfg.Copy()
	unproven.RequireAuth = "none"
	conn, err := pgconn.ConnectConfig(cmd.Context(), unproven)
	if err == nil || !strings.Contains(err.Error(), "require_auth") {
		return conn, err
	}
	if cfg.Password, err = terminal.ReadSecret(cmd.Context(), "Password for "+render.Printable(cfg.User)+": "); err != nil {
		return nil, errors.New("no password was given")
	}
	return pgconn.ConnectConfig(cmd.Context(), cfg)
}

// terminalOf returns nil unless a person types the command's input and sees some of its output.
func terminalOf(cmd *cobra.Command) *editor.Editor {
	in, _ := cmd.InOrStdin().(*os.File)
	for _, stream := range []io.Writer{cmd.ErrOrStderr(), cmd.OutOrStdout()} {
		if out, ok := stream.(*os.File); ok && isTerminal(cmd.InOrStdin()) && isTerminal(out) {
			return editor.New(in, out)
		}
	}
	return nil
}

func choosesDialect(cfg *pgconn.Config) bool {
	return cfg.RuntimeParams["dialect"] != "" || strings.Contains(cfg.RuntimeParams["options"], "dialect=")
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

// explainRefusal gives a server's error the form of the command's own.
func explainRefusal(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return shell.ErrInterrupted
	case !refused:
		return err
	}
	class, message, classified := strings.Cut(strings.TrimPrefix(refusal.Message, "["), "] ")
	if !classified {
		return err
	}
	return &sqlerr.Error{Class: class, Message: message, Hint: refusal.Hint}
}

func stopAtOnce(server *pgwire.Server) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	server.Shutdown(now)
}
