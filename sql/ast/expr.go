package ast

import "github.com/deltasql/deltasql/types"

// Expr is an expression. Parentheses leave no node. The position of an infix or postfix form is
// that of its operator.
type Expr interface {
	Node
	expr()
}

// Name is a column reference, perhaps qualified or with struct fields: a.b.c. Functions written
// without parentheses, such as current_date, and DEFAULT are names too.
type Name struct {
	Pos
	Parts []string
	// Quoted reports whether the last part was in quotes.
	Quoted bool
}

// DynamicName is IDENTIFIER(Text) when Text is more than string literals, which give a Name.
type DynamicName struct {
	Pos
	Text Expr
}

// Star is [Qualifier.]* [EXCEPT (Except)], in a select list or among a call's arguments.
type Star struct {
	Pos
	Qualifier []string
	Except    []*Name
	// Of is the struct in PostgreSQL's (x).*, which has no Qualifier.
	Of Expr
}

// LiteralKind says how to read a Literal's Text.
type LiteralKind uint8

// The kinds of literal.
const (
	Null    LiteralKind = iota
	Boolean             // "true" or "false"
	Number              // as written, with its minus sign and suffix: "-12", "1.50", "1e3", "5bd"
	String              // the value, with escapes decoded and adjacent strings joined
)

// Literal is a constant with no type name.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// TypedLiteral is Type 'Text'. Type is DATE, TIMESTAMP, TIMESTAMP_NTZ, TIMESTAMP_LTZ or X.
type TypedLiteral struct {
	Pos
	Type, Text string
}

// IntervalLiteral is INTERVAL 'Text' Qualifier. Qualifier is nil when Text names its own units, as
// in '1 day 2 hours', which is also how INTERVAL 1 DAY 2 HOURS and INTERVAL '3' DAY arrive.
type IntervalLiteral struct {
	Pos
	Text      string
	Qualifier *types.Type
}

// Param is $Index, the Index-th ? of its statement (both count from 1), or :Name with Index 0.
type Param struct {
	Pos
	Index int
	Name  string
}

// Unary is an operator with one operand. Op is not, negative, positive, ~, isnull or isnotnull;
// IS [NOT] UNKNOWN is one of the last two, over a cast to BOOLEAN.
type Unary struct {
	Pos
	Op string
	X  Expr
}

// Binary is L Op R. Op is one of: and or + - * / % div = != <=> < <= > >= & | ^ << >> >>> concat.
// The default dialect adds: regex_match regex_imatch @> <@ && -> ->> #> #>> #.
// IS [NOT] DISTINCT FROM and IS [NOT] TRUE or FALSE are written with <=> and not. A chain of
// operators leans to the left.
type Binary struct {
	Pos
	Op   string
	L, R Expr
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	Not          bool
	X, Low, High Expr
	// Symmetric takes the bounds in either order.
	Symmetric bool
}

// In is X [NOT] IN (List) or X [NOT] IN (Query). X is a *Row in (a, b) IN (...).
type In struct {
	Pos
	Not   bool
	X     Expr
	List  []Expr
	Query *Query
}

// Like is X [NOT] Op Pattern [ESCAPE Escape]. Op is like, ilike or rlike. LIKE ANY and LIKE ALL
// arrive as a chain of Like under or and and, which share X.
type Like struct {
	Pos
	Not        bool
	Op         string
	X, Pattern Expr
	Escape     Expr // a string literal of one character, or nil
}

// Quantified is PostgreSQL's X Op ANY (Array), or ALL, or the same over a Query. Op is a comparison.
// "= ANY (query)" and "<> ALL (query)" arrive as In instead.
type Quantified struct {
	Pos
	Op    string
	All   bool
	X     Expr
	Array Expr
	Query *Query
}

// Case is CASE [Operand] WHEN ... THEN ... [ELSE Else] END.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is WHEN Cond THEN Result.
type When struct{ Cond, Result Expr }

// Cast is CAST(X AS Type), X::Type or, if Try, TRY_CAST(X AS Type).
type Cast struct {
	Pos
	X    Expr
	Type *types.Type
	Try  bool
	// Postgres is set for the type names whose casts differ from Type's own: "numeric" (with no
	// precision, keeps an exact input's scale), "bytea" (decodes \x...), "json", "text" and "uuid".
	Postgres string
}

