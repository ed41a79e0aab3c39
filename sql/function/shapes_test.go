package function

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand"
	"slices"
	"testing"
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/vector"
)

var shapeRounds = flag.Int("shape-rounds", 60, "lists of argument types to try for each function")

var (
	samplePair  = types.Struct(types.Field{Name: "a", Type: types.Int}, types.Field{Name: "b", Type: types.String})
	sampleTypes = []*types.Type{
		types.Int, types.Int, types.String, types.String, types.String, types.Boolean, types.TinyInt, types.BigInt, types.Float, types.Double,
		types.Decimal(9, 2), types.Decimal(30, 4), types.Binary, types.Date, types.Timestamp, types.TimestampNTZ,
		types.YearMonth, types.DayTime, types.CalendarInterval, types.Variant, samplePair,
		types.Array(types.Int), types.Array(types.String), types.Array(samplePair), types.Array(types.Array(types.Int)), types.Map(types.String, types.Int),
	}
	sampleTexts = []string{"", "a", "a,b:c", "Été à", "12", "-1.5", "%a_", "(a)|b", "day", "UTC", "utf-8", "2024-02-29", "yyyy", "$.a", `{"a":[1,null]}`, "[1]"}
)

// appendSample appends a value, which has NULLs only inside it.
func appendSample(r *rand.Rand, b *vector.Builder) {
	part := func(b *vector.Builder) {
		if r.Intn(5) == 0 {
			b.AppendNull()
		} else {
			appendSample(r, b)
		}
	}
	switch t, n := b.Type(), int64(r.Intn(9)-3); {
	case t.Kind == types.KindBoolean:
		vector.Push(b, n > 0)
	case r.Intn(8) == 0 && vector.LayoutOf(t).Width() > 0 && t.Kind != types.KindNull && t.Kind != types.KindCalendarInterval:
		appendExtreme(r, b)
	case t.IsFloating():
		b.AppendValue(float64(n) / 2)
	case t.Kind == types.KindCalendarInterval:
		vector.Push(b, types.Interval{Months: int32(n), Days: int32(r.Intn(3))})
	case t.Kind == types.KindVariant:
		parse, _ := Bind(&Call{Env: &Env{}, Name: "parse_json", Args: []Arg{{Type: types.String}}})
		v, _ := Apply(context.Background(), parse, 1, vector.OfStrings(types.String, []string{"null", "1.5", `"a"`, `{"a":[1]}`}[r.Intn(4)]))
		b.Append(v)
	case t.Kind == types.KindStruct:
		for i := range t.Fields {
			part(b.Child(i))
		}
		b.EndRow()
	case t.Kind == types.KindArray:
		for range r.Intn(4) {
			part(b.Child(0))
		}
		b.EndRow()
	case t.Kind == types.KindMap:
		for range r.Intn(3) {
			appendSample(r, b.Child(0))
			part(b.Child(1))
		}
		b.EndRow()
	case vector.LayoutOf(t) == vector.LayoutBytes:
		b.AppendString(sampleTexts[r.Intn(len(sampleTexts))])
	case t.Kind == types.KindNull:
		b.AppendNull()
	default:
		b.AppendInt(n)
	}
}

func appendExtreme(r *rand.Rand, b *vector.Builder) {
	switch t := b.Type(); {
	case t.IsFloating():
		b.AppendValue([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e30, -1e-30}[r.Intn(6)])
	case t.Kind == types.KindDecimal:
		b.AppendDecimal(decimal.Pow10(t.Precision).Sub(vector.Widen(1)).Mul(vector.Widen(int64(2*r.Intn(2) - 1))))
	default:
		low, high := integerRange(t)
		b.AppendInt([]int64{low, high}[r.Intn(2)])
	}
}

// sampleVector is a slice, a selection or a repetition of a longer vector, whose NULLs lie over values.
func sampleVector(r *rand.Rand, t *types.Type, rows int) *vector.Vector {
	b := vector.NewBuilder(nil, t, 0)
	for range 2 * rows {
		appendSample(r, b)
	}
	v := b.Vector()
	if r.Intn(3) > 0 {
		v.Valid = v.Valid.Writable(nil, v.Len)
		for range 3 {
			v.Valid.Clear(r.Intn(v.Len))
		}
	}
	if r.Intn(2) == 0 {
		v = v.Narrowed(nil)
	}
	switch first := r.Intn(rows); r.Intn(4) {
	case 0:
		return v.Repeat(first, rows)
	case 1:
		codes := make([]int32, rows)
		for i := range codes {
			codes[i] = int32(r.Intn(rows))
		}
		return v.Slice(nil, first, first+rows).Select(nil, codes)
	default:
		return v.Slice(nil, first, first+rows)
	}
}

