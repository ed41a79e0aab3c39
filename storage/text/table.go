package text

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/storage/text/internal/cell"
	"github.com/deltasql/deltasql/types"
)

const (
	// maxColumns stops a file whose keys or fields are really data.
	maxColumns = 20480
	noColumn   = -1
)

// Table is the columns of some files. It never changes once it is built.
type Table struct {
	format  *Format
	columns Columns
	files   []listing.File
	// layouts holds those of the files that were sampled.
	layouts map[int]*layout

	fields []types.Field
	// corrupt and rescued are places among fields, or noColumn. data lists the others.
	corrupt, rescued int
	data             []int
	// styles go with the fields of CSV, and nameless says that those came from no header.
	styles   []cell.Style
	nameless bool
	// root decodes JSON, unless that is done as Spark does it.
	root *jsonNode

	notices     []string
	rowsPerByte float64
}

// NewTable reads as much of the files as it takes to know their columns.
func NewTable(ctx context.Context, sampler Sampler, files []listing.File, format *Format, columns Columns) (*Table, error) {
	t := &Table{format: format, columns: columns, files: files, layouts: map[int]*layout{}, corrupt: noColumn, rescued: noColumn}
	if format.name == Lines {
		if format.detect {
			t.notice("Reading %s as text, with a row for each %s (format).", t.subject(), map[bool]string{false: "line", true: "file"}[format.wholeText])
		}
		return t, t.settleLines()
	}
	if err := t.declare(); err != nil {
		return nil, err
	}
	var s survey = &csvSurvey{Table: t}
	if format.name == JSON {
		s = newJSONSurvey(t)
	}
	if format.detect || columns.Schema == nil {
		if err := t.sample(ctx, sampler, s); err != nil {
			return nil, err
		}
	}
	if err := s.settle(); err != nil {
		return nil, err
	}
	return t, t.addSideColumns()
}

// Fields returns the columns. The caller must not change them.
func (t *Table) Fields() []types.Field { return t.fields }

// Notices say what was detected.
func (t *Table) Notices() []string { return t.notices }

// RowsPerByte estimates the rows in a stored byte, or is 0.
func (t *Table) RowsPerByte() float64 { return t.rowsPerByte }

// Stride is how many stored bytes of file i make about one chunk.
func (t *Table) Stride(i int) (bytes int64, compressed bool) {
	const usualRatio = 8
	if _, compressed = codecByExtension[extension(t.files[i].Path)]; compressed {
		return int64(max(t.format.chunkBytes/usualRatio, 1)), true
	}
	return int64(t.format.chunkBytes), false
}

func (t *Table) notice(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(t.notices, message) {
		t.notices = append(t.notices, message)
	}
}

func (t *Table) subject() string {
	if len(t.files) == 1 {
		return t.files[0].Path
	}
	return fmt.Sprintf("%d files", len(t.files))
}

// declare takes the columns from the schema, if there is one.
func (t *Table) declare() error {
	for i, field := range t.columns.Schema {
		switch {
		case field.Name == t.format.corrupt:
			t.corrupt = i
		case strings.EqualFold(field.Name, t.format.rescued):
			t.rescued = i
		default:
			t.data = append(t.data, i)
			continue
		}
		if field.Type.Kind != types.KindString {
			return sqlerr.New(sqlerr.DatatypeMismatch, "INVALID_CORRUPT_RECORD_TYPE", "The column %s receives what does not fit, so it must be a STRING.", types.Quote(field.Name))
		}
	}
	t.fields = slices.Clone(t.columns.Schema)
	return nil
}

func (t *Table) addColumn(name string, typ *types.Type) {
	t.data, t.fields = append(t.data, len(t.fields)), append(t.fields, types.Field{Name: name, Type: typ})
}

func (t *Table) addSideColumns() error {
	for _, side := range []struct {
		at     *int
		name   string
		wanted bool
	}{{&t.corrupt, t.format.corrupt, t.format.addsCorrupt}, {&t.rescued, t.format.rescued, t.format.rescued != ""}} {
		if !side.wanted || *side.at != noColumn {
			continue
		}
		if types.FieldIndex(t.fields, side.name) >= 0 {
			return sqlerr.New(sqlerr.DuplicateColumn, "COLUMN_ALREADY_EXISTS", "The files already have a column %s.", types.Quote(side.name)).
				WithHint("Choose another name for the column that receives what does not fit.")
		}
		*side.at, t.fields = len(t.fields), append(t.fields, types.Field{Name: side.name, Type: types.String})
	}
	return nil
}

func (t *Table) errNoColumns() error {
	return sqlerr.New("42KD9", "UNABLE_TO_INFER_SCHEMA", "There are no columns to read in %s: it is empty.", t.subject()).
		WithHint("Give the columns, as in read_files(path, schema => 'id INT, name STRING').")
}

// openingFence comes with text that was copied out of Markdown.
var openingFence = regexp.MustCompile("^```[a-z]*\r?\n")

// findLayout returns nil if head is too short to tell.
func (t *Table) findLayout(head []byte, whole bool) *layout {
	f, l := t.format, &layout{}
	if f.name == Lines {
		return l
	}
	if f.detect && f.csv.skipRows <= 0 {
		l.start = len(openingFence.Find(head))
	}
	if l.fenced = l.start > 0; l.fenced && whole {
		head = withoutClosingFence(head, l.start)
	}
	switch {
	case f.name == CSV:
		return t.findCSVLayout(l, head, whole)
	case f.json.multiLine != nil:
		l.stream = *f.json.multiLine
	default:
		l.stream = f.detect && f.lineEnd == "" && spansLines(head[l.start:], whole, f.json.Syntax)
	}
	return l
}

// withoutClosingFence keeps at least that many bytes.
func withoutClosingFence(text []byte, least int) []byte {
	if before, found := bytes.CutSuffix(bytes.TrimRight(text, " \r\n"), []byte("\n```")); found {
		return text[:max(len(before), least)]
	}
	return text
}
