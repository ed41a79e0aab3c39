package command

import (
	"context"
	"io"
	"strings"

	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/text/textout"
	"github.com/deltasql/deltasql/types"
)

// export is a query with the way in which its rows become a file.
type export struct {
	query *plan.Query
	// suffix ends the names that the server chooses.
	suffix string
	// encode starts a file. What it returns never closes out.
	encode func(out io.Writer, team *delta.Team) (exec.Writer, error)
}

// teamOfOne is for a file whose rows come in order. Release its Space.
func teamOfOne(ctx context.Context, rt *exec.Runtime) *delta.Team {
	return delta.NewTeam(rt.Hold(ctx, "export"), 1)
}

// lineOptions are the options of each format that go to the function that makes its lines.
var lineOptions = map[string][]string{
	"csv": {"sep", "delimiter", "quote", "escape", "quoteAll", "escapeQuotes", "escapeFormulas", "nullValue", "emptyValue",
		"ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace", "dateFormat", "timestampFormat", "timestampNTZFormat", "timeZone"},
	"json": {"ignoreNullFields", "pretty", "writeNonAsciiCharacterAsCodePoint", "dateFormat", "timestampFormat", "timestampNTZFormat", "timeZone"},
	"text": nil,
}

// newExport takes a format and its write options by Spark's names, and refuses any other option.
func (e *Env) newExport(ctx context.Context, query *plan.Query, format string, options *option.Set) (x *export, err error) {
	for i, f := range query.Fields {
		if types.FieldIndex(query.Fields, f.Name) != i {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The column %s appears twice.", types.Quote(f.Name))
		}
	}
	if _, isText := lineOptions[format]; isText {
		x, err = e.textExport(ctx, query, format, options)
	} else if format == "parquet" {
		x, err = parquetExport(query, options.Text("compression", "snappy"))
	} else {
		err = sqlerr.Unsupported("Exporting as %s", format).WithHint("The formats are csv, json, text and parquet.")
	}
	if err != nil {
		return nil, err
	}
	return x, options.Done("writing " + format + " files")
}

func parquetExport(query *plan.Query, compression string) (*export, error) {
	fields := relax(query.Fields)
	for i, f := range fields {
		fields[i].Type = f.Type.Unbounded()
	}
	x := &export{query: query, suffix: ".parquet", encode: func(out io.Writer, team *delta.Team) (exec.Writer, error) {
		// A client is sent a copy of each row group, so there must be room for two.
		return parquet.NewWriter(out, fields, parquet.WriterOptions{Compression: compression, Memory: team.Space().Reserve(), Room: team.Room() / 2})
	}}
	_, err := parquet.NewWriter(io.Discard, fields, parquet.WriterOptions{Compression: compression})
	return x, err
}

func (e *Env) textExport(ctx context.Context, query *plan.Query, format string, options *option.Set) (x *export, err error) {
	x = &export{query: query, suffix: "." + strings.Replace(format, "text", "txt", 1)}
	layout := textout.Layout{LineEnd: options.Text("lineSep", "\n")}
	if layout.LineEnd = strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(layout.LineEnd); layout.LineEnd == "" {
		options.Invalid("lineSep", "at least one character")
	} else if format != "text" && strings.Trim(layout.LineEnd, "\r\n") != "" {
		// Only a line break is quoted or escaped where a value holds it.
		options.Invalid("lineSep", `\n, \r\n or \r`)
	}
	if name, given := options.Lookup("encoding", "charset"); given {
		layout.Encoding, err = textout.Encoding(name)
		options.Fail(err)
	}
	passed := map[string]string{}
	for _, name := range lineOptions[format] {
		if value, given := options.Lookup(name); given {
			passed[name] = value
		}
	}
	options.Refuse("locale", "en-US")
	// These are for reading, and often come along.
	options.Lookup("multiLine")
	options.Lookup("inferSchema")
	if err = checkTextColumns(query.Fields, format); err == nil && format != "text" {
		x.query, err = planner.Lines(ctx, e.options(), query, "to_"+format, passed)
	}
	if err == nil && format == "csv" && options.Flag("header", false) {
		layout.Header, err = planner.HeaderLine(ctx, e.options(), query.Fields, passed)
	}
	if err != nil {
		return nil, err
	}
	x.encode = func(out io.Writer, _ *delta.Team) (exec.Writer, error) { return textout.NewWriter(out, layout), nil }
	return x, x.compress(options.Text("compression", "none"))
}

func checkTextColumns(fields []types.Field, format string) error {
	refuse := func(format string, args ...any) *sqlerr.Error {
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", format, args...)
	}
	if format == "text" && (len(fields) != 1 || fields[0].Type.Kind != types.KindString) {
		return refuse("A text file takes one STRING column, and the query has %s.", columnList(fields))
	}
	for _, f := range fields {
		if format == "csv" && (f.Type.IsNested() || f.Type.Kind == types.KindVariant) {
			return refuse("CSV cannot hold the column %s, of type %s.", types.Quote(f.Name), f.Type.SQL()).WithHint("Turn it into text with to_json.")
		}
	}
	return nil
}

// compress makes x compress the whole of each file.
func (x *export) compress(compression string) error {
	suffix, err := textout.Suffix(compression)
	encode := x.encode
	x.suffix += suffix
	x.encode = func(out io.Writer, team *delta.Team) (exec.Writer, error) {
		packed, err := textout.Compress(out, compression)
		if err != nil {
			return nil, err
		}
		rows, err := encode(packed, team)
		return compressedRows{rows, packed}, err
	}
	return err
}

type compressedRows struct {
	exec.Writer
	packed io.Closer
}

func (w compressedRows) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.packed.Close()
}
