package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (e *Env) showFunctions(s *ast.ShowFunctions) (*Command, error) {
	return Listing(TextFields("function"), func(ctx context.Context) ([]Row, error) {
		schema, err := e.schema(ctx, s.Schema)
		if err != nil {
			return nil, err
		}
		var names []string
		var stored []*catalog.Entry
		if s.System {
			names = function.Names()
		}
		if s.User {
			names = slices.AppendSeq(names, maps.Keys(e.Temp.Functions))
			stored, err = e.Txn.Names().Functions(ctx, schema.Name)
		}
		matches := matcher(s.Pattern)
		names = slices.DeleteFunc(names, func(name string) bool { return !matches(name) })
		for _, entry := range e.Visible(ctx, stored) {
			if matches(entry.Name.Last()) {
				names = append(names, entry.Name.Dotted())
			}
		}
		slices.Sort(names)
		return textRows(names), err
	}), nil
}

func (e *Env) describeFunction(s *ast.DescribeFunction) (*Command, error) {
	return Listing(TextFields("function_desc"), func(ctx context.Context) ([]Row, error) {
		lines, err := e.functionDescription(ctx, s.Name, s.Extended)
		return textRows(lines), err
	}), nil
}

func (e *Env) functionDescription(ctx context.Context, name ast.ObjectName, extended bool) ([]string, error) {
	parts, err := e.parts(ctx, name)
	if err != nil {
		return nil, err
	}
	if f := builtin(parts); f != nil {
		lines := []string{"Function: " + f.Name, "Class: builtin", "Usage: " + f.Name + f.Usage + " - " + f.Help}
		if extended {
			lines = append(lines, "Extended Usage: Family: "+f.Family+". Names: "+strings.Join(f.Names, ", ")+".")
		}
		return lines, nil
	}
	o, err := e.SQLFunction(ctx, parts, nil)
	switch {
	case err != nil:
		return nil, err
	case o == nil:
		return nil, sqlerr.Locate(noFunction(parts), name.Position())
	}
	return e.describeSQLFunction(o.Entry, extended), nil
}

func (e *Env) describeSQLFunction(f *catalog.Entry, extended bool) []string {
	var params, columns []string
	for _, p := range f.Function.Params {
		params = append(params, types.QuoteIfNeeded(p.Name)+" "+p.Type+clause(" DEFAULT ", parser.RedactDefault(p.Default, f.View.SQL))+e.commentClause(" ", p.Comment))
	}
	for _, c := range f.View.Columns {
		columns = append(columns, types.QuoteIfNeeded(c.Name)+" "+c.Type+e.commentClause(" ", c.Comment))
	}
	kind, returns := "TABLE", strings.Join(columns, ", ")
	if !f.Function.IsTable {
		kind, returns = "SCALAR", f.View.Columns[0].Type
	}
	lines := []string{"Function: " + f.Name.Dotted(), "Type: " + kind, "Input: (" + strings.Join(params, ", ") + ")", "Returns: " + returns, clause("Comment: ", f.Comment)}
	if extended {
		lines = append(lines, clause("Owner: ", f.Owner), "Dialect: "+f.View.Dialect, "Body: "+parser.RedactDefinition(f.View.SQL))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
