package ast

// Query is [WITH ...] Body with the clauses that order and cut its rows.
type Query struct {
	Pos
	With         *With
	Body         QueryBody
	OrderBy      []SortItem
	SortBy       []SortItem    // SORT BY; CLUSTER BY fills this and DistributeBy
	DistributeBy []Expr        // DISTRIBUTE BY
	Windows      []NamedWindow // a WINDOW clause after ORDER BY
	Limit        Expr          // LIMIT or FETCH FIRST; nil for LIMIT ALL
	Offset       Expr
	// Origin is nil for a query that is not written out as one.
	Origin *Origin
}

// QueryBody is a *Select, *SetOp, *Values or, for a query in parentheses, *Query.
type QueryBody interface {
	Node
	queryBody()
}

// With is WITH [RECURSIVE] CTEs.
type With struct {
	Pos
	Recursive bool
	CTEs      []*CTE
}

// CTE is Name [(Columns)] [MAX RECURSION LEVEL MaxRecursion] AS (Query).
type CTE struct {
	Pos
	Name         string
	Columns      []string
	MaxRecursion *int
	Query        *Query
}

// Select is one SELECT. TABLE t, FROM t and FROM t SELECT ... arrive in this form too.
type Select struct {
	Pos
	Distinct bool
	// DistinctOn is the list of PostgreSQL's DISTINCT ON. Distinct is then false.
	DistinctOn []Expr
	Items      []SelectItem
	From       TableExpr // nil with no FROM; a list with commas is a chain of cross joins
	Where      Expr
	GroupBy    *GroupBy
	Having     Expr
	Windows    []NamedWindow
	Qualify    Expr
}

// SelectItem is X [AS Alias], or X AS (Aliases) for a generator. X may be a *Star.
type SelectItem struct {
	X       Expr
	Alias   *Ident
	Aliases []string
}

// NamedWindow is Name AS Window in a WINDOW clause.
type NamedWindow struct {
	Pos
	Name   string
	Window *Window
}

// GroupBy is a GROUP BY clause. GROUP BY ALL is one item, an unquoted Name, because a column of
// that name wins. GROUP BY () has no items.
type GroupBy struct {
	Pos
	// Items may be *Grouping. "a, b WITH ROLLUP" arrives as the one item ROLLUP(a, b).
	Items []Expr
	// Sets is the GROUPING SETS of the older form "GROUP BY a, b GROUPING SETS (...)".
	Sets *Grouping
}

// GroupingKind says how a Grouping makes sets of its items.
type GroupingKind uint8

// The kinds of Grouping.
const (
	GroupingSet  GroupingKind = iota // (a, b), () or a: Items are expressions
	Rollup                           // Items are each a GroupingSet
	Cube                             // Items are each a GroupingSet
	GroupingSets                     // Items are each a *Grouping of any kind
)

// Grouping is ROLLUP, CUBE, GROUPING SETS or one of their elements. It is found only in GROUP BY.
type Grouping struct {
	Pos
	Kind  GroupingKind
	Items []Expr
}

// SetOpKind is UNION, INTERSECT or EXCEPT (also spelled MINUS).
type SetOpKind uint8

// The set operations.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

func (k SetOpKind) String() string { return [...]string{"UNION", "INTERSECT", "EXCEPT"}[k] }

// SetOp is L Kind [ALL] R. A chain leans to the left.
type SetOp struct {
	Pos
	Kind SetOpKind
	All  bool
	L, R QueryBody
}

// Values is VALUES (a, b), (c, d) [AS t(x, y)], as a query or in FROM. Rows may differ in length,
// and an item may be an *Alias.
type Values struct {
	Pos
	Rows  [][]Expr
	Alias *TableAlias
}

// Pipe is Input |> Operator, for the operators that work on a list of columns or on rows. The table
// aliases of Input stay visible. ORDER BY, LIMIT, set operations and AS need no node of their own.
type Pipe struct {
	Pos
	Input *Query
	// Operator is SELECT, EXTEND, SET, DROP, AGGREGATE, WHERE, JOIN, PIVOT, UNPIVOT or TABLESAMPLE.
	Operator string
	// Select holds the operator's clauses. Its From is built on a *PipeInput that stands for Input.
	// Its Items are what was written: for SET each has the column as its Alias, for DROP each is a
	// Name, and for an operator with no list there is one Star. A grouping key may be an *Alias.
	Select *Select
}

func (*Query) queryBody()  {}
func (*Select) queryBody() {}
func (*SetOp) queryBody()  {}
func (*Values) queryBody() {}
func (*Pipe) queryBody()   {}
func (*Grouping) expr()    {}
