package codec

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/spreadsheet"
	"github.com/deltasql/deltasql/vector"
)

const (
	// binarySignature starts the binary format. Flags and the length of an extension follow it.
	binarySignature = "PGCOPY\n\xff\r\n\x00"
	// endMarker, alone on a line, ends the text and csv formats.
	endMarker = `\.`
	// In the text format a backslash and one of escapeLetters stand for that one of escapedControls.
	escapeLetters, escapedControls = "bfnrtv", "\b\f\n\r\t\v"
)

// CopyEncoder writes the CopyData messages of COPY TO, one for each row, as drivers expect.
type CopyEncoder struct {
	// unframed leaves out the messages' own bytes, as a file needs.
	unframed bool

	options *ast.CopyOptions
	fields  []types.Field
	columns []encoder
	forced  []bool
	// plain marks the columns whose values never need an escape or quotes.
	plain []bool
	// escapes has, for each byte that cannot stand plain, what follows its backslash in the text format.
	escapes [256]byte
	// preamble goes in front of the first message's own bytes.
	preamble []byte
	scratch  []byte
}

// NewCopyEncoder shows instants in zone.
func NewCopyEncoder(fields []types.Field, options *ast.CopyOptions, zone *time.Location) (*CopyEncoder, error) {
	format := Text
	e := &CopyEncoder{options: options, fields: fields}
	switch options.Format {
	case ast.CopyBinary:
		format, e.preamble = Binary, append([]byte(binarySignature), make([]byte, 8)...)
	case ast.CopyJSON, ast.CopyParquet:
		return e, nil
	case ast.CopyCSV:
		for _, c := range []byte{options.Delimiter, options.Quote, '\r', '\n'} {
			e.escapes[c] = c
		}
	default:
		e.escapes['\\'], e.escapes[options.Delimiter] = '\\', options.Delimiter
		for i, c := range []byte(escapedControls) {
			e.escapes[c] = escapeLetters[i]
		}
	}
	e.columns = NewRowEncoder(fields, slices.Repeat([]Format{format}, len(fields)), zone).columns
	const digits = "0123456789"
	numbersArePlain := !e.needsMarking([]byte(digits+"-. BC")) && !strings.ContainsAny(options.Null, digits)
	for _, f := range fields {
		isNumber := f.Type.IsInteger() || f.Type.Kind == types.KindDecimal || f.Type.Kind == types.KindDate
		e.plain = append(e.plain, numbersArePlain && isNumber && labelledText(f.Type) == nil)
	}
	var err error
	e.forced, err = chosenColumns(options.ForceQuote, fields)
	return e, err
}

func chosenColumns(choice ast.ColumnChoice, fields []types.Field) ([]bool, error) {
	chosen := slices.Repeat([]bool{choice.All}, len(fields))
	for _, name := range choice.Names {
		i := types.FieldIndex(fields, name.Name)
		if i < 0 {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "INVALID_COPY_OPTION",
				"The column %s is not among those that are copied.", types.Quote(name.Name)).At(name.Position())
		}
		chosen[i] = true
	}
	return chosen, nil
}

// Start appends the header line, if there is one.
func (e *CopyEncoder) Start(dst []byte) []byte {
	if !e.options.Header {
		return dst
	}
	start := len(dst)
	dst = e.open(dst)
	for c, f := range e.fields {
		if c > 0 {
			dst = append(dst, e.options.Delimiter)
		}
		name := []byte(f.Name)
		if e.options.EscapeFormulas {
			name = spreadsheet.Defuse(name)
		}
		dst = e.appendField(dst, name, false)
	}
	return e.seal(append(dst, '\n'), start)
}

// Append appends one row. For JSON and Parquet it is a line or a piece that is encoded already.
func (e *CopyEncoder) Append(dst []byte, batch *vector.Batch, row int) ([]byte, error) {
	start := len(dst)
	switch dst = e.open(dst); e.options.Format {
	case ast.CopyJSON, ast.CopyParquet:
		v, i := batch.Cols[0].Resolve(row)
		if dst = append(dst, v.Bytes(i)...); e.options.Format == ast.CopyJSON {
			dst = append(dst, '\n')
		}
	case ast.CopyBinary:
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.columns)))
		for c, encode := range e.columns {
			dst = appendSized(dst, encode, batch.Cols[c], row)
		}
	default:
		dst = e.appendLine(dst, batch, row)
	}
	if size := len(dst) - start - 1; size > math.MaxInt32 {
		return dst[:start], rowTooLarge(size)
	}
	return e.seal(dst, start), nil
}

// End appends the trailer, if there is one.
func (e *CopyEncoder) End(dst []byte) []byte {
	if e.options.Format != ast.CopyBinary {
		return dst
	}
	return e.seal(append(e.open(dst), 0xff, 0xff), len(dst))
}

func (e *CopyEncoder) open(dst []byte) []byte {
	if !e.unframed {
		dst = append(dst, 'd', 0, 0, 0, 0)
	}
	dst = append(dst, e.preamble...)
	e.preamble = nil
	return dst
}

// seal fills in the length of the message that begins at start.
func (e *CopyEncoder) seal(dst []byte, start int) []byte {
	if !e.unframed {
		binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	}
	return dst
}

func (e *CopyEncoder) appendLine(dst []byte, batch *vector.Batch, row int) []byte {
	for c, encode := range e.columns {
		if c > 0 {
			dst = append(dst, e.options.Delimiter)
		}
		if v, i := batch.Cols[c].Resolve(row); v.Valid.Has(i) {
			start, defuse := len(dst), e.options.EscapeFormulas && !v.Type.IsNumeric()
			if dst = encode(dst, v, i); defuse || e.forced[c] || !e.plain[c] && e.needsMarking(dst[start:]) {
				if e.scratch = append(e.scratch[:0], dst[start:]...); defuse {
					e.scratch = spreadsheet.Defuse(e.scratch)
				}
				dst = e.appendField(dst[:start], e.scratch, e.forced[c])
			}
		} else {
			dst = append(dst, e.options.Null...)
		}
	}
	return append(dst, '\n')
}

// needsMarking reports whether text must have escapes or quotes.
func (e *CopyEncoder) needsMarking(text []byte) bool {
	var found byte
	for _, c := range text {
		found |= e.escapes[c]
	}
	return found != 0 || e.options.Format == ast.CopyCSV && (string(text) == e.options.Null || string(text) == endMarker)
}

func (e *CopyEncoder) appendField(dst, text []byte, forced bool) []byte {
	o := e.options
	special := forced || e.needsMarking(text)
	switch {
	case o.Format == ast.CopyCSV && special:
		dst = append(dst, o.Quote)
		for _, c := range text {
			if c == o.Quote || c == o.Escape {
				dst = append(dst, o.Escape)
			}
			dst = append(dst, c)
		}
		return append(dst, o.Quote)
	case !special:
		return append(dst, text...)
	}
	for _, c := range text {
		if letter := e.escapes[c]; letter != 0 {
			dst, c = append(dst, '\\'), letter
		}
		dst = append(dst, c)
	}
	return dst
}
