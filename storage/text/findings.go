package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/storage/text/internal/cell"
	"github.com/deltasql/deltasql/types"
)

// mostListed bounds each list in a notice.
const mostListed = 20

// findings gathers what was detected, for the notices.
type findings struct {
	// layouts describes each way in which a file was written, and examples names a file of each.
	layouts, examples []string
	// remarks are ways of reading values, and remarked the columns of each.
	remarks  []string
	remarked [][]string
	reasons  []string
}

func (f *findings) layout(description, path string) {
	if !slices.Contains(f.layouts, description) {
		f.layouts, f.examples = append(f.layouts, description), append(f.examples, path)
	}
}

// column notes how a column is read, and why it is text if it looks like something else.
func (f *findings) column(name string, profile *cell.Profile, style cell.Style, reason string) {
	if reason != "" {
		f.reasons = append(f.reasons, fmt.Sprintf("%s is a STRING because %s", name, reason))
	}
	if remark := profile.Remark(style); remark != "" {
		at := slices.Index(f.remarks, remark)
		if at < 0 {
			at, f.remarks, f.remarked = len(f.remarks), append(f.remarks, remark), append(f.remarked, nil)
		}
		f.remarked[at] = append(f.remarked[at], name)
	}
}

func listed(items []string, separator string) string {
	if len(items) <= mostListed {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], separator), len(items)-mostListed)
}

// report puts the main notice first.
func (f *findings) report(t *Table) {
	if !t.format.detect || len(f.layouts) == 0 {
		return
	}
	others := t.notices
	if t.notices = nil; !t.format.described {
		f.describe(t)
	}
	t.notices = append(t.notices, others[:min(len(others), mostListed)]...)
}

func (f *findings) describe(t *Table) {
	message := fmt.Sprintf("Reading %s as %s.", t.subject(), f.layouts[0])
	if t.columns.Schema == nil {
		var columns []string
		for _, field := range t.fields {
			columns = append(columns, fmt.Sprintf("%s %.200s", types.QuoteIfNeeded(field.Name), field.Type.SQL()))
		}
		message += " Columns: " + listed(columns, ", ") + "."
	}
	for i, remark := range f.remarks {
		message += fmt.Sprintf(" Found %s in %s.", remark, listed(f.remarked[i], ", "))
	}
	t.notice("%s", message)
	for i := 1; i < min(len(f.layouts), mostListed); i++ {
		t.notice("Reading %s as %s.", f.examples[i], f.layouts[i])
	}
	if len(f.reasons) > 0 {
		t.notice("%s. Use schemaHints to choose a type, and nullValue for a word that means NULL.", listed(f.reasons, "; "))
	}
}
