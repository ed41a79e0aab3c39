// Package command runs the statements that define, fill and describe tables, a file for each family.
//
// To add a statement, write a method of Env that returns its Command, name it in For, and say in
// Authorize what it needs.
package command

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/pipeline"
	"github.com/deltasql/deltasql/pipeline/schedule"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Env is what one statement works with. It is the planner's catalog too.
type Env struct {
	*resolve.Scope
	Function   *function.Env
	Params     []*vector.Vector
	ParamTypes []*types.Type
	// namedParams come from EXECUTE IMMEDIATE.
	namedParams map[string]*vector.Vector
	// PlanMemory, if not nil, is charged for large plans.
	PlanMemory planner.Memory
	// SkipRewrites is passed to the planner.
	SkipRewrites bool
	// DynamicOverwrite says that INSERT OVERWRITE replaces only the partitions that it writes.
	DynamicOverwrite bool
	// MergeSchema says that INSERT and MERGE add the columns that their target lacks.
	MergeSchema bool
	// EngineInfo and UserMetadata go into the history of the tables that are written.
	EngineInfo, UserMetadata string
	// StatementID goes into their lineage.
	StatementID string
	// RecursionLevels bounds a recursive query.
	RecursionLevels int
	// AppID and AppVersion, if set, make writes idempotent.
	AppID, AppVersion string
	// TableDefaults are properties for the tables that are created.
	TableDefaults map[string]string
	Upkeep        UpkeepSettings
	Pipelines     *pipeline.Service
	Schedules     *schedule.Scheduler
	// ReadOnly is for a statement that learns only when it runs whether it writes.
	ReadOnly bool
	// OnSpark says that the connection's engine is Spark. Spark is nil if the server has no cluster.
	OnSpark bool
	Spark   spark.Cluster
	// Use makes a schema the connection's current one.
	Use func(catalog, schema string)

	immediateDepth int
	tracing        tracing
	copyInput      plan.Table
	identities     planner.Identities
	// keepIn, if set, has the rows that are written kept, for RETURNING.
	keepIn *exec.Held
	kept   *keptRows
	// computedNames keeps IDENTIFIER from naming one thing when it is authorized and another when it is used.
	computedNames map[ast.Expr][]string
}

// Command is a statement that is ready to run. Making one has no effect and reads nothing.
type Command struct {
	// Tag is the command tag. Counted says that the number of rows follows it.
	Tag     string
	Counted bool
	// Writes says that a read-only transaction refuses the statement.
	Writes bool
	// Endless is set by Plan if the query reads a stream. Its plan then only gives the columns.
	Endless bool
	// Describe, if not nil, gives Fields where they depend on a table. Run then gives them too.
	Describe func(context.Context) ([]types.Field, error)
	// Fields are the columns of the rows that Run returns, if any.
	Fields []types.Field
	// Plan, if not nil, plans the statement's query and has no effect. It serves EXPLAIN and the
	// inference of parameters' types.
	Plan func(ctx context.Context) (*plan.Query, error)
	// start, if not nil, takes the place of Plan when a query is run. It may read rows to make its plan.
	start func(ctx context.Context) (*plan.Query, error)
	// explain, if not nil, serves EXPLAIN in place of Plan, and adds lines to go before the plan.
	explain func(ctx context.Context) ([]string, *plan.Query, error)
	// Run stages its changes in the transaction, which the caller rolls back after an error. It is
	// nil for a query, whose result is the rows of Plan.
	Run func(ctx context.Context) (Output, error)
}

// Query returns the plan to run for a command that has no Run.
func (c *Command) Query(ctx context.Context) (*plan.Query, error) {
	if c.start != nil {
		return c.start(ctx)
	}
	return c.Plan(ctx)
}

// Output is what a command produced.
type Output struct {
	// Fields are set by a command that has Describe.
	Fields []types.Field
	// Rows is nil unless the command has Fields.
	Rows *vector.Batch
	// Count is the number in the command tag: the rows that were written or listed.
	Count int64
}

