package planner

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Insert plans the rows that an INSERT adds, in the columns and types of its target.
func Insert(ctx context.Context, opts Options, stmt *ast.Insert, target []types.Field, partitionColumns []string) (*plan.Query, error) {
	b := newBinder(ctx, opts)
	given, err := b.staticPartitions(stmt, target, partitionColumns)
	if err != nil {
		return nil, err
	}
	filled, err := listedColumns(stmt, target, given)
	if err != nil {
		return nil, err
	}
	source, err := b.insertSource(stmt, target, filled)
	if err != nil {
		return nil, err
	}
	if stmt.ByName {
		filled, err = columnsByName(source, target, given)
	} else if n := len(source.visible()); n != len(filled) {
		err = arityMismatch(n, len(filled))
	}
	if err != nil {
		return nil, sqlerr.Locate(err, stmt.Query.Position())
	}
	for i, c := range source.columns() {
		given[filled[i]] = c
	}
	row, err := b.insertedRow(stmt, given, target, filled)
	if err != nil {
		return nil, sqlerr.Locate(err, stmt.Query.Position())
	}
	p := project(source.node)
	rows := &relation{node: p.node}
	for i, f := range target {
		rows.attrs = append(rows.attrs, attribute{name: f.Name, column: p.add(row[i], f.Name)})
	}
	if rows, err = b.checkReplacing(rows, stmt); err != nil {
		return nil, err
	}
	return b.finish(rows)
}

// insertedRow is completeRow, but for the cells of VALUES that say DEFAULT. Those have their value
// already, or are NULL in a generated column.
func (b *binder) insertedRow(stmt *ast.Insert, given []plan.Expr, target []types.Field, filled []int) ([]plan.Expr, error) {
	var mixed []int
	var rows [][]ast.Expr
	if values := bareValues(stmt); values != nil {
		rows = values.Rows
	}
	target = slices.Clone(target)
	for column, i := range filled {
		some := slices.ContainsFunc(rows, func(row []ast.Expr) bool { return isDefault(row[column]) })
		all := some && !slices.ContainsFunc(rows, func(row []ast.Expr) bool { return !isDefault(row[column]) })
		switch _, isIdentity := IdentityOf(target[i]); {
		case all && isIdentity:
			target[i].Metadata = nil
		case all && isGenerated(target[i]):
			given[i] = nil
		case some && isGenerated(target[i]):
			mixed = append(mixed, i)
		}
	}
	row, err := b.completeRow(given, target, rowRules{byName: stmt.ByName, evolving: b.options.MergeSchema})
	if err != nil {
		return nil, err
	}
	for _, i := range mixed {
		generated, err := b.generatedValue(target[i], target, row)
		if err != nil {
			return nil, err
		}
		row[i] = coalesce(row[i], generated)
	}
	return row, nil
}

// staticPartitions returns the value that PARTITION (...) gives each column, or nil.
func (b *binder) staticPartitions(stmt *ast.Insert, target []types.Field, partitionColumns []string) ([]plan.Expr, error) {
	given, named := make([]plan.Expr, len(target)), map[int]bool{}
	for _, part := range stmt.Partition {
		if !slices.ContainsFunc(partitionColumns, func(name string) bool { return strings.EqualFold(name, part.Column) }) {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "NON_PARTITION_COLUMN", "%s is not a partition column of the table.", types.Quote(part.Column)).At(part.Position())
		}
		i := types.FieldIndex(target, part.Column)
		if named[i] {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "DUPLICATE_KEY", "PARTITION names %s twice.", types.Quote(part.Column)).At(part.Position())
		}
		if named[i] = true; part.Value == nil {
			continue
		}
		value, err := b.newScope(nil, nil, "PARTITION").expr(part.Value)
		if err == nil {
			given[i], err = b.cast(value, target[i].Type.Unbounded(), function.CastExplicit)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, part.Position())
		}
	}
	return given, nil
}

