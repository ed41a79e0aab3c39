package command

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/lineage"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/txn"
)

// tracing is what a refresh tells about the lineage of its writes.
type tracing struct {
	pipeline, run string
	// rows, if not nil, stands for the plans that are written.
	rows *plan.Query
}

// traceRows has the lineage of a query whose columns are those of w recorded when w commits.
func (e *Env) traceRows(w *txn.Write, query *plan.Query) {
	query = cmp.Or(e.tracing.rows, query)
	var sources [][]planner.SourceColumn
	if len(e.Reads) > 0 {
		sources = planner.Lineage(query.Root, query.Root.Output(), nil)
	}
	e.recordLineage(w, e.Reads, sources)
}

// traceChange is traceRows for a change of rows, in which a column is no source of itself.
func (e *Env) traceChange(w *txn.Write, table *resolve.Object, change *plan.Change) {
	if change.Added != nil {
		e.traceRows(w, change.Added)
		return
	}
	output := change.Query.Root.Output()
	written := make([]*plan.Column, len(change.After))
	for i, place := range change.After {
		written[i] = output[place]
	}
	sources := planner.Lineage(change.Query.Root, written, output[change.Clause])
	reads, target := e.Reads, table.Name.Dotted()
	for i := range sources {
		itself := planner.SourceColumn{Table: target, Column: w.Snapshot.Fields()[i].Name}
		sources[i] = slices.DeleteFunc(sources[i], func(c planner.SourceColumn) bool { return c == itself })
		if slices.ContainsFunc(sources[i], func(c planner.SourceColumn) bool { return c.Table == target }) &&
			!slices.ContainsFunc(reads, func(r resolve.Read) bool { return r.Table == target }) {
			reads = append(slices.Clip(reads), resolve.Read{Object: table, Table: target})
		}
	}
	e.recordLineage(w, reads, sources)
}

// traceCopy is traceRows for a write that takes over the files of the one table that it read.
func (e *Env) traceCopy(w *txn.Write, table string) {
	var sources [][]planner.SourceColumn
	for _, f := range w.Snapshot.Fields() {
		sources = append(sources, []planner.SourceColumn{{Table: table, Column: f.Name}})
	}
	e.recordLineage(w, e.Reads, sources)
}

// recordLineage takes the sources of each column of w.
func (e *Env) recordLineage(w *txn.Write, reads []resolve.Read, columns [][]planner.SourceColumn) {
	target := w.Target()
	write := &lineage.Write{Target: datasetOf(target.Entry, target.Location), User: e.User, Pipeline: e.tracing.pipeline}
	places := map[string]int{}
	for _, read := range reads {
		places[read.Table] = len(write.Sources)
		write.Sources = append(write.Sources, lineage.Source{Dataset: datasetOf(read.Entry, read.Location), Indirect: read.Indirect})
	}
	for i, f := range w.Snapshot.Fields()[:min(len(columns), len(w.Snapshot.Fields()))] {
		for _, c := range columns[i] {
			if place, read := places[c.Table]; read {
				write.Sources[place].Columns = append(write.Sources[place].Columns, [2]string{c.Column, f.Name})
			}
		}
	}
	w.AfterCommit(e.Lineage.Prepare(write, lineage.Origin{Statement: e.StatementID, Run: e.tracing.run}))
}

func datasetOf(entry *catalog.Entry, location string) lineage.Dataset {
	if entry == nil {
		return lineage.Dataset{Type: lineage.Path, Path: location}
	}
	d := lineage.Dataset{Type: lineage.Table, Name: entry.Name, ID: entry.ID, Path: entry.Location}
	switch {
	case entry.Kind == catalog.KindView:
		d.Type = lineage.View
	case entry.Dataset != nil && entry.Dataset.Streaming:
		d.Type = lineage.StreamingTable
	case entry.Dataset != nil:
		d.Type = lineage.MaterializedView
	}
	return d
}
