package codec

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

// A batch of COPY FROM ends at whichever of these comes first.
const (
	copyBatchRows  = 2048
	copyBatchBytes = 4 << 20
)

// CopyDecoder turns the input of COPY FROM into batches.
type CopyDecoder struct {
	options *ast.CopyOptions
	fields  []types.Field
	columns []decoder
	rows    *copyScanner
	// forceNull and forceNotNull are by column.
	forceNull, forceNotNull []bool
	arena                   vector.Arena
	started, ended          bool
}

// NewCopyDecoder reads times without an offset in zone, and refuses a row of more than maxRow bytes.
func NewCopyDecoder(input io.Reader, fields []types.Field, options *ast.CopyOptions, zone *time.Location, maxRow int) (d *CopyDecoder, err error) {
	d = &CopyDecoder{options: options, fields: fields}
	d.rows = &copyScanner{in: bufio.NewReaderSize(input, 64<<10), options: options, width: len(fields), maxRow: maxRow, data: []byte{}}
	for _, f := range fields {
		source, _ := lookup(OID(f.Type))
		column := decoder{oid: source.oid, zone: zone, scratch: new([]byte)}
		if options.Format == ast.CopyBinary {
			column.format = Binary
		}
		d.columns = append(d.columns, column)
	}
	if d.forceNull, err = chosenColumns(options.ForceNull, fields); err == nil {
		d.forceNotNull, err = chosenColumns(options.ForceNotNull, fields)
	}
	return d, err
}

// Next returns rows that are valid until the following call, or nil once all the input is read.
func (d *CopyDecoder) Next() (*vector.Batch, error) {
	if !d.started {
		d.started = true
		if err := d.readHeader(); err != nil {
			return nil, err
		}
	}
	d.arena.Reset()
	builders := make([]*vector.Builder, len(d.fields))
	for c, f := range d.fields {
		builders[c] = vector.NewBuilder(&d.arena, f.Type, copyBatchRows)
	}
	batch := &vector.Batch{}
	for size := 0; batch.Len < copyBatchRows && size < copyBatchBytes; batch.Len++ {
		if err := d.scan(); err != nil {
			return nil, err
		} else if d.ended {
			break
		}
		if err := d.pushRow(builders); err != nil {
			return nil, err
		}
		size += len(d.rows.data)
	}
	if batch.Len == 0 {
		return nil, nil
	}
	for _, b := range builders {
		batch.Cols = append(batch.Cols, b.Vector())
	}
	return batch, nil
}

func (d *CopyDecoder) scan() error {
	if d.ended {
		return nil
	}
	more, err := d.rows.scan()
	d.ended = !more
	return err
}

func (d *CopyDecoder) readHeader() error {
	if d.options.Format == ast.CopyBinary {
		return d.rows.readSignature()
	}
	if !d.options.Header {
		return nil
	}
	if err := d.scan(); err != nil || !d.options.MatchHeader {
		return err
	}
	if d.ended || len(d.rows.cells) != len(d.fields) {
		return d.rows.malformed("the header must name the %d columns", len(d.fields))
	}
	for c, f := range d.fields {
		if name := d.rows.value(c); !strings.EqualFold(string(name), f.Name) {
			return d.rows.malformed("the header has %.100q in place of %s", name, types.Quote(f.Name))
		}
	}
	return nil
}

func (d *CopyDecoder) pushRow(builders []*vector.Builder) error {
	if n := len(d.rows.cells); n < len(d.fields) {
		return d.rows.malformed("there is no value for the column %s", types.Quote(d.fields[n].Name))
	} else if n > len(d.fields) {
		return d.rows.malformed("there is more after the last column, %s", types.Quote(d.fields[len(d.fields)-1].Name))
	}
	for c, cell := range d.rows.cells {
		raw, t := d.rows.value(c), d.fields[c].Type
		var err error
		switch {
		case cell.null && !d.forceNotNull[c], cell.quoted && d.forceNull[c] && string(raw) == d.options.Null:
			builders[c].AppendNull()
		case postgres.IsArray(t):
			err = d.columns[c].pushArray(builders[c], t, raw)
		default:
			err = d.columns[c].push(builders[c], t, raw)
		}
		if err != nil {
			place := fmt.Sprintf("in %s, column %s,", d.rows.place(), types.Quote(d.fields[c].Name))
			return invalidValue(raw, d.columns[c].format, place, t, err)
		}
	}
	return nil
}

func (d decoder) pushArray(b *vector.Builder, t *types.Type, raw []byte) error {
	elements, err := d.splitArray(raw)
	if err != nil {
		return err
	}
	return d.pushElements(b, t, elements)
}

func (s *copyScanner) place() string {
	if s.options.Format == ast.CopyBinary {
		return fmt.Sprintf("row %d", s.number)
	}
	return fmt.Sprintf("line %d", s.number)
}

func (s *copyScanner) malformed(format string, args ...any) error {
	return sqlerr.New("22P04", "MALFORMED_COPY_INPUT", "In %s of the input, %s.", s.place(), fmt.Sprintf(format, args...))
}
