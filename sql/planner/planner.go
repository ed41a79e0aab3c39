// Package planner turns syntax trees into plans: it resolves names, coerces types, turns
// subqueries into joins, applies rewrite rules and orders joins.
package planner

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Options is what a statement is planned against.
type Options struct {
	Env     *function.Env
	Catalog Catalog
	// Params are the values of $1, $2 and so on, one row each. A plan that uses one that is nil or
	// missing can be described but not run.
	Params []*vector.Vector
	// ParamTypes are their declared types. One that is nil or missing is inferred.
	ParamTypes []*types.Type
	// NamedParams are the values of :name, by name in lower case.
	NamedParams map[string]*vector.Vector
	// RecursionLevels, if not 0, bounds a recursive query that names no bound itself.
	RecursionLevels int
	// SkipRewrites turns off the rules that only make a plan faster.
	SkipRewrites bool
	// MergeSchema says that the target's columns have been merged with those of the rows written.
	MergeSchema bool
	// Identities hands out the values of identity columns. If it is nil, nobody learns which were taken.
	Identities *Identities
	// Stream, if not nil, lets one query of the statement read streams.
	Stream *Stream
	// Memory, if not nil, is charged for a large plan while it is made. After an error the caller releases it.
	Memory Memory
	// Run, if not nil, returns the only row of a query whose answer planning needs.
	Run func(context.Context, *plan.Query) ([]*vector.Vector, error)
}

// binder resolves one query text: a statement, or the body of a view in it.
type binder struct {
	*statement
	env  *function.Env
	view *View
	// caller is the binder that is expanding this view.
	caller *binder
	ctes   *cte
	// params are the arguments of the function whose body this is.
	params []output
	// piped is the rows that enter the pipe operator being bound.
	piped *relation
	// use is set while the relations decide by whose rules a query is bound.
	use *relationUse
	// streaming is set inside the query that may read streams.
	streaming streamScope
}

// statement is what the binders of one statement share.
type statement struct {
	ctx        context.Context
	options    Options
	paramTypes []*types.Type
	// untyped has what the columns are made of whose types wait on a parameter's.
	untyped map[*plan.Column]plan.Expr
	// batch is what binding made of the query of Options.Stream.
	batch *incremental
	// hops counts how far each condition has been pushed.
	hops    map[plan.Expr]int
	folding *vector.Arena
	effort
}

func newBinder(ctx context.Context, opts Options) *binder {
	s := &statement{ctx: ctx, options: opts, paramTypes: append([]*types.Type(nil), opts.ParamTypes...)}
	return &binder{statement: s, env: opts.Env}
}

// Query plans a query.
func Query(ctx context.Context, opts Options, q *ast.Query) (*plan.Query, error) {
	b := newBinder(ctx, opts)
	r, err := b.wholeQuery(q)
	if err != nil {
		return nil, err
	}
	return b.finish(r)
}

// Constant evaluates an expression that uses no table.
func Constant(ctx context.Context, opts Options, e ast.Expr) (*vector.Vector, error) {
	b := newBinder(ctx, opts)
	bound, err := b.newScope(nil, nil, "a constant").expr(e)
	if err != nil {
		return nil, err
	}
	value, err := b.evaluate(bound)
	if err != nil {
		return nil, sqlerr.Locate(err, e.Position())
	}
	return value.Flat(nil), nil
}

func (b *binder) finish(r *relation) (*plan.Query, error) {
	q := &plan.Query{ParamTypes: b.paramTypes}
	for i, t := range q.ParamTypes {
		if t == nil {
			q.ParamTypes[i] = types.String
		}
	}
	q.Fields, q.Root = r.fields(), b.optimize(r.node, r.columns())
	if b.releaseMemory(); b.stopped() != nil {
		return nil, b.stopped()
	}
	return q, b.nameOIDs(q.Fields)
}
