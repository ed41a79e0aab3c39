package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
)

// optionalFrom binds a FROM clause. Without one there is one row.
func (b *binder) optionalFrom(t ast.TableExpr, outer *scope) (*relation, error) {
	if t == nil {
		return &relation{node: oneRow()}, nil
	}
	return b.from(t, outer)
}

// from binds an item of FROM.
func (b *binder) from(t ast.TableExpr, outer *scope) (*relation, error) {
	return b.nestedRelation(func() (*relation, error) { return b.bindFrom(t, outer) })
}

func (b *binder) bindFrom(t ast.TableExpr, outer *scope) (r *relation, err error) {
	var alias *ast.TableAlias
	switch t := t.(type) {
	case *ast.TableRef:
		r, err = b.tableRef(t)
		alias = t.Alias
	case *ast.DerivedTable:
		if r, err = b.query(t.Query, outer); err == nil {
			r = r.qualified()
		}
		alias = t.Alias
	case *ast.CommandTable:
		r, err = b.commandTable(t)
		alias = t.Alias
	case *ast.TableFunc:
		if r, err = b.tableFunc(t, outer); err == nil {
			alias = b.completeAlias(t.Alias, r)
		}
	case *ast.AliasedTable:
		r, err = b.from(t.Input, outer)
		alias = t.Alias
	case *ast.Values:
		r, err = b.values(t, outer, nil)
	case *ast.Join:
		r, err = b.join(t, outer)
	case *ast.LateralView:
		r, err = b.lateralView(t, outer)
	case *ast.Sample:
		r, err = b.sample(t, outer)
	case *ast.Pivot:
		r, err = b.pivot(t, outer)
	case *ast.Unpivot:
		r, err = b.unpivot(t, outer)
	case *ast.Watermark:
		r, err = b.watermark(t, outer)
	case *ast.PipeInput:
		r = b.piped
	}
	if err != nil {
		return nil, sqlerr.Locate(err, t.Position())
	}
	if r, err = r.aliased(alias); err != nil {
		return nil, err
	}
	return withTableOID(withMetadata(t, r)), nil
}

func (b *binder) tableRef(t *ast.TableRef) (*relation, error) {
	ref, travels := Ref{Within: b.view}, t.Version != nil || t.Timestamp != nil
	if !t.Stream {
		ref.Options = t.Options
	}
	var err error
	if ref.Name, err = b.tableName(t.Name); err != nil {
		return nil, err
	}
	if c := b.findCTE(ref.Name); c != nil {
		if travels {
			return nil, sqlerr.Unsupported("Time travel on a common table expression")
		}
		if err := ref.RefuseOptions(); err != nil {
			return nil, err
		}
		return b.useCTE(c, t)
	}
	if t.Stream || b.streaming.all {
		return b.streamRef(t, ref)
	}
	if err := b.travel(t, &ref); err != nil {
		return nil, err
	}
	found, err := b.options.Catalog.Relation(b.ctx, ref)
	if err == nil {
		err = b.uses(found.System)
	}
	switch {
	case err != nil:
		return nil, err
	case found.View == nil:
		return scan(found.Table).originating(found.OID).qualified(qualifierOf(ref, found)...), nil
	case travels:
		return nil, sqlerr.Unsupported("Time travel on a view")
	}
	r, err := b.expandViewAt(found.View, t, false, nil)
	if err != nil {
		// A position in the view's text means nothing in the statement's.
		return nil, sqlerr.From(err).At(t.Position())
	}
	return r.originating(found.OID).qualified(qualifierOf(ref, found)...), nil
}

func (b *binder) tableName(name ast.ObjectName) ([]string, error) {
	if name.Dynamic != nil {
		return b.identifier(name.Dynamic)
	}
	return name.Parts, nil
}

// qualifierOf is the relation's name, but with the schema public if the query found it by that name.
func qualifierOf(ref Ref, found *Relation) []string {
	name := slices.Clone(found.Name)
	if n := len(ref.Name); n >= 2 && len(name) >= 2 && strings.EqualFold(ref.Name[n-2], "public") {
		name[len(name)-2] = "public"
	}
	return name
}

func scan(table plan.Table) *relation {
	n := &plan.Scan{Table: table}
	r := &relation{node: n}
	for i, f := range table.Fields() {
		c := &plan.Column{Name: f.Name, Type: f.Type.Unbounded()}
		if !c.Type.Equal(f.Type) {
			c.Declared = f.Type
		}
		n.Columns, n.Ordinals = append(n.Columns, c), append(n.Ordinals, i)
		r.attrs = append(r.attrs, attribute{name: f.Name, column: c})
	}
	return r
}

func (b *binder) commandTable(t *ast.CommandTable) (*relation, error) {
	table, err := b.options.Catalog.Command(b.ctx, t.Statement, b.view)
	if err == nil {
		err = b.uses(false)
	}
	if err != nil {
		return nil, err
	}
	return scan(table), nil
}
