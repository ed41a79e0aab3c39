package sqllogic

import (
	"log/slog"
	"testing"

	"github.com/deltasql/deltasql/engine"
)

// Serve runs a server until the test ends. By default it has an empty data directory, and logs to the test.
func Serve(t testing.TB, cfg engine.Config) (dsn string) {
	t.Helper()
	if cfg.DataDir == "" {
		cfg.DataDir = t.TempDir()
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	server, err := StartServer(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.DSN
}

// Pass fails the test unless a file has checks, and all of them pass.
func Pass(t testing.TB, file string, opts Options) {
	t.Helper()
	report, err := RunFile(t.Context(), file, opts)
	for _, failure := range report.Failures {
		t.Error(failure)
	}
	if err != nil || report.Passed == 0 {
		t.Errorf("%d checks passed: %v", report.Passed, err)
	}
}
