package pipeline

import (
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

// node is a dataset or a view of a pipeline.
type node struct {
	name catalog.Name
	text Text
	// One of dataset and view is set.
	dataset *Dataset
	view    *ast.CreateView
	// inputs are the nodes that it reads.
	inputs []*node
	state  nodeState
}

type nodeState uint8

const (
	unchecked nodeState = iota
	checking
	// known says that its columns are, so that what reads it can be checked.
	known
	unknown
	failed
)

// graph is a pipeline's datasets and views.
type graph struct {
	*source
	nodes  []*node
	byName map[string]*node
	// order has the nodes after their inputs, once they are validated.
	order []*node
	// departed are the pipeline's tables and views that it no longer declares, by name.
	departed map[string]*departure
}

// newGraph joins flows to their tables. canonical spells a full name in one way.
func newGraph(s *source, canonical func(catalog.Name) catalog.Name) *graph {
	g := &graph{source: s, byName: map[string]*node{}}
	for i, d := range s.statements {
		if len(d.name) > 1 {
			s.statements[i].name = canonical(d.name)
		}
	}
	for _, d := range s.statements {
		switch statement := d.statement.(type) {
		case *ast.CreateDataset:
			g.add(&node{name: d.name, text: d.text, dataset: NewDataset(d.name, statement, d.text)})
		case *ast.CreateView:
			g.add(&node{name: d.name, text: d.text, view: statement})
		}
	}
	for _, d := range s.statements {
		if flow, ok := d.statement.(*ast.CreateFlow); ok {
			if err := g.addFlow(d, flow); err != nil {
				g.problems.add(d.name, d.text, err)
			}
		}
	}
	return g
}

func (g *graph) add(n *node) {
	other := g.byName[nameKey(n.name)]
	// A temporary view would hide a dataset of the same name.
	for _, earlier := range g.nodes {
		if len(earlier.name) != len(n.name) && strings.EqualFold(earlier.name.Last(), n.name.Last()) && (earlier.isLocal() && n.isLocal()) {
			other = earlier
		}
	}
	if other != nil {
		g.problems.add(n.name, n.text, sqlerr.New(sqlerr.DuplicateTable, "PIPELINE_DUPLICATE_IDENTIFIERS", "The name is declared twice. The first is %s",
			strings.TrimSuffix(problem{file: other.text.file, line: other.text.line}.where(), ": ")+"."))
		return
	}
	g.nodes, g.byName[nameKey(n.name)] = append(g.nodes, n), n
}

// isLocal reports whether its own statement could name it by one part.
func (n *node) isLocal() bool {
	return len(n.name) == 1 || n.name.Parent().Equal(catalog.Name{n.text.Catalog, n.text.SearchPath[0]})
}

func (g *graph) addFlow(d declared, flow *ast.CreateFlow) error {
	target := g.byName[nameKey(d.name)]
	if target == nil || target.dataset == nil {
		return sqlerr.New(sqlerr.UndefinedTable, "TABLE_OR_VIEW_NOT_FOUND", "A flow needs a streaming table that its pipeline declares, and %s is none.", d.name).
			WithHint("Add CREATE OR REFRESH STREAMING TABLE %s.", d.name.Last()).At(flow.Target.Position())
	}
	_, err := target.dataset.AddFlow(flow, d.text)
	return err
}
