package command

import (
	"context"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline/stream"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/option"
)

func (e *Env) readFiles(ctx context.Context, args []planner.Argument, within *planner.View) (plan.Table, error) {
	source, err := e.readFilesSource(args)
	if err != nil {
		return nil, err
	}
	if err := e.Inside(ctx, within, func(s *resolve.Scope) error { return s.RequireFiles(ctx, source.Location) }); err != nil {
		return nil, err
	}
	e.NoteInput(source.Location, within)
	return e.ReadFiles(ctx, source)
}

// readFilesSource reads the arguments of read_files: a path, and then options by name.
func (e *Env) readFilesSource(args []planner.Argument) (*resolve.FileSource, error) {
	options, err := stream.NamedArguments(e.Zone, "read_files", args, "path")
	if err != nil {
		return nil, err
	}
	path, given := option.NewSet(options).Lookup("path")
	if !given {
		return nil, sqlerr.New("4274K", "REQUIRED_PARAMETER_NOT_FOUND", "read_files needs a path, as in read_files('/data/orders.csv').")
	}
	dropOptions(options, "path")
	location, err := resolve.Location(path)
	return &resolve.FileSource{Name: path, Location: location, Options: options, Detect: true}, err
}
