package spark

import (
	"context"
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Sender sends the queries of one statement.
type Sender struct {
	Cluster Cluster
	// Runtime prunes the files.
	Runtime *exec.Runtime
	Env     *function.Env
}

// AboutServer reports whether a query asks only about this server: it reads system tables or
// calls functions such as set_config, and reads nothing else.
func AboutServer(q *plan.Query) bool {
	var asks, reads bool
	plan.WalkAll(q.Root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			inMemory := exec.IsInMemory(scan.Table)
			asks, reads = asks || inMemory, reads || !inMemory
		}
		asks = asks || plan.AnyOf(plan.PartsOf(n).Values(), func(e plan.Expr) bool {
			c, ok := e.(*plan.Call)
			return ok && function.AsksServer(c.Fn.Name) || e.DataType().IsOID()
		})
	})
	return asks && !reads
}

// Query returns a plan whose rows are those that the cluster computes for q, and the job that it
// sends when it runs.
func (s Sender) Query(ctx context.Context, q *plan.Query) (*plan.Query, *Job, error) {
	t := newTranslator(ctx, s.Runtime, s.Env)
	scan, output := &plan.Scan{}, q.Root.Output()
	fields, items := make([]types.Field, len(output)), make([]string, len(output))
	body := t.from(q.Root)
	for i, c := range output {
		fields[i], items[i] = types.Field{Name: q.Fields[i].Name, Type: c.Type}, t.column(c)
		scan.Columns, scan.Ordinals = append(scan.Columns, &plan.Column{Name: q.Fields[i].Name, Type: c.Type}), append(scan.Ordinals, i)
	}
	job, err := t.job(t.selectList(items) + body)
	if err != nil {
		return nil, nil, err
	}
	scan.Table = exec.OpenedTable("Spark", fields, func(ctx context.Context) (exec.Feed, func(), error) {
		rows, err := s.Cluster.Query(ctx, job, fields)
		if err != nil {
			return nil, nil, t.explain(err)
		}
		return func(context.Context) (*vector.Batch, error) {
			batch, err := rows.Next()
			return batch, t.explain(err)
		}, rows.Close, nil
	})
	return &plan.Query{Root: scan, Fields: q.Fields, ParamTypes: q.ParamTypes}, job, nil
}

// Lines returns the SQL, and a comment on each input.
func (j *Job) Lines() []string {
	lines := strings.Split(j.SQL, "\n")
	for _, in := range j.Inputs {
		if in.Rows != nil {
			lines = append(lines, fmt.Sprintf("-- %s: sent with the query, rows=%d", in.Name, in.Rows.Len))
		} else {
			lines = append(lines, fmt.Sprintf("-- %s: Parquet, files=%d: %s", in.Name, len(in.Paths), strings.Join(in.Columns, ", ")))
		}
	}
	return lines
}
