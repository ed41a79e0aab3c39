package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (b *binder) setOp(op *ast.SetOp, outer *scope) (*relation, error) {
	var inputs []*relation
	for _, body := range slices.Backward(unionChain(op)) {
		r, err := b.body(body, outer)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, r)
	}
	union, err := b.align(op, inputs)
	if err != nil {
		return nil, sqlerr.Locate(err, op.Position())
	}
	names := inputs[0]
	switch {
	case op.Kind != ast.Union:
		return names.over(b.compareSets(op, union), union.From[0]), nil
	case op.All:
		return names.over(union, union.Columns), nil
	}
	return names.over(distinct(union, union.Columns), union.Columns), nil
}

// align casts the inputs of a set operation to common types, and returns their union.
func (b *binder) align(op *ast.SetOp, inputs []*relation) (*plan.Union, error) {
	union := &plan.Union{From: make([][]*plan.Column, len(inputs))}
	projections := make([]*projection, len(inputs))
	for i, r := range inputs {
		projections[i], union.From[i] = project(r.node), r.columns()
		union.Inputs = append(union.Inputs, projections[i].node)
		if len(union.From[i]) != len(union.From[0]) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "NUM_COLUMNS_MISMATCH", "The first input of %s has %d columns, but input %d has %d.",
				op.Kind, len(union.From[0]), i+1, len(union.From[i]))
		}
	}
	for position, a := range inputs[0].visible() {
		common := a.column.Type
		for i, from := range union.From {
			wider, ok := function.CommonType(b.env, common, namedLike(from[position].Type, common))
			if !ok {
				return nil, sqlerr.New(sqlerr.DatatypeMismatch, "INCOMPATIBLE_COLUMN_TYPE", "Column %d of %s is %s in input %d, but %s before it.",
					position+1, op.Kind, from[position].Type.SQL(), i+1, common.SQL())
			}
			common = wider
		}
		if op.Kind != ast.Union || !op.All {
			if err := checkSetType(common, a.name); err != nil {
				return nil, err
			}
		}
		for i, from := range union.From {
			cast, err := b.cast(from[position], common, function.CastImplicit)
			if err != nil {
				return nil, err
			}
			from[position] = projections[i].add(cast, a.name)
		}
		union.Columns = append(union.Columns, &plan.Column{Name: a.name, Type: common, Declared: declaredByAll(union.From, position)})
	}
	return union, nil
}

// declaredByAll returns the CHAR or VARCHAR type that one column has in every input, or nil.
func declaredByAll(from [][]*plan.Column, position int) *types.Type {
	first := from[0][position].Declared
	for _, columns := range from {
		if t := columns[position].Declared; t == nil || !t.Equal(first) {
			return nil
		}
	}
	return first
}

// namedLike returns t with the field names of model, where the two have one shape.
func namedLike(t, model *types.Type) *types.Type {
	if !t.IsNested() || t.Kind != model.Kind || len(t.Fields) != len(model.Fields) {
		return t
	}
	fields := slices.Clone(model.Fields)
	for i := range fields {
		fields[i].Type = namedLike(t.Fields[i].Type, model.Fields[i].Type)
	}
	return &types.Type{Kind: t.Kind, Fields: fields}
}

func checkSetType(t *types.Type, column string) error {
	for kind, name := range map[types.Kind]string{types.KindMap: "MAP", types.KindVariant: "VARIANT"} {
		if t.Contains(kind) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_"+name+"_TYPE",
				"DISTINCT and set operations can't compare the column %s, which is %s.", types.Quote(column), t.SQL())
		}
	}
	return nil
}

// compareSets plans INTERSECT and EXCEPT as joins. With ALL, equal rows are numbered on each side,
// so that the n-th copy on the left matches only an n-th copy on the right.
func (b *binder) compareSets(op *ast.SetOp, sides *plan.Union) plan.Node {
	join := &plan.Join{Kind: plan.SemiJoin, Left: sides.Inputs[0], Right: sides.Inputs[1], Conds: b.sameValues(sides.From[0], sides.From[1])}
	if op.Kind == ast.Except {
		join.Kind = plan.AntiJoin
	}
	if !op.All {
		join.Left = distinct(join.Left, sides.From[0])
		return join
	}
	var left, right *plan.Column
	join.Left, left = rowNumber(join.Left, sides.From[0], nil)
	join.Right, right = rowNumber(join.Right, sides.From[1], nil)
	join.Conds = append(join.Conds, must(b.call("=", left, right)))
	return join
}

// sameValues returns the conditions that each left column equals its right one, or both are NULL.
func (b *binder) sameValues(left, right []*plan.Column) []plan.Expr {
	conds := make([]plan.Expr, len(left))
	for i := range left {
		conds[i] = &plan.Call{Fn: function.Identical(left[i].Type), Args: []plan.Expr{left[i], right[i]}}
	}
	return conds
}
