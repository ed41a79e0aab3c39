package planner

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

// cte is a named query in scope, linked to those defined before it.
type cte struct {
	name     string
	use      func() (*relation, error)
	previous *cte
}

// with returns a binder that knows the queries of a WITH clause.
func (b *binder) with(w *ast.With, outer *scope) (*binder, error) {
	inner := *b
	for _, c := range w.CTEs {
		deepest := b.deepest
		b.deepest = b.depth
		r, err := inner.cteQuery(c, w.Recursive, outer)
		height := b.deepest - b.depth
		b.deepest = max(b.deepest, deepest)
		if err == nil {
			r, err = r.qualified(c.Name).renamed(c.Columns, c)
		}
		if err != nil {
			return nil, err
		}
		rows := b.reusable(c.Name, r.node, r.columns())
		inner.ctes = &cte{name: c.Name, previous: inner.ctes, use: func() (*relation, error) {
			if !b.reach(height) {
				return nil, errTooDeep
			}
			return r.over(rows()), nil
		}}
	}
	return &inner, nil
}

func (b *binder) cteQuery(c *ast.CTE, recursive bool, outer *scope) (*relation, error) {
	if recursive {
		return b.recursiveCTE(c, outer)
	}
	return b.query(c.Query, outer)
}

func (b *binder) findCTE(name []string) *cte {
	for c := b.ctes; c != nil && len(name) == 1; c = c.previous {
		if strings.EqualFold(c.name, name[0]) {
			return c
		}
	}
	return nil
}
