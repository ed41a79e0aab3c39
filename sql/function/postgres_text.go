package function

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	quoting := func(name, help string, quote func(string) string) entry {
		b := text1(func(dst []byte, s string) ([]byte, error) { return append(dst, quote(s)...), nil })
		return entry{names: name, usage: "(str)", help: help, minArgs: 1, maxArgs: 1, scalar: signature(types.String, b.infallible(), types.String)}
	}
	register(postgresFamily,
		quoting("quote_ident", "Puts a name in double quotes if PostgreSQL needs them.", QuoteIdent),
		quoting("quote_literal", "Spells str as a string literal.", quoteLiteral),
		entry{
			names: "parse_ident", usage: "(str[, strict])", minArgs: 1, maxArgs: 2,
			help:   "Splits a qualified name into its parts, in lower case unless they are quoted.",
			scalar: signature(types.Array(types.String), rowwise(parseIdent), types.String, types.Boolean),
		},
		entry{
			names: "format", usage: "(template, expr...)", minArgs: 1, maxArgs: variadic, scalar: bindPostgresFormat,
			help: "Fills in %s with a value, %I with a quoted name and %L with a literal.",
		},
		entry{names: "gen_random_uuid", usage: "()", help: "Is uuid.", scalar: sameAs("uuid")},
		envEntry("current_role", "Is current_user.", func(env *Env) *vector.Vector { return vector.OfStrings(types.String, env.User) }),
		constantEntry("pg_client_encoding getdatabaseencoding", "Gives UTF8, the only encoding.", vector.OfStrings(types.String, "UTF8")),
		entry{
			names: "pg_char_to_encoding", usage: "(name)", help: "Gives PostgreSQL's number for UTF8, and -1 for any other encoding.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.Int, map1(func(name string) int32 {
				if strings.EqualFold(name, "UTF8") {
					return 6
				}
				return -1
			}), types.String),
		},
		entry{names: "strpos", usage: "(str, substr)", help: "Is instr.", minArgs: 2, maxArgs: 2, scalar: sameAs("instr")},
		entry{names: "starts_with", usage: "(str, prefix)", help: "Is startswith.", minArgs: 2, maxArgs: 2, scalar: sameAs("startswith")},
		entry{
			names: "pg_size_pretty", usage: "(bytes)", help: "Spells a size in bytes, kB, MB, GB, TB or PB.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.String, text1(appendPrettySize).infallible(), types.BigInt),
		},
	)
}

// ParseUUID binds the cast of text to uuid, which is text in its one usual spelling. With try, bad text gives NULL.
func ParseUUID(try bool) *Scalar {
	s := text1(func(dst []byte, text string) ([]byte, error) {
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, sqlerr.New(sqlerr.InvalidText, "CAST_INVALID_INPUT", "The value %.80q is not a UUID.", text)
		}
		return append(dst, id.String()...), nil
	}).nullOnError(try).scalar(types.String, types.String)
	s.Name = [2]string{"pg:uuid", "pg:try_uuid"}[vector.Bit(try)]
	return s
}

// quotedKeywords are those that PostgreSQL 15 does not take as a name everywhere.
var quotedKeywords = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast char
	character check coalesce collate collation column concurrently constraint create cross current_catalog current_date
	current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc distinct do
	else end except exists extract false fetch float for foreign freeze from full grant greatest group grouping having ilike
	in initially inner inout int integer intersect interval into is isnull join lateral leading least left like limit
	localtime localtimestamp national natural nchar none normalize not notnull null nullif numeric offset on only or order
	out outer overlaps overlay placing position precision primary real references returning right row select session_user
	setof similar smallint some substring symmetric table tablesample then time timestamp to trailing treat trim true union
	unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists
	xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`)

var plainIdent = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// QuoteIdent puts a name in double quotes if PostgreSQL would.
func QuoteIdent(name string) string {
	if _, reserved := slices.BinarySearch(quotedKeywords, name); !reserved && plainIdent.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func quoteLiteral(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.Contains(s, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

var identPart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*`)

func parseIdent(_ *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	for rest := args[0].Str(row); ; {
		part := identPart.FindStringSubmatch(rest)
		if part == nil {
			break
		}
		out.Child(0).AppendString(strings.ReplaceAll(part[1], `""`, `"`) + strings.ToLower(part[2]))
		if rest = rest[len(part[0]):]; strings.HasPrefix(rest, ".") {
			rest = rest[1:]
			continue
		}
		if rest != "" && (len(args) == 1 || vector.At[bool](args[1], row)) {
			break
		}
		out.EndRow()
		return nil
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_IDENTIFIER", "The text '%.200s' is not a name.", args[0].Str(row))
}

func appendPrettySize(dst []byte, size int64) ([]byte, error) {
	const limit = 10 * 1024
	if size > -limit && size < limit {
		return fmt.Appendf(dst, "%d bytes", size), nil
	}
	units, halves := []string{"kB", "MB", "GB", "TB", "PB"}, size/512
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		units, halves = units[1:], halves/1024
	}
	return fmt.Appendf(dst, "%d %s", (halves+max(-1, min(1, halves)))/2, units[0]), nil
}

var formatSpecifier = regexp.MustCompile(`^%(?:(\d{1,5})\$)?(-?)(\d{0,6})([sIL])`)

func bindPostgresFormat(call *Call) (*Scalar, error) {
	zone := call.Env.Zone
	return call.bind(types.String, nullAware(func(_ *Context, out *vector.Builder, args []*vector.Vector, row int) (err error) {
		if args[0].IsNull(row) {
			return errNull
		}
		start, next := len(out.Data), 1
		for rest := args[0].Str(row); rest != ""; {
			if rest[0] != '%' || strings.HasPrefix(rest, "%%") {
				out.Data, rest = append(out.Data, rest[0]), rest[1+vector.Bit(rest[0] == '%'):]
				continue
			}
			spec := formatSpecifier.FindStringSubmatch(rest)
			if spec == nil {
				return invalidTemplate("format takes %%s, %%I, %%L and %%%%, not '%.10s'.", rest)
			}
			if spec[1] != "" {
				next, _ = strconv.Atoi(spec[1])
			}
			if next < 1 || next >= len(args) {
				return invalidTemplate("format has no argument %d for %s.", next, spec[0])
			}
			if out.Data, err = appendFormatted(out.Data, spec, args[next], row, zone); err != nil {
				return err
			}
			if err := checkGrowth(out, start, 0); err != nil {
				return err
			}
			rest, next = rest[len(spec[0]):], next+1
		}
		out.EndRow()
		return nil
	}), types.String, nil)
}

func invalidTemplate(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.FORMAT", format, args...)
}

// appendFormatted writes a value as the groups of formatSpecifier say.
func appendFormatted(dst []byte, spec []string, v *vector.Vector, row int, zone *time.Location) ([]byte, error) {
	text, null := "", v.IsNull(row)
	if !null {
		text = string(appendPostgresText(nil, v, row, zone))
	}
	switch kind := spec[4]; {
	case kind == "I" && null:
		return dst, sqlerr.New(sqlerr.NullNotAllowed, "INVALID_PARAMETER_VALUE.NULL", "NULL cannot be formatted as a name.")
	case kind == "I":
		text = QuoteIdent(text)
	case kind == "L" && null:
		text = "NULL"
	case kind == "L":
		text = quoteLiteral(text)
	}
	width, _ := strconv.Atoi(spec[3])
	padding := strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
	if spec[2] == "-" {
		return append(append(dst, text...), padding...), nil
	}
	return append(append(dst, padding...), text...), nil
}
