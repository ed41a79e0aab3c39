package parser

import "github.com/deltasql/deltasql/sql/ast"

// change reads DELETE, UPDATE or MERGE, after the WITH that it may have.
func (p *parser) change(with *ast.With) ast.Statement {
	var s ast.Statement
	verb := p.next().key
	switch verb {
	case "DELETE":
		s = p.deleteFrom(with)
	case "UPDATE":
		s = p.update(with)
	default:
		s = p.merge(with)
	}
	if p.is("RETURNING") {
		p.unsupported(p.pos(), "%s with RETURNING", verb)
	}
	return s
}

// changeTarget reads a table and its alias, which the keyword next is not.
func (p *parser) changeTarget(with *ast.With, next string) ast.ChangeTarget {
	t := ast.ChangeTarget{With: with, Table: p.objectName()}
	if p.is("@") || p.is("VERSION", "AS", "OF") || p.is("TIMESTAMP", "AS", "OF") {
		p.unsupported(p.pos(), "Writing to a past version of a table")
	}
	if !p.is(next) && !p.is("RETURNING") {
		t.Alias = p.tableAlias()
	}
	if t.Alias != nil && t.Alias.Columns != nil {
		p.invalid(t.Alias.Pos, "COLUMN_ALIASES_NOT_ALLOWED", "The columns of the table that is changed cannot be given other names.")
	}
	return t
}

func (p *parser) conditionAfter(keyword string) *ast.StoredExpr {
	if !p.accept(keyword) {
		return nil
	}
	return p.storedExpr()
}

func (p *parser) deleteFrom(with *ast.With) *ast.Delete {
	p.expect("FROM")
	s := &ast.Delete{ChangeTarget: p.changeTarget(with, "USING")}
	if p.accept("USING") {
		s.Using = p.from()
	}
	s.Where = p.conditionAfter("WHERE")
	return s
}

func (p *parser) truncate() *ast.Truncate {
	p.expect("TRUNCATE")
	p.acceptModifier("TABLE")
	s := &ast.Truncate{Table: p.objectName()}
	switch {
	case p.is("PARTITION"):
		p.invalid(p.pos(), "DELTA_TRUNCATE_TABLE_PARTITION_NOT_SUPPORTED", "TRUNCATE empties a whole table. To empty a partition, use DELETE with WHERE.")
	case p.is(","):
		p.unsupported(p.pos(), "TRUNCATE of several tables")
	}
	// No table refers to another, so these change nothing.
	p.acceptAny("CASCADE", "RESTRICT")
	return s
}

func (p *parser) update(with *ast.With) *ast.Update {
	s := &ast.Update{ChangeTarget: p.changeTarget(with, "SET")}
	p.expect("SET")
	s.Set = list(p, p.columnValue)
	if p.accept("FROM") {
		s.From = p.from()
	}
	s.Where = p.conditionAfter("WHERE")
	return s
}

func (p *parser) columnValue() ast.ColumnValue {
	if p.is("(") {
		p.unsupported(p.pos(), "Setting a list of columns at once")
	}
	column := p.columnName()
	p.expect("=")
	return ast.ColumnValue{Column: column, Value: p.expr()}
}

func (p *parser) merge(with *ast.With) *ast.Merge {
	s := &ast.Merge{SchemaEvolution: p.accept("WITH", "SCHEMA", "EVOLUTION")}
	p.expect("INTO")
	s.ChangeTarget = p.changeTarget(with, "USING")
	p.expect("USING")
	s.Using = p.from()
	p.expect("ON")
	s.On = p.storedExpr()
	if !p.is("WHEN") {
		p.invalid(p.pos(), "MERGE_WITHOUT_WHEN", "MERGE needs at least one WHEN clause.")
	}
	for p.err == nil && p.is("WHEN") {
		clause := p.mergeClause()
		if n := len(s.Clauses); n > 0 {
			p.checkClauseOrder(s.Clauses[n-1], clause)
		}
		s.Clauses = append(s.Clauses, clause)
	}
	return s
}

var unreachableClauseClasses = [...]string{
	ast.Matched:            "DELTA_NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION",
	ast.NotMatched:         "DELTA_NON_LAST_NOT_MATCHED_CLAUSE_OMIT_CONDITION",
	ast.NotMatchedBySource: "DELTA_NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION",
}

func (p *parser) checkClauseOrder(previous, clause ast.MergeClause) {
	switch {
	case clause.Match < previous.Match:
		p.invalid(clause.Pos, syntaxClass, "The clauses of MERGE come in the order MATCHED, NOT MATCHED, NOT MATCHED BY SOURCE.")
	case clause.Match == previous.Match && previous.Condition == nil:
		p.invalid(previous.Pos, unreachableClauseClasses[clause.Match], "Only the last WHEN clause of its kind may lack a condition.")
	}
}

func (p *parser) mergeClause() ast.MergeClause {
	c := ast.MergeClause{Pos: p.pos()}
	p.expect("WHEN")
	switch {
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		c.Match = ast.NotMatchedBySource
	case p.accept("NOT", "MATCHED", "BY", "TARGET"), p.accept("NOT", "MATCHED"):
		c.Match = ast.NotMatched
	default:
		p.expect("MATCHED")
	}
	c.Condition = p.conditionAfter("AND")
	p.expect("THEN")
	if c.Match == ast.NotMatched {
		if c.Action = p.expectAny("INSERT"); !p.mergeStar(&c) {
			c.Values = p.insertedValues()
		}
	} else if c.Action = p.expectAny("UPDATE", "DELETE"); c.Action == "UPDATE" {
		if p.expect("SET"); c.Match == ast.NotMatchedBySource || !p.mergeStar(&c) {
			c.Values = list(p, p.columnValue)
		}
	}
	return c
}

func (p *parser) mergeStar(c *ast.MergeClause) bool {
	if c.Star = p.accept("*"); c.Star && p.accept("EXCEPT") {
		c.Except = parenList(p, p.ident)
	}
	return c.Star
}

func (p *parser) insertedValues() []ast.ColumnValue {
	var columns []*ast.Name
	if p.is("(") {
		columns = parenList(p, p.columnName)
	}
	pos := p.pos()
	p.expect("VALUES")
	values := parenList(p, func() ast.ColumnValue { return ast.ColumnValue{Value: p.expr()} })
	if columns != nil && len(columns) != len(values) {
		p.invalid(pos, "MERGE_INSERT_VALUE_COUNT_MISMATCH", "The INSERT lists %d columns, but has %d values.", len(columns), len(values))
		return nil
	}
	for i, column := range columns {
		values[i].Column = column
	}
	return values
}
