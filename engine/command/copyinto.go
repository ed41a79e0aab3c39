package command

import (
	"context"
	"strconv"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

var copyIntoFields = bigintFields("num_affected_rows", "num_inserted_rows", "num_skipped_corrupt_files")

// load is a COPY INTO whose options have been read.
type load struct {
	*Env
	*ast.CopyInto
	source resolve.FileSource
	// force loads the files that the table has had already, and untracked leaves no record of any.
	force, untracked bool
}

func (e *Env) newLoad(s *ast.CopyInto) (*load, error) {
	if !isFileFormat(s.Format) {
		return nil, sqlerr.Unsupported("COPY INTO from the format %s", s.Format).WithHint("The formats are CSV, JSON, TEXT and PARQUET.")
	}
	options := option.NewSet(optionMap(s.CopyOptions))
	l := &load{Env: e, CopyInto: s, force: options.Flag("force", false)}
	e.MergeSchema = options.Flag("mergeSchema", e.MergeSchema)
	if err := options.Done("COPY_OPTIONS"); err != nil {
		return nil, err
	}
	location, err := resolve.Location(s.Path)
	l.source = resolve.FileSource{Location: location, Format: s.Format, Options: optionMap(s.FormatOptions), Detect: true}
	return l, err
}

func (e *Env) copyInto(s *ast.CopyInto) (*Command, error) {
	l, err := e.newLoad(s)
	if err != nil {
		return nil, sqlerr.Locate(err, s.Position())
	}
	if s.Validate {
		return &Command{Tag: "SELECT", Counted: true, Plan: l.plan, start: l.validate}, nil
	}
	// libpq complains of any tag that starts with COPY and does not go on with a number.
	c := &Command{Tag: "COPY", Counted: true, Writes: true, Fields: copyIntoFields, Run: func(ctx context.Context) (Output, error) {
		count, err := l.run(ctx)
		rows := vector.Of(types.BigInt, count)
		result := &vector.Batch{Len: 1, Cols: []*vector.Vector{rows, rows, vector.Of(types.BigInt, int64(0))}}
		return Output{Rows: result, Count: count}, sqlerr.Locate(err, s.Position())
	}}
	c.Plan = l.plan
	return c, nil
}

func (l *load) plan(ctx context.Context) (*plan.Query, error) {
	query, _, err := l.rehearse(ctx)
	return query, err
}

// copyByName is COPY FROM a file of JSON or Parquet. Like the other formats, it loads the file each time.
func (e *Env) copyByName(ctx context.Context, s *ast.Copy) (int64, error) {
	into := &ast.CopyInto{Span: s.Span, Table: s.Table, Columns: s.Columns, Path: *s.File, Format: "json"}
	if s.Options.Format == ast.CopyParquet {
		into.Format = "parquet"
	}
	l, err := e.newLoad(into)
	if err != nil {
		return 0, err
	}
	l.untracked = true
	return l.run(ctx)
}

func (l *load) run(ctx context.Context) (int64, error) {
	table, before, err := l.writeTarget(ctx, l.Table, "COPY INTO")
	if err != nil {
		return 0, err
	}
	l.MergeSchema = l.MergeSchema || len(before.Fields()) == 0
	w, err := l.Txn.Write(ctx, txn.Target{Location: table.Location, Entry: table.Entry, Appends: !l.MergeSchema})
	if err != nil {
		return 0, err
	}
	defer w.Abort()
	if done, err := l.repeats(w); done || err != nil {
		return 0, err
	}
	files, unrecorded, err := l.pendingFiles(ctx, w.Snapshot)
	if err != nil || len(files) == 0 {
		return 0, err
	}
	var query *plan.Query
	if query, w.Snapshot, err = l.planRows(ctx, w.Snapshot, files); err != nil {
		return 0, err
	}
	count, err := l.writeRows(ctx, w, query)
	if err == nil && len(unrecorded) > 0 {
		err = w.AppendProgress(ctx, loadedFilesKey, encodeLoaded(unrecorded))
	}
	if err != nil {
		return 0, err
	}
	l.stage(w, l.operation(w.Snapshot, files))
	return count, nil
}

func (l *load) operation(table *delta.Snapshot, files []listing.File) delta.Operation {
	if l.untracked {
		return table.WriteOperation(false)
	}
	return delta.Operation{Name: "COPY INTO", Parameters: map[string]string{
		"source": l.source.Location, "fileFormat": l.Format, "force": strconv.FormatBool(l.force), "numSourceFiles": strconv.Itoa(len(files)),
	}}
}

// rehearse plans the rows that run would write, and returns the table as that would leave its columns.
func (l *load) rehearse(ctx context.Context) (*plan.Query, *delta.Snapshot, error) {
	_, table, err := l.writeTarget(ctx, l.Table, "COPY INTO")
	if err != nil {
		return nil, nil, err
	}
	l.MergeSchema = l.MergeSchema || len(table.Fields()) == 0
	files, _, err := l.pendingFiles(ctx, table)
	var query *plan.Query
	if err == nil && len(files) == 0 {
		query, err = l.planPreview(ctx, newValidator(types.Struct(relax(table.Fields())...).Unbounded().Fields))
	} else if err == nil {
		query, table, err = l.planRows(ctx, table, files)
	}
	return query, table, sqlerr.Locate(err, l.Position())
}
