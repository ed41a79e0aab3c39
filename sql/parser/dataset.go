package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// createDeclared reads what follows CREATE [OR REPLACE] for a dataset, a flow or a pipeline. For anything
// else it reads nothing and returns nil.
func (p *parser) createDeclared(replace bool) ast.Statement {
	start := p.at
	s := &ast.CreateDataset{Refresh: !replace && p.accept("OR", "REFRESH"), Table: &ast.CreateTable{Create: true, Replace: replace}}
	modifier := p.acceptAny("PRIVATE", "TEMPORARY", "TEMP")
	switch s.Private = modifier != ""; {
	case p.accept("MATERIALIZED", "VIEW"), p.accept("LIVE", "TABLE"):
		return p.createDataset(s)
	case p.accept("STREAMING", "TABLE"), p.accept("STREAMING", "LIVE", "TABLE"), p.accept("INCREMENTAL", "LIVE", "TABLE"):
		s.Streaming = true
		return p.createDataset(s)
	case p.accept("LIVE", "VIEW"), p.accept("STREAMING", "LIVE", "VIEW"), p.accept("INCREMENTAL", "LIVE", "VIEW"), p.accept("STREAMING", "VIEW"):
		return p.createView(&ast.CreateView{Replace: replace || s.Refresh, Temporary: true})
	case s.Refresh && modifier != "PRIVATE" && p.accept("VIEW"):
		return p.createView(&ast.CreateView{Replace: true, Temporary: s.Private})
	case !s.Private && p.accept("FLOW"):
		return p.createFlow(&ast.CreateFlow{Replace: replace || s.Refresh})
	case !s.Private && !s.Refresh && p.accept("PIPELINE"):
		return p.createPipeline(&ast.CreatePipeline{Replace: replace})
	case s.Refresh, modifier == "PRIVATE":
		p.expected("MATERIALIZED VIEW or STREAMING TABLE")
		return s
	}
	p.at = start
	return nil
}

func (p *parser) createDataset(s *ast.CreateDataset) ast.Statement {
	s.Table.IfNotExists = p.ifNotExists(s.Table.Replace)
	s.Table.Name = p.objectName()
	s.NameText = p.textFrom(s.Table.Name.Pos)
	if p.is("(") && !p.atTableQuery() {
		p.next()
		for more := true; more; more = p.accept(",") || p.atExpectation() {
			p.datasetElement(s)
		}
		p.endList(")")
		if s.Labels != nil && s.Table.Columns != nil {
			p.invalid(s.Labels[0].Pos, syntaxClass, "Syntax error at or near '%s': give a type to every column or to none.", s.Labels[0].Name)
		}
	}
	p.datasetClauses(s)
	switch pos := p.pos(); {
	case s.Streaming && p.accept("FLOW"):
		s.Flow = p.inlineFlow(pos)
	case p.accept("AS") || p.startsQuery(0):
		s.Flow = &ast.Flow{Pos: p.pos()}
		s.Flow.Query, s.Flow.QueryText = p.viewQuery()
	case !s.Streaming:
		p.expected("AS and a query")
	}
	if p.postgres() && !s.Streaming && !p.accept("WITH", "DATA") && p.is("WITH", "NO", "DATA") {
		p.unsupported(p.pos(), "WITH NO DATA")
	}
	return s
}

func (p *parser) atExpectation() bool { return p.is("CONSTRAINT") && p.peek(2).key == "EXPECT" }

func (p *parser) datasetElement(s *ast.CreateDataset) {
	switch next := p.peek(1).key; {
	case p.atExpectation():
		s.Expectations = append(s.Expectations, p.expectation(s.Expectations))
	case next == "," || next == ")" || next == "COMMENT" && p.atString(2):
		s.Labels = append(s.Labels, p.viewColumn())
	default:
		p.tableElement(s.Table)
	}
}

func (p *parser) expectation(earlier []ast.Expectation) ast.Expectation {
	p.expect("CONSTRAINT")
	x := ast.Expectation{Pos: p.pos(), Name: p.name()}
	for _, other := range earlier {
		if strings.EqualFold(other.Name, x.Name) {
			p.fail(sqlerr.New(sqlerr.DuplicateObject, "DUPLICATE_EXPECTATION", "The expectation %s is given more than once.", types.Quote(x.Name)), x.Pos)
		}
	}
	p.expect("EXPECT")
	x.Condition = p.parenTableExpr()
	switch {
	case !p.accept("ON", "VIOLATION"):
	case p.accept("DROP", "ROW"):
		x.Action = ast.DropRow
	case p.accept("FAIL", "UPDATE"):
		x.Action = ast.FailUpdate
	default:
		p.expected("DROP ROW or FAIL UPDATE")
	}
	return x
}

