package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

// showCreateTable quotes strings for the connection's dialect, so that the answer can be run there.
func (e *Env) showCreateTable(s *ast.ShowCreateTable) (*Command, error) {
	return Listing(TextFields("createtab_stmt"), func(ctx context.Context) ([]Row, error) {
		o, d, err := e.describeNamed(ctx, s.Table)
		switch {
		case err != nil:
			return nil, err
		case o.Temp != nil:
			return nil, sqlerr.Locate(notPermanent("SHOW CREATE TABLE", o), s.Table.Position())
		case o.Files != nil && o.Entry != nil:
			return []Row{{e.createFileTableText(o, d)}}, nil
		case o.Files != nil:
			return nil, sqlerr.Unsupported("SHOW CREATE TABLE on plain files").At(s.Table.Position())
		case o.Entry != nil && o.Entry.Dataset != nil:
			return e.createDatasetText(o.Entry)
		case o.IsView():
			return []Row{{e.createViewText(o.Entry)}}, nil
		}
		return []Row{{e.createTableText(o, d)}}, nil
	}), nil
}

func (e *Env) createViewText(view *catalog.Entry) string {
	if view.View.Dialect != e.dialect().String() {
		e.Notice("The view's query is written in the " + view.View.Dialect + " dialect.")
	}
	var columns []string
	for _, c := range view.View.Columns {
		columns = append(columns, types.QuoteIfNeeded(c.Name)+e.commentClause(" ", c.Comment))
	}
	return "CREATE VIEW " + view.Name.Dotted() + block(columns) + e.commentClause("\n", view.Comment) +
		e.propertiesClause(view.Properties) + "\nAS " + parser.RedactDefinition(view.View.SQL) + "\n"
}

func (e *Env) createTableText(o *resolve.Object, d *description) string {
	var elements []string
	for _, f := range d.fields {
		elements = append(elements, e.fieldText(f, " "))
	}
	for _, k := range d.keys {
		elements = append(elements, "CONSTRAINT "+types.QuoteIfNeeded(k.Name)+" "+keyText(k))
	}
	checks, properties := checksOf(d.properties), maps.Clone(d.properties)
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		elements = append(elements, "CONSTRAINT "+types.QuoteIfNeeded(name)+" CHECK ("+e.inDialect(checks[name])+")")
	}
	maps.DeleteFunc(properties, func(key, _ string) bool { return delta.IsCheckKey(key) || delta.IsOwnState(key) })
	text := "CREATE TABLE " + o.Name.Dotted() + block(elements) + "\nUSING delta"
	if len(d.partitions) > 0 {
		text += "\nPARTITIONED BY " + nameList(d.partitions)
	}
	if len(d.clustering) > 0 {
		text += "\nCLUSTER BY (" + strings.Join(dottedPaths(d.clustering), ", ") + ")"
	}
	text += e.commentClause("\n", d.comment)
	if o.Entry != nil && o.Entry.Kind == catalog.KindExternal {
		text += "\nLOCATION " + parser.QuoteString(o.Location, e.dialect())
	}
	return text + e.propertiesClause(properties) + "\n"
}

func (e *Env) fieldText(f types.Field, separator string) string {
	text := types.QuoteIfNeeded(f.Name) + separator + e.typeText(f.Type)
	if f.NotNull {
		text += " NOT NULL"
	}
	text += generationClause(withMetadata(f, types.GenerationKey, e.inDialect(generationOf(f))))
	return text + clause(" DEFAULT ", e.inDialect(defaultOf(f))) + e.commentClause(" ", commentOf(f))
}

func generationClause(f types.Field) string {
	if id, ok := planner.IdentityOf(f); ok {
		when := map[bool]string{true: "ALWAYS", false: "BY DEFAULT"}[id.Always]
		return fmt.Sprintf(" GENERATED %s AS IDENTITY (START WITH %d INCREMENT BY %d)", when, id.Start, id.Step)
	}
	if text := generationOf(f); text != "" {
		return " GENERATED ALWAYS AS (" + text + ")"
	}
	return ""
}

// typeText is Type.SQL with the comments and NOT NULL of nested fields.
func (e *Env) typeText(t *types.Type) string {
	if !t.IsNested() {
		return t.SQL()
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if t.Kind == types.KindStruct {
			parts[i] = e.fieldText(f, ": ")
		} else {
			parts[i] = e.typeText(f.Type)
		}
	}
	kind, _, _ := strings.Cut(t.SQL(), "<")
	return kind + "<" + strings.Join(parts, ", ") + ">"
}

// inDialect requotes the strings in an expression from a table's log, if they would be misread.
func (e *Env) inDialect(text string) string {
	if e.Function.Spark || !strings.ContainsAny(text, `\"`) {
		return text
	}
	if x, err := parser.ParseExpr(text, ast.DialectSpark); err == nil {
		if requoted, err := parser.FormatExpr(x, e.dialect()); err == nil {
			return requoted
		}
	}
	return text
}

func (e *Env) commentClause(before, comment string) string {
	if comment == "" {
		return ""
	}
	return before + "COMMENT " + parser.QuoteString(comment, e.dialect())
}

func (e *Env) propertiesClause(values map[string]string) string {
	return clause("\nTBLPROPERTIES", e.pairsBlock(values))
}

func (e *Env) pairsBlock(values map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, parser.QuoteString(key, e.dialect())+" = "+parser.QuoteString(values[key], e.dialect()))
	}
	return block(pairs)
}

// clause is empty if text is.
func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return keyword + text
}

// block puts items in parentheses, one on a line.
func block(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " (\n  " + strings.Join(items, ",\n  ") + ")"
}

func nameList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = types.QuoteIfNeeded(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}
