package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

// columnAction returns nil, having read nothing, unless the action renames, drops, replaces or clusters by columns.
func (p *parser) columnAction() ast.AlterAction {
	switch {
	case p.accept("RENAME", "COLUMN"), p.postgres() && p.peek(2).key == "TO" && p.accept("RENAME"):
		a := &ast.RenameColumn{Column: p.columnName()}
		p.expect("TO")
		a.Name = p.ident()
		return a
	case p.is("DROP", "FEATURE") && p.peek(2).isIdent():
		pos := p.pos()
		p.expect("DROP", "FEATURE")
		p.unsupported(pos, "Dropping the table feature %s", p.name())
	case p.is("DROP", "COLUMN"), p.is("DROP", "COLUMNS"), p.postgres() && p.is("DROP") && !p.is("DROP", "PARTITION") && !p.is("DROP", "IF"):
		return p.dropColumns()
	case p.accept("REPLACE", "COLUMNS"):
		return &ast.ReplaceColumns{Columns: parenList(p, p.newColumn)}
	case p.accept("CLUSTER", "BY", "NONE"):
		return &ast.ClusterBy{}
	case p.is("CLUSTER", "BY", "AUTO"):
		p.unsupported(p.pos(), "CLUSTER BY AUTO")
	case p.accept("CLUSTER", "BY"):
		return &ast.ClusterBy{Columns: parenList(p, p.columnName)}
	}
	return nil
}

func (p *parser) dropColumns() ast.AlterAction {
	p.expect("DROP")
	p.acceptAny("COLUMN", "COLUMNS")
	a := &ast.DropColumns{IfExists: p.accept("IF", "EXISTS")}
	if p.is("(") {
		a.Columns = parenList(p, p.columnName)
		return a
	}
	a.Columns = list(p, func() *ast.Name {
		p.accept("DROP", "COLUMN") // PostgreSQL repeats it
		return p.columnName()
	})
	if p.accept("RESTRICT"); p.is("CASCADE") {
		p.unsupported(p.pos(), "DROP COLUMN with CASCADE")
	}
	return a
}

func (p *parser) columnChange() ast.ColumnChange {
	p.accept("ALTER", "COLUMN") // PostgreSQL repeats it
	c := ast.ColumnChange{Column: p.columnName()}
	switch {
	case p.accept("SET", "DEFAULT"):
		c.Default = p.tableExpr()
	case p.accept("DROP", "DEFAULT"):
		c.DropDefault = true
	case p.accept("SET", "NOT", "NULL"):
		c.NotNull = new(true)
	case p.accept("DROP", "NOT", "NULL"):
		c.NotNull = new(false)
	case p.accept("SYNC", "IDENTITY"):
		c.SyncIdentity = true
	case p.is("SET", "DATA", "TYPE"), p.is("TYPE"):
		p.accept("SET", "DATA")
		p.expect("TYPE")
		if c.Type = p.dataType(); p.is("USING") {
			p.unsupported(p.pos(), "ALTER COLUMN with USING")
		}
	case p.repeatsName(c.Column):
		// Hive's form declares the column anew.
		p.next()
		c.Type = p.dataType()
		p.commentAndPlace(&c)
	case p.is("COMMENT"), p.is("FIRST"), p.is("AFTER"):
		p.commentAndPlace(&c)
	case p.is("SET"), p.is("DROP"), p.is("ADD"):
		p.unsupported(p.pos(), "ALTER COLUMN with %s", p.clauseName())
	default:
		p.expected("TYPE, COMMENT, FIRST, AFTER, SET, DROP or SYNC IDENTITY")
	}
	return c
}

// repeatsName reports whether the column's own name comes next, and then a type.
func (p *parser) repeatsName(column *ast.Name) bool {
	return strings.EqualFold(p.peek(0).text, column.Parts[len(column.Parts)-1]) && p.peek(0).isIdent() && p.peek(1).isIdent() &&
		!p.is("SET") && !p.is("AFTER")
}

func (p *parser) commentAndPlace(c *ast.ColumnChange) {
	c.Comment = p.optionalComment()
	c.First, c.After = p.columnPlace()
}

// columnPlace reads FIRST or AFTER name, if either comes next.
func (p *parser) columnPlace() (first bool, after *ast.Ident) {
	if p.accept("AFTER") {
		return false, new(p.ident())
	}
	return p.accept("FIRST"), nil
}
