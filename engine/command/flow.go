package command

import (
	"context"

	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// changeFlows stages what change makes of a streaming table's flows. They run from its next refresh on.
func (e *Env) changeFlows(ctx context.Context, target ast.ObjectName, change func(*pipeline.Dataset) error) error {
	o, err := e.object(ctx, target)
	if err != nil {
		return err
	}
	if err := checkDataset(o, ast.StreamingTable); err != nil {
		return sqlerr.Locate(err, target.Position())
	}
	if err := pipeline.CheckStandalone(o.Entry); err != nil {
		return sqlerr.Locate(err, target.Position())
	}
	if err := e.needToRedeclare(ctx, o.Entry); err != nil {
		return err
	}
	d, err := pipeline.Load(o.Entry)
	if err != nil {
		return err
	}
	if err := change(d); err != nil {
		return err
	}
	o.Entry.Dataset = d.Stored()
	return e.Txn.Names().Put(o.Entry)
}

func (e *Env) createFlow(s *ast.CreateFlow) (*Command, error) {
	e.Refreshes = true // for the prefix LIVE
	return definition("CREATE FLOW", func(ctx context.Context) error {
		return e.changeFlows(ctx, s.Target, func(d *pipeline.Dataset) error {
			if s.Replace {
				d.RemoveFlow(s.Name)
			}
			if _, err := d.AddFlow(s, pipeline.Text{View: e.body(s.Text)}); err != nil {
				return err
			}
			streams, err := e.checkFlow(ctx, d.Name, s.Flow)
			if err == nil && !streams && !s.Flow.Once {
				return sqlerr.New("42000", "INVALID_FLOW_QUERY_TYPE.BATCH_RELATION_FOR_STREAMING_TABLE", "The flow reads no stream.").
					WithHint("Write STREAM(source), or add ONCE.").At(s.Flow.Query.Position())
			}
			return err
		})
	})
}

func (e *Env) dropFlow(s *ast.DropFlow) (*Command, error) {
	return definition("DROP FLOW", func(ctx context.Context) error {
		return e.changeFlows(ctx, s.Target, func(d *pipeline.Dataset) error {
			switch {
			case d.RemoveFlow(s.Name):
				return nil
			case s.IfExists:
				return e.skip([]string{s.Name}, "does not exist")
			}
			return sqlerr.New(sqlerr.UndefinedObject, "FLOW_NOT_FOUND", "The streaming table %s has no flow %s.", d.Name, types.Quote(s.Name))
		})
	})
}
