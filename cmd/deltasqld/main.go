// Command deltasqld serves Delta Lake tables over the Postgres protocol, in Spark's SQL dialect.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/shell"
	"github.com/deltasql/deltasql/sqlerr"
)

// version is a variable so that a build can set it with -ldflags "-X main.version=...".
var version = "0.1.0"

// The exit codes other than success.
const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	os.Exit(run(untilSignal(context.Background()), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func newRootCommand(opts *options) *cobra.Command {
	root := newServeCommand(opts)
	opts.register(root)
	root.AddCommand(newSQLCommand(opts), newPipelineCommand(opts), newCatalogCommand(opts))
	root.Version = version
	root.SetVersionTemplate("deltasqld {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	addCompletion(root)
	return root
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var opts options
	root := newRootCommand(&opts)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// What goes wrong before a command starts is a mistake in its arguments.
	code := exitUsage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if completes(cmd) {
			return nil
		}
		if err := opts.settle(cmd); err != nil {
			return err
		}
		code, opts.logger = exitFailure, opts.newLogger(stderr)
		captureLibraries(opts.logger, stderr)
		return nil
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case cmd == root && (opts.logFormat == "json" || code == exitFailure && !isTerminal(stderr)):
		opts.newLogger(stderr).Error("the server cannot run", "error", withHint(err))
	case code == exitUsage:
		_, _ = fmt.Fprintf(render.Guard(stderr), "deltasqld: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
	case errors.As(err, new(*shell.StatementError)):
		_, _ = fmt.Fprintln(render.Guard(stderr), err)
	default:
		_, _ = fmt.Fprintf(render.Guard(stderr), "deltasqld: %s\n", withHint(err))
	}
	return code
}

func withHint(err error) string {
	if fault, ok := errors.AsType[*sqlerr.Error](err); ok && fault.Hint != "" {
		return err.Error() + "\n" + fault.Hint
	}
	return err.Error()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
