package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/types"
)

// The values of schemaEvolutionMode.
const addNewColumns, failOnNewColumns, rescue, noEvolution = "addNewColumns", "failOnNewColumns", "rescue", "none"

const rescuedColumn = "_rescued_data"

// FileFormat is how files are read. Without Schema, the options or the files give the columns.
type FileFormat struct {
	Format  string
	Options map[string]string
	Schema  []types.Field
	// Described says that another look at the files tells the user what is detected in them.
	Described bool
}

// fileOptions are the arguments of STREAM read_files or cloud_files.
type fileOptions struct {
	path, format, evolution          string
	includeExisting, allowOverwrites bool
	maxFiles                         int
	maxBytes                         int64
	// allText is Auto Loader's default, where read_files infers types.
	allText bool
	// rest are the options that read_files has without STREAM too, in lower case.
	rest map[string]string
}

func (env *Env) readFileOptions(name string, args []planner.Argument) (*fileOptions, error) {
	positional := []string{"path"}
	if name == "cloud_files" {
		positional = append(positional, "format")
	}
	given, err := NamedArguments(env.Options.Env.Zone, name, args, positional...)
	if err != nil {
		return nil, err
	}
	o, own := &fileOptions{allText: name == "cloud_files", rest: map[string]string{}}, map[string]string{}
	spelled := map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(given)) {
		key, value := strings.TrimPrefix(strings.ToLower(written), "cloudfiles."), given[written]
		if earlier, twice := spelled[key]; twice && given[earlier] != value {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_OPTIONS.CONFLICT", "The options %s and %s contradict each other.", earlier, written)
		}
		switch spelled[key] = written; key {
		case "path", "format", "schemaevolutionmode", "includeexistingfiles", "allowoverwrites", "maxfilespertrigger", "maxbytespertrigger":
			own[key] = value
		case "schemalocation", "usenotifications", "useincrementallisting", "usemanagedfileevents", "backfillinterval", "validateoptions":
			// These say how Auto Loader finds files and where it keeps its notes, and change no result.
		default:
			o.rest[key] = value
		}
	}
	set := option.NewSet(own)
	o.path, o.format = set.Text("path", ""), strings.ToLower(set.Text("format", ""))
	o.includeExisting, o.allowOverwrites = set.Flag("includeExistingFiles", true), set.Flag("allowOverwrites", false)
	o.maxFiles, o.maxBytes = batchLimits(set)
	o.evolution = set.Choice("schemaEvolutionMode", addNewColumns, failOnNewColumns, rescue, noEvolution)
	switch {
	case o.path == "":
		return nil, sqlerr.New("4274K", "REQUIRED_PARAMETER_NOT_FOUND", "%s needs a path.", name)
	case !o.has("schema"):
		o.evolution = cmp.Or(o.evolution, addNewColumns)
	case o.evolution == addNewColumns:
		set.Fail(sqlerr.New(sqlerr.InvalidParameterValue, "CF_ADD_NEW_NOT_SUPPORTED", "New columns are not added to a schema that is given.").WithHint("Give schemaHints instead."))
	}
	o.evolution = cmp.Or(o.evolution, noEvolution)
	return o, set.Err()
}

func (o *fileOptions) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := o.rest[strings.ToLower(name)]; return ok })
}

// optionsFor adds a stream's defaults for a format.
func (o *fileOptions) optionsFor(format string) map[string]string {
	options := maps.Clone(o.rest)
	if format != "csv" && format != "json" {
		delete(options, "infercolumntypes")
		return options
	}
	if o.allText && !o.has("inferColumnTypes", "inferSchema") {
		options["infercolumntypes"] = "false"
	}
	if !o.has("rescuedDataColumn") && (o.evolution == rescue || o.evolution != noEvolution && !o.has("mode", "columnNameOfCorruptRecord")) {
		options["rescueddatacolumn"] = rescuedColumn
	}
	return options
}

