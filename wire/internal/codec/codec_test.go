package codec

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// encode returns row 0 of v as a client receives it.
func encode(t testing.TB, v *vector.Vector, format Format, zone *time.Location) []byte {
	t.Helper()
	e := NewRowEncoder([]types.Field{{Type: v.Type}}, []Format{format}, zone)
	message, _, err := e.Append(nil, &vector.Batch{Len: v.Len, Cols: []*vector.Vector{v}}, 0, 1, 1)
	var row pgproto3.DataRow
	if err != nil || row.Decode(message[5:]) != nil {
		t.Fatalf("bad message %q: %v", message, err)
	}
	return row.Values[0]
}

func decode(t testing.TB, typ *types.Type, format Format, raw []byte) *vector.Vector {
	t.Helper()
	v, err := Decode(Param{Number: 1, OID: OID(typ), Format: format, Raw: raw}, typ, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func field(name string, t *types.Type) types.Field { return types.Field{Name: name, Type: t} }

// samples are values in PostgreSQL's own spelling.
var samples = []struct {
	typ   *types.Type
	texts []string
}{
	{types.Boolean, []string{"t", "f"}},
	{types.TinyInt, []string{"-128", "127"}},
	{types.SmallInt, []string{"-32768", "0"}},
	{types.Int, []string{"-2147483648", "7"}},
	{types.BigInt, []string{"-9223372036854775808", "9223372036854775807"}},
	{types.Float, []string{"0.1", "-0", "100000", "1e+06", "3.4028235e+38", "-Infinity"}},
	{types.Double, []string{"0.1", "0.0001", "1e-05", "123456789012345", "1e+15", "5e-324", "Infinity"}},
	{types.Decimal(38, 10), []string{"0", "0.00", "-0.0000000001", "10000", "100000000.50", "1234567890123456789012345678.0123456789"}},
	{types.String, []string{"", `it's a \ "é" 😀`, "a\x00b"}},
	{types.Binary, []string{`\x`, `\x00ff5c`}},
	{types.Date, []string{"1970-01-01", "0001-01-01", "0001-12-31 BC", "0044-03-15 BC", "12345-06-07"}},
	{types.Timestamp, []string{"1969-12-31 23:59:59.999999+00", "2024-02-29 12:34:56.7+00", "0044-03-15 12:00:00+00 BC"}},
	{types.TimestampNTZ, []string{"1999-12-31 23:59:59.000004", "20000-01-01 00:00:00"}},
	{types.YearMonth, []string{"00:00:00", "1 year 2 mons", "-1 years -1 mons", "1 mon"}},
	{types.DayTime, []string{"1 day", "-1 days -02:00:00.5", "3 days 04:05:06.000007", "-00:00:01"}},
	{types.CalendarInterval, []string{"-1 mons +2 days -100:00:00", "1 mon -2 days +03:00:00"}},
	{types.Array(types.Int), []string{"{}", "{1,NULL,3}"}},
	{types.Array(types.String), []string{`{"a b","c,\"d\"",NULL,"NULL","","\\","{",é}`}},
	{types.Array(types.Binary), []string{`{"\\x00ff"}`}},
	{types.Array(types.Decimal(5, 2)), []string{"{1.50,NULL,-100.25}"}},
	{types.Array(types.Timestamp), []string{`{"2024-01-01 00:00:00+00"}`}},
	{types.Array(types.Array(types.Double)), []string{`[[1.0,"NaN","-Infinity",1e+16],[],null]`}},
	{types.Map(types.Date, types.Decimal(5, 2)), []string{`{}`, `{"2024-01-02":1.50,"2020-01-01":null}`}},
	{types.Variant, []string{`{"a":[1,2.5,null],"b":"x"}`, `"text"`, `null`}},
	{types.Array(types.Variant), []string{`[{"a":1},null]`}},
	{types.Map(types.Binary, types.Boolean), []string{`{"0x00ff":true}`}},
	{types.Map(types.Array(types.String), types.DayTime), []string{`{"[\"a\"]":"1 day"}`}},
	{types.Struct(field(`a"`, types.String), field("b", types.Binary), field("t", types.Timestamp), field("s", types.Struct(field("n", types.Int)))),
		[]string{`{"a\"":"x\n\u0000","b":"AQ==","t":"2024-01-02 03:04:05.123000","s":{"n":1}}`, `{"a\"":null,"b":null,"t":null,"s":null}`}},
}

func TestValuesSurviveBothFormats(t *testing.T) {
	for _, sample := range samples {
		for _, text := range sample.texts {
			v := decode(t, sample.typ, Text, []byte(text))
			if got := encode(t, v, Text, time.UTC); string(got) != text {
				t.Errorf("%s: text %s came back as %s", sample.typ, text, got)
			}
			v = decode(t, sample.typ, Binary, encode(t, v.Repeat(0, 2), Binary, time.UTC))
			if got := encode(t, v, Text, time.UTC); string(got) != text {
				t.Errorf("%s: %s came back from binary as %s", sample.typ, text, got)
			}
		}
		if got := encode(t, decode(t, sample.typ, Text, nil), Text, time.UTC); got != nil {
			t.Errorf("%s: NULL came back as %s", sample.typ, got)
		}
	}
}

// normalized drops what pgx keeps of how a value was written.
func normalized(value any) any {
	switch value := value.(type) {
	case time.Time:
		return value.UnixMicro()
	case pgtype.Numeric:
		text, _ := value.MarshalJSON()
		exact, _ := new(big.Rat).SetString(string(text))
		return exact.String()
	case []any:
		values := make([]any, len(value))
		for i, element := range value {
			values[i] = normalized(element)
		}
		return values
	}
	return value
}

func TestPgxReadsAndWritesTheSameValues(t *testing.T) {
	registry := pgtype.NewMap()
	for _, sample := range samples {
		oid := OID(sample.typ)
		pgType, _ := registry.TypeForOID(oid)
		for _, text := range sample.texts {
			v := decode(t, sample.typ, Text, []byte(text))
			fromBinary, err := pgType.Codec.DecodeValue(registry, oid, Binary, encode(t, v, Binary, time.UTC))
			if err != nil {
				t.Fatalf("%s: pgx cannot read %s in binary: %v", sample.typ, text, err)
			}
			fromText, err := pgType.Codec.DecodeValue(registry, oid, Text, []byte(text))
			if err != nil || !reflect.DeepEqual(normalized(fromText), normalized(fromBinary)) {
				t.Errorf("%s: pgx reads %s as %v (%v), but as %v in binary", sample.typ, text, fromText, err, fromBinary)
			}
			if oid == pgtype.JSONOID {
				continue
			}
			for _, format := range []Format{Text, Binary} {
				raw, err := registry.Encode(oid, format, fromBinary, []byte{})
				if err != nil {
					t.Fatal(err)
				}
				again, _ := pgType.Codec.DecodeValue(registry, oid, Binary, encode(t, decode(t, sample.typ, format, raw), Binary, time.UTC))
				if !reflect.DeepEqual(normalized(again), normalized(fromBinary)) {
					t.Errorf("%s: pgx writes %s as %q, which we read as %v", sample.typ, text, raw, again)
				}
			}
		}
	}
}

func TestRandomNumericsMatchPgx(t *testing.T) {
	random, registry := rand.New(rand.NewPCG(1, 2)), pgtype.NewMap()
	for range 3000 {
		digits := make([]byte, 1+random.IntN(38))
		for i := range digits {
			digits[i] = "0000000123456789"[random.IntN(16)]
		}
		unscaled, _ := new(big.Int).SetString([]string{"", "-"}[random.IntN(2)]+string(digits), 10)
		scale := random.IntN(39)
		v := vector.Of(types.Decimal(38, scale), decimal128.FromBigInt(unscaled))
		raw := encode(t, v, Binary, nil)
		var got pgtype.Numeric
		want := pgtype.Numeric{Int: unscaled, Exp: int32(-scale), Valid: true}
		if err := registry.Scan(pgtype.NumericOID, Binary, raw, &got); err != nil || normalized(got) != normalized(want) {
			t.Fatalf("pgx reads %v as %v: %v", want, got, err)
		}
		if back := decode(t, v.Type, Binary, raw); back.Decimal(0) != v.Decimal(0) || back.Type.Scale != scale {
			t.Fatalf("%v came back as %s", want, encode(t, back, Text, nil))
		}
	}
}

func TestOtherSpellingsOfParameters(t *testing.T) {
	for _, c := range []struct {
		typ              *types.Type
		text, want, kind string
	}{
		{types.Boolean, " TRUE ", "t", "boolean"},
		{types.Double, "nan", "NaN", "double"},
		{types.Decimal(10, 2), "1.005", "1.005", "decimal(4,3)"},
		{types.Decimal(10, 2), "1E+3", "1000", "decimal(4,0)"},
		{types.Decimal(10, 2), "1." + strings.Repeat("6", 50), "1." + strings.Repeat("6", 36) + "7", "decimal(38,37)"},
		{types.Binary, `a\\\000`, `\x615c00`, "binary"},
		{types.Varchar(2), "abc", "abc", "string"},
		{types.Null, "abc", "abc", "string"},
		{types.Date, "2024-01-31 +05:30", "2024-01-31", "date"},
		{types.Timestamp, "2024-01-31 +01", "2024-01-30 23:00:00+00", "timestamp"},
		{types.Timestamp, "2024-01-31T12:00:00.000-08:00", "2024-01-31 20:00:00+00", "timestamp"},
		{types.TimestampNTZ, "2024-01-31 12:00:00+02", "2024-01-31 12:00:00", "timestamp_ntz"},
		{types.DayTime, "-1 day 23:00:00", "-01:00:00", "interval day to second"},
		{types.DayTime, "0 years 0 mons 1.5 days 2 hours 0 mins 0.25 secs", "1 day 14:00:00.25", "interval day to second"},
		{types.DayTime, "@ 14 months ago", "-1 years -2 mons", "interval year to month"},
		{types.DayTime, "P1M2DT3M", "1 mon 2 days 00:03:00", "interval"},
		{types.Array(types.String), `{ a b , "c" ,null,\NULL}`, `{"a b",c,NULL,"NULL"}`, "array<string>"},
		{types.Struct(field("a", types.Int), field("b", types.Int)), ` {"B": 2} `, `{"a":null,"b":2}`, "struct<a:int,b:int>"},
	} {
		v := decode(t, c.typ, Text, []byte(c.text))
		if got := encode(t, v, Text, time.UTC); string(got) != c.want || v.Type.String() != c.kind {
			t.Errorf("%s: got the %s %s, want the %s %s", c.text, v.Type, got, c.kind, c.want)
		}
	}
}

func TestBadParameters(t *testing.T) {
	for _, c := range []struct {
		typ    *types.Type
		format Format
		raw    string
		want   sqlerr.State
	}{
		{types.Int, Text, "1.5", "22P02"},
		{types.TinyInt, Text, "128", "22003"},
		{types.TinyInt, Binary, "\x00\x80", "22003"},
		{types.Int, Binary, "\x00", "22P03"},
		{types.Decimal(5, 2), Text, "1e38", "22003"},
		{types.Decimal(5, 2), Binary, "\x00\x00\x00\x00\xc0\x00\x00\x00", "22003"},
		{types.String, Text, "\xff", "22021"},
		{types.Date, Text, "2023-02-29", "22007"},
		{types.Date, Binary, "\x7f\xff\xff\xff", "22008"},
		{types.DayTime, Text, "3 fortnights", "22007"},
		{types.DayTime, Text, "2000000000 days", "22008"},
		{types.Array(types.Int), Text, "{{1}}", "22P02"},
		{types.Array(types.Int), Text, "{1,}", "22P02"},
		{types.Map(types.Int, types.Int), Text, `{"1":1,"01":2}`, "22P02"},
		{types.Struct(field("a", types.Int)), Text, `{"b":1}`, "22P02"},
		{types.Variant, Text, `{"a":1,"a":2}`, "22P02"},
	} {
		_, err := Decode(Param{Number: 1, OID: OID(c.typ), Format: c.format, Raw: []byte(c.raw)}, c.typ, time.UTC)
		if err == nil || sqlerr.From(err).State != c.want {
			t.Errorf("%s %q: got %v, want SQLSTATE %s", c.typ, c.raw, err, c.want)
		}
	}
}

func TestDamagedParametersGiveAValueOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, sample := range samples {
		for i := range 200 {
			format := Format(i % 2)
			raw := encode(t, decode(t, sample.typ, Text, []byte(sample.texts[random.IntN(len(sample.texts))])), format, time.UTC)
			if len(raw) > 0 && i%4 < 2 {
				raw[random.IntN(len(raw))] = byte(random.IntN(256))
			} else {
				raw = raw[:random.IntN(len(raw)+1)]
			}
			if v, err := Decode(Param{OID: OID(sample.typ), Format: format, Raw: raw}, sample.typ, time.UTC); err == nil && v.Len != 1 {
				t.Fatalf("%s %q gave %d rows", sample.typ, raw, v.Len)
			}
		}
	}
}

func TestResultSpellings(t *testing.T) {
	for _, c := range []struct {
		v          *vector.Vector
		zone, want string
	}{
		{vector.Of[int64](types.Timestamp, 0), "Asia/Kolkata", "1970-01-01 05:30:00+05:30"},
		{vector.Of[int64](types.Timestamp, -1), "America/New_York", "1969-12-31 18:59:59.999999-05"},
		{vector.Of[int64](types.Timestamp, -5e15), "America/New_York", "1811-07-23 10:10:38-04:56:02"},
		{vector.Of[int64](types.Timestamp, math.MaxInt64), "+09:00", "294247-01-10 13:00:54.775807+09"},
		{vector.Of[int64](types.DayTime, math.MinInt64), "UTC", "-106751991 days -04:00:54.775808"},
		{vector.Of[int64](types.Decimal(30, 2), -5), "UTC", "-0.05"},
		{vector.OfStrings(types.String, "a\xffb\xc3"), "UTC", "a\uFFFDb\uFFFD"},
	} {
		zone, err := datetime.LoadZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := encode(t, c.v, Text, zone); string(got) != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	buf := make([]byte, 0, 1<<16)
	for _, sample := range samples {
		for _, format := range []Format{Text, Binary} {
			v := decode(t, sample.typ, Text, []byte(sample.texts[len(sample.texts)-1])).Repeat(0, 10)
			batch := &vector.Batch{Len: v.Len, Cols: []*vector.Vector{v}}
			e := NewRowEncoder([]types.Field{{Type: v.Type}}, []Format{format}, time.UTC)
			if n := testing.AllocsPerRun(5, func() { _, _, _ = e.Append(buf, batch, 0, v.Len, cap(buf)) }); n > 0 {
				t.Errorf("%s in format %d: %v allocations", sample.typ, format, n)
			}
		}
	}
}

func BenchmarkRows(b *testing.B) {
	const rows = 2048
	numbers, days, words := make([]int64, rows), make([]int32, rows), make([]string, rows)
	for i := range rows {
		numbers[i], days[i], words[i] = int64(i*i), int32(8000+i), string(bytes.Repeat([]byte("word "), 1+i%8))
	}
	for _, v := range []*vector.Vector{
		vector.Of(types.BigInt, numbers...), vector.Of(types.Decimal(15, 2), numbers...),
		vector.Of(types.Date, days...), vector.Of(types.Timestamp, numbers...), vector.OfStrings(types.String, words...),
	} {
		for _, format := range []Format{Text, Binary} {
			b.Run(fmt.Sprint(v.Type, "/", format), func(b *testing.B) {
				e := NewRowEncoder([]types.Field{{Type: v.Type}}, []Format{format}, time.UTC)
				batch := &vector.Batch{Len: rows, Cols: []*vector.Vector{v}}
				var buf []byte
				for b.Loop() {
					buf, _, _ = e.Append(buf[:0], batch, 0, rows, math.MaxInt)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
