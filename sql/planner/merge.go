package planner

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

var clauseEffects = map[string]plan.Effect{"DELETE": plan.Deletes, "UPDATE": plan.Updates, "INSERT": plan.Inserts}

// merger plans a MERGE as a join of its source and its target, and a CASE that picks each row's clause.
type merger struct {
	*changer
	stmt   *ast.Merge
	source *relation
	// inSource is true, and so NULL in a joined row that has no part from the source.
	inSource *plan.Column
	// visible is what each kind of clause may name.
	visible [3]*relation
	// conditions are those of the clauses.
	conditions []plan.Expr
}

// Merge plans a MERGE.
func Merge(ctx context.Context, opts Options, stmt *ast.Merge, target Target) (*plan.Change, error) {
	c, err := newBinder(ctx, opts).newChanger(target, stmt.ChangeTarget)
	if err != nil {
		return nil, err
	}
	m := &merger{changer: c, stmt: stmt}
	if err := m.bindSource(); err != nil {
		return nil, err
	}
	on, err := m.mergeCondition(m.visible[ast.Matched], stmt.On)
	if err != nil {
		return nil, err
	}
	for _, clause := range stmt.Clauses {
		if err := m.bindClause(clause); err != nil {
			return nil, sqlerr.Locate(unresolvedInMerge(err), clause.Position())
		}
	}
	rows, err := m.joinSides(conjuncts(on))
	if err != nil {
		return nil, sqlerr.Locate(err, stmt.On.Expr.Position())
	}
	p := project(rows).keep(rows.Output()...)
	clause := p.add(m.chooseClause(), "clause")
	return m.finishChange(filter(m.unnest(p.node), must(m.call("isnotnull", clause))), clause)
}

func (m *merger) bindSource() error {
	source, err := m.from(m.stmt.Using, nil)
	if err != nil {
		return err
	}
	p := project(source.node).keep(source.node.Output()...)
	m.inSource = p.add(&plan.Call{Fn: rowCounter(&m.change.SourceRows)}, "in_source")
	m.source = source.with(p.node)
	m.visible = [3]*relation{
		ast.Matched:            {attrs: slices.Concat(m.target.attrs, source.attrs)},
		ast.NotMatched:         {attrs: source.attrs},
		ast.NotMatchedBySource: {attrs: m.target.attrs},
	}
	if m.Evolve != nil {
		m.fields, err = m.Evolve(m.assignedSourceFields())
	}
	return err
}

// rowCounter is true, and counts the rows that it is asked about. Being volatile, it also keeps
// every rewrite from running the source twice.
func rowCounter(count *atomic.Int64) *function.Scalar {
	yes := vector.Of(types.Boolean, true)
	return &function.Scalar{Name: "count_source_row", Result: types.Boolean, Volatile: true, Total: true,
		Kernel: func(c *function.Context, _ []*vector.Vector) (*vector.Vector, error) {
			count.Add(int64(c.Rows))
			return yes.Repeat(0, c.Rows), nil
		}}
}

// assignedSourceFields is the part of the source's schema that some clause assigns to by name.
func (m *merger) assignedSourceFields() []types.Field {
	var paths [][]string
	for _, clause := range m.stmt.Clauses {
		for _, a := range m.source.visible() {
			if clause.Star && !usesName(clause.Except, a.name) {
				paths = append(paths, []string{a.name})
			}
		}
		for _, item := range clause.Values {
			if item.Column != nil && clause.Match != ast.NotMatchedBySource {
				paths = append(paths, m.columnPath(item.Column))
			}
		}
	}
	return fieldsOnPaths(m.source.fields(), paths)
}

func fieldsOnPaths(fields []types.Field, paths [][]string) (kept []types.Field) {
	for _, f := range fields {
		var inner [][]string
		for _, path := range paths {
			if strings.EqualFold(path[0], f.Name) {
				inner = append(inner, path[1:])
			}
		}
		if slices.ContainsFunc(inner, func(path []string) bool { return len(path) == 0 }) {
			kept = append(kept, f)
		} else if f.Type.Kind == types.KindStruct {
			if f.Type = types.Struct(fieldsOnPaths(f.Type.Fields, inner)...); len(f.Type.Fields) > 0 {
				kept = append(kept, f)
			}
		}
	}
	return kept
}

func (m *merger) mergeCondition(visible *relation, written *ast.StoredExpr) (plan.Expr, error) {
	if written == nil {
		return boolConst(true), nil
	}
	cond, err := m.newScope(visible, nil, "a condition of MERGE").boolean(written.Expr, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "A condition of MERGE")
	if err == nil && plan.IsVolatile(cond) {
		err = volatileCondition("MERGE").WithHint("Compute the value in the source.").At(written.Expr.Position())
	}
	return cond, unresolvedInMerge(err)
}

// unresolvedInMerge gives an unknown column the class that Delta has for it.
func unresolvedInMerge(err error) error {
	if err == nil || !strings.HasPrefix(sqlerr.From(err).Class, "UNRESOLVED_COLUMN") {
		return err
	}
	renamed := *sqlerr.From(err)
	renamed.State, renamed.Class = sqlerr.SyntaxError, "DELTA_MERGE_UNRESOLVED_EXPRESSION"
	return renamed.WithHint("NOT MATCHED sees only the source's columns, and NOT MATCHED BY SOURCE only the target's. To add columns, write MERGE WITH SCHEMA EVOLUTION.")
}

