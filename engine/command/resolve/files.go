package resolve

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/storage/text"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

// FileSource is plain files, and how to read them.
type FileSource struct {
	// Name is for plans and messages. Without it they show Location.
	Name string
	// Location is a file, a directory or a glob, as the function Location returns it.
	Location string
	// Format is csv, json, text or parquet, in any case. With Detect it may be empty.
	Format string
	// Options have Spark's names, in any case. One that cannot be honoured is an error.
	Options map[string]string
	// Schema, unless nil, is the columns, as the option schema gives them.
	Schema []types.Field
	// Types gives the types of those of its columns that text files or directories turn out to have.
	Types []types.Field
	// Detect finds out what Options leave open, and fails on a value that does not fit, as read_files
	// does. Without it the defaults are Spark's.
	Detect bool
	// Described says that the user has been told what is detected in these files.
	Described bool
}

// with returns f with these options in place of its own, if there are any.
func (f *FileSource) with(options []ast.Property) *FileSource {
	if len(options) == 0 {
		return f
	}
	changed := *f
	changed.Options = map[string]string{}
	for _, o := range options {
		changed.Options[o.Key] = o.Value
	}
	return &changed
}

// RequireFiles fails unless the user may read the files of a location or glob.
func (s *Scope) RequireFiles(ctx context.Context, location string) error {
	return s.requireFiles(ctx, s.Rights, location)
}

func (s *Scope) requireFiles(ctx context.Context, r *access.Rights, location string) error {
	root := listing.Root(location)
	// A grant may be on a directory that has a bracket in its name.
	if err := r.RequireAt(root, s.Reserved, access.ReadFiles); err != nil {
		if root = location; r.RequireAt(root, s.Reserved, access.ReadFiles) != nil {
			return err
		}
	}
	access.Admit(ctx, root, false, false)
	return nil
}

// ReadFiles is ListFiles and then OpenFiles.
func (s *Scope) ReadFiles(ctx context.Context, source *FileSource) (plan.Table, error) {
	files, err := s.ListFiles(ctx, source)
	if err != nil {
		return nil, err
	}
	return s.OpenFiles(ctx, source, files)
}

// ListFiles returns the files of a source in the order of their paths. An empty directory has none,
// and a path that stands for nothing is the error PATH_NOT_FOUND. The caller checks privileges.
func (s *Scope) ListFiles(ctx context.Context, source *FileSource) ([]listing.File, error) {
	set := option.NewSet(source.Options)
	options := s.listingOptions(source, set)
	if err := set.Err(); err != nil {
		return nil, err
	}
	var passed []string
	options.Passed = func(dir string) { passed = append(passed, dir) }
	files, err := listing.List(ctx, s.Files, source.Location, options)
	s.watchFiles(ctx, source, options, files)
	if len(passed) > 0 {
		s.Notice("Directories such as " + passed[0] + " are not read, as they are not named key=value. The option recursiveFileLookup reads them.")
	}
	return files, err
}

func (s *Scope) listingOptions(source *FileSource, set *option.Set) listing.Options {
	options := listing.Options{Recursive: source.Detect, BaseAtRoot: source.Detect}
	if recursive := set.Switch("recursiveFileLookup"); recursive != nil {
		options.Recursive, options.NoPartitions = *recursive, *recursive
	}
	var err error
	if glob, given := set.Lookup("pathGlobFilter", "fileNamePattern"); given {
		options.Names, err = listing.NewPattern(glob)
		set.Fail(err)
	}
	if base, given := set.Lookup("basePath"); given {
		options.Base, err = Location(base)
		set.Fail(err)
	}
	zone := s.zoneOption(source)
	bound := func(name string) time.Time {
		value, given := set.Lookup(name)
		if !given {
			return time.Time{}
		}
		micros, ok := datetime.ParseTimestamp(strings.Replace(value, " UTC+", "+", 1), zone)
		if !ok {
			set.Invalid(name, "a timestamp, such as 2024-01-31T12:00:00")
		}
		return time.UnixMicro(micros)
	}
	options.After, options.Before = bound("modifiedAfter"), bound("modifiedBefore")
	return options
}

