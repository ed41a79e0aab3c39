package function

import (
	"context"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// Apply runs a kernel once, on the heap. The arguments must have the types s.Params.
func Apply(ctx context.Context, s *Scalar, rows int, args ...*vector.Vector) (*vector.Vector, error) {
	if rows == 0 {
		return vector.NewBuilder(nil, s.Result, 0).Vector(), nil
	}
	return s.Kernel(&Context{Ctx: ctx, Rows: rows}, args)
}

// ApplyOnce computes one flat row in a, which may be metered.
func ApplyOnce(ctx context.Context, a *vector.Arena, s *Scalar, args ...*vector.Vector) (*vector.Vector, error) {
	v, err := s.Kernel(&Context{Ctx: ctx, Arena: a, Rows: 1}, args)
	if err != nil {
		return nil, err
	}
	return v.Flat(a), nil
}

// castValue casts a few values while binding.
func castValue(env *Env, v *vector.Vector, to *types.Type, mode CastMode) (*vector.Vector, error) {
	cast, err := Cast(env, v.Type, to, mode)
	if err != nil {
		return nil, err
	}
	return Apply(context.Background(), cast, v.Len, v)
}