func (m *merger) bindClause(written ast.MergeClause) error {
	visible := m.visible[written.Match]
	cond, err := m.mergeCondition(visible, written.Condition)
	if err != nil {
		return err
	}
	clause := changeClause{effect: clauseEffects[written.Action]}
	if written.Star {
		clause.values, err = m.starValues(written.Except, clause.effect)
	} else {
		clause.values, err = m.assignAll(m.newScope(visible, nil, "a value of MERGE"), written.Values, clause.effect)
	}
	m.conditions, m.clauses = append(m.conditions, cond), append(m.clauses, clause)
	return err
}

// starValues gives each column the source's column of the same name.
func (m *merger) starValues(except []ast.Ident, effect plan.Effect) ([]plan.Expr, error) {
	names := types.FieldNames(m.source.fields())
	for _, name := range except {
		if types.FieldIndex(slices.Concat(m.fields, m.source.fields()), name.Name) < 0 {
			return nil, unresolvedColumn([]string{name.Name}, names).At(name.Position())
		}
	}
	values := make([]plan.Expr, len(m.fields))
	for i, f := range m.fields {
		if usesName(except, f.Name) {
			continue
		}
		a, _, err := m.source.find([]string{f.Name})
		switch {
		case err != nil:
		case a == nil && m.Evolve == nil && !IsComputed(f):
			err = sqlerr.New(sqlerr.SyntaxError, "DELTA_MERGE_UNRESOLVED_EXPRESSION", "* needs every column of the table, and the source has no %s.%s",
				types.Quote(f.Name), sqlerr.Suggest(f.Name, names))
		case a == nil:
		case m.Evolve != nil && effect == plan.Updates:
			if values[i], err = m.oldValue(i); err == nil {
				values[i], err = m.overlay(a.column, values[i], f)
			}
		default:
			values[i], err = m.storeByName(a.column, f, m.Evolve != nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (m *merger) has(match ast.MergeMatch) bool {
	return slices.ContainsFunc(m.stmt.Clauses, func(c ast.MergeClause) bool { return c.Match == match })
}

func (m *merger) onlyInserts() bool { return !m.has(ast.Matched) && !m.has(ast.NotMatchedBySource) }

// joinSides keeps the unmatched rows of a side only if some clause is about them.
func (m *merger) joinSides(on []plan.Expr) (plan.Node, error) {
	join := &plan.Join{Kind: plan.InnerJoin, Left: m.source.node, Right: m.target.node}
	switch inserts := m.has(ast.NotMatched); {
	case m.onlyInserts():
		join.Kind = plan.AntiJoin
	case m.has(ast.NotMatchedBySource):
		join.Kind, join.Left, join.Right = plan.LeftJoin, filter(m.target.node, m.affectedTargetRows(on)...), m.source.node
		if inserts {
			join.Kind = plan.FullJoin
		}
	case inserts:
		join.Kind = plan.LeftJoin
	}
	return m.joinOn(join, on)
}

// affectedTargetRows narrows a target whose unmatched rows are kept: a row is of no interest if it
// can neither match nor meet a condition of NOT MATCHED BY SOURCE.
func (m *merger) affectedTargetRows(on []plan.Expr) []plan.Expr {
	columns := plan.SetOf(m.target.node.Output())
	plain := func(e plan.Expr) bool { return columns.Covers(e) && !hasSubquery(e) && !plan.CanFail(e) }
	canMatch, _ := split(on, plain)
	alternatives := []plan.Expr{and(canMatch...)}
	for i, clause := range m.stmt.Clauses {
		if clause.Match == ast.NotMatchedBySource {
			canMeet, _ := split(conjuncts(m.conditions[i]), plain)
			alternatives = append(alternatives, and(canMeet...))
		}
	}
	return conjuncts(or(alternatives...))
}

// chooseClause is the number of the first clause that applies to a joined row, or NULL to drop it.
func (m *merger) chooseClause() plan.Expr {
	none := nullConst(types.Int)
	firstOf := func(match ast.MergeMatch, otherwise plan.Expr) plan.Expr {
		var branches []plan.Expr
		for i, clause := range m.stmt.Clauses {
			if clause.Match == match {
				branches = append(branches, m.conditions[i], clauseNumber(i))
			}
		}
		return choose(append(branches, otherwise)...)
	}
	// Testing inSource even where it is always true keeps the source's rows counted.
	branches := []plan.Expr{must(m.call("isnull", m.inSource)), firstOf(ast.NotMatchedBySource, none)}
	if m.onlyInserts() {
		return choose(append(branches, firstOf(ast.NotMatched, none))...)
	}
	m.change.Repeats = plan.RefuseRepeats
	if first := m.stmt.Clauses[0]; first.Match == ast.Matched && first.Action == "DELETE" && first.Condition == nil {
		m.change.Repeats = plan.IgnoreRepeats
	}
	// A match to which no clause applies is kept, since a second one is an error all the same.
	return choose(append(branches, must(m.call("isnull", m.row)), firstOf(ast.NotMatched, none), firstOf(ast.Matched, clauseNumber(plan.NoClause)))...)
}

func usesName(names []ast.Ident, name string) bool {
	return slices.ContainsFunc(names, func(n ast.Ident) bool { return strings.EqualFold(n.Name, name) })
}
