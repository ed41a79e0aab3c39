package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/text/internal/cell"
	"github.com/deltasql/deltasql/storage/text/internal/csvscan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector/jsonvec"
)

// csvSurvey learns the columns of CSV files. Until it settles, inferred columns have Spark's type so far.
type csvSurvey struct {
	*Table
	findings
	profiles []*cell.Profile
	readers  []*cell.Reader
	// semicolons and others say how the files are separated.
	semicolons, others bool
}

func (s *csvSurvey) startFile(f *File, c *Chunk) error {
	l := f.layout
	if l.width > maxColumns {
		return sqlerr.New(sqlerr.LimitExceeded, "TOO_MANY_COLUMNS", "%s has %d columns, and at most %d can be read.", c.path, l.width, maxColumns)
	}
	if s.columns.Schema == nil && l.width > 0 {
		s.addColumns(l)
	}
	for len(s.profiles) < len(s.fields) {
		s.profiles, s.readers = append(s.profiles, cell.NewProfile(&s.format.spelling)), append(s.readers, nil)
	}
	for _, profile := range s.profiles {
		profile.StartFile()
	}
	if err := f.mapColumns(c); err != nil || l.width == 0 || !s.format.detect {
		return err
	}
	s.semicolons, s.others = s.semicolons || l.dialect.Separator == ";", s.others || l.dialect.Separator != ";"
	s.layout(describeCSV(l, f.text.Name()), c.path)
	s.noteMapping(l, f.mapping, c.path)
	return nil
}

func (s *csvSurvey) addColumns(l *layout) {
	first := len(s.fields) == 0
	if first {
		s.nameless = l.names == nil
	}
	if merge := s.format.merge; !first && (!s.format.detect || merge != nil && !*merge) {
		return
	}
	if s.nameless {
		for len(s.fields) < l.width {
			s.addColumn(unnamed(len(s.fields)), types.Null)
		}
		return
	}
	if enforced := s.format.csv.enforceSchema; l.names == nil || !first && enforced != nil && *enforced {
		return
	}
	sources, matched := matchNames(s.fields, s.data, l.names)
	if !first && matched == 0 {
		return // mapColumns says what is wrong
	}
	for _, at := range (&mapping{width: l.width, sources: sources}).findExtra().extra {
		s.addColumn(l.names[at], types.Null)
	}
}

func describeCSV(l *layout, encoding string) string {
	d := l.dialect
	description := fmt.Sprintf("CSV in %s, separated by %q", encoding, d.Separator)
	if d.Separator == "" {
		description = fmt.Sprintf("CSV in %s, of one column", encoding)
	}
	if d.Quote == 0 {
		description += ", without quotes"
	} else if d.Quote != '"' {
		description += fmt.Sprintf(", quoted by %c", d.Quote)
	}
	if d.Escape == '\\' {
		description += ", with backslash escapes"
	}
	if d.TrimLeading || d.TrimTrailing {
		description += ", without the spaces around fields"
	}
	if l.names == nil {
		return description + ", without a header (header)"
	}
	if description += fmt.Sprintf(", with a header on line %d", l.headerLine); l.skipped > 0 {
		return description + " and what is above it left out (header, skipRows)"
	}
	return description + " (header)"
}

func (s *csvSurvey) noteMapping(l *layout, m *mapping, path string) {
	if s.columns.Schema == nil || l.names == nil {
		return
	}
	if !m.byName && s.format.csv.enforceSchema == nil {
		s.notice("The header %s differs from the schema, so the columns are matched by position (enforceSchema).", listed(l.names, ", "))
	}
	for _, column := range s.data {
		if m.sources[column] == noColumn && len(s.notices) < mostListed {
			s.notice("%s has no column %s, which is read as NULL.", path, types.Quote(s.fields[column].Name))
		}
	}
}

var totalLabel = regexp.MustCompile(`^(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)\b`)

func (s *csvSurvey) add(c *Chunk) (rows int, err error) {
	scanner := csvscan.New(c.layout.dialect)
	total := -1
	for scanner.Reset(c.text); scanner.Scan(trialRecords); rows += len(scanner.Records) {
		for _, column := range s.data {
			s.addValues(c, scanner, column)
		}
		last := scanner.Records[len(scanner.Records)-1]
		if total = -1; totalLabel.MatchString(strings.TrimLeft(string(c.text[last.From:last.To]), `,;|" `+"\t")) {
			total = int(last.From)
		}
	}
	if c.last && total >= 0 && rows > 1 && s.format.detect {
		s.notice("What looks like a row of totals %s is read like any other row.", c.where(total))
	}
	return rows, nil
}

