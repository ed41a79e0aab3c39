package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

func (e *Env) explain(s *ast.Explain) (*Command, error) {
	inner, err := e.For(s.Statement)
	switch {
	case err != nil:
		return nil, err
	case s.Mode == "CODEGEN" || s.Mode == "COST":
		return nil, sqlerr.Unsupported("EXPLAIN %s", s.Mode).At(s.Position())
	case inner.Plan == nil:
		return nil, sqlerr.Unsupported("EXPLAIN of a statement that holds no query").At(s.Statement.Position())
	case s.Analyze && inner.Run != nil:
		return nil, sqlerr.Unsupported("EXPLAIN ANALYZE of %s", firstWord(s.Statement)).WithHint("Analyze its query alone.").At(s.Statement.Position())
	}
	c := Listing(TextFields("plan"), func(ctx context.Context) ([]Row, error) {
		ctx = object.WithMeter(ctx, object.NewMeter(ctx))
		preface, query, err := inner.explained(ctx)
		if err != nil {
			return nil, err
		}
		if s.Mode != "" {
			e.Notice("A plan has only one form, so EXPLAIN " + s.Mode + " shows the same as EXPLAIN.")
		}
		var text string
		if !s.Analyze {
			text = plan.Explain(query)
		} else if text, err = e.Runtime.Analyze(ctx, query); err != nil {
			return nil, err
		}
		text = strings.Join(append(preface, text), "\n")
		// Spark answers with one value, and PostgreSQL with a row for each line.
		if e.Function.Spark {
			return []Row{{text}}, nil
		}
		var rows []Row
		for line := range strings.SplitSeq(text, "\n") {
			rows = append(rows, Row{line})
		}
		return rows, nil
	})
	c.Tag, c.Counted, c.Plan = "EXPLAIN", false, inner.Plan
	return c, nil
}

func (c *Command) explained(ctx context.Context) (preface []string, query *plan.Query, err error) {
	if c.explain != nil {
		return c.explain(ctx)
	}
	query, err = c.Plan(ctx)
	return nil, query, err
}
