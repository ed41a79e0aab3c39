package command

import (
	"context"
	"io"
	"slices"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// CopySource returns the rows that a client sends for those columns. The client is asked for them
// only when the first are wanted.
type CopySource func(fields []types.Field, options *ast.CopyOptions) (exec.Feed, error)

// CopyCodec has PostgreSQL's text, csv and binary formats, whose values are spelled as on the wire.
type CopyCodec interface {
	Decoder(in io.Reader) CopySource
	// Encoder returns a writer that never closes out.
	Encoder(out io.Writer, fields []types.Field, options *ast.CopyOptions) (exec.Writer, error)
}

// CopyFrom returns the command for COPY FROM, which is an INSERT of the client's rows or a file's.
func (e *Env) CopyFrom(s *ast.Copy, client CopySource, codec CopyCodec) (*Command, error) {
	return &Command{Tag: "COPY", Counted: true, Writes: true, Run: func(ctx context.Context) (out Output, err error) {
		switch {
		case s.File == nil:
			out.Count, err = e.copyFeed(ctx, s, client)
		case s.Options.Format.IsPostgres():
			out.Count, err = e.copyFromFile(ctx, s, codec)
		default:
			out.Count, err = e.copyByName(ctx, s)
		}
		return out, err
	}}, nil
}

func (e *Env) copyFeed(ctx context.Context, s *ast.Copy, source CopySource) (int64, error) {
	fields, err := e.copiedFields(ctx, s)
	if err != nil {
		return 0, err
	}
	feed, err := source(fields, &s.Options)
	if err != nil {
		return 0, err
	}
	e.copyInput = exec.FedTable("STDIN", fields, feed)
	insert := &ast.Insert{Span: s.Span, Table: s.Table, Columns: s.Columns, Query: selectFrom(ast.CopyInput(s.Pos), nil)}
	if insert.Columns == nil {
		insert.Columns = identsOf(fields, s.Pos)
	}
	return e.runInsert(ctx, insert)
}

// Relation is part of planner.Catalog.
func (e *Env) Relation(ctx context.Context, ref planner.Ref) (*planner.Relation, error) {
	if e.copyInput != nil && ref.Within == nil && slices.Equal(ref.Name, ast.CopyInput(0).Parts) {
		return &planner.Relation{Name: []string{"input"}, Table: e.copyInput}, nil
	}
	return e.Scope.Relation(ctx, ref)
}

// copiedFields returns the listed columns or else, as in PostgreSQL, all but the generated ones.
func (e *Env) copiedFields(ctx context.Context, s *ast.Copy) ([]types.Field, error) {
	table, err := e.deltaTable(ctx, s.Table, "COPY")
	if err != nil {
		return nil, err
	}
	snapshot, err := e.Definition(ctx, table)
	if err == nil {
		err = resolve.CheckHasColumns(table, snapshot)
	}
	if err != nil {
		return nil, sqlerr.Locate(err, s.Table.Position())
	}
	all := snapshot.Fields()
	var fields []types.Field
	add := func(f types.Field) { fields = append(fields, types.Field{Name: f.Name, Type: f.Type.Unbounded()}) }
	for _, f := range all {
		if s.Columns == nil && f.Metadata[types.GenerationKey] == nil {
			add(f)
		}
	}
	for _, column := range s.Columns {
		i := types.FieldIndex(all, column.Name)
		if i < 0 {
			return nil, noColumn(column.Name, all).At(column.Position())
		}
		add(all[i])
	}
	return fields, nil
}

func identsOf(fields []types.Field, pos ast.Pos) []ast.Ident {
	names := make([]ast.Ident, len(fields))
	for i, f := range fields {
		names[i] = ast.Ident{Pos: pos, Name: f.Name}
	}
	return names
}

// selectFrom is a query for some columns of a table, or for all if there are none.
func selectFrom(table ast.ObjectName, columns []ast.Ident) *ast.Query {
	body := &ast.Select{Pos: table.Pos, From: &ast.TableRef{Pos: table.Pos, Name: table}}
	for _, column := range columns {
		body.Items = append(body.Items, ast.SelectItem{X: &ast.Name{Pos: column.Pos, Parts: []string{column.Name}, Quoted: true}})
	}
	if columns == nil {
		body.Items = []ast.SelectItem{{X: &ast.Star{Pos: table.Pos}}}
	}
	return &ast.Query{Pos: table.Pos, Body: body}
}
