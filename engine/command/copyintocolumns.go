package command

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/types"
)

// columnMatcher decides which of the files' columns fills which of the table's.
type columnMatcher struct {
	*load
	table *delta.Snapshot
	files []listing.File
	// findings are the notices of the latest open. Those of a reading that was given up would mislead.
	findings []string
}

// planRows plans the files' rows as an INSERT, and also returns the table with any columns that they add.
func (l *load) planRows(ctx context.Context, table *delta.Snapshot, files []listing.File) (*plan.Query, *delta.Snapshot, error) {
	m := &columnMatcher{load: l, table: table, files: files}
	defer func() {
		for _, message := range m.findings {
			l.Notice(message)
		}
	}()
	insert := &ast.Insert{Span: l.Span, Table: l.Table, Columns: l.Columns, Query: selectFrom(ast.CopyInput(l.Pos), nil)}
	header, _ := option.NewSet(l.source.Options).Lookup("header")
	headerless := l.Format == "csv" && strings.EqualFold(header, "false") && l.Query == nil && len(table.Fields()) > 0 && !hasNumberedColumns(table.Fields())
	if l.ByPosition || headerless && l.Columns == nil {
		insert.Columns = identsOf(slices.DeleteFunc(slices.Clone(table.Fields()), planner.IsComputed), l.Pos)
	}
	var err error
	switch insert.ByName = insert.Columns == nil; {
	case l.Query != nil:
		insert.Query = l.Query
		return m.planQuery(ctx, insert)
	case insert.ByName:
		err = m.byName(ctx)
	case l.ByPosition || headerless:
		err = m.byPosition(ctx, insert.Columns)
	default:
		err = m.byList(ctx, insert)
	}
	if err != nil {
		return nil, nil, err
	}
	return l.planInsert(ctx, insert, table)
}

// hasNumberedColumns reports whether fields are named as those of a file without a header are.
func hasNumberedColumns(fields []types.Field) bool { return types.FieldIndex(fields, "_c0") >= 0 }

// open makes the files the statement's input. Text is read as the types of its namesakes among wanted.
// defaults are names and values of options, for those that the statement does not give.
func (m *columnMatcher) open(ctx context.Context, wanted []types.Field, defaults ...string) error {
	source := m.source
	source.Options = maps.Clone(source.Options)
	for pair := range slices.Chunk(defaults, 2) {
		if m.leavesOpen(pair[0]) {
			source.Options[pair[0]] = pair[1]
		}
	}
	for _, f := range relax(wanted) {
		// Only inference can find a struct's new fields, and it finds no maps.
		grows := m.MergeSchema && f.Type.Contains(types.KindStruct) && !f.Type.Contains(types.KindMap) && !f.Type.Contains(types.KindVariant)
		if !grows && f.Type.Kind != types.KindNull {
			source.Types = append(source.Types, types.Field{Name: f.Name, Type: f.Type.Unbounded()})
		}
	}
	scope, opening := *m.Scope, true
	scope.Notice = func(message string) {
		if opening {
			m.findings = append(m.findings, message)
		} else {
			m.Notice(message)
		}
	}
	m.findings = nil
	table, err := scope.OpenFiles(ctx, &source, m.files)
	m.copyInput, m.Reads, opening = table, scope.Reads, false
	return err
}

// leavesOpen reports whether the files are CSV and the statement does not give one of their options.
func (m *columnMatcher) leavesOpen(name string) bool {
	names := []string{name}
	if name == "inferSchema" {
		names = append(names, "inferColumnTypes")
	}
	_, given := option.NewSet(m.source.Options).Lookup(names...)
	return m.Format == "csv" && !given
}

// openNamed is open for files whose columns must have names. Where none is one of the table's, a
// first line that passes for a header is more likely a row.
func (m *columnMatcher) openNamed(ctx context.Context, wanted []types.Field) error {
	if err := m.open(ctx, wanted); err != nil {
		return err
	}
	if m.leavesOpen("header") && len(m.table.Fields()) > 0 && !slices.ContainsFunc(m.copyInput.Fields(), m.isTargets) {
		return schemaMismatch("The files have no header that names any of the table's columns.").
			WithHint("To fill the columns in order, write COPY INTO table BY POSITION. If there is a header, add FORMAT_OPTIONS ('header' = 'true').")
	}
	return nil
}

func (m *columnMatcher) byName(ctx context.Context) error {
	target := m.table.Fields()
	if err := m.openNamed(ctx, target); err != nil {
		return err
	}
	for _, f := range m.copyInput.Fields() {
		if !m.isTargets(f) && !m.MergeSchema {
			return schemaMismatch("The files have a column %s, which the table lacks.%s", types.Quote(f.Name), sqlerr.Suggest(f.Name, types.FieldNames(target))).
				WithHint("Add it with COPY_OPTIONS ('mergeSchema' = 'true'), or choose the columns with FROM (SELECT ... FROM 'path').")
		}
	}
	return m.checkExact(m.copyInput.Fields())
}

func (m *columnMatcher) isTargets(f types.Field) bool {
	return types.FieldIndex(m.table.Fields(), f.Name) >= 0
}

func schemaMismatch(format string, args ...any) *sqlerr.Error {
	return sqlerr.New("42KDG", "COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE", format, args...)
}

