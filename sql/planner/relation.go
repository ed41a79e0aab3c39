package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// attribute is a name for a column.
type attribute struct {
	qualifier []string
	name      string
	column    *plan.Column
	// hidden marks a column that USING merged. Only a qualified name finds it.
	hidden bool
	// implicit marks a hidden column that its bare name finds too, if no other has that name.
	implicit bool
}

// relation is a plan with names for its columns.
type relation struct {
	node  plan.Node
	attrs []attribute
	// byName indexes attrs once a name has been looked up.
	byName map[string][]attribute
}

func oneRow() plan.Node { return &plan.Values{Rows: &vector.Batch{Len: 1}} }

func isOneRow(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Columns) == 0 && values.Rows.Len == 1
}

func (r *relation) fields() []types.Field {
	var fields []types.Field
	for _, a := range r.visible() {
		fields = append(fields, types.Field{Name: a.name, Type: cmp.Or(a.column.Declared, a.column.Type), Origin: a.column.Origin})
	}
	return fields
}

func (r *relation) visible() []attribute {
	return slices.DeleteFunc(slices.Clone(r.attrs), func(a attribute) bool { return a.hidden })
}

func (r *relation) columns() []*plan.Column {
	columns := []*plan.Column{}
	for _, a := range r.visible() {
		columns = append(columns, a.column)
	}
	return columns
}

// with returns the same names over another node.
func (r *relation) with(node plan.Node) *relation {
	return &relation{node: node, attrs: r.attrs, byName: r.byName}
}

// qualified returns the visible columns under a new table name.
func (r *relation) qualified(qualifier ...string) *relation {
	attrs := r.visible()
	for i := range attrs {
		attrs[i].qualifier = qualifier
	}
	return &relation{node: r.node, attrs: attrs}
}

// renamed gives the visible columns new names, unless there are none.
func (r *relation) renamed(names []string, at ast.Node) (*relation, error) {
	if names == nil {
		return r, nil
	}
	attrs := r.visible()
	if len(names) != len(attrs) {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "ASSIGNMENT_ARITY_MISMATCH",
			"%d column names were given for %d columns.", len(names), len(attrs)).At(at.Position())
	}
	for i := range attrs {
		attrs[i].name = names[i]
	}
	return &relation{node: r.node, attrs: attrs}, nil
}

func (r *relation) aliased(alias *ast.TableAlias) (*relation, error) {
	if alias == nil {
		return r, nil
	}
	return r.qualified(alias.Name).renamed(alias.Columns, alias)
}

func (a attribute) isIn(qualifier []string) bool {
	if len(qualifier) == 3 && strings.EqualFold(qualifier[0], "spark_catalog") {
		qualifier = qualifier[1:]
	}
	extra := len(a.qualifier) - len(qualifier)
	return extra >= 0 && slices.EqualFunc(a.qualifier[extra:], qualifier, strings.EqualFold)
}

// find returns the attribute that the first parts of a name refer to, and the parts after those.
func (r *relation) find(parts []string) (found *attribute, rest []string, err error) {
	if r.byName == nil {
		r.byName = make(map[string][]attribute, len(r.attrs))
		for _, a := range r.attrs {
			key := strings.ToLower(a.name)
			r.byName[key] = append(r.byName[key], a)
		}
	}
	for split := min(len(parts)-1, 3); split >= 0; split-- {
		for _, a := range r.byName[strings.ToLower(parts[split])] {
			if !a.isIn(parts[:split]) || a.hidden && !a.implicit && split == 0 || a.implicit && found != nil && !found.implicit {
				continue
			}
			if found != nil && found.column != a.column && found.implicit == a.implicit {
				return nil, nil, sqlerr.New(sqlerr.AmbiguousColumn, "AMBIGUOUS_REFERENCE", "The name %s is ambiguous: it could be %s or %s.",
					types.Quote(parts[:split+1]...), found.fullName(), a.fullName())
			}
			found = &a
		}
		if found != nil {
			return found, parts[split+1:], nil
		}
	}
	return nil, nil, nil
}

func (a attribute) fullName() string {
	return types.Quote(append(slices.Clone(a.qualifier[max(0, len(a.qualifier)-1):]), a.name)...)
}

func relationOf(n plan.Node, columns ...*plan.Column) *relation {
	return &relation{node: n, attrs: attributesOf(columns)}
}

func attributesOf(columns []*plan.Column, qualifier ...string) []attribute {
	attrs := make([]attribute, len(columns))
	for i, c := range columns {
		attrs[i] = attribute{qualifier: qualifier, name: c.Name, column: c}
	}
	return attrs
}

// over returns the visible names of r for other columns.
func (r *relation) over(node plan.Node, columns []*plan.Column) *relation {
	attrs := r.visible()
	for i := range attrs {
		attrs[i].column = columns[i]
	}
	return &relation{node: node, attrs: attrs}
}