// formatOf says how to read files, and adds what they show to known. If thorough, it looks at all their rows.
func (o *fileOptions) formatOf(ctx context.Context, place Files, files []listing.File, known *filesPosition, thorough bool) (how FileFormat, err error) {
	if known.Format = cmp.Or(o.format, known.Format); known.Format == "" && len(files) > 0 {
		if known.Format, err = place.DetectFormat(ctx, files, o.rest); err != nil {
			return how, err
		}
	}
	how = FileFormat{Format: known.Format, Options: o.optionsFor(known.Format)}
	switch {
	case how.Format == "parquet" && o.evolution == rescue:
		return how, sqlerr.Unsupported("schemaEvolutionMode => 'rescue' for Parquet files")
	case how.Format == "text":
		return how, nil
	case how.Format == "" && o.has("schema"):
		// Until a file shows the format, any serves to know the columns.
		return FileFormat{Format: "json", Options: o.optionsFor("json")}, nil
	}
	var fields []types.Field
	if known.Schema != nil {
		t, err := delta.ParseTypeJSON(string(known.Schema))
		if err != nil {
			return how, damaged()
		}
		fields = t.Fields
	}
	if fields, how.Described, err = o.evolve(ctx, place, files, how, fields, thorough); err != nil {
		return how, err
	}
	how.Schema = fields
	delete(how.Options, "schema")
	delete(how.Options, "schemahints")
	known.Schema, err = json.Marshal(delta.TypeJSON(types.Struct(fields...)))
	return how, err
}

// evolve returns the columns that are known after files have been seen, and whether it inferred any from them.
func (o *fileOptions) evolve(ctx context.Context, place Files, files []listing.File, how FileFormat, known []types.Field, thorough bool) (_ []types.Field, inferred bool, _ error) {
	how.Options = maps.Clone(how.Options)
	if o.has("schema") {
		declared, err := place.Open(ctx, files, FileFormat{Format: how.Format, Options: how.Options, Described: true})
		if err != nil {
			return nil, false, err
		}
		// Partition columns that the schema lacks must not vanish from a batch without them.
		known, _ = mergeFields(declared.Fields(), known)
		delete(how.Options, "schema")
	}
	if known != nil && (len(files) == 0 || o.evolution == rescue || o.evolution == noEvolution) {
		return known, false, nil
	}
	if thorough && how.Format != "parquet" && !o.has("samplingRatio") {
		how.Options["samplingratio"] = "1"
	}
	table, err := place.Open(ctx, files, how)
	if known != nil && sqlerr.HasClass(err, "UNABLE_TO_INFER_SCHEMA") {
		return known, false, nil
	} else if err != nil {
		return nil, false, err
	}
	merged, added := mergeFields(known, table.Fields())
	if known != nil && added != nil && o.evolution == failOnNewColumns {
		return nil, false, sqlerr.New("KD003", "UNKNOWN_FIELD_EXCEPTION.NEW_FIELDS_IN_FILE", "New files in %s have the column %s, and schemaEvolutionMode is failOnNewColumns.", o.path, types.Quote(added...))
	}
	if how.Format == "parquet" && known == nil && o.evolution != noEvolution {
		// It stays NULL, since a value that does not fit is an error there, but queries name it.
		merged, _ = mergeFields(merged, []types.Field{{Name: rescuedColumn, Type: types.String}})
	}
	return merged, true, nil
}

// mergeFields adds the fields that known lacks, at any depth, and returns the path of one. No type changes.
func mergeFields(known, found []types.Field) (merged []types.Field, added []string) {
	merged = slices.Clone(known)
	for _, f := range found {
		at := types.FieldIndex(merged, f.Name)
		if at < 0 {
			merged, added = append(merged, types.Field{Name: f.Name, Type: f.Type}), []string{f.Name}
			continue
		}
		if t := merged[at].Type; t.IsNested() && t.Kind == f.Type.Kind {
			inner, path := mergeFields(t.Fields, f.Type.Fields)
			if merged[at].Type = (&types.Type{Kind: t.Kind, Fields: inner}); path != nil {
				added = append([]string{f.Name}, path...)
			}
		}
	}
	return merged, added
}