// checkExact refuses the conversions that an INSERT would make by rounding, since nobody wrote them here.
func (m *columnMatcher) checkExact(fields []types.Field) error {
	merged := m.table.Fields()
	if m.MergeSchema {
		var err error
		if merged, err = m.table.MergeSchemas(fields); err != nil {
			return err
		}
	}
	for _, f := range fields {
		if i := types.FieldIndex(merged, f.Name); i >= 0 && rounds(f.Type, merged[i].Type) {
			return schemaMismatch("The column %s is %s in the files, and could lose digits as the table's %s.", types.Quote(f.Name), f.Type.SQL(), merged[i].Type.SQL()).
				WithHint("Cast it in FROM (SELECT ... FROM 'path').")
		}
	}
	return nil
}

func rounds(from, to *types.Type) bool {
	switch exact := to.IsInteger() || to.Kind == types.KindDecimal; {
	case from.IsNested() && from.Kind == to.Kind:
		return slices.ContainsFunc(from.Fields, func(f types.Field) bool {
			i := types.FieldIndex(to.Fields, f.Name)
			return i >= 0 && rounds(f.Type, to.Fields[i].Type)
		})
	case from.IsFloating():
		return exact || from.Kind == types.KindDouble && to.Kind == types.KindFloat
	case from.Kind == types.KindDecimal:
		return exact && from.Scale > to.Scale
	}
	return from.IsDatetime() && from.Kind != types.KindDate && to.Kind == types.KindDate
}

// byList picks the listed columns by name if the files have them all, and otherwise counts off.
func (m *columnMatcher) byList(ctx context.Context, insert *ast.Insert) error {
	listed := m.fieldsOf(insert.Columns)
	if err := m.open(ctx, listed); err != nil {
		return err
	}
	var found []types.Field
	missing := ""
	for _, column := range insert.Columns {
		if i := types.FieldIndex(m.copyInput.Fields(), column.Name); i >= 0 {
			found = append(found, m.copyInput.Fields()[i])
		} else if missing == "" {
			missing = column.Name
		}
	}
	switch {
	case missing == "":
		insert.Query = selectFrom(ast.CopyInput(m.Pos), insert.Columns)
		return m.checkExact(found)
	case found == nil && (m.Format == "csv" || m.Format == "text"):
		return m.byPosition(ctx, insert.Columns)
	}
	return schemaMismatch("The files have no column %s.%s", types.Quote(missing), sqlerr.Suggest(missing, types.FieldNames(m.copyInput.Fields())))
}

// fieldsOf gives the type VOID to a column that the table lacks.
func (m *columnMatcher) fieldsOf(columns []ast.Ident) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = types.Field{Name: column.Name, Type: types.Null}
		if at := types.FieldIndex(m.table.Fields(), column.Name); at >= 0 {
			fields[i].Type = m.table.Fields()[at].Type
		}
	}
	return fields
}

// byPosition takes the first line for a row unless an option says otherwise: a guess could lose it.
func (m *columnMatcher) byPosition(ctx context.Context, columns []ast.Ident) error {
	if m.Format != "csv" && m.Format != "text" {
		return sqlerr.Unsupported("COPY INTO BY POSITION from %s files, whose columns have names,", m.Format)
	}
	if err := m.open(ctx, nil, "header", "false", "inferSchema", "false"); err != nil {
		return err
	}
	wanted, given := m.fieldsOf(columns), m.copyInput.Fields()
	if len(given) != len(wanted) {
		return sqlerr.New("21S01", "COPY_INTO_COLUMN_ARITY_MISMATCH", "The files have %d columns, and %d are to be filled: %s.",
			len(given), len(wanted), nameList(types.FieldNames(wanted)))
	}
	for i := range wanted {
		wanted[i].Name = given[i].Name
	}
	return m.open(ctx, wanted, "header", "false")
}

// planQuery gives a query that names its columns a CSV file's values as text, which is what its
// expressions were written for. A star takes them as the table's types.
func (m *columnMatcher) planQuery(ctx context.Context, insert *ast.Insert) (*plan.Query, *delta.Snapshot, error) {
	star := starOf(insert.Query)
	var err error
	switch {
	case star == nil:
		err = m.open(ctx, nil, "inferSchema", "false")
	case insert.ByName:
		err = m.openNamed(ctx, slices.DeleteFunc(slices.Clone(m.table.Fields()), func(f types.Field) bool {
			return slices.ContainsFunc(star.Except, func(n *ast.Name) bool { return strings.EqualFold(n.Parts[0], f.Name) })
		}))
	default:
		err = m.open(ctx, nil, "inferSchema", "false", "header", "false")
	}
	if err != nil {
		return nil, nil, err
	}
	query, table, err := m.planInsert(ctx, insert, m.table)
	if err != nil && star == nil && m.leavesOpen("header") && sqlerr.From(err).State == sqlerr.UndefinedColumn {
		// The names that the query uses tell better than the file does whether it has a header.
		header := strconv.FormatBool(hasNumberedColumns(m.copyInput.Fields()))
		if m.open(ctx, nil, "inferSchema", "false", "header", header) == nil {
			if query, table, again := m.planInsert(ctx, insert, m.table); again == nil {
				return query, table, nil
			}
		}
	}
	return query, table, err
}

func starOf(q *ast.Query) *ast.Star {
	if body, ok := q.Body.(*ast.Select); ok {
		for _, item := range body.Items {
			if star, ok := item.X.(*ast.Star); ok {
				return star
			}
		}
	}
	return nil
}
