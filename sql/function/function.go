// Package function is the registry of built-in functions and operators. Each entry keeps its help
// text, its typing rule and its kernel together, in a file for its family.
package function

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Env is what a statement's functions may depend on. It does not change during the statement.
type Env struct {
	// ANSI is spark.sql.ansi.enabled.
	ANSI bool
	// LastKeyWins says that a map given a key twice keeps the later value. Otherwise that is an error.
	LastKeyWins bool
	// Spark is true in the spark dialect, and false in the default one, which also takes Postgres forms.
	Spark bool
	// Postgres says that every table of the statement is in pg_catalog or information_schema, so that it
	// means what it does in PostgreSQL even where Spark has another answer. Spark is then false.
	Postgres bool
	// Zone is the connection's time zone. Its String is the name that the user gave.
	Zone *time.Location
	// Now is when the statement began, in microseconds since the epoch.
	Now                   int64
	User, Catalog, Schema string
	// Version is what version() returns in the default dialect.
	Version string
	// ParseType reads a type, a list of columns such as "a INT, b STRING", or Spark's JSON for a type.
	ParseType func(text string) (*types.Type, error)
	// System answers the functions that read the catalog or the settings.
	System System
	// Privileges, if not nil, serves has_table_privilege and its kin. Only binding may call it.
	Privileges func() (Privileges, error)
	// Connections, if not nil, reaches the server's clients.
	Connections Connections
	// Notice, if not nil, tells the client something that is no error. Only binding may call it.
	Notice func(message string)

	varying *atomic.Pointer[string]
}

// Arg is what is known about an argument before the query runs.
type Arg struct {
	// Type is never CHAR or VARCHAR.
	Type *types.Type
	// Const is the value, in one row, if the argument is constant.
	Const *vector.Vector
	// Folded says that Const was computed, not written as a literal.
	Folded bool
	// Pending says that it is a parameter, which will be a constant when the statement runs.
	Pending bool
	// Name is the column, field or alias that the argument is, if it is one.
	Name string
	// Keyword is the k of k => value. Only a function whose entry has keywords is given one.
	Keyword string
	// Lambda is set, and Type is nil, for a lambda function. Only an entry with lambdas is given one.
	Lambda *Lambda
}

// Lambda is an argument such as (x, i) -> x + i. Its entry in Scalar.Params is the type to which the
// planner casts its body, and the kernel's argument for it is nil: the kernel calls Context.Invoke.
type Lambda struct {
	Arity int
	// Bind gives the lambda's Arity parameters their types, and returns the type of its body. It must
	// be called at least once, and the last call counts.
	Bind func(params ...*types.Type) (*types.Type, error)
}

// Order is a term of an aggregate's WITHIN GROUP (ORDER BY ...), or of ORDER BY among its arguments.
type Order struct {
	Arg
	Descending, NullsLast bool
}

// Call is a use of a function that is to be bound.
type Call struct {
	Env *Env
	// Name is the function's name as it was called, in lower case.
	Name string
	Args []Arg
	// IgnoreNulls is true if the call says IGNORE NULLS.
	IgnoreNulls bool
	// Distinct says that the executor gives an aggregate each distinct list of arguments once.
	Distinct bool
	// Order is given only to an ordered entry. The terms' values follow the arguments, in Params too.
	Order []Order
}

// Scalar is a function with one result for each row, bound to the types of its arguments.
// Calls with equal arguments are computed once if SameAs says so.
type Scalar struct {
	// Name is the function's main name. Bind fills it in if it is empty.
	Name string
	// Params are the types to which the planner casts the arguments.
	Params []*types.Type
	Result *types.Type
	Kernel Kernel
	// Filter, if not nil, is a faster way than Kernel to find the rows where a predicate is true.
	Filter Filter
	// Strict says that the result is NULL whenever an argument is.
	Strict bool
	// Total says that no input makes the kernel fail, so it may run on rows that are not wanted.
	Total bool
	// Volatile says that equal arguments can give different results.
	Volatile bool
	// Deferred says that the result may be too large to compute while planning.
	Deferred bool
	// Reads, if not 0, says that the kernel reads only that many arguments: the others were
	// constants that binding has used up. If it is negative, the kernel reads none.
	Reads int
	// Env is what it was bound under, or nil if no setting bears on it. A view or a function has its own.
	Env *Env

	// These let another engine compute the same. Call is what a function of Spark's was bound for, and is nil
	// for any other. Target is a cast's type with its lengths, and Choices are the values of a Lookup.
	Call    *Call
	Target  *types.Type
	Choices *vector.Vector

	// extended says that the call may rely on what the default dialect adds to Spark's function.
	extended bool
}