func (p *parser) datasetClauses(s *ast.CreateDataset) {
	for c := p.clauses(); ; {
		switch pos := p.pos(); {
		case p.is("LOCATION"), p.is("OPTIONS"):
			p.unsupported(pos, "%s for a streaming table or a materialized view", p.key())
		case p.is("WITH", "ROW", "FILTER"):
			p.unsupported(pos, "WITH ROW FILTER")
		case p.atSchedule() && s.Schedule == nil:
			s.Schedule = p.schedule()
		case !s.Streaming && c.accept("REFRESH", "POLICY"):
			if s.Policy = p.expectAny("AUTO", "INCREMENTAL", "FULL"); s.Policy == "INCREMENTAL" && p.accept("STRICT") {
				s.Policy += " STRICT"
			}
		case p.accept("CLUSTER", "BY", "AUTO"): // leaves the layout to the server
		case !p.tableClause(c, s.Table):
			if using := s.Table.Using; using != "" && using != "delta" {
				p.unsupported(pos, "A streaming table or materialized view with USING %s", using)
			}
			return
		}
	}
}

// inlineFlow reads what follows FLOW in CREATE STREAMING TABLE.
func (p *parser) inlineFlow(pos ast.Pos) *ast.Flow {
	f := &ast.Flow{Pos: pos}
	captures := p.accept("AUTO", "CDC")
	if !captures {
		p.expect("INSERT")
	}
	f.Once = p.accept("ONCE")
	return p.flowBody(f, captures)
}

func (p *parser) flowBody(f *ast.Flow, captures bool) *ast.Flow {
	if captures {
		f.Capture = p.changeCapture()
		f.Query = f.Capture.Query
		return f
	}
	f.Positional = !p.accept("BY", "NAME")
	f.Query, f.QueryText = p.viewQuery()
	return f
}

func (p *parser) createFlow(s *ast.CreateFlow) ast.Statement {
	s.Name, s.Comment = p.name(), p.optionalComment()
	p.expect("AS")
	return p.flowInto(s)
}

func (p *parser) flowInto(s *ast.CreateFlow) ast.Statement {
	f := &ast.Flow{Pos: p.pos()}
	captures := p.accept("AUTO", "CDC") || p.accept("APPLY", "CHANGES")
	if !captures && !p.accept("INSERT") {
		p.expected("INSERT, AUTO CDC or APPLY CHANGES")
	}
	f.Once = p.accept("ONCE")
	p.expect("INTO")
	// A table may be called once.
	if next := p.peek(1); !f.Once && next.isIdent() && next.key != "BY" && !p.startsQuery(1) {
		f.Once = p.accept("ONCE")
	}
	p.acceptModifier("TABLE")
	s.Target = p.objectName()
	s.TargetText = p.textFrom(s.Target.Pos)
	s.Flow = p.flowBody(f, captures)
	return s
}

// dropDeclared reads what follows DROP for a flow or a pipeline, or returns nil.
func (p *parser) dropDeclared() ast.Statement {
	switch {
	case p.accept("FLOW"):
		s := &ast.DropFlow{IfExists: p.accept("IF", "EXISTS"), Name: p.name()}
		p.expect("ON")
		s.Target = p.objectName()
		return s
	case p.accept("PIPELINE"):
		s := &ast.DropPipeline{IfExists: p.accept("IF", "EXISTS"), Name: p.ident()}
		s.Cascade = p.acceptAny("CASCADE", "RESTRICT") == "CASCADE"
		return s
	}
	return nil
}

func (p *parser) acceptDatasetKind() string {
	switch {
	case p.accept("MATERIALIZED", "VIEW"):
		return ast.MaterializedView
	case p.accept("STREAMING", "TABLE"):
		return ast.StreamingTable
	}
	return ""
}

// refreshDeclared reads what follows REFRESH for a table or a pipeline, or returns nil.
func (p *parser) refreshDeclared() ast.Statement {
	if p.acceptModifier("PIPELINE") != "" {
		s := &ast.RunPipeline{Name: p.ident()}
		s.Full, s.Async = p.refreshOptions()
		return s
	}
	s := &ast.RefreshDataset{Kind: p.acceptDatasetKind()}
	if s.Kind == "" && p.acceptModifier("TABLE") == "" {
		return nil
	}
	if p.postgres() && s.Kind == ast.MaterializedView {
		p.acceptModifier("CONCURRENTLY") // no refresh keeps readers waiting
	}
	s.Name = p.objectName()
	if s.Full, s.Async = p.refreshOptions(); p.postgres() {
		p.accept("WITH", "DATA")
	}
	return s
}

func (p *parser) refreshOptions() (full, async bool) {
	full = p.accept("FULL")
	async = p.acceptAny("SYNC", "ASYNC") == "ASYNC"
	return full || p.accept("FULL"), async
}

func (p *parser) createPipeline(s *ast.CreatePipeline) ast.Statement {
	s.IfNotExists, s.Name = p.ifNotExists(s.Replace), p.ident()
	p.expect("TARGET")
	s.Target = p.objectName()
	for c := p.clauses(); ; {
		switch pos := p.pos(); {
		case p.atSchedule() && s.Schedule == nil:
			s.Schedule = p.schedule()
		case c.accept("COMMENT"):
			s.Comment = new(p.stringValue())
		case c.accept("CONFIGURATION"):
			s.Configuration = p.properties()
		case p.accept("FROM"):
			s.From = new(p.stringValue())
			return s
		case p.accept("AS", "FILES"):
			s.Files = p.properties()
			return s
		case p.accept("AS"):
			s.Files = []ast.Property{{Pos: pos, Value: p.stringValue()}}
			return s
		default:
			p.expected("AS and the statements between $$, or FROM and a path")
			return s
		}
	}
}
