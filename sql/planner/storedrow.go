package planner

import (
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// useDefault stands for the keyword DEFAULT among the values given to completeRow.
var useDefault plan.Expr = nullConst(types.Null)

// rowRules say how completeRow takes its values.
type rowRules struct {
	// byName matches the fields of structs by name, not by position.
	byName bool
	// evolving, with byName, lets a struct lack fields, which become NULL.
	evolving bool
	// old is the row that is being updated, or nil for a new row.
	old []plan.Expr
}

// completeRow returns the row to store, given a value for each of fields or nil where there is
// none. Those keep their old value, or in a new row take their default or the next identity value.
// A generated column that was given no value is computed from the others.
func (b *binder) completeRow(values []plan.Expr, fields []types.Field, rules rowRules) (_ []plan.Expr, err error) {
	row := make([]plan.Expr, len(fields))
	for i, f := range fields {
		if row[i], err = b.storedValue(values[i], f, i, rules); err != nil {
			return nil, err
		}
	}
	for i, f := range fields {
		if isGenerated(f) && (values[i] == nil || values[i] == useDefault) {
			if row[i], err = b.generatedValue(f, fields, row); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}

func (b *binder) storedValue(value plan.Expr, f types.Field, i int, rules rowRules) (plan.Expr, error) {
	identity, isIdentity := IdentityOf(f)
	switch {
	case value == nil && rules.old != nil:
		return rules.old[i], nil
	case isIdentity && rules.old != nil:
		return nil, sqlerr.New("42808", "DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED", "The identity column %s cannot be updated.", types.Quote(f.Name))
	case value == nil, value == useDefault:
		return b.defaultValue(f)
	case isIdentity && identity.Always:
		return nil, sqlerr.New("42808", "DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
			"The column %s is GENERATED ALWAYS AS IDENTITY, so it cannot be given a value.", types.Quote(f.Name)).WithHint("Leave the column out, or write DEFAULT.")
	case rules.byName && rules.evolving:
		value = b.padFields(value, f.Type)
	}
	return b.store(value, f, rules.byName)
}

func (b *binder) padFields(e plan.Expr, model *types.Type) plan.Expr {
	if fn := function.PadFields(e.DataType(), model); fn != nil {
		return b.fold(&plan.Call{Fn: fn, Args: []plan.Expr{e}})
	}
	return e
}

func isGenerated(f types.Field) bool { return f.Metadata[types.GenerationKey] != nil }

// defaultValue is what a new row holds in a column that it says nothing of, unless that is generated.
func (b *binder) defaultValue(f types.Field) (plan.Expr, error) {
	if identity, ok := IdentityOf(f); ok {
		return b.cast(b.options.Identities.next(identity), f.Type, function.CastStore)
	}
	text, ok := f.Metadata[types.DefaultKey].(string)
	if !ok {
		return nullConst(f.Type.Unbounded()), nil
	}
	inner := b.forLog()
	value, err := inner.logged(text, nil, "a column's default")
	if err != nil {
		return nil, err
	}
	return inner.store(value, f, false)
}

func (b *binder) generatedValue(f types.Field, fields []types.Field, row []plan.Expr) (plan.Expr, error) {
	text, _ := f.Metadata[types.GenerationKey].(string)
	inner, table := b.forLog(), rowOf(fields)
	value, err := inner.logged(text, table, "a generated column")
	if err == nil {
		value, err = inner.store(value, f, false)
	}
	if err != nil {
		return nil, err
	}
	return b.substitute(value, pairs(table.columns(), row)), nil
}

// rowOf names the columns of one row of a table.
func rowOf(fields []types.Field) *relation {
	r := &relation{}
	for _, f := range fields {
		r.attrs = append(r.attrs, attribute{name: f.Name, column: &plan.Column{Name: f.Name, Type: f.Type.Unbounded(), Declared: f.Type}})
	}
	return r
}

// forLog returns a binder for the expressions in a table's log. They are in Spark's dialect, and
// mean the same to every connection.
func (b *binder) forLog() *binder {
	env := *b.env
	env.Spark = true
	return newBinder(b.ctx, Options{Env: &env, Catalog: noCatalog{}})
}

// overRow binds an expression that needs nothing but one row.
func (b *binder) overRow(x ast.Expr, row *relation, what string) (plan.Expr, error) {
	e, err := b.newScope(row, nil, what).expr(x)
	if err == nil && hasSubquery(e) {
		return nil, errStoredQuery().At(x.Position())
	}
	return e, err
}

// logged binds an expression from a table's log.
func (b *binder) logged(text string, row *relation, what string) (plan.Expr, error) {
	x, err := parser.ParseExpr(text, ast.DialectSpark)
	if err == nil {
		var e plan.Expr
		if e, err = b.overRow(x, row, what); err == nil {
			return e, nil
		}
	}
	cause := *sqlerr.From(err).At(0)
	cause.Message = "The table has " + text + " as " + what + ", which cannot be computed. " + cause.Message
	return nil, &cause
}

// store converts a value for a column. As in Delta, text is parsed if the column is not text.
func (b *binder) store(e plan.Expr, f types.Field, byName bool) (_ plan.Expr, err error) {
	if byName {
		if e, err = b.fieldsByName(e, f); err != nil {
			return nil, err
		}
	}
	if isString(e) && f.Type.Fields == nil && f.Type.Kind != types.KindString {
		strict := *b
		env := *b.env
		env.ANSI, strict.env = true, &env
		return strict.cast(e, f.Type, function.CastExplicit)
	}
	stored, err := b.cast(e, f.Type, function.CastStore)
	if err != nil {
		cause := *sqlerr.From(err)
		cause.Message = "Cannot write the column " + types.Quote(f.Name) + ". " + cause.Message
		return nil, &cause
	}
	return stored, nil
}

// fieldsByName puts the fields of a struct in the order of the target's.
func (b *binder) fieldsByName(e plan.Expr, f types.Field) (plan.Expr, error) {
	from := e.DataType()
	if from.Kind != f.Type.Kind || !from.Contains(types.KindStruct) {
		return e, nil
	}
	fn, err := function.ReorderFields(from, f.Type)
	if err != nil {
		return nil, incompatible("CANNOT_FIND_DATA", "Cannot write the column %s: %w.", types.Quote(f.Name), err)
	}
	return b.fold(&plan.Call{Fn: fn, Args: []plan.Expr{e}}), nil
}

// IsComputed reports whether a column is generated or an identity.
func IsComputed(f types.Field) bool {
	_, isIdentity := IdentityOf(f)
	return isIdentity || isGenerated(f)
}
