package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// ruleText binds an expression over a table's row, and spells it in Spark's SQL for the log.
// nondeterministic is the class of the error for one such as rand().
func (e *Env) ruleText(row *planner.Row, x *ast.StoredExpr, what, nondeterministic string) (string, plan.Expr, error) {
	at := x.Expr.Position()
	meant, err := row.Written(x.Expr, what)
	if err != nil {
		return "", nil, sqlerr.Locate(err, at)
	}
	if plan.IsVolatile(meant) {
		return "", nil, sqlerr.New("42621", nondeterministic, "The expression of %s must give the same value for the same row every time.", what).At(at)
	}
	// Other engines take the plain spelling of the tree more readily than what the user wrote.
	text, err := parser.FormatExpr(x.Expr, ast.DialectSpark)
	if err != nil {
		if text, err = e.sparkText(x); err != nil {
			return "", nil, err
		}
	}
	if got, err := row.Logged(text, what); err != nil || !plan.Equal(meant, got) {
		return "", nil, sqlerr.New("42621", "DELTA_UNSUPPORTED_EXPRESSION", "The expression of %s is stored as %s, which does not mean the same in Spark's SQL.", what, text).
			WithHint("Write it without PostgreSQL's forms.").At(at)
	}
	return text, meant, nil
}

// putCheck adds a CHECK constraint to def, and returns its name and condition.
func (e *Env) putCheck(ctx context.Context, def *delta.Definition, table *catalog.Entry, c *ast.Constraint) (name, text string, err error) {
	if c.NotEnforced {
		return "", "", sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_CONSTRAINT_CHARACTERISTIC", "A CHECK constraint is always enforced.").At(c.Position())
	}
	taken, stem := slices.Collect(maps.Keys(checksOf(def.Properties))), "chk"
	if table != nil {
		stem = strings.ToLower(table.Name.Last()) + "_chk"
		for _, k := range table.Keys {
			taken = append(taken, k.Name)
		}
	}
	if name = strings.ToLower(c.Name); containsFold(taken, name) {
		return "", "", sqlerr.New(sqlerr.DuplicateObject, "DELTA_CONSTRAINT_ALREADY_EXISTS", "The table already has a constraint %s.", types.Quote(name)).At(c.Position())
	}
	for n := 0; name == "" || containsFold(taken, name); n++ {
		if name = stem; n > 0 {
			name = fmt.Sprint(stem, n)
		}
	}
	text, condition, err := e.ruleText(planner.NewRow(ctx, e.Function, def.Fields), c.Check, "a CHECK constraint", "DELTA_NON_DETERMINISTIC_EXPRESSION_IN_CHECK_CONSTRAINT")
	if err != nil {
		return "", "", err
	}
	if t := condition.DataType(); t.Kind != types.KindBoolean {
		return "", "", sqlerr.New("42621", "DELTA_NON_BOOLEAN_CHECK_CONSTRAINT", "A CHECK constraint must be BOOLEAN, and %s is %s.", text, t.SQL()).At(c.Check.Expr.Position())
	}
	def.Properties[delta.CheckKey(name)] = text
	return name, text, nil
}

