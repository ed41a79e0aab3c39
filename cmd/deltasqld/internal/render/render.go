// Package render prints results that arrive in PostgreSQL's text format.
package render

import (
	"bufio"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// Format is a way to print results. A pointer to one is a flag's value.
type Format string

// The formats.
const (
	Table      Format = "table"
	Expanded   Format = "expanded"
	csvFormat  Format = "csv"
	jsonFormat Format = "json"
)

// Formats are the names that Set takes.
var Formats = []string{string(Table), string(Expanded), string(csvFormat), string(jsonFormat)}

// ForPeople reports whether the format may hold more than data.
func (f Format) ForPeople() bool { return f == Table || f == Expanded }

func (f *Format) String() string { return string(*f) }

// Type names the flag's argument in the help.
func (f *Format) Type() string { return "format" }

// Set reads a format's name.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats, name) {
		return errors.New("the formats are table, expanded, csv and json")
	}
	*f = Format(name)
	return nil
}

// rowSource is a statement's result, as *pgconn.ResultReader gives it.
type rowSource interface {
	FieldDescriptions() []pgconn.FieldDescription
	NextRow() bool
	Values() [][]byte
	Close() (pgconn.CommandTag, error)
}

// printer appends its output to dst. A value is nil for NULL, and lasts only for the call.
type printer interface {
	row(dst []byte, values [][]byte) []byte
	end(dst []byte) []byte
}

// Print writes a result as it arrives. The formats for people show the tag of a statement that has no rows.
func (f Format) Print(out *bufio.Writer, result rowSource) error {
	columns := slices.Clone(result.FieldDescriptions())
	var p printer
	switch f {
	case csvFormat:
		p = &csvPrinter{columns: columns}
	case jsonFormat:
		p = newJSONPrinter(columns)
	case Expanded:
		p = newExpandedPrinter(columns)
	default:
		p = newTablePrinter(columns)
	}
	for result.NextRow() {
		if _, err := out.Write(p.row(out.AvailableBuffer(), result.Values())); err != nil {
			return err
		}
	}
	tag, err := result.Close()
	switch {
	case err != nil:
	case len(columns) > 0:
		_, err = out.Write(p.end(nil))
	case f.ForPeople() && tag.String() != "":
		_, err = out.WriteString(tag.String() + "\n")
	}
	return err
}

var trueText, falseText = []byte("true"), []byte("false")

// spell writes booleans out, and leaves other values as they came.
func spell(oid uint32, value []byte) []byte {
	switch {
	case oid != pgtype.BoolOID || value == nil:
		return value
	case string(value) == "t":
		return trueText
	}
	return falseText
}

func isNumber(oid uint32) bool {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return true
	}
	return false
}
