package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

var errRange = errors.New("it holds a value that is out of that type's range")

// conversion turns a leaf's plain values into those of a vector.
type conversion struct {
	// width is the size of a value in the vector, or 0 for STRING and BINARY.
	width int
	// run is nil if the bytes stay as they are. It fails with errRange or errAncient.
	run func(dst, src []byte) error
}

// conversionTo reports false if the leaf cannot be read as t.
func (l *leaf) conversionTo(t *types.Type) (conversion, bool) {
	same, from := conversion{width: l.width}, l.typ.Kind
	isInteger := l.typ.IsInteger() || l.unsigned
	switch t.Kind {
	case types.KindBoolean, types.KindFloat:
		return same, from == t.Kind
	case types.KindString, types.KindBinary:
		return conversion{}, from == types.KindString || from == types.KindBinary
	case types.KindTinyInt:
		return narrowInteger[int8](l), isInteger && l.width == 4
	case types.KindSmallInt:
		return narrowInteger[int16](l), isInteger && l.width == 4
	case types.KindInt, types.KindYearMonth:
		if l.unsigned {
			return narrowInteger[int32](l), l.width == 4
		}
		return same, isInteger && l.width == 4
	case types.KindBigInt, types.KindDayTime:
		return l.toInt64(), isInteger
	case types.KindDouble:
		switch {
		case from == types.KindFloat:
			return widening[float32, float64](), true
		case isInteger && l.unsigned:
			return widening[uint32, float64](), l.width == 4
		case isInteger:
			return widening[int32, float64](), l.width == 4
		}
		return same, from == types.KindDouble
	case types.KindDecimal:
		if (isInteger || from == types.KindDecimal) && t.Scale >= l.typ.Scale {
			return l.toDecimal(t), true
		}
	case types.KindDate:
		if l.calendar != proleptic {
			same = checked(func(days int32) (int32, error) { return int32(l.calendar.rebaseDays(int64(days))), nil })
		}
		return same, from == types.KindDate
	case types.KindTimestamp, types.KindTimestampNTZ:
		// A date is midnight on a clock with no zone; as an instant it would depend on one.
		return l.toMicros(), l.typ.IsDatetime() && (from != types.KindDate || t.Kind == types.KindTimestampNTZ)
	}
	return conversion{}, false
}

func widening[From int32 | uint32 | float32, To int64 | float64]() conversion {
	return conversion{8, func(dst, src []byte) error {
		in := vector.Reinterpret[From](src)
		out := vector.Reinterpret[To](dst)[:len(in)]
		for i, x := range in {
			out[i] = To(x)
		}
		return nil
	}}
}

func checked[From any, To vector.Integer](convert func(From) (To, error)) conversion {
	return conversion{binary.Size(To(0)), func(dst, src []byte) (err error) {
		out := vector.Reinterpret[To](dst)
		for i, x := range vector.Reinterpret[From](src) {
			if out[i], err = convert(x); err != nil {
				return err
			}
		}
		return nil
	}}
}

func narrowInteger[To int8 | int16 | int32](l *leaf) conversion {
	return conversion{binary.Size(To(0)), func(dst, src []byte) error {
		in := vector.Reinterpret[int32](src)
		out := vector.Reinterpret[To](dst)[:len(in)]
		var lost, signs int32
		for i, x := range in {
			out[i] = To(x)
			lost, signs = lost|(int32(To(x))^x), signs|x
		}
		if lost != 0 || l.unsigned && signs < 0 {
			return errRange
		}
		return nil
	}}
}

func (l *leaf) toInt64() conversion {
	switch {
	case l.width == 4 && l.unsigned:
		return widening[uint32, int64]()
	case l.width == 4:
		return widening[int32, int64]()
	case l.unsigned:
		return checked(func(x int64) (int64, error) {
			if x < 0 {
				return 0, errRange
			}
			return x, nil
		})
	}
	return conversion{width: 8}
}

func (l *leaf) toMicros() conversion {
	switch {
	case l.typ.Kind == types.KindDate:
		return checked(func(days int32) (int64, error) {
			return multiply(l.calendar.rebaseDays(int64(days)), datetime.MicrosPerDay)
		})
	case l.physical == format.Int96:
		return checked(func(x [12]byte) (int64, error) {
			// Spark lets this wrap around at the ends of the range, both in writing and in reading.
			days := int64(int32(binary.LittleEndian.Uint32(x[8:]))) - julianDayOfEpoch
			return l.calendar.rebaseMicros(days*datetime.MicrosPerDay + int64(binary.LittleEndian.Uint64(x[:]))/1000)
		})
	case l.unit == time.Millisecond:
		return checked(func(millis int64) (int64, error) {
			micros, err := multiply(millis, 1000)
			if err != nil {
				return 0, err
			}
			return l.calendar.rebaseMicros(micros)
		})
	case l.unit == time.Nanosecond:
		return checked(func(nanos int64) (int64, error) { return datetime.FloorDiv(nanos, 1000), nil })
	case l.calendar != proleptic:
		return checked(l.calendar.rebaseMicros)
	}
	return conversion{width: 8}
}

func multiply(x, positive int64) (int64, error) {
	if x > math.MaxInt64/positive || x < math.MinInt64/positive {
		return 0, errRange
	}
	return x * positive, nil
}

func (c conversion) apply(dst, src []byte) error {
	if c.run == nil {
		copy(dst, src)
		return nil
	}
	return c.run(dst, src)
}