func (e *Env) addCheck(ctx context.Context, o *resolve.Object, c *ast.Constraint) error {
	parameters := map[string]string{}
	return e.redefine(ctx, o, "ADD CONSTRAINT", parameters, func(def *delta.Definition) error {
		name, text, err := e.putCheck(ctx, def, o.Entry, c)
		if err != nil {
			return err
		}
		parameters["name"], parameters["expr"] = name, text
		count, err := e.aggregateRows(ctx, o, "count(*)", "NOT coalesce(("+text+"\n), false)")
		if err != nil || count.Int(0) == 0 {
			return err
		}
		return sqlerr.New("23512", "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "%s in %s would violate the new CHECK constraint (%s).", rowCount(count.Int(0)), o.Name, text).
			WithHint("A row for which the condition is NULL violates it too.")
	})
}

func (e *Env) dropCheck(ctx context.Context, o *resolve.Object, name, text string) error {
	return e.redefine(ctx, o, "DROP CONSTRAINT", map[string]string{"name": name, "expr": text, "existed": "true"}, func(def *delta.Definition) error {
		maps.DeleteFunc(def.Properties, func(key, _ string) bool { return strings.EqualFold(key, delta.CheckKey(name)) })
		return nil
	})
}

func rowCount(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

// aggregateRows computes one aggregate over the rows of a table that meet a condition. Both are in
// Spark's SQL. Reading the table makes the commit conflict with rows that others add meanwhile.
func (e *Env) aggregateRows(ctx context.Context, o *resolve.Object, aggregate, condition string) (*vector.Vector, error) {
	tree, err := parser.ParseQuery("SELECT "+aggregate+" FROM "+types.Quote(o.Name...)+" WHERE "+condition, ast.DialectSpark)
	if err != nil {
		return nil, sqlerr.From(err).At(0)
	}
	opts, env := e.options(), *e.Function
	env.Spark, opts.Env, opts.Catalog = true, &env, builtinsOnly{e}
	query, err := planner.Query(ctx, opts, tree)
	if err != nil {
		return nil, sqlerr.From(err).At(0)
	}
	row, err := e.onlyRow(ctx, query)
	if err != nil {
		return nil, err
	}
	return row[0], nil
}

// declareRules adds to def the generated and identity columns and the CHECK constraints of a new table.
func (e *Env) declareRules(ctx context.Context, s *ast.CreateTable, table *catalog.Entry, def *delta.Definition) (err error) {
	for i, column := range s.Columns {
		switch {
		case column.Default != nil && (column.Generated != nil || column.Identity != nil):
			err = generatedWithDefault(column.Name)
		case column.Generated != nil:
			def.Fields[i], err = e.withGeneration(ctx, def.Fields, i, s.Columns)
		case column.Identity != nil:
			def.Fields[i], err = withIdentity(def.Fields[i], column.Identity, def.PartitionColumns)
		}
		if err != nil {
			return sqlerr.Locate(err, column.Position())
		}
	}
	if table != nil {
		table = &catalog.Entry{Name: table.Name} // without the keys of a table that is being replaced
	}
	// Those with a name come first, so that no made-up name takes one of theirs.
	for _, named := range []bool{true, false} {
		for _, c := range s.Constraints {
			if c.Check == nil || (c.Name != "") != named {
				continue
			}
			if _, _, err := e.putCheck(ctx, def, table, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func generatedWithDefault(column string) error {
	return sqlerr.New("42623", "GENERATED_COLUMN_WITH_DEFAULT_VALUE", "The column %s cannot both be generated and have a default.", types.Quote(column))
}

func (e *Env) withGeneration(ctx context.Context, fields []types.Field, i int, columns []*ast.ColumnDef) (types.Field, error) {
	const what, nondeterministic = "a generated column", "DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN"
	f, x := fields[i], columns[i].Generated
	text, value, err := e.ruleText(planner.NewRow(ctx, e.Function, fields), x, what, nondeterministic)
	if err != nil {
		return f, err
	}
	// Binding it for someone else on another day shows whether it depends on more than the row.
	elsewhere := *e.Function
	elsewhere.Now, elsewhere.User, elsewhere.Schema, elsewhere.Catalog = 0, "", "", ""
	if other, err := planner.NewRow(ctx, &elsewhere, fields).Written(x.Expr, what); err != nil || plan.Text(other) != plan.Text(value) {
		return f, sqlerr.New("42621", nondeterministic, "The generated column %s cannot depend on the time or the connection.", types.Quote(f.Name)).
			WithHint("A DEFAULT can.")
	}
	for _, path := range planner.Uses(value) {
		if used := columns[types.FieldIndex(fields, path[0])]; used.Generated != nil || used.Identity != nil {
			return f, sqlerr.New("42621", "DELTA_INVALID_GENERATED_COLUMN_REFERENCES",
				"The generated column %s cannot use %s, which is generated too.", types.Quote(f.Name), types.Quote(used.Name))
		}
	}
	switch got, want := value.DataType(), f.Type.Unbounded(); {
	case got.Equal(want):
	case delta.Widens(got, want):
		text = "CAST(" + text + " AS " + want.SQL() + ")" // Spark wants the very type
	default:
		return f, sqlerr.New("42K09", "DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH", "The generated column %s is %s, but its expression is %s.",
			types.Quote(f.Name), f.Type.SQL(), got.SQL()).WithHint("Add a CAST.")
	}
	return withMetadata(f, types.GenerationKey, text), nil
}

func withIdentity(f types.Field, id *ast.Identity, partitionColumns []string) (types.Field, error) {
	switch name := types.Quote(f.Name); {
	case f.Type.Kind != types.KindBigInt:
		return f, sqlerr.New("428H2", "DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE", "The identity column %s must be BIGINT, not %s.", name, f.Type.SQL())
	case id.Step == 0:
		return f, sqlerr.New("42611", "DELTA_IDENTITY_COLUMNS_ILLEGAL_STEP", "The identity column %s cannot have a step of 0.", name)
	case containsFold(partitionColumns, f.Name):
		return f, sqlerr.New(sqlerr.SyntaxError, "DELTA_IDENTITY_COLUMNS_PARTITION_NOT_SUPPORTED", "The identity column %s cannot partition a table.", name)
	}
	return planner.Identity{Start: id.Start, Step: id.Step, Always: id.Always}.Apply(f), nil
}

// syncIdentity moves the mark of an identity column past the values that were written explicitly.
func (e *Env) syncIdentity(ctx context.Context, o *resolve.Object, f types.Field) (types.Field, error) {
	id, ok := planner.IdentityOf(f)
	if !ok {
		return f, sqlerr.New("429BQ", "DELTA_IDENTITY_COLUMNS_ALTER_NON_IDENTITY_COLUMN", "%s is not an identity column.", types.Quote(f.Name))
	}
	furthest := "max("
	if id.Step < 0 {
		furthest = "min("
	}
	value, err := e.aggregateRows(ctx, o, furthest+types.Quote(f.Name)+")", "true")
	if err != nil || value.IsNull(0) {
		return f, err
	}
	id, err = id.Covering(value.Int(0))
	return id.Apply(f), err
}
