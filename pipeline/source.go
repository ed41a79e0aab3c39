package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
)

// declared is a pipeline's statement that declares a dataset, a view or a flow. Its positions are in text.SQL.
type declared struct {
	statement ast.Statement
	// name is in full, but for a temporary view's. For a flow it is the target's.
	name catalog.Name
	text Text
}

// source is what a pipeline's files say.
type source struct {
	statements []declared
	// keepsInactive says that a dataset which leaves the pipeline is not dropped.
	keepsInactive bool
	problems      problems
}

// CheckSyntax reports every statement of a pipeline that cannot be read.
func CheckSyntax(e *catalog.Entry) error {
	return readSource(e.Pipeline).problems.err(e.Name)
}

func readSource(p *catalog.Pipeline) *source {
	s := &source{}
	configured := fileReader{source: s, values: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(p.Configuration)) {
		if err := configured.set(key, p.Configuration[key]); err != nil {
			s.problems.add(nil, Text{}, err)
		}
	}
	for _, file := range p.Files {
		r := &fileReader{source: s, file: file.Name, line: 1, values: maps.Clone(configured.values), settings: configured.settings}
		r.place = catalog.View{Dialect: file.Dialect, Catalog: p.Target[0], SearchPath: p.Target[1:], ANSI: &p.ANSI, TimeZone: p.TimeZone}
		// A notebook's cell needs no semicolon.
		for _, cell := range cellBreak.Split(file.SQL, -1) {
			r.readCell(cell)
		}
	}
	return s
}

// fileReader holds what SET and USE have changed, which lasts to the end of their file.
type fileReader struct {
	*source
	file             string
	line             int
	place            catalog.View
	values, settings map[string]string
}

func (r *fileReader) readCell(text string) {
	for mask := masked(text); text != ""; {
		first, _ := parser.Split(mask, ast.DialectNamed(r.place.Dialect))
		raw := text[:len(first)]
		r.read(raw)
		text, mask, r.line = text[len(first):], mask[len(first):], r.line+strings.Count(raw, "\n")
	}
}

func (r *fileReader) textOf(sql string, line int) Text {
	view := r.place
	view.SQL = sql
	return Text{View: &view, Settings: r.settings, file: r.file, line: line}
}

func (r *fileReader) read(raw string) {
	dialect := ast.DialectNamed(r.place.Dialect)
	sql, err := substitute(raw, dialect, r.values)
	if err != nil {
		r.problems.add(nil, r.textOf(raw, r.line), err)
		return
	}
	statements, err := parser.Parse(sql, dialect)
	if err != nil {
		r.problems.add(nil, r.textOf(sql, r.line), err)
	}
	for _, s := range statements {
		// Read once more alone, it has the same text and positions whatever comments come before it.
		text := r.textOf(s.Source().Text, r.line+strings.Count(sql[:s.Position()-1], "\n"))
		if s, err = parseStored[ast.Statement](text.View); err == nil {
			err = r.take(s, text)
		}
		if err != nil {
			r.problems.add(nil, text, err)
		}
	}
}

func (r *fileReader) take(statement ast.Statement, text Text) error {
	switch s := statement.(type) {
	case *ast.Set:
		return r.runSet(s)
	case *ast.Use:
		return r.use(s)
	case *ast.CreateDataset:
		if s.Schedule != nil {
			return sqlerr.Unsupported("A schedule for one dataset of a pipeline").WithHint("Give the schedule to the pipeline.").At(s.Schedule.Position())
		}
		return r.declare(s, s.Table.Name, false, text)
	case *ast.CreateView:
		return r.declare(s, s.Name, s.Temporary, text)
	case *ast.CreateFlow:
		return r.declare(s, s.Target, false, text)
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_PIPELINE_STATEMENT", "A pipeline holds only materialized views, streaming tables, views, flows, SET and USE.")
}

func (r *fileReader) declare(s ast.Statement, given ast.ObjectName, temporary bool, text Text) error {
	name := catalog.Name(given.Parts)
	if len(name) == 2 && strings.EqualFold(name[0], "live") {
		name = name[1:]
	}
	switch {
	case given.Dynamic != nil:
		return sqlerr.Unsupported("A computed name in a pipeline").WithHint("Use ${key}.").At(given.Position())
	case len(name) > 3, temporary && len(name) > 1:
		return sqlerr.New(sqlerr.SyntaxError, "IDENTIFIER_TOO_MANY_NAME_PARTS", "The name %s has too many parts.", name).At(given.Position())
	case !given.Quoted:
		name = name.Parent().Child(strings.ToLower(name.Last()))
	}
	if !temporary {
		name = append(catalog.Name{r.place.Catalog, r.place.SearchPath[0]}[:3-len(name)], name...)
	}
	r.statements = append(r.statements, declared{s, name, text})
	return nil
}

func (r *fileReader) use(s *ast.Use) error {
	switch parts := s.Name.Parts; {
	case s.Catalog && len(parts) == 1:
		r.place.Catalog = parts[0]
	case !s.Catalog && len(parts) == 1:
		r.place.SearchPath = parts
	case !s.Catalog && len(parts) == 2:
		r.place.Catalog, r.place.SearchPath = parts[0], parts[1:]
	default:
		return sqlerr.New(sqlerr.SyntaxError, "IDENTIFIER_TOO_MANY_NAME_PARTS", "USE needs the plain name of a catalog or a schema here.").At(s.Name.Position())
	}
	return nil
}

func (r *fileReader) runSet(s *ast.Set) error {
	switch name, value := strings.ToLower(s.Name), strings.ToLower(s.Value); {
	case name == "dialect" && s.Default:
		r.place.Dialect = ast.DialectDefault.String()
	case name == "dialect" && value == ast.DialectNamed(value).String():
		r.place.Dialect = value
	case name == "dialect", s.Default, name == "search_path":
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "In a pipeline, `%s` cannot be set to '%s'.", s.Name, s.Value)
	}
	return r.set(s.Name, s.Value)
}

// set takes any key for ${key}, and passes on to the refresh those that are the server's.
func (r *fileReader) set(name, value string) error {
	key := strings.ToLower(name)
	switch r.values[key] = value; {
	case strings.EqualFold(key, dropInactive):
		drops, err := parseSwitch(dropInactive, value)
		r.keepsInactive = !drops
		return err
	case strings.HasSuffix(key, ".delta.write.txnappid"), strings.HasSuffix(key, ".delta.write.txnversion"):
		// Every batch after the first would count as a repeat, and be passed over.
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_CONF_VALUE", "A pipeline cannot set %s: its flows keep their own progress.", name)
	case strings.HasPrefix(key, "spark."), key == "timezone", key == "ansi_mode":
		settings := map[string]string{}
		maps.Copy(settings, r.settings)
		settings[key], r.settings = value, settings
	}
	return nil
}