// SameAs reports whether two functions give the same result for the same arguments in one row.
// A volatile one is bound once for each call in the statement, and is only the same as itself.
func (s *Scalar) SameAs(o *Scalar) bool {
	sameTarget := s.Target == o.Target || s.Target != nil && o.Target != nil && s.Target.Equal(o.Target)
	return s == o || !s.Volatile && s.Name == o.Name && s.Result.Equal(o.Result) && sameTarget && s.settings() == o.settings()
}

// settings are those that can differ between the calls of one statement.
type settings struct {
	ansi, extended bool
	zone           string
}

func (s *Scalar) settings() settings {
	if s.Env == nil {
		return settings{}
	}
	return settings{s.Env.ANSI, s.extended, s.Env.Zone.String()}
}

// Kernel computes c.Rows results, of which there is at least one. The arguments come in any
// shape, and so may the result, which can share their memory or lie in c.Arena. Workers call one
// kernel at the same time.
type Kernel func(c *Context, args []*vector.Vector) (*vector.Vector, error)

// Filter appends to out, which is empty and has room for c.Rows, the rows where a predicate is
// true, in ascending order. Its arguments are as a Kernel's.
type Filter func(c *Context, args []*vector.Vector, out []int32) ([]int32, error)

// Context belongs to one call in one worker.
type Context struct {
	// Ctx ends when the statement is canceled. Kernels that can run long on one batch check it.
	Ctx   context.Context
	Arena *vector.Arena
	Rows  int
	// Partition numbers the unit of work. State of a Volatile kernel is reset when it changes, so what
	// the kernel makes of it does not depend on which worker took which unit.
	Partition int
	// Idle, if not nil, runs a function that blocks, while other statements have this worker's turn.
	Idle func(wait func()) error
	// State is the kernel's own, kept from batch to batch. It must not point into Arena or an argument.
	State any
	// Invoke evaluates the lambda that is argument arg, once for each row of params. owners says which
	// of this call's Rows each belongs to, and must not be empty. The result lies in Arena.
	Invoke func(arg int, owners []int32, params ...*vector.Vector) (*vector.Vector, error)
}

// Aggregate is a function with one result for each group, bound to the types of its arguments.
type Aggregate struct {
	// Name is the function's main name. BindAggregate fills it in if it is empty.
	Name   string
	Params []*types.Type
	Result *types.Type
	New    func() Accumulator
	// Ordered says that the result depends on the order of the rows.
	Ordered bool
	// Chains says that a state is small, and that an accumulator can merge from itself, pair after pair.
	Chains bool
	// OfCounts, if not nil, gives the same results from a small state. It must get each of a group's distinct
	// lists of arguments only once, merges included, followed by the number of rows that had it.
	OfCounts *Aggregate
	// Call is what BindAggregate was given, or nil.
	Call *Call
}

// Accumulator holds an aggregate's state for groups numbered from 0. One goroutine uses it at a time.
type Accumulator interface {
	// Grow makes sure that there are n groups. New ones have seen no row.
	Grow(n int)
	// Update adds each row i of args, which come in any shape, to group groups[i]. If groups is
	// nil, all c.Rows rows go to group 0. It copies what it keeps.
	Update(c *Context, groups []int32, args []*vector.Vector) error
	// Merge adds group from[i] of other, which the same Aggregate made, to group to[i], as rows
	// that came later. It leaves other unchanged, so several goroutines may merge from it at once.
	Merge(other Accumulator, from, to []int32) error
	// Result computes the c.Rows groups that start at first. More rows may be added afterwards.
	Result(c *Context, first int) (*vector.Vector, error)
	// Save returns the state of some groups, as vectors whose number and types never vary. They may
	// share memory with the accumulator or lie in the arena.
	Save(a *vector.Arena, groups []int32) []*vector.Vector
	// Load gives a new accumulator the groups in flat copies of what Save returned. It is then fit
	// only to be merged from, for as long as those vectors are valid.
	Load(saved []*vector.Vector)
	// Size estimates the bytes held, in constant time.
	Size() int
}
