package spark

import (
	"context"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Rule is a condition that each written row must make true.
type Rule struct {
	Condition plan.Expr
	Violation error
}

// Target is a table that is to get rows.
type Target struct {
	Logs  *delta.Logs
	Table *delta.Snapshot
	// Columns stand for the table's columns in Rules.
	Columns []*plan.Column
	Rules   []Rule
}

// Write has the cluster write the rows of q, which has the table's columns, and returns the files
// to commit. After an error there are none left.
func (s Sender) Write(ctx context.Context, q *plan.Query, to Target) (_ []delta.AddFile, rows int64, err error) {
	batch, err := to.Logs.NewOutsideWrite(ctx, to.Table)
	if err != nil {
		return nil, 0, err
	}
	t := newTranslator(ctx, s.Runtime, s.Env)
	query, destination := t.write(q, to, batch)
	job, err := t.job(query)
	if err != nil {
		return nil, 0, err
	}
	defer func() {
		if err != nil {
			batch.Discard(ctx)
		}
	}()
	if rows, err = s.Cluster.Write(ctx, job, destination); err != nil {
		return nil, 0, t.explain(err)
	}
	files, err := batch.Files(ctx, destination.PartitionBy, parseDirectoryValue)
	if err != nil {
		return nil, 0, err
	}
	var found int64
	for _, f := range files {
		found += f.Rows
	}
	if found != rows {
		return nil, 0, sqlerr.New(sqlerr.IOError, "SPARK_FILES_NOT_FOUND", "Spark wrote %d rows to %s, but this server finds %d there.", rows, batch.Dir, found).
			WithHint("Every machine of the cluster must see the table at the same location as this server does.")
	}
	return files, rows, nil
}

func (t *translator) write(q *plan.Query, to Target, batch *delta.OutsideWrite) (string, Destination) {
	fields := to.Table.Fields()
	rows := t.selectList(t.rename(to.Columns, q.Root.Output())) + t.from(q.Root)
	destination := Destination{Path: hadoopURI(batch.Dir), Fields: slices.Clone(batch.Stored), Compression: batch.Compression}
	var values []string
	for i, column := range batch.Columns {
		value := t.column(to.Columns[column])
		if stored := batch.Stored[i].Type; stored.IsNested() {
			value = t.cast(value, stored)
		}
		values = append(values, value)
	}
	// The checks are part of a value, since as a filter Spark could move them to rows that are never written.
	checks := ""
	for i, f := range fields {
		checks += t.nullChecks(t.column(to.Columns[i]), f)
	}
	for _, r := range to.Rules {
		checks += " WHEN NOT coalesce(" + t.expr(r.Condition) + ", false) THEN " + t.raise(r.Violation)
	}
	if checks != "" {
		values[0] = "CASE" + checks + " ELSE " + values[0] + " END"
	}
	for _, column := range batch.Partitions {
		name := t.fresh("part")
		destination.Fields, destination.PartitionBy = append(destination.Fields, types.Field{Name: name, Type: types.String}), append(destination.PartitionBy, name)
		values = append(values, directoryValue(t.column(to.Columns[column]), fields[column].Type))
	}
	for i, f := range destination.Fields {
		values[i] += " AS " + t.identifier(f.Name)
	}
	return t.selectList(values) + " FROM " + nested(rows), destination
}

// nullChecks returns WHEN clauses that fail for a NULL where the column, or a part of it, is NOT NULL.
func (t *translator) nullChecks(x string, column types.Field) (clauses string) {
	var visit func(f types.Field, path []string, anyValue func(test func(x string) string) string)
	visit = func(f types.Field, path []string, anyValue func(func(string) string) string) {
		if path = append(slices.Clip(path), f.Name); f.NotNull {
			clauses += " WHEN " + anyValue(func(x string) string { return call("isnull", x) }) + " THEN " + t.raise(delta.NotNullViolated(path))
		}
		if !f.Type.IsNested() {
			return
		}
		for i, part := range f.Type.Fields {
			visit(part, path, func(test func(string) string) string {
				return anyValue(func(x string) string {
					switch f.Type.Kind {
					case types.KindStruct:
						return "(" + x + " IS NOT NULL AND " + test(t.field(x, f.Type, i)) + ")"
					case types.KindMap:
						x = call([]string{"map_keys", "map_values"}[i], x)
					}
					return t.each("exists", x, test)
				})
			})
		}
	}
	visit(column, nil, func(test func(string) string) string { return test(x) })
	return clauses
}

// directoryValue spells a partition's value so that no time zone, locale or file system can change it.
func directoryValue(x string, t *types.Type) string {
	switch t.Kind {
	case types.KindString, types.KindBinary:
		return call("hex", x)
	case types.KindTimestamp:
		x = call("unix_micros", x)
	}
	return "CAST(" + x + " AS STRING)"
}

// parseDirectoryValue undoes directoryValue, up to the text that the log would have. A value of nil keeps the text.
func parseDirectoryValue(text string, t *types.Type) (*vector.Vector, error) {
	switch t.Kind {
	case types.KindString, types.KindBinary:
		value, err := hex.DecodeString(text)
		return vector.OfStrings(t, string(value)), err
	case types.KindTimestamp:
		micros, err := strconv.ParseInt(text, 10, 64)
		return vector.Of(t, micros), err
	}
	return nil, nil
}
