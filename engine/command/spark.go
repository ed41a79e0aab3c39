package command

import (
	"context"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// sends reports whether a query is to run on Spark. One that asks only about this server never does.
func (e *Env) sends(query *plan.Query) (bool, error) {
	switch {
	case !e.OnSpark || spark.AboutServer(query):
		return false, nil
	case e.Spark == nil:
		return false, sqlerr.New("55000", "SPARK_NOT_CONFIGURED", "The engine is 'spark', but this server knows of no cluster.").
			WithHint("Start it with --spark sc://host:port, or SET engine = 'local'.")
	}
	return true, nil
}

func (e *Env) sender() spark.Sender {
	return spark.Sender{Cluster: e.Spark, Runtime: e.Runtime, Env: e.Function}
}

// place returns a plan that gets the rows of query from the connection's engine, and any SQL that it sends.
func (e *Env) place(ctx context.Context, query *plan.Query) ([]string, *plan.Query, error) {
	if sends, err := e.sends(query); !sends {
		return nil, query, err
	}
	sent, job, err := e.sender().Query(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	return job.Lines(), sent, nil
}

// placed has the query of a command run, and be explained, on the connection's engine.
func (e *Env) placed(c *Command) *Command {
	if !e.OnSpark {
		return c
	}
	c.explain = func(ctx context.Context) ([]string, *plan.Query, error) {
		query, err := c.Plan(ctx)
		if err != nil {
			return nil, nil, err
		} else if c.Endless {
			return nil, nil, spark.Refusal("A stream")
		}
		return e.place(ctx, query)
	}
	c.start = func(ctx context.Context) (*plan.Query, error) {
		_, query, err := c.explain(ctx)
		return query, err
	}
	return c
}

// staysHere tells a connection whose engine is Spark that a statement, which does such work, runs here.
func (e *Env) staysHere(name string) {
	if e.OnSpark {
		e.Notice(name + " runs on this server, though the engine is 'spark'.")
	}
}

func (e *Env) checkSentInsert(s *ast.Insert) error {
	switch {
	case !e.OnSpark:
		return nil
	case s.ReplaceWhere != nil:
		return spark.Refusal("INSERT with REPLACE WHERE").At(s.Position())
	case s.Returning != nil:
		return spark.Refusal("INSERT with RETURNING").At(s.Position())
	case s.Directory != nil:
		return spark.Refusal("INSERT OVERWRITE DIRECTORY").At(s.Position())
	}
	return nil
}

// writeQuery is writeRows on the connection's engine.
func (e *Env) writeQuery(ctx context.Context, w *txn.Write, query *plan.Query) (int64, error) {
	if sends, err := e.sends(query); err != nil {
		return 0, err
	} else if !sends {
		return e.writeRows(ctx, w, query)
	}
	g, err := e.guardOf(ctx, w.Snapshot)
	if err != nil {
		return 0, err
	}
	target := spark.Target{Logs: e.Logs, Table: w.Snapshot, Columns: g.columns}
	for _, r := range g.rules {
		target.Rules = append(target.Rules, spark.Rule{Condition: r.condition, Violation: r.violation("")})
	}
	e.traceRows(w, query)
	files, count, err := e.sender().Write(ctx, query, target)
	w.Adopt(files)
	return count, err
}
