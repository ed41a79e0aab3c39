package planner

import (
	"errors"
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
)

// errOtherRules ends an attempt to bind a query once a relation shows that other rules may hold.
var errOtherRules = errors.New("the query must be bound by other rules")

// relationUse is which kinds of relation an attempt to bind a query has resolved.
type relationUse struct {
	system, user bool
	// settled says that the attempt goes on whatever it finds.
	settled bool
}

// uses notes a relation of the query.
func (b *binder) uses(system bool) error {
	u := b.use
	if u == nil {
		return nil
	}
	u.system, u.user = u.system || system, u.user || !system
	if !u.settled && b.env.Postgres == u.user {
		return errOtherRules
	}
	return nil
}

// wholeQuery binds a query that is in no other. If all its tables are system relations, it means
// what it does in PostgreSQL. Only binding finds its tables, so an attempt may have to start over;
// a query whose first table is a user's never does.
func (b *binder) wholeQuery(q *ast.Query) (*relation, error) {
	var refusal error
	if q.Origin != nil {
		refusal = q.Origin.Refusal
	}
	if refusal == nil {
		if r, use, err := b.attempt(q, false, false); use.user || !use.system && err == nil {
			return r, err
		}
	}
	r, use, err := b.asPostgres(q)
	switch onlySystem := use.system && !use.user; {
	case onlySystem && (err == nil || refusal != nil):
		return r, err
	case refusal != nil:
		return nil, refusal
	}
	// The failure may have come before a user's table was reached.
	own, ownUse, ownErr := b.attempt(q, false, true)
	if use.system && !use.user && !ownUse.user {
		return nil, err
	}
	return own, ownErr
}

// asPostgres binds PostgreSQL's reading of q's text or, if that makes no sense, the reading at hand:
// in the spark dialect, "x" may have been meant as a string.
func (b *binder) asPostgres(q *ast.Query) (*relation, relationUse, error) {
	if q.Origin == nil {
		return b.attempt(q, true, false)
	}
	reread, err := parser.ParseAsPostgres(q.Origin)
	if err != nil {
		return b.attempt(q, true, false)
	}
	r, use, err := b.attempt(reread, true, false)
	if err != nil && !use.user && b.env.Spark {
		if r, use, err := b.attempt(q, true, false); err == nil {
			return r, use, nil
		}
	}
	return r, use, err
}

func (b *binder) attempt(q *ast.Query, postgres, settled bool) (*relation, relationUse, error) {
	inner, declared := *b, slices.Clone(b.paramTypes)
	inner.use = &relationUse{settled: settled}
	if postgres {
		env := *b.env
		env.Postgres, env.Spark, env.ANSI = true, false, true
		inner.env = &env
	}
	r, err := inner.query(q, nil)
	if err != nil {
		b.paramTypes = declared
	}
	return r, *inner.use, err
}
