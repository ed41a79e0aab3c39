package planner

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Catalog resolves the names that a query does not define itself.
type Catalog interface {
	Relation(ctx context.Context, ref Ref) (*Relation, error)
	// Command runs a DESCRIBE or SHOW statement that is used as a subquery.
	Command(ctx context.Context, stmt ast.Statement, within *View) (plan.Table, error)
	// TableFunction returns the table of a built-in function that reads storage, or nil if there is
	// none of that name, which is in lower case.
	TableFunction(ctx context.Context, name string, args []Argument, within *View) (plan.Table, error)
	// Routine returns a function written in SQL, or nil if there is none of that name.
	Routine(ctx context.Context, name []string, within *View) (*Routine, error)
	// Variable returns the value of a declared variable, in one row, or nil. The name has no qualifier.
	Variable(name string, within *View) *vector.Vector
}

// Argument is a constant argument of a table function.
type Argument struct {
	// Keyword is the k of k => value, if any.
	Keyword string
	// Value has one row. It is nil for a parameter that is not known yet.
	Value *vector.Vector
}

// Routine is a function written in SQL.
type Routine struct {
	Params []RoutineParam
	// Body holds its name and what follows RETURN, an expression or a query, and stands for it as
	// Ref.Within. Body.Fields are the result's columns, one for a scalar function, or nil to infer them.
	Body    *View
	IsTable bool
}

// RoutineParam is a parameter of a Routine.
type RoutineParam struct {
	Name string
	Type *types.Type
	// Default is the text of an expression, or "".
	Default string
}

// Ref is a use of a table or view.
type Ref struct {
	Name []string
	// Version and Timestamp, in microseconds, ask for time travel.
	Version, Timestamp *int64
	// Within is the view whose query holds the name, if any.
	Within *View
	// Options are those of WITH (key = value), which only plain files take.
	Options []ast.Property
}

// RefuseOptions fails if r has any.
func (r Ref) RefuseOptions() error {
	if len(r.Options) == 0 {
		return nil
	}
	return sqlerr.Unsupported("The table option %s", types.Quote(r.Options[0].Key)).At(r.Options[0].Position())
}

// Relation is a table or a view.
type Relation struct {
	// Name is the full name, any suffix of which may qualify a column.
	Name  []string
	Table plan.Table
	View  *View
	// System marks a relation of pg_catalog or information_schema.
	System bool
	// OID is its number in pg_class, or 0.
	OID uint32
}

// View is a stored query.
type View struct {
	Name    []string
	SQL     string
	Dialect ast.Dialect
	// Fields are its columns, which come from the query's columns named QueryColumns.
	Fields       []types.Field
	QueryColumns []string
	// ANSI and Zone, unless nil, are the settings under which it was made, and still runs.
	ANSI *bool
	Zone *time.Location
}

// noCatalog is the catalog of the expressions that are stored with a table. Other engines compute
// them too, so they can use no table, variable or function of ours.
type noCatalog struct{}

func errStoredQuery() *sqlerr.Error {
	return sqlerr.New("42621", "DELTA_UNSUPPORTED_SUBQUERY", "An expression that is stored with a table cannot hold a subquery.")
}

func (noCatalog) Relation(context.Context, Ref) (*Relation, error) { return nil, errStoredQuery() }

func (noCatalog) Command(context.Context, ast.Statement, *View) (plan.Table, error) {
	return nil, errStoredQuery()
}

func (noCatalog) TableFunction(context.Context, string, []Argument, *View) (plan.Table, error) {
	return nil, errStoredQuery()
}

func (noCatalog) Routine(context.Context, []string, *View) (*Routine, error) { return nil, nil }

func (noCatalog) Variable(string, *View) *vector.Vector { return nil }
