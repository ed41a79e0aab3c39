package planner

import (
	"slices"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// setLevel is calls of PostgreSQL's set-returning functions that advance together. Each is bound as
// an array, and stands as the column that holds its elements.
type setLevel struct {
	arrays  []plan.Expr
	columns []*plan.Column
}

// sets gathers the set-returning calls of a select list. A call that uses another is on a later level.
type sets struct{ levels []setLevel }

func (s *scope) setCall(name string, e *ast.Call) (plan.Expr, error) {
	if s.sets == nil || s.inAggregate || s.variables != nil || s.clause != selectList && s.clause != "GROUP BY" && s.clause != "ORDER BY" {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
			"%s makes rows, so it must stand in FROM, or in the select list outside aggregates.", name)
	}
	array, err := s.scalarCall(name, e)
	if err != nil {
		return nil, err
	}
	depth := 0
	for i, level := range s.sets.levels {
		if plan.SetOf(level.columns).Touches(array) {
			depth = i + 1
		}
	}
	if depth == len(s.sets.levels) {
		s.sets.levels = append(s.sets.levels, setLevel{})
	}
	level := &s.sets.levels[depth]
	if i := slices.IndexFunc(level.arrays, func(other plan.Expr) bool { return plan.Equal(array, other) }); i >= 0 {
		return level.columns[i], nil
	}
	column := &plan.Column{Name: name, Type: array.DataType().Elem()}
	level.arrays, level.columns = append(level.arrays, array), append(level.columns, column)
	return column, nil
}

// steps returns a node for each level, with no input yet.
func (s *sets) steps() (steps []plan.Node) {
	for _, level := range s.levels {
		zip := function.ZipSets(plan.Types(level.arrays), false, false)
		steps = append(steps, &plan.Generate{Array: &plan.Call{Fn: zip, Args: level.arrays}, Columns: level.columns})
	}
	return steps
}

// functionTable binds a set-returning or scalar function in FROM, where the latter makes one row.
func (b *binder) functionTable(name string, t *ast.TableFunc, outer *scope) (*relation, error) {
	arrays, err := b.newScope(nil, outer, "a table function").functionRows(name, t)
	if err != nil {
		return nil, err
	}
	zip := function.ZipSets(plan.Types(arrays), true, t.Ordinality)
	n := &plan.Generate{Input: oneRow(), Array: &plan.Call{Fn: zip, Args: arrays}}
	for _, f := range zip.Result.Elem().Fields {
		if f.Name == "" {
			if f.Name = name; t.Alias != nil && len(arrays) == 1 {
				f.Name = t.Alias.Name
			}
		}
		n.Columns = append(n.Columns, &plan.Column{Name: f.Name, Type: f.Type})
	}
	if len(n.Columns) == 0 {
		return nil, sqlerr.Unsupported("A function in FROM that gives a struct without fields")
	}
	r := &relation{attrs: attributesOf(n.Columns, name)}
	if r.node = b.countingRange(name, arrays[0], t, n.Columns[0]); r.node == nil {
		r.node = b.unnest(n)
	}
	return r, nil
}

// functionRows binds a call as arrays whose elements are its rows.
func (s *scope) functionRows(name string, t *ast.TableFunc) ([]plan.Expr, error) {
	calls := [][]ast.Expr{t.Args}
	if name == "unnest" && len(t.Args) > 1 {
		calls = slices.Collect(slices.Chunk(t.Args, 1))
	}
	var arrays []plan.Expr
	for _, args := range calls {
		call := &ast.Call{Pos: t.Pos, Name: t.Name, Args: args}
		if !function.ReturnsSet(name) {
			name, call = "array", &ast.Call{Pos: t.Pos, Args: []ast.Expr{call}}
		}
		array, err := s.scalarCall(name, call)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, array)
	}
	return arrays, nil
}

// countingRange returns a plan that streams a generate_series of constant integers into column, or nil.
func (b *binder) countingRange(name string, array plan.Expr, t *ast.TableFunc, column *plan.Column) plan.Node {
	call, ok := array.(*plan.Call)
	if !ok || name != "generate_series" || t.Ordinality || !column.Type.IsInteger() {
		return nil
	}
	bounds := [3]int64{2: 1}
	for i, arg := range call.Args {
		if !isConst(arg) || isNullConst(arg) {
			return nil
		}
		bounds[i] = arg.(*plan.Const).Value.Int(0)
	}
	end := bounds[1] + max(-1, min(1, bounds[2]))
	if bounds[2] == 0 || (end > bounds[1]) != (bounds[2] > 0) {
		return nil
	}
	id := &plan.Column{Name: column.Name, Type: types.BigInt}
	p := project(&plan.Range{Column: id, Start: bounds[0], End: end, Step: bounds[2]})
	p.define(column, must(b.cast(id, column.Type, function.CastImplicit)))
	return p.node
}

// completeAlias lets an alias name only the first columns of r, as PostgreSQL does.
func (b *binder) completeAlias(alias *ast.TableAlias, r *relation) *ast.TableAlias {
	if alias == nil || alias.Columns == nil || b.env.Spark {
		return alias
	}
	whole := *alias
	for i, a := range r.visible() {
		if i >= len(alias.Columns) {
			whole.Columns = append(slices.Clip(whole.Columns), a.name)
		}
	}
	return &whole
}