// Most calls in the SQL tests are of constants. This gives every function columns instead, in every
// shape, and holds it to what it makes of each row alone, and to being as strict and total as it says.
func TestFunctionsTreatABatchAsItsRows(t *testing.T) {
	const rows = 9
	r, arena := rand.New(rand.NewSource(1)), &vector.Arena{}
	anyType := func(string) (*types.Type, error) { return sampleTypes[len(sampleTypes)-1-r.Intn(7)], nil }
	tried := map[string]bool{}
	for _, name := range Names() {
		e := registry[name]
		for round := 0; round < *shapeRounds && e.scalar != nil && !e.unsupported && !AsksServer(name); round++ {
			call := &Call{Env: &Env{ANSI: round%2 == 0, Zone: time.UTC, ParseType: anyType}, Name: name}
			count := e.minArgs + r.Intn(3)
			if e.maxArgs != variadic {
				count = min(count, e.maxArgs)
			}
			for i := range count {
				arg := Arg{Type: sampleTypes[r.Intn(len(sampleTypes))]}
				if i > 0 && r.Intn(2) == 0 {
					arg.Type = []*types.Type{call.Args[0].Type, types.Int, types.String}[r.Intn(3)]
				}
				if r.Intn(4) == 0 {
					arg.Const = sampleVector(r, arg.Type, 2).Repeat(0, 1).Clone()
				}
				call.Args = append(call.Args, arg)
			}
			s, err := Bind(call)
			if err != nil || s.Volatile || s.Reads < 0 {
				continue
			}
			args := make([]*vector.Vector, count)
			for i, arg := range call.Args {
				if args[i] = sampleVector(r, s.Params[i], rows); arg.Const != nil && err == nil {
					if args[i], err = castValue(call.Env, arg.Const, s.Params[i], CastImplicit); err == nil {
						args[i] = args[i].Repeat(0, rows)
					}
				}
			}
			if arena.Reset(); err == nil {
				tried[name] = true
				if fault := compareWithRows(arena, s, &vector.Batch{Len: rows, Cols: args}); fault != "" {
					t.Errorf("%s%v, ANSI %v: %s", name, s.Params, call.Env.ANSI, fault)
					break
				}
			}
		}
	}
	if len(tried) < 300 {
		t.Errorf("only %d functions took any of the arguments", len(tried))
	}
}

func compareWithRows(a *vector.Arena, s *Scalar, args *vector.Batch) (fault string) {
	defer func() {
		if p := recover(); p != nil {
			fault = fmt.Sprint("panic: ", p)
		}
	}()
	c := &Context{Ctx: context.Background(), Arena: a, Rows: args.Len}
	all, batchErr := s.Kernel(c, args.Cols)
	var kept []int32
	if batchErr == nil && s.Filter != nil {
		kept, batchErr = s.Filter(c, args.Cols, make([]int32, 0, c.Rows))
	}
	for i := range args.Len {
		row := args.Slice(nil, i, i+1).Clone().Cols
		given := string(appendJoined(nil, row, 0, ", ", time.UTC))
		alone, err := Apply(c.Ctx, s, 1, row...)
		switch {
		case err != nil && (s.Total || batchErr == nil):
			return fmt.Sprintf("(%s) fails alone, with Total %v: %v", given, s.Total, err)
		case err != nil:
			return ""
		case !alone.Type.Equal(s.Result):
			return fmt.Sprintf("the result is %s, not %s", alone.Type, s.Result)
		case s.Strict && !alone.IsNull(0) && slices.ContainsFunc(row, (*vector.Vector).HasNull):
			return fmt.Sprintf("it is strict, but (%s) is not NULL", given)
		case batchErr != nil:
		case vector.Compare(all, i, alone, 0) != 0:
			return fmt.Sprintf("(%s) is %s in a batch and %s alone", given, AppendText(nil, all, i, time.UTC), AppendText(nil, alone, 0, time.UTC))
		case s.Filter != nil && slices.Contains(kept, int32(i)) != isTrueAt(alone, 0):
			return fmt.Sprintf("the filter is wrong about (%s)", given)
		}
	}
	if batchErr != nil {
		return fmt.Sprintf("only the batch fails: %v", batchErr)
	}
	return ""
}
