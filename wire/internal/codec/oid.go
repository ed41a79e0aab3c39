// Package codec converts between vectors and PostgreSQL's text and binary formats.
package codec

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/postgres"
)

// Format is a format code of the protocol.
type Format = int16

// The formats.
const (
	Text   Format = pgtype.TextFormatCode
	Binary Format = pgtype.BinaryFormatCode
)

// pgType is one of PostgreSQL's scalar types.
type pgType struct {
	oid, arrayOID uint32
	// declares is the type of a parameter that is declared as this one, or nil if it is inferred.
	declares *types.Type
}

var pgTypes = []pgType{
	{pgtype.BoolOID, pgtype.BoolArrayOID, types.Boolean},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, types.SmallInt},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, types.Int},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, types.BigInt},
	{pgtype.OIDOID, pgtype.OIDArrayOID, types.BigInt},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, types.Float},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, types.Double},
	{pgtype.NumericOID, pgtype.NumericArrayOID, types.Decimal(38, 18)},
	{pgtype.TextOID, pgtype.TextArrayOID, types.String},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, types.String},
	{pgtype.BPCharOID, pgtype.BPCharArrayOID, types.String},
	{pgtype.NameOID, pgtype.NameArrayOID, types.String},
	{pgtype.QCharOID, pgtype.QCharArrayOID, types.String},
	{pgtype.UUIDOID, pgtype.UUIDArrayOID, types.String},
	{pgtype.ByteaOID, pgtype.ByteaArrayOID, types.Binary},
	{pgtype.DateOID, pgtype.DateArrayOID, types.Date},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, types.Timestamp},
	{pgtype.TimestampOID, pgtype.TimestampArrayOID, types.TimestampNTZ},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, types.DayTime},
	{pgtype.JSONOID, pgtype.JSONArrayOID, nil},
	{pgtype.JSONBOID, pgtype.JSONBArrayOID, nil},
}

// lookup finds a scalar type by its own oid or by its array's.
func lookup(oid uint32) (t pgType, found bool) {
	for _, t := range pgTypes {
		if t.oid == oid || t.arrayOID == oid {
			return t, true
		}
	}
	return pgType{}, false
}

// OID returns the PostgreSQL type as which values of t travel.
func OID(t *types.Type) uint32 { return postgres.OID(t) }

// Declared returns the type of a parameter that the client declared with oid, or nil if the
// statement is to decide. For numeric and interval it is a stand-in: see Decode.
func Declared(oid uint32) *types.Type {
	t, _ := lookup(oid)
	if t.declares != nil && oid == t.arrayOID {
		return types.Array(t.declares)
	}
	return t.declares
}
