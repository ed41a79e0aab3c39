package resolve

import (
	"context"

	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
)

// DeltaSource is Relation for a statement that takes over a Delta table's files as they are.
func (s *Scope) DeltaSource(ctx context.Context, ref planner.Ref) (o *Object, snapshot *delta.Snapshot, err error) {
	switch o, err = s.follow(ctx, &ref); {
	case err != nil:
		return nil, nil, err
	case o.IsView() || o.Files != nil:
		return nil, nil, sqlerr.New("0AKDC", "DELTA_CLONE_UNSUPPORTED_SOURCE", "%s is not a Delta table.", o.Name).
			WithHint("CREATE TABLE ... AS SELECT copies the rows of anything.")
	case ref.Version != nil || ref.Timestamp != nil:
		snapshot, err = s.travel(ctx, o.Location, ref)
	default:
		snapshot, err = s.Txn.Read(ctx, o.Location)
	}
	return o, snapshot, s.explainMissing(ctx, o, err)
}

// ChangedTable finds the Delta table whose change feed a query reads.
func (s *Scope) ChangedTable(ctx context.Context, ref planner.Ref) (*Object, *delta.Snapshot, error) {
	o, err := s.follow(ctx, &ref)
	switch {
	case err != nil:
		return nil, nil, err
	case o.IsView() || o.Files != nil:
		return nil, nil, sqlerr.New(sqlerr.WrongObjectType, "DELTA_TABLE_ONLY_OPERATION", "%s is not a Delta table, so it has no change data feed.", o.Name)
	case ref.Version != nil || ref.Timestamp != nil:
		return nil, nil, sqlerr.Unsupported("Time travel on a change data feed")
	}
	snapshot, err := s.Txn.Read(ctx, o.Location)
	return o, snapshot, s.explainMissing(ctx, o, err)
}
