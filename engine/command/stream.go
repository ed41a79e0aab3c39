package command

import (
	"context"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/text"
)

// Streams returns what the statement reads streams with.
func (e *Env) Streams() *stream.Env {
	return &stream.Env{Options: e.options(), Runtime: e.Runtime, Logs: e.Logs, Host: streamHost{e}}
}

// streamHost implements stream.Host.
type streamHost struct{ *Env }

func (h streamHost) RequireKafka(ctx context.Context, within *planner.View) error {
	return h.Inside(ctx, within, func(s *resolve.Scope) error {
		if s.Rights.Admin {
			return nil
		}
		return access.Denied("read_kafka connects to other servers, so only an administrator may use it.").
			WithHint("An administrator can create a view of it, and grant SELECT on that.")
	})
}

func (h streamHost) StreamFiles(ctx context.Context, path string, within *planner.View) (stream.Files, error) {
	location, err := resolve.Location(path)
	if err != nil {
		return nil, err
	}
	h.NoteInput(location, within)
	return streamFiles{h.Scope, path, location}, h.Inside(ctx, within, func(s *resolve.Scope) error { return s.RequireFiles(ctx, location) })
}

// streamFiles implements stream.Files.
type streamFiles struct {
	scope          *resolve.Scope
	path, location string
}

func (f streamFiles) Location() string { return f.location }

func (f streamFiles) List(ctx context.Context, options map[string]string) ([]listing.File, error) {
	return f.scope.ListFiles(ctx, &resolve.FileSource{Location: f.location, Options: options, Detect: true})
}

func (f streamFiles) DetectFormat(ctx context.Context, files []listing.File, options map[string]string) (string, error) {
	return text.DetectFormat(ctx, f.scope.Files, files, options)
}

func (f streamFiles) Open(ctx context.Context, files []listing.File, how stream.FileFormat) (plan.Table, error) {
	source := &resolve.FileSource{Name: f.path, Location: f.location, Format: how.Format, Options: how.Options, Schema: how.Schema, Detect: true, Described: how.Described}
	return f.scope.OpenFiles(ctx, source, files)
}
