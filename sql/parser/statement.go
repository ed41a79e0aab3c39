package parser

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

// statement reads one statement. It returns nil after some faults.
func (p *parser) statement() ast.Statement {
	defer p.leave(p.enter())
	pos := p.pos()
	s := p.statementBody()
	if p.err == nil {
		*s.Source() = ast.Span{Pos: pos, Text: p.textFrom(pos), Params: p.params, NamedParams: p.paramStyle == ':'}
	}
	return s
}

func (p *parser) statementBody() ast.Statement {
	if s := p.securityStatement(); s != nil {
		return s
	}
	switch p.key() {
	case "SELECT", "VALUES", "TABLE", "FROM", "(":
		return &ast.QueryStatement{Query: p.query()}
	case "WITH":
		return p.withStatement()
	case "INSERT":
		return p.insert(nil)
	case "DELETE", "UPDATE", "MERGE":
		return p.change(nil)
	case "TRUNCATE":
		return p.truncate()
	case "CREATE", "REPLACE":
		return p.create()
	case "DROP":
		return p.drop()
	case "ALTER":
		return p.alter()
	case "COMMENT":
		return p.commentOn()
	case "FETCH", "MOVE":
		return p.fetch()
	case "CLOSE":
		return p.closeCursor()
	case "UNLISTEN":
		return p.unlisten()
	case "COPY":
		if p.is("COPY", "INTO") {
			return p.copyInto()
		}
		return p.copy()
	case "MSCK", "REPAIR":
		if p.accept("MSCK", "REPAIR", "TABLE") || p.accept("REPAIR", "TABLE") {
			return p.repairTable()
		}
	case "DECLARE":
		if p.declaresCursor() {
			return p.declareCursor()
		}
		return p.declare()
	case "EXECUTE":
		if p.accept("EXECUTE", "IMMEDIATE") {
			return p.executeImmediate()
		}
	case "ANALYZE", "ANALYSE":
		return p.analyze()
	case "REFRESH":
		return p.refresh()
	case "APPLY":
		return p.flowInto(&ast.CreateFlow{})
	case "VALIDATE":
		p.expect("VALIDATE", "PIPELINE")
		return &ast.RunPipeline{Name: p.ident(), Validate: true}
	case "CACHE":
		return p.cache()
	case "UNCACHE":
		return p.uncache()
	case "CLEAR":
		p.expect("CLEAR", "CACHE")
		return &ast.Advice{Tag: "CLEAR CACHE"}
	case "USE":
		return p.use()
	case "SHOW":
		return p.show()
	case "DESCRIBE", "DESC":
		return p.describe()
	case "EXPLAIN":
		return p.explain()
	case "SET":
		return p.set()
	case "RESET":
		return p.reset()
	case "BEGIN":
		return p.begin()
	case "START":
		if p.is("START", "TRANSACTION") {
			return p.begin()
		}
	case "COMMIT", "END", "ROLLBACK", "ABORT":
		return p.endTransaction()
	case "SAVEPOINT":
		p.next()
		return &ast.Savepoint{Name: p.postgresName()}
	case "RELEASE":
		p.next()
		return &ast.Release{Name: p.savepointName()}
	case "BACKUP":
		return p.backupCatalog()
	case "ABANDON":
		p.expect("ABANDON", "COMMIT", "ON")
		return &ast.AbandonCommit{Table: p.objectName()}
	case "DEALLOCATE":
		return p.deallocate()
	case "VERIFY", "OPTIMIZE", "REORG", "VACUUM", "RESTORE", "CONVERT", "UNDROP":
		return p.upkeep()
	case "REGISTER":
		return p.registerTables()
	case "DISCARD":
		return p.discard()
	}
	return p.otherStatement()
}

func (p *parser) withStatement() ast.Statement {
	pos := p.pos()
	with := p.with()
	switch p.key() {
	case "INSERT":
		insert := p.insert(with)
		if insert.Query.With != nil {
			insert.Query = &ast.Query{Pos: pos, Body: insert.Query}
		}
		insert.Query.With = with
		return insert
	case "UPDATE", "DELETE", "MERGE":
		return p.change(with)
	}
	return &ast.QueryStatement{Query: p.queryAfter(pos, with)}
}

var (
	// otherVerbs start the statements of Spark, Delta and PostgreSQL that have no node.
	otherVerbs = wordSet(`ADD CALL CHECKPOINT CLOSE CLUSTER
		DENY DO EXECUTE EXPORT FETCH FSCK GENERATE IMPORT LIST LISTEN LOAD LOCK MOVE MSCK NOTIFY
		OPEN PREPARE REASSIGN REINDEX RELEASE REPAIR SAVEPOINT SECURITY
		UNLISTEN UNLOCK`)
	// objectWords say what kind of thing a statement is about.
	objectWords = wordSet(`ACCESS AGGREGATE CAST CATALOG COLLATION CONNECTION CONVERSION DATABASE DOMAIN EVENT EXTENSION
		EXTERNAL FLOW FOREIGN FUNCTION GLOBAL GROUP IMMEDIATE INDEX LANGUAGE LIVE LOCAL MACRO MATERIALIZED NAMESPACE
		OPERATOR OR OWNED PIPELINE POLICY PRIVATE PROCEDURE PUBLICATION RECURSIVE REFRESH REPLACE ROLE ROUTINE RULE SCHEMA
		SEQUENCE SERVER STATISTICS STREAMING SUBSCRIPTION TABLE TABLESPACE TEMP TEMPORARY TRIGGER TYPE UNIQUE UNLOGGED USER
		VARIABLE VIEW VOLUME BLOOMFILTER`)
	// modifierWords are the objectWords that another one follows.
	modifierWords = wordSet(`EVENT EXTERNAL FOREIGN GLOBAL LIVE LOCAL MATERIALIZED OR PRIVATE RECURSIVE REFRESH REPLACE
		STREAMING TEMP TEMPORARY UNIQUE UNLOGGED BLOOMFILTER`)
)

// otherStatement refuses a known statement by its name, and anything else as a syntax error.
func (p *parser) otherStatement() ast.Statement {
	if otherVerbs[p.key()] {
		return p.refuseStatement()
	}
	p.expected("a statement, such as SELECT, INSERT or CREATE")
	return nil
}

// refuseStatement refuses the statement that starts here, named by its verb and kind of object.
func (p *parser) refuseStatement() ast.Statement {
	words := []string{p.key()}
	for n := 1; objectWords[p.peek(n).key] && (n == 1 || modifierWords[p.peek(n-1).key]) && n < 8; n++ {
		words = append(words, p.peek(n).key)
	}
	p.unsupported(p.pos(), "%s", strings.Join(words, " "))
	return nil
}

// refuseObject handles CREATE, ALTER or DROP, at the token index start, of a kind of thing with no node.
func (p *parser) refuseObject(start int) ast.Statement {
	if !objectWords[p.key()] {
		p.expected("TABLE, VIEW or SCHEMA")
		return nil
	}
	p.at = start
	return p.refuseStatement()
}
