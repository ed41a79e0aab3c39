package pipeline

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

// label returns a query's rows under the names that the dataset has for them.
func (s *step) label(rows *plan.Query) (*plan.Query, error) {
	fields, err := s.labelled(rows.Fields)
	return &plan.Query{Root: rows.Root, Fields: fields}, err
}

// labelled matches a flow's columns to the declared ones: by name where all names are declared, and else by position.
func (s *step) labelled(columns []types.Field) ([]types.Field, error) {
	d := s.dataset
	if columns == nil || s.flow.Capture != nil {
		return columns, nil
	}
	if d.Labels != nil {
		if len(d.Labels) != len(columns) {
			return nil, sqlerr.New("21S01", "CREATE_VIEW_COLUMN_ARITY_MISMATCH", "The %s names %d columns, and its query has %d.", d.noun(), len(d.Labels), len(columns))
		}
		columns = slices.Clone(columns)
		for i, label := range d.Labels {
			if columns[i].Name = label.Name; label.Comment != nil {
				columns[i] = withComment(columns[i], *label.Comment, false)
			}
		}
		return columns, nil
	}
	var all, given []string
	for _, c := range d.Table.Columns {
		if all = append(all, c.Name); c.Generated == nil && c.Identity == nil {
			given = append(given, c.Name)
		}
	}
	if all == nil && s.flow.Positional && !s.fresh {
		all = types.FieldNames(s.write.Snapshot.Fields())
		if slices.ContainsFunc(columns, func(f types.Field) bool { return hasName(all, f.Name) }) {
			return columns, nil
		}
		given = all
	}
	stray := slices.IndexFunc(columns, func(f types.Field) bool { return !hasName(all, f.Name) })
	if len(all) == 0 || stray < 0 {
		return columns, nil
	}
	moved := false
	for i, f := range columns {
		moved = moved || i >= len(given) || hasName(all, f.Name) && !strings.EqualFold(given[i], f.Name)
	}
	if moved || len(given) != len(columns) || s.flow.own != nil && !s.flow.Positional {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", "The %s %s declares no column %s.%s",
			d.noun(), d.Name, types.Quote(columns[stray].Name), sqlerr.Suggest(columns[stray].Name, all))
	}
	columns = slices.Clone(columns)
	for i, name := range given {
		columns[i].Name = name
	}
	return columns, nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
