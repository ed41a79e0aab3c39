package command

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// withMetadata returns f with an entry of its metadata set, or removed if value is empty.
func withMetadata(f types.Field, key, value string) types.Field {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	if metadata[key] = value; value == "" {
		delete(metadata, key)
	}
	f.Metadata = metadata
	return f
}

func defaultOf(f types.Field) string {
	text, _ := f.Metadata[types.DefaultKey].(string)
	return text
}

func invalidDefault(kind, format string, args ...any) *sqlerr.Error {
	return sqlerr.New("42623", "INVALID_DEFAULT_VALUE."+kind, format, args...)
}

// withDefault checks a column's default and puts it, in Spark's SQL, into the field's metadata.
func (e *Env) withDefault(ctx context.Context, f types.Field, x *ast.StoredExpr) (types.Field, error) {
	at, name := x.Expr.Position(), types.Quote(f.Name)
	if parser.HoldsQuery(x.Text, e.dialect()) {
		return f, invalidDefault("SUBQUERY_EXPRESSION", "The default of %s cannot hold a subquery.", name).At(at)
	}
	opts := e.options()
	opts.Catalog = builtinsOnly{e}
	if _, err := planner.Query(ctx, opts, selectOf(ast.Pos(at), x.Expr)); err != nil {
		return f, invalidDefault("UNRESOLVED_EXPRESSION", "The default of %s must be made of constants and built-in functions. %s", name, sqlerr.From(err).Message).At(at)
	}
	meant, err := e.stored(ctx, opts, f, x.Expr)
	if err != nil {
		return f, invalidDefault("DATA_TYPE", "The default of %s is no value of the type %s. %s", name, f.Type.SQL(), sqlerr.From(err).Message).At(at)
	}
	text, err := e.sparkText(x)
	if err != nil {
		return f, err
	}
	f = withMetadata(f, types.DefaultKey, text)
	// Taking it as INSERT will shows whether Spark's rules give the text another meaning.
	got, err := e.stored(ctx, opts, f, &ast.Name{Parts: []string{"default"}})
	if err == nil && sameValue(meant, got) {
		return f, nil
	}
	if again, againErr := e.stored(ctx, opts, f, x.Expr); err == nil && againErr == nil && !sameValue(meant, again) {
		return f, nil // such as uuid(), whose values cannot be compared
	}
	return f, invalidDefault("UNRESOLVED_EXPRESSION", "The default of %s is stored as %s, which does not mean the same in Spark's SQL.", name, text).
		WithHint("Write it without PostgreSQL's forms.").At(at)
}

// stored computes what INSERT ... VALUES (x) would put in a column.
func (e *Env) stored(ctx context.Context, opts planner.Options, f types.Field, x ast.Expr) (*vector.Vector, error) {
	insert := &ast.Insert{Query: &ast.Query{Body: &ast.Values{Rows: [][]ast.Expr{{x}}}}}
	query, err := planner.Insert(ctx, opts, insert, []types.Field{f}, nil)
	if err != nil {
		return nil, err
	}
	row, err := e.onlyRow(ctx, query)
	if err != nil {
		return nil, err
	}
	return row[0], nil
}

func sameValue(a, b *vector.Vector) bool {
	return slices.Equal(vector.AppendKey(nil, a, 0), vector.AppendKey(nil, b, 0))
}

// noticeDefaults tells the user when a default has raised a table's protocol without being asked to.
func (e *Env) noticeDefaults(before, after *delta.Snapshot, properties map[string]string) {
	const feature = "allowColumnDefaults"
	has := func(s *delta.Snapshot) bool {
		return s.Protocol() != nil && slices.Contains(s.Protocol().WriterFeatures, feature)
	}
	if has(after) && !has(before) && properties["delta.feature."+feature] == "" {
		e.Notice("Column defaults need the table feature " + feature + ", which is now on. Other writers of this table must support it.")
	}
}
