package resolve

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sql/planner"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

// bodyOf turns a view's query, or a function's body, into what the planner takes.
func bodyOf(e *catalog.Entry) (*planner.View, error) {
	stored := e.View
	fields, err := ViewFields(stored)
	if err != nil {
		return nil, err
	}
	view := &planner.View{Name: e.Name, SQL: stored.SQL, Fields: fields, ANSI: stored.ANSI}
	if stored.TimeZone != "" {
		if view.Zone, err = datetime.LoadZone(stored.TimeZone); err != nil {
			return nil, err
		}
	}
	view.Dialect = ast.DialectNamed(stored.Dialect)
	for _, column := range stored.Columns {
		view.QueryColumns = append(view.QueryColumns, column.Source)
	}
	return view, nil
}

// expand notes that the planner is given view as the text of o.
func (s *Scope) expand(view *planner.View, o *Object) {
	if s.views == nil {
		s.views = map[*planner.View]*Object{}
	}
	s.views[view] = o
	s.noteUse(o)
}

func (s *Scope) noteUse(o *Object) {
	if !slices.ContainsFunc(s.Expanded, func(seen *Object) bool { return seen.Entry.ID == o.Entry.ID }) {
		s.Expanded = append(s.Expanded, o)
	}
}

// ViewFields returns a view's columns as they were declared.
func ViewFields(view *catalog.View) ([]types.Field, error) {
	var fields []types.Field
	for i, column := range view.Columns {
		t, err := parser.ParseType(column.Type, ast.DialectSpark)
		if err != nil {
			return nil, sqlerr.From(err).At(0)
		}
		fields = append(fields, types.Field{Name: column.Name, Type: t})
		if column.Comment != "" {
			fields[i].Metadata = map[string]any{"comment": column.Comment}
		}
	}
	return fields, nil
}

// within returns where the names in a view's or function's text are looked up, and the temporary
// things that it sees.
func (s *Scope) within(body *planner.View) (Place, Temporaries) {
	o := s.views[body]
	if o == nil {
		return s.Place, *s.Temp
	}
	place := Place{o.Entry.View.Catalog, o.Entry.View.SearchPath}
	if o.Temp == nil {
		return place, Temporaries{}
	}
	return place, Temporaries{Views: s.Temp.Views.only(o.Temp.Views), Functions: s.Temp.Functions.only(o.Temp.Functions), Variables: s.Temp.Variables}
}
