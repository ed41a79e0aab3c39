package parser

import (
	"strconv"

	"github.com/deltasql/deltasql/sql/ast"
)

// upkeep reads the statements that maintain a table.
func (p *parser) upkeep() ast.Statement {
	switch p.next().key {
	case "OPTIMIZE":
		return p.optimize()
	case "REORG":
		return p.reorg()
	case "VACUUM":
		return p.vacuum()
	case "RESTORE":
		return p.restore()
	case "CONVERT":
		return p.convertToDelta()
	case "UNDROP":
		return p.undrop()
	}
	p.expect("TABLE")
	return &ast.Verify{Table: p.tableOrPath()}
}

func (p *parser) optimize() ast.Statement {
	s := &ast.Optimize{Table: p.tableOrPath(), Full: p.accept("FULL"), Where: p.conditionAfter("WHERE")}
	if p.accept("ZORDER", "BY") {
		if p.is("(") {
			s.ZOrderBy = parenList(p, p.columnName)
		} else {
			s.ZOrderBy = list(p, p.columnName)
		}
	}
	return s
}

func (p *parser) reorg() ast.Statement {
	p.acceptModifier("TABLE")
	s := &ast.Reorg{Table: p.tableOrPath(), Where: p.conditionAfter("WHERE")}
	p.expect("APPLY", "(")
	if p.is("UPGRADE") || p.is("CHECKPOINT") {
		p.unsupported(p.pos(), "REORG with %s", p.key())
	}
	p.expect("PURGE", ")")
	return s
}

func (p *parser) vacuum() ast.Statement {
	s := &ast.Vacuum{Table: p.tableOrPath()}
	for c, typed := p.clauses(), false; ; {
		switch {
		case !typed && (p.is("LITE") || p.is("FULL")):
			s.Lite, typed = p.next().key == "LITE", true
		case c.accept("RETAIN"):
			hours, err := strconv.ParseFloat(p.peek(0).text, 64)
			if p.peek(0).kind != tokNumber || err != nil {
				p.expected("a number of hours that is not negative")
			}
			p.next()
			p.expect("HOURS")
			s.RetainHours = &hours
		case c.accept("DRY", "RUN"):
			s.DryRun = true
		case p.is("USING", "INVENTORY"):
			p.unsupported(p.pos(), "VACUUM with USING INVENTORY")
		default:
			return s
		}
	}
}

func (p *parser) restore() ast.Statement {
	p.acceptModifier("TABLE")
	table := &ast.TableRef{Pos: p.pos(), Name: p.tableOrPath()}
	p.accept("TO")
	if p.timeTravel(table); table.Version == nil && table.Timestamp == nil {
		p.expected("VERSION AS OF or TIMESTAMP AS OF")
	}
	return &ast.Restore{Table: table}
}

// clone reads what follows the name of the new table.
func (p *parser) clone(target *ast.CreateTable) ast.Statement {
	s := &ast.Clone{Target: target, Shallow: p.acceptAny("SHALLOW", "DEEP") == "SHALLOW"}
	p.expect("CLONE")
	s.From = &ast.TableRef{Pos: p.pos(), Name: p.objectName()}
	p.timeTravel(s.From)
	for c := p.clauses(); ; {
		switch {
		case c.accept("TBLPROPERTIES"):
			target.Properties = p.properties()
		case c.accept("LOCATION"):
			target.Location = new(p.stringValue())
		default:
			return s
		}
	}
}

func (p *parser) convertToDelta() ast.Statement {
	p.expect("TO", "DELTA")
	s := &ast.Convert{Table: p.objectName()}
	for c := p.clauses(); ; {
		switch {
		case c.accept("NO", "STATISTICS"):
			s.NoStatistics = true
		case c.accept("PARTITIONED", "BY"):
			s.PartitionedBy = parenList(p, func() *ast.ColumnDef {
				return &ast.ColumnDef{Pos: p.pos(), Name: p.name(), Type: p.dataType(), Comment: p.optionalComment()}
			})
		default:
			return s
		}
	}
}

func (p *parser) undrop() ast.Statement {
	p.expect("TABLE")
	if p.accept("WITH", "ID") {
		return &ast.Undrop{ID: p.stringValue()}
	}
	return &ast.Undrop{Name: new(p.objectName())}
}

func (p *parser) showDropped() ast.Statement {
	s := &ast.ShowDropped{Schema: p.showScope()}
	if p.accept("LIMIT") {
		s.Limit = new(p.count())
	}
	return s
}

func (p *parser) backupCatalog() ast.Statement {
	p.expect("BACKUP", "CATALOG", "TO")
	if p.accept("STDOUT") {
		return &ast.BackupCatalog{}
	}
	return &ast.BackupCatalog{File: new(p.stringValue())}
}

func (p *parser) registerTables() ast.Statement {
	p.expect("REGISTER", "TABLES", "FROM")
	s := &ast.RegisterTables{Directory: p.stringValue()}
	p.expect("INTO")
	s.Schema = p.objectName()
	return s
}
