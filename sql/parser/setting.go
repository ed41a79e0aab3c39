package parser

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

func (p *parser) use() ast.Statement {
	p.expect("USE")
	kind := p.acceptModifier("CATALOG", "SCHEMA", "DATABASE", "NAMESPACE")
	if kind == "CATALOG" {
		return p.useCatalog()
	}
	return &ast.Use{Name: p.objectName()}
}

func (p *parser) useCatalog() ast.Statement {
	if pos := p.pos(); p.peek(0).kind == tokString {
		return &ast.Use{Catalog: true, Name: ast.ObjectName{Pos: pos, Parts: []string{p.stringValue()}}}
	}
	return &ast.Use{Catalog: true, Name: p.objectName()}
}

func (p *parser) set() ast.Statement {
	pos := p.next().pos()
	switch {
	case p.atEnd():
		return &ast.ListSettings{}
	case p.accept("-", "V"):
		return &ast.ListSettings{Verbose: true}
	case p.accept("SESSION", "CHARACTERISTICS"):
		p.expect("AS", "TRANSACTION")
		return &ast.SetTransaction{Session: true, Modes: p.transactionModes()}
	case p.is("SESSION", "AUTHORIZATION"):
		p.unsupported(pos, "SET SESSION AUTHORIZATION")
	}
	s := &ast.Set{Local: p.acceptSetWord("SESSION", "LOCAL") == "LOCAL"}
	if p.accept("TIME", "ZONE") {
		p.timeZone(s)
		return s
	}
	word := p.acceptSetWord("TRANSACTION", "CATALOG", "SCHEMA", "NAMES", "VAR", "VARIABLE", "ROLE", "CONSTRAINTS")
	if s.Local && (word == "CATALOG" || word == "VAR" || word == "VARIABLE") {
		p.unsupported(pos, "SET LOCAL %s", word)
	}
	switch word {
	case "":
	case "TRANSACTION":
		return &ast.SetTransaction{Modes: p.transactionModes()}
	case "CATALOG":
		return p.useCatalog()
	case "VAR", "VARIABLE":
		return p.setVariables()
	case "ROLE":
		if s.Name = "role"; p.atString(0) {
			s.Value = p.stringValue()
		} else {
			s.Value = p.name()
		}
		return s
	case "SCHEMA":
		s.Name, s.Value = "search_path", p.stringValue()
		return s
	case "NAMES":
		s.Name, s.Value = "client_encoding", p.stringValue()
		return s
	default:
		p.unsupported(pos, "SET %s", word)
	}
	if s.Name = p.settingName(); p.atEnd() {
		return &ast.ListSettings{Name: s.Name}
	}
	p.settingValue(s)
	return s
}

// acceptSetWord consumes one of the keywords unless it is, or starts, the name of a setting.
func (p *parser) acceptSetWord(keys ...string) string {
	if next := p.peek(1); next.key == "TO" || next.kind == tokEnd || next.kind == tokSymbol && next.key != "(" {
		return ""
	}
	return p.acceptAny(keys...)
}

// settingName reads a name in quotes, or else everything up to a space or an equals sign.
func (p *parser) settingName() string {
	switch {
	case p.accept("TIME", "ZONE"):
		return "timezone"
	case p.accept("TRANSACTION", "ISOLATION", "LEVEL"):
		return "transaction_isolation"
	case p.accept("SESSION", "AUTHORIZATION"):
		return "session_authorization"
	case p.peek(0).kind == tokString:
		return p.next().text
	case !p.peek(0).isIdent():
		p.expected("the name of a setting")
	}
	var name strings.Builder
	for {
		name.WriteString(p.next().text)
		if t := p.peek(0); !p.touchesPrevious() || !t.isIdent() && t.kind != tokNumber && t.key != "." && t.key != ":" && t.key != "-" {
			return name.String()
		}
	}
}

func (p *parser) settingValue(s *ast.Set) {
	sign := p.next()
	postgresForm := sign.key == "TO"
	if !postgresForm && !strings.HasPrefix(sign.key, "=") {
		p.invalid(sign.pos(), "INVALID_SET_SYNTAX", "Expected = or TO after the name of the setting; put a name with spaces in backticks.")
		return
	}
	if postgresForm && p.atEnd() {
		p.expected("a value")
	}
	valueStart := sign.start + len("=")
	if postgresForm {
		valueStart = sign.end
	}
	tokens := p.tokens[p.at : len(p.tokens)-1]
	p.skip(len(tokens))
	if len(tokens) == 1 && tokens[0].key == "DEFAULT" && (postgresForm || !strings.Contains(s.Name, ".")) {
		s.Default = true
		return
	}
	if items, quoted := valueList(tokens); items != nil && (postgresForm || quoted && sign.key == "=") {
		s.Value = strings.Join(items, ", ")
		return
	}
	s.Value = strings.TrimSpace(p.textFrom(ast.Pos(valueStart + 1)))
}

// valueList returns the items if tokens are single strings, names or numbers between commas.
func valueList(tokens []token) (items []string, quoted bool) {
	if len(tokens)%2 == 0 {
		return nil, false
	}
	for i, t := range tokens {
		switch {
		case i%2 == 1 && t.key == ",":
		case i%2 == 0 && (t.isIdent() || t.kind == tokString || t.kind == tokNumber):
			items = append(items, t.text)
			quoted = quoted || t.kind == tokString || t.kind == tokQuoted
		default:
			return nil, false
		}
	}
	return items, quoted
}

// timeZone reads what follows SET TIME ZONE. An interval or a number of hours becomes an offset.
func (p *parser) timeZone(s *ast.Set) {
	s.Name = "timezone"
	pos := p.pos()
	var seconds float64
	switch {
	case p.acceptAny("LOCAL", "DEFAULT") != "":
		s.Default = true
		return
	case p.is("INTERVAL"):
		literal := p.interval()
		value, typ, err := datetime.ParseInterval(literal.Text, literal.Qualifier)
		if err != nil {
			p.fail(sqlerr.From(err), pos)
			return
		}
		if typ.Kind != types.KindDayTime {
			p.invalidOffset(pos)
		}
		seconds = float64(value.Days)*86400 + float64(value.Micros)/1e6
	case p.is("-") || p.is("+") || p.peek(0).kind == tokNumber:
		hours, err := strconv.ParseFloat(p.acceptAny("-", "+")+p.next().text, 64)
		if err != nil {
			p.invalidOffset(pos)
		}
		seconds = hours * 3600
	case p.peek(0).isIdent():
		s.Value = p.next().text
		return
	default:
		s.Value = p.stringValue()
		return
	}
	s.Value = p.zoneOffset(pos, seconds)
}

func (p *parser) zoneOffset(pos ast.Pos, seconds float64) string {
	sign := "+"
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	whole := int(seconds)
	if seconds > 18*3600 || float64(whole) != seconds {
		p.invalidOffset(pos)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d:%02d", sign, whole/3600, whole/60%60, whole%60), ":00")
}

func (p *parser) invalidOffset(pos ast.Pos) {
	p.fail(sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE",
		"A time zone's offset is a whole number of seconds between -18 and +18 hours."), pos)
}

func (p *parser) reset() ast.Statement {
	p.expect("RESET")
	if p.atEnd() || p.peek(1).kind == tokEnd && p.accept("ALL") {
		return &ast.Reset{}
	}
	return &ast.Reset{Name: p.settingName()}
}