// listedColumns returns the target columns that the query's columns fill, in order.
func listedColumns(stmt *ast.Insert, target []types.Field, given []plan.Expr) ([]int, error) {
	var filled []int
	for i := range target {
		if stmt.Columns == nil && given[i] == nil {
			filled = append(filled, i)
		}
	}
	for _, name := range stmt.Columns {
		i := types.FieldIndex(target, name.Name)
		if i < 0 {
			return nil, unresolvedColumn([]string{name.Name}, types.FieldNames(target)).At(name.Position())
		}
		if err := checkUnfilled(target[i], i, filled, given); err != nil {
			return nil, err.At(name.Position())
		}
		filled = append(filled, i)
	}
	return filled, nil
}

func checkUnfilled(f types.Field, i int, filled []int, given []plan.Expr) *sqlerr.Error {
	if given[i] != nil {
		return sqlerr.New(sqlerr.DuplicateColumn, "STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", "The column %s has its value from PARTITION already.", types.Quote(f.Name))
	}
	if slices.Contains(filled, i) {
		return sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The column %s is given twice.", types.Quote(f.Name))
	}
	return nil
}

func columnsByName(source *relation, target []types.Field, given []plan.Expr) ([]int, error) {
	var filled []int
	for _, a := range source.visible() {
		i := types.FieldIndex(target, a.name)
		if i < 0 {
			return nil, incompatible("EXTRA_COLUMNS", "The table has no column %s.%s", types.Quote(a.name), sqlerr.Suggest(a.name, types.FieldNames(target)))
		}
		if err := checkUnfilled(target[i], i, filled, given); err != nil {
			return nil, err
		}
		filled = append(filled, i)
	}
	return filled, nil
}

func arityMismatch(got, want int) error {
	kind := "NOT_ENOUGH_DATA_COLUMNS"
	if got > want {
		kind = "TOO_MANY_DATA_COLUMNS"
	}
	return sqlerr.New(sqlerr.SyntaxError, "INSERT_COLUMN_ARITY_MISMATCH."+kind, "The INSERT needs %d columns, but its data has %d.", want, got)
}

func incompatible(kind, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "INCOMPATIBLE_DATA_FOR_TABLE."+kind, format, args...)
}

// insertSource binds the query. A bare VALUES list is told its targets, for DEFAULT and for parameters.
func (b *binder) insertSource(stmt *ast.Insert, target []types.Field, filled []int) (*relation, error) {
	values := bareValues(stmt)
	if values == nil {
		return b.query(stmt.Query, nil)
	}
	if n := len(values.Rows[0]); n != len(filled) {
		return nil, sqlerr.Locate(arityMismatch(n, len(filled)), values.Position())
	}
	targets := make([]types.Field, len(filled))
	for i, at := range filled {
		targets[i] = target[at]
	}
	return b.values(values, nil, targets)
}

func bareValues(stmt *ast.Insert) *ast.Values {
	if values, ok := stmt.Query.Body.(*ast.Values); ok && !stmt.ByName && stmt.Query.With == nil && isBare(stmt.Query) {
		return values
	}
	return nil
}

func isDefault(e ast.Expr) bool {
	name, ok := e.(*ast.Name)
	return ok && !name.Quoted && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default")
}

// guessTarget gives the column's type to the cells of VALUES that have no type of their own to
// speak of: parameters, and text for a column that is not text.
func (b *binder) guessTarget(cell plan.Expr, f types.Field) (plan.Expr, error) {
	if _, isParam := cell.(*plan.Param); f.Type.Kind == types.KindNull || !isParam && (!isString(cell) || f.Type.Kind == types.KindString) {
		return cell, nil
	}
	stored, err := b.store(cell, f, false)
	if err != nil || !isConst(cell) {
		return stored, err
	}
	if _, err := b.evaluate(stored); err != nil {
		return nil, incompatible("CANNOT_SAFELY_CAST", "Cannot store the text in the column %s. %s", types.Quote(f.Name), sqlerr.From(err).Message)
	}
	return stored, nil
}

// Returning plans the RETURNING list of an INSERT, over rows with the table's fields.
func Returning(ctx context.Context, opts Options, items []ast.SelectItem, table []string, fields []types.Field, rows *vector.Batch) (*plan.Query, error) {
	b, input := newBinder(ctx, opts), rowOf(fields)
	input.node = &plan.Values{Columns: input.columns(), Rows: rows}
	r, err := b.selectFrom(input.qualified(table...), &ast.Select{Items: items}, &ast.Query{}, nil)
	if err != nil {
		return nil, err
	}
	return b.finish(r)
}
