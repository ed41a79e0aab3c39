package render

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// expandedPrinter gives each value a line, for rows that are too wide for a table.
type expandedPrinter struct {
	columns []pgconn.FieldDescription
	labels  []string
	// indent stands before a value's later lines.
	indent string
	rows   int
}

func newExpandedPrinter(columns []pgconn.FieldDescription) *expandedPrinter {
	p := &expandedPrinter{columns: columns}
	widest := 0
	for _, column := range columns {
		widest = max(widest, Width(Printable(column.Name)))
	}
	for _, column := range columns {
		name := Printable(column.Name)
		p.labels = append(p.labels, name+strings.Repeat(" ", widest-Width(name))+" | ")
	}
	p.indent = "\n" + strings.Repeat(" ", widest) + " | "
	return p
}

func (p *expandedPrinter) row(dst []byte, values [][]byte) []byte {
	p.rows++
	dst = fmt.Appendf(dst, "-[ row %d ]-\n", p.rows)
	for i, value := range values {
		dst = append(dst, p.labels[i]+strings.Join(cell(p.columns[i].DataTypeOID, value), p.indent)+"\n"...)
	}
	return dst
}

func (p *expandedPrinter) end(dst []byte) []byte { return appendCount(dst, p.rows) }
