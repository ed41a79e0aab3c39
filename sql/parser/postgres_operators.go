package parser

import "github.com/deltasql/deltasql/sql/ast"

// postgresOperators are the infix operators that Spark lacks. Those at precAdd associate with ||,
// as they do in PostgreSQL.
var postgresOperators = map[string]operator{
	"~": {"regex_match", precBitOr}, "~*": {"regex_imatch", precBitOr},
	"!~": {"not regex_match", precBitOr}, "!~*": {"not regex_imatch", precBitOr},
	"~~": {"like", precBitOr}, "~~*": {"ilike", precBitOr}, "!~~": {"not like", precBitOr}, "!~~*": {"not ilike", precBitOr},
	"@>": {"@>", precBitOr}, "<@": {"<@", precBitOr}, "&&": {"&&", precBitOr}, "#": {"#", precBitOr},
	"->": {"->", precAdd}, "->>": {"->>", precAdd}, "#>": {"#>", precAdd}, "#>>": {"#>>", precAdd},
}

// infixOperator returns the operator that comes next, and how many tokens spell it, or 0 if none does.
func (p *parser) infixOperator() (op operator, tokens int) {
	if !p.postgres() || !p.is("OPERATOR", "(") {
		return p.operatorAt(0)
	}
	at := 2
	if p.peek(at).key == "PG_CATALOG" && p.peek(at+1).key == "." {
		at += 2
	}
	if op, tokens = p.operatorAt(at); tokens == 0 || p.peek(at+tokens).key != ")" {
		return op, 0
	}
	return op, at + tokens + 1
}

// operatorAt joins symbols that touch, since the lexer knows only Spark's, to which ~~x is ~(~x).
func (p *parser) operatorAt(n int) (op operator, tokens int) {
	const longest = 4
	first := p.peek(n)
	if spark, ok := infixOperators[first.key]; ok {
		op, tokens = spark, 1
	}
	if first.key == "^" && p.onlyPostgres {
		op.prec = precPower
	}
	for i, end := 0, first.start; p.postgres() && i < longest; i++ {
		t := p.peek(n + i)
		if t.kind != tokSymbol || t.start != end {
			break
		}
		end = t.end
		if own, ok := postgresOperators[p.text[first.start:end]]; ok {
			op, tokens = own, i+1
		}
	}
	return op, tokens
}

// rightOperand reads what follows op. In PostgreSQL, + and - bind more tightly than || and ->.
func (p *parser) rightOperand(op operator) ast.Expr {
	x := p.binary(op.prec + 1)
	looser := op.prec == precAdd && op.name != "+" && op.name != "-" && (op.name != "concat" || p.onlyPostgres)
	for looser && (p.is("+") || p.is("-")) {
		x = p.infix(x, infixOperators[p.key()], 1)
		p.grow()
	}
	return x
}