// zoneOption returns the zone of times that name none. OpenFiles reports a bad one.
func (s *Scope) zoneOption(source *FileSource) *time.Location {
	if name, given := option.NewSet(source.Options).Lookup("timeZone"); given {
		if zone, err := datetime.LoadZone(name); err == nil {
			return zone
		}
	}
	return s.Zone
}

// OpenFiles returns any files that ListFiles found as a table to plan with. It reads as much of
// them as it takes to know the columns. The caller checks privileges.
func (s *Scope) OpenFiles(ctx context.Context, source *FileSource, list []listing.File) (plan.Table, error) {
	set := option.NewSet(source.Options)
	s.listingOptions(source, set)
	files := exec.Files{Name: source.Name, List: list, Schema: source.Schema, Types: source.Types, Lenient: source.Detect, Zone: s.zoneOption(source)}
	if files.Name == "" {
		files.Name = source.Location
	}
	s.addRead(Read{Object: &Object{Location: source.Location}, Table: files.Name})
	hints := columnOptions(set, &files)
	files.Types = append(hints.Columns(), files.Types...)
	format := formatOption(source, set)
	if err := set.Err(); err != nil {
		return nil, err
	}
	if len(list) == 0 && files.Schema == nil && format != "text" {
		return nil, sqlerr.New("42KD9", "UNABLE_TO_INFER_SCHEMA", "There is no file to read in %s.", source.Location).
			WithHint("Give the columns, as in read_files(path, schema => 'id INT, name STRING').")
	}
	if format == "" {
		var err error
		if format, err = text.DetectFormat(ctx, s.Files, list, source.Options); err != nil {
			return nil, err
		}
	}
	if format != text.Parquet {
		how := exec.TextFormat{Format: text.NewFormat(format, source.Detect, files.Zone, set), Hints: hints, Notice: s.Notice}
		if err := set.Done(format + " files"); err != nil {
			return nil, err
		}
		if source.Described {
			how.Format.Described()
		}
		how.Key = fmt.Sprintf("%s %t %t %q %q %s %s", format, source.Detect, source.Described, source.Options, files.Zone, types.Struct(files.Schema...).SQL(), types.Struct(files.Types...).SQL())
		return s.Runtime.TextTable(ctx, files, how)
	}
	merge := set.Flag("mergeSchema", source.Detect)
	for _, name := range []string{"datetimeRebaseMode", "int96RebaseMode"} {
		set.Refuse(name, "CORRECTED")
	}
	set.Refuse("rescuedDataColumn")
	if err := set.Done("Parquet files"); err != nil {
		return nil, err
	}
	s.warnIfDelta(ctx, listing.Root(source.Location))
	return s.Runtime.ParquetTable(ctx, files, merge, hints.Apply)
}

func formatOption(source *FileSource, set *option.Set) string {
	format := strings.ToLower(source.Format)
	if named, given := set.Lookup("format"); given && format == "" {
		format = strings.ToLower(named)
	} else if given && !strings.EqualFold(named, format) {
		set.Invalid("format", format+" here")
	}
	switch format {
	case "", "csv", "json", "text", "parquet":
	default:
		set.Fail(sqlerr.Unsupported("The format %s", format).WithHint("The formats are csv, json, text and parquet."))
	}
	return format
}

func (s *Scope) warnIfDelta(ctx context.Context, location string) {
	// A partition's directory is as misleading as the table's own.
	for strings.Contains(path.Base(location), "=") {
		if exists, _ := s.Logs.Exists(ctx, location); exists {
			break
		}
		location = object.Dir(location)
	}
	if exists, _ := s.Logs.Exists(ctx, location); exists {
		s.Notice(location + " is a Delta table. Read as Parquet it shows removed rows too; use delta." + types.Quote(location) + " for its current rows.")
	}
}
