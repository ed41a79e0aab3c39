package ast

// TableExpr is an item of FROM. *Values is one too.
type TableExpr interface {
	Node
	tableExpr()
}

// TableAlias is [AS] Name [(Columns)].
type TableAlias struct {
	Pos
	Name    string
	Columns []string
}

// TableRef is a table, view or CTE by name.
type TableRef struct {
	Pos
	Name ObjectName
	// Version is from VERSION AS OF or name@v3: a number or string literal, or a *Param.
	Version Expr
	// Timestamp is from TIMESTAMP AS OF, or from name@yyyyMMddHHmmssSSS as a TypedLiteral.
	Timestamp Expr
	Options   []Property // WITH (key = value)
	Alias     *TableAlias
	// Stream is STREAM(Name) or STREAM Name.
	Stream bool
}

// DerivedTable is [LATERAL] (Query) [Alias].
type DerivedTable struct {
	Pos
	Lateral bool
	Query   *Query
	Alias   *TableAlias
}

// CommandTable is (DESCRIBE ...) or (SHOW ...) [Alias].
type CommandTable struct {
	Pos
	Statement Statement
	Alias     *TableAlias
}

// TableFunc is [LATERAL] Name(Args) [Alias]. An argument may be a *NamedArg.
type TableFunc struct {
	Pos
	Lateral bool
	Name    []string // in lower case
	Args    []Expr
	// Ordinality is WITH ORDINALITY.
	Ordinality bool
	Alias      *TableAlias
	// Stream is STREAM Name(Args).
	Stream bool
}

// AliasedTable is (Input) Alias, where Input is a join or a table in parentheses.
type AliasedTable struct {
	Pos
	Input TableExpr
	Alias *TableAlias
}

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds of join. Semi and anti joins keep rows of the left side.
const (
	InnerJoin JoinKind = iota
	CrossJoin          // also a comma; Spark lets CROSS JOIN have a condition
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// Join is L [NATURAL] Kind JOIN R [ON On | USING (Using)]. LATERAL is recorded on R.
type Join struct {
	Pos
	Kind    JoinKind
	Natural bool
	L, R    TableExpr
	On      Expr
	Using   []Ident
}

// Sample is Input TABLESAMPLE (...) [REPEATABLE (Seed)]. One of Percent, Rows and Buckets is set.
type Sample struct {
	Pos
	Input           TableExpr
	Percent, Rows   Expr
	Bucket, Buckets int // BUCKET Bucket OUT OF Buckets
	Seed            *int64
}

// LateralView is Input LATERAL VIEW [OUTER] Call Table [AS Columns]. Input is nil with no FROM.
type LateralView struct {
	Pos
	Input   TableExpr
	Outer   bool
	Call    *Call
	Table   string
	Columns []string
}

// Pivot is Input PIVOT (Aggregates FOR Columns IN (Values)). With several columns, a value is a *Row.
type Pivot struct {
	Pos
	Input      TableExpr
	Aggregates []SelectItem
	Columns    []*Name
	Values     []SelectItem
}

// Unpivot is Input UNPIVOT [INCLUDE NULLS] (ValueColumns FOR NameColumn IN (Groups)) [Alias].
type Unpivot struct {
	Pos
	Input        TableExpr
	IncludeNulls bool
	ValueColumns []string
	NameColumn   string
	Groups       []UnpivotGroup
	Alias        *TableAlias
}

// UnpivotGroup is (Columns) [AS Alias]: the columns that become one row.
type UnpivotGroup struct {
	Columns []*Name
	Alias   *Ident
}

// PipeInput stands for the rows that enter a Pipe.
type PipeInput struct{ Pos }

func (*TableRef) tableExpr()     {}
func (*DerivedTable) tableExpr() {}
func (*CommandTable) tableExpr() {}
func (*TableFunc) tableExpr()    {}
func (*AliasedTable) tableExpr() {}
func (*Join) tableExpr()         {}
func (*Sample) tableExpr()       {}
func (*LateralView) tableExpr()  {}
func (*Pivot) tableExpr()        {}
func (*Unpivot) tableExpr()      {}
func (*PipeInput) tableExpr()    {}
func (*Values) tableExpr()       {}

// Watermark is Input WATERMARK Time [AS Name] DELAY OF Delay. An alias belongs to Input.
type Watermark struct {
	Pos
	Input TableExpr
	Time  Expr
	Name  string
	Delay Expr
}

func (*Watermark) tableExpr() {}
