package codec

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/internal/fuzzcheck"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// carriers are the ways for a value to arrive: two formats of a parameter, and then these of COPY.
var carriers = []*ast.CopyOptions{
	Text: nil, Binary: nil,
	{Delimiter: '\t', Null: `\N`},
	{Format: ast.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"'},
	{Format: ast.CopyCSV, Delimiter: ';', Quote: '\'', Escape: '\\', Null: "-", Header: true, MatchHeader: true},
	{Format: ast.CopyBinary},
}

// FuzzDecode reads any bytes as a parameter or as COPY's input, and sends on whatever they give.
func FuzzDecode(f *testing.F) {
	for i, sample := range samples {
		v := decode(f, sample.typ, Text, []byte(sample.texts[len(sample.texts)-1]))
		for carrier, options := range carriers {
			if options == nil {
				f.Add(uint8(i), uint8(carrier), uint8(0), encode(f, v, Format(carrier), time.UTC))
				continue
			}
			encoder, _ := NewCopyEncoder(twoColumns(v.Type), options, time.UTC)
			encoder.unframed = true
			data, _ := encoder.Append(encoder.Start(nil), &vector.Batch{Len: 1, Cols: []*vector.Vector{v, v}}, 0)
			f.Add(uint8(i), uint8(carrier), uint8(0), encoder.End(data))
		}
	}
	f.Fuzz(func(t *testing.T, sample, carrier, declared uint8, data []byte) {
		defer fuzzcheck.Allocation(t, len(data), 4<<20)()
		typ, way := samples[int(sample)%len(samples)].typ, int(carrier)%len(carriers)
		sendOn := func(v *vector.Vector) {
			encode(t, v, Text, time.UTC)
			encode(t, v, Binary, time.UTC)
		}
		if carriers[way] == nil {
			oid := OID(typ)
			if declared > 0 {
				source := pgTypes[int(declared/2)%len(pgTypes)]
				if oid = []uint32{source.oid, source.arrayOID}[declared%2]; Declared(oid) != nil {
					typ = Declared(oid)
				}
			}
			v, err := Decode(Param{Number: 1, OID: oid, Format: Format(way), Raw: data}, typ, time.UTC)
			if fuzzcheck.Error(t, err, "parameter $1"); err == nil {
				sendOn(v)
			}
			return
		}
		decoder, _ := NewCopyDecoder(bytes.NewReader(data), twoColumns(typ), carriers[way], time.UTC, 256<<20)
		rows, err := decoder.Next()
		if fuzzcheck.Error(t, err, decoder.rows.place()); rows != nil {
			sendOn(rows.Cols[1].Repeat(rows.Len-1, 1))
		}
	})
}

func twoColumns(t *types.Type) []types.Field { return []types.Field{field("a", t), field("b", t)} }

func TestBinaryNumericsAreNotSpelledOutWithoutEnd(t *testing.T) {
	const n = 1000
	// Zero, with the greatest weight and scale.
	raw := "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x06\xa4\x00\x00\x03\xe8\x00\x00\x00\x01" + strings.Repeat("\x00\x00\x00\x08\x00\x00\x7f\xff\x00\x00\xff\xff", n)
	defer fuzzcheck.Allocation(t, 0, 8<<20)()
	v, err := Decode(Param{OID: pgtype.NumericArrayOID, Format: Binary, Raw: []byte(raw)}, Declared(pgtype.NumericArrayOID), time.UTC)
	if err != nil || v.Children[0].Len != n || v.Children[0].Decimal(0).Sign() != 0 {
		t.Fatal(v, err)
	}
}