func (s *csvSurvey) addValues(c *Chunk, scanner *csvscan.Scanner, column int) {
	at := c.mapping.sources[column]
	for _, r := range scanner.Records {
		if at == noColumn || at >= int(r.Count) || s.format.detect && !fitsShape(scanner, r, c.mapping.width) {
			continue
		}
		field := scanner.Fields(r)[at]
		switch text := scanner.Text(field); {
		case text == "" || text == s.format.csv.null:
		case s.format.detect:
			if (text[0] == ' ' || text[len(text)-1] == ' ') && !scanner.Quoted(field) && s.format.csv.trimLeading == nil && s.format.csv.trimTrailing == nil {
				s.profiles[column].Padded = true
			}
			if example := s.profiles[column].Add(text); example != nil {
				example.Where = c.where(int(r.From))
			}
		case s.format.infer:
			s.widen(column, text)
		}
	}
}

// widen follows Spark's inference.
func (s *csvSurvey) widen(column int, text string) {
	t := s.fields[column].Type
	if t.Kind == types.KindString {
		return
	}
	if reader := s.readers[column]; reader != nil && (t.IsInteger() || t.IsFloating() || t.Kind == types.KindTimestamp) {
		if _, verdict := reader.Read(text); verdict == cell.Fits {
			return
		}
	}
	wider := jsonvec.Merge(t, s.format.spelling.SparkType(text, s.format.csv.preferDate), types.String)
	if !wider.Equal(t) {
		s.fields[column].Type, s.readers[column] = wider, cell.NewReader(&s.format.spelling, cell.Style{Type: wider})
	}
}

func (s *csvSurvey) habits() *cell.Habits {
	habits := &cell.Habits{Semicolons: s.semicolons, Mixed: s.semicolons && s.others}
	for _, profile := range s.profiles {
		habits.Learn(profile)
	}
	return habits
}

// chosenType returns the type that the user has given a column, or nil.
func (s *csvSurvey) chosenType(column int) *types.Type {
	if s.columns.Schema != nil {
		return s.fields[column].Type
	}
	chosen := slices.Concat(s.columns.Hints.Columns(), s.columns.Types)
	if at := findName(chosen, s.fields[column].Name); at >= 0 {
		if types.FieldIndex(s.fields, chosen[at].Name) < 0 {
			s.fields[column].Name = chosen[at].Name
		}
		if strings.EqualFold(s.fields[column].Name, chosen[at].Name) {
			return chosen[at].Type.Unbounded()
		}
	}
	if !s.format.infer {
		return types.String
	}
	return nil
}

func (s *csvSurvey) undecided() bool {
	habits := s.habits()
	return slices.ContainsFunc(s.data, func(column int) bool {
		t := s.chosenType(column)
		return s.profiles[column].Undecided(habits) && (t == nil || t.Kind != types.KindString)
	})
}

func (s *csvSurvey) settle() error {
	if len(s.fields) == 0 {
		return s.errNoColumns()
	}
	for _, hint := range s.columns.Hints {
		if len(hint.Path) > 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_OPTIONS.INVALID_VALUE", "schemaHints names %s, but CSV has no nested columns.", types.Quote(hint.Path...))
		} else if findName(s.fields, hint.Path[0]) < 0 {
			s.notice("schemaHints names %s, which no file has. It is read as NULL.", types.Quote(hint.Path[0]))
			s.addColumn(hint.Path[0], hint.Type)
		}
	}
	for len(s.profiles) < len(s.fields) {
		s.profiles = append(s.profiles, cell.NewProfile(&s.format.spelling))
	}
	habits := s.habits()
	s.styles = make([]cell.Style, len(s.fields))
	for _, column := range s.data {
		style, reason := s.styleOf(column, habits)
		if t := style.Type; t.IsNested() || t.Kind == types.KindVariant || t.Kind == types.KindCalendarInterval {
			return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The column %s cannot be read from CSV as %s.", types.Quote(s.fields[column].Name), t.SQL())
		}
		s.styles[column], s.fields[column].Type = style, style.Type
		s.column(types.QuoteIfNeeded(s.fields[column].Name), s.profiles[column], style, reason)
	}
	s.report(s.Table)
	return nil
}

func (s *csvSurvey) styleOf(column int, habits *cell.Habits) (style cell.Style, reason string) {
	switch t := s.chosenType(column); {
	case t != nil:
		return s.profiles[column].Declared(t, habits), ""
	case s.format.detect:
		if style, reason = s.profiles[column].Infer(habits); style.Type.Kind == types.KindDate && !s.format.csv.preferDate {
			style.Type = types.Timestamp
		}
		return style, reason
	case s.fields[column].Type.Kind == types.KindNull:
		return cell.Style{Type: types.String}, ""
	}
	return cell.Style{Type: s.fields[column].Type}, ""
}
