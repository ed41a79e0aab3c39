package codec

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/types/postgres"
	"github.com/deltasql/deltasql/vector"
)

// pushText appends a scalar that is in PostgreSQL's text format.
func pushText(b *vector.Builder, t *types.Type, text string, zone *time.Location) error {
	switch t.Kind {
	case types.KindString:
		if !utf8.ValidString(text) {
			return errEncoding
		}
		b.AppendString(text)
		return nil
	case types.KindBinary:
		data, err := parseBytea(text)
		b.AppendBytes(data)
		return err
	}
	switch text = strings.TrimSpace(text); {
	case t.Kind == types.KindBoolean:
		return pushBoolean(b, text)
	case t.IsNumeric():
		return pushNumber(b, t, text)
	case t.IsDatetime():
		return pushDatetime(b, t, withoutEra(text), zone)
	case t.IsInterval():
		x, err := parseInterval(text)
		if err != nil {
			return err
		}
		return pushInterval(b, t, x)
	}
	return errSyntax
}

func pushBoolean(b *vector.Builder, text string) error {
	switch strings.ToLower(text) {
	case "t", "true", "y", "yes", "on", "1":
		vector.Push(b, true)
	case "f", "false", "n", "no", "off", "0":
		vector.Push(b, false)
	default:
		return errSyntax
	}
	return nil
}

func pushNumber(b *vector.Builder, t *types.Type, text string) error {
	var err error
	switch bits := 8 * vector.LayoutOf(t).Width(); {
	case t.IsInteger():
		var n int64
		n, err = strconv.ParseInt(text, 10, bits)
		b.AppendInt(n)
	case t.IsFloating():
		var f float64
		if f, err = strconv.ParseFloat(text, bits); bits == 32 {
			vector.Push(b, float32(f))
		} else {
			vector.Push(b, f)
		}
	default:
		var x vector.Int128
		x, err = decimal.Parse(text, t.Precision, t.Scale)
		b.AppendDecimal(x)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange) || errors.Is(err, decimal.ErrOverflow):
		return errRange
	}
	return errSyntax
}

func pushDatetime(b *vector.Builder, t *types.Type, text string, zone *time.Location) error {
	var n int64
	var ok bool
	switch {
	case strings.EqualFold(text, "epoch"):
		ok = true
	case t.Kind == types.KindDate:
		var days int32
		days, ok = datetime.ParseDate(text)
		n = int64(days)
	case t.Kind == types.KindTimestamp:
		n, ok = datetime.ParseTimestamp(withClock(text), zone)
	default:
		n, ok = datetime.ParseTimestampNTZ(withClock(text))
	}
	if !ok {
		return errSyntax
	}
	b.AppendInt(n)
	return nil
}

// parseBytea reads the hex format and the older one with octal escapes.
func parseBytea(text string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		data, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
		if err != nil {
			return nil, errSyntax
		}
		return data, nil
	}
	var data []byte
	for {
		plain, rest, more := strings.Cut(text, `\`)
		if data = append(data, plain...); !more {
			return data, nil
		}
		if strings.HasPrefix(rest, `\`) {
			data, text = append(data, '\\'), rest[1:]
			continue
		}
		c, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8)
		if err != nil || len(rest) < 3 {
			return nil, errSyntax
		}
		data, text = append(data, byte(c)), rest[3:]
	}
}

// pushBinary appends a scalar that is in the binary format of the type oid.
func pushBinary(b *vector.Builder, t *types.Type, oid uint32, raw []byte) error {
	switch {
	case oid == pgtype.UUIDOID:
		id, err := uuid.FromBytes(raw)
		if err != nil {
			return errSyntax
		}
		b.AppendString(id.String())
		return nil
	case t.Kind == types.KindString:
		return pushText(b, t, vector.AsString(raw), nil)
	case t.Kind == types.KindBinary:
		b.AppendBytes(raw)
		return nil
	case t.IsInterval():
		x, err := readInterval(raw)
		if err != nil {
			return err
		}
		return pushInterval(b, t, x)
	}
	if source, _ := lookup(oid); len(raw) != int(postgres.Find(source.oid).Size) {
		return errSyntax
	}
	n := int64(int8(raw[0]))
	if oid == pgtype.OIDOID {
		n = int64(raw[0])
	}
	for _, c := range raw[1:] {
		n = n<<8 | int64(c)
	}
	return pushBits(b, t, n)
}

// pushBits appends a value of fixed width that was read as a signed integer.
func pushBits(b *vector.Builder, t *types.Type, n int64) error {
	switch t.Kind {
	case types.KindBoolean:
		vector.Push(b, n != 0)
	case types.KindFloat:
		vector.Push(b, math.Float32frombits(uint32(n)))
	case types.KindDouble:
		vector.Push(b, math.Float64frombits(uint64(n)))
	case types.KindTinyInt:
		if n != int64(int8(n)) {
			return errRange
		}
		b.AppendInt(n)
	// The least and the greatest values stand for infinities, which we do not have.
	case types.KindDate:
		if n == math.MinInt32 || n > math.MaxInt32-epochDays {
			return errRange
		}
		b.AppendInt(n + epochDays)
	case types.KindTimestamp, types.KindTimestampNTZ:
		if n == math.MinInt64 || n > math.MaxInt64-epochMicros {
			return errRange
		}
		b.AppendInt(n + epochMicros)
	default:
		b.AppendInt(n)
	}
	return nil
}

func readInterval(raw []byte) (types.Interval, error) {
	if len(raw) != 16 {
		return types.Interval{}, errSyntax
	}
	return types.Interval{
		Micros: int64(binary.BigEndian.Uint64(raw)),
		Days:   int32(binary.BigEndian.Uint32(raw[8:])),
		Months: int32(binary.BigEndian.Uint32(raw[12:])),
	}, nil
}
