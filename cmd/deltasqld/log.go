package main

import (
	"io"
	"log/slog"
	"os"

	"github.com/spf13/pflag"
	"google.golang.org/grpc/grpclog"
)

// logging holds the flags of the log, which goes to standard error.
type logging struct{ logFormat, logLevel string }

func (l *logging) register(flags *pflag.FlagSet) {
	l.logFormat, l.logLevel = "text", "info"
	flags.Var(choice{&l.logFormat, []string{"text", "json"}}, "log-format", "`format` of the log on standard error: text or json")
	flags.Var(choice{&l.logLevel, []string{"debug", "info", "warn", "error"}}, "log-level", "lowest `level` that is logged: debug, info, warn or error")
}

// newLogger writes a line for each event. Both formats escape line breaks, so no value can forge one.
func (l *logging) newLogger(stderr io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.logLevel)) // the flag takes only levels
	opts := &slog.HandlerOptions{Level: level}
	if l.logFormat == "text" {
		return slog.New(slog.NewTextHandler(stderr, opts))
	}
	opts.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
		if a.Value.Kind() == slog.KindDuration { // it would be nanoseconds, with nothing to say so
			return slog.String(a.Key, a.Value.String())
		}
		return a
	}
	return slog.New(slog.NewJSONHandler(stderr, opts))
}

// captureLibraries hands logger what libraries would write to stderr, if that is the process's own.
func captureLibraries(logger *slog.Logger, stderr io.Writer) {
	if stderr != os.Stderr {
		return
	}
	slog.SetDefault(logger)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, slog.NewLogLogger(logger.Handler(), slog.LevelError).Writer()))
}
