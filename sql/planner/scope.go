package planner

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// output is an item of a select list.
type output struct {
	name string
	expr plan.Expr
	// qualifier is kept for an item that is a plain column.
	qualifier []string
	// aliased says that the name was written with AS.
	aliased bool
	// generated says that it is a column of a generator.
	generated bool
	pos       int
}

// aliasRule says when a name may refer to an item of the select list.
type aliasRule uint8

const (
	aliasAfterColumns aliasRule = iota // the select list itself, GROUP BY and QUALIFY
	aliasAfterKeys                     // HAVING: only a grouping column comes first
	aliasFirst                         // ORDER BY
)

// scope is the names that an expression may use, and what else its clause allows.
type scope struct {
	*binder
	input *relation
	outer *scope
	// clause names the place, for messages.
	clause string

	outputs []output
	// outputsByName indexes a long select list.
	outputsByName map[string][]output
	aliasRule     aliasRule
	// itemsHideKeys says that an expression must be tried as a key before its names are looked up.
	itemsHideKeys bool
	// aggregation gathers the aggregate calls, where they are allowed.
	aggregation *aggregation
	inAggregate bool
	// windows gathers the window functions, where they are allowed.
	windows *windowing
	// sets gathers the set-returning functions, where they are allowed.
	sets *sets
	// variables are the parameters of the enclosing lambdas, innermost first.
	variables []*plan.Variable
	// repeated has the operands of LIKE ANY and LIKE ALL, which are bound once for all their patterns.
	repeated map[ast.Expr]plan.Expr
}

func (b *binder) newScope(input *relation, outer *scope, clause string) *scope {
	if input == nil {
		input = &relation{}
	}
	return &scope{binder: b, input: input, outer: outer, clause: clause}
}

// name resolves a column reference.
func (s *scope) name(n *ast.Name) (plan.Expr, error) {
	for level := s; level != nil; level = level.outer {
		e, rest, err := level.findLocal(n.Parts)
		if err == nil && e != nil && level != s {
			err = checkOuterValue(e, n)
		}
		if err != nil {
			return nil, err
		} else if e != nil {
			return s.fields(e, rest)
		}
	}
	if e, rest := s.findParam(n.Parts); e != nil {
		if s.outer != nil {
			if err := checkOuterValue(e, n); err != nil {
				return nil, err
			}
		}
		return s.fields(e, rest)
	}
	if word := strings.ToLower(n.Parts[0]); len(n.Parts) == 1 && (bareFunctions[word] || word == "current_role" && !s.env.Spark) {
		return s.call(word)
	} else if len(n.Parts) == 1 && word == "grouping__id" {
		return s.groupingCall("grouping_id", &ast.Call{Pos: n.Pos})
	}
	if e, rest := s.findVariable(n.Parts); e != nil {
		return s.fields(e, rest)
	}
	return nil, s.unresolved(n.Parts)
}

// checkOuterValue refuses what a name stands for outside a subquery, if it would be another value inside.
func checkOuterValue(e plan.Expr, n *ast.Name) error {
	switch {
	case usesVariable(e):
		return errVariableInSubquery
	case plan.IsVolatile(e):
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_OUTER_VALUE",
			"A subquery can't use %s, which stands for a call such as rand().", types.Quote(n.Parts...)).WithHint("Compute it in a subquery in FROM.")
	}
	return nil
}

// findVariable resolves a name to a declared variable, which may be qualified as system.session.name.
func (b *binder) findVariable(parts []string) (plan.Expr, []string) {
	owner := attribute{qualifier: []string{"system", "session"}}
	for split := min(2, len(parts)-1); split >= 0; split-- {
		if !owner.isIn(parts[:split]) {
			continue
		}
		if value := b.options.Catalog.Variable(parts[split], b.view); value != nil {
			return &plan.Const{Value: value, Folded: true}, parts[split+1:]
		}
	}
	return nil, nil
}

// bareFunctions may be written without parentheses.
var bareFunctions = map[string]bool{
	"current_date": true, "current_timestamp": true, "current_user": true, "user": true, "session_user": true,
	"current_schema": true, "current_catalog": true, "localtimestamp": true,
}

func (s *scope) findLocal(parts []string) (plan.Expr, []string, error) {
	for _, v := range s.variables {
		if strings.EqualFold(v.Name, parts[0]) {
			return v, parts[1:], nil
		}
	}
	a, rest, err := s.input.find(parts)
	preferAlias := !s.inAggregate && (s.aliasRule == aliasFirst || s.aliasRule == aliasAfterKeys && a != nil && !s.aggregation.groupsBy(a.column))
	if preferAlias || a == nil && err == nil {
		if e, err := s.findOutput(parts[0]); e != nil || err != nil {
			// In t.c, a table named t wins over an item named t that has no fields.
			if len(parts) == 1 || a == nil || err != nil || e.DataType().IsNested() && len(rest) == len(parts)-1 {
				return e, parts[1:], err
			}
		}
	}
	if a == nil {
		return nil, nil, err
	}
	return a.column, rest, nil
}

func (s *scope) addOutputs(outputs []output) {
	const worthIndexing = 64
	s.outputs = append(s.outputs, outputs...)
	if s.outputsByName == nil {
		if len(s.outputs) < worthIndexing {
			return
		}
		s.outputsByName, outputs = map[string][]output{}, s.outputs
	}
	for _, o := range outputs {
		key := strings.ToLower(o.name)
		s.outputsByName[key] = append(s.outputsByName[key], o)
	}
}

func (s *scope) findOutput(name string) (found plan.Expr, err error) {
	candidates := s.outputs
	if s.outputsByName != nil {
		candidates = s.outputsByName[strings.ToLower(name)]
	}
	for _, o := range candidates {
		if !strings.EqualFold(o.name, name) || s.aliasRule == aliasAfterColumns && !o.aliased {
			continue
		}
		if found != nil && !plan.Equal(found, o.expr) {
			class := "AMBIGUOUS_REFERENCE"
			if s.clause == selectList {
				class = "AMBIGUOUS_LATERAL_COLUMN_ALIAS"
			}
			return nil, sqlerr.New(sqlerr.AmbiguousColumn, class, "The name %s is ambiguous: the select list has it twice.", types.Quote(name))
		}
		found = o.expr
	}
	return found, nil
}

func (s *scope) unresolved(parts []string) *sqlerr.Error {
	var candidates []string
	for level := s; level != nil; level = level.outer {
		for _, a := range level.input.attrs {
			if len(parts) > 1 && len(a.qualifier) > 0 {
				candidates = append(candidates, a.qualifier[len(a.qualifier)-1]+"."+a.name)
			} else {
				candidates = append(candidates, a.name)
			}
		}
		for _, o := range level.outputs {
			candidates = append(candidates, o.name)
		}
	}
	return unresolvedColumn(parts, candidates)
}

func unresolvedColumn(parts, candidates []string) *sqlerr.Error {
	suggestion, class := sqlerr.Suggest(strings.Join(parts, "."), candidates), "UNRESOLVED_COLUMN.WITH_SUGGESTION"
	if suggestion == "" {
		class = "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
	}
	return sqlerr.New(sqlerr.UndefinedColumn, class, "Cannot resolve the column %s.%s", types.Quote(parts...), suggestion)
}