// Call is Name([DISTINCT] Args [ORDER BY ...]) with the clauses that may follow it. Calls with a
// grammar of their own arrive as plain calls:
//
//	extract(f FROM x)                     date_part('f', x)
//	substring(s FROM a FOR b)             substring(s, a, b)
//	trim(BOTH|LEADING|TRAILING c FROM s)  trim|ltrim|rtrim(c, s)
//	position(a IN b)                      position(a, b)
//	overlay(s PLACING r FROM a FOR b)     overlay(s, r, a, b)
//	timestampadd|dateadd(unit, n, t)      timestampadd('unit', n, t)
//	timestampdiff|datediff(unit, a, b)    timestampdiff('unit', a, b)
//	ARRAY[a, b]                           array(a, b)
//
// count(*) has one argument, a *Star. An argument may also be a *NamedArg, *Lambda or *Alias.
type Call struct {
	Pos
	Name []string // in lower case
	// Dynamic is the e of IDENTIFIER(e)(...) when e is more than string literals; Name is then nil.
	Dynamic     Expr
	Args        []Expr
	Distinct    bool
	OrderBy     []SortItem // PostgreSQL's ORDER BY inside the parentheses
	WithinGroup []SortItem // WITHIN GROUP (ORDER BY ...)
	Filter      Expr       // FILTER (WHERE ...)
	Nulls       NullTreatment
	Over        *Window
}

// NullTreatment is IGNORE NULLS or RESPECT NULLS, inside a call's parentheses or after them.
type NullTreatment uint8

// The treatments; the zero value means that neither was written.
const (
	IgnoreNulls NullTreatment = iota + 1
	RespectNulls
)

// NamedArg is Name => Value, among a call's arguments.
type NamedArg struct {
	Pos
	Name  string
	Value Expr
}

// Alias is X AS Name, among the items of a Row or the arguments of struct().
type Alias struct {
	Pos
	X    Expr
	Name string
}

// Lambda is (Params) -> Body.
type Lambda struct {
	Pos
	Params []string
	Body   Expr
}

// Row is (a, b, ...), with at least two items.
type Row struct {
	Pos
	Items []Expr
}

// Subquery is (Query) used as a value, or PostgreSQL's ARRAY(Query) if Array.
type Subquery struct {
	Pos
	Query *Query
	Array bool
}

// Exists is EXISTS (Query).
type Exists struct {
	Pos
	Query *Query
}

// Field is X.Name, where X is not a Name.
type Field struct {
	Pos
	X    Expr
	Name string
}

// Index is X[Index].
type Index struct {
	Pos
	X, Index Expr
}

// VariantPath is X:a[0].b. Path is spelled as variant_get takes it: $.a[0].b.
type VariantPath struct {
	Pos
	X    Expr
	Path string
	// Key is the last name in Path, if any, which the value goes by.
	Key string
}

// Collate is X COLLATE Collation.
type Collate struct {
	Pos
	X         Expr
	Collation []string
}

// SortItem is X [ASC|DESC] [NULLS FIRST|LAST]. ORDER BY ALL is an unquoted Name.
type SortItem struct {
	X    Expr
	Desc bool
	// NullsFirst has the default filled in: first when ascending, last when descending.
	NullsFirst bool
}

// Window is what follows OVER: the Name of a window in the WINDOW clause, or a definition.
type Window struct {
	Pos
	Name        string
	PartitionBy []Expr
	OrderBy     []SortItem
	Frame       *Frame
}

// Frame is ROWS|RANGE BETWEEN Start AND End. A frame with one bound ends at the current row.
type Frame struct {
	Pos
	Rows       bool
	Start, End Bound
}

// Bound is one end of a Frame. Offset is the n of n PRECEDING and n FOLLOWING.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// BoundKind says where a Bound lies.
type BoundKind uint8

// The bounds, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

func (*Name) expr()            {}
func (*DynamicName) expr()     {}
func (*Star) expr()            {}
func (*Literal) expr()         {}
func (*TypedLiteral) expr()    {}
func (*IntervalLiteral) expr() {}
func (*Param) expr()           {}
func (*Unary) expr()           {}
func (*Binary) expr()          {}
func (*Between) expr()         {}
func (*In) expr()              {}
func (*Like) expr()            {}
func (*Quantified) expr()      {}
func (*Case) expr()            {}
func (*Cast) expr()            {}
func (*Call) expr()            {}
func (*NamedArg) expr()        {}
func (*Alias) expr()           {}
func (*Lambda) expr()          {}
func (*Row) expr()             {}
func (*Subquery) expr()        {}
func (*Exists) expr()          {}
func (*Field) expr()           {}
func (*Index) expr()           {}
func (*VariantPath) expr()     {}
func (*Collate) expr()         {}
