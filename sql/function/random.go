package function

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"slices"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("math",
		randomEntry("rand random", "Returns a random number that is at least 0 and less than 1.", (*xorShift).uniform),
		randomEntry("randn", "Returns a random number from the standard normal distribution.", (*xorShift).normal),
	)
	register("math", entry{
		names: "uniform", usage: "(min, max[, seed])", minArgs: 2, maxArgs: 3, scalar: bindUniform,
		help: "Returns a random number between min and max, which is an integer if both are.",
	})
	register("string", entry{
		names: "randstr", usage: "(length[, seed])", minArgs: 1, maxArgs: 2, scalar: bindRandomText,
		help: "Gives a string of random letters and digits.",
	})
	register("misc", entry{names: "uuid", usage: "([seed])", help: "Gives a random UUID, as text.", maxArgs: 1, scalar: bindUUID})
}

func randomEntry(names, help string, draw func(*xorShift) float64) entry {
	return entry{names: names, usage: "([seed])", help: help, maxArgs: 1, scalar: func(call *Call) (*Scalar, error) {
		return drawing(call, 0, types.Double, newXorShift, func(r *xorShift, out *vector.Builder) { vector.Push(out, draw(r)) })
	}}
}

// partitionSeeds returns the source of each partition's seed. As in Spark they count up from
// argument i; if the call has no such argument, they are random.
func (call *Call) partitionSeeds(i int) (func(partition int) int64, error) {
	if i < len(call.Args) {
		if t := call.Args[i].Type; !t.IsInteger() && t.Kind != types.KindNull {
			return nil, call.wrongType(i, "INT or BIGINT")
		}
		v, err := call.constant(i, types.BigInt)
		if err != nil {
			return nil, err
		}
		first := v.Int(0) * int64(vector.Bit(!v.IsNull(0)))
		return func(partition int) int64 { return first + int64(partition) }, nil
	}
	return func(int) int64 { return rand.Int64() }, nil
}

// drawing binds a function that calls draw for each row, with its partition's generator.
func drawing[G any](call *Call, seedAt int, result *types.Type, start func(seed int64) *G, draw func(*G, *vector.Builder)) (*Scalar, error) {
	seedOf, err := call.partitionSeeds(seedAt)
	if err != nil {
		return nil, err
	}
	kernel := func(c *Context, _ []*vector.Vector) (*vector.Vector, error) {
		generator, ok := c.State.(*G)
		if !ok {
			generator = start(seedOf(c.Partition))
			c.State = generator
		}
		out := vector.NewBuilder(c.Arena, result, c.Rows)
		for range c.Rows {
			if err := c.Ctx.Err(); err != nil {
				return nil, err
			}
			draw(generator, out)
		}
		return out.Vector(), nil
	}
	return &Scalar{Params: call.argTypes(), Result: result, Kernel: kernel, Total: true, Volatile: true}, nil
}

func bindUniform(call *Call) (*Scalar, error) {
	var bounds [2]*vector.Vector
	for i := range bounds {
		if t := call.Args[i].Type; !t.IsNumeric() && t.Kind != types.KindNull {
			return nil, call.wrongType(i, "NUMERIC")
		}
		var err error
		if bounds[i], err = call.constant(i, types.Double); err != nil {
			return nil, err
		}
	}
	bound, err := drawing(call, 2, types.Double, newXorShift, func(r *xorShift, out *vector.Builder) {
		if bounds[0].IsNull(0) || bounds[1].IsNull(0) {
			out.AppendNull()
			return
		}
		low, high := bounds[0].Float(0), bounds[1].Float(0)
		vector.Push(out, low+float64((high-low)*r.uniform()))
	})
	if err != nil {
		return nil, err
	}
	cast, err := Cast(call.Env, types.Double, uniformType(call.Args[0].Type, call.Args[1].Type), CastImplicit)
	if err != nil {
		return nil, err
	}
	draw := bound.Kernel
	bound.Result, bound.Total = cast.Result, cast.Total
	bound.Kernel = func(c *Context, args []*vector.Vector) (*vector.Vector, error) {
		v, err := draw(c, args)
		if err != nil {
			return nil, err
		}
		return cast.Kernel(c, []*vector.Vector{v})
	}
	return bound, nil
}

func uniformType(a, b *types.Type) *types.Type {
	if a.Kind == types.KindNull || b.Kind == types.KindNull {
		return types.Double
	}
	order := []types.Kind{types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindDecimal, types.KindFloat, types.KindDouble}
	if slices.Index(order, a.Kind) > slices.Index(order, b.Kind) || a.Kind == b.Kind && a.Precision > b.Precision {
		return a
	}
	return b
}

func bindRandomText(call *Call) (*Scalar, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	v, err := call.constant(0, types.Int)
	if err != nil {
		return nil, err
	}
	length := int(v.Int(0)) * vector.Bit(!v.IsNull(0))
	if length < 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.LENGTH", "The length given to randstr is negative: %d.", length)
	}
	if err := checkValueSize(length); err != nil {
		return nil, err
	}
	return drawing(call, 1, types.String, newXorShift, func(r *xorShift, out *vector.Builder) {
		out.Reserve(length)
		for range length {
			n := int32(r.next(32)) % int32(len(alphabet))
			out.Data = append(out.Data, alphabet[max(n, -n)])
		}
		out.EndRow()
	})
}

func bindUUID(call *Call) (*Scalar, error) {
	if len(call.Args) == 0 {
		// A seed of 64 bits would make UUIDs repeat sooner than they should.
		return drawing(call, 0, types.String, func(int64) *struct{} { return &struct{}{} }, func(_ *struct{}, out *vector.Builder) {
			appendUUID(out, rand.Uint32)
		})
	}
	return drawing(call, 0, types.String, newTwister, func(t *twister, out *vector.Builder) { appendUUID(out, t.next) })
}

func appendUUID(out *vector.Builder, next func() uint32) {
	var id [16]byte
	for i := 0; i < len(id); i += 4 {
		binary.BigEndian.PutUint32(id[i:], next())
	}
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	out.Reserve(36)
	out.Data = hex.AppendEncode(out.Data, id[:4])
	for _, part := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		out.Data = hex.AppendEncode(append(out.Data, '-'), part)
	}
	out.EndRow()
}
