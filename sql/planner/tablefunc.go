package planner

import (
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func (b *binder) tableFunc(t *ast.TableFunc, outer *scope) (*relation, error) {
	name := builtinName(t.Name)
	if t.Stream || name == "cloud_files" || b.streaming.all && (name == "read_files" || name == "read_kafka") {
		return b.streamFunc(t, name)
	}
	if t.Ordinality && (name == "range" || function.IsGenerator(name) || !function.Exists(name)) {
		return nil, sqlerr.Unsupported("WITH ORDINALITY after %s", types.Quote(name))
	}
	if name == "range" {
		return b.rangeTable(t.Args)
	}
	if function.IsGenerator(name) {
		return b.generatorTable(&ast.Call{Pos: t.Pos, Name: t.Name, Args: t.Args}, outer)
	}
	routine, err := b.routine(t.Name)
	if err != nil {
		return nil, err
	} else if routine != nil {
		return b.tableRoutine(routine, t, outer)
	}
	if !b.env.Spark && function.Exists(name) {
		return b.functionTable(name, t, outer)
	}
	args, err := b.constantArguments(t.Args)
	if err != nil {
		return nil, err
	}
	table, err := b.options.Catalog.TableFunction(b.ctx, name, args, b.view)
	if err != nil {
		return nil, err
	} else if table != nil {
		return scan(table), b.uses(strings.HasPrefix(name, "pg_"))
	}
	return nil, sqlerr.New(sqlerr.UndefinedFunction, "UNRESOLVABLE_TABLE_VALUED_FUNCTION", "Cannot resolve the table function %s.%s",
		types.Quote(t.Name...), sqlerr.Suggest(name, strings.Fields("range explode posexplode inline stack json_tuple table_changes read_files read_kafka")))
}

func (b *binder) constantArguments(exprs []ast.Expr) ([]Argument, error) {
	args := make([]Argument, len(exprs))
	for i, e := range exprs {
		if named, ok := e.(*ast.NamedArg); ok {
			args[i].Keyword, e = named.Name, named.Value
		}
		bound, err := b.newScope(nil, nil, "a table function").expr(e)
		if err == nil && !hasParam(bound) {
			args[i].Value, err = b.evaluate(bound)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, e.Position())
		}
	}
	return args, nil
}

// rangeTable binds range([start,] end[, step[, partitions]]).
func (b *binder) rangeTable(args []ast.Expr) (*relation, error) {
	if len(args) < 1 || len(args) > 4 {
		return nil, function.WrongArgCount("range", "1 to 4", len(args))
	}
	bounds, first := [4]int64{0, 0, 1, 1}, 0
	if len(args) == 1 {
		first = 1
	}
	for i, arg := range args {
		value, err := b.constantAs(arg, types.BigInt, "the arguments of range")
		if err != nil {
			return nil, err
		}
		if value != nil {
			bounds[first+i] = value.Int(0)
		}
	}
	if bounds[2] == 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "FAILED_FUNCTION_CALL", "The step of range can't be 0.")
	}
	id := &plan.Column{Name: "id", Type: types.BigInt}
	node := &plan.Range{Column: id, Start: bounds[0], End: bounds[1], Step: bounds[2]}
	return relationOf(node, id), nil
}
