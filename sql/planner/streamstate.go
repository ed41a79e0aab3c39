package planner

import (
	"strings"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// share returns a function that gives the rows any number of times, each in columns of its own.
func (in *incremental) share(rows rowSet) func() rowSet {
	again := in.reusable("batch", rows.node, rows.columns)
	return func() rowSet {
		node, columns := again()
		return rowSet{node, columns}
	}
}

// recall returns the state of the next operator, which must then call keep. Its shape tells the
// state of a query that has since been changed from this one's.
func (in *incremental) recall(operator string, meaning []plan.Expr, like []*plan.Column) (rowSet, error) {
	shape := []string{operator}
	for _, e := range meaning {
		// The case of a name makes no difference, but that of a string does.
		shape = append(shape, strings.ToLower(plan.StoredText(e)))
		plan.Any(e, func(part plan.Expr) bool {
			if c, ok := part.(*plan.Const); ok && c.Value.Type.Contains(types.KindString) {
				shape = append(shape, plan.StoredText(c))
			}
			return false
		})
	}
	fields := make([]types.Field, len(like))
	for i, c := range like {
		fields[i], shape = types.Field{Name: c.Name, Type: c.Type}, append(shape, c.Type.SQL())
	}
	table, err := in.Inputs.State(len(in.states), strings.Join(shape, "; "), fields)
	if err != nil {
		return rowSet{}, err
	}
	r := scan(table)
	return rowSet{r.node, r.columns()}, nil
}

func (in *incremental) keep(rows rowSet) {
	in.states = append(in.states, relationOf(rows.node, rows.columns...))
}

// reached is whether a watermark has reached an event time or the end of a window. It is never NULL.
func (in *incremental) reached(watermark int64, time plan.Expr) plan.Expr {
	if watermark == NoWatermark {
		return boolConst(false)
	}
	if time.DataType().Kind == types.KindStruct {
		time = &plan.Field{Struct: time, Index: 1}
	}
	return coalesce(must(in.call("<=", time, timeConst(time.DataType(), watermark))), boolConst(false))
}

func timeConst(t *types.Type, micros int64) plan.Expr {
	return &plan.Const{Value: vector.Of(t, micros)}
}

// open keeps the rows whose column at is beyond a watermark, or all if at is negative.
func (in *incremental) open(rows rowSet, at int, watermark int64) rowSet {
	if at < 0 {
		return rows
	}
	return rows.where(in.not(in.reached(watermark, rows.columns[at])))
}
