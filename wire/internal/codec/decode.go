package codec

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

var (
	errSyntax     = errors.New("it is malformed")
	errRange      = errors.New("it is out of range")
	errEncoding   = errors.New("it is not UTF-8")
	errDimensions = errors.New("it has several dimensions; send an array of arrays as json")
)

// Param is the value of a parameter as a client sent it.
type Param struct {
	// Number is the n of $n.
	Number int
	// OID is what the client declared, or else what it was told.
	OID    uint32
	Format Format
	// Raw is nil for NULL.
	Raw []byte
}

// Decode returns the parameter as a vector of one row, which shares no memory with it. The
// statement was prepared with type t. PostgreSQL's numeric and interval say less than our types do,
// so for those the value decides the precision, the scale or the kind of interval.
func Decode(p Param, t *types.Type, zone *time.Location) (*vector.Vector, error) {
	t = t.Unbounded()
	if p.Raw == nil {
		b := vector.NewBuilder(nil, t, 1)
		b.AppendNull()
		return b.Vector(), nil
	}
	source, known := lookup(p.OID)
	if !known && p.Format == Binary {
		return nil, sqlerr.Unsupported("A binary parameter of the PostgreSQL type with oid %d", p.OID)
	}
	v, err := decoder{oid: source.oid, format: p.Format, zone: zone, scratch: new([]byte)}.decode(p, t)
	if err != nil {
		return nil, invalidValue(p.Raw, p.Format, fmt.Sprintf("of parameter $%d", p.Number), t, err)
	}
	return v, nil
}

func invalidValue(raw []byte, format Format, place string, t *types.Type, cause error) error {
	state, value := sqlerr.InvalidText, fmt.Sprintf("The value %.100q", raw)
	if format == Binary {
		state, value = sqlerr.InvalidBinary, "The binary value"
	}
	isTime := t.IsDatetime() || t.IsInterval()
	switch {
	case errors.Is(cause, errEncoding):
		state = "22021"
	case errors.Is(cause, errRange) && isTime:
		state = sqlerr.DatetimeOverflow
	case errors.Is(cause, errRange):
		state = sqlerr.NumericOutOfRange
	case isTime && format == Text:
		state = sqlerr.InvalidDatetimeFormat
	}
	return sqlerr.New(state, "CAST_INVALID_INPUT", "%s %s cannot be read as %s: %w.", value, place, t.SQL(), cause)
}

// decoder reads values of one of PostgreSQL's scalar types, or of an unknown one if oid is 0.
type decoder struct {
	oid    uint32
	format Format
	zone   *time.Location
	// scratch holds a value on its way to a builder.
	scratch *[]byte
}

func (d decoder) isJSON() bool { return d.oid == pgtype.JSONOID || d.oid == pgtype.JSONBOID }

func (d decoder) decode(p Param, t *types.Type) (*vector.Vector, error) {
	isArray := t.Kind == types.KindArray && (p.OID != d.oid && d.oid != 0 || d.oid == 0 && postgres.IsArray(t))
	if !isArray {
		t = d.fit(t, [][]byte{p.Raw})
		b := vector.NewBuilder(nil, t, 1)
		if err := d.push(b, t, p.Raw); err != nil {
			return nil, err
		}
		return b.Vector(), nil
	}
	elements, err := d.splitArray(p.Raw)
	if err != nil {
		return nil, err
	}
	t = types.Array(d.fit(t.Elem(), elements))
	b := vector.NewBuilder(nil, t, 1)
	if err := d.pushElements(b, t, elements); err != nil {
		return nil, err
	}
	return b.Vector(), nil
}

func (d decoder) splitArray(raw []byte) ([][]byte, error) {
	if d.format == Binary {
		return splitBinaryArray(raw)
	}
	return splitTextArray(raw)
}

func (d decoder) pushElements(b *vector.Builder, t *types.Type, elements [][]byte) error {
	for _, raw := range elements {
		if err := d.push(b.Child(0), t.Elem(), raw); err != nil {
			return err
		}
	}
	b.EndRow()
	return nil
}

func (d decoder) push(b *vector.Builder, t *types.Type, raw []byte) error {
	if d.oid == pgtype.JSONBOID && d.format == Binary {
		raw = bytes.TrimPrefix(raw, []byte{1}) // the format's version
	}
	switch {
	case raw == nil:
		b.AppendNull()
		return nil
	case t.IsNested() || t.Kind == types.KindVariant || d.isJSON() && t.Kind != types.KindString:
		return pushJSONText(b, t, raw)
	case d.format == Binary && t.Kind == types.KindDecimal:
		text, err := appendNumericText((*d.scratch)[:0], raw)
		if *d.scratch = text; err != nil {
			return err
		}
		return pushNumber(b, t, vector.AsString(text))
	case d.format == Binary:
		return pushBinary(b, t, d.oid, raw)
	case t.Kind == types.KindBinary && bytes.HasPrefix(raw, []byte(`\x`)):
		// pushText deals with spaces between the digits, and with mistakes.
		if data, err := hex.AppendDecode((*d.scratch)[:0], raw[2:]); err == nil {
			*d.scratch = data
			b.AppendBytes(data)
			return nil
		}
	}
	return pushText(b, t, vector.AsString(raw), d.zone)
}

// fit returns the type like t that holds all the values. It passes over bad ones, which push reports.
func (d decoder) fit(t *types.Type, values [][]byte) *types.Type {
	switch {
	case t.Kind == types.KindNull:
		return types.String
	case d.isJSON():
		return t
	case t.Kind == types.KindDecimal:
		return d.fitDecimal(values)
	case t.IsInterval():
		return d.fitInterval(t, values)
	}
	return t
}

func (d decoder) fitDecimal(values [][]byte) *types.Type {
	whole, scale := 0, 0
	for _, raw := range values {
		text := string(raw)
		if d.format == Binary {
			digits, _ := appendNumericText(nil, raw)
			text = string(digits)
		}
		w, s := measureDecimal(text)
		whole, scale = min(max(whole, w), types.MaxPrecision), max(scale, s)
	}
	scale = min(scale, types.MaxPrecision-whole)
	return types.Decimal(max(whole+scale, 1), scale)
}

func (d decoder) fitInterval(t *types.Type, values [][]byte) *types.Type {
	var hasMonths, hasTime bool
	for _, raw := range values {
		var x types.Interval
		if d.format == Binary {
			x, _ = readInterval(raw)
		} else {
			x, _ = parseInterval(string(raw))
		}
		hasMonths, hasTime = hasMonths || x.Months != 0, hasTime || x.Days != 0 || x.Micros != 0
	}
	switch {
	case t.Kind == types.KindCalendarInterval || hasMonths && hasTime:
		return types.CalendarInterval
	case hasMonths:
		return types.YearMonth
	case hasTime:
		return types.DayTime
	}
	return t
}
