package pipeline

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

// defineView stages a view of the pipeline.
func (u *update) defineView(ctx context.Context, n *node) error {
	ctx, statement, err := u.session.Begin(ctx, n.text, u.names)
	if err != nil {
		return err
	}
	view := *n.view
	view.Name, view.Replace, view.IfNotExists = ast.ObjectName{Pos: view.Name.Pos, Parts: n.name, Quoted: true}, true, false
	if view.Temporary {
		return statement.Run(ctx, &view)
	}
	names := statement.Txn.Names()
	existing, err := names.Get(ctx, n.name)
	if err != nil {
		return err
	}
	if existing != nil && existing.PipelineID != u.names.PipelineID &&
		(existing.PipelineID != "" || existing.View == nil || !n.view.Replace && existing.View.SQL != view.QueryText) {
		return sqlerr.New(sqlerr.DuplicateTable, "TABLE_OR_VIEW_ALREADY_EXISTS", "The view %s cannot be made, because another table or view has that name.", n.name)
	}
	if err := statement.Run(ctx, &view); err != nil {
		return err
	}
	entry, err := names.Get(ctx, n.name)
	if err != nil {
		return err
	}
	entry.PipelineID = u.names.PipelineID
	return names.Put(entry)
}

// createSchemas stages the schemas that the nodes need and that do not exist.
func (u *update) createSchemas(ctx context.Context, g *graph) {
	var seen []catalog.Name
	for _, n := range g.nodes {
		if len(n.name) == 1 || slices.ContainsFunc(seen, n.name.Parent().Equal) {
			continue
		}
		seen = append(seen, n.name.Parent())
		if err := u.createSchema(ctx, n); err != nil {
			g.problems.add(n.name, n.text, err)
		}
	}
}

func (u *update) createSchema(ctx context.Context, n *node) error {
	ctx, statement, err := u.session.Begin(ctx, n.text, u.names)
	if err != nil {
		return err
	}
	if schema, err := statement.Txn.Names().Get(ctx, n.name.Parent()); schema != nil || err != nil {
		return err
	}
	return statement.Run(ctx, &ast.CreateSchema{Name: ast.ObjectName{Parts: n.name.Parent()}})
}