// For returns the command for a statement.
func (e *Env) For(statement ast.Statement) (*Command, error) {
	if c, err := e.security(statement); c != nil || err != nil {
		return c, err
	}
	if c, err := e.declared(statement); c != nil || err != nil {
		return c, err
	}
	switch s := statement.(type) {
	case *ast.QueryStatement:
		return e.placed(&Command{Tag: "SELECT", Counted: true, Plan: e.planOf(s.Query)}), nil
	case *ast.Insert:
		return e.insert(s)
	case *ast.CopyInto:
		e.staysHere("COPY INTO")
		return e.copyInto(s)
	case *ast.Delete:
		e.staysHere("DELETE")
		return e.deleteFrom(s)
	case *ast.Truncate:
		return e.truncate(s)
	case *ast.Update:
		e.staysHere("UPDATE")
		return e.update(s)
	case *ast.Merge:
		e.staysHere("MERGE")
		return e.merge(s)
	case *ast.CreateTable:
		return e.createTable(s)
	case *ast.CreateView:
		return e.createView(s)
	case *ast.DropTable:
		return e.drop(s)
	case *ast.CreateSchema:
		return e.createSchema(s)
	case *ast.DropSchema:
		return e.dropSchema(s)
	case *ast.Use:
		return e.use(s)
	case *ast.AlterTable:
		return e.alter(s)
	case *ast.AlterSchema:
		return e.alterSchema(s)
	case *ast.CreateFunction:
		return e.createFunction(s)
	case *ast.DropFunction:
		return e.dropFunction(s)
	case *ast.Declare:
		return e.declare(s)
	case *ast.SetVariables:
		return e.setVariables(s)
	case *ast.DropVariable:
		return e.dropVariable(s)
	case *ast.AbandonCommit:
		return e.abandonCommit(s)
	case *ast.Advice:
		return e.advice(s)
	}
	return e.upkeep(statement)
}

// inspection is For for the statements that only tell about things.
func (e *Env) inspection(statement ast.Statement) (*Command, error) {
	switch s := statement.(type) {
	case *ast.ShowCatalogs:
		return e.showCatalogs(s)
	case *ast.ShowCurrentSchema:
		return e.showCurrentSchema()
	case *ast.ShowColumns:
		return e.showColumns(s)
	case *ast.ShowPartitions:
		return e.showPartitions(s)
	case *ast.ShowProperties:
		return e.showProperties(s)
	case *ast.ShowCreateTable:
		return e.showCreateTable(s)
	case *ast.ShowTableExtended:
		return e.showTableExtended(s)
	case *ast.ShowFunctions:
		return e.showFunctions(s)
	case *ast.DescribeFunction:
		return e.describeFunction(s)
	case *ast.ShowTables:
		return e.showTables(s)
	case *ast.ShowSchemas:
		return e.showSchemas(s)
	case *ast.DescribeTable:
		return e.describeTable(s)
	case *ast.DescribeQuery:
		return e.describeQuery(s)
	case *ast.DescribeSchema:
		return e.describeSchema(s)
	case *ast.DescribeDetail:
		return e.describeDetail(s)
	case *ast.DescribeHistory:
		return e.describeHistory(s)
	case *ast.Explain:
		return e.explain(s)
	}
	return nil, sqlerr.Unsupported("%s in this place", firstWord(statement)).At(statement.Position())
}

func firstWord(s ast.Statement) string {
	for word := range strings.FieldsSeq(s.Source().Text) {
		return strings.ToUpper(word)
	}
	return "The statement"
}

func (e *Env) options() planner.Options {
	return planner.Options{Env: e.Function, Catalog: e, Params: e.Params, ParamTypes: e.ParamTypes, NamedParams: e.namedParams, SkipRewrites: e.SkipRewrites,
		Identities: &e.identities, RecursionLevels: e.RecursionLevels, Run: e.onlyRow, Memory: e.PlanMemory}
}

func (e *Env) planOf(query *ast.Query) func(context.Context) (*plan.Query, error) {
	return func(ctx context.Context) (*plan.Query, error) { return planner.Query(ctx, e.options(), query) }
}

// definition is a command that changes the catalog and returns nothing.
func definition(tag string, run func(context.Context) error) (*Command, error) {
	return &Command{Tag: tag, Writes: true, Run: func(ctx context.Context) (Output, error) { return Output{}, run(ctx) }}, nil
}

// local is a command that changes at most the connection's own state, and returns nothing.
func local(tag string, run func(context.Context) error) (*Command, error) {
	c, err := definition(tag, run)
	c.Writes = false
	return c, err
}
