package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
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
	source := &resolve.FileSource{Options: map[string]string{}, Detect: true}
	seen := map[string]bool{}
	for i, arg := range args {
		name := arg.Keyword
		if i == 0 && name == "" {
			name = "path"
		}
		switch v := arg.Value; {
		case name == "":
			return nil, sqlerr.New("4274K", "UNEXPECTED_POSITIONAL_ARGUMENT", "After the path, read_files takes options by name, as in format => 'csv'.")
		case seen[strings.ToLower(name)]:
			return nil, sqlerr.New("4274K", "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "read_files is given %s twice.", name)
		case v == nil:
			return nil, sqlerr.Unsupported("A parameter as the %s of read_files, whose columns depend on it,", name)
		case v.IsNull(0) || v.Type.IsNested() || v.Type.Kind == types.KindBinary:
			return nil, sqlerr.New("42K09", "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "The %s of read_files must be a string, a number or a boolean, and not NULL.", name)
		}
		seen[strings.ToLower(name)] = true
		v, row := arg.Value.Resolve(0)
		value := string(function.AppendText(nil, v, row, e.Zone))
		if strings.EqualFold(name, "path") {
			source.Name = value
		} else {
			source.Options[name] = value
		}
	}
	if !seen["path"] {
		return nil, sqlerr.New("4274K", "REQUIRED_PARAMETER_NOT_FOUND", "read_files needs a path, as in read_files('/data/orders.csv').")
	}
	var err error
	source.Location, err = resolve.Location(source.Name)
	return source, err
}
