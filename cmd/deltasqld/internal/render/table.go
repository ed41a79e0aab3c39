package render

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// The first rows, up to either limit, decide the columns' widths. Later ones are printed as they come.
	measuredRows, measuredBytes = 1000, 4 << 20
	// maxWidth keeps one long value from padding all the others.
	maxWidth = 300
)

// tablePrinter aligns columns for a person to read.
type tablePrinter struct {
	columns []pgconn.FieldDescription
	widths  []int
	// held are the header and the rows that are being measured. A cell is a list of lines.
	held        [][][]string
	rows, bytes int
}

func newTablePrinter(columns []pgconn.FieldDescription) *tablePrinter {
	p := &tablePrinter{columns: columns, widths: make([]int, len(columns))}
	header := make([][]string, len(columns))
	for i, column := range columns {
		header[i] = lines(column.Name)
	}
	p.hold(header)
	return p
}

func (p *tablePrinter) row(dst []byte, values [][]byte) []byte {
	cells := make([][]string, len(values))
	for i, value := range values {
		cells[i] = cell(p.columns[i].DataTypeOID, value)
		p.bytes += len(value)
	}
	if p.rows++; p.rows <= measuredRows && p.bytes <= measuredBytes {
		p.hold(cells)
		return dst
	}
	return p.appendRow(p.release(dst), cells)
}

func (p *tablePrinter) end(dst []byte) []byte { return appendCount(p.release(dst), p.rows) }

func appendCount(dst []byte, rows int) []byte {
	if rows == 1 {
		return append(dst, "(1 row)\n\n"...)
	}
	return fmt.Appendf(dst, "(%d rows)\n\n", rows)
}

func (p *tablePrinter) hold(cells [][]string) {
	p.held = append(p.held, cells)
	for i, cell := range cells {
		for _, line := range cell {
			p.widths[i] = min(max(p.widths[i], Width(line)), maxWidth)
		}
	}
}

func (p *tablePrinter) release(dst []byte) []byte {
	for n, cells := range p.held {
		if dst = p.appendRow(dst, cells); n == 0 {
			rules := make([]string, len(p.widths))
			for i, w := range p.widths {
				rules[i] = strings.Repeat("-", w+2)
			}
			dst = append(dst, strings.Join(rules, "+")+"\n"...)
		}
	}
	p.held = nil
	return dst
}

func (p *tablePrinter) appendRow(dst []byte, cells [][]string) []byte {
	for n, more := 0, true; more; n++ {
		more = false
		for i, cell := range cells {
			line := ""
			if n < len(cell) {
				line, more = cell[n], more || n+1 < len(cell)
			}
			padding := strings.Repeat(" ", max(p.widths[i]-Width(line), 0))
			if i > 0 {
				dst = append(dst, " |"...)
			}
			if isNumber(p.columns[i].DataTypeOID) {
				dst = append(dst, " "+padding+line...)
			} else {
				dst = append(dst, " "+line+padding...)
			}
		}
		dst = append(bytes.TrimRight(dst, " "), '\n')
	}
	return dst
}

func cell(oid uint32, value []byte) []string {
	if value == nil {
		return []string{"NULL"}
	}
	return lines(string(spell(oid, value)))
}

func lines(text string) []string {
	split := strings.Split(text, "\n")
	for i, line := range split {
		split[i] = Printable(line)
	}
	return split
}
