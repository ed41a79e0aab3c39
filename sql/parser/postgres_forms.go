package parser

import (
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
)

// similarTo reads what follows x SIMILAR.
func (p *parser) similarTo(pos ast.Pos, x ast.Expr, negated bool) ast.Expr {
	p.expect("TO")
	pattern := &ast.Call{Pos: pos, Name: []string{"pg_catalog", "similar_to_escape"}, Args: []ast.Expr{p.value()}}
	if p.is("ESCAPE") && p.startsOperand(1) {
		p.next()
		pattern.Args = append(pattern.Args, p.value())
	}
	match := &ast.Binary{Pos: pos, Op: "regex_match", L: x, R: pattern}
	if negated {
		return not(pos, match)
	}
	return match
}

// acceptSymmetry reads the word that may follow BETWEEN, unless it is a column that the lower bound starts with.
func (p *parser) acceptSymmetry() bool {
	return p.postgres() && p.acceptModifier("SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC"
}

// rowConstructor reads ROW(...).
func (p *parser) rowConstructor() ast.Expr {
	return &ast.Row{Pos: p.next().pos(), Items: parenList(p, p.expr)}
}

// atSampleMethod reports whether PostgreSQL's form of TABLESAMPLE starts n tokens ahead.
func (p *parser) atSampleMethod(n int) bool {
	method := p.peek(n + 1).key
	return p.postgres() && p.peek(n).key == "TABLESAMPLE" && (method == "SYSTEM" || method == "BERNOULLI") && p.peek(n+2).key == "("
}

// serialColumn reads the type of a column, if it is SERIAL or one of its kin. Delta counts only in BIGINT.
func (p *parser) serialColumn(name ast.Ident) *ast.ColumnDef {
	if !p.postgres() || p.acceptAny("SMALLSERIAL", "SERIAL", "BIGSERIAL", "SERIAL2", "SERIAL4", "SERIAL8") == "" {
		return nil
	}
	return &ast.ColumnDef{Pos: name.Pos, Name: name.Name, Type: types.BigInt, Identity: &ast.Identity{Start: 1, Step: 1}}
}

var higherOrderFunctions = wordSet(`aggregate array_sort exists filter forall map_filter map_zip_with reduce
	transform transform_keys transform_values zip_with`)

// mayBeLambda reports whether a name and an arrow start a lambda here. Otherwise they read JSON.
func (p *parser) mayBeLambda() bool {
	at := p.at
	for at > p.lambdaAt && p.tokens[at-1].key == "(" {
		at--
	}
	return !p.postgres() || p.lambdaAt > 0 && at == p.lambdaAt
}

// plainArguments reads the arguments of a function that has no grammar of its own.
func (p *parser) plainArguments(name string) []ast.Expr {
	args := []ast.Expr{p.argument()}
	for p.accept(",") {
		if higherOrderFunctions[name] {
			p.lambdaAt = p.at
		}
		args = append(args, p.argument())
	}
	if p.onlyPostgres && len(args) == 2 && (name == "ltrim" || name == "rtrim") {
		args[0], args[1] = args[1], args[0]
	}
	return args
}

// subscript reads what follows x and [.
func (p *parser) subscript(pos ast.Pos, x ast.Expr) ast.Expr {
	defer func(outer bool) { p.inSubscript = outer }(p.inSubscript)
	p.inSubscript = true
	var first ast.Expr
	if !p.atSliceColon(nil) {
		first = p.value()
	}
	if !p.postgres() || !p.accept(":") {
		p.expect("]")
		return &ast.Index{Pos: pos, X: x, Index: first}
	}
	slice := &ast.Slice{Pos: pos, X: x, From: first}
	if !p.is("]") {
		slice.To = p.value()
	}
	p.expect("]")
	return slice
}

// atSliceColon tells the colon of a slice from that of a path after x, or of a parameter if x is nil.
func (p *parser) atSliceColon(x ast.Expr) bool {
	if !p.postgres() || !p.inSubscript || !p.is(":") {
		return false
	}
	literal, ok := x.(*ast.Literal)
	next := p.peek(1)
	return p.onlyPostgres || ok && literal.Kind == ast.Number || !next.isIdent() && next.key != "[" || next.isIdent() && p.peek(2).key == "("
}

func (p *parser) informationSchemaType() *types.Type {
	switch p.expectAny("SQL_IDENTIFIER", "CHARACTER_DATA", "YES_OR_NO", "CARDINAL_NUMBER", "TIME_STAMP") {
	case "CARDINAL_NUMBER":
		return types.Int
	case "TIME_STAMP":
		return types.Timestamp
	}
	return types.String
}

// commaJoin reads the item of FROM after a comma. In PostgreSQL a comma binds more loosely than JOIN,
// which matters only if a later join keeps the rows of its right side, or pairs columns by name.
func (p *parser) commaJoin(pos ast.Pos, left ast.TableExpr) ast.TableExpr {
	comma := &ast.Join{Pos: pos, Kind: ast.CrossJoin, L: left, R: p.tablePrimary()}
	var joined ast.TableExpr = comma
	var first *ast.Join
	for p.onlyPostgres && p.atJoin() {
		join := p.join(joined).(*ast.Join)
		p.grow()
		if joined = join; first == nil {
			first = join
		}
		if join.Kind == ast.RightJoin || join.Kind == ast.FullJoin || join.Natural || join.Using != nil {
			for first.L, comma.R = comma.R, join; p.atJoin(); p.grow() {
				comma.R = p.join(comma.R)
			}
			return comma
		}
	}
	return joined
}

// likePatterns reads the list after LIKE ANY or LIKE ALL, which PostgreSQL writes as an array.
func (p *parser) likePatterns() []ast.Expr {
	isArray := p.postgres() && p.is("(", "ARRAY", "[")
	patterns := parenList(p, p.expr)
	if array, ok := patterns[0].(*ast.Call); ok && isArray && len(patterns) == 1 && len(array.Args) > 0 {
		return array.Args
	}
	return patterns
}

// atTimeZone reads the zone after x AT TIME ZONE.
func (p *parser) atTimeZone(pos ast.Pos, x ast.Expr) ast.Expr {
	defer p.leave(p.enter())
	zone := p.primary()
	if at := p.pos(); p.accept("::") {
		zone = p.castTo(at, zone)
	}
	return &ast.Call{Pos: pos, Name: []string{"pg_catalog", "timezone"}, Args: []ast.Expr{zone, x}}
}
