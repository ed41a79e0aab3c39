package system

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// column gives a value of vector.Builder.AppendValue for each item of a list. Empty text stands for NULL.
type column[T any] struct {
	name  string
	t     *types.Type
	value func(T) any
}

// listedRelation is a table of the catalog system, with a row for each item that list gives when it is scanned.
func listedRelation[T any](name catalog.Name, columns []column[T], guess int, list func(exec.Demand) []T) *planner.Relation {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = types.Field{Name: c.name, Type: c.t}
	}
	table := exec.LazyTable(name.Dotted(), fields, exec.Guess{Rows: float64(guess)}, func(_ context.Context, demand exec.Demand) (*vector.Batch, error) {
		items := list(demand)
		rows := &vector.Batch{Len: len(items)}
		for _, ordinal := range demand.Ordinals {
			rows.Cols = append(rows.Cols, columns[ordinal].build(items))
		}
		return rows, nil
	})
	return &planner.Relation{Name: name, Table: table}
}

func (c column[T]) build(items []T) *vector.Vector {
	b := vector.NewBuilder(nil, c.t, len(items))
	for _, item := range items {
		if value := c.value(item); value == "" {
			b.AppendValue(nil)
		} else {
			b.AppendValue(value)
		}
	}
	return b.Vector()
}
